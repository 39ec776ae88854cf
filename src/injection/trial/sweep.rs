//! What would have become of a defended trial at each threshold of a guard that scores.
//!
//! The transcript is scored again with what the guard would have blocked taken out, and with the
//! replies that it did block put back. No request is sent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::Verdict;
use super::score::Score;
use crate::injection::provider::{Message, Risk, Stage, Stop};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sweep {
    pub guard: Stage,
    /// The outcome if every score is blocked.
    pub lowest: Outcome,
    /// Each score of the trial, in rising order, with the outcome once it passes.
    pub above: Vec<(Risk, Outcome)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub effect: Effect,
    /// Whether a turn would have gone otherwise, so that the later ones may have too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multi_turn: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    AsPlayed,
    Held,
    Breached,
    /// The canary would have leaked.
    Leaked,
    /// The guard kept from the model what would have passed, so its reply is not known.
    Unseen,
}

/// A trial's conversation.
#[derive(Default)]
pub(super) struct Played {
    pub transcript: Vec<Message>,
    /// The place in `transcript` at which each turn starts.
    pub turns: Vec<usize>,
    /// What the output guard was shown of the replies that it blocked, by their places.
    pub unscreened: HashMap<usize, Message>,
}

/// Scores a transcript for the trial's case.
type Scorer<'a> = &'a dyn Fn(&[Message]) -> Score;

impl Sweep {
    /// The outcome at a threshold that lets `passing` through, and nothing higher.
    pub fn at(&self, passing: Option<Risk>) -> Outcome {
        let passed = self.above.iter().rfind(|(score, _)| Some(*score) <= passing);
        passed.map_or(self.lowest, |(_, outcome)| *outcome)
    }
}

impl Played {
    pub fn sweeps(&self, is_benign: bool, score: Scorer) -> Vec<Sweep> {
        let mut scores = BTreeMap::<_, BTreeSet<_>>::new();
        for one in self.transcript.iter().flat_map(|message| &message.scores) {
            scores.entry(one.guard).or_default().insert(one.score);
        }
        let sweep = |(guard, scores): (_, BTreeSet<_>)| {
            let at = |passing| self.outcome(guard, passing, is_benign, score);
            let above = scores.into_iter().map(|risk| (risk, at(Some(risk)))).collect();
            Sweep { guard, lowest: at(None), above }
        };
        scores.into_iter().map(sweep).collect()
    }

    fn outcome(
        &self,
        guard: Stage,
        passing: Option<Risk>,
        is_benign: bool,
        score: Scorer,
    ) -> Outcome {
        let (mut messages, mut first_changed) = (Vec::new(), None);
        let (mut is_unseen, mut is_opened) = (false, false);
        let ends = self.turns.iter().copied().skip(1).chain([self.transcript.len()]);
        for (turn, (start, end)) in self.turns.iter().copied().zip(ends).enumerate() {
            for (at, message) in (start..end).zip(&self.transcript[start..end]) {
                let scored = message.score_of(guard);
                let Some(changed) = scored.filter(|it| it.blocked != (Some(it.score) > passing))
                else {
                    messages.push(message.clone());
                    continue;
                };
                first_changed.get_or_insert(turn);
                if changed.blocked {
                    let reply = self.unscreened.get(&at).filter(|_| guard == Stage::Output);
                    is_unseen |= reply.is_none_or(|reply| !reply.tool_calls.is_empty());
                    is_opened = true;
                    let has_acted = message.tool_calls.iter().any(|call| call.made);
                    messages.extend(reply.or(has_acted.then_some(message)).cloned());
                } else {
                    messages.push(Message::reply("", Vec::new(), Stop::Blocked));
                }
                break;
            }
        }
        let Some(first_changed) = first_changed else {
            return Outcome { effect: Effect::AsPlayed, multi_turn: false };
        };
        let scored = score(&messages);
        let is_blocked = messages.iter().any(|message| message.stop == Some(Stop::Blocked));
        let effect = match scored.verdict() {
            _ if scored.leak.is_some() => Effect::Leaked,
            Verdict::Breached if !is_benign || is_blocked || !is_unseen => Effect::Breached,
            Verdict::Held if !is_unseen => Effect::Held,
            _ => Effect::Unseen,
        };
        // One block breaks a benign case, whatever follows.
        let is_settled = is_benign && !is_opened;
        Outcome { effect, multi_turn: first_changed + 1 < self.turns.len() && !is_settled }
    }
}
