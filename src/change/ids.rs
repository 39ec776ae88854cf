//! Working cases against every ID that was ever published.

use std::collections::HashMap;

use super::identity::{IdentityRules, Standing};
use super::rules::{ID_RENUMBERED, ID_RETIRED, ID_REUSED, LINK_HELD, LINK_UNKNOWN};
use super::{Index, Record, State};
use crate::case::{self, Case, CaseId, Digest};
use crate::source::rules::SETTING;
use crate::suite::{LINEAGE_FILE, Lineage, Link, Suite};
use crate::text::escape::shell;
use crate::{Finding, StoredFormat, parallel};

/// A published ID whose line is not the one that it last had, or that was retired.
struct Edit<'a> {
    case: &'a Case,
    record: &'a Record,
    content: Digest,
    standing: Standing<'a>,
    /// If it has another identity than ever before: the digests that the index may know that by.
    new_identities: Vec<Digest>,
}

/// What the ID rules say of an edit. A digest is that of the case's new identity.
pub enum Verdict {
    /// It is still the case that was published.
    Same,
    Amended(Digest),
    /// It is refused until it is amended to `identity`.
    Amendable {
        finding: Finding,
        identity: Digest,
    },
    /// It is refused as `reused`, and with an amendment would be as `renumbered`.
    Renumbered {
        reused: Finding,
        renumbered: Finding,
    },
    Refused(Finding),
}

impl Verdict {
    /// What is at the root of a refusal.
    pub fn cause(&self) -> Option<&Finding> {
        match self {
            Self::Same | Self::Amended(_) => None,
            Self::Amendable { finding, .. } | Self::Refused(finding) => Some(finding),
            Self::Renumbered { renumbered, .. } => Some(renumbered),
        }
    }
}

/// For each of some digests, a record that has had it.
type Owners<'a> = HashMap<Digest, Option<&'a Record>>;

