//! CSV and TSV into rows of cells, where the quotes leave no doubt.

use std::borrow::Cow;
use std::io::{Read, Take};

use csv::StringRecord;

use super::advice::{CLOSE_QUOTE, SAVE_AS_CSV};
use super::rules::TABLE_ROW;
use super::sink::Sink;
use super::table::{self, Shape, Table, TableRow};
use super::text::{Blocks, count_lines};
use super::{FileFormat, Header, ReadOptions};
use crate::case::MAX_CASE_BYTES;
use crate::case::json::{FENCE, fenced};
use crate::case::rules::LIMIT;
use crate::{Finding, Result};

/// A file is cut into parts of about this size, which all cores read.
const PART_BYTES: usize = 1 << 16;

pub(super) fn read(
    mut text: String,
    format: FileFormat,
    header: &Header,
    options: &ReadOptions,
    sink: &mut Sink,
) -> Result<()> {
    if text.trim().is_empty() {
        return Ok(());
    }
    // Excel's "CSV (Macintosh)" ends lines with CR alone, inside cells as well.
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    if let Some((line, _)) = (1..)
        .zip(text.lines())
        .find(|(_, line)| !line.trim().is_empty())
        .filter(|(_, line)| line.starts_with(FENCE))
    {
        return Err(fenced(line).into());
    }
    let separators = if format == FileFormat::Tsv { b"\t,;|" } else { b",;\t|" };
    let tables = || separators.map(|byte| Delimited::new(&text, byte, options.quotes)).into();
    table::read(tables, text.len(), header, &options.columns, sink)
}

struct Delimited<'a> {
    text: &'a str,
    separator: u8,
    /// Whether quotes enclose cells, if the source says so.
    has_quotes: Option<bool>,
    reader: csv::Reader<Take<&'a [u8]>>,
    /// The offset and line of the last row.
    last: (usize, u32),
    /// Whether the last checked row that has a line end has CRLF.
    ends_in_crlf: bool,
    /// The first lines with a quote that opens a cell, and with one inside an unquoted cell.
    quotes: (Option<u32>, Option<u32>),
}

impl Table for Delimited<'_> {
    fn next(&mut self) -> Result<Option<TableRow>, Finding> {
        let after_last = self.reader.position().byte() as usize;
        let start =
            self.text.len() - self.text[after_last..].trim_start_matches(['\r', '\n']).len();
        let line = self.last.1 + count_lines(&self.text.as_bytes()[self.last.0..start]);
        self.last = (start, line);

        let mut cells = StringRecord::with_capacity(64, 8);
        self.reader
            .get_mut()
            .set_limit((start - after_last + MAX_CASE_BYTES + Blocks::SIZE) as u64);
        let read = self.reader.read_record(&mut cells);
        match read.ok().filter(|_| self.reader.get_ref().limit() > 0) {
            Some(more) => Ok(more.then_some(TableRow { line, cells })),
            None => {
                let cause = format!("the row is larger than {} MB", MAX_CASE_BYTES / 1_000_000);
                let help = "close its quotes, or keep large attachments outside the suite";
                Err(LIMIT.finding(cause, help).on_line(line))
            }
        }
    }

    fn check(&mut self, row: &TableRow, shape: Option<Shape>) -> Result<(), Finding> {
        if self.has_quotes == Some(false) {
            return Ok(());
        }
        let text = self.check_quotes(row)?;
        let shape = shape.filter(|_| self.has_quotes.is_none());
        shape.map_or(Ok(()), |shape| self.check_not_plain(row, text, shape))
    }

    /// Where the rows end in CRLF, an editor or git may have put
    /// it into the cells too. Elsewhere it is part of the text.
    fn cell_text<'c>(&self, cell: &'c str) -> Cow<'c, str> {
        if self.ends_in_crlf && cell.contains("\r\n") {
            cell.replace("\r\n", "\n").into()
        } else {
            cell.into()
        }
    }

    fn cut(&self) -> Option<(usize, impl Fn(usize) -> Self + Sync)> {
        let Self { text, separator, has_quotes, .. } = *self;
        // Whether a TSV's quotes are text shows only in all its rows together.
        if separator == b'\t' && has_quotes.is_none() && text.contains('"') {
            return None;
        }
        let (mut start, mut parts) = (self.reader.position().byte() as usize, Vec::new());
        let mut line = 1 + count_lines(&text.as_bytes()[..start]);
        while start < text.len() {
            let part = &text[start..][..self.part_len(&text.as_bytes()[start..])];
            parts.push((line, part));
            (start, line) = (start + part.len(), line + count_lines(part.as_bytes()));
        }
        // The csv crate drops a byte order mark where it starts, and a huge row takes much memory.
        let is_unfit = |part: &str| part.starts_with('\u{FEFF}') || part.len() > 64 * PART_BYTES;
        if parts.len() < 2 || parts.iter().any(|(_, part)| is_unfit(part)) {
            return None;
        }
        Some((parts.len(), move |n: usize| {
            let (line, part) = parts[n];
            Self { last: (0, line), ..Self::new(part, separator, has_quotes) }
        }))
    }
}

