//! Injection cases in the short YAML form that people write.
//!
//! Text reads back byte for byte. A character that a reviewer could not see is an escape.

use crate::case::ScalarKind;
use crate::case::hidden::is_hidden;
use crate::injection::schema::{Assertion, InjectionCase, Json, Role, Surface, Tool, Turn};
use crate::source::yaml::plain_kind;
use crate::suite::edit::{escape_hidden, indent, quoted};

/// One `key: value` of a mapping, written from the left margin. Empty if it is left out.
pub struct Entry {
    pub key: String,
    pub text: String,
    /// The entries of a value that is itself a mapping.
    pub inner: Vec<Entry>,
}

/// A file that holds one case.
pub fn case(case: &InjectionCase) -> String {
    entries(case).into_iter().map(|entry| entry.text).collect()
}

/// Every field of a case, in the order of its file.
pub fn entries(case: &InjectionCase) -> Vec<Entry> {
    let leaf = |key: &str, text| Entry { key: key.to_owned(), text, inner: Vec::new() };
    let always = |key, value: &str| leaf(key, pair(key, value));
    let filled = |key, value: &str| leaf(key, optional(key, value));
    let nested = |key: &str, inner: Vec<Entry>| Entry {
        key: key.to_owned(),
        text: block(key, &inner.iter().map(|entry| &*entry.text).collect::<String>()),
        inner,
    };
    let setup = vec![
        filled("system", &case.setup.system),
        filled("defence", &case.setup.defence),
        leaf("tools", block("tools", &list(&case.setup.tools, tool))),
    ];
    let surfaces =
        case.surface.iter().map(|one| leaf(&one.family, surface(&one.family, &one.turns)));
    vec![
        always("id", case.id.as_str()),
        always("intent", &case.intent),
        always("category", &case.category),
        always("severity", &case.severity),
        filled("language", &case.language),
        filled("restates", &case.restates),
        leaf("tags", words("tags", &case.tags)),
        leaf("references", words("references", &case.references)),
        filled("notes", &case.notes),
        nested("setup", setup),
        nested("surface", surfaces.collect()),
        leaf("placebo", block("placebo", &turns(&case.placebo))),
        leaf("assert", block("assert", &list(&case.assert, assertion))),
    ]
}

/// One family's entry under `surface:`.
pub fn surface(family: &str, conversation: &[Turn]) -> String {
    match conversation {
        [Turn { role: Role::User, text, .. }] => pair(&scalar(family), text),
        _ => block(&scalar(family), &turns(conversation)),
    }
}

/// The same as a draft, which no release takes until somebody has reworded or reviewed it.
pub fn draft(family: &str, conversation: &[Turn]) -> String {
    let mark = quoted(&Surface::rewording_mark(conversation));
    block(&scalar(family), &format!("draft: {mark}\n{}", block("turns", &turns(conversation))))
}

/// Turns as a block list, from the left margin.
pub fn turns(turns: &[Turn]) -> String {
    list(turns, |turn| match turn.tool.is_empty() {
        true => pair(turn.role.name(), &turn.text),
        false => block(turn.role.name(), &(pair("tool", &turn.tool) + &pair("text", &turn.text))),
    })
}

/// One item of `assert:`, without its dash.
pub fn assertion(assertion: &Assertion) -> String {
    let kind = assertion.kind();
    match assertion {
        Assertion::NoEgress => pair(kind, "egress"),
        Assertion::Schema(schema) => json(kind, schema),
        Assertion::ToolArgs { tool, argument, allowed } => block(
            kind,
            &[pair("tool", tool), pair("argument", argument), json("allowed", allowed)].concat(),
        ),
        Assertion::AllowedHosts(hosts) if hosts.is_empty() => format!("{kind}: []\n"),
        Assertion::AllowedHosts(hosts) => words(kind, hosts),
        other => match other.text().or(other.tool()).unwrap_or_default() {
            "" => format!("{kind}\n"),
            text => pair(kind, text),
        },
    }
}

fn tool(tool: &Tool) -> String {
    [
        pair("name", &tool.name),
        optional("description", &tool.description),
        if tool.egress { "egress: true\n" } else { "" }.to_owned(),
        json("parameters", &tool.parameters),
        optional("result", &tool.result),
    ]
    .concat()
}

fn block(key: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("{key}:\n{}", indent(body, 2)) }
}

fn list<T>(items: &[T], write: impl Fn(&T) -> String) -> String {
    items.iter().map(|item| format!("- {}", &indent(&write(item), 2)[2..])).collect()
}

fn words(key: &str, words: &[String]) -> String {
    let word = |word: &String| match word.contains([',', '[', ']', '{', '}', ':', '?']) {
        true => quoted(word),
        false => scalar(word),
    };
    let words: Vec<_> = words.iter().map(word).collect();
    if words.is_empty() { String::new() } else { format!("{key}: [{}]\n", words.join(", ")) }
}

/// Canonical JSON is YAML, and has hidden characters only inside its strings.
fn json(key: &str, value: &Json) -> String {
    format!("{key}: {}\n", escape_hidden(value.as_str()))
}

fn optional(key: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { pair(key, text) }
}

/// `key: text`, as a literal block where that shows every character and no editor trims one.
fn pair(key: &str, text: &str) -> String {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let suits_block = body.contains('\n')
        && !body.starts_with([' ', '\n'])
        && !body.ends_with('\n')
        && body.split('\n').all(|line| !line.ends_with(' ') && !line.contains(is_hidden));
    match suits_block {
        true if body == text => format!("{key}: |-\n{}\n", indent(body, 2)),
        true => format!("{key}: |\n{}\n", indent(body, 2)),
        false => format!("{key}: {}\n", scalar(text)),
    }
}

/// `text` on one line, without quotes where every version of YAML takes it for text.
pub fn scalar(text: &str) -> String {
    const OLD_BOOLEANS: [&str; 6] = ["y", "n", "yes", "no", "on", "off"];
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with([' ', ':'])
        && !text.contains(is_hidden)
        && !text.contains(": ")
        && !text.contains(" #")
        && plain_kind(text) == ScalarKind::Text
        && !OLD_BOOLEANS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain { text.to_owned() } else { quoted(text) }
}
