//! promptfoo: its tests as cases, our trials as its project, and its results as a run.

pub mod export;
pub mod import;
pub mod results;
