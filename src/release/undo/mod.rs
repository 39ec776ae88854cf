//! Taking back an entry that nobody else has: a draft, or a release that was not pushed.

mod conflict;
mod redaction;

use std::collections::BTreeSet;

use super::rules::PUBLISHED;
use super::suite_tree::log_at;
use super::writer::committed_head;
use super::{CHECKPOINT_KEY, HookOutput, Published, SuiteTree, Transaction, store, tags};
use crate::case::Digest;
use crate::finding::unless_broken;
use crate::git::{ObjectId, Repo};
use crate::suite::Config;
use crate::trust::{Body, LOG_FILE, LogLine, RELEASES_DIR, VerifiedEntry};
use crate::{Error, Result};

/// Tells the commit's hook which entry is being dropped on purpose.
pub const UNDO_VARIABLE: &str = "CASELOCK_UNDO";

/// What `undo` did.
#[derive(serde::Serialize)]
pub struct Undone {
    /// The entries that the log no longer has, such as `1.1.0` or `the yank of 1.0.0`.
    pub entries: Vec<String>,
    /// How the branch changed.
    pub how: UndoMethod,
    /// The git tags that went with them.
    pub tags: Vec<String>,
}

/// A way to take an entry back.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum UndoMethod {
    /// The branch went back over commits that held nothing else.
    Rewound,
    /// A new commit drops the entry.
    Committed,
    /// A conflict in `releases/` is settled. The merge, rebase or cherry-pick is still to finish.
    Resolved,
}

/// Takes back the last entry of the suite in the folder of `repo`. Where two logs are in
/// conflict, it takes back the side that is not published.
pub fn undo(repo: &Repo, checkpoints: &[Digest], hook_output: HookOutput) -> Result<Undone> {
    let transaction = Transaction::begin(repo, hook_output)?;
    if repo.has_conflicts(RELEASES_DIR)? || conflict::is_merging_another_log(repo)? {
        return conflict::resolve(repo);
    }
    let head = committed_head(repo, &[RELEASES_DIR])?;
    let suite = suite_at(repo, head)?;
    let Some((last, kept)) = suite.lines.split_last() else {
        return Err(Error::usage("the log is empty", "there is nothing to undo"));
    };
    require_unshared(repo, &suite, kept.len())?;
    let before = commit_before(repo, head, &suite)?;
    if before.is_none() {
        require_no_rival_lost(repo, head, &suite)?;
    }
    // A checkpoint that the log no longer holds would fail the commit's hook.
    let was_checkpoint = forget_checkpoint(repo, last)?;
    let take_back = || match before {
        Some(before) => transaction.locked.rewind(head, before).map(|()| UndoMethod::Rewound),
        None => {
            let log: String = kept.iter().map(ToString::to_string).collect();
            transaction.remove(needed_by_last_alone(&suite)?.into_iter().map(store::path_of));
            transaction.write(LOG_FILE, log.as_bytes())?;
            redaction::stage_reversal(head, &suite, &transaction)?;
            let others = checkpoints.iter().copied().filter(|digest| *digest != last.digest);
            let subject = format!("Undo {}", last.dir);
            transaction.commit(head, None, Some(last), &subject, &Vec::from_iter(others))?;
            Ok(UndoMethod::Committed)
        }
    };
    let how = take_back();
    if how.is_err() && was_checkpoint {
        repo.add_config(CHECKPOINT_KEY, &last.digest.labelled().to_string())?;
    }
    Ok(Undone {
        how: how?,
        tags: Vec::from_iter(delete_tag(repo, &suite, kept.len())?),
        entries: vec![describe(&suite, kept.len())],
    })
}

/// The files in the store that no entry before the last lists.
fn needed_by_last_alone(suite: &SuiteTree) -> Result<BTreeSet<Digest>> {
    let (files, lines, present) = (&suite.files, &suite.lines, store::present(&suite.files)?);
    if present.is_empty() {
        return Ok(present);
    }
    let lines = &lines[..lines.len() - 1];
    let kept = (0..lines.len()).map(|at| VerifiedEntry::read(files, lines, at));
    store::unlisted(files, &kept.collect::<Result<Vec<_>>>()?, present)
}

fn suite_at(repo: &Repo, commit: ObjectId) -> Result<SuiteTree<'_>> {
    SuiteTree::here(repo, commit)?
        .ok_or_else(|| Error::usage("this suite is not committed", "there is nothing to undo"))
}

