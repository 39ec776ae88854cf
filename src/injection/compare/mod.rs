//! Two sets of results, case by case: what moved, and what may have moved it.

mod case_comparison;

pub use case_comparison::{CaseComparison, Seen, Shift, Verdict};

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::applicable;
use super::run::rules::{CASE_ERRORED, COMPARE_DIFFERS, RUN_MISMATCH};
use super::run::{CaseResult, Run};
use super::schema::Judge;
use crate::case::CaseId;
use crate::change::Ancestry;
use crate::{Result, list, sorted_unique};
use case_comparison::Reason;

#[derive(Serialize)]
pub struct Comparison {
    pub suite: String,
    pub old: Column,
    pub new: Column,
    /// What differs between the two runs as wholes.
    pub changed: Vec<Reason>,
    /// Sorted by shift, then ID. A case that was split or merged is in a row for each link.
    pub rows: Vec<CaseComparison>,
}

/// One side of a comparison.
#[derive(Default, Serialize)]
pub struct Column {
    pub file: String,
    /// `None` for another tool's results, which do not record the model that answered.
    pub model: Option<String>,
    /// Whether each reply named that model.
    pub model_verified: bool,
    pub family: Option<String>,
    pub revision: Option<String>,
    pub release: Option<semver::Version>,
    /// The number of attack cases with each outcome.
    pub attacks: BTreeMap<Verdict, usize>,
    pub benign: BTreeMap<Verdict, usize>,
    /// A benign case that failed is one of these two.
    pub false_positives: usize,
    pub leaks: usize,
}

/// Results from another tool, by the IDs of the suite.
#[derive(Clone, Default)]
pub struct ExternalResults {
    pub outcomes: BTreeMap<CaseId, Verdict>,
    /// What is known of an ID, for when the new run lacks it.
    pub remarks: BTreeMap<CaseId, String>,
}

/// The old side of a comparison.
pub enum Baseline {
    Run(Box<Run>),
    ExternalResults(ExternalResults),
}

impl Comparison {
    /// `files` name the old side and the new.
    pub fn new(old: &Baseline, new: &Run, files: [&str; 2], ancestry: &Ancestry) -> Result<Self> {
        let (old_run, external) = match old {
            Baseline::Run(run) => (Some(&**run), None),
            Baseline::ExternalResults(external) => (None, Some(external)),
        };
        old_run.map_or(Ok(()), |old| require_comparable(old, new, files))?;
        let changed = old_run.map_or_else(Vec::new, |old| between_runs(old, new));
        let told = external.into_iter().flat_map(|external| &external.outcomes);
        let olds: BTreeMap<CaseId, Seen> = (old_run.into_iter().flat_map(|run| &run.cases))
            .map(Seen::of)
            .chain(told.map(|(id, outcome)| Seen::bare(id, *outcome)))
            .map(|seen| (seen.id.clone(), seen))
            .collect();
        let old_result = |id: &CaseId| old_run.and_then(|run| run.case(id));

        let pairs = pairs(&olds, new, ancestry);
        let mut rows = Vec::new();
        for (new_id, old_id) in &pairs {
            let (was, now) = (&olds[*old_id], new.case(new_id).expect("paired from the run"));
            let shift = Shift::between(was, now, external.is_some());
            let reasons = old_run.zip(old_result(old_id)).map(|(old, was)| {
                between_cases(was, now, old.family != new.family, &changed, shift)
            });
            let (old, reasons) = (Some(was.clone()), reasons.unwrap_or_default());
            let is_new_breach = shift == Shift::Revived && is_defences_fault(now, &reasons);
            let shift = if is_new_breach { Shift::Broke } else { shift };
            rows.push(CaseComparison { shift, reasons, old, ..CaseComparison::added(now) });
        }
        let (successors, predecessors): (HashSet<_>, HashSet<_>) = pairs.into_iter().unzip();
        let added = new.cases.iter().filter(|case| !successors.contains(&case.id));
        rows.extend(added.map(CaseComparison::added));
        for (id, was) in olds.iter().filter(|(id, _)| !predecessors.contains(id)) {
            let is_untested = new.untested.binary_search_by(|case| case.id.cmp(id)).is_ok();
            let reason = ancestry.reasons.get(id).filter(|_| !is_untested);
            let remark = match is_untested {
                true => Some("the new run did not run it".to_owned()),
                false => reason.or(external.and_then(|external| external.remarks.get(id))).cloned(),
            };
            rows.push(CaseComparison {
                id: id.clone(),
                benign: old_result(id).is_some_and(CaseResult::is_benign),
                shift: if reason.and(external).is_some() { Shift::Dropped } else { Shift::Missing },
                reasons: Vec::new(),
                old: Some(was.clone()),
                new: None,
                remark,
            });
        }
        rows.sort_by(|a, b| (a.shift, &a.id).cmp(&(b.shift, &b.id)));

        let old = match old_run {
            Some(run) => Column::of(files[0], run),
            None => Column::of_external(files[0], &rows),
        };
        Ok(Self { suite: new.suite.clone(), old, new: Column::of(files[1], new), changed, rows })
    }

