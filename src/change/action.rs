//! What a change to a case means for a result that somebody has for it.

use serde::Serialize;
use strum::{Display, IntoStaticStr};

use crate::case::{dotted, line};
use crate::suite::FieldRules;
use crate::suite::case_files::Role;

/// What the holder of a result has to do. The later, the stricter.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// The result holds.
    #[default]
    Keep,
    /// The model's answer holds, and must be graded again.
    Regrade,
    /// The result is void.
    Rerun,
}

impl Action {
    pub(crate) const STRICTEST_FIRST: [Self; 3] = [Self::Rerun, Self::Regrade, Self::Keep];

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// For a path that [`changed_paths`] gave under these rules.
    pub(super) fn for_path(path: &String, rules: &FieldRules) -> Self {
        if rules.grading.contains(path) {
            Self::Regrade
        } else if rules.annotations.contains(path) {
            Self::Keep
        } else {
            Self::Rerun
        }
    }
}

impl From<Role> for Action {
    fn from(role: Role) -> Self {
        match role {
            Role::Annotation => Self::Keep,
            Role::Grading => Self::Regrade,
            Role::Input => Self::Rerun,
        }
    }
}

/// The paths that `rules` name and in which two lines differ, and the top-level fields that differ
/// in something else.
pub(super) fn changed_paths(old: &str, new: &str, rules: &FieldRules) -> Vec<String> {
    let named = || rules.grading.iter().chain(&rules.annotations);
    if named().any(|path| path.contains('.')) {
        dotted::changed(old, new, &Vec::from_iter(named()))
    } else {
        line::changed_fields(old, new)
    }
}
