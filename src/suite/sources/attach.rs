//! Puts the digests of its files' lists into each case's line.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::lists::{
    ByRole, Claims, ListMaker, MAX_SHARED_ENTRIES, Picks, distinct, too_many_entries,
};
use super::select::{Layer, Selection};
use super::{Batch, SourceReader, Usage};
use crate::case::{Case, dotted, line};
use crate::suite::case_files::{CaseFiles, Scope};
use crate::suite::fields::suggest_path;
use crate::suite::rules::PATTERN_UNMATCHED;
use crate::{Finding, Result, parallel};

/// A case of a source that has file keys, and its batch.
type Member<'a> = (&'a Batch, &'a Case);

/// What the patterns of one layer picked, once for all the cases that fill them alike.
struct Picked<'a> {
    /// Each with the batch of the first case that has it.
    selections: Vec<(&'a Batch, Selection)>,
    /// For each case, which one it has.
    which: Vec<usize>,
}

impl Picked<'_> {
    fn of(&self, case: usize) -> (usize, &Claims) {
        (self.which[case], &self.selections[self.which[case]].1.claims)
    }
}

impl SourceReader<'_> {
    pub(super) fn attach_files(
        &self,
        batches: &mut [Batch],
        usage: &mut Usage,
        faults: &mut Vec<Finding>,
    ) -> Result<CaseFiles> {
        let has_files = |batch: &Batch| !self.sources[batch.source].files.is_empty();
        let with_files = batches.iter().filter(|batch| has_files(batch));
        let members: Vec<Member> = with_files
            .flat_map(|batch| batch.cases.iter().map(move |case| (batch, case)))
            .collect();
        let layers = [Layer::Own, Layer::Filled, Layer::Fixed];
        let picked = layers.map(|layer| self.pick(&members, layer, faults));
        if !faults.is_empty() {
            return Ok(CaseFiles::default());
        }

        let (mut kept, mut matched) = (usage.binary.clone(), HashMap::new());
        for (layer, picked) in layers.into_iter().zip(&picked) {
            let note = if layer == Layer::Own { Usage::use_alone } else { Usage::use_shared };
            for (batch, selection) in &picked.selections {
                selection.claims.keys().for_each(|&no| note(usage, no, batch.file));
                kept.extend(selection.claims.keys());
                usage.ignored.extend(&selection.ignored);
                for &n in &selection.matched {
                    matched.entry((batch.source, n)).or_insert(batch.file);
                }
            }
        }
        usage.needed.extend(matched.values());
        faults.extend(self.unmatched_file_patterns(&members, |key| matched.contains_key(&key)));

        let (row_files, by_bytes) = self.keep_row_files(batches, usage, &mut kept);
        let paths = Vec::from_iter(kept.iter().map(|&no| self.listing.path(no)));
        let hashed =
            if paths.is_empty() { Vec::new() } else { self.cache.stored(self.files, &paths)? };
        let mut stored = vec![None; self.listing.len()];
        kept.iter().zip(&hashed).for_each(|(&no, file)| stored[no] = Some(*file));

        let picks = Vec::from_iter(members.iter().enumerate().map(|(at, (batch, _))| {
            let [own, filled, fixed] = picked.each_ref().map(|layer| layer.of(at));
            let row_files =
                if by_bytes.contains(&batch.source) { &[][..] } else { &batch.row_files };
            Picks { own: own.1, filled, fixed, row_files }
        }));
        let mut maker = ListMaker { stored: &stored, lists: BTreeMap::new() };
        let Ok(shared) = maker.shared(&picks).map_err(|fault| faults.push(fault)) else {
            return Ok(CaseFiles::default());
        };
        let own = maker.own(&picks);
        let with_files = batches.iter_mut().filter(|batch| has_files(batch));
        let cases = Vec::from_iter(with_files.flat_map(|batch| &mut batch.cases));
        cases.into_par_iter().zip(own).zip(shared).for_each(|((case, own), shared)| {
            name_lists(case, Scope::Own, &own);
            name_lists(case, Scope::Shared, &shared);
        });
        let tree = paths.into_iter().map(str::to_owned).zip(hashed);
        Ok(CaseFiles { lists: maker.lists, tree: tree.collect(), row_files })
    }

    fn pick<'m>(
        &self,
        members: &[Member<'m>],
        layer: Layer,
        faults: &mut Vec<Finding>,
    ) -> Picked<'m> {
        let names = Vec::from_iter(self.sources.iter().map(|source| {
            let patterns = self.patterns_of(source, layer);
            BTreeSet::from_iter(patterns.flat_map(|(_, (_, written))| written.pattern.names()))
        }));
        let filling = |(batch, case): &Member| {
            let value = |name: &&str| dotted::get(&case.line, name).map(String::from);
            (batch.source, Vec::from_iter(names[batch.source].iter().map(value)))
        };
        let (firsts, which) = distinct(parallel::map(members, filling));
        // `{db}/**` beside `img/{image}` repeats its files here already, before any list is made.
        let entries = AtomicUsize::new(0);
        let select = |&at: &usize| {
            let (batch, case) = members[at];
            let outcome = self.select(&self.sources[batch.source], layer, &case.line);
            let count = outcome.as_ref().map_or(0, |selection| selection.claims.len());
            let fits = entries.fetch_add(count, Relaxed) + count <= MAX_SHARED_ENTRIES;
            (fits || layer == Layer::Own).then_some((batch, case, outcome)).ok_or(())
        };
        let Ok(outcomes) = parallel::try_map(&firsts, select) else {
            faults.push(too_many_entries());
            return Picked { selections: Vec::new(), which };
        };
        let selections = outcomes.into_iter().map(|(batch, case, outcome)| {
            let place =
                |fault: Finding| if fault.file.is_some() { fault } else { fault.at(&case.place) };
            (batch, outcome.map_err(|fault| faults.push(place(fault))).unwrap_or_default())
        });
        Picked { selections: selections.collect(), which }
    }

    /// `is_matched` takes the positions of a source and of one of its file patterns.
    fn unmatched_file_patterns(
        &self,
        members: &[Member],
        is_matched: impl Fn((usize, usize)) -> bool,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (at, source) in self.sources.iter().enumerate() {
            let of_source = members.iter().filter(|(batch, _)| batch.source == at);
            let lines = of_source.map(|(_, case)| &*case.line);
            let unmatched = source.files.iter().enumerate().filter(|(n, _)| !is_matched((at, *n)));
            for (_, (_, written)) in unmatched.filter(|_| lines.clone().next().is_some()) {
                let is_unknown =
                    |name: &&str| lines.clone().all(|it| dotted::get(it, name).is_none());
                findings.push(match written.pattern.names().into_iter().find(is_unknown) {
                    None => self.unmatched(written, source),
                    Some(name) => {
                        let fault = format!("matches no file, since no row has a field `{name}`");
                        let help = suggest_path(name, lines.clone());
                        written.finding(PATTERN_UNMATCHED, &fault, help)
                    }
                });
            }
        }
        findings
    }
}

fn name_lists(case: &mut Case, scope: Scope, lists: &ByRole) {
    if !lists.is_empty() {
        let members =
            lists.iter().map(|(role, list)| format!(r#""{role}":"{}""#, list.0.labelled()));
        let json = format!("{{{}}}", Vec::from_iter(members).join(","));
        case.line = line::with_field(&case.line, scope.field(), &json).into();
    }
}
