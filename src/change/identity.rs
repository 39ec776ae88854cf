//! How a published ID comes to another identity: its fields are renamed, or it is amended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::index::Identity;
use super::{Ancestry, Index, Record, Side, State, Version};
use crate::case::{self, Case, CaseId, Digest, dotted};
use crate::suite::{KeptIds, Suite};
use crate::{StoredFormat, sorted_unique};

/// Every way to pair old names with new ones is tried, so there may be only this many of each.
const MAX_RENAMED: usize = 5;

/// A correction to what a case is, under the ID that it had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Amendment {
    /// The release that made it. `None` while it stands only in `lineage.yaml`.
    pub release: Option<Version>,
    /// The maintainers' words.
    pub reason: Box<str>,
    /// The digest of the identity before, if the index had one.
    pub from: Option<Digest>,
    /// The digest of the identity that it binds the ID to.
    pub to: Digest,
    /// Under `id_from`: the ID that the corrected row would else have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<CaseId>,
}

/// A case against the identity that its ID is published with.
pub(super) enum Standing<'a> {
    Same,
    /// The same values, under these names.
    Renamed(Identity),
    /// `lineage.yaml` binds the ID to this identity, and gives this reason.
    Amended(Identity, &'a str),
    /// What an amendment would bind it to.
    Unamended(Identity),
}

impl Standing<'_> {
    /// The case's identity, if its values are other than the published ones.
    pub fn new_identity(&self) -> Option<&Identity> {
        match self {
            Self::Same | Self::Renamed(_) => None,
            Self::Amended(to, _) | Self::Unamended(to) => Some(to),
        }
    }
}

/// What identity means in one suite.
pub(super) struct IdentityRules<'a> {
    pub suite: &'a Suite,
    /// The fields that a new ID is bound by. Its digest is not used.
    pub current: Identity,
}

impl Identity {
    fn of(fields: Vec<String>, line: &str) -> Self {
        let dotted = fields.iter().any(|name| name.contains('.'));
        Self { digest: dotted::digest(line, &fields), fields: fields.into(), dotted }
    }
}

impl<'a> IdentityRules<'a> {
    pub fn of(suite: &'a Suite) -> Self {
        let (rules, is_format_2) =
            (&suite.config.settings.fields, suite.format >= StoredFormat::V2);
        let mut fields = rules.identity.clone();
        if is_format_2 && !rules.id_from.is_empty() {
            // A row may bring its own ID, so making IDs does not itself keep them to their cases.
            fields = sorted_unique(fields.iter().chain(&rules.id_from).cloned());
        }
        let any = Identity::of(fields, "{}");
        Self { suite, current: Identity { dotted: any.dotted && is_format_2, ..any } }
    }

    /// A retired ID never is: only the very same case may return.
    pub fn is_amendable(&self, record: &Record) -> bool {
        self.suite.format >= StoredFormat::V2
            && self.suite.kind.allows_amendments()
            && record.state != State::Retired
    }

    pub fn standing(&self, record: &Record, case: &Case) -> Standing<'a> {
        let published = record.identity.as_ref();
        match published.filter(|it| it.digest_in(&case.line) != it.digest) {
            None if self.matches_made_id(published, case) => return Standing::Same,
            None => {}
            Some(published) => {
                let mut renamings = self.renamings(published, &case.line);
                if let Some(renamed) = renamings.find(|it| it.digest == published.digest)
                    && self.matches_made_id(Some(&renamed), case)
                {
                    return Standing::Renamed(renamed);
                }
            }
        }
        let corrected = self.corrected(published, &case.line);
        match self.suite.lineage.amendments.get(&case.id) {
            Some(entry) if self.is_amendable(record) && entry.binds(corrected.digest) => {
                Standing::Amended(corrected, &entry.reason)
            }
            _ => Standing::Unamended(corrected),
        }
    }

    /// If `case` has another identity: each digest that the index may know that by, and that
    /// `record` never had. `orders` are the [unsorted identities](Index::unsorted_identities).
    pub fn new_digests(
        &self,
        record: &Record,
        case: &Case,
        standing: &Standing,
        orders: &[&Identity],
    ) -> Vec<Digest> {
        let Some(to) = standing.new_identity() else { return Vec::new() };
        let has_its_fields = |other: &&Identity| {
            other.fields.len() == to.fields.len()
                && other.fields.iter().all(|it| to.fields.contains(it))
        };
        let known = orders.iter().copied().filter(has_its_fields).chain(&record.identity);
        let renamed = record.identity.iter().flat_map(|it| self.renamings(it, &case.line));
        let digests = known.map(|it| it.digest_in(&case.line)).chain(renamed.map(|it| it.digest));
        let is_new = |digest: &Digest| record.identities().all(|own| own != *digest);
        digests.chain([to.digest]).filter(is_new).collect()
    }

    /// Format 1 did not count `id_from` as identity. But a made ID is itself a digest of those fields.
    fn matches_made_id(&self, published: Option<&Identity>, case: &Case) -> bool {
        let (id, rules) = (case.id.as_str(), &self.suite.config.settings.fields);
        let is_made = Digest::is_short(id);
        let recorded = published.map_or(&[][..], |identity| &identity.fields);
        let is_unrecorded =
            !rules.id_from.is_empty() && !rules.id_from.iter().any(|name| recorded.contains(name));
        self.suite.format < StoredFormat::V2
            || !is_made
            || !is_unrecorded
            || rules.gives_id_of(case)
    }

    /// `published` in `line`, with new identity fields in the places of those that are gone from
    /// both the line and the settings.
    fn renamings(&self, published: &Identity, line: &str) -> impl Iterator<Item = Identity> {
        let (old, new) = (&published.fields, &self.current.fields);
        let is_gone =
            |&at: &usize| !new.contains(&old[at]) && dotted::get(line, &old[at]).is_none();
        let gone = Vec::from_iter((0..old.len()).filter(is_gone));
        let fresh = Vec::from_iter(new.iter().filter(|name| !old.contains(name)));
        let is_possible = self.suite.format >= StoredFormat::V2
            && [gone.len(), fresh.len()].iter().all(|n| (1..=MAX_RENAMED).contains(n));
        let mut lists = Vec::from_iter(is_possible.then(|| old.to_vec()));
        for &at in &gone {
            // With too few new names, some field was only dropped.
            let mut longer = if fresh.len() < gone.len() { lists.clone() } else { Vec::new() };
            for list in &lists {
                for name in fresh.iter().filter(|name| !list.contains(name)) {
                    longer.push([&list[..at], &[(*name).clone()], &list[at + 1..]].concat());
                }
            }
            lists = longer;
        }
        lists.into_iter().map(|fields| Identity::of(fields, line))
    }

    /// An amendment frees no field: it binds those of the settings, and each published one that
    /// the line still has.
    fn corrected(&self, published: Option<&Identity>, line: &str) -> Identity {
        let published = published.map_or(&[][..], |identity| &identity.fields);
        let current = &self.current.fields;
        let kept =
            published.iter().filter(|it| current.is_empty() || dotted::get(line, it).is_some());
        Identity::of(sorted_unique(kept.chain(current.iter()).cloned()), line)
    }
}

