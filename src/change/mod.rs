//! What may change between releases: the ID rules, the diff and the version step.
//! Nothing here touches a file.

mod action;
mod case_change;
mod diff;
mod files;
mod identity;
mod ids;
mod index;
mod likeness;
pub mod matching;
mod renumbering;
pub mod rules;
mod side;
mod side_files;
pub mod summary;
mod twins;
mod version;

pub use action::Action;
pub use case_change::{CaseChange, CaseComparer};
pub use diff::{Added, Changed, Diff, RedactedCounts, Retired, step_or_none};
pub use files::{FileChange, FileState, SharedChanges, SharedFile};
pub use identity::Amendment;
pub use ids::Verdict;
pub use index::{Index, Record, State, laid_over};
pub use renumbering::check_renumbering;
pub use side::{Ancestry, Side, Stamp};
pub(crate) use side_files::SideFiles;
pub use version::{Floor, Version, choose_version};
