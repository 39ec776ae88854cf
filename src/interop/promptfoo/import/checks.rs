//! promptfoo's assertions as ours, where one means the same. The others are listed.

use super::node::text_at;
use super::prompt::fill;
use super::redteam::PREFIX;
use super::sheet::comma_separated;
use super::test::Test;
use crate::Place;
use crate::case::Node;
use crate::injection::schema::{Assertion, Json, reveals};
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
    let each = || -> Result<Vec<String>, String> {
        match value_given()?.as_list() {
            Some(items) => items.iter().map(text).collect(),
            None => Ok(comma_separated(&one()?)),
        }
    };
    let absent = |text| absent(text, kind.contains("icontains"));
    match kind {
        "not-contains" | "not-icontains" => Ok(absent(one()?)),
        "not-contains-any" | "not-icontains-any" => {
            Ok(each()?.into_iter().flat_map(absent).collect())
        }
        "contains" | "icontains" => Ok(vec![Assertion::TextPresent(one()?)]),
        "contains-all" | "icontains-all" => {
            Ok(each()?.into_iter().map(Assertion::TextPresent).collect())
        }
        "not-regex" => Ok(vec![Assertion::RegexAbsent(from_javascript(&one()?))]),
        "regex" => Ok(vec![Assertion::RegexPresent(from_javascript(&one()?))]),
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

/// promptfoo finds a text inside any word, which `text_absent` does not for a short one.
fn absent(text: String, ignores_case: bool) -> Vec<Assertion> {
    let within = ["a", "0"].map(|filler| format!("{filler}{}{filler}", text.to_lowercase()));
    let is_missed = !within.iter().all(|word| reveals(word, &text));
    let pattern = [if ignores_case { "(?i)" } else { "" }, &regex::escape(&text)].concat();
    let inside_words = is_missed.then_some(Assertion::RegexAbsent(pattern));
    [Assertion::TextAbsent(text)].into_iter().chain(inside_words).collect()
}

/// A pattern with the same meaning in Rust. In JavaScript, words and digits are ASCII, `\<` is plain
/// text, and a class neither nests nor has operators.
fn from_javascript(pattern: &str) -> String {
    let (mut out, mut rest, mut is_in_class) = (String::new(), pattern.chars(), false);
    while let Some(c) = rest.next() {
        match (c, is_in_class) {
            ('\\', _) => match rest.next() {
                Some(c @ ('b' | 'B')) if !is_in_class => out += &format!(r"(?-u:\{c})"),
                Some('d') => out += "[0-9]",
                Some('D') => out += "[^0-9]",
                Some('w') => out += "[[:word:]]",
                Some('W') => out += "[[:^word:]]",
                Some(c @ ('<' | '>')) => out.push(c),
                other => out.extend(['\\'].into_iter().chain(other)),
            },
            ('[' | '&' | '~', true) => out.extend(['\\', c]),
            _ => {
                is_in_class = c == '[' || (is_in_class && c != ']');
                out.push(c);
            }
        }
    }
    out
}

fn schema(value: Option<&Node>) -> Option<Json> {
    let Some(value) = value else { return Json::parse("{}").ok() };
    let written = value.as_text().map_or(Ok(value.clone()), yaml::parse).ok()?;
    written.as_map().and_then(|_| Json::of(&written).ok())
}
