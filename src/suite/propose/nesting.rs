//! Whether a JSON, YAML or TOML file is one case, or has its rows somewhere inside.

use super::words;
use crate::case::Node;
use crate::source::ReadOptions;

/// Several lists with fewer rows than this between them are parts of one case, as a puzzle's
/// worked examples and its test are.
const MIN_ROWS_OF_SEVERAL_LISTS: usize = 20;
const MAX_DEPTH: usize = 4;

/// A place where rows may be.
struct Place {
    path: Vec<String>,
    key: Option<&'static str>,
    rows: usize,
    has_cases: bool,
}

/// The settings that read the rows inside `file`, or `None` if it is one row itself.
pub fn options(file: &Node) -> Option<ReadOptions> {
    let members = file.as_map()?;
    let has_id = members.iter().any(|member| words::is(&member.key, words::ID));
    let is_case = is_case(file);
    let lists = Vec::from_iter(members.iter().filter_map(|member| mappings(&member.node)));
    let rows = lists.concat();
    let are_questions = keyed(file).is_some() && rows.iter().all(|row| is_question(row));
    let has_small_parts =
        lists.len() > 1 && rows.len() < MIN_ROWS_OF_SEVERAL_LISTS && !are_questions;
    if (has_id && is_case) || has_small_parts {
        return None;
    }
    let mut places = Vec::new();
    search(&[file], Vec::new(), &mut places);
    let best = places.into_iter().max_by_key(|place| (place.has_cases, place.rows))?;
    let holds_rows = best.has_cases || (best.rows > 1 && !is_case && !has_id);
    holds_rows.then(|| rows_at(&best.path, best.key))
}

fn rows_at(path: &[String], key: Option<&str>) -> ReadOptions {
    let rows = if path.is_empty() { ".".to_owned() } else { path.join(".") };
    ReadOptions { rows: Some(rows), key: key.map(Into::into), ..ReadOptions::default() }
}

fn is_case(row: &Node) -> bool {
    row.members().iter().any(|member| words::is_of_case(&member.key))
}

/// A puzzle's worked examples have an `input` too, so that does not count.
fn is_question(row: &Node) -> bool {
    let mut names = row.members().iter().map(|member| &member.key);
    names.any(|name| words::is(name, words::INPUT) && !words::is(name, &["input", "inputs"]))
}

/// The settings that read `file`, if each of its keys holds a list of rows, however short.
pub fn lists(file: &Node) -> Option<ReadOptions> {
    let (_, key) = keyed(file)?;
    file.as_map()?.iter().all(|member| member.node.as_list().is_some()).then(|| rows_at(&[], key))
}

/// The items of a list that has mappings alone.
fn mappings(node: &Node) -> Option<Vec<&Node>> {
    let items = node.as_list().filter(|items| !items.is_empty())?;
    items.iter().map(|item| item.as_map().map(|_| item)).collect()
}

/// `nodes` are all the values that `path` leads to.
fn search(nodes: &[&Node], path: Vec<String>, places: &mut Vec<Place>) {
    let listed = Vec::from_iter(nodes.iter().filter_map(|node| mappings(node)).flatten());
    let (rows, key) = match nodes {
        [node] if listed.is_empty() => keyed(node).unwrap_or_default(),
        _ => (listed, None),
    };
    let has_cases = rows.first().is_some_and(|row| is_case(row));
    if !rows.is_empty() {
        places.push(Place { path: path.clone(), key, rows: rows.len(), has_cases });
    }
    if has_cases || path.len() == MAX_DEPTH {
        return;
    }
    let outer = if rows.is_empty() || key.is_some() { nodes } else { &rows };
    for member in outer.first().and_then(|node| node.as_map()).unwrap_or_default() {
        let inner = Vec::from_iter(outer.iter().filter_map(|node| node.get(&member.key)));
        search(&inner, [&path[..], &[member.key.to_string()]].concat(), places);
    }
}

/// The rows of a mapping whose values are all rows, or all lists of rows, and a field for its keys.
fn keyed(node: &Node) -> Option<(Vec<&Node>, Option<&'static str>)> {
    let members = node.as_map().filter(|members| members.len() > 1)?;
    let (rows, names) = if members.iter().all(|member| member.node.as_map().is_some()) {
        (Vec::from_iter(members.iter().map(|member| &member.node)), ["id", "key"])
    } else {
        let lists = members.iter().map(|member| mappings(&member.node));
        let are_splits = members.iter().all(|member| words::is_split(&member.key));
        let name = if are_splits { "split" } else { "subset" };
        (lists.collect::<Option<Vec<_>>>()?.concat(), [name, "group"])
    };
    // Values with no field in common are the sections of a file, and not its rows.
    let is_common = |key: &str| rows.iter().all(|row| row.get(key).is_some());
    let name = names.into_iter().find(|name| rows.iter().all(|row| row.get(name).is_none()))?;
    // Values whose keys are all numbers are columns.
    let mut fields = rows[0].as_map()?.iter().filter(|member| member.key.parse::<u64>().is_err());
    fields.any(|member| is_common(&member.key)).then_some((rows, Some(name)))
}
