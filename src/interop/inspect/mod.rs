//! Inspect: our trials as its task, and its log as a run.

pub mod export;
pub mod results;
