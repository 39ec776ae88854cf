//! `caselock.yaml`.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::sources::{Source, advise_quotes};
use super::{FieldRules, KindType};
use crate::case::{Member, Node, Value};
use crate::source::rules::SETTING;
use crate::source::{self, Files};
use crate::text::json_file;
use crate::{Error, Finding, Result, suggest};

pub const CONFIG_FILE: &str = "caselock.yaml";

/// Where a release keeps its [`ReleaseSettings`], and those of its kind.
pub const SETTINGS_FILE: &str = "suite.json";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Config {
    /// Starts each release tag.
    pub name: String,
    /// The publishing branch.
    pub branch: String,
    pub settings: ReleaseSettings,
    /// Empty if the cases are in `cases/`, or are a release's.
    pub sources: Vec<Source>,
}

/// The settings that a release is made under, and keeps as `suite.json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReleaseSettings {
    pub fields: FieldRules,
}

/// The keys of [`ConfigFile`].
pub(super) const KEYS: &[&str] =
    &["name", "kind", "branch", "sources", "id", "id_from", "identity", "grading", "annotations"];

/// The file as it is written, less the keys that its kind reads.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ConfigFile {
    pub name: String,
    #[serde(default)]
    pub kind: KindType,
    #[serde(default = "main")]
    pub branch: String,
    /// Whether there are any. They are read from the text, which has their lines.
    #[serde(skip)]
    pub has_sources: bool,
    #[serde(
        default,
        deserialize_with = "id_names",
        serialize_with = "one_or_list",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub id: Vec<String>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub id_from: Vec<String>,
    #[serde(default, deserialize_with = "some_names", skip_serializing_if = "Option::is_none")]
    pub identity: Option<Vec<String>>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub grading: Vec<String>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<String>,
}

fn main() -> String {
    "main".to_owned()
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    some_names(deserializer).map(Option::unwrap_or_default)
}

fn some_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    deserializer.deserialize_any(Names { may_have_comma: false })
}

fn id_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    deserializer.deserialize_any(Names { may_have_comma: true }).map(Option::unwrap_or_default)
}

fn one_or_list<S: serde::Serializer>(names: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    match names {
        [name] => name.serialize(serializer),
        _ => names.serialize(serializer),
    }
}

/// Reads a list of field names, or one alone.
struct Names {
    may_have_comma: bool,
}

impl<'de> de::Visitor<'de> for Names {
    type Value = Option<Vec<String>>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of field names")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    /// A data frame's columns are numbered, unless they are named.
    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Some(vec![number.to_string()]))
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        if name.contains(',') && !self.may_have_comma {
            return Err(E::custom(format!("write `{name}` as a list, in square brackets")));
        }
        Ok(Some(vec![name.to_owned()]))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Some)
    }
}

/// A setting that does not hold: its key, the cause and the next step.
pub type Fault = (&'static str, String, &'static str);

/// The text of `caselock.yaml`, which the core and the suite's kind each read their keys from.
pub struct ConfigText {
    text: String,
    parsed: Node,
}

impl ConfigText {
    pub fn read(files: &dyn Files) -> Result<Self> {
        let Some(input) = files.open(CONFIG_FILE)? else {
            let finding = SETTING
                .finding("the suite has no settings file", "restore it, or run `caselock init`");
            return Err(finding.in_file(CONFIG_FILE).into());
        };
        Self::new(source::settings_text(CONFIG_FILE, input)?)
    }

    fn new(text: String) -> Result<Self> {
        let parsed = source::yaml::parse_settings(&text)
            .map_err(|fault| advise_quotes(fault, &text).in_file(CONFIG_FILE))?;
        Ok(Self { text, parsed })
    }

    pub fn parse<T: de::DeserializeOwned>(&self) -> Result<T> {
        source::read_settings(CONFIG_FILE, self.text.as_bytes())
    }

    /// The error for a fault, on the line of its key.
    pub fn refuse(&self, (key, cause, help): (&str, String, &str)) -> Error {
        let line = self.parsed.get(key).map_or(1, |value| value.line);
        SETTING.finding(cause, help).in_file(CONFIG_FILE).on_line(line).into()
    }

