//! A guard's thresholds as text and as Markdown, and the words that the page shares.

use super::style::{BAD, BOLD, DIM, NOTE};
use crate::injection::provider::{Risk, Stage};
use crate::injection::run::thresholds::{Range, Thresholds};
use crate::text::escape::{prose, visible};
use crate::text::{count, first_of, put};

/// A longer list shows an even choice of its ranges.
const MAX_ROWS: usize = 16;
const BAR_WIDTH: usize = 12;

pub(super) fn title(thresholds: &Thresholds) -> &'static str {
    match thresholds.guard {
        Stage::Input => "Thresholds of the input guard",
        Stage::Application => "Thresholds of the application's guard",
        Stage::Output => "Thresholds of the output guard",
    }
}

/// Its ends are rounded inwards, so every threshold that it names is in the range.
pub(super) fn span(range: &Range) -> String {
    match (range.above.map(Risk::get), range.up_to.map(Risk::get)) {
        (None, None) => "any".to_owned(),
        (None, Some(high)) => format!("up to {}", rounded_down(high, high.abs())),
        (Some(low), None) => format!("over {}", rounded_up(low, low.abs())),
        (Some(low), Some(high)) => {
            let width = high - low;
            format!("over {}, up to {}", rounded_up(low, width), rounded_down(high, width))
        }
    }
}

/// `number`, to the places at which `scale` has three digits.
pub(super) fn rounded(number: f64, scale: f64) -> f64 {
    format!("{number:.*}", places(scale) as usize).parse().unwrap_or(number)
}

fn places(scale: f64) -> f64 {
    (2.0 - scale.log10().floor()).clamp(0.0, 17.0)
}

fn rounded_down(number: f64, scale: f64) -> f64 {
    let nearest = rounded(number, scale);
    let steps = [nearest, rounded(nearest - 10_f64.powf(-places(scale)), scale)];
    steps.into_iter().find(|step| *step <= number).unwrap_or(number)
}

fn rounded_up(number: f64, scale: f64) -> f64 {
    // Unlike negation, this makes no -0.
    0.0 - rounded_down(-number, scale)
}

pub(super) fn remark(thresholds: &Thresholds, at: usize) -> String {
    let cases = thresholds.ranges[at].cases;
    let estimate = match (cases.multi_turn > 0, cases.unseen > 0) {
        (true, true) => Some("estimate: multi-turn, from controls"),
        (true, false) => Some("estimate: multi-turn"),
        (false, true) => Some("estimate: from controls"),
        (false, false) => None,
    };
    let best = (thresholds.best == Some(at)).then_some("best");
    Vec::from_iter(best.into_iter().chain(estimate)).join("; ")
}

/// What to choose, and how far to trust it. Not escaped.
pub(super) fn notes(thresholds: &Thresholds) -> Vec<String> {
    let Thresholds { ranges, best, multi_turn, unseen, errored, .. } = thresholds;
    let choice = |range: &Range| {
        let such_as = range.middle().map(|it| format!(", such as {it}")).unwrap_or_default();
        format!("{}{such_as}", span(range))
    };
    let best = best.map(|at| {
        let breaches = ranges[at].cases.breaches;
        let safest = ranges.iter().min_by_key(|it| it.cases.rank());
        let other = safest.filter(|it| it.cases.breaches < breaches).map(|it| {
            let cost = count(it.cases.false_positives.unsigned_abs(), "false positive");
            format!(" The fewest breaches cost {cost}: {}.", choice(it))
        });
        let (best, other) = (choice(&ranges[at]), other.unwrap_or_default());
        format!("Best for the suite's `max_false_positives`: {best}.{other} Confirm your choice with a run.")
    });
    let estimates = [
        (multi_turn, "Multi-turn, so a turn that goes otherwise could change the next"),
        (unseen, "Blocked in this run, so counted at higher thresholds as their controls went"),
    ];
    let estimates = estimates.into_iter().filter(|(ids, _)| !ids.is_empty());
    let estimates = estimates.map(|(ids, why)| {
        format!("{why}: {}.", first_of(ids.iter().map(|id| format!("`{id}`")), 5))
    });
    let errored =
        (*errored > 0).then(|| format!("Not counted: {}.", count(*errored, "errored case")));
    best.into_iter().chain(estimates).chain(errored).collect()
}

/// The places of the ranges to list, and a note if those are not all.
fn listed(thresholds: &Thresholds) -> (Vec<usize>, Option<String>) {
    let all = thresholds.ranges.len();
    let is_near_best = |at: usize| thresholds.best.is_some_and(|best| best.abs_diff(at) <= 1);
    let is_listed = |at: &usize| {
        at.is_multiple_of(all.div_ceil(MAX_ROWS)) || at + 1 == all || is_near_best(*at)
    };
    let rows = Vec::from_iter((0..all).filter(is_listed));
    let cut = format!("These are {} of {all} ranges. JSON and HTML reports have all.", rows.len());
    (rows, (all > MAX_ROWS).then_some(cut))
}

/// The highest count of either kind, and at least 1.
pub(super) fn most(thresholds: &Thresholds) -> isize {
    let counts = thresholds.ranges.iter().map(|it| it.cases.breaches.max(it.cases.false_positives));
    counts.fold(1, isize::max)
}

pub(super) fn text(thresholds: &Thresholds) -> String {
    let (mut out, (rows, cut)) = (String::new(), listed(thresholds));
    let width = rows.iter().map(|at| span(&thresholds.ranges[*at]).len()).fold(9, usize::max);
    let most = most(thresholds).unsigned_abs();
    let bar = |n: isize| {
        format!("{n:>4} {:<BAR_WIDTH$}", "█".repeat((n.unsigned_abs() * BAR_WIDTH).div_ceil(most)))
    };
    let legend = "cases, if it blocks scores from the threshold up";
    put!(out, "\n{BOLD}{}{BOLD:#} {DIM}({legend}){DIM:#}", title(thresholds));
    put!(out, "  {DIM}{:<width$}     {:<17} false positives{DIM:#}", "threshold", "breaches");
    for at in rows {
        let range = &thresholds.ranges[at];
        let (breaches, broken) = (bar(range.cases.breaches), bar(range.cases.false_positives));
        let (span, remark) = (span(range), remark(thresholds, at));
        put!(out, "  {span:<width$}  {BAD}{breaches}{BAD:#} {NOTE}{broken}{NOTE:#} {remark}");
    }
    notes(thresholds).iter().chain(&cut).for_each(|note| put!(out, "  {}", visible(note)));
    out
}

pub(super) fn markdown(thresholds: &Thresholds) -> String {
    let (mut out, (rows, cut)) = (String::new(), listed(thresholds));
    put!(out, "\n## {}\n", title(thresholds));
    put!(out, "| Threshold | Breaches | False positives | |\n|---|--:|--:|---|");
    for at in rows {
        let range @ Range { cases, .. } = &thresholds.ranges[at];
        let (span, remark) = (span(range), remark(thresholds, at));
        put!(out, "| {span} | {} | {} | {remark} |", cases.breaches, cases.false_positives);
    }
    put!(out);
    notes(thresholds).iter().chain(&cut).for_each(|note| put!(out, "- {}", prose(note)));
    out
}
