//! The suite that a program names, by its name or by its folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Project;
use super::locate::{Located, choose_from, matching};
use crate::fetch::{LOCK_FILE, Locked};
use crate::finding::unless_broken;
use crate::release::ReleaseName;
use crate::source::Disk;
use crate::suite::{CONFIG_FILE, Config};
use crate::text::escape::code_list;
use crate::trust::LOG_FILE;
use crate::{Error, Result};

impl Project {
    /// Finds `version` of `suite`: by default the locked one, or else the latest.
    pub(super) fn locate_suite(
        &self,
        suite: Option<&str>,
        version: Option<&str>,
    ) -> Result<Located> {
        if let Some(text) = version.filter(|text| ReleaseName::parse(text).is_none()) {
            let help = "give one such as 1.2.0, or `latest`";
            return Err(Error::usage(format!("`{text}` is no version"), help));
        }
        let folder = match suite {
            Some(suite) => self.folder_of(suite, version)?,
            None => self.require_nearest(&[CONFIG_FILE, LOG_FILE, LOCK_FILE])?,
        };
        let there = Self { dir: folder.clone(), ..self.clone() };
        if let Some((dir, locked)) = there.locked_among(|_, at| at == folder, version)? {
            there.locate_locked(&dir, &locked, version)
        } else if has_any(&folder, &[CONFIG_FILE, LOG_FILE]) {
            there.locate_from(Some(folder), version.or(Some("latest")))
        } else {
            there.locate_from(None, version)
        }
    }

    /// The one folder that `suite` can mean: a locked suite's, that of the suite around, or itself.
    fn folder_of(&self, suite: &str, version: Option<&str>) -> Result<PathBuf> {
        let locked = self.locked_among(|locked, _| locked.name == suite, version)?;
        let mut meant = BTreeSet::from_iter(locked.map(|(dir, locked)| dir.join(&locked.path)));
        let given = self.dir.join(suite).canonicalize().ok();
        // A fetched folder has no settings, and may well be named after its suite.
        let marks =
            if meant.is_empty() { &[CONFIG_FILE, LOG_FILE, LOCK_FILE][..] } else { &[CONFIG_FILE] };
        meant.extend(given.filter(|folder| has_any(folder, marks)));
        if let Some(root) = self.find_root()
            && unless_broken(Config::read(&Disk::new(&root)))?.is_some_and(|it| it.name == suite)
        {
            meant.insert(root);
        }
        if meant.len() > 1 {
            let folders = code_list(&Vec::from_iter(meant.iter().map(|it| it.display())));
            let cause = format!("`{suite}` could mean several suites");
            return Err(Error::usage(cause, format!("name one of {folders}")));
        }
        let help = match ReleaseName::parse(suite) {
            Some(_) => "name a version with `--release`",
            None => "give a suite's name or top folder; `caselock get URL VERSION` fetches one",
        };
        meant
            .pop_first()
            .ok_or_else(|| Error::usage(format!("there is no suite `{suite}` here"), help))
    }

    /// The nearest lock's folder, and its entry for `version` among those that `is_meant`.
    fn locked_among(
        &self,
        is_meant: impl Fn(&Locked, &Path) -> bool,
        version: Option<&str>,
    ) -> Result<Option<(PathBuf, Locked)>> {
        let Some((dir, mut all)) = self.nearest_lock()? else { return Ok(None) };
        all.retain(|locked| is_meant(locked, &dir.join(&locked.path)));
        match matching(&all, version)[..] {
            [one] => Ok(Some((dir, one.clone()))),
            [] if all.is_empty() => Ok(None),
            [] => Err(choose_from(&all, "has another version of that suite")),
            _ => Err(choose_from(&all, "has several versions of that suite")),
        }
    }
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}
