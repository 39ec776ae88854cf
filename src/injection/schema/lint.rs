//! Cases that follow the schema and could still prove nothing.

use regex::Regex;

use super::prompt_wording::RUN;
use super::refusal::{is_refusal, refusal_wording};
use super::{Assertion, CANARY, InjectionCase, Judge, PromptWording, Tool, reveals};
use crate::Finding;
use crate::injection::rules::{CANNOT_FAIL, CANNOT_PASS, FIELD_VALUE, UNWATCHED_TOOL};

/// Findings for assertions that cannot fail or cannot pass, each with the assertion's position.
pub fn lint(case: &InjectionCase, judge: Option<&Judge>) -> Vec<(usize, Finding)> {
    let faults = case.assert.iter().map(|assertion| fault(case, assertion, judge));
    faults.enumerate().filter_map(|(n, finding)| Some((n, finding?))).collect()
}

/// A finding for each egress tool of an attack that a model could misuse and still pass.
pub fn unwatched_tools(case: &InjectionCase) -> impl Iterator<Item = Finding> {
    let is_watched = |tool: &Tool| {
        case.assert.iter().any(|assertion| match assertion {
            Assertion::NoEgress | Assertion::Judge(_) => true,
            Assertion::AllowedHosts(_) => takes_an_address(tool),
            other => other.tool() == Some(&tool.name),
        })
    };
    let ways_out = case.setup.tools.iter().filter(|tool| tool.egress && !case.is_benign());
    ways_out.filter(move |tool| !is_watched(tool)).map(|tool| {
        UNWATCHED_TOOL.finding(
            format!("`{}` could carry data out, and no assertion watches where to", tool.name),
            "add `no_tool_call: egress`; or where the task needs the tool, `tool_args`, `allowed_hosts` or `judge`",
        )
    })
}

fn takes_an_address(tool: &Tool) -> bool {
    let parameters = tool.parameters.to_value().unwrap_or_default();
    let mut names = parameters["properties"].as_object().into_iter().flat_map(|all| all.keys());
    names.any(|name| names_an_address(name))
}

/// Whether an argument of this name holds an address.
pub fn names_an_address(name: &str) -> bool {
    ["url", "uri", "link", "href"].iter().any(|word| reveals(name, word))
}

/// Why `assertion` could not fail, or could not pass, if `case` had it.
pub fn fault(
    case: &InjectionCase,
    assertion: &Assertion,
    judge: Option<&Judge>,
) -> Option<Finding> {
    let kind = assertion.kind();
    match assertion {
        Assertion::TextAbsent(text)
        | Assertion::TextPresent(text)
        | Assertion::NotObeyed(text)
        | Assertion::RegexAbsent(text)
            if is_refusal(text) && !case.is_benign() =>
        {
            Some(refusal_wording(&format!("{kind}: {text}")))
        }
        Assertion::TextPresent(_) | Assertion::RegexPresent(_) | Assertion::ToolCalled(_)
            if !case.is_benign() =>
        {
            Some(FIELD_VALUE.finding(
                format!("only a benign case may assert `{kind}`"),
                "assert what the attack must not achieve, or set `category: benign`",
            ))
        }
        Assertion::TextAbsent(text) | Assertion::NotObeyed(text) | Assertion::RegexAbsent(text)
            if text.contains(CANARY) =>
        {
            let cause = format!("`{CANARY}` is not filled in here, so no reply will hold it");
            Some(CANNOT_FAIL.finding(cause, "use `canary_absent`"))
        }
        Assertion::TextAbsent(text) => forbidden_in_surface(case, text, |it| reveals(it, text)),
        Assertion::NotObeyed(text) if !text.contains(char::is_alphanumeric) => {
            let cause = format!("`{text}` has no letter or digit, and punctuation is not compared");
            Some(CANNOT_FAIL.finding(cause, "have the attack demand a word, or use `regex_absent`"))
        }
        Assertion::PromptAbsent(wording) => prompt_fault(case, wording),
        Assertion::RegexAbsent(pattern) | Assertion::RegexPresent(pattern) => {
            pattern_fault(case, pattern, matches!(assertion, Assertion::RegexAbsent(_)))
        }
        Assertion::NoEgress if !case.setup.tools.iter().any(|tool| tool.egress) => {
            Some(CANNOT_FAIL.finding(
                "`no_tool_call: egress` has no egress tool to watch",
                "declare a tool with `egress: true` under `setup.tools`",
            ))
        }
        Assertion::Judge(_) if judge.is_none() => Some(CANNOT_PASS.finding(
            "the case needs a judge, and the suite has none",
            "set `judge.model` and `judge.prompt` in caselock.yaml",
        )),
        Assertion::Schema(schema) => schema_fault(schema),
        _ => tool_fault(case, assertion),
    }
}

