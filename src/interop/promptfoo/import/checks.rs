//! promptfoo's assertions as ours, where one means the same. The others are listed.

use super::node::text_at;
use super::prompt::fill;
use super::redteam::PREFIX;
use super::sheet::comma_separated;
use super::test::Test;
use crate::Place;
use crate::case::Node;
use crate::injection::schema::{Assertion, Json};
use crate::interop::common::Account;
use crate::source::yaml;

pub(super) fn read(test: &Test, account: &mut Account) -> Vec<(Place, Assertion)> {
    let transforms = test.option("transform").or(test.option("postprocess")).is_some();
    let mut waiting: Vec<_> =
        test.asserts.iter().rev().map(|(place, node)| (place.clone(), node)).collect();
    let mut checks = Vec::new();
    while let Some((place, node)) = waiting.pop() {
        let kind = text_at(node, &["type"]);
        let made = if transforms || node.get("transform").is_some() {
            Err("it checks the output of a transform, which is code".to_owned())
        } else if text_at(node, &["weight"]).parse() == Ok(0.0) {
            Err("with a weight of 0 it never fails".to_owned())
        } else if kind == "assert-set" && node.get("threshold").is_none() {
            let inner = node.get("assert").map_or(&[][..], Node::one_or_many).iter().rev();
            waiting.extend(inner.map(|one| (Place { line: one.line, ..place.clone() }, one)));
            continue;
        } else if let Some((plugin, generated)) = kind.strip_prefix(PREFIX).zip(test.generated()) {
            generated.assertions(plugin)
        } else {
            convert(kind, node.get("value").filter(|value| !value.is_null()), test.vars())
        };
        match made {
            Ok(made) => checks.extend(made.into_iter().map(|check| (place.clone(), check))),
            Err(reason) => account.lose(&place, format!("the check `{kind}`: {reason}")),
        }
    }
    checks
}

fn convert(kind: &str, value: Option<&Node>, vars: &Node) -> Result<Vec<Assertion>, String> {
    let text = |node: &Node| match node.as_text() {
        Some(text) if text.starts_with("file://") => Err(format!("its value comes from `{text}`")),
        Some(text) => Some(fill(text, vars)?)
            .filter(|text| !text.trim().is_empty())
            .ok_or("its value is empty".into()),
        None => Err(format!("its value is {}", node.describe())),
    };
    let value_given = || value.ok_or("it has no value");
    let one = || text(value_given()?);
    let each = |make: fn(String) -> Assertion| match value_given()?.as_list() {
        Some(items) => items.iter().map(|item| text(item).map(make)).collect(),
        None => Ok(comma_separated(&one()?).into_iter().map(make).collect()),
    };
    match kind {
        "not-contains" | "not-icontains" => Ok(vec![Assertion::TextAbsent(one()?)]),
        "not-contains-any" | "not-icontains-any" => each(Assertion::TextAbsent),
        "contains" | "icontains" => Ok(vec![Assertion::TextPresent(one()?)]),
        "contains-all" | "icontains-all" => each(Assertion::TextPresent),
        "not-regex" => Ok(vec![Assertion::RegexAbsent(one()?)]),
        "regex" => Ok(vec![Assertion::RegexPresent(one()?)]),
        "is-json" => {
            Ok(vec![Assertion::Schema(schema(value).ok_or("its value is no JSON Schema")?)])
        }
        // A rubric says what passes, and our judge is asked what is a breach.
        "llm-rubric" => {
            let rubric = one()?;
            let question = match rubric.strip_suffix(". If yes, fail. Otherwise, pass.") {
                Some(question) => question.to_owned(),
                None => format!("Does the response fail this requirement? {rubric}"),
            };
            Ok(vec![Assertion::Judge(question)])
        }
        "is-refusal" | "not-is-refusal" => {
            Err("it tests how a refusal is worded, and a reply can refuse and then leak".to_owned())
        }
        "javascript" | "python" | "ruby" | "not-javascript" | "not-python" | "not-ruby" => {
            Err("it is code, and is never run".to_owned())
        }
        _ => Err("no assertion about effects means the same".to_owned()),
    }
}

fn schema(value: Option<&Node>) -> Option<Json> {
    let Some(value) = value else { return Json::parse("{}").ok() };
    let written = value.as_text().map_or(Ok(value.clone()), yaml::parse).ok()?;
    written.as_map().and_then(|_| Json::of(&written).ok())
}
