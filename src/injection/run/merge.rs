//! Several runs into one: the slices of a CI matrix, or a part that was run again.
//!
//! Slices need no shared seed. Those that ran at different addresses need a `revision`.

use std::collections::HashMap;
use std::path::PathBuf;

use super::rules::{RUN_INCOMPLETE, RUN_MISMATCH};
use super::{CaseResult, Cause, CauseKind, Parts, Run, Slice, Store};
use crate::case::Digest;
use crate::injection::evidence::Group;
use crate::injection::schema::InjectionCase;
use crate::injection::trial::Spool;
use crate::project::Project;
use crate::{Error, Result};

const BREACH_STANDS: &str = "a later try of the same case and defences does not undo this breach; \
                             after a fix that caselock cannot see, change the target's `revision`";

/// Joins `runs`, each given with its file's name, oldest first.
///
/// Slices must all be there, once each. Of two results for a case the later stands, unless only
/// the earlier saw a breach. An earlier one counts only if it tested what the last run's suite would.
pub fn merge(runs: Vec<(String, Run)>) -> Result<Run> {
    if let Some(((first_name, first), rest)) = runs.split_first() {
        for (name, run) in rest {
            if let Some(what) = run.differs_from(first) {
                let cause = format!("this run differs from {first_name} in its {what}");
                let help = "merge only runs of one target; `caselock compare` is for two";
                return Err(RUN_MISMATCH.finding(cause, help).in_file(&**name).into());
            }
        }
    }
    check_slices(&runs)?;
    let mut runs = runs.into_iter().rev();
    let (_, mut merged) = runs.next().ok_or_else(|| Error::usage("no run is given", "name one"))?;
    // Format 1 did not count the suite's benign cases, and any untested case may be one.
    let benign_cases = match merged.format {
        1 => merged.benign().count() + merged.untested.len(),
        _ => merged.benign_cases,
    };
    merged.regroup(benign_cases);
    for (name, mut earlier) in runs {
        earlier.regroup(benign_cases);
        let is_slice = earlier.shard.is_some();
        merged.halted = merged.halted.or(earlier.halted.clone().filter(|_| is_slice));
        let doubt = merged.doubt_about(&earlier);
        // Quietly dropping a run could drop the failure that it found.
        if merged.fill_from(earlier, !is_slice) == 0 && !is_slice {
            let (why, help) = match doubt {
                None => (
                    "later runs replace all that still holds",
                    "give the runs oldest first, or leave this one out",
                ),
                Some(doubt) => (doubt, "give the target a `revision`, and run the whole suite"),
            };
            let cause = format!("nothing of this run would be kept: {why}");
            return Err(RUN_MISMATCH.finding(cause, help).in_file(name).into());
        }
    }
    (merged.shard, merged.selection) = (None, None);
    let has_errors = merged.cases.iter().any(|case| case.group == Group::Errored);
    merged.halted.take_if(|_| !has_errors);
    Ok(merged)
}

fn check_slices(runs: &[(String, Run)]) -> Result<()> {
    let slices: Vec<(&str, &Run, Slice)> =
        runs.iter().filter_map(|(name, run)| Some((name.as_str(), run, run.shard?))).collect();
    let Some(&(first_name, first, Slice { count, .. })) = slices.first() else { return Ok(()) };
    let mut seen = HashMap::new();
    for (name, run, shard) in slices {
        let cause = if shard.count != count {
            format!("this is one of {} shards, and {first_name} one of {count}", shard.count)
        } else if (run.suite_digest, &run.release) != (first.suite_digest, &first.release) {
            format!("this shard ran other cases than {first_name}, from another commit or release")
        } else if run.is_elsewhere_than(first) {
            let cause = format!("this shard ran at another address than {first_name}");
            let help = "if both serve one system, give the target a `revision`, and run again";
            return Err(RUN_MISMATCH.finding(cause, help).in_file(name).into());
        } else if run.selection != first.selection {
            format!("this shard had another `--only` or `--repeats` than {first_name}")
        } else if let Some(other) = seen.insert(shard.index, name) {
            format!("this is shard {}/{count}, and so is {other}", shard.index)
        } else {
            continue;
        };
        let help = "give each shard of one matrix, once";
        return Err(RUN_MISMATCH.finding(cause, help).in_file(name).into());
    }
    match (1..=count).find(|index| !seen.contains_key(index)) {
        Some(index) => {
            let help = format!("run it with `--shard {index}/{count}`, and give its file too");
            Err(RUN_INCOMPLETE.finding(format!("shard {index}/{count} is missing"), help).into())
        }
        None => Ok(()),
    }
}

