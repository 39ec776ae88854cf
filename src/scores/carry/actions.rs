//! A diff, turned into what each case of the new side takes over from the old.

use std::collections::BTreeMap;

use super::CarryOptions;
use super::cases::Cases;
use crate::Result;
use crate::case::CaseId;
use crate::change::matching::{Move, moves};
use crate::change::{Action, CaseComparer, Diff};

/// What a case of the new side takes over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaseAction {
    /// The result of this case of the old side.
    Keep(usize),
    /// The model's answer to it.
    Regrade(usize),
    Rerun,
}

/// The case of the new side that takes over a result, or the model's answer alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Successor {
    case: usize,
    keeps_score: bool,
}

pub struct CaseActions {
    /// Each chosen case of the new side, in the order of their IDs. A redacted case is none, as
    /// nobody can run it.
    pub cases: Vec<(usize, CaseAction)>,
    /// The chosen cases of the old side that none of those continues.
    pub dropped: Vec<CaseId>,
    /// How many of those stand unchanged under a new ID, with no link.
    pub unlinked: usize,
    /// A change beside the cases that voids their results.
    pub voided_by: Option<&'static str>,
}

impl CaseActions {
    pub fn new(diff: &Diff, old: &Cases, new: &Cases, options: &CarryOptions) -> Result<Self> {
        let mut moved = moved(diff, old, new)?;
        // A row may only point to its content by its ID, so the user says whether these count.
        let unlinked = if options.moved { 0 } else { std::mem::take(&mut moved).len() };
        let voiding = diff.voiding_setting();
        let mut is_continued = vec![false; old.side.held.len()];
        let mut olds = old.side.held.iter().enumerate().peekable();
        let (mut changes, mut cases) = (diff.changed.iter().peekable(), Vec::new());
        for case in new.chosen().filter(|case| !new.side.redacted.contains(new.id(*case))) {
            let id = new.id(case);
            while olds.next_if(|(_, stamp)| stamp.id < *id).is_some() {}
            while changes.next_if(|changed| changed.id < *id).is_some() {}
            let mut earlier = olds.next_if(|(_, stamp)| stamp.id == *id).map(|(at, _)| at);
            earlier.inspect(|at| is_continued[*at] = true);
            let changed = changes.next_if(|changed| changed.id == *id);
            for id in changed.iter().flat_map(|changed| &changed.supersedes) {
                earlier = old.side.position(id).inspect(|at| is_continued[*at] = true);
            }
            let mut action = changed.map_or(Action::Keep, |changed| changed.change.action);
            if let Some(&(at, needed)) = moved.get(&case) {
                (earlier, action, is_continued[at]) = (Some(at), needed, true);
            }
            let action =
                match (earlier.filter(|at| voiding.is_none() && old.is_chosen(*at)), action) {
                    (Some(at), Action::Keep) => CaseAction::Keep(at),
                    (Some(at), Action::Regrade) => CaseAction::Regrade(at),
                    _ => CaseAction::Rerun,
                };
            cases.push((case, action));
        }
        let dropped = old.chosen().filter(|at| !is_continued[*at]).map(|at| old.id(at).clone());
        Ok(Self {
            cases,
            dropped: dropped.collect(),
            unlinked,
            voided_by: voiding.map(|it| it.summary),
        })
    }

    /// The successor of each case of the old side.
    pub fn successors(&self, old: &Cases) -> Vec<Option<Successor>> {
        let mut successors = vec![None; old.side.held.len()];
        for &(case, action) in &self.cases {
            if let CaseAction::Keep(at) | CaseAction::Regrade(at) = action {
                successors[at] =
                    Some(Successor { case, keeps_score: action == CaseAction::Keep(at) });
            }
        }
        successors
    }
}

/// The added cases that `link --moved` would link, and for which that would save a run: each with
/// its retired case, and its action.
fn moved(diff: &Diff, old: &Cases, new: &Cases) -> Result<BTreeMap<usize, (usize, Action)>> {
    let links = Vec::from_iter(moves(diff, old.side, new.side)?.iter().filter_map(Move::link));
    let before = old.side.lines(links.iter().map(|(_, was)| was))?;
    let after = new.side.lines(links.iter().map(|(id, _)| id))?;
    let (mut comparer, mut moved) = (CaseComparer::new(old.side, new.side), BTreeMap::new());
    for (id, was) in &links {
        let action = comparer.compare(&before[was], &after[id], true)?.action;
        let (case, at) =
            new.side.position(id).zip(old.side.position(was)).expect("both have lines");
        let counts = action < Action::Rerun && new.is_chosen(case) && old.is_chosen(at);
        moved.extend(counts.then_some((case, (at, action))));
    }
    Ok(moved)
}
