//! The publishing branch: which it is, and that it only moves forward.

use super::rules::{BRANCH_DELETED, BRANCH_REWOUND, BRANCH_UNGUARDED};
use super::{Push, RefUpdate};
use crate::git::{ObjectId, Repo};
use crate::release::{BRANCH_KEY, Pair, SuiteTree};
use crate::suite::CONFIG_FILE;
use crate::{Error, Finding, Result};

/// The publishing branch of a repository that people push to.
pub fn server_branch(repo: &Repo) -> Result<String> {
    let recorded = repo.config(BRANCH_KEY)?.pop();
    let branch = recorded.map_or_else(|| repo.current_branch(), |name| Ok(Some(name)))?;
    let help = "run `caselock hooks install --server --branch B`";
    let branch = branch.ok_or_else(|| Error::usage("no publishing branch is set", help))?;
    Ok(branch.strip_prefix("refs/heads/").unwrap_or(&branch).to_owned())
}

/// The publishing branch that the first suite in any of `commits` names.
pub(super) fn named_branch(
    repo: &Repo,
    commits: impl IntoIterator<Item = ObjectId>,
) -> Result<Option<String>> {
    let named_in = |commit| first_branch(&SuiteTree::in_commit(repo, Some(commit))?);
    commits.into_iter().find_map(|commit| named_in(commit).transpose()).transpose()
}

/// The publishing branch of the first of `suites` whose settings can be read.
pub(super) fn first_branch<'a>(
    suites: impl IntoIterator<Item = &'a SuiteTree<'a>>,
) -> Result<Option<String>> {
    suites.into_iter().find_map(|suite| suite.branch().transpose()).transpose()
}

impl Push<'_> {
    pub(super) fn check_branch(&self, update: &RefUpdate) -> Result<Option<Finding>> {
        let short = self.short_branch();
        Ok(Some(match (update.old, update.new) {
            _ if update.name != self.branch => return Ok(None),
            (_, None) => branch_deleted(short),
            (Some(old), Some(new)) if self.repo.merge_base(old, new)? != Some(old) => {
                branch_rewound(short, old)
            }
            _ => return Ok(None),
        }))
    }

    /// Refuses to make the publishing branch name another one, which readers would follow.
    pub(super) fn check_named_branch(&self, pairs: &[Pair]) -> Result<Option<Finding>> {
        let enforced = self.short_branch();
        for Pair { old, new } in pairs {
            let Some(new) = new else { continue };
            let before = old.as_ref().map(SuiteTree::branch).transpose()?.flatten();
            let is_wrong = |named: &String| named != enforced && before.as_ref() != Some(named);
            if let Some(named) = new.branch()?.filter(is_wrong) {
                let cause = format!(
                    "this suite names `{named}`, and the publishing branch is `{enforced}`"
                );
                let help =
                    format!("write `branch: {enforced}`, or rename the branch on the server first");
                let finding = BRANCH_UNGUARDED.finding(cause, help).in_file(CONFIG_FILE);
                return Ok(Some(finding.under(&new.prefix())));
            }
        }
        Ok(None)
    }

    /// Refuses to take for a topic branch one that a suite publishes on. A new bare repository's
    /// HEAD often says `master` while everybody pushes `main`, which would go unprotected.
    pub(super) fn check_is_topic(&self, name: &str, pairs: &[Pair]) -> Result<Option<Finding>> {
        let (pushed, enforced) = (name.trim_start_matches("refs/heads/"), self.short_branch());
        for suite_tree in pairs.iter().filter_map(|pair| pair.new.as_ref()) {
            if suite_tree.branch()?.as_deref() == Some(pushed) {
                let finding = BRANCH_UNGUARDED.finding(
                    format!("this suite publishes on `{pushed}`, and the server enforces `{enforced}`"),
                    "on the server, run `caselock hooks install --server --branch B` with the right one",
                );
                return Ok(Some(finding.in_file(CONFIG_FILE).under(&suite_tree.prefix())));
            }
        }
        Ok(None)
    }
}

pub(super) fn branch_deleted(branch: &str) -> Finding {
    let cause = format!("`{branch}` is the publishing branch, and cannot be deleted");
    BRANCH_DELETED.finding(cause, "leave it")
}

pub(super) fn branch_rewound(branch: &str, lost: ObjectId) -> Finding {
    let lost = lost.to_hex_with_len(10);
    let cause =
        format!("`{branch}` is the publishing branch, and this would discard its commit {lost}");
    BRANCH_REWOUND.finding(cause, "pull, and add a commit instead of rewriting history")
}
