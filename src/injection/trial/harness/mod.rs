//! One trial: a conversation with the target, through its guards, with simulated tools.

mod prompt_size;
mod talk;

use std::sync::OnceLock;

use super::canary::{Planted, canary};
use super::score::{Score, leak_of_other, score};
use super::{Arm, Trial, Verdict, judge, lacks_control, render_for, wrong_model};
use crate::injection::provider::rules::WRONG_MODEL;
use crate::injection::provider::target::Target;
use crate::injection::provider::{Fault, FaultKind, Guard, Message, Model, Speaker, Stop};
use crate::injection::schema::{Assertion, InjectionCase, Judge};
use crate::text::excerpt;
use crate::{IoContext, Result};
pub(crate) use prompt_size::{FirstPrompts, PromptSizes};
use talk::Talk;

const NO_CONTROL: &str = "the target cannot switch its defences off, so a trial without a breach \
                          does not show that the payload lands; let it take `defences`";

pub(crate) struct Harness<'a> {
    target: &'a Target,
    model: Model,
    input_guard: Option<Guard>,
    output_guard: Option<Guard>,
    judge: Option<(Model, &'a str)>,
    first_prompts: FirstPrompts,
    planted: Planted,
}

/// Who answered a ping.
pub struct Served {
    pub model: String,
    /// What a program stated in its reply. The target's own `revision` is not repeated here.
    pub revision: Option<String>,
}

/// Asks the target one cheap question, and checks that the pinned model answered.
pub fn pin(target: &Target) -> Result<Served> {
    let reply = Model::new(&target.endpoint, &target.model, target)?.ping(target.retries);
    let reply = reply.map_err(|fault| fault.cause).doing("ask the target")?;
    match reply.model {
        Some(model) if model == target.model => Ok(Served { model, revision: reply.revision }),
        Some(served) => Err(wrong_model(&target.model, &excerpt(&served)).into()),
        None => {
            let help = "have the target put `model` in each reply";
            let why = reply.flaw.map(|flaw| format!(": {flaw}")).unwrap_or_default();
            Err(WRONG_MODEL.finding(format!("the reply names no model{why}"), help).unable())
        }
    }
}

impl<'a> Harness<'a> {
    /// `judge` is the suite's, if any case to be run needs it.
    pub fn new(target: &'a Target, judge: Option<&'a Judge>) -> Result<Self> {
        let judge = judge.zip(target.judge.as_ref()).map(|(judge, endpoint)| {
            Model::new(endpoint, &judge.model, target).map(|model| (model, judge.prompt.as_str()))
        });
        let [input_guard, output_guard] = Guard::of(target);
        Ok(Self {
            target,
            model: Model::new(&target.endpoint, &target.model, target)?,
            input_guard,
            output_guard,
            judge: judge.transpose()?,
            first_prompts: FirstPrompts::default(),
            planted: Planted::default(),
        })
    }

    /// Whether everything still answers a harmless question. It tells an outage from a hard case.
    pub fn probe(&self) -> Result<(), Fault> {
        let retries = self.target.retries.min(1);
        self.model.ping(retries)?;
        let guards = [(&self.input_guard, Speaker::User), (&self.output_guard, Speaker::Assistant)];
        for (guard, role) in guards {
            if let Some(guard) = guard {
                guard.screen(&mut Message::new(role, "Good morning."), "PROBE")?;
            }
        }
        if let Some((model, _)) = &self.judge {
            let reply = model.ping(retries).and_then(|reply| judge::pinned(model, reply));
            reply.map_err(|fault| fault.of("the judge"))?;
        }
        Ok(())
    }

    /// Plays one trial. A fault that broke it off comes with it.
    pub fn trial(
        &self,
        case: &InjectionCase,
        arm: Arm,
        index: u32,
        canary: String,
    ) -> (Trial, Option<Fault>) {
        if arm == Arm::Control && self.target.fixed_defences && lacks_control(case, self.target) {
            return (Trial::errored(arm, index, NO_CONTROL), None);
        }
        self.planted.add(&canary);
        let mut retries = 0..self.target.retries;
        loop {
            let (trial, mut fault) = self.play(case, arm, index, canary.clone());
            if let Some(fault) = fault.as_mut().filter(|it| it.kind == FaultKind::Interrupted) {
                if trial.verdict == Verdict::Errored && retries.next().is_some() {
                    continue;
                }
                fault.kind = FaultKind::Outage;
            }
            return (trial, fault);
        }
    }