/// Refuses if others may have the entry on line `at`.
fn require_unshared(repo: &Repo, suite: &SuiteTree, at: usize) -> Result<()> {
    let branch = Config::read(&suite.files)?.branch;
    let is_on_branch = repo.current_branch()?.as_ref() == Some(&branch);
    let is_pushed_to = !repo.config(super::BRANCH_KEY)?.is_empty();
    let published = match is_on_branch && !is_pushed_to {
        true => Published::on_remotes(repo, &branch)?,
        false => Published::in_clone(repo, &branch)?,
    };
    if !published.lists(suite, at)? {
        return Ok(());
    }
    let cause = format!("{} is published on `{branch}`", suite.lines[at].dir);
    let help = "withdraw a release with `caselock yank`, or add a new entry";
    Err(PUBLISHED.finding(cause, help).into())
}

/// The entry on line `at`, in a few words.
fn describe(suite: &SuiteTree, at: usize) -> String {
    let entry = suite.read_entry(at);
    match entry.as_ref().map(|entry| &entry.manifest().body) {
        Ok(Body::Yank { version, .. }) => format!("the yank of {version}"),
        Ok(Body::Redact { .. }) => "a redaction".to_owned(),
        Ok(Body::Keys) => "a change of the signers".to_owned(),
        Ok(Body::Reset) => "a key reset".to_owned(),
        _ => suite.lines[at].dir.clone(),
    }
}

/// Refuses where a commit has put the last entry in the place of a published one. Dropping it would
/// not bring that one back.
fn require_no_rival_lost(repo: &Repo, head: ObjectId, suite: &SuiteTree) -> Result<()> {
    for tip in repo.remote_tips(&Config::read(&suite.files)?.branch)? {
        let lines = log_at(repo, tip)?;
        let is_own = !suite.lines.starts_with(&lines)
            && lines.starts_with(&suite.lines[..suite.lines.len() - 1]);
        if is_own && repo.is_ancestor(tip, head)? {
            let cause = "a commit on this branch has replaced a published entry";
            let help =
                format!("drop that commit, with `git rebase -i {}`", tip.to_hex_with_len(10));
            return Err(PUBLISHED.finding(cause, help).into());
        }
    }
    Ok(())
}

/// The commit from before the last entry of `suite`, if all since then changed `releases/` alone
/// and was never pushed.
fn commit_before(repo: &Repo, head: ObjectId, suite: &SuiteTree) -> Result<Option<ObjectId>> {
    let (last, kept) = suite.lines.split_last().expect("the log has an entry");
    let (mut commit, releases) = (head, format!("{}{RELEASES_DIR}", repo.prefix));
    while let [parent] = repo.commit(commit)?.parents[..] {
        if repo.differ_outside(parent, commit, &releases)? || repo.is_on_a_remote(commit)? {
            break;
        }
        let lines = log_at(repo, parent)?;
        // The entry may have replaced another: an earlier draft, or in a rebase a published one.
        if lines.len() <= kept.len() || (!lines.contains(last) && is_published(repo, parent)?) {
            return Ok(lines.starts_with(kept).then_some(parent));
        }
        commit = parent;
    }
    Ok(None)
}

/// Whether a remote's publishing branch has the whole log of `commit`.
fn is_published(repo: &Repo, commit: ObjectId) -> Result<bool> {
    let suite = suite_at(repo, commit)?;
    Published::on_remotes(repo, &Config::read(&suite.files)?.branch)?
        .lists(&suite, suite.lines.len() - 1)
}

/// Returns whether git's configuration had this entry as a checkpoint.
fn forget_checkpoint(repo: &Repo, line: &LogLine) -> Result<bool> {
    repo.remove_config(CHECKPOINT_KEY, &line.digest.to_string())
}

/// Deletes the tag of the entry on line `at`, if it is of that very entry. Returns its name.
fn delete_tag(repo: &Repo, suite: &SuiteTree, at: usize) -> Result<Option<String>> {
    if let Some(entry) = unless_broken(suite.read_entry(at))?
        && let Some(version) = entry.version()
        && let Some(tag) = repo.find_ref(&tags::full_name(&entry.manifest().name, version))?
        && tags::carries(repo, tag, entry.line())?
    {
        let name = tags::name(&entry.manifest().name, version);
        return repo.delete_tag(&name).map(|()| Some(name));
    }
    Ok(None)
}
