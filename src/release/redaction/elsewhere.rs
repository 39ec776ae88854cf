//! Where else the text of a case that is about to be redacted may stand.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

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
use crate::{Result, hash_grouped, ordered_map, parallel};

/// The hash of each value in a line, whatever its type and depth, with that of its top-level key.
type Values = BTreeSet<(u64, u64)>;

/// The lines of some cases, by their IDs.
#[derive(Default)]
pub(super) struct Texts(BTreeMap<CaseId, Vec<Text>>);

/// A line as its values, so that a new or renamed column hides none.
#[derive(PartialEq)]
struct Text {
    id: CaseId,
    /// All but those of its ID.
    all: Values,
    /// Less annotations and what is shared.
    scored: Values,
    keys: BTreeSet<u64>,
}

/// A case that has the text of the case `of`.
pub(super) struct Repeat<'a> {
    pub case: &'a Case,
    pub of: &'a CaseId,
    /// Whether it has even its annotations, and what it shares.
    pub is_whole: bool,
}

impl Text {
    fn of(id: &CaseId, line: &str, rules: &FieldRules) -> Self {
        let naming = Vec::from_iter(rules.id_parts.iter().chain([&rules.id]).map(String::as_str));
        let scored = dotted::without(line, &rules.annotation_paths());
        let (all, scored) = (values(line, &naming), values(&scored, &rules.outside_content()));
        Self { id: id.clone(), keys: all.iter().map(|(_, key)| *key).collect(), all, scored }
    }

    /// Whether `other` has these `values` of it. Another case with two fields swapped, as in a pair
    /// of sentences, is no copy.
    fn gives(&self, values: &Values, other: &Self) -> bool {
        values.iter().all(|&(value, key)| {
            other.all.range((value, 0)..=(value, u64::MAX)).any(|(_, there)| {
                let is_swap = self.keys.contains(there) && other.keys.contains(&key);
                *there == key || !is_swap || self.id == other.id
            })
        })
    }

    fn is_within(&self, other: &Self) -> bool {
        self.gives(&self.scored, other)
    }
}

impl Texts {
    pub fn add(&mut self, id: &CaseId, line: &str, rules: &FieldRules) {
        self.insert(Text::of(id, line, rules));
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_values().flatten().for_each(|text| self.insert(text));
    }

    fn insert(&mut self, text: Text) {
        let known = self.0.entry(text.id.clone()).or_default();
        known.extend((!known.contains(&text)).then_some(text));
    }

    /// Those of `cases` that have one of the texts, perhaps with more beside it. With `or_parts`,
    /// also those to which one of the texts only adds, as a later release may have done.
    pub fn among<'a>(
        &'a self,
        cases: &'a [Case],
        rules: &FieldRules,
        or_parts: bool,
    ) -> Vec<Repeat<'a>> {
        let texts = || self.0.values().flatten();
        let holders =
            hash_grouped(texts().flat_map(|it| it.all.iter().map(move |one| (one.0, it))));
        let holding = |value: u64| holders.get(&value).map_or(&[][..], Vec::as_slice);
        // Whatever has all the values of a text has its rarest, so few pairs are compared.
        let rarest =
            |text: &Text| text.scored.iter().map(|it| it.0).min_by_key(|it| holding(*it).len());
        let by_rarest = hash_grouped(texts().filter_map(|text| Some((rarest(text)?, text))));
        let repeat = |case: &'a Case| {
            let own = Text::of(&case.id, &case.line, rules);
            let alike = own.all.iter().filter_map(|(value, _)| by_rarest.get(value)).flatten();
            let held = self.0.get(&case.id).into_iter().flatten().chain(alike.copied());
            let wider = rarest(&own).filter(|_| or_parts).into_iter().flat_map(holding).copied();
            let texts =
                held.filter(|it| it.is_within(&own)).chain(wider.filter(|it| own.is_within(it)));
            let is_whole = |text: &Text| text.gives(&text.all, &own);
            let text = texts.max_by_key(|text| (text.id == own.id, is_whole(text)))?;
            Some(Repeat { case, of: &text.id, is_whole: is_whole(text) })
        };
        parallel::filter_map(cases, repeat)
    }
}

/// Those in `line`, but for its top-level fields `left_out`.
fn values(line: &str, left_out: &[&str]) -> Values {
    let hash =
        |json: &str| BuildHasherDefault::<DefaultHasher>::new().hash_one(json.trim_matches('"'));
    let members = line::members(line).filter(|(key, _)| !left_out.contains(&key.trim_matches('"')));
    let mut waiting = Vec::from_iter(members.map(|(key, json)| (json, hash(key))));
    let mut found = Values::new();
    while let Some((json, key)) = waiting.pop() {
        match json.as_bytes() {
            [b'{', ..] => waiting.extend(line::members(json).map(|(_, value)| (value, key))),
            [b'[', ..] => waiting.extend(line::items(json).map(|item| (item, key))),
            b"null" | b"\"\"" => {}
            _ => _ = found.insert((hash(json), key)),
        }
    }
    found
}

/// The content of cases that are only an ID and what they share, which are no copies of each other.
pub(super) fn no_content() -> Digest {
    line::digest_without("{}", &[])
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
