//! The canonical form: RFC 8785 JSON, but for the two exceptions in [`super::number`].
//!
//! No white space; keys sorted by UTF-16 code units; text as it is, with only `"`, `\` and
//! the characters below U+0020 escaped.

use std::fmt::Write;

use wide::u8x16;

use super::{Member, Node, ScalarKind, Value, number};
use crate::Finding;

/// What becomes of a mapping that holds only numbers and booleans.
#[derive(Clone, Copy, PartialEq)]
enum Choices {
    Sorted,
    InOrder,
    /// In order, but for this very value.
    InOrderBelow,
}

fn is_score(member: &Member) -> bool {
    matches!(member.node.value, Value::Scalar(ScalarKind::Number | ScalarKind::Bool, _))
}

fn write_members<'a>(
    members: impl IntoIterator<Item = &'a Member>,
    out: &mut String,
    choices: Choices,
) -> Result<(), Finding> {
    out.push('{');
    for (n, member) in members.into_iter().enumerate() {
        out.push_str(if n == 0 { "" } else { "," });
        write_text(&member.key, out);
        out.push(':');
        member.node.write(out, choices)?;
    }
    out.push('}');
    Ok(())
}

impl Node {
    /// This value's canonical JSON.
    pub fn to_json(&self) -> Result<String, Finding> {
        self.json(Choices::Sorted)
    }

    /// The same for a row, but each mapping in it that holds only numbers and booleans keeps the
    /// order in which it was written. That is how benchmarks list choices with their scores.
    pub fn to_json_with_choices_in_order(&self) -> Result<String, Finding> {
        self.json(Choices::InOrderBelow)
    }

    fn json(&self, choices: Choices) -> Result<String, Finding> {
        let mut out = String::with_capacity(self.size_hint());
        self.write(&mut out, choices)?;
        Ok(out)
    }

    fn write(&self, out: &mut String, choices: Choices) -> Result<(), Finding> {
        let below = if choices == Choices::Sorted { choices } else { Choices::InOrder };
        match &self.value {
            Value::Scalar(ScalarKind::Null, _) => out.push_str("null"),
            Value::Scalar(ScalarKind::Bool, text) => {
                out.push_str(if text.starts_with(['t', 'T']) { "true" } else { "false" });
            }
            Value::Scalar(ScalarKind::Number, text) => {
                number::write(text, out).map_err(|finding| finding.on_line(self.line))?;
            }
            Value::Scalar(ScalarKind::Text, text) => write_text(text, out),
            Value::List(items) => {
                out.push('[');
                for (n, item) in items.iter().enumerate() {
                    out.push_str(if n == 0 { "" } else { "," });
                    item.write(out, below)?;
                }
                out.push(']');
            }
            Value::Map(members) if choices == Choices::InOrder && members.iter().all(is_score) => {
                let mut members = Vec::from_iter(members);
                members.sort_by_key(|member| member.position);
                write_members(members, out, below)?;
            }
            Value::Map(members) => write_members(members, out, below)?,
        }
        Ok(())
    }

    /// About the length of the canonical JSON, with room for some escapes.
    pub(crate) fn size_hint(&self) -> usize {
        match &self.value {
            Value::Scalar(_, text) => text.len() + text.len() / 16 + 4,
            Value::List(items) => 2 + items.iter().map(Self::size_hint).sum::<usize>(),
            Value::Map(members) => {
                2 + members.iter().map(|m| m.key.len() + 4 + m.node.size_hint()).sum::<usize>()
            }
        }
    }
}

/// `text` as a canonical JSON string.
pub fn quoted(text: &str) -> String {
    let mut json = String::with_capacity(text.len() + 2);
    write_text(text, &mut json);
    json
}

/// Appends `text` as a canonical JSON string.
fn write_text(mut text: &str, out: &mut String) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_len(text.as_bytes()));
        out.push_str(plain);
        match rest.as_bytes().first() {
            None => break,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(0x08) => out.push_str("\\b"),
            Some(0x0c) => out.push_str("\\f"),
            Some(control) => write!(out, "\\u{control:04x}").expect("a String takes any text"),
        }
        text = &rest[1..];
    }
    out.push('"');
}

/// How many leading bytes stand for themselves in a JSON string.
///
/// Nearly all of a dataset's bytes pass through here twice, so it tests sixteen at a time.
pub(super) fn plain_len(bytes: &[u8]) -> usize {
    let first_special = |chunk: [u8; 16]| {
        let (chunk, all) = (u8x16::from_array(chunk), u8x16::splat);
        let is_control = chunk.min(all(0x1f)).simd_eq(chunk);
        let mask = (is_control | chunk.simd_eq(all(b'"')) | chunk.simd_eq(all(b'\\'))).to_bitmask();
        (mask != 0).then(|| mask.trailing_zeros() as usize)
    };
    let Some(last) = bytes.last_chunk() else {
        return bytes.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count();
    };
    for (n, chunk) in bytes.as_chunks().0.iter().enumerate() {
        if let Some(at) = first_special(*chunk) {
            return n * 16 + at;
        }
    }
    // The last sixteen overlap those that were found plain.
    first_special(*last).map_or(bytes.len(), |at| bytes.len() - 16 + at)
}
