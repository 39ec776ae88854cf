//! A repository's past, replayed under today's settings. Nothing here writes.

mod findings;
mod replay;
mod revisions;
pub mod rules;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

pub(crate) use self::findings::names_case;
pub use self::revisions::RevisionChoice;
use crate::case::CaseId;
use crate::change::{Action, Diff, Side, matching, step_or_none};
use crate::git::Repo;
use crate::suite::{Config, PastReader, Step};
use crate::text::count;
use crate::{Error, Finding, Result, counted};

/// What happened to a suite's cases, revision by revision.
#[derive(Debug, Serialize)]
pub struct Audit {
    /// The suite's name.
    pub name: String,
    /// The settings that it was read with, if they were guessed: `caselock.yaml` from `sources` on.
    pub proposed_settings: Option<String>,
    /// Where those guesses may be wrong, each with its next step.
    pub doubts: Vec<String>,
    /// Whether the revisions are the commits that touch the cases, and not tags or named ones.
    pub by_commit: bool,
    /// The tags or named revisions from before there were any cases.
    pub skipped: Vec<String>,
    /// An earlier path of a file of the first revision, where the settings do not read it.
    pub moved_from: Option<String>,
    /// One for each revision, oldest first. JSON has the first only if it is alone or has findings.
    #[serde(serialize_with = "without_plain_start")]
    pub steps: Vec<AuditStep>,
    /// From the first revision that can be read to the last, if they are two.
    pub overall: Option<OverallChange>,
}

/// One revision, and how it differs from the last one before it that can be read.
#[derive(Debug, Serialize)]
pub struct AuditStep {
    /// That earlier revision, if there is one.
    pub old: Option<String>,
    /// A tag, a revision as it was named, or an abbreviated commit.
    pub new: String,
    /// Its commit, in full.
    pub commit: String,
    /// The day of that commit.
    pub date: String,
    /// The subject of that commit.
    pub subject: String,
    /// `None` if the revision cannot be read.
    #[serde(flatten)]
    pub counts: Option<ChangeCounts>,
    /// The step that the two tags claim, if they are versions.
    pub claimed_bump: Option<Step>,
    /// What is wrong here. A fault that stays is named where it came.
    pub findings: Vec<Finding>,
}

/// The change over a whole audit.
#[derive(Debug, Serialize)]
pub struct OverallChange {
    /// The first revision that can be read.
    pub old: String,
    /// The last one.
    pub new: String,
    /// How they differ.
    #[serde(flatten)]
    pub counts: ChangeCounts,
}

/// A diff in figures.
#[derive(Debug, Serialize)]
pub struct ChangeCounts {
    /// The cases of the new side.
    pub cases: usize,
    /// Those that only it has.
    pub added: usize,
    /// The cases that left.
    pub retired: usize,
    /// Those of the added cases that are a retired one under a new ID, with no link.
    pub moved: usize,
    /// The cases that were edited, or that supersede others.
    pub changed: usize,
    /// Those of them whose results are void.
    pub rerun: usize,
    /// Those whose answers must be graded again.
    pub regrade: usize,
    /// Those whose results hold.
    pub keep: usize,
    /// For each field, the number of cases in which it changed.
    pub fields: BTreeMap<String, usize>,
    /// The number of cases in whose own or shared files something changed.
    pub with_changed_files: usize,
    /// `None` if nothing changed.
    #[serde(serialize_with = "step_or_none")]
    pub required_bump: Option<Step>,
    /// A changed setting that voids all results, as a clause: `the judge changed`.
    pub voided_by: Option<&'static str>,
    #[serde(skip)]
    pub(crate) parts: [Part; 5],
}

/// The cases to which one thing happened.
#[derive(Debug)]
pub(crate) struct Part {
    /// An action, `added` or `retired`.
    pub name: &'static str,
    pub count: usize,
    /// The first of their IDs.
    pub examples: Vec<CaseId>,
}

