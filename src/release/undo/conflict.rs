//! Two logs that part ways in a merge, a rebase or a cherry-pick.

use super::{UndoMethod, Undone, delete_tag, describe, forget_checkpoint, suite_at};
use crate::git::Repo;
use crate::release::suite_tree::log_at;
use crate::release::{Published, SuiteTree};
use crate::suite::Config;
use crate::trust::RELEASES_DIR;
use crate::{Error, Result};

/// Whether the two logs of a merge part ways, though git was told to pick one without a conflict.
pub(super) fn is_merging_another_log(repo: &Repo) -> Result<bool> {
    let Some((ours, theirs)) = repo.resolve("HEAD")?.zip(repo.resolve("MERGE_HEAD")?) else {
        return Ok(false);
    };
    Ok(log_at(repo, ours)?.iter().zip(log_at(repo, theirs)?).any(|(ours, theirs)| *ours != theirs))
}

/// Gives `releases/` to the side of a conflict that is further published, or else to HEAD.
pub(super) fn resolve(repo: &Repo) -> Result<Undone> {
    let mut sides = Vec::new();
    for name in ["HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"] {
        if let Some(commit) = repo.resolve(name)? {
            sides.push((commit, suite_at(repo, commit)?));
        }
    }
    let [ours, theirs, ..] = &sides[..] else {
        let help = "run `git reset --merge`, then `caselock undo` on the branch that has the draft";
        return Err(Error::usage("git does not say what it is merging here", help));
    };
    let (branch, shared) = (Config::read(&ours.1.files)?.branch, ours.1.shared_with(&theirs.1));
    let views = [Published::on_remotes(repo, &branch)?, Published::in_clone(repo, &branch)?];
    let reach = |side: &SuiteTree| -> Result<Vec<bool>> {
        let holds = |view: &Published| Ok(shared < side.lines.len() && view.holds(side, shared)?);
        views.iter().map(holds).collect()
    };
    let is_fork = ours.1.fork_from(&theirs.1, shared)?.is_some()
        && Config::read(&theirs.1.files)?.name != Config::read(&ours.1.files)?.name;
    let ((commit, _), (_, loser)) = match !is_fork && reach(&theirs.1)? > reach(&ours.1)? {
        true => (theirs, ours),
        false => (ours, theirs),
    };
    repo.restore_folder(RELEASES_DIR, *commit)?;
    let mut tags = Vec::new();
    // What an upstream has published stays its own, tags and all.
    for at in (shared..loser.lines.len()).filter(|_| !is_fork) {
        if !views[0].holds(loser, at)? {
            forget_checkpoint(repo, &loser.lines[at])?;
            tags.extend(delete_tag(repo, loser, at)?);
        }
    }
    let entries = (shared..loser.lines.len()).map(|at| describe(loser, at)).collect();
    Ok(Undone { entries, how: UndoMethod::Resolved, tags })
}
