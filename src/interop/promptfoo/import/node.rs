//! Looking into promptfoo's settings, any of which may be missing or of another type.

use crate::case::{Node, Value};

pub(super) fn empty_map(line: u32) -> Node {
    Node { line, value: Value::Map(Vec::new()) }
}

/// The text that the keys of `path` lead to, which is empty if there is none.
pub(super) fn text_at<'a>(node: &'a Node, path: &[&str]) -> &'a str {
    let found = path.iter().try_fold(node, |node, key| node.get(key));
    found.and_then(Node::as_text).unwrap_or_default()
}

/// The items of a list, or the values of a mapping.
pub(super) fn children(node: &mut Node) -> Vec<&mut Node> {
    match &mut node.value {
        Value::Scalar(..) => Vec::new(),
        Value::List(items) => items.iter_mut().collect(),
        Value::Map(members) => members.iter_mut().map(|member| &mut member.node).collect(),
    }
}

pub(super) fn overlay(base: &mut Node, over: &Node) {
    for member in over.members() {
        base.set(&member.key, member.node.clone());
    }
}

/// Roughly the bytes that `node` takes: its text, and 64 for each value.
pub(super) fn size(node: &Node) -> usize {
    64 + match &node.value {
        Value::Scalar(_, text) => text.len(),
        Value::List(items) => items.iter().map(size).sum(),
        Value::Map(members) => {
            members.iter().map(|member| member.key.len() + size(&member.node)).sum()
        }
    }
}
