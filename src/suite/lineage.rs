//! `lineage.yaml`: what happened to IDs, for case files that one does not edit.
//!
//! ```yaml
//! supersedes:
//!   new-id: [old-id, other-old-id]
//! retired:
//!   old-id: Why it was dropped.
//! restored: [id-that-returns]
//! amended:
//!   kept-id: {identity: 5f1c0a7e9b3d2468, reason: What was wrong.}
//! ```

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::lineage_edit::with_entries;
use super::{AmendmentEntry, KeptIds};
use crate::case::{CaseId, Member, Node, Value};
use crate::source::rules::SETTING;
use crate::source::{self, Files, yaml};
use crate::{Error, Finding, Place, Result, ordered_map, suggest};

pub const LINEAGE_FILE: &str = "lineage.yaml";

const SECTIONS: [&str; 4] = ["supersedes", "retired", "restored", "amended"];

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
    pub amendments: BTreeMap<CaseId, AmendmentEntry>,
}

impl Lineage {
    pub fn read(files: &dyn Files) -> Result<Self> {
        Self::parse(&Self::text(files)?)
    }

    /// The file's text. Empty if there is no file.
    pub fn text(files: &dyn Files) -> Result<String> {
        super::open_optional(files, LINEAGE_FILE)?
            .map_or(Ok(String::new()), |input| source::settings_text(LINEAGE_FILE, input))
    }

    /// Reads the file's `text`, and reports every entry that is wrong.
    pub fn parse(text: &str) -> Result<Self> {
        let in_file = |finding: Finding| finding.in_file(LINEAGE_FILE);
        let (mut lineage, mut findings) = (Self::default(), Vec::new());
        let mut note = |read: Result<(), Finding>| findings.extend(read.err().map(in_file));
        let file = yaml::parse_settings(text).map_err(in_file)?;
        let sections = members(&file, "`supersedes:`, `retired:`, `restored:` or `amended:`");
        for section in sections.map_err(in_file)? {
            let read = lineage.add_section(section, &mut note);
            note(read);
        }
        findings.sort_by_key(|finding| finding.line);
        if findings.is_empty() { Ok(lineage) } else { Err(Error::Broken(findings)) }
    }

    fn add_section(
        &mut self,
        section: &Member,
        note: &mut impl FnMut(Result<(), Finding>),
    ) -> Result<(), Finding> {
        let file = Arc::from(LINEAGE_FILE);
        let id = |member: &Member| CaseId::new(&member.key).map_err(|f| f.on_line(member.line));
        match section.key.as_str() {
            "supersedes" => {
                for member in members(&section.node, "`new-id: [old-id]`")? {
                    let links = id(member).and_then(|new| Link::each(&new, &member.node, &file));
                    note(links.map(|links| self.links.extend(links)));
                }
            }
            "retired" => {
                for member in members(&section.node, "`old-id: reason`")? {
                    note(match member.node.as_text().map(str::trim) {
                        Some(why) => id(member).map(|id| _ = self.reasons.insert(id, why.into())),
                        None => Err(expected(&member.node, "a reason").on_line(member.line)),
                    });
                }
            }
            "restored" => {
                for item in section.node.one_or_many() {
                    note(CaseId::from_node(item).map(|id| _ = self.restored.insert(id)));
                }
            }
            "amended" => {
                for member in members(&section.node, "`id: {identity: …, reason: …}`")? {
                    let entry = id(member).and_then(|id| Ok((id, AmendmentEntry::read(member)?)));
                    note(entry.map(|(id, entry)| _ = self.amendments.insert(id, entry)));
                }
            }
            key => {
                let cause = format!("there is no section `{key}`");
                return Err(SETTING.finding(cause, suggest(key, SECTIONS)).on_line(section.line));
            }
        }
        Ok(())
    }

    /// The file's `text` with more `(new, old)` links. Comments stay.
    pub fn with_links(text: &str, links: &[(CaseId, CaseId)]) -> Result<String> {
        let known = Self::parse(text)?.links;
        let known: HashSet<_> = known.iter().map(|link| (&link.new, &link.old)).collect();
        let mut olds: BTreeMap<&CaseId, BTreeSet<&CaseId>> = BTreeMap::new();
        for (new, old) in links.iter().filter(|(new, old)| !known.contains(&(new, old))) {
            olds.entry(new).or_default().insert(old);
        }
        known.iter().for_each(|(new, old)| _ = olds.get_mut(new).map(|olds| olds.insert(old)));
        let list = |olds: BTreeSet<&CaseId>| {
            let items = olds.iter().map(|old| Node::text(0, old.as_str())).collect();
            Node { line: 0, value: Value::List(items) }
        };
        let entries = olds.into_iter().map(|(new, olds)| (new.as_str(), list(olds)));
        with_entries(text, "supersedes", &ordered_map(entries))
    }

    /// The file's `text` with more reasons for retiring. Comments stay.
    pub fn with_reasons(text: &str, reasons: &[(CaseId, String)]) -> Result<String> {
        Self::parse(text)?;
        let entries = reasons.iter().map(|(id, why)| (id.as_str(), Node::text(0, why.trim())));
        with_entries(text, "retired", &ordered_map(entries))
    }

    /// The file's `text` with these amendments, in the place of any to the same IDs. Comments stay.
    pub fn with_amendments(text: &str, new: &BTreeMap<CaseId, AmendmentEntry>) -> Result<String> {
        Self::parse(text)?;
        let entries = new.iter().map(|(id, entry)| Ok((id.as_str(), entry.to_node()?)));
        with_entries(text, "amended", &entries.collect::<Result<_>>()?)
    }

    /// For each ID that `id_from` gives a corrected row, the one that the row keeps.
    pub fn kept_ids(&self) -> KeptIds {
        let amendments = self.amendments.iter();
        amendments.filter_map(|(id, entry)| Some((entry.row.clone()?, id.clone()))).collect()
    }
}

fn members<'a>(node: &'a Node, shape: &str) -> Result<&'a [Member], Finding> {
    if node.is_null() { Ok(&[]) } else { node.as_map().ok_or_else(|| expected(node, shape)) }
}

pub(super) fn expected(node: &Node, shape: &str) -> Finding {
    let cause = format!("expected {shape}, found {}", node.describe());
    SETTING.finding(cause, "docs/configuration.md shows the form of this file").on_line(node.line)
}
