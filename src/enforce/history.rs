//! No new commit may change a published entry that any of its parents has.

use super::repair::is_restoration;
use super::rules::{LOG_REWRITTEN, RELEASE_EDITED, SUITE_REMOVED};
use super::{redaction, store};
use crate::git::ObjectId;
use crate::release::rules::{ATTRIBUTES, REDACTION_INVALID};
use crate::release::{ATTRIBUTES_FILE, Pair, Published, Release, SuiteTree, has_attributes};
use crate::source::Files;
use crate::suite::CONFIG_FILE;
use crate::trust::LOG_FILE;
use crate::{Error, Finding, Result, sorted_unique};

pub(super) const UNDO: &str = "undo this, and drop any commit that has it; edit the working cases and tag a new version, or withdraw this one with `caselock yank`";
/// The files of one entry are named up to this many.
const MAX_NAMED: usize = 10;

/// Whether the entry on a line of a parent's suite must stay, given what became of the suite.
pub type IsProtected<'f> = dyn Fn(&SuiteTree, usize, Option<&SuiteTree>) -> Result<bool> + 'f;

/// What a child of `parent`, with these changed suites, does to published entries.
pub fn check(
    parent: ObjectId,
    pairs: &[Pair],
    published: &Published,
    is_protected: &IsProtected,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for pair in pairs {
        let Some(was) = pair.old.as_ref().filter(|was| !was.lines.is_empty()) else { continue };
        let mut candidates =
            pair.new.iter().chain(pairs.iter().filter_map(|other| other.new.as_ref()));
        let now = candidates.find(|now| now.starts_as(&was.lines)).or(pair.new.as_ref());
        if now.map(SuiteTree::releases).transpose()? == Some(was.releases()?) {
            continue;
        }
        let damage = damage(was, now, is_protected)?;
        if !damage.is_empty() && !now.map_or(Ok(false), |now| mends(parent, was, now, published))? {
            let prefix = now.unwrap_or(was).prefix();
            findings.extend(damage.into_iter().map(|finding| finding.under(&prefix)));
        }
    }
    Ok(findings)
}

/// Whether `now` restores the suite as the publishing branch has it, or `parent` in its stead.
fn mends(
    parent: ObjectId,
    was: &SuiteTree,
    now: &SuiteTree,
    published: &Published,
) -> Result<bool> {
    for &tip in published.tips() {
        if let Some(there) = published.suite_tree(tip, &was.dir, &was.lines)?
            && is_restoration(tip, &there, now)?
        {
            return Ok(true);
        }
    }
    Ok(published.is_branch_unseen() && is_restoration(parent, was, now)?)
}

fn damage(
    was: &SuiteTree,
    now: Option<&SuiteTree>,
    is_protected: &IsProtected,
) -> Result<Vec<Finding>> {
    let (mut findings, mut is_log_named, mut redacted) = (Vec::new(), false, Vec::new());
    for (at, line) in was.lines.iter().enumerate() {
        if now.map_or(Ok(false), |now| was.shares_entry(now, at))? || !is_protected(was, at, now)? {
            continue;
        }
        let Some(now) = now else {
            let cause = format!("this suite has published {}, and cannot be removed", line.dir);
            let help = "restore it, or move it whole, with its `releases/`";
            return Ok(vec![SUITE_REMOVED.finding(cause, help).in_file(CONFIG_FILE)]);
        };
        if was.shares_entry_but_for_redactions(now, at)? {
            match redaction::verify(was, now, at) {
                Ok(()) => {
                    redacted.push(at);
                    continue;
                }
                Err(Error::Broken(faults)) => {
                    findings.extend(faults.into_iter().filter(|it| it.rule == REDACTION_INVALID.id))
                }
                Err(unable) => return Err(unable),
            }
        }
        if now.lines.get(at) != Some(line) && !std::mem::replace(&mut is_log_named, true) {
            let help = "restore `releases/` from the publishing branch; `caselock undo` takes back what was not pushed";
            findings.push(line_rewritten(was, at, help));
        }
        findings.extend(edits(was, now, at)?);
    }
    let Some(now) = now else { return Ok(findings) };
    findings.extend(store::damage(was, now, is_protected, &redacted)?);
    if was.files.entry(ATTRIBUTES_FILE)? != now.files.entry(ATTRIBUTES_FILE)?
        && !has_attributes(&now.files)?
        && is_protected(was, 0, Some(now))?
    {
        let cause = "this file keeps git from rewriting published bytes, and cannot change";
        findings.push(ATTRIBUTES.finding(cause, "restore it").in_file(ATTRIBUTES_FILE));
    }
    Ok(findings)
}

/// That the published line `at` of the log of `was` is no longer there.
pub(super) fn line_rewritten(was: &SuiteTree, at: usize, help: &str) -> Finding {
    let cause =
        format!("the line of {} is published, and was changed or removed", was.lines[at].dir);
    LOG_REWRITTEN.finding(cause, help).in_file(LOG_FILE).on_line(at as u32 + 1)
}

/// A finding for each file of an entry that differs.
fn edits(was: &SuiteTree, now: &SuiteTree, at: usize) -> Result<Vec<Finding>> {
    let (line, dir) = (&was.lines[at], was.lines[at].path());
    let finding = |path: &str, fate: &str| {
        RELEASE_EDITED.finding(format!("{} is published, and {fate}", line.dir), UNDO).in_file(path)
    };
    match now.files.folder(&dir)? {
        None => return Ok(vec![finding(&dir, "its folder was removed or replaced")]),
        same if same == was.files.folder(&dir)? => return Ok(Vec::new()),
        Some(_) => {}
    }
    let paths =
        was.files.walk(&dir)?.into_iter().chain(now.files.walk(&dir)?).map(|file| file.path);
    let mut findings = Vec::new();
    for path in sorted_unique(paths) {
        let fate = match (was.files.entry(&path)?, now.files.entry(&path)?) {
            (old, new) if old == new => continue,
            (None, _) => "this file was added to it",
            (_, None) => "this file was removed from it",
            (Some(old), Some(new)) if old.kind != new.kind => {
                "this file's type or mode was changed"
            }
            _ => match edited_cases(was, now, at, &path) {
                cases if cases.is_empty() => "this file was edited",
                cases => {
                    findings.extend(cases);
                    continue;
                }
            },
        };
        findings.push(finding(&path, fate));
    }
    findings.truncate(MAX_NAMED);
    Ok(if findings.is_empty() { vec![finding(&dir, "its tree was changed")] } else { findings })
}

/// A finding for each case that was edited in a file, if it holds cases and they can be told.
fn edited_cases(was: &SuiteTree, now: &SuiteTree, at: usize, path: &str) -> Vec<Finding> {
    let entry = was.read_entry(at).ok();
    let release = entry.as_ref().and_then(|entry| Release::of(&now.files, entry));
    let name = &path[was.lines[at].path().len() + 1..];
    let fault = release.and_then(|release| release.file(name).err());
    let cases = fault.iter().flat_map(Error::findings).filter(|finding| finding.line.is_some());
    cases
        .map(|case| Finding { rule: RELEASE_EDITED.id, help: UNDO.into(), ..case.clone() })
        .collect()
}
