//! A first reading of a file whose settings are not known, into what the guesses need of its rows.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use compact_str::CompactString;

use super::{nesting, words};
use crate::case::Node;
use crate::source::{self, FileFormat, Files, Header, INDEX_FIELD, Parts, ReadOptions, Rows};
use crate::suite::sources::open_rows;
use crate::{Finding, Result};

/// A longer text is neither an ID nor a path.
const MAX_KEPT_BYTES: usize = 256;
/// A longer cell in the first row is data, and not a column's name.
const MAX_COLUMN_NAME_CHARS: usize = 48;

/// What is kept of one field's value.
#[derive(Clone)]
pub struct Cell {
    pub hash: u64,
    pub size: usize,
    pub is_blank: bool,
    pub is_scalar: bool,
    /// Whether it is a mapping from several keys to numbers.
    pub has_scores: bool,
    /// The value or its items, where those are short scalars.
    pub texts: Vec<CompactString>,
}

impl Cell {
    fn of(node: &Node) -> Result<Self> {
        let json = node.to_json()?;
        // As IDs, `1` and `"1"` are the same.
        let (value, mut hasher) = (node.as_text().unwrap_or(&json), DefaultHasher::new());
        value.hash(&mut hasher);
        let texts = node.one_or_many().iter().filter_map(Node::as_text);
        let is_number = |node: &Node| node.as_text().is_some_and(|it| it.parse::<f64>().is_ok());
        let members = node.members();
        Ok(Self {
            has_scores: members.len() > 1 && members.iter().all(|it| is_number(&it.node)),
            hash: hasher.finish(),
            size: value.len(),
            is_blank: node.is_blank(),
            is_scalar: node.as_text().is_some(),
            texts: texts.filter(|text| text.len() <= MAX_KEPT_BYTES).map(Into::into).collect(),
        })
    }

    /// The value, if it is one short scalar.
    pub fn text(&self) -> Option<&str> {
        self.texts.first().filter(|_| self.is_scalar).map(CompactString::as_str)
    }
}

pub type Row = BTreeMap<CompactString, Cell>;

/// `row`, with the named parts of its path.
pub fn with_parts(mut row: Row, parts: &Parts) -> Row {
    let cell = |text: &str| Cell::of(&Node::text(1, text)).expect("any text can be written");
    row.extend(parts.iter().map(|(name, text)| (name.into(), cell(text))));
    row
}

/// The fields that any of `rows` has.
pub fn fields_of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> BTreeSet<&'a str> {
    let mut fields = BTreeSet::new();
    // Collecting would first hold every row's names at once.
    fields.extend(rows.into_iter().flat_map(Row::keys).map(CompactString::as_str));
    fields
}

/// A file in a format that holds rows.
pub struct RowFile {
    pub path: String,
    pub options: ReadOptions,
    /// Those that are sound.
    pub rows: Vec<Row>,
    pub fields: BTreeSet<String>,
    pub faults: Vec<Finding>,
}

impl RowFile {
    /// Reads `path` in the first way that fits it. If none does, the faults are those of the plainest.
    pub fn read(files: &dyn Files, path: &str, format: FileFormat) -> Self {
        let header = Header { keeps_index: true, ..Header::default() };
        let plain = Self::read_as(files, path, &header, ReadOptions::default());
        let other = if plain.faults.iter().any(|fault| fault.rule == source::rules::ENCODING.id) {
            Self::read_names(files, &plain, &header)
        } else if format.is_table() && !(plain.has_header() && plain.names_known_field()) {
            Self::read_table(files, &plain, format)
        } else if format.is_document() && plain.rows.len() <= 1 {
            let options = document(files, path).and_then(|whole| nesting::options(&whole));
            options.map(|options| Self::read_as(files, path, &header, options))
        } else {
            None
        };
        other.unwrap_or(plain)
    }

    /// Reads the lists under the file's keys as its rows, if it has nothing else.
    pub fn read_lists(&mut self, files: &dyn Files) {
        if let Some(options) = document(files, &self.path).and_then(|it| nesting::lists(&it)) {
            *self = Self::read_as(files, &self.path, &Header::default(), options);
        }
    }

    /// For a file whose encoding only the user can tell. Names in ASCII are the same in most, so
    /// the fields can be guessed meanwhile.
    fn read_names(files: &dyn Files, plain: &Self, header: &Header) -> Option<Self> {
        let encoding = "windows-1252".to_owned().try_into().ok();
        let options = ReadOptions { encoding, ..ReadOptions::default() };
        let file = Self::read_as(files, &plain.path, header, options);
        let is_legible = file.names_known_field() && file.fields.iter().all(|it| it.is_ascii());
        let faults = plain.faults.clone();
        is_legible.then(|| Self { options: ReadOptions::default(), faults, ..file })
    }

    fn read_as(files: &dyn Files, path: &str, header: &Header, options: ReadOptions) -> Self {
        let summary = |row: Node| {
            let members = row.members().iter();
            // What surrounds the rows is the same for many of them, and may be large.
            let own = members.filter(|member| member.key != source::CONTEXT_FIELD);
            own.map(|member| Ok((member.key.clone(), Cell::of(&member.node)?))).collect()
        };
        let read = open_rows(files, path)
            .and_then(|input| source::read_rows_with(path, input, header, &options, summary));
        let Rows { items: rows, findings: faults, .. } = read.unwrap_or_else(|error| Rows {
            findings: error.findings().to_vec(),
            ..Rows::default()
        });
        let fields = fields_of(&rows).into_iter().map(str::to_owned).collect();
        Self { path: path.to_owned(), options, rows, fields, faults }
    }

