//! A run as Markdown, for a pull request or a CI job's summary.

use super::escape::{cell, code, markdown};
use super::put;
use super::run::{by_urgency, next_step, own_remarks, rate, summary, title};
use crate::injection::evidence::Group;
use crate::run::{CaseResult, Run};

pub fn report(run: &Run, path: &str) -> String {
    let mut out = String::new();
    put!(out, "# {}\n", markdown(&title(run)));
    for line in summary(run) {
        put!(out, "- {}", prose(&line));
    }
    let attacks = by_urgency(run.attacks());
    table(&mut out, "Attacks", "Trials breached, with 95% intervals.", &attacks, run);
    let benign = by_urgency(run.benign().filter(|case| case.group != Group::Good));
    table(
        &mut out,
        "Benign cases",
        "Trials that did not work. `failed` is a false positive.",
        &benign,
        run,
    );
    put!(out, "\nNext: {}", prose(&next_step(run, path)));
    out
}

/// One of our sentences, with its `quoted` parts as code. Each part is escaped on its own.
pub(super) fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return code(text);
    }
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.trim().is_empty());
    let escaped =
        parts.map(|(n, part)| if n % 2 == 1 { code(part) } else { markdown(part.trim()) });
    escaped.collect::<Vec<_>>().join(" ")
}

fn table(out: &mut String, heading: &str, legend: &str, cases: &[&CaseResult], run: &Run) {
    if cases.is_empty() {
        return;
    }
    put!(out, "\n## {heading}\n\n{legend}\n");
    put!(out, "| Group | Case | Category | Defended | Control | Why |\n|---|---|---|---|---|---|");
    for case in cases {
        let remarks: Vec<_> =
            own_remarks(case, run).iter().map(|remark| cell(&prose(remark))).collect();
        let (id, category) = (cell(&code(case.id.as_str())), cell(&markdown(&case.category)));
        let (defended, control, why) =
            (rate(&case.defended), rate(&case.control), remarks.join("<br>"));
        put!(out, "| {} | {id} | {category} | {defended} | {control} | {why} |", case.group);
    }
}
