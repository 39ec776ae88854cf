//! The rows that lie somewhere inside a JSON, YAML or TOML file.
//!
//! A row's context is the file without its rows. Where the path to them passes through a list,
//! the context has only the row's own item in that list's place.

use super::ReadOptions;
use super::rules::{NOT_A_CASE, SETTING};
use super::sink::{RepeatBudget, Sink, not_a_case};
use crate::case::{Node, Value};
use crate::{Finding, Result, suggest};

/// The field in which each row gets the rest of its file.
pub const CONTEXT_FIELD: &str = "case_context";

/// The most bytes in a file whose values are all in memory at once.
pub(super) const MAX_DOCUMENT_BYTES: u64 = 256_000_000;

/// For a row that may be a whole file of rows: the setting that would read those.
pub fn rows_setting(row: &Node) -> Option<String> {
    let (_, path, is_keyed) = largest_rows(row)?;
    Some(match (path.as_str(), is_keyed) {
        (path, false) => format!("`rows: {path}`"),
        ("", true) => "`rows: .` and `key: id`".to_owned(),
        (path, true) => format!("`rows: {path}` and `key: id`"),
    })
}

/// The size and path of the largest list or mapping of mappings, and whether it is a mapping.
fn largest_rows(node: &Node) -> Option<(usize, String, bool)> {
    let is_map = |node: &Node| node.as_map().is_some();
    if let Some(items) = node.as_list() {
        let are_rows = !items.is_empty() && items.iter().all(is_map);
        return are_rows.then(|| (items.len(), String::new(), false));
    }
    let members = node.as_map()?;
    let inner = members.iter().filter_map(|member| {
        let (size, path, is_keyed) = largest_rows(&member.node)?;
        let dot = if path.is_empty() { "" } else { "." };
        Some((size, format!("{}{dot}{path}", member.key), is_keyed))
    });
    let are_rows = members.len() > 1 && members.iter().all(|member| is_map(&member.node));
    inner.chain(are_rows.then(|| (members.len(), String::new(), true))).max()
}

/// `file_bytes` is the size of the text that `file` was read from.
pub(super) fn read(
    mut file: Node,
    file_bytes: usize,
    options: &ReadOptions,
    sink: &mut Sink,
) -> Result<()> {
    let path = options.rows.as_deref().filter(|path| *path != ".");
    options.other_rows.iter().for_each(|other| remove_rows(&mut file, other));
    let budget = RepeatBudget::new(file_bytes);
    Walk { key: options.key.as_deref(), around: Vec::new(), budget, sink }.descend(file, path)
}

/// Removes what `path` leads to, and each mapping on the way that held nothing else.
fn remove_rows(node: &mut Node, path: &str) {
    if let Value::List(items) = &mut node.value {
        return items.iter_mut().for_each(|item| remove_rows(item, path));
    }
    let (name, rest) = first_step(node, path);
    if let (Some(mut inner), Some(rest)) = (node.remove(name), rest) {
        remove_rows(&mut inner, rest);
        if inner.as_map().is_none_or(|members| !members.is_empty()) {
            node.set(name, inner);
        }
    }
}

/// The key of `node` that `path` goes through, and the rest of `path`.
fn first_step<'p>(node: &Node, path: &'p str) -> (&'p str, Option<&'p str>) {
    match path.split_once('.') {
        Some((name, rest)) if node.get(path).is_none() => (name, Some(rest)),
        _ => (path, None),
    }
}

struct Walk<'a, 's, 'scope> {
    key: Option<&'a str>,
    /// Each mapping on the way here, less the member that was followed, and that member's key.
    around: Vec<(Node, &'a str)>,
    budget: RepeatBudget,
    sink: &'a mut Sink<'s, 'scope>,
}

impl<'a> Walk<'a, '_, '_> {
    fn descend(&mut self, mut node: Node, path: Option<&'a str>) -> Result<()> {
        let Some(path) = path else { return self.rows(node) };
        if let Value::List(items) = node.value {
            return items.into_iter().try_for_each(|item| self.descend(item, Some(path)));
        }
        let (name, rest) = first_step(&node, path);
        let Some(inner) = node.remove(name) else {
            let keys = node.members().iter().map(|member| member.key.as_str());
            let help = format!("correct the source's `rows` ({})", suggest(name, keys));
            let cause = format!("there is no key `{name}` to find the rows under");
            return self.sink.refuse(SETTING.finding(cause, help).on_line(node.line));
        };
        self.around.push((node, name));
        self.descend(inner, rest)?;
        self.around.pop();
        Ok(())
    }

