//! The verdict on what is staged, for `pre-commit` and `pre-merge-commit`.

use std::ffi::OsString;

use super::branch::first_branch;
use super::tip::{Loaded, Role, TipChecker};
use super::{history, names};
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::release::writer::LogWriter;
use crate::release::{Judged, Published, SuiteTree, UNDO_VARIABLE, Visit, changed_suites};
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
    let (mut changes, mut bad_names) = (Vec::new(), Vec::new());
    for parent in [head].into_iter().chain(parents.iter().skip(1).copied().map(Some)) {
        let mut check_names = |visit: Visit| names::check(repo, &visit, &mut bad_names);
        changes.push(changed_suites(repo, repo.tree_of(parent)?, tree, &mut check_names)?);
    }
    findings.extend(bad_names);
    if changes.iter().all(Vec::is_empty) {
        return findings.finish();
    }

    // The branch is the one that a suite named before this change, if it was there.
    let before = changes.iter().flatten().filter_map(|pair| pair.old.as_ref());
    let after = changes.iter().flatten().filter_map(|pair| pair.new.as_ref());
    let branch = first_branch(before.chain(after))?;
    let published = match &branch {
        Some(branch) => Published::in_clone(repo, branch)?,
        None => Published::without_branch(repo),
    };
    for (&parent, pairs) in parents.iter().zip(&changes) {
        let may_go = |was: &SuiteTree, at: usize, now: Option<&SuiteTree>| {
            let Some((now, branch)) = now.zip(branch.as_ref()) else { return Ok(false) };
            let merges_upstream = Some(parent) != head && now.fork_from(was, at)?.is_some();
            Result::<_>::Ok(
                merges_upstream || gives_way(&Published::on_remotes(repo, branch)?, was, at, now)?,
            )
        };
        let is_protected = |was: &SuiteTree, at: usize, now: Option<&SuiteTree>| {
            Ok(published.holds(was, at)? && !may_go(was, at, now)?)
        };
        findings.extend(history::check(parent, pairs, &published, &is_protected)?);
    }
    let is_damaged = !findings.is_empty();
    let role = if branch.is_some() && current? == branch { Role::Publishing } else { Role::Topic };
    let tip = TipChecker {
        repo,
        published: &published,
        trusted: &parents,
        stand_ins: &parents,
        branch_tip: published.tips().first().copied(),
        checkpoints: &checkpoints?,
        role,
        judged: &Judged::of(repo),
        remembers: true,
    };
    findings.keep(tip.check_all(tree, &changes[0], is_damaged))?;
    findings.keep(tip.check_checkpoints(tree, &changes[0]))?;
    findings.finish()
}

/// Has the hook's checks run on the next commit of `writer` while its `suite` is still in memory.
/// The hook then finds them [`Judged`]. Whatever fails here, it finds again.
pub fn judge_ahead(writer: &LogWriter, suite: Suite) {
    let (last_index, checkpoints) = (writer.last_index.clone(), writer.checkpoints.clone());
    let (head, tips) = (writer.head, writer.published.tips().to_vec());
    let branch = writer.config.branch.clone();
    let judge = move |repo: &Repo, tree: ObjectId| -> Result<()> {
        let suite_tree = SuiteTree::at(repo, tree, &repo.prefix)?;
        let has_hook = Repo::hooks_dir(&repo.dir)?.join("pre-commit").exists();
        let Some(suite_tree) = suite_tree.filter(|_| has_hook) else { return Ok(()) };
        let published = Published::at_tips(repo, tips);
        let is_publishing = repo.current_branch()? == Some(branch);
        let tip = TipChecker {
            repo,
            published: &published,
            trusted: &[head],
            stand_ins: &[head],
            branch_tip: published.tips().first().copied(),
            checkpoints: &checkpoints,
            role: if is_publishing { Role::Publishing } else { Role::Topic },
            judged: &Judged::of(repo),
            remembers: true,
        };
        tip.check(&suite_tree, false, &Loaded { suite: Some(suite).into(), last_index })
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

/// What is being merged: commits, or their tags. Git writes `MERGE_HEAD` only after
/// `pre-merge-commit` has run; until then they stand in the names of `GITHEAD_<id>` variables.
fn merge_heads(repo: &Repo) -> Vec<ObjectId> {
    let id = |hex: &str| ObjectId::from_hex(hex.as_bytes()).ok();
    let in_name = |name: OsString| id(name.to_str()?.strip_prefix("GITHEAD_")?);
    match std::fs::read_to_string(repo.git_dir.join("MERGE_HEAD")) {
        Ok(text) => text.lines().filter_map(id).collect(),
        Err(_) => std::env::vars_os().filter_map(|(name, _)| in_name(name)).collect(),
    }
}