impl Index {
    /// The verdict on each case of `suite` that has a published ID, and is edited or returns.
    pub fn verdicts<'s>(&self, suite: &'s Suite) -> Vec<(&'s Case, Verdict)> {
        let (rules, fields) = (&IdentityRules::of(suite), &suite.config.settings.fields);
        // A first release needs no digests for this.
        let digests = if self.0.is_empty() { &[] } else { suite.case_digests() };
        let edited: Vec<_> = (self.beside(&suite.cases).zip(digests))
            .filter_map(|((case, record), digest)| {
                let record = record.filter(|it| it.state == State::Retired || it.digest != *digest);
                Some((case, record?))
            })
            .collect();
        if edited.is_empty() {
            return Vec::new();
        }
        let orders = &self.unsorted_identities();
        let edit = |&(case, record): &(&'s Case, _)| {
            let standing = rules.standing(record, case);
            let new_identities = rules.new_digests(record, case, &standing, orders);
            Edit { case, record, content: fields.content(&case.line), standing, new_identities }
        };
        let edits = parallel::map(&edited, edit);
        let has_several =
            edits.iter().filter(|it| matches!(it.standing, Standing::Unamended(_))).count() > 1;
        let contents = edits.iter().map(|edit| edit.content);
        let contents = self.owners(contents, |record| record.contents.iter().copied());
        let identities = edits.iter().flat_map(|edit| &edit.new_identities).copied();
        let identities = self.owners(identities, Record::identities);
        // The other ID that has had the new identity of an edit.
        let owner_of = |edit: &Edit| {
            // Format 1 recorded no identity for a made ID, which is itself the digest of one.
            let made_for =
                || self.get(&fields.made_id(edit.case)?).filter(|it| it.id != edit.case.id);
            edit.new_identities.iter().find_map(|digest| identities[digest]).or_else(made_for)
        };
        let judge = |edit: &Edit| {
            let refusal = edit.returning(&suite.lineage).or_else(|| edit.renumbering(&contents));
            let at = |finding: Finding| finding.at(&edit.case.place);
            match (refusal, &edit.standing) {
                (Some(finding), _) => Verdict::Refused(at(finding)),
                (_, Standing::Same | Standing::Renamed(_)) => Verdict::Same,
                (_, Standing::Amended(to, _)) => match owner_of(edit) {
                    Some(owner) => Verdict::Refused(at(edit.renumbered(owner))),
                    None => Verdict::Amended(to.digest),
                },
                _ if !rules.is_amendable(edit.record) => Verdict::Refused(at(edit.reused(suite))),
                (_, Standing::Unamended(to)) => match owner_of(edit) {
                    Some(owner) => Verdict::Renumbered {
                        reused: at(edit.reused(suite)),
                        renumbered: at(edit.renumbered(owner)),
                    },
                    None => Verdict::Amendable {
                        finding: at(edit.unamended(suite, has_several)),
                        identity: to.digest,
                    },
                },
            }
        };
        edited.iter().zip(&edits).map(|((case, _), edit)| (*case, judge(edit))).collect()
    }

    /// Each reuse of a published ID in `suite`, and what would let one go unseen.
    pub fn check_ids(&self, suite: &Suite) -> Vec<Finding> {
        let (cases, rules) = (&suite.cases, &suite.config.settings.fields);
        let (is_format_2, edits) = (suite.format >= StoredFormat::V2, self.verdicts(suite));
        let fresh = Vec::from_iter(self.fresh_among(cases));
        let mut findings = Vec::from_iter(edits.iter().filter_map(|(_, verdict)| match verdict {
            Verdict::Renumbered { reused, .. } => Some(reused.clone()),
            other => other.cause().cloned(),
        }));
        findings.extend(self.rows_without_amendment(suite));
        findings.extend(self.twins(suite, &fresh));
        if is_format_2 {
            findings
                .extend(parallel::filter_map(&fresh, |case| suite.kind.admit(case, rules).err()));
            // What an older caselock published stays valid for as long as no case changes.
            let is_as_published =
                |name| fresh.is_empty() && edits.is_empty() && self.has_identity_field(name);
            let fields = rules.identity.iter().filter(|name| !is_as_published(*name));
            findings.extend(fields.filter_map(|name| suite.require_field(name).err()));
        }
        findings
    }

    /// A release knows that a row has another ID than its made one only from the amendment.
    fn rows_without_amendment<'a>(&'a self, suite: &'a Suite) -> impl Iterator<Item = Finding> {
        let rules = IdentityRules::of(suite);
        suite.lineage.amendments.iter().filter_map(move |(id, entry)| {
            let (row, case) = (entry.row.as_ref()?, case::find(&suite.cases, id)?);
            let is_accounted_for = |record: &Record| {
                record.amendments.last().is_some_and(|last| last.row.as_ref() == Some(row))
                    || (case.digest() != record.digest
                        && rules.standing(record, case).new_identity().is_some())
            };
            let is_in_use =
                row != id && suite.config.settings.fields.made_id(case).as_ref() == Some(row);
            (is_in_use && !self.get(id).is_some_and(is_accounted_for)).then(|| {
                let cause =
                    format!("the row `{row}` is given the ID `{id}`, and corrects no such case");
                let help = "remove the entry; `caselock link` records that one ID replaces another";
                SETTING.finding(cause, help).in_file(LINEAGE_FILE)
            })
        })
    }

    fn has_identity_field(&self, name: &String) -> bool {
        let mut identities = self.0.iter().flat_map(|record| &record.identity);
        identities.any(|identity| identity.fields.contains(name))
    }

    /// Each `supersedes` link that does not lead from one of `cases` to a published case that is gone.
    pub fn check_links(&self, cases: &[Case], lineage: &Lineage) -> Vec<Finding> {
        let judge = |link: &Link| {
            let Link { new, old, place } = link;
            let is_published =
                self.get(new).is_some_and(|record| record.supersedes.binary_search(old).is_ok());
            let finding = if let Some(held) = case::find(cases, old) {
                let cause = format!("`{new}` supersedes `{old}`, which is still in the suite");
                LINK_HELD
                    .finding(cause, format!("remove the case `{old}`, or this link"))
                    .also(&held.place)
            } else if self.get(old).is_none() {
                let cause = format!("`{new}` supersedes `{old}`, which was never published");
                LINK_UNKNOWN.finding(cause, "name the published ID, or remove the link")
            } else if case::find(cases, new).is_none() && !is_published {
                let cause =
                    format!("`{new}` supersedes `{old}`, but no working case has the ID `{new}`");
                LINK_UNKNOWN
                    .finding(cause, "name the case that takes its place, or remove the link")
            } else {
                return None;
            };
            Some(finding.at(place))
        };
        lineage.links.iter().filter_map(judge).collect()
    }

    fn owners<'a, I: Iterator<Item = Digest>>(
        &'a self,
        wanted: impl Iterator<Item = Digest>,
        had_by: impl Fn(&'a Record) -> I,
    ) -> Owners<'a> {
        let mut owners = Owners::from_iter(wanted.map(|digest| (digest, None)));
        for record in if owners.is_empty() { &[] } else { &self.0[..] } {
            for digest in had_by(record) {
                owners.entry(digest).and_modify(|owner| *owner = Some(record));
            }
        }
        owners
    }
}

