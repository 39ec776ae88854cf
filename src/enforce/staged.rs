//! The verdict on what is staged, for `pre-commit` and `pre-merge-commit`.

use super::tip::{Loaded, Role, TipChecker};
use super::{history, names};
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::release::writer::LogWriter;
use crate::release::{Judged, Pair, Published, SuiteTree, UNDO_VARIABLE};
use crate::suite::Suite;
use crate::{Findings, Result, parallel};

/// Checks the commit that git would make now. `checkpoints` count only if it touches a suite.
pub fn check_staged(
    repo: &Repo,
    checkpoints: impl FnOnce() -> Result<Vec<Digest>> + Send,
) -> Result<()> {
    // Starting git is most of a hook's time, and building the tree takes as long as all the rest.
    let ask = || (repo.resolve("HEAD"), repo.current_branch(), checkpoints());
    let (tree, (head, current, checkpoints)) = parallel::join(|| repo.staged_tree(), ask);
    let (tree, head, mut findings) = (tree?, head?, Findings::default());
    let mut parents = Vec::from_iter(head);
    for merged in merge_heads(repo) {
        parents.extend(repo.peel(merged)?);
    }
    let mut changes = vec![names::compare(repo, repo.tree_of(head)?, tree, &mut findings)?];
    for &other in parents.iter().skip(1) {
        changes.push(names::compare(repo, repo.commit(other)?.tree, tree, &mut findings)?);
    }
    if changes.iter().all(Vec::is_empty) {
        return findings.finish();
    }

    let branch = branch_of_changes(changes.iter().flatten())?;
    let published = branch.as_ref().map_or_else(
        || Ok(Published::without_branch(repo)),
        |branch| Published::in_clone(repo, branch),
    )?;
    for (&parent, pairs) in parents.iter().zip(&changes) {
        let is_protected = |was: &SuiteTree, at: usize, now: Option<&SuiteTree>| {
            Ok(published.holds(was, at)?
                && !match now.zip(branch.as_ref()) {
                    Some((now, _)) if Some(parent) != head && now.fork_from(was, at)?.is_some() => {
                        true
                    }
                    Some((now, branch)) => {
                        gives_way(&Published::on_remotes(repo, branch)?, was, at, now)?
                    }
                    None => false,
                })
        };
        findings.extend(history::check(repo, parent, pairs, &published, &is_protected)?);
    }
    let is_damaged = !findings.is_empty();
    let role = if branch.is_some() && current? == branch { Role::Publishing } else { Role::Topic };
    let tip = TipChecker {
        repo,
        trusted: &parents,
        branch_tip: published.tips().first().copied(),
        checkpoints: &checkpoints?,
        role,
        judged: &Judged::of(repo),
        remembers: true,
    };
    findings.keep(tip.check_all(tree, &changes[0], &published, is_damaged))?;
    findings.keep(tip.check_checkpoints(tree, &changes[0], &published))?;
    findings.finish()
}

/// Has the hook's checks run on the next commit of `writer` while its `suite` is still in memory.
/// The hook then finds them [`Judged`]. Whatever fails here, it finds again.
pub fn judge_ahead(writer: &LogWriter, suite: Suite) {
    let (last_index, checkpoints) = (writer.last_index.clone(), writer.checkpoints.clone());
    let judge = move |repo: &Repo, tree: ObjectId| -> Result<()> {
        let suite_tree = SuiteTree::at(repo, tree, &repo.prefix)?;
        let has_hook = Repo::hooks_dir(&repo.dir)?.join("pre-commit").exists();
        let Some(suite_tree) = suite_tree.filter(|_| has_hook) else { return Ok(()) };
        let (branch, head) = (suite.config.branch.clone(), repo.resolve("HEAD")?);
        let published = Published::in_clone(repo, &branch)?;
        let tip = TipChecker {
            repo,
            trusted: head.as_slice(),
            branch_tip: published.tips().first().copied(),
            checkpoints: &checkpoints,
            role: if repo.current_branch()? == Some(branch) {
                Role::Publishing
            } else {
                Role::Topic
            },
            judged: &Judged::of(repo),
            remembers: true,
        };
        tip.check(&suite_tree, &published, false, &Loaded { suite: Some(suite).into(), last_index })
    };
    writer.before_commit(Box::new(move |repo, tree| _ = judge(repo, tree)));
}

/// Whether an entry that no remote has may go: `caselock undo` is dropping it, or a remote has
/// published another one in its place.
fn gives_way(remotes: &Published, was: &SuiteTree, at: usize, now: &SuiteTree) -> Result<bool> {
    let (shared, undone) = (was.shared_with(now), std::env::var(UNDO_VARIABLE));
    let is_undone = undone.is_ok_and(|digest| digest == was.lines[at].digest.to_string());
    let has_rival = shared <= at && shared < now.lines.len() && remotes.holds(now, shared)?;
    Ok((is_undone || has_rival) && !remotes.holds(was, at)?)
}

/// The branch that the first of these suites names: before the change, if it was there.
fn branch_of_changes<'a>(
    pairs: impl Iterator<Item = &'a Pair<'a>> + Clone,
) -> Result<Option<String>> {
    let before = pairs.clone().filter_map(|pair| pair.old.as_ref());
    for suite_tree in before.chain(pairs.filter_map(|pair| pair.new.as_ref())) {
        if let Some(branch) = suite_tree.branch()? {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}

/// What is being merged: commits, or their tags. Git writes `MERGE_HEAD` only after
/// `pre-merge-commit` has run; until then they stand in the names of `GITHEAD_<id>` variables.
fn merge_heads(repo: &Repo) -> Vec<ObjectId> {
    let names = match std::fs::read_to_string(repo.git_dir.join("MERGE_HEAD")) {
        Ok(text) => text.lines().map(str::to_owned).collect(),
        Err(_) => Vec::from_iter(
            std::env::vars_os()
                .filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned())),
        ),
    };
    names.iter().filter_map(|hex: &String| ObjectId::from_hex(hex.as_bytes()).ok()).collect()
}
