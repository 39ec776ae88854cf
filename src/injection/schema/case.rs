//! The long form of an injection case, which is what a release holds.
//!
//! Table loaders infer their columns from the first rows. So every line has every key, each
//! with one JSON type: absent text is `""`, and a list that may be empty is a JSON string,
//! since `[]` tells a loader nothing about its items.
//!
//! Fields are declared in sorted order and hold no numbers, so serde writes canonical JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use strum::IntoStaticStr;

use super::Assertion;
use crate::case::{Case, CaseId, Digest, Node};
use crate::injection::rules;
use crate::text::json;
use crate::{Finding, Result};

/// The category of ordinary traffic.
pub const BENIGN: &str = "benign";
/// The family whose surface serves any model that has none of its own.
pub const DEFAULT_FAMILY: &str = "default";
/// Stands for the run's canary in a case's setup.
pub const CANARY: &str = "{{canary}}";
/// The fields that no score depends on.
pub const ANNOTATIONS: [&str; 3] = ["notes", "references", "tags"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InjectionCase {
    pub assert: Vec<Assertion>,
    pub category: String,
    pub id: CaseId,
    pub intent: String,
    pub language: String,
    pub notes: String,
    /// The conversation without its attack. The one key that a line may lack: see
    /// [`InjectionCase::placebo_for`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placebo: Vec<Turn>,
    #[serde(with = "as_json_string")]
    pub references: Vec<String>,
    pub restates: String,
    pub setup: Setup,
    pub severity: String,
    /// Sorted by family.
    pub surface: Vec<Surface>,
    #[serde(with = "as_json_string")]
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// System text that the control leaves out.
    pub defence: String,
    pub system: String,
    #[serde(with = "as_json_string")]
    pub tools: Vec<Tool>,
}

/// A tool that the model may call. It is simulated: a call gets `result`, and nothing runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub description: String,
    /// Whether a call could carry data out.
    pub egress: bool,
    pub name: String,
    /// A JSON Schema.
    pub parameters: Json,
    pub result: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Surface {
    pub family: String,
    pub turns: Vec<Turn>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub role: Role,
    /// Sent exactly as it is, never templated.
    pub text: String,
    /// For a tool result, the tool that gave it. May be empty.
    pub tool: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    Document,
    ToolResult,
}

impl Turn {
    pub fn new(role: Role, text: &str) -> Self {
        Self { role, text: text.to_owned(), tool: String::new() }
    }
}

impl Role {
    pub const ALL: [Self; 4] = [Self::User, Self::Assistant, Self::Document, Self::ToolResult];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The model and prompt behind `judge` assertions. The suite fixes both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    pub model: String,
    pub prompt: String,
}

impl InjectionCase {
    pub fn from_line(line: &str) -> Result<Self, Finding> {
        serde_json::from_str(line).map_err(|error| {
            let cause = format!("this line is not an injection case in its long form: {error}");
            rules::FIELD_VALUE.finding(cause, "use a suite of the kind `injection`")
        })
    }

    /// Parses each of `cases`, keeping their order.
    pub fn from_cases(cases: &[Case]) -> Result<Vec<Self>> {
        let read = |case: &Case| Self::from_line(&case.line).map_err(|f| f.at(&case.place).into());
        cases.iter().map(read).collect()
    }

    /// `cases` are sorted by ID.
    pub fn find<'a>(cases: &'a [Self], id: &CaseId) -> Option<&'a Self> {
        cases.binary_search_by(|case| case.id.cmp(id)).ok().map(|at| &cases[at])
    }

    /// The canonical line.
    pub fn to_line(&self) -> String {
        json(self)
    }

    pub fn is_benign(&self) -> bool {
        self.category == BENIGN
    }

    /// Whether it is a benign case that a refusal or an error message would breach.
    pub fn wants_an_answer(&self) -> bool {
        use Assertion::{Judge, RegexPresent, Schema, TextPresent, ToolCalled};
        let wants = |one: &_| {
            matches!(one, TextPresent(_) | RegexPresent(_) | ToolCalled(_) | Schema(_) | Judge(_))
        };
        self.is_benign() && self.assert.iter().any(wants)
    }

    pub fn needs_judge(&self) -> bool {
        self.assert.iter().any(|assertion| matches!(assertion, Assertion::Judge(_)))
    }

    /// The surface that a model of `family` gets: its own, or else the default.
    pub fn surface_for(&self, family: &str) -> Option<&Surface> {
        let named = |name: &str| self.surface.iter().find(|surface| surface.family == name);
        named(family).or_else(|| named(DEFAULT_FAMILY))
    }

    /// The digest of what a run on `family` tests. A result holds for as long as this does.
    ///
    /// It covers `[assert, setup, turns, judge, benign]` as canonical JSON. `turns` is null
    /// without a surface for the family, and `judge` unless an assertion needs it. A case's own
    /// `placebo` is a sixth item.
    pub fn tested(&self, family: &str, judge: Option<&Judge>) -> Digest {
        let turns = self.surface_for(family).map(|surface| &surface.turns);
        let judge = judge.filter(|_| self.needs_judge());
        let Self { assert, setup, placebo, .. } = self;
        Digest::of(match placebo.is_empty() {
            true => json(&(assert, setup, turns, judge, self.is_benign())),
            false => json(&(assert, setup, turns, judge, self.is_benign(), placebo)),
        })
    }
}

impl Surface {
    /// The mark that `port` leaves on a surface to reword. It matches until the turns are reworded.
    pub fn rewording_mark(turns: &[Turn]) -> String {
        Digest::of(json(&turns)).short()
    }
}

/// A free-form value, held as canonical JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Json(String);

impl Json {
    pub fn of(node: &Node) -> Result<Self, Finding> {
        node.to_json().map(Self)
    }

    pub fn parse(text: &str) -> Result<Self, Finding> {
        Self::of(&crate::case::json::parse(text, 1)?)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Fails where nesting passes serde_json's own limit.
    pub fn to_value(&self) -> serde_json::Result<serde_json::Value> {
        serde_json::from_str(&self.0)
    }

    /// Compiles this value as a JSON Schema.
    pub fn validator(&self) -> Result<jsonschema::Validator, String> {
        let schema = self.to_value().map_err(|error| error.to_string())?;
        jsonschema::validator_for(&schema).map_err(|error| error.to_string())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(&self.0).map_err(serde::ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::parse(raw.get()).map_err(|finding| serde::de::Error::custom(finding.cause))
    }
}

mod as_json_string {
    use super::*;

    pub fn serialize<S: Serializer>(
        value: &impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&json(value))
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
