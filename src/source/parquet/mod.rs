//! Parquet, into the values that the same data has as JSONL. A row's line is its number.
//!
//! One core at a time decodes a row group's next batch, column by column, while the others
//! make rows of the batches before it.

mod assemble;
mod batch;
mod delta;
mod footer;
mod pages;
mod scalar;
mod schema;

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use self::assemble::Assembler;
use self::batch::{Batch, Batches};
use self::footer::File;
use self::scalar::Kind;
use super::rules::DAMAGED;
use super::sink::Gathering;
use super::text::Blocks;
use super::{Header, INDEX_FIELD, MAX_FILE_BYTES};
use crate::case::rules::LIMIT;
use crate::case::{Digest, Node};
use crate::{Finding, Result};

/// The column in which pandas stores an index that has no name.
const FRAME_INDEX: &str = "__index_level_0__";

fn damaged(why: impl AsRef<str>) -> Finding {
    let why = why.as_ref().replace("Parquet error: ", "").replace("External: ", "");
    DAMAGED.finding(format!("the file is not whole Parquet: {why}"), "fetch or export it again")
}

fn too_large(what: &str) -> Finding {
    LIMIT.finding(format!("the file {what}"), "split it into several files")
}

fn unpacks_too_far() -> Finding {
    too_large("unpacks to more than 2 GiB")
}

/// Returns whether a row has a binary value.
pub(super) fn read(bytes: Vec<u8>, header: &Header, gathering: &Gathering) -> Result<bool> {
    let file = File::open(bytes)?;
    let (meter, has_binary) = (Meter::new(&file), AtomicBool::new(false));
    let has_index =
        file.schema.has_integer(FRAME_INDEX) && !header.columns.iter().any(|it| it == FRAME_INDEX);
    let make_rows = |batch: Result<Batch, Finding>| -> Result<()> {
        let batch = batch?;
        meter.count(&batch)?;
        let (mut assembler, mut failure) = (Assembler::new(&file.schema, &batch), None);
        let mut rows = batch.lines.clone().map_while(|line| {
            let row = assembler.next(line).map_err(|finding| failure = Some(finding)).ok()?;
            Some(row.map(|row| if has_index { with_index(row, header) } else { row }))
        });
        gathering.add(batch.lines.start, &mut rows);
        failure.map_or(gathering.go_on(), |finding| Err(finding.into()))?;
        has_binary.fetch_or(assembler.finish()?, Relaxed);
        Ok(())
    };
    let columns = Vec::from_iter(0..file.schema.columns.len());
    let groups = (0..file.metadata.num_row_groups()).into_par_iter();
    let batches = groups.flat_map(|group| Batches::new(&file, group, &columns).par_bridge());
    batches.try_for_each(make_rows).inspect_err(|_| gathering.forget_items())?;
    Ok(has_binary.into_inner())
}

fn with_index(mut row: Node, header: &Header) -> Node {
    if let Some(index) = row.remove(FRAME_INDEX)
        && header.wants_index()
        && row.get(INDEX_FIELD).is_none()
    {
        row.set(INDEX_FIELD, index);
    }
    row
}

/// A dictionary lets a small file repeat a large value without end. Once the rows outgrow their
/// pages, the whole file is measured, so that it is refused before much of it is kept.
struct Meter<'a> {
    file: &'a File,
    bytes: AtomicU64,
    verdict: OnceLock<Result<(), Finding>>,
}

impl<'a> Meter<'a> {
    const SLACK: u64 = 64_000_000;

    fn new(file: &'a File) -> Self {
        Self { file, bytes: AtomicU64::new(0), verdict: OnceLock::new() }
    }

    fn count(&self, batch: &Batch) -> Result<(), Finding> {
        let pages = self.file.bytes.len() as u64 + self.file.unpacked.load(Relaxed);
        let trusted = (2 * pages + Self::SLACK).min(MAX_FILE_BYTES);
        if self.bytes.fetch_add(batch.bytes, Relaxed) + batch.bytes <= trusted {
            return Ok(());
        }
        let columns = Vec::from_iter(0..self.file.schema.columns.len());
        let measure = || each_batch(self.file, &columns, &mut |_| ControlFlow::Continue(()));
        self.verdict.get_or_init(measure).clone()
    }
}

/// Visits the values of `columns` in order, on this thread alone.
fn each_batch(
    file: &File,
    columns: &[usize],
    visit: &mut dyn FnMut(&Batch) -> ControlFlow<()>,
) -> Result<(), Finding> {
    let (file, mut bytes) = (file.afresh(), 0);
    for batch in
        (0..file.metadata.num_row_groups()).flat_map(|group| Batches::new(&file, group, columns))
    {
        let batch = batch?;
        bytes += batch.bytes;
        if bytes > MAX_FILE_BYTES {
            return Err(unpacks_too_far());
        }
        if visit(&batch).is_break() {
            break;
        }
    }
    Ok(())
}

/// Visits each binary value of the Parquet file `name`, with its digest, until `visit` breaks.
pub fn binary_values(
    name: &str,
    input: impl Read + Send,
    mut visit: impl FnMut(Digest, &[u8]) -> ControlFlow<()>,
) -> Result<()> {
    let read = || -> Result<()> {
        let file = File::open(Blocks::raw(name, Box::new(input))?.bytes()?)?;
        let is_binary = |n: &usize| file.schema.columns[*n].kind == Kind::Binary;
        let columns = Vec::from_iter((0..file.schema.columns.len()).filter(is_binary));
        Ok(each_batch(&file, &columns, &mut |batch| {
            let mut values = batch.columns.iter().flat_map(|column| column.values.byte_arrays());
            values.try_for_each(|value| visit(Digest::of(value.data()), value.data()))
        })?)
    };
    read().map_err(|error| error.in_file(name))
}
