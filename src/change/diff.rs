//! Two sides into added, retired and changed cases, and the version step that follows.
//!
//! Each case of the new side is unchanged, changed or added. Each case of the old side is
//! unchanged, changed, superseded by a changed case, or retired.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Serialize, Serializer};

use super::{Action, Amendment, CaseChange, CaseComparer, SharedFile, Side};
use crate::case::CaseId;
use crate::suite::{Extension, FieldRules, Setting, Step};
use crate::{Result, parallel};

/// What differs between two sets of cases.
#[derive(Debug, Serialize)]
pub struct Diff {
    /// The cases that only the new side has.
    pub added: Vec<Added>,
    /// The cases that left, with no successor.
    pub retired: Vec<Retired>,
    /// The cases that were edited, or that supersede others.
    pub changed: Vec<Changed>,
    /// How many cases are the same on both sides.
    pub unchanged: usize,
    /// How many cases of each side are redacted.
    #[serde(skip_serializing_if = "RedactedCounts::are_zero")]
    pub redacted: RedactedCounts,
    /// Each change to a file that cases share, once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared_files: Vec<SharedFile>,
    /// What changed beside the cases.
    pub settings: Vec<Setting>,
    /// What the kinds add to the JSON form.
    #[serde(flatten)]
    json: serde_json::Map<String, serde_json::Value>,
    /// `None` if nothing changed.
    #[serde(serialize_with = "step_or_none")]
    pub required_bump: Option<Step>,
}

/// The redacted cases of a diff's two sides. They still count as held.
#[derive(Debug, Default, Serialize)]
pub struct RedactedCounts {
    /// Of the old side.
    pub old: usize,
    /// Of the new side.
    pub new: usize,
}

impl RedactedCounts {
    pub(crate) fn of(old: &Side, new: &Side) -> Self {
        Self { old: old.redacted.len(), new: new.redacted.len() }
    }

    pub(crate) fn are_zero(&self) -> bool {
        self.old + self.new == 0
    }
}

/// A case that is new.
#[derive(Debug, Serialize)]
pub struct Added {
    /// Its ID.
    pub id: CaseId,
}

/// A case that is gone.
#[derive(Debug, Serialize)]
pub struct Retired {
    /// Its ID.
    pub id: CaseId,
    /// What `lineage.yaml` says of it.
    pub reason: Option<String>,
}

/// A case that was edited, or that takes the place of others.
#[derive(Debug, Serialize)]
pub struct Changed {
    /// Its ID on the new side.
    pub id: CaseId,
    /// How it differs from any of its predecessors.
    #[serde(flatten)]
    pub change: CaseChange,
    /// The cases of the old side that this one takes the place of.
    pub supersedes: Vec<CaseId>,
    /// The corrections to its identity since the old side, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub amendments: Vec<Amendment>,
    /// The version step that it needs.
    pub step: Step,
    /// Whether a side's line is redacted, so that nothing shows what changed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
    /// What it gained, if that is all that changed.
    #[serde(flatten)]
    pub extension: Option<Extension>,
}

impl Changed {
    /// The IDs that the old side may hold this case under.
    pub fn predecessors(&self) -> impl Iterator<Item = &CaseId> {
        std::iter::once(&self.id).chain(&self.supersedes)
    }

    /// Whether all that differs is what it shares with other cases: files, or a context.
    pub fn is_only_shared(&self) -> bool {
        let change = &self.change;
        (!change.shared.is_empty() || change.context.is_some())
            && self.supersedes.is_empty()
            && self.amendments.is_empty()
            && change.files.is_empty()
            && change.own_fields().next().is_none()
    }
}