    /// For a table with a title, with quotes that are plain text, or without a header.
    fn read_table(files: &dyn Files, plain: &Self, format: FileFormat) -> Option<Self> {
        let path = plain.path.as_str();
        let known = [words::ID, words::INPUT].concat().into_iter().flat_map(|name| {
            [name.to_owned(), name.to_uppercase(), name[..1].to_uppercase() + &name[1..]]
        });
        let known = Header { keeps_index: true, ..Header::exact(known) };
        let first_row = &Header { keeps_index: true, ..Header::default() };
        let below_title = &Header { has_title: true, ..first_row.clone() };
        let quotings = if format == FileFormat::Tsv { &[None, Some(false)][..] } else { &[None] };
        let read = |header: &Header, columns: &[String], quotes: Option<bool>| {
            let options = ReadOptions { columns: columns.into(), quotes, ..ReadOptions::default() };
            Self::read_as(files, path, header, options)
        };
        let ways = quotings.iter().flat_map(|&quotes| [(&known, quotes), (first_row, quotes)]);
        let mut with_header = ways.map(|(header, quotes)| read(header, &[], quotes));
        // Only a usual name shows that the rows above it are a title, and no cases with empty cells.
        let titled = quotings.iter().map(|&quotes| read(below_title, &[], quotes));
        let mut titled = titled.filter(Self::names_known_field);
        let found = with_header.find(Self::has_header);
        found.or_else(|| titled.find(Self::has_header)).or_else(|| {
            let width = first_width(files, path, format).unwrap_or(plain.fields.len());
            let columns = Vec::from_iter((1..=width).map(|n| format!("column_{n}")));
            let mut without = quotings.iter().map(|&quotes| read(first_row, &columns, quotes));
            without.find(|file| file.faults.is_empty()).filter(|file| !file.starts_with_names())
        })
    }

    /// Whether a table was read without a fault, under names that are not themselves data.
    fn has_header(&self) -> bool {
        let is_data = |name: &String| {
            name.chars().count() > MAX_COLUMN_NAME_CHARS
                || name.ends_with(['?', '？', '.', '。'])
                || name.parse::<f64>().is_ok()
                || self.rows.iter().any(|row| row.get(&**name).and_then(Cell::text) == Some(name))
        };
        self.faults.is_empty() && (self.names_known_field() || !self.fields.iter().any(is_data))
    }

    /// Whether its first row is a header after all, which some fault kept from being read as one.
    fn starts_with_names(&self) -> bool {
        let mut cells = self.rows.first().into_iter().flat_map(Row::values).filter_map(Cell::text);
        cells.any(|text| words::is_of_case(text) || words::is(text, words::ID))
    }

    pub fn names_known_field(&self) -> bool {
        let is_known = |name: &String| words::is(name, words::ID) || name == INDEX_FIELD;
        self.has_cases() || self.fields.iter().any(is_known)
    }

    /// Whether the names of its fields show that its rows are cases.
    pub fn has_cases(&self) -> bool {
        self.fields.iter().any(|name| words::is_of_case(name))
    }

    pub fn input_field(&self) -> Option<&str> {
        words::likeliest(self.fields.iter().map(String::as_str), words::INPUT)
    }

    pub fn id_field(&self) -> Option<&str> {
        words::likeliest(self.fields.iter().map(String::as_str), words::ID)
    }

    /// Whether the two have most of their fields in common.
    pub fn has_fields_like(&self, other: &Self) -> bool {
        let shared = self.fields.intersection(&other.fields).count();
        2 * shared > self.fields.len() + other.fields.len() - shared
    }

    pub fn has_answers(&self) -> bool {
        self.fields.iter().any(|name| words::is_answer(name))
    }

    /// Whether the whole file is one row.
    pub fn is_one_document(&self) -> bool {
        self.rows.len() == 1
            && !self.options.is_nested()
            && FileFormat::of(&self.path).is_some_and(FileFormat::is_document)
    }
}

fn document(files: &dyn Files, path: &str) -> Option<Node> {
    let text = source::read_text(path, open_rows(files, path).ok()?).ok()?;
    Some(source::parse_document(FileFormat::of(path)?, &text).ok()?.0)
}

/// The number of cells in the first row, by the likeliest separator that it has.
fn first_width(files: &dyn Files, path: &str, format: FileFormat) -> Option<usize> {
    let separators = match format {
        FileFormat::Csv => &b",;\t"[..],
        FileFormat::Tsv => b"\t",
        _ => return None,
    };
    let text = source::read_text(path, open_rows(files, path).ok()?).ok()?;
    let width = |&separator: &u8| {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).quoting(format == FileFormat::Csv);
        builder.from_reader(text.as_bytes()).headers().ok().map(csv::StringRecord::len)
    };
    Some(separators.iter().filter_map(width).find(|&width| width > 1).unwrap_or(1))
}
