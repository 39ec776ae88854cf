//! Dotted paths into a canonical line, such as `question.stem`.
//!
//! A key of that very name comes first, at every level. A path passes through lists: `test.output`
//! is the list of each item's `output`, with null for an item that has none.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::line::{changed_fields, items, list_digest, members};
use super::{Digest, MAX_DEPTH};

/// The canonical JSON of what `path` names in `json`.
pub fn get<'a>(json: &'a str, path: &str) -> Option<Cow<'a, str>> {
    get_within(json, path, MAX_DEPTH)
}

fn get_within<'a>(json: &'a str, path: &str, depth: usize) -> Option<Cow<'a, str>> {
    let depth = depth.checked_sub(1)?;
    if json.starts_with('[') {
        let found = Vec::from_iter(items(json).map(|item| get_within(item, path, depth)));
        let values = Vec::from_iter(found.iter().map(|value| value.as_deref().unwrap_or("null")));
        return found.iter().any(Option::is_some).then(|| format!("[{}]", values.join(",")).into());
    }
    if let Some((_, value)) = named_members(json).find(|(key, _)| key == path) {
        return Some(value.into());
    }
    named_members(json).find_map(|(key, value)| get_within(value, below(path, &key)?, depth))
}

/// The digest of the canonical array of what `paths` name. What is missing counts as null.
pub fn digest(line: &str, paths: &[String]) -> Digest {
    list_digest(paths.iter().map(|path| get(line, path)))
}

/// The line less what `paths` name. A field whose mapping held nothing else goes too.
pub fn without(line: &str, paths: &[impl AsRef<str>]) -> String {
    let (paths, mut out) = (Vec::from_iter(paths.iter().map(AsRef::as_ref)), String::new());
    write_without(line, &paths, MAX_DEPTH, &mut out);
    out
}

fn write_without(json: &str, paths: &[&str], depth: usize, out: &mut String) {
    if paths.is_empty() || depth == 0 || !json.starts_with(['[', '{']) {
        return out.push_str(json);
    }
    if json.starts_with('[') {
        out.push('[');
        for (n, item) in items(json).enumerate() {
            out.push_str(if n == 0 { "" } else { "," });
            write_without(item, paths, depth - 1, out);
        }
        return out.push(']');
    }
    // Each path is spent on the one member that `get` would take it to.
    let (exact, mut deeper): (Vec<&str>, Vec<&str>) =
        paths.iter().partition(|path| named_members(json).any(|(key, _)| key == **path));
    out.push('{');
    let first = out.len();
    for (quoted, value) in members(json) {
        let (key, start) = (unquoted(quoted), out.len());
        let leads_here =
            |path: &mut &str| below(path, &key).and_then(|to| get(value, to)).is_some();
        let inner = deeper.extract_if(.., leads_here).filter_map(|path| below(path, &key));
        let inner = Vec::from_iter(inner);
        if exact.contains(&&*key) {
            continue;
        }
        out.extend([if start == first { "" } else { "," }, quoted, ":"]);
        let value_start = out.len();
        write_without(value, &inner, depth - 1, out);
        if !inner.is_empty() && out[value_start..] == *"{}" {
            out.truncate(start);
        }
    }
    out.push('}');
}

/// Where two lines differ: each of `named` whose value does, and each top-level field that differs
/// in something else. Sorted. A change counts only for the longest of `named` that holds it.
pub fn changed(old: &str, new: &str, named: &[impl AsRef<str>]) -> Vec<String> {
    let mut named = Vec::from_iter(named.iter().map(AsRef::as_ref));
    let mut paths = BTreeSet::new();
    named.retain(|path| get(old, path).is_some() || get(new, path).is_some());
    for path in &named {
        let inner = Vec::from_iter(named.iter().filter(|other| below(other, path).is_some()));
        let [old, new] = [old, new].map(|line| without(line, &inner));
        if get(&old, path) != get(&new, path) {
            paths.insert((*path).to_owned());
        }
    }
    paths.extend(changed_fields(&without(old, &named), &without(new, &named)));
    if paths.is_empty() { changed_fields(old, new) } else { Vec::from_iter(paths) }
}

/// Whether `path` is `outer`, or leads into it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path == outer || below(path, outer).is_some()
}

pub fn is_within_any(path: &str, outers: &[String]) -> bool {
    outers.iter().any(|outer| is_within(path, outer))
}

/// The path of `key` in what `path` names. The empty path names the whole.
pub fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

/// Every path that leads to a field of `json`, as far as `depth` levels of mappings.
pub fn all(json: &str, depth: usize) -> BTreeSet<String> {
    let (mut paths, mut waiting) = (BTreeSet::new(), vec![(String::new(), json, depth)]);
    while let Some((start, json, depth)) = waiting.pop() {
        waiting.extend(items(json).take(1).map(|item| (start.clone(), item, depth)));
        for (key, value) in named_members(json).filter(|_| depth > 0) {
            paths.insert(format!("{start}{key}"));
            waiting.push((format!("{start}{key}."), value, depth - 1));
        }
    }
    paths
}

/// The rest of `path`, if it starts with `key` and a dot.
fn below<'a>(path: &'a str, key: &str) -> Option<&'a str> {
    path.strip_prefix(key)?.strip_prefix('.')
}

fn named_members(json: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    let mapping = if json.starts_with('{') { json } else { "" };
    members(mapping).map(|(key, value)| (unquoted(key), value))
}

fn unquoted(key: &str) -> Cow<'_, str> {
    match key.get(1..key.len() - 1) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        _ => serde_json::from_str::<String>(key).unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"a":{"b":1,"c":2},"a.b":3,"test":[{"in":1,"out":2},{"in":3}]}"#;

    #[test]
    fn a_key_of_that_very_name_comes_first() {
        assert_eq!(get(LINE, "a.b").unwrap(), "3");
        assert_eq!(get(LINE, "a.c").unwrap(), "2");
        assert_eq!(get(LINE, "a.d"), None);
        assert_eq!(without(LINE, &["a.b", "test"]), r#"{"a":{"b":1,"c":2}}"#);
    }

    #[test]
    fn a_path_passes_through_lists() {
        assert_eq!(get(LINE, "test.out").unwrap(), "[2,null]");
        assert_eq!(get(LINE, "test.other"), None);
        assert_eq!(without(LINE, &["a", "a.b", "test.out"]), r#"{"test":[{"in":1},{"in":3}]}"#);
        assert_eq!(Vec::from_iter(all(LINE, 2)).join(" "), "a a.b a.c test test.in test.out");
    }

    #[test]
    fn a_change_counts_for_the_longest_named_path_that_holds_it() {
        let named = ["test", "test.out", "meta.note", "a.b"];
        let edited = |from, to| changed(LINE, &LINE.replace(from, to), &named).join(" ");
        assert_eq!(edited(r#""out":2"#, r#""out":5"#), "test.out");
        assert_eq!(edited(r#""in":3"#, r#""in":5"#), "test");
        assert_eq!(edited(r#""b":1"#, r#""b":5"#), "a");
        assert_eq!(edited(r#""test""#, r#""meta":{"note":1},"test""#), "meta.note");
        assert_eq!(edited(r#""test""#, r#""meta":{"note":1,"x":1},"test""#), "meta meta.note");
        assert_eq!(edited("nothing", ""), "");
    }
}
