//! `lineage.yaml`: what happened to IDs, for case files that one does not edit.
//!
//! ```yaml
//! supersedes:
//!   new-id: [old-id, other-old-id]
//! retired:
//!   old-id: Why it was dropped.
//! restored: [id-that-returns]
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::case::{CaseId, Member, Node, write_text};
use crate::source::rules::SETTING;
use crate::source::{self, Files, yaml};
use crate::{Finding, Place, Result, suggest};

pub const LINEAGE_FILE: &str = "lineage.yaml";

const SECTIONS: [&str; 3] = ["supersedes", "retired", "restored"];

/// `new` supersedes `old`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub new: CaseId,
    pub old: CaseId,
    pub place: Place,
}

impl Link {
    pub(super) fn each(new: &CaseId, olds: &Node, file: &Arc<str>) -> Result<Vec<Self>, Finding> {
        let link = |old: &Node| {
            let place = Place { file: file.clone(), line: old.line };
            Ok(Self { new: new.clone(), old: CaseId::from_node(old)?, place })
        };
        olds.one_or_many().iter().map(link).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Lineage {
    pub links: Vec<Link>,
    /// Why each of these IDs was dropped.
    pub reasons: BTreeMap<CaseId, String>,
    pub restored: BTreeSet<CaseId>,
}

impl Lineage {
    pub fn read(files: &dyn Files) -> Result<Self> {
        Ok(Self::parse(&Self::text(files)?).map_err(|finding| finding.in_file(LINEAGE_FILE))?)
    }

    /// The file's text. Empty if there is no file.
    pub fn text(files: &dyn Files) -> Result<String> {
        files
            .open(LINEAGE_FILE)?
            .map_or(Ok(String::new()), |input| source::read_text(LINEAGE_FILE, input))
    }

    fn parse(text: &str) -> Result<Self, Finding> {
        let (mut lineage, file) = (Self::default(), Arc::from(LINEAGE_FILE));
        let id = |member: &Member| {
            CaseId::new(&member.key).map_err(|finding| finding.on_line(member.line))
        };
        for section in members(&yaml::parse(text)?, "`supersedes:`, `retired:` or `restored:`")? {
            match section.key.as_str() {
                "supersedes" => {
                    for member in members(&section.node, "`new-id: [old-id]`")? {
                        lineage.links.extend(Link::each(&id(member)?, &member.node, &file)?);
                    }
                }
                "retired" => {
                    for member in members(&section.node, "`old-id: reason`")? {
                        let reason = member
                            .node
                            .as_text()
                            .ok_or_else(|| expected(&member.node, "a reason"))?;
                        lineage.reasons.insert(id(member)?, reason.trim().to_owned());
                    }
                }
                "restored" => {
                    let ids = section.node.one_or_many().iter().map(CaseId::from_node);
                    lineage.restored = ids.collect::<Result<_, _>>()?;
                }
                key => {
                    let cause = format!("there is no section `{key}`");
                    return Err(SETTING
                        .finding(cause, suggest(key, SECTIONS))
                        .on_line(section.line));
                }
            }
        }
        Ok(lineage)
    }

    /// The file's `text` with more `(new, old)` links. Comments stay.
    pub fn with_links(text: &str, links: &[(CaseId, CaseId)]) -> Result<String> {
        let known = Self::parse(text).map_err(|finding| finding.in_file(LINEAGE_FILE))?.links;
        let mut olds: BTreeMap<&CaseId, BTreeSet<&CaseId>> = BTreeMap::new();
        links.iter().for_each(|(new, old)| _ = olds.entry(new).or_default().insert(old));
        known
            .iter()
            .for_each(|link| _ = olds.get_mut(&link.new).map(|olds| olds.insert(&link.old)));
        let list = |olds: BTreeSet<&CaseId>| {
            olds.iter().map(|old| scalar(old.as_str())).collect::<Vec<_>>().join(", ")
        };
        with_entries(
            text,
            "supersedes",
            olds.into_iter().map(|(new, olds)| (new, format!("[{}]", list(olds)))).collect(),
        )
    }

    /// The file's `text` with more reasons for retiring. Comments stay.
    pub fn with_reasons(text: &str, reasons: &[(CaseId, String)]) -> Result<String> {
        with_entries(
            text,
            "retired",
            reasons.iter().map(|(id, reason)| (id, scalar(reason))).collect(),
        )
    }
}

fn members<'a>(node: &'a Node, shape: &str) -> Result<&'a [Member], Finding> {
    if node.is_null() { Ok(&[]) } else { node.as_map().ok_or_else(|| expected(node, shape)) }
}

fn expected(node: &Node, shape: &str) -> Finding {
    let cause = format!("expected {shape}, found {}", node.describe());
    SETTING.finding(cause, "docs/configuration.md shows the form of this file").on_line(node.line)
}

/// `text` as a YAML scalar that fits on one line, in a block or in a flow list.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        && !text.eq_ignore_ascii_case("null");
    if is_plain {
        return text.to_owned();
    }
    let mut quoted = String::new();
    write_text(text, &mut quoted);
    quoted
}

/// Sets `entries` in one section, by editing lines: writing the file anew would lose its comments.
fn with_entries(text: &str, section: &str, entries: BTreeMap<&CaseId, String>) -> Result<String> {
    let before = yaml::parse(text).map_err(|finding| finding.in_file(LINEAGE_FILE))?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let found = before.as_map().unwrap_or_default().iter().find(|member| member.key == section);
    let present = found.and_then(|found| found.node.as_map()).unwrap_or_default();
    let indent_of = |line: &str| line.len() - line.trim_start().len();
    let indent = present
        .first()
        .and_then(|first| lines.get(first.line as usize - 1))
        .map_or(2, |line| indent_of(line));
    let heading = found.map_or(lines.len(), |found| found.line as usize - 1);
    match lines.get_mut(heading) {
        Some(line) if present.is_empty() => {
            *line = line.replacen("{}", "", 1).trim_end().to_owned()
        }
        Some(_) => {}
        None => lines.push(format!("{section}:")),
    }

    // An entry that is there already is taken out, but for its comments, and written again.
    let is_replaced =
        |member: &&Member| CaseId::new(&member.key).is_ok_and(|id| entries.contains_key(&id));
    let mut dropped = BTreeSet::new();
    for member in present.iter().filter(is_replaced) {
        let last = member.node.one_or_many().last().map_or(member.line, |item| item.line);
        dropped.extend(member.line as usize - 1..last as usize);
    }
    let mut edited = String::new();
    for (n, line) in lines.iter().enumerate() {
        match (dropped.contains(&n), line.rsplit_once(" #")) {
            (false, _) => edited += &format!("{line}{newline}"),
            (true, Some((_, comment))) => edited += &format!("{:indent$}#{comment}{newline}", ""),
            (true, None) => {}
        }
        for (id, value) in entries.iter().filter(|_| n == heading) {
            edited += &format!("{:indent$}{}: {value}{newline}", "", scalar(id.as_str()));
        }
    }

    let kept = present.iter().filter(|member| !is_replaced(member)).count();
    let size = |file: Node| Some(file.get(section)?.as_map()?.len());
    if Lineage::parse(&edited).is_ok()
        && yaml::parse(&edited).ok().and_then(size) == Some(kept + entries.len())
    {
        return Ok(edited);
    }
    let help = "write that section with one `id: value` entry a line, then try again";
    let finding = SETTING.finding(
        format!("the `{section}` section is laid out in a way that cannot be added to"),
        help,
    );
    Err(finding.in_file(LINEAGE_FILE).on_line(heading as u32 + 1).into())
}
