//! Files that no source reads, and that look like the files of rows beside them.

use std::collections::{HashMap, HashSet};
use std::io::Read;

use super::{Source, is_out_of_bounds, open_rows};
use crate::case::{Case, Node, dotted, json};
use crate::finding::list;
use crate::source::paths::{folder, folders_above, name};
use crate::source::{self, Entry, EntryKind, FileFormat, Files, Header, ReadOptions};
use crate::suite::Suite;
use crate::suite::case_files::RESERVED_FIELDS;
use crate::suite::rules::FILE_UNREAD;
use crate::{Finding, parallel};

/// Only the start of such a file is read.
const MAX_READ_BYTES: u64 = 256_000;

impl Suite {
    /// One warning for all such `files`, whose cases a release would lack.
    pub(in crate::suite) fn unread_files(&self, files: &dyn Files) -> Option<Finding> {
        let sources = &self.config.sources;
        if sources.iter().all(|source| source.paths.is_empty()) {
            return None;
        }
        let by_file = self.cases.chunk_by(|a, b| a.place.file == b.place.file);
        let mut neighbours = HashMap::new();
        neighbours.extend(by_file.map(|cases| (folder(&cases[0].place.file), &cases[0])));
        let folders = neighbours.values().flat_map(|case| folders_above(&case.place.file));
        let folders = HashSet::<_>::from_iter(folders);
        let is_known = |path: &str| {
            let joins = |source: &Source| source.joins.iter().any(|it| it.pattern.matches(path));
            self.coverage.uses(path) || sources.iter().any(|it| it.excludes(path) || joins(it))
        };
        let found = files.find(&|path, kind| match kind {
            EntryKind::Folder => folders.contains(path),
            _ => {
                !is_known(path)
                    && neighbours.contains_key(folder(path))
                    && FileFormat::of(path).is_some()
                    && !name(path).starts_with('.')
                    && !is_out_of_bounds(path)
            }
        });
        let found = found.ok()?.entries;
        let unread = parallel::filter_map(&found, |Entry { path, .. }| {
            self.is_like(files, path, neighbours[folder(path)]).then_some(path)
        });
        let (first, rest) = unread.split_first()?;
        let others = list(rest.iter()).map(|paths| format!(", nor {paths}")).unwrap_or_default();
        let cause = format!("this file seems to hold cases, and no source reads it{others}");
        let help = "add it to a source's `path` in caselock.yaml, or list it under `exclude`";
        Some(FILE_UNREAD.finding(cause, help).in_file(first.as_str()))
    }

    /// Whether a row at `path` has most of the fields that mark `case`. Where the start of a large
    /// file gives no row, its format decides.
    fn is_like(&self, files: &dyn Files, path: &str, case: &Case) -> bool {
        let reads_case =
            |source: &&Source| source.paths.iter().any(|it| it.pattern.matches(&case.place.file));
        let Some(source) = self.config.sources.iter().find(reads_case) else { return false };
        let Ok(input) = open_rows(files, path) else { return false };
        let has_same_format = FileFormat::are_alike(path, &case.place.file);
        let options = if has_same_format { &source.options } else { &ReadOptions::default() };
        let marks = self.marks_of(case, source);
        let is_marked = |row: Node| {
            let members = row.members();
            let has = |mark: &&String| members.iter().any(|it| it.key.eq_ignore_ascii_case(mark));
            Ok(2 * marks.iter().filter(has).count() > marks.len())
        };
        let start = input.take(MAX_READ_BYTES);
        match source::read_rows_with(path, start, &Header::default(), options, is_marked) {
            Ok(rows) if !rows.items.is_empty() => rows.items.contains(&true),
            _ => has_same_format && files.size(path).is_ok_and(|it| it > Some(MAX_READ_BYTES)),
        }
    }

    /// The fields of its row that say which case `case` is or, without such, all but its ID.
    fn marks_of(&self, case: &Case, source: &Source) -> Vec<String> {
        let (fields, parts) = (&self.config.settings.fields, source.named_parts());
        let row = json::parse(&case.line, 1).ok();
        let members = row.as_ref().and_then(Node::as_map).unwrap_or_default();
        let mut own = Vec::from_iter(members.iter().map(|member| member.key.to_string()));
        own.retain(|key| {
            *key != fields.id && !parts.contains(&&**key) && !RESERVED_FIELDS.contains(&&**key)
        });
        let keys = fields.identity.iter().chain(&fields.id_from);
        let is_key = |name: &String| keys.clone().any(|path| dotted::is_within(path, name));
        if own.iter().any(is_key) {
            own.retain(is_key);
        }
        own
    }
}
