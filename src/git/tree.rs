//! Trees, and the files of a commit or of the index.

use std::collections::BTreeSet;

use compact_str::CompactString;
use gix_object::TreeRefIter;

use super::{ObjectId, Repo};
use crate::case::Digest;
use crate::case::rules::LIMIT;
use crate::disk::CacheFile;
use crate::source::paths::{self, join};
use crate::source::{
    Entry, EntryKind, Files, Found, MAX_PATHS, Reader, StoredFile, Wanted, file_too_large,
    larger_than, search,
};
use crate::{IoContext, Result, parallel};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeEntry {
    pub name: CompactString,
    pub kind: EntryKind,
    pub id: ObjectId,
}

pub struct Tree {
    /// Sorted by name.
    pub entries: Vec<TreeEntry>,
    /// False if a name stands twice, is out of git's order or holds a `/`. Git's commands then
    /// disagree on what the tree holds.
    pub is_well_formed: bool,
}

impl Tree {
    pub(super) fn parse(id: ObjectId, bytes: &[u8]) -> Result<Self> {
        let raw = TreeRefIter::from_bytes(bytes, id.kind()).collect::<Result<Vec<_>, _>>();
        let raw = raw.doing(format_args!("read the tree {id}"))?;
        let mut entries = Vec::from_iter(raw.iter().map(|entry| {
            let kind = match entry.mode.kind() {
                gix_object::tree::EntryKind::Blob => EntryKind::File,
                gix_object::tree::EntryKind::BlobExecutable => EntryKind::Executable,
                gix_object::tree::EntryKind::Tree => EntryKind::Folder,
                _ => EntryKind::Other,
            };
            TreeEntry { name: name_of(entry.filename), kind, id: entry.oid.into() }
        }));
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let is_one_name = |name: &str| !name.contains('/') && name != "." && name != "..";
        let is_well_formed = raw.is_sorted()
            && entries.array_windows().all(|[a, b]| a.name != b.name)
            && entries.iter().all(|entry| is_one_name(&entry.name));
        Ok(Self { entries, is_well_formed })
    }

    pub fn get(&self, name: &str) -> Option<&TreeEntry> {
        let at = self.entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()?;
        Some(&self.entries[at])
    }

    /// The names whose entry is not the same in `other`, in order.
    pub fn names_that_differ<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let (mut own, mut others) =
            (self.entries.iter().peekable(), other.entries.iter().peekable());
        let mut names = Vec::new();
        while let Some(name) = own.peek().into_iter().chain(others.peek()).map(|&it| &it.name).min()
        {
            if own.next_if(|it| it.name == *name) != others.next_if(|it| it.name == *name) {
                names.push(name.as_str());
            }
        }
        names
    }

    pub fn folder(&self, name: &str) -> Option<ObjectId> {
        self.get(name).filter(|entry| entry.kind == EntryKind::Folder).map(|entry| entry.id)
    }
}

/// A byte that is not UTF-8 is spelled out after a NUL, which no name holds. So two names stay two.
fn name_of(bytes: &[u8]) -> CompactString {
    let mut name = CompactString::default();
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().iter().map(|byte| format!("\0{byte:02x}")));
    }
    name
}

/// A tree as [`Files`].
#[derive(Clone, Copy)]
pub struct TreeFiles<'a> {
    pub repo: &'a Repo,
    pub root: ObjectId,
    /// If given, no other files are walked or found, though any may be read by its path.
    pub only: Option<&'a BTreeSet<String>>,
    /// A cache of blobs that need no hashing, as [`Self::remember`] writes it.
    pub digests: Option<&'a CacheFile>,
}

impl Repo {
    pub fn files_of(&self, root: ObjectId) -> TreeFiles<'_> {
        TreeFiles { repo: self, root, only: None, digests: None }
    }

    /// The folder `dir` of a tree. It has no files if there is no such folder.
    pub fn files(&self, tree: ObjectId, dir: &str) -> Result<TreeFiles<'_>> {
        Ok(self.files_of(self.files_of(tree).folder(dir)?.unwrap_or(self.empty_tree())))
    }

    /// Hashes the blob `id`, which is the file `path`.
    pub fn stored_blob(&self, path: &str, kind: EntryKind, id: ObjectId) -> Result<StoredFile> {
        StoredFile::read(self.open_file(path, id)?, kind == EntryKind::Executable, |_| {})
            .doing(format_args!("read {path}"))
    }

    fn open_file(&self, path: &str, id: ObjectId) -> Result<Reader<'static>> {
        self.open_blob(id)?.ok_or_else(|| file_too_large().in_file(path).into())
    }

    /// The folder that the repository was opened in, as `commit` has it.
    pub fn files_at(&self, commit: ObjectId) -> Result<TreeFiles<'_>> {
        self.files(self.commit(commit)?.tree, &self.prefix)
    }
}

