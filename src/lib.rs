//! caselock is a git-native release manager for evaluation datasets. This is the library behind
//! the command: [`Project`] has a method for each job, and prints nothing.
//!
//! ```
//! use caselock::{InitOptions, Project, ReleaseOptions, Released, SigningKeys};
//! # use std::{fs, process::Command};
//! # let (home, suite) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let (home, suite) = (home.path(), suite.path());
//! # let git = |args: &str| {
//! #     let status = Command::new("git").current_dir(suite).args(args.split(' ')).status();
//! #     assert!(status.unwrap().success());
//! # };
//!
//! let project = Project::at(suite)?;
//! let (name, id_from) = (Some("capitals".into()), vec!["question".into()]);
//! project.init(&InitOptions { name, id_from, ..InitOptions::default() })?;
//! # git("config user.name Test");
//! # git("config user.email test@example.com");
//! fs::write(suite.join("cases/all.csv"), "question,answer\nCapital of Peru?,Lima\n")?;
//! git("add .");
//! git("commit -m Start");
//!
//! project.new_key(Some(home.join("key")), None).result?;
//! let keys = SigningKeys { files: vec![home.join("key")], passphrase: None };
//! let Released::Tagged(entry, tag) = project.release(&ReleaseOptions::default(), &keys).result?
//! else {
//!     panic!("one signer is enough");
//! };
//! assert_eq!(tag, "capitals-v1.0.0");
//!
//! // Whoever holds the checkpoint can tell that the release is the maintainers' own.
//! let user = Project::at(suite)?.with_checkpoints(&[entry.checkpoint.to_string()])?;
//! assert!(user.verify(Some("1.0.0"), true).result?.is_authentic());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/architecture.md` describes the modules.

#![warn(missing_docs)]
// `internal` would count as API. Rustdoc does not see it, so `cargo doc` is where this is checked.
#![cfg_attr(not(doc), allow(missing_docs))]

mod case;
mod change;
mod cli;
mod collect;
mod disk;
mod enforce;
mod fetch;
mod finding;
mod git;
mod hooks;
mod injection;
#[cfg(not(doc))]
#[doc(hidden)]
pub mod internal;
mod interop;
mod parallel;
mod progress;
mod project;
mod records;
mod release;
mod report;
mod scores;
mod source;
mod stored_format;
mod suite;
mod text;
mod trust;

pub use case::{CaseId, Digest, Labelled};
pub use change::matching::{Move, Proposal};
pub use change::{
    Action, Added, Amendment, CaseChange, Changed, Diff, FileChange, FileState, RedactedCounts,
    Retired, SharedChanges, SharedFile, Version,
};
#[doc(hidden)]
pub use cli::main;
pub use fetch::{Folder, Locked, Requirement, Trust, Url};
pub use finding::{Error, Finding, Place, Result, Rule};
pub use hooks::Hook;
pub use project::*;
pub use release::case_history::{Event, Happened};
pub use release::store::FileCount;
pub use release::{UndoMethod, Undone};
pub use scores::audit::{Audit, AuditStep, ChangeCounts, OverallChange, RevisionChoice};
pub use scores::carry::{Carried, CarriedResult, CarryOptions, Order, OutFolder, Rank, ScoreRange};
pub use suite::Step;
pub use suite::case_files::Role;
pub use trust::KeyChange;

use collect::{counted, grouped, hash_grouped, ordered_map, sorted_unique};
use finding::{Findings, IoContext, list, nearest, require_none, rules, suggest};
use stored_format::StoredFormat;

/// Every kind of suite. The first is the default.
const KINDS: [suite::KindType; 2] = [injection::INJECTION, records::RECORDS];

/// How run files become what a release holds.
const READ_RESULTS: project::ReadResults = injection::run::read_runs;

/// Every rule, under a heading. `docs/rules.md` is generated from this.
pub const RULES: &[(&str, &[Rule])] = &[
    ("Values", case::rules::ALL),
    ("Files", source::rules::ALL),
    ("Injection cases", injection::rules::ALL),
    ("Working cases", suite::rules::ALL),
    ("From one release to the next", change::rules::ALL),
    ("Audits", scores::audit::rules::ALL),
    ("Evidence", injection::evidence::rules::ALL),
    ("The log and its signatures", trust::rules::ALL),
    ("Releases", release::rules::ALL),
    ("Fetched releases", fetch::rules::ALL),
    ("Carried results", scores::carry::rules::ALL),
    ("Commits and pushes", enforce::rules::ALL),
    ("Targets", injection::provider::rules::ALL),
    ("Runs", injection::run::rules::ALL),
    ("Imports and results", interop::rules::ALL),
    ("Git", git::rules::ALL),
    ("No verdict", finding::ALL),
];
