//! A file's bytes into text, in blocks.

use std::io::{BufReader, Cursor, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::{Reader, TextEncoding, advice, rules};
use crate::case::rules::LIMIT;
use crate::{Finding, IoContext, Result};

/// The most bytes in one file, after any gzip is undone.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// Reads the whole of the file `name`.
pub fn read_text(name: &str, input: impl Read + Send) -> Result<String> {
    Blocks::new(name, Box::new(input), None)
        .and_then(Blocks::whole)
        .map_err(|error| error.in_file(name))
}

pub(crate) fn file_too_large() -> Finding {
    LIMIT.finding("the file is larger than 2 GiB", "split it into several files")
}

pub(super) fn count_lines(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}

/// `bytes`, which start on `line`, as text.
pub(super) fn utf8(bytes: &[u8], line: u32) -> Result<&str, Finding> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| not_utf8(bytes, error.valid_up_to(), line))
}

fn not_utf8(bytes: &[u8], at: usize, line: u32) -> Finding {
    let cause = format!("the byte 0x{:02X} is not UTF-8", bytes[at]);
    rules::ENCODING.finding(cause, advice::SAVE_AS_UTF8).on_line(line + count_lines(&bytes[..at]))
}

/// Undoes gzip. A file that could unpack past the limit is measured first, so that a bomb is
/// refused before any of it is kept.
fn gunzip(mut input: Reader) -> Result<Reader<'static>> {
    const DEFLATE_BEST_RATIO: u64 = 1032;
    let mut packed = Vec::new();
    input.read_to_end(&mut packed).doing("read the file")?;
    if packed.len() as u64 * DEFLATE_BEST_RATIO > MAX_FILE_BYTES {
        let unpacked = MultiGzDecoder::new(&packed[..]).take(MAX_FILE_BYTES + 1);
        let mut unpacked = BufReader::with_capacity(Blocks::SIZE, unpacked);
        if blame(std::io::copy(&mut unpacked, &mut std::io::sink()))? > MAX_FILE_BYTES {
            return Err(file_too_large().into());
        }
    }
    Ok(Box::new(MultiGzDecoder::new(Cursor::new(packed))))
}

/// Tells a damaged file from a failure of the system.
fn blame<T>(read: std::io::Result<T>) -> Result<T> {
    use ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match read {
        Err(error) if matches!(error.kind(), InvalidInput | InvalidData | UnexpectedEof) => {
            let cause = format!("the file is not whole gzip: {error}");
            Err(rules::ENCODING.finding(cause, "fetch or compress it again").into())
        }
        other => other.doing("read the file"),
    }
}

/// A file's bytes without gzip or a byte order mark, and with another encoding turned into UTF-8.
pub(super) struct Blocks<'a> {
    input: Reader<'a>,
    total: u64,
    limit: u64,
}

impl<'a> Blocks<'a> {
    pub const SIZE: usize = 1 << 18;

    pub fn new(name: &str, input: Reader<'a>, encoding: Option<TextEncoding>) -> Result<Self> {
        let raw = Self::raw(name, input)?;
        if let Some(encoding) = encoding {
            return Self::raw("", Box::new(Cursor::new(decode(&raw.bytes()?, encoding)?)));
        }
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw.input);
        Ok(Self { input: Box::new(input), ..raw })
    }

    /// For bytes that are not text.
    pub fn raw(name: &str, input: Reader<'a>) -> Result<Self> {
        let gzip = name.to_ascii_lowercase().ends_with(".gz");
        let input = if gzip { gunzip(input)? } else { Box::new(BufReader::new(input)) };
        Ok(Self { input, total: 0, limit: MAX_FILE_BYTES })
    }

    /// Lowers the limit, for a file whose values will all be in memory at once.
    pub fn at_most(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Appends up to `size` bytes to `buffer`. False at the end of the file.
    pub fn fill(&mut self, buffer: &mut Vec<u8>, size: usize) -> Result<bool> {
        let count = blame(self.input.by_ref().take(size as u64).read_to_end(buffer))?;
        self.total += count as u64;
        crate::progress::advance(count);
        if self.total > MAX_FILE_BYTES {
            return Err(file_too_large().into());
        }
        if self.total > self.limit {
            let cause = format!("the file is larger than {} MB", self.limit / 1_000_000);
            return Err(LIMIT.finding(cause, "split it, or save its rows as JSONL").into());
        }
        Ok(count == size)
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(4096);
        while self.fill(&mut bytes, Self::SIZE)? {
            // Room that is never written to is free, and each move to more room is a copy.
            if bytes.capacity() - bytes.len() < Self::SIZE {
                bytes.reserve((7 * bytes.len()).min(1 << 27));
            }
        }
        Ok(bytes)
    }

    pub fn whole(self) -> Result<String> {
        String::from_utf8(self.bytes()?)
            .map_err(|error| not_utf8(error.as_bytes(), error.utf8_error().valid_up_to(), 1).into())
    }
}

/// A byte order mark overrules `encoding`.
fn decode(bytes: &[u8], encoding: TextEncoding) -> Result<String, Finding> {
    let (text, used, is_malformed) = encoding.0.decode(bytes);
    if !is_malformed {
        return Ok(text.into_owned());
    }
    let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
    let cause = format!("this line is not {}", used.name());
    let finding = rules::ENCODING.finding(cause, "correct the source's `encoding`");
    Err(finding.on_line(1 + count_lines(before.as_bytes())))
}
