//! The cause of a YAML error, in the words of whoever typed or pasted the file.

use std::sync::LazyLock;

use regex::Regex;

use crate::Finding;
use crate::case::json::{FENCE, fenced, too_deep};
use crate::case::rules::SYNTAX;
use crate::text::regex;

/// The finding for the parser's complaint, `info`, about `line` of `text`.
pub(super) fn explain(text: &str, info: &str, line: u32) -> Finding {
    // The parser reads ahead in a flow collection, so its own limit can come first.
    if info.contains("recursion limit") {
        return too_deep(line);
    }
    // It often notices a line later.
    let near = || (1..).zip(text.lines()).take(line as usize).skip(line.saturating_sub(2) as usize);
    if let Some((line, _)) = near().find(|(_, text)| text.starts_with(FENCE)) {
        return fenced(line);
    }
    if let Some(finding) = near().find_map(|(line, text)| odd_space(text, line)) {
        return finding;
    }
    let mut words = info.split(|c: char| !c.is_alphabetic());
    let help = if words.any(|word| matches!(word, "tab" | "tabs")) {
        "indent this line and the next with spaces, not tabs"
    } else if info.starts_with("unexpected character") {
        r#"put the text in double quotes, with a control character as an escape: "\e", "\x7F""#
    } else {
        "mend the YAML; text with `: `, ` #` or a leading `{` needs quotes"
    };
    SYNTAX.finding(format!("invalid YAML: {info}"), help).on_line(line)
}

/// A space that YAML takes for a letter, where `text` is indented or has its first colon. Web pages
/// and word processors put such spaces into what is copied from them.
pub(super) fn odd_space(text: &str, line: u32) -> Option<Finding> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^(?: *- )* *(?:-|[0-9A-Za-z_.-]+:)?([\p{Zs}&&[^ ]])"));
    let space = START.captures(text)?[1].chars().next()?;
    let name = if matches!(space, '\u{A0}' | '\u{202F}') { "no-break" } else { "special" };
    let cause =
        format!("a {name} space, U+{:04X}, stands where YAML needs a plain one", space as u32);
    let help = "replace each with a plain space, or put quotes around text that holds it";
    Some(SYNTAX.finding(cause, help).on_line(line))
}
