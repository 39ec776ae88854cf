//! The verdict on ref updates, for `pre-receive`, `pre-push` and `check --range`.

use super::rules::{BRANCH_DELETED, BRANCH_REWOUND, LOG_REWRITTEN};
use super::tip::{Role, Tip};
use super::{history, names, release_tags};
use crate::case::Digest;
use crate::git::rules::OBJECT_MISSING;
use crate::git::{ObjectId, Repo};
use crate::release::{Pair, Published, Shelf, changed_suites, check_layout};
use crate::trust::{LOG_FILE, LogLine};
use crate::{Finding, Findings, Result};

#[derive(Debug, Clone)]
pub struct Update {
    /// In full, as `refs/heads/main`.
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

pub struct Push<'a> {
    pub(super) repo: &'a Repo,
    /// The publishing branch, in full.
    pub(super) branch: String,
    /// Its tip before the push.
    pub(super) old_tip: Option<ObjectId>,
    /// Commits that the other side has, for when it has no publishing branch that can be seen.
    pub(super) known: Vec<ObjectId>,
    pub(super) updates: Vec<Update>,
    pub(super) checkpoints: &'a [Digest],
    /// On the server a checkpoint only admits a key reset, which may be yet to come.
    pub(super) is_server: bool,
}

impl Push<'_> {
    /// The publishing branch's tip after the push.
    pub(super) fn new_tip(&self) -> Option<ObjectId> {
        self.incoming().or(self.old_tip)
    }

    fn incoming(&self) -> Option<ObjectId> {
        self.updates.iter().find(|update| update.name == self.branch)?.new
    }

    pub fn check(&self) -> Result<()> {
        let (repo, mut findings) = (self.repo, Findings::default());
        let published = if self.new_tip().is_some() {
            Published::on_server(repo, self.old_tip)
        } else {
            Published::blind(repo)
        };
        findings.extend(self.check_branch()?);

        let mut tips = Vec::new();
        for update in &self.updates {
            tips.extend(
                update.new.map(|id| repo.peel(id)).transpose()?.flatten().map(|tip| (update, tip)),
            );
        }
        let known: Vec<_> = self.old_tip.iter().chain(&self.known).copied().collect();
        let commits =
            repo.new_commits(&Vec::from_iter(tips.iter().map(|(_, tip)| *tip)), &known)?;
        for &commit in &commits {
            findings.extend(self.check_commit(commit, &published)?);
        }

        let is_damaged = !findings.is_empty();
        let commits = std::collections::HashSet::<ObjectId>::from_iter(commits);
        for (update, tip) in tips
            .iter()
            .filter(|(update, tip)| update.name.starts_with("refs/heads/") && commits.contains(tip))
        {
            findings.keep(self.check_tip(update, *tip, &published, is_damaged))?;
        }
        findings.keep(release_tags::check(self, &self.updates))?;
        findings.finish()
    }

    fn check_branch(&self) -> Result<Option<Finding>> {
        let short = self.branch.trim_start_matches("refs/heads/");
        Ok(match self.updates.iter().find(|update| update.name == self.branch) {
            Some(Update { old: Some(_), new: None, .. }) => Some(BRANCH_DELETED.finding(
                format!("`{short}` is the publishing branch, and cannot be deleted"),
                "leave it",
            )),
            Some(&Update { old: Some(old), new: Some(new), .. })
                if !self.repo.is_ancestor(old, new)? =>
            {
                self.merge_base(old, new)?;
                let cause = format!(
                    "`{short}` is the publishing branch, and this would discard its commit {}",
                    old.to_hex_with_len(10)
                );
                Some(
                    BRANCH_REWOUND
                        .finding(cause, "pull, and add a commit instead of rewriting history"),
                )
            }
            _ => None,
        })
    }

    /// In a shallow clone, having none says nothing.
    pub(super) fn merge_base(&self, old: ObjectId, new: ObjectId) -> Result<Option<ObjectId>> {
        match self.repo.merge_base(old, new)? {
            None if self.repo.is_shallow() => {
                let cause = format!("this shallow clone does not show how {new} relates to {old}");
                Err(OBJECT_MISSING
                    .finding(cause, "fetch the missing history, as with `git fetch --unshallow`")
                    .unable())
            }
            base => Ok(base),
        }
    }

    fn check_commit(&self, id: ObjectId, published: &Published) -> Result<Vec<Finding>> {
        let repo = self.repo;
        // What this very push publishes could be redone or dropped on the way, but not edited.
        let is_protected = |was: &Shelf, at: usize, now: Option<&Shelf>| {
            let is_still_listed = now.is_some_and(|now| now.lines.get(at) == was.lines.get(at));
            let at_tip = self
                .incoming()
                .filter(|_| is_still_listed)
                .map(|tip| published.shelf(tip, &was.dir, &was.lines));
            let is_incoming = at_tip
                .transpose()?
                .flatten()
                .map_or(Ok(false), |tip| was.shares_entry(&tip, at))?;
            Ok(is_incoming || published.holds(was, at)?)
        };
        let (commit, mut findings) = (repo.commit(id)?, Findings::default());
        if commit.parents.is_empty() {
            names::compare(repo, repo.empty_tree(), commit.tree, &mut findings)?;
        }
        for &parent in &commit.parents {
            let pairs =
                names::compare(repo, repo.commit(parent)?.tree, commit.tree, &mut findings)?;
            findings.extend(history::check(repo, parent, &pairs, &is_protected)?);
        }
        let mut findings =
            findings.finish().err().map_or(Vec::new(), |error| error.findings().to_vec());
        findings.dedup();
        findings
            .iter_mut()
            .for_each(|finding| finding.cause += &format!(" (commit {})", id.to_hex_with_len(10)));
        Ok(findings)
    }

    fn check_tip(
        &self,
        update: &Update,
        tip: ObjectId,
        published: &Published,
        is_damaged: bool,
    ) -> Result<()> {
        let (repo, is_publishing) = (self.repo, update.name == self.branch);
        let base = match self.old_tip {
            Some(old) if !is_publishing => self.merge_base(old, tip)?,
            old => old,
        };
        let (tree, mut findings) = (repo.commit(tip)?.tree, Findings::default());
        let mut pairs = changed_suites(repo, repo.tree_of(base)?, tree, &mut |_| Ok(()))?;
        // What an earlier push brought to a topic branch has had its verdict.
        if let Some(before) = update
            .old
            .filter(|_| !is_publishing)
            .map(|old| repo.resolve(&old.to_string()))
            .transpose()?
            .flatten()
        {
            let touched = changed_suites(repo, repo.commit(before)?.tree, tree, &mut |_| Ok(()))?;
            let dir = |pair: &Pair| pair.new.as_ref().map(|shelf| shelf.dir.clone());
            pairs.retain(|pair| touched.iter().any(|other| dir(other) == dir(pair)));
        }
        if let Some(old) = base.filter(|_| is_publishing && !is_damaged) {
            findings.extend(self.check_mending(old, &pairs)?);
        }
        let trusted: Vec<_> = self.old_tip.iter().chain(&base).copied().collect();
        let role = if is_publishing { Role::Authority } else { Role::Topic };
        let judge = Tip { repo, trusted: &trusted, checkpoints: self.checkpoints, role };
        findings.keep(judge.check_all(tree, &pairs, published, is_damaged))?;
        if !self.is_server {
            findings.keep(judge.check_checkpoints(tree, &pairs, published))?;
        }
        findings.finish()
    }

    /// Where the log itself was damaged, it cannot say what is published. Only its mending may follow.
    fn check_mending(&self, old_tip: ObjectId, pairs: &[Pair]) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (was, now) in pairs.iter().filter_map(|pair| pair.old.as_ref().zip(pair.new.as_ref())) {
            let layout = || check_layout(&was.files, &LogLine::read_all(&was.files)?);
            if was.releases()? != now.releases()?
                && Findings::default().keep(layout())?.is_none()
                && !history::is_restoration(self.repo, old_tip, was, now)?
            {
                let help = "restore `releases/` as the last commit had it in which it verified";
                let finding = LOG_REWRITTEN.finding(
                    "`releases/` was damaged before this push, which does not restore it",
                    help,
                );
                findings.push(finding.in_file(LOG_FILE).under(&now.prefix()));
            }
        }
        Ok(findings)
    }
}
