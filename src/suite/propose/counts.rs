//! Files that can be read as they are, though that may give the wrong number of cases.

use super::survey::RowFile;
use super::words;
use crate::case::dotted;
use crate::finding::list;
use crate::source::{CONTEXT_FIELD, FileFormat};
use crate::suite::Suite;

/// The warning for a source with these files.
pub fn doubt(family: &[&RowFile]) -> Option<String> {
    one_case(family).or_else(|| family.iter().find_map(|file| unknown_header(file)))
}

fn one_case(family: &[&RowFile]) -> Option<String> {
    let (file, is_lone) = (family[0], family.len() == 1);
    let [row] = &file.rows[..] else { return None };
    let has_columns = row.len() > 1 && row.values().all(|cell| !cell.is_scalar);
    let (cause, help) = if has_columns && (is_lone || file.has_answers()) {
        (
            "its keys seem to be columns, as pandas' `to_json()` writes them",
            "save it with one row a line, as `to_json(orient=\"records\", lines=True)` does",
        )
    } else if !is_lone || !file.is_one_document() {
        return None;
    } else if row.values().all(|cell| cell.is_scalar) && !file.names_known_field() {
        (
            "its keys may be questions, and not the names of fields",
            "save each as a row, such as `{\"question\": ..., \"answer\": ...}`",
        )
    } else {
        ("no rows were found in it", "say where they are with `rows`, and `key` for a mapping")
    };
    Some(format!("all of {} is one case, since {cause}; if it holds many, {help}", file.path))
}

fn unknown_header(file: &RowFile) -> Option<String> {
    let has_header = FileFormat::of(&file.path)?.is_table() && file.options.columns.is_empty();
    let names = list(file.fields.iter().filter(|_| has_header && !file.names_known_field()))?;
    Some(format!(
        "the first row of {} ({names}) was taken for a header, though it has no usual name of a column; if it is a case, name the columns in `columns`, and use those names for the ID",
        file.path
    ))
}

/// The warning for a file that has more lists of cases than the one that `rows` names.
pub fn rows_in_context(suite: &Suite) -> Option<String> {
    let mut files = suite.cases.chunk_by(|a, b| a.place.file == b.place.file);
    files.find_map(|cases| {
        let context = dotted::get(&cases[0].line, CONTEXT_FIELD)?;
        let context: serde_json::Map<_, _> = serde_json::from_str(&context).ok()?;
        let has_cases = |value: &serde_json::Value| {
            value[0].as_object().is_some_and(|row| row.keys().any(|key| words::is_of_case(key)))
        };
        let keys = list(context.iter().filter(|(_, value)| has_cases(value)).map(|(key, _)| key))?;
        Some(format!(
            "the rows under {keys} in {} are not counted as cases; if they are cases, save each list as a file of its own",
            cases[0].place.file
        ))
    })
}
