//! How large a change is, in the terms that a kind of suite reports it in.

use serde::{Serialize, Serializer};

/// The part of a version that a change raises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    /// Scores stay comparable.
    Patch,
    /// Each old case's result holds, but for those listed to rerun. Totals do not.
    Minor,
    /// The listed cases must be run again.
    Major,
}

/// Something beside the cases that may change from one release to the next. In JSON, its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Setting {
    pub name: &'static str,
    #[serde(skip)]
    pub step: Step,
    /// Says that it changed: `the field rules changed`.
    #[serde(skip)]
    pub summary: &'static str,
    /// The cases to run again, said as a rule, since no diff shows them.
    #[serde(skip)]
    pub rerun: Option<&'static str>,
}

impl Setting {
    pub const FIELD_RULES: Self = Self::new("field_rules", Step::Major, "the field rules changed");
    pub const SOURCES: Self = Self::new("sources", Step::Patch, "`sources` was added or removed");
    pub const ORDER: Self = Self::new("order", Step::Patch, "the order of the rows changed");

    pub const fn new(name: &'static str, step: Step, summary: &'static str) -> Self {
        Self { name, step, summary, rerun: None }
    }
}

/// An edit that only adds parts to a case, and so is a minor step, with its kind's words for it.
#[derive(Debug)]
pub struct Extension {
    pub parts: Vec<String>,
    /// The JSON key of `parts`.
    pub key: &'static str,
    /// Stands before `parts` in the list of changed cases.
    pub label: &'static str,
    /// Stands before `parts` in the list of cases to run again.
    pub rerun: &'static str,
    /// Follows a count of such cases.
    pub summary: &'static str,
}

impl Serialize for Extension {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map((!self.parts.is_empty()).then_some((self.key, &self.parts)))
    }
}
