//! One side of `diff --no-index`, as files.

use std::path::{Path, PathBuf};

use crate::source::rules::UNKNOWN_FILE;
use crate::source::{Disk, Entry, EntryKind, Files, Found, Reader, StoredFile, Wanted};
use crate::{IoContext, Result, parallel};

/// A folder, or one file of a folder.
pub struct DataCopy {
    /// The path as it was given.
    pub label: String,
    /// What makes a path in `folder` one that the user knows.
    pub prefix: String,
    /// Without links.
    folder: PathBuf,
    pub only: Option<String>,
}

impl DataCopy {
    pub fn open(path: &Path) -> Result<Self> {
        let (label, doing) = (path.display().to_string(), format!("read {}", path.display()));
        let is_folder = path.metadata().doing(&doing)?.is_dir();
        let file = path.parent().zip(path.file_name()).filter(|_| !is_folder);
        let folder = file.map_or(path, |(folder, _)| folder);
        Ok(Self {
            label,
            prefix: folder.join("").display().to_string(),
            folder: Path::new(".").join(folder).canonicalize().doing(&doing)?,
            only: file.map(|(_, name)| name.to_string_lossy().into_owned()),
        })
    }

    fn has(&self, path: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only == path)
    }

    /// The folder and name of the regular file that `path` is or links to.
    ///
    /// A stranger's folder must not get any file of this machine into a diff. So a link in it
    /// counts only within it, or into `blobs/`, where Hugging Face's cache keeps a snapshot's files.
    fn resolve(&self, path: &str) -> Result<Option<(Disk, String)>> {
        let real = self.folder.join(path).canonicalize().ok();
        let Some(real) = real.filter(|real| self.has(path) && real.is_file()) else {
            return Ok(None);
        };
        let Some((dir, name)) = real.parent().zip(real.file_name()) else { return Ok(None) };
        if self.only.is_none() && !dir.starts_with(&self.folder) && !dir.ends_with("blobs") {
            let help = "put the file itself here, or name it on the command line";
            let finding = UNKNOWN_FILE.finding("this is a link that leaves the folder", help);
            return Err(finding.in_file(path).into());
        }
        Ok(Some((Disk::new(dir), name.to_string_lossy().into_owned())))
    }

    /// A link that is followed counts as a file.
    fn kind(&self, path: &str, kind: EntryKind) -> EntryKind {
        let is_followed = kind == EntryKind::Other && matches!(self.resolve(path), Ok(Some(_)));
        if is_followed { EntryKind::File } else { kind }
    }

    fn listed(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.retain(|entry| self.has(&entry.path));
        entries.iter_mut().for_each(|entry| entry.kind = self.kind(&entry.path, entry.kind));
        entries
    }
}

impl Files for DataCopy {
    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        match self.only {
            Some(_) => self.walk(dir),
            None => Ok(self.listed(Disk::new(&self.folder).children(dir)?)),
        }
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        match self.only {
            Some(_) => Ok(self.find(&|_, _| dir.is_empty())?.entries),
            None => Ok(self.listed(Disk::new(&self.folder).walk(dir)?)),
        }
    }

    fn find(&self, wanted: Wanted) -> Result<Found> {
        let wanted = |path: &str, kind| self.has(path) && wanted(path, self.kind(path, kind));
        let entries = self.listed(Disk::new(&self.folder).find(&wanted)?.entries);
        Ok(Found { entries, ignored: Vec::new() })
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        self.resolve(path)?.map_or(Ok(None), |(dir, name)| dir.size(&name))
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        let open = |_| crate::source::open(self.folder.join(path), path);
        Ok(self.resolve(path)?.map(open).transpose()?.map(|file| Box::new(file) as Reader))
    }

    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        let stored = |path: &&str| {
            let (dir, name) =
                self.resolve(path)?.ok_or("it is gone").doing(format_args!("read {path}"))?;
            Ok(dir.stored(&[&name])?[0])
        };
        parallel::try_map(paths, stored)
    }
}