    fn require_known_keys(&self) -> Result<(), Finding> {
        let known = KEYS.iter().chain(crate::KINDS.iter().flat_map(|kind| kind.keys));
        let known: Vec<_> = known.copied().collect();
        let members = self.parsed.members().iter();
        let unknown = members.filter(|member| !known.contains(&&*member.key));
        let Some(Member { key, line, .. }) = unknown.min_by_key(|it| it.line) else {
            return Ok(());
        };
        let cause = format!("unknown field `{key}`, expected one of `{}`", known.join("`, `"));
        Err(SETTING.finding(cause, suggest(key, known)).in_file(CONFIG_FILE).on_line(*line))
    }

    /// Refuses another kind's setting, unless it is empty or turned off.
    fn require_keys_of(&self, kind: KindType) -> Result<()> {
        let is_set = |node: &Node| match &node.value {
            Value::Scalar(_, text) => {
                !node.is_null() && !matches!(&*text.to_lowercase(), "false" | "0")
            }
            _ => node.as_map().is_none_or(|members| !members.is_empty()),
        };
        for key in crate::KINDS.iter().flat_map(|other| other.keys) {
            if !kind.keys.contains(key) && self.parsed.get(key).is_some_and(is_set) {
                let cause = format!("{} has no setting `{key}`", kind.noun);
                return Err(self.refuse((key, cause, "remove it")));
            }
        }
        Ok(())
    }
}

impl Config {
    /// The kind's own settings are read with the suite.
    pub fn read(files: &dyn Files) -> Result<Self> {
        Self::of(&ConfigText::read(files)?)
    }

    pub fn parse(text: String) -> Result<Self> {
        Self::of(&ConfigText::new(text)?)
    }

    fn of(text: &ConfigText) -> Result<Self> {
        text.require_known_keys()?;
        let sources = text.parsed.get("sources");
        let file = ConfigFile { has_sources: sources.is_some(), ..text.parse()? };
        text.require_keys_of(file.kind)?;
        let config = file.checked().map_err(|fault| text.refuse(fault))?;
        let sources = sources.map(|node| Source::read_all(node, &config.settings.fields));
        let sources = sources.transpose().map_err(|fault| fault.in_file(CONFIG_FILE))?;
        Ok(Self { sources: sources.unwrap_or_default(), ..config })
    }

    /// Whether `name` can start a git tag and name a folder on any system.
    pub fn is_valid_name(name: &str) -> bool {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.len() <= 100
            && name.bytes().all(allowed)
            && !name.contains("..")
    }
}

impl ConfigFile {
    pub fn into_config(self) -> Result<Config, Finding> {
        self.checked().map_err(|(_, cause, help)| SETTING.finding(cause, help))
    }

    fn checked(self) -> Result<Config, Fault> {
        if !Config::is_valid_name(&self.name) {
            let help = "use up to 100 ASCII letters, digits, `-`, `_` and `.`: the name starts each git tag";
            return Err(("name", format!("`{}` cannot name a suite", self.name), help));
        }
        let is_forbidden = |c: char| c <= ' ' || "~^:?*[\\".contains(c);
        if self.branch.is_empty() || self.branch.contains(is_forbidden) {
            let help = "name the branch that releases are published on";
            return Err(("branch", format!("`{}` cannot name a branch", self.branch), help));
        }
        let settings = ReleaseSettings { fields: (self.kind.field_rules)(&self)? };
        Ok(Config { name: self.name, branch: self.branch, settings, sources: Vec::new() })
    }
}

impl ReleaseSettings {
    /// The name and bytes of `suite.json`, with the kind's `own` settings last.
    pub fn file(&self, own: &impl Serialize) -> (String, Vec<u8>) {
        #[derive(Serialize)]
        struct Both<'a, T> {
            #[serde(flatten)]
            core: &'a ReleaseSettings,
            #[serde(flatten)]
            own: T,
        }
        (SETTINGS_FILE.to_owned(), pretty(&Both { core: self, own }))
    }
}

/// A small JSON file of a release.
pub fn pretty(value: &impl Serialize) -> Vec<u8> {
    json_file(value).into_bytes()
}
