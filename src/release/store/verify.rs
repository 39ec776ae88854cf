//! The files that releases list against their bytes, each hashed once.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::Serialize;

use super::{STORE_DIR, TREE_DIR, copy_from_any, extra, is_at, path_of, restored_path};
use crate::case::Digest;
use crate::release::rules::FILE_UNSEEN;
use crate::release::{Release, wrong_type};
use crate::source::{EntryKind, Files};
use crate::suite::CONFIG_FILE;
use crate::suite::case_files::StoredFile;
use crate::text::count;
use crate::{Error, Finding, Result, parallel, progress};

/// Files with one fault are named up to this many.
const MAX_NAMED: usize = 20;

/// The files of some releases. Those that git holds have been hashed.
pub struct ListedFiles<'a> {
    files: &'a dyn Files,
    /// By where their bytes must be.
    held: BTreeMap<String, Listed<'a>>,
    /// Those that only Git LFS holds.
    in_lfs: BTreeMap<(Digest, u64), (StoredFile, Vec<String>)>,
    /// The places of those that only a later log redacts. A release of that may still need them.
    optional: BTreeSet<String>,
}

/// A file, and the first release that lists it.
struct Listed<'a> {
    release: Release<'a>,
    path: String,
    file: StoredFile,
}

/// How many distinct files were verified, and how many could not be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct FileCount {
    /// Those whose bytes have their signed digest.
    pub hashed: usize,
    /// Those that only Git LFS holds, and that are not at hand.
    pub unseen: usize,
}

impl<'a> ListedFiles<'a> {
    /// Verifies that `files` has each file that `releases` list, but for those in Git LFS.
    pub fn verify(
        files: &'a dyn Files,
        releases: impl IntoIterator<Item = Release<'a>>,
    ) -> Result<Self> {
        Self::verify_but(files, releases, |_| false)
    }

    /// As [`Self::verify`], without those that the caller knows to be there.
    pub fn verify_but(
        files: &'a dyn Files,
        releases: impl IntoIterator<Item = Release<'a>>,
        is_known: impl Fn(&StoredFile) -> bool,
    ) -> Result<Self> {
        let _task = progress::begin("Hashing");
        let is_restored = files.size(CONFIG_FILE)?.is_none()
            && files.children("")?.iter().any(|entry| entry.path == TREE_DIR);
        let (held, in_lfs, optional) = Default::default();
        let mut listed = Self { files, held, in_lfs, optional };
        for release in releases {
            for (path, file) in release.tree()?.into_iter().filter(|(_, file)| !is_known(file)) {
                listed.add(Listed { release, path, file }, is_restored)?;
            }
            let (now, then) = (&release.entry.removed().tree, &release.entry.removed_then().tree);
            if now != then {
                let tree = release.signed_tree()?.tree;
                let files = now.difference(then).filter_map(|path| tree.get(path));
                listed.optional.extend(files.map(|file| path_of(file.sha256)));
            }
        }
        files.prefetch(&Vec::from_iter(listed.held.keys().cloned()))?;
        let held = Vec::from_iter(&listed.held);
        let faults = parallel::try_map(&held, |&(place, Listed { release, path, file })| {
            let is_it = is_at(files, place, file)?;
            let finding = || release.not_stored(path, is_it.is_some()).in_file(&**place);
            Result::<_>::Ok((is_it != Some(true)).then(finding))
        })?;
        first_of(faults.into_iter().flatten()).map(|()| listed)
    }

    fn add(&mut self, new: Listed<'a>, is_restored: bool) -> Result<()> {
        let StoredFile { sha256, size, lfs, .. } = new.file;
        if lfs && !is_restored {
            let (_, paths) = self.in_lfs.entry((sha256, size)).or_insert((new.file, Vec::new()));
            // Each path is a place to look, and one file may stand at thousands.
            paths.extend((paths.len() < 8 && !paths.contains(&new.path)).then_some(new.path));
            return Ok(());
        }
        let place = if is_restored { restored_path(&new.path) } else { path_of(sha256) };
        let first = self.held.get(&place).map(|first| (first.file.sha256, first.file.size));
        if first.is_some_and(|first| first != (sha256, size)) {
            return Err(new.release.not_stored(&new.path, true).in_file(place).into());
        }
        self.held.entry(place).or_insert(new);
        Ok(())
    }

    /// Verifies that the store holds these as plain files, and nothing else.
    pub fn require_no_other(&self) -> Result<()> {
        first_of(self.files.walk(STORE_DIR)?.into_iter().filter_map(|entry| match entry.kind {
            _ if !self.held.contains_key(&entry.path) && !self.optional.contains(&entry.path) => {
                Some(extra(&entry.path))
            }
            EntryKind::File => None,
            kind => Some(wrong_type(&entry.path, kind)),
        }))
    }

    /// Hashes those in Git LFS too, from the working files or from what LFS has fetched.
    pub fn count(&self) -> Result<FileCount> {
        let _task = progress::begin("Hashing");
        let only_there = self.in_lfs.iter().filter(|((digest, size), _)| {
            self.held.get(&path_of(*digest)).is_none_or(|held| held.file.size != *size)
        });
        let seen = parallel::try_map(&Vec::from_iter(only_there), |(_, (file, paths))| {
            copy_from_any(self.files, paths, file, || Ok(io::sink())).map(|found| found.is_some())
        })?;
        let unseen = seen.iter().filter(|is_seen| !**is_seen).count();
        Ok(FileCount { hashed: self.held.len() + seen.len() - unseen, unseen })
    }
}

impl FileCount {
    /// Gives no verdict unless each file was hashed.
    pub fn require_all(self) -> Result<()> {
        if self.unseen == 0 {
            return Ok(());
        }
        let cause =
            format!("could not hash {} that only Git LFS holds", count(self.unseen, "file"));
        Err(FILE_UNSEEN.finding(cause, "run `git lfs fetch --all` in a clone").unable())
    }
}

/// Fails with the first findings, the last of which counts the rest.
pub(crate) fn first_of(mut findings: impl Iterator<Item = Finding>) -> Result<()> {
    let mut first = Vec::from_iter(findings.by_ref().take(MAX_NAMED));
    let Some(last) = first.last_mut() else { return Ok(()) };
    if let more @ 1.. = findings.count() {
        last.cause += &format!(" (and {} with a fault)", count(more, "more file"));
    }
    Err(Error::Broken(first))
}
