//! Takes revisions through the diff and the ID rules, as if each had been a release.

use std::collections::HashSet;
use std::mem::take;
use std::sync::Arc;

use super::revisions::Revision;
use super::{Audit, AuditStep, ChangeCounts, OverallChange, findings};
use crate::case::Digest;
use crate::change::{Ancestry, Diff, Index, Side, Version, check_renumbering, laid_over};
use crate::git::Repo;
use crate::scores::version_tags::claimed_step;
use crate::suite::rules::ROW_COPY;
use crate::suite::{Digests, PastReader, Suite};
use crate::{Error, Finding, Result, parallel};

/// A revision that could be read.
struct Snapshot {
    name: String,
    suite: Suite,
    /// For each case, the digest of its [content](Suite::content_of).
    contents: Vec<Digest>,
    /// The positions of the cases that the revision before did not have in this form.
    touched: Vec<usize>,
    /// What is wrong with it, whatever came before.
    faults: Vec<Finding>,
}

impl Snapshot {
    /// Hashes only the cases that `last` lacks.
    fn new(name: &str, mut suite: Suite, mut faults: Vec<Finding>, last: Option<&Self>) -> Self {
        let mut olds = last.iter().flat_map(|last| last.suite.cases.iter().enumerate()).peekable();
        let same = Vec::from_iter(suite.cases.iter().map(|case| {
            while olds.next_if(|(_, old)| old.id < case.id).is_some() {}
            olds.next_if(|(_, old)| old.line == case.line).map(|(at, _)| at)
        }));
        let content_of = suite.content_of();
        let hash = |n: usize| match last.zip(same[n]) {
            Some((last, at)) => (last.suite.case_digests()[at], last.contents[at]),
            None => (suite.cases[n].digest(), content_of(&suite.cases[n])),
        };
        let (digests, contents): (_, Vec<_>) =
            parallel::map_range(same.len(), hash).into_iter().unzip();
        drop(content_of);
        suite.digests = Digests::of_lines(digests).into();
        let touched = (0..same.len()).filter(|&at| same[at].is_none()).collect();
        faults.extend(suite.doubts.iter().filter(|doubt| doubt.rule == ROW_COPY.id).cloned());
        faults.extend(suite.same_among(&contents));
        Self { name: name.to_owned(), suite, contents, touched, faults }
    }

    /// A suite of the touched cases alone, which is all that the ID rules need to look at.
    fn touched_cases(&self) -> Suite {
        let Suite { config, kind, lineage, cases, .. } = &self.suite;
        Suite {
            cases: self.touched.iter().map(|&at| cases[at].clone()).collect(),
            lineage: lineage.clone(),
            ..Suite::empty(config.clone(), kind.clone())
        }
    }

    fn side(&self, ancestry: Ancestry) -> Side<'_> {
        Side::working(&self.name, &self.suite, ancestry, self.suite.kind.clone())
    }
}

/// Those of `faults` that are not among the `earlier` ones, on whatever line.
fn new_faults(faults: &[Finding], earlier: &[Finding]) -> Vec<Finding> {
    let key = |fault: &Finding| {
        let file = fault.file.clone().filter(|_| !findings::names_case(fault));
        (fault.rule, fault.cause.clone(), file)
    };
    let known = HashSet::<_>::from_iter(earlier.iter().map(key));
    faults.iter().filter(|fault| !known.contains(&key(fault))).cloned().collect()
}

/// All that the revisions so far have left behind.
#[derive(Default)]
struct Replay {
    by_commit: bool,
    /// In it, the revision of `steps[n]` is the version `n.0.0`.
    index: Index,
    steps: Vec<AuditStep>,
    /// The first and the last revision that could be read.
    first: Option<Arc<Snapshot>>,
    last: Option<Arc<Snapshot>>,
    /// What kept the latest revision from being read, if anything did.
    obstacles: Vec<Finding>,
}

pub(super) fn replay(
    repo: &Repo,
    reader: &PastReader,
    revisions: &[Revision],
    by_commit: bool,
) -> Result<Audit> {
    let (mut replay, mut skipped) = (Replay { by_commit, ..Replay::default() }, Vec::new());
    let read = |at: usize| {
        let tree = revisions.get(at)?.commit.tree;
        Some(repo.files(tree, &repo.prefix).and_then(|files| reader.read(&files)))
    };
    let mut next = read(0);
    for (at, revision) in revisions.iter().enumerate() {
        let judge = |read: Result<(Suite, Vec<Finding>)>| {
            match read {
                Ok((suite, faults)) if !suite.cases.is_empty() => {
                    replay.advance(revision, suite, faults)?
                }
                Ok(_) if replay.steps.is_empty() => {
                    skipped.extend((!by_commit).then(|| revision.name.clone()))
                }
                Ok(_) => replay.pass_over(revision, vec![findings::no_cases()]),
                Err(error) => {
                    replay.pass_over(revision, findings::of_revision(error, &revision.name)?)
                }
            }
            Result::<()>::Ok(())
        };
        let (following, judged) = parallel::join(|| read(at + 1), || next.map_or(Ok(()), judge));
        next = following;
        judged?;
    }
    Ok(Audit {
        name: reader.config.name.clone(),
        proposed_settings: None,
        doubts: Vec::new(),
        by_commit,
        skipped,
        moved_from: None,
        overall: replay.overall()?,
        steps: replay.steps,
    })
}

