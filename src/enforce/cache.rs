//! What the pre-commit hook remembers of the last cases that passed, so that it need not read
//! ten thousand files to judge one.
//!
//! The cache holds no rule. It says which files have which IDs, and so picks out the files that a
//! change could conflict with; the one checker then runs on those. It can only ever say "passes".
//! If it is missing, stale or damaged, or the checker finds anything, everything is read.
//!
//! The file's lines are a checksum of the rest, the suite's tree that passed, `always <path>` for
//! each file that is always read, `<key of its ID> <path>` for each case and key, and with `sources`
//! `in<group> <path>` for each file that is read with its [group](crate::suite::sources::Covered).
//! The checksum also covers all else that the verdict rested on, which is how a stale cache is told.
//! The server keeps none.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::blob_digests::BlobDigests;
use super::tip::against_index;
use crate::case::{CaseId, Digest, Hasher, twin_keys};
use crate::change::Index;
use crate::git::{ObjectId, TreeFiles};
use crate::release::{ENTRIES_DIR, Release, SUITE_PARTS, SuiteTree};
use crate::source::{Disk, Entry, Files, Found, Reader, StoredFile, Wanted};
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

impl<'a> CaseCache<'a> {
    /// Whether the working cases are known to pass. False decides nothing.
    pub fn passes(&self) -> bool {
        self.check_change().unwrap_or(false)
    }

    /// Remembers `suite`, which has passed. A cache that cannot be written costs only time.
    pub fn keep(&self, suite: &Suite) {
        _ = self.write(suite);
    }

    /// All of the suite's files, of which only new blobs need hashing.
    pub fn files(&self) -> impl Files {
        self.view(None)
    }

    fn view(&self, paths: Option<BTreeSet<String>>) -> View<'a> {
        View { files: self.suite_tree.files, digests: BlobDigests(self.path("-blobs")), paths }
    }

    fn path(&self, part: &str) -> PathBuf {
        let suite = Digest::of(&self.suite_tree.dir).short();
        self.suite_tree.files.repo.git_dir.join(format!("caselock-{suite}{part}.cache"))
    }

    /// The checksum of `body`, with this build of caselock, the suite's settings and the release.
    fn checksum(&self, body: &str) -> Result<String> {
        let mut grounds = crate::disk::program_stamp().doing("find caselock")?;
        let settings =
            SUITE_PARTS.into_iter().filter(|part| ![CASES_DIR, RELEASES_DIR].contains(part));
        let release = self.release.map(|entry| entry.line().path());
        for path in settings.chain(release.as_deref()).chain([ENTRIES_DIR]) {
            grounds += &format!(" {:?}", self.suite_tree.files.entry(path)?);
        }
        let mut hasher = Hasher::default();
        hasher.update(Digest::of(grounds).bytes());
        hasher.update(body.as_bytes());
        Ok(hasher.finish().to_string())
    }

    fn write(&self, suite: &Suite) -> Result<()> {
        let files = &self.suite_tree.files;
        if !suite.files.tree.is_empty() {
            self.view(None).digests.write(files, &suite.files.tree)?;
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
        // A write that is cut short fails the checksum.
        fs::write(self.path(""), format!("{}\n{body}", self.checksum(&body)?))
            .doing("write the cache")
    }

    fn check_change(&self) -> Result<bool> {
        let files = self.suite_tree.files;
        let text = fs::read_to_string(self.path("")).doing("read the cache")?;
        let Some((checksum, body)) = text.split_once('\n') else { return Ok(false) };
        let Some((tree, records)) = body.split_once('\n') else { return Ok(false) };
        if checksum != self.checksum(body)? {
            return Ok(false);
        }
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
        let load = |paths: &BTreeSet<String>| Suite::load(&self.view(Some(paths.clone())));

        // The changed files and those that are always read; then whichever hold an ID that those name.
        let always = BTreeSet::from_iter(with_key(&|key| key == ALWAYS));
        let first = with_groups(&always | &changed);
        let mut suite = load(&first)?;
        let keys: BTreeSet<String> = named_ids(&suite).flat_map(keys).collect();
        let all =
            with_groups(first.iter().cloned().chain(with_key(&|key| keys.contains(key))).collect());
        if all.len() > first.len() {
            suite = load(&all)?;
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

/// A suite's tree, with only some of the files that its cases are read from, or with all.
struct View<'a> {
    files: TreeFiles<'a>,
    digests: BlobDigests,
    paths: Option<BTreeSet<String>>,
}

impl Files for View<'_> {
    fn prefetch(&self, paths: &[String]) -> Result<()> {
        self.files.prefetch(paths)
    }

    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        self.files.children(dir)
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        let Some(paths) = &self.paths else { return self.files.walk(dir) };
        self.files.files_among(paths.iter().filter(|path| path.starts_with(dir)))
    }

    fn find(&self, wanted: Wanted) -> Result<Found> {
        let Some(paths) = &self.paths else { return self.files.find(wanted) };
        let mut entries = self.files.files_among(paths.iter())?;
        entries.retain(|entry| wanted(&entry.path, entry.kind));
        Ok(Found { entries, ignored: Vec::new() })
    }

    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        self.digests.stored(&self.files, paths)
    }

    fn lfs_content(&self, file: &StoredFile) -> Result<Option<Reader<'_>>> {
        self.files.lfs_content(file)
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        self.files.size(path)
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        self.files.open(path)
    }
}
