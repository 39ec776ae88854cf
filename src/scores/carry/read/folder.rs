//! Which files are one model's results.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{KNOWN_FILES, Reader, Results, has_known_ending, inspect, lm_eval};
use crate::scores::carry::rules::RESULTS_UNREADABLE;
use crate::{IoContext, Result, list};

/// Each of `paths` alone, but the files of one run of lm-evaluation-harness together.
pub fn runs(paths: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let mut runs = Vec::<Vec<PathBuf>>::new();
    for path in paths {
        match runs.iter_mut().find(|run| lm_eval::are_one_run(&run[0], path)) {
            Some(run) => run.push(path.clone()),
            None => runs.push(vec![path.clone()]),
        }
    }
    runs
}

/// One file, one folder, or the files of one run: a result for each model that they name.
pub fn read_together(paths: &[PathBuf], reader: &Reader) -> Result<Vec<Results>> {
    let (first, mut files) = (&paths[0], Vec::new());
    for path in &if first.is_dir() { files_in(first)? } else { paths.to_vec() } {
        let name = path.display().to_string();

        files.extend(reader.file(path, &name).map_err(|error| error.in_file(&name))?);
    }
    let models = BTreeSet::from_iter(files.iter().filter_map(|file| file.model.clone()));
    let unnamed = files.iter().find(|file| file.model.is_none());
    match unnamed {
        Some(file) if models.len() > 1 => {
            let models = list(models.iter()).unwrap_or_default();
            let cause = format!("this file names no model, and lies beside results of {models}");
            let help = "keep each model's files in a folder of its own";
            Err(RESULTS_UNREADABLE.finding(cause, help).in_file(file.path.clone()).into())
        }
        Some(_) => {
            let name = if first.is_dir() { first.file_name() } else { first.file_stem() };
            let name = name.unwrap_or(first.as_os_str()).to_string_lossy().into_owned();
            Ok(vec![Results { name, files }])
        }
        None => Ok(Vec::from_iter(models.into_iter().map(|name| {
            let own = files.extract_if(.., |file| file.model.as_ref() == Some(&name)).collect();
            Results { name, files: own }
        }))),
    }
}

/// The files below `folder` that may hold results, less the summaries that harnesses leave there.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !name(entry).starts_with(['.', '~']);
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.doing(format_args!("read {}", folder.display()))?;
        let name = name(&entry);
        let is_summary = lm_eval::is_summary(&name) || inspect::LISTINGS.contains(&&*name);
        if entry.path().is_file() && has_known_ending(&name) && !is_summary {
            paths.push(entry.into_path());
        }
    }
    if paths.is_empty() {
        let finding = RESULTS_UNREADABLE.finding("this folder holds no results", KNOWN_FILES);
        return Err(finding.in_file(folder.display().to_string()).into());
    }
    Ok(paths)
}
