//! Enforcement: one checker, fed by the index, by pushed commits or by the working files.
//!
//! It compares trees, not diffs, and runs no code from them. Two questions make up a verdict:
//!
//! - [`history`]: does each new commit keep the published entries of its parents?
//! - [`tip`]: where a ref ends up, are the new entries and the working cases sound?

mod branch;
mod cache;
mod claims;
mod history;
mod names;
mod old_history;
mod push;
mod range;
mod redaction;
mod ref_names;
mod release_tags;
mod repair;
pub mod rules;
mod source_names;
mod staged;
mod store;
mod tip;
mod updates;
mod working;

pub use branch::server_branch;
pub use push::{Push, RefUpdate};
pub use staged::{check_staged, judge_ahead};
pub use working::{check_working, require_archived};
