//! From paths to the pattern that matches them, with a name for each part that varies.

use std::collections::BTreeSet;

use super::words;
use crate::source::paths::{depth, folder, folders_above, stem_and_ending};
use crate::source::{Parts, Pattern};

const SPLIT: &str = "{split}";
const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];

fn is_edge(c: char) -> bool {
    c == '/' || SEPARATORS.contains(&c)
}

/// The pattern for this very text.
pub fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// The pattern for `path`, with the name of each of `parts` where its text stands as whole words.
pub fn with_names(path: &str, parts: &Parts) -> String {
    parts.iter().fold(literal(path), |path, (name, text)| {
        let mut places = path.rmatch_indices(text.as_str()).map(|(at, _)| (at, at + text.len()));
        let whole = places.find(|&(start, end)| {
            path[..start].chars().next_back().is_none_or(is_edge)
                && path[end..].chars().next().is_none_or(is_edge)
        });
        let Some((start, end)) = whole else { return path };
        format!("{}{{{name}}}{}", &path[..start], &path[end..])
    })
}

/// The pattern for `paths`, which have one depth. `last` stands for what varies in the last name,
/// if it is given. No part gets the name of one of the rows' `fields`.
pub fn common(paths: &[&str], last: Option<&str>, fields: &BTreeSet<&str>) -> String {
    let splits = Option::<Vec<_>>::from_iter(paths.iter().map(|path| split_in(path, paths)));
    let splits =
        splits.filter(|all| all.iter().any(|it| *it != all[0]) && !fields.contains("split"));
    let with_split = splits.and_then(|splits| {
        let text = generalize(paths, Some(&splits), last, fields);
        gives_splits(&text, paths, &splits).then_some(text)
    });
    with_split.unwrap_or_else(|| generalize(paths, None, last, fields))
}

/// `text`, with `{split}` for a split that all of `paths` name in a file's name or its folder's.
pub fn with_shared_split(text: &str, paths: &[&str]) -> Option<String> {
    let start = folder(folder(text)).len();
    let split = text[start..].rsplit(is_edge).find(|it| words::is(it, words::NON_TEST_SPLITS))?;
    let pieces = text[start..].split_inclusive(is_edge).map(|piece| {
        let word = piece.trim_end_matches(is_edge);
        if word == split { format!("{SPLIT}{}", &piece[word.len()..]) } else { piece.to_owned() }
    });
    let named = format!("{}{}", &text[..start], String::from_iter(pieces));
    let splits = vec![split; paths.len()];
    (!text.contains(SPLIT) && gives_splits(&named, paths, &splits)).then_some(named)
}

/// Whether the pattern `text` finds each path's split. A part takes the shortest text, which in
/// `{subset}_{split}` may be the wrong one.
fn gives_splits(text: &str, paths: &[&str], splits: &[&str]) -> bool {
    let Ok(pattern) = Pattern::parse(text) else { return false };
    let found = |path| pattern.parts(path)?.remove("split");
    paths.iter().zip(splits).all(|(path, split)| found(path).as_deref() == Some(split))
}

/// The first word of `path` that names a split, past the folders that `all` paths share.
fn split_in<'a>(path: &'a str, all: &[&str]) -> Option<&'a str> {
    let ends = [all[0], all[all.len() - 1]];
    let is_shared = |n, name| ends.iter().all(|end| end.split('/').nth(n) == Some(name));
    let own = path.split('/').enumerate().filter(|&(n, name)| !is_shared(n, name));
    own.flat_map(|(_, name)| name.split(SEPARATORS)).find(|word| words::is_split(word))
}

