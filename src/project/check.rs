//! Every rule, on the working files, the index or a range of commits.

use std::path::PathBuf;

use super::{Outcome, Project, lint};
use crate::enforce::{self, Push};
use crate::git::{ObjectId, Repo};
use crate::release::SuiteTree;
use crate::{Error, Findings, Result};

/// A suite that breaks no rule.
#[derive(Debug)]
pub struct CheckedSuite {
    /// Its name.
    pub name: String,
    /// How many working cases it has.
    pub cases: usize,
    /// How many releases it has.
    pub releases: usize,
}

impl Project {
    /// Checks the working files of the suite around the project's folder, or else of each below it.
    pub fn check(&self) -> Outcome<Vec<CheckedSuite>> {
        Outcome::of(|notices| {
            let (mut sound, mut findings) = (Vec::new(), Findings::default());
            for (root, prefix) in &self.suites_to_check()? {
                let workspace = self.workspace_in(root)?;
                let (files, repo) = (&*workspace.files, workspace.repo.as_deref());
                let verdict =
                    enforce::check_working(files, repo, &workspace.checkpoints()?.digests);
                let verdict = verdict.map_err(|error| error.under(prefix));
                if let Some((suite, releases)) = findings.keep(verdict)? {
                    lint::warn(&workspace, &suite, prefix, notices)?;
                    let (name, cases) = (suite.config.name, suite.cases.len());
                    sound.push(CheckedSuite { name, cases, releases });
                }
            }
            findings.finish().map(|()| sound)
        })
    }

    /// Each one's folder, and what stands before its paths in a finding.
    fn suites_to_check(&self) -> Result<Vec<(PathBuf, String)>> {
        if self.find_root().is_none()
            && let Some(repo) = Repo::discover(&self.dir)?.filter(|repo| repo.has_work_tree)
        {
            let below = SuiteTree::all(&repo, repo.files(repo.staged_tree()?, &repo.prefix)?.root)?;
            if !below.is_empty() {
                return Ok(below.iter().map(|it| (repo.dir.join(&it.dir), it.prefix())).collect());
            }
        }
        Ok(vec![(self.root()?, String::new())])
    }

    /// Checks what is staged, as the pre-commit hook does. Returns how many suites that holds.
    pub fn check_staged(&self) -> Result<usize> {
        let repo = self.repo()?;
        enforce::check_staged(&repo, || self.repo_checkpoints(&repo))?;
        Ok(SuiteTree::all(&repo, repo.staged_tree()?)?.len())
    }

    /// Gives the server's verdict on a push of `OLD..NEW`. Returns how many suites NEW holds.
    pub fn check_range(&self, range: &str) -> Result<usize> {
        let repo = self.repo()?;
        let (old, new) = ends(&repo, range)?;
        Push::check_range(&repo, old, new, &self.repo_checkpoints(&repo)?)?;
        Ok(SuiteTree::in_commit(&repo, Some(new))?.len())
    }
}

/// OLD may be empty or all zeros, as forges write "no commit". NEW may be left out for HEAD.
fn ends(repo: &Repo, range: &str) -> Result<(Option<ObjectId>, ObjectId)> {
    let (old, new) = range
        .split_once("..")
        .ok_or_else(|| Error::usage(format!("`{range}` is not a range"), "write it as OLD..NEW"))?;
    let commit = |name: &str| {
        let help = "fetch it: a CI job needs the whole history, as with `fetch-depth: 0`";
        repo.resolve(name)?
            .ok_or_else(|| Error::usage(format!("there is no commit `{name}` here"), help))
    };
    let is_none = old.len() >= 40 && old.bytes().all(|digit| digit == b'0');
    let new = new.strip_prefix('.').unwrap_or(new);
    let old = if old.is_empty() || is_none { None } else { Some(commit(old)?) };
    Ok((old, commit(if new.is_empty() { "HEAD" } else { new })?))
}
