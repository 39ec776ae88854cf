//! The verdict on ref updates, for `pre-receive`, `pre-push` and `check --range`.

use std::collections::{BTreeSet, HashSet};

use super::tip::{Role, TipChecker};
use super::{claims, history, names, old_history, ref_names, release_tags, repair};
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::release::{Judged, Pair, Published, SuiteTree, Visit, changed_suites};
use crate::suite::rules::LFS_MISSING;
use crate::{Error, Finding, Findings, Result, list, parallel};

pub struct RefUpdate {
    /// In full, as `refs/heads/main`.
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl RefUpdate {
    /// The commit that the ref will be at, or be a tag of.
    pub(super) fn new_commit(&self, repo: &Repo) -> Result<Option<ObjectId>> {
        self.new.map_or(Ok(None), |id| repo.peel(id))
    }
}

pub struct Push<'a> {
    pub(super) repo: &'a Repo,
    /// The publishing branch, in full.
    pub(super) branch: String,
    /// Its tip before the push.
    pub(super) old_tip: Option<ObjectId>,
    /// Commits that the other side has, for when it has no publishing branch that can be seen.
    pub(super) known: Vec<ObjectId>,
    pub(super) updates: Vec<RefUpdate>,
    pub(super) checkpoints: &'a [Digest],
    /// On the server a checkpoint only admits a key reset, which may be yet to come.
    pub(super) is_server: bool,
    pub(super) judged: Judged,
}

/// The trees of this many commits are compared at a time, on all cores.
const BATCH: usize = 128;

/// A new commit against each of its parents.
struct Step<'a> {
    id: ObjectId,
    /// Each parent, with the suites that differ from it.
    changes: Vec<(ObjectId, Vec<Pair<'a>>)>,
    /// Its suites, if it has no parent.
    at_root: Option<Vec<Pair<'a>>>,
    /// What is wrong with the names in its trees.
    findings: Vec<Finding>,
    /// The folders in which something new could be read as `releases/`.
    lookalikes: BTreeSet<String>,
}

impl<'a> Step<'a> {
    fn read(repo: &'a Repo, id: ObjectId) -> Result<Self> {
        let (commit, mut changes) = (repo.commit(id)?, Vec::new());
        let (mut findings, mut lookalikes) = (Vec::new(), BTreeSet::new());
        let mut visit = |visit: Visit| {
            lookalikes.extend(claims::lookalikes(&visit));
            names::check(repo, &visit, &mut findings)
        };
        let all = || changed_suites(repo, repo.empty_tree(), commit.tree, &mut visit);
        let at_root = commit.parents.is_empty().then(all).transpose()?;
        for parent in commit.parents {
            let before = repo.commit(parent)?.tree;
            changes.push((parent, changed_suites(repo, before, commit.tree, &mut visit)?));
        }
        Ok(Self { id, changes, at_root, findings, lookalikes })
    }
}

impl<'a> Push<'a> {
    /// A push as a clone sees it.
    pub(super) fn new(
        repo: &'a Repo,
        branch: String,
        old_tip: Option<ObjectId>,
        updates: Vec<RefUpdate>,
        checkpoints: &'a [Digest],
    ) -> Self {
        let (known, judged) = (Vec::new(), Judged::of(repo));
        Self { repo, branch, old_tip, known, updates, checkpoints, is_server: false, judged }
    }

    pub(super) fn short_branch(&self) -> &str {
        self.branch.strip_prefix("refs/heads/").unwrap_or(&self.branch)
    }

    /// The publishing branch's tip after the push.
    pub(super) fn new_tip(&self) -> Option<ObjectId> {
        self.incoming().or(self.old_tip)
    }

    fn incoming(&self) -> Option<ObjectId> {
        self.updates.iter().find(|update| update.name == self.branch)?.new
    }

    /// The verdict. Only a server, which has no way to Git LFS content, goes on without a file of
    /// rows that is there, and then gives a warning.
    pub fn check(&self) -> Result<Option<String>> {
        let mut broken = match self.check_rules() {
            Err(Error::Broken(broken)) => broken,
            verdict => return verdict.map(|()| None),
        };
        let unread = Vec::from_iter(broken.extract_if(.., |it| it.rule == LFS_MISSING.id));
        if !broken.is_empty() {
            broken.extend(unread.into_iter().filter(|_| !self.is_server));
            return Err(Error::Broken(broken));
        }
        if !self.is_server {
            let tips = self.updates.iter().filter_map(|update| update.new);
            let tips = Vec::from_iter(tips.map(|id| id.to_hex_with_len(10).to_string())).join(" ");
            let help = format!("fetch it, with `git lfs fetch origin {tips}`");
            return Err(unread[0].clone().with_help(help).unable());
        }
        let files = BTreeSet::from_iter(unread.iter().filter_map(|it| it.file.as_deref()));
        Ok(list(files.into_iter()).map(|files| {
            format!("the working cases were not checked, since only Git LFS has the content of {files}; each new release was checked in full")
        }))
    }

