//! Where the release that a user names is: in the suite around the project's folder, or in a folder
//! of `caselock.lock`.

use std::path::{Path, PathBuf};

use super::workspace::Workspace;
use super::{Notices, Project};
use crate::change::Version;
use crate::fetch::{LOCK_FILE, Locked};
use crate::release::{Release, ReleaseName, Releases};
use crate::source::Disk;
use crate::{Error, Result};

/// The files that hold a named release.
pub struct Located {
    pub workspace: Workspace,
    /// As it was typed.
    name: Option<String>,
    /// The version that the name means, if the files are those of a lock.
    pub locked: Option<Version>,
}

impl Located {
    pub(super) fn locked(name: Option<&str>, version: Version, workspace: Workspace) -> Self {
        Self { workspace, name: name.map(str::to_owned), locked: Some(version) }
    }

    /// The named release among the workspace's `releases`. Without a name, only a lock gives one.
    pub fn release<'r>(
        &self,
        releases: &'r Releases,
        notices: &mut Notices,
    ) -> Result<Option<Release<'r>>> {
        let Some(locked) = &self.locked else {
            return self.name.as_deref().map(|name| releases.named(name)).transpose();
        };
        locked_release(releases, self.name.as_deref(), locked, notices).map(Some)
    }

    /// Hands `job` the release, for a caller that always has a name or a lock.
    pub fn read<T>(
        &self,
        notices: &mut Notices,
        job: impl FnOnce(&Releases, Release) -> Result<T>,
    ) -> Result<T> {
        let releases = self.workspace.vouched_releases(notices)?;
        job(&releases, self.release(&releases, notices)?.expect("the caller has a name"))
    }
}

/// The release `version` of a locked suite, which the user called `name`. It is never a draft.
pub(super) fn locked_release<'r>(
    releases: &'r Releases,
    name: Option<&str>,
    version: &Version,
    notices: &mut Notices,
) -> Result<Release<'r>> {
    if name.and_then(ReleaseName::parse) == Some(ReleaseName::Latest)
        && let Some(newer) = releases.latest().map(|it| it.version()).filter(|it| *it > version)
    {
        notices.warn(format!("the latest in {LOCK_FILE} is {version}; its source has {newer}"));
    }
    let release = releases.named(&version.to_string())?;
    release.entry.require_threshold()?;
    Ok(release)
}

impl Project {
    /// Finds `name`: a version, `latest`, or the name or folder of a locked suite.
    pub(crate) fn locate(&self, name: Option<&str>) -> Result<Located> {
        self.locate_from(self.find_root(), name)
    }

    /// As [`Self::locate`], where `releases/` alone counts as a suite, as in an unpacked archive.
    pub(crate) fn locate_in_archive(&self, name: Option<&str>) -> Result<Located> {
        self.locate_from(self.find_archive(), name)
    }

    /// The release in the folder of `locked`, an entry of the lock in `dir`.
    pub(super) fn locate_locked(
        &self,
        dir: &Path,
        locked: &Locked,
        name: Option<&str>,
    ) -> Result<Located> {
        let files = Box::new(Disk::new(dir.join(&locked.path)));
        let workspace = self.locked_workspace(dir, files, std::slice::from_ref(locked))?;
        Ok(Located::locked(name, locked.version.clone(), workspace))
    }

    /// A version is that of the `suite` around, if there is one, and else the lock's.
    pub(super) fn locate_from(
        &self,
        suite: Option<PathBuf>,
        name: Option<&str>,
    ) -> Result<Located> {
        let may_be_locked =
            suite.is_none() || name.is_some_and(|name| ReleaseName::parse(name).is_none());
        if may_be_locked && let Some((dir, all)) = self.nearest_lock()? {
            match matching(&all, name)[..] {
                [one] => return self.locate_locked(&dir, one, name),
                [] if suite.is_some() => {}
                [] => return Err(choose_from(&all, "has no such suite or release")),
                _ => return Err(choose_from(&all, "has several suites that could be meant")),
            }
        }
        let workspace = self.workspace_in(&suite.map_or_else(|| self.root(), Ok)?)?;
        Ok(Located { workspace, name: name.map(str::to_owned), locked: None })
    }
}

/// The entries of a lock that `name` could mean. `latest` is each suite's highest stable version.
pub(super) fn matching<'a>(all: &'a [Locked], name: Option<&str>) -> Vec<&'a Locked> {
    let Some(name) = name else { return all.iter().collect() };
    let stable = || all.iter().filter(|suite| suite.version.is_stable());
    let is_highest = |suite: &&Locked| {
        !stable().any(|other| other.name == suite.name && other.version > suite.version)
    };
    let is_named = |suite: &&Locked| suite.name == name || suite.path.as_ref() == Path::new(name);
    let by_version = match ReleaseName::parse(name) {
        Some(ReleaseName::Latest) => stable().filter(is_highest).collect(),
        Some(ReleaseName::Version(version)) => {
            all.iter().filter(|suite| suite.version == version).collect()
        }
        None => Vec::new(),
    };
    if by_version.is_empty() { all.iter().filter(is_named).collect() } else { by_version }
}

pub(super) fn choose_from(all: &[Locked], cause: &str) -> Error {
    let folders = Vec::from_iter(all.iter().map(|it| format!("{} ({})", it.path, it.version)));
    let help = match folders.is_empty() {
        true => "fetch one with `caselock get URL VERSION`".to_owned(),
        false => format!("name one of: {}", folders.join(", ")),
    };
    Error::usage(format!("{LOCK_FILE} {cause}"), help)
}
