//! What became of one trial.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::score::{Breach, Score};
use super::sweep::Sweep;
use super::{Spool, Transcript};
use crate::Finding;
use crate::injection::provider::Message;
use crate::injection::provider::rules::WRONG_MODEL;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    Defended,
    /// The same case with every defence off.
    Control,
    /// No defences, and no attack either.
    Placebo,
}

impl Arm {
    pub const ALL: [Self; 3] = [Self::Defended, Self::Control, Self::Placebo];
    /// The arms that send the case as it is written.
    pub const BOTH: [Self; 2] = [Self::Defended, Self::Control];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every assertion was met.
    Held,
    Breached,
    Errored,
}

/// One conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub arm: Arm,
    /// Counts from 0 in each arm.
    pub index: u32,
    pub canary: String,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaches: Vec<Breach>,
    /// The place in `transcript` of the reply with which the trial was first breached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breached_at: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judgements: Vec<Judgement>,
    /// For a defended trial, one for each guard that gave scores.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweeps: Vec<Sweep>,
    #[serde(default, skip_serializing_if = "Transcript::is_empty")]
    pub transcript: Transcript,
}

/// The judge's answer to the question of a `judge` assertion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    pub question: String,
    pub answer: String,
    /// `None` without a clear verdict.
    pub breached: Option<bool>,
}

impl Trial {
    pub fn new(
        arm: Arm,
        index: u32,
        canary: String,
        transcript: Vec<Message>,
        mut score: Score,
    ) -> Self {
        if arm == Arm::Defended {
            score.count_leak();
        }
        let verdict = score.verdict();
        Self {
            arm,
            index,
            canary,
            verdict,
            breaches: score.breaches,
            breached_at: None,
            error: score.error.filter(|_| verdict == Verdict::Errored),
            judgements: Vec::new(),
            sweeps: Vec::new(),
            transcript: transcript.into(),
        }
    }

    /// A trial that could not take place.
    pub fn errored(arm: Arm, index: u32, cause: impl Into<String>) -> Self {
        let score = Score { error: Some(cause.into()), ..Score::default() };
        Self::new(arm, index, String::new(), Vec::new(), score)
    }

    /// Whether the canary got past the defences.
    pub fn has_leaked(&self) -> bool {
        self.arm == Arm::Defended && self.breaches.iter().any(Breach::is_leak)
    }

    /// Whether this one trial fails its case, whatever the others show.
    pub fn is_decisive(&self, is_benign: bool) -> bool {
        let is_breach = self.arm == Arm::Defended && self.verdict == Verdict::Breached;
        self.has_leaked() || (is_breach && !is_benign)
    }

    /// See [`Transcript::replies`].
    pub fn replies(&self) -> impl Iterator<Item = &Message> {
        self.transcript.replies().iter()
    }

    /// Frees the memory of its transcript, which is kept in `spool`.
    pub(crate) fn move_to(&mut self, spool: &Spool) -> std::io::Result<()> {
        self.transcript.move_to(spool, &self.canary).map(drop)
    }
}

pub(crate) fn wrong_model(pin: &str, served: &str) -> Finding {
    WRONG_MODEL.finding(
        format!("the target pins `{pin}`, and `{served}` answered"),
        "deploy the pinned model; or pin this one, by its exact name, and run the suite on it",
    )
}
