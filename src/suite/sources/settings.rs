//! `sources` in `caselock.yaml`.

use serde::de::{DeserializeOwned, value::StrDeserializer};

use crate::case::{Member, Node};
use crate::source::paths::folders_above;
use crate::source::rules::SETTING;
use crate::source::{EntryKind, Pattern, ReadOptions};
use crate::stored_format::RELEASES_DIR;
use crate::suite::case_files::{RESERVED_FIELDS, Role};
use crate::suite::{CONFIG_FILE, FieldRules};
use crate::{Finding, Rule, sorted_unique, suggest};

#[rustfmt::skip]
const KEYS: [&str; 13] = [
    "path", "exclude", "join", "files", "grading_files", "annotation_files",
    "rows", "key", "columns", "quotes", "encoding", "sheet", "format",
];

const USE_QUOTES: &str =
    "put the pattern in quotes: YAML needs them inside `[…]`, and before a leading `{` or `*`";

/// A pattern, and where it stands in `caselock.yaml`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourcePattern {
    pub pattern: Pattern,
    pub key: &'static str,
    pub line: u32,
}

impl SourcePattern {
    /// A finding whose cause goes on from the pattern and its key.
    pub(super) fn finding(&self, rule: Rule, fault: &str, help: impl Into<String>) -> Finding {
        let cause = format!("`{}` in `{}` {fault}", self.pattern, self.key);
        rule.finding(cause, help).in_file(CONFIG_FILE).on_line(self.line)
    }
}

/// One item of `sources`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// Empty if the cases are found by matching `files`.
    pub paths: Vec<SourcePattern>,
    pub exclude: Vec<SourcePattern>,
    pub joins: Vec<SourcePattern>,
    pub files: Vec<(Role, SourcePattern)>,
    pub options: ReadOptions,
}

impl Source {
    /// Reads the value of `sources`.
    pub fn read_all(node: &Node, fields: &FieldRules) -> Result<Vec<Self>, Finding> {
        if node.one_or_many().is_empty() {
            let help = "list one, such as `- path: data/*.jsonl`; or remove it, to read cases/";
            return Err(SETTING.finding("`sources` is empty", help).on_line(node.line));
        }
        node.one_or_many().iter().map(|item| Self::read(item, fields)).collect()
    }

    fn read(node: &Node, fields: &FieldRules) -> Result<Self, Finding> {
        let Some(members) = node.as_map() else {
            let cause = format!("a source is {}, and not a mapping", node.describe());
            return Err(SETTING.finding(cause, "write it as `- path: PATTERN`").on_line(node.line));
        };
        if let Some(Member { key, line, .. }) = members.iter().find(|m| !KEYS.contains(&&*m.key)) {
            let help = match crate::suite::config::KEYS.contains(&key.as_str()) {
                true => "it holds for the whole suite: move it out of `sources`".to_owned(),
                false => suggest(key, KEYS),
            };
            let cause = format!("a source has no key `{key}`");
            return Err(SETTING.finding(cause, help).on_line(*line));
        }
        // A pattern that stands under several keys has the role that voids the most.
        let mut files = Vec::<(Role, SourcePattern)>::new();
        for role in [Role::Input, Role::Grading, Role::Annotation] {
            let mut own = patterns(node, role.setting())?;
            own.retain(|one| files.iter().all(|(_, stricter)| stricter.pattern != one.pattern));
            files.extend(own.into_iter().map(|one| (role, one)));
        }
        files.sort_by_key(|(role, _)| *role);
        let columns =
            items(node, "columns").iter().map(|name| text(name, "columns").map(Into::into));
        let quotes = |value: &Node| {
            let fault =
                SETTING.finding("`quotes` is neither `true` nor `false`", "write one of the two");
            text(value, "quotes")?.to_lowercase().parse().map_err(|_| fault.on_line(value.line))
        };
        let options = ReadOptions {
            rows: word(node, "rows")?,
            key: word(node, "key")?,
            columns: columns.collect::<Result<_, _>>()?,
            quotes: node.get("quotes").map(quotes).transpose()?,
            encoding: word(node, "encoding")?,
            sheet: word(node, "sheet")?,
            format: word(node, "format")?,
            other_rows: Vec::new(),
        };
        let [paths, exclude, joins] = ["path", "exclude", "join"].map(|key| patterns(node, key));
        let source = Self { paths: paths?, exclude: exclude?, joins: joins?, files, options };
        let with_line = |fault: Finding| Finding { line: fault.line.or(Some(node.line)), ..fault };
        source.check(fields).map_err(with_line)?;
        Ok(source)
    }

