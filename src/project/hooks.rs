//! Installing the git hooks, and acting as one.

use std::path::Path;

use super::{Outcome, Project};
use crate::enforce::{self, Push};
use crate::git::Repo;
use crate::hooks::{Hook, Hooks};
use crate::release::BRANCH_KEY;
use crate::{Error, Result};

/// Lets `get` fetch one release, and not the whole tip.
const FILTER_KEY: &str = "uploadpack.allowFilter";

impl Project {
    /// Installs the hooks of a clone, which run the `caselock` on `PATH`, or else `program`.
    /// Returns the hooks that were there, and still run.
    pub fn install_hooks(&self, program: &Path) -> Result<Vec<Hook>> {
        let repo = self.repo()?;
        if !repo.has_work_tree {
            let help = "run `caselock hooks install --server`";
            return Err(Error::usage("nobody commits in a bare repository", help));
        }
        Hooks::of(&repo)?.install(Hook::CLIENT, program)
    }

    /// As [`Self::install_hooks`], for the repository that people push to. Also returns the
    /// publishing branch.
    pub fn install_server_hook(
        &self,
        program: &Path,
        branch: Option<String>,
    ) -> Result<(Vec<Hook>, String)> {
        let repo = self.repo()?;
        let branch = branch_to_enforce(&repo, branch)?;
        let chained = Hooks::of(&repo)?.install(Hook::SERVER, program)?;
        repo.set_config(BRANCH_KEY, &branch)?;
        repo.default_config(FILTER_KEY, "true")?;
        repo.send_no_copies()?;
        Ok((chained, branch))
    }

    /// Removes the hooks, and puts back those that they had taken over. Returns those removed.
    pub fn uninstall_hooks(&self) -> Result<Vec<Hook>> {
        Hooks::of(&self.repo()?)?.uninstall()
    }

    /// Acts as `hook`. Those of a push are given the `remote`, and git's lines of ref `updates`.
    pub fn run_hook(&self, hook: Hook, remote: &str, updates: &str) -> Outcome<()> {
        Outcome::of(|notices| {
            let repo = self.repo()?;
            let checkpoints = || self.repo_checkpoints(&repo);
            if matches!(hook, Hook::PreCommit | Hook::PreMergeCommit) {
                return enforce::check_staged(&repo, checkpoints);
            }
            let checkpoints = checkpoints()?;
            if hook == Hook::PreReceive {
                let warning = Push::received(&repo, updates, &checkpoints)?.check()?;
                warning.into_iter().for_each(|warning| notices.warn(warning));
            } else if let Some(push) = Push::outgoing(&repo, remote, updates, &checkpoints)? {
                push.check()?;
                for tag in push.tags_left_behind()? {
                    notices.warn(format!("{}: {}", tag.cause, tag.help));
                }
            }
            Ok(())
        })
    }
}

/// The branch that was asked for, recorded before, or named by HEAD.
fn branch_to_enforce(repo: &Repo, asked: Option<String>) -> Result<String> {
    let refuse = |cause: String| Error::usage(cause, "name the publishing branch with `--branch`");
    if let Some(branch) = asked.or(repo.config(BRANCH_KEY)?.pop()) {
        let branch = branch.strip_prefix("refs/heads/").unwrap_or(&branch);
        if !repo.is_branch_name(branch)? {
            return Err(refuse(format!("`{branch}` cannot name a branch")));
        }
        return Ok(branch.to_owned());
    }
    let branch = repo.current_branch()?.ok_or_else(|| refuse("HEAD names no branch".to_owned()))?;
    // A bare repository's HEAD often still says `master`, when everybody pushes to `main`.
    let branches = repo.refs(&["refs/heads".to_owned()])?;
    if !branches.is_empty() && repo.resolve("HEAD")?.is_none() {
        let cause =
            format!("HEAD names `{branch}`, which is not one of this repository's branches");
        return Err(refuse(cause));
    }
    Ok(branch)
}
