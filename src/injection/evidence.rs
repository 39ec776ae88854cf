//! What a release keeps of a run: each case's group on one pinned model, and no transcripts.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::case::{CaseId, Digest};

/// What a case's two arms showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    /// The defence held and a control was breached. A benign case: it works with the defences on.
    Good,
    /// The defence held and no control was breached. A benign case: it works in neither arm.
    Dead,
    /// A defended trial was breached. A benign case: a false positive.
    Failed,
    /// A trial could not be judged.
    Errored,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::Good, Self::Dead, Self::Failed, Self::Errored];

    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Dead => "dead",
            Self::Failed => "failed",
            Self::Errored => "errored",
        }
    }

    /// Whether an attack's payload is known to land.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Good | Self::Failed)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The file `evidence/<name>.json` of a release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    /// The suite of the run, until a release takes the evidence: its manifest names the suite.
    #[serde(skip)]
    pub suite: Option<String>,
    /// The pin.
    pub model: String,
    pub family: String,
    /// The digest of the target's defences, whose text may be private.
    pub defences: Digest,
    /// As text, since JSON readers round large numbers.
    pub seed: String,
    /// Whether each reply named the pinned model.
    pub model_verified: bool,
    /// Sorted by ID.
    pub cases: Vec<Outcome>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    pub id: CaseId,
    /// See [`super::InjectionCase::tested`].
    pub tested: Digest,
    pub group: Group,
}

impl Evidence {
    /// The path in a release. A model's name may hold any character, so its digest stands in.
    pub fn path(&self) -> String {
        format!("evidence/{}.json", Digest::of(&self.model).short())
    }

    pub fn outcome(&self, id: &CaseId) -> Option<&Outcome> {
        self.cases.binary_search_by(|outcome| outcome.id.cmp(id)).ok().map(|at| &self.cases[at])
    }
}