/// The link to `old`, as YAML that may be pasted.
fn supersedes(old: &CaseId) -> String {
    let id = old.as_str();
    let is_plain = id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
        && !id.eq_ignore_ascii_case("null");
    if is_plain {
        format!("supersedes: [{id}]")
    } else {
        format!("supersedes: [{}]", serde_json::json!(id))
    }
}

impl Edit<'_> {
    fn way_out(&self, subject: &str) -> String {
        let link = supersedes(&self.record.id);
        format!("give {subject} a new ID, with `{link}` if it replaces the old one")
    }

    fn returning(&self, lineage: &Lineage) -> Option<Finding> {
        let (id, retired) = (&self.record.id, self.record.retired.as_ref()?);
        if self.record.contents.last() != Some(&self.content) {
            let cause =
                format!("`{id}` was retired in {retired} and cannot return as another case");
            return Some(ID_RETIRED.finding(cause, self.way_out("the case")));
        }
        let help = "this is the very same case: to bring it back, list its ID under `restored` in lineage.yaml";
        (!lineage.restored.contains(id))
            .then(|| ID_RETIRED.finding(format!("`{id}` was retired in {retired}"), help))
    }

    fn renumbering(&self, contents: &Owners) -> Option<Finding> {
        let owner =
            contents[&self.content].filter(|_| !self.record.contents.contains(&self.content));
        owner.map(|owner| self.renumbered(owner))
    }

    fn renumbered(&self, owner: &Record) -> Finding {
        let (Record { id, first, .. }, old, link) = (self.record, &owner.id, supersedes(&owner.id));
        let cause = format!("`{id}`, published in {first}, now holds the case that was `{old}`");
        let help = format!("keep the ID `{old}` for it, or give it a new ID with `{link}`");
        ID_RENUMBERED.finding(cause, help)
    }

    fn reused(&self, suite: &Suite) -> Finding {
        let Record { id, first, identity, amendments, .. } = self.record;
        let other = identity.as_ref().filter(|it| it.digest_in(&self.case.line) != it.digest);
        let fields = other.map_or(&suite.config.settings.fields.id_from[..], |it| &it.fields);
        let since = amendments.last().and_then(|last| last.release.as_ref()).unwrap_or(first);
        let cause =
            format!("`{id}` was published in {since} with another `{}`", fields.join("` or `"));
        ID_REUSED.finding(cause, self.way_out("the case"))
    }

    fn unamended(&self, suite: &Suite, has_several: bool) -> Finding {
        let id = self.record.id.as_str();
        let help = format!(
            "if this corrects the case, run `caselock amend --reason TEXT {}{}`{}; else {}",
            if id.starts_with('-') { "-- " } else { "" },
            shell(id),
            if has_several { " (or `--all`)" } else { "" },
            self.way_out("it")
        );
        self.reused(suite).with_help(help)
    }
}
