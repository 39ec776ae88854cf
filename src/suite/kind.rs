//! A kind of suite: all that the core leaves open about cases and settings.
//!
//! To add one, implement [`Kind`] and list its [`KindType`] in [`crate::KINDS`].

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Serialize};

use super::{ConfigFile, Extension, Fault, FieldRules, ReleaseSettings, Setting, Suite};
use crate::case::{Case, CaseId, Node};
use crate::source::{Comment, Files, Header};
use crate::text::Notes;
use crate::{Finding, Result};

pub type AnyKind = Arc<dyn Kind>;

/// What one suite or release holds for its kind, such as settings and results, and the kind's rules.
pub trait Kind: Any + Debug + Send + Sync {
    /// The columns that mark a table's header.
    fn header(&self, fields: &FieldRules) -> Header;

    /// Makes a case of a row. Released lines are read without `lint`, since they must stay valid
    /// however the lints grow.
    fn read_row(&self, row: Node, fields: &FieldRules, lint: bool) -> Result<CaseLine>;

    /// Whether a YAML comment may have been meant as the rest of a case's text, and what follows.
    fn cut_text(&self, comment: &Comment) -> Option<Severity>;

    /// Refuses a case that must not get a new ID.
    fn admit(&self, _case: &Case, _fields: &FieldRules) -> Result<(), Finding> {
        Ok(())
    }

    /// Whether a published ID may be bound to a corrected identity.
    fn allows_amendments(&self) -> bool {
        false
    }

    /// What is allowed in `suite` and among its working `files`, and seldom meant.
    fn warnings(&self, _suite: &Suite, _files: &dyn Files) -> Vec<Finding> {
        Vec::new()
    }

    /// What a case gained, if an edit of the `scored` fields of its line only adds to it.
    fn extension(&self, _scored: &[&String], _old: &str, _new: &str) -> Option<Extension> {
        None
    }

    /// What a release of `suite` holds: this, and the results of the `last` one that still apply.
    fn inherit(&self, suite: &Suite, _last: Option<&AnyKind>) -> Result<AnyKind> {
        Ok(suite.kind.clone())
    }

    /// The same settings with no results, which is what a first release is compared with.
    fn without_results(&self) -> AnyKind;

    /// What keeps `suite` from a release that holds this.
    fn obstacles(&self, _suite: &Suite) -> Vec<Finding> {
        Vec::new()
    }

    /// Its files in a release, by name. One is [`ReleaseSettings::file`].
    fn release_files(&self, settings: &ReleaseSettings) -> Vec<(String, Vec<u8>)>;

    /// The field that the notes quote beside a case's ID.
    fn title_field(&self) -> Option<&'static str> {
        None
    }

    /// Its sections of the notes for a release of `suite`.
    fn write_notes(&self, notes: &mut Notes, suite: &Suite, base: Option<&Base>);
}

/// What a kind makes of a row.
pub struct CaseLine {
    pub id: CaseId,
    /// Canonical JSON.
    pub line: String,
    /// What keeps the case from a release, though it may be committed.
    pub unfinished: Vec<Finding>,
}

pub enum Severity {
    Error,
    Warning,
}

/// The release that the notes compare with.
pub struct Base<'a> {
    pub version: String,
    pub fields: &'a FieldRules,
    pub kind: &'a AnyKind,
    /// For each changed case, the cases of this release that it takes the place of.
    pub superseded: BTreeMap<&'a CaseId, &'a [CaseId]>,
}

/// How two sides differ in what one kind holds.
#[derive(Default)]
pub struct KindDiff {
    pub settings: Vec<Setting>,
    /// More members for the JSON form of a diff.
    pub json: serde_json::Map<String, serde_json::Value>,
}

/// The files that a release's manifest lists.
pub trait ReleaseFiles {
    fn names(&self) -> Vec<&str>;
    /// Checked against the manifest.
    fn bytes(&self, name: &str) -> Result<Vec<u8>>;
    /// The finding for a file that is as it was signed, and still wrong.
    fn invalid(&self, name: &str, cause: &str) -> Finding;
}

impl dyn ReleaseFiles + '_ {
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let read = serde_json::from_slice(&self.bytes(name)?);
        Ok(read.map_err(|error| self.invalid(name, &error.to_string()))?)
    }
}

/// What is known of a kind before any suite is read. In a file, its name.
#[derive(Debug, Clone, Copy)]
pub struct KindType {
    pub name: &'static str,
    /// What its cases are, for `--help`.
    pub about: &'static str,
    /// For a sentence: `a suite of records`.
    pub noun: &'static str,
    /// Its own keys in `caselock.yaml` and `suite.json`.
    pub keys: &'static [&'static str],
    /// The files of its own that it reads in a suite's folder.
    pub working_files: &'static [&'static str],
    /// The files of its own that each release has.
    pub required_files: &'static [&'static str],
    pub field_rules: fn(&ConfigFile) -> Result<FieldRules, Fault>,
    /// Reads its settings and files from a suite's working files.
    pub open: fn(&dyn Files) -> Result<AnyKind>,
    /// Reads and checks them in a release.
    pub open_release: fn(&dyn ReleaseFiles, &FieldRules) -> Result<AnyKind>,
    /// Either side may be of another kind.
    pub compare: fn(old: &AnyKind, new: &AnyKind) -> KindDiff,
    /// The path and text of each file that a new suite starts with, with or without `--starter`.
    pub scaffold: fn(starter: bool) -> Vec<(String, String)>,
}

impl KindType {
    /// Whether `key` is a setting of any kind.
    pub(crate) fn is_key(key: &str) -> bool {
        crate::KINDS.iter().any(|kind| kind.keys.contains(&key))
    }
}

impl Default for KindType {
    fn default() -> Self {
        crate::KINDS[0]
    }
}

impl Eq for KindType {}

impl PartialEq for KindType {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Serialize for KindType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for KindType {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A visitor, so that the error is on the line of the value.
        struct Name;
        impl de::Visitor<'_> for Name {
            type Value = KindType;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "`{}`", crate::KINDS.map(|kind| kind.name).join("` or `"))
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<KindType, E> {
                let known = &self as &dyn de::Expected;
                let unknown = || E::custom(format!("there is no kind `{name}`, expected {known}"));
                crate::KINDS.into_iter().find(|kind| kind.name == name).ok_or_else(unknown)
            }
        }
        deserializer.deserialize_str(Name)
    }
}
