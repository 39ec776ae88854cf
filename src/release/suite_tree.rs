//! Suites in git trees. Only subtrees whose IDs differ are read, so the cost follows the size
//! of a change and not that of the repository.

use std::collections::{BTreeSet, HashSet};

use crate::case::rules::LIMIT;
use crate::finding::unless_broken;
use crate::git::{ObjectId, Repo, Tree, TreeEntry, TreeFiles};
use crate::source::EntryKind;
use crate::source::paths::join;
use crate::suite::sources::Reach;
use crate::suite::{CASES_DIR, CONFIG_FILE, Config, LINEAGE_FILE, is_meant_as};
use crate::trust::{Body, LOG_FILE, LogLine, RELEASES_DIR, VerifiedEntry};
use crate::{Result, sorted_unique};

/// What a suite's folder holds that is the suite's, beside the files of its sources.
pub const SUITE_PARTS: [&str; 5] = [CONFIG_FILE, CASES_DIR, LINEAGE_FILE, "taxonomy", RELEASES_DIR];

const MAX_FOLDER_DEPTH: usize = 512;
const MAX_SUITES: usize = 10_000;
/// With more differences than this within its sources' reach, a suite counts as changed.
const MAX_COMPARED: usize = 1000;

/// A suite as one tree has it. Nothing here is verified.
#[derive(Clone)]
pub struct SuiteTree<'a> {
    /// From the top of the repository. Empty at the top.
    pub dir: String,
    pub files: TreeFiles<'a>,
    /// The log, as far as it is well-formed.
    pub lines: Vec<LogLine>,
}

/// One folder, before and after a change. On at least one side it is a suite.
pub struct Pair<'a> {
    pub old: Option<SuiteTree<'a>>,
    pub new: Option<SuiteTree<'a>>,
}

/// A folder that differs between two trees.
pub struct Visit<'a> {
    pub dir: &'a str,
    pub old: &'a Tree,
    pub new: &'a Tree,
    /// Whether it is, or lies in, one of a suite's parts.
    pub is_in_suite: bool,
    /// The IDs of `old` and `new`.
    pub ids: [ObjectId; 2],
    /// If `new` is a suite with `sources`, what those could match.
    pub reach: Option<&'a Reach>,
}

impl<'a> SuiteTree<'a> {
    /// The suite in the folder `dir` of `tree`, if there is one.
    pub fn at(repo: &'a Repo, tree: ObjectId, dir: &str) -> Result<Option<Self>> {
        Self::of(repo.files(tree, dir)?, dir)
    }

    /// The suite in the folder of `repo`, as `commit` has it.
    pub fn here(repo: &'a Repo, commit: ObjectId) -> Result<Option<Self>> {
        Self::of(repo.files_at(commit)?, &repo.prefix)
    }

    fn of(files: TreeFiles<'a>, dir: &str) -> Result<Option<Self>> {
        if files.entry(CONFIG_FILE)?.is_none() {
            return Ok(None);
        }
        let lines = LogLine::read_sound(&files)?.0;
        Ok(Some(Self { dir: dir.trim_end_matches('/').to_owned(), files, lines }))
    }

    /// Every suite of `tree`.
    pub fn all(repo: &'a Repo, tree: ObjectId) -> Result<Vec<Self>> {
        let pairs = changed_suites(repo, repo.empty_tree(), tree, &mut |_| Ok(()))?;
        Ok(pairs.into_iter().filter_map(|pair| pair.new).collect())
    }

    /// Every suite of `commit`, if there is one.
    pub fn in_commit(repo: &'a Repo, commit: Option<ObjectId>) -> Result<Vec<Self>> {
        Self::all(repo, repo.tree_of(commit)?)
    }

    /// The entry on line `at` of its log.
    pub fn read_entry(&self, at: usize) -> Result<VerifiedEntry> {
        VerifiedEntry::read(&self.files, &self.lines, at)
    }

