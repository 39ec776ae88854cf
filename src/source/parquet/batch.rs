//! Decodes a row group's columns, some rows at a time.

use std::ops::Range;

use parquet::basic::Encoding;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::errors::ParquetError;

use super::damaged;
use super::footer::{File, total};
use super::pages::Pages;
use crate::Finding;
use crate::source::contain::contain;

/// A batch has at most this many rows, and about this many bytes and values.
const ROWS: u64 = 1024;
const BYTES: u64 = 1 << 19;
const VALUES: u64 = 1 << 15;

/// A column's values that are not null.
pub(super) enum Values {
    Bool(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
}

impl Values {
    pub fn byte_arrays(&self) -> &[ByteArray] {
        if let Self::Bytes(values) = self { values } else { &[] }
    }
}

/// A column's entries in one batch: one for each value, null and empty list.
pub(super) struct Entries {
    pub count: usize,
    /// How many of the optional and repeated fields on its path each entry has. Empty for none.
    pub definitions: Vec<i16>,
    /// At which of the repeated fields on its path each entry starts a new item. 0 starts a row.
    pub repetitions: Vec<i16>,
    pub values: Values,
}

pub(super) struct Batch {
    pub lines: Range<u32>,
    pub columns: Vec<Entries>,
    /// About the size of its rows as JSON, with binary values in full.
    pub bytes: u64,
}

/// The batches of some columns of a row group. There is none after an error.
pub(super) struct Batches<'a> {
    file: &'a File,
    group: usize,
    columns: &'a [usize],
    /// Opened for the first batch.
    readers: Vec<ColumnReader>,
    lines: Range<u32>,
    rows_each: u32,
}

impl<'a> Batches<'a> {
    pub fn new(file: &'a File, group: usize, columns: &'a [usize]) -> Self {
        let lines = file.first_lines[group]..file.first_lines[group + 1];
        let chunks = file.metadata.row_group(group).columns();
        let rows_for = |wanted: u64, all: u64| wanted * lines.len() as u64 / all.max(1);
        let by_bytes = rows_for(BYTES, total(chunks.iter().map(|chunk| chunk.uncompressed_size())));
        let by_values = rows_for(VALUES, total(chunks.iter().map(|chunk| chunk.num_values())));
        // In this encoding each value is a copy, and may be as large as its page.
        let mut encodings = chunks.iter().flat_map(|chunk| chunk.encodings());
        let most = if encodings.any(|used| used == Encoding::DELTA_BYTE_ARRAY) { 16 } else { ROWS };
        let rows_each = by_bytes.min(by_values).clamp(1, most) as u32;
        Self { file, group, columns, readers: Vec::new(), lines, rows_each }
    }

    fn read(&mut self, lines: Range<u32>) -> Result<Batch, Finding> {
        let group = self.file.metadata.row_group(self.group);
        let mut batch = Batch { lines, columns: Vec::new(), bytes: 0 };
        for (n, &number) in self.columns.iter().enumerate() {
            let column = &self.file.schema.columns[number];
            let entries = contain(|| {
                if self.readers.len() == n {
                    let chunk = group.column(number);
                    let pages = Pages::new(self.file, chunk, group.num_rows() as usize)?;
                    self.readers.push(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)));
                }
                let entries = entries(&mut self.readers[n], batch.lines.len())?;
                match self.lines.is_empty() && self::entries(&mut self.readers[n], 1).is_ok() {
                    true => Err(ParquetError::General("it has more rows than it says".into())),
                    false => Ok(entries),
                }
            });
            let entries = entries
                .map_err(|why| damaged(format!("in the column `{}`, {why}", column.path)))?;
            let values = entries.values.byte_arrays().iter().map(|value| value.len() as u64);
            batch.bytes += values.sum::<u64>() + (entries.count * (column.path.len() + 4)) as u64;
            batch.columns.push(entries);
        }
        Ok(batch)
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch, Finding>;

    fn next(&mut self) -> Option<Self::Item> {
        let lines = self.lines.start..self.lines.end.min(self.lines.start + self.rows_each);
        self.lines.start = lines.end;
        let batch = (!lines.is_empty()).then(|| self.read(lines))?;
        if batch.is_err() {
            self.lines.start = self.lines.end;
        }
        Some(batch)
    }
}

fn entries(reader: &mut ColumnReader, rows: usize) -> Result<Entries, ParquetError> {
    match reader {
        ColumnReader::BoolColumnReader(reader) => typed(reader, rows, Values::Bool),
        ColumnReader::Int32ColumnReader(reader) => typed(reader, rows, Values::Int32),
        ColumnReader::Int64ColumnReader(reader) => typed(reader, rows, Values::Int64),
        ColumnReader::Int96ColumnReader(reader) => typed(reader, rows, Values::Int96),
        ColumnReader::FloatColumnReader(reader) => typed(reader, rows, Values::Float),
        ColumnReader::DoubleColumnReader(reader) => typed(reader, rows, Values::Double),
        ColumnReader::ByteArrayColumnReader(reader) => typed(reader, rows, Values::Bytes),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => typed(reader, rows, |values| {
            Values::Bytes(values.into_iter().map(Into::into).collect())
        }),
    }
}

fn typed<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    wrap: impl FnOnce(Vec<T::T>) -> Values,
) -> Result<Entries, ParquetError> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (read, _, count) =
        reader.read_records(rows, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
    if read != rows {
        return Err(ParquetError::General("rows are missing".into()));
    }
    Ok(Entries { count, definitions, repetitions, values: wrap(values) })
}
