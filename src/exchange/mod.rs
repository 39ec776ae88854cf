//! Cases from and for other tools, and the writing of working files that this takes.

pub mod case_edit;
pub mod case_yaml;
mod changes;
pub mod export;
pub mod import;
pub mod legacy;
pub mod new_case;
pub mod port;
pub mod results;
pub mod rules;
pub mod undecided;
pub mod worksheet;

pub use changes::{Changes, free_path, slug};
