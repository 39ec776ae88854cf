//! Refs that would make git serve other bytes under a name that people trust.
//!
//! Git looks a short name up in `refs/`, `refs/tags/`, `refs/heads/` and `refs/remotes/`, in that
//! order, and `git clone --branch` prefers a branch to a tag.

use super::rules::{NAME_TWIN, REF_MISLEADING};
use super::{Push, RefUpdate, release_tags};
use crate::release::on_any_disk;
use crate::{Finding, Result};

/// What git may put before a name to find a ref.
const KINDS: [&str; 4] = ["refs/", "tags/", "heads/", "remotes/"];
/// The usual names of remotes.
const REMOTES: [&str; 2] = ["origin/", "upstream/"];

/// Refuses a ref that stands in for an object, the publishing branch or a release tag.
/// Such a ref may always be deleted.
pub fn check(push: &Push, update: &RefUpdate) -> Result<Option<Finding>> {
    let (name, branch) = (&update.name, &push.branch);
    // A clone does not fetch a mirror's copies of remote branches.
    if update.new.is_none() || name == branch || name.starts_with("refs/remotes/") {
        return Ok(None);
    }
    let (folded, rename) = (name.to_lowercase(), "give it another name");
    let short = shortest_name(&folded);
    // A tag `NAME/x` would keep git from ever making the tag `NAME`.
    let blocked = short.split('/').next().filter(|_| folded.starts_with("refs/tags/"));
    let as_tag = format!("refs/tags/{}", blocked.unwrap_or(short));
    let is_remote =
        folded.strip_prefix("refs/tags/").is_some_and(|tag| REMOTES.contains(&&*format!("{tag}/")));
    Ok(Some(if on_any_disk(name) == on_any_disk(branch) {
        // A server that ignores letter case would keep both in one file.
        let cause = format!("`{name}` and `{branch}` are one name on macOS or Windows");
        NAME_TWIN.finding(cause, rename)
    } else if folded.starts_with("refs/replace/") {
        let cause = format!("`{name}` would make git serve one object in the place of another");
        REF_MISLEADING.finding(cause, "keep replace refs in your own clone")
    } else if is_remote || short == "head" || short == shortest_name(&branch.to_lowercase()) {
        let cause = format!("git could take `{name}` for the publishing branch");
        REF_MISLEADING.finding(cause, rename)
    } else if folded != as_tag && release_tags::names_a_suite(push, &as_tag, update)? {
        let cause = format!("git could take `{name}` for the tag of a release");
        REF_MISLEADING.finding(cause, rename)
    } else {
        return Ok(None);
    }))
}

/// What is left of a full name without all that git could have supplied.
fn shortest_name(full: &str) -> &str {
    // Forks often keep a branch `upstream/main`, which a clone has as `origin/upstream/main`.
    let remotes = if full.starts_with("refs/heads/") { &REMOTES[..1] } else { &REMOTES };
    let mut name = full;
    while let Some(rest) = KINDS.iter().chain(remotes).find_map(|start| name.strip_prefix(start)) {
        name = rest;
    }
    name
}
