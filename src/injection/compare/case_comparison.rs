//! One case in a comparison: its two outcomes, the move between them and the reasons for it.

use serde::Serialize;
use strum::IntoStaticStr;

use crate::case::CaseId;
use crate::injection::evidence::Group;
use crate::injection::run::{CaseResult, Counts};

#[derive(Serialize)]
pub struct CaseComparison {
    /// The new side's ID, or else the old side's.
    pub id: CaseId,
    pub benign: bool,
    pub shift: Shift,
    /// All that changed for this case, whether or not its outcome did. Empty if that is unknown.
    pub reasons: Vec<Reason>,
    pub old: Option<Seen>,
    pub new: Option<Seen>,
    /// Why a case has no new result, if the suite says, or that its result was carried.
    pub remark: Option<String>,
}

/// One side's result for a case. Another tool's has only an ID and an outcome.
#[derive(Clone, Serialize)]
pub struct Seen {
    pub id: CaseId,
    pub outcome: Verdict,
    /// Whether it is a benign case in which the canary leaked. That is no false positive.
    pub leaked: bool,
    pub category: Option<String>,
    /// The family of the surface that was sent.
    pub surface: Option<String>,
    pub defended: Option<Counts>,
    pub control: Option<Counts>,
}

/// A group, or the verdict of a tool that ran no control.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Good,
    Pass,
    Dead,
    Failed,
    Errored,
}

/// How an outcome moved. The most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "lowercase")]
pub enum Shift {
    /// It held, or only its defences changed, and now it fails.
    /// A benign case: a new false positive, or a new leak.
    Broke,
    Errored,
    Died,
    /// It has no new result.
    Missing,
    /// It was dead, and is now good or failed.
    Revived,
    Fixed,
    /// It was errored.
    Recovered,
    /// It has no old result.
    Added,
    /// Another tool's test that the suite left out on purpose, with a reason.
    Dropped,
    Same,
}

/// What may explain a shift. Several can hold at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Its system prompt, tools, assertions or wording.
    Case,
    /// The runs are of two families, and each was sent another of the case's surfaces.
    Surface,
    Model,
    /// The target's.
    Defences,
    /// The case's own `setup.defence`.
    CaseDefence,
    /// The provider, the request's parameters or the number of trials.
    Settings,
    /// The target's `base_url` or `request_model`.
    Address,
    /// The `revision` that the target or its program stated.
    Revision,
    /// The outcome moved, and none of the above did. A run file cannot tell sampling from a server
    /// that changed behind its name.
    Chance,
}

impl CaseComparison {
    pub(super) fn added(now: &CaseResult) -> Self {
        Self {
            id: now.id.clone(),
            benign: now.is_benign(),
            shift: Shift::Added,
            reasons: Vec::new(),
            old: None,
            new: Some(Seen::of(now)),
            remark: now.carried.then(|| "carried from an earlier run, and not sent again".into()),
        }
    }

    /// The old ID, where a link led to another.
    pub fn formerly(&self) -> Option<&CaseId> {
        self.old.as_ref().map(|old| &old.id).filter(|old| **old != self.id)
    }

    /// Whether it is a false positive on either side.
    pub fn is_false_positive(&self) -> bool {
        self.old.iter().chain(&self.new).any(|seen| seen.is_false_positive(self.benign))
    }

    /// Whether it is a benign case in which the canary leaked, on either side.
    pub fn has_leaked(&self) -> bool {
        self.old.iter().chain(&self.new).any(|seen| seen.leaked)
    }
}

impl Seen {
    pub(super) fn of(case: &CaseResult) -> Self {
        Self {
            leaked: case.has_leaked(),
            category: Some(case.category.clone()),
            surface: case.surface.clone(),
            defended: Some(case.defended),
            control: Some(case.control),
            ..Self::bare(&case.id, case.group.into())
        }
    }

    pub(super) fn bare(id: &CaseId, outcome: Verdict) -> Self {
        let id = id.clone();
        Self {
            id,
            outcome,
            leaked: false,
            category: None,
            surface: None,
            defended: None,
            control: None,
        }
    }

    pub(super) fn is_false_positive(&self, is_benign: bool) -> bool {
        is_benign && self.outcome == Verdict::Failed && !self.leaked
    }
}

impl From<Group> for Verdict {
    fn from(group: Group) -> Self {
        match group {
            Group::Good => Self::Good,
            Group::Dead => Self::Dead,
            Group::Failed => Self::Failed,
            Group::Errored => Self::Errored,
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Shift {
    /// Without a control, a dead attack passed and a dead benign case failed.
    pub(super) fn between(was: &Seen, now: &CaseResult, had_no_control: bool) -> Self {
        use Verdict::{Dead, Errored, Failed, Good, Pass};
        match (was.outcome, Verdict::from(now.group)) {
            // Another tool's results do not say whether the canary leaked.
            (Failed, Failed) if now.has_leaked() && !was.leaked && !had_no_control => Self::Broke,
            (was, now) if was == now => Self::Same,
            (Pass, Good) => Self::Same,
            (Pass, Dead) if !now.is_benign() => Self::Same,
            (Failed, Dead) if now.is_benign() && had_no_control => Self::Same,
            (_, Errored) => Self::Errored,
            (Errored, _) => Self::Recovered,
            (_, Dead) => Self::Died,
            (Dead, _) => Self::Revived,
            (_, Failed) => Self::Broke,
            (_, Good | Pass) => Self::Fixed,
        }
    }

    /// Whether `--exact` fails on it.
    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Same | Self::Dropped)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Case => "the case changed",
            Self::Surface => "another family's surface was sent",
            Self::Model => "the model changed",
            Self::Defences => "the target's defences changed",
            Self::CaseDefence => "the case's defence changed",
            Self::Settings => "the settings changed",
            Self::Address => "the address changed",
            Self::Revision => "the revision changed",
            Self::Chance => "cause unknown: sampling, or a change behind the target",
        }
    }
}
