//! The commit at which a source last had just what the lock says, so that a `get` with nothing new
//! need only ask where the branch is.
//!
//! It is kept in the user's cache. Anybody may have written the lock and the fetched folder, and a
//! false word there would hide a yank.
//!
//! Its files, under `caselock/tips` in `XDG_CACHE_HOME` or `~/.cache`, are safe to delete.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Locked, Url};
use crate::case::Digest;
use crate::disk::program_stamp;
use crate::git::{ObjectId, remote_tip};
use crate::text::json;

pub(super) struct LastTip<'a> {
    /// The lock's folder.
    pub root: &'a Path,
    pub locked: &'a Locked,
}

impl LastTip<'_> {
    /// Whether the branch still stands at the commit that was kept. False decides nothing.
    /// `url` is the locked one, perhaps with credentials.
    pub fn still_stands(&self, url: &Url) -> bool {
        let stands = || {
            let text = fs::read_to_string(self.path()?).ok()?;
            let kept = text.strip_prefix(&self.grounds()?)?;
            let tip = remote_tip(url, self.root, &self.locked.branch).ok()??;
            Some(tip == kept)
        };
        stands().unwrap_or(false)
    }

    /// A cache that cannot be written costs only time.
    pub fn keep(&self, tip: ObjectId) {
        if let Some((path, grounds)) = self.path().zip(self.grounds()) {
            _ = path.parent().map(fs::create_dir_all);
            _ = fs::write(path, grounds + &tip.to_string());
        }
    }

    /// One file for each fetched folder.
    fn path(&self) -> Option<PathBuf> {
        let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.filter(|path| path.is_absolute());
        let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        let folder = std::path::absolute(self.root.join(&self.locked.path)).ok()?;
        let name = Digest::of(folder.as_os_str().as_encoded_bytes()).short();
        Some(cache.join("caselock/tips").join(name))
    }

    /// All else that the verdict rested on: this build of caselock, and the lock's entry.
    fn grounds(&self) -> Option<String> {
        Some(format!("{} ", Digest::of(program_stamp().ok()? + &json(self.locked))))
    }
}
