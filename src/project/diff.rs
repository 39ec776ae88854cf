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

impl Difference {
    pub(super) fn between(old: &Side, new: &Side) -> Result<Self> {
        Ok(Self { old: old.label.clone(), new: new.label.clone(), diff: Diff::between(old, new)? })
    }
}

impl Sides<'_> {
    /// Hands `job` a third side. `None` if that revision has no cases.
    pub(super) fn with_other<T>(
        &self,
        name: &str,
        job: impl FnOnce(&Side) -> Result<T>,
    ) -> Result<Option<T>> {
        let named = Named::find(name, self.workspace, self.releases)?;
        let source = named.read(&*self.workspace.files)?;
        source.side(self.releases)?.as_ref().map(job).transpose()
    }
}

/// What the name of a side means.
enum Named<'a> {
    Release(Version),
    /// The suite's folder in the git revision of this name.
    Revision(&'a str, TreeFiles<'a>),
}

/// What a side is made from.
enum Source<'a> {
    /// No release yet, or a revision from before there were any cases.
    Nothing,
    Release(Version),
    Revision(&'a str, TreeFiles<'a>, Box<Suite>),
    Recalled(&'a str, Box<RecalledRevision<'a>>),
    Working(Box<Suite>),
}

impl Project {
    /// Compares two versions or git revisions. `old` is else the latest release, and `new` the
    /// working cases. Beside a lock, `new` is else the locked release, and `old` its base.
    pub fn diff(&self, old: Option<&str>, new: Option<&str>) -> Outcome<Difference> {
        self.with_bare_sides(old, new, Difference::between)
    }

    /// Hands `job` the sides that [`Self::diff`] compares.
    pub(crate) fn with_sides<T>(
        &self,
        old: Option<&str>,
        new: Option<&str>,
        job: impl FnOnce(Sides) -> Result<T>,
    ) -> Outcome<T> {
        self.with_consumer_help(|notices| {
            let reads = if old.is_some() { Reads::Named } else { Reads::Others };
            let names = Vec::from_iter(old.into_iter().chain(new));
            let are_revisions = are_revisions(old, new);
            if !are_revisions && let Some(suite) = self.locked_suite(&names, reads)? {
                return suite.with_sides(old, new, notices, job);
            }
            let workspace = self.workspace_of_sides(old, new)?;
            let releases = match workspace.vouched_releases(notices) {
                Err(_) if are_revisions => Releases::new(&*workspace.files, Log::default()),
                read => read?,
            };
            workspace.with_sides(&releases, old, new, job)
        })
    }

    /// As [`Self::with_sides`], for a job that needs no more. Two revisions then verify no log.
    pub(crate) fn with_bare_sides<T>(
        &self,
        old: Option<&str>,
        new: Option<&str>,
        job: impl FnOnce(&Side, &Side) -> Result<T>,
    ) -> Outcome<T> {
        let job = |sides: Sides| job(sides.old, sides.new);
        if !are_revisions(old, new) {
            return self.with_sides(old, new, job);
        }
        self.with_consumer_help(|_| {
            let workspace = self.workspace_of_sides(old, new)?;
            workspace.with_sides(&Releases::new(&*workspace.files, Log::default()), old, new, job)
        })
    }

    fn workspace_of_sides(&self, old: Option<&str>, new: Option<&str>) -> Result<Workspace> {
        match self.find_archive() {
            Some(archive) if new.is_some() => self.workspace_in(&archive),
            None if are_revisions(old, new) => self.workspace_in(&self.dir),
            _ => self.workspace(),
        }
    }
}

/// Revisions need nothing on disk, where the suite may be missing or in the middle of a merge.
fn are_revisions(old: Option<&str>, new: Option<&str>) -> bool {
    [old, new].iter().all(|name| name.is_some_and(|name| ReleaseName::parse(name).is_none()))
}

impl Workspace {
    fn with_sides<T>(
        &self,
        releases: &Releases,
        old: Option<&str>,
        new: Option<&str>,
        job: impl FnOnce(Sides) -> Result<T>,
    ) -> Result<T> {
        let (old, new) = self.sources(releases, old, new)?;
        let (old, new) = parallel::join(|| old.side(releases), || new.side(releases));
        let (old, Some(new)) = (old?, new?) else {
            let cause = "the new side has no suite in this folder";
            return Err(Error::usage(cause, "name a revision that has it"));
        };
        let old = old.unwrap_or_else(|| Side::before(&new));
        job(Sides { old: &old, new: &new, workspace: self, releases })
    }

    fn sources<'a>(
        &'a self,
        releases: &Releases,
        old: Option<&'a str>,
        new: Option<&'a str>,
    ) -> Result<(Source<'a>, Source<'a>)> {
        let find = |name| Named::find(name, self, releases);
        let old = match old {
            Some(name) => Some(find(name)?),
            None => {
                self.published(releases)?.latest().map(|it| Named::Release(it.version().clone()))
            }
        };
        let new = new.map(find).transpose()?;
        let today: &dyn Files = match &new {
            Some(Named::Revision(_, files)) if files.size(CONFIG_FILE)?.is_some() => files,
            _ => &*self.files,
        };
        let old = old.map_or(Ok(Source::Nothing), |old| old.read(today))?;
        let working = || Ok(Source::Working(Suite::load(&*self.files)?.into()));
        Ok((old, new.as_ref().map_or_else(working, |new| new.read(today))?))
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

impl<'a> Named<'a> {
    fn find(name: &'a str, workspace: &'a Workspace, releases: &Releases) -> Result<Self> {
        if let Ok(release) = releases.named(name) {
            return Ok(Self::Release(release.version().clone()));
        }
        let repo = workspace.repo.as_deref();
        let commit = repo.map_or(Ok(None), |repo| repo.resolve(name))?;
        let Some((repo, commit)) = repo.zip(commit) else {
            let cause = format!("`{name}` is neither a release nor a git revision");
            return Err(Error::usage(cause, "`caselock log` lists the releases"));
        };
        // The suite may have stood in another folder then.
        let lines = LogLine::read_sound(releases.files).map_or(Vec::new(), |(lines, _)| lines);
        let found = SuiteTree::find(repo, repo.commit(commit)?.tree, &repo.prefix, &lines)?;
        Ok(Self::Revision(name, found.map_or_else(|| repo.files_at(commit), |it| Ok(it.files))?))
    }

    /// A revision from before adoption is read with the settings of `today`, if that has any.
    fn read(&self, today: &dyn Files) -> Result<Source<'a>> {
        let (name, files) = match *self {
            Self::Release(ref version) => return Ok(Source::Release(version.clone())),
            Self::Revision(name, files) => (name, files),
        };
        let in_revision = |error: Error| error.under(&format!("{name}:"));
        if files.size(CONFIG_FILE)?.is_some() {
            if let Some(recalled) = RecalledRevision::of(files) {
                return Ok(Source::Recalled(name, recalled.into()));
            }
            let suite = Suite::load(&files).map_err(in_revision)?;
            RecalledRevision::remember(files, &suite);
            return Ok(Source::Revision(name, files, suite.into()));
        }
        if today.size(CONFIG_FILE)?.is_some() {
            let suite =
                PastReader::new(Config::read(today)?, today)?.load(&files).map_err(in_revision)?;
            if !suite.cases.is_empty() {
                return Ok(Source::Revision(name, files, suite.into()));
            }
        }
        Ok(Source::Nothing)
    }
}

impl<'a> Source<'a> {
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
