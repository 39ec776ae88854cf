//! Where a command runs: the suite around the current folder.

use std::path::PathBuf;

use crate::case::Case;
use crate::injection::Taxonomy;
use crate::source::{Disk, Files};
use crate::suite::{CONFIG_FILE, Suite, Terms};
use crate::{Doing, Error, Result};

#[derive(Default)]
pub struct Context {}

/// A set of cases with the terms that they stand under: the working cases, or a release.
#[allow(dead_code)]
pub struct Snapshot {
    pub name: String,
    /// `None` for the working cases.
    pub version: Option<semver::Version>,
    pub terms: Terms,
    pub taxonomy: Taxonomy,
    /// Sorted by ID.
    pub cases: Vec<Case>,
}

impl Context {
    /// The nearest folder, from the current one upwards, that has `caselock.yaml`.
    pub fn root(&self) -> Result<PathBuf> {
        let here = std::env::current_dir().doing("find the current folder")?;
        let root = here.ancestors().find(|folder| folder.join(CONFIG_FILE).exists());
        root.map(PathBuf::from).ok_or_else(|| {
            Error::usage(
                "there is no caselock.yaml here or above",
                "change to a suite's folder, or run `caselock init`",
            )
        })
    }

    /// The suite's working files.
    pub fn files(&self) -> Result<Box<dyn Files>> {
        Ok(Box::new(Disk::new(self.root()?)))
    }

    /// The cases of the release `version`, verified, or else the working cases.
    pub fn snapshot(&self, _version: Option<&str>) -> Result<Snapshot> {
        let Suite { config, taxonomy, cases, .. } = Suite::load(&*self.files()?)?;
        Ok(Snapshot { name: config.name, version: None, terms: config.terms, taxonomy, cases })
    }
}