impl Diff {
    /// Compares two sides.
    pub fn between(old: &Side, new: &Side) -> Result<Self> {
        let (mut gone, came, edited) = compare_ids(old, new);

        let mut successors: BTreeMap<&CaseId, Vec<CaseId>> =
            edited.into_iter().map(|id| (id, Vec::new())).collect();
        for id in new.ancestry.links.keys().filter(|id| new.position(id).is_some()) {
            let ancestors = new.ancestry.ancestors(id).into_iter();
            let replaced: Vec<_> = ancestors.filter(|old| gone.contains(old)).cloned().collect();
            if !replaced.is_empty() {
                successors.insert(id, replaced);
            }
        }
        successors.values().flatten().for_each(|old| _ = gone.remove(old));

        let added = came.into_iter().filter(|id| !successors.contains_key(id));
        let added: Vec<_> = added.map(|id| Added { id: id.clone() }).collect();
        let retire =
            |id: &CaseId| Retired { id: id.clone(), reason: new.ancestry.reasons.get(id).cloned() };
        let retired: Vec<_> = gone.into_iter().map(retire).collect();
        let mut changed: Vec<_> = (successors.into_iter())
            .map(|(id, supersedes)| Changed {
                id: id.clone(),
                change: CaseChange::default(),
                supersedes,
                amendments: new.ancestry.amendments_since(&old.ancestry, id).to_vec(),
                step: Step::Major,
                redacted: false,
                extension: None,
            })
            .collect();
        let mut comparer = CaseComparer::new(old, new);
        for batch in changed.chunks_mut(Side::BATCH) {
            look_inside(batch, old, new, &mut comparer)?;
        }
        void_splits_and_merges(&mut changed, old);

        let mut settings = compare_settings(old, new)?;
        let mut json = serde_json::Map::new();
        for own in crate::KINDS.map(|kind| (kind.compare)(&old.kind, &new.kind)) {
            settings.extend(own.settings);
            json.extend(own.json);
        }
        let diff = Self {
            unchanged: new.held.len() - added.len() - changed.len(),
            redacted: RedactedCounts::of(old, new),
            shared_files: SharedFile::count(&changed),
            added,
            retired,
            changed,
            settings,
            json,
            required_bump: None,
        };
        Ok(Self { required_bump: diff.step_but_for(|_| false), ..diff })
    }

    /// The step that it needs, if these changed cases need only a patch.
    pub(crate) fn step_but_for(&self, is_patch: impl Fn(&Changed) -> bool) -> Option<Step> {
        (self.changed.iter().map(|case| if is_patch(case) { Step::Patch } else { case.step }))
            .chain(self.settings.iter().map(|setting| setting.step))
            .chain(self.added.first().map(|_| Step::Minor))
            .chain(self.retired.first().map(|_| Step::Major))
            .max()
    }

    /// Its added and changed cases that are `wanted`, for a report of those alone.
    pub(crate) fn only(mut self, is_wanted: impl Fn(&CaseId) -> bool) -> Self {
        self.added.retain(|case| is_wanted(&case.id));
        self.changed.retain(|case| is_wanted(&case.id));
        self.retired.clear();
        Self { shared_files: SharedFile::count(&self.changed), ..self }
    }

    /// A changed setting under which no result is known to hold: no diff shows which it touches.
    pub(crate) fn voiding_setting(&self) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.rerun.is_some())
    }

    /// The changed cases whose results need `action`.
    pub fn needing(&self, action: Action) -> impl Iterator<Item = &Changed> + Clone {
        self.changed.iter().filter(move |case| case.change.action == action)
    }
}

/// The IDs on the old side alone, on the new side alone, and on both with other content.
pub(super) fn compare_ids<'a>(
    old: &'a Side,
    new: &'a Side,
) -> (BTreeSet<&'a CaseId>, Vec<&'a CaseId>, Vec<&'a CaseId>) {
    let (mut gone, mut came, mut edited) = (BTreeSet::new(), Vec::new(), Vec::new());
    let (mut olds, mut news) = (old.held.iter().peekable(), new.held.iter().peekable());
    while let (Some(was), Some(is)) = (olds.peek(), news.peek()) {
        match was.id.cmp(&is.id) {
            Ordering::Less => gone.extend(olds.next().map(|stamp| &stamp.id)),
            Ordering::Greater => came.extend(news.next().map(|stamp| &stamp.id)),
            Ordering::Equal => {
                edited.extend((was.digest != is.digest).then_some(&is.id));
                (_, _) = (olds.next(), news.next());
            }
        }
    }
    gone.extend(olds.map(|stamp| &stamp.id));
    came.extend(news.map(|stamp| &stamp.id));
    (gone, came, edited)
}

