//! The working files as git sees them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::staging::IndexEntries;
use super::{ObjectId, Repo, TreeFiles};
use crate::source::paths::{folders_above, join};
use crate::source::{Disk, Entry, EntryKind, Files, Found, Reader, StoredFile, Wanted, is_clutter};
use crate::suite::{CASES_DIR, LINEAGE_FILE};
use crate::{Error, Result, parallel};

/// The folder that a repository was opened in: what is on disk, less the case files that git
/// ignores, and with the files that a sparse checkout leaves in the index.
pub struct Worktree {
    repo: Arc<Repo>,
    disk: Disk,
    /// The paths that a sparse checkout has only in the index.
    absent: BTreeSet<String>,
    /// The folder as it is staged, if any path is absent.
    staged_root: ObjectId,
    ignored: OnceLock<Result<BTreeSet<String>>>,
    index: OnceLock<Result<IndexEntries>>,
}

impl Worktree {
    pub fn new(repo: Arc<Repo>) -> Result<Self> {
        let mut absent = BTreeSet::new();
        if repo.git_dir.join("info/sparse-checkout").exists() {
            let listing = repo.git(["ls-files", "-z", "-t"]).text()?;
            let skipped = listing.split('\0').filter_map(|line| line.strip_prefix("S "));
            let is_absent = |path: &&str| repo.dir.join(path).symlink_metadata().is_err();
            absent.extend(skipped.filter(is_absent).map(str::to_owned));
        }
        let staged = if absent.is_empty() { repo.empty_tree() } else { repo.staged_tree()? };
        let (disk, staged_root) = (Disk::new(&repo.dir), repo.files(staged, &repo.prefix)?.root);
        let (ignored, index) = Default::default();
        Ok(Self { repo, disk, absent, staged_root, ignored, index })
    }

    fn index(&self) -> Result<&IndexEntries> {
        self.index.get_or_init(|| self.repo.index_entries()).as_ref().map_err(Error::clone)
    }

    fn ignored_set(&self) -> Result<&BTreeSet<String>> {
        let ask_git = || {
            let git = self.repo.git(["ls-files", "-z", "--others", "--ignored"]);
            let git = git.args(["--exclude-standard", "--", CASES_DIR, LINEAGE_FILE]);
            let git = git.args(crate::KINDS.iter().flat_map(|kind| kind.working_files));
            Ok(git.text()?.split_terminator('\0').map(str::to_owned).collect())
        };
        self.ignored.get_or_init(ask_git).as_ref().map_err(Error::clone)
    }

    /// Whether a path that the index has as a link or a submodule still is one.
    fn is_link_or_submodule(&self, path: &str) -> bool {
        let is_plain_file = |metadata: std::fs::Metadata| metadata.is_file() && cfg!(unix);
        self.repo.dir.join(path).symlink_metadata().is_ok_and(|metadata| !is_plain_file(metadata))
    }

    fn is_absent(&self, path: &str) -> bool {
        self.absent.contains(path)
    }

    fn staged(&self) -> TreeFiles<'_> {
        self.repo.files_of(self.staged_root)
    }

    /// The absent paths below `dir`, each without `dir`.
    fn absent_below(&self, dir: &str) -> impl Iterator<Item = &str> {
        let start = join(dir, "");
        self.absent.range(start.clone()..).map_while(move |path| path.strip_prefix(&start))
    }
}

fn merged(mut entries: Vec<Entry>, more: impl Iterator<Item = Entry>) -> Vec<Entry> {
    entries.extend(more);
    entries.sort();
    entries.dedup();
    entries
}

impl Files for Worktree {
    fn prefetch(&self, paths: &[String]) -> Result<()> {
        let absent = paths.iter().filter(|path| self.is_absent(path));
        self.staged().prefetch(&Vec::from_iter(absent.cloned()))
    }

    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        let absent = self.absent_below(dir).map(|rest| match rest.split_once('/') {
            Some((folder, _)) => Entry { path: join(dir, folder), kind: EntryKind::Folder },
            None => Entry { path: join(dir, rest), kind: EntryKind::File },
        });
        Ok(merged(self.disk.children(dir)?, absent))
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        let ignored = || (dir == CASES_DIR).then(|| self.ignored_set()).transpose();
        let (entries, ignored) = parallel::join(|| self.disk.walk(dir), ignored);
        let (mut entries, ignored) = (entries?, ignored?);
        entries.retain(|entry| !ignored.is_some_and(|ignored| ignored.contains(&entry.path)));
        let file = |rest| Entry { path: join(dir, rest), kind: EntryKind::File };
        Ok(merged(entries, self.absent_below(dir).map(file)))
    }

    fn find(&self, wanted: Wanted) -> Result<Found> {
        let (on_disk, index) =
            parallel::join(|| self.disk.find_with_clutter(wanted), || self.index());
        let (mut entries, index) = (on_disk?.entries, index?);
        // Only the index knows a submodule from a folder, and on some disks a link from a file.
        let mut more = Vec::new();
        for (path, kind) in index.iter() {
            let is_unseen = self.is_absent(path)
                || (kind == EntryKind::Other && self.is_link_or_submodule(path));
            if is_unseen && wanted(path, kind) {
                more.push(Entry { path: path.to_owned(), kind });
            }
        }
        let others = more.iter().filter(|entry| entry.kind == EntryKind::Other);
        let others = BTreeSet::from_iter(others.map(|entry| entry.path.as_str()));
        if !others.is_empty() {
            entries.retain(|Entry { path, .. }| {
                !folders_above(path).chain([path.as_str()]).any(|path| others.contains(path))
            });
        }
        let untracked = entries.extract_if(.., |entry| index.get(&entry.path).is_none());
        let untracked = Vec::from_iter(untracked.filter(|entry| !is_clutter(&entry.path)));
        let paths = Vec::from_iter(untracked.iter().map(|entry| entry.path.as_str()));
        let ignored = self.repo.ignored_among(&paths)?;
        let (ignored, new): (_, Vec<_>) =
            untracked.into_iter().partition(|entry| ignored.contains(&entry.path));
        Ok(Found { entries: merged(entries, more.into_iter().chain(new)), ignored })
    }

    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        self.prefetch(&Vec::from_iter(paths.iter().map(|path| (*path).to_owned())))?;
        let index = self.index()?;
        let present = Vec::from_iter(paths.iter().copied().filter(|path| !self.is_absent(path)));
        let mut added = self.repo.as_added(&present, index)?.into_iter();
        let stored = |path: &&str| match self.is_absent(path) {
            true => self.repo.as_indexed(path, index),
            false => Ok(added.next().expect("there is one for each present file")),
        };
        paths.iter().map(stored).collect()
    }

    fn lfs_content(&self, file: &StoredFile) -> Result<Option<Reader<'_>>> {
        self.repo.lfs_content(file)
    }

    fn converted(&self, path: &str) -> Result<Option<Reader<'_>>> {
        self.repo.open_as_added(path)
    }

    fn ignored(&self) -> Result<Vec<&str>> {
        Ok(self.ignored_set()?.iter().map(String::as_str).collect())
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        if self.is_absent(path) { self.staged().size(path) } else { self.disk.size(path) }
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        if self.is_absent(path) { self.staged().reader(path) } else { self.disk.open(path) }
    }

    fn open_any_size(&self, path: &str) -> Result<Option<Reader<'_>>> {
        if self.is_absent(path) { self.open(path) } else { self.disk.open_any_size(path) }
    }

    fn parts(&self, path: &str, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let files: &dyn Files = if self.is_absent(path) { &self.staged() } else { &self.disk };
        files.parts(path, ranges)
    }
}