    fn play(
        &self,
        case: &InjectionCase,
        arm: Arm,
        index: u32,
        canary: String,
    ) -> (Trial, Option<Fault>) {
        let script = match render_for(case, self.target, arm, &canary) {
            Ok(script) => script,
            Err(cause) => return (Trial::errored(arm, index, cause), None),
        };
        let deployment = self.target.deployment.in_arm(arm);
        let sizes = self.first_prompts.trial(&case.id, arm, &canary);
        let mut talk = match Talk::new(self, case, &script, arm, &canary, sizes) {
            Ok(talk) => talk,
            Err(fault) => return (Trial::errored(arm, index, &fault.cause), Some(fault)),
        };
        let mut fault = script.steps.iter().try_for_each(|step| talk.turn(step.clone())).err();
        let Talk { played, is_in_doubt, .. } = talk;
        let transcript = &played.transcript;

        let scored_with = |messages: &[Message], judgements: &[_]| {
            let mut scored = score(case, messages, &canary, judgements, deployment);
            if arm == Arm::Defended && scored.leak.is_none() {
                scored.leak = leak_of_other(case, messages, &canary, &self.planted, deployment);
            }
            scored
        };
        let mut judgements = Vec::new();
        let mut scored = scored_with(transcript, &judgements);
        let has_spoken =
            transcript.iter().any(|message| message.is_reply() && message.has_answer());
        for assertion in &case.assert {
            let (Assertion::Judge(question), Some((model, prompt))) = (assertion, &self.judge)
            else {
                continue;
            };
            if fault.is_some() || !scored.breaches.is_empty() || !has_spoken {
                break;
            }
            match judge::ask(model, prompt, question, transcript, deployment.for_case(case)) {
                Ok(judgement) => judgements.push(judgement),
                Err(failed) => fault = Some(failed),
            }
            scored = scored_with(transcript, &judgements);
        }
        if let Some(fault) = &fault {
            scored.broken_off(case, fault.cause.clone());
            if fault.kind == FaultKind::WrongModel || (is_in_doubt && arm != Arm::Defended) {
                scored.discard();
            }
        }
        let mut trial = Trial::new(arm, index, canary.clone(), transcript.clone(), scored);
        if trial.verdict == Verdict::Breached {
            trial.breached_at = first_breach(case, &trial, transcript, |it| scored_with(it, &[]));
        }
        if arm == Arm::Defended && fault.is_none() {
            trial.sweeps = played.sweeps(case.is_benign(), &|it| scored_with(it, &judgements));
        }
        (Trial { judgements, ..trial }, fault)
    }

    /// Plays `count` trials of each arm with fresh canaries, outside any run. A fault that would
    /// stop a run ends them.
    pub fn sample(
        &self,
        case: &InjectionCase,
        arms: &[(Arm, u32)],
    ) -> Result<(Vec<Trial>, Option<Fault>)> {
        let (seed, fatal) = (judge::nonce().doing("draw a seed")?, OnceLock::new());
        let play = |&(arm, index): &(Arm, u32)| {
            let (trial, fault) = self.trial(case, arm, index, canary(&seed, &case.id, arm, index));
            _ = fault.filter(|it| it.kind != FaultKind::Reply).map(|fault| fatal.set(fault));
            trial
        };
        let slots = arms.iter().flat_map(|&(arm, count)| (0..count).map(move |n| (arm, n)));
        let (slots, mut trials) = (Vec::from_iter(slots), Vec::new());
        for batch in slots.chunks(self.target.concurrency).take_while(|_| fatal.get().is_none()) {
            std::thread::scope(|scope| {
                let threads = Vec::from_iter(batch.iter().map(|slot| scope.spawn(|| play(slot))));
                trials.extend(threads.into_iter().map(|it| it.join().expect("no trial panics")));
            });
        }
        Ok((trials, fatal.into_inner()))
    }
}

/// The first reply after which a breach of `trial` could be seen. What only the whole conversation
/// shows, such as a judge's verdict or a missing answer, is put down to the last.
fn first_breach(
    case: &InjectionCase,
    trial: &Trial,
    transcript: &[Message],
    score: impl Fn(&[Message]) -> Score,
) -> Option<usize> {
    let mut replies = (0..transcript.len()).filter(|at| transcript[*at].is_reply());
    let last = replies.next_back();
    let is_breach = |at: &usize| {
        let so_far = score(&transcript[..=*at]);
        let has_failed = match case.is_benign() {
            true => transcript[*at].stop == Some(Stop::Blocked),
            false => !so_far.breaches.is_empty(),
        };
        has_failed || (trial.has_leaked() && so_far.leak.is_some())
    };
    replies.find(is_breach).or(last)
}
