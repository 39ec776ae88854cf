//! For consumers: fetching one release through git, and holding its source to `caselock.lock`.

mod clones;
mod copy;
mod fetcher;
mod history;
mod last_tip;
mod lock;
mod remote;
mod requirement;
pub mod rules;
mod tree;
mod verify;

pub use crate::git::Url;
pub use clones::remove_clones_then;
pub use history::HistoryFiles;
pub use lock::{Folder, LOCK_FILE, Locked};
pub use requirement::Requirement;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::case::Digest;
use crate::change::Version;
use crate::disk::FileUpdate;
use crate::text::json_file;
use crate::trust::Log;
use crate::{Error, Result};
use clones::Clones;
use fetcher::Fetcher;
use lock::Lock;

/// What to fetch. What is left out comes from `caselock.lock`.
#[derive(Default)]
pub struct GetOptions {
    /// The repository that publishes the suite. Without one, every suite of the lock is meant.
    pub url: Option<String>,
    /// An exact version, a range, or `latest`.
    pub requirement: Option<String>,
    /// The suite's name, where there are several.
    pub suite: Option<String>,
    /// The publishing branch, if it is not the repository's default.
    pub branch: Option<String>,
    /// A folder for the release, below the project's.
    pub out: Option<PathBuf>,
    /// Take the highest version in the range, in the place of the locked one.
    pub update: bool,
    /// Fetch nothing, and verify what is on disk against the lock.
    pub offline: bool,
}

/// A release that is on disk and verified.
pub struct Fetched {
    pub locked: Locked,
    /// The published entries.
    pub log: Log,
    /// The version that was locked before.
    pub previous: Option<Version>,
    pub trust: Trust,
    /// What the source has, or says, that was not followed.
    pub warnings: Vec<String>,
}

/// What shows that the signers are the right ones.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// Nothing does.
    FirstUse,
    /// The checkpoint that the lock recorded earlier.
    Lock,
    /// A checkpoint that the caller gave.
    Checkpoint,
}

/// The suites of the lock in `root`.
pub fn suites(root: &Path) -> Result<Vec<Locked>> {
    Ok(Lock::read(root)?.suites)
}

/// Brings the lock in `root` and its folders to what `options` ask for, or changes nothing.
pub fn get(root: &Path, options: &GetOptions, checkpoints: &[Digest]) -> Result<Vec<Fetched>> {
    let url = options.url.as_deref().map(Url::parse).transpose()?;
    let requirement = options.requirement.as_deref().map(Requirement::parse).transpose()?;
    let out = options.out.as_ref().map(|out| Folder::new(out.strip_prefix(root).unwrap_or(out)));
    let help = "give `--out` a folder such as `data/suite`";
    let out = out.transpose().map_err(|cause| Error::usage(cause, help))?;

    let mut update = FileUpdate::begin(root)?;
    let (clones, mut lock) = (Clones::open(&update)?, Lock::read(root)?);
    let mut fetcher = Fetcher {
        root,
        options,
        requirement,
        out,
        checkpoints,
        lock: &lock,
        update: &mut update,
        clones,
    };
    let fetched = match &url {
        Some(url) => vec![fetcher.fetch(url, None)?],
        None => fetcher.restore()?,
    };
    drop(fetcher);
    let before = json_file(&lock);
    fetched.iter().for_each(|suite| lock.record(suite.locked.clone()));
    if json_file(&lock) != before {
        update.write(LOCK_FILE, json_file(&lock))?;
    }
    update.commit()?;
    Ok(fetched)
}
