//! What a task's container and its tests read, which the names of its files do not show.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Tree, words};
use crate::finding::list;
use crate::source::Pattern;
use crate::source::paths::{depth, join};
use crate::text::regex;

/// A larger file is data, and names no others.
const MAX_SCRIPT_BYTES: u64 = 1_000_000;

/// A task's folder, and the paths inside it.
pub type Task<'a> = (String, &'a [&'a str]);

/// Takes out of `lists` the patterns for files that a task's container gets, since the model may
/// read those. Returns a warning if there were any.
pub fn drop_copied(tree: &Tree, tasks: &[Task], lists: [&mut Vec<String>; 2]) -> Option<String> {
    let copied = Vec::from_iter(tasks.iter().map(|task| (&task.0, copied_names(tree, task))));
    let (mut dropped, mut copiers) = (Vec::new(), BTreeSet::new());
    for patterns in lists {
        dropped.extend(patterns.extract_if(.., |pattern| {
            let top = pattern.split('/').next().and_then(|top| Pattern::parse(top).ok());
            let is_copied = |name: &String| {
                matches!(&**name, "" | "." | "*") || top.as_ref().is_some_and(|it| it.matches(name))
            };
            let found = copied.iter().filter(|(_, names)| names.iter().any(is_copied));
            let found = Vec::from_iter(found.map(|(task, _)| *task));
            copiers.extend(found.iter().copied());
            !found.is_empty()
        }));
    }
    Some(format!(
        "a change to {} asks for a rerun, since the containers of {} get such files where the model may read them; if it cannot, list them under `grading_files` or `annotation_files`",
        list(dropped.iter())?,
        list(copiers.iter())?,
    ))
}

/// Takes out of `solutions` the patterns for what any of the `tests` names, as to compare outputs.
pub fn take_tested(
    tree: &Tree,
    tasks: &[Task],
    tests: &[String],
    solutions: &mut Vec<String>,
) -> Vec<String> {
    let tests = Vec::from_iter(tests.iter().filter_map(|it| Pattern::parse(it).ok()));
    let is_named = |name: &str| {
        tasks.iter().any(|(task, paths)| {
            let mut own = paths.iter().filter(|path| tests.iter().any(|it| it.matches(path)));
            own.any(|path| text(tree, task, path).contains(name))
        })
    };
    solutions.extract_if(.., |pattern| is_named(pattern.trim_end_matches('*'))).collect()
}

/// The files and folders at the top of a task that its container copies or mounts.
fn copied_names(tree: &Tree, (task, paths): &Task) -> Vec<String> {
    let mut sources = Vec::new();
    for path in paths.iter().filter(|path| depth(path) == 0) {
        let name = path.to_lowercase();
        if name.contains("dockerfile") || name.contains("containerfile") {
            let text = text(tree, task, path).replace("\r\n", "\n").replace("\\\n", " ");
            sources.extend(text.lines().flat_map(taken_by_step).map(str::to_owned));
        } else if name.contains("compose") {
            static VOLUME: LazyLock<Regex> =
                LazyLock::new(|| regex(r#"[\s"'\[](\.[^\s"':]*):/|source:\s*["']?(\.[^\s"',}]*)"#));
            let text = text(tree, task, path);
            sources.extend(VOLUME.captures_iter(&text).map(|it| it.extract::<1>().1[0].to_owned()));
        }
    }
    let top = |path: &String| {
        path.trim_start_matches("./").trim_start_matches('/').split('/').next().map(str::to_owned)
    };
    sources.iter().filter_map(top).collect()
}

/// The paths that one line of a Dockerfile takes from the task's folder.
fn taken_by_step(line: &str) -> Vec<&str> {
    let mut words = line.split([' ', '\t', '"', '[', ']', ',']).filter(|word| !word.is_empty());
    if words.next().is_some_and(|word| words::is(word, &["copy", "add"])) {
        // The last word is where the files go.
        words.next_back();
        return words.filter(|_| !line.contains("--from")).collect();
    }
    let mounts = line.split_whitespace().filter_map(|word| word.strip_prefix("--mount="));
    let source = |mount| {
        let value = |key| str::split(mount, ',').find_map(|option| option.strip_prefix(key));
        let is_of_folder = value("type=").is_none_or(|it| it == "bind") && value("from=").is_none();
        is_of_folder.then(|| value("source=").or(value("src=")).unwrap_or("."))
    };
    mounts.filter_map(source).collect()
}

fn text(tree: &Tree, task: &str, path: &str) -> String {
    let bytes = tree.files.read(&join(task, path), MAX_SCRIPT_BYTES).ok().flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
