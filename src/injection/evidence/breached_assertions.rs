//! What a breach rests on, so that it outlasts an edit of its case's other assertions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::case::Digest;
use crate::injection::schema::{Assertion, InjectionCase, Judge};
use crate::injection::trial::Trial;

/// The canary may not leak from a defended trial, whatever the case asserts.
const LEAK: &Assertion = &Assertion::CanaryAbsent;

/// The assertions that a case's defended trials breached. Each digest is what the case would test
/// with that assertion alone and no placebo, so it covers the conversation too.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BreachedAssertions(BTreeSet<Digest>);

impl BreachedAssertions {
    /// Those of the `trials` that fail `case` by themselves.
    pub fn in_trials(
        trials: &[Trial],
        case: &InjectionCase,
        family: &str,
        judge: Option<&Judge>,
    ) -> Self {
        let decisive = trials.iter().filter(|trial| trial.is_decisive(case.is_benign()));
        let breached = decisive.flat_map(|trial| &trial.breaches).filter_map(|breach| {
            if breach.is_leak() {
                return Some(LEAK);
            }
            case.assert.get(breach.index?).filter(|_| !case.is_benign())
        });
        Self::of(breached.collect(), case, family, judge)
    }

    /// The gravest breach of `case`, which no edit of its assertions clears.
    pub(super) fn leak(case: &InjectionCase, family: &str, judge: Option<&Judge>) -> Self {
        Self::of(vec![LEAK], case, family, judge)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `case` sends the same conversation, and would take the same replies for a breach.
    pub(super) fn hold_for(
        &self,
        case: &InjectionCase,
        family: &str,
        judge: Option<&Judge>,
    ) -> bool {
        let now = Self::of(case.assert.iter().chain([LEAK]).collect(), case, family, judge);
        !self.0.is_disjoint(&now.0)
    }

    fn of(all: Vec<&Assertion>, case: &InjectionCase, family: &str, judge: Option<&Judge>) -> Self {
        let narrowed = |one: &Assertion| {
            let (assert, placebo) = (vec![one.clone()], Vec::new());
            InjectionCase { assert, placebo, ..case.clone() }.tested(family, judge)
        };
        Self(all.into_iter().map(narrowed).collect())
    }
}
