//! Two sets of cases side by side: releases, git revisions or the working cases.

use serde::Serialize;

use super::locate::locked_release;
use super::locked::{LockedSuite, Reads};
use super::workspace::Workspace;
use super::{Notices, Outcome, Project};
use crate::change::{Diff, Side, Version};
use crate::git::TreeFiles;
use crate::release::{RecalledRevision, ReleaseName, Releases, SuiteTree};
use crate::source::Files;
use crate::suite::{CONFIG_FILE, Config, PastReader, Suite};
use crate::trust::{Log, LogLine};
use crate::{Error, Result, parallel};

/// What lies between two sets of cases.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// What a report calls the old side.
    pub old: String,
    /// What a report calls the new side.
    pub new: String,
    /// The cases and settings that differ.
    #[serde(flatten)]
    pub diff: Diff,
}

/// Two open sides, for a report that quotes their cases, and where the new one was found.
pub struct Sides<'a> {
    pub old: &'a Side<'a>,
    pub new: &'a Side<'a>,
    pub workspace: &'a Workspace,
    pub releases: &'a Releases<'a>,
}

impl Sides<'_> {
    /// Hands `job` a third side. `None` if that revision has no cases.
    pub(super) fn with_other<T>(
        &self,
        name: &str,
        job: impl FnOnce(&Side) -> Result<T>,
    ) -> Result<Option<T>> {
        let source = Source::named(name, None, self.workspace, self.releases)?;
        source.side(self.releases)?.as_ref().map(job).transpose()
    }
}

