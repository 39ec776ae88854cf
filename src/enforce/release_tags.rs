//! Pushed release tags. `receive.denyDeletes` does not cover tags, so this must.

use std::collections::BTreeSet;

use super::rules::{REF_MISLEADING, TAG_MOVED};
use super::tip::suite_name;
use super::{Push, RefUpdate, redaction, store};
use crate::finding::{gather, unless_broken};
use crate::git::ObjectId;
use crate::release::rules::{TAG_INVALID, TAG_OFF_BRANCH};
use crate::release::{Pair, SuiteTree, tags, verify_entry};
use crate::suite::Config;
use crate::text::escape::shell;
use crate::trust::Log;
use crate::{Finding, Result};

/// Whether a ref could be taken for a release tag, in any letter case.
pub fn is_like_one(name: &str) -> bool {
    !tags::readings(&name.to_lowercase()).is_empty()
}

pub fn check(push: &Push) -> Result<()> {
    let updates: Vec<_> = push.updates.iter().filter(|update| is_like_one(&update.name)).collect();
    if updates.is_empty() {
        return Ok(());
    }
    let before = SuiteTree::in_commit(push.repo, push.old_tip)?;
    let after = SuiteTree::in_commit(push.repo, push.new_tip())?;
    gather(updates.iter().map(|update| check_one(push, update, &before, &after))).map(drop)
}

impl Push<'_> {
    /// The tags in this clone that cannot follow their releases to the publishing branch.
    pub fn tags_left_behind(&self) -> Result<Vec<Finding>> {
        let Some(tip) = self.new_tip().filter(|&tip| Some(tip) != self.old_tip) else {
            return Ok(Vec::new());
        };
        let (names, mut findings) = (tags::left_behind(self.repo, &[tip])?, Vec::new());
        let suite_trees = SuiteTree::in_commit(self.repo, (!names.is_empty()).then_some(tip))?;
        for name in names {
            if let Some((suite_tree, at)) = release_named(&name, &suite_trees)? {
                let version = &suite_tree.lines[at].dir;
                findings.push(tags::off_branch(&name, version, self.short_branch()));
            }
        }
        Ok(findings)
    }
}

fn check_one(
    push: &Push,
    update: &RefUpdate,
    before: &[SuiteTree],
    after: &[SuiteTree],
) -> Result<()> {
    let (repo, name) = (push.repo, update.name.trim_start_matches("refs/tags/"));
    if let Some(old) = update.old.filter(|&old| update.new != Some(old))
        && is_protected(push, &update.name, old, before)?
    {
        // Mostly two people have released at once, or have each tagged the merged release.
        let (fate, help) = match update.new {
            Some(_) => (
                "moved",
                format!(
                    "if your release is another one, run `caselock undo`; else take the server's tag: `git fetch --force origin tag {name}`"
                ),
            ),
            None => ("deleted", "leave it; withdraw a release with `caselock yank`".to_owned()),
        };
        let cause = format!("`{name}` is the tag of a published release, and cannot be {fate}");
        return Err(TAG_MOVED.finding(cause, help).into());
    }
    let Some(new) = update.new else { return Ok(()) };
    let branch = push.short_branch();
    let Some((suite_tree, at)) = release_named(&update.name, after)? else {
        if !names_a_suite(push, &update.name, update)? || is_upstreams(push, update, after)? {
            return Ok(());
        }
        let cause = format!("the tag `{name}` names a release that `{branch}` does not have");
        let help =
            format!("push `{branch}` with the release in it; if `{branch}` is behind, pull first");
        return Err(TAG_OFF_BRANCH.finding(cause, help).into());
    };
    let (commit, tagged) = tags::check(repo, name, new, &suite_tree.dir, &suite_tree.lines, at)?;
    if !push.new_tip().map_or(Ok(false), |tip| repo.is_ancestor(commit, tip))? {
        return Err(tags::off_branch(name, &suite_tree.lines[at].dir, branch).into());
    }
    let is_as_published = match redaction::has_some_state(suite_tree, &tagged, at)? {
        Some(verdict) => verdict,
        None => {
            suite_tree.shares_entry(&tagged, at)? && store::shares_files(suite_tree, &tagged, at)?
        }
    };
    if !is_as_published {
        let cause =
            format!("the tag `{name}` is on a commit where the release is not as it was published");
        let help = "delete the tag here, and run `caselock tag` with its version";
        return Err(TAG_INVALID.finding(cause, help).into());
    }
    Ok(())
}

/// Refuses new releases while the server has another ref under one's name, from before the
/// suite's time.
pub fn check_earlier_refs(push: &Push, pairs: &[Pair]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for Pair { old, new } in pairs.iter().filter(|_| push.is_server) {
        let Some(new) = new else { continue };
        let Some(suite) = suite_name(new)? else { continue };
        let added = &new.lines[old.as_ref().map_or(0, |old| old.shared_with(new))..];
        let names = added.iter().filter_map(|line| Some(tags::name(&suite, &line.version()?)));
        let names = names.flat_map(|name| {
            ["refs/", "refs/heads/", "refs/tags/"].map(|kind| kind.to_owned() + &name)
        });
        let names = Vec::from_iter(names);
        for found in if names.is_empty() { Vec::new() } else { push.repo.refs(&names)? } {
            let update = RefUpdate { name: found.name, old: None, new: Some(found.id) };
            let is_its_tag = || {
                let verdict = check_one(push, &update, &[], std::slice::from_ref(new));
                Result::<bool>::Ok(is_like_one(&update.name) && unless_broken(verdict)?.is_some())
            };
            if !push.updates.iter().any(|pushed| pushed.name == update.name) && !is_its_tag()? {
                let (name, deletion) = (&update.name, format!(":{}", update.name));
                let cause =
                    format!("the server has `{name}`, which is not the tag of that release");
                let help = format!("delete it first: `git push origin {}`", shell(&deletion));
                findings.push(REF_MISLEADING.finding(cause, help));
            }
        }
    }
    Ok(findings)
}

