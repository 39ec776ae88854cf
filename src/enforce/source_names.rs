//! Trees in which a checkout could give a suite's sources other files than git's lookup does.

use std::collections::HashMap;

use super::names::{malformed, twin_names};
use crate::case::rules::LIMIT;
use crate::git::{ObjectId, Repo, TreeEntry};
use crate::release::spelling;
use crate::source::paths::join;
use crate::source::{EntryKind, MAX_PATHS};
use crate::suite::sources::Reach;
use crate::{Finding, Result};

/// Checks what changed within `reach` between two trees of the suite in `dir`.
pub(super) fn check(
    repo: &Repo,
    dir: &str,
    [old, new]: [ObjectId; 2],
    reach: &Reach,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let (mut waiting, mut seen) = (vec![(String::new(), old, new)], 0);
    while let Some((folder, old, new)) = waiting.pop() {
        let (old, new) = (repo.tree(old)?, repo.tree(new)?);
        seen += (1 + new.entries.len()) * (1 + folder.len() / 256);
        if seen > MAX_PATHS {
            let cause = format!("the sources reach more than {MAX_PATHS} files and folders");
            let finding = LIMIT.finding(cause, "narrow their patterns");
            return Err(finding.in_file(join(dir, ".")).into());
        }
        let from_top = |name: &str| join(dir, &join(&folder, name));
        if !new.is_well_formed && !folder.is_empty() {
            findings.push(malformed().in_file(from_top(".")));
        }
        let is_reached =
            |entry: &TreeEntry| reach.includes(&join(&folder, &entry.name), entry.kind);
        let changed = old.names_that_differ(&new).into_iter().filter_map(|name| new.get(name));
        let mut has_new_name = false;
        for entry in changed {
            has_new_name |= old.get(&entry.name).is_none();
            if entry.kind == EntryKind::Folder && is_reached(entry) {
                let before = old.folder(&entry.name).unwrap_or(repo.empty_tree());
                waiting.push((join(&folder, &entry.name), before, entry.id));
            }
        }
        let mut firsts = HashMap::new();
        for entry in new.entries.iter().filter(|_| has_new_name) {
            // Git checks out no name with a colon on Windows, so there it overwrites nothing.
            let (name, key) = (&entry.name, spelling(&entry.name));
            let pair = [*firsts.entry(key).or_insert(entry), entry];
            if pair[0].name != *name
                && let Some(added) = pair.iter().find(|it| old.get(&it.name).is_none())
                && pair.into_iter().any(is_reached)
            {
                findings.push(twin_names(&pair[0].name, name).in_file(from_top(&added.name)));
                break;
            }
        }
    }
    Ok(())
}
