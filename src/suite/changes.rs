//! Changes to a suite's working files, held back until the suite is known to load with them.

use std::collections::BTreeMap;
use std::path::Path;

use crate::case::{CaseId, Digest};
use crate::disk::FileUpdate;
use crate::source::{Entry, EntryKind, Files, Found, Reader, StoredFile, Wanted};
use crate::suite::Suite;
use crate::{Result, sorted_unique};

/// A suite's files as they would be after some are written and others removed. No command
/// changes a file that `sources` match.
pub struct Changes<'a> {
    base: &'a dyn Files,
    /// `None` removes the file.
    files: BTreeMap<String, Option<String>>,
}

impl<'a> Changes<'a> {
    pub fn new(base: &'a dyn Files) -> Self {
        Self { base, files: BTreeMap::new() }
    }

    pub fn write(&mut self, path: &str, text: String) {
        self.files.insert(path.to_owned(), Some(text));
    }

    pub fn remove(&mut self, path: &str) {
        self.files.insert(path.to_owned(), None);
    }

    /// The suite as it will be.
    pub fn suite(&self) -> Result<Suite> {
        Suite::load(self)
    }

    /// `update` must have begun before the suite was read, or another command's work may be lost.
    pub fn save(self, mut update: FileUpdate) -> Result<()> {
        for (path, text) in &self.files {
            text.iter().try_for_each(|text| update.write(path, text))?;
        }
        // Last, so that a case is never gone before the reason is recorded.
        let mut removed = self.files.iter().filter(|(_, text)| text.is_none());
        removed.try_for_each(|(path, _)| update.remove(path))?;
        update.commit()
    }
}

impl Files for Changes<'_> {
    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        let prefix = if dir.is_empty() { String::new() } else { format!("{dir}/") };
        let mut entries = self.base.children(dir)?;
        entries.retain(|entry| !self.files.contains_key(&entry.path));
        for (path, _) in self.files.iter().filter(|(_, text)| text.is_some()) {
            entries.extend(path.strip_prefix(&prefix).map(|rest| match rest.split_once('/') {
                Some((name, _)) => {
                    Entry { path: format!("{prefix}{name}"), kind: EntryKind::Folder }
                }
                None => Entry { path: path.clone(), kind: EntryKind::File },
            }));
        }
        Ok(sorted_unique(entries))
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        let mut entries = self.base.walk(dir)?;
        entries.retain(|entry| !self.files.contains_key(&entry.path));
        let written = self.files.iter().filter(|(_, text)| text.is_some()).map(|(path, _)| path);
        let below = written.filter(|path| Path::new(path).starts_with(dir));
        entries.extend(below.map(|path| Entry { path: path.clone(), kind: EntryKind::File }));
        entries.sort_unstable();
        Ok(entries)
    }

    fn find(&self, wanted: Wanted) -> Result<Found> {
        self.base.find(wanted)
    }

    fn stored(&self, paths: &[&str]) -> Result<Vec<StoredFile>> {
        self.base.stored(paths)
    }

    fn lfs_content(&self, file: &StoredFile) -> Result<Option<Reader<'_>>> {
        self.base.lfs_content(file)
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        match self.files.get(path) {
            Some(text) => Ok(text.as_ref().map(|text| text.len() as u64)),
            None => self.base.size(path),
        }
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        match self.files.get(path) {
            Some(text) => Ok(text.as_ref().map(|text| Box::new(text.as_bytes()) as Reader)),
            None => self.base.open(path),
        }
    }
}

/// Up to 60 lower-case ASCII letters, digits and dashes of `text`. May be empty.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(60);
    slug.trim_end_matches('-').to_owned()
}

/// A path in `folder` for the case `id`, that no file has and that is safe on every system.
pub fn free_path(files: &dyn Files, folder: &str, id: &CaseId) -> Result<String> {
    let slug = slug(id.as_str());
    let is_device = matches!(
        slug.trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    let mut name = slug.clone();
    let mut is_safe = slug == id.as_str() && !is_device;
    let mut mark = Digest::of(id.as_str());
    while !is_safe || files.size(&format!("{folder}/{name}.yaml"))?.is_some() {
        name = format!("{slug}-{}", &mark.short()[..8]).trim_start_matches('-').to_owned();
        (is_safe, mark) = (true, Digest::of(mark.bytes()));
    }
    Ok(format!("{folder}/{name}.yaml"))
}
