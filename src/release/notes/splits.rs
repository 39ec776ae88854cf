//! The cases and their changes, counted by `split` and by `subset`.

use std::collections::BTreeMap;

use crate::case::CaseId;
use crate::change::Action;
use crate::release::Review;
use crate::suite::splits::{SPLIT_FIELD, SUBSET_FIELD, name_in};
use crate::text::escape::{cell, code};
use crate::text::{LISTED, Notes, number, put};
use crate::{Result, parallel};

/// The lines of this many retired cases are in memory at a time.
const BATCH: usize = 8192;
/// A name is cut after this many characters.
const LONGEST: usize = 100;

#[derive(Default)]
struct Counts {
    cases: usize,
    added: usize,
    retired: usize,
    /// The changed cases, by [`Action`].
    changed: [usize; 3],
}

pub(super) fn write(notes: &mut Notes, review: &Review) -> Result<()> {
    for (field, title) in [(SPLIT_FIELD, "Split"), (SUBSET_FIELD, "Subset")] {
        let rows = count(review, field)?;
        if rows.keys().all(Option::is_none) {
            continue;
        }
        let heads = ["Cases", "Added", "Retired", "Keep", "Regrade", "Rerun"];
        let shown = if review.base.is_some() { heads.len() } else { 1 };
        put!(notes.out, "\n## {title}s\n");
        if review.base.is_some() {
            put!(notes.out, "The last three columns count the changed cases.\n");
        }
        put!(notes.out, "| {title} | {} |", heads[..shown].join(" | "));
        put!(notes.out, "|---|{}", "--:|".repeat(shown));
        for (name, counts) in rows.iter().take(LISTED) {
            let Counts { cases, added, retired, changed: [keep, regrade, rerun] } = *counts;
            let figures = [cases, added, retired, keep, regrade, rerun].map(number);
            let cut = |name: &String| String::from_iter(name.chars().take(LONGEST));
            let name = name.as_ref().map_or("none".to_owned(), |name| cell(&code(&cut(name))));
            put!(notes.out, "| {name} | {} |", figures[..shown].join(" | "));
        }
        if rows.len() > LISTED {
            put!(notes.out, "\nAnd {} more.", number(rows.len() - LISTED));
        }
    }
    Ok(())
}

/// A retired case counts where it was, and any other where it is. Empty if no case has `field`.
fn count(review: &Review, field: &str) -> Result<BTreeMap<Option<String>, Counts>> {
    let Review { suite, old, new, diff, .. } = review;
    let mut rows = BTreeMap::<_, Counts>::new();
    // Searching for the key is far quicker than stepping from field to field.
    let key = memchr::memmem::Finder::new(&format!("\"{field}\":")).into_owned();
    let name = |line: &str| key.find(line.as_bytes()).and_then(|_| name_in(line, field));
    let names = parallel::map(&suite.cases, |case| name(&case.line));
    if names.iter().all(Option::is_none) {
        return Ok(rows);
    }
    let name_of = |id: &CaseId| new.position(id).and_then(|at| names[at].clone());
    for case in &diff.added {
        rows.entry(name_of(&case.id)).or_default().added += 1;
    }
    for case in &diff.changed {
        let action: Action = case.change.action;
        rows.entry(name_of(&case.id)).or_default().changed[action as usize] += 1;
    }
    for batch in diff.retired.chunks(BATCH) {
        for line in old.lines(batch.iter().map(|case| &case.id))?.values() {
            rows.entry(name_in(line, field)).or_default().retired += 1;
        }
    }
    names.into_iter().for_each(|name| rows.entry(name).or_default().cases += 1);
    Ok(rows)
}
