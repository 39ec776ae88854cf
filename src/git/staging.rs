//! What git would store for working files: which it ignores, and their bytes and modes.
//!
//! Nearly every file is stored as it lies on disk, and is hashed there. For one that git might
//! convert, git itself makes the blob.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};

use super::repo::parse_id;
use super::{Git, ObjectId, Repo};
use crate::source::{EntryKind, MAX_FILE_BYTES, Reader, StoredFile, file_too_large, is_executable};
use crate::{IoContext, Result, parallel};

/// A larger file waits for its attributes, since Git LFS may know its digest already.
const MAX_EAGER_BYTES: u64 = 1 << 20;

/// What the index has in and below the repository's folder, sorted by path.
pub(super) struct IndexEntries(Vec<(String, EntryKind, ObjectId)>);

impl IndexEntries {
    fn parse(listing: &str) -> Result<Self> {
        let entry = |line: &str| {
            let (fields, path) = line.split_once('\t').unwrap_or_default();
            let mut fields = fields.split(' ');
            let kind = match fields.next() {
                Some("100644") => EntryKind::File,
                Some("100755") => EntryKind::Executable,
                _ => EntryKind::Other,
            };
            Ok((path.to_owned(), kind, parse_id(fields.next().unwrap_or_default())?))
        };
        listing.split_terminator('\0').map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, EntryKind)> {
        self.0.iter().map(|(path, kind, _)| (path.as_str(), *kind))
    }

    pub fn get(&self, path: &str) -> Option<(EntryKind, ObjectId)> {
        let at = self.0.binary_search_by(|entry| entry.0.as_str().cmp(path)).ok()?;
        Some((self.0[at].1, self.0[at].2))
    }
}

/// What a file's attributes let git do to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Conversion {
    /// Change its line ends, even if it looks binary.
    LineEnds,
    Any,
}

/// A file as it lies on disk.
#[derive(Clone, Copy)]
struct OnDisk {
    file: StoredFile,
    has_cr: bool,
    looks_binary: bool,
}

/// The input of a command with `-z --stdin`. The `./` keeps a name that starts with a colon from
/// being read as a pathspec.
fn each_ended(paths: &[&str]) -> Vec<u8> {
    String::from_iter(paths.iter().flat_map(|path| ["./", path, "\0"])).into_bytes()
}

impl Repo {
    pub(super) fn index_entries(&self) -> Result<IndexEntries> {
        IndexEntries::parse(&self.git(["ls-files", "-z", "--stage"]).text()?)
    }