    fn check_rules(&self) -> Result<()> {
        let (repo, mut findings) = (self.repo, Findings::default());
        let published = if self.new_tip().is_some() {
            Published::on_server(repo, self.old_tip)
        } else {
            Published::without_branch(repo)
        };
        for update in &self.updates {
            findings.extend(self.check_branch(update)?);
            findings.extend(ref_names::check(self, update)?);
        }

        let mut tips = Vec::new();
        for update in &self.updates {
            tips.extend(update.new_commit(repo)?.map(|tip| (update, tip)));
        }
        let known: Vec<_> = self.old_tip.iter().chain(&self.known).copied().collect();
        let commits =
            repo.new_commits(&Vec::from_iter(tips.iter().map(|(_, tip)| *tip)), &known)?;
        for batch in commits.chunks(BATCH) {
            for step in parallel::map(batch, |&id| Step::read(repo, id)) {
                findings.extend(self.check_commit(step?, &published)?);
            }
        }

        let is_damaged = !findings.is_empty();
        let commits = HashSet::<ObjectId>::from_iter(commits);
        for (update, tip) in tips {
            if update.name.starts_with("refs/heads/") && commits.contains(&tip) {
                findings.keep(self.check_tip(update, tip, &published, is_damaged))?;
            }
        }
        findings.keep(release_tags::check(self))?;
        findings.finish()
    }

    fn check_commit(&self, step: Step, published: &Published) -> Result<Vec<Finding>> {
        let is_protected = |was: &SuiteTree, at: usize, now: Option<&SuiteTree>| {
            self.is_protected(published, was, at, now)
        };
        let Step { id, changes, at_root, mut findings, mut lookalikes } = step;
        for Pair { old, new } in changes.iter().flat_map(|(_, pairs)| pairs) {
            if let Some((old, new)) = old.as_ref().zip(new.as_ref())
                && old.starts_as(&new.lines)
            {
                lookalikes.remove(&new.dir);
            }
        }
        for dir in &lookalikes {
            findings.extend(self.check_former_folder(id, dir)?);
        }
        for (parent, pairs) in &changes {
            findings.extend(history::check(*parent, pairs, published, &is_protected)?);
        }
        let changed = changes.iter().map(|(_, pairs)| pairs).chain(&at_root).map(Vec::as_slice);
        findings.extend(old_history::check(&Vec::from_iter(changed), published)?);
        findings.dedup();
        for finding in &mut findings {
            finding.cause += &format!(" (commit {})", id.to_hex_with_len(10));
        }
        Ok(findings)
    }

    /// Whether a commit that turns the suite `was` into `now` must keep the entry on line `at`.
    fn is_protected(
        &self,
        published: &Published,
        was: &SuiteTree,
        at: usize,
        now: Option<&SuiteTree>,
    ) -> Result<bool> {
        let has_it = |tip: Option<ObjectId>| match tip {
            Some(tip) => published
                .suite_tree(tip, &was.dir, &was.lines)?
                .map_or(Ok(false), |tip| was.shares_entry_but_for_redactions(&tip, at)),
            None => Ok(false),
        };
        // What this very push publishes could be redone or dropped on the way, but not edited.
        if has_it(self.incoming())? && !has_it(self.old_tip)? {
            return Ok(now.is_some_and(|now| now.lines.get(at) == was.lines.get(at)));
        }
        // A fork has the tags of its upstream's later releases, and not those releases.
        if let Some(now) = now
            && let Some(reset) = now.fork_from(was, at)?
            && published.holds(now, reset)?
        {
            return Ok(false);
        }
        published.holds(was, at)
    }

    fn check_tip(
        &self,
        update: &RefUpdate,
        tip: ObjectId,
        published: &Published<'a>,
        is_damaged: bool,
    ) -> Result<()> {
        let (repo, is_publishing) = (self.repo, update.name == self.branch);
        let base = match self.old_tip {
            Some(old) if !is_publishing => repo.merge_base(old, tip)?,
            old => old,
        };
        let (tree, mut findings) = (repo.commit(tip)?.tree, Findings::default());
        let mut pairs = changed_suites(repo, repo.tree_of(base)?, tree, &mut |_| Ok(()))?;
        // What an earlier push brought to a topic branch has had its verdict.
        if let Some(old) = update.old.filter(|_| !is_publishing)
            && let Some(before) = repo.peel_if_here(old)?
        {
            let touched = changed_suites(repo, repo.commit(before)?.tree, tree, &mut |_| Ok(()))?;
            let dir = |pair: &Pair| pair.new.as_ref().map(|suite_tree| suite_tree.dir.clone());
            pairs.retain(|pair| touched.iter().any(|other| dir(other) == dir(pair)));
        }
        if let Some(old) = base.filter(|_| is_publishing && !is_damaged) {
            findings.extend(repair::check(old, &pairs)?);
        }
        if is_publishing {
            findings.extend(self.check_named_branch(&pairs)?);
            findings.extend(release_tags::check_earlier_refs(self, &pairs)?);
        } else if self.is_server {
            findings.extend(self.check_is_topic(&update.name, &pairs)?);
        }
        if !is_damaged {
            findings.extend(self.check_new_logs(&pairs)?);
        }
        let trusted: Vec<_> = self.old_tip.iter().chain(&base).copied().collect();
        let role = if is_publishing { Role::Authority } else { Role::Topic };
        let judge = TipChecker {
            repo,
            published,
            trusted: &trusted,
            stand_ins: &self.known,
            branch_tip: self.new_tip(),
            checkpoints: self.checkpoints,
            role,
            judged: &self.judged,
            remembers: false,
        };
        findings.keep(judge.check_all(tree, &pairs, is_damaged))?;
        if !self.is_server {
            findings.keep(judge.check_checkpoints(tree, &pairs))?;
        }
        findings.finish()
    }
}
