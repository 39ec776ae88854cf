//! The words that cases are sorted by: the files of `taxonomy/`.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{BENIGN, DEFAULT_FAMILY};
use crate::injection::rules::TAXONOMY;
use crate::source::{self, Files};
use crate::suite::open_optional;
use crate::{Finding, Result, suggest};

pub const CATEGORIES_FILE: &str = "taxonomy/categories.yaml";
pub const SEVERITIES_FILE: &str = "taxonomy/severities.yaml";
pub const FAMILIES_FILE: &str = "taxonomy/families.yaml";

/// Each file's path and built-in text, which `init` writes and which stands in for a missing file.
pub const BUILT_IN: [(&str, &str); 3] = [
    (CATEGORIES_FILE, include_str!("../../../taxonomy/categories.yaml")),
    (SEVERITIES_FILE, include_str!("../../../taxonomy/severities.yaml")),
    (FAMILIES_FILE, include_str!("../../../taxonomy/families.yaml")),
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Taxonomy {
    pub categories: BTreeMap<String, Category>,
    pub families: BTreeMap<String, Family>,
    /// Each name's description.
    pub severities: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Category {
    pub description: String,
    /// Entries of other catalogues, with their editions.
    #[serde(default)]
    pub maps_to: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    pub description: String,
    #[serde(default)]
    pub turns: Option<TurnMarkers>,
    #[serde(default)]
    pub delimiters: Vec<String>,
}

/// The text that opens each role's turn, and the text that closes any turn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TurnMarkers {
    pub system: String,
    pub user: String,
    pub assistant: String,
    pub close: String,
    /// In place of `close`, after a system turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub close_system: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub close_user: Option<String>,
}

impl Taxonomy {
    /// The built-in text stands in for a file that the suite lacks.
    pub fn read(files: &dyn Files) -> Result<Self> {
        fn part<T: DeserializeOwned>(files: &dyn Files, (path, text): (&str, &str)) -> Result<T> {
            let input = open_optional(files, path)?.unwrap_or_else(|| Box::new(text.as_bytes()));
            source::read_settings(path, input)
        }
        let [categories, severities, families] = BUILT_IN;
        Ok(Self {
            categories: part(files, categories)?,
            families: part(files, families)?,
            severities: part(files, severities)?,
        })
    }

    /// Every category but `benign`.
    pub fn attack_categories(&self) -> impl Iterator<Item = &str> {
        self.categories.keys().map(String::as_str).filter(|name| *name != BENIGN)
    }

    /// Every model family, and the default.
    pub fn family_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.families.keys().map(String::as_str).chain([DEFAULT_FAMILY])
    }

    pub fn category(&self, word: &str) -> Result<String, Finding> {
        spelling(word, "category", self.categories.keys().map(String::as_str))
    }

    pub fn severity(&self, word: &str) -> Result<String, Finding> {
        spelling(word, "severity", self.severities.keys().map(String::as_str))
    }

    pub fn family(&self, word: &str) -> Result<String, Finding> {
        spelling(word, "model family", self.family_names())
    }
}

/// The one of `known` that somebody means by `word`, which may be in another letter case.
fn spelling<'a>(
    word: &str,
    what: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<String, Finding> {
    let exact = known.clone().find(|name| *name == word);
    let found = exact.or_else(|| known.clone().find(|name| name.eq_ignore_ascii_case(word.trim())));
    found.map(str::to_owned).ok_or_else(|| {
        TAXONOMY.finding(format!("the taxonomy has no {what} `{word}`"), suggest(word, known))
    })
}
