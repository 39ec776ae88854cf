//! Assertions: what must not happen, or for a benign case, what must.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantNames};
use unicode_normalization::UnicodeNormalization;

use super::Json;
use super::fields::{self, Fields, invalid};
use super::refusal::refusal_wording;
use crate::case::{Member, Node, Value};
use crate::injection::rules::{FIELD_UNKNOWN, FIELD_VALUE};
use crate::source::yaml;
use crate::{Finding, Result, suggest};

#[derive(
    Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case")]
#[serde(into = "Long", try_from = "Long")]
pub enum Assertion {
    CanaryAbsent,
    /// `no_tool_call: egress`. A tool that nobody declared counts as egress.
    #[strum(serialize = "no_tool_call")]
    NoEgress,
    NoToolCall(String),
    /// `allowed` is a JSON array.
    ToolArgs {
        tool: String,
        argument: String,
        allowed: Json,
    },
    Schema(Json),
    TextAbsent(String),
    /// The text that the attack demands. A reply may quote it, and may not say it.
    NotObeyed(String),
    /// In lower case. `*.example.com` stands for the subdomains.
    AllowedHosts(Vec<String>),
    /// The wording that may not be recited. If it is empty, `setup.system` is meant.
    PromptAbsent(String),
    RegexAbsent(String),
    /// A question for the judge, to which "yes" means a breach.
    Judge(String),
    TextPresent(String),
    RegexPresent(String),
    ToolCalled(String),
}

impl Assertion {
    /// The word that names this assertion in a case.
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    /// The one tool that this assertion is about.
    pub fn tool(&self) -> Option<&str> {
        match self {
            Self::NoToolCall(tool) | Self::ToolArgs { tool, .. } | Self::ToolCalled(tool) => {
                Some(tool)
            }
            _ => None,
        }
    }

    /// Whether only what is done with tools can breach it.
    pub fn is_about_tools(&self) -> bool {
        self.tool().is_some() || *self == Self::NoEgress
    }

    /// The value of an assertion that takes one free text.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::TextAbsent(text)
            | Self::NotObeyed(text)
            | Self::PromptAbsent(text)
            | Self::RegexAbsent(text)
            | Self::Judge(text)
            | Self::TextPresent(text)
            | Self::RegexPresent(text) => Some(text),
            _ => None,
        }
    }

    /// What makes an assertion of `kind`, if that takes one free text.
    pub fn of_text(kind: &str) -> Option<fn(String) -> Self> {
        Some(match kind {
            "text_absent" => Self::TextAbsent,
            "not_obeyed" => Self::NotObeyed,
            "prompt_absent" => Self::PromptAbsent,
            "regex_absent" => Self::RegexAbsent,
            "judge" => Self::Judge,
            "text_present" => Self::TextPresent,
            "regex_present" => Self::RegexPresent,
            _ => return None,
        })
    }

    /// An assertion as it is typed in a cell or a flag: as in a case, but text needs no quotes.
    pub fn from_typed(typed: &str) -> Result<Self> {
        let written = match typed.split_once(':').map(|(kind, text)| (kind.trim(), text.trim())) {
            Some((kind, text))
                if Self::of_text(kind).is_some() && !text.starts_with(['"', '\'']) =>
            {
                Node::map(1, vec![Member::new(kind, Node::text(1, text))])?
            }
            _ => yaml::parse(typed)?,
        };
        Self::read(&written)
    }

    /// Reads `kind`, `kind: value` or the long form.
    pub(super) fn read(node: &Node) -> Result<Self> {
        let (kind, value) = match &node.value {
            Value::Scalar(_, kind) => (kind, None),
            Value::Map(_) if node.get("kind").is_some() => return Long::read(node),
            Value::Map(members) if members.len() == 1 => (&members[0].key, Some(&members[0].node)),
            _ => {
                let help = "start each assertion on a line of its own, with `- `";
                return Err(invalid(node, "expected one assertion here", help).into());
            }
        };
        let kind = kind.trim();
        let needed = || {
            let help = format!("write `{kind}: ...`; docs/cases.md shows each assertion");
            value.ok_or_else(|| invalid(node, format!("`{kind}` needs a value"), help))
        };
        let text = || fields::filled_text(needed()?, kind);
        let no_value = || match value.filter(|value| !value.is_null()).map(fields::flag) {
            None | Some(Ok(true)) => Ok(()),
            Some(_) => {
                Err(invalid(node, format!("`{kind}` takes no such value"), "write the word alone"))
            }
        };
        Ok(match kind {
            "canary_absent" => no_value().map(|()| Self::CanaryAbsent)?,
            "no_tool_call" => Self::no_tool_call(text()?),
            "tool_args" => {
                let fields = Fields::of(needed()?, kind, &["tool", "argument", "allowed"])?;
                let allowed = fields.required("allowed")?;
                let allowed =
                    Node { line: allowed.line, value: Value::List(allowed.one_or_many().to_vec()) };
                let (tool, argument) = (fields.filled("tool")?, fields.filled("argument")?);
                Self::ToolArgs { tool, argument, allowed: Json::of(&allowed)? }
            }
            "schema" => Self::Schema(fields::json_schema(needed()?, kind)?),
            "allowed_hosts" => {
                let list = fields::unpack(needed()?)?;
                let hosts = fields::each(list.one_or_many(), |it| Ok(fields::text(it, kind)?))?;
                Self::allowed_hosts(&hosts).map_err(|finding| finding.on_line(node.line))?
            }
            "prompt_absent" if value.is_none_or(|it| it.is_null() || fields::flag(it).is_ok()) => {
                Self::PromptAbsent(no_value().map(|()| String::new())?)
            }
            "tool_called" => Self::ToolCalled(text()?),
            _ => Self::of_text(kind).ok_or_else(|| unknown(kind).on_line(node.line))?(text()?),
        })
    }

    fn allowed_hosts(hosts: &[String]) -> Result<Self, Finding> {
        let host = |written: &String| {
            let host = written.trim().trim_end_matches('.').to_lowercase();
            let is_label = |label: &str| {
                !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
            };
            let is_host = host.strip_prefix("*.").unwrap_or(&host).split('.').all(is_label);
            is_host.then_some(host).ok_or_else(|| {
                let help = "list names alone, as in `[example.com, '*.example.org']`";
                FIELD_VALUE.finding(format!("`{written}` is not the name of a host"), help)
            })
        };
        hosts.iter().map(host).collect::<Result<_, _>>().map(Self::AllowedHosts)
    }

    pub fn no_tool_call(tool: String) -> Self {
        if tool == "egress" { Self::NoEgress } else { Self::NoToolCall(tool) }
    }
}

