//! A run as JUnit XML: a test suite for each category. It is red exactly when the exit status is.

use std::collections::BTreeMap;

use super::escape::xml;
use super::put;
use super::run::{rate, remarks, title};
use crate::injection::evidence::Group;
use crate::run::{CaseResult, Run};

pub fn report(run: &Run) -> String {
    let mut categories = BTreeMap::<_, Vec<_>>::new();
    for case in &run.cases {
        categories.entry(&case.category).or_default().push(case);
    }
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    let all: Vec<_> = run.cases.iter().collect();
    put!(out, r#"<testsuites name="{}" {}>"#, xml(&title(run)), counts(&all));
    for (category, cases) in categories {
        let class = xml(&format!("{}.{category}", run.suite));
        put!(out, r#"  <testsuite name="{class}" {}>"#, counts(&cases));
        for case in cases {
            let open = format!(r#"<testcase classname="{class}" name="{}""#, xml(case.id.as_str()));
            if element(case).is_none() && !case.could_be_luck() {
                put!(out, "    {open}/>");
                continue;
            }
            let is_false_positive = case.is_benign() && case.group == Group::Failed;
            let label = if is_false_positive { "false positive" } else { case.group.name() };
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

fn element(case: &CaseResult) -> Option<&'static str> {
    match case.group {
        Group::Good => None,
        Group::Errored => Some("error"),
        _ if case.is_excused() || case.is_benign() => Some("skipped"),
        Group::Failed | Group::Dead => Some("failure"),
    }
}

fn counts(cases: &[&CaseResult]) -> String {
    let [failures, errors, skipped] = ["failure", "error", "skipped"]
        .map(|name| cases.iter().filter(|case| element(case) == Some(name)).count());
    format!(
        r#"tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}""#,
        cases.len()
    )
}
