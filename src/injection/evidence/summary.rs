//! Changes of evidence in words. The signed notes use these too, so they are part of format 2.

use std::collections::BTreeMap;

use super::{Group, GroupChange, ModelChange, Origin};
use crate::grouped;
use crate::text::escape::code;
use crate::text::{count, first_of, put};

/// Unless all is asked for, a line names this many cases.
pub const NAMED: usize = 20;

/// Each line names up to `limit` cases.
pub fn markdown(changes: &[ModelChange], limit: usize) -> String {
    let mut out = String::new();
    for change in changes {
        put!(out, "- {}: {}", code(&change.model), origin(change));
        moves(change, limit, code).for_each(|line| put!(out, "  - {line}"));
    }
    out
}

/// A sentence for each model that loses evidence. Not escaped.
pub fn dropped(changes: &[ModelChange]) -> impl Iterator<Item = String> {
    changes.iter().filter_map(|change| {
        let lost = change.cases.iter().filter(|case| case.new.is_none());
        let lost: Vec<_> = lost.map(|case| case.id.as_str()).collect();
        let (model, total) = (&change.model, count(lost.len(), "case"));
        let ids = first_of(lost.iter().map(|id| format!("`{id}`")), NAMED);
        (!lost.is_empty())
            .then(|| format!("this release drops the evidence on `{model}` for {total}: {ids}"))
    })
}

pub fn origin(change: &ModelChange) -> String {
    let origin = match change.origin {
        Origin::NewRun => "a new run",
        Origin::Carried => "carried in part",
        Origin::Dropped => "dropped",
    };
    let differences = match change.differences.as_slice() {
        [] => String::new(),
        all => format!(", which differs in its {}", all.join(" and ")),
    };
    let same = if change.cases.is_empty() { "; no group changes" } else { "" };
    format!("{origin}{differences}{same}")
}

/// A line such as `failed → good: a, b` for each pair of groups.
pub fn moves(
    change: &ModelChange,
    limit: usize,
    escape: fn(&str) -> String,
) -> impl Iterator<Item = String> {
    by_move(change).into_iter().map(move |((.., new, old), ids)| {
        let [old, new] = [old, new].map(|group| group.map_or("none", Group::name));
        format!("{old} → {new}: {}", first_of(ids.into_iter().map(escape), limit))
    })
}

/// Whether [`moves`] leaves any case out.
pub fn is_cut(change: &ModelChange, limit: usize) -> bool {
    by_move(change).values().any(|ids| ids.len() > limit)
}

/// Cases that had a group come first, and of them those that become good.
type Move = (bool, bool, Option<Group>, Option<Group>);

fn by_move(change: &ModelChange) -> BTreeMap<Move, Vec<&str>> {
    grouped(change.cases.iter().map(|GroupChange { id, old, new }| {
        ((old.is_none(), new.is_none(), *new, *old), id.as_str())
    }))
}