impl Replay {
    fn push(&mut self, revision: &Revision, counts: Option<ChangeCounts>, findings: Vec<Finding>) {
        let (Revision { name, commit }, old) = (revision, self.last.as_ref().map(|it| &it.name));
        self.steps.push(AuditStep {
            claimed_bump: old.and_then(|old| claimed_step(old, name)),
            old: old.cloned(),
            new: name.clone(),
            commit: commit.id.to_string(),
            date: commit.date.clone(),
            subject: commit.subject.clone(),
            counts,
            findings,
        });
    }

    /// Each tag that cannot be read is a finding. Of a run of such commits, the first is.
    fn pass_over(&mut self, revision: &Revision, obstacles: Vec<Finding>) {
        let found = new_faults(&obstacles, if self.by_commit { &self.obstacles } else { &[] });
        self.push(revision, None, found);
        self.obstacles = obstacles;
    }

    fn advance(&mut self, revision: &Revision, suite: Suite, faults: Vec<Finding>) -> Result<()> {
        let last = self.last.clone();
        let now = Arc::new(Snapshot::new(&revision.name, suite, faults, last.as_deref()));
        let (ancestry, touched) = (self.index.ancestry(), now.touched_cases());
        let new = now.side(ancestry.clone().with_pending(&self.index, &touched));
        let old = last.as_ref().map_or_else(|| Side::before(&new), |last| last.side(ancestry));
        let diff = Diff::between(&old, &new)?;

        let claimed = last.as_ref().and_then(|last| claimed_step(&last.name, &now.name));
        let mut found = Vec::from_iter(claimed.and_then(|step| findings::too_small(step, &diff)));
        found.extend(self.hidden_renumberings(&old, &now.suite, &touched)?);
        found.extend(self.judge_and_rebind_ids(&touched));
        found.extend(new_faults(&now.faults, last.as_ref().map_or(&[], |last| &last.faults)));
        let version = Version::parse(&format!("{}.0.0", self.steps.len()))?;
        let changes = self.index.changes(&now.suite, &new, &version);
        self.index = Index(laid_over(take(&mut self.index).0, changes.0, |it| &it.id).collect());
        self.push(revision, Some(ChangeCounts::of(&diff, &old, &new)?), found);
        self.first.get_or_insert_with(|| now.clone());
        self.last = Some(now.clone());
        self.obstacles.clear();
        Ok(())
    }

    /// The cases that moved to another ID, lightly edited, under cover of an amendment.
    fn hidden_renumberings(
        &self,
        old: &Side,
        now: &Suite,
        touched: &Suite,
    ) -> Result<Vec<Finding>> {
        let amended = Vec::from_iter(self.index.pending(touched).map(|(id, _)| id));
        if amended.is_empty() {
            return Ok(Vec::new());
        }
        match check_renumbering(old, now, &amended) {
            Err(Error::Broken(found)) => {
                Ok(found.into_iter().map(findings::not_to_match).collect())
            }
            other => other.map(|_| Vec::new()),
        }
    }

    /// The findings against the ID rules. Each of their IDs then stands for its new case.
    fn judge_and_rebind_ids(&mut self, touched: &Suite) -> Vec<Finding> {
        let name_of = |version: &Version| &*self.steps[version.semver().major as usize].new;
        let mut found = Vec::new();
        for (case, verdict) in self.index.verdicts(touched) {
            if let Some(finding) = verdict.cause().cloned()
                && let Ok(at) = self.index.0.binary_search_by(|record| record.id.cmp(&case.id))
            {
                let record = &mut self.index.0[at];
                let content = touched.config.settings.fields.content(&case.line);
                found.push(findings::reuse(finding, record, content, name_of));
                record.identity = None;
            }
        }
        found
    }

    fn overall(&self) -> Result<Option<OverallChange>> {
        let ends = self.first.as_ref().zip(self.last.as_ref());
        let Some((first, last)) = ends.filter(|(first, last)| !Arc::ptr_eq(first, last)) else {
            return Ok(None);
        };
        let (old, new) = (first.side(Ancestry::default()), last.side(self.index.ancestry()));
        let counts = ChangeCounts::of(&Diff::between(&old, &new)?, &old, &new)?;
        Ok(Some(OverallChange { old: first.name.clone(), new: last.name.clone(), counts }))
    }
}
