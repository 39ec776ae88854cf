//! What a source may say about how its files are read.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::rules::SETTING;
use crate::Finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileFormat {
    Yaml,
    Json,
    #[serde(rename = "jsonl")]
    JsonLines,
    Toml,
    Csv,
    Tsv,
    Xlsx,
    Parquet,
}

/// A file's ending in lower case, before any `.gz`.
fn ending(path: &str) -> Option<String> {
    let name = super::paths::name(path).to_ascii_lowercase();
    Some(name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1.to_owned())
}

impl FileFormat {
    /// The format that a file's name announces, in any letter case, before any `.gz`.
    pub fn of(name: &str) -> Option<Self> {
        Some(match ending(name)?.as_str() {
            "yaml" | "yml" => Self::Yaml,
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "toml" => Self::Toml,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "xlsx" => Self::Xlsx,
            "parquet" => Self::Parquet,
            _ => return None,
        })
    }

    /// Whether two files' names announce one format, or have one ending that announces none.
    pub fn are_alike(one: &str, other: &str) -> bool {
        match (Self::of(one), Self::of(other)) {
            (None, None) => ending(one) == ending(other),
            (one, other) => one == other,
        }
    }

    /// Whether its bytes are text in some encoding.
    pub(super) fn is_text(self) -> bool {
        match self {
            Self::Yaml | Self::Json | Self::JsonLines | Self::Toml | Self::Csv | Self::Tsv => true,
            Self::Xlsx | Self::Parquet => false,
        }
    }

    /// Whether it has a header, and cells that are all text.
    pub fn is_table(self) -> bool {
        match self {
            Self::Csv | Self::Tsv | Self::Xlsx => true,
            Self::Yaml | Self::Json | Self::JsonLines | Self::Toml | Self::Parquet => false,
        }
    }

    /// Whether a file is one value, in which the rows may lie anywhere.
    pub fn is_document(self) -> bool {
        match self {
            Self::Yaml | Self::Json | Self::Toml => true,
            Self::JsonLines | Self::Csv | Self::Tsv | Self::Xlsx | Self::Parquet => false,
        }
    }
}

/// The settings of a source that concern one file of rows. By default, its name says all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// Where in a document the rows are: a dotted path, or `.` for the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<String>,
    /// The rows are the values of a mapping, and this field gets each one's key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The names for a table without a header.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Whether quotes enclose cells. Unless this is set, a TSV that leaves it open is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quotes: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<TextEncoding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<FileFormat>,
    /// The `rows` of other sources that read the same file. They are no part of a row's context.
    #[serde(skip)]
    pub other_rows: Vec<String>,
}

impl ReadOptions {
    /// Whether the rows are other than a document's own values or items.
    pub fn is_nested(&self) -> bool {
        self.key.is_some() || self.rows.as_ref().is_some_and(|path| path != ".")
    }

    /// Refuses a setting that `format` has no use for, since its owner expects some effect.
    pub(super) fn check(&self, format: FileFormat) -> Result<(), Finding> {
        let is_delimited = format.is_table() && format.is_text();
        let settings = [
            ("rows", self.rows.is_some(), format.is_document(), "JSON, YAML and TOML"),
            ("key", self.key.is_some(), format.is_document(), "JSON, YAML and TOML"),
            ("columns", !self.columns.is_empty(), format.is_table(), "CSV, TSV and xlsx"),
            ("quotes", self.quotes.is_some(), is_delimited, "CSV and TSV"),
            ("sheet", self.sheet.is_some(), format == FileFormat::Xlsx, "xlsx"),
            ("encoding", self.encoding.is_some(), format.is_text(), "text"),
        ];
        match settings.iter().find(|(_, is_set, applies, _)| *is_set && !applies) {
            Some((name, _, _, formats)) => Err(SETTING.finding(
                format!("`{name}` is for {formats} files, and this is not read as one"),
                format!("remove `{name}` from this file's source, or set its `format`"),
            )),
            None => Ok(()),
        }
    }
}

/// An encoding, written as one of its labels in the WHATWG Encoding Standard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&'static str")]
pub struct TextEncoding(pub(super) &'static Encoding);

impl TryFrom<String> for TextEncoding {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(|| {
            format!(
                "`{label}` is not an encoding's label, as `windows-1252`, `gbk` and `shift_jis` are"
            )
        })
    }
}

impl From<TextEncoding> for &'static str {
    fn from(encoding: TextEncoding) -> Self {
        encoding.0.name()
    }
}
