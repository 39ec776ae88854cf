//! Running injection cases against a target, each beside its positive control.
//!
//! A [`RunPlan`] takes a suite through its trials on a target. A [`Run`] is the file of results, in
//! which [`CaseResult::new`] has counted each case's trials and sorted it into its group.

mod breaches;
mod causes;
mod codec;
mod evidence;
mod file;
mod format_1;
mod ignore;
mod journal;
mod merge;
mod passing;
mod pinned;
mod plan;
mod proof;
pub mod refusals;
mod result;
mod revision;
pub mod rules;
mod schedule;
mod select;
mod signing;
mod stats;
mod store;
pub mod stream;
mod subject;
pub mod thresholds;
mod tried;
mod verdict;

pub use super::trial::{Arm, Trial, Verdict};
pub use causes::{Cause, CauseKind};
pub use file::{FORMAT, Run, Slice, Untested};
pub use ignore::keep_from_git;
pub use merge::merge_files;
pub use pinned::Pinned;
pub use plan::{Estimate, Options, RunPlan, Unrunnable};
pub use proof::Proof;
pub use result::{CaseResult, Parts, Unbreached};
pub use signing::{changed_by, read_runs};
pub use stats::{Counts, MAX_TRIALS, Sampling};
pub use store::Store;
pub use subject::Subject;
pub use tried::Tried;
pub(crate) use tried::stopped_by;
