//! A suite for other tools: trials for promptfoo and Inspect, a table, and a dataset for a hub.

mod croissant;
mod folder;
pub mod hub;
mod inspect;
mod promptfoo;
pub mod table;
mod trials;

pub use folder::{Folder, write_new};
pub use trials::{DEFAULT_REPEATS, Export, Limit, MANIFEST_FILE, Tag, Tool};

fn json_file(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("exports have only text keys") + "\n"
}
