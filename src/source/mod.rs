//! Users' files into values with positions, in each format that `docs/formats.md` lists.

mod advice;
mod clutter;
mod comment;
mod contain;
mod delimited;
mod document;
mod faults;
mod files;
mod header;
mod json;
mod options;
mod parquet;
pub mod paths;
mod pattern;
mod row_texts;
pub mod rules;
mod search;
mod sink;
mod stored;
mod table;
mod text;
mod toml;
mod xlsx;
pub mod yaml;
mod yaml_error;
mod yaml_scalar;

use std::io::Read;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;

pub use clutter::{clutter_ignore_file, is_clutter};
pub use comment::Comment;
pub use document::CONTEXT_FIELD;
pub use files::{Disk, Entry, EntryKind, Files, Reader};
pub(crate) use files::{is_executable, larger_than};
pub use header::{Header, INDEX_FIELD};
pub(crate) use json::case_too_large;
pub use options::{FileFormat, ReadOptions, TextEncoding};
pub use parquet::binary_values;
pub use pattern::{Parts, Pattern, from_each_word};
pub use row_texts::{RowText, row_texts};
pub(crate) use search::search;
pub use search::{Found, MAX_PATHS, Wanted};
pub use stored::{MAX_POINTER_BYTES, StoredFile, stored_bytes};
pub(crate) use text::file_too_large;
pub use text::{MAX_FILE_BYTES, read_text};

use self::document::MAX_DOCUMENT_BYTES;
use self::sink::{Gathering, Items, Sink, Store};
use self::text::Blocks;
use crate::case::{MAX_CASE_BYTES, Node, ScalarKind};
use crate::{Error, Finding, IoContext, Result};

/// A file's findings stop after this many causes. One that is wrong throughout needs no more.
pub(crate) const MAX_FINDINGS: usize = 1000;

static NO_OPTIONS: LazyLock<ReadOptions> = LazyLock::new(ReadOptions::default);

/// What was made of a file's rows, in their order, and what was wrong with the others.
#[derive(Debug, Clone)]
pub struct Rows<T> {
    pub items: Vec<T>,
    pub findings: Vec<Finding>,
    /// In YAML, each comment that may have been meant as the rest of a value.
    pub comments: Vec<Comment>,
    /// Whether a row names a binary value by its digest, so that only the file has its bytes.
    pub has_binary: bool,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { items: Vec::new(), findings: Vec::new(), comments: Vec::new(), has_binary: false }
    }
}

impl<T> Rows<T> {
    /// The items, if every row was sound.
    pub fn all(self) -> Result<Vec<T>> {
        if self.findings.is_empty() { Ok(self.items) } else { Err(Error::Broken(self.findings)) }
    }
}

/// Makes an item of each row of the file `name`, on all cores. A row is a mapping.
///
/// `header` says how to find a table's header. `make` judges a row, and reads no files.
pub fn read_rows<T: Send>(
    name: &str,
    input: impl Read + Send,
    header: &Header,
    make: impl Fn(Node) -> Result<T> + Sync,
) -> Result<Rows<T>> {
    read(name, Box::new(input), header, None, &make)
}

/// As [`read_rows`], for a file of a suite. A finding names the setting that would mend it.
pub fn read_rows_with<T: Send>(
    name: &str,
    input: impl Read + Send,
    header: &Header,
    options: &ReadOptions,
    make: impl Fn(Node) -> Result<T> + Sync,
) -> Result<Rows<T>> {
    read(name, Box::new(input), header, Some(options), &make)
}

fn read<T: Send>(
    name: &str,
    input: Reader,
    header: &Header,
    source: Option<&ReadOptions>,
    make: &(dyn Fn(Node) -> Result<T> + Sync),
) -> Result<Rows<T>> {
    let items = Items::new(make);
    let Rows { findings, comments, has_binary, .. } =
        read_into(&items, name, input, header, source)?;
    Ok(Rows { items: items.in_order(), findings, comments, has_binary })
}

fn read_into(
    store: &dyn Store,
    name: &str,
    input: Reader,
    header: &Header,
    source: Option<&ReadOptions>,
) -> Result<Rows<()>> {
    let options = source.unwrap_or(&NO_OPTIONS);
    let is_whole = options.format.or(FileFormat::of(name)).is_some_and(FileFormat::is_document)
        && !options.is_nested();
    let (gathering, mut rows, mut rows_setting) = (Gathering::new(store), Rows::default(), None);
    let outcome = gathering.with_sink(|sink| {
        let outcome = fill(name, input, header, source, sink, &mut rows);
        rows_setting = sink.only_row().filter(|_| is_whole).and_then(document::rows_setting);
        outcome
    });
    rows.findings = gathering.into_findings();
    match outcome {
        Ok(()) => {}
        Err(Error::Broken(findings)) => rows.findings.extend(findings),
        Err(unable) => return Err(unable.in_file(name)),
    }
    for finding in &mut rows.findings {
        finding.file.get_or_insert_with(|| name.into());
        if source.is_some() {
            advice::name_setting(finding, rows_setting.as_deref());
        }
    }
    rows.findings.sort_by_key(|finding| finding.line.unwrap_or(u32::MAX));
    Ok(rows)
}

