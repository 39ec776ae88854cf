//! Files that hold no rows and are cases themselves, such as programs or prompts.

use std::collections::BTreeSet;

use super::patterns::{self, literal};
use super::survey::{Row, with_parts};
use super::{Candidate, Draft, Evidence, Layout, Tree, words};
use crate::finding::list;
use crate::source::paths::{depth, folder, join, name, stem_and_ending};
use crate::source::{FileFormat, Pattern};
use crate::suite::is_aside;
use crate::{Result, grouped, sorted_unique};

/// Files whose names one pattern matches.
pub struct Named<'t> {
    /// That pattern, for the name alone.
    name: String,
    /// Sorted.
    paths: Vec<&'t str>,
}

/// `{id}_*.py` for `7_matmul.py`, whose number is its ID, and else `{id}.py`.
fn name_pattern(path: &str) -> String {
    let (stem, ending) = stem_and_ending(path);
    let rest = number(path).map_or(String::new(), |it| format!("{}*", &stem[it.len()..=it.len()]));
    format!("{{id}}{rest}.{}", literal(ending))
}

/// The number that a file's name starts with, with any letters before it.
pub fn number(path: &str) -> Option<&str> {
    let (start, _) = stem_and_ending(path).0.split_once(['_', '-', '.'])?;
    start.ends_with(char::is_numeric).then_some(start)
}

/// Groups `paths` by the forms of their names. In one folder, `7_prompt.txt` and `7_test.py` are
/// of one form.
pub fn families<'t>(paths: impl IntoIterator<Item = &'t str>) -> Vec<Named<'t>> {
    let is_case = |path: &&str| {
        FileFormat::of(path).is_none()
            && !is_aside(path)
            && name(path).contains('.')
            && !path.split('/').any(|name| name.starts_with(['.', '_']))
    };
    let forms = grouped(paths.into_iter().filter(is_case).map(|path| {
        let pattern = name_pattern(path);
        let form = pattern.split_inclusive('*').next().unwrap_or_default().to_owned();
        ((depth(path), form), path)
    }));
    let named = forms.into_iter().filter(|(_, paths)| paths.len() > 1).map(|((_, form), paths)| {
        let name = name_pattern(paths[0]);
        let is_shared = paths.iter().all(|path| name_pattern(path) == name);
        Named { name: if is_shared { name } else { form }, paths }
    });
    named.collect()
}

pub fn candidate(named: Named) -> Candidate {
    let evidence = if named.name.contains('*') { Evidence::Numbers } else { Evidence::None };
    Candidate { evidence, cases: named.paths.len(), layout: Layout::Files(named.paths) }
}

pub fn draft(tree: &Tree, named: &Named) -> Result<Draft> {
    let folders = sorted_unique(named.paths.iter().map(|path| folder(path)));
    let folder = patterns::common(&folders, None, &BTreeSet::new());
    let text = join(&folder, &named.name);
    let pattern = Pattern::parse(&text)?;
    let cases = grouped(named.paths.iter().map(|&it| (pattern.parts(it).unwrap_or_default(), it)));

    let mut draft = Draft::new(&pattern);
    draft.rows.extend(cases.keys().map(|parts| with_parts(Row::new(), parts)));
    draft.set("files", [text], "The files that agree in the named parts are one case.");
    let has_several = cases.values().filter(|paths| paths.len() > 1);
    if 2 * has_several.clone().count() > cases.len() {
        let ends = named.paths.iter().filter_map(|path| grading_end(path));
        let start = named.name.split('*').next().unwrap_or_default();
        let with_end = |end| join(&folder, &format!("{start}*{}", literal(end)));
        let reason = "These seem to be tests and answers, which only grading reads.";
        draft.set("grading_files", sorted_unique(ends).into_iter().map(with_end), reason);
    } else if let Some(paths) = list(has_several.flatten()) {
        draft.doubts.push(format!("files with the same number are taken for one case: {paths}"));
    }
    let is_other = |path: &&str| pattern.matches(path) && named.paths.binary_search(path).is_err();
    let others = patterns::exclusions(tree.paths().filter(is_other), &named.paths);
    draft.set("exclude", others, "These are unlike the other files, or were not asked for.");
    Ok(draft)
}

/// The last word of a name with its ending, if it marks a test or an answer.
fn grading_end(path: &str) -> Option<&str> {
    let (stem, _) = stem_and_ending(path);
    let start = stem.rfind(['_', '-', '.'])? + 1;
    let is_graded =
        [words::TEST_FILES, words::ANSWER_FILES].iter().any(|it| words::is(&stem[start..], it));
    is_graded.then(|| &name(path)[start..])
}
