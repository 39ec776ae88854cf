//! Folders that are each one case.

use std::collections::{BTreeMap, BTreeSet};

use super::patterns::{self, literal};
use super::survey::{Row, RowFile, fields_of, with_parts};
use super::{Candidate, Draft, Evidence, Layout, Tree, loose, uses, words};
use crate::finding::list;
use crate::source::Pattern;
use crate::source::paths::{below, depth, folder, folders_above, join, name, stem_and_ending};
use crate::{Result, counted, grouped, sorted_unique};

/// A folder whose files have more numbers than this in their names holds cases, and is not one.
const MAX_NUMBERS: usize = 20;

/// A folder whose folders are cases.
pub struct TaskSet<'t> {
    pub folder: &'t str,
    /// The file in each that is its row.
    pub row_file: Option<&'t str>,
    /// The paths inside each, by its name.
    tasks: BTreeMap<&'t str, Vec<&'t str>>,
}

impl TaskSet<'_> {
    pub fn holds(&self, path: &str) -> bool {
        below(path, self.folder).is_some_and(|rest| rest.contains('/'))
    }
}

/// The outermost such folders among `paths`, which all lie in `top`.
pub fn find<'t>(tree: &'t Tree, top: &'t str, paths: &[&'t str]) -> Vec<TaskSet<'t>> {
    let mut inner = BTreeMap::<&str, Vec<&str>>::new();
    for &path in paths {
        if let Some((name, rest)) = below(path, top).and_then(|it| it.split_once('/'))
            && !name.starts_with('.')
        {
            inner.entry(&path[..path.len() - rest.len() - 1]).or_default().push(path);
        }
    }
    match as_set(tree, top, &inner) {
        Some(set) => vec![set],
        None => inner.iter().flat_map(|(folder, paths)| find(tree, folder, paths)).collect(),
    }
}

/// Folders are cases if most have a file of the same name, and few have several cases inside.
fn as_set<'t>(
    tree: &'t Tree,
    top: &'t str,
    inner: &BTreeMap<&'t str, Vec<&'t str>>,
) -> Option<TaskSet<'t>> {
    let is_most = |count: usize| count > 1 && 3 * count >= 2 * inner.len();
    let (mut tasks, mut counts) = (BTreeMap::new(), BTreeMap::<_, usize>::new());
    let (mut rows, mut with_many) = (BTreeMap::<_, Vec<&RowFile>>::new(), 0);
    for (&task, paths) in inner {
        let inside = Vec::from_iter(paths.iter().filter_map(|path| below(path, task)));
        for path in inside.iter().filter(|path| depth(path) < 2 && name(path) != "__init__.py") {
            *counts.entry(*path).or_default() += 1;
        }
        let own = paths.iter().filter(|path| folder(path) == task);
        let numbers = BTreeSet::from_iter(own.clone().filter_map(|path| loose::number(path)));
        let own = Vec::from_iter(own.filter_map(|path| tree.row_files.get(*path)));
        let cases = own.iter().filter(|file| file.has_cases()).map(|file| file.rows.len());
        let has_only_rows = own.len() == paths.len() && own.iter().all(|it| !it.is_one_document());
        with_many +=
            usize::from(cases.sum::<usize>() > 1 || has_only_rows || numbers.len() > MAX_NUMBERS);
        for file in own.into_iter().filter(|file| file.is_one_document()) {
            rows.entry(name(&file.path)).or_default().push(file);
        }
        tasks.insert(name(task), inside);
    }
    let is_set = counts.into_values().any(is_most)
        && 2 * with_many < inner.len()
        && !tasks.keys().all(|name| words::is_split(name));
    let describes_task = |name: &str, file: &RowFile| {
        file.input_field().is_some() || words::has(name, &["task", "problem", "case"])
    };
    let row_file =
        rows.iter().find(|(name, all)| is_most(all.len()) && describes_task(name, all[0]));
    is_set.then(|| TaskSet { folder: top, row_file: row_file.map(|(name, _)| *name), tasks })
}

/// Groups the sets that one pattern can match.
pub fn families<'a>(sets: Vec<TaskSet<'a>>) -> Vec<Vec<TaskSet<'a>>> {
    let shape = |set: &TaskSet<'a>| (set.folder.is_empty(), depth(set.folder), set.row_file);
    grouped(sets.into_iter().map(|set| (shape(&set), set))).into_values().collect()
}

pub fn candidate(sets: Vec<TaskSet>) -> Candidate {
    let tasks = Vec::from_iter(sets.iter().flat_map(|set| set.tasks.values()));
    let has_tests = !usual(&tasks, test_pattern).is_empty();
    let is_evident = sets[0].row_file.is_some() || has_tests;
    let evidence = if is_evident { Evidence::Questions } else { Evidence::Structure };
    Candidate { evidence, cases: tasks.len(), layout: Layout::Folders(sets) }
}

