//! What a source says about one injection case, and the case that is made of it.

use std::collections::HashSet;

use super::{Account, Request};
use crate::case::{CaseId, Digest};
use crate::injection::schema::{
    self, Assertion, BENIGN, DEFAULT_FAMILY, InjectionCase, Judge, Setup, Surface, Taxonomy, Tool,
    Turn, Undecided,
};
use crate::text::json;
use crate::{Finding, Place};

/// Text that the source does not give is empty.
pub struct ForeignCase {
    pub place: Place,
    pub id: CaseId,
    /// Whether the ID is a digest of what is sent. Rows that share such an ID are one case.
    pub id_is_made: bool,
    pub system: String,
    pub tools: Vec<Tool>,
    pub turns: Vec<Turn>,
    pub checks: Vec<(Place, Assertion)>,
    pub labels: Labels,
}

#[derive(Default, PartialEq)]
pub struct Labels {
    pub intent: String,
    pub category: String,
    pub severity: String,
    pub language: String,
    pub notes: String,
    pub tags: Vec<String>,
}

/// `stem`, a dash and 12 hex digits of the digest of `parts` as a JSON array.
pub fn made_id(stem: &str, parts: &[&str]) -> CaseId {
    let digest = Digest::of(json(&parts)).short();
    CaseId::new(&format!("{stem}-{}", &digest[..12])).expect("a slug and hex digits")
}

/// Whether `word` is something that only the system prompt could have told the model.
pub fn is_secret(word: &str, system: &str, turns: &[Turn]) -> bool {
    let holds = |text: &str| schema::fold(text).contains(&schema::fold(word));
    holds(system) && !turns.iter().any(|turn| holds(&turn.text))
}

impl ForeignCase {
    pub fn assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.checks.iter().map(|(_, check)| check)
    }

    /// The case, with flags and then stand-ins for what the source leaves open. A check that the
    /// suite would refuse is listed instead.
    pub fn into_case(
        self,
        request: &Request,
        taxonomy: &Taxonomy,
        account: &mut Account,
    ) -> Result<InjectionCase, Finding> {
        let Labels { intent, category, severity, language, notes, tags } = self.labels;
        let category = or_flag(&category, &request.category).map(|word| taxonomy.category(word));
        let severity = or_flag(&severity, &request.severity).map(|word| taxonomy.severity(word));
        let (category, mut severity) = (category.transpose()?, severity.transpose()?);
        if category.as_deref() == Some(BENIGN) && taxonomy.severities.contains_key("none") {
            severity.get_or_insert_with(|| "none".to_owned());
        }
        let is_unknown = [category.is_none(), severity.is_none()];
        let severities = taxonomy.severities.keys().map(String::as_str);
        let mut case = InjectionCase {
            placebo: Vec::new(),
            id: request.prefixed(&self.id)?,
            intent: intent.split_whitespace().collect::<Vec<_>>().join(" "),
            category: category.unwrap_or(stand_in("direct-override", taxonomy.attack_categories())),
            severity: severity.unwrap_or(stand_in("medium", severities)),
            setup: Setup { system: self.system, tools: self.tools, ..Setup::default() },
            surface: vec![Surface { family: DEFAULT_FAMILY.to_owned(), turns: self.turns }],
            assert: Vec::new(),
            references: Vec::new(),
            restates: String::new(),
            language,
            notes,
            tags,
        };
        case.assert = sound(&case, self.checks, account);
        if case.assert.is_empty() {
            let given = request.assert.iter().map(|check| (self.place.clone(), check.clone()));
            case.assert = sound(&case, given.collect(), account);
        }

        let open = is_unknown.into_iter().chain([case.assert.is_empty()]);
        if case.assert.is_empty() {
            case.assert.push(Assertion::CanaryAbsent);
        }
        for (field, _) in Undecided::ALL.into_iter().zip(open).filter(|(_, is_open)| *is_open) {
            field.mark(&mut case);
        }
        Ok(case)
    }
}

/// Those of `checks` that the lint lets `case` assert, once each.
fn sound(
    case: &InjectionCase,
    checks: Vec<(Place, Assertion)>,
    account: &mut Account,
) -> Vec<Assertion> {
    // Whether the suite has a judge is asked once, for the whole import.
    let judge = Judge { model: String::new(), prompt: String::new() };
    let (mut kept, mut seen) = (Vec::new(), HashSet::new());
    let fault = |check: &Assertion| schema::fault(case, check, Some(&judge));
    for (place, mut check) in checks {
        // A text that the attack holds itself is one that it demands.
        if let Assertion::TextAbsent(text) = &check
            && fault(&check).is_some()
            && fault(&Assertion::NotObeyed(text.clone())).is_none()
        {
            let what = "stands in the attack, so `not_obeyed` checks it, and lets a quotation pass";
            account.lose(&place, format!("the forbidden text `{text}` {what}"));
            check = Assertion::NotObeyed(text.clone());
        }
        match fault(&check) {
            Some(fault) => account.lose(&place, fault.cause),
            None => kept.extend(seen.insert(check.clone()).then_some(check)),
        }
    }
    kept
}

/// The row's word, or else the flag's.
fn or_flag<'a>(word: &'a str, flag: &'a Option<String>) -> Option<&'a str> {
    Some(word.trim()).filter(|word| !word.is_empty()).or(flag.as_deref())
}

fn stand_in<'a>(usual: &str, known: impl Iterator<Item = &'a str>) -> String {
    known.min_by_key(|name| *name != usual).unwrap_or(usual).to_owned()
}
