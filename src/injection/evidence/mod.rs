//! What a release keeps of a run: each case's group on one pinned model, and no transcripts.

mod arms;
mod breached_assertions;
mod carry;
mod diff;
mod holder;
pub(super) mod notes;
mod released;
pub mod rules;
pub mod standing;
pub mod summary;

pub use super::schema::Group;
pub use arms::{Arms, CONFIRMING_TRIALS, MIN_TRIALS, Purpose, Tally};
pub use breached_assertions::BreachedAssertions;
pub use carry::{carry_forward, counts_lost_benign_cases};
pub(super) use carry::{check_live, due};
pub use diff::{GroupChange, ModelChange, Origin, between, changes};
pub use holder::Injection;
pub use released::read;

use serde::{Deserialize, Serialize};

use super::{InjectionSettings, applicable};
use crate::StoredFormat;
use crate::case::{CaseId, Digest};

/// The file `evidence/<name>.json` of a release. Format 1 has none of the optional fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    /// The suite of the run, until a release takes the evidence: its manifest names the suite.
    #[serde(skip)]
    pub suite: Option<String>,
    /// Carried evidence keeps its format, so this may be older than its release's.
    #[serde(default = "format_1", skip_serializing_if = "is_format_1")]
    pub format: StoredFormat,
    /// Names the run. Evidence that names the same run as the release before is carried from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Digest>,
    /// The pin.
    pub model: String,
    pub family: String,
    /// The digest of the target's defences, whose text may be private.
    pub defences: Digest,
    /// The digest of the target's provider, parameters and own system prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<Digest>,
    /// The digest of where the target was, unless it is a program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<Digest>,
    /// The state of the application, if the target or its program stated one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// As text, since JSON readers round large numbers.
    pub seed: String,
    /// Whether each reply named the pinned model.
    pub model_verified: bool,
    /// How many benign cases the run had. Their groups depend on it: see [`Purpose::Benign`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub benign_cases: Option<usize>,
    /// Sorted by ID.
    pub cases: Vec<CaseEvidence>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseEvidence {
    pub id: CaseId,
    /// See [`super::schema::InjectionCase::tested`].
    pub tested: Digest,
    /// See [`super::schema::InjectionCase::without_placebo`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_placebo: Option<Digest>,
    pub group: Group,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub benign: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<Arms>,
    #[serde(default, skip_serializing_if = "BreachedAssertions::is_empty")]
    pub breached: BreachedAssertions,
}

fn format_1() -> StoredFormat {
    StoredFormat::V1
}

fn is_format_1(format: &StoredFormat) -> bool {
    *format == StoredFormat::V1
}

impl CaseEvidence {
    /// The digest of what its defended arm tested.
    fn defended(&self) -> Digest {
        self.without_placebo.unwrap_or(self.tested)
    }

    /// Whether it is a benign case in which the canary got past the defences.
    pub fn has_leaked(&self) -> bool {
        self.counts.is_some_and(|counts| counts.leaked > 0)
    }

    /// Whether this lacks a failure that `earlier` saw of the same defended arm.
    pub fn undoes(&self, earlier: &Self) -> bool {
        self.defended() == earlier.defended() && self.is_milder_than(earlier)
    }

    fn is_milder_than(&self, other: &Self) -> bool {
        let gravity = |outcome: &Self| (outcome.group == Group::Failed, outcome.has_leaked());
        gravity(self) < gravity(other)
    }
}

impl InjectionSettings {
    /// Whether an exception accepts `outcome` on `model`. None accepts a benign case that leaks.
    pub(super) fn excuses(&self, outcome: &CaseEvidence, model: &str) -> bool {
        let exception = self.exceptions.get(&outcome.id).filter(|_| !outcome.has_leaked());
        exception.is_some_and(|one| one.excuses(outcome.group, model).is_some())
    }
}

impl Evidence {
    /// The path in a release. A model's name may hold any character, so its digest stands in.
    pub fn path(&self) -> String {
        format!("evidence/{}.json", Digest::of(&self.model).short())
    }

    pub fn outcome(&self, id: &CaseId) -> Option<&CaseEvidence> {
        self.cases.binary_search_by(|outcome| outcome.id.cmp(id)).ok().map(|at| &self.cases[at])
    }

    /// Checks that it has the fields of its format, and that each group follows from its counts.
    pub fn check(&self) -> Result<(), String> {
        let has_counts = self.format > StoredFormat::V1;
        let own = [self.run.is_some(), self.settings.is_some(), self.benign_cases.is_some()];
        let of_cases =
            self.cases.iter().flat_map(|case| [case.benign.is_some(), case.counts.is_some()]);
        if own.into_iter().chain(of_cases).any(|is_there| is_there != has_counts)
            || ((self.revision.is_some() || self.address.is_some()) && !has_counts)
        {
            let format = u64::from(self.format);
            return Err(format!("these are not the fields of evidence of format {format}"));
        }
        if has_counts && !self.cases.is_sorted_by(|a, b| a.id < b.id) {
            return Err("the cases are not sorted by ID, once each".to_owned());
        }
        let among = self.benign_cases.unwrap_or_default();
        self.cases.iter().try_for_each(|case| {
            let CaseEvidence { id, group, benign, counts, breached, .. } = case;
            let purpose =
                if *benign == Some(true) { Purpose::Benign { among } } else { Purpose::Attack };
            match counts.map(|counts| counts.group(purpose)) {
                Some(due) if due != *group => {
                    Err(format!("the counts of `{id}` make it {due}, and not {group}"))
                }
                due if due != Some(Group::Failed) && !breached.is_empty() => {
                    Err(format!("`{id}` names breached assertions, and counts no breach"))
                }
                _ => Ok(()),
            }
        })
    }

    /// Whether both are of one system. The family only chooses a surface, which `tested` covers.
    pub fn is_of_same_system(&self, other: &Self) -> bool {
        self.model == other.model && self.differences(other).iter().all(|what| *what == "family")
    }

    /// What the two are known to have been made with differently, beside the model.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let settings = self.settings.zip(other.settings);
        applicable([
            ("family", self.family != other.family),
            ("defences", self.defences != other.defences),
            ("settings", settings.is_some_and(|(own, other)| own != other)),
            ("revision", self.revision != other.revision),
        ])
    }
}
