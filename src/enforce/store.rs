//! The rules over `releases/files/`. Only what differs between two trees is looked at.

use std::collections::{BTreeSet, HashSet};

use super::history::{IsProtected, UNDO};
use super::rules::RELEASE_EDITED;
use crate::case::Digest;
use crate::finding::unless_broken;
use crate::git::{ObjectId, Repo, TreeEntry};
use crate::release::rules::{FILE_CHANGED, FILE_MISSING};
use crate::release::store::{self, ListedFiles, STORE_DIR};
use crate::release::{Claim, Judged, Release, Releases, SuiteTree, has_tree, wrong_type};
use crate::source::paths::join;
use crate::source::{EntryKind, StoredFile};
use crate::{Finding, Result};

/// How the store of one tree differs from that of another.
#[derive(Default)]
struct Changes {
    added: BTreeSet<Digest>,
    /// Removed, or not the same blob and mode.
    altered: BTreeSet<Digest>,
    /// What is new, and is not a plain file with a digest for its name.
    misfits: Vec<Finding>,
}

impl Changes {
    fn between(was: Option<&SuiteTree>, now: &SuiteTree) -> Result<Self> {
        let old = was.map(|was| was.files.folder(STORE_DIR)).transpose()?.flatten();
        let (repo, mut changes) = (now.files.repo, Self::default());
        for (name, old, new) in differing(repo, old, now.files.folder(STORE_DIR)?)? {
            let dir = join(STORE_DIR, &name);
            let is_prefix = store::digest_at(&format!("{dir}/{:062}", 0)).is_some();
            let [old, folder] = [&old, &new].map(|entry| {
                Some(entry.as_ref().filter(|it| is_prefix && it.kind == EntryKind::Folder)?.id)
            });
            changes.misfits.extend((new.is_some() && folder.is_none()).then(|| store::extra(&dir)));
            for (name, old, new) in differing(repo, old, folder)? {
                changes.note(&join(&dir, &name), old.is_some(), new.map(|entry| entry.kind));
            }
        }
        Ok(changes)
    }

    fn note(&mut self, path: &str, was_there: bool, kind: Option<EntryKind>) {
        let digest = store::digest_at(path);
        self.misfits.extend(match (digest, kind) {
            (_, None) | (Some(_), Some(EntryKind::File)) => None,
            (Some(_), Some(kind)) => Some(wrong_type(path, kind)),
            (None, _) => Some(store::extra(path)),
        });
        if was_there { &mut self.altered } else { &mut self.added }.extend(digest);
    }
}

/// A name, and what it is in an old and in a new folder.
type Difference = (String, Option<TreeEntry>, Option<TreeEntry>);

