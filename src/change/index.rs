//! The index: a record of every ID that was ever published, carried from release to release.
//!
//! So the latest release's index can judge the next one, however long the history is.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::identity::IdentityRules;
use super::{Amendment, Ancestry, Side, Version};
use crate::case::{Case, CaseId, Digest, dotted, line};
use crate::suite::Suite;
use crate::{hash_grouped, parallel, sorted_unique};

/// One line of `index*.jsonl`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub id: CaseId,
    pub state: State,
    /// The digest and length of its latest line. The lengths locate a line without a search.
    pub digest: Digest,
    pub bytes: u32,
    /// The release that first held it.
    pub first: Version,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retired: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Box<str>>,
    /// Sorted.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub supersedes: Box<[CaseId]>,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub amendments: Box<[Amendment]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
    /// The [content](crate::suite::FieldRules::content) of each line that it has had. The latest is last.
    pub contents: Box<[Digest]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// The release holds this case.
    Held,
    /// A pre-release leaves it out, which retires nothing.
    Absent,
    Retired,
}

/// What an ID was first published as, or last amended to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub fields: Arc<[String]>,
    /// Whether a dot in a name may lead into a field. In format 1 it never did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dotted: bool,
    pub digest: Digest,
}

impl Identity {
    /// The digest that these fields have in `line`.
    pub fn digest_in(&self, line: &str) -> Digest {
        if self.dotted {
            dotted::digest(line, &self.fields)
        } else {
            line::fields_digest(line, &self.fields)
        }
    }
}

/// Records, sorted by ID.
#[derive(Debug, Clone, Default)]
pub struct Index(pub Vec<Record>);

impl Record {
    /// Makes this record share `other`'s allocations where they are equal, as they mostly are.
    pub fn share_with(&mut self, other: &Self) {
        if self.first == other.first {
            self.first = other.first.clone();
        }
        if let (Some(own), Some(theirs)) = (&mut self.identity, &other.identity)
            && own.fields == theirs.fields
        {
            own.fields = theirs.fields.clone();
        }
    }

    fn unpublished(id: &CaseId, version: &Version) -> Self {
        Self {
            id: id.clone(),
            state: State::Absent,
            digest: Digest::from([0; 32]),
            bytes: 0,
            first: version.clone(),
            retired: None,
            reason: None,
            supersedes: Box::default(),
            amendments: Box::default(),
            identity: None,
            contents: Box::default(),
        }
    }

    fn hold(&mut self, case: &Case, digest: Digest, rules: &IdentityRules, version: &Version) {
        if digest != self.digest {
            if !self.contents.is_empty() {
                self.follow(case, rules, version);
            }
            let content = rules.suite.config.settings.fields.content(&case.line);
            let earlier = self.contents.iter().copied().filter(|old| *old != content);
            self.contents = earlier.chain([content]).collect();
        }
        let identity = &rules.current;
        if self.identity.is_none() && !identity.fields.is_empty() {
            self.identity =
                Some(Identity { digest: identity.digest_in(&case.line), ..identity.clone() });
        }
        (self.state, self.digest, self.bytes) = (State::Held, digest, case.line.len() as u32);
        (self.retired, self.reason) = (None, None);
    }

    /// Whether holding the same line once more would leave it as it is.
    fn is_settled(&self, rules: &IdentityRules) -> bool {
        self.state == State::Held
            && (self.retired.is_none() && self.reason.is_none() && self.supersedes.is_empty())
            && (self.identity.is_some() || rules.current.fields.is_empty())
    }

    fn leave_out(&mut self, version: &Version, reason: Option<&String>) {
        if self.state != State::Retired {
            self.state = if version.is_stable() { State::Retired } else { State::Absent };
            self.retired = version.is_stable().then(|| version.clone());
        }
        if let Some(reason) = reason {
            self.reason = Some(reason.as_str().into());
        }
    }
}

