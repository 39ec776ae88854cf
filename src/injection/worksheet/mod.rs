//! The intent worksheet: a table with a row for each unfinished case, under a row for its group.
//!
//! A person fills in the five columns after `key`. The rest are there to be read. Keys start with
//! `case:` or `group:`, so that no spreadsheet takes an ID such as `007` or `1e5` for a number.

mod apply;
mod file;
mod read;

pub use apply::{Applied, apply};
pub use file::{apply_file, csv, refresh, write};
pub use read::{Answers, Filled};

use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::authoring::case_yaml;
use super::schema::{DEFAULT_FAMILY, InjectionCase, Undecided};
use crate::case::Digest;
use crate::injection::INJECTION;
use crate::suite::Suite;
use crate::{Result, grouped};

pub const WORKSHEET_FILE: &str = "worksheet.csv";

/// What the cases of a group have in common.
#[derive(Debug, Clone, Copy, Default, VariantArray, IntoStaticStr, EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Grouping {
    /// The same tags, which hold the source's own labels
    #[default]
    Tags,
    /// The same category
    Category,
    /// The same system prompt
    System,
    /// The same assertions
    Assert,
}

/// A case's row, or a group's.
#[derive(Default)]
pub struct WorksheetRow {
    pub key: String,
    pub answers: Answers,
    /// The columns that are yet to be filled in.
    pub needs: Vec<&'static str>,
    /// What a group shares, or a case's category, severity and notes.
    pub about: String,
    pub system: String,
    pub payload: String,
    pub checks: String,
    /// The key of a case's group.
    pub group: String,
}

/// The cases that lack an intent, or hold a stand-in.
pub fn open_cases(suite: &Suite) -> Result<Vec<InjectionCase>> {
    if suite.config.settings.fields.kind != INJECTION {
        return Ok(Vec::new());
    }
    let mut cases = InjectionCase::from_cases(&suite.cases)?;
    cases.retain(|case| !needs(case).is_empty());
    Ok(cases)
}

fn needs(case: &InjectionCase) -> Vec<&'static str> {
    let intent = case.intent.is_empty().then_some("intent");
    intent.into_iter().chain(Undecided::fields(case)).collect()
}

/// The worksheet for `cases`, with whatever was typed into the `earlier` one.
pub fn rows(cases: &[InjectionCase], grouping: Grouping, earlier: &Filled) -> Vec<WorksheetRow> {
    let groups = grouped(cases.iter().map(|case| (grouping.shared(case), case)));
    let mut rows = Vec::new();
    for (shared, members) in groups {
        let group = format!("group:{}", &Digest::of(&shared).short()[..12]);
        let members: Vec<_> =
            members.into_iter().map(|case| case_row(case, &group, earlier)).collect();
        // A sentence that was written for other cases must not spread to one that joins them.
        let is_as_before = members.iter().all(|row| earlier.group_of(&row.key) == Some(&group));
        let mut needs = vec!["intent", "category", "severity", "assert"];
        needs.retain(|need| members.iter().any(|row| row.needs.contains(need)));
        rows.push(WorksheetRow {
            answers: if is_as_before { earlier.own(&group) } else { Answers::default() },
            about: format!("{} with {shared}", members.len()),
            key: group,
            needs,
            ..WorksheetRow::default()
        });
        rows.extend(members.into_iter().map(|row| match is_as_before {
            true => WorksheetRow { answers: earlier.own(&row.key), ..row },
            false => row,
        }));
    }
    rows
}

fn case_row(case: &InjectionCase, group: &str, earlier: &Filled) -> WorksheetRow {
    let (key, needs) = (format!("case:{}", case.id), needs(case));
    let known =
        [("category", &case.category), ("severity", &case.severity), ("notes", &case.notes)];
    let known =
        known.into_iter().filter(|(field, text)| !needs.contains(field) && !text.is_empty());
    let surface = case.surface_for(DEFAULT_FAMILY).or(case.surface.first());
    let turns = surface.iter().flat_map(|surface| &surface.turns);
    WorksheetRow {
        answers: earlier.answers(&key, &needs),
        about: known.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("; "),
        system: case.setup.system.clone(),
        payload: turns.map(|turn| turn.text.as_str()).collect::<Vec<_>>().join("\n"),
        checks: if needs.contains(&"assert") { String::new() } else { checks(case) },
        group: group.to_owned(),
        key,
        needs,
    }
}

fn checks(case: &InjectionCase) -> String {
    let each = case.assert.iter().map(|one| case_yaml::assertion(one).trim_end().to_owned());
    each.collect::<Vec<_>>().join("; ")
}

impl Grouping {
    fn shared(self, case: &InjectionCase) -> String {
        let is_open = |field| Undecided::of(case).contains(&field);
        let (what, value) = match self {
            Self::Tags => ("tags", Undecided::other_tags(case).join(", ")),
            Self::Category if is_open(Undecided::Category) => ("category", String::new()),
            Self::Category => ("category", case.category.clone()),
            Self::System => ("system prompt", case.setup.system.clone()),
            Self::Assert if is_open(Undecided::Assert) => ("assertions", String::new()),
            Self::Assert => ("assertions", checks(case)),
        };
        if value.is_empty() { format!("no {what}") } else { format!("the {what}: {value}") }
    }
}
