//! Retired and added cases that are really one case under a new ID.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::likeness::{Words, closest_pairs};
use super::{Diff, Side};
use crate::case::{CaseId, Digest, dotted};
use crate::{Result, ordered_map};

/// Retired and added IDs with the same content.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Move {
    /// The IDs that the content left.
    pub old: Vec<CaseId>,
    /// The IDs that it came under.
    pub new: Vec<CaseId>,
}

impl Move {
    /// `(new, old)`, if there is no doubt which became which.
    pub fn link(&self) -> Option<(CaseId, CaseId)> {
        match (&self.new[..], &self.old[..]) {
            ([new], [old]) => Some((new.clone(), old.clone())),
            _ => None,
        }
    }
}

/// Two cases that look alike.
#[derive(Debug, Serialize)]
pub struct Proposal {
    /// The added one.
    pub new: CaseId,
    /// The retired one.
    pub old: CaseId,
}

/// Each content that left one ID and came under another.
pub fn moves(diff: &Diff, old: &Side, new: &Side) -> Result<Vec<Move>> {
    if diff.retired.is_empty() || diff.added.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_content: HashMap<_, Move> = HashMap::new();
    for batch in diff.retired.chunks(Side::BATCH) {
        for (id, line) in old.lines(batch.iter().map(|case| &case.id))? {
            by_content.entry(move_key(old, &line)).or_default().old.push(id.clone());
        }
    }
    for batch in diff.added.chunks(Side::BATCH) {
        for (id, line) in new.lines(batch.iter().map(|case| &case.id))? {
            by_content.entry(move_key(new, &line)).and_modify(|found| found.new.push(id.clone()));
        }
    }
    let mut moves: Vec<_> =
        by_content.into_values().filter(|found| !found.new.is_empty()).collect();
    moves.sort_by(|a, b| a.new.cmp(&b.new));
    Ok(moves)
}

/// A case's content leaves out the parts of its ID, and one of those may be its question.
fn move_key(side: &Side, line: &str) -> [Digest; 2] {
    let rules = &side.settings.fields;
    let asked =
        Vec::from_iter(rules.id_parts.iter().filter(|it| rules.identity.contains(it)).cloned());
    [rules.content(line), dotted::digest(line, &asked)]
}

/// The [`moves`] that call for a link: all but those of [`lost_amendments`].
pub fn moves_to_link(diff: &Diff, old: &Side, new: &Side) -> Result<Vec<Move>> {
    let (mut moves, lost) = (moves(diff, old, new)?, lost_amendments(diff, old));
    moves.retain(|found| !found.old.iter().any(|id| lost.contains_key(id)));
    Ok(moves)
}

/// Under `id_from`: each ID that is retired only because `lineage.yaml` no longer gives it to its
/// corrected row, and the ID under which that row is added.
pub fn lost_amendments(diff: &Diff, old: &Side) -> BTreeMap<CaseId, CaseId> {
    let is_lost = |(id, row): &(CaseId, CaseId)| {
        diff.retired.binary_search_by(|case| case.id.cmp(id)).is_ok()
            && diff.added.binary_search_by(|case| case.id.cmp(row)).is_ok()
    };
    ordered_map(old.kept_ids().into_iter().map(|(row, id)| (id, row)).filter(is_lost))
}

/// Pairs of a retired and an added case, not among `moves` or [`lost_amendments`], that are
/// each other's closest match.
pub fn look_alikes(diff: &Diff, old: &Side, new: &Side, moves: &[Move]) -> Result<Vec<Proposal>> {
    let lost = lost_amendments(diff, old);
    let moved = moves.iter().flat_map(|found| found.old.iter().chain(&found.new));
    let moved: HashSet<_> = moved.chain(lost.keys()).chain(lost.values()).collect();
    let is_open = |id: &&CaseId| {
        !moved.contains(id) && !old.redacted.contains(*id) && !new.redacted.contains(*id)
    };
    let retired: Vec<_> = diff.retired.iter().map(|case| &case.id).filter(is_open).collect();
    let added: Vec<_> = diff.added.iter().map(|case| &case.id).filter(is_open).collect();
    if retired.is_empty() || added.is_empty() {
        return Ok(Vec::new());
    }
    let (now, was) = (Words::of_cases(new, &added)?, Words::of_cases(old, &retired)?);
    let pairs = closest_pairs(&now, &was).into_iter().filter(|&(n, o)| now[n].resembles(&was[o]));
    let proposal =
        |(n, o): (usize, usize)| Proposal { new: added[n].clone(), old: retired[o].clone() };
    Ok(pairs.map(proposal).collect())
}