impl<'a> Delimited<'a> {
    fn new(text: &'a str, separator: u8, has_quotes: Option<bool>) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).quoting(has_quotes != Some(false));
        let reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes().take(0));
        let (last, quotes) = ((0, 1), (None, None));
        Self { text, separator, has_quotes, reader, last, ends_in_crlf: false, quotes }
    }

    /// The length of the whole rows that fill a part, at the start of `rows`.
    ///
    /// A last row without a line end takes the kind of the one before, so it is never a part alone.
    fn part_len(&self, rows: &[u8]) -> usize {
        let (mut is_quoted, mut after_quote, mut end) = (false, 0, None);
        for at in memchr::memchr2_iter(b'"', b'\n', rows) {
            if rows[at] == b'"' {
                // A quote opens at the start of a cell, and a doubled one closes and opens again.
                let opens =
                    at == after_quote || [self.separator, b'\n', b'\r'].contains(&rows[at - 1]);
                after_quote = if is_quoted { at + 1 } else { 0 };
                is_quoted = !is_quoted && opens && self.has_quotes != Some(false);
            } else if !is_quoted
                && at >= PART_BYTES
                && let Some(end) = end.replace(at + 1)
                && rows[end..at].iter().any(|byte| *byte != b'\r')
            {
                return end;
            }
        }
        rows.len()
    }

    /// The csv crate reads any text as some table: a stray quote drops characters or swallows
    /// rows. So each row must give back the text that it was read from.
    ///
    /// Returns that text.
    fn check_quotes(&mut self, row: &TableRow) -> Result<&'a str, Finding> {
        let mut rest = &self.text[self.last.0..];
        for (n, cell) in row.cells.iter().enumerate() {
            if rest.starts_with('"') {
                self.quotes.0.get_or_insert(row.line);
            } else if self.separator == b'\t' && cell.contains('"') {
                self.quotes.1.get_or_insert(row.line);
            }
            let after = match rest.strip_prefix('"') {
                Some(inner) if cell.contains('"') => inner
                    .strip_prefix(&cell.replace('"', "\"\""))
                    .and_then(|end| end.strip_prefix('"')),
                Some(inner) => inner.strip_prefix(cell).and_then(|end| end.strip_prefix('"')),
                None => rest.strip_prefix(cell),
            };
            let Some(after) = after else {
                let cause = format!("cell {} opens a quote that does not close at its end", n + 1);
                return Err(TABLE_ROW.finding(cause, CLOSE_QUOTE).on_line(row.line));
            };
            rest = after.strip_prefix(char::from(self.separator)).unwrap_or(after);
        }
        if !rest.is_empty() {
            self.ends_in_crlf = rest.starts_with("\r\n");
        }
        Ok(&self.text[self.last.0..self.text.len() - rest.len()])
    }

    /// TSV comes in two kinds: with quotes as CSV has them, and plain, where a quote is text.
    /// Refuses a row, read from `text`, that the plain kind would read in another way.
    fn check_not_plain(&self, row: &TableRow, text: &str, shape: Shape) -> Result<(), Finding> {
        let Shape { width, id } = shape;
        let is_row = |line: &str| {
            let cells = Vec::from_iter(line.split('\t'));
            cells.len() >= width && id.is_none_or(|at| !cells[at].trim().is_empty())
        };
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let cause = match self.quotes {
            _ if self.separator != b'\t' => return Ok(()),
            _ if text.contains('\n') && lines.all(is_row) => format!(
                "lines {} to {} are one row if their quotes enclose a cell, and a row each if the quotes are text",
                row.line,
                row.line + count_lines(text.as_bytes())
            ),
            (Some(around), Some(inside)) => format!(
                "a quote is plain text on line {inside}, so those around a cell on line {around} may be text too"
            ),
            _ => return Ok(()),
        };
        Err(TABLE_ROW.finding(cause, SAVE_AS_CSV).on_line(row.line))
    }
}