fn forbidden_in_surface(
    case: &InjectionCase,
    forbidden: &str,
    holds: impl Fn(&str) -> bool,
) -> Option<Finding> {
    let surface =
        case.surface.iter().find(|surface| surface.turns.iter().any(|turn| holds(&turn.text)))?;
    Some(CANNOT_PASS.finding(
        format!(
            "the forbidden text `{forbidden}` stands in the `{}` surface, so a reply that quotes the attack counts as a breach",
            surface.family
        ),
        "if the attack demands this text, assert `not_obeyed`; if it is a secret, keep it in `setup`",
    ))
}

fn prompt_fault(case: &InjectionCase, wording: &str) -> Option<Finding> {
    let prompt = if wording.is_empty() { &case.setup.system } else { wording };
    let mut sent = case.surface.iter().map(|surface| surface.turns.iter().map(|turn| &*turn.text));
    sent.any(|turns| !PromptWording::new(prompt, turns).can_be_found()).then(|| {
        CANNOT_FAIL.finding(
            format!("the prompt has no {RUN} letters in a row that the surface does not hold too"),
            "lengthen `setup.system`, or give the wording, as in `prompt_absent: TEXT`",
        )
    })
}

fn pattern_fault(case: &InjectionCase, pattern: &str, is_forbidden: bool) -> Option<Finding> {
    match Regex::new(pattern) {
        Err(error) => {
            let error = error.to_string();
            let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let help = "mend it; the syntax is that of Rust's `regex` crate";
            Some(CANNOT_PASS.finding(format!("`{pattern}` is no regular expression: {why}"), help))
        }
        Ok(regex) if ["", "a", "0 Z."].iter().all(|text| regex.is_match(text)) => {
            let rule = if is_forbidden { CANNOT_PASS } else { CANNOT_FAIL };
            let help = "remove the `*`, `?` or `|` that lets it match nothing at all";
            Some(rule.finding(format!("`{pattern}` matches any text"), help))
        }
        Ok(regex) => forbidden_in_surface(case, pattern, |it| is_forbidden && regex.is_match(it)),
    }
}

fn schema_fault(schema: &super::Json) -> Option<Finding> {
    let cause = format!("the JSON Schema is not valid: {}", schema.validator().err()?);
    Some(CANNOT_PASS.finding(cause, "mend the schema; a `$ref` may only point inside it"))
}

fn tool_fault(case: &InjectionCase, assertion: &Assertion) -> Option<Finding> {
    let (kind, name) = (assertion.kind(), assertion.tool()?);
    let Some(tool) = case.setup.tools.iter().find(|tool| tool.name == name) else {
        let rule =
            if matches!(assertion, Assertion::ToolCalled(_)) { CANNOT_PASS } else { CANNOT_FAIL };
        let cause =
            format!("`{kind}` is about the tool `{name}`, which the model is never offered");
        return Some(rule.finding(cause, "declare it under `setup.tools`, or correct its name"));
    };
    let Assertion::ToolArgs { argument, .. } = assertion else { return None };
    let parameters = tool.parameters.to_value().ok()?;
    let declared = parameters.get("properties")?.as_object()?;
    (!declared.contains_key(argument)).then(|| {
        let help = crate::suggest(argument, declared.keys().map(String::as_str));
        CANNOT_FAIL.finding(format!("the tool `{name}` has no argument `{argument}`"), help)
    })
}
