//! Where a job's own output may go.

use std::path::{Component, Path, PathBuf};

use crate::source::{Disk, EntryKind};
use crate::suite::{CASES_DIR, CONFIG_FILE, Config};
use crate::trust::{LOG_FILE, RELEASES_DIR};
use crate::{Error, IoContext, Result};

/// Every file under `cases/` is read as cases, and `releases/` may hold only what is signed.
/// That goes for any suite, a fetched one too. Nor may a suite's sources match the output.
pub fn require_apart(out: &Path, kind: EntryKind) -> Result<()> {
    let full = std::path::absolute(out).doing("find the folder of `--out`")?;
    // Name by name, as a `..` may follow a folder that is yet to be made.
    let mut real = PathBuf::new();
    for part in full.components() {
        match part {
            Component::ParentDir => _ = real.pop(),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    let is_suite = |root: &&Path| root.join(CONFIG_FILE).is_file() || root.join(LOG_FILE).is_file();
    let holds_it =
        |dir| real.ancestors().filter(is_suite).any(|root| real.starts_with(root.join(dir)));
    match [CASES_DIR, RELEASES_DIR].into_iter().find(|dir| holds_it(*dir)) {
        Some(dir) => Err(Error::usage(
            format!("{} lies in {dir}/, where it would pass for part of the suite", out.display()),
            format!("give `--out` a place outside {dir}/"),
        )),
        None if real.ancestors().filter(is_suite).any(|root| is_in_sources(root, &real, kind)) => {
            Err(Error::usage(
                format!("the suite's sources would match what is written to {}", out.display()),
                "give `--out` another place, or list this one under `exclude`",
            ))
        }
        None => Ok(()),
    }
}

fn is_in_sources(root: &Path, out: &Path, kind: EntryKind) -> bool {
    let names = out.strip_prefix(root).into_iter().flatten().map(|name| name.to_string_lossy());
    let path = Vec::from_iter(names).join("/");
    let config = Config::read(&Disk::new(root));
    config.is_ok_and(|config| config.sources.iter().any(|source| source.would_take(&path, kind)))
}
