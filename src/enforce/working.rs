//! The verdict on the working files, for `check`. It needs no git, and uses it where it is.

use super::history::line_rewritten;
use super::tip::check_cases;
use crate::case::Digest;
use crate::git::Repo;
use crate::release::rules::ATTRIBUTES;
use crate::release::{Published, Release, Releases, SuiteTree};
use crate::source::Files;
use crate::suite::{CONFIG_FILE, Config, Suite};
use crate::trust::RELEASES_DIR;
use crate::{Findings, Result};

/// Checks every rule. Returns the suite, and how many releases it has.
pub fn check_working(
    files: &dyn Files,
    repo: Option<&Repo>,
    checkpoints: &[Digest],
) -> Result<(Suite, usize)> {
    let (config, mut findings) = (Config::read(files)?, Findings::default());
    let published = repo.map(|repo| Published::in_clone(repo, &config.branch)).transpose()?;
    let check_releases = || {
        let releases = Releases::read(files, checkpoints)?;
        releases.verify()?;
        if let Some((repo, published)) = repo.zip(published.as_ref()) {
            check_against_head(repo, published, &releases)?;
        }
        let settled = releases.published(published.as_ref())?;
        let is_draft = |it: &Release| it.entry.manifest().seq > settled.log.entries().len();
        releases.all().filter(is_draft).try_for_each(|draft| releases.recompute(&draft))?;
        Ok((settled.index()?, (settled, releases)))
    };
    findings.keep(repo.map_or(Ok(()), |repo| require_archived(repo, None)))?;
    let (index, releases) = findings.keep(check_releases())?.unzip();
    let suite = findings.keep(check_cases(files, || Ok(index)))?;
    findings.extend(suite.iter().flat_map(|suite| suite.unfinished.clone()));
    let Some((suite, (settled, releases))) = suite.zip(releases) else {
        return Err(findings.into());
    };
    findings.extend(releases.redacted_lines().among(&suite));
    findings.keep(settled.check_amendments(&suite))?;
    findings.finish().map(|()| (suite, releases.all().count()))
}

/// Refuses where an archive would hold the suite without its releases. `releases/.gitattributes`
/// overrules what stands above it for each file, but cannot for its own folder.
pub fn require_archived(repo: &Repo, revision: Option<&str>) -> Result<()> {
    if repo.export_ignores([CONFIG_FILE, "releases/"], revision)? != [false, true] {
        return Ok(());
    }
    let cause =
        "this folder has the attribute `export-ignore`, so `git archive` leaves out every release";
    let help = "take it out of the .gitattributes above, and commit that";
    Err(ATTRIBUTES.finding(cause, help).in_file(RELEASES_DIR).into())
}

/// A log that was cut off, or signed anew, verifies by itself. The last commit knows better.
fn check_against_head(repo: &Repo, published: &Published, releases: &Releases) -> Result<()> {
    let tree = repo.tree_of(repo.resolve("HEAD")?)?;
    let Some(head) = SuiteTree::at(repo, tree, &repo.prefix)? else { return Ok(()) };
    let lines = releases.log.lines();
    match (0..head.lines.len()).find(|&at| lines.get(at) != head.lines.get(at)) {
        Some(at) if published.holds(&head, at)? => {
            Err(line_rewritten(&head, at, "restore `releases/` from git").into())
        }
        _ => Ok(()),
    }
}
