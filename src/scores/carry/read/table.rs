//! Rows with an ID and a score, from any format of rows.

use std::collections::BTreeMap;

use compact_str::CompactString;

use super::{DIGEST_COLUMN, Reader, ResultsFile, Row, score};
use crate::case::{Member, Node, Value};
use crate::scores::carry::CarryOptions;
use crate::scores::carry::rules::RESULTS_UNREADABLE;
use crate::source::Header;
use crate::{Finding, Result, suggest};

const MODEL_COLUMNS: [&str; 4] = ["model", "model_name", "model_id", "model_name_or_path"];

/// The columns that tell the rows of one case apart.
const EPOCH_COLUMNS: [&str; 5] = ["epoch", "repeat", "trial", "attempt", "seed"];

pub struct TableRow {
    model: Option<CompactString>,
    row: Row,
}

/// A table's header is found by a column that the IDs come from.
pub fn header(Reader { options, rules }: &Reader) -> Header {
    let mut columns = vec![options.id_column()];
    if options.id.is_none() {
        let own = rules.id_fields().iter().chain([&rules.id]).map(String::as_str);
        columns.extend(own.filter(|name| *name != "id"));
        columns.dedup();
    }
    let help = Some("name the column of IDs with `--id`, or add a header row");
    Header { help, ..Header::trimmed(columns) }
}

/// The rows of a JSON mapping that is no row itself: those of its one list of mappings, or else a
/// row for each key, which is then the ID.
pub fn rows_within(mapping: &Node, options: &CarryOptions) -> Option<Vec<Node>> {
    let members = mapping.as_map().filter(|all| !all.is_empty())?;
    if cell(mapping, options.score_column()).is_some_and(|score| score.as_map().is_none())
        && cell(mapping, options.id_column()).is_some()
    {
        return None;
    }
    let with = |mut row: Node, key: &str, value: &Node| {
        if cell(&row, key).is_none() {
            row.set(key, value.clone());
        }
        row
    };
    let lists = members.iter().filter_map(|member| member.node.as_list());
    let lists = lists.filter(|list| list.first().is_some_and(|row| row.as_map().is_some()));
    match Vec::from_iter(lists)[..] {
        [rows] => Some(match model(mapping) {
            Some(model) => rows.iter().map(|row| with(row.clone(), "model", model)).collect(),
            None => rows.to_vec(),
        }),
        [] => Some(Vec::from_iter(members.iter().map(|Member { key, line, node, .. }| {
            let row = match node.as_map() {
                Some(_) => node.clone(),
                None => with(empty_row(*line), options.score_column(), node),
            };
            with(row, options.id_column(), &Node::text(*line, key.clone()))
        }))),
        _ => None,
    }
}

fn empty_row(line: u32) -> Node {
    Node { line, value: Value::Map(Vec::new()) }
}

/// The column `name`, or else one that differs from it only in the case of ASCII letters.
fn column<'a>(row: &'a Node, name: &str) -> Option<&'a Node> {
    let mut alike = row.as_map()?.iter().filter(|it| it.key.eq_ignore_ascii_case(name));
    let first = alike.next()?;
    Some(&alike.find(|it| it.key == name).unwrap_or(first).node)
}

/// For a `name` of the user's: that column in any letter case, or what that dotted path leads to.
fn cell<'a>(row: &'a Node, name: &str) -> Option<&'a Node> {
    let found = column(row, name);
    if found.is_some() || name.bytes().all(|byte| byte.is_ascii() && byte != b'.') {
        return found;
    }
    let lowered = || row.get(&name.to_lowercase());
    let inner = || name.split_once('.').and_then(|(key, rest)| cell(cell(row, key)?, rest));
    (!name.is_ascii()).then(lowered).flatten().or_else(inner)
}

fn required<'a>(row: &'a Node, name: &str, flag: &str) -> Result<&'a Node, Finding> {
    cell(row, name).ok_or_else(|| {
        let near = suggest(name, row.members().iter().map(|it| it.key.as_str()));
        let help = format!("name the column with `{flag}` ({near})");
        RESULTS_UNREADABLE.finding(format!("the row has no `{name}`"), help)
    })
}

fn word(cell: &Node) -> Option<CompactString> {
    cell.as_text().map(str::trim).filter(|text| !text.is_empty()).map(CompactString::from)
}

