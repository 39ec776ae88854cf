//! No new commit may change a published entry that any of its parents has.

use std::collections::BTreeSet;

use super::rules::{LOG_REWRITTEN, RELEASE_EDITED, SUITE_REMOVED};
use crate::git::{ObjectId, Repo};
use crate::release::{ATTRIBUTES_FILE, Pair, Releases, Shelf};
use crate::source::Files;
use crate::suite::CONFIG_FILE;
use crate::trust::{LOG_FILE, Log, LogLine, RELEASES_DIR, VerifiedEntry};
use crate::{Finding, Findings, Result};

/// The files of one entry are named up to this many.
const MAX_NAMED: usize = 10;

/// Whether the entry on a line of a parent's suite must stay, given what became of the suite.
pub type IsProtected<'f> = dyn Fn(&Shelf, usize, Option<&Shelf>) -> Result<bool> + 'f;

/// What a child of `parent`, with these changed suites, does to published entries.
pub fn check(
    repo: &Repo,
    parent: ObjectId,
    pairs: &[Pair],
    is_protected: &IsProtected,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for pair in pairs {
        let Some(was) = pair.old.as_ref().filter(|was| !was.lines.is_empty()) else { continue };
        let mut candidates =
            pair.new.iter().chain(pairs.iter().filter_map(|other| other.new.as_ref()));
        let now = candidates.find(|now| now.starts_as(&was.lines)).or(pair.new.as_ref());
        if now.map(Shelf::releases).transpose()? == Some(was.releases()?) {
            continue;
        }
        let damage = damage(was, now, is_protected)?;
        if !damage.is_empty()
            && !now.map_or(Ok(false), |now| is_restoration(repo, parent, was, now))?
        {
            findings.extend(
                damage.into_iter().map(|finding| finding.under(&now.unwrap_or(was).prefix())),
            );
        }
    }
    Ok(findings)
}

fn damage(was: &Shelf, now: Option<&Shelf>, is_protected: &IsProtected) -> Result<Vec<Finding>> {
    let (mut findings, mut is_log_named) = (Vec::new(), false);
    for (at, line) in was.lines.iter().enumerate() {
        if now.map_or(Ok(false), |now| was.shares_entry(now, at))? || !is_protected(was, at, now)? {
            continue;
        }
        let Some(now) = now else {
            let cause = format!("this suite has published {}, and cannot be removed", line.dir);
            return Ok(vec![
                SUITE_REMOVED
                    .finding(cause, "restore it, or move it whole, with its `releases/`")
                    .in_file(CONFIG_FILE),
            ]);
        };
        if now.lines.get(at) != Some(line) && !std::mem::replace(&mut is_log_named, true) {
            let cause =
                format!("the line of {} is published, and was changed or removed", line.dir);
            let finding =
                LOG_REWRITTEN.finding(cause, "take `releases/` from the publishing branch");
            findings.push(finding.in_file(LOG_FILE).on_line(at as u32 + 1));
        }
        findings.extend(edits(was, now, line)?);
    }
    if let Some(now) = now
        && was.files.entry(ATTRIBUTES_FILE)? != now.files.entry(ATTRIBUTES_FILE)?
        && is_protected(was, 0, Some(now))?
    {
        let cause = "this file keeps git from rewriting published bytes, and cannot change";
        findings.push(
            crate::release::rules::ATTRIBUTES.finding(cause, "restore it").in_file(ATTRIBUTES_FILE),
        );
    }
    Ok(findings)
}

/// A finding for each file of an entry that differs.
fn edits(was: &Shelf, now: &Shelf, line: &LogLine) -> Result<Vec<Finding>> {
    let dir = line.path();
    let finding = |path: &str, fate: &str| {
        let help = "undo this; edit `cases/` and tag a new version, or withdraw this one with `caselock yank`";
        RELEASE_EDITED.finding(format!("{} is published, and {fate}", line.dir), help).in_file(path)
    };
    match now.files.folder(&dir)? {
        None => return Ok(vec![finding(&dir, "its folder was removed or replaced")]),
        same if same == was.files.folder(&dir)? => return Ok(Vec::new()),
        Some(_) => {}
    }
    let paths =
        was.files.walk(&dir)?.into_iter().chain(now.files.walk(&dir)?).map(|file| file.path);
    let mut findings = Vec::new();
    for path in BTreeSet::from_iter(paths) {
        findings.push(match (was.files.entry(&path)?, now.files.entry(&path)?) {
            (None, _) => finding(&path, "this file was added to it"),
            (_, None) => finding(&path, "this file was removed from it"),
            (Some(old), Some(new)) if old.kind != new.kind => {
                finding(&path, "this file's type or mode was changed")
            }
            (old, new) if old != new => finding(&path, "this file was edited"),
            _ => continue,
        });
    }
    findings.truncate(MAX_NAMED);
    Ok(if findings.is_empty() { vec![finding(&dir, "its tree was changed")] } else { findings })
}

/// Whether `now` mends damage that had already reached `parent`, and gives up nothing sound.
///
/// It must be whole, have every entry of the last whole state as that had it, and keep each
/// later line whose signatures hold.
pub fn is_restoration(repo: &Repo, parent: ObjectId, was: &Shelf, now: &Shelf) -> Result<bool> {
    if is_whole(was)? || !is_whole(now)? {
        return Ok(false);
    }
    let mut whole_lines = Vec::new();
    for commit in repo.changes_to(parent, &format!("{}{RELEASES_DIR}", was.prefix()))? {
        if let Some(earlier) = Shelf::at(repo, repo.commit(commit)?.tree, &was.dir)?
            && is_whole(&earlier)?
        {
            for at in 0..earlier.lines.len() {
                if !earlier.shares_entry(now, at)? {
                    return Ok(false);
                }
            }
            whole_lines = earlier.lines;
            break;
        }
    }
    for at in (whole_lines.len()..was.lines.len()).filter(|_| was.lines.starts_with(&whole_lines)) {
        match Findings::default().keep(VerifiedEntry::read(&was.files, &was.lines, at))? {
            Some(entry) if entry.lacking() == 0 && now.lines.get(at) != Some(entry.line()) => {
                return Ok(false);
            }
            Some(_) => {}
            None => break,
        }
    }
    Ok(true)
}

/// Whether everything verifies. Whether a key reset is vouched for is asked at the tip.
fn is_whole(shelf: &Shelf) -> Result<bool> {
    let verify = || {
        let log =
            Log::read(&shelf.files, &Vec::from_iter(shelf.lines.last().map(|line| line.digest)))?;
        log.last().map(VerifiedEntry::require_threshold).transpose()?;
        Releases { files: &shelf.files, log }.verify()
    };
    Ok(Findings::default().keep(verify())?.is_some())
}