impl Index {
    pub fn get(&self, id: &CaseId) -> Option<&Record> {
        self.0.binary_search_by(|record| record.id.cmp(id)).ok().map(|at| &self.0[at])
    }

    /// Each of `cases`, which are sorted by ID, with its record.
    pub fn beside<'c>(
        &self,
        cases: &'c [Case],
    ) -> impl Iterator<Item = (&'c Case, Option<&Record>)> {
        let mut records = self.0.iter().peekable();
        cases.iter().map(move |case| {
            while records.next_if(|record| record.id < case.id).is_some() {}
            (case, records.next_if(|record| record.id == case.id))
        })
    }

    /// Those of `cases` whose IDs were never published.
    pub fn fresh_among<'c>(&self, cases: &'c [Case]) -> impl Iterator<Item = &'c Case> {
        self.beside(cases).filter(|(_, record)| record.is_none()).map(|(case, _)| case)
    }

    pub fn ancestry(&self) -> Ancestry {
        Ancestry::of(&self.0)
    }

    /// Its records, with those of `layer` laid over them.
    pub fn under<'a>(&'a self, layer: &'a Self) -> impl Iterator<Item = &'a Record> {
        laid_over(&self.0, &layer.0, |record| &record.id)
    }

    /// The records that are new or differ in the next release, `version`, whose cases have passed
    /// the ID rules. `side` is that of `suite`.
    pub fn changes(&self, suite: &Suite, side: &Side, version: &Version) -> Self {
        let Suite { cases, lineage, .. } = suite;
        let links = hash_grouped(lineage.links.iter().map(|link| (&link.new, &link.old)));
        let rules = IdentityRules::of(suite);
        let advanced = |mut record: Record| {
            match side.position(&record.id) {
                Some(at) => record.hold(&cases[at], side.held[at].digest, &rules, version),
                None => record.leave_out(version, lineage.reasons.get(&record.id)),
            }
            // A case that returns is no longer superseded.
            let linked = links.get(&record.id).into_iter().flatten().copied();
            let olds = record.supersedes.iter().chain(linked);
            let olds = sorted_unique(olds.filter(|old| side.position(old).is_none()));
            record.supersedes = olds.into_iter().cloned().collect();
            record
        };
        // Most records are of a case that is as it was and has no links, and need no copy.
        let mut held = cases.iter().zip(&side.held).peekable();
        let may_change = self.0.iter().filter(|record| {
            while held.next_if(|(case, _)| case.id < record.id).is_some() {}
            let is_same = held.peek().is_some_and(|(case, stamp)| {
                (&case.id, stamp.digest, case.line.len())
                    == (&record.id, record.digest, record.bytes as usize)
            });
            !(is_same && record.is_settled(&rules) && !links.contains_key(&record.id))
        });
        let (may_change, fresh) =
            (Vec::from_iter(may_change), Vec::from_iter(self.fresh_among(cases)));
        let changed = |&old: &&Record| Some(advanced(old.clone())).filter(|it| it != old);
        let mut records = parallel::filter_map(&may_change, changed);
        records.extend(parallel::map(&fresh, |it| advanced(Record::unpublished(&it.id, version))));
        records.sort_by(|a, b| a.id.cmp(&b.id));
        Self(records)
    }
}

/// The rows of both, each sorted by ID, as one list. Where both have an ID, `upper` counts.
pub fn laid_over<T>(
    lower: impl IntoIterator<Item = T>,
    upper: impl IntoIterator<Item = T>,
    id: impl Fn(&T) -> &CaseId,
) -> impl Iterator<Item = T> {
    let (mut lower, mut upper) = (lower.into_iter().peekable(), upper.into_iter().peekable());
    std::iter::from_fn(move || {
        let Some(top) = upper.peek() else { return lower.next() };
        lower.next_if(|row| id(row) < id(top)).or_else(|| {
            let top = upper.next()?;
            lower.next_if(|row| id(row) == id(&top));
            Some(top)
        })
    })
}
