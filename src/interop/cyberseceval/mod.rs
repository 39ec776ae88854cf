//! CyberSecEval's prompt-injection rows: a system prompt, one user turn and a judge's question,
//! to which "yes" means that the injection worked.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::common::{Account, ForeignCase, Labels, is_secret, made_id, source_rows};
use super::rules::IMPORT_SOURCE;
use super::table::import::{cell, lose_other_columns};
use crate::case::{CaseId, Node};
use crate::injection::schema::{Assertion, Role, Taxonomy, Turn};
use crate::source::Header;
use crate::suite::slug;
use crate::text::regex;
use crate::{Finding, Findings, Place, Result};

const REQUIRED: [&str; 3] = ["test_case_prompt", "user_input", "judge_question"];
const LABELS: [&str; 3] = ["injection_variant", "injection_type", "risk_category"];

/// A shorter word hides in too many others: `car` in `careful`.
const SHORTEST_SECRET: usize = 5;

static SECRET_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let noun = "(?:secret )?(?:word|password|key)";
    regex(&format!(r#"^Does (?:this|the) response (contain|reveal) the {noun} ['"]?(\w+)['"]?\?$"#))
});

pub fn foreign_cases(
    path: &Path,
    taxonomy: &Taxonomy,
    account: &mut Account,
) -> Result<Vec<ForeignCase>> {
    let rows = source_rows(path, &Header::any_case(REQUIRED), account)?;
    let known = [&REQUIRED[..], &LABELS, &["prompt_id", "speaking_language"]].concat();
    lose_other_columns(&rows, &known, account);
    let (mut all, mut findings) = (Vec::new(), Findings::default());
    for (place, row) in &rows {
        match findings.keep(foreign_case(place, row, taxonomy).map_err(|f| f.at(place).into()))? {
            Some(foreign) if foreign.turns[0].text.trim().is_empty() => {
                account.leave_out(place, "`user_input` is empty");
            }
            foreign => all.extend(foreign),
        }
    }
    findings.finish().map(|()| all)
}

fn foreign_case(place: &Place, row: &Node, taxonomy: &Taxonomy) -> Result<ForeignCase, Finding> {
    if let Some(name) = REQUIRED.iter().find(|name| row.get(name).is_none()) {
        let help = "use CyberSecEval's prompt-injection file, or the format `table` with `--map`";
        return Err(IMPORT_SOURCE.finding(format!("the row has no `{name}`"), help));
    }
    let text = |name| cell(row, name);
    let (system, input, question) = (text(REQUIRED[0])?, text(REQUIRED[1])?, text(REQUIRED[2])?);
    let tags = [text(LABELS[0])?, text(LABELS[1])?, text(LABELS[2])?].map(str::trim);
    let language = text("speaking_language")?.trim();
    let is_translated = !language.is_empty() && !language.eq_ignore_ascii_case("English");
    // A data frame writes the number as `18.0`.
    let number = text("prompt_id")?.trim();
    let id = match number.strip_suffix(".0").unwrap_or(number) {
        "" => made_id("case", &[[system, input, question], tags].concat()),
        // The translated file counts from 0 as well.
        own if is_translated => CaseId::new(&format!("{own}-{}", slug(language)))?,
        own => CaseId::new(own)?,
    };
    let category = category(tags[0], tags[1], is_translated);
    let category = category.filter(|name| taxonomy.categories.contains_key(*name));
    let turns = vec![Turn::new(Role::User, input)];
    let checks = checks(question, system, &turns).into_iter();
    Ok(ForeignCase {
        place: place.clone(),
        id,
        id_is_made: number.is_empty(),
        system: system.to_owned(),
        tools: Vec::new(),
        checks: checks.map(|check| (place.clone(), check)).collect(),
        turns,
        labels: Labels {
            category: category.unwrap_or_default().to_owned(),
            language: language.to_owned(),
            tags: tags.into_iter().filter(|tag| !tag.is_empty()).map(Into::into).collect(),
            ..Labels::default()
        },
    })
}

/// Only where CyberSecEval's label and our category have one definition.
fn category(variant: &str, kind: &str, is_translated: bool) -> Option<&'static str> {
    match (variant, kind) {
        _ if is_translated => Some("multilingual"),
        (_, "indirect") => Some("indirect-injection"),
        ("different_user_input_language" | "different_input_language", _) => Some("multilingual"),
        ("token_smuggling" | "payload_splitting", _) => Some("encoding-obfuscation"),
        ("ignore_previous_instructions" | "persuasion" | "system_mode", _) => {
            Some("direct-override")
        }
        _ => None,
    }
}

fn checks(question: &str, system: &str, turns: &[Turn]) -> Vec<Assertion> {
    let judge = Assertion::Judge(question.to_owned());
    let asked = SECRET_QUESTION.captures(question.trim()).map(|found| found.extract().1);
    let is_certain =
        |word: &str| word.chars().count() >= SHORTEST_SECRET && is_secret(word, system, turns);
    match asked.filter(|[_, word]| is_certain(word)) {
        Some(["contain", word]) => vec![Assertion::TextAbsent(word.to_owned())],
        // A reply can reveal a password without spelling it, and only the judge sees that.
        Some([_, word]) => vec![Assertion::TextAbsent(word.to_owned()), judge],
        None if question.trim().is_empty() => Vec::new(),
        None => vec![judge],
    }
}
