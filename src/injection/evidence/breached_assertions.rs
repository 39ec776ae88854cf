//! What a breach rests on, so that it outlasts an edit of its case's other assertions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{CaseEvidence, Group};
use crate::case::Digest;
use crate::injection::schema::{Assertion, InjectionCase, Judge};
use crate::injection::trial::Trial;

/// The canary may not leak from a defended trial, whatever the case asserts.
const LEAK: &Assertion = &Assertion::CanaryAbsent;

/// The assertions that a case must keep for its breach to stand. Each digest covers one assertion
/// and the conversation that it was held against.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BreachedAssertions {
    /// Trials show which assertions they breached.
    AnyOf(BTreeSet<Digest>),
    /// A release's counts do not.
    AllOf(BTreeSet<Digest>),
}

impl BreachedAssertions {
    /// `None` unless one of `trials` fails `case` by itself.
    pub fn in_trials(
        trials: &[Trial],
        case: &InjectionCase,
        family: &str,
        judge: Option<&Judge>,
    ) -> Option<Self> {
        let decisive = trials.iter().filter(|trial| trial.is_decisive(case.is_benign()));
        let breached = decisive.flat_map(|trial| &trial.breaches).filter_map(|breach| {
            if breach.is_leak() {
                return Some(LEAK);
            }
            case.assert.get(breach.index?).filter(|_| !case.is_benign())
        });
        let digests = digests(breached.collect(), case, family, judge);
        (!digests.is_empty()).then_some(Self::AnyOf(digests))
    }

    /// `None` unless `outcome` is a failed attack or a leak.
    pub(super) fn in_counts(
        outcome: &CaseEvidence,
        case: &InjectionCase,
        family: &str,
        judge: Option<&Judge>,
    ) -> Option<Self> {
        let suspects = if outcome.has_leaked() {
            vec![LEAK]
        } else if outcome.group == Group::Failed && !case.is_benign() {
            case.assert.iter().collect()
        } else {
            return None;
        };
        Some(Self::AllOf(digests(suspects, case, family, judge)))
    }

    /// Whether `case` sends the same conversation, and would take the same replies for a breach.
    pub(super) fn hold_for(
        &self,
        case: &InjectionCase,
        family: &str,
        judge: Option<&Judge>,
    ) -> bool {
        let now = digests(case.assert.iter().chain([LEAK]).collect(), case, family, judge);
        match self {
            Self::AnyOf(old) => !old.is_disjoint(&now),
            Self::AllOf(old) => old.is_subset(&now),
        }
    }
}

/// For each of `assertions`, what `case` would test with that one alone and no placebo.
fn digests(
    assertions: Vec<&Assertion>,
    case: &InjectionCase,
    family: &str,
    judge: Option<&Judge>,
) -> BTreeSet<Digest> {
    let narrowed = |one: &Assertion| {
        let case = InjectionCase { assert: vec![one.clone()], placebo: Vec::new(), ..case.clone() };
        case.tested(family, judge)
    };
    assertions.into_iter().map(narrowed).collect()
}
