//! Typed access to the fields of a mapping, with a finding for each way that it can be wrong.

use std::borrow::Cow;

use super::Json;
use crate::case::{Node, json};
use crate::injection::rules::{FIELD_MISSING, FIELD_UNKNOWN, FIELD_VALUE};
use crate::{Finding, Findings, Result, suggest};

/// One mapping's or list's findings stop after this many.
const MAX_FINDINGS: usize = 100;

pub(super) struct Fields<'a> {
    pub node: &'a Node,
    what: &'a str,
}

impl<'a> Fields<'a> {
    /// `node` as a mapping with no keys but `known`. `what` names it in findings.
    pub fn of(node: &'a Node, what: &'a str, known: &[&str]) -> Result<Self> {
        let mut findings = Findings::default();
        let fields = Self::noting_unknown(node, what, known, &mut findings)?;
        findings.finish().map(|()| fields)
    }

    /// As [`Fields::of`], but an unknown key does not stop the caller.
    pub fn noting_unknown(
        node: &'a Node,
        what: &'a str,
        known: &[&str],
        findings: &mut Findings,
    ) -> Result<Self, Finding> {
        let help = || format!("give it the keys {}", known.join(", "));
        let members = node.as_map().ok_or_else(|| wrong(node, what, "a mapping", help()))?;
        let unknown = members.iter().filter(|member| !known.contains(&&*member.key));
        findings.extend(unknown.take(MAX_FINDINGS).map(|member| {
            let cause = format!("{what} has no field `{}`", member.key);
            let help = suggest(&member.key, known.iter().copied());
            FIELD_UNKNOWN.finding(cause, help).on_line(member.line)
        }));
        Ok(Self { node, what })
    }

    /// A field that is there and not blank.
    pub fn optional(&self, key: &str) -> Option<&'a Node> {
        self.node.get(key).filter(|node| !node.is_blank())
    }

    pub fn required(&self, key: &str) -> Result<&'a Node, Finding> {
        self.optional(key).ok_or_else(|| {
            let line = self.node.get(key).unwrap_or(self.node).line;
            let cause = format!("{} needs `{key}`", self.what);
            FIELD_MISSING.finding(cause, format!("fill in `{key}`")).on_line(line)
        })
    }

    /// Text that may be left out.
    pub fn text(&self, key: &str) -> Result<String, Finding> {
        let given = self.node.get(key).filter(|node| !node.is_null());
        given.map_or(Ok(String::new()), |node| text(node, key))
    }

    /// Text that may not be left out.
    pub fn filled(&self, key: &str) -> Result<String, Finding> {
        text(self.required(key)?, key)
    }

    /// Reads each item of a list that may be left out, and reports every one that is wrong.
    pub fn list<T>(&self, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
        match self.optional(key) {
            Some(node) => each(unpack(node)?.one_or_many(), read),
            None => Ok(Vec::new()),
        }
    }
}

pub(super) fn each<I, T>(items: &[I], read: impl Fn(&I) -> Result<T>) -> Result<Vec<T>> {
    let (mut findings, mut values) = (Findings::default(), Vec::new());
    for (n, item) in items.iter().enumerate() {
        if n - values.len() == MAX_FINDINGS {
            break;
        }
        values.extend(findings.keep(read(item))?);
    }
    findings.finish().map(|()| values)
}

/// Where a list or a mapping is wanted, text may hold it as JSON: a table's cell, or the long form.
pub fn unpack(node: &Node) -> Result<Cow<'_, Node>, Finding> {
    match node.as_text().filter(|text| text.trim_start().starts_with(['[', '{'])) {
        Some(text) => json::parse_embedded(text, node.line).map(Cow::Owned),
        None => Ok(Cow::Borrowed(node)),
    }
}

pub(super) fn text(node: &Node, what: &str) -> Result<String, Finding> {
    let text = node.as_text().map(str::to_owned);
    text.ok_or_else(|| wrong(node, &format!("`{what}`"), "text", "write it as text, in quotes"))
}

pub(super) fn filled_text(node: &Node, what: &str) -> Result<String, Finding> {
    if node.is_blank() {
        let cause = format!("`{what}` is empty");
        return Err(FIELD_MISSING.finding(cause, "fill it in").on_line(node.line));
    }
    text(node, what)
}

pub(super) fn flag(node: &Node) -> Result<bool, Finding> {
    match node.as_text().map(str::to_ascii_lowercase).as_deref() {
        Some("true" | "yes") => Ok(true),
        Some("false" | "no") => Ok(false),
        _ => Err(wrong(node, "this value", "a boolean", "write `true` or `false`")),
    }
}

pub(super) fn json_schema(node: &Node, what: &str) -> Result<Json, Finding> {
    let node = unpack(node)?;
    if node.as_map().is_none() {
        let help = "write one, such as `{type: object}`";
        return Err(wrong(&node, &format!("`{what}`"), "a JSON Schema", help));
    }
    let schema = Json::of(&node)?;
    // The long form holds a tool's schema two levels down, and must read back.
    json::parse_embedded(&format!("[[{}]]", schema.as_str()), node.line)?;
    Ok(schema)
}

fn wrong(node: &Node, what: &str, wanted: &str, help: impl Into<String>) -> Finding {
    invalid(node, format!("{what} must be {wanted}, and is {}", node.describe()), help)
}

/// The finding for a value that no case may have.
pub(super) fn invalid(node: &Node, cause: impl Into<String>, help: impl Into<String>) -> Finding {
    FIELD_VALUE.finding(cause, help).on_line(node.line)
}
