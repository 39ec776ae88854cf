//! A table's rows of cells into mappings. Every cell is text.

use std::borrow::Cow;

use csv::StringRecord;

use super::header::{self, Header, INDEX_FIELD};
use super::rules::{SETTING, TABLE_ROW};
use super::sink::{RepeatBudget, Sink};
use crate::case::{Member, Node};
use crate::{Finding, Result, parallel};

pub(super) struct TableRow {
    pub line: u32,
    pub cells: StringRecord,
}

/// Rows of cells, from a text file or a workbook.
pub(super) trait Table: Sized {
    fn next(&mut self) -> Result<Option<TableRow>, Finding>;

    /// Refuses the last row if it could be read in another way. Then so could all that follow.
    /// Below the header, rows have a known `shape`.
    fn check(&mut self, row: &TableRow, shape: Option<Shape>) -> Result<(), Finding>;

    /// A cell of the last checked row.
    fn cell_text<'c>(&self, cell: &'c str) -> Cow<'c, str>;

    /// How many parts the remaining rows fall into, and a way to read each by itself. `None` if
    /// they must be read in order.
    fn cut(&self) -> Option<(usize, impl Fn(usize) -> Self + Sync)> {
        None::<(usize, fn(usize) -> Self)>
    }
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub width: usize,
    /// The column that no row leaves empty.
    pub id: Option<usize>,
}

pub(super) fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// `tables` are the ways to read a file of `file_bytes`, the likeliest first. With `given`
/// names, it has no header.
pub(super) fn read<C: Table>(
    tables: impl Fn() -> Vec<C>,
    file_bytes: usize,
    header: &Header,
    given: &[String],
    sink: &mut Sink,
) -> Result<()> {
    let (mut table, first, mut names) = if given.is_empty() {
        let (mut table, first) = header.find(tables)?;
        table.check(&first, None)?;
        let names = header::columns(&table, &first, header)?;
        (table, first, names)
    } else {
        let first = TableRow { line: 1, cells: given.iter().collect() };
        (without_header(tables, given)?, first, given.to_vec())
    };
    let has_index = names.first().is_some_and(String::is_empty);
    if has_index && header.wants_index() && !names.iter().any(|name| name == INDEX_FIELD) {
        INDEX_FIELD.clone_into(&mut names[0]);
    }
    let id = names.iter().position(|name| header.columns.first() == Some(name));
    let shape = Shape { width: names.len(), id };
    let names_bytes: usize = names.iter().map(String::len).sum();
    let are_given = !given.is_empty();
    let body = Body { names, names_bytes, are_given, first, shape, is_trimmed: header.is_trimmed };
    let budget = || RepeatBudget::new(file_bytes);
    let most_repeated = names_bytes.saturating_mul(file_bytes / shape.width.max(1));
    let Some((count, part)) = budget().covers(most_repeated).then(|| table.cut()).flatten() else {
        let mut budget = budget();
        while let Some(row) = body.next(&mut table, &mut budget)? {
            sink.push(row)?;
        }
        return Ok(());
    };
    let gathering = sink.gathering;
    let read = |&n: &u32| {
        let (mut table, mut budget, mut failure) = (part(n as usize), budget(), None);
        let next = || body.next(&mut table, &mut budget).map_err(|it| failure = Some(it)).ok()?;
        gathering.add(n, &mut std::iter::from_fn(next));
        failure.map(|finding| (n, finding))
    };
    // Whole rounds, so that it is never chance which parts were read.
    for round in Vec::from_iter(0..count as u32).chunks(64) {
        if let Some((n, finding)) = parallel::filter_map(round, read).into_iter().next() {
            gathering.forget_from(n + 1);
            return Err(finding.into());
        }
        gathering.go_on()?;
    }
    Ok(())
}

