//! What an import is asked for, and the rows of its source.

use std::path::{Path, PathBuf};

use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::Account;
use crate::case::{CaseId, Node};
use crate::injection::INJECTION;
use crate::injection::schema::Assertion;
use crate::source::{self, Header};
use crate::suite::{KindType, slug};
use crate::{Error, Finding, Place, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray, IntoStaticStr, EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum ImportFormat {
    /// A promptfoo configuration, or its tests alone as YAML, JSONL or CSV
    Promptfoo,
    /// CyberSecEval's prompt-injection JSON
    Cyberseceval,
    /// Any CSV, TSV, xlsx, JSON, JSONL or Parquet, with a case a row
    Table,
}

/// Who wins where both the source and the suite have changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray, IntoStaticStr, EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Side {
    /// Take the source's version
    Source,
    /// Keep the suite's version
    Suite,
}

pub struct Request {
    pub format: ImportFormat,
    pub path: PathBuf,
    /// Names the folder of the cases, and their ledger.
    pub name: Option<String>,
    /// `(field, column)`.
    pub columns: Vec<(String, String)>,
    /// A template in place of promptfoo's `prompts`.
    pub prompt: Option<String>,
    pub id_prefix: Option<String>,
    /// For rows that do not say.
    pub category: Option<String>,
    pub severity: Option<String>,
    pub assert: Vec<Assertion>,
    /// Becomes the suite's judge, if it has none.
    pub judge_model: Option<String>,
    pub prefer: Option<Side>,
    /// Removes imported cases that the source no longer has.
    pub prune: bool,
}

impl Request {
    /// Refuses a flag that would have no effect.
    pub fn check(&self, kind: KindType) -> Result<()> {
        let is_injection = kind == INJECTION;
        let (injection, table) = ("an injection suite", "the format `table`");
        let flags = [
            ("map", !self.columns.is_empty(), self.format == ImportFormat::Table, table),
            ("prompt", self.prompt.is_some(), self.format == ImportFormat::Promptfoo, "promptfoo"),
            ("prompt", self.prompt.is_some(), is_injection, injection),
            ("id-prefix", self.id_prefix.is_some(), is_injection, injection),
            ("category", self.category.is_some(), is_injection, injection),
            ("severity", self.severity.is_some(), is_injection, injection),
            ("assert", !self.assert.is_empty(), is_injection, injection),
            ("judge-model", self.judge_model.is_some(), is_injection, injection),
        ];
        let idle = flags.into_iter().find(|(_, is_set, applies, _)| *is_set && !applies);
        let Some((flag, _, _, scope)) = idle else { return Ok(()) };
        Err(Error::usage(format!("`--{flag}` is only for {scope}"), "leave it out"))
    }

    /// The ID in the suite of what the source calls `id`.
    pub fn prefixed(&self, id: &CaseId) -> Result<CaseId, Finding> {
        CaseId::new(&format!("{}{id}", self.id_prefix.as_deref().unwrap_or_default()))
    }

    pub fn name(&self) -> Result<String> {
        let stem = self.path.file_prefix().unwrap_or_default().to_string_lossy();
        let name = match (&self.name, slug(&stem).as_str()) {
            (Some(name), _) => name.clone(),
            (None, "promptfooconfig") => "promptfoo".to_owned(),
            (None, "") => "imported".to_owned(),
            (None, stem) => stem.to_owned(),
        };
        if name.is_empty() || slug(&name) != name {
            let help = "use up to 60 lower-case letters, digits and `-`";
            return Err(Error::usage(format!("`{name}` cannot name an import"), help));
        }
        Ok(name)
    }
}

/// The rows of the file at `path`, which findings call `shown`.
pub fn read_rows(path: &Path, shown: &str, header: &Header) -> Result<Vec<(Place, Node)>> {
    let input = source::open(path, shown)?;
    let file: std::sync::Arc<str> = shown.into();
    let placed = |row: Node| Ok((Place { file: file.clone(), line: row.line }, row));
    source::read_rows(shown, input, header, placed)?.all()
}

/// The rows of a source that is one file, counted into the account.
pub fn source_rows(
    path: &Path,
    header: &Header,
    account: &mut Account,
) -> Result<Vec<(Place, Node)>> {
    let rows = read_rows(path, &path.to_string_lossy(), header)?;
    account.rows = rows.len();
    Ok(rows)
}
