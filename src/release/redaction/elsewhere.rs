//! Where else the text of a case that is about to be redacted may stand.

use std::collections::{BTreeMap, BTreeSet};

use crate::case::{Case, CaseId, Digest, dotted, line};
use crate::finding::unless_broken;
use crate::release::Release;
use crate::release::notes::Message;
use crate::release::row_files::rows_unseen;
use crate::release::rules::REDACTED;
use crate::suite::case_files::ReadAs;
use crate::suite::{Config, FieldRules};
use crate::text::escape::code;
use crate::trust::Removed;
use crate::{Result, ordered_map, parallel};

/// The lines of some cases, whatever their IDs.
#[derive(Default)]
pub(super) struct Texts {
    /// The ID of each, by the digest of what a score can depend on.
    ids: BTreeMap<Digest, BTreeSet<CaseId>>,
    /// The digests of the whole lines, less their IDs.
    exact: BTreeSet<Digest>,
}

/// A case that has the text of the case `of`.
pub(super) struct Repeat<'a> {
    pub case: &'a Case,
    pub of: &'a CaseId,
    /// Whether even its annotations, and what it shares, are the same.
    pub is_exact: bool,
}

impl Texts {
    pub fn add(&mut self, id: &CaseId, line: &str, rules: &FieldRules) {
        self.ids.entry(scored(line, rules)).or_default().insert(id.clone());
        self.exact.insert(without_id(line, rules));
    }

    pub fn among<'a>(&'a self, cases: &'a [Case], rules: &FieldRules) -> Vec<Repeat<'a>> {
        let repeat = |case: &'a Case| {
            let text = scored(&case.line, rules);
            let ids = self.ids.get(&text)?;
            let of = ids.get(&case.id).or(ids.first().filter(|_| text != no_content()))?;
            Some(Repeat { case, of, is_exact: self.exact.contains(&without_id(&case.line, rules)) })
        };
        parallel::filter_map(cases, repeat)
    }
}

/// The content of cases that are only an ID and what they share, which are no copies of each other.
pub(super) fn no_content() -> Digest {
    line::digest_without("{}", &[])
}

fn scored(line: &str, rules: &FieldRules) -> Digest {
    rules.content(&dotted::without(line, &rules.annotation_paths()))
}

fn without_id(line: &str, rules: &FieldRules) -> Digest {
    let names = Vec::from_iter(rules.id_parts.iter().chain([&rules.id]).map(String::as_str));
    line::digest_without(line, &names)
}

/// Whether `notes` may quote one of `ids`: they have its title, as they do an injection case's
/// intent, or the maintainers' own words name it.
pub(super) fn quotes_any(notes: &str, ids: &BTreeSet<CaseId>) -> bool {
    let words = Message::in_notes(notes).map(String::from).unwrap_or_default();
    let is_quoted = |id: &str| {
        let stands_alone = |(at, _): (usize, &str)| {
            !words[..at].ends_with(char::is_alphanumeric)
                && !words[at + id.len()..].starts_with(char::is_alphanumeric)
        };
        notes.contains(&format!("- {}: ", code(id))) || words.match_indices(id).any(stands_alone)
    };
    ids.iter().map(CaseId::as_str).any(is_quoted)
}

impl Release<'_> {
    /// The paths of the files that its cases `ids` use.
    pub(super) fn files_used_by(&self, ids: &BTreeSet<CaseId>) -> Result<BTreeSet<String>> {
        let (side, mut paths) = (self.side()?, BTreeSet::new());
        for line in side.lines(ids)?.values() {
            paths.extend(side.files_of(line)?.into_iter().map(|file| file.path));
        }
        Ok(paths)
    }

    /// Refuses if `removed` leaves a file from which `config` reads a row of a redacted case. Such a
    /// file counts by its bytes, so nothing in the release marks it as a file of rows.
    pub(super) fn require_no_row_left(&self, removed: &Removed, config: &Config) -> Result<()> {
        let (mut files, ids) = (self.case_files()?, removed.lines.keys().cloned().collect());
        let is_unmarked =
            |path: &&String| !files.row_files.contains_key(*path) && !removed.tree.contains(*path);
        let unmarked = files.tree.keys().filter(is_unmarked);
        let readings = unmarked.map(|path| (path.clone(), ReadAs::all_for(config, path)));
        for file in Vec::from_iter(readings.filter(|(_, all)| !all.is_empty())) {
            files.row_files = ordered_map([file]);
            // Today's settings may not fit an older file.
            let read = unless_broken(self.row_files_holding(&files, &ids, &[self.files]))?;
            let Some((path, holds)) = read.and_then(|mut one| one.pop()) else { continue };
            if holds.ok_or_else(|| rows_unseen(&path))? {
                let cause = format!(
                    "`{path}` holds a row to redact, and other cases of {} use it as a file",
                    self.version()
                );
                return Err(REDACTED.finding(cause, "redact those cases too").into());
            }
        }
        Ok(())
    }
}
