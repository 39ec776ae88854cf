//! The page of an audit: what it means for scores, a chart, and each revision on a time line.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::text::{Prose, Text};
use super::{figures, page};
use crate::Finding;
use crate::change::Action;
use crate::report::audit::{extent, skipped, verdict};
use crate::report::findings::place;
use crate::scores::audit::{Audit, AuditStep, ChangeCounts, Part};
use crate::source::paths;
use crate::text::escape::visible;
use crate::text::{count, excerpt, first_of, number};

/// A rule's findings at one revision: those in view, and without `--all` those behind a fold.
const IN_VIEW: usize = 3;
const FOLDED: usize = 200;
/// With more columns than this, the chart labels only its ends.
const LABELLED: usize = 12;
/// With more than this, they have no room for their figures.
const COUNTED: usize = 40;

pub fn audit(audit: &Audit, all: bool) -> String {
    let is_shown = |step: &&AuditStep| all || !(audit.by_commit && step.has_nothing_new());
    let steps = Vec::from_iter(audit.steps.iter().filter(is_shown));
    let idle = audit.steps.len() - steps.len();
    let body = html! {
        header {
            div {
                p.kind { "Audit of " (extent(audit)) }
                h1 { (Text(&audit.name)) }
                p.verdict { (Prose(&verdict(audit).join(" "))) }
                (headline(audit))
            }
        }
        (chart(&steps))
        h2 { "Time line" }
        @if let Some(skipped) = skipped(audit) { p.remark { (Prose(&skipped)) } }
        @if idle > 0 { p.remark { "Left out: " (count(idle, "commit")) " with no new change or finding." } }
        ol.timeline { @for (at, step) in steps.iter().enumerate() { (entry(at, step, all)) } }
        @if let Some(settings) = &audit.proposed_settings {
            h2 { "Settings, guessed as by " code { "caselock init" } }
            div.quoted { pre { @for line in settings.lines() { (Text(line)) "\n" } } }
            @for doubt in &audit.doubts { p.remark { b { "Doubt: " } (Prose(doubt)) } }
        }
    };
    let caveat = html! { "It holds IDs, the names of fields and files, and commits' subjects." };
    page(&format!("Audit: {}", audit.name), body, caveat)
}

fn headline(audit: &Audit) -> Markup {
    let mut all = vec![("failed", "findings", audit.findings().count())];
    if let Some(overall) = &audit.overall {
        // Those to keep are among those that hold.
        let others = |part: &&Part| part.count > 0 && part.name != Action::Keep.name();
        all.push(("good", "hold", overall.counts.holding()));
        let parts = overall.counts.parts.iter().filter(others);
        all.extend(parts.map(|part| (part.name, part.name, part.count)));
    }
    figures(&all)
}

/// What a step did, and to how many cases.
fn parts(step: &AuditStep) -> impl Iterator<Item = (&'static str, usize)> {
    let all = step.change().into_iter().flat_map(|counts| &counts.parts);
    all.filter(|part| part.count > 0).map(|part| (part.name, part.count))
}

/// A column for each revision, as high as the number of cases that it touched.
fn chart(steps: &[&AuditStep]) -> Markup {
    let total = |step: &AuditStep| parts(step).map(|(_, n)| n).sum::<usize>();
    let most = steps.iter().map(|step| total(step)).max().unwrap_or(0);
    let ([first, _, .., last], 1..) = (steps, most) else { return html! {} };
    let is_dense = steps.len() > LABELLED;
    // Each part's name, top and height in percent. One case in thousands must still show.
    let stack = |step: &AuditStep| {
        let mut top = 100.0;
        Vec::from_iter(parts(step).map(|(part, n)| {
            let height = (82.0 * n as f64 / most as f64).max(1.0);
            top -= height;
            (part, top, height)
        }))
    };
    let percent = |value: f64| format!("{value:.1}%");
    let is_drawn = |part: &&str| steps.iter().any(|step| parts(step).any(|it| it.0 == *part));
    let any_parts = steps.iter().filter_map(|step| step.change()).take(1).flat_map(|it| &it.parts);
    html! {
        // The time line says the same to a screen reader.
        figure.chart.revisions.dense[is_dense] aria-hidden="true" {
            figcaption.legend {
                span { "Cases touched at each step, up to " (number(most)) }
                @for part in any_parts.map(|part| part.name).filter(is_drawn) {
                    span { svg.swatch { rect class=(part) width="100%" height="100%" {} } " " (part) }
                }
                @if steps.iter().any(|step| !step.findings.is_empty()) {
                    span.sign.failed { "findings" }
                }
            }
            div.stacks {
                @for (at, step) in steps.iter().enumerate() {
                    @let stack = stack(step);
                    a href={ "#revision-" (at) } tabindex="-1" title={ (visible(&step.new)) ", " (step.date) } {
                        svg {
                            @for (part, top, height) in &stack {
                                rect class=(part) x="10%" width="80%" y=(percent(*top)) height=(percent(*height)) {}
                            }
                            @if let Some((_, top, _)) = stack.last().filter(|_| steps.len() <= COUNTED) {
                                text x="50%" y=(percent(*top)) dy="-4" { (number(total(step))) }
                            }
                        }
                        b { @if !step.findings.is_empty() { "✕" } }
                        @if !is_dense { span { (Text(&step.new)) } small { (step.date) } }
                    }
                }
            }
            @if is_dense { p.ends { span { (first.date) } span { (last.date) } } }
        }
    }
}