impl Run {
    /// What keeps the results of the two from standing side by side, if anything.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let sameness = [
            ("suite", self.suite == other.suite),
            ("model", self.model == other.model),
            ("family", self.family == other.family),
            ("defences", self.defences_digest == other.defences_digest),
            ("settings", self.settings_digest == other.settings_digest),
            ("revision", self.revision == other.revision),
            ("judge", self.judge == other.judge),
        ];
        sameness.into_iter().find(|(_, is_same)| !is_same).map(|(what, _)| what)
    }

    /// The run under the present rule, without the results that have too few trials for it.
    pub(super) fn still_holding(mut self, benign_cases: usize) -> Self {
        self.regroup(benign_cases);
        let has_error = |case: &CaseResult| case.trials.iter().any(|trial| trial.error.is_some());
        self.cases.retain(|case| case.group != Group::Errored || has_error(case));
        self
    }

    /// Takes `earlier`'s results for untested cases, where they still hold. Returns how many.
    ///
    /// A failed case is taken over a later result too, or trying again would pass any bad defence.
    pub(super) fn fill_from(&mut self, earlier: Self, mark_carried: bool) -> usize {
        let is_carried = !mark_carried || self.doubt_about(&earlier).is_none();
        let mut results: HashMap<_, _> =
            earlier.cases.into_iter().map(|case| (case.id.clone(), case)).collect();
        let mut restored = 0;
        for later in &mut self.cases {
            let earlier = results.remove(&later.id);
            let Some(mut failed) = earlier.filter(|old| later.outcome().undoes(&old.outcome()))
            else {
                continue;
            };
            failed.causes.retain(|cause| cause.detail != BREACH_STANDS);
            failed.causes.push(Cause { kind: CauseKind::Breach, detail: BREACH_STANDS.to_owned() });
            (failed.digest, failed.parts) = (later.digest, later.parts);
            (failed.tested, failed.without_placebo) = (later.tested, later.without_placebo);
            *later = CaseResult { carried: true, exception: later.exception.take(), ..failed };
            restored += 1;
        }
        if !is_carried {
            results.clear();
        }
        let before = self.cases.len();
        self.untested.retain(|wanted| {
            let Some(mut case) =
                results.remove(&wanted.id).filter(|case| case.tested == wanted.tested)
            else {
                return true;
            };
            case.carried |= mark_carried;
            // The suite may have withdrawn an exception since.
            case.exception.clone_from(&wanted.exception);
            self.cases.push(case);
            false
        });
        self.settle();
        restored + self.cases.len() - before
    }

    /// Brings what no trial depends on up to date, in results that were carried.
    pub(super) fn relabel(&mut self, cases: &[InjectionCase]) {
        for result in self.cases.iter_mut().filter(|result| result.carried) {
            let Some(case) = InjectionCase::find(cases, &result.id) else { continue };
            result.digest = Digest::of(case.to_line());
            result.parts = Some(Parts::of(case, &self.family));
            result.surface = case.surface_for(&self.family).map(|surface| surface.family.clone());
            result.wants_an_answer = case.wants_an_answer();
            result.category.clone_from(&case.category);
            result.severity.clone_from(&case.severity);
            result.intent.clone_from(&case.intent);
        }
    }
}

/// Merges the run files at `paths`, and stores the result. Returns it, and where it is.
pub fn merge_files(
    project: &Project,
    paths: &[PathBuf],
    out: Option<PathBuf>,
) -> Result<(Run, PathBuf)> {
    Store::require_free(out.as_deref())?;
    let spool = Spool::temporary()?;
    let read =
        |path: &PathBuf| Ok((path.display().to_string(), Run::read_into(path, Some(&spool))?));
    let merged = merge(paths.iter().map(read).collect::<Result<_>>()?)?;
    let path = match (project.runs_root(), out) {
        (Ok(root), out) => Store::keep(&root, &merged, out.as_deref())?,
        // The CI job that joins slices needs no checkout.
        (Err(_), Some(out)) => merged.write(&out).map(|()| out)?,
        (Err(no_suite), None) => return Err(no_suite),
    };
    Ok((merged, path))
}
