//! What the pre-commit hook remembers of the last cases that passed, so that it need not read
//! ten thousand files to judge one.
//!
//! The cache holds no rule. It says which files have which IDs, and so picks out the files that a
//! change could conflict with; the one checker then runs on those. It can only ever say "passes".
//! If it is missing, stale or damaged, or the checker finds anything, everything is read.
//!
//! Its lines are the suite's tree that passed, `always <path>` for each file that is always read,
//! `<key of its ID> <path>` for each case and key, and with `sources` `in<group> <path>` for each
//! file that is read with its [group](crate::suite::sources::Covered). The server keeps none.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::tip::against_index;
use crate::case::{CaseId, Digest, twin_keys};
use crate::change::Index;
use crate::disk::CacheFile;
use crate::git::{ObjectId, TreeFiles};
use crate::release::{ENTRIES_DIR, Release, SUITE_PARTS, SuiteTree};
use crate::source::{Disk, Files};
use crate::suite::rules::ROW_COPY;
use crate::suite::sources::Reach;
use crate::suite::{CASES_DIR, Config, LINEAGE_FILE, Suite};
use crate::text::put;
use crate::trust::{RELEASES_DIR, VerifiedEntry};
use crate::{IoContext, Result, StoredFormat};

/// Once this many files differ from the remembered tree, everything is read and remembered anew.
const MAX_CHANGED: usize = 100;
/// Stands for the ID's key in the record of a file that is always read, as one with a link is.
const ALWAYS: &str = "always";
/// Starts the key of a group. That of an ID has only hex digits.
const GROUP: &str = "in";

pub struct CaseCache<'a> {
    pub suite_tree: &'a SuiteTree<'a>,
    /// The release that says which IDs are taken.
    pub release: Option<&'a VerifiedEntry>,
}

