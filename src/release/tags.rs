//! Release tags: annotated, named `<name>-v<version>`, and carrying the manifest's digest.
//!
//! A tag points to a release. Nothing signed points back, so history can be squashed or mirrored.

use super::rules::{TAG_INVALID, TAG_OFF_BRANCH};
use super::{Releases, SuiteTree};
use crate::change::Version;
use crate::git::{ObjectId, Repo};
use crate::trust::{LogLine, Manifest, VerifiedEntry};
use crate::{Finding, Findings, Result};

/// Matches every release tag.
pub(super) const PATTERN: &str = "refs/tags/*-v*";

pub fn name(suite: &str, version: &Version) -> String {
    format!("{suite}-v{version}")
}

pub fn full_name(suite: &str, version: &Version) -> String {
    format!("refs/tags/{}", name(suite, version))
}

/// Each way to read a full ref name as a suite and a version. Both may hold `-v`.
pub fn readings(full_name: &str) -> Vec<(&str, semver::Version)> {
    let name = full_name.strip_prefix("refs/tags/").unwrap_or_default();
    name.match_indices("-v")
        .filter_map(|(at, _)| Some((&name[..at], name[at + 2..].parse().ok()?)))
        .collect()
}

/// The tags that look like release tags, and that none of `tips` reaches. A rebase leaves a tag
/// behind so, and `git push --follow-tags` then passes it over in silence.
pub fn left_behind(repo: &Repo, tips: &[ObjectId]) -> Result<Vec<String>> {
    if tips.is_empty() || repo.is_shallow() {
        return Ok(Vec::new());
    }
    repo.refs_not_reached(PATTERN, tips)
}

/// The finding for the tag of a release that `branch` has, on a commit that it does not reach.
pub fn off_branch(name: &str, version: &str, branch: &str) -> Finding {
    let name = name.trim_start_matches("refs/tags/");
    TAG_OFF_BRANCH.finding(
        format!("the tag `{name}` is on a commit that `{branch}` does not reach"),
        format!("run `git tag -d {name}`, then fetch it or run `caselock tag {version}`"),
    )
}

pub(super) fn message(entry: &VerifiedEntry) -> String {
    let (suite, LogLine { digest, dir }) = (&entry.manifest().name, entry.line());
    format!("{suite} {dir}\n\nmanifest: {}\n", digest.labelled())
}

/// Checks that `tag` is a tag of the entry on line `at` of the suite in `dir`.
/// Returns its commit, and the suite as that has it.
pub fn check<'a>(
    repo: &'a Repo,
    name: &str,
    tag: ObjectId,
    dir: &str,
    lines: &[LogLine],
    at: usize,
) -> Result<(ObjectId, SuiteTree<'a>)> {
    let (line, name) = (&lines[at], name.trim_start_matches("refs/tags/"));
    let refuse = |fault: &str| {
        let help =
            format!("delete the tag here, then fetch it again or run `caselock tag {}`", line.dir);
        TAG_INVALID.finding(format!("the tag `{name}` {fault}"), help)
    };
    let commit = repo.peel(tag)?.ok_or_else(|| refuse("is not on a commit"))?;
    let suite_tree = SuiteTree::find(repo, repo.commit(commit)?.tree, dir, lines)?;
    let suite_tree = suite_tree.filter(|suite_tree| suite_tree.lines.get(at) == Some(line));
    let suite_tree = suite_tree
        .ok_or_else(|| refuse(&format!("is on a commit that lacks the release {}", line.dir)))?;
    if !carries(repo, tag, line)? {
        return Err(refuse("does not carry the digest of the release's manifest").into());
    }
    Ok((commit, suite_tree))
}

/// Whether `tag` is annotated with the digest of the entry on `line`.
pub(super) fn carries(repo: &Repo, tag: ObjectId, line: &LogLine) -> Result<bool> {
    Ok(repo.annotation(tag)?.is_some_and(|(_, text)| text.contains(&line.digest.to_string())))
}

impl Releases<'_> {
    /// Checks the tag of each release, or of `only`, where there is one.
    pub fn verify_tags(&self, repo: &Repo, only: Option<&Version>) -> Result<()> {
        let (tags, lines) = (repo.refs(&[PATTERN.to_owned()])?, self.log.lines());
        let mut findings = Findings::default();
        for release in self.all().filter(|it| only.is_none_or(|only| only == it.version())) {
            let Manifest { name, seq, .. } = release.entry.manifest();
            let name = full_name(name, release.version());
            if let Some(tag) = tags.iter().find(|tag| tag.name == name) {
                findings.keep(check(repo, &name, tag.id, &repo.prefix, &lines, seq - 1))?;
            }
        }
        findings.finish()
    }
}
