//! A workbook's sheet as a table. Each cell is the text of its value, whatever its format shows.
//!
//! A number has its fewest digits, as in `2` and `1e+21`. A date or time is ISO text, as in
//! `2024-02-29T13:04:05.25`, and so is a duration: `PT36H`. A formula needs a saved result.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Xlsx};
use csv::StringRecord;
use jiff::SignedDuration;
use jiff::civil::{Date, Time};

use super::advice::ONE_SHEET;
use super::contain::contain;
use super::document::MAX_DOCUMENT_BYTES;
use super::rules::{DAMAGED, SETTING, TABLE_HEADER, TABLE_ROW};
use super::sink::Sink;
use super::table::{self, Shape, Table, TableRow};
use super::{Header, MAX_FILE_BYTES, ReadOptions};
use crate::case::rules::LIMIT;
use crate::finding::list;
use crate::{Finding, Result, suggest};

/// A sheet's rows that are not empty, times its columns up to the last in use.
const MAX_CELLS: u64 = 50_000_000;
const MAX_SHEETS: usize = 100;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

fn damaged(why: String) -> Finding {
    let help = "open it in a spreadsheet, and save it as `.xlsx` without a password";
    DAMAGED.finding(format!("the file is not a whole xlsx workbook: {why}"), help)
}

fn too_large(what: &str) -> Finding {
    LIMIT.finding(format!("the workbook {what}"), "save the sheet as CSV")
}

/// A suite's workbook has `options`. In any other, sheets without the header are passed over.
pub(super) fn read(
    bytes: &[u8],
    header: &Header,
    options: Option<&ReadOptions>,
    sink: &mut Sink,
) -> Result<()> {
    let unpacked = measure(bytes)?;
    let mut workbook = contain(|| Xlsx::new(Cursor::new(bytes))).map_err(damaged)?;
    let name = choose_sheet(&mut workbook, header, options)?;
    let columns = options.map_or(&[][..], |options| &options.columns);
    let sheet = read_sheet(&mut workbook, &name, usize::MAX)?;
    table::read(|| vec![sheet.rows()], unpacked, header, columns, sink)
}

/// What the archive unpacks to. The crate would unpack it to any size, and skips its checksums.
fn measure(bytes: &[u8]) -> Result<usize, Finding> {
    let unpacked = contain(|| {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        if archive.decompressed_size().is_some_and(|size| size > MAX_DOCUMENT_BYTES.into()) {
            return Ok(u64::MAX);
        }
        (0..archive.len()).try_fold(0, |size, n| {
            let mut part = archive.by_index(n)?.take(MAX_DOCUMENT_BYTES + 1 - size);
            zip::result::ZipResult::Ok(size + std::io::copy(&mut part, &mut std::io::sink())?)
        })
    });
    match unpacked.map_err(damaged)? {
        size if size > MAX_DOCUMENT_BYTES => Err(too_large("unpacks to more than 256 MB")),
        size => Ok(size as usize),
    }
}

fn choose_sheet(
    workbook: &mut Workbook,
    header: &Header,
    options: Option<&ReadOptions>,
) -> Result<String, Finding> {
    /// Enough cells to hold a title and a header.
    const TOP: usize = 20_000;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
    if let Some(name) = options.and_then(|options| options.sheet.as_ref()) {
        let known = suggest(name, names.iter().map(String::as_str));
        let help = format!("correct the source's `sheet` ({known})");
        let unknown = SETTING.finding(format!("the workbook has no sheet `{name}`"), help);
        return names.contains(name).then(|| name.clone()).ok_or(unknown);
    }
    if let [only] = &names[..] {
        return Ok(only.clone());
    }
    if names.len() > MAX_SHEETS {
        return Err(LIMIT.finding("the workbook has more than 100 sheets", ONE_SHEET));
    }
    let (mut filled, mut headed) = (Vec::new(), Vec::new());
    for name in &names {
        let sheet = read_sheet(workbook, name, TOP)?;
        filled.extend(sheet.cells.first().map(|_| name));
        headed.extend(header.find(|| vec![sheet.rows()]).ok().map(|_| name));
    }
    match (&filled[..], &headed[..], options) {
        ([only], ..) | (_, [only], None) => Ok((*only).clone()),
        ([], ..) => names.first().cloned().ok_or_else(|| damaged("it has no sheet".to_owned())),
        _ => {
            let names = list(filled.iter()).unwrap_or_default();
            Err(TABLE_HEADER
                .finding(format!("the rows could be in any of the sheets {names}"), ONE_SHEET))
        }
    }
}

/// A cell that is not empty.
struct Cell<'a> {
    /// Its row and column, from 0.
    at: (u32, u32),
    /// Or else what it has in place of a value.
    text: Result<Cow<'a, str>, Box<str>>,
}

struct Sheet<'a> {
    /// Sorted.
    cells: Vec<Cell<'a>>,
    width: usize,
}

