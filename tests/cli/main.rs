//! Stories that drive the built binary, with real git, real hooks and real `ssh-keygen`.

mod reading;
mod sandbox;

mod digests;
mod escapes;
mod formats;
mod fuzz;
mod limits;
mod properties;
mod schema;
mod settings;
mod tables;
