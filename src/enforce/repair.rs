//! Damage that reached the publishing branch, past the hooks or before them, may be undone.
//!
//! Only the branch as it stood says what is damaged, and what was there before. A new commit
//! cannot: it could bring some damage of its own, and a made-up past to "restore".

use super::rules::LOG_REWRITTEN;
use crate::finding::unless_broken;
use crate::git::ObjectId;
use crate::release::{Pair, Releases, SuiteTree, check_layout};
use crate::trust::{LOG_FILE, Log, LogLine, RELEASES_DIR, VerifiedEntry};
use crate::{Finding, Result};

/// Whether `now` mends the suite `was` of the branch at `tip`, and gives up nothing sound.
///
/// It must be whole, have every entry of the last whole state as that had it, and keep each
/// later line whose signatures hold.
pub fn is_restoration(tip: ObjectId, was: &SuiteTree, now: &SuiteTree) -> Result<bool> {
    if is_whole(was)? || !is_whole(now)? {
        return Ok(false);
    }
    if let Some(whole) = last_whole(tip, was)? {
        for at in 0..whole.lines.len() {
            if !whole.shares_entry_but_for_redactions(now, at)? {
                return Ok(false);
            }
        }
        if !was.lines.starts_with(&whole.lines) {
            return Ok(true);
        }
    }
    let kept = was.shared_with(now);
    if kept == was.lines.len() {
        return Ok(true);
    }
    let first_lost = unless_broken(was.read_entry(kept))?;
    Ok(first_lost.is_none_or(|entry| entry.lacking() > 0))
}

/// Where the log itself was damaged, it cannot say what is published. Only its repair may follow.
pub fn check(old_tip: ObjectId, pairs: &[Pair]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (was, now) in pairs.iter().filter_map(|pair| pair.old.as_ref().zip(pair.new.as_ref())) {
        let layout = || check_layout(&was.files, &LogLine::read_all(&was.files)?);
        if was.releases()? != now.releases()?
            && unless_broken(layout())?.is_none()
            && !is_restoration(old_tip, was, now)?
        {
            let finding = LOG_REWRITTEN.finding(
                "`releases/` was damaged before this push, which does not restore it",
                "restore `releases/` as the last commit had it in which it verified",
            );
            findings.push(finding.in_file(LOG_FILE).under(&now.prefix()));
        }
    }
    Ok(findings)
}

fn last_whole<'a>(tip: ObjectId, was: &SuiteTree<'a>) -> Result<Option<SuiteTree<'a>>> {
    let repo = was.files.repo;
    for commit in repo.changes_to(tip, &format!("{}{RELEASES_DIR}", was.prefix()))? {
        if let Some(earlier) = SuiteTree::at(repo, repo.commit(commit)?.tree, &was.dir)?
            && is_whole(&earlier)?
        {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

/// Whether everything verifies. Whether a key reset is vouched for is asked at the tip.
fn is_whole(suite_tree: &SuiteTree) -> Result<bool> {
    let verify = || {
        let last = suite_tree.lines.last().map(|line| line.digest);
        let log = Log::read(&suite_tree.files, last.as_slice())?;
        log.last().map(VerifiedEntry::require_threshold).transpose()?;
        Releases::new(&suite_tree.files, log).verify().map(drop)
    };
    Ok(unless_broken(verify())?.is_some())
}
