//! One case's line on two sides into what differs, and what that means for a result.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::action::changed_paths;
use super::files::FileComparer;
use super::{Action, FileChange, SharedChanges, Side};
use crate::case::{Digest, dotted, line};
use crate::suite::FieldRules;
use crate::suite::case_files::{CONTEXT_FIELD, Scope};
use crate::{Result, sorted_unique};

/// What differs in a case.
#[derive(Debug, Default, Serialize)]
pub struct CaseChange {
    /// The dotted paths that `grading` and `annotations` name, and else top-level fields. The
    /// fields for files are not among them, nor those of a new ID.
    pub fields: Vec<String>,
    /// Its own files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileChange>,
    /// In JSON, their number: a diff names each once.
    #[serde(rename = "shared_files_changed", serialize_with = "number")]
    #[serde(skip_serializing_if = "SharedChanges::is_empty")]
    pub shared: SharedChanges,
    /// If its `case_context` changed: the same for all cases where it did so alike.
    #[serde(skip)]
    pub context: Option<Digest>,
    /// What all that means for a result.
    pub action: Action,
}

fn number<S: Serializer>(shared: &SharedChanges, serializer: S) -> Result<S::Ok, S::Error> {
    shared.files.len().serialize(serializer)
}

impl CaseChange {
    /// The fields that differ, less those of a context that it shares with other rows.
    pub fn own_fields(&self) -> impl Iterator<Item = &String> {
        let is_shared =
            |path: &str| self.context.is_some() && dotted::is_within(path, CONTEXT_FIELD);
        self.fields.iter().filter(move |path| !is_shared(path))
    }

    /// Adds how the case differs from one more predecessor.
    pub(super) fn merge(&mut self, other: Self) {
        self.fields = sorted_unique(self.fields.drain(..).chain(other.fields));
        self.files = sorted_unique(self.files.drain(..).chain(other.files));
        if !other.shared.is_empty() {
            self.shared = SharedChanges::new([&*self.shared.files, &other.shared.files].concat());
        }
        self.context = self.context.or(other.context);
        self.action = self.action.max(other.action);
    }
}

/// Compares lines of one side with lines of another.
pub struct CaseComparer<'a> {
    rules: [&'a FieldRules; 2],
    files: FileComparer<'a>,
}

impl<'a> CaseComparer<'a> {
    pub fn new(old: &'a Side<'a>, new: &'a Side<'a>) -> Self {
        let sides = [old, new];
        Self { rules: sides.map(|side| &side.settings.fields), files: FileComparer::new(sides) }
    }

    /// A field or file counts by the stricter of its roles on the two sides.
    pub fn compare(&mut self, old: &str, new: &str, has_new_id: bool) -> Result<CaseChange> {
        let (lines, rules) = ([old, new], self.rules);
        let mut change = CaseChange::default();
        if rules.iter().any(|rules| rules.from_sources) {
            (change.files, change.shared) = self.files.compare(lines)?;
            let [was, now] = lines.map(|line| line::field(line, CONTEXT_FIELD).unwrap_or(""));
            change.context = (was != now && rules.iter().all(|rules| rules.from_sources))
                .then(|| Digest::of([was, now].join("\n")));
        }
        let of_files = change.files.iter().map(|file| file.action);
        change.action = of_files.fold(change.shared.action, Action::max);

        let [old, new] = [0, 1].map(|n| without_files(lines[n], rules[n]));
        let is_of_id = |name: &String| {
            (0..2).all(|n| only_names_it(name, rules[n]) || dotted::get(lines[n], name).is_none())
        };
        for rules in &rules[usize::from(rules[0] == rules[1])..] {
            change.fields = changed_paths(&old, &new, rules);
            change.fields.retain(|name| !(has_new_id && is_of_id(name)));
            let of_fields = change.fields.iter().map(|path| Action::for_path(path, rules));
            change.action = of_fields.fold(change.action, Action::max);
        }
        Ok(change)
    }
}

fn without_files<'l>(line: &'l str, rules: &FieldRules) -> Cow<'l, str> {
    match rules.from_sources {
        true => dotted::without(line, &Scope::ALL.map(Scope::field)).into(),
        false => line.into(),
    }
}

/// Whether a field holds the ID or a part of it, and nothing of what the case is.
fn only_names_it(name: &String, rules: &FieldRules) -> bool {
    (*name == rules.id || rules.id_parts.contains(name)) && !rules.identity.contains(name)
}