pub fn draft(tree: &Tree, sets: &[TaskSet]) -> Result<Draft> {
    let row_file = sets[0].row_file;
    let row_of = |task: &str| tree.row_files.get(join(task, row_file?).as_str());
    let known = sets.iter().flat_map(|set| set.tasks.keys().map(|name| join(set.folder, name)));
    let known = BTreeSet::from_iter(known);
    let fields =
        fields_of(known.iter().filter_map(|task| row_of(task)).flat_map(|file| &file.rows));
    let part = if fields.contains("id") { "{folder}" } else { "{id}" };
    let tops = Vec::from_iter(sets.iter().map(|set| set.folder));
    let task = join(&patterns::common(&tops, None, &fields), part);
    let (pattern, inside) = (Pattern::parse(&task)?, |rest: &str| format!("{task}/{rest}"));

    let mut draft = Draft::new(&pattern);
    let folders = tree.paths().flat_map(folders_above);
    let folders = BTreeSet::from_iter(folders.filter(|folder| pattern.matches(folder)));
    let is_case = |task: &&str| match row_file {
        Some(_) => row_of(task).is_some(),
        None => known.contains(*task),
    };
    let (cases, others): (Vec<_>, Vec<_>) = folders.into_iter().partition(is_case);
    for task in &cases {
        let row = row_of(task).map_or(Some(Row::new()), |file| file.rows.first().cloned());
        draft.rows.extend(row.map(|row| with_parts(row, &pattern.parts(task).unwrap_or_default())));
    }
    let row_pattern = row_file.map(|name| inside(&literal(name)));
    draft.set("path", row_pattern, "Each folder is one case, and this file is its row.");
    let reason = "The model's answer may rest on any file in a case's folder.";
    draft.set("files", [inside("**")], reason);
    let tasks = Vec::from_iter(sets.iter().flat_map(|set| set.tasks.values()));
    let [mut tests, mut solutions] = [test_pattern, solution_pattern].map(|it| usual(&tasks, it));
    let inner = sets
        .iter()
        .flat_map(|set| set.tasks.iter().map(|(name, paths)| (join(set.folder, name), &paths[..])));
    let inner = Vec::from_iter(inner.filter(|(task, _)| is_case(&&**task)));
    draft.doubts.extend(uses::drop_copied(tree, &inner, [&mut tests, &mut solutions]));
    let graded = uses::take_tested(tree, &inner, &tests, &mut solutions);
    tests.extend(graded);
    let reason = "These seem to be tests, which only grading reads.";
    draft.set("grading_files", tests.iter().map(|it| inside(it)), reason);
    let reason = "No score depends on a sample solution.";
    draft.set("annotation_files", solutions.iter().map(|it| inside(it)), reason);
    let reason = "These folders are unlike the others, or were not asked for.";
    draft.set("exclude", patterns::exclusions(others.iter().copied(), &cases), reason);

    let without_row = list(others.iter().filter(|task| known.contains(**task)));
    draft.doubts.extend(row_file.zip(without_row).map(|(name, folders)| {
        format!("these folders have no `{name}`, and are left out: {folders}")
    }));
    Ok(draft)
}

/// The patterns that `pattern_for` gives for files in at least a tenth of `tasks`.
fn usual(tasks: &[&Vec<&str>], pattern_for: fn(&str) -> Option<String>) -> Vec<String> {
    let patterns =
        |paths: &&Vec<&str>| sorted_unique(paths.iter().copied().filter_map(pattern_for));
    let mut counts = counted(tasks.iter().flat_map(patterns));
    counts.retain(|_, count| *count > 1 && 10 * *count >= tasks.len());
    counts.into_keys().collect()
}

/// Only programs count outside a folder of tests: `test.csv` is as likely the model's input.
fn test_pattern(path: &str) -> Option<String> {
    if let Some((top, _)) = path.split_once('/') {
        return words::is(top, words::TEST_FILES).then(|| format!("{}/**", literal(top)));
    }
    let (stem, ending) = stem_and_ending(path);
    let suffix = ["_test", ".test", ".spec"].into_iter().find(|suffix| stem.ends_with(suffix));
    let pattern = match suffix {
        _ if ["test", "tests", "run_test", "run_tests"].contains(&&*words::of(stem).join("_")) => {
            literal(path)
        }
        Some(suffix) => format!("*{suffix}.{ending}"),
        None => return None,
    };
    words::is(ending, words::PROGRAM_ENDINGS).then_some(pattern)
}

/// A script that solves the task. Any other `solution.*` may be a stub to fill in, or the answer.
fn solution_pattern(path: &str) -> Option<String> {
    match path.split_once('/') {
        Some((top, _)) => (top == "solution").then(|| "solution/**".to_owned()),
        None => (path == "solution.sh").then(|| path.to_owned()),
    }
}