    /// The suite of `tree` whose log starts as `lines` does. It is looked for in `dir` first.
    pub fn find(
        repo: &'a Repo,
        tree: ObjectId,
        dir: &str,
        lines: &[LogLine],
    ) -> Result<Option<Self>> {
        match Self::at(repo, tree, dir)? {
            Some(here) if here.starts_as(lines) => Ok(Some(here)),
            _ if lines.is_empty() => Ok(None),
            _ => Ok(Self::all(repo, tree)?.into_iter().find(|moved| moved.starts_as(lines))),
        }
    }

    /// A suite is known by its first entry.
    pub fn starts_as(&self, lines: &[LogLine]) -> bool {
        !lines.is_empty() && self.lines.first() == lines.first()
    }

    /// How many entries, from the first, this log has in common with that of `other`.
    pub fn shared_with(&self, other: &Self) -> usize {
        self.lines.iter().zip(&other.lines).take_while(|(own, other)| own == other).count()
    }

    /// The line of the key reset by which this log is a fork of `upstream`, if they part ways at
    /// or before the line `at`.
    pub fn fork_from(&self, upstream: &Self, at: usize) -> Result<Option<usize>> {
        let shared = self.shared_with(upstream);
        for own in (shared..self.lines.len()).filter(|_| (1..=at).contains(&shared)) {
            let entry = self.read_entry(own);
            if unless_broken(entry)?.is_some_and(|entry| entry.manifest().body == Body::Reset) {
                return Ok(Some(own));
            }
        }
        Ok(None)
    }

    /// What stands before a path in the suite, to give the path from the top.
    pub fn prefix(&self) -> String {
        join(&self.dir, "")
    }

    /// The tree of the entry on line `at`, if that line is `line`.
    pub fn entry(&self, at: usize, line: &LogLine) -> Result<Option<ObjectId>> {
        if self.lines.get(at) == Some(line) { self.files.folder(&line.path()) } else { Ok(None) }
    }

    /// Whether `other` has the entry on line `at` exactly as this has it.
    pub fn shares_entry(&self, other: &Self, at: usize) -> Result<bool> {
        let own = self.entry(at, &self.lines[at])?;
        Ok(own.is_some() && own == other.entry(at, &self.lines[at])?)
    }

    /// As [`Self::shares_entry`], leaving aside the files that either log redacts. What those hold
    /// is for the caller to verify.
    pub fn shares_entry_but_for_redactions(&self, other: &Self, at: usize) -> Result<bool> {
        let line = &self.lines[at];
        let Some((own, theirs)) = self.entry(at, line)?.zip(other.entry(at, line)?) else {
            return Ok(false);
        };
        if own == theirs {
            return Ok(true);
        }
        let entries = [unless_broken(self.read_entry(at))?, unless_broken(other.read_entry(at))?];
        let redacted =
            BTreeSet::from_iter(entries.iter().flatten().flat_map(VerifiedEntry::redacted_files));
        let (own, theirs) = (self.files.repo.tree(own)?, self.files.repo.tree(theirs)?);
        Ok(!redacted.is_empty()
            && own.names_that_differ(&theirs).iter().all(|name| redacted.contains(name)))
    }

    /// The publishing branch that its settings name, if they can be read.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(unless_broken(Config::read(&self.files))?.map(|config| config.branch))
    }

    pub fn releases(&self) -> Result<Option<TreeEntry>> {
        self.files.entry(RELEASES_DIR)
    }
}

/// The suite with the log `lines`, as each commit up to `head` that changed that log has it, newest
/// first.
pub(super) fn earlier_copies<'a>(
    repo: &'a Repo,
    head: ObjectId,
    lines: &[LogLine],
) -> Result<Vec<TreeFiles<'a>>> {
    let mut copies = Vec::new();
    for commit in repo.all_changes_to(head, &format!("{}{LOG_FILE}", repo.prefix))? {
        let suite = SuiteTree::here(repo, commit)?.filter(|suite| suite.starts_as(lines));
        copies.extend(suite.map(|suite| suite.files));
    }
    Ok(copies)
}

/// The log in the folder of `repo` as `commit` has it, as far as it is well-formed.
pub(super) fn log_at(repo: &Repo, commit: ObjectId) -> Result<Vec<LogLine>> {
    Ok(LogLine::read_sound(&repo.files_at(commit)?)?.0)
}

