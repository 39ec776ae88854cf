//! Prompt-injection suites: their cases, running them against a model, and the evidence of that.

pub mod authoring;
pub mod compare;
pub mod evidence;
mod kind;
pub mod port;
pub mod provider;
pub mod rules;
pub mod run;
mod scaffold;
pub mod schema;
mod settings;
pub mod trial;
mod tricks;
pub mod worksheet;

pub use evidence::Injection;
pub use kind::{EVIDENCE, INJECTION};
pub use settings::InjectionSettings;

/// For a count that stored files leave out when it is 0.
fn is_zero<T: Default + PartialEq>(count: &T) -> bool {
    *count == T::default()
}

/// Those of `items` whose condition is true.
fn applicable<T>(items: impl IntoIterator<Item = (T, bool)>) -> Vec<T> {
    items.into_iter().filter_map(|(item, holds)| holds.then_some(item)).collect()
}