/// Whether `tag` reads as a release of a suite that the publishing branch, or `update`, has.
pub fn names_a_suite(push: &Push, tag: &str, update: &RefUpdate) -> Result<bool> {
    let (repo, tag) = (push.repo, tag.to_lowercase());
    let readings = tags::readings(&tag);
    if readings.is_empty() {
        return Ok(false);
    }
    let mut suite_trees = SuiteTree::in_commit(repo, push.new_tip())?;
    suite_trees.extend(SuiteTree::in_commit(repo, update.new_commit(repo)?)?);
    let names = suite_names(&suite_trees)?;
    Ok(readings.iter().any(|(suite, _)| names.iter().any(|name| name.eq_ignore_ascii_case(suite))))
}

/// Whether this is a fork, and the tag is that of a release which its upstream has signed since.
fn is_upstreams(push: &Push, update: &RefUpdate, here: &[SuiteTree]) -> Result<bool> {
    let repo = push.repo;
    let Some((tag, tip)) = update.new.zip(push.new_tip()) else { return Ok(false) };
    let tagged = SuiteTree::in_commit(repo, repo.peel(tag)?)?;
    let Some((theirs, at)) = release_named(&update.name, &tagged)? else { return Ok(false) };
    let Some(ours) = here.iter().find(|ours| ours.starts_as(&theirs.lines)) else {
        return Ok(false);
    };
    let is_renamed = suite_name(ours)? != suite_name(theirs)?;
    if !is_renamed || ours.fork_from(theirs, at)?.is_none() {
        return Ok(false);
    }
    let last_shared = theirs.lines[ours.shared_with(theirs) - 1].digest;
    let log = Log::of_lines(&theirs.files, &theirs.lines[..=at], &[last_shared])?;
    log.entries()[at].require_threshold()?;
    let (commit, _) = tags::check(repo, &update.name, tag, &theirs.dir, &theirs.lines, at)?;
    repo.is_ancestor(commit, tip)
}

/// Whether `tag` is a sound tag of a published release. One that never was may be mended.
fn is_protected(push: &Push, name: &str, tag: ObjectId, before: &[SuiteTree]) -> Result<bool> {
    let repo = push.repo;
    let is_sound = |(suite_tree, at): (&SuiteTree, usize)| {
        let verdict = tags::check(repo, name, tag, &suite_tree.dir, &suite_tree.lines, at);
        match unless_broken(verdict)?.zip(push.old_tip) {
            Some(((commit, tagged), tip)) => Ok(repo.is_ancestor(commit, tip)?
                && (suite_tree.shares_entry_but_for_redactions(&tagged, at)?
                    || is_whole(&tagged, at)?)),
            None => Ok(false),
        }
    };
    // In `pre-push`, it may be that only the other side has the object.
    let is_unknown = !repo.has_object(tag)?;
    match release_named(name, before)? {
        Some(release) => Ok(is_unknown || is_sound(release)?),
        None if is_unknown => Ok(false),
        // Damage to the branch's log does not free the tags of what it once listed.
        None => match repo.peel(tag)?.zip(push.old_tip) {
            Some((commit, tip)) if repo.is_ancestor(commit, tip)? => {
                let tagged = SuiteTree::in_commit(repo, Some(commit))?;
                release_named(name, &tagged)?.map_or(Ok(false), is_sound)
            }
            _ => Ok(false),
        },
    }
}

/// Whether the entry on line `at` verifies.
fn is_whole(suite_tree: &SuiteTree, at: usize) -> Result<bool> {
    let entry = suite_tree.read_entry(at);
    let verdict = entry.and_then(|entry| verify_entry(&suite_tree.files, &entry));
    Ok(unless_broken(verdict)?.is_some())
}

/// The suite and the line of the release that has this tag.
fn release_named<'s>(
    tag: &str,
    suite_trees: &'s [SuiteTree<'s>],
) -> Result<Option<(&'s SuiteTree<'s>, usize)>> {
    for (suite, version) in tags::readings(tag) {
        for suite_tree in suite_trees {
            let Some(at) = suite_tree.lines.iter().position(|line| line.dir == version.to_string())
            else {
                continue;
            };
            let entry = unless_broken(suite_tree.read_entry(at))?;
            // A damaged entry keeps its tag, under the name that the suite has now.
            let has_name = match entry {
                Some(entry) => entry.manifest().name == suite,
                None => suite_names(std::slice::from_ref(suite_tree))?.contains(suite),
            };
            if has_name {
                return Ok(Some((suite_tree, at)));
            }
        }
    }
    Ok(None)
}

/// What the suites are called, in their settings or in their last entries.
fn suite_names(suite_trees: &[SuiteTree]) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for suite_tree in suite_trees {
        names.extend(unless_broken(Config::read(&suite_tree.files))?.map(|config| config.name));
        names.extend(suite_name(suite_tree)?);
    }
    Ok(names)
}
