//! One view of a suite's files, whether they are on disk, staged or committed.

use std::fs::{File, FileType};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::search::search;
use super::text::{MAX_FILE_BYTES, file_too_large};
use super::{Found, StoredFile, Wanted, is_clutter};
use crate::case::Digest;
use crate::case::rules::LIMIT;
use crate::{IoContext, Result, parallel};

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    File,
    /// Known only in git: on disk the bit depends on the file system.
    Executable,
    Folder,
    /// A symbolic link, a submodule or a device.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
}

/// A tree of files. Paths are relative to its root, with `/` between names.
pub trait Files: Sync {
    /// What stands directly in the folder `dir`, sorted. Nothing if there is no such folder.
    fn children(&self, dir: &str) -> Result<Vec<Entry>>;

    /// Everything but folders at any depth below `dir`, sorted.
    fn walk(&self, dir: &str) -> Result<Vec<Entry>>;

    /// The size of a file in bytes, or `None` if there is no such file.
    fn size(&self, path: &str) -> Result<Option<u64>>;

    /// A file's bytes, or `None` if there is no such file. Refuses one past [`MAX_FILE_BYTES`].
    fn open(&self, path: &str) -> Result<Option<Reader<'_>>>;

    /// As [`Files::open`], without that limit on disk, where a file from Git LFS may be larger.
    fn open_any_size(&self, path: &str) -> Result<Option<Reader<'_>>> {
        self.open(path)
    }

    /// Says that these files are about to be read, so that those that are elsewhere come in one request.
    fn prefetch(&self, _paths: &[String]) -> Result<()> {
        Ok(())
    }

    /// The suite's files that git ignores. [`Files::walk`] leaves out those under `cases/`.
    fn ignored(&self) -> Result<Vec<&str>> {
        Ok(Vec::new())
    }

    /// The files and links that are `wanted`, in the folders that are.
    fn find(&self, wanted: Wanted) -> Result<Found> {
        search(wanted, &|dir| self.children(dir))
    }

    /// Each of these regular files as git stores it, or would.
    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        parallel::try_map(paths, |path| hash(self, path, false))
    }

    /// What stands for a regular file's bytes and mode, if that is known without reading it.
    fn fingerprint(&self, _path: &str) -> Result<Option<Digest>> {
        Ok(None)
    }

    /// The bytes that a Git LFS pointer stands for, if they are at hand.
    fn lfs_content(&self, _file: &StoredFile) -> Result<Option<Reader<'_>>> {
        Ok(None)
    }

    /// The bytes that git would store for a file that it converts, such as in its line ends.
    fn converted(&self, _path: &str) -> Result<Option<Reader<'_>>> {
        Ok(None)
    }

    /// The whole of a file that may have up to `limit` bytes.
    fn read(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(size) = self.size(path)? else { return Ok(None) };
        if size > limit {
            return Err(larger_than(limit, size).in_file(path).into());
        }
        let Some(input) = self.open(path)? else { return Ok(None) };
        let mut bytes = Vec::with_capacity(size as usize + 1);
        input.take(limit).read_to_end(&mut bytes).doing(format_args!("read {path}"))?;
        Ok(Some(bytes))
    }

    /// Parts of a file, in rising order. A part past the end comes back short.
    fn parts(&self, path: &str, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let bytes = self.read(path, MAX_FILE_BYTES)?.unwrap_or_default();
        let part = |range: &Range<u64>| bytes.get(range.start as usize..range.end as usize);
        Ok(ranges.iter().map(|range| part(range).unwrap_or_default().to_vec()).collect())
    }
}

fn hash(files: &(impl Files + ?Sized), path: &str, executable: bool) -> Result<StoredFile> {
    let input = files.open(path)?.ok_or("it is gone").doing(format_args!("read {path}"))?;
    StoredFile::read(input, executable, |_| {}).doing(format_args!("read {path}"))
}

/// Git looks at the owner's bit alone.
pub(crate) fn is_executable(metadata: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0;
    #[cfg(not(unix))]
    return false;
}

pub(crate) fn larger_than(limit: u64, size: u64) -> crate::Finding {
    let cause = format!("the file has {size} bytes, and may have {limit}");
    LIMIT.finding(cause, "restore or shorten it")
}

/// A folder on disk, less what [`is_clutter`].
#[derive(Debug, Clone)]
pub struct Disk(PathBuf);

