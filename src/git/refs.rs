//! Refs and history, asked of git: gix sees no refs in a reftable repository.

use super::repo::parse_id;
use super::{ObjectId, Repo};
use crate::Result;

#[derive(Debug, Clone)]
pub struct Ref {
    /// In full, as `refs/tags/x`.
    pub name: String,
    pub id: ObjectId,
}

impl Repo {
    /// The commit that `revision` names, if any.
    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        let git = self.git([
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        git.answer()?.as_deref().map(parse_id).transpose()
    }

    /// The short name of the branch that HEAD is on, even an unborn one.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git(["symbolic-ref", "--quiet", "HEAD"]).answer()?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// The branch that a new suite should publish on: origin's default, a `main` or `master`
    /// that exists, or else the current one.
    pub fn default_branch(&self) -> Result<String> {
        let origin = self.git(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).answer()?;
        if let Some(branch) =
            origin.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"))
        {
            return Ok(branch.to_owned());
        }
        for usual in ["main", "master"] {
            if !self.branch_tips(usual)?.is_empty() {
                return Ok(usual.to_owned());
            }
        }
        Ok(self.current_branch()?.unwrap_or_else(|| "main".to_owned()))
    }

    /// The refs that match any of `patterns`, as `git for-each-ref` takes them.
    pub fn refs(&self, patterns: &[String]) -> Result<Vec<Ref>> {
        let listing = self
            .git(["for-each-ref", "--format=%(objectname) %(refname)"])
            .args(patterns)
            .text()?;
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(id, name)| Ok(Ref { name: name.to_owned(), id: parse_id(id)? })).collect()
    }

    /// The object that the ref with this full name points to.
    pub fn find_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        Ok(self
            .refs(&[name.to_owned()])?
            .into_iter()
            .find(|found| found.name == name)
            .map(|found| found.id))
    }

    /// The tips of `branch`: here first, and then on each remote as last fetched.
    pub fn branch_tips(&self, branch: &str) -> Result<Vec<ObjectId>> {
        let refs =
            self.refs(&[format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}")])?;
        let mut tips: Vec<_> = refs
            .into_iter()
            .filter(|tip| tip.name.ends_with(&format!("/{branch}")))
            .map(|tip| tip.id)
            .collect();
        tips.dedup();
        Ok(tips)
    }

    /// The commits that `tips` reach and `known` do not, parents first.
    pub fn new_commits(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let revisions = tips
            .iter()
            .map(|id| format!("{id}\n"))
            .chain(known.iter().map(|id| format!("^{id}\n")));
        let git = self.git(["rev-list", "--topo-order", "--reverse", "--stdin"]);
        git.input(revisions.collect::<String>().as_bytes())?.text()?.lines().map(parse_id).collect()
    }

    /// The commits on `tip`'s first-parent line that changed `path`, newest first.
    pub fn changes_to(&self, tip: ObjectId, path: &str) -> Result<Vec<ObjectId>> {
        let git = self.git([
            "rev-list",
            "--first-parent",
            &tip.to_string(),
            "--",
            &format!(":(top,literal){path}"),
        ]);
        git.text()?.lines().map(parse_id).collect()
    }

    pub fn is_ancestor(&self, old: ObjectId, new: ObjectId) -> Result<bool> {
        Ok(self
            .git(["merge-base", "--is-ancestor", &old.to_string(), &new.to_string()])
            .answer()?
            .is_some())
    }

    pub fn merge_base(&self, a: ObjectId, b: ObjectId) -> Result<Option<ObjectId>> {
        self.git(["merge-base", &a.to_string(), &b.to_string()])
            .answer()?
            .as_deref()
            .map(parse_id)
            .transpose()
    }

    /// Whether history is cut off, so that "not an ancestor" may only mean "not fetched".
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }
}
