//! Which groups change from one side's evidence to the other's.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Evidence, Group, Injection};
use crate::case::CaseId;
use crate::change::Side;

#[derive(Serialize)]
pub struct ModelChange {
    pub model: String,
    pub origin: Origin,
    /// What a new run was made with differently: `family`, `defences`, `settings` or `revision`.
    pub differences: Vec<&'static str>,
    /// Sorted by ID.
    pub cases: Vec<GroupChange>,
}

/// Where the new side's evidence for a model comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    NewRun,
    /// It is the old side's, less some cases.
    Carried,
    /// The new side has none.
    Dropped,
}

/// A side without a group has no evidence for the case.
#[derive(Serialize)]
pub struct GroupChange {
    pub id: CaseId,
    pub old: Option<Group>,
    pub new: Option<Group>,
}

pub fn between(old: &Side, new: &Side) -> Vec<ModelChange> {
    changes(&Injection::of(&old.kind).evidence, &Injection::of(&new.kind).evidence)
}

/// Each model whose evidence differs, sorted by name.
pub fn changes(old: &[Evidence], new: &[Evidence]) -> Vec<ModelChange> {
    let models = BTreeSet::from_iter(old.iter().chain(new).map(|evidence| &evidence.model));
    let change = |model: &String| {
        let [was, now] = [old, new].map(|side| side.iter().find(|one| one.model == *model));
        (was != now).then(|| ModelChange {
            model: model.clone(),
            origin: match (was, now) {
                (_, None) => Origin::Dropped,
                (Some(was), Some(now)) if is_part_of(now, was) => Origin::Carried,
                _ => Origin::NewRun,
            },
            differences: was.zip(now).map_or_else(Vec::new, |(was, now)| was.differences(now)),
            cases: group_changes(was, now),
        })
    };
    models.into_iter().filter_map(change).collect()
}

fn is_part_of(part: &Evidence, whole: &Evidence) -> bool {
    let kept = whole.cases.iter().filter(|case| part.outcome(&case.id).is_some());
    *part == Evidence { cases: kept.cloned().collect(), ..whole.clone() }
}

fn group_changes(was: Option<&Evidence>, now: Option<&Evidence>) -> Vec<GroupChange> {
    let outcomes = was.into_iter().chain(now).flat_map(|evidence| &evidence.cases);
    let change = |id: &CaseId| {
        let [old, new] = [was, now].map(|side| Some(side?.outcome(id)?.group));
        (old != new).then(|| GroupChange { id: id.clone(), old, new })
    };
    BTreeSet::from_iter(outcomes.map(|case| &case.id)).into_iter().filter_map(change).collect()
}
