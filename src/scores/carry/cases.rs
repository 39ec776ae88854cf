//! One side's cases as results see them. A case is its position in [`Side::held`].

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::{DefaultHashBuilder, HashTable};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::CarryOptions;
use crate::case::{CaseId, Node, json};
use crate::change::{Side, Stamp};
use crate::suite::splits::{SPLIT_FIELD, SUBSET_FIELD};
use crate::{Error, Result, parallel, suggest};

pub struct Cases<'a> {
    pub side: &'a Side<'a>,
    /// Whether each is of the chosen splits and subsets. Empty if none were chosen.
    chosen: Vec<bool>,
    /// Positions alone, so that the table stays in the processor's cache.
    by_id: OnceLock<HashTable<u32>>,
    hasher: DefaultHashBuilder,

    /// Read only for a log, or a choice of splits.
    parsed: OnceLock<Vec<Node>>,
    /// For each of [`Order::ALL`].
    orders: [OnceLock<Vec<usize>>; 2],
}

/// An order in which a harness may have loaded the cases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// As the rows stand in their source.
    Source,
    /// Sorted by ID, as in a release's `cases*.jsonl`.
    Id,
}

impl Order {
    /// The likelier first.
    pub(super) const ALL: [Self; 2] = [Self::Source, Self::Id];
}

impl<'a> Cases<'a> {
    pub fn new(side: &'a Side<'a>, options: &CarryOptions) -> Result<Self> {
        let mut cases = Self {
            side,
            chosen: Vec::new(),
            by_id: OnceLock::new(),
            hasher: DefaultHashBuilder::default(),
            parsed: OnceLock::new(),
            orders: Default::default(),
        };
        let choices = choices(options);
        if choices.iter().any(|(_, names)| !names.is_empty()) {
            let is_chosen = |case: &Node| {
                choices.iter().all(|(field, names)| {
                    names.is_empty() || names.iter().any(|it| Some(&**it) == name_in(case, field))
                })
            };
            cases.chosen = cases.parsed()?.iter().map(is_chosen).collect();
        }
        Ok(cases)
    }

    /// Refuses a chosen split or subset that no case has.
    pub fn require_chosen(&self, options: &CarryOptions) -> Result<()> {
        for (field, names) in choices(options).into_iter().filter(|(_, names)| !names.is_empty()) {
            let known =
                BTreeSet::from_iter(self.parsed()?.iter().filter_map(|it| name_in(it, field)));
            if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
                let cause = format!("no case of {} has the {field} `{name}`", self.side.label);
                return Err(Error::usage(cause, suggest(name, known)));
            }
        }
        Ok(())
    }

    pub fn id(&self, case: usize) -> &'a CaseId {
        &self.side.held[case].id
    }

    /// The case with this ID, or else with it as some programs save it: in the other Unicode form,
    /// or a whole number as a float.
    pub fn find(&self, id: &str) -> Option<usize> {
        let exact = |id: &str| self.find_exactly(id);
        let composed = || exact(&String::from_iter(id.nfc()));
        let whole = || exact(id.strip_suffix(".0").filter(|it| it.parse::<i64>().is_ok())?);
        exact(id).or_else(composed).or_else(|| exact(&String::from_iter(id.nfd()))).or_else(whole)
    }

    fn find_exactly(&self, id: &str) -> Option<usize> {
        let id_at = |case: &u32| self.id(*case as usize).as_str();
        let by_id = self.by_id.get_or_init(|| {
            let hash = |case: &u32| self.hasher.hash_one(id_at(case));
            let mut table = HashTable::with_capacity(self.side.held.len());
            for case in 0..self.side.held.len() as u32 {
                table.insert_unique(hash(&case), case, hash);
            }
            table
        });
        by_id.find(self.hasher.hash_one(id), |case| id_at(case) == id).map(|case| *case as usize)
    }

    pub fn is_chosen(&self, case: usize) -> bool {
        self.chosen.get(case).is_none_or(|chosen| *chosen)
    }

    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        (0..self.side.held.len()).filter(|case| self.is_chosen(*case))
    }

    /// The lines of `cases`, by ID.
    pub fn lines(&self, cases: impl Iterator<Item = usize>) -> Result<BTreeMap<&CaseId, String>> {
        self.side.lines(cases.map(|case| self.id(case)))
    }

    /// Every case's fields. A redacted case is null.
    pub fn parsed(&self) -> Result<&[Node]> {
        if let Some(parsed) = self.parsed.get() {
            return Ok(parsed);
        }
        let lines = self.lines(0..self.side.held.len())?;
        let line = |stamp: &Stamp| lines.get(&stamp.id).map_or("null", String::as_str);
        let parsed = parallel::try_map(&self.side.held, |stamp| json::parse(line(stamp), 1))?;
        Ok(self.parsed.get_or_init(|| parsed))
    }

    /// Every case, chosen or not.
    pub fn in_order(&self, order: Order) -> Result<&[usize]> {
        let known = &self.orders[order as usize];
        if let Some(cases) = known.get() {
            return Ok(cases);
        }
        let cases = match order {
            Order::Source => {
                self.side.order()?.iter().filter_map(|id| self.side.position(id)).collect()
            }
            Order::Id => (0..self.side.held.len()).collect(),
        };
        Ok(known.get_or_init(|| cases))
    }
}

fn choices(options: &CarryOptions) -> [(&str, &[String]); 2] {
    [(SPLIT_FIELD, &options.splits), (SUBSET_FIELD, &options.subsets)]
}

/// A case's split or subset.
pub fn name_in<'a>(case: &'a Node, field: &str) -> Option<&'a str> {
    case.get(field)?.as_text()
}
