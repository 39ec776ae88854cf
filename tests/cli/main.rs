//! Stories that drive the built binary, with real git, real hooks and real `ssh-keygen`.

mod reading;
mod sandbox;

mod atomic;
mod authoring;
mod ci;
mod ci_forge;
mod compare;
mod datasets;
mod digests;
mod docs;
mod escapes;
mod evidence;
mod formats;
mod fuzz;
mod get;
mod get_remote;
mod guard;
mod ids;
mod import;
mod import_promptfoo;
mod limits;
mod lineage;
mod manual;
mod port;
mod properties;
mod releases;
mod run;
mod schema;
mod settings;
mod story;
mod tables;
mod trust;
mod versions;
mod worksheet;
