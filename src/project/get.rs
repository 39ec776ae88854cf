//! Fetching a release for a consumer.

use serde::Serialize;

use super::{EntrySummary, KeySummary, Project};
use crate::Result;
use crate::change::Version;
use crate::fetch::{self, Fetched, GetOptions, Locked, Trust};
use crate::release::has_tree;
use crate::release::store::TREE_DIR;

/// A release that is on disk and verified.
#[derive(Serialize)]
pub struct FetchedSuite {
    /// What the lock now records.
    #[serde(flatten)]
    pub locked: Locked,
    /// The folder with the release's own files.
    pub release: String,
    /// The folder with its cases' files at their own paths, if they have any.
    pub tree: Option<String>,
    /// How many of its cases are redacted.
    pub redacted: usize,
    /// The version that was locked before.
    pub previous: Option<Version>,
    /// The higher version that an update would take.
    pub newer: Option<Version>,
    /// What shows that the signers are the right ones.
    pub trust: Trust,
    /// What the source has, or says, that was not followed.
    pub warnings: Vec<String>,
    signed_by: Vec<KeySummary>,
    /// The release's entry in the log.
    #[serde(skip)]
    pub entry: EntrySummary,
}

impl Project {
    /// Brings `caselock.lock` in the project's folder, and its suites, to what `options` ask for,
    /// or changes nothing.
    pub fn get(&self, options: GetOptions) -> Result<Vec<FetchedSuite>> {
        let fetched = fetch::get(&self.dir, &options, &self.checkpoints)?;
        Ok(fetched.into_iter().map(FetchedSuite::of).collect())
    }
}

impl FetchedSuite {
    fn of(Fetched { locked, log, previous, trust, warnings }: Fetched) -> Self {
        let newer = locked.requirement.newer(&log, &locked.version).cloned();
        let entry = log.release(&locked.version).expect("it was fetched from this log");
        let release = format!("{}/{}", locked.path, entry.line().path());
        let has_files = entry.manifest().release().is_some_and(has_tree);
        let tree = has_files.then(|| format!("{}/{TREE_DIR}", locked.path));
        let redacted = entry.removed().lines.len();
        let entry = EntrySummary::of(&log, entry, false);
        let signed_by = entry.signed_by.clone();
        Self { locked, release, tree, redacted, previous, newer, trust, warnings, signed_by, entry }
    }
}
