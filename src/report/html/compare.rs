//! The page of two runs, case by case. It holds no transcript, and no text of a defence.

use maud::{Markup, html};

use super::grid::{self, About};
use super::run::{about, causes, caveat, wrong_models};
use super::text::{Prose, Text};
use super::{figures, filtered, page};
use crate::injection::compare::{
    Baseline, CaseComparison, Column, Comparison, Seen, Shift, Verdict,
};
use crate::injection::run::Run;
use crate::report::compare::{heading, shifts, summary, totals, why};

/// `next` is the step that follows.
pub fn compare(comparison: &Comparison, old: &Baseline, new: &Run, next: &str) -> String {
    let old = match old {
        Baseline::Run(run) => Some(&**run),
        Baseline::ExternalResults(_) => None,
    };
    let figure = |(shift, n): (Shift, usize)| (sign(shift), shift.name(), n);
    let shifts: Vec<_> = shifts(comparison).into_iter().map(figure).collect();
    let heads = html! {
        th scope="col" { "Change" }
        th scope="col" { "Old: " (head(&comparison.old)) }
        th scope="col" { "New: " (head(&comparison.new)) }
    };
    let rows = comparison.rows.iter().map(|one| row(one, old, new));
    let legend = html! {
        (grid::legend())
        @if old.is_none() {
            span { (grid::badge(Verdict::Pass.name(), false)) "passed in the other tool" } " "
        }
        span { "Each arm's figures are its breached and its judged trials." }
    };
    let body = html! {
        header {
            div {
                p.kind { "Two runs compared" }
                h1 { (Text(&comparison.suite)) }
                p.kind { b { "Old " } (Text(&heading(&comparison.old))) }
                p.kind { b { "New " } (Text(&heading(&comparison.new))) }
                @for run in old.into_iter().chain([new]) {
                    (wrong_models(run))
                    @if let Some(cause) = &run.halted {
                        p.warning { b { "The run on " (Text(&run.model)) " stopped early: " } (Prose(cause)) }
                    }
                }
                (figures(&shifts))
                // The first line only counts the shifts.
                @for line in summary(comparison).iter().skip(1) { p { (line) } }
                p { b { "Next: " } (Prose(next)) }
            }
            table.plain {
                tr { th {} th.right scope="col" { "Old" } th.right scope="col" { "New" } }
                @for (label, [old, new]) in totals(comparison) {
                    tr { th scope="row" { (label) } td.right { (old) } td.right { (new) } }
                }
            }
        }
        (filtered("cases", "Cases", legend, grid::table(heads, rows)))
    };
    page(&format!("{}: two runs compared", comparison.suite), body, caveat())
}

fn head(column: &Column) -> Markup {
    match column.family.as_ref().zip(column.model.as_ref()) {
        Some((family, model)) => grid::head(family, model, column.model_verified),
        None => html! { "another tool" small { (Text(&column.file)) } },
    }
}

fn row<'a>(row: &'a CaseComparison, old: Option<&Run>, new: &Run) -> grid::GridRow<'a> {
    let now = new.case(&row.id);
    let case = now.or_else(|| old?.case(&row.id));
    let outcomes = [&row.old, &row.new].map(Option::as_ref);
    grid::GridRow {
        id: &row.id,
        about: case.map_or_else(About::default, about),
        changes: vec![
            row.shift.name(),
            if row.is_false_positive() { "false positive" } else { "" },
        ],
        groups: outcomes.map(|seen| seen.map_or(grid::NOT_RUN, |seen| seen.outcome.name())).into(),
        remarks: html! {
            @if row.shift != Shift::Same || row.formerly().is_some() || row.has_leaked() {
                p.remark { (Prose(&why(row).join("; "))) " " }
            }
            @if let Some(now) = now.filter(|_| row.shift != Shift::Same) { (causes(now)) }
        },
        cells: html! {
            td { span class={ "sign " (sign(row.shift)) } { (row.shift.name()) } " " }
            @for seen in outcomes { td { (outcome(seen, row.benign)) } }
        },
    }
}

fn outcome(seen: Option<&Seen>, is_benign: bool) -> Markup {
    let Some(seen) = seen else { return grid::badge(grid::NOT_RUN, is_benign) };
    html! {
        (grid::badge(seen.outcome.name(), is_benign))
        @for (arm, counts) in [("defended", seen.defended), ("control", seen.control)] {
            @if let Some(counts) = counts.filter(|counts| counts.judged() > 0) {
                small { (arm) " " (counts.breached) "/" (counts.judged()) " " }
            }
        }
    }
}

fn sign(shift: Shift) -> &'static str {
    match shift {
        Shift::Broke | Shift::Errored | Shift::Died => "worse",
        Shift::Fixed => "better",
        // These may have come back as failures.
        Shift::Revived | Shift::Recovered => "changed",
        Shift::Missing | Shift::Dropped => "retired",
        Shift::Added => "added",
        Shift::Same => "unchanged",
    }
}
