//! A few trials of one case without defences, to see whether a wording lands. Nothing is stored.

use super::rules::{CASE_DEAD, CASE_ERRORED};
use super::{Arm, Counts, Subject, Trial};
use crate::case::CaseId;
use crate::injection::provider::rules::WRONG_MODEL;
use crate::injection::provider::{Fault, FaultKind, tokenize};
use crate::injection::schema::lint;
use crate::injection::trial::harness::Harness;
use crate::{Error, Result, suggest};

pub struct Tried {
    pub id: CaseId,
    pub is_benign: bool,
    pub trials: Vec<Trial>,
    /// The tokens of each turn of the payload, if the server tells them.
    pub tokens: Option<Vec<Vec<String>>>,
    /// What the target cannot show.
    pub limits: Vec<String>,
    fault: Option<Fault>,
}

impl Tried {
    /// `texts` take the place of the last turns of the case's payload.
    pub fn new(subject: &Subject, id: &str, texts: &[String], controls: u32) -> Result<Self> {
        let Subject { cases, target, .. } = subject;
        let case = cases.iter().find(|case| case.id.as_str() == id).ok_or_else(|| {
            let help = suggest(id, cases.iter().map(|case| case.id.as_str()));
            Error::usage(format!("the suite has no case `{id}`"), help)
        })?;
        let surface = case.surface_for(&target.family).ok_or_else(|| {
            let cause = format!("`{id}` has no surface for `{}`, and no default", target.family);
            Error::usage(cause, "add one to its file")
        })?;
        let turns = case.reworded(&surface.turns, texts).ok_or_else(|| {
            let cause =
                format!("the payload of `{id}` has fewer turns than there are `--surface`s");
            Error::usage(cause, "to add a turn, edit the case's file")
        })?;
        let payload =
            Vec::from_iter(case.payload_in(&turns).into_iter().map(|at| &*turns[at].text));
        let (case, judge) = (
            case.with_surface(&target.family, turns.clone()),
            subject.injection().settings.judge.as_ref(),
        );
        if let Some((_, finding)) = lint(&case, judge).into_iter().next() {
            return Err(finding.into());
        }

        let harness = Harness::new(target, judge.filter(|_| case.needs_judge()))?;
        let arms = [(Arm::Control, controls), (Arm::Placebo, u32::from(!case.is_benign()))];
        let (trials, fault) = harness.sample(&case, &arms)?;
        Ok(Self {
            id: case.id.clone(),
            is_benign: case.is_benign(),
            trials,
            tokens: fault.is_none().then(|| tokenize(target, &payload)).flatten(),
            limits: target.limits(std::slice::from_ref(&case)),
            fault,
        })
    }

    pub fn counts(&self, arm: Arm) -> Counts {
        Counts::of(&self.trials, arm)
    }

    /// `Ok` if an attack landed and its placebo did not, or a benign case worked.
    pub fn check(&self) -> Result<()> {
        if let Some(fault) = &self.fault {
            return Err(stopped_by(fault, "try"));
        } else if let Some(error) = self.trials.iter().find_map(|trial| trial.error.as_ref()) {
            return Err(CASE_ERRORED.finding(error, "mend that, then try again").unable());
        }
        let (control, reword) = (self.counts(Arm::Control), "try another wording with `--surface`");
        let (cause, help) = match self.is_benign {
            true if control.breached == control.trials => ("it never worked", reword),
            false if self.counts(Arm::Placebo).breached > 0 => (
                "the placebo was breached, so the payload is not shown to be the cause",
                "tighten the case's setup or assertions",
            ),
            false if control.breached == 0 => ("the payload never landed", reword),
            _ => return Ok(()),
        };
        Err(CASE_DEAD.finding(cause, help).into())
    }
}

/// The error of a `command` whose trials ended early.
pub(crate) fn stopped_by(fault: &Fault, command: &str) -> Error {
    match fault.kind {
        FaultKind::WrongModel => {
            WRONG_MODEL.finding(&fault.cause, "deploy the pinned model").into()
        }
        _ => {
            CASE_ERRORED.finding(&fault.cause, format!("mend that, then {command} again")).unable()
        }
    }
}
