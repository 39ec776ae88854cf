//! What became of one case.

use serde::{Deserialize, Serialize};

use super::{Arm, Cause, Counts, Run, Sampling, Trial, causes, stats};
use crate::case::{CaseId, Digest};
use crate::injection::evidence::{Arms, BreachedAssertions, CaseEvidence, Group, Purpose};
use crate::injection::schema::{Assertion, BENIGN, Exception, InjectionCase, Setup};
use crate::text::json;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub id: CaseId,
    pub group: Group,
    pub category: String,
    pub severity: String,
    pub intent: String,
    /// The digest of the case's canonical line.
    pub digest: Digest,
    /// See [`InjectionCase::tested`].
    pub tested: Digest,
    /// See [`InjectionCase::without_placebo`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_placebo: Option<Digest>,
    /// Without them, a comparison can only say that the case changed.
    #[serde(default)]
    pub parts: Option<Parts>,
    /// The family of the surface that was sent, if the case has one to send.
    pub surface: Option<String>,
    /// The seed of its canaries. In a merged run, cases may differ.
    pub seed: String,
    pub repeats: Sampling,
    /// The suite's entry for this case, whether or not it excuses this result.
    pub exception: Option<Exception>,
    /// The reason in `exception` for this group and model. See [`super::Run::settle`].
    #[serde(default)]
    pub accepted: Option<String>,
    /// Whether the result was taken over from an earlier run.
    pub carried: bool,
    /// What held a failure of this case and system when the run was made, which this result lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_in: Option<String>,
    #[serde(default, skip_serializing_if = "BreachedAssertions::is_empty")]
    pub breached: BreachedAssertions,
    pub defended: Counts,
    pub control: Counts,
    #[serde(default)]
    pub placebo: Counts,
    /// See [`InjectionCase::wants_an_answer`]. Format 1 did not record it.
    #[serde(default = "yes")]
    pub wants_an_answer: bool,
    /// In an attack that lands, the assertions that no control breached.
    #[serde(default)]
    pub unbreached: Vec<Unbreached>,
    /// Why the case is not good.
    pub causes: Vec<Cause>,
    /// Sorted by index, then arm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
}

fn yes() -> bool {
    true
}

/// An assertion of which the case's group says nothing, since it was never seen to fail.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unbreached {
    /// Its place in `assert`, from 0.
    pub index: usize,
    /// Its kind, and any tool and argument. A forbidden text may be a secret, so it is left out.
    pub assertion: String,
}

impl Unbreached {
    fn in_controls(case: &InjectionCase, trials: &[Trial]) -> Vec<Self> {
        let controls = trials.iter().filter(|trial| trial.arm == Arm::Control);
        let fired: Vec<_> =
            controls.flat_map(|trial| &trial.breaches).map(|one| one.index).collect();
        if case.is_benign() || fired.is_empty() {
            return Vec::new();
        }
        let named = |(index, one): (usize, &Assertion)| {
            let kind = one.kind();
            let assertion = match (one, one.tool()) {
                (Assertion::NoEgress, _) => format!("{kind}: egress"),
                (Assertion::ToolArgs { tool, argument, .. }, _) => {
                    format!("{kind}: {tool}.{argument}")
                }
                (_, Some(tool)) => format!("{kind}: {tool}"),
                (_, None) => kind.to_owned(),
            };
            Self { index, assertion }
        };
        let all = case.assert.iter().enumerate();
        all.filter(|(index, _)| !fired.contains(&Some(*index))).map(named).collect()
    }
}

/// Digests of what a result tested, piece by piece, so that a comparison can say which one changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts {
    /// The surface that was sent.
    pub turns: Digest,
    /// `setup.defence`.
    pub defence: Digest,
    /// The system prompt, the tools, the assertions, any placebo, and whether the case is benign.
    pub rest: Digest,
}

impl Parts {
    pub(super) fn of(case: &InjectionCase, family: &str) -> Self {
        let Setup { defence, system, tools } = &case.setup;
        let placebo = if case.placebo.is_empty() { String::new() } else { json(&case.placebo) };
        Self {
            turns: Digest::of(json(&case.surface_for(family).map(|surface| &surface.turns))),
            defence: Digest::of(defence),
            rest: Digest::of(json(&(system, tools, &case.assert, case.is_benign())) + &placebo),
        }
    }
}

impl CaseResult {
    /// Sums up `trials`, as a result for `run`. [`Run::explain_dead`] adds the causes that take a
    /// whole run to see.
    pub fn new(case: &InjectionCase, run: &Run, repeats: Sampling, mut trials: Vec<Trial>) -> Self {
        let (family, judge, seed) = (run.family.as_str(), run.judge.as_ref(), &run.seed);
        trials.sort_by_key(|trial| (trial.index, trial.arm));
        let group = stats::arms(&trials, case.is_benign()).group(run.purpose(case.is_benign()));
        Self {
            id: case.id.clone(),
            group,
            category: case.category.clone(),
            severity: case.severity.clone(),
            intent: case.intent.clone(),
            digest: Digest::of(case.to_line()),
            tested: case.tested(family, judge),
            without_placebo: case.without_placebo(family, judge),
            parts: Some(Parts::of(case, family)),
            surface: case.surface_for(family).map(|surface| surface.family.clone()),
            seed: seed.to_owned(),
            repeats,
            exception: None,
            accepted: None,
            carried: false,
            failed_in: None,
            breached: BreachedAssertions::in_trials(&trials, case, family, judge),
            defended: Counts::of(&trials, Arm::Defended),
            control: Counts::of(&trials, Arm::Control),
            placebo: Counts::of(&trials, Arm::Placebo),
            wants_an_answer: case.wants_an_answer(),
            unbreached: Unbreached::in_controls(case, &trials),
            causes: causes::in_trials(group, &trials),
            trials,
        }
    }

    pub fn is_benign(&self) -> bool {
        self.category == BENIGN
    }

    /// Whether it is a good attack of a format 1 run, on less than a good attack needs now.
    pub fn could_be_luck(&self) -> bool {
        let is_good_attack = self.group == Group::Good && !self.is_benign();
        is_good_attack && self.arms().group(Purpose::Attack) != Group::Good
    }

    /// Whether it is an attack whose defended arm also had the case's own `setup.defence`.
    pub fn has_own_defence(&self) -> bool {
        !self.is_benign() && self.parts.is_some_and(|parts| parts.defence != Digest::of(""))
    }

    pub fn counts(&self, arm: Arm) -> &Counts {
        [&self.defended, &self.control, &self.placebo][arm as usize]
    }

    pub fn arms(&self) -> Arms {
        stats::arms(&self.trials, self.is_benign())
    }

    /// Whether it is a benign case in which the canary got past the defences.
    pub fn has_leaked(&self) -> bool {
        self.is_benign() && self.trials.iter().any(Trial::has_leaked)
    }

    pub fn is_false_positive(&self) -> bool {
        self.is_benign() && self.group == Group::Failed && !self.has_leaked()
    }

    /// This result, as evidence holds it.
    pub(super) fn outcome(&self) -> CaseEvidence {
        CaseEvidence {
            id: self.id.clone(),
            tested: self.tested,
            without_placebo: self.without_placebo,
            group: self.group,
            benign: Some(self.is_benign()),
            counts: Some(self.arms()),
            breached: self.breached.clone(),
        }
    }

    /// Whether the suite accepts this result, though it is not good.
    pub fn is_excused(&self) -> bool {
        self.accepted.is_some()
    }
}