fn differing(repo: &Repo, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Vec<Difference>> {
    if old == new {
        return Ok(Vec::new());
    }
    let tree = |id: Option<ObjectId>| repo.tree(id.unwrap_or(repo.empty_tree()));
    let (old, new) = (tree(old)?, tree(new)?);
    let sides = |name: &str| (name.to_owned(), old.get(name).cloned(), new.get(name).cloned());
    Ok(old.names_that_differ(&new).into_iter().map(sides).collect())
}

/// What the entry on line `at` needs in the store. `None` if damage keeps it from saying.
fn needed_by(suite: &SuiteTree, at: usize) -> Result<Option<BTreeSet<Digest>>> {
    let read = || {
        let entry = suite.read_entry(at)?;
        Release::of(&suite.files, &entry).map_or(Ok(BTreeSet::new()), |it| it.stored_digests())
    };
    unless_broken(read())
}

/// What a commit that turns `was` into `now` does to the files of published releases. Those on
/// the lines `redacted` have been verified in `now`, and need only what that says.
pub(super) fn damage(
    was: &SuiteTree,
    now: &SuiteTree,
    is_protected: &IsProtected,
    redacted: &[usize],
) -> Result<Vec<Finding>> {
    let Changes { mut altered, misfits, .. } = Changes::between(Some(was), now)?;
    let mut findings = Vec::new();
    for (at, line) in was.lines.iter().enumerate().rev() {
        if altered.is_empty() || line.version().is_none() || !is_protected(was, at, Some(now))? {
            continue;
        }
        let needed = needed_by(was, at)?;
        let may_go = |digest: &Digest| {
            redacted.contains(&at) && matches!(now.files.entry(&store::path_of(*digest)), Ok(None))
        };
        let is_needed = |digest: &Digest| {
            needed.as_ref().is_none_or(|all| all.contains(digest)) && !may_go(digest)
        };
        let cause =
            format!("{} is published, and this file of it was changed or removed", line.dir);
        let finding = |digest| RELEASE_EDITED.finding(&cause, UNDO).in_file(store::path_of(digest));
        findings.extend(altered.extract_if(.., is_needed).map(finding));
    }
    // A checkout could write a twin over a published file, or through a link.
    if !misfits.is_empty() && is_protected(was, 0, Some(now))? {
        findings.extend(misfits);
    }
    let named = store::first_of(findings.into_iter()).err();
    Ok(named.map_or(Vec::new(), |error| error.findings().to_vec()))
}

/// Checks the store where a ref ends up. The files of the `new` releases are hashed. Of the rest,
/// only what differs from the `trusted` trees is looked at.
pub(super) fn check_tip(
    judged: &Judged,
    now: &SuiteTree,
    releases: &Releases,
    new: &[Release],
    trusted: &[&SuiteTree],
) -> Result<()> {
    verify_files(judged, now, releases, new, trusted)?;
    let (mut touched, mut findings) = (BTreeSet::new(), Vec::new());
    for was in trusted.iter().copied().map(Some).chain(trusted.is_empty().then_some(None)) {
        let Changes { added, altered, misfits } = Changes::between(was, now)?;
        touched.extend(added.into_iter().chain(altered));
        findings = if findings.is_empty() { misfits } else { findings };
    }
    store::first_of(findings.into_iter())?;
    // A draft that is dropped must take its files along, and so must a redaction.
    for was in trusted {
        let shared = was.shared_with(now);
        let changed = new.iter().map(|it| it.entry.manifest().seq - 1).filter(|at| *at < shared);
        for at in changed.chain(shared..was.lines.len()) {
            touched.extend(needed_by(was, at)?.into_iter().flatten());
        }
    }
    for release in new {
        touched = &touched - &release.stored_digests()?;
    }
    let unlisted = store::unlisted(&now.files, releases.log.entries(), touched.clone())?;
    let faults = touched.iter().map(|digest| fault(now, *digest, !unlisted.contains(digest)));
    store::first_of(faults.collect::<Result<Vec<_>>>()?.into_iter().flatten())
}

/// That the store of `suite` has the files of `release`.
fn has_files(suite: &SuiteTree, release: &Release) -> Result<Claim> {
    let store = suite.files.folder(STORE_DIR)?.map(|tree| tree.to_string());
    Ok(Claim::new("files", (release.entry.digest(), release.entry.removed(), store)))
}

/// Hashes the files of the `new` releases, but for those that were hashed for an earlier release.
fn verify_files(
    judged: &Judged,
    now: &SuiteTree,
    releases: &Releases,
    new: &[Release],
    trusted: &[&SuiteTree],
) -> Result<()> {
    let mut unjudged = Vec::new();
    for release in new.iter().filter(|release| has_tree(release.info)) {
        unjudged.extend((!judged.has(has_files(now, release)?)).then_some(*release));
    }
    let Some(first) = unjudged.first() else { return Ok(()) };
    let last = releases.all().rfind(|release| release.version() < first.version());
    let mut hashed = HashSet::new();
    for was in trusted {
        if let Some(last) = last
            && judged.has(has_files(was, &last)?)
        {
            let altered = Changes::between(Some(was), now)?.altered;
            let files = last.tree()?.into_values();
            let kept = files.filter(|file| !file.lfs && !altered.contains(&file.sha256));
            hashed.extend(kept.map(|file| (file.sha256, file.size)));
        }
    }
    let is_hashed = |file: &StoredFile| hashed.contains(&(file.sha256, file.size));
    ListedFiles::verify_but(&now.files, unjudged.iter().copied(), is_hashed)?;
    unjudged.iter().try_for_each(|release| has_files(now, release).map(|claim| judged.add(claim)))
}

/// What is wrong with the store's place for `digest`.
fn fault(now: &SuiteTree, digest: Digest, is_listed: bool) -> Result<Option<Finding>> {
    let path = store::path_of(digest);
    let (rule, cause) = match (now.files.entry(&path)?, is_listed) {
        (None, false) => return Ok(None),
        (Some(_), false) => return Ok(Some(store::extra(&path))),
        (None, true) => (FILE_MISSING, "a release lists this file, and it is missing"),
        (Some(entry), true) => match now.files.repo.stored_blob(&path, entry.kind, entry.id)? {
            file if file.sha256 == digest && !file.lfs => return Ok(None),
            _ => (FILE_CHANGED, "this file does not have the digest that names it"),
        },
    };
    Ok(Some(rule.finding(cause, "restore it from git").in_file(path)))
}

/// Whether `other` has the files of the entry on line `at` of `suite` as that has them.
pub(super) fn shares_files(suite: &SuiteTree, other: &SuiteTree, at: usize) -> Result<bool> {
    let altered = Changes::between(Some(suite), other)?.altered;
    Ok(altered.is_empty() || needed_by(suite, at)?.is_some_and(|all| all.is_disjoint(&altered)))
}
