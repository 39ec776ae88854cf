//! New IDs that a person would take for another.

use std::collections::{BTreeMap, HashMap};

use super::{Index, Version};
use crate::Finding;
use crate::case::{self, Case, CaseId, twin_keys};
use crate::suite::Suite;
use crate::suite::rules::ID_TWIN;

impl Index {
    /// The twins among `fresh`, the cases of `suite` whose IDs were never published. Two IDs that
    /// are both published stay valid.
    pub(super) fn twins(&self, suite: &Suite, fresh: &[&Case]) -> Vec<Finding> {
        let ids = fresh.iter().map(|case| &case.id).chain(self.0.iter().map(|record| &record.id));
        // ASCII has only twins in letter case. The first key finds those, if reading has not.
        let is_ascii = || ids.clone().all(|id| id.as_str().is_ascii());
        let needed = match self.0.is_empty() {
            _ if fresh.is_empty() => 0,
            _ if !is_ascii() => usize::MAX,
            is_first_release => usize::from(!is_first_release),
        };
        let mut found = BTreeMap::new();
        for key in twin_keys(suite.format).iter().take(needed) {
            let mut note = |case: &Case, other: &CaseId, first: Option<&Version>| {
                let working = case::find(&suite.cases, other);
                // Reading the suite has reported these.
                if working.is_none() || case.id.folded() != other.folded() {
                    let finding = twin(&case.id, other, first).at(&case.place);
                    let finding = working.iter().fold(finding, |f, other| f.also(&other.place));
                    found.entry(case.id.clone()).or_insert(finding);
                }
            };
            let mut by_key = HashMap::with_capacity(fresh.len());
            for &case in fresh {
                if let Some(other) = by_key.insert(key(case.id.as_str()), case) {
                    note(case, &other.id, None);
                }
            }
            for record in &self.0 {
                if let Some(case) = by_key.get(&key(record.id.as_str())) {
                    note(case, &record.id, Some(&record.first));
                }
            }
        }
        found.into_values().collect()
    }
}

/// `first` is the release that published `other`, if one has.
fn twin(id: &CaseId, other: &CaseId, first: Option<&Version>) -> Finding {
    let published = first.map(|first| format!(", published in {first}")).unwrap_or_default();
    let odd = |a: &CaseId, b: &CaseId| {
        a.as_str().chars().find(|c| !c.is_ascii() && !b.as_str().contains(*c))
    };
    let cause = match odd(id, other).or_else(|| odd(other, id)) {
        _ if id.folded() == other.folded() => {
            format!("`{id}` differs only in letter case or Unicode form from `{other}`{published}")
        }
        Some(c) => {
            format!("`{id}` looks like `{other}`{published}: only one has U+{:04X}", c as u32)
        }
        None => format!("`{id}` looks like `{other}`{published}"),
    };
    let help = match first {
        Some(_) => "spell it as it was published, or choose a clearly different ID",
        None => "give one of them a new ID",
    };
    ID_TWIN.finding(cause, help)
}
