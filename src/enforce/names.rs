//! Trees that git's lookup and a checkout would read differently.

use super::rules::{NAME_TWIN, TREE_MALFORMED};
use crate::git::{Repo, TreeEntry};
use crate::release::{SUITE_PARTS, SuiteTree, Visit, on_any_disk};
use crate::source::EntryKind;
use crate::source::paths::join;
use crate::suite::CONFIG_FILE;
use crate::{Finding, Result, hash_grouped};

/// Notes what could hide a change in the visited folder.
pub fn check(repo: &Repo, visit: &Visit, findings: &mut Vec<Finding>) -> Result<()> {
    let Visit { dir, old, new, is_in_suite, ids, reach } = *visit;
    if let Some(reach) = reach {
        super::source_names::check(repo, dir, ids, reach, findings)?;
    }
    let is_suite = new.get(CONFIG_FILE).is_some();
    if !new.is_well_formed
        && (is_in_suite || is_suite || holds_suite(repo, old.entries.iter().chain(&new.entries))?)
    {
        findings.push(malformed().in_file(join(dir, ".")));
    }
    if is_in_suite {
        return Ok(());
    }
    let folders = new.entries.iter().filter(|entry| entry.kind == EntryKind::Folder);
    let by_name = hash_grouped(folders.map(|folder| (on_any_disk(&folder.name), folder)));
    let is_short = |entry: &&TreeEntry| short_stem(&entry.name).is_some();
    let (short, long): (Vec<_>, Vec<_>) = new.entries.iter().partition(is_short);
    let long_folders =
        Vec::from_iter(long.into_iter().filter(|entry| entry.kind == EntryKind::Folder));
    let has_new_suite = is_suite && old.get(CONFIG_FILE).is_none();
    for entry in
        new.entries.iter().filter(|entry| has_new_suite || old.get(&entry.name) != Some(entry))
    {
        let name = on_any_disk(&entry.name);
        let is_twin = |part: &&str| name == *part || is_short_name(&name, part);
        let mut twin =
            SUITE_PARTS.into_iter().filter(|part| is_suite && entry.name != *part).find(is_twin);
        let rivals = match (is_short(&entry), entry.kind) {
            (true, _) => &long_folders[..],
            (false, EntryKind::Folder) => &short,
            (false, _) => &[],
        };
        let by_short_name = rivals.iter().copied().filter(|other| {
            let other = on_any_disk(&other.name);
            is_short_name(&name, &other) || is_short_name(&other, &name)
        });
        let by_spelling = by_name.get(&name).into_iter().flatten().copied();
        for other in by_spelling.chain(by_short_name).filter(|other| other.name != entry.name) {
            twin = twin.or(holds_suite(repo, [entry, other])?.then_some(&other.name));
        }
        if let Some(twin) = twin {
            findings.push(twin_names(&entry.name, twin).in_file(join(dir, &entry.name)));
        }
    }
    Ok(())
}

pub(super) fn malformed() -> Finding {
    let cause = "this git tree has a name twice, or out of order, so git's commands disagree on what it holds";
    TREE_MALFORMED.finding(cause, "make the commit again, with git itself")
}

pub(super) fn twin_names(name: &str, twin: &str) -> Finding {
    let cause = format!("`{name}` and `{twin}` are one name on macOS or Windows");
    NAME_TWIN.finding(cause, "rename or remove it")
}

fn holds_suite<'e>(repo: &Repo, entries: impl IntoIterator<Item = &'e TreeEntry>) -> Result<bool> {
    for folder in entries.into_iter().filter(|entry| entry.kind == EntryKind::Folder) {
        if !SuiteTree::all(repo, folder.id)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What stands before the tilde of a name such as `RELEAS~1` or `CASELO~1.YAM`.
fn short_stem(name: &str) -> Option<&str> {
    let base = name.split(['.', ':', '\\', ' ']).next()?;
    let (stem, number) = base.split_once('~')?;
    (base.len() <= 8 && !stem.is_empty() && number.parse::<u32>().is_ok()).then_some(stem)
}

/// Whether Windows could have given `long` the second name `short`. That starts as the long name
/// does, or with two of its letters and four hex digits of a hash.
fn is_short_name(short: &str, long: &str) -> bool {
    let long = long.replace([' ', '.'], "");
    let is_hashed = |stem: &str| {
        stem.split_at_checked(2).is_some_and(|(start, hash)| {
            long.starts_with(start) && hash.len() == 4 && u16::from_str_radix(hash, 16).is_ok()
        })
    };
    let is_cut = |stem: &str| long == stem || (stem.len() >= 5 && long.starts_with(stem));
    short_stem(short).is_some_and(|stem| is_cut(stem) || is_hashed(stem))
}
