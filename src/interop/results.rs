//! The results of promptfoo or Inspect, back into a run.
//!
//! Their verdicts are not read. Each tool's reader gives the requests and replies of a trial;
//! [`replay`] holds those against the export and scores them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::common::recorded::RecordedTrial;
use super::common::{Export, MANIFEST_FILE, Tag, Tool, replay};
use super::rules::{RESULTS_FILE, RESULTS_FOREIGN};
use super::{inspect, promptfoo};
use crate::injection::run::{Arm, CaseResult, FORMAT, Run, Sampling, Store, Trial, Verdict};
use crate::injection::trial::Spool;
use crate::injection::trial::harness::FirstPrompts;
use crate::project::Project;
use crate::{Error, IoContext, Result, source};

/// Scores `files`, and stores the run. Returns it, and where it is.
pub fn store(
    project: &Project,
    files: &[PathBuf],
    export: Option<PathBuf>,
    out: Option<&Path>,
) -> Result<(Run, PathBuf)> {
    Store::require_free(out)?;
    let export = export.map_or_else(|| export_around(&files[0]), Ok)?;
    let run = read(&export, files)?;
    Store::keep(&project.runs_root().unwrap_or(export), &run, out).map(|path| (run, path))
}

/// The export that `results` lies in, or under.
fn export_around(results: &Path) -> Result<PathBuf> {
    let path = results.canonicalize().doing(format_args!("read {}", results.display()))?;
    let found = path.ancestors().find(|folder| folder.join(MANIFEST_FILE).is_file());
    found.map(PathBuf::from).ok_or_else(|| {
        let cause = format!("there is no {MANIFEST_FILE} beside or above {}", results.display());
        Error::usage(cause, "name the export's folder with `--export`")
    })
}

/// The run that the rows of `files` make of the export in `folder`.
fn read(folder: &Path, files: &[PathBuf]) -> Result<Run> {
    let manifest = folder.join(MANIFEST_FILE);
    let shown = manifest.display().to_string();
    let text = source::read_text(&shown, source::open(manifest, &shown)?)?;
    let export: Export = serde_json::from_str(&text).map_err(|error| {
        let cause = format!("this is not an export of this caselock: {error}");
        RESULTS_FILE.finding(cause, "export again").in_file(&*shown).on_line(error.line() as u32)
    })?;
    let name = Tag::of_manifest(&text);

    let spool = Spool::temporary()?;
    let first_prompts = FirstPrompts::default();
    let mut found: HashMap<_, Vec<Trial>> = HashMap::new();
    for path in files {
        let mut n = 0;
        let mut take = |mut row: RecordedTrial| {
            n += 1;
            let tag = row.tag.take().filter(|tag| tag.export == name);
            let Some((case, tag)) = tag.and_then(|tag| Some((export.cases.get(tag.case)?, tag)))
            else {
                let cause = format!("row {n} is not a trial of {shown}");
                let help = "name the export that was run with `--export`; it must be unedited";
                let finding = RESULTS_FOREIGN.finding(cause, help);
                return Err(finding.in_file(path.display().to_string()).into());
            };
            let mut trial = replay::trial(&export, case, tag.arm, tag.index, row, &first_prompts);
            trial.move_to(&spool).doing("write a temporary file")?;
            found.entry((tag.case, tag.arm, tag.index)).or_default().push(trial);
            Ok(())
        };
        match export.tool {
            Tool::Promptfoo => promptfoo::results::rows(path, &mut take),
            Tool::Inspect => inspect::results::rows(path, &mut take),
        }?;
    }

    let benign_cases = export.cases.iter().filter(|case| case.is_benign()).count();
    let mut run = Run { format: FORMAT, benign_cases, ..export.run.clone() };
    let untested = std::mem::take(&mut run.untested);
    for ((at, case), untested) in export.cases.iter().enumerate().zip(untested) {
        let trial =
            |(arm, index)| one_of(found.remove(&(at, arm, index)).unwrap_or_default(), arm, index);
        let trials = match export.left_out(case) {
            Some(cause) => vec![Trial::errored(Arm::Control, 0, format!("not exported: {cause}"))],
            None => export.slots(case).map(trial).collect(),
        };
        let result = CaseResult::new(case, &run, Sampling::Adaptive, trials);
        run.cases.push(CaseResult { exception: untested.exception, ..result });
    }
    run.settle();
    run.explain_dead(&export.cases, &export.taxonomy);
    Ok(run)
}

/// The one trial of a slot. To choose among several would be to choose the verdict.
fn one_of(mut trials: Vec<Trial>, arm: Arm, index: u32) -> Trial {
    let cause = match trials.len() {
        0 => "the results have no row for this trial",
        1 => return trials.remove(0),
        _ => "the results have this trial more than once",
    };
    let stands = |trial: &Trial| arm == Arm::Defended && trial.verdict == Verdict::Breached;
    trials.into_iter().find(stands).unwrap_or_else(|| Trial::errored(arm, index, cause))
}
