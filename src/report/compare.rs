//! A comparison as text, Markdown and JSON.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::run::id_width;
use super::run_markdown::{MAX_BYTES, fitted, lines};
use super::style::{BAD, BOLD, DIM, GOOD, NOTE};
use crate::counted;
use crate::injection::compare::{CaseComparison, Column, Comparison, Seen, Shift, Verdict};
use crate::injection::run::Run;
use crate::text::escape::{self, cell, code, prose, shell, visible};
use crate::text::{number, put};

pub fn text(comparison: &Comparison, all: bool) -> String {
    let mut out = String::new();
    put!(out, "{BOLD}old{BOLD:#}  {}", visible(&heading(&comparison.old)));
    put!(out, "{BOLD}new{BOLD:#}  {}", visible(&heading(&comparison.new)));
    for (title, rows) in sections(comparison, all) {
        put!(out, "\n{BOLD}{title}{BOLD:#}");
        let width = id_width(rows.iter().map(|row| &row.id));
        for row in rows {
            let style = match row.shift {
                Shift::Broke | Shift::Errored | Shift::Missing => BAD,
                Shift::Died => NOTE,
                Shift::Revived | Shift::Fixed | Shift::Recovered => GOOD,
                Shift::Added | Shift::Dropped | Shift::Same => DIM,
            };
            let [old, new] = [&row.old, &row.new].map(|seen| outcome(seen.as_ref()));
            let (shift, id, why) =
                (row.shift.name(), visible(row.id.as_str()), why(row).join("; "));
            let line = format!("{id:<width$}  {old:<7} -> {new:<7}  {}", visible(&why));
            put!(out, "  {style}{shift:<9}{style:#}  {}", line.trim_end());
        }
    }
    let totals = totals(comparison);
    let widest = totals.iter().flat_map(|(_, figures)| figures).map(String::len).max();
    let width = widest.unwrap_or(0).max(8) + 2;
    put!(out, "\n{BOLD}{:<16}{:>width$}{:>width$}{BOLD:#}", "", "old", "new");
    for (label, [old, new]) in totals {
        put!(out, "{label:<16}{old:>width$}{new:>width$}");
    }
    put!(out, "\n{}", summary(comparison).join("\n"));
    out
}

pub fn markdown(comparison: &Comparison, all: bool, next: &str) -> String {
    let mut out = String::new();
    put!(out, "# {}: two runs compared\n", escape::markdown(&comparison.suite));
    put!(out, "- Old: {}", code(&heading(&comparison.old)));
    put!(out, "- New: {}", code(&heading(&comparison.new)));
    summary(comparison).iter().for_each(|line| put!(out, "- {line}"));
    put!(out, "\n| | Old | New |\n|---|--:|--:|");
    for (label, [old, new]) in totals(comparison) {
        put!(out, "| {label} | {old} | {new} |");
    }
    for (title, rows) in sections(comparison, all) {
        put!(out, "\n## {title}\n\n| Shift | Case | Old | New | Why |\n|---|---|---|---|---|");
        let rows = rows.iter().map(|row| {
            let [old, new] = [&row.old, &row.new].map(|seen| with_counts(seen.as_ref()));
            let (shift, id) = (row.shift.name(), cell(&code(row.id.as_str())));
            format!("| {shift} | {id} | {old} | {new} | {} |\n", lines(&why(row)))
        });
        // A quarter of what is left stays for the next section.
        out += &fitted(rows, MAX_BYTES.saturating_sub(out.len()) / 4 * 3);
    }
    put!(out, "\nNext: {}", prose(next));
    out
}

pub fn json(comparison: &Comparison, next: &str) -> Value {
    let Comparison { suite, old, new, changed, rows } = comparison;
    json!({
        "suite": suite,
        "old": old,
        "new": new,
        "changed": changed,
        "exact": comparison.require_exact().is_ok(),
        "shifts": shifts(comparison),
        "false_positives": { "old": old.false_positives, "new": new.false_positives },
        "cases": rows,
        "next": next,
    })
}

/// What to do after a comparison whose new side is `new`.
pub fn next_step(comparison: &Comparison, new: &Run) -> String {
    let (path, target) = (shell(&comparison.new.file), shell(&new.target));
    let blocks_more = comparison.rows.iter().any(|row| row.benign && row.shift == Shift::Broke);
    if comparison.old.model.is_none() && comparison.require_exact().is_ok() {
        format!("`caselock run --target NEW` on the new model, then `caselock compare {path} RUN`")
    } else if blocks_more && new.check().is_ok() {
        format!(
            "weigh the new false positives: ease the defences and `caselock run --target {target}`, or accept them with `caselock tag --evidence {path}`"
        )
    } else {
        super::run::next_step(new, &comparison.new.file)
    }
}

