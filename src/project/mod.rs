//! The library's entry point: one file a job, each a method of [`Project`].
//!
//! Nothing here prints, or looks at the current folder.

mod adopt;
mod amend;
mod audit;
mod carry;
mod cases;
mod check;
mod data_copy;
mod diff;
mod entry;
mod get;
mod hook_status;
mod hooks;
mod init;
mod keys;
mod link;
mod lint;
mod locate;
mod locked;
mod log;
mod named_suite;
mod no_index;
mod out;
pub(crate) mod out_folder;
mod outcome;
mod redact;
mod release;
mod show;
mod sign;
mod signing_keys;
mod snapshot;
mod status;
mod uncommitted;
mod verify;
mod withdraw;
mod workspace;

pub use crate::fetch::GetOptions;
pub use crate::suite::propose::ProposedSuite;
pub use adopt::Adopted;
pub use amend::{AmendOutcome, Corrections};
pub use audit::AuditOptions;
pub use cases::{LoadOptions, LoadedCases};
pub use check::CheckedSuite;
pub use diff::Difference;
pub use entry::{Committed, EntrySummary, KeySummary, RedactionSummary};
pub use get::FetchedSuite;
pub use init::{InitOptions, Initialized};
pub use keys::SignerChange;
pub use link::{Linked, Links};
pub use log::ReleaseNotes;
pub use outcome::{Notice, Outcome};
pub use redact::RedactOptions;
pub use release::{Preview, ReleaseOptions, Released};
pub use show::{ShownCase, ShownFile};
pub use sign::SignOptions;
pub use signing_keys::SigningKeys;
pub use status::Status;
pub use verify::{Assurance, Verified};
pub(crate) use {
    diff::Sides,
    hook_status::HookStatus,
    out::require_apart,
    outcome::Notices,
    release::{ReadResults, Results},
    snapshot::Snapshot,
};

use std::path::{Path, PathBuf};

use crate::case::Digest;
use crate::{IoContext, Result};

/// A folder to work in: a suite's or one below it, or one beside a `caselock.lock`.
///
/// Each job finds its files from there, as the command of that name does from the current folder.
/// The paths of keys and run files are opened as they are given.
#[derive(Debug, Clone)]
pub struct Project {
    dir: PathBuf,
    /// These take the place of the checkpoints in git's configuration.
    checkpoints: Vec<Digest>,
}

impl Project {
    /// The project around `dir`, which must exist.
    pub fn at(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        let dir = dir.canonicalize().doing(format_args!("enter {}", dir.display()))?;
        Ok(Self { dir, checkpoints: Vec::new() })
    }

    /// Holds the log to these checkpoints, and not to those of git's configuration.
    pub fn with_checkpoints(self, checkpoints: &[impl AsRef<str>]) -> Result<Self> {
        let checkpoints = workspace::parse_checkpoints(checkpoints, "`--checkpoint`")?;
        Ok(Self { checkpoints, ..self })
    }
}
