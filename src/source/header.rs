//! Finds a table's header, and the names of its columns.
//!
//! The header is the first row that names a known column. That settles the separator too, and
//! lets a title stand above it.

use csv::StringRecord;

use super::advice::ADD_HEADER;
use super::rules::TABLE_HEADER;
use super::table::{Table, TableRow, filled};
use crate::Finding;
use crate::case::{Member, Node};

const MAX_TITLE_ROWS: usize = 50;

/// The name under which a suite may keep a data frame's index.
pub const INDEX_FIELD: &str = "index";

/// How to find and read a table's header.
#[derive(Debug, Clone, Default)]
pub struct Header {
    /// The header names one of these columns. With none, it is the first row that is not empty.
    pub columns: Vec<String>,
    /// Without `columns`, a row with one cell of text is a title.
    pub has_title: bool,
    /// The column names are ours, not the user's data: they are trimmed and read in lower case.
    pub fold_case: bool,
    /// No cell's text is exact, so a space after the separator does no harm. The caller trims.
    pub is_trimmed: bool,
    /// The caller has a use for [`INDEX_FIELD`], other than as one of `columns`.
    pub keeps_index: bool,
    /// What to do if no row names one of `columns`, where the caller knows a better way.
    pub help: Option<&'static str>,
}

impl Header {
    /// For a table whose columns are the user's own fields, kept as they are.
    pub fn exact(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// For a table whose columns caselock names.
    pub fn any_case(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { fold_case: true, ..Self::exact(columns) }
    }

    /// As [`Self::any_case`], for a table of words in which spaces around a cell mean nothing.
    pub fn trimmed(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { is_trimmed: true, ..Self::any_case(columns) }
    }

    /// Whether a data frame's index is a field of each row.
    pub(super) fn wants_index(&self) -> bool {
        self.keeps_index || self.names(INDEX_FIELD)
    }

    fn names(&self, cell: &str) -> bool {
        self.columns.iter().any(|column| fold(column) == fold(cell))
    }

    /// The header row, and the table that continues after it. `tables` are the ways to read
    /// one file, the likeliest first.
    pub(super) fn find<C: Table>(
        &self,
        tables: impl Fn() -> Vec<C>,
    ) -> Result<(C, TableRow), Finding> {
        let is_named = |row: &StringRecord| match self.columns.is_empty() {
            true => filled(row) > usize::from(self.has_title),
            false => row.iter().any(|cell| self.names(cell)),
        };
        let is_of_frame = |row: &StringRecord| {
            self.names(INDEX_FIELD)
                && row.len() > 1
                && row[0].is_empty()
                && filled(row) + 1 == row.len()
        };
        let found = first_row(tables(), is_named).or_else(|| first_row(tables(), is_of_frame));
        let Some((table, row, above)) = found else {
            let cause = format!("no header names the column `{}`", self.columns.join("` or `"));
            return Err(TABLE_HEADER.finding(cause, self.help.unwrap_or(ADD_HEADER)).on_line(1));
        };
        let width = filled(&row.cells);
        if let Some(&(line, _)) = above.iter().find(|(_, cells)| width > 1 && *cells >= width) {
            let cause = format!(
                "this row is as wide as the header on line {}, so it may be data",
                row.line
            );
            let help = "move it below the header, or remove it";
            return Err(TABLE_HEADER.finding(cause, help).on_line(line));
        }
        Ok((table, row))
    }
}

fn fold(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The line of each row above a header, and how many of its cells are filled.
type Above = Vec<(u32, usize)>;

fn first_row<C: Table>(
    tables: Vec<C>,
    is_header: impl Fn(&StringRecord) -> bool,
) -> Option<(C, TableRow, Above)> {
    let candidates = tables.into_iter().filter_map(|mut table| {
        let mut above = Vec::new();
        while let Some(row) = table.next().ok()?.filter(|_| above.len() < MAX_TITLE_ROWS) {
            if is_header(&row.cells) {
                return Some((table, row, above));
            }
            above.push((row.line, filled(&row.cells)));
        }
        None
    });
    candidates.min_by_key(|(_, row, _)| (row.line, std::cmp::Reverse(row.cells.len())))
}

/// The header's names, up to the last. An unnamed column before that has an empty one.
pub(super) fn columns(
    table: &impl Table,
    row: &TableRow,
    header: &Header,
) -> Result<Vec<String>, Finding> {
    let refuse =
        |cause: String, help: &str| Err(TABLE_HEADER.finding(cause, help).on_line(row.line));
    let name = |cell: &str| match header.fold_case || cell.trim().is_empty() {
        true => fold(cell),
        false => table.cell_text(cell).into_owned(),
    };
    let mut names: Vec<String> = row.cells.iter().map(name).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    if let Some(name) = names.iter().find(|name| name.trim() != *name) {
        let cause = format!("the column name `{name}` has spaces around it, so the cells may too");
        return refuse(cause, "remove the spaces around the separators");
    }
    if let Some(name) = names.iter().find(|name| header.names(name))
        && !header.fold_case
        && !header.columns.iter().any(|column| names.contains(column))
    {
        let known = header.columns.join("`, `");
        let cause = format!("the column `{name}` differs in letter case from `{known}`");
        return refuse(cause, "column names are part of each case: restore their letter case");
    }
    let named = names.iter().filter(|name| !name.is_empty());
    Node::map(row.line, named.map(|name| Member::new(name, Node::text(row.line, ""))).collect())?;
    Ok(names)
}