impl Disk {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    /// As [`Files::find`], with the clutter, which counts where git tracks it.
    pub(crate) fn find_with_clutter(&self, wanted: Wanted) -> Result<Found> {
        search(wanted, &|dir| {
            let (folder, slash) = (self.0.join(dir), if dir.is_empty() { "" } else { "/" });
            let entry = |entry: std::io::Result<std::fs::DirEntry>| {
                let entry = entry?;
                let path = [dir, slash, &entry.file_name().to_string_lossy()].concat();
                Ok(Entry { path, kind: kind_of(entry.file_type()?) })
            };
            let entries = folder.read_dir().and_then(|entries| entries.map(entry).collect());
            entries.doing(format_args!("list {}", folder.display()))
        })
    }

    fn reader(&self, path: &str) -> Result<Reader<'_>> {
        Ok(Box::new(super::open(self.0.join(path), path)?))
    }

    fn list(&self, dir: &str, depth: usize) -> Result<Vec<Entry>> {
        let folder = self.0.join(dir);
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let mut entries = Vec::new();
        let walk = WalkDir::new(&folder).min_depth(1).max_depth(depth).into_iter();
        for entry in walk.filter_entry(|entry| !has_clutter_name(entry)) {
            let entry = entry.doing(format_args!("list {}", folder.display()))?;
            let path = entry.path().strip_prefix(&self.0).unwrap_or(entry.path());
            entries.push(Entry { path: with_slashes(path), kind: kind_of(entry.file_type()) });
        }
        entries.sort_unstable();
        Ok(entries)
    }
}

fn has_clutter_name(entry: &DirEntry) -> bool {
    is_clutter(&entry.file_name().to_string_lossy())
}

/// Git cannot remove such a folder when it checks out a commit that lacks it.
fn holds_only_clutter(folder: &Path) -> bool {
    let mut has_clutter = false;
    let mut others = WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| {
        let is_clutter = has_clutter_name(entry);
        has_clutter |= is_clutter;
        !is_clutter
    });
    others.all(|entry| entry.is_ok_and(|entry| entry.file_type().is_dir())) && has_clutter
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn kind_of(kind: FileType) -> EntryKind {
    match (kind.is_file(), kind.is_dir()) {
        (true, _) => EntryKind::File,
        (_, true) => EntryKind::Folder,
        _ => EntryKind::Other,
    }
}

impl Files for Disk {
    fn find(&self, wanted: Wanted) -> Result<Found> {
        self.find_with_clutter(&|path, kind| wanted(path, kind) && !is_clutter(path))
    }

    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        let stored = |path: &&str| {
            let metadata = self.0.join(path).metadata().doing(format_args!("read {path}"))?;
            hash(self, path, is_executable(&metadata))
        };
        parallel::try_map(paths, stored)
    }

    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        let mut entries = self.list(dir, 1)?;
        entries.retain(|entry| {
            entry.kind != EntryKind::Folder || !holds_only_clutter(&self.0.join(&entry.path))
        });
        Ok(entries)
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        let mut entries = self.list(dir, usize::MAX)?;
        entries.retain(|entry| entry.kind != EntryKind::Folder);
        Ok(entries)
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        match self.0.join(path).symlink_metadata() {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            other => {
                let metadata = other.doing(format_args!("read {path}"))?;
                Ok(metadata.is_file().then_some(metadata.len()))
            }
        }
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        match self.size(path)? {
            Some(size) if size > MAX_FILE_BYTES => Err(file_too_large().in_file(path).into()),
            size => size.map(|_| self.reader(path)).transpose(),
        }
    }

    fn open_any_size(&self, path: &str) -> Result<Option<Reader<'_>>> {
        self.size(path)?.map(|_| self.reader(path)).transpose()
    }

    fn parts(&self, path: &str, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let read = || -> std::io::Result<_> {
            let mut file = File::open(self.0.join(path))?;
            let part = |range: &Range<u64>| {
                let mut bytes = Vec::with_capacity((range.end - range.start).min(1 << 16) as usize);
                file.seek(SeekFrom::Start(range.start))?;
                file.by_ref().take(range.end - range.start).read_to_end(&mut bytes)?;
                Ok(bytes)
            };
            ranges.iter().map(part).collect()
        };
        read().doing(format_args!("read {path}"))
    }
}