    /// Those of these untracked files that git ignores.
    pub(super) fn ignored_among(&self, paths: &[&str]) -> Result<HashSet<String>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let git = self.git(["check-ignore", "--no-index", "-z", "--stdin"]);
        let ignored = git.input(&each_ended(paths))?.answer()?.unwrap_or_default();
        Ok(ignored.split('\0').filter_map(|path| Some(path.strip_prefix("./")?.into())).collect())
    }

    /// Each of these working files as `git add` would store it.
    pub(super) fn as_added(&self, paths: &[&str], index: &IndexEntries) -> Result<Vec<StoredFile>> {
        let ask_git = || Result::<_>::Ok((self.conversions(paths)?, self.trusts_file_mode()?));
        let hash_small =
            || parallel::try_map(paths, |path| self.hash_on_disk(path, MAX_EAGER_BYTES));
        let (answers, small) = parallel::join(ask_git, hash_small);
        let (conversions, trusts_file_mode) = answers?;
        let hashed = Vec::from_iter(paths.iter().zip(small?));
        let unconverted = parallel::try_map(&hashed, |&(&path, small)| -> Result<_> {
            let conversion = conversions.get(path).copied();
            let on_disk = match small {
                _ if conversion == Some(Conversion::Any) => return Ok(None),
                Some(small) => small,
                None => (self.hash_on_disk(path, MAX_FILE_BYTES)?)
                    .ok_or_else(|| file_too_large().in_file(path))?,
            };
            let executable = match trusts_file_mode {
                true => on_disk.file.executable,
                false => index.get(path).is_some_and(|(kind, _)| kind == EntryKind::Executable),
            };
            let file = StoredFile { executable, ..on_disk.file };
            let may_change = on_disk.has_cr && (!on_disk.looks_binary || conversion.is_some());
            Ok((!may_change).then_some(file))
        })?;
        let others = paths.iter().zip(&unconverted).filter(|(_, file)| file.is_none());
        let added = self.add_to_copy_of_index(&Vec::from_iter(others.map(|(path, _)| *path)))?;
        let files = Vec::from_iter(paths.iter().zip(unconverted));
        parallel::try_map(&files, |(path, file)| {
            file.map_or_else(|| self.as_indexed(path, &added), Ok)
        })
    }

    /// The blob that `git add` would make of a working file.
    pub(super) fn open_as_added(&self, path: &str) -> Result<Option<Reader<'_>>> {
        let added = self.add_to_copy_of_index(&[path])?.get(path);
        added.map_or(Ok(None), |(_, id)| self.open_blob(id))
    }

    pub(super) fn as_indexed(&self, path: &str, index: &IndexEntries) -> Result<StoredFile> {
        let (kind, id) =
            index.get(path).ok_or("git lacks it").doing(format_args!("read {path}"))?;
        self.stored_blob(path, kind, id)
    }

    /// `None` for a file of more than `limit` bytes.
    fn hash_on_disk(&self, path: &str, limit: u64) -> Result<Option<OnDisk>> {
        let read = || -> std::io::Result<_> {
            let input = File::open(self.dir.join(path))?;
            let metadata = input.metadata()?;
            if metadata.len() > limit {
                return Ok(None);
            }
            let (mut has_cr, mut looks_binary) = (false, false);
            // Up to its length, which saves the read that would find the end.
            let input = std::io::Read::take(input, metadata.len());
            let file = StoredFile::read(input, is_executable(&metadata), |piece| {
                has_cr = has_cr || memchr::memchr(b'\r', piece).is_some();
                looks_binary = looks_binary || memchr::memchr(0, piece).is_some();
            })?;
            Ok(Some(OnDisk { file, has_cr, looks_binary }))
        };
        read().doing(format_args!("read {path}"))
    }

    fn trusts_file_mode(&self) -> Result<bool> {
        let value = self.git(["config", "--type=bool", "--get", "core.fileMode"]).answer()?;
        Ok(cfg!(unix) && value.is_none_or(|value| value == "true"))
    }

    fn conversions(&self, paths: &[&str]) -> Result<HashMap<String, Conversion>> {
        let git = self.git(["check-attr", "--all", "-z", "--stdin"]);
        let listing = git.input(&each_ended(paths))?.text()?;
        let (fields, mut found) = (Vec::from_iter(listing.split('\0')), HashMap::new());
        for &[path, attribute, value] in fields.as_chunks().0 {
            let conversion = match (attribute, value) {
                (_, "unset") | ("text", "auto") => continue,
                ("filter" | "ident" | "working-tree-encoding", _) => Conversion::Any,
                ("text" | "eol" | "crlf", _) => Conversion::LineEnds,
                _ => continue,
            };
            let path = path.strip_prefix("./").unwrap_or(path).to_owned();
            let known = found.entry(path).or_insert(conversion);
            *known = conversion.max(*known);
        }
        Ok(found)
    }

    /// A copy of the index, since git leaves the line ends of a file that has CRLF there already.
    fn add_to_copy_of_index(&self, paths: &[&str]) -> Result<IndexEntries> {
        if paths.is_empty() {
            return Ok(IndexEntries(Vec::new()));
        }
        let index = Self::git_path(&self.dir, "index")?;
        let folder = tempfile::tempdir().doing("make a temporary folder")?;
        let copy = folder.path().join("index");
        // Git compares the index's own time with each file's, to see an edit in the same instant.
        if let Ok(time) = fs::metadata(&index).and_then(|metadata| metadata.modified()) {
            let copied =
                fs::copy(&index, &copy).and_then(|_| File::options().write(true).open(&copy));
            copied.and_then(|file| file.set_modified(time)).doing("copy git's index")?;
        }
        let settings = ["core.safecrlf=false", "core.splitIndex=false", "index.sparse=false"];
        let git = || Git::with_settings(&self.dir, &settings).env("GIT_INDEX_FILE", &copy);
        let add = git().args(["update-index", "--add", "--replace", "-z", "--stdin"]);
        add.input(&each_ended(paths))?.run()?;
        IndexEntries::parse(&git().args(["ls-files", "-z", "--stage"]).text()?)
    }
}