impl TreeFiles<'_> {
    pub fn folder(&self, dir: &str) -> Result<Option<ObjectId>> {
        let mut id = self.root;
        for name in dir.split('/').filter(|name| !name.is_empty()) {
            let Some(next) = self.repo.tree(id)?.folder(name) else { return Ok(None) };
            id = next;
        }
        Ok(Some(id))
    }

    pub fn entry(&self, path: &str) -> Result<Option<TreeEntry>> {
        let Some(folder) = self.folder(paths::folder(path))? else { return Ok(None) };
        Ok(self.repo.tree(folder)?.get(paths::name(path)).cloned())
    }

    /// Those of `paths` that it has, and that are no folders.
    fn files_among<'p>(&self, paths: impl Iterator<Item = &'p String>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for path in paths {
            let found = self.entry(path)?.filter(|entry| entry.kind != EntryKind::Folder);
            entries.extend(found.map(|entry| Entry { path: path.clone(), kind: entry.kind }));
        }
        Ok(entries)
    }

    /// The paths of the `wanted` files that were added, changed or removed since this was the tree
    /// `old`. `None` if more than `limit` wanted entries differ.
    pub fn changed_since(
        &self,
        old: ObjectId,
        wanted: Wanted,
        limit: usize,
    ) -> Result<Option<BTreeSet<String>>> {
        let (mut paths, mut seen) = (BTreeSet::new(), 0);
        let mut waiting = vec![(String::new(), old, self.root)];
        while let Some((folder, old, new)) = waiting.pop() {
            let (old, new) = (self.repo.tree(old)?, self.repo.tree(new)?);
            for name in old.names_that_differ(&new) {
                let (path, sides) = (join(&folder, name), [&old, &new]);
                let mut kinds =
                    Vec::from_iter(sides.iter().filter_map(|it| Some(it.get(name)?.kind)));
                kinds.retain(|kind| wanted(&path, *kind));
                seen += usize::from(!kinds.is_empty());
                if seen > limit {
                    return Ok(None);
                }
                if kinds.contains(&EntryKind::Folder) {
                    let [old, new] =
                        sides.map(|it| it.folder(name).unwrap_or(self.repo.empty_tree()));
                    waiting.push((path.clone(), old, new));
                }
                paths.extend(kinds.iter().any(|kind| *kind != EntryKind::Folder).then_some(path));
            }
        }
        Ok(Some(paths))
    }

    pub fn regular_file(&self, path: &str) -> Result<Option<TreeEntry>> {
        let is_regular =
            |entry: &TreeEntry| matches!(entry.kind, EntryKind::File | EntryKind::Executable);
        Ok(self.entry(path)?.filter(is_regular))
    }

    /// The blob of a regular file, which a partial clone fetches first.
    fn blob(&self, path: &str) -> Result<Option<ObjectId>> {
        let Some(file) = self.regular_file(path)? else { return Ok(None) };
        self.repo.fetch_with_others(path, file.id).map(|()| Some(file.id))
    }

    /// As [`Files::open`], for a reader that outlives this.
    pub fn reader(&self, path: &str) -> Result<Option<Reader<'static>>> {
        self.blob(path)?.map(|id| self.repo.open_file(path, id)).transpose()
    }
}

impl Files for TreeFiles<'_> {
    fn prefetch(&self, paths: &[String]) -> Result<()> {
        if !self.repo.is_partial() {
            return Ok(());
        }
        let files = paths.iter().filter_map(|path| self.regular_file(path).transpose());
        self.repo.fetch_blobs(files.map(|file| Ok(file?.id)).collect::<Result<_>>()?)
    }

    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        let Some(folder) = self.folder(dir)? else { return Ok(Vec::new()) };
        let entry = |entry: &TreeEntry| Entry { path: join(dir, &entry.name), kind: entry.kind };
        Ok(self.repo.tree(folder)?.entries.iter().map(entry).collect())
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        if let Some(only) = self.only {
            return self.files_among(only.iter().filter(|path| path.starts_with(dir)));
        }
        let (mut found, mut seen) = (Vec::new(), 0);
        let mut waiting = Vec::from_iter(self.folder(dir)?.map(|id| (dir.to_owned(), id)));
        while let Some((folder, id)) = waiting.pop() {
            for entry in &self.repo.tree(id)?.entries {
                match (entry.kind, join(&folder, &entry.name)) {
                    (EntryKind::Folder, path) => waiting.push((path, entry.id)),
                    (kind, path) => found.push(Entry { path, kind }),
                }
                seen += 1;
            }
            if seen > MAX_PATHS {
                let cause = format!("the folder has more than {MAX_PATHS} files");
                return Err(LIMIT
                    .finding(cause, "keep many cases in each file")
                    .in_file(dir)
                    .into());
            }
        }
        found.sort_unstable();
        Ok(found)
    }

    fn find(&self, wanted: Wanted) -> Result<Found> {
        let Some(only) = self.only else { return search(wanted, &|dir| self.children(dir)) };
        let mut entries = self.files_among(only.iter())?;
        entries.retain(|entry| wanted(&entry.path, entry.kind));
        Ok(Found { entries, ignored: Vec::new() })
    }

    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        let files = Vec::from_iter(paths.iter().copied().zip(self.remembered(paths)));
        let unknown = files.iter().filter(|(_, file)| file.is_none());
        self.prefetch(&Vec::from_iter(unknown.map(|(path, _)| (*path).to_owned())))?;
        let hash = |path: &str| {
            let entry =
                self.entry(path)?.ok_or("git lacks it").doing(format_args!("read {path}"))?;
            self.repo.stored_blob(path, entry.kind, entry.id)
        };
        parallel::try_map(&files, |(path, file)| file.map_or_else(|| hash(path), Ok))
    }

    fn fingerprint(&self, path: &str) -> Result<Option<Digest>> {
        let of = |file: TreeEntry| Digest::of([file.id.as_bytes(), &[file.kind as u8]].concat());
        Ok(self.regular_file(path)?.map(of))
    }

    fn lfs_content(&self, file: &StoredFile) -> Result<Option<Reader<'_>>> {
        self.repo.lfs_content(file)
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        self.blob(path)?.map(|id| self.repo.blob_size(id)).transpose()
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        self.reader(path)
    }

    fn read(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(id) = self.blob(path)? else { return Ok(None) };
        match self.repo.blob_size(id)? {
            size if size > limit => Err(larger_than(limit, size).in_file(path).into()),
            _ => self.repo.blob(id).map(Some),
        }
    }
}
