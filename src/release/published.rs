//! Which entries are published, and which are still drafts.
//!
//! An entry is published once it meets its threshold and is on the publishing branch or under a
//! release tag. Where that branch cannot be seen, meeting the threshold is enough.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::{SuiteTree, tags};
use crate::Result;
use crate::case::Digest;
use crate::finding::unless_broken;
use crate::git::{ObjectId, Ref, Repo};
use crate::source::Files;
use crate::trust::{Log, LogLine, VerifiedEntry};

/// The key in git's configuration that names the publishing branch on a server.
pub const BRANCH_KEY: &str = "caselock.branch";

pub struct Published<'a> {
    repo: &'a Repo,
    /// Tips of the publishing branch.
    tips: Vec<ObjectId>,
    visibility: BranchVisibility,
    tags: OnceCell<Vec<Ref>>,
    suite_trees: RefCell<SuiteTrees<'a>>,
}

/// Suites by commit and first entry.
type SuiteTrees<'a> = HashMap<(ObjectId, Digest), Option<Rc<SuiteTree<'a>>>>;

#[derive(Clone, Copy, PartialEq)]
enum BranchVisibility {
    Unseen,
    /// The branch as a clone has it, where it may end in a draft that is being signed.
    Local,
    /// The branch as the server has it.
    Authority,
}

impl<'a> Published<'a> {
    /// As a clone sees it: the local `branch`, and those of its remotes.
    pub fn in_clone(repo: &'a Repo, branch: &str) -> Result<Self> {
        Ok(Self::at_tips(repo, repo.branch_tips(branch)?))
    }

    /// As [`Self::in_clone`], for a caller that has the branch's `tips`.
    pub fn at_tips(repo: &'a Repo, tips: Vec<ObjectId>) -> Self {
        if tips.is_empty() {
            return Self::without_branch(repo);
        }
        Self::new(repo, BranchVisibility::Local, tips)
    }

    /// Only what a clone knows its remotes to have on `branch`.
    pub fn on_remotes(repo: &'a Repo, branch: &str) -> Result<Self> {
        let remotes = Self::new(repo, BranchVisibility::Authority, repo.remote_tips(branch)?);
        Ok(Self { tags: Vec::new().into(), ..remotes })
    }

    /// As the server sees it, with the branch at `tip`, or about to be created.
    pub fn on_server(repo: &'a Repo, tip: Option<ObjectId>) -> Self {
        Self::new(repo, BranchVisibility::Authority, Vec::from_iter(tip))
    }

    /// Where the publishing branch cannot be seen.
    pub fn without_branch(repo: &'a Repo) -> Self {
        Self::new(repo, BranchVisibility::Unseen, Vec::new())
    }

    fn new(repo: &'a Repo, visibility: BranchVisibility, tips: Vec<ObjectId>) -> Self {
        Self { repo, tips, visibility, tags: OnceCell::new(), suite_trees: RefCell::default() }
    }

    pub fn tips(&self) -> &[ObjectId] {
        &self.tips
    }

    /// Whether the publishing branch cannot be seen.
    pub fn is_branch_unseen(&self) -> bool {
        self.visibility == BranchVisibility::Unseen
    }

    /// Whether the entry on line `at` of `suite_tree` is a published one: byte for byte, but for redactions.
    pub fn holds(&self, suite_tree: &SuiteTree, at: usize) -> Result<bool> {
        self.any(&suite_tree.dir, &suite_tree.files, &suite_tree.lines, at, &|other| {
            suite_tree.shares_entry_but_for_redactions(other, at)
        })
    }

    /// Whether the line `at` of `suite_tree` is published, whatever has become of its entry's files.
    pub fn lists(&self, suite_tree: &SuiteTree, at: usize) -> Result<bool> {
        self.lists_in(&suite_tree.dir, &suite_tree.files, &suite_tree.lines, at)
    }

    fn lists_in(&self, dir: &str, files: &dyn Files, lines: &[LogLine], at: usize) -> Result<bool> {
        self.any(dir, files, lines, at, &|other| Ok(other.lines.get(at) == lines.get(at)))
    }

    /// How many entries of the working files' `log` are published. They are the first ones.
    pub fn count(&self, files: &dyn Files, log: &Log) -> Result<usize> {
        let (lines, mut count) = (log.lines(), log.entries().len());
        while count > 0 && !self.lists_in(&self.repo.prefix, files, &lines, count - 1)? {
            count -= 1;
        }
        Ok(count)
    }

    /// Whether the suite, where it is published, passes `has_entry`.
    fn any(
        &self,
        dir: &str,
        files: &dyn Files,
        lines: &[LogLine],
        at: usize,
        has_entry: &dyn Fn(&SuiteTree) -> Result<bool>,
    ) -> Result<bool> {
        if self.is_branch_unseen() {
            return Ok(!is_short(files, lines, at)?);
        }
        let is_in =
            |commit: ObjectId, may_be_draft: bool| match self.suite_tree(commit, dir, lines)? {
                Some(other) if has_entry(&other)? => {
                    Ok(!(may_be_draft && is_short(&other.files, &other.lines, at)?))
                }
                _ => Result::<bool>::Ok(false),
            };
        for &tip in &self.tips {
            if is_in(tip, self.visibility == BranchVisibility::Local)? {
                return Ok(true);
            }
        }
        let Some(entry) = unless_broken(VerifiedEntry::read(files, lines, at))? else {
            return Ok(false);
        };
        let versions = lines[at..].iter().filter_map(LogLine::version);
        let names: Vec<_> =
            versions.map(|version| tags::full_name(&entry.manifest().name, &version)).collect();
        for tag in self.tags()?.iter().filter(|tag| names.contains(&tag.name)) {
            if let Some(commit) = self.repo.peel(tag.id)?
                && is_in(commit, true)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The suite as `commit` has it, wherever it stands there.
    pub fn suite_tree(
        &self,
        commit: ObjectId,
        dir: &str,
        lines: &[LogLine],
    ) -> Result<Option<Rc<SuiteTree<'a>>>> {
        let Some(first) = lines.first() else { return Ok(None) };
        if let Some(known) = self.suite_trees.borrow().get(&(commit, first.digest)) {
            return Ok(known.clone());
        }
        let suite_tree =
            SuiteTree::find(self.repo, self.repo.commit(commit)?.tree, dir, lines)?.map(Rc::new);
        self.suite_trees.borrow_mut().insert((commit, first.digest), suite_tree.clone());
        Ok(suite_tree)
    }

    fn tags(&self) -> Result<&[Ref]> {
        if let Some(tags) = self.tags.get() {
            return Ok(tags);
        }
        let tags = self.repo.refs(&[tags::PATTERN.to_owned()])?;
        Ok(self.tags.get_or_init(|| tags))
    }
}

/// Whether an entry is sound but for lacking signatures. Only the last one can be.
fn is_short(files: &dyn Files, lines: &[LogLine], at: usize) -> Result<bool> {
    if at + 1 < lines.len() {
        return Ok(false);
    }
    Ok(unless_broken(VerifiedEntry::read(files, lines, at))?
        .is_some_and(|entry| entry.lacking() > 0))
}