/// What a side is made from.
enum Source<'a> {
    /// No release yet, or a revision from before there were any cases.
    Nothing,
    Release(Version),
    Revision(String, TreeFiles<'a>, Box<Suite>),
    Recalled(String, Box<RecalledRevision<'a>>),
    Working(Box<Suite>),
}

impl Project {
    /// Compares two versions or git revisions. `old` is else the latest release, and `new` the
    /// working cases. Beside a lock, `new` is else the locked release, and `old` its base.
    pub fn diff(&self, old: Option<&str>, new: Option<&str>) -> Outcome<Difference> {
        self.with_sides_and(old, new, false, |Sides { old, new, .. }| {
            let diff = Diff::between(old, new)?;
            Ok(Difference { old: old.label.clone(), new: new.label.clone(), diff })
        })
    }

    /// Hands `job` the sides that [`Self::diff`] compares.
    pub(crate) fn with_sides<T>(
        &self,
        old: Option<&str>,
        new: Option<&str>,
        job: impl FnOnce(Sides) -> Result<T>,
    ) -> Outcome<T> {
        self.with_sides_and(old, new, true, job)
    }

    /// Unless `job` `needs_releases`, two revisions come without any, which spares verifying the log.
    pub(crate) fn with_sides_and<T>(
        &self,
        old: Option<&str>,
        new: Option<&str>,
        needs_releases: bool,
        job: impl FnOnce(Sides) -> Result<T>,
    ) -> Outcome<T> {
        self.with_consumer_help(|notices| {
            let reads = if old.is_some() { Reads::Named } else { Reads::Others };
            // Revisions need nothing on disk, where the suite may be missing or in the middle of a merge.
            let is_revision = |name| ReleaseName::parse(name).is_none();
            let are_revisions = old.is_some_and(is_revision) && new.is_some_and(is_revision);
            if !are_revisions
                && let Some(suite) =
                    self.locked_suite(&Vec::from_iter(old.into_iter().chain(new)), reads)?
            {
                return suite.with_sides(old, new, notices, job);
            }
            let workspace = match self.find_archive() {
                _ if new.is_none() => self.workspace()?,
                None if are_revisions => self.workspace_in(&self.dir)?,
                _ => self.archive()?,
            };
            let releases = match (needs_releases || !are_revisions)
                .then(|| workspace.vouched_releases(notices))
            {
                Some(read) if read.is_ok() || !are_revisions => read?,
                _ => Releases::new(&*workspace.files, Log::default()),
            };
            let old = match old {
                Some(name) => Source::named(name, new, &workspace, &releases)?,
                None => workspace
                    .published(&releases)?
                    .latest()
                    .map_or(Source::Nothing, |latest| Source::Release(latest.version().clone())),
            };
            let new = match new {
                Some(name) => Source::named(name, None, &workspace, &releases)?,
                None => Source::Working(Suite::load(&*workspace.files)?.into()),
            };
            let (old, new) = match parallel::join(|| old.side(&releases), || new.side(&releases)) {
                (Err(error), _) | (_, Err(error)) => return Err(error),
                (Ok(Some(old)), Ok(Some(new))) => (old, new),
                (Ok(None), Ok(Some(new))) => (Side::before(&new), new),
                (_, Ok(None)) => {
                    return Err(Error::usage(
                        "the new side has no suite in this folder",
                        "name a revision that has it",
                    ));
                }
            };
            job(Sides { old: &old, new: &new, workspace: &workspace, releases: &releases })
        })
    }
}

impl LockedSuite {
    fn with_sides<T>(
        &self,
        old: Option<&str>,
        new: Option<&str>,
        notices: &mut Notices,
        job: impl FnOnce(Sides) -> Result<T>,
    ) -> Result<T> {
        let (workspace, releases) = (&self.workspace, &self.workspace.vouched_releases(notices)?);
        let mut named = |name| locked_release(releases, name, &self.version(name)?, notices);
        let release = named(new)?;
        let old = match old {
            Some(_) => Some(named(old)?),
            None => release.info.base.as_ref().and_then(|base| releases.get(base)),
        };
        let new = &release.side()?;
        let old = &old.map_or_else(|| Ok(Side::before(new)), |old| old.side())?;
        job(Sides { old, new, workspace, releases })
    }
}

impl<'a> Source<'a> {
    /// A revision from before adoption is read with the settings of the `newer` one that it is
    /// compared with, or else with the working ones.
    fn named(
        name: &str,
        newer: Option<&str>,
        workspace: &'a Workspace,
        releases: &Releases,
    ) -> Result<Self> {
        if let Ok(release) = releases.named(name) {
            return Ok(Self::Release(release.version().clone()));
        }
        let files = revision_files(name, workspace, releases)?;
        if files.size(CONFIG_FILE)?.is_none() {
            let newer = newer.filter(|newer| releases.named(newer).is_err());
            let newer =
                newer.map(|newer| revision_files(newer, workspace, releases)).transpose()?;
            let today: &dyn Files = match &newer {
                Some(newer) if newer.size(CONFIG_FILE)?.is_some() => newer,
                _ => &*workspace.files,
            };
            let suite = before_adoption(&files, today, name)?;
            return Ok(
                suite.map_or(Self::Nothing, |it| Self::Revision(name.into(), files, it.into()))
            );
        }
        if let Some(recalled) = RecalledRevision::of(files) {
            return Ok(Self::Recalled(name.to_owned(), recalled.into()));
        }
        let suite = Suite::load(&files).map_err(|error| error.under(&format!("{name}:")))?;
        RecalledRevision::remember(files, &suite);
        Ok(Self::Revision(name.to_owned(), files, suite.into()))
    }

    fn side(&'a self, releases: &'a Releases) -> Result<Option<Side<'a>>> {
        match self {
            Self::Nothing => Ok(None),
            Self::Release(version) => {
                releases.get(version).map(|release| release.side()).transpose()
            }
            Self::Working(suite) => {
                let side = releases.working_side("the working cases", suite)?;
                Ok(Some(side.with_bytes(suite, releases.files)))
            }
            Self::Recalled(name, revision) => Ok(Some(revision.side(name))),
            Self::Revision(name, files, suite) => {
                let side = Releases::of_revision(files)?.working_side(name, suite)?;
                Ok(Some(side.with_bytes(suite, files)))
            }
        }
    }
}

fn revision_files<'a>(
    name: &str,
    workspace: &'a Workspace,
    releases: &Releases,
) -> Result<TreeFiles<'a>> {
    let commit = workspace.repo.as_deref().map(|repo| repo.resolve(name)).transpose()?.flatten();
    let unknown = || {
        Error::usage(
            format!("`{name}` is neither a release nor a git revision"),
            "`caselock log` lists the releases",
        )
    };
    let (repo, commit) = workspace.repo.as_deref().zip(commit).ok_or_else(unknown)?;
    // The suite may have stood in another folder then.
    let lines = LogLine::read_sound(releases.files).map_or(Vec::new(), |(lines, _)| lines);
    let tree = repo.commit(commit)?.tree;
    Ok(match SuiteTree::find(repo, tree, &repo.prefix, &lines)? {
        Some(suite_tree) => suite_tree.files,
        None => repo.files_at(commit)?,
    })
}

/// The cases that the settings of `today` find in the revision `name`, if there are any.
fn before_adoption(files: &dyn Files, today: &dyn Files, name: &str) -> Result<Option<Suite>> {
    if today.size(CONFIG_FILE)?.is_none() {
        return Ok(None);
    }
    let suite = PastReader::new(Config::read(today)?, today)?.load(files);
    let suite = suite.map_err(|error| error.under(&format!("{name}:")))?;
    Ok(Some(suite).filter(|suite| !suite.cases.is_empty()))
}
