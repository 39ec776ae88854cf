//! Adds entries to `lineage.yaml` by editing its lines, since writing it anew would lose its
//! comments. An edit counts only if the file then reads as it should.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::LINEAGE_FILE;
use crate::Result;
use crate::case::{Member, Node, ScalarKind, Value};
use crate::source::rules::SETTING;
use crate::source::yaml;

type Entries<'a> = BTreeMap<&'a str, Node>;

/// Lines to take out, and those that take their place.
type Edit = (Range<usize>, Vec<String>);

/// `text` with `entries` set in one section, changing as few lines as will do.
pub(super) fn with_entries(text: &str, section: &str, entries: &Entries) -> Result<String> {
    if entries.is_empty() {
        return Ok(text.to_owned());
    }
    let before = yaml::parse(text).map_err(|finding| finding.in_file(LINEAGE_FILE))?;
    let present = before.get(section).and_then(Node::as_map).unwrap_or_default();
    let kept = present.iter().filter(|member| !entries.contains_key(&*member.key)).cloned();
    let added = entries.iter().map(|(key, node)| Member::new(*key, node.clone()));
    let mut wanted = Node::map(0, before.as_map().unwrap_or_default().to_vec())?;
    wanted.set(section, Node::map(0, kept.chain(added).collect())?);

    // To YAML, a CR alone ends a line too.
    let unix = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = unix.lines().collect();
    let sections = spans(before.as_map().unwrap_or_default(), &lines, lines.len());
    let found = sections.iter().find(|(member, _)| member.key == section);
    let whole_section = found.map_or(lines.len()..lines.len(), |(_, span)| span.clone());
    let all = wanted.as_map().unwrap_or_default();
    let attempts: [&dyn Fn() -> Vec<Edit>; 3] = [
        &|| entry_edits(present, entries, &lines, whole_section.end),
        // A section that is missing, empty or in flow style.
        &|| vec![(whole_section.clone(), block(all.iter().filter(|m| m.key == section)))],
        // A file in flow style, or with aliases between its sections.
        &|| vec![(0..lines.len(), block(all.iter()))],
    ];
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let meaning = flow(&wanted);
    let mut edited = attempts.iter().map(|edits| apply(&lines, edits(), newline));
    edited.find(|text| yaml::parse(text).is_ok_and(|file| flow(&file) == meaning)).ok_or_else(
        || {
            let cause = format!("an entry of `{section}` cannot be written on one line");
            SETTING.finding(cause, "add it by hand").in_file(LINEAGE_FILE).into()
        },
    )
}

/// Rewrites the entries that are there, and puts the others after the last.
fn entry_edits(present: &[Member], entries: &Entries, lines: &[&str], end: usize) -> Vec<Edit> {
    let present = spans(present, lines, end);
    let first = present.first().and_then(|(_, span)| lines.get(span.start));
    let indent = first.map_or("  ", |line| indent_of(line));
    let line = |key: &str, node: &Node| format!("{indent}{}: {}", scalar(key), flow(node));
    let (mut edits, mut rest) = (Vec::new(), entries.clone());
    for (member, span) in present {
        if let Some(node) = rest.remove(&*member.key) {
            edits.push((span, vec![line(&member.key, &node)]));
        }
    }
    edits.push((end..end, rest.iter().map(|(key, node)| line(key, node)).collect()));
    edits
}

/// Each member's lines, in the file's order, without the comments and blank lines after it.
fn spans<'a>(members: &'a [Member], lines: &[&str], end: usize) -> Vec<(&'a Member, Range<usize>)> {
    let mut members: Vec<_> = members.iter().collect();
    members.sort_by_key(|member| member.line);
    let start = |member: &Member| (member.line as usize - 1).min(end);
    let has_content =
        |n: &usize| !lines[*n].trim().is_empty() && !lines[*n].trim().starts_with('#');
    let span = |n: usize| {
        let (from, next) = (start(members[n]), members.get(n + 1).map_or(end, |next| start(next)));
        from..(from..next).rfind(has_content).map_or(from, |last| last + 1)
    };
    (0..members.len()).map(|n| (members[n], span(n))).collect()
}

/// The comments of the lines that an edit takes out go above its new lines.
fn apply(lines: &[&str], edits: Vec<Edit>, newline: &str) -> String {
    let (mut out, mut done) = (String::new(), 0);
    let mut put = |indent: &str, line: &str| out.extend([indent, line, newline]);
    for (span, new) in edits {
        lines[done..span.start.max(done)].iter().for_each(|line| put("", line));
        let indent = new.first().map_or("", |line| indent_of(line));
        lines[span.clone()].iter().filter_map(|line| comment(line)).for_each(|c| put(indent, c));
        new.iter().for_each(|line| put("", line));
        done = span.end;
    }
    lines[done..].iter().for_each(|line| put("", line));
    out
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

/// The comment that ends a line. A quote that does not close hides nothing.
fn comment(line: &str) -> Option<&str> {
    let (mut quote, mut previous, mut quoted_hash) = (None, ' ', None);
    let mut chars = line.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (None, '#') if previous.is_whitespace() => return Some(&line[at..]),
            (None, '"' | '\'') if " \t[{,'".contains(previous) => quote = Some(c),
            (Some('"'), '\\') => _ = chars.next(),
            (Some(open), _) if c == open => (quote, quoted_hash) = (None, None),
            (Some(_), '#') if previous.is_whitespace() => _ = quoted_hash.get_or_insert(at),
            _ => {}
        }
        previous = c;
    }
    quoted_hash.map(|at| &line[at..])
}

/// Sections with one entry a line.
fn block<'a>(sections: impl Iterator<Item = &'a Member>) -> Vec<String> {
    let entry = |member: &Member| format!("{}: {}", scalar(&member.key), flow(&member.node));
    let mut lines = Vec::new();
    for section in sections {
        match section.node.as_map() {
            Some(members @ [_, ..]) => {
                lines.push(format!("{}:", section.key));
                lines.extend(members.iter().map(|member| format!("  {}", entry(member))));
            }
            _ => lines.push(entry(section)),
        }
    }
    lines
}

/// `node` on one line. Two that mean the same in this file come out equal.
fn flow(node: &Node) -> String {
    match &node.value {
        Value::Scalar(ScalarKind::Null, _) => "null".to_owned(),
        Value::Scalar(_, text) => scalar(text),
        Value::List(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Map(members) => {
            let entries = members.iter().map(|m| format!("{}: {}", scalar(&m.key), flow(&m.node)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}

/// `text` as a YAML scalar that fits on one line, in a block or in a flow list.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        && (yaml::plain_kind(text) == ScalarKind::Text
            || text.parse::<u64>().is_ok_and(|number| number.to_string() == text));
    if is_plain {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            // YAML has no place for these but as escapes.
            '\0'..' '
            | '\u{7F}'..='\u{9F}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{FEFF}'
            | '\u{FFFE}'
            | '\u{FFFF}' => {
                write!(quoted, "\\u{:04X}", u32::from(c)).expect("a String takes any text");
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
