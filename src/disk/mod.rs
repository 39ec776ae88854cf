//! Writing users' files, so that neither a crash nor a second caselock loses any work.
//!
//! [`write`] is for one file that does not depend on what was there. [`FileUpdate`] is for several
//! files, and for anything that is read, changed and written back. Both write aside, in a folder
//! that git ignores, and then rename.

mod cache;
mod file;
mod plan;
mod update;

use std::fs;
use std::io;
use std::path::Path;

pub use cache::CacheFile;
pub use file::{Access, Existing, write};
pub use update::{FileUpdate, unless_absent};

const IGNORE_FILE: &str = ".gitignore";

/// Keeps `git add` out of `folder`, should a killed command leave it behind.
pub fn hide_from_git(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(IGNORE_FILE), "*\n")
}

/// Tells this build of caselock from any other, whose verdicts it must not take for its own.
pub fn program_stamp() -> std::io::Result<String> {
    // Some packagers give every build one time, and each its own path.
    let path = std::env::current_exe()?.canonicalize()?;
    let (program, version) = (path.metadata()?, env!("CARGO_PKG_VERSION"));
    Ok(format!("{version} {} {} {:?}", path.display(), program.len(), program.modified().ok()))
}