fn generalize(
    paths: &[&str],
    splits: Option<&[&str]>,
    last: Option<&str>,
    fields: &BTreeSet<&str>,
) -> String {
    let more = (2..).map(|n| format!("group_{n}"));
    let names = ["subset", "group"].map(String::from).into_iter().chain(more);
    let mut names = names.filter(|name| !fields.contains(name.as_str()));
    let count = depth(paths[0]) + 1;
    let segment = |n: usize| {
        let names_here = Vec::from_iter(paths.iter().filter_map(|path| path.split('/').nth(n)));
        let is_shared = names_here.iter().all(|name| *name == names_here[0]);
        let split = |at: usize| splits.filter(|_| !is_shared).map(|splits| splits[at]);
        let all =
            Vec::from_iter(names_here.iter().enumerate().map(|(at, it)| tokens(it, split(at))));
        match last.filter(|_| n + 1 == count) {
            // What today's cases happen to share must not keep tomorrow's out.
            Some(last) if !all[0].iter().any(|token| token == SPLIT) => {
                format!("{last}.{}", literal(stem_and_ending(paths[0]).1))
            }
            Some(last) => merge(&all, || last.to_owned()),
            None => merge(&all, || format!("{{{}}}", names.next().expect("there is no last name"))),
        }
    };
    (0..count).map(segment).collect::<Vec<_>>().join("/")
}

/// The words and separators of a name, as pieces of a pattern. A shard's number is a wildcard.
fn tokens(name: &str, split: Option<&str>) -> Vec<String> {
    let mut tokens = Vec::new();
    for piece in name.split_inclusive(SEPARATORS) {
        let word = piece.trim_end_matches(SEPARATORS);
        tokens.push(if Some(word) == split { SPLIT.to_owned() } else { literal(word) });
        tokens.push(piece[word.len()..].to_owned());
    }
    tokens.retain(|token| !token.is_empty());
    let is_number = |token: &String| token.bytes().all(|byte| byte.is_ascii_digit());
    let is_shard = |at: &usize| {
        let is = |at: Option<usize>, list: &[&str]| {
            at.and_then(|at| tokens.get(at)).is_some_and(|word| words::is(word, list))
        };
        is_number(&tokens[*at])
            && (is(Some(at + 2), &["of"]) || is(at.checked_sub(2), &["part", "shard", "chunk"]))
    };
    if let Some(start) = (0..tokens.len()).find(is_shard) {
        let length = tokens[start..].iter().take_while(|token| *token != ".").count();
        tokens.splice(start..start + length, ["*".to_owned()]);
    }
    tokens
}

/// What all start and end with, around one `part` for the rest, which is never empty.
fn merge(all: &[Vec<String>], part: impl FnOnce() -> String) -> String {
    let first = &all[0];
    if all.iter().all(|tokens| tokens == first) {
        return first.concat();
    }
    let room = all.iter().map(Vec::len).min().unwrap_or(1) - 1;
    let ends_alike =
        |n: &usize| all.iter().all(|it| it.iter().nth_back(*n) == first.iter().nth_back(*n));
    let end = (0..room).take_while(ends_alike).count();
    let start = (0..room - end).take_while(|&n| all.iter().all(|it| it[n] == first[n])).count();
    [first[..start].concat(), part(), first[first.len() - end..].concat()].concat()
}

/// The fewest files and folders that hold all of `unwanted`, and none of `wanted`.
pub fn exclusions<'a>(unwanted: impl IntoIterator<Item = &'a str>, wanted: &[&str]) -> Vec<String> {
    let needed = BTreeSet::from_iter(wanted.iter().flat_map(|path| folders_above(path)));
    let widest = |path| folders_above(path).find(|it| !needed.contains(it)).unwrap_or(path);
    BTreeSet::from_iter(unwanted.into_iter().map(widest)).into_iter().map(literal).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_varies_gets_a_name() {
        for (paths, pattern) in [
            ("d/qa_v4_java.json d/qa_v4_live_web.json", "d/qa_v4_{subset}.json"),
            ("d/tasks.json d/tasks_small.json", "d/{subset}.json"),
            ("dev/a_b_dev.csv test/a_b_test.csv test/c_test.csv", "{split}/{subset}_{split}.csv"),
            ("eval/dev.jsonl eval/test.jsonl", "eval/{split}.jsonl"),
            ("dev-00000-of-00001.parquet test-00001-of-00002.parquet", "{split}-*.parquet"),
            ("a_b_dev.csv c_test.csv", "{subset}.csv"),
            ("{a}/x/1.json {a}/y/2.json", "{{a}}/{subset}/{group}.json"),
        ] {
            assert_eq!(common(&Vec::from_iter(paths.split(' ')), None, &BTreeSet::new()), pattern);
        }
    }
}
