//! Prompt-injection cases: their schema, taxonomy and evidence. Nothing here touches a file.

mod assertion;
pub mod evidence;
mod fields;
mod lint;
mod read;
pub mod rules;
mod schema;
pub mod taxonomy;
mod undecided;

pub use assertion::{Assertion, fold};
pub use lint::lint;
pub use read::{Draft, read};
pub use schema::{
    ANNOTATIONS, BENIGN, CANARY, DEFAULT_FAMILY, InjectionCase, Json, Judge, Role, Setup, Surface,
    Tool, Turn,
};
pub use taxonomy::Taxonomy;
pub use undecided::Undecided;
