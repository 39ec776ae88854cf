//! Working cases against every ID that was ever published.

use std::collections::HashMap;

use rayon::prelude::*;

use super::rules::{ID_RENUMBERED, ID_RETIRED, ID_REUSED, LINK_HELD, LINK_UNKNOWN};
use super::{Index, Record, State};
use crate::Finding;
use crate::case::{self, Case, CaseId, Digest, line};
use crate::suite::rules::ID_TWIN;
use crate::suite::{FieldRules, Lineage, Link};

/// A published ID whose line is not the one that it last had, or that was retired.
struct Edit<'a> {
    case: &'a Case,
    record: &'a Record,
    content: Digest,
}

impl Index {
    /// Each reuse of a published ID among `cases`.
    pub fn check_ids(&self, cases: &[Case], rules: &FieldRules, lineage: &Lineage) -> Vec<Finding> {
        let edits: Vec<Edit> = (cases.par_iter())
            .filter_map(|case| Some((case, self.get(&case.id)?)))
            .filter(|(case, record)| {
                record.state == State::Retired || case.digest() != record.digest
            })
            .map(|(case, record)| Edit {
                case,
                record,
                content: line::digest_without(&case.line, &rules.id),
            })
            .collect();
        let owners = self.owners(&edits);
        let judge = |edit: &Edit| {
            let finding = (edit.returning(lineage))
                .or_else(|| edit.renumbering(&owners))
                .or_else(|| edit.other_identity());
            finding.map(|finding| finding.at(&edit.case.place))
        };
        edits.iter().filter_map(judge).chain(self.twins(cases)).collect()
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

    /// For each content that an edit brings, a record that has had it.
    fn owners(&self, edits: &[Edit]) -> HashMap<Digest, Option<&Record>> {
        let mut owners: HashMap<_, _> = edits.iter().map(|edit| (edit.content, None)).collect();
        for record in self.0.iter().take_while(|_| !edits.is_empty()) {
            for content in &record.contents {
                owners.entry(*content).and_modify(|owner| *owner = Some(record));
            }
        }
        owners
    }

    /// New IDs that a person would take for a published one.
    fn twins(&self, cases: &[Case]) -> Vec<Finding> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let fresh = cases.par_iter().filter(|case| self.get(&case.id).is_none());
        let fresh: HashMap<_, _> = fresh.map(|case| (case.id.folded(), case)).collect();
        let twin = |record: &Record| {
            // Twins among the working cases have a finding already.
            let case = fresh
                .get(&record.id.folded())
                .filter(|_| case::find(cases, &record.id).is_none())?;
            let cause = format!(
                "`{}` differs only in letter case or Unicode form from `{}`, published in {}",
                case.id, record.id, record.first
            );
            Some(
                ID_TWIN
                    .finding(
                        cause,
                        "spell it as it was published, or choose a clearly different ID",
                    )
                    .at(&case.place),
            )
        };
        self.0.iter().take_while(|_| !fresh.is_empty()).filter_map(twin).collect()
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
    fn way_out(&self) -> String {
        format!(
            "give the case a new ID, with `{}` if it replaces the old one",
            supersedes(&self.record.id)
        )
    }

    fn returning(&self, lineage: &Lineage) -> Option<Finding> {
        let (id, retired) = (&self.record.id, self.record.retired.as_ref()?);
        if self.record.contents.last() != Some(&self.content) {
            let cause =
                format!("`{id}` was retired in {retired} and cannot return as another case");
            return Some(ID_RETIRED.finding(cause, self.way_out()));
        }
        let help = "this is the very same case: to bring it back, list its ID under `restored` in lineage.yaml";
        (!lineage.restored.contains(id))
            .then(|| ID_RETIRED.finding(format!("`{id}` was retired in {retired}"), help))
    }

    fn renumbering(&self, owners: &HashMap<Digest, Option<&Record>>) -> Option<Finding> {
        let owner =
            owners[&self.content].filter(|_| !self.record.contents.contains(&self.content))?;
        let cause = format!(
            "`{}`, published in {}, now holds the case that was `{}`",
            self.record.id, self.record.first, owner.id
        );
        let help = format!(
            "keep the ID `{}` for it, or give it a new ID with `{}`",
            owner.id,
            supersedes(&owner.id)
        );
        Some(ID_RENUMBERED.finding(cause, help))
    }

    fn other_identity(&self) -> Option<Finding> {
        let identity = self.record.identity.as_ref()?;
        (line::fields_digest(&self.case.line, &identity.fields) != identity.digest).then(|| {
            let Record { id, first, .. } = self.record;
            let cause = format!(
                "`{id}` was published in {first} with another `{}`",
                identity.fields.join("` or `")
            );
            ID_REUSED.finding(cause, self.way_out())
        })
    }
}
