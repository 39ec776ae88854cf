//! Stories that drive the built binary, with real git, real hooks and real `ssh-keygen`.

mod reading;
mod sandbox;

mod authoring;
mod digests;
mod docs;
mod escapes;
mod formats;
mod fuzz;
mod import;
mod import_promptfoo;
mod limits;
mod properties;
mod run;
mod schema;
mod settings;
mod story;
mod tables;
mod worksheet;
