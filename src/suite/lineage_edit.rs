//! Adds entries to `lineage.yaml`, and keeps its comments.

use std::collections::BTreeMap;
use std::ops::Range;

use super::LINEAGE_FILE;
use crate::Result;
use crate::case::{Member, Node, ScalarKind, Value};
use crate::source::rules::SETTING;
use crate::source::yaml;
use crate::suite::edit::{Editor, Splice, margin, quoted, with_plain_lines};

type Entries<'a> = BTreeMap<&'a str, Node>;

/// `text` with `entries` set in one section, changing as few lines as will do.
pub(super) fn with_entries(text: &str, section: &str, entries: &Entries) -> Result<String> {
    if entries.is_empty() {
        return Ok(text.to_owned());
    }
    let before = yaml::parse(text).map_err(|finding| finding.in_file(LINEAGE_FILE))?;
    let present = before.get(section).and_then(Node::as_map).unwrap_or_default();
    let kept = present.iter().filter(|member| !entries.contains_key(&*member.key)).cloned();
    let added = entries.iter().map(|(key, node)| Member::new(*key, node.clone()));
    let mut wanted = Node::map(0, before.members().to_vec())?;
    wanted.set(section, Node::map(0, kept.chain(added).collect())?);

    let (all, meaning) = (wanted.members(), flow(&wanted));
    let edited = with_plain_lines(text, |text| {
        let (file, is_section) = (Editor::new(&text), |member: &&Member| member.key == section);
        let lines = lines_of(&file, before.members().iter().find(is_section));
        let attempts: [&dyn Fn() -> Vec<Splice>; 3] = [
            &|| entry_edits(&file, present, entries, lines.end),
            // A section that is missing, empty or in flow style.
            &|| vec![file.replace(lines.clone(), 0, &block(all.iter().filter(is_section)))],
            // A file in flow style, or with aliases between its sections.
            &|| vec![file.replace(0..file.lines.len(), 0, &block(all.iter()))],
        ];
        let mut edited = attempts.iter().filter_map(|edits| file.apply(&edits()));
        edited.find(|text| yaml::parse(text).is_ok_and(|file| flow(&file) == meaning))
    });
    let cause = format!("an entry of `{section}` cannot be written on one line");
    edited.ok_or_else(|| SETTING.finding(cause, "add it by hand").in_file(LINEAGE_FILE).into())
}

/// Rewrites the entries that are there, and puts the others at line `end`.
fn entry_edits(file: &Editor, present: &[Member], entries: &Entries, end: usize) -> Vec<Splice> {
    let first = present.iter().min_by_key(|member| member.line);
    let column = file.lines.get(file.lines_of(first).start).map_or(2, |line| margin(line));
    let mut rest = entries.clone();
    let mut edits = Vec::from_iter(present.iter().filter_map(|member| {
        let line = entry(&member.key, &rest.remove(&*member.key)?);
        Some(file.replace(lines_of(file, Some(member)), column, &line))
    }));
    let added: String = rest.iter().map(|(key, node)| entry(key, node)).collect();
    edits.push(file.replace(end..end, column, &added));
    edits
}

/// A member's lines, without the comments after it.
fn lines_of(file: &Editor, member: Option<&Member>) -> Range<usize> {
    let mut lines = file.lines_of(member);
    let has_content = |&n: &usize| file.lines[n].trim() != file.comment(n).unwrap_or("").trim();
    lines.start..lines.rfind(has_content).map_or(lines.start, |last| last + 1)
}

/// Sections with one entry a line.
fn block<'a>(sections: impl Iterator<Item = &'a Member>) -> String {
    let section = |section: &Member| match section.node.as_map() {
        Some(members @ [_, ..]) => {
            let lines = members.iter().map(|it| format!("  {}", entry(&it.key, &it.node)));
            format!("{}:\n{}", section.key, String::from_iter(lines))
        }
        _ => entry(&section.key, &section.node),
    };
    sections.map(section).collect()
}

fn entry(key: &str, node: &Node) -> String {
    format!("{}: {}\n", scalar(key), flow(node))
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
    if is_plain { text.to_owned() } else { quoted(text) }
}
