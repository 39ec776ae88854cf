//! Refs and history, asked of git: gix sees no refs in a reftable repository.

use jiff::civil::Date;

use super::objects::missing_history;
use super::repo::parse_id;
use super::{ObjectId, Repo};
use crate::{Error, Result};

pub struct Ref {
    /// In full, as `refs/tags/x`.
    pub name: String,
    pub id: ObjectId,
    /// The ref that a symbolic one stands for.
    pub target: Option<String>,
}

impl Repo {
    /// The commit that `revision` names, if any.
    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        let git = self.git(["rev-parse", "--quiet", "--verify", "--end-of-options"]);
        git.args([format!("{revision}^{{commit}}")]).answer()?.as_deref().map(parse_id).transpose()
    }

    /// The day of the commit that `revision` names, where it was committed.
    pub fn commit_day(&self, revision: &str) -> Result<Option<Date>> {
        let Some(commit) = self.resolve(revision)? else { return Ok(None) };
        Ok(self.summary(commit)?.date.parse().ok())
    }

    /// Whether a merge, cherry-pick or revert waits to be finished.
    pub fn is_merging(&self) -> Result<bool> {
        let git = self.git(["rev-list", "--no-walk", "--ignore-missing"]);
        Ok(!git.args(["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "--"]).bytes()?.is_empty())
    }

    /// HEAD's parents, a space, and the reflog's latest message.
    pub fn last_move_of_head(&self) -> Result<String> {
        self.git(["log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%P %gs"]).text()
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        Ok(self.git(["check-ref-format", &format!("refs/heads/{name}")]).answer()?.is_some())
    }

    /// The full names of the refs that match `pattern`, and that none of `tips` reaches.
    pub fn refs_not_reached(&self, pattern: &str, tips: &[ObjectId]) -> Result<Vec<String>> {
        let git = self.git(["for-each-ref", "--format=%(refname)"]);
        git.args(tips.iter().map(|tip| format!("--no-merged={tip}"))).args([pattern]).lines()
    }

    pub fn delete_tag(&self, name: &str) -> Result<()> {
        self.git(["tag", "--delete", name]).run()
    }

    /// The short name of the branch that HEAD is on, even an unborn one.
    pub fn current_branch(&self) -> Result<Option<String>> {
        self.target_below("HEAD", "refs/heads/")
    }

    /// What the symbolic ref `name` stands for, less `prefix`, if it starts with that.
    fn target_below(&self, name: &str, prefix: &str) -> Result<Option<String>> {
        let target = self.git(["symbolic-ref", "--quiet", name]).answer()?;
        Ok(target.and_then(|target| target.strip_prefix(prefix).map(str::to_owned)))
    }

    /// Whether HEAD is on the publishing `branch`, or on any branch where that cannot be seen.
    pub fn may_publish_on(&self, branch: &str) -> Result<bool> {
        let Some(current) = self.current_branch()? else { return Ok(false) };
        Ok(current == branch || self.branch_tips(branch)?.is_empty())
    }

    /// The branch that a new suite should publish on: origin's default, a `main` or `master`
    /// that exists, or else the current one.
    pub fn default_branch(&self) -> Result<String> {
        if let Some(branch) =
            self.target_below("refs/remotes/origin/HEAD", "refs/remotes/origin/")?
        {
            return Ok(branch);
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
        let git = self.git(["for-each-ref", "--format=%(objectname) %(refname) %(symref)", "--"]);
        let parse = |line: &str| {
            let mut words = line.split(' ');
            let [id, name, target] = std::array::from_fn(|_| words.next().unwrap_or_default());
            let target = (!target.is_empty()).then(|| target.to_owned());
            Ok(Ref { name: name.to_owned(), id: parse_id(id)?, target })
        };
        git.args(patterns).text()?.lines().map(parse).collect()
    }

    /// The object that the ref with this full name points to.
    pub fn find_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        let refs = self.refs(&[name.to_owned()])?;
        Ok(refs.iter().find(|found| found.name == name).map(|found| found.id))
    }

    /// The tips of `branch`: here first, and then on each remote as last fetched.
    pub fn branch_tips(&self, branch: &str) -> Result<Vec<ObjectId>> {
        self.tips(branch, &[format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}")])
    }

    /// The tips of `branch` on each remote, as last fetched.
    pub fn remote_tips(&self, branch: &str) -> Result<Vec<ObjectId>> {
        self.tips(branch, &[format!("refs/remotes/*/{branch}")])
    }

    fn tips(&self, branch: &str, patterns: &[String]) -> Result<Vec<ObjectId>> {
        let (refs, end) = (self.refs(patterns)?, format!("/{branch}"));
        let tips = refs.iter().filter(|tip| tip.name.ends_with(&end));
        let mut tips = Vec::from_iter(tips.map(|tip| tip.id));
        tips.dedup();
        Ok(tips)
    }

    /// The commits that `tips` reach and `known` do not, parents first.
    pub fn new_commits(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let tips = tips.iter().map(|id| format!("{id}\n"));
        let revisions = String::from_iter(tips.chain(known.iter().map(|id| format!("^{id}\n"))));
        let git = self.git(["rev-list", "--topo-order", "--reverse", "--stdin"]);
        let listing = git.input(revisions.as_bytes())?.text()?;
        let cuts = self.shallow_commits();
        for cut in listing.lines().filter(|id| cuts.contains(id)) {
            if !self.commit(parse_id(cut)?)?.parents.is_empty() {
                return Err(cut_off(format!("what came before {cut}")));
            }
        }
        listing.lines().map(parse_id).collect()
    }

    /// The commits on `tip`'s first-parent line that changed `path`, newest first.
    pub fn changes_to(&self, tip: ObjectId, path: &str) -> Result<Vec<ObjectId>> {
        self.changes("--first-parent", tip, path)
    }

    /// The same, on every line of history that `tip` reaches.
    pub fn all_changes_to(&self, tip: ObjectId, path: &str) -> Result<Vec<ObjectId>> {
        self.changes("--full-history", tip, path)
    }

    /// The commit that made `path` what it is at `tip`. Of a merge, the side that brought it counts.
    pub fn last_change_to(&self, tip: ObjectId, path: &str) -> Result<Option<ObjectId>> {
        Ok(self.changes("--max-count=1", tip, path)?.pop())
    }

    fn changes(&self, lines: &str, tip: ObjectId, path: &str) -> Result<Vec<ObjectId>> {
        // A name that is not UTF-8 is spelled with a NUL here, so ask about the folder around it.
        let path =
            path.split_once('\0').map_or(path, |(start, _)| crate::source::paths::folder(start));
        let git =
            self.git(["rev-list", lines, &tip.to_string(), "--", &format!(":(top,literal){path}")]);
        git.text()?.lines().map(parse_id).collect()
    }

    pub fn is_ancestor(&self, old: ObjectId, new: ObjectId) -> Result<bool> {
        let git = self.git(["merge-base", "--is-ancestor", &old.to_string(), &new.to_string()]);
        Ok(old == new || git.answer()?.is_some())
    }

    /// `None` for unrelated commits. In a shallow clone, finding none says nothing, and is an error.
    pub fn merge_base(&self, a: ObjectId, b: ObjectId) -> Result<Option<ObjectId>> {
        match self.git(["merge-base", &a.to_string(), &b.to_string()]).answer()? {
            None if self.is_shallow() => Err(cut_off(format!("how {b} relates to {a}"))),
            base => base.as_deref().map(parse_id).transpose(),
        }
    }

    /// Whether history is cut off, so that "not an ancestor" may only mean "not fetched".
    pub fn is_shallow(&self) -> bool {
        !self.shallow_commits().is_empty()
    }

    /// The commits whose parents git pretends not to know, one a line.
    fn shallow_commits(&self) -> String {
        std::fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default()
    }
}

fn cut_off(what: String) -> Error {
    missing_history(format!("this shallow clone does not show {what}"))
}
