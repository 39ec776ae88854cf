//! The groups that a run sorts cases into, and that an exception can name.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// What a case's two arms showed.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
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
        self.into()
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
