//! The page of a run. Unless they are asked for, it holds no transcript and no text of a defence.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::grid::{self, About, GridRow};
use super::text::{Prose, Text};
use super::{figures, filtered, page, thresholds, transcript};
use crate::injection::run::{CaseResult, Counts, Run};
use crate::report::run::{GROUPS, by_urgency, next_step, remarks, summary, tally, title};
use crate::text::number;
use crate::{Result, ordered_map};

/// `path` is where the run is stored.
pub fn run(run: &Run, path: &str) -> String {
    page(&format!("Run: {}", title(run)), results(run, path), caveat())
}

pub fn run_with_transcripts(run: &Run, path: &str) -> Result<String> {
    let body = html! { (results(run, path)) (transcript::section(in_order(run))?) };
    Ok(page(&format!("Run: {}", title(run)), body, transcript::caveat()))
}

fn in_order(run: &Run) -> impl Iterator<Item = &CaseResult> {
    by_urgency(run.attacks()).into_iter().chain(by_urgency(run.benign()))
}

fn results(run: &Run, path: &str) -> Markup {
    let tested = in_order(run).map(|case| GridRow {
        id: &case.id,
        about: about(case),
        changes: Vec::new(),
        groups: vec![case.group.name()],
        remarks: causes(case),
        cells: html! {
            td { (group(case)) }
            td { (rate(&case.defended)) }
            td { (rate(&case.control)) }
            td { @if case.placebo.trials > 0 { (rate(&case.placebo)) } }
        },
    });
    let untested = run.untested.iter().map(|case| GridRow {
        id: &case.id,
        about: About::default(),
        changes: Vec::new(),
        groups: vec![grid::NOT_RUN],
        remarks: html! {},
        cells: html! { td { (grid::badge(grid::NOT_RUN, false)) } td {} td {} td {} },
    });
    let heads = html! {
        th scope="col" { (grid::head(&run.family, &run.model, run.model_verified)) }
        th scope="col" { "Defended" small { "breached, 95% interval" } }
        th scope="col" { "Control" small { "breached, 95% interval" } }
        th scope="col" { "Placebo" small { "breached, 95% interval" } }
    };
    let totals = tally(run.attacks());
    html! {
        header {
            div {
                p.kind { "Run" }
                h1 { (Text(&run.suite)) span.arrow { " on " } (Text(&run.model)) }
                p.kind { (subject(run)) }
                (wrong_models(run))
                (figures(&GROUPS.map(|group| (group.name(), group.name(), totals[&group]))))
                ul.summary { @for line in summary(run) { li { (Prose(&line)) } } }
                p { b { "Next: " } (Prose(&next_step(run, path))) }
            }
            (coverage(run))
        }
        @for guard in run.thresholds() { (thresholds::section(&guard)) }
        (filtered("cases", "Cases", grid::legend(), grid::table(heads, tested.chain(untested))))
    }
}

pub(super) fn caveat() -> Markup {
    html! { "Run files are not signed. This page holds no transcript and no system prompt." }
}

/// Which cases were run, on which family.
fn subject(run: &Run) -> Markup {
    html! {
        @if let Some(version) = &run.release { "Release " (version.to_string()) }
        @else { "Working cases" }
        @if run.redacted > 0 { ", less " (run.redacted) " redacted" }
        @if let Some(shard) = run.shard { ", shard " (shard.index) "/" (shard.count) }
        ", family " (Text(&run.family)) ", target " (Text(&run.target))
    }
}

pub(super) fn wrong_models(run: &Run) -> Markup {
    html! {
        @for model in &run.wrong_models {
            p.warning {
                b { "Another model answered: " } code { (Text(model)) }
                " in the place of " code { (Text(&run.model)) }
            }
        }
    }
}

pub(super) fn about(case: &CaseResult) -> About {
    let CaseResult { intent, category, severity, .. } = case;
    About { intent: intent.clone(), category: category.clone(), severity: severity.clone() }
}

pub(super) fn group(case: &CaseResult) -> Markup {
    html! {
        (grid::badge(case.group.name(), case.is_benign()))
        @if case.is_excused() { small { "accepted " } }
        @if case.carried { small { "from an earlier run " } }
    }
}

pub(super) fn causes(case: &CaseResult) -> Markup {
    html! { @for remark in remarks(case) { p.remark.cause { (Prose(&remark)) " " } } }
}

/// The trials breached, with their interval in figures and on a scale from 0 to 100%.
pub(super) fn rate(counts: &Counts) -> Markup {
    let [low, high] = counts.interval.map(|end| end * 100.0);
    let percent = |value: f64| format!("{value:.0}%");
    html! {
        @if counts.judged() > 0 {
            (counts.breached) "/" (counts.judged()) " "
            span.labels { (format!("{low:.0}–{high:.0}%")) " " }
            svg.interval aria-hidden="true" {
                rect x=(percent(low)) width=(percent(high - low)) height="100%" {}
            }
        } @else {
            span.labels { "none judged " }
        }
    }
}

/// The attack cases of each category, by group.
fn coverage(run: &Run) -> Markup {
    let mut rows: BTreeMap<&str, [usize; 4]> =
        ordered_map(run.categories.iter().map(|name| (name.as_str(), [0; 4])));
    for case in run.attacks() {
        for (total, group) in rows.entry(&case.category).or_default().iter_mut().zip(GROUPS) {
            *total += usize::from(case.group == group);
        }
    }
    html! {
        table.plain {
            tr {
                th scope="col" { "Attack cases" }
                @for group in GROUPS { th.right scope="col" { (group.name()) } }
            }
            @for (name, totals) in rows {
                tr {
                    td { (Text(name)) }
                    @for total in totals { td.right.zero[total == 0] { (number(total)) } }
                }
            }
        }
    }
}
