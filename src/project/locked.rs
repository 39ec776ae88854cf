//! A consumer's view of a locked suite's past: any release, whether `get` has fetched it or not.

use std::path::PathBuf;

use super::locate::{Located, choose_from, matching};
use super::workspace::Workspace;
use super::{Notices, Outcome, Project};
use crate::change::Version;
use crate::fetch::{HistoryFiles, LOCK_FILE, Locked};
use crate::release::ReleaseName;
use crate::suite::CONFIG_FILE;
use crate::trust::{LogLine, RELEASES_DIR};
use crate::{Error, Finding, Result};

/// One suite of a lock. Its workspace fetches what its folders lack, and keeps none of that.
pub struct LockedSuite {
    pub workspace: Workspace,
    folders: Vec<Locked>,
}

impl LockedSuite {
    /// The release that `name` means. Without a name, the highest that is locked.
    pub fn version(&self, name: Option<&str>) -> Result<Version> {
        let all = &self.folders;
        if let Some(version) = name.and_then(version_in) {
            return Ok(version);
        }
        let meant = matching(all, name);
        let highest = meant.iter().map(|folder| &folder.version).max();
        match highest {
            Some(version) if name.is_none() || meant.iter().all(|it| it.version == *version) => {
                Ok(version.clone())
            }
            Some(_) => Err(choose_from(all, "has several suites that could be meant")),
            None => Err(choose_from(all, "has no such suite or release")),
        }
    }
}

fn version_in(name: &str) -> Option<Version> {
    match ReleaseName::parse(name)? {
        ReleaseName::Version(version) => Some(version),
        ReleaseName::Latest => None,
    }
}

/// Which releases a job reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    Named,
    /// Perhaps others too, such as a base.
    Others,
}

/// Keeps the suites that fit, if any does.
fn narrow(suites: &mut Vec<&[Locked]>, fits: impl Fn(&[Locked]) -> bool) {
    if suites.iter().any(|folders| fits(folders)) {
        suites.retain(|folders| fits(folders));
    }
}

impl Project {
    /// As [`Outcome::of`]. A consumer cannot mend a release, so gets another next step.
    pub(super) fn with_consumer_help<T>(
        &self,
        job: impl FnOnce(&mut Notices) -> Result<T>,
    ) -> Outcome<T> {
        let for_consumer = |mut finding: Finding| {
            if finding.file.as_ref().is_some_and(|file| file.starts_with(RELEASES_DIR)) {
                finding.help = "run `caselock get`, which checks your copy; if that is sound, tell the source's maintainers".into();
            }
            finding
        };
        Outcome::of(|notices| match job(notices) {
            Err(error @ Error::Broken(_)) if matches!(self.locked_folders(), Ok(Some(_))) => {
                Err(error.map(for_consumer))
            }
            result => result,
        })
    }

    /// As [`Self::locate_in_archive`], and beside a lock any release of a locked suite.
    pub(super) fn locate_in_history(&self, name: Option<&str>, reads: Reads) -> Result<Located> {
        match self.locked_suite(name.as_slice(), reads)? {
            Some(suite) => Ok(Located::locked(name, suite.version(name)?, suite.workspace)),
            None => self.locate_in_archive(name),
        }
    }

    /// The locked suite that `names` are releases of. `None` in a suite or an archive of one's own.
    pub(super) fn locked_suite(&self, names: &[&str], reads: Reads) -> Result<Option<LockedSuite>> {
        let Some((dir, all)) = self.locked_folders()? else { return Ok(None) };
        let versions = Vec::from_iter(names.iter().filter_map(|name| version_in(name)));
        let listed = |files: &HistoryFiles| {
            // This only chooses. A damaged log is reported when that of the chosen suite is verified.
            let lines = LogLine::read_all(files).unwrap_or_default();
            Vec::from_iter(lines.iter().filter_map(LogLine::version))
        };
        let is_named = |folders: &[Locked], name: &&str| !matching(folders, Some(name)).is_empty();
        let mut suites = Vec::from_iter(all.chunk_by(|a, b| a.name == b.name));
        narrow(&mut suites, |folders| {
            names.iter().all(|name| version_in(name).is_some() || is_named(folders, name))
        });
        narrow(&mut suites, |folders| {
            let listed = listed(&HistoryFiles::new(&dir, folders));
            versions.iter().all(|version| listed.contains(version))
        });
        narrow(&mut suites, |folders| names.iter().any(|name| is_named(folders, name)));
        let folders = match suites[..] {
            [folders] => folders,
            [] => return Err(choose_from(&all, "has no such suite or release")),
            _ => {
                let paths = Vec::from_iter(all.iter().map(|it| it.path.to_string())).join(", ");
                return Err(Error::usage(
                    format!("{LOCK_FILE} has several suites that could be meant"),
                    format!("choose one with `caselock -C FOLDER`: {paths}"),
                ));
            }
        };
        let mut files = HistoryFiles::new(&dir, folders);
        let is_lacking = |version: &Version| folders.iter().all(|it| it.version != *version);
        let lacks_any = listed(&files).iter().any(is_lacking);
        if versions.iter().any(is_lacking) {
            files.follow_source()?;
        } else if reads == Reads::Others && lacks_any {
            // The folders may be enough. The error is kept for the first read that needs the source.
            _ = files.follow_source();
        }
        let workspace = self.locked_workspace(&dir, Box::new(files), folders)?;
        Ok(Some(LockedSuite { workspace, folders: folders.to_vec() }))
    }

    /// The lock's folder, and its entries by name. In a fetched folder, that one alone.
    fn locked_folders(&self) -> Result<Option<(PathBuf, Vec<Locked>)>> {
        let archive = self.find_archive();
        if archive.as_ref().is_some_and(|archive| archive.join(CONFIG_FILE).exists()) {
            return Ok(None);
        }
        let Some((dir, mut all)) = self.nearest_lock()? else { return Ok(None) };
        all.retain(|it| archive.as_ref().is_none_or(|archive| *archive == dir.join(&it.path)));
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok((archive.is_none() || !all.is_empty()).then_some((dir, all)))
    }
}
