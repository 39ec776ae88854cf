//! Three ways to find each row's case. What they find is still to be checked.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::leaves::leaves;
use crate::case::{CaseId, Node};
use crate::scores::carry::CarryOptions;
use crate::scores::carry::cases::{Cases, Order};
use crate::scores::carry::read::{Harness, ResultsFile, Row};
use crate::{Result, parallel};

/// A text that more cases have than this does not help to tell which one is meant.
const MAX_SHARING: usize = 64;

pub fn by_id(file: &ResultsFile, cases: &Cases, options: &CarryOptions) -> Vec<Option<usize>> {
    let (rules, kept) = (&cases.side.settings.fields, cases.side.kept_ids());
    // Each gives a case, and whether the row's text made its ID. A corrected row keeps an older one.
    let made = |id: CaseId| Some((cases.side.position(kept.get(&id).unwrap_or(&id))?, true));
    let given = |id: &str| Some((cases.find(id)?, false));
    let find = |row: &Row| {
        let text = row.text.as_deref();
        let field = match (file.harness, options.id.as_deref()) {
            (None, _) if row.is_id_made => return made(CaseId::new(&row.id).ok()?),
            (None, _) | (Some(Harness::Inspect), None) => return given(&row.id),
            (Some(Harness::Inspect), Some(name)) => text?.get("metadata")?.get(name),
            (Some(Harness::LmEval), Some(name)) => text?.get(name),
            (Some(Harness::LmEval), None) => text?.get(&rules.id),
        };
        match field {
            Some(id) => given(id.as_text()?),
            None => made(rules.give_id(&mut text?.clone()).ok()?),
        }
    };

    let found = parallel::map(&file.rows, find);
    let mut ids = Vec::from_iter(found.iter().map(|found| found.map(|(case, _)| case)));
    // The copies of a row are the cases `ID-2`, `ID-3` and so on.
    let mut seen = HashMap::<_, usize>::new();
    for (at, row) in file.rows.iter().enumerate().filter(|_| !rules.id_from.is_empty()) {
        let Some((case, true)) = found[at] else { continue };
        let n = *seen.entry((case, &row.epoch)).and_modify(|n| *n += 1).or_insert(1);
        if n > 1 {
            ids[at] = cases.find(&format!("{}-{n}", cases.id(case))).or(ids[at]);
        }
    }
    ids
}

pub fn by_position(file: &ResultsFile, cases: &Cases, order: Order) -> Result<Vec<Option<usize>>> {
    let mut all = cases.in_order(order)?.to_vec();
    all.retain(|case| cases.is_chosen(*case));
    Ok(file.rows.iter().map(|row| all.get(file.position(row)?).copied()).collect())
}

/// The cases by each of their texts.
pub struct TextIndex<'a> {
    parsed: &'a [Node],
    /// The chosen cases first, in the order of their rows.
    order: Vec<usize>,
    /// Positions in `order`.
    holders: HashMap<&'a str, Vec<usize>>,
}

impl<'a> TextIndex<'a> {
    pub fn new(cases: &'a Cases) -> Result<Self> {
        let (parsed, mut order) = (cases.parsed()?, cases.in_order(Order::Source)?.to_vec());
        order.sort_by_key(|case| !cases.is_chosen(*case));
        let mut holders = HashMap::<_, Vec<_>>::new();
        for (at, case) in order.iter().enumerate() {
            texts(&parsed[*case])
                .into_iter()
                .for_each(|it| holders.entry(it).or_default().push(at));
        }
        holders.retain(|_, holders| holders.len() <= MAX_SHARING);
        Ok(Self { parsed, order, holders })
    }

    /// For each row, the case that shares the most text with it. Rows that are alike get cases
    /// that are alike in turn.
    pub fn locate(&self, file: &ResultsFile) -> Vec<Option<usize>> {
        let nearest = |row: &Row| row.text.as_ref().map_or(Vec::new(), |text| self.nearest(text));
        let nearest = parallel::map(&file.rows, nearest);
        let mut rows = Vec::from_iter(file.rows.iter().zip(&nearest));
        rows.sort_by_key(|(row, _)| file.position(row));
        let (mut given, mut taken) = (HashMap::new(), HashSet::new());
        for (row, cases) in rows {
            let free = || cases.iter().find(|case| taken.insert(**case)).or(cases.first()).copied();
            given.entry(&row.id).or_insert_with(free);
        }
        file.rows.iter().map(|row| given[&row.id]).collect()
    }

    fn nearest(&self, logged: &Node) -> Vec<usize> {
        let (logged, mut shared) = (texts(logged), BTreeMap::<usize, usize>::new());
        for text in &logged {
            for at in self.holders.get(text).into_iter().flatten() {
                *shared.entry(*at).or_default() += text.len();
            }
        }
        let mut best = greatest(shared.into_iter().collect());
        if best.len() > 1 {
            let common =
                |at: usize| texts(&self.parsed[self.order[at]]).intersection(&logged).count();
            best = greatest(best.into_iter().map(|at| (at, common(at))).collect());
        }
        best.into_iter().map(|at| self.order[at]).collect()
    }
}

fn texts(node: &Node) -> HashSet<&str> {
    leaves(node, &[]).into_values().flatten().collect()
}

/// The items with the greatest measure.
fn greatest(measured: Vec<(usize, usize)>) -> Vec<usize> {
    let most = measured.iter().map(|(_, measure)| *measure).max();
    measured.into_iter().filter(|(_, measure)| Some(*measure) == most).map(|it| it.0).collect()
}
