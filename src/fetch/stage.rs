//! All or nothing: new folders are made aside, and then renamed into place with the lock last.
//!
//! A kill between two renames leaves a folder absent or whole, and the next run goes on from there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Folder, LOCK_FILE};
use crate::{Doing, Result};

/// Beside the lock, so that a rename never crosses file systems.
const STAGE_DIR: &str = ".caselock-get";

pub(super) struct Stage {
    root: PathBuf,
    dir: PathBuf,
    /// Each folder that was made, and where it goes.
    moves: Vec<(PathBuf, PathBuf)>,
    /// Held so that two runs do not each write the lock without the other's suite.
    #[cfg(unix)]
    _turn: File,
}

impl Stage {
    /// Waits for any other run in `root`, and clears away what a killed one left.
    pub fn open(root: &Path) -> Result<Self> {
        let stage = Self {
            #[cfg(unix)]
            _turn: File::open(root)
                .and_then(|dir| dir.lock().map(|()| dir))
                .doing("lock this folder")?,
            root: root.into(),
            dir: root.join(STAGE_DIR),
            moves: Vec::new(),
        };
        match fs::remove_dir_all(&stage.dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(stage),
            removed => removed.map(|()| stage).doing(format_args!("remove {STAGE_DIR}")),
        }
    }

    /// Where to write what will replace `folder`.
    pub fn slot(&mut self, folder: &Folder) -> PathBuf {
        let slot = self.dir.join(self.moves.len().to_string());
        self.moves.push((slot.clone(), self.root.join(folder)));
        slot
    }

    /// Puts each folder in place, and then `lock` if there is a new one.
    pub fn commit(self, lock: Option<&str>) -> Result<()> {
        let mut done = Vec::new();
        let outcome = self.rename_all(lock, &mut done);
        if outcome.is_err() {
            // What is left is still absent or whole, if one of these fails too.
            done.iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
        }
        outcome.doing("put the fetched files in place")
    }

    fn rename_all(&self, lock: Option<&str>, done: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<()> {
        let mut rename = |from: &Path, to: &Path| {
            fs::rename(from, to).map(|()| done.push((from.into(), to.into())))
        };
        for (slot, target) in &self.moves {
            fs::create_dir_all(target.parent().unwrap_or(&self.root))?;
            if target.exists() {
                rename(target, &slot.with_extension("old"))?;
            }
            rename(slot, target)?;
        }
        let Some(lock) = lock else { return Ok(()) };
        fs::create_dir_all(&self.dir)?;
        let mut file = File::create_new(self.dir.join(LOCK_FILE))?;
        file.write_all(lock.as_bytes()).and_then(|()| file.sync_all())?;
        rename(&self.dir.join(LOCK_FILE), &self.root.join(LOCK_FILE))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // The next run removes what cannot be removed now.
        _ = fs::remove_dir_all(&self.dir);
    }
}
