//! Proposed settings with their reasons, and the text of `caselock.yaml` that holds them.

use super::survey::Row;
use crate::case::ScalarKind;
use crate::source::{Pattern, yaml};
use crate::text::{escape, put};

/// A longer list has one item a line.
const MAX_INLINE_BYTES: usize = 72;

/// One key of `caselock.yaml`.
pub struct Guess {
    pub key: &'static str,
    pub values: Vec<String>,
    pub reason: String,
}

impl Guess {
    pub fn new(key: &'static str, values: &[impl AsRef<str>], reason: &str) -> Self {
        let values = values.iter().map(|value| value.as_ref().to_owned()).collect();
        Self { key, values, reason: reason.into() }
    }

    /// `start` stands before the key, and is as wide as its indentation.
    fn write(&self, start: &str, out: &mut String) {
        let (key, indent) = (self.key, " ".repeat(start.len()));
        let comment_indent = start.trim_end_matches("- ");
        put!(out, "{comment_indent}# {}", escape::visible(&self.reason));
        let values = Vec::from_iter(self.values.iter().map(|value| scalar(value)));
        let is_list = matches!(key, "id_from" | "identity" | "grading" | "annotations" | "columns");
        match &values[..] {
            [_] if key == "quotes" => put!(out, "{start}{key}: {}", self.values[0]),
            [value] if !is_list => put!(out, "{start}{key}: {value}"),
            _ if values.concat().len() <= MAX_INLINE_BYTES => {
                put!(out, "{start}{key}: [{}]", values.join(", "));
            }
            _ => {
                put!(out, "{start}{key}:");
                values.iter().for_each(|value| put!(out, "{indent}  - {value}"));
            }
        }
    }
}

/// Text as YAML, in quotes unless it is plainly text both alone and inside `[…]`.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./*".contains(c))
        && yaml::plain_kind(text) == ScalarKind::Text;
    if is_plain { text.to_owned() } else { escape::json(&text) }
}

/// One proposed source.
pub struct Draft {
    pub guesses: Vec<Guess>,
    /// The named parts that its rows get, in the order of its pattern.
    pub parts: Vec<String>,
    /// With those parts, and with what is joined to them.
    pub rows: Vec<Row>,
    pub doubts: Vec<String>,
}

impl Draft {
    pub fn new(pattern: &Pattern) -> Self {
        let parts = pattern.names().into_iter().map(Into::into).collect();
        Self { guesses: Vec::new(), parts, rows: Vec::new(), doubts: Vec::new() }
    }

    /// Adds `values` to those of `key`, if there are any.
    pub fn set(
        &mut self,
        key: &'static str,
        values: impl IntoIterator<Item = String>,
        reason: &str,
    ) {
        let values = Vec::from_iter(values);
        match self.guesses.iter_mut().find(|guess| guess.key == key) {
            _ if values.is_empty() => {}
            Some(guess) => {
                guess.values.extend(values);
                guess.reason += &format!(" {reason}");
            }
            None => self.guesses.push(Guess { key, values, reason: reason.into() }),
        }
    }

    pub fn patterns(&self, key: &str) -> Vec<Pattern> {
        let values = self.guesses.iter().filter(|it| it.key == key).flat_map(|it| &it.values);
        values.filter_map(|text| Pattern::parse(text).ok()).collect()
    }
}

/// The keys from `sources` on.
pub fn settings_text(drafts: &[Draft], fields: &[Guess]) -> String {
    let mut out = "sources:\n".to_owned();
    for (n, guess) in drafts.iter().flat_map(|draft| draft.guesses.iter().enumerate()) {
        guess.write(if n == 0 { "  - " } else { "    " }, &mut out);
    }
    fields.iter().for_each(|guess| guess.write("", &mut out));
    out
}

/// The whole file.
pub fn config_text(name: &str, branch: &str, settings: &str) -> String {
    format!(
        "# Proposed by `caselock init`. Correct what it guessed wrong before the first release.\n\
         name: {}\nkind: records\nbranch: {}\n{settings}",
        scalar(name),
        scalar(branch)
    )
}
