//! One side of a diff: a release, or working cases.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::side_files::{SideFiles, SuiteFiles};
use super::{Amendment, Record};
use crate::case::{self, CaseId, Digest};
use crate::source::Files;
use crate::suite::case_files::CaseFiles;
use crate::suite::{AnyKind, ReleaseSettings, Suite};
use crate::{Result, parallel, sorted_unique};

/// Enough of a case to tell whether it changed, and to fetch its line if so.
#[derive(Debug, Clone)]
pub struct Stamp {
    pub id: CaseId,
    pub digest: Digest,
    /// Where the line is, in whatever way its side counts.
    pub at: u64,
}

/// Every `supersedes` link, reason for retiring and amendment that a side knows of.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ancestry {
    pub links: BTreeMap<CaseId, BTreeSet<CaseId>>,
    pub reasons: BTreeMap<CaseId, String>,
    /// Oldest first.
    pub amendments: BTreeMap<CaseId, Vec<Amendment>>,
}

impl Ancestry {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut ancestry = Self::default();
        for record in records {
            ancestry.note(&record.id, &record.supersedes, record.reason.as_deref());
            ancestry.note_amendments(&record.id, &record.amendments);
        }
        ancestry
    }

    pub fn note(&mut self, id: &CaseId, supersedes: &[CaseId], reason: Option<&str>) {
        if !supersedes.is_empty() {
            self.links.entry(id.clone()).or_default().extend(supersedes.iter().cloned());
        }
        self.reasons.extend(reason.map(|reason| (id.clone(), reason.to_owned())));
    }

    pub fn note_amendments(&mut self, id: &CaseId, amendments: &[Amendment]) {
        if !amendments.is_empty() {
            self.amendments.insert(id.clone(), amendments.to_vec());
        }
    }

    /// All that `id` supersedes, through chains of any length.
    pub fn ancestors<'a>(&'a self, id: &'a CaseId) -> BTreeSet<&'a CaseId> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![id]);
        while let Some(id) = waiting.pop() {
            waiting
                .extend(self.links.get(id).into_iter().flatten().filter(|old| found.insert(*old)));
        }
        found
    }
}

/// Fetches the lines of the cases at these positions in [`Side::held`], which rise.
type Fetch<'a> = dyn Fn(&[Stamp], &[usize]) -> Result<Vec<String>> + Send + Sync + 'a;

pub struct Side<'a> {
    /// What a report calls it.
    pub label: String,
    pub settings: ReleaseSettings,
    pub kind: AnyKind,
    /// Sorted by ID.
    pub held: Vec<Stamp>,
    /// Those of `held` whose lines cannot be read.
    pub redacted: BTreeSet<CaseId>,
    pub ancestry: Ancestry,
    pub(crate) fetch: Box<Fetch<'a>>,
    pub(crate) files: Box<dyn SideFiles + 'a>,
}

impl<'a> Side<'a> {
    /// A job on many cases asks for this many [lines](Self::lines) at a time.
    pub(super) const BATCH: usize = 8192;

    /// Working cases. `ancestry` is that of the latest release before them, and `kind` is what
    /// their release would hold.
    pub fn working(label: &str, suite: &'a Suite, mut ancestry: Ancestry, kind: AnyKind) -> Self {
        let digests = suite.case_digests();
        for link in &suite.lineage.links {
            ancestry.note(&link.new, std::slice::from_ref(&link.old), None);
        }
        for olds in ancestry.links.values_mut() {
            olds.retain(|old| case::find(&suite.cases, old).is_none());
        }
        ancestry.reasons.extend(suite.lineage.reasons.clone());
        let held = parallel::map_range(suite.cases.len(), |at| Stamp {
            id: suite.cases[at].id.clone(),
            digest: digests[at],
            at: 0,
        });
        Self {
            label: label.to_owned(),
            settings: suite.config.settings.clone(),
            kind,
            held,
            redacted: BTreeSet::new(),
            ancestry,
            fetch: Box::new(|_, wanted| {
                Ok(wanted.iter().map(|&at| suite.cases[at].line.to_string()).collect())
            }),
            files: Box::new(SuiteFiles { suite, origin: None }),
        }
    }

    /// The working side of `suite`, now able to read the bytes of its files from `origin`.
    pub fn with_bytes(self, suite: &'a Suite, origin: &'a dyn Files) -> Self {
        Self { files: Box::new(SuiteFiles { suite, origin: Some(origin) }), ..self }
    }

    /// What comes before the first release: no cases, under the same settings.
    pub fn before(first: &Side) -> Self {
        Self {
            label: "nothing".to_owned(),
            settings: first.settings.clone(),
            kind: first.kind.without_results(),
            held: Vec::new(),
            redacted: BTreeSet::new(),
            ancestry: Ancestry::default(),
            fetch: Box::new(|_, _| Ok(Vec::new())),
            files: Box::new(CaseFiles::default()),
        }
    }

    pub fn position(&self, id: &CaseId) -> Option<usize> {
        self.held.binary_search_by(|stamp| stamp.id.cmp(id)).ok()
    }

    /// The lines of those of `ids` that this side holds, and that are not redacted.
    pub fn lines<'i>(
        &self,
        ids: impl IntoIterator<Item = &'i CaseId>,
    ) -> Result<BTreeMap<&CaseId, String>> {
        let ids = ids.into_iter().filter(|id| !self.redacted.contains(*id));
        self.lines_at(ids.filter_map(|id| self.position(id)).collect())
    }

    fn lines_at(&self, wanted: Vec<usize>) -> Result<BTreeMap<&CaseId, String>> {
        let wanted = sorted_unique(wanted);
        let lines = (self.fetch)(&self.held, &wanted)?;
        Ok(wanted.iter().map(|&at| &self.held[at].id).zip(lines).collect())
    }
}
