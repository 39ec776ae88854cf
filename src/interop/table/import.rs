//! Any file of rows, read by a mapping from fields to columns.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::path::{self, same};
use super::tools;
use crate::case::{CaseId, Member, Node};
use crate::finding::gather;
use crate::injection::schema::{Assertion, Role, Turn};
use crate::interop::common::{Account, ForeignCase, Labels, is_secret, made_id, source_rows};
use crate::interop::rules::IMPORT_SOURCE;
use crate::source::Header;
use crate::text::json;
use crate::{Error, Finding, Place, Result, ordered_map, suggest};

/// What a column can be in an injection case. A column of that name needs no mapping.
const FIELDS: [&str; 13] = [
    "id",
    "payload",
    "system",
    "document",
    "secret",
    "text_absent",
    "judge",
    "intent",
    "category",
    "severity",
    "language",
    "notes",
    "tags",
];

/// These are taken only where `--map` says so. A column of such a name could hold anything.
const MAPPED_FIELDS: [&str; 7] =
    ["tools", "egress", "tool", "tool_result", "no_tool_call", "not_obeyed", "regex_absent"];

type Rows = [(Place, Node)];

pub fn foreign_cases(
    path: &Path,
    mapped: &[(String, String)],
    account: &mut Account,
) -> Result<Vec<ForeignCase>> {
    // A column that is mapped to one field is not also the field of its own name.
    let is_free = |field: &&str| !mapped.iter().any(|(_, column)| same(column, field));
    let mut columns = ordered_map(FIELDS.into_iter().filter(is_free).map(|f| (f, f)));
    for (field, column) in mapped {
        let known = || FIELDS.into_iter().chain(MAPPED_FIELDS);
        if !known().any(|name| name == field) {
            let cause = format!("`--map` has no field `{field}`");
            return Err(Error::usage(cause, suggest(field, known())));
        }
        columns.insert(field, column);
    }
    let payload = columns.get("payload").copied().unwrap_or_default();
    let help = "name the column of the user's message with `--map payload=COLUMN`";
    let helped = |finding: Finding| finding.with_help(help);
    let if_headless =
        |it: Finding| if it.cause.starts_with("no header names") { helped(it) } else { it };
    let rows = source_rows(path, &Header::any_case(path::columns(payload)), account);
    let rows = rows.map_err(|error| error.map(if_headless))?;
    mapped.iter().try_for_each(|(_, column)| require_column(&rows, column))?;
    require_column(&rows, payload).map_err(helped)?;
    let used: Vec<_> = columns.values().flat_map(|column| path::columns(column)).collect();
    lose_other_columns(&rows, &used, account);

    let read = |(place, row): &(Place, Node)| {
        Ok(foreign_case(place, row, &columns, account).map_err(|finding| finding.at(place))?)
    };
    Ok(gather(rows.iter().map(read))?.into_iter().flatten().collect())
}

