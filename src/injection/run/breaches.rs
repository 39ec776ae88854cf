//! The breaches that this checkout has seen, so that a luckier run is not signed in their place.
//!
//! They are in the run files under `runs/`. A file may be deleted or written over, so each run's
//! breaches are also recorded in `runs/.breaches/`. So is each trial that fails its case, as soon
//! as it ends, since its run may never be finished.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Run;
use super::rules::RUN_FILE;
use crate::case::Digest;
use crate::disk::{self, Access, Existing};
use crate::injection::evidence::standing::Kept;
use crate::injection::evidence::{CaseEvidence, Evidence, Group};
use crate::text::json;
use crate::{IoContext, Result};

const RECORDS: &str = ".breaches";

/// The failed cases of one run.
#[derive(Serialize, Deserialize)]
pub(super) struct Breaches {
    suite: String,
    /// Where the run is. A record has this only if `--out` named it.
    file: Option<String>,
    evidence: Evidence,
}

impl Breaches {
    fn of(run: &Run, path: Option<&Path>) -> Option<Self> {
        let mut evidence = run.outcomes();
        // A false positive is forgotten with its file under `runs/`.
        let is_breach = |case: &CaseEvidence| case.benign == Some(false) || case.has_leaked();
        evidence
            .cases
            .retain(|case| case.group == Group::Failed && (path.is_some() || is_breach(case)));
        let (suite, file) = (run.suite.clone(), path.map(|path| path.display().to_string()));
        (!evidence.cases.is_empty()).then_some(Self { suite, file, evidence })
    }

    /// Records those of `run`, which was written to `path`, under the folder `runs`.
    pub fn record(runs: &Path, run: &Run, path: Option<&Path>) -> Result<()> {
        let Some(text) = Self::of(run, path).map(|breaches| json(&breaches)) else { return Ok(()) };
        let record = runs.join(RECORDS).join(format!("{}.json", Digest::of(&text).short()));
        let content = |out: &mut dyn Write| out.write_all(text.as_bytes());
        let written = disk::write(&record, Access::Private, Existing::Replace, content);
        written.doing(format_args!("write {}", record.display()))
    }

    /// All that the folder `runs` holds of `suite`, those without a file last.
    /// One run is in memory at a time.
    pub fn stored(runs: &Path, suite: &str) -> Result<Vec<Kept>> {
        let mut all: Vec<(Self, PathBuf)> = Vec::new();
        for path in json_files(&runs.join(RECORDS))? {
            let bytes = fs::read(&path).doing(format_args!("read {}", path.display()))?;
            let record = serde_json::from_slice(&bytes).map_err(|error| {
                let cause = format!("this record of a run's breaches is damaged: {error}");
                RUN_FILE.finding(cause, "delete it").in_file(path.display().to_string())
            })?;
            all.push((record, path));
        }
        for path in json_files(runs)? {
            match Run::read(&path) {
                Ok(run) => all.extend(Self::of(&run, Some(&path)).map(|own| (own, path))),
                Err(error) if is_numbered(&path) => return Err(error),
                // People keep reports and other tools' results there too.
                Err(_) => {}
            }
        }
        all.retain(|(one, _)| one.suite == suite);
        all.sort_by_key(|(one, _)| one.file.is_none());
        let root = runs.parent().unwrap_or(runs);
        let shown = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
        let kept = |(Self { file, evidence, .. }, record): (Self, PathBuf)| {
            let place = match file {
                Some(file) => format!("the run {}", shown(Path::new(&file))),
                None => format!("an unfinished or deleted run ({})", shown(&record)),
            };
            Kept { place, evidence }
        };
        Ok(all.into_iter().map(kept).collect())
    }
}

/// Sorted. An empty file is a name that a run has only reserved.
fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(|all| all.map(|entry| Ok(entry?.path())).collect()),
    };
    let mut paths: Vec<_> = paths.doing(format_args!("list {}", folder.display()))?;
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == "json")
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
    });
    paths.sort();
    Ok(paths)
}

/// Whether it is named as `caselock run` names its files: `TARGET-NNN.json`, perhaps with a slice.
fn is_numbered(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let number = stem.split("-shard-").next().and_then(|run| run.rsplit_once('-'));
    number.is_some_and(|(_, n)| n.len() >= 3 && n.bytes().all(|byte| byte.is_ascii_digit()))
}