/// A `run` such as `2` or `run-2`. With any other name, it is as often a model as a repeat.
fn run_number(row: &Node) -> Option<CompactString> {
    let run = word(column(row, "run")?)?.to_lowercase();
    let number = run.trim_start_matches("run").trim_start_matches([' ', '-', '_', '#']);
    number.parse::<f64>().is_ok().then_some(run)
}

fn model(row: &Node) -> Option<&Node> {
    MODEL_COLUMNS.into_iter().find_map(|name| column(row, name))
}

/// A row of those of the columns `names` that `row` has, if it has any.
fn only<'a>(row: &Node, names: impl Iterator<Item = &'a str>) -> Option<Node> {
    let mut found = None;
    for (name, cell) in names.filter_map(|name| Some((name, cell(row, name)?))) {
        found.get_or_insert_with(|| empty_row(row.line)).set(name, cell.clone());
    }
    found
}

/// The ID that the suite's own rules make of several columns, or of the row's text.
fn composed_id(row: &Node, Reader { options, rules }: &Reader) -> Option<CompactString> {
    let is_given = cell(row, &rules.id).is_some() && rules.id_parts.is_empty();
    if options.id.is_some() || is_given {
        return None;
    }
    let mut parts = only(row, rules.id_fields().iter().map(String::as_str))?;
    rules.give_id(&mut parts).ok().map(|id| id.as_str().into())
}

/// The ID in the column that the user names, or else in the suite's own, or else in `id`.
fn given_id(row: &Node, Reader { options, rules }: &Reader) -> Result<CompactString, Finding> {
    let own = options.id.is_none().then(|| cell(row, &rules.id)).flatten();
    word(own.map_or_else(|| required(row, options.id_column(), "--id"), Ok)?)
        .ok_or_else(|| RESULTS_UNREADABLE.finding("the row has no ID", "add it, or remove the row"))
}

pub fn row(node: &Node, reader: &Reader) -> Result<TableRow, Finding> {
    let Reader { options, rules } = reader;
    let read = || {
        let composed = composed_id(node, reader);
        let is_id_made = composed.is_some() && !rules.id_from.is_empty();
        let id = composed.map_or_else(|| given_id(node, reader), Ok)?;
        let has_error = column(node, "error").is_some_and(score::is_error);
        let score = match required(node, options.score_column(), "--score") {
            Err(_) if has_error => None,
            found => score::parse(found?, options.range)?,
        };
        let epochs = EPOCH_COLUMNS.into_iter().filter_map(|name| word(column(node, name)?));
        let epoch = epochs.chain(run_number(node)).reduce(|all, next| all + " " + &next);
        // A column such as `answer` is as often the model's as the case's, so only these count.
        let making = rules.id_from.iter().filter(|_| is_id_made || rules.identity.is_empty());
        let compared = rules.identity.iter().chain(making).map(String::as_str);
        let compared = compared.chain([DIGEST_COLUMN]);
        let text = only(node, compared.filter(|name| *name != options.score_column()));
        let (line, text) = (Some(node.line), text.map(Box::new));
        let row = Row { line, id, is_id_number: false, is_id_made, epoch, score, has_error, text };
        Ok(TableRow { model: model(node).and_then(word), row })
    };
    read().map_err(|finding: Finding| finding.on_line(node.line))
}

/// Splits a table by its column `model`.
pub fn by_model(
    rows: Vec<TableRow>,
    name: &str,
    options: &CarryOptions,
) -> Result<Vec<ResultsFile>> {
    let mut models = BTreeMap::<_, Vec<_>>::new();
    let first = rows.first().and_then(|row| row.model.clone());
    if rows.iter().all(|row| row.model == first) {
        // The usual table, in the memory that it has.
        models.insert(first, rows.into_iter().map(|it| it.row).collect());
    } else {
        rows.into_iter().for_each(|it| models.entry(it.model).or_default().push(it.row));
    }
    if let Some(rows) = models.get(&None).filter(|_| models.len() > 1) {
        let finding =
            RESULTS_UNREADABLE.finding("the row names no `model`, as others do", "add it");
        return Err(Finding { line: rows[0].line, ..finding }.into());
    }
    let file = |(model, rows): (Option<CompactString>, _)| ResultsFile {
        path: name.into(),
        model: model.map(String::from),
        is_model_stated: true,
        harness: None,
        task: None,
        metric: options.score_column().to_owned(),
        rows,
    };
    Ok(models.into_iter().map(file).collect())
}
