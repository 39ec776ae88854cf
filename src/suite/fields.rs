//! What a row's fields mean: its ID, its content, and the names that no row has.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::KindType;
use super::case_files::{CONTEXT_FIELD, Role, SHARED_FILES_FIELD};
use super::rules::{FIELD_RESERVED, ID_MISSING};
use crate::case::{CaseId, Digest, Node, ScalarKind, Value, dotted, line};
use crate::{Finding, Rule, suggest};

/// What a row's fields mean. The lists, but for `id_parts`, hold dotted paths.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldRules {
    pub kind: KindType,
    /// The field of a line that holds its ID.
    pub id: String,
    /// The fields that are joined with `/` to give that ID, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub id_parts: Vec<String>,
    /// The fields that an ID is made from, for rows that have none.
    pub id_from: Vec<String>,
    /// The fields that make a case what it is. Sorted.
    pub identity: Vec<String>,
    /// The fields that the model never sees. Sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grading: Vec<String>,
    /// The fields that no score depends on. Sorted.
    pub annotations: Vec<String>,
    /// Whether the cases came from `sources`. Only then are the
    /// [reserved fields](super::case_files::RESERVED_FIELDS) caselock's, and not a row's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_sources: bool,
}

impl FieldRules {
    /// The fields that a row's ID comes from.
    pub fn id_fields(&self) -> &[String] {
        let lists = [&self.id_parts[..], &self.id_from];
        lists.into_iter().find(|list| !list.is_empty()).unwrap_or(std::slice::from_ref(&self.id))
    }

    pub fn is_part_of_id(&self, name: &str) -> bool {
        name == self.id || self.id_fields().iter().any(|field| field == name)
    }

    /// Whether these fields are enough to tell one case from all others.
    pub fn is_named_by(&self, names: &[&str]) -> bool {
        names.contains(&&*self.id) || self.id_fields().iter().all(|field| names.contains(&&**field))
    }

    /// The top-level fields that are no part of a case's content.
    pub fn outside_content(&self) -> Vec<&str> {
        let shared = [CONTEXT_FIELD, SHARED_FILES_FIELD].into_iter().filter(|_| self.from_sources);
        self.id_parts.iter().chain([&self.id]).map(String::as_str).chain(shared).collect()
    }

    /// The digest of what a case is under any ID. With sources, what it shares with others and its
    /// annotations are left out, or one edit to a grader or a note would hide a swap of IDs.
    pub fn content(&self, line: &str) -> Digest {
        let scored = self.from_sources.then(|| dotted::without(line, &self.annotation_paths()));
        line::digest_without(scored.as_deref().unwrap_or(line), &self.outside_content())
    }

    /// The dotted paths that no score depends on, those of files included.
    pub fn annotation_paths(&self) -> Vec<String> {
        let of_files = Role::Annotation.paths().into_iter().filter(|_| self.from_sources);
        self.annotations.iter().cloned().chain(of_files).collect()
    }

    /// A record's ID, which is left in the row as its line will have it.
    pub fn give_id(&self, row: &mut Node) -> Result<CaseId, Finding> {
        let own = row.get(&self.id).filter(|own| !own.is_blank());
        let id = if !self.id_parts.is_empty() {
            let own = own.cloned();
            let parts = self.id_parts.iter().map(|name| id_in(row, name).map(|id| id.to_string()));
            let id = parts.collect::<Result<Vec<_>, _>>()?.join("/");
            if own.is_some_and(|own| own.as_text() != Some(&id)) {
                let cause = format!("the row has a `{}` of its own, and its ID is `{id}`", self.id);
                let help = format!("write `id: {}` in caselock.yaml, or rename the field", self.id);
                return Err(FIELD_RESERVED.finding(cause, help).on_line(row.line));
            }
            CaseId::new(&id).map_err(|finding| finding.on_line(row.line))?
        } else if own.is_some() || self.id_from.is_empty() {
            return id_in(row, &self.id);
        } else {
            let value = |path: &String| {
                json_at(row, path)?
                    .ok_or_else(|| missing(ID_MISSING, row, path, "to make its ID from"))
            };
            let values: Vec<_> = self.id_from.iter().map(value).collect::<Result<_, _>>()?;
            CaseId::new(&Digest::of(format!("[{}]", values.join(","))).short())?
        };
        row.set(&self.id, Node::text(row.line, id.as_str()));
        Ok(id)
    }
}

/// The field `name` as an ID. It becomes text if its canonical form would spell it otherwise.
fn id_in(row: &mut Node, name: &str) -> Result<CaseId, Finding> {
    let own = row.get(name).ok_or_else(|| missing(ID_MISSING, row, name, "for its ID"))?;
    let id = CaseId::from_node(own)?;
    if !is_text_or_plain_integer(own) {
        row.set(name, Node::text(row.line, id.as_str()));
    }
    Ok(id)
}

fn is_text_or_plain_integer(id: &Node) -> bool {
    match &id.value {
        Value::Scalar(ScalarKind::Text, _) => true,
        Value::Scalar(ScalarKind::Number, typed) => {
            let digits = typed.strip_prefix('-').unwrap_or(typed);
            digits.bytes().all(|byte| byte.is_ascii_digit())
                && (typed == "0" || !digits.starts_with('0'))
        }
        _ => false,
    }
}

/// The canonical JSON of what a dotted path names in a row.
pub(crate) fn json_at(row: &Node, path: &str) -> Result<Option<String>, Finding> {
    match row.get(path) {
        Some(value) => value.to_json().map(Some),
        None if path.contains('.') => Ok(dotted::get(&row.to_json()?, path).map(String::from)),
        None => Ok(None),
    }
}

/// The finding for a row without the field `name`.
pub(crate) fn missing(rule: Rule, row: &Node, name: &str, purpose: &str) -> Finding {
    let keys = row.members().iter().map(|member| member.key.to_string());
    let depth = 1 + name.matches('.').count();
    let paths = row.to_json().ok().filter(|_| depth > 1).map(|json| dotted::all(&json, depth));
    let known = Vec::from_iter(paths.unwrap_or_default().into_iter().filter(|it| it.contains('.')));
    let known = Vec::from_iter(keys.chain(known));
    let near = suggest(name, known.iter().map(String::as_str));
    let help = format!("add it, or name another field in caselock.yaml ({near})");
    rule.finding(format!("the row has no field `{name}` {purpose}"), help).on_line(row.line)
}

/// The next step for a dotted path that none of `lines` has.
pub(super) fn suggest_path<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let depth = 1 + path.matches('.').count();
    let known = BTreeSet::from_iter(lines.take(1000).flat_map(|line| dotted::all(line, depth)));
    suggest(path, known.iter().map(String::as_str))
}
