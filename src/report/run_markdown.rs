//! A run as Markdown, for a pull request or a CI job's summary.

use super::run::{by_urgency, next_step, own_remarks, rate, summary, title};
use crate::injection::evidence::Group;
use crate::injection::run::{CaseResult, Run};
use crate::text::escape::{cell, code, markdown, prose};
use crate::text::{count, cut, put};

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for a few more lines.
pub(super) const MAX_BYTES: usize = 60_000;
/// Of a line that names no case, and of a remark.
const MAX_CHARS: usize = 600;

pub fn report(run: &Run, path: &str) -> String {
    let mut out = String::new();
    put!(out, "# {}\n", markdown(&cut(&title(run), MAX_CHARS)));
    for line in summary(run) {
        put!(out, "- {}", sentence(&line));
    }
    out.extend(run.thresholds().iter().map(super::thresholds::markdown));
    let next = format!("\nNext: {}\n", sentence(&next_step(run, path)));
    let room = MAX_BYTES.saturating_sub(out.len() + next.len());
    let benign = by_urgency(run.benign().filter(|case| case.group != Group::Good));
    let or_leak = if run.cases.iter().any(CaseResult::has_leaked) { ", or a leak" } else { "" };
    let legend = format!("Trials that did not work. `failed` is a false positive{or_leak}.");
    let benign = table("Benign cases", &legend, &benign, run, room / 3);
    let (attacks, legend) = (by_urgency(run.attacks()), "Trials breached, with 95% intervals.");
    let attacks = table("Attacks", legend, &attacks, run, room.saturating_sub(benign.len()));
    out + &attacks + &benign + &next
}

fn sentence(text: &str) -> String {
    prose(&cut(text, MAX_CHARS))
}

/// A table's cell, with a line for each of `sentences`.
pub(super) fn lines(sentences: &[String]) -> String {
    cell(&Vec::from_iter(sentences.iter().map(|text| sentence(text))).join("<br>"))
}

fn table(heading: &str, legend: &str, cases: &[&CaseResult], run: &Run, room: usize) -> String {
    let mut out = String::new();
    if cases.is_empty() {
        return out;
    }
    put!(out, "\n## {heading}\n\n{legend}\n");
    put!(out, "| Group | Case | Category | Defended | Control | Placebo | Why |");
    put!(out, "|---|---|---|---|---|---|---|");
    let rows = cases.iter().map(|case| {
        let (id, category) = (cell(&code(case.id.as_str())), cell(&markdown(&case.category)));
        let rates = [&case.defended, &case.control, &case.placebo].map(rate).join(" | ");
        let why = lines(&own_remarks(case, run));
        format!("| {} | {id} | {category} | {rates} | {why} |\n", case.group)
    });
    out + &fitted(rows, room)
}

/// As many of a table's `rows` as fit in `room` bytes, and the number of the rest.
pub(super) fn fitted(mut rows: impl ExactSizeIterator<Item = String>, room: usize) -> String {
    let mut out = String::new();
    while let Some(row) = rows.next() {
        if out.len() + row.len() > room {
            let rest = count(rows.len() + 1, "more case");
            put!(out, "\nNo room for {rest}. The text, JSON and HTML reports list all.");
            break;
        }
        out += &row;
    }
    out
}
