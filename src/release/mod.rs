//! Releases: reading, verifying, planning and writing them.

mod amendments;
mod binary_values;
mod case_files;
pub mod case_history;
mod checkpoints;
mod contents;
mod indexed;
mod judged;
mod known_lines;
mod layers;
mod layout;
mod name;
pub mod notes;
mod paths;
mod plan;
mod published;
mod read;
mod recompute;
mod redaction;
mod revision;
mod row_files;
pub mod rules;
mod shards;
mod side_files;
pub mod store;
mod suite_tree;
pub mod tags;
mod transaction;
mod undo;
mod verify;
pub mod writer;

pub use suite_tree::{Pair, SUITE_PARTS, SuiteTree, Visit, changed_suites};

pub use case_files::has_tree;
pub use checkpoints::{CHECKPOINT_KEY, Checkpoints};
pub use judged::{Claim, Judged};
pub use layers::{LastIndex, LayeredIndex};
pub use layout::{ATTRIBUTES, ATTRIBUTES_FILE, ENTRIES_DIR, check_layout, has_attributes};
pub use name::ReleaseName;
pub use paths::{on_any_disk, spelling};
pub use plan::{ReleasePlan, Review};
pub use published::{BRANCH_KEY, Published};
pub use read::Release;
pub use redaction::{RedactedLines, Takedown};
pub use revision::RecalledRevision;
pub use transaction::{CHECKPOINT_VARIABLE, HookOutput, Look, Transaction};
pub use undo::{UNDO_VARIABLE, UndoMethod, Undone, undo};
pub use verify::{verify_entry, verify_listing, wrong_type};

use self::store::ListedFiles;
use crate::case::Digest;
use crate::change::Version;
use crate::finding::gather;
use crate::source::Files;
use crate::suite::Suite;
use crate::trust::{Log, VerifiedEntry};
use crate::{Error, Findings, Result, parallel};

/// A suite's `releases/`, with its log verified.
#[derive(Clone)]
pub struct Releases<'a> {
    pub files: &'a dyn Files,
    pub log: Log,
    /// Shared with each shorter view of the log.
    pub last_index: LastIndex,
}

impl<'a> Releases<'a> {
    pub fn new(files: &'a dyn Files, log: Log) -> Self {
        Self { files, log, last_index: LastIndex::default() }
    }

    pub fn read(files: &'a dyn Files, checkpoints: &[Digest]) -> Result<Self> {
        Ok(Self::new(files, Log::read(files, checkpoints)?))
    }

    /// As it was when the log had `len` entries.
    pub fn first(&self, len: usize) -> Self {
        Self { files: self.files, log: self.log.first(len), last_index: self.last_index.clone() }
    }

    /// As it was when `release` was made.
    pub fn before(&self, release: &Release) -> Self {
        self.first(release.entry.manifest().seq - 1)
    }

    /// Without its drafts. With no git to ask, those are the entries that lack signatures.
    pub fn published(&self, published: Option<&Published>) -> Result<Self> {
        Ok(self.first(match published {
            Some(published) => published.count(self.files, &self.log)?,
            None => self.log.entries().iter().take_while(|entry| entry.lacking() == 0).count(),
        }))
    }

    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Release<'_>> {
        self.log.entries().iter().filter_map(|entry| Release::of(self.files, entry))
    }

    pub fn get(&self, version: &Version) -> Option<Release<'_>> {
        Release::of(self.files, self.log.release(version)?)
    }

    /// The latest stable release that is not yanked.
    pub fn latest(&self) -> Option<Release<'_>> {
        Release::of(self.files, self.log.latest()?)
    }

    /// The base of the next release, and the stable ones after it, which were yanked.
    fn compared_with(&self) -> impl Iterator<Item = Release<'_>> {
        let base = self.latest().map(|base| base.version());
        self.all().filter(move |it| it.version().is_stable() && Some(it.version()) >= base)
    }

    /// The last release that is not yanked, stable or not.
    pub fn last_not_yanked(&self) -> Option<Release<'_>> {
        self.all().rfind(|release| self.log.yanked(release.version()).is_none())
    }

    /// The release that a user means by `name`: a version, with or without `v`, or `latest`.
    pub fn named(&self, name: &str) -> Result<Release<'_>> {
        let found = ReleaseName::parse(name).and_then(|name| match name {
            ReleaseName::Version(version) => self.get(&version),
            ReleaseName::Latest => self.latest(),
        });
        let help = "`caselock log` lists the releases";
        found.ok_or_else(|| match self.log.unvouched_reset() {
            Some((reset, _)) => reset.clone().into(),
            None => Error::usage(format!("there is no release `{name}`"), help),
        })
    }

    /// Refuses a release that nobody should use: a yanked one, or one short of signatures.
    pub fn require_usable(&self, release: &Release) -> Result<()> {
        release.entry.require_threshold()?;
        self.require_signed_redaction(release)?;
        let Some(reason) = self.log.yanked(release.version()) else { return Ok(()) };
        let help = match self.latest() {
            Some(latest) => format!("use {} instead", latest.version()),
            None => "wait for the next release".to_owned(),
        };
        let cause = format!("{} was yanked: {reason}", release.version());
        Err(rules::YANKED.finding(cause, help).into())
    }

    /// Takes `release` through `tag` again, as the hooks do. Every byte must come out the same.
    pub fn recompute(&self, release: &Release) -> Result<()> {
        release.recompute(&self.before(release))
    }

    /// For a job that reads every release: what is elsewhere comes in one request.
    pub fn prefetch(&self) -> Result<()> {
        let own =
            |release: Release| Vec::from_iter(release.info.files.keys().map(|it| release.path(it)));
        self.files.prefetch(&Vec::from_iter(self.all().flat_map(own)))
    }

    /// As [`Self::recompute`] for each of `releases`, which follow each other and whose files are
    /// verified. A line that stays is read once.
    pub fn recompute_each<'r>(&self, releases: impl Iterator<Item = Release<'r>>) -> Result<()> {
        let (mut findings, mut last) = (Findings::default(), None::<Suite>);
        for release in releases {
            let history = self.before(&release);
            let quick = last.and_then(|last| release.recompute_with(&history, &last, true));
            let suite = quick.map_or_else(|| release.recompute_lines(&history), Ok);
            let reread = |it: Suite| release.reread_row_files(&it.files, &it.cases).map(|()| it);
            last =
                findings.keep(suite.and_then(reread))?.filter(|_| !release.lacks_lines(&history));
        }
        findings.finish()
    }

    /// Verifies every file under `releases/`. The last entry may be short of signatures.
    pub fn verify(&self) -> Result<ListedFiles<'_>> {
        let _task = crate::progress::begin("Hashing");
        let mut findings = Findings::default();
        findings.keep(check_layout(self.files, &self.log.lines()))?;
        self.prefetch()?;
        let verify = |entry: &VerifiedEntry| verify_entry(self.files, entry);
        findings.keep(gather(parallel::map(self.log.entries(), verify)))?;
        findings.finish()?;
        let listed = ListedFiles::verify(self.files, self.all())?;
        listed.require_no_other().map(|()| listed)
    }
}
