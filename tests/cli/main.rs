//! Stories that drive the built binary, with real git, real hooks and real `ssh-keygen`.

mod sandbox;

mod digests;
