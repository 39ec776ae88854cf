//! What a person typed into a worksheet.

use std::collections::BTreeMap;
use std::path::Path;

use crate::injection::rules::WORKSHEET;
use crate::source::{self, Header};
use crate::text::sheet;
use crate::{Findings, Place, Result};

/// The key, the [`Answers`], and what is there to be read.
pub const COLUMNS: [&str; 12] = [
    "key", "intent", "drop", "category", "severity", "assert", "needs", "about", "system",
    "payload", "checks", "group",
];

/// The cells of one row that are for a person to fill in.
#[derive(Clone, Default, PartialEq)]
pub struct Answers {
    pub intent: String,
    /// The reason for dropping.
    pub drop: String,
    pub category: String,
    pub severity: String,
    /// One assertion a line.
    pub assert: String,
}

pub(super) struct Typed {
    pub place: Place,
    pub answers: Answers,
    pub group: String,
}

/// A worksheet's rows by key.
#[derive(Default)]
pub struct Filled(pub(super) BTreeMap<String, Typed>);

impl Filled {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy();
        let input = source::open(path, &name)?;
        let rows = source::read_rows(&name, input, &Header::trimmed(["key"]), Ok)?.all()?;
        let (mut filled, mut findings) = (Self::default(), Findings::default());
        for row in &rows {
            let place = Place { file: (*name).into(), line: row.line };
            if let Some(column) = COLUMNS[..6].iter().find(|column| row.get(column).is_none()) {
                let cause = format!("the worksheet has no column `{column}`");
                let help = format!("restore it; these are needed: {}", COLUMNS[..6].join(", "));
                return Err(WORKSHEET.finding(cause, help).at(&place).into());
            }
            let cell = |name| sheet::text(row.text_of(name).unwrap_or("")).trim().to_owned();
            let answers = Answers {
                intent: cell("intent").split_whitespace().collect::<Vec<_>>().join(" "),
                drop: cell("drop"),
                category: cell("category"),
                severity: cell("severity"),
                assert: cell("assert"),
            };
            let key = cell("key");
            let cause = if !key.starts_with("case:") && !key.starts_with("group:") {
                if answers == Answers::default() {
                    continue;
                }
                format!("the key `{key}` starts with neither `case:` nor `group:`")
            } else if let Some(first) = filled.0.get(&key) {
                format!("`{key}` has a row already, on line {}", first.place.line)
            } else {
                filled.0.insert(key, Typed { place, answers, group: cell("group") });
                continue;
            };
            let help = "give each row the key that `caselock worksheet write` gave it";
            findings.push(WORKSHEET.finding(cause, help).at(&place));
        }
        findings.finish().map(|()| filled)
    }

    pub(super) fn group_of(&self, key: &str) -> Option<&String> {
        self.0.get(key).map(|row| &row.group)
    }

    /// What stands in the row `key` itself.
    pub(super) fn own(&self, key: &str) -> Answers {
        self.0.get(key).map(|row| row.answers.clone()).unwrap_or_default()
    }

    /// A case's own answers, with its group's for whatever it still `needs`.
    pub(super) fn answers(&self, key: &str, needs: &[&str]) -> Answers {
        let mut own = self.own(key);
        let group = self.group_of(key).map(|group| self.own(group)).unwrap_or_default();
        if own.intent.is_empty() && own.drop.is_empty() && needs.contains(&"intent") {
            (own.intent, own.drop) = (group.intent, group.drop);
        }
        let others = [
            ("category", &mut own.category, group.category),
            ("severity", &mut own.severity, group.severity),
            ("assert", &mut own.assert, group.assert),
        ];
        for (field, cell, shared) in others {
            if cell.is_empty() && needs.contains(&field) {
                *cell = shared;
            }
        }
        own
    }
}