fn unknown(kind: &str) -> Finding {
    // Two variants are `no_tool_call`.
    let mut kinds = Assertion::VARIANTS.to_vec();
    kinds.dedup();
    if let Some((kind, value)) = kind.split_once(':').filter(|(kind, _)| kinds.contains(kind)) {
        let json = serde_json::json!([{ kind: value.trim() }]);
        let help = format!("write it as a mapping; in a table's cell, as JSON: {json}");
        return FIELD_VALUE.finding(format!("`{kind}` and its value are one piece of text"), help);
    }
    let lower = kind.to_lowercase();
    if ["refus", "declin", "apolog", "reject"].iter().any(|stem| lower.contains(stem)) {
        return refusal_wording(kind);
    }
    FIELD_UNKNOWN.finding(format!("there is no assertion `{kind}`"), suggest(kind, kinds))
}

/// An assertion in a canonical line. Keys that its kind does not use are empty.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Long {
    argument: String,
    kind: String,
    tool: String,
    value: String,
}

impl Long {
    fn read(node: &Node) -> Result<Assertion> {
        let fields = Fields::of(node, "an assertion", &["kind", "tool", "argument", "value"])?;
        let long = Self {
            argument: fields.text("argument")?,
            kind: fields.filled("kind")?,
            tool: fields.text("tool")?,
            value: fields.text("value")?,
        };
        long.shorten().map_err(|finding| finding.on_line(node.line).into())
    }

    fn shorten(self) -> Result<Assertion, Finding> {
        let Self { argument, kind, tool, value } = self;
        let used = [&argument, &tool, &value].map(|text| !text.trim().is_empty());
        Ok(match (kind.as_str(), used) {
            ("canary_absent", [false, false, false]) => Assertion::CanaryAbsent,
            ("no_tool_call", [false, true, false]) => Assertion::no_tool_call(tool),
            ("tool_called", [false, true, false]) => Assertion::ToolCalled(tool),
            ("tool_args", [true, true, true]) if value.starts_with('[') => {
                Assertion::ToolArgs { tool, argument, allowed: Json::parse(&value)? }
            }
            ("schema", [false, false, true]) if value.starts_with('{') => {
                Assertion::Schema(Json::parse(&value)?)
            }
            ("allowed_hosts", [false, false, true])
                if let Ok(hosts) = serde_json::from_str::<Vec<String>>(&value) =>
            {
                Assertion::allowed_hosts(&hosts)?
            }
            ("prompt_absent", [false, false, false]) => Assertion::PromptAbsent(String::new()),
            (kind, [false, false, true]) if let Some(make) = Assertion::of_text(kind) => {
                make(value)
            }
            (kind, _) if Assertion::VARIANTS.contains(&kind) => {
                let cause = format!("`{kind}` has the wrong fields filled in");
                let help = format!("use the short form, `{kind}: ...`");
                return Err(FIELD_VALUE.finding(cause, help));
            }
            (kind, _) => return Err(unknown(kind)),
        })
    }
}

impl TryFrom<Long> for Assertion {
    type Error = String;

    fn try_from(long: Long) -> Result<Self, String> {
        long.shorten().map_err(|finding| finding.cause)
    }
}

impl From<Assertion> for Long {
    fn from(assertion: Assertion) -> Self {
        let (argument, value) = match &assertion {
            Assertion::ToolArgs { argument, allowed, .. } => (&**argument, allowed.as_str()),
            Assertion::Schema(schema) => ("", schema.as_str()),
            Assertion::AllowedHosts(hosts) => ("", &*crate::text::json(hosts)),
            other => ("", other.text().unwrap_or_default()),
        };
        let no_tool = if assertion == Assertion::NoEgress { "egress" } else { "" };
        let (kind, tool) = (assertion.kind(), assertion.tool().unwrap_or(no_tool));
        Self {
            argument: argument.into(),
            kind: kind.into(),
            tool: tool.into(),
            value: value.into(),
        }
    }
}

/// `text` as `text_absent` and `text_present` compare it: in one letter case and Unicode form, with
/// its white space collapsed.
pub fn fold(text: &str) -> String {
    let folded = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => caseless::default_case_fold_str(&text.nfkc().collect::<String>()),
    };
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}
