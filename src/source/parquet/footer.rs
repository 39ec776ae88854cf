//! A Parquet file's footer, held to the limits before any page is read.
//!
//! A file is `PAR1`, its pages, the footer in Thrift, the footer's length as 4 bytes, and `PAR1`.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
};

use super::delta::varint;
use super::schema::Schema;
use super::{damaged, too_large, unpacks_too_far};
use crate::source::MAX_FILE_BYTES;
use crate::source::contain::contain;
use crate::source::rules::DAMAGED;
use crate::{Finding, IoContext, Result};

const MAX_FOOTER_BYTES: usize = 32_000_000;
const MAX_FIELDS: u64 = 10_000;
const MAX_ROWS: u64 = 10_000_000;
/// Nulls count too: a few bytes can stand for any number of them.
pub(super) const MAX_VALUES: u64 = 50_000_000;
/// The crate reads a schema by recursion, so this must hold [`MAX_FIELDS`] calls.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct File {
    pub bytes: Bytes,
    pub metadata: Arc<ParquetMetaData>,
    pub schema: Arc<Schema>,
    /// The number of each row group's first row, and last that of the row after the end.
    pub first_lines: Vec<u32>,
    /// What the pages that were read have unpacked to, whatever the footer says.
    pub unpacked: Arc<AtomicU64>,
}

impl File {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let footer = footer(&bytes)?;
        let (metadata, schema) = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || decode(footer)).doing("start a thread")?;
            Result::<_>::Ok(thread.join().expect("a panic of the crate is contained")?)
        })?;
        let first_lines = first_lines(&metadata)?;
        let (metadata, schema) = (Arc::new(metadata), Arc::new(schema));
        Ok(Self { bytes: bytes.into(), metadata, schema, first_lines, unpacked: Arc::default() })
    }

    /// The same file, for another pass over its pages.
    pub fn afresh(&self) -> Self {
        Self { unpacked: Arc::default(), ..self.clone() }
    }
}

fn footer(file: &[u8]) -> Result<&[u8], Finding> {
    if file.ends_with(b"PARE") {
        return Err(DAMAGED.finding("the file is encrypted", "export it without encryption"));
    }
    let inner = file.strip_prefix(b"PAR1").ok_or_else(|| damaged("it does not start as one"))?;
    let footer = inner.strip_suffix(b"PAR1").and_then(|inner| {
        let (before, length) = inner.split_last_chunk()?;
        before.get(before.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)
    });
    let footer = footer.ok_or_else(|| damaged("its end is missing"))?;
    if footer.len() > MAX_FOOTER_BYTES {
        return Err(too_large("has a footer of more than 32 MB"));
    }
    if field_count(footer).ok_or_else(|| damaged("its footer has no schema"))? > MAX_FIELDS {
        return Err(too_large("has a schema of more than 10,000 fields"));
    }
    Ok(footer)
}

/// A footer opens with its version (0x15 and a number), and then its schema (0x19 and a list).
/// A list's length is the upper half of its first byte, or follows where that is 15.
fn field_count(footer: &[u8]) -> Option<u64> {
    let mut rest = footer.strip_prefix(&[0x15])?;
    varint(&mut rest)?;
    let (list, mut rest) = rest.strip_prefix(&[0x19])?.split_first()?;
    if list >> 4 == 15 { varint(&mut rest) } else { Some(u64::from(list >> 4)) }
}

fn decode(footer: &[u8]) -> Result<(ParquetMetaData, Schema), Finding> {
    let descriptor = contain(|| ParquetMetaDataReader::decode_schema(footer)).map_err(damaged)?;
    let schema = Schema::of(&descriptor)?;
    let options = ParquetMetaDataOptions::new().with_schema(descriptor);
    let decode = || ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options));
    Ok((contain(decode).map_err(damaged)?, schema))
}

/// The sum of some counts, of which a negative one passes any limit.
pub(super) fn total(counts: impl Iterator<Item = i64>) -> u64 {
    counts.fold(0, |sum, count| sum.saturating_add(count as u64))
}

fn first_lines(metadata: &ParquetMetaData) -> Result<Vec<u32>, Finding> {
    let groups = metadata.row_groups();
    let chunks = || groups.iter().flat_map(|group| group.columns());
    let rows = total(groups.iter().map(|group| group.num_rows()));
    // Early writers left the file's own count at 0.
    let is_counted = [0, rows].contains(&(metadata.file_metadata().num_rows() as u64));
    let empty = groups.iter().filter(|group| group.num_rows() == 0);
    if !is_counted || empty.flat_map(|group| group.columns()).any(|chunk| chunk.num_values() != 0) {
        return Err(damaged("its row groups do not add up to its number of rows"));
    }
    if rows > MAX_ROWS {
        return Err(too_large("has more than 10,000,000 rows"));
    }
    if total(chunks().map(ColumnChunkMetaData::num_values)) > MAX_VALUES {
        return Err(too_large("has more than 50,000,000 values"));
    }
    if total(chunks().map(ColumnChunkMetaData::uncompressed_size)) > MAX_FILE_BYTES {
        return Err(unpacks_too_far());
    }
    if chunks().any(|chunk| chunk.file_path().is_some_and(|path| !path.is_empty())) {
        let cause = "the file only describes the rows of other Parquet files";
        return Err(DAMAGED.finding(cause, "read those instead"));
    }
    let ends = groups.iter().scan(1, |line, group| {
        *line += group.num_rows() as u32;
        Some(*line)
    });
    Ok([1].into_iter().chain(ends).collect())
}
