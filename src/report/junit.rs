//! A run as JUnit XML: a test suite for each category. It is red exactly when the exit status is.

use std::collections::HashSet;

use super::run::{rate, remarks, title};
use crate::grouped;
use crate::injection::evidence::Group;
use crate::injection::run::{CaseResult, Run};
use crate::text::escape::xml;
use crate::text::put;

pub fn report(run: &Run) -> String {
    let categories = grouped(run.cases.iter().map(|case| (&case.category, case)));
    let against: HashSet<_> = run.against().map(|case| &case.id).collect();
    let element = |case: &CaseResult| match case.group {
        Group::Good if !against.contains(&case.id) => None,
        Group::Good if case.could_be_luck() => Some("error"),
        Group::Errored => Some("error"),
        _ if against.contains(&case.id) => Some("failure"),
        _ => Some("skipped"),
    };
    let gaps = run.gaps();
    let of_gaps = || gaps.iter().map(|_| Some("failure"));
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    let all = counts(run.cases.iter().map(element).chain(of_gaps()));
    put!(out, r#"<testsuites name="{}" {all}>"#, xml(&title(run)));
    if !gaps.is_empty() {
        let class = xml(&run.suite);
        put!(out, r#"  <testsuite name="{class}" {}>"#, counts(of_gaps()));
        for gap in &gaps {
            let (cause, help) = (xml(&gap.cause), xml(&gap.help));
            put!(out, r#"    <testcase classname="{class}" name="{}">"#, gap.rule);
            put!(out, r#"      <failure message="{cause}">{help}</failure>"#);
            put!(out, "    </testcase>");
        }
        put!(out, "  </testsuite>");
    }
    for (category, cases) in categories {
        let class = xml(&format!("{}.{category}", run.suite));
        put!(out, r#"  <testsuite name="{class}" {}>"#, counts(cases.iter().copied().map(element)));
        for case in cases {
            let open = format!(r#"<testcase classname="{class}" name="{}""#, xml(case.id.as_str()));
            if element(case).is_none() && remarks(case).is_empty() {
                put!(out, "    {open}/>");
                continue;
            }
            let label = if case.is_false_positive() { "false positive" } else { case.group.name() };
            let rates =
                format!("defended {}, control {}", rate(&case.defended), rate(&case.control));
            let lines = [case.intent.clone()].into_iter().chain(remarks(case));
            let body = lines.map(|line| xml(&line)).collect::<Vec<_>>().join("\n");
            put!(out, "    {open}>");
            match element(case) {
                Some(element) => {
                    put!(out, r#"      <{element} message="{label}: {rates}">{body}</{element}>"#);
                }
                None => put!(out, "      <system-out>{label}: {rates}\n{body}</system-out>"),
            }
            put!(out, "    </testcase>");
        }
        put!(out, "  </testsuite>");
    }
    out + "</testsuites>\n"
}

fn counts<'a>(elements: impl Iterator<Item = Option<&'a str>>) -> String {
    let elements: Vec<_> = elements.collect();
    let [failures, errors, skipped] = ["failure", "error", "skipped"]
        .map(|name| elements.iter().filter(|element| **element == Some(name)).count());
    let tests = elements.len();
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#)
}
