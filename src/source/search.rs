//! Finding some of a tree's files without listing the rest.

use rayon::prelude::*;

use super::{Entry, EntryKind};
use crate::case::rules::LIMIT;
use crate::{Result, parallel};

/// A few small git trees that name each other many times can stand for billions of paths.
pub const MAX_PATHS: usize = 5_000_000;

/// Says which files a search takes, and which folders it enters.
pub type Wanted<'a> = &'a (dyn Fn(&str, EntryKind) -> bool + Sync);

/// What a search found, folders aside. Each list is sorted.
#[derive(Debug, Default)]
pub struct Found {
    pub entries: Vec<Entry>,
    /// Files that git ignores, and so are not among `entries`.
    pub ignored: Vec<Entry>,
}

/// Searches from the root, a level at a time. `children` lists one folder.
pub fn search(
    wanted: Wanted,
    children: &(dyn Fn(&str) -> Result<Vec<Entry>> + Sync),
) -> Result<Found> {
    let seen = std::sync::atomic::AtomicUsize::new(0);
    let list = |folder: &Entry| -> Result<_> {
        let mut entries = children(&folder.path)?;
        // Long paths cost more, so they count for more.
        let weight = entries.len() * (1 + folder.path.len() / 256);
        if seen.fetch_add(weight, std::sync::atomic::Ordering::Relaxed) + weight > MAX_PATHS {
            let cause = format!("the sources reach more than {MAX_PATHS} files and folders");
            return Err(LIMIT.finding(cause, "narrow their patterns").into());
        }
        entries.retain(|entry| wanted(&entry.path, entry.kind));
        Ok(entries)
    };
    let (mut found, mut level) =
        (Vec::new(), vec![Entry { path: String::new(), kind: EntryKind::Folder }]);
    while !level.is_empty() {
        let listed = parallel::try_map(&level, list)?;
        level.clear();
        for entry in listed.into_iter().flatten() {
            if entry.kind == EntryKind::Folder { level.push(entry) } else { found.push(entry) }
        }
    }
    found.par_sort_unstable();
    Ok(Found { entries: found, ignored: Vec::new() })
}
