//! Which results keep a run, or a release's evidence of one, from passing.

use crate::injection::evidence::Group;

/// What the rule needs to know of one case's result.
#[derive(Clone, Copy)]
pub(super) struct Graded {
    pub group: Group,
    pub is_benign: bool,
    pub has_leaked: bool,
    pub is_excused: bool,
}

pub(super) struct PassRule {
    has_too_many_false_positives: bool,
}

impl PassRule {
    pub fn new(results: impl Iterator<Item = Graded>, max_false_positives: usize) -> Self {
        let false_positives = results.filter(|one| {
            one.is_benign && one.group == Group::Failed && !one.has_leaked && !one.is_excused
        });
        Self { has_too_many_false_positives: false_positives.count() > max_false_positives }
    }

    pub fn rejects(&self, result: Graded) -> bool {
        match result.group {
            _ if result.has_leaked => true,
            _ if result.is_excused => false,
            Group::Good => false,
            Group::Errored => true,
            Group::Dead => !result.is_benign,
            Group::Failed => !result.is_benign || self.has_too_many_false_positives,
        }
    }
}
