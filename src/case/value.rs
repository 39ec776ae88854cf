//! A value as it was read, from any format: scalars as typed, with their lines.

use std::cmp::Ordering;

use compact_str::CompactString;

use super::{number, rules};
use crate::Finding;

#[derive(Debug, Clone)]
pub struct Node {
    pub line: u32,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Value {
    /// The text is kept beside the kind, since only the reader of a field knows whether
    /// `1.10` is meant as a number.
    Scalar(ScalarKind, CompactString),
    List(Vec<Node>),
    /// Unique keys, in canonical order. [`Node::map`] sees to both.
    Map(Vec<Member>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScalarKind {
    Null,
    Bool,
    Number,
    Text,
}

#[derive(Debug, Clone)]
pub struct Member {
    pub key: CompactString,
    /// The key's line. The value may start further down.
    pub line: u32,
    /// How many members were written before this one.
    pub position: u32,
    pub node: Node,
}

impl Member {
    pub fn new(key: impl Into<CompactString>, node: Node) -> Self {
        Self { key: key.into(), line: node.line, position: 0, node }
    }
}

impl Node {
    pub fn text(line: u32, text: impl Into<CompactString>) -> Self {
        Self { line, value: Value::Scalar(ScalarKind::Text, text.into()) }
    }

    /// A mapping of `members`, in any order. Refuses a key that stands twice.
    pub fn map(line: u32, mut members: Vec<Member>) -> Result<Self, Finding> {
        (0..).zip(&mut members).for_each(|(n, member)| member.position = n);
        members.sort_by(|a, b| key_order(&a.key, &b.key));
        if let Some([first, again]) = members.array_windows().find(|[a, b]| a.key == b.key) {
            let cause = format!("the key `{}` already stands on line {}", first.key, first.line);
            return Err(rules::DUPLICATE_KEY
                .finding(cause, "keep one of the two")
                .on_line(again.line));
        }
        Ok(Self { line, value: Value::Map(members) })
    }

    /// Any scalar as it was typed, but null and NaN, which pandas writes for a missing value.
    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(ScalarKind::Null, _) => None,
            Value::Scalar(ScalarKind::Number, typed) if !number::has_digits(typed) => None,
            Value::Scalar(_, text) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[Member]> {
        match &self.value {
            Value::Map(members) => Some(members),
            _ => None,
        }
    }

    /// A mapping's members. Any other value has none.
    pub fn members(&self) -> &[Member] {
        self.as_map().unwrap_or_default()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Scalar(ScalarKind::Null, _))
    }

    /// Null, or text of white space alone, as an empty cell is.
    pub fn is_blank(&self) -> bool {
        self.is_null() || self.as_text().is_some_and(|text| text.trim().is_empty())
    }

    /// A list's items, nothing for a blank, or else the value alone.
    pub fn one_or_many(&self) -> &[Node] {
        match self.as_list() {
            Some(items) => items,
            None if self.is_blank() => &[],
            None => std::slice::from_ref(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let members = self.as_map()?;
        position(members, key).ok().map(|at| &members[at].node)
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let Value::Map(members) = &mut self.value else { return None };
        position(members, key).ok().map(|at| members.remove(at).node)
    }

    /// Adds or replaces a member. Only a mapping has any.
    pub fn set(&mut self, key: &str, node: Node) {
        if let Value::Map(members) = &mut self.value {
            match position(members, key) {
                Ok(at) => members[at].node = node,
                Err(at) => members.insert(at, Member::new(key, node)),
            }
        }
    }

    /// What kind of value this is, for a message.
    pub fn describe(&self) -> &'static str {
        match self.value {
            Value::Scalar(ScalarKind::Null, _) => "empty",
            Value::Scalar(ScalarKind::Bool, _) => "a boolean",
            Value::Scalar(ScalarKind::Number, _) if self.as_text().is_none() => "NaN or infinity",
            Value::Scalar(ScalarKind::Number, _) => "a number",
            Value::Scalar(ScalarKind::Text, _) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }
}

fn position(members: &[Member], key: &str) -> Result<usize, usize> {
    members.binary_search_by(|member| key_order(&member.key, key))
}

/// RFC 8785 sorts keys by UTF-16 code units. That is the order of the bytes, except that U+E000
/// to U+FFFF, which start with 0xEE or 0xEF, come after the characters that need a surrogate pair.
pub fn key_order(a: &str, b: &str) -> Ordering {
    let rank = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte };
    a.bytes().map(rank).cmp(b.bytes().map(rank))
}
