//! Where a long list of lines is cut into files.
//!
//! Cuts depend on the lines' keys and not on their positions, so an edit leaves the other shards
//! the same git blobs.

use std::ops::Range;

use super::read::CASES;
use crate::case::Digest;
pub use crate::stored_format::is_shard;
use crate::{StoredFormat, parallel};

/// No file of a release is larger. Forges warn from here on.
pub const MAX_FILE_BYTES: u64 = 50_000_000;
/// Cases up to this size stay one file, which is the easiest to load.
const MAX_UNCUT_CASES_BYTES: u64 = 8_000_000;
/// A shard has at least this size. From there on, one of this many bytes brings a cut.
const HALF_SHARD_BYTES: u32 = 1 << 18;

/// The files that `items` are stored in, each with its share. `describe` gives an item's ID, or
/// what else names it, and the length of its line, without the line end.
pub fn cut<T: Sync>(
    format: StoredFormat,
    stem: &str,
    items: &[T],
    describe: impl Fn(&T) -> (&str, usize) + Sync,
) -> Vec<(String, Range<usize>)> {
    let (max_uncut, min_shard) = match format {
        StoredFormat::V1 => (MAX_FILE_BYTES, 0),
        StoredFormat::V2 if stem == CASES => (MAX_UNCUT_CASES_BYTES, HALF_SHARD_BYTES.into()),
        StoredFormat::V2 => (0, HALF_SHARD_BYTES.into()),
    };
    let may_end_shard = |key: &str, len: u32| {
        let start = u32::from_be_bytes(Digest::of(key).bytes().as_chunks().0[0]);
        match format {
            StoredFormat::V1 => start.leading_zeros() >= 13,
            StoredFormat::V2 => start % HALF_SHARD_BYTES < len,
        }
    };
    let lines = parallel::map(items, |item| {
        let (key, len) = describe(item);
        (key, len as u32 + 1)
    });
    let (mut starts, mut size) = (vec![0], 0);
    if lines.iter().map(|(_, len)| u64::from(*len)).sum::<u64>() > max_uncut {
        let ends = parallel::map(&lines, |&(key, len)| may_end_shard(key, len));
        for (at, &(_, len)) in lines.iter().enumerate() {
            let len = u64::from(len);
            if at > 0 && (ends[at - 1] && size >= min_shard || size + len > MAX_FILE_BYTES) {
                starts.push(at);
                size = 0;
            }
            size += len;
        }
    }
    starts.push(items.len());
    let name = |n: usize| match starts.len() {
        2 => format!("{stem}.jsonl"),
        _ => format!("{stem}-{n:05}.jsonl"),
    };
    let filled = starts.array_windows().filter(|[start, end]| start < end);
    (1..).zip(filled).map(|(n, &[start, end])| (name(n), start..end)).collect()
}