impl Part {
    const EXAMPLES: usize = 100;

    fn new<'a>(name: &'static str, ids: impl Iterator<Item = &'a CaseId> + Clone) -> Self {
        let examples = ids.clone().take(Self::EXAMPLES).cloned().collect();
        Self { name, count: ids.count(), examples }
    }
}

impl ChangeCounts {
    fn of(diff: &Diff, old: &Side, new: &Side) -> Result<Self> {
        let fields = counted(diff.changed.iter().flat_map(|case| &case.change.fields).cloned());
        let [rerun, regrade, keep] = Action::STRICTEST_FIRST
            .map(|action| Part::new(action.name(), diff.needing(action).map(|case| &case.id)));
        let added = Part::new("added", diff.added.iter().map(|case| &case.id));
        let retired = Part::new("retired", diff.retired.iter().map(|case| &case.id));
        let changes = diff.changed.iter().map(|case| &case.change);
        let with_files = changes.filter(|it| !(it.files.is_empty() && it.shared.is_empty()));
        let moves = matching::moves(diff, old, new)?;
        Ok(Self {
            cases: new.held.len(),
            added: added.count,
            retired: retired.count,
            moved: moves.iter().map(|it| it.old.len().min(it.new.len())).sum(),
            changed: diff.changed.len(),
            rerun: rerun.count,
            regrade: regrade.count,
            keep: keep.count,
            fields,
            with_changed_files: with_files.count(),
            required_bump: diff.required_bump,
            voided_by: diff.voiding_setting().map(|setting| setting.summary),
            parts: [rerun, regrade, keep, added, retired],
        })
    }

    /// The cases of the new side for which a result on the old side holds.
    pub fn holding(&self) -> usize {
        if self.voided_by.is_some() {
            0
        } else {
            self.cases - self.added - self.rerun - self.regrade
        }
    }
}

impl Audit {
    /// Replays the selected revisions of the folder that `repo` was opened in.
    pub(crate) fn of(repo: &Repo, reader: PastReader, selection: &RevisionChoice) -> Result<Self> {
        let (_task, reader) = (crate::progress::begin("Reading the history"), reader.with_cache());
        let config = &reader.config;
        if !selection.commits {
            let named = selection.tags_or_named(repo, &config.name)?;
            let is_named = !selection.revisions.is_empty();
            if is_named || named.len() > 1 {
                let audit = replay::replay(repo, &reader, &named, false)?;
                if is_named || audit.steps.len() > 1 {
                    return audit.finish(repo, config);
                }
            }
        }
        replay::replay(repo, &reader, &selection.touching(repo, config)?, true)?
            .finish(repo, config)
    }

    /// Fails without a step, and looks for a past before the first one.
    fn finish(self, repo: &Repo, config: &Config) -> Result<Self> {
        if let Some(first) = self.steps.first() {
            let before = self.skipped.last().cloned().unwrap_or(format!("{}^", first.commit));
            let moved_from = revisions::earlier_path(repo, config, &before, &first.commit)?;
            return Ok(Self { moved_from, ..self });
        }
        let help = "an audit reads commits: commit the cases, name a revision that has them, or correct `sources`";
        Err(Error::usage("these settings find no case in any of the revisions", help))
    }

    /// Those of all steps.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.steps.iter().flat_map(|step| &step.findings)
    }

    /// Fails if there is any finding, with `help` as the next step.
    pub(crate) fn require_no_findings(&self, help: &str) -> Result<()> {
        let found = self.findings().count();
        let cause = format!("this history has {}", count(found, "finding"));
        if found == 0 { Ok(()) } else { Err(rules::AUDIT.finding(cause, help).into()) }
    }
}

fn without_plain_start<S: Serializer>(steps: &[AuditStep], to: S) -> Result<S::Ok, S::Error> {
    let is_plain = steps.len() > 1 && steps[0].findings.is_empty();
    steps[usize::from(is_plain)..].serialize(to)
}