    fn context(&self) -> Option<Node> {
        self.around.iter().rev().fold(None, |inner, (outer, name)| {
            let mut outer = outer.clone();
            if let Some(inner) = inner {
                outer.set(name, inner);
            }
            Some(outer).filter(|outer| outer.as_map().is_some_and(|rest| !rest.is_empty()))
        })
    }

    fn rows(&mut self, node: Node) -> Result<()> {
        let (line, found) = (node.line, node.describe());
        let is_empty = node.as_list().is_some_and(<[Node]>::is_empty);
        let context = if is_empty { None } else { self.context() };
        let context = context.as_ref().map(|context| (context, context.size_hint()));
        let (cause, help) = match (node.value, self.key) {
            (Value::List(items), None) => {
                return items.into_iter().try_for_each(|row| self.add(row, None, context));
            }
            (Value::Map(mut members), Some(_)) => {
                members.sort_by_key(|member| member.position);
                for member in members {
                    let rows = match member.node.value {
                        Value::List(rows) => rows,
                        _ => vec![member.node],
                    };
                    rows.into_iter()
                        .try_for_each(|row| self.add(row, Some(&member.key), context))?;
                }
                return Ok(());
            }
            (Value::Map(members), None)
                if self.around.is_empty() || members.iter().any(|m| m.node.as_map().is_none()) =>
            {
                return self.add(Node { line, value: Value::Map(members) }, None, context);
            }
            (Value::Map(_), None) => (
                "the rows are a mapping, whose keys no field would hold".to_owned(),
                "name a field for them with the source's `key`, such as `key: id`",
            ),
            (_, Some(_)) => (
                format!("`key` is for a mapping of rows, and this is {found}"),
                "remove the source's `key`, or correct its `rows`",
            ),
            (_, None) => {
                (format!("expected the rows, found {found}"), "correct the source's `rows`")
            }
        };
        self.sink.refuse(SETTING.finding(cause, help).on_line(line))
    }

    /// `context` comes with its size.
    fn add(
        &mut self,
        mut row: Node,
        key: Option<&str>,
        context: Option<(&Node, usize)>,
    ) -> Result<()> {
        let key_field = self.key.zip(key);
        if let Err(finding) = check_row(&row, key_field) {
            return self.sink.refuse(finding.on_line(row.line));
        }
        let repeated = context.map_or(0, |(_, size)| size) + key.map_or(0, str::len);
        let help = "move what is large to a file of its own, and name that in the source's `files`";
        self.budget.spend(repeated, "the values around the rows", help)?;
        if let Some((field, key)) = key_field.filter(|(field, _)| row.get(field).is_none()) {
            row.set(field, Node::text(row.line, key));
        }
        if let Some((context, _)) = context {
            row.set(CONTEXT_FIELD, context.clone());
        }
        self.sink.add(row)
    }
}

/// `key` is the field for the row's key, and that key.
fn check_row(row: &Node, key: Option<(&str, &str)>) -> Result<(), Finding> {
    if row.as_map().is_none() {
        let mut finding = not_a_case(row);
        finding.help += ", or correct the source's `rows`";
        return Err(finding);
    }
    if row.get(CONTEXT_FIELD).is_some() {
        let cause =
            format!("the row has a field `{CONTEXT_FIELD}`, which is for the rest of its file");
        return Err(NOT_A_CASE.finding(cause, "rename the field"));
    }
    match key {
        Some((field, key)) if row.get(field).is_some_and(|own| own.as_text() != Some(key)) => {
            let cause =
                format!("the row stands under the key `{key}`, but its own `{field}` differs");
            Err(NOT_A_CASE
                .finding(cause, "make them agree, or give the source's `key` another name"))
        }
        _ => Ok(()),
    }
}
