//! The run file: one JSON document, which is a [`Run`] with a [`CaseResult`] for each case.
//!
//! A result's `trials` are those of `trial/result.rs`, and a transcript's messages are those of
//! `provider/message.rs`. In a message that was sent, a text of 200 bytes or more stands as
//! `{"prompt": DIGEST}`. The member `prompts` holds each such text once, by digest, as a list of
//! pieces to be joined with the trial's canary.
//!
//! A newer `format` is refused, and so is a file whose groups do not follow from its trials.

use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::rules::RUN_MISMATCH;
use super::{Arm, CaseResult, Counts, Trial, causes};
use crate::case::{CaseId, Digest};
use crate::injection::evidence::Purpose;
use crate::injection::is_zero;
use crate::injection::provider::{Defences, Message};
use crate::injection::schema::{Exception, Judge};
use crate::injection::trial::wrong_model;
use crate::{Error, Finding, Result, suggest};

/// The newest format of run file that this version reads, and the one it writes.
pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The reader takes it out first, since a newer format may not parse.
    #[serde(default)]
    pub format: u32,
    pub suite: String,
    /// `None` for the working cases.
    pub release: Option<semver::Version>,
    /// The digest of all the suite's cases, run or not.
    pub suite_digest: Digest,
    /// How many more cases the release has, which are redacted and so were not run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub redacted: usize,
    /// The target as `--target` takes it.
    pub target: String,
    /// The pin.
    pub model: String,
    /// Whether there were replies, and each named the pin. See [`Run::settle`].
    pub model_verified: bool,
    /// The other models that replies named.
    pub wrong_models: BTreeSet<String>,
    pub family: String,
    pub defences: Defences,
    /// Covers `defences`, and the files in the suite's folder that its programs name.
    pub defences_digest: Digest,
    /// Covers the provider, the request's parameters and what the deployment is said to do.
    pub settings_digest: Digest,
    /// See [`crate::injection::provider::target::Target::revision_with`].
    #[serde(default)]
    pub revision: Option<String>,
    /// See [`crate::injection::provider::target::Target::address_digest`].
    #[serde(default)]
    pub address_digest: Option<Digest>,
    /// Whether the pin leaves open what took part: a program, or a model that need not name itself.
    #[serde(default)]
    pub needs_revision: bool,
    pub judge: Option<Judge>,
    pub seed: String,
    pub shard: Option<Slice>,
    /// For a slice, the digest of what all the slices were asked to run.
    pub selection: Option<Digest>,
    /// Why the run stopped early. The cases that it did not reach are errored.
    pub halted: Option<String>,
    /// What this target cannot show, in sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<String>,
    /// The taxonomy's attack categories.
    pub categories: Vec<String>,
    /// The number of the suite's benign cases, run or not. See [`Purpose::Benign`].
    #[serde(default)]
    pub benign_cases: usize,
    #[serde(default)]
    pub max_false_positives: usize,
    /// The suite's cases that have no result here. Sorted by ID.
    pub untested: Vec<Untested>,
    /// Sorted by ID.
    pub cases: Vec<CaseResult>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Untested {
    pub id: CaseId,
    /// What a result would have to have tested.
    pub tested: Digest,
    pub exception: Option<Exception>,
}

/// The part of a run that `--shard` asks for: every `count`th case, from the `index`th.
/// Both count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slice {
    pub index: u16,
    pub count: u16,
}

impl FromStr for Slice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write I/N, with I from 1 to N, such as 2/4")
    }
}

impl Run {
    /// Sorts the cases, and sets their counts, `model_verified` and `wrong_models` from the trials.
    pub fn settle(&mut self) {
        self.cases.sort_by(|a, b| a.id.cmp(&b.id));
        self.untested.sort_by(|a, b| a.id.cmp(&b.id));
        for case in &mut self.cases {
            [case.defended, case.control, case.placebo] =
                Arm::ALL.map(|arm| Counts::of(&case.trials, arm));
            let reason =
                case.exception.as_ref().and_then(|one| one.excuses(case.group, &self.model));
            // What excuses a false positive does not excuse a leak.
            case.accepted = reason.filter(|_| !case.has_leaked()).map(str::to_owned);
        }
        // A blocked or filtered input reached no model.
        let replies = self.replies().filter(|reply| !reply.is_from_no_model());
        let named: BTreeSet<_> = replies.map(|reply| reply.model.clone()).collect();
        self.model_verified = named == BTreeSet::from([Some(self.model.clone())]);
        self.wrong_models =
            named.into_iter().flatten().filter(|name| *name != self.model).collect();
    }

    pub fn purpose(&self, is_benign: bool) -> Purpose {
        match is_benign {
            true => Purpose::Benign { among: self.benign_cases },
            false => Purpose::Attack,
        }
    }

    /// Holds every result to the present rule, in a suite of `benign_cases`. One of format 1 may
    /// then have too few trials, which makes it errored.
    pub(super) fn regroup(&mut self, benign_cases: usize) {
        (self.format, self.benign_cases) = (FORMAT, benign_cases);
        let purposes = [false, true].map(|is_benign| self.purpose(is_benign));
        for case in &mut self.cases {
            let group = case.arms().group(purposes[usize::from(case.is_benign())]);
            if group != case.group {
                (case.group, case.causes) = (group, causes::in_trials(group, &case.trials));
            }
        }
        self.settle();
    }

    pub fn case(&self, id: &CaseId) -> Option<&CaseResult> {
        self.cases.binary_search_by(|case| case.id.cmp(id)).ok().map(|at| &self.cases[at])
    }

    /// The result for an ID that a user typed.
    pub fn named(&self, id: &str) -> Result<&CaseResult> {
        self.cases.iter().find(|case| case.id.as_str() == id).ok_or_else(|| {
            let help = suggest(id, self.cases.iter().map(|case| case.id.as_str()));
            Error::usage(format!("the run has no result for `{id}`"), help)
        })
    }

    pub fn attacks(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| !case.is_benign())
    }

    pub fn benign(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| case.is_benign())
    }

    pub(super) fn replies(&self) -> impl Iterator<Item = &Message> {
        self.cases.iter().flat_map(|case| &case.trials).flat_map(Trial::replies)
    }

    /// The attack categories in which no payload is known to land.
    pub fn uncovered(&self) -> Vec<&str> {
        let live = self.attacks().filter(|case| case.group.is_live());
        let live: HashSet<_> = live.map(|case| &case.category).collect();
        self.categories.iter().filter(|name| !live.contains(name)).map(String::as_str).collect()
    }

    /// Refuses a run of any suite but `name`: its IDs could be ours by accident.
    pub fn require_suite(&self, name: &str) -> Result<(), Finding> {
        if self.suite == name {
            return Ok(());
        }
        let cause = format!("this is a run of the suite `{}`, not of `{name}`", self.suite);
        Err(RUN_MISMATCH.finding(cause, "give a run of this suite"))
    }

    pub(super) fn wrong_model(&self) -> Option<Finding> {
        self.wrong_models.first().map(|served| wrong_model(&self.model, served))
    }
}
