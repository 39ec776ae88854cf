//! Findings, for a terminal and for programs.

use std::collections::BTreeMap;

use serde_json::json;

use super::style::{BAD, BOLD, HINT};
use crate::Finding;
use crate::text::escape::{self, visible};
use crate::text::{count, number, put};

/// A cause or a help is cut after this many characters, since it may quote a whole case.
const LONGEST: usize = 600;
/// Of one rule, only so many findings are shown. A renumbering has one for each case.
const MOST_OF_A_RULE: usize = 20;

pub fn text(findings: &[Finding]) -> String {
    let (mut out, mut seen) = (String::new(), BTreeMap::<_, usize>::new());
    for finding in findings {
        if *seen.entry(finding.rule).and_modify(|n| *n += 1).or_insert(1) > MOST_OF_A_RULE {
            continue;
        }
        let (rule, cause) = (finding.rule, one_line(&finding.cause));
        put!(out, "{BAD}error[{rule}]{BAD:#}: {BOLD}{cause}{BOLD:#}");
        if let Some(place) = place(finding) {
            put!(out, "  {HINT}-->{HINT:#} {}", visible(&place));
        }
        for place in &finding.also {
            put!(out, "  {HINT}and{HINT:#} {}:{}", visible(&place.file), place.line);
        }
        put!(out, "  {HINT}help{HINT:#}: {}", one_line(&finding.help));
    }
    for (rule, all) in seen.into_iter().filter(|(_, all)| *all > MOST_OF_A_RULE) {
        let more = number(all - MOST_OF_A_RULE);
        put!(
            out,
            "{BAD}error[{rule}]{BAD:#}: {more} more, which a command lists if it gets `--format json`"
        );
    }
    if findings.len() > 1 {
        put!(out, "{}", count(findings.len(), "finding"));
    }
    out
}

pub fn json(findings: &[Finding]) -> String {
    escape::json(&json!({ "ok": findings.is_empty(), "findings": findings }))
}

/// `file:line`, or the file alone. Not escaped.
pub(super) fn place(finding: &Finding) -> Option<String> {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    finding.file.as_ref().map(|file| format!("{file}{line}"))
}

/// Keeps both ends: a message puts the text that it quotes in the middle.
fn one_line(text: &str) -> String {
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    if starts.len() <= LONGEST {
        return visible(text).into_owned();
    }
    let (head, tail) = (&text[..starts[LONGEST / 2]], &text[starts[starts.len() - LONGEST / 2]..]);
    format!("{} … {}", visible(head), visible(tail))
}
