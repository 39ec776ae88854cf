//! The verdict on a range of commits, for CI on a forge that runs no hooks of ours.

use super::branch::named_branch;
use super::rules::LOG_REWRITTEN;
use super::{Push, RefUpdate};
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::release::{Judged, SuiteTree, changed_suites};
use crate::trust::LOG_FILE;
use crate::{Findings, Result};

impl<'a> Push<'a> {
    /// The verdict on bringing `new` to a publishing branch that stands at `old`.
    pub fn check_range(
        repo: &'a Repo,
        old: Option<ObjectId>,
        new: ObjectId,
        checkpoints: &'a [Digest],
    ) -> Result<()> {
        let short = branch_of_range(repo, old, new)?;
        let branch = format!("refs/heads/{short}");
        // A pull request that is behind its base will be merged. The branch itself was forced.
        let is_behind = match old {
            Some(old) => !repo.is_ancestor(old, new)? && !was_forced(repo, &short, old, new)?,
            None => false,
        };
        let update = match is_behind {
            true => RefUpdate { name: format!("{branch}/candidate"), old: None, new: Some(new) },
            false => RefUpdate { name: branch.clone(), old, new: Some(new) },
        };
        // A CI job's git folder may come from a cache that other jobs have written.
        let push = Self::new(repo, branch, old, vec![update], checkpoints);
        let push = Self { judged: Judged::default(), ..push };
        push.check()?;
        old.filter(|_| is_behind).map_or(Ok(()), |old| push.check_mergeable(old, new))
    }

    /// What a merge of `new` into `old` would be refused for, though a topic branch may hold it.
    fn check_mergeable(&self, old: ObjectId, new: ObjectId) -> Result<()> {
        let (repo, mut findings) = (self.repo, Findings::default());
        let base = repo.tree_of(repo.merge_base(old, new)?)?;
        let pairs = changed_suites(repo, base, repo.commit(new)?.tree, &mut |_| Ok(()))?;
        findings.extend(self.check_named_branch(&pairs)?);
        for now in pairs.into_iter().filter_map(|pair| pair.new) {
            let theirs = SuiteTree::at(repo, repo.commit(old)?.tree, &now.dir)?
                .map_or(Vec::new(), |suite_tree| suite_tree.lines);
            let fault = if theirs.starts_with(&now.lines) {
                continue;
            } else if now.lines.starts_with(&theirs) {
                now.read_entry(now.lines.len() - 1)?.require_threshold().err()
            } else {
                let help = "run `caselock undo` on this branch, merge or rebase, then tag again";
                let cause = "this branch and the publishing branch each added an entry";
                Some(LOG_REWRITTEN.finding(cause, help).in_file(LOG_FILE))
            };
            findings.extend(fault.map(|finding| finding.under(&now.prefix())));
        }
        findings.finish()
    }
}

/// The branch that `old` names, unless the forge has renamed it to the one that `new` names.
fn branch_of_range(repo: &Repo, old: Option<ObjectId>, new: ObjectId) -> Result<String> {
    let (before, after) = (named_branch(repo, old)?, named_branch(repo, [new])?);
    if let Some(((before, after), old)) = before.as_ref().zip(after.as_ref()).zip(old)
        && repo.branch_tips(before)?.is_empty()
    {
        for tip in repo.branch_tips(after)? {
            if repo.is_ancestor(old, tip)? {
                return Ok(after.clone());
            }
        }
    }
    Ok(before.or(after).unwrap_or_else(|| "main".to_owned()))
}

/// Whether `branch` has `new` and has lost `old`. It may have moved on since.
fn was_forced(repo: &Repo, branch: &str, old: ObjectId, new: ObjectId) -> Result<bool> {
    for tip in repo.branch_tips(branch)? {
        if repo.is_ancestor(new, tip)? && !repo.is_ancestor(old, tip)? {
            return Ok(true);
        }
    }
    Ok(false)
}
