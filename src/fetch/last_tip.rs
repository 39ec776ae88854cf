//! The commit at which a source last had just what the lock says, so that a `get` with nothing new
//! need only ask where the branch is.
//!
//! It is kept in the user's cache. Anybody may have written the lock and the fetched folder, and a
//! false word there would hide a yank.
//!
//! Its files, under `caselock/tips` in `XDG_CACHE_HOME` or `~/.cache`, are safe to delete.

use std::path::{Path, PathBuf};

use super::{Locked, Url};
use crate::case::Digest;
use crate::disk::CacheFile;
use crate::git::{ObjectId, remote_tip};
use crate::text::json;

/// Whether the branch of `locked` still stands at the commit that was kept. False decides nothing.
/// `root` is the lock's folder, and `url` the locked one, perhaps with credentials.
pub(super) fn still_stands(root: &Path, locked: &Locked, url: &Url) -> bool {
    let Some(kept) = file(root, locked).and_then(|file| file.read_text()) else { return false };
    remote_tip(url, root, &locked.branch).is_ok_and(|tip| tip == Some(kept))
}

pub(super) fn keep(root: &Path, locked: &Locked, tip: ObjectId) {
    file(root, locked).inspect(|file| file.write(tip.to_string().as_bytes()));
}

/// One file for each fetched folder.
fn file(root: &Path, locked: &Locked) -> Option<CacheFile> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    let folder = std::path::absolute(root.join(&locked.path)).ok()?;
    let name = Digest::of(folder.as_os_str().as_encoded_bytes()).short();
    Some(CacheFile { path: cache.join("caselock/tips").join(name), grounds: json(locked) })
}