/// The suites whose parts or sources differ between two trees. `visit` sees each folder that differs.
pub fn changed_suites<'a>(
    repo: &'a Repo,
    old: ObjectId,
    new: ObjectId,
    visit: &mut dyn FnMut(Visit) -> Result<()>,
) -> Result<Vec<Pair<'a>>> {
    let mut walk =
        Walk { repo, visit, pairs: Vec::new(), suites: 0, without_suite: HashSet::new() };
    walk.folder("", old, new, false)?;
    Ok(walk.pairs)
}

/// A near name such as `lineage.yml` counts too, since the suite is refused for it.
fn parts_differ(old: &Tree, new: &Tree) -> bool {
    let names = old.entries.iter().chain(&new.entries).map(|entry| entry.name.as_str());
    let near = names.filter(|name| is_meant_as(name, LINEAGE_FILE));
    SUITE_PARTS.into_iter().chain(near).any(|part| old.get(part) != new.get(part))
}

struct Walk<'a, 'v> {
    repo: &'a Repo,
    visit: &'v mut dyn FnMut(Visit) -> Result<()>,
    pairs: Vec<Pair<'a>>,
    suites: usize,
    /// Changes that held no suite. A few trees that name each other can stand for billions of folders.
    without_suite: HashSet<(ObjectId, ObjectId, bool)>,
}

impl Walk<'_, '_> {
    fn folder(
        &mut self,
        dir: &str,
        old_id: ObjectId,
        new_id: ObjectId,
        is_in_suite: bool,
    ) -> Result<()> {
        if old_id == new_id || self.without_suite.contains(&(old_id, new_id, is_in_suite)) {
            return Ok(());
        }
        if dir.matches('/').count() >= MAX_FOLDER_DEPTH || self.suites > MAX_SUITES {
            let cause = format!(
                "folders nest more than {MAX_FOLDER_DEPTH} deep, or hold more than {MAX_SUITES} suites"
            );
            return Err(LIMIT.finding(cause, "remove those folders").in_file(dir).into());
        }
        let (repo, suites_before) = (self.repo, self.suites);
        let (old, new) = (repo.tree(old_id)?, repo.tree(new_id)?);
        let files = repo.files_of(new_id);
        // Settings that cannot be read are refused by the change that brings them.
        let config = new.get(CONFIG_FILE).map(|_| unless_broken(Config::read(&files)));
        let reach = config.transpose()?.flatten().and_then(|config| Reach::of(&config));
        let (ids, reach) = ([old_id, new_id], reach.as_ref());
        (self.visit)(Visit { dir, old: &old, new: &new, is_in_suite, ids, reach })?;
        let sources_differ = |reach: &Reach| {
            let changed =
                files.changed_since(old_id, &|path, kind| reach.has(path, kind), MAX_COMPARED);
            changed.map(|paths| paths.is_none_or(|paths| !paths.is_empty()))
        };

        let is_suite = old.get(CONFIG_FILE).or(new.get(CONFIG_FILE)).is_some();
        self.suites += usize::from(is_suite);
        if is_suite && (parts_differ(&old, &new) || reach.map_or(Ok(false), sources_differ)?) {
            let suite_tree = |id| SuiteTree::of(repo.files_of(id), dir);
            self.pairs.push(Pair { old: suite_tree(old_id)?, new: suite_tree(new_id)? });
        }
        let folders =
            old.entries.iter().chain(&new.entries).filter(|entry| entry.kind == EntryKind::Folder);
        for name in sorted_unique(folders.map(|entry| entry.name.as_str())) {
            let [old_id, new_id] =
                [&old, &new].map(|tree| tree.folder(name).unwrap_or(repo.empty_tree()));
            let is_in_suite = is_in_suite || (is_suite && SUITE_PARTS.contains(&name));
            self.folder(&join(dir, name), old_id, new_id, is_in_suite)?;
        }
        if self.suites == suites_before {
            self.without_suite.insert((old_id, new_id, is_in_suite));
        }
        Ok(())
    }
}
