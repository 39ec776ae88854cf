//! All escaping. Cases are hostile text by design, and must stay text wherever they are shown.
//!
//! Whatever a reader could not see, or that could act on a terminal or reorder a line, is
//! spelled out as `⟨U+202E⟩`. Each function here does that first.

use std::borrow::Cow;

use serde::Serialize;
use unicode_properties::GeneralCategoryGroup::{Letter, Mark, Number};
use unicode_properties::UnicodeGeneralCategory;

pub use crate::case::hidden::{is_hidden, json_text};

/// How a hidden character is shown.
pub fn spelled(c: char) -> Cow<'static, str> {
    match c {
        '\n' => "⟨LF⟩".into(),
        '\r' => "⟨CR⟩".into(),
        '\t' => "⟨TAB⟩".into(),
        _ => format!("⟨U+{:04X}⟩", u32::from(c)).into(),
    }
}

/// `text` on one line of a terminal.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_hidden(c) { out.push_str(&spelled(c)) } else { out.push(c) }
    }
    out.into()
}

/// `text` as running Markdown: as it is when it is plain prose, and else as code.
///
/// Backslashes would not do: forges link addresses, `@names` and `#numbers` after parsing.
pub fn markdown(text: &str) -> String {
    let is_prose = text.starts_with(is_letter) && !text.ends_with(' ') && is_plain_words(text);
    if is_prose { text.to_owned() } else { code(text) }
}

/// A sentence of caselock's that quotes names between backticks, as Markdown.
/// A name may hold one too, so whatever is not plain words becomes code.
pub fn prose(sentence: &str) -> String {
    let start = sentence.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let could_open_list = start.starts_with(['-', '.', ')']);
    let has_pairs = sentence.matches('`').count().is_multiple_of(2) && !sentence.contains("``");
    if could_open_list || !has_pairs {
        return code(sentence);
    }
    let piece = |(n, piece): (usize, &str)| match n % 2 {
        0 if is_plain_words(piece) => piece.to_owned(),
        // The spaces keep its backticks apart from those of the names beside it.
        0 => format!(" {} ", code(piece.trim_matches(' '))),
        _ => code(piece),
    };
    String::from_iter(sentence.split('`').enumerate().map(piece)).trim().to_owned()
}

/// Not by `char`'s own tables: they change with the compiler, and signed notes must not.
fn is_letter(c: char) -> bool {
    c.general_category_group() == Letter
}

fn is_plain_words(text: &str) -> bool {
    let is_plain = |c: char| {
        (matches!(c.general_category_group(), Letter | Mark | Number) && !is_hidden(c))
            || ",;'\"?()-/".contains(c)
    };
    text.split(' ').all(|word| word.trim_end_matches(['.', ':']).chars().all(is_plain))
}

/// `text` as a Markdown code span.
pub fn code(text: &str) -> String {
    let text = visible(text);
    let ticks = "`".repeat(longest_run_of_ticks(&text) + 1);
    let needs_room = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let room = if needs_room { " " } else { "" };
    format!("{ticks}{room}{text}{room}{ticks}")
}

/// The output of [`markdown`] or [`code`] in a table's cell.
pub fn cell(markdown: &str) -> String {
    // Parsers disagree on whether `\\|` ends a cell, so that pair never appears.
    markdown.replace("\\|", "\\⟨U+007C⟩").replace('|', "\\|")
}

/// `lines` as a fenced Markdown block that none of them can close.
pub fn fenced(language: &str, lines: &[impl AsRef<str>]) -> String {
    let lines: Vec<_> = lines.iter().map(|line| visible(line.as_ref())).collect();
    let longest = lines.iter().map(|line| longest_run_of_ticks(line)).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", lines.join("\n"))
}

fn longest_run_of_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// `text` in an HTML or XML element or quoted attribute.
pub fn xml(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in visible(text).chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&#39;"),
            _ => out.push(c),
        }
    }
    out
}

/// `value` as indented JSON. It reads back exactly, with hidden characters as `\u` escapes.
pub fn json(value: &impl Serialize) -> String {
    json_text(&serde_json::to_string_pretty(value).expect("reports have only text keys"))
}

/// `text` as one word of a shell command that a person may paste.
pub fn shell(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:@=+,".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.into();
    }
    format!("'{}'", visible(text).replace('\'', r"'\''")).into()
}

/// IDs or names as code, with commas between. A long list is cut.
pub fn code_list(names: &[impl std::fmt::Display]) -> String {
    super::first_of(names.iter().map(|name| code(&name.to_string())), 20)
}

/// `text` on one line, and cut, for where it is only there to be read.
pub fn short(text: &str) -> String {
    visible(&super::cut(text, 500)).into_owned()
}