/// Reads the `most` first cells of the sheet `name`. Cells share their text with the workbook.
fn read_sheet<'w>(
    workbook: &'w mut Workbook,
    name: &str,
    most: usize,
) -> Result<Sheet<'w>, Finding> {
    let cells = contain(move || {
        let (mut reader, mut cells) = (workbook.worksheet_cells_reader(name)?, Vec::new());
        while cells.len() < most
            && let Some(cell) = reader.next_cell_with_formula_metadata()?
        {
            let text = text(cell.value, cell.formula.is_some());
            if !text.as_ref().is_ok_and(|text| text.is_empty()) {
                cells.push(Cell { at: cell.pos, text });
            }
        }
        Ok::<_, calamine::XlsxError>(cells)
    });
    let mut cells = cells.map_err(damaged)?;
    cells.sort_by_key(|cell| cell.at);
    if cells.array_windows().any(|[a, b]| a.at == b.at) {
        return Err(damaged("a cell stands twice".to_owned()));
    }
    let width = cells.iter().map(|cell| u64::from(cell.at.1) + 1).max().unwrap_or(0);
    if width * cells.chunk_by(|a, b| a.at.0 == b.at.0).count() as u64 > MAX_CELLS {
        return Err(too_large("has a sheet that spans more than 50,000,000 cells"));
    }
    let sizes = cells.iter().flat_map(|cell| &cell.text).map(|text| text.len() as u64);
    if sizes.sum::<u64>() > MAX_FILE_BYTES {
        return Err(too_large("has a sheet with more than 2 GiB of text"));
    }
    Ok(Sheet { cells, width: width as usize })
}

fn text(value: DataRef<'_>, is_formula: bool) -> Result<Cow<'_, str>, Box<str>> {
    Ok(match value {
        DataRef::Empty if is_formula => return Err("a formula that was never calculated".into()),
        DataRef::Error(error) => return Err(format!("the error {error}").into()),
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => text.into(),
        DataRef::String(text) | DataRef::DurationIso(text) => text.into(),
        DataRef::DateTimeIso(text) => text.trim_end_matches("T00:00:00").to_owned().into(),
        DataRef::Bool(is_true) => if is_true { "TRUE" } else { "FALSE" }.into(),
        DataRef::Int(number) => number.to_string().into(),
        DataRef::Float(number) => ryu_js::Buffer::new().format(number).to_owned().into(),
        DataRef::DateTime(time) => iso(&time).ok_or("a date that no calendar has")?.into(),
    })
}

/// A spreadsheet counts days. Less than one is a time alone, and a whole number a date alone.
fn iso(time: &ExcelDateTime) -> Option<String> {
    const DAYS_TO_YEAR_10000: f64 = 2_958_466.0;
    let days = time.as_f64();
    if time.is_duration() {
        return Some(SignedDuration::from_millis((days * 86_400_000.0).round() as i64).to_string());
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let clock =
        Time::new(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000).ok()?;
    if (0.0..1.0).contains(&days) {
        return Some(clock.to_string());
    }
    let date = Date::new(year as i16, month as i8, day as i8).ok();
    let date = date.filter(|_| (1.0..DAYS_TO_YEAR_10000).contains(&days))?;
    Some(if clock == Time::midnight() { date.to_string() } else { format!("{date}T{clock}") })
}

impl Sheet<'_> {
    fn rows(&self) -> SheetRows<'_> {
        SheetRows { last: &[], rest: &self.cells, width: self.width }
    }
}

struct SheetRows<'a> {
    last: &'a [Cell<'a>],
    rest: &'a [Cell<'a>],
    width: usize,
}

impl Table for SheetRows<'_> {
    fn next(&mut self) -> Result<Option<TableRow>, Finding> {
        let Some(row) = self.rest.chunk_by(|a, b| a.at.0 == b.at.0).next() else { return Ok(None) };
        (self.last, self.rest) = (row, &self.rest[row.len()..]);
        let line = row[0].at.0.saturating_add(1);
        let mut texts = vec![""; self.width];
        row.iter().for_each(|cell| texts[cell.at.1 as usize] = cell.text.as_deref().unwrap_or("#"));
        if texts.iter().map(|text| text.len()).sum::<usize>() > crate::case::MAX_CASE_BYTES {
            return Err(super::case_too_large(line));
        }
        Ok(Some(TableRow { line, cells: StringRecord::from(texts) }))
    }

    fn check(&mut self, row: &TableRow, _: Option<Shape>) -> Result<(), Finding> {
        let fault = self.last.iter().find_map(|cell| Some((cell.at.1, cell.text.as_ref().err()?)));
        let Some((column, what)) = fault else { return Ok(()) };
        let cause = format!("the cell {}{} holds {what}", letters(column), row.line);
        let help = "open the workbook, give the cell a value, and save it; text that starts with `=` needs a `'` before it";
        Err(TABLE_ROW.finding(cause, help).on_line(row.line))
    }

    fn cell_text<'c>(&self, cell: &'c str) -> Cow<'c, str> {
        cell.into()
    }
}

/// A column's name: `A` for 0, `AA` for 26.
fn letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
