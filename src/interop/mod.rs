//! Other tools: a folder for each, with its import, export and results.

pub mod common;
mod cyberseceval;
pub mod export;
pub mod external_results;
pub mod huggingface;
pub mod import;
mod inspect;
pub mod promptfoo;
pub mod results;
pub mod rules;
pub mod table;
