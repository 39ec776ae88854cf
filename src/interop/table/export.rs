//! Cases as the rows of a table: a column for each field, with lists and mappings as JSON.
//!
//! CSV has no types, and quotes do not stop a spreadsheet from reading `007` as 7. Month names and
//! truth values are recognised in English only.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::case::{Case, line};
use crate::injection::INJECTION;
use crate::project::out_folder::write_new;
use crate::project::{Outcome, Project, Snapshot, require_apart};
use crate::source::EntryKind;
use crate::suite::{FieldRules, KindType, name_files};
use crate::text::{count, regex, sheet};
use crate::{Error, Result};

/// What Excel holds.
const MAX_COLUMNS: usize = 16_384;
const MAX_CELL: usize = 32_767;

/// What [`write()`] wrote.
#[derive(Serialize)]
pub struct ExportedTable {
    pub cases: usize,
    /// Those that are too long for Excel.
    pub long_cells: usize,
    pub redacted: usize,
}

/// Writes the new file `out`, with the working cases or those of `release`.
pub fn write(project: &Project, release: Option<&str>, out: &Path) -> Outcome<ExportedTable> {
    Outcome::of(|notices| {
        require_apart(out, EntryKind::File)?;
        let Snapshot { mut cases, settings, files, redacted, .. } =
            notices.take(project.snapshot(release))?;
        name_files(&mut cases, &settings.fields, &files, "")?;
        let rows = rows(&cases, &settings.fields)?;
        write_new(out, sheet::csv(&rows).as_bytes())?;
        let is_long = |cell: &&String| cell.encode_utf16().nth(MAX_CELL).is_some();
        let long_cells = rows.iter().flatten().filter(is_long).count();
        if long_cells > 0 {
            notices
                .warn(format!("Excel cannot show {} whole: too long", count(long_cells, "cell")));
        }
        Ok(ExportedTable { cases: cases.len(), long_cells, redacted })
    })
}

/// The header and a row for each case. The ID comes first.
///
/// A cell gets a leading `'` where a spreadsheet would retype it, and where it starts with one.
/// A cell that could be a formula gets its own from [`sheet::csv`].
fn rows(cases: &[Case], fields: &FieldRules) -> Result<Vec<Vec<String>>> {
    let rows: Vec<_> = cases.iter().map(|case| members(&case.line, fields.kind)).collect();
    let names: BTreeSet<_> = rows.iter().flat_map(HashMap::keys).collect();
    if names.len() > MAX_COLUMNS {
        let cause = format!("the cases have {} fields, more than a sheet has columns", names.len());
        return Err(Error::usage(cause, "read them as JSON, with `caselock show`"));
    }
    let others = names.into_iter().filter(|name| **name != fields.id);
    let names: Vec<_> = std::iter::once(&fields.id).chain(others).collect();
    let mark = |text: String| {
        let needs_mark = text.starts_with('\'') || would_be_retyped(&text);
        if needs_mark && sheet::cell(&text) == text { format!("'{text}") } else { text }
    };
    let cell = |json: &str| {
        // From twelve digits on, a number is shown with an exponent.
        let is_small = json.len() < 12 && json.bytes().all(|byte| byte.is_ascii_digit());
        if is_small { json.to_owned() } else { mark(text(json)) }
    };
    let header = names.iter().map(|name| mark(name.to_string())).collect();
    let row = |row: &HashMap<String, &str>| {
        names.iter().map(|name| row.get(*name).map(|json| cell(json)).unwrap_or_default()).collect()
    };
    Ok(std::iter::once(header).chain(rows.iter().map(row)).collect())
}

fn members(json: &str, kind: KindType) -> HashMap<String, &str> {
    let mut all: HashMap<_, _> = line::members(json).map(|(key, json)| (text(key), json)).collect();
    if kind == INJECTION
        && let Some(setup) = all.remove("setup")
    {
        all.extend(line::members(setup).map(|(key, json)| (format!("setup.{}", text(key)), json)));
    }
    all
}

/// A string's own text, and any other value as it stands in the line.
fn text(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_else(|_| json.to_owned())
}

/// Whether `text` could pass for a number, date, time, amount, truth value or error value.
fn would_be_retyped(text: &str) -> bool {
    static TYPED: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
        let filler = format!(r#"(?:[^\p{{L}}\[{{"]|[etz]|[ap]m?|{month})*"#);
        regex(&format!(r"(?i)^\s*(?:true|false|#[a-z/0]+[!?]?|{filler}\d{filler})\s*$"))
    });
    TYPED.is_match(text)
}
