//! What may stand directly in `releases/`.

use std::collections::BTreeSet;

use super::rules::{self, ENTRY_UNLISTED, RELEASE_NAME};
use super::store::STORE_DIR;
use super::verify::wrong_type;
use crate::change::Version;
use crate::finding::unless_broken;
use crate::source::{EntryKind, Files};
use crate::trust::{LOG_FILE, LogLine, RELEASES_DIR};
use crate::{Findings, Result};

pub const ATTRIBUTES_FILE: &str = "releases/.gitattributes";

/// The nearest attributes file wins, so no rule further up can change a released byte.
///
/// The encoding is left unspecified, with `!`. Tools built on gitoxide, cargo among them, refuse `-`.
pub const ATTRIBUTES: &str =
    "* -text -eol -filter -ident !working-tree-encoding -export-ignore -export-subst\n";

pub const ENTRIES_DIR: &str = "releases/entries";

/// Checks that `releases/` holds its own two files, the entries of `lines`, the store, and
/// nothing else.
pub fn check_layout(files: &dyn Files, lines: &[LogLine]) -> Result<()> {
    let mut findings = Findings::default();
    let listed: BTreeSet<String> = lines.iter().map(LogLine::path).collect();
    let itself = files.children("")?.into_iter().filter(|entry| entry.path == RELEASES_DIR);
    for entry in itself.chain(files.children(RELEASES_DIR)?).chain(files.children(ENTRIES_DIR)?) {
        let path = entry.path.as_str();
        let name = crate::source::paths::name(path);
        let kind = match path {
            LOG_FILE | ATTRIBUTES_FILE => Some(EntryKind::File),
            RELEASES_DIR | ENTRIES_DIR | STORE_DIR => Some(EntryKind::Folder),
            _ => listed.contains(path).then_some(EntryKind::Folder),
        };
        let finding = match kind {
            Some(kind) if kind == entry.kind => continue,
            Some(_) => wrong_type(path, entry.kind),
            None if Version::parse(name).is_ok() || name.parse::<usize>().is_ok() => {
                let help = "remove it, or restore the log from git; only caselock adds entries";
                ENTRY_UNLISTED.finding("the log has no line for this entry", help)
            }
            None => {
                let cause = format!("`{name}` is not a version, and nothing else may stand here");
                RELEASE_NAME.finding(cause, "remove it")
            }
        };
        findings.push(finding.in_file(path));
    }
    if (!lines.is_empty() || files.size(ATTRIBUTES_FILE)?.is_some()) && !has_attributes(files)? {
        let finding =
            rules::ATTRIBUTES.finding("this file is missing or was changed", "restore it from git");
        findings.push(finding.in_file(ATTRIBUTES_FILE));
    }
    findings.finish()
}

/// Whether `releases/.gitattributes` has its fixed text.
pub fn has_attributes(files: &dyn Files) -> Result<bool> {
    let text = unless_broken(files.read(ATTRIBUTES_FILE, 4096))?.flatten();
    Ok(text.is_some_and(|text| text == ATTRIBUTES.as_bytes()))
}