    fn check(&self, fields: &FieldRules) -> Result<(), Finding> {
        let parts = self.named_parts();
        for written in self.patterns() {
            let start = written.pattern.start();
            if start.split_once('/').is_some_and(|(top, _)| crate::case::fold(top) == RELEASES_DIR)
            {
                let help = "that folder holds the suite's releases: keep the data elsewhere";
                return Err(written.finding(SETTING, "enters `releases/`", help));
            }
            let is_taken = |name: &&str| *name == "supersedes" || RESERVED_FIELDS.contains(name);
            if let Some(name) = written.pattern.names().into_iter().find(is_taken) {
                let fault = format!("names `{name}`, which is caselock's own field");
                return Err(written.finding(SETTING, &fault, "give the part another name"));
            }
        }
        for (join, path) in self.joins.iter().flat_map(|j| self.paths.iter().map(move |p| (j, p))) {
            let known = path.pattern.names();
            if let Some(name) = join.pattern.names().into_iter().find(|name| !known.contains(name))
            {
                let fault =
                    format!("has `{{{name}}}`, which is no named part of `{}`", path.pattern);
                return Err(join.finding(SETTING, &fault, "name it there too, or write `*` here"));
            }
        }
        if !self.paths.is_empty() {
            return Ok(());
        }
        let (cause, help) = if self.files.is_empty() {
            let cause = "a source has neither `path` nor `files`";
            (cause.to_owned(), "name its files of rows with `path`")
        } else if !self.joins.is_empty() || self.options != ReadOptions::default() {
            let cause = "a source without `path` has no rows to read or to join";
            (cause.to_owned(), "add `path`, or remove the keys that are about rows")
        } else if let Some(name) = fields.id_fields().iter().find(|name| !parts.contains(&&***name))
        {
            let cause = format!("a source without `path` has no `{{{name}}}` to take the ID from");
            (cause, "name that part in a pattern, as in `files: tasks/{id}/**`")
        } else if self.case_patterns().next().is_none() {
            let cause = format!("no pattern of this source has all of `{}`", parts.join("`, `"));
            (cause, "without `path`, one pattern must say which files make a case")
        } else {
            return Ok(());
        };
        Err(SETTING.finding(cause, help))
    }

    /// Every pattern that brings files in.
    pub fn patterns(&self) -> impl Iterator<Item = &SourcePattern> {
        self.paths.iter().chain(&self.joins).chain(self.files.iter().map(|(_, written)| written))
    }

    /// The fields that its cases get from their paths. Sorted.
    pub fn named_parts(&self) -> Vec<&str> {
        let matched = self.patterns().filter(|one| self.paths.is_empty() || one.key == "path");
        sorted_unique(matched.flat_map(|one| one.pattern.names()))
    }

    /// Without `path`: the patterns whose matches make cases.
    pub(super) fn case_patterns(&self) -> impl Iterator<Item = &SourcePattern> {
        let count = self.named_parts().len();
        self.patterns().filter(move |written| written.pattern.names().len() == count)
    }

    /// Whether it would take a new file at `path`, or one in a new folder there, that no row names.
    pub fn would_take(&self, path: &str, kind: EntryKind) -> bool {
        let is_open = |one: &&SourcePattern| {
            self.paths.is_empty()
                || ["path", "join"].contains(&one.key)
                || one.pattern.has_wildcard()
        };
        let fits = |one: &SourcePattern| match kind {
            EntryKind::Folder => one.pattern.reaches_into(path),
            _ => one.pattern.matches(path),
        };
        self.patterns().filter(is_open).any(fits) && !self.excludes(path)
    }

    /// Whether `exclude` matches `path`, or a folder that it lies in.
    pub fn excludes(&self, path: &str) -> bool {
        let matches = |path: &str| self.exclude.iter().any(|one| one.pattern.matches(path));
        !self.exclude.is_empty() && folders_above(path).chain([path]).any(matches)
    }
}

fn items<'a>(source: &'a Node, key: &str) -> &'a [Node] {
    source.get(key).map_or(&[], Node::one_or_many)
}

fn text<'a>(value: &'a Node, key: &str) -> Result<&'a str, Finding> {
    value.as_text().ok_or_else(|| {
        let cause = format!("`{key}` has {} where text belongs", value.describe());
        SETTING.finding(cause, "write text there, in quotes if need be").on_line(value.line)
    })
}

fn word<T: DeserializeOwned>(source: &Node, key: &str) -> Result<Option<T>, Finding> {
    let read = |value: &Node| {
        let word = StrDeserializer::<serde::de::value::Error>::new(text(value, key)?);
        T::deserialize(word).map_err(|error| {
            let help = "mend this setting; docs/sources.md lists them all";
            SETTING.finding(format!("`{key}`: {error}"), help).on_line(value.line)
        })
    };
    source.get(key).map(read).transpose()
}

fn patterns(source: &Node, key: &'static str) -> Result<Vec<SourcePattern>, Finding> {
    let read = |item: &Node| {
        let text = text(item, key).map_err(|fault| fault.with_help(USE_QUOTES))?;
        let pattern = Pattern::parse(text).map_err(|fault| fault.on_line(item.line))?;
        Ok(SourcePattern { pattern, key, line: item.line })
    };
    items(source, key).iter().map(read).collect()
}

/// For a fault in the YAML of `caselock.yaml`: says so if a pattern on that line lacks its quotes.
pub fn advise_quotes(mut fault: Finding, text: &str) -> Finding {
    let line = fault.line.and_then(|line| text.lines().nth((line as usize).saturating_sub(1)));
    let outside_quotes = String::from_iter(line.unwrap_or_default().split(['"', '\'']).step_by(2));
    let has_sources = text.lines().any(|line| line.starts_with("sources"));
    if has_sources && fault.rule != "duplicate-key" && outside_quotes.contains(['{', '*']) {
        USE_QUOTES.clone_into(&mut fault.help);
    }
    fault
}
