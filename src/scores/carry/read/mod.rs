//! Files of results into rows: a case, a score, and what a harness logged of the case.

mod folder;
mod inspect;
mod lm_eval;
mod log;
mod score;
mod table;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use compact_str::CompactString;

use super::CarryOptions;
use super::rules::RESULTS_UNREADABLE;
use crate::case::{Node, json};
use crate::source::{self, FileFormat};
use crate::suite::FieldRules;
use crate::{Error, Finding, Result};

/// The column of a table that binds each score to the case that it is for, as in `kept.jsonl`.
pub const DIGEST_COLUMN: &str = "case_digest";

/// One model's results.
pub struct Results {
    pub name: String,
    pub files: Vec<ResultsFile>,
}

/// What one file holds for one model. It has at least one row.
pub struct ResultsFile {
    pub path: Arc<str>,
    pub model: Option<String>,
    /// Whether `model` is more than the name of the folder that the file lies in.
    pub is_model_stated: bool,
    pub harness: Option<Harness>,
    /// The harness's name for the task.
    pub task: Option<String>,
    /// What the file calls the score that was read.
    pub metric: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    LmEval,
    Inspect,
}

pub struct Row {
    /// `None` in an archive.
    pub line: Option<u32>,
    /// What the file calls the case. In lm-evaluation-harness, that is its position.
    pub id: CompactString,
    /// Whether the harness may have numbered the sample itself.
    pub is_id_number: bool,
    /// Whether the table has no ID, so that `id_from` made one of the row's text.
    pub is_id_made: bool,
    pub epoch: Option<CompactString>,
    pub score: Option<f64>,
    pub has_error: bool,
    /// A document of lm-evaluation-harness, the `input`, `target`, `choices` and `metadata` of a
    /// sample of Inspect, or the cells of a table that hold the case's identity or digest.
    pub text: Option<Box<Node>>,
}

impl ResultsFile {
    /// Puts `finding` at one of its rows.
    pub fn at(&self, row: &Row, finding: Finding) -> Finding {
        Finding { line: row.line, ..finding.in_file(self.path.clone()) }
    }

    /// A row's position in the harness's dataset, from 0, if its ID can be one.
    pub fn position(&self, row: &Row) -> Option<usize> {
        row.id.parse::<usize>().ok()?.checked_sub(usize::from(self.harness? == Harness::Inspect))
    }
}

impl Results {
    /// Reads all that `options` name. No two have the same name. `rules` are the suite's.
    pub fn read_all(options: &CarryOptions, rules: &FieldRules) -> Result<Vec<Self>> {
        if options.results.is_empty() {
            return Err(Error::usage("there are no results to carry", "name a file or a folder"));
        }
        let mut all = Vec::new();
        for paths in folder::runs(&options.results) {
            all.extend(folder::read_together(&paths, &Reader { options, rules })?);
        }
        // First the file tells two results of one name apart, and then their place.
        let suffixes: [fn(usize, &Self) -> String; 2] =
            [|_, results| results.files[0].path.to_string(), |n, _| (n + 1).to_string()];
        for suffix in suffixes {
            let names = Vec::from_iter(all.iter().map(|results| results.name.clone()));
            for (n, results) in all.iter_mut().enumerate() {
                if names.iter().filter(|name| **name == results.name).count() > 1 {
                    results.name += &format!(" ({})", suffix(n, results));
                }
            }
        }
        Ok(all)
    }

    pub fn rows(&self) -> impl Iterator<Item = (&ResultsFile, &Row)> {
        self.files.iter().flat_map(|file| file.rows.iter().map(move |row| (file, row)))
    }

    /// The model that the files themselves name.
    pub fn stated_model(&self) -> Option<&str> {
        self.files.iter().filter(|file| file.is_model_stated).find_map(|file| file.model.as_deref())
    }

    pub fn has_log(&self) -> bool {
        self.files.iter().any(|file| file.harness.is_some())
    }
}

const KNOWN_FILES: &str = "give a `.csv`, `.tsv`, `.xlsx`, `.parquet`, `.json` or `.jsonl` of IDs \
    and scores, the `samples_*.jsonl` of `lm-eval --log_samples`, or a log of Inspect";

fn has_known_ending(name: &str) -> bool {
    let holds_results = |format| !matches!(format, FileFormat::Yaml | FileFormat::Toml);
    inspect::is_archive(name) || FileFormat::of(name).is_some_and(holds_results)
}

struct Reader<'a> {
    options: &'a CarryOptions,
    rules: &'a FieldRules,
}

impl Reader<'_> {
    fn file(&self, path: &Path, name: &str) -> Result<Vec<ResultsFile>> {
        let open = || source::open(path, name);
        let input = open()?;
        let is_summary =
            path.file_name().is_some_and(|it| lm_eval::is_summary(&it.to_string_lossy()));
        if is_summary || !has_known_ending(name) {
            return Err(RESULTS_UNREADABLE
                .finding("this is no file of results", KNOWN_FILES)
                .into());
        }
        if inspect::is_archive(name) {
            return Ok(vec![inspect::read_archive(input)?.with_score(name, self.options)?]);
        }
        if FileFormat::of(name) == Some(FileFormat::Json) {
            let text = source::read_text(name, open()?)?;
            if let Some(log) = inspect::read_json(&text)? {
                return Ok(vec![log.with_score(name, self.options)?]);
            }
            let mapping = text.trim_start().starts_with('{').then(|| json::parse(&text, 1).ok());
            if let Some(rows) =
                mapping.flatten().and_then(|it| table::rows_within(&it, self.options))
            {
                let rows =
                    rows.iter().map(|row| table::row(row, self)).collect::<Result<_, _>>()?;
                return table::by_model(rows, name, self.options);
            }
        }
        self.rows(path, name, input)
    }

    /// A table, or the samples of lm-evaluation-harness, which only its rows tell from one.
    fn rows(&self, path: &Path, name: &str, input: impl Read + Send) -> Result<Vec<ResultsFile>> {
        enum Item {
            Plain(table::TableRow),
            Logged(Box<log::Sample>),
        }
        let item = |row: Node| match lm_eval::is_sample(&row) {
            true => Ok(Item::Logged(lm_eval::sample(row)?.into())),
            false => Ok(Item::Plain(table::row(&row, self)?)),
        };
        let items = source::read_rows(name, input, &table::header(self), item)?.all()?;
        let options = self.options;
        let mut logged = Vec::new();
        let plain = Vec::from_iter(items.into_iter().filter_map(|item| match item {
            Item::Plain(row) => Some(row),
            Item::Logged(sample) => {
                logged.push(*sample);
                None
            }
        }));
        let (cause, help) = match (plain.is_empty(), logged.is_empty()) {
            (false, true) => return table::by_model(plain, name, options),
            (true, false) => {
                return Ok(vec![lm_eval::log(path, logged).with_score(name, options)?]);
            }
            (true, true) => ("there are no results here", "save them again"),
            (false, false) => ("logged samples are mixed with other rows", "give each kind a file"),
        };
        Err(RESULTS_UNREADABLE.finding(cause, help).into())
    }
}
