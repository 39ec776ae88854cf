//! Which files the cases were read from, and which of them can be read apart from the rest.

use std::collections::{BTreeSet, HashMap};

use super::listing::FileNo;
use crate::source::{Found, is_clutter};

/// What the sources made of the files within their reach. Empty without `sources`.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Sorted by path.
    pub files: Vec<Covered>,
    /// What the sources match and git ignores, so that a release would lack it. Sorted.
    pub ignored: Vec<String>,
}

#[derive(Debug)]
pub struct Covered {
    pub path: String,
    is_used: bool,
    /// The files of one group concern only the cases that are placed in one of them, which is the
    /// file at this position. A suite that passes also does with any groups taken out.
    pub group: Option<usize>,
}

impl Coverage {
    /// Whether a case rests on this file, or would if it had rows.
    pub fn uses(&self, path: &str) -> bool {
        let found = self.files.binary_search_by(|file| file.path.as_str().cmp(path));
        found.is_ok_and(|at| self.files[at].is_used)
    }
}

/// What is known of one file so far. Groups are named by the file that their cases are placed in.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub is_used: bool,
    /// It belongs to a file of rows that `exclude` leaves out.
    pub is_left_out: bool,
    pub group: Option<FileNo>,
    /// The first group that has it as a shared file.
    pub shared_by: Option<FileNo>,
}

/// Gathers a [`Coverage`].
#[derive(Default)]
pub(super) struct Usage {
    pub files: Vec<Use>,
    /// Groups that others depend on, or that a rule about the whole suite is met by.
    pub needed: BTreeSet<FileNo>,
    /// Files of rows with binary values, which a release keeps.
    pub binary: BTreeSet<FileNo>,
    /// How each source, by its position, read each of its files of rows.
    pub read_as: HashMap<(usize, FileNo), super::ReadAs>,
    /// Positions among the ignored files.
    pub ignored: BTreeSet<FileNo>,
}

impl Usage {
    pub fn new(files: usize) -> Self {
        Self { files: vec![Use::default(); files], ..Self::default() }
    }

    pub fn put_in_group(&mut self, file: FileNo, group: FileNo) {
        let first = *self.files[file].group.get_or_insert(group);
        if first != group {
            self.needed.extend([first, group]);
        }
    }

    pub fn use_alone(&mut self, file: FileNo, group: FileNo) {
        self.files[file].is_used = true;
        self.put_in_group(file, group);
    }

    pub fn use_shared(&mut self, file: FileNo, group: FileNo) {
        self.files[file].is_used = true;
        self.files[file].shared_by.get_or_insert(group);
    }

    pub fn into_coverage(mut self, found: Found) -> Coverage {
        let shared = self.files.iter().filter(|file| file.shared_by.is_some());
        self.needed.extend(shared.filter_map(|file| file.group));
        let groups = Vec::from_iter(self.needed.iter().filter_map(|&no| self.files[no].group));
        self.needed.extend(groups);
        let files = found.entries.into_iter().zip(&self.files).map(|(entry, file)| Covered {
            path: entry.path,
            is_used: file.is_used,
            group: file.group.filter(|group| !self.needed.contains(group)),
        });
        let ignored = self.ignored.iter().map(|&no| found.ignored[no].path.clone());
        Coverage { files: files.collect(), ignored: ignored.filter(|path| is_loss(path)).collect() }
    }
}

/// Folders that tools fill by themselves, and can fill again.
#[rustfmt::skip]
const CACHES: [&str; 10] = [
    "__pycache__", "node_modules", ".cache", ".hypothesis", ".mypy_cache", ".nox", ".pytest_cache",
    ".ruff_cache", ".tox", ".venv",
];

/// What tools leave behind is no loss.
fn is_loss(path: &str) -> bool {
    let is_cached = path.split('/').any(|name| CACHES.contains(&name));
    !is_cached && !path.ends_with(".pyc") && !is_clutter(path)
}