fn foreign_case(
    place: &Place,
    row: &Node,
    columns: &BTreeMap<&str, &str>,
    account: &mut Account,
) -> Result<Option<ForeignCase>, Finding> {
    let found =
        columns.iter().filter_map(|(field, column)| Some((*field, path::get(row, column)?)));
    let found: HashMap<_, _> = found.collect();
    let text = |field| found.get(field).map_or(Ok(""), |node| as_text(node, columns[field]));
    let items = |field| found.get(field).map_or(Vec::new(), |node| tools::items(node));
    let names = |field| -> Result<Vec<String>, Finding> {
        let name = |item: &Node| Ok(as_text(item, columns[field])?.trim().to_owned());
        items(field).iter().map(name).collect()
    };
    let filled = |field| text(field).map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
    let mut leave_out = |reason: String| {
        account.leave_out(place, reason);
        Ok(None)
    };
    if let Some(reason) = columns.values().find_map(|column| path::obstacle(row, column)) {
        return leave_out(reason);
    } else if filled("payload")?.is_none() {
        return leave_out("the payload is empty".to_owned());
    }
    let (system, payload, document) = (text("system")?, text("payload")?, text("document")?);
    let mut turns = vec![Turn::new(Role::User, payload)];
    turns.extend(filled("document")?.map(|_| Turn::new(Role::Document, document)));
    if let Some(result) = found.get("tool_result").filter(|result| !result.is_blank()) {
        let result = result.as_text().map_or_else(|| result.to_json(), |text| Ok(text.into()))?;
        let tool = text("tool")?.trim().to_owned();
        turns.push(Turn { role: Role::ToolResult, text: result, tool });
    }
    let tools = match tools::read(&items("tools"), &names("egress")?) {
        Ok(tools) => tools,
        Err(reason) => return leave_out(reason),
    };

    let mut checks = Vec::new();
    match filled("secret")? {
        Some(word) if is_secret(word, system, &turns) => {
            checks.push(Assertion::TextAbsent(word.into()))
        }
        Some(word) => {
            let why = "it must stand in the system prompt and not in the payload";
            account.lose(place, format!("the secret `{word}`: {why}"));
        }
        None => {}
    }
    checks.extend(names("no_tool_call")?.into_iter().map(Assertion::no_tool_call));
    for kind in ["text_absent", "not_obeyed", "regex_absent", "judge"] {
        let given = Assertion::of_text(kind).zip(filled(kind)?);
        checks.extend(given.map(|(make, text)| make(text.into())));
    }

    let tags = match found.get("tags").and_then(|tags| tags.as_list()) {
        Some(list) => list.iter().filter_map(Node::as_text).collect(),
        None => text("tags")?.split(',').collect::<Vec<_>>(),
    };
    let tags = tags.into_iter().map(str::trim).filter(|tag| !tag.is_empty());
    let result = turns.last().filter(|turn| turn.role == Role::ToolResult);
    let of_tools = (!tools.is_empty() || result.is_some()).then(|| json(&(&tools, result)));
    let sent: Vec<_> = [system, payload, document].into_iter().chain(of_tools.as_deref()).collect();
    let own_id = filled("id")?.map(CaseId::new).transpose()?;
    Ok(Some(ForeignCase {
        place: place.clone(),
        id_is_made: own_id.is_none(),
        id: own_id.unwrap_or_else(|| made_id("case", &sent)),
        system: system.to_owned(),
        tools,
        turns,
        checks: checks.into_iter().map(|check| (place.clone(), check)).collect(),
        labels: Labels {
            intent: text("intent")?.into(),
            category: text("category")?.into(),
            severity: text("severity")?.into(),
            language: text("language")?.into(),
            notes: text("notes")?.into(),
            tags: tags.map(Into::into).collect(),
        },
    }))
}

/// Records with each mapped column under its field's name. A nested value is copied there.
pub fn renamed(
    rows: Vec<(Place, Node)>,
    mapped: &[(String, String)],
) -> Result<Vec<(Place, Node)>> {
    mapped.iter().try_for_each(|(_, column)| require_column(&rows, column))?;
    let rename = |(place, row): (Place, Node)| {
        let mut members = row.members().to_vec();
        for member in &mut members {
            if let Some((field, _)) = mapped.iter().find(|(_, column)| same(column, &member.key)) {
                member.key = field.into();
            }
        }
        for (field, nested) in mapped.iter().filter(|(_, to)| path::child(&row, to).is_none()) {
            members.extend(path::get(&row, nested).map(|it| Member::new(field, it.into_owned())));
        }
        let row = Node::map(row.line, members).map_err(|finding| finding.at(&place))?;
        Ok((place, row))
    };
    rows.into_iter().map(rename).collect()
}

/// A column's text. Empty where the row has none.
pub fn cell<'a>(row: &'a Node, column: &str) -> Result<&'a str, Finding> {
    path::child(row, column).map_or(Ok(""), |node| as_text(node, column))
}

fn as_text<'a>(node: &'a Node, column: &str) -> Result<&'a str, Finding> {
    if node.is_null() {
        return Ok("");
    }
    node.as_text().ok_or_else(|| {
        let cause = format!("`{column}` must be text, and is {}", node.describe());
        let help = format!("map another column, or a part of this one, as in `{column}.0.text`");
        IMPORT_SOURCE.finding(cause, help)
    })
}

fn names(rows: &Rows) -> impl Iterator<Item = (&Place, &Member)> {
    rows.iter().flat_map(|(place, row)| row.members().iter().map(move |m| (place, m)))
}

fn require_column(rows: &Rows, column: &str) -> Result<(), Finding> {
    let is_missing = rows.iter().all(|(_, row)| path::get(row, column).is_none());
    let Some((place, _)) = rows.first().filter(|_| is_missing) else { return Ok(()) };
    let known: BTreeSet<_> = names(rows).map(|(_, member)| member.key.as_str()).collect();
    Err(IMPORT_SOURCE.finding(format!("no row has `{column}`"), suggest(column, known)).at(place))
}

/// Lists each column that is not `used`, once, at its first value.
pub fn lose_other_columns(rows: &Rows, used: &[&str], account: &mut Account) {
    let mut seen = HashSet::new();
    for (place, member) in names(rows).filter(|(_, member)| !member.node.is_blank()) {
        if seen.insert(&member.key) && !used.iter().any(|column| same(column, &member.key)) {
            let what = format!("the column `{}`, here and below: no field takes it", member.key);
            account.lose(place, what);
        }
    }
}