/// Hands the rows to `sink`, and notes in `rows` what concerns the whole file.
fn fill(
    name: &str,
    input: Reader,
    header: &Header,
    source: Option<&ReadOptions>,
    sink: &mut Sink,
    rows: &mut Rows<()>,
) -> Result<()> {
    let options = source.unwrap_or(&NO_OPTIONS);
    let unknown = || rules::UNKNOWN_FILE.finding("this is not a case file", advice::SAVE_AS_KNOWN);
    let format = options.format.or(FileFormat::of(name)).ok_or_else(unknown)?;
    options.check(format)?;
    let input = match format.is_text() {
        true => Blocks::new(name, input, options.encoding)?,
        false => Blocks::raw(name, input)?,
    };
    match format {
        FileFormat::Parquet => {
            rows.has_binary = parquet::read(input.bytes()?, header, sink.gathering)?
        }
        FileFormat::Xlsx => {
            xlsx::read(&input.at_most(MAX_DOCUMENT_BYTES).bytes()?, header, source, sink)?
        }
        FileFormat::JsonLines => json::read_lines(input, sink.gathering)?,
        FileFormat::Json if !options.is_nested() => json::read_stream(input, sink)?,
        FileFormat::Yaml if !options.is_nested() => {
            rows.comments = yaml::rows(&input.whole()?, &mut |row| sink.add(row))?
        }
        FileFormat::Csv | FileFormat::Tsv => {
            delimited::read(input.whole()?, format, header, options, sink)?
        }
        FileFormat::Json | FileFormat::Yaml | FileFormat::Toml => {
            let limit =
                if format == FileFormat::Toml { toml::MAX_BYTES } else { MAX_DOCUMENT_BYTES };
            let text = input.at_most(limit).whole()?;
            if !text.trim().is_empty() {
                let (file, comments) = parse_document(format, &text)?;
                rows.comments = comments;
                document::read(file, text.len(), options, sink)?;
            }
        }
    }
    Ok(())
}

/// The one value of a JSON, YAML or TOML file, and the comments that may have cut a value short.
pub(crate) fn parse_document(format: FileFormat, text: &str) -> Result<(Node, Vec<Comment>)> {
    Ok(match format {
        FileFormat::Json => (crate::case::json::parse(text, 1)?, Vec::new()),
        FileFormat::Yaml => yaml::document(text)?,
        _ => (toml::parse(text)?, Vec::new()),
    })
}

/// Opens the file at `path`, which messages call `name`.
pub fn open(path: impl AsRef<std::path::Path>, name: &str) -> Result<std::fs::File> {
    std::fs::File::open(path).doing(format_args!("read {name}"))
}

/// The text of a YAML file of settings, whose values will all be in memory at once.
pub fn settings_text(name: &str, input: impl Read) -> Result<String> {
    let (mut input, mut bytes) = (input.take(MAX_CASE_BYTES as u64 + 1), Vec::new());
    if input.read_to_end(&mut bytes).doing(format_args!("read {name}"))? > MAX_CASE_BYTES {
        let cause = format!("the file is larger than {} MB", MAX_CASE_BYTES / 1_000_000);
        let finding = crate::case::rules::LIMIT.finding(cause, "restore or shorten it");
        return Err(finding.in_file(name).into());
    }
    read_text(name, &bytes[..])
}

/// Reads a YAML file of settings, such as `caselock.yaml`.
pub fn read_settings<T: DeserializeOwned>(name: &str, input: impl Read) -> Result<T> {
    let text = settings_text(name, input)?;
    // serde_yaml has no budget for aliases and lets some duplicate keys pass. Our reader goes first.
    yaml::parse_settings(&text).map_err(|finding| finding.in_file(name))?;
    serde_yaml::from_str(&text).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |at| (at.line(), at.column()));
        let finding = match in_quotes::<T>(&text, &error) {
            Some(cause) => rules::SETTING.finding(cause, "remove the quotes"),
            None => rules::SETTING.finding(
                without_position(&error, line, column),
                "mend this setting; docs/configuration.md lists them all",
            ),
        };
        finding.in_file(name).on_line(line as u32).into()
    })
}

/// A parser's message, less the position at its end, if it gives that.
pub fn without_position(error: &impl ToString, line: usize, column: usize) -> String {
    error.to_string().trim_end_matches(&format!(" at line {line} column {column}")).to_owned()
}

/// The cause, if the value that `error` points to would be taken without its quotes.
fn in_quotes<T: DeserializeOwned>(text: &str, error: &serde_yaml::Error) -> Option<String> {
    let (before, rest) = text.split_at_checked(error.location()?.index())?;
    let (value, after) = rest.strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
    let what = match yaml::plain_kind(value) {
        ScalarKind::Number => "number",
        ScalarKind::Bool => "boolean",
        _ => return None,
    };
    let bare = serde_yaml::from_str::<T>(&[before, value, after].concat());
    if bare.is_err_and(|next| next.location().is_some_and(|at| at.index() == before.len())) {
        return None;
    }
    let key = before.split_whitespace().next_back().filter(|word| word.ends_with(':'));
    let key = key.map_or(String::new(), |key| format!("{} ", key.trim_start_matches('{')));
    Some(format!("{key}the {what} `{value}` is in quotes, which make it text"))
}
