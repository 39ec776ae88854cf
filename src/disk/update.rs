//! Changes to a folder that happen together, one command at a time.
//!
//! 1. The folder is locked, before anything is read from it.
//! 2. New files are written to `.caselock-write/` inside it, so no rename crosses file systems.
//! 3. A plan of the renames is written there. From now on the update counts.
//! 4. The renames are made, and the staging folder is removed.
//!
//! Whoever next takes the lock and finds the staging folder finishes the plan, if there is one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::plan::{Action, WritePlan};
use crate::{IoContext, Result};

pub const STAGING_DIR: &str = ".caselock-write";

/// A locked folder, and the changes to it so far. Dropped before [`FileUpdate::commit`], it changes
/// nothing.
pub struct FileUpdate {
    plan: WritePlan,
    /// Whether there is a staging folder that this update is to remove.
    is_staging: bool,
    _lock: File,
}

impl FileUpdate {
    /// Waits for any other update of `root`, and finishes one that was cut short.
    pub fn begin(root: &Path) -> Result<Self> {
        let lock = lock_file(root).and_then(|file| file.lock().map(|()| file));
        Self::with_lock(root, lock.doing(format_args!("lock {}", root.display()))?)
    }

    /// For a command that only reads `root`: finishes an update that was cut short. One that is
    /// under way is left alone.
    pub fn recover(root: &Path) -> Result<()> {
        if !root.join(STAGING_DIR).exists() {
            return Ok(());
        }
        let lock = lock_file(root).doing(format_args!("lock {}", root.display()))?;
        if lock.try_lock().is_ok() { Self::with_lock(root, lock).map(drop) } else { Ok(()) }
    }

    fn with_lock(root: &Path, lock: File) -> Result<Self> {
        let plan = WritePlan::new(root);
        if plan.staging().symlink_metadata().is_ok() {
            WritePlan::read(root).map_or(Ok(()), |interrupted| interrupted.resume())?;
            plan.clear().doing(format_args!("remove {STAGING_DIR}"))?;
        }
        Ok(Self { plan, is_staging: false, _lock: lock })
    }

    pub fn root(&self) -> &Path {
        &self.plan.root
    }

    /// Where to make the file or folder that will take the place of `path`, which is relative.
    pub fn stage(&mut self, path: impl AsRef<Path>) -> Result<PathBuf> {
        self.add(path.as_ref(), Action::Put)
    }

    pub fn write(&mut self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.stage(path)?, content).doing(format_args!("write {path}"))
    }

    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.add(Path::new(path), Action::Remove).map(drop)
    }

    fn add(&mut self, path: &Path, action: Action) -> Result<PathBuf> {
        if !std::mem::replace(&mut self.is_staging, true) {
            self.plan.prepare().doing(format_args!("write in {}", self.root().display()))?;
        }
        self.plan.add(path, action).doing(format_args!("read {}", path.display()))
    }

    /// Makes the changes, in the order in which they were given. If one fails, none is kept.
    pub fn commit(mut self) -> Result<()> {
        if !self.is_staging {
            return Ok(());
        }
        self.plan.save().doing(format_args!("write in {}", self.root().display()))?;
        self.is_staging = false;
        self.plan.apply()
    }
}

impl Drop for FileUpdate {
    fn drop(&mut self) {
        if self.is_staging {
            // The next update removes what cannot be removed now.
            _ = self.plan.clear();
        }
    }
}

/// The system drops a lock with its process, so none is ever stale.
fn lock_file(root: &Path) -> io::Result<File> {
    if cfg!(unix) {
        return File::open(root);
    }
    // Elsewhere a folder cannot be locked.
    let name = crate::case::Digest::of(root.canonicalize()?.as_os_str().as_encoded_bytes());
    File::create(std::env::temp_dir().join(format!("caselock-{}.lock", name.short())))
}

/// For removing or moving what may be gone already.
pub fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
