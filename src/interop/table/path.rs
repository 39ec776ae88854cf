//! What `--map` names in a row: a column, or a path into one, such as `messages.0.content`.
//!
//! A list's items count from 0, or from -1 at its end. A cell may hold the nested value as JSON.

use std::borrow::Cow;

use crate::case::Node;
use crate::injection::schema::unpack;

pub(super) fn same(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

/// `path` and each start of it that could be the name of a column.
pub(super) fn columns(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.rmatch_indices('.').map(|(at, _)| &path[..at]))
}

/// A key of that very name comes first, at every level.
pub(super) fn get<'a>(node: &'a Node, path: &str) -> Option<Cow<'a, Node>> {
    columns(path).find_map(|key| {
        let inner = child(node, key)?;
        match path[key.len()..].strip_prefix('.') {
            None => Some(Cow::Borrowed(inner)),
            Some(rest) => Some(Cow::Owned(get(&unpacked(inner), rest)?.into_owned())),
        }
    })
}

/// Why `path` cannot be followed, if it starts at a cell that holds text other than JSON.
pub(super) fn obstacle(row: &Node, path: &str) -> Option<String> {
    let (column, cell) = columns(path).find_map(|column| Some((column, child(row, column)?)))?;
    (column != path && !cell.is_blank() && unpacked(cell).as_text().is_some())
        .then(|| format!("`{column}` is not a list or mapping in JSON, so it has no `{path}`"))
}

pub(super) fn child<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    if let Some(items) = node.as_list() {
        let index: isize = key.parse().ok()?;
        let from = if index < 0 { items.len() } else { 0 };
        return items.get(from.checked_add_signed(index)?);
    }
    let alike = node.as_map()?.iter().filter(|member| same(&member.key, key));
    alike.min_by_key(|member| member.key != key).map(|member| &member.node)
}

/// The list or mapping that a table's cell holds as JSON, or else `node` itself.
pub(super) fn unpacked(node: &Node) -> Cow<'_, Node> {
    unpack(node).unwrap_or(Cow::Borrowed(node))
}