impl Record {
    /// The digest of each identity that it has had.
    pub(super) fn identities(&self) -> impl Iterator<Item = Digest> {
        let earlier = self.amendments.iter().filter_map(|amendment| amendment.from);
        earlier.chain(self.identity.iter().map(|identity| identity.digest))
    }

    /// Takes the identity that `case`, which has passed the ID rules, has in `version`.
    pub(super) fn follow(&mut self, case: &Case, rules: &IdentityRules, version: &Version) {
        match rules.standing(self, case) {
            Standing::Renamed(identity) => self.identity = Some(identity),
            Standing::Amended(identity, reason) => {
                let amendment = Amendment {
                    release: Some(version.clone()),
                    ..self.amendment(case, rules.suite, &identity, reason)
                };
                self.amendments = [&self.amendments[..], &[amendment]].concat().into();
                self.identity = Some(identity);
            }
            Standing::Same | Standing::Unamended(_) => {}
        }
    }

    /// As far as it shows without the case: whether its identity in `version`, a release of
    /// `suite`, is that of `was` or an amendment to it.
    pub fn identity_follows(&self, was: &Self, suite: &Suite, version: &Version) -> bool {
        let [from, to] = [was, self].map(|it| it.identity.as_ref().map(|identity| identity.digest));
        match self.amendments.strip_prefix(&*was.amendments) {
            Some([]) => from.is_none() || from == to,
            Some([own]) => {
                (own.release.as_ref(), own.from, Some(own.to)) == (Some(version), from, to)
                    && IdentityRules::of(suite).is_amendable(was)
            }
            _ => false,
        }
    }

    fn amendment(&self, case: &Case, suite: &Suite, to: &Identity, reason: &str) -> Amendment {
        let from = self.identity.as_ref().map(|identity| identity.digest);
        let row = suite.config.settings.fields.made_id(case).filter(|made| *made != case.id);
        Amendment { release: None, reason: reason.into(), from, to: to.digest, row }
    }
}

impl Index {
    /// One identity for each list of fields that a renaming has left out of order.
    pub(super) fn unsorted_identities(&self) -> Vec<&Identity> {
        let all = self.0.iter().flat_map(|record| &record.identity);
        let unsorted = all.filter(|it| !it.fields.is_sorted()).map(|it| (&it.fields, it));
        BTreeMap::from_iter(unsorted).into_values().collect()
    }

    /// The amendments that the next release of `suite` would make.
    pub fn pending<'a>(
        &'a self,
        suite: &'a Suite,
    ) -> impl Iterator<Item = (&'a CaseId, Amendment)> {
        let rules = IdentityRules::of(suite);
        suite.lineage.amendments.keys().filter_map(move |id| {
            let (record, case) = (self.get(id)?, case::find(&suite.cases, id)?);
            let standing = (case.digest() != record.digest).then(|| rules.standing(record, case));
            let Standing::Amended(to, reason) = standing? else { return None };
            Some((id, record.amendment(case, suite, &to, reason)))
        })
    }
}

impl Side<'_> {
    /// For each ID that `id_from` gives a corrected row, the one that its case has.
    pub fn kept_ids(&self) -> KeptIds {
        let held = self.ancestry.amendments.iter().filter(|(id, _)| self.position(id).is_some());
        // Of the copies of one row, the first counts.
        let kept = held.rev().filter_map(|(id, all)| Some((all.last()?.row.clone()?, id.clone())));
        kept.filter(|(row, _)| self.position(row).is_none()).collect()
    }
}

impl Ancestry {
    /// With the amendments that `suite` would add to `index`.
    pub fn with_pending(mut self, index: &Index, suite: &Suite) -> Self {
        for (id, amendment) in index.pending(suite) {
            self.amendments.entry(id.clone()).or_default().push(amendment);
        }
        self
    }

    /// The amendments to `id` that `earlier` does not know of. So that must hold all of its own.
    pub fn amendments_since(&self, earlier: &Self, id: &CaseId) -> &[Amendment] {
        let was = earlier.amendments.get(id).into_iter().flatten();
        let now = self.amendments.get(id).map_or(&[][..], Vec::as_slice);
        &now[was.zip(now).take_while(|(a, b)| a.to == b.to).count()..]
    }
}
