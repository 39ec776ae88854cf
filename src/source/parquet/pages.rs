//! Unpacks a column's pages within the limits.
//!
//! The crate's codecs would unpack a page to any size. So it is told that the pages are not
//! compressed, and they are unpacked here on their way to its decoders.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::delta::skip_run;
use super::footer::{File, MAX_VALUES};
use crate::source::MAX_FILE_BYTES;

/// Some writers understate a column's size, so a page may always unpack to this.
const LEAST_ROOM: usize = 64_000_000;

pub(super) struct Pages {
    packed: SerializedPageReader<Bytes>,
    codec: Compression,
    /// The most bytes in one page.
    room: usize,
    /// How many more values the footer promises.
    values_left: u64,
    /// How many kinds of levels stand before a page's values.
    level_kinds: usize,
    unpacked: Arc<AtomicU64>,
}

fn fault(why: &str) -> ParquetError {
    ParquetError::General(why.to_owned())
}

impl Pages {
    pub fn new(file: &File, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        let plain = chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED);
        let bytes = Arc::new(file.bytes.clone());
        let column = chunk.column_descr();
        Ok(Self {
            packed: SerializedPageReader::new(bytes, &plain.build()?, rows, None)?,
            codec: chunk.compression(),
            room: (chunk.uncompressed_size() as usize).max(LEAST_ROOM),
            values_left: chunk.num_values() as u64,
            level_kinds: usize::from(column.max_rep_level() > 0)
                + usize::from(column.max_def_level() > 0),
            unpacked: file.unpacked.clone(),
        })
    }

    /// The first `plain` bytes of a page are not compressed.
    fn unpack(&self, page: &mut Bytes, plain: usize) -> Result<()> {
        let (levels, packed) =
            page.split_at_checked(plain).ok_or_else(|| fault("a page is cut short"))?;
        if self.codec == Compression::UNCOMPRESSED || packed.is_empty() {
            return Ok(());
        }
        let mut out = levels.to_vec();
        let is_whole = decompress(self.codec, packed, self.room, &mut out)?;
        if !is_whole || self.unpacked.fetch_add(out.len() as u64, Relaxed) > MAX_FILE_BYTES {
            return Err(fault("its pages unpack to more than its footer says"));
        }
        *page = out.into();
        Ok(())
    }

    /// Whether a page has no more values than the footer promises and its bytes can hold.
    fn is_plausible(&mut self, page: &Page) -> Option<()> {
        let (count, mut values) = (page.num_values(), &page.buffer()[..]);
        match page {
            Page::DictionaryPage { .. } => {
                return (u64::from(count) <= MAX_VALUES.min(8 * values.len() as u64)).then_some(());
            }
            Page::DataPageV2 { def_levels_byte_len: def, rep_levels_byte_len: rep, .. } => {
                values = values.get(*def as usize + *rep as usize..)?;
            }
            Page::DataPage { .. } => {}
        }
        self.values_left = self.values_left.checked_sub(count.into())?;
        let runs = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => return Some(()),
        };
        if let Page::DataPage { def_level_encoding, rep_level_encoding, .. } = page {
            for encoding in &[def_level_encoding, rep_level_encoding][..self.level_kinds] {
                let (length, rest) =
                    values.split_first_chunk().filter(|_| **encoding == Encoding::RLE)?;
                values = rest.get(u32::from_le_bytes(*length) as usize..)?;
            }
        }
        (0..runs).try_for_each(|_| {
            if values.is_empty() { Some(()) } else { skip_run(&mut values, count) }
        })
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.packed.get_next_page()? else { return Ok(None) };
        match &mut page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => self.unpack(buf, 0)?,
            Page::DataPageV2 { is_compressed: false, .. } => {}
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                self.unpack(buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)?;
            }
        }
        self.is_plausible(&page).ok_or_else(|| fault("a page claims more values than it has"))?;
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.packed.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.packed.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.packed.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// Appends what `packed` holds to `out`. False if that is more than `room`.
fn decompress(
    codec: Compression,
    packed: &[u8],
    room: usize,
    out: &mut Vec<u8>,
) -> io::Result<bool> {
    let start = out.len();
    let mut drain = |stream: &mut dyn Read| {
        stream.take((room + 1 - (out.len() - start)) as u64).read_to_end(out)?;
        io::Result::Ok(out.len() - start <= room)
    };
    match codec {
        Compression::GZIP(_) => drain(&mut flate2::bufread::MultiGzDecoder::new(packed)),
        Compression::BROTLI(_) => {
            drain(&mut brotli_decompressor::Decompressor::new(packed, 1 << 16))
        }
        Compression::ZSTD(_) => drain(&mut zstd::Decoder::with_buffer(packed)?),
        Compression::SNAPPY => {
            let length = snap::raw::decompress_len(packed)?;
            if length <= room {
                out.resize(start + length, 0);
                snap::raw::Decoder::new().decompress(packed, &mut out[start..])?;
            }
            Ok(length <= room)
        }
        Compression::LZ4 | Compression::LZ4_RAW => {
            let blocks = hadoop_blocks(packed).filter(|_| codec == Compression::LZ4);
            for block in blocks.unwrap_or(vec![packed]) {
                if !lz4_block(block, room - (out.len() - start), out)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        _ => Err(io::Error::other(format!("the compression {codec} is not read"))),
    }
}

/// Hadoop puts two sizes of 4 bytes before each block. Other writers of `LZ4` have a bare block.
fn hadoop_blocks(mut packed: &[u8]) -> Option<Vec<&[u8]>> {
    let mut blocks = Vec::new();
    while !packed.is_empty() {
        let length = u32::from_be_bytes(*packed.split_off(..8)?.last_chunk()?);
        blocks.push(packed.split_off(..length as usize)?);
    }
    Some(blocks)
}

/// A block does not say its size, so the room for it doubles until it fits.
fn lz4_block(block: &[u8], room: usize, out: &mut Vec<u8>) -> io::Result<bool> {
    use lz4_flex::block::{DecompressError, decompress_into};
    let (start, mut size) = (out.len(), room.min(4 * block.len() + 64));
    loop {
        out.resize(start + size, 0);
        match decompress_into(block, &mut out[start..]) {
            Ok(length) => {
                out.truncate(start + length);
                return Ok(true);
            }
            Err(DecompressError::OutputTooSmall { .. }) if size == room => return Ok(false),
            Err(DecompressError::OutputTooSmall { .. }) => size = room.min(2 * size),
            Err(error) => return Err(io::Error::other(error.to_string())),
        }
    }
}
