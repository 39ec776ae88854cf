//! What a proposal leaves out, and where it may be wrong.

use super::{Tree, counts, words};
use crate::case::dotted;
use crate::finding::list;
use crate::source::FileFormat;
use crate::source::paths::{folder, name, stem_and_ending};
use crate::suite::{Suite, is_aside};
use crate::text::count;
use crate::{grouped, sorted_unique};

/// The files that were asked for and that no case rests on, but for READMEs and the like.
pub fn uncovered(tree: &Tree, suite: &Suite) -> Vec<String> {
    let is_left = |path: &&str| !suite.coverage.uses(path) && !is_aside(path);
    tree.paths().filter(|path| tree.is_asked_for(path)).filter(is_left).map(Into::into).collect()
}

pub fn doubts(tree: &Tree, suite: &Suite, uncovered: &[String]) -> Vec<String> {
    let may_hold_cases = |path: &&String| tree.is_asked_for(path) && FileFormat::of(path).is_some();
    let ignored = list(tree.ignored.iter().filter(may_hold_cases)).map(|paths| {
        format!("git ignores {paths}, which may hold cases; `git add --force` takes a file in")
    });
    let mut doubts = rows_left_out(tree, uncovered);
    let others = [
        counts::rows_in_context(suite),
        ignored,
        examples_without_split(suite),
        answers_left_out(tree, suite, uncovered),
        graders(tree, suite),
    ];
    doubts.extend(others.into_iter().flatten());
    doubts
}

/// Those that were asked for and hold no rows, and any beside a path that was asked for.
fn answers_left_out(tree: &Tree, suite: &Suite, uncovered: &[String]) -> Option<String> {
    let is_beside = |path: &&str| {
        tree.asked.iter().any(|asked| folder(asked) == folder(path))
            && !tree.is_asked_for(path)
            && !suite.coverage.uses(path)
    };
    let asked = uncovered.iter().map(String::as_str).filter(|it| !tree.row_files.contains_key(*it));
    let paths = asked.chain(tree.paths().filter(is_beside));
    let paths = list(paths.filter(|path| words::has(name(path), words::ANSWER_FILES)))?;
    Some(format!(
        "no source covers {paths}, which may hold answers; list such a file under `grading_files`, or a release will not see it change"
    ))
}

/// One warning for each folder.
fn rows_left_out(tree: &Tree, uncovered: &[String]) -> Vec<String> {
    let files = uncovered.iter().filter_map(|path| tree.row_files.get(path.as_str()));
    let folders = grouped(files.map(|file| (folder(&file.path), file)));
    let doubts = folders.into_iter().filter_map(|(folder, files)| {
        let names = list(files.iter().map(|file| name(&file.path)))?;
        let rows = count(files.iter().map(|file| file.rows.len()).sum(), "row");
        let folder = if folder.is_empty() { "." } else { folder };
        Some(format!(
            "no source reads {names} in {folder}/ ({rows}); add a source for cases, or `files` for what a result rests on"
        ))
    });
    doubts.collect()
}

fn examples_without_split(suite: &Suite) -> Option<String> {
    let without = suite.cases.iter().filter(|case| dotted::get(&case.line, "split").is_none());
    let files = sorted_unique(without.map(|case| &*case.place.file));
    let lists = [words::EXAMPLE_SPLITS, words::TRAINING_SPLITS, &["shot"]];
    let patterns = suite.config.sources.iter().flat_map(|source| &source.paths);
    let has_rows = |path: &str| {
        let mut parts = patterns.clone().filter_map(|written| written.pattern.parts(path));
        parts.any(|parts| !parts.contains_key("id"))
    };
    let is_of_examples = |path: &&str| {
        let own = if has_rows(path) { *path } else { folder(folder(path)) };
        lists.iter().any(|list| words::has(own, list) || words::is(name(folder(path)), list))
    };
    let paths = list(files.into_iter().filter(is_of_examples))?;
    Some(format!(
        "the rows of {paths} seem to be for few-shot examples or training, and have no `split`, so they count as test cases; write `{{split}}` for that part of `path`, or list them under `exclude`"
    ))
}

fn graders(tree: &Tree, suite: &Suite) -> Option<String> {
    let is_named = |name: &str| words::has(name, words::GRADER_FILES);
    let is_grader = |path: &&str| {
        let (stem, ending) = stem_and_ending(path);
        words::is(ending, words::PROGRAM_ENDINGS)
            && stem != "__init__"
            && (is_named(stem) || is_named(name(folder(path))))
            && !suite.coverage.uses(path)
    };
    let mut paths = Vec::from_iter(tree.paths().filter(is_grader));
    paths.sort_by_key(|path| (words::has(path, words::TEST_FILES), !is_named(name(path))));
    let mut patterns = suite.config.sources.iter().flat_map(|source| source.patterns());
    match list(paths.into_iter()) {
        Some(paths) => Some(format!(
            "no source covers {paths}, which may grade the answers; list a grader under `grading_files`, or a release will not see it change"
        )),
        None if patterns.any(|written| written.key == "grading_files") => None,
        None => Some(
            "no grader was found; if there is one in this folder, list it under `grading_files`, or a release will not see it change".to_owned(),
        ),
    }
}