/// The likeliest table whose first row has a cell for each name, or else the widest.
fn without_header<C: Table>(tables: impl Fn() -> Vec<C>, names: &[String]) -> Result<C, Finding> {
    let named = names.iter().filter(|name| !name.is_empty());
    if Node::map(1, named.map(|name| Member::new(name, Node::text(1, ""))).collect()).is_err() {
        return Err(SETTING.finding("the source's `columns` has a name twice", "rename one"));
    }
    let width = |mut table: C| {
        let mut rows = std::iter::from_fn(|| table.next().ok().flatten());
        rows.find(|row| filled(&row.cells) > 0).map_or(0, |row| row.cells.len())
    };
    let both = tables().into_iter().map(width).zip(tables());
    let best = both.min_by_key(|(width, _)| (*width != names.len(), std::cmp::Reverse(*width)));
    Ok(best.expect("a file has some way to be read").1)
}

/// A cell whose leading space may belong to the separator, as in `id, surface`, or to the text.
/// Before a quote it always matters: the cell then counts as unquoted, and ends at any separator.
fn padded_cell(header: &TableRow, row: &TableRow, is_trimmed: bool) -> Option<usize> {
    let is_padded = |cell: &str| cell.starts_with(' ') && !cell.trim().is_empty();
    let matters = |cell: &str| is_padded(cell) && (!is_trimmed || cell.trim().starts_with('"'));
    row.cells.iter().zip(&header.cells).position(|(cell, name)| matters(cell) && is_padded(name))
}

/// How the rows below the header are read.
struct Body {
    /// An unnamed column has an empty one.
    names: Vec<String>,
    names_bytes: usize,
    /// They come from the source's `columns`.
    are_given: bool,
    first: TableRow,
    shape: Shape,
    is_trimmed: bool,
}

impl Body {
    /// The next row or its fault. After an outer error, no later row can be trusted.
    fn next(
        &self,
        table: &mut impl Table,
        budget: &mut RepeatBudget,
    ) -> Result<Option<Result<Node, Finding>>, Finding> {
        while let Some(row) = table.next()? {
            table.check(&row, Some(self.shape))?;
            if filled(&row.cells) == 0 {
                continue;
            }
            let node = self.mapping(table, &row).map_err(|finding| finding.on_line(row.line));
            if node.is_ok() {
                let spent = budget.spend(self.names_bytes, "the column names", "shorten them");
                spent.map_err(|finding| finding.on_line(self.first.line))?;
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn mapping(&self, table: &impl Table, row: &TableRow) -> Result<Node, Finding> {
        if self.shape.width > 1 && row.cells == self.first.cells {
            let help = match self.are_given {
                true => "remove the source's `columns`, which is for a table without one",
                false => "remove it, or keep each table in a file of its own",
            };
            return Err(TABLE_ROW.finding("this row repeats the header", help));
        }
        if let Some(n) = padded_cell(&self.first, row, self.is_trimmed) {
            let cause = format!("cell {} starts with a space, as its column's name does", n + 1);
            return Err(TABLE_ROW.finding(cause, "remove the spaces after the separators"));
        }
        let refuse = |cause, help| {
            let given = "give the source's `columns` one name for each cell, or mend the row";
            Err(TABLE_ROW.finding(cause, if self.are_given { given } else { help }))
        };
        let needed = self.names.len();
        if row.cells.len() < needed {
            let cause = format!("the row has {} of the table's {needed} cells", row.cells.len());
            return refuse(cause, "add the missing cells, or remove the row if it is no case");
        }
        let mut members = Vec::with_capacity(needed);
        for (n, cell) in row.cells.iter().enumerate() {
            match self.names.get(n).filter(|name| !name.is_empty()) {
                Some(name) => {
                    members.push(Member::new(name, Node::text(row.line, table.cell_text(cell))))
                }
                None if cell.trim().is_empty() => {}
                // A data frame's index.
                None if n == 0 && cell.bytes().all(|byte| byte.is_ascii_digit()) => {}
                None => {
                    let cause = format!("cell {} has text, but its column has no name", n + 1);
                    let help =
                        "name the column, or put quotes around a cell that holds the separator";
                    return refuse(cause, help);
                }
            }
        }
        Node::map(row.line, members)
    }
}
