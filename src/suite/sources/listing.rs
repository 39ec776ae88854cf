//! The files within the sources' reach, and what a pattern matches among them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use super::Source;
use crate::Finding;
use crate::source::paths::folders_above;
use crate::source::rules::UNKNOWN_FILE;
use crate::source::{Entry, EntryKind, Pattern, from_each_word};
use crate::suite::unreadable::{NOT_UTF8, has_utf8_name};

/// A pattern is tried on this many files before an index of their words is worth asking.
const MAX_SCANNED: usize = 64;

/// A file's position in a [`Listing`].
pub(super) type FileNo = usize;

pub(super) struct Listing<'a> {
    /// Sorted.
    entries: &'a [Entry],
    /// Links and submodules.
    others: Vec<FileNo>,
    /// Each path from each of its words on. Sorted.
    by_word: OnceLock<Vec<(&'a str, FileNo)>>,
}

impl<'a> Listing<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let others = (0..entries.len()).filter(|&no| entries[no].kind == EntryKind::Other);
        Self { entries, others: others.collect(), by_word: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn path(&self, no: FileNo) -> &'a str {
        &self.entries[no].path
    }

    fn starting_with(&self, start: &str) -> Range<FileNo> {
        let first = self.entries.partition_point(|entry| entry.path.as_str() < start);
        first..first + self.entries[first..].partition_point(|entry| entry.path.starts_with(start))
    }

    /// What `pattern` matches, in order, whatever it is and whoever excludes it.
    pub fn matching(&self, pattern: &Pattern) -> Vec<FileNo> {
        let range = self.starting_with(&pattern.start());
        let fits = |no: &FileNo| pattern.matches(self.path(*no));
        if !pattern.has_wildcard() && pattern.names().is_empty() {
            return range.take(1).filter(fits).collect();
        }
        // Else `**/{id}_*.png` would cost each case a look at every file.
        let is_costly = range.len() > MAX_SCANNED && pattern.is_filled();
        let words = if is_costly { pattern.word_starts() } else { Vec::new() };
        match words.iter().map(|word| self.with_word(word)).min_by_key(|found| found.len()) {
            Some(few) if few.len() < range.len() => {
                let files = BTreeSet::from_iter(few.iter().map(|&(_, no)| no));
                files.into_iter().filter(fits).collect()
            }
            _ => range.filter(fits).collect(),
        }
    }

    /// As [`Self::matching`], of the paths that `is_taken` holds for.
    pub fn taken(&self, pattern: &Pattern, is_taken: &dyn Fn(&str) -> bool) -> Vec<FileNo> {
        self.matching(pattern).into_iter().filter(|&no| is_taken(self.path(no))).collect()
    }

    /// The paths that go on with `start` from one of their words.
    fn with_word(&self, start: &str) -> &[(&'a str, FileNo)] {
        let index = self.by_word.get_or_init(|| {
            let words = |no| from_each_word(self.path(no)).map(move |text| (text, no));
            let mut index = Vec::from_iter((0..self.len()).flat_map(words));
            // On one thread: a parallel sort could take up a job that waits for this index.
            index.sort_unstable();
            index
        });
        let rest = &index[index.partition_point(|(text, _)| *text < start)..];
        &rest[..rest.partition_point(|(text, _)| text.starts_with(start))]
    }

    /// Refuses a link that `pattern` would have to follow, or what lies behind it would be left out
    /// in silence.
    pub fn require_no_link(&self, pattern: &Pattern, source: &Source) -> Result<(), Finding> {
        let names_no_folder =
            || pattern.to_string().strip_prefix("**/").is_some_and(|rest| !rest.contains('/'));
        if self.others.is_empty() || names_no_folder() {
            return Ok(());
        }
        let start = pattern.start();
        let find = |path| self.others.binary_search_by(|&no| self.path(no).cmp(path)).ok();
        let above = folders_above(&start).filter_map(find);
        let range = self.starting_with(&start);
        let [first, end] =
            [range.start, range.end].map(|no| self.others.partition_point(|&it| it < no));
        let is_in_the_way = |path| pattern.leads_into(path) && !source.excludes(path);
        let links = above.chain(first..end).map(|at| self.others[at]);
        links.filter(|&no| is_in_the_way(self.path(no))).try_for_each(|no| self.require_file(no))
    }

    /// Refuses a match that a release could not hold.
    pub fn require_file(&self, no: FileNo) -> Result<(), Finding> {
        let entry @ Entry { path, kind } = &self.entries[no];
        let (cause, help) = if !has_utf8_name(entry) {
            (NOT_UTF8, "rename it, or list it under `exclude`")
        } else if *kind == EntryKind::Other {
            let help = "put the files themselves here, or list it under `exclude`: a release must not depend on what a link points to";
            ("this is a link or a submodule, and not a regular file", help)
        } else {
            return Ok(());
        };
        Err(UNKNOWN_FILE.finding(cause, help).in_file(path.as_str()))
    }
}
