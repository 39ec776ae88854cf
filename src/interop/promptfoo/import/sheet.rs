//! A row of promptfoo's CSV as the test that it stands for: `__` columns are settings, others vars.

use std::sync::LazyLock;

use regex::Regex;

use super::node::empty_map;
use crate::case::{Node, Value};
use crate::text::regex;

/// `type`, `type: value` or `type(threshold): value`. Any other cell is text that must be equalled.
static TYPED: LazyLock<Regex> = LazyLock::new(|| {
    let types = "i?contains(?:-[a-z]+)?|is-[a-z-]+|equals|regex|starts-with|similar|levenshtein\
        |llm-rubric|grade|g-eval|factuality|model-graded-[a-z]+|answer-relevance|context-[a-z]+\
        |classifier|moderation|guardrails|javascript|fn|eval|python|ruby|webhook|cost|latency\
        |perplexity(?:-score)?|rouge-[nls]|bleu|gleu|meteor|select-best";
    regex(&format!(r"(?s)^((?:not-)?(?:{types}))(?:\(([\d.]+)\))?(?::(.*))?$"))
});

pub(super) fn test(row: &Node) -> Node {
    let line = row.line;
    let (mut test, mut asserts) = (empty_map(line), Vec::new());
    for cell in row.members() {
        let text = cell.node.as_text().unwrap_or_default();
        let setting = cell.key.strip_prefix("__").map(|name| match name.split_once(':') {
            Some((kind, key)) => format!("{}:{key}", kind.to_lowercase()),
            None => name.to_lowercase(),
        });
        let (group, name) = match setting.as_deref() {
            None => ("vars", cell.key.as_str()),
            Some(_) if cell.node.is_blank() => continue,
            Some(name) if name.starts_with("expected") => {
                asserts.push(assertion(text.trim(), line));
                continue;
            }
            Some(name @ ("prefix" | "suffix")) => ("options", name),
            Some(name) => match name.strip_prefix("metadata:") {
                Some(name) => ("metadata", name),
                None => {
                    test.set(name, cell.node.clone());
                    continue;
                }
            },
        };
        let mut members = test.remove(group).unwrap_or_else(|| empty_map(line));
        members.set(name, cell.node.clone());
        test.set(group, members);
    }
    test.set("assert", Node { line, value: Value::List(asserts) });
    test
}

fn assertion(cell: &str, line: u32) -> Node {
    let found = TYPED.captures(cell);
    let part = |n| found.as_ref().and_then(|found| found.get(n)).map(|part| part.as_str().trim());
    let (kind, value) = match part(1) {
        Some("fn" | "eval") => ("javascript", part(3)),
        Some("grade") => ("llm-rubric", part(3)),
        Some(kind) => (kind, part(3)),
        None if cell.starts_with("file://") && super::folder::is_code(cell) => {
            ("javascript", Some(cell))
        }
        None => ("equals", Some(cell)),
    };
    let mut assertion = empty_map(line);
    assertion.set("type", Node::text(line, kind));
    if let Some(threshold) = part(2) {
        assertion.set("threshold", Node::text(line, threshold));
    }
    match value {
        Some(list) if kind.ends_with("-any") || kind.ends_with("-all") => {
            let items = comma_separated(list).into_iter().map(|item| Node::text(line, item));
            assertion.set("value", Node { line, value: Value::List(items.collect()) });
        }
        Some(value) => assertion.set("value", Node::text(line, value)),
        None => {}
    }
    assertion
}

/// The values of a list such as `one, "two, with a comma"`.
pub(super) fn comma_separated(list: &str) -> Vec<String> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"\s*"((?:[^"\\]|\\.|"")*)"\s*|[^,]+"#));
    let value = |found: regex::Captures| match found.get(1) {
        Some(quoted) => {
            quoted.as_str().replace("\"\"", "\"").replace("\\\"", "\"").replace(r"\\", r"\")
        }
        None => found[0].trim().to_owned(),
    };
    VALUE.captures_iter(list).map(value).filter(|value| !value.is_empty()).collect()
}
