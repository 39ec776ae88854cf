//! The folder that holds one run's clones. It lies beside the lock, where the next run finds what a
//! killed one left.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::disk::{self, FileUpdate};
use crate::git::{Mirror, Url};
use crate::{IoContext, Result};

const CLONES_DIR: &str = ".caselock-get";

/// The folders that this process has made, and not yet removed.
static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) struct Clones {
    /// Where a relative URL starts.
    root: PathBuf,
    dir: PathBuf,
}

impl Clones {
    /// `update` shows that no other run is at work in this folder.
    pub fn open(update: &FileUpdate) -> Result<Self> {
        let clones = Self::within(update.root(), update.root());
        let removed = disk::unless_absent(fs::remove_dir_all(&clones.dir));
        removed.map(|()| clones).doing(format_args!("remove {CLONES_DIR}"))
    }

    /// For a run that has `parent` to itself.
    pub fn within(root: &Path, parent: &Path) -> Self {
        Self { root: root.to_owned(), dir: parent.join(CLONES_DIR) }
    }

    /// Clones `branch`, or else the remote's default one.
    pub fn add(&self, url: &Url, branch: Option<&str>) -> Result<Mirror> {
        let dir = &self.dir;
        let make = || {
            let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
            if !in_use.contains(dir) {
                // A clone's configuration holds the URL's credentials.
                let mut builder = fs::DirBuilder::new();
                #[cfg(unix)]
                std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
                builder.create(dir)?;
                in_use.push(dir.clone());
                disk::hide_from_git(dir)?;
            }
            tempfile::tempdir_in(dir)
        };
        Mirror::of(url, &self.root, make().doing(format_args!("write in {CLONES_DIR}"))?, branch)
    }
}

impl Drop for Clones {
    fn drop(&mut self) {
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|dir| *dir != self.dir);
        remove(&self.dir);
    }
}

/// For a process that is told to stop: removes its clones, and lets no new one start before `exit`.
pub fn remove_clones_then(exit: impl FnOnce()) {
    let in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    in_use.iter().for_each(|dir| remove(dir));
    exit();
}

/// A git that is being stopped may write a last file. The next run removes what is still left.
fn remove(dir: &Path) {
    for _ in 0..3 {
        _ = fs::remove_dir_all(dir);
    }
}