fn entry(at: usize, step: &AuditStep, all: bool) -> Markup {
    html! {
        li #{ "revision-" (at) } .flawed[!step.findings.is_empty()] {
            time { (step.date) }
            div {
                div.head {
                    p { span.id { (Text(&step.new)) } " " (Text(&excerpt(&step.subject))) }
                    p.counts {
                        @for (part, n) in parts(step) {
                            span class={ "badge sign " (part) } { (number(n)) " " (part) } " "
                        }
                        @match &step.counts {
                            None => span.badge.sign.failed { "cannot be read" },
                            Some(counts) => span.labels { (count(counts.cases, "case")) },
                        }
                        @if let Some(needs) = step.needs() {
                            " " span.labels {
                                "needs " b { (needs) }
                                @if let Some(claimed) = step.claimed_bump { ", claims " b { (claimed) } }
                            }
                        }
                    }
                }
                @if let Some(counts) = step.change() { (details(counts)) }
                @for group in step.findings_by_rule() { (findings(&group, all)) }
            }
        }
    }
}

fn findings(group: &[&Finding], all: bool) -> Markup {
    let line = |finding: &Finding| {
        let place = place(finding).unwrap_or_default();
        html! {
            p {
                (Prose(&excerpt(&finding.cause))) " "
                span.labels title=(visible(&place)) { (Text(paths::name(&place))) }
            }
        }
    };
    let (in_view, rest) = group.split_at(group.len().min(IN_VIEW));
    let folded = &rest[..rest.len().min(if all { usize::MAX } else { FOLDED })];
    html! {
        div.finding {
            b.sign.failed { (group[0].rule) }
            div {
                @for finding in in_view { (line(finding)) }
                @if !rest.is_empty() {
                    details {
                        summary { (number(rest.len())) " more" }
                        @for finding in folded { (line(finding)) }
                        @if folded.len() < rest.len() { p { code { "--all" } " shows the rest." } }
                    }
                }
            }
        }
    }
}

/// What changed, with the IDs behind a fold.
fn details(counts: &ChangeCounts) -> Markup {
    let mut fields = Vec::from_iter(&counts.fields);
    fields.sort_by_key(|(_, n)| Reverse(**n));
    let fields = fields.into_iter().map(|(name, n)| (format!("`{name}`"), *n));
    let others = [("files", counts.with_changed_files), ("the ID alone", counts.moved)];
    let what = others.map(|(name, n)| (name.to_owned(), n)).into_iter().chain(fields);
    let what = what.filter(|(_, n)| *n > 0).map(|(name, n)| format!("{name} in {}", number(n)));
    let what = first_of(Vec::from_iter(what), 4);
    let lists = Vec::from_iter(counts.parts.iter().filter(|part| part.count > 0));
    html! {
        @if !lists.is_empty() {
            details.remark {
                summary {
                    @if what.is_empty() {
                        @for Part { name: part, examples: ids, .. } in &lists {
                            (part) " " code { (Text(&first_of(ids.iter().take(3), 3))) } @if ids.len() > 3 { " …" } " "
                        }
                    } @else { "Changed: " (Prose(&what)) }
                }
                @for Part { name: part, count: n, examples: ids } in lists {
                    p {
                        span class={ "sign " (part) } { (part) } " "
                        span.path { (Text(&first_of(ids, ids.len()))) }
                        @if *n > ids.len() { "and " (number(n - ids.len())) " more" }
                    }
                }
            }
        }
    }
}
