//! What a run will cost.

use serde::Serialize;

use super::{RunPlan, drop_doubtful};
use crate::case::CaseId;
use crate::injection::evidence::CONFIRMING_TRIALS;
use crate::injection::provider::target::Target;
use crate::injection::run::journal::{Finished, Journal};
use crate::injection::run::{Arm, MAX_TRIALS};
use crate::injection::schema::Assertion;
use crate::injection::trial::{lacks_control, render};

/// What a run will take. Replies that call tools add to the requests.
#[derive(Default, Serialize)]
pub struct Estimate {
    pub cases: usize,
    /// Trials that an interrupted run has finished.
    pub resumed: usize,
    /// Requests to the target, if no case needs more than its first trials.
    pub requests: usize,
    /// Requests to the target, if every case is good on the fewest trials that can show it.
    pub requests_if_good: usize,
    /// Requests to the target, if every case needs all the trials that it may get.
    pub most_requests: usize,
    /// Requests to the judge for the first trials, at most.
    pub judge_requests: usize,
    /// The cases that will be errored without a request.
    pub unrunnable: Vec<Unrunnable>,
    /// What this target cannot show.
    pub limits: Vec<String>,
}

#[derive(Serialize)]
pub struct Unrunnable {
    pub id: CaseId,
    pub cause: String,
}

impl RunPlan<'_> {
    pub fn estimate(&self) -> Estimate {
        let mut finished =
            if self.options.fresh { Finished::new() } else { Journal::peek(&self.journal()) };
        let target = &self.subject.target;
        drop_doubtful(&mut finished, target, &self.subject.cases);
        let unrunnable = self.unrunnable.iter();
        let mut estimate = Estimate {
            cases: self.runnable.len() + self.unrunnable.len(),
            unrunnable: unrunnable
                .map(|(case, cause)| Unrunnable { id: case.id.clone(), cause: cause.clone() })
                .collect(),
            limits: self.run.limits.clone(),
            ..Estimate::default()
        };
        let (sampling, Target { family, defences, .. }) = (self.options.sampling, target);
        for (case, tested) in &self.runnable {
            let questions =
                case.assert.iter().filter(|one| matches!(one, Assertion::Judge(_))).count();
            let first = sampling.first();
            // The trials of an arm: at first, and if the case is good.
            let arms = match case.is_benign() {
                true => vec![(Arm::Defended, first, first), (Arm::Control, first, first)],
                false if lacks_control(case, target) => vec![(Arm::Defended, first, first)],
                false => vec![
                    (Arm::Defended, first, first.max(CONFIRMING_TRIALS)),
                    (Arm::Control, first, first),
                    (Arm::Placebo, 0, first),
                ],
            };
            for (arm, at_first, if_good) in arms {
                let steps =
                    render(case, family, arm, defences, "").map_or(0, |script| script.steps.len());
                for index in 0..first.max(MAX_TRIALS) {
                    if finished.contains_key(&(case.id.clone(), *tested, arm, index)) {
                        estimate.resumed += 1;
                        continue;
                    }
                    estimate.most_requests += steps;
                    estimate.requests_if_good += if index < if_good { steps } else { 0 };
                    if index < at_first {
                        estimate.requests += steps;
                        estimate.judge_requests += questions;
                    }
                }
            }
        }
        estimate
    }
}