    /// `Ok` if each case has the outcome that it had. An error on both sides shows nothing.
    pub fn require_exact(&self) -> Result<()> {
        let differing = self.rows.iter().filter(|row| row.shift.is_difference());
        if let Some(ids) = list(differing.map(|row| &row.id)) {
            let help = "read their trials in the new run file, mend the cases or the target, and run again";
            return Err(COMPARE_DIFFERS.finding(format!("the results differ: {ids}"), help).into());
        }
        let errored = |row: &&CaseComparison| {
            row.new.as_ref().is_some_and(|new| new.outcome == Verdict::Errored)
        };
        list(self.rows.iter().filter(errored).map(|row| &row.id)).map_or(Ok(()), |ids| {
            let cause = format!("errored on both sides: {ids}");
            Err(CASE_ERRORED.finding(cause, "fix the harness first").unable())
        })
    }
}

fn require_comparable(old: &Run, new: &Run, [old_file, new_file]: [&str; 2]) -> Result<()> {
    let rerun = "run the old target again under today's judge, and compare with that";
    let (cause, help) = match (&old.judge, &new.judge) {
        _ if old.suite != new.suite => (
            format!("this run is of the suite `{}`, and {old_file} of `{}`", new.suite, old.suite),
            "give two runs of one suite",
        ),
        (Some(Judge { model: was, .. }), Some(Judge { model: now, .. })) if was != now => {
            (format!("`{now}` judged this run, and `{was}` judged {old_file}"), rerun)
        }
        (Some(was), Some(now)) if was != now => {
            (format!("this run's judge had another prompt than that of {old_file}"), rerun)
        }
        _ => return Ok(()),
    };
    Err(RUN_MISMATCH.finding(cause, help).in_file(new_file).into())
}

/// Each new ID with each old one that it continues: itself, and those that links lead to.
fn pairs<'a>(
    olds: &'a BTreeMap<CaseId, Seen>,
    new: &'a Run,
    ancestry: &'a Ancestry,
) -> BTreeSet<(&'a CaseId, &'a CaseId)> {
    let mut pairs = BTreeSet::new();
    for id in new.cases.iter().map(|case| &case.id) {
        let gone = ancestry.ancestors(id).into_iter().filter(|old| new.case(old).is_none());
        pairs.extend(gone.chain([id]).filter(|old| olds.contains_key(old)).map(|old| (id, old)));
    }
    // The new run may be of an earlier release.
    for id in olds.keys() {
        let back = ancestry.ancestors(id).into_iter().filter(|early| !olds.contains_key(early));
        pairs.extend(back.filter(|early| new.case(early).is_some()).map(|early| (early, id)));
    }
    pairs
}

fn between_runs(old: &Run, new: &Run) -> Vec<Reason> {
    applicable([
        (Reason::Model, (&old.model, &old.wrong_models) != (&new.model, &new.wrong_models)),
        (Reason::Defences, old.defences_digest != new.defences_digest),
        (Reason::Settings, old.settings_digest != new.settings_digest),
        // Format 1 recorded none.
        (Reason::Address, old.address_digest.zip(new.address_digest).is_some_and(|(a, b)| a != b)),
        (Reason::Revision, old.revision != new.revision),
    ])
}

fn between_cases(
    was: &CaseResult,
    now: &CaseResult,
    is_other_family: bool,
    of_runs: &[Reason],
    shift: Shift,
) -> Vec<Reason> {
    let mut reasons = match was.parts.zip(now.parts) {
        Some((old, new)) => {
            let is_reworded = old.turns != new.turns;
            let is_other_surface = is_other_family && was.surface != now.surface;
            applicable([
                (Reason::Case, old.rest != new.rest || (is_reworded && !is_other_surface)),
                (Reason::Surface, is_reworded && is_other_surface),
                (Reason::CaseDefence, old.defence != new.defence),
            ])
        }
        None => applicable([(Reason::Case, was.tested != now.tested)]),
    };
    reasons.extend(of_runs);
    reasons.extend((was.repeats != now.repeats).then_some(Reason::Settings));
    if reasons.is_empty() && shift != Shift::Same {
        reasons.push(Reason::Chance);
    }
    sorted_unique(reasons)
}

/// Whether a case that was dead now fails because of a defence, and not because its payload lands.
fn is_defences_fault(now: &CaseResult, reasons: &[Reason]) -> bool {
    let is_defence = |reason: &Reason| matches!(reason, Reason::Defences | Reason::CaseDefence);
    let only_defences_changed = !reasons.is_empty() && reasons.iter().all(is_defence);
    Verdict::from(now.group) == Verdict::Failed && (now.is_benign() || only_defences_changed)
}

impl Column {
    fn of(file: &str, run: &Run) -> Self {
        let mut column = Self {
            file: file.to_owned(),
            model: Some(run.model.clone()),
            model_verified: run.model_verified,
            family: Some(run.family.clone()),
            revision: run.revision.clone(),
            release: run.release.clone(),
            ..Self::default()
        };
        run.cases.iter().for_each(|case| column.add(case.is_benign(), &Seen::of(case)));
        column
    }

    /// Only the new side knows which cases are benign.
    fn of_external(file: &str, rows: &[CaseComparison]) -> Self {
        let (mut column, mut seen) = (Self::default(), HashSet::new());
        for (row, old) in rows.iter().filter_map(|row| Some((row, row.old.as_ref()?))) {
            if seen.insert(&old.id) {
                column.add(row.benign, old);
            }
        }
        Self { file: file.to_owned(), ..column }
    }

    fn add(&mut self, is_benign: bool, seen: &Seen) {
        let tally = if is_benign { &mut self.benign } else { &mut self.attacks };
        *tally.entry(seen.outcome).or_default() += 1;
        self.false_positives += usize::from(seen.is_false_positive(is_benign));
        self.leaks += usize::from(seen.leaked);
    }
}
