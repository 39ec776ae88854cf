//! What becomes of the files of the cases that a redaction takes out.

use std::collections::{BTreeMap, BTreeSet};

use super::Takedown;
use crate::case::Digest;
use crate::finding::list;
use crate::git::TreeFiles;
use crate::release::rules::REDACTED;
use crate::release::writer::Removals;
use crate::release::{Release, store};
use crate::source::{Disk, Entry, EntryKind, Files, MAX_POINTER_BYTES, StoredFile, paths};
use crate::suite::CONFIG_FILE;
use crate::suite::case_files::CaseFiles;
use crate::trust::RELEASES_DIR;
use crate::{IoContext, Result, parallel};

/// The size of each of some files, by its digest.
type Sizes = BTreeMap<Digest, u64>;

impl Takedown<'_, '_> {
    /// Refuses if a file with a redacted row stays in a release, or if one that leaves them all stays
    /// in the suite's folder. Tells of the cases' other files that stay.
    pub(super) fn check_files(
        &self,
        meant: &[Release],
        removals: &Removals,
    ) -> Result<Vec<String>> {
        let leaving = self.leaving(removals)?;
        let (mut staying, mut in_lfs, mut of_rows) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for release in meant {
            let Some(removed) = removals.get(release.version()) else { continue };
            release.require_no_row_left(removed, &self.writer.config)?;
            let CaseFiles { tree, row_files, .. } = release.case_files()?;
            let going =
                Vec::from_iter(row_files.into_keys().filter(|path| removed.tree.contains(path)));
            of_rows.extend(going.iter().cloned());
            for path in release.files_used_by(self.ids)?.into_iter().chain(going) {
                match tree.get(&path) {
                    Some(file) if !leaving.contains_key(&file.sha256) => staying.insert(path),
                    Some(file) if file.lfs => in_lfs.insert(path),
                    _ => continue,
                };
            }
        }
        self.require_none_left(meant, leaving)?;
        let warnings = [
            (
                of_rows,
                "these files of rows go whole, though other cases may use them, or have binary values in them",
            ),
            (staying, "these files stay, since other cases or releases have them too"),
            (in_lfs, "these files stay on the Git LFS server until you delete them there"),
        ];
        let sentence = |(paths, what): (BTreeSet<String>, &str)| {
            Some(format!("{what}: {}", list(paths.iter())?))
        };
        Ok(warnings.into_iter().filter_map(sentence).collect())
    }

    /// The files that some release has now, and none has after `removals`.
    fn leaving(&self, removals: &Removals) -> Result<Sizes> {
        let (mut leaving, mut kept) = (Sizes::new(), BTreeSet::new());
        for release in self.releases.all() {
            let removed = removals.get(release.version());
            for (path, file) in release.tree()? {
                if removed.is_some_and(|removed| removed.tree.contains(&path)) {
                    leaving.insert(file.sha256, file.size);
                } else {
                    kept.insert(file.sha256);
                }
            }
        }
        leaving.retain(|digest, _| !kept.contains(digest));
        Ok(leaving)
    }

    /// Refuses while the suite's folder has one of `leaving` under any name: committed, staged or on disk.
    fn require_none_left(&self, meant: &[Release], mut leaving: Sizes) -> Result<()> {
        // An empty file gives nothing away.
        leaving.retain(|_, size| *size > 0);
        if leaving.is_empty() {
            return Ok(());
        }
        let (committed, repo) = (self.writer.files, self.writer.files.repo);
        let (staged, disk) = (repo.files(repo.staged_tree()?, &repo.prefix)?, Disk::new(&repo.dir));
        let wanted = |path: &str, _: EntryKind| path != RELEASES_DIR && paths::name(path) != ".git";
        let mut paths = copies_among(&disk, &disk.find_with_clutter(&wanted)?.entries, &leaving)?;
        for tree in [committed, staged] {
            paths.extend(copies_among(&tree, &tree.find(&wanted)?.entries, &leaving)?);
        }
        let flags = Vec::from_iter(meant.iter().map(|it| format!("--release {}", it.version())));
        let cause = "this still has the bytes of a file to redact";
        let help = format!(
            "remove or change it, and commit that first; if a working case is to keep it, run `caselock tag`, then redact with `{}`",
            flags.join(" ")
        );
        let mut findings = Vec::new();
        for path in paths {
            let help = match suite_that_released(&committed, &path)? {
                Some(dir) => format!(
                    "the suite in `{dir}` has released it: redact it there first, or move that suite out of this folder"
                ),
                None => help.clone(),
            };
            findings.push(REDACTED.finding(cause, help).in_file(path));
        }
        store::first_of(findings.into_iter())
    }
}

/// The folder of a suite among `files` that has `path` in its `releases/`, where no edit is allowed.
fn suite_that_released<'p>(files: &TreeFiles, path: &'p str) -> Result<Option<&'p str>> {
    for (at, _) in path.match_indices('/') {
        let (dir, rest) = (&path[..at], &path[at + 1..]);
        if rest.split('/').next() == Some(RELEASES_DIR)
            && files.entry(&format!("{dir}/{CONFIG_FILE}"))?.is_some()
        {
            return Ok(Some(dir));
        }
    }
    Ok(None)
}

/// The paths of those `entries` that are one of the files `sought`, or a Git LFS pointer to one.
fn copies_among(files: &dyn Files, entries: &[Entry], sought: &Sizes) -> Result<BTreeSet<String>> {
    files.prefetch(&Vec::from_iter(entries.iter().map(|entry| entry.path.clone())))?;
    let sizes = BTreeSet::from_iter(sought.values());
    let copy = |Entry { path, .. }: &Entry| -> Result<_> {
        if let Some(size) = files.size(path)?
            && (size < MAX_POINTER_BYTES as u64 || sizes.contains(&size))
            && let Some(input) = files.open_any_size(path)?
        {
            let file = StoredFile::read(input, false, |_| {}).doing(format_args!("read {path}"))?;
            return Ok(sought.contains_key(&file.sha256).then(|| path.clone()));
        }
        Ok(None)
    };
    Ok(parallel::try_map(entries, copy)?.into_iter().flatten().collect())
}