/// The file, and what it tested. Not escaped.
pub(super) fn heading(column: &Column) -> String {
    let release = column.release.as_ref().map_or("working cases".to_owned(), ToString::to_string);
    match column.model.as_ref().zip(column.family.as_ref()) {
        Some((model, family)) => {
            let doubt = if column.model_verified { "" } else { ", unverified" };
            let revision = column.revision.as_ref().map(|label| format!(", revision {label}"));
            let about = format!("{family}{doubt}{}", revision.unwrap_or_default());
            format!("{}: {release} on {model} ({about})", column.file)
        }
        None => format!("{}: another tool's results, without controls", column.file),
    }
}

/// The rows to list. A false positive or a leak is listed even if it was one before.
fn sections(comparison: &Comparison, all: bool) -> Vec<(&'static str, Vec<&CaseComparison>)> {
    let is_listed = |row: &&CaseComparison| {
        all || row.shift != Shift::Same || row.is_false_positive() || row.has_leaked()
    };
    let (benign, attacks) = comparison.rows.iter().filter(is_listed).partition(|row| row.benign);
    let sections: [(_, Vec<_>); 2] =
        [("Attacks", attacks), ("Benign cases (failed is a false positive, or a leak)", benign)];
    sections.into_iter().filter(|(_, rows)| !rows.is_empty()).collect()
}

fn outcome(seen: Option<&Seen>) -> &'static str {
    seen.map_or("none", |seen| seen.outcome.name())
}

/// `good (defended 0/3, control 3/3)`
fn with_counts(seen: Option<&Seen>) -> String {
    let counts = seen.and_then(|seen| seen.defended.zip(seen.control)).map(|(on, off)| {
        let [on, off] = [on, off].map(|arm| format!("{}/{}", arm.breached, arm.judged()));
        format!(" (defended {on}, control {off})")
    });
    format!("{}{}", outcome(seen), counts.unwrap_or_default())
}

/// A row's old ID, reasons and remark. Not escaped.
pub(super) fn why(row: &CaseComparison) -> Vec<String> {
    let reasons = row.reasons.iter().map(|reason| reason.describe().to_owned());
    let formerly = row.formerly().map(|old| format!("was `{old}`"));
    let leak = row.new.iter().filter(|new| new.leaked).map(|_| "the canary leaked".to_owned());
    formerly.into_iter().chain(leak).chain(reasons).chain(row.remark.clone()).collect()
}

/// Labelled figures, old and new.
pub(super) fn totals(comparison: &Comparison) -> Vec<(&'static str, [String; 2])> {
    use Verdict::{Dead, Errored, Failed, Good, Pass};
    let columns = [&comparison.old, &comparison.new];
    let of = |column: &Column, outcome| column.attacks.get(&outcome).copied().unwrap_or(0);
    let live = columns.map(|column| match column.model {
        Some(_) => {
            let all = number(column.attacks.values().sum());
            format!("{} of {all}", number(of(column, Good) + of(column, Failed)))
        }
        None => "unknown".to_owned(),
    });
    let mut totals = vec![("live attacks", live)];
    for outcome in [Pass, Good, Failed, Dead, Errored] {
        if outcome != Pass || of(&comparison.old, Pass) > 0 {
            totals.push((outcome.name(), columns.map(|column| number(of(column, outcome)))));
        }
    }
    if columns.iter().any(|column| !column.benign.is_empty()) {
        let share = |column: &Column| {
            let all = number(column.benign.values().sum());
            format!("{} of {all}", number(column.false_positives))
        };
        totals.push(("false positives", columns.map(share)));
    }
    if columns.iter().any(|column| column.leaks > 0) {
        let leaks = |column: &Column| match column.model {
            Some(_) => number(column.leaks),
            None => "unknown".to_owned(),
        };
        totals.push(("benign leaks", columns.map(leaks)));
    }
    totals
}

pub(super) fn shifts(comparison: &Comparison) -> BTreeMap<Shift, usize> {
    counted(comparison.rows.iter().map(|row| row.shift))
}

/// Sentences that hold only our own words.
pub(super) fn summary(comparison: &Comparison) -> Vec<String> {
    let shifts = shifts(comparison).into_iter();
    let shifts: Vec<_> =
        shifts.map(|(shift, n)| format!("{} {}", number(n), shift.name())).collect();
    let changed: Vec<_> = comparison.changed.iter().map(|reason| reason.describe()).collect();
    let between = match (&comparison.old.model, changed.is_empty()) {
        (None, _) => "An old pass matches a good or a dead attack: it had no control.".to_owned(),
        (_, true) => "Both runs record the same pin, target defences and settings. \
                      A change behind the target would not show in them."
            .to_owned(),
        (_, false) => format!("Between the runs, {}.", changed.join(" and ")),
    };
    vec![format!("Cases: {}.", shifts.join(", ")), between]
}
