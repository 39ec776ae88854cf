//! The injection case: as people write it, its long form, and the taxonomy that sorts it.

mod assertion;
mod case;
mod exception;
mod fields;
mod group;
mod lint;
mod matching;
mod placebo;
mod prompt_wording;
mod read;
mod refusal;
pub mod taxonomy;
mod undecided;

pub use assertion::{Assertion, fold};
pub use case::{
    ANNOTATIONS, BENIGN, CANARY, DEFAULT_FAMILY, InjectionCase, Json, Judge, Role, Setup, Surface,
    Tool, Turn,
};
pub use exception::Exception;
pub use fields::unpack;
pub use group::Group;
pub use lint::{fault, lint, names_an_address, unwatched_tools};
pub use matching::{reveals, states};
pub use prompt_wording::PromptWording;
pub use read::{ParsedCase, read, setup};
pub use taxonomy::Taxonomy;
pub use undecided::Undecided;
