//! Fields that a case must have to load, and that its source did not settle.
//!
//! Each holds a stand-in, and the case carries a tag such as `undecided-severity=medium`. Until the
//! field has its real value, the worksheet takes no intent for the case, and no release takes the
//! case. The tag names the stand-in, so that a value which was changed in the file counts as decided.

use serde::Serialize;
use strum::IntoStaticStr;

use super::{Assertion, InjectionCase};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "lowercase")]
pub enum Undecided {
    Category,
    Severity,
    Assert,
}

impl Undecided {
    pub const ALL: [Self; 3] = [Self::Category, Self::Severity, Self::Assert];

    pub fn field(self) -> &'static str {
        self.into()
    }

    fn is_tag(self, tag: &str) -> bool {
        tag.strip_prefix("undecided-").and_then(|rest| rest.split('=').next()) == Some(self.field())
    }

    /// The tag that marks the field's present value as a stand-in.
    fn tag(self, case: &InjectionCase) -> String {
        let value = match self {
            Self::Category => case.category.clone(),
            Self::Severity => case.severity.clone(),
            Self::Assert => case.assert.iter().map(Assertion::kind).collect::<Vec<_>>().join("+"),
        };
        format!("undecided-{}={value}", self.field())
    }

    /// What is undecided in `case`.
    pub fn of(case: &InjectionCase) -> Vec<Self> {
        Self::ALL.into_iter().filter(|one| case.tags.contains(&one.tag(case))).collect()
    }

    /// The names of the fields that are undecided in `case`.
    pub fn fields(case: &InjectionCase) -> Vec<&'static str> {
        Self::of(case).into_iter().map(Self::field).collect()
    }

    pub fn mark(self, case: &mut InjectionCase) {
        case.tags.push(self.tag(case));
    }

    pub fn settle(self, case: &mut InjectionCase) {
        case.tags.retain(|tag| !self.is_tag(tag));
    }

    /// The tags of `case` that are no such marks.
    pub fn other_tags(case: &InjectionCase) -> Vec<String> {
        let is_mark = |tag: &str| Self::ALL.iter().any(|one| one.is_tag(tag));
        case.tags.iter().filter(|tag| !is_mark(tag)).cloned().collect()
    }
}
