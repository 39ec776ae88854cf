//! Verifying and recomputing a release, but for what is [`Judged`] already.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Claim, Judged};
use crate::case::Digest;
use crate::finding::gather;
use crate::git::{ObjectId, TreeFiles};
use crate::release::read::CASES;
use crate::release::{Release, Releases, verify_entry, verify_listing};
use crate::suite::Suite;
use crate::trust::VerifiedEntry;
use crate::{Result, parallel};

impl Claim {
    /// Of a release, with the blobs that `files` has for it. Its manifest names the log before it.
    /// There is none for a release that a redaction has shortened, which is read each time.
    fn about(check: &str, files: &TreeFiles, release: &Release) -> Result<Option<Self>> {
        let mut blobs = String::new();
        for name in release.info.files.keys() {
            let Some(entry) = files.entry(&release.path(name))? else { return Ok(None) };
            write!(blobs, "{}", entry.id).expect("a String takes any text");
        }
        let claim = || Self::new(check, (release.entry.digest(), Digest::of(blobs)));
        Ok(release.entry.removed().is_nothing().then(claim))
    }
}

/// The bytes of a release need no reading.
const INTACT: &str = "intact";
const RECOMPUTED: &str = "recomputed";

impl Judged {
    fn has_about(&self, check: &str, files: &TreeFiles, release: &Release) -> Result<bool> {
        Ok(Claim::about(check, files, release)?.is_some_and(|claim| self.has(claim)))
    }

    fn add_about(&self, check: &str, files: &TreeFiles, release: &Release) -> Result<()> {
        Claim::about(check, files, release)
            .map(|claim| claim.into_iter().for_each(|it| self.add(it)))
    }

    /// The blob of each file of `release`, by its digest, if they are known to agree.
    pub fn blobs(
        &self,
        files: &TreeFiles,
        release: Option<Release>,
    ) -> Result<HashMap<Digest, ObjectId>> {
        let mut blobs = HashMap::new();
        if let Some(release) = release
            && self.has_about(INTACT, files, &release)?
        {
            for (name, digest) in &release.info.files {
                blobs.extend(files.entry(&release.path(name))?.map(|entry| (*digest, entry.id)));
            }
        }
        Ok(blobs)
    }

    /// As [`Releases::prefetch`], for those that are still to be read.
    pub fn prefetch(&self, files: &TreeFiles, releases: &Releases) -> Result<()> {
        let mut paths = Vec::new();
        for release in releases.all() {
            if !self.has_about(INTACT, files, &release)? {
                paths.extend(release.paths());
            }
        }
        releases.files.prefetch(&paths)
    }

    /// As [`verify_entry`].
    pub fn verify(&self, files: &TreeFiles, entry: &VerifiedEntry) -> Result<()> {
        match Release::of(files, entry) {
            Some(release) if self.has_about(INTACT, files, &release)? => {
                verify_listing(files, entry)
            }
            Some(release) => {
                verify_entry(files, entry).and_then(|()| self.add_about(INTACT, files, &release))
            }
            None => verify_entry(files, entry),
        }
    }

    /// As [`Release::recompute`], which reads and checks each file too. `known` gives cases that the
    /// release may mostly hold. Returns its own, if they had to be looked at.
    ///
    /// A release that `is_published` is not held to the rule on renumbering.
    pub fn recompute<'k>(
        &self,
        files: &TreeFiles,
        release: &Release,
        history: &Releases,
        is_published: bool,
        known: impl FnOnce() -> Option<&'k Suite> + Send,
    ) -> Result<Option<Suite>> {
        verify_listing(files, release.entry)?;
        if self.has_about(RECOMPUTED, files, release)? {
            return Ok(None);
        }
        let last = history.all().next_back();
        let is_judged = last.map_or(Ok(false), |last| self.has_about(RECOMPUTED, files, &last))?;
        // The index is kept for the next step.
        let (known, _) = parallel::join(known, || history.index().map(drop));
        let quick = known.and_then(|known| release.recompute_with(history, known, is_judged));
        let suite = match quick {
            Some(suite) => self.verify_shards(files, release, last).map(|()| suite)?,
            None => release.recompute_lines(history)?,
        };
        if !is_published {
            release.check_own_amendments(&suite, history)?;
        }
        release.reread_row_files(&suite.files, &suite.cases)?;

        let is_in_lfs = |path: &String| suite.files.tree.get(path).is_some_and(|file| file.lfs);
        self.add_about(INTACT, files, release)?;
        // A later check may have more to go on, or be for a server to which the release is new.
        let is_in_part =
            release.lacks_lines(history) || suite.files.row_files.keys().any(is_in_lfs);
        if !is_in_part && !is_published {
            self.add_about(RECOMPUTED, files, release)?;
        }
        Ok(Some(suite))
    }

    /// Hashes those shards of `release` that are not blobs of the `last` one.
    fn verify_shards(
        &self,
        files: &TreeFiles,
        release: &Release,
        last: Option<Release>,
    ) -> Result<()> {
        let (known, mut new) = (self.blobs(files, last)?, Vec::new());
        for name in release.shards(CASES) {
            let blob = files.entry(&release.path(name))?.map(|entry| entry.id);
            let is_known = blob.is_some() && known.get(&release.info.files[name]) == blob.as_ref();
            new.extend((!is_known).then_some(name));
        }
        release.files.prefetch(&Vec::from_iter(new.iter().map(|name| release.path(name))))?;
        gather(parallel::map(&new, |name| release.file(name).map(drop))).map(drop)
    }
}
