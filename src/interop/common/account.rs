//! What became of each row of a source.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde::Serialize;

use crate::case::CaseId;
use crate::injection::schema::Undecided;
use crate::interop::rules::IMPORT_EMPTY;
use crate::{Place, Result, ordered_map};

/// `rows + expanded` is the number of `outcomes`, and the sum of `counts`.
#[derive(Default, Serialize)]
pub struct Account {
    pub name: String,
    /// The rows, or promptfoo tests, that are written in the source.
    pub rows: usize,
    /// How many more they stand for, through prompts, scenarios and lists of values.
    pub expanded: usize,
    pub counts: BTreeMap<Fate, usize>,
    pub outcomes: Vec<RowFate>,
    pub not_carried_over: BTreeSet<Loss>,
    /// Cases of an earlier import that the source no longer has.
    pub gone: Vec<CaseId>,
    pub pruned: bool,
    #[serde(skip)]
    lost_once: HashSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Added,
    Updated,
    Unchanged,
    /// One case with an earlier row.
    Collapsed,
    /// Somebody removed its case from the suite.
    Dropped,
    /// No case can be made of it.
    LeftOut,
}

#[derive(Serialize)]
pub struct RowFate {
    #[serde(flatten)]
    pub place: Place,
    pub id: Option<CaseId>,
    pub fate: Fate,
    pub detail: String,
    /// The fields of its case that hold a stand-in.
    pub undecided: Vec<Undecided>,
}

/// A part of the source that no case holds.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Loss {
    #[serde(flatten)]
    pub place: Place,
    pub what: String,
}

impl Account {
    pub fn new(name: String) -> Self {
        use Fate::*;
        let counts = [Added, Updated, Unchanged, Collapsed, Dropped, LeftOut].map(|fate| (fate, 0));
        Self { name, counts: ordered_map(counts), ..Self::default() }
    }

    pub fn record(
        &mut self,
        place: &Place,
        id: Option<&CaseId>,
        fate: Fate,
        detail: impl Into<String>,
    ) -> &mut RowFate {
        *self.counts.entry(fate).or_default() += 1;
        let (place, id, detail) = (place.clone(), id.cloned(), detail.into());
        self.outcomes.push_mut(RowFate { place, id, fate, detail, undecided: Vec::new() })
    }

    pub fn leave_out(&mut self, place: &Place, reason: impl Into<String>) {
        self.record(place, None, Fate::LeftOut, reason);
    }

    pub fn lose(&mut self, place: &Place, what: impl Into<String>) {
        self.not_carried_over.insert(Loss { place: place.clone(), what: what.into() });
    }

    /// Lists `what` at the first place where it is lost.
    pub fn lose_once(&mut self, place: &Place, what: String) {
        if self.lost_once.insert(what.clone()) {
            self.lose(place, what);
        }
    }

    /// Whether no row became a case, now or earlier.
    pub fn is_empty(&self) -> bool {
        self.outcomes.iter().all(|outcome| outcome.fate == Fate::LeftOut)
    }

    /// Fails if no case was made of the file at `source`.
    pub fn check(&self, source: &Path) -> Result<()> {
        if !self.is_empty() {
            return Ok(());
        }
        let cause = "no row could be made a case, so nothing is written";
        let help = "mend what is listed as left out, or check the file and its format";
        Err(IMPORT_EMPTY.finding(cause, help).in_file(source.to_string_lossy()).into())
    }
}
