//! Which fields only grading reads.
//!
//! A field that is wrongly listed makes a release say that stored answers still hold. One that is
//! wrongly left out costs a new run. So whatever is in doubt is only suggested.

use super::survey::{Cell, Row, fields_of};
use super::{Guess, words};
use crate::finding::list;

/// The fields of some rows that have to do with their answers.
pub struct Answers<'a> {
    /// The one that the model does not see, if any is sure to be so.
    pub certain: Option<&'a str>,
    doubtful: Vec<&'a str>,
    /// Mappings from each choice to its score.
    choices: Vec<&'a str>,
}

impl<'a> Answers<'a> {
    pub fn of(rows: &[&'a Row]) -> Self {
        let cells = |name: &'a str| rows.iter().filter_map(move |row| row.get(name));
        let mut fields = Vec::from_iter(fields_of(rows.iter().copied()));
        let is_id = |name: &str| {
            let is_of_answer = words::has(name, words::VERDICT) || words::has(name, &["answer"]);
            words::is(name, words::ID) || (words::has(name, &["id"]) && !is_of_answer)
        };
        fields.retain(|name| !is_id(name) && !words::is(name, words::POSITION));
        let is_of_choices = |name: &&'a str| {
            (words::is_answer(name) || words::has(name, words::CHOICE_SCORES))
                && cells(name).any(|cell| cell.has_scores)
        };
        let (choices, fields): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_of_choices);
        let (named, others): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(|name| words::is_answer(name));

        // Beside a verdict or an index, an "answer" is what the model judges or chooses from.
        let is_verdict = |name: &&'a str| {
            words::has(name, words::VERDICT)
                || (!words::has(name, words::REQUIREMENT)
                    && cells(name)
                        .all(|cell| cell.text().is_some_and(|it| words::is(it, words::YES_NO))))
                || named.iter().any(|list| rows.iter().all(|row| picks_from(row, name, list)))
        };
        let verdicts = Vec::from_iter(others.iter().copied().filter(is_verdict));
        let has_distractors = others.iter().any(|name| words::is_distractor(name));
        let may_be_shown = |name: &'a str| {
            ((has_distractors || !verdicts.is_empty()) && !words::is(name, words::LABEL))
                || (words::is(name, &["target"])
                    && cells(name)
                        .any(|cell| !cell.is_scalar && !cell.is_blank && cell.texts.is_empty()))
        };
        let mut ranks = words::ANSWERS
            .iter()
            .map(|rank| Vec::from_iter(named.iter().copied().filter(|name| words::is(name, rank))));
        let certain = match ranks.find(|names| !names.is_empty()).as_deref() {
            Some(&[name]) if !may_be_shown(name) => Some(name),
            _ => None,
        };
        let mut doubtful = Vec::from_iter(named.into_iter().filter(|name| Some(*name) != certain));
        if certain.is_none() && !doubtful.is_empty() {
            doubtful.extend(verdicts);
        }
        Self { certain, doubtful, choices }
    }

    /// `is_settled` holds for the fields that the user has given another use.
    pub fn guess(&self, is_settled: impl Fn(&str) -> bool) -> Guess {
        let certain = self.certain.filter(|name| !is_settled(name));
        let doubtful = list(self.doubtful.iter().filter(|name| !is_settled(name)));
        let mut reason = match (certain, doubtful) {
            (Some(_), None) => "These seem to be answers, which the model never sees.".to_owned(),
            (Some(_), Some(names)) => {
                format!("This seems to be the answer. Add {names} only if the model never sees it.")
            }
            (None, Some(names)) => {
                format!("The answer may be in {names}. List only what the model never sees.")
            }
            (None, None) => {
                "No field seems to be an answer. List those that the model never sees.".to_owned()
            }
        };
        if let Some(names) = list(self.choices.iter()) {
            reason += &format!(" Leave out {names}: the model sees the choices there.");
        }
        Guess::new("grading", certain.as_slice(), &reason)
    }
}

/// Whether the field `name` is the number, the letter or the text of an item of the field `list`.
fn picks_from(row: &Row, name: &str, list: &str) -> bool {
    let items = row.get(list).filter(|cell| !cell.is_scalar);
    let Some((text, items)) = row.get(name).and_then(Cell::text).zip(items) else { return false };
    text.parse::<u8>().is_ok()
        || matches!(text.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z'])
        || items.texts.iter().any(|item| item == text)
}