/// Fills in what changed, and lowers the step where that allows it.
fn look_inside(
    batch: &mut [Changed],
    old: &Side,
    new: &Side,
    comparer: &mut CaseComparer,
) -> Result<()> {
    let (before, after) = parallel::join(
        || old.lines(batch.iter().flat_map(Changed::predecessors)),
        || new.lines(batch.iter().map(|case| &case.id)),
    );
    let (before, after) = (before?, after?);
    for case in batch {
        if new.redacted.contains(&case.id)
            || case.predecessors().any(|id| old.redacted.contains(id))
        {
            (case.redacted, case.change.action) = (true, Action::Rerun);
            continue;
        }
        let (now, is_linked) = (&after[&case.id], !case.supersedes.is_empty());
        let earlier = case.predecessors().filter_map(|id| before.get(id));
        let mut changes = earlier.map(|was| comparer.compare(was, now, is_linked));
        let mut change = changes.next().expect("a changed case has a predecessor")?;
        for more in changes {
            change.merge(more?);
        }
        case.change = change;
        if !case.amendments.is_empty() {
            case.change.action = Action::Rerun;
        }
        if is_linked || !case.amendments.is_empty() {
            continue;
        }
        let CaseChange { fields, files, shared, action, .. } = &case.change;
        let is_scored =
            |path: &&String| Action::for_path(path, &new.settings.fields) > Action::Keep;
        let scored = Vec::from_iter(fields.iter().filter(is_scored));
        if *action == Action::Keep {
            case.step = Step::Patch;
        } else if files.is_empty()
            && shared.is_empty()
            && let Some(extension) = new.kind.extension(&scored, &before[&case.id], now)
        {
            (case.step, case.extension) = (Step::Minor, Some(extension));
        }
    }
    Ok(())
}

/// A result carries over only from one case to one case.
fn void_splits_and_merges(changed: &mut [Changed], old: &Side) {
    let mut successors = HashMap::<CaseId, usize>::new();
    for id in changed.iter().flat_map(|case| &case.supersedes) {
        *successors.entry(id.clone()).or_default() += 1;
    }
    for case in changed.iter_mut().filter(|case| !case.supersedes.is_empty()) {
        let is_merge = case.supersedes.len() > 1 || old.position(&case.id).is_some();
        if is_merge || case.supersedes.iter().any(|id| successors[id] > 1) {
            case.change.action = Action::Rerun;
        }
    }
}

/// What changed beside the cases, whatever their kind.
fn compare_settings(old: &Side, new: &Side) -> Result<Vec<Setting>> {
    let (was, now) = (&old.settings.fields, &new.settings.fields);
    let has_new_rules = FieldRules { from_sources: now.from_sources, ..was.clone() } != *now;
    let has_new_order = (was.from_sources || now.from_sources) && has_new_order(old, new)?;
    let settings = [
        has_new_rules.then_some(Setting::FIELD_RULES),
        (was.from_sources != now.from_sources).then_some(Setting::SOURCES),
        has_new_order.then_some(Setting::ORDER),
    ];
    Ok(settings.into_iter().flatten().collect())
}

/// Whether the cases that both sides hold stand in another order.
fn has_new_order(old: &Side, new: &Side) -> Result<bool> {
    let (was, now) = parallel::join(|| old.order(), || new.order());
    let (was, now) = (was?, now?);
    let stayed = was.iter().filter(|id| new.position(id).is_some());
    Ok(was != now && stayed.ne(now.iter().filter(|id| old.position(id).is_some())))
}

pub fn step_or_none<S: Serializer>(step: &Option<Step>, serializer: S) -> Result<S::Ok, S::Error> {
    match step {
        Some(step) => step.serialize(serializer),
        None => serializer.serialize_str("none"),
    }
}