impl CaseCache<'_> {
    /// Whether the working cases are known to pass. False decides nothing.
    pub fn passes(&self) -> bool {
        self.check_change().unwrap_or(false)
    }

    /// Reads the cases, perhaps of `only` some files. Only new blobs need hashing.
    pub fn load(&self, only: Option<&BTreeSet<String>>) -> Result<Suite> {
        Suite::load(&TreeFiles { only, digests: Some(&self.digests()), ..self.suite_tree.files })
    }

    fn digests(&self) -> CacheFile {
        self.suite_tree.files.repo.cache_file(&self.suite_tree.dir, "-blobs", String::new())
    }

    /// It rests on the suite's settings and the release.
    fn file(&self) -> Result<CacheFile> {
        let (SuiteTree { dir, files, .. }, mut grounds) = (self.suite_tree, String::new());
        let settings =
            SUITE_PARTS.into_iter().filter(|part| ![CASES_DIR, RELEASES_DIR].contains(part));
        let release = self.release.map(|entry| entry.line().path());
        for path in settings.chain(release.as_deref()).chain([ENTRIES_DIR]) {
            grounds += &format!(" {:?}", files.entry(path)?);
        }
        Ok(files.repo.cache_file(dir, "", grounds))
    }

    /// Remembers `suite`, which has passed.
    pub fn keep(&self, suite: &Suite) -> Result<()> {
        let files = &self.suite_tree.files;
        if !suite.files.tree.is_empty() {
            files.remember(&suite.files.tree, &self.digests())?;
        }
        let links = suite.lineage.links.iter().map(|link| &*link.place.file);
        let uses =
            optional_fields(suite).filter_map(|name| Some(&*suite.first_with(name)?.place.file));
        // The ID of a copy depends on how many came before it.
        let copies = suite.doubts.iter().filter(|doubt| doubt.rule == ROW_COPY.id);
        let copies = copies.filter_map(|copy| copy.file.as_deref());
        let always = links.chain(uses).chain(copies).filter(|file| *file != LINEAGE_FILE);
        let covered = suite.coverage.files.iter().map(|file| {
            (file.group.map_or(ALWAYS.to_owned(), |group| format!("{GROUP}{group}")), &*file.path)
        });
        let cases =
            suite.cases.iter().flat_map(|case| keys(&case.id).map(|key| (key, &*case.place.file)));
        let mut body = format!("{}\n", files.root);
        for (key, file) in always.map(|file| (ALWAYS.to_owned(), file)).chain(covered).chain(cases)
        {
            if file.contains('\n') {
                return Ok(());
            }
            put!(body, "{key} {file}");
        }
        self.file().map(|file| file.write(body.as_bytes()))
    }

    fn check_change(&self) -> Result<bool> {
        let files = self.suite_tree.files;
        let text = self.file()?.read_text().unwrap_or_default();
        let Some((tree, records)) = text.split_once('\n') else { return Ok(false) };
        let passed = ObjectId::from_hex(tree.as_bytes()).doing("read the cache")?;
        let reach = Reach::of(&Config::read(&files)?);
        let wanted = |path: &str, kind| match &reach {
            Some(reach) => reach.has(path, kind),
            None => path.split('/').next() == Some(CASES_DIR),
        };
        let Some(changed) = files.changed_since(passed, &wanted, MAX_CHANGED)? else {
            return Ok(false);
        };
        let records =
            Vec::from_iter(records.split('\n').filter_map(|record| record.split_once(' ')));
        let with_key = |is_wanted: &dyn Fn(&str) -> bool| {
            let found = records.iter().filter(|(key, _)| is_wanted(key));
            Vec::from_iter(found.map(|(_, path)| (*path).to_owned()))
        };
        let with_groups = |mut paths: BTreeSet<String>| {
            let known = records
                .iter()
                .filter(|(key, path)| key.starts_with(GROUP) && paths.contains(*path));
            let groups = BTreeSet::from_iter(known.map(|(key, _)| *key));
            paths.extend(with_key(&|key| groups.contains(key)));
            paths
        };

        // The changed files and those that are always read; then whichever hold an ID that those name.
        let always = BTreeSet::from_iter(with_key(&|key| key == ALWAYS));
        let first = with_groups(&always | &changed);
        let mut suite = self.load(Some(&first))?;
        let keys: BTreeSet<String> = named_ids(&suite).flat_map(keys).collect();
        let all =
            with_groups(first.iter().cloned().chain(with_key(&|key| keys.contains(key))).collect());
        if all.len() > first.len() {
            suite = self.load(Some(&all))?;
        }
        // A case that was not read may need a file that is gone, or be the one that a new file is for.
        let before = TreeFiles { root: passed, ..files };
        for path in changed.iter().filter(|_| reach.is_some()) {
            let is_accounted_for = match always.contains(path) {
                true => files.regular_file(path)?.is_some(),
                false => before.regular_file(path)?.is_some() || suite.coverage.uses(path),
            };
            if !is_accounted_for {
                return Ok(false);
            }
        }
        // An amendment is judged against the identities of all IDs.
        let index = self.index_for(&suite)?;
        Ok(optional_fields(&suite).all(|name| suite.first_with(name).is_some())
            && super::redaction::lines(self.suite_tree)?.among(&suite).is_empty()
            && index.pending(&suite).next().is_none()
            && against_index(&suite, &index, true).is_empty())
    }

    /// The records that bear on `suite`: those of its IDs, their twins, and its contents.
    fn index_for(&self, suite: &Suite) -> Result<Index> {
        let ids: BTreeSet<Cow<str>> =
            named_ids(suite).flat_map(|id| twin_forms(id.as_str())).collect();
        let fields = &suite.config.settings.fields;
        let contents = suite.cases.iter().map(|case| fields.content(&case.line).to_string());
        let contents: BTreeSet<String> = contents.collect();
        let read =
            |files: &dyn Files| match self.release.and_then(|entry| Release::of(files, entry)) {
                Some(release) => release.index_where(
                    |id| twin_forms(id).any(|form| ids.contains(&form)),
                    |content| contents.contains(content),
                ),
                None => Ok(Index::default()),
            };
        // The checked-out copy needs no inflating, and is held to the same digests.
        let SuiteTree { dir, files, .. } = self.suite_tree;
        read(&Disk::new(files.repo.top().join(dir))).or_else(|_| read(files))
    }
}

/// The IDs of a suite's cases, and both ends of its links.
fn named_ids(suite: &Suite) -> impl Iterator<Item = &CaseId> {
    let ends = suite.lineage.links.iter().flat_map(|link| [&link.new, &link.old]);
    suite.cases.iter().map(|case| &case.id).chain(ends)
}

/// The identity fields that a row may lack.
fn optional_fields(suite: &Suite) -> impl Iterator<Item = &String> {
    let fields = &suite.config.settings.fields.identity;
    fields.iter().filter(|_| fields.len() > 1)
}

/// Twins have one of these in common.
fn twin_forms(id: &str) -> impl Iterator<Item = Cow<'_, str>> {
    twin_keys(StoredFormat::CURRENT).iter().map(move |key| key(id))
}

/// Twins have a key in common. Two other IDs with one key only make one more file be read.
fn keys(id: &CaseId) -> impl Iterator<Item = String> + use<> {
    let mut forms = Vec::from_iter(twin_forms(id.as_str()));
    forms.dedup();
    Vec::from_iter(forms.iter().map(|form| Digest::of(&**form).short())).into_iter()
}
