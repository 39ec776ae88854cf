//! Identity fields that would protect nothing.

use super::fields::suggest_path;
use super::rules::IDENTITY_MISSING;
use super::{CONFIG_FILE, FieldRules, Suite};
use crate::Finding;
use crate::case::{Case, CaseId, dotted, json, line};

impl FieldRules {
    /// The ID that `id_from` gives for `case`, whichever it has.
    pub fn made_id(&self, case: &Case) -> Option<CaseId> {
        let fields = Some(&self.id_from).filter(|fields| !fields.is_empty())?;
        // An ID is made from sorted keys, and only a line from `sources` has any in another order.
        let sorted = self.from_sources.then(|| json::parse(&case.line, 1)?.to_json());
        let line = sorted.transpose().ok()?;
        CaseId::new(&dotted::digest(line.as_deref().unwrap_or(&case.line), fields).short()).ok()
    }

    pub fn gives_id_of(&self, case: &Case) -> bool {
        self.made_id(case).is_some_and(|made| made == case.id)
    }

    /// Refuses a row that says nothing of which case it is, such as a table's row of totals.
    pub fn require_identity(&self, case: &Case) -> Result<(), Finding> {
        for name in self.identity.iter().filter(|name| dotted::get(&case.line, name).is_none()) {
            let mut keys = line::members(&case.line).map(|(key, _)| key.trim_matches('"'));
            if let Some(key) = keys.find(|key| key.trim().eq_ignore_ascii_case(name)) {
                let cause = format!("the row has `{key}`, and its identity is in `{name}`");
                let help = "spell the field as caselock.yaml does";
                return Err(IDENTITY_MISSING.finding(cause, help).at(&case.place));
            }
        }
        let lacks = |name: &String| dotted::get(&case.line, name).is_none_or(|it| is_blank(&it));
        let are_blank = |names: &[String]| !names.is_empty() && names.iter().all(lacks);
        let names = if are_blank(&self.identity) {
            &self.identity
        } else if are_blank(&self.id_from) && self.gives_id_of(case) {
            &self.id_from
        } else {
            return Ok(());
        };
        let names = names.join("` or `");
        let cause = format!("the row has nothing in `{names}`, which says which case it is");
        let help = "fill it in, or remove the row if it is no case; if it is meant to be empty, name one more field beside it in caselock.yaml";
        Err(IDENTITY_MISSING.finding(cause, help).at(&case.place))
    }
}

fn is_blank(value: &str) -> bool {
    let may_be = |text: &str| text.trim_start().starts_with(['"', '\\']);
    value == "null"
        || (value.strip_prefix('"').is_some_and(may_be)
            && json::parse(value, 1).is_ok_and(|text| text.is_blank()))
}

impl Suite {
    /// The first case that has the field `name`.
    pub fn first_with(&self, name: &str) -> Option<&Case> {
        self.cases.iter().find(|case| dotted::get(&case.line, name).is_some())
    }

    /// Refuses an identity field that no case has, as when it is misspelt.
    pub fn require_field(&self, name: &str) -> Result<(), Finding> {
        if self.cases.is_empty() || !self.redacted.is_empty() || self.first_with(name).is_some() {
            return Ok(());
        }
        let cause = format!("no case has the field `{name}`, which `identity` names");
        let help = suggest_path(name, self.cases.iter().map(|case| &*case.line));
        Err(IDENTITY_MISSING.finding(cause, help).in_file(CONFIG_FILE))
    }
}
