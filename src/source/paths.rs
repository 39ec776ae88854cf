//! Paths among [`Files`](super::Files), with `/` between names. The root is the empty path.

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A file's name without its last ending, and that ending.
pub fn stem_and_ending(path: &str) -> (&str, &str) {
    name(path).rsplit_once('.').unwrap_or((name(path), ""))
}

pub fn depth(path: &str) -> usize {
    path.matches('/').count()
}

pub fn join(folder: &str, rest: &str) -> String {
    if folder.is_empty() {
        rest.to_owned()
    } else {
        format!("{}/{rest}", folder.trim_end_matches('/'))
    }
}

/// The rest of `path`, if it lies in `folder`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

pub fn is_within(path: &str, outer: &str) -> bool {
    path == outer || below(path, outer).is_some()
}

/// Each folder that `path` lies in, outermost first, but for the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}
