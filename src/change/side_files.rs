//! What a side has beside its lines: its cases' files, their bytes, and the order of its rows.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::Side;
use crate::case::{CaseId, Digest};
use crate::source::{self, Files, StoredFile};
use crate::suite::Suite;
use crate::suite::case_files::{CaseFile, CaseFiles, FileList, ListRef};
use crate::{IoContext, Result};

/// Where a side gets these from. Nothing is read before it is asked for.
pub(crate) trait SideFiles: Send + Sync {
    fn listed(&self) -> Result<&CaseFiles>;
    /// `None` without `sources`.
    fn order(&self) -> Result<Option<Vec<CaseId>>> {
        Ok(None)
    }
    /// The checked bytes of a file of the tree. `None` if they are not at hand.
    fn bytes(&self, _path: &str, _file: &StoredFile) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
    /// Says that these files are about to be read, as [`Files::prefetch`] does.
    fn prefetch(&self, _files: &[&StoredFile]) -> Result<()> {
        Ok(())
    }
}

/// Those of a suite that was read from `origin`.
pub(super) struct SuiteFiles<'a> {
    pub suite: &'a Suite,
    pub origin: Option<&'a dyn Files>,
}

impl SideFiles for SuiteFiles<'_> {
    fn listed(&self) -> Result<&CaseFiles> {
        Ok(&self.suite.files)
    }

    fn order(&self) -> Result<Option<Vec<CaseId>>> {
        let id = |&at: &u32| self.suite.cases[at as usize].id.clone();
        Ok(self.suite.order.as_ref().map(|order| order.iter().map(id).collect()))
    }

    fn bytes(&self, path: &str, file: &StoredFile) -> Result<Option<Vec<u8>>> {
        self.origin.map_or(Ok(None), |origin| source::stored_bytes(origin, path, file))
    }
}

/// Lists alone, as for a side without cases.
impl SideFiles for CaseFiles {
    fn listed(&self) -> Result<&CaseFiles> {
        Ok(self)
    }
}

const LISTING: &str = "list a case's files";

impl Side<'_> {
    /// Its file lists, and its tree.
    pub fn case_files(&self) -> Result<&CaseFiles> {
        self.files.listed()
    }

    /// The lists that one of its lines names.
    pub fn lists_in(&self, line: &str) -> Result<Vec<ListRef>> {
        if !self.settings.fields.from_sources {
            return Ok(Vec::new());
        }
        ListRef::all_in(line).ok_or("its line does not name them").doing(LISTING)
    }

    pub fn list(&self, list: &ListRef) -> Result<&FileList> {
        self.case_files()?.lists.get(&list.digest).ok_or("their list is missing").doing(LISTING)
    }

    /// The files of the case with this line, sorted by path.
    pub fn files_of(&self, line: &str) -> Result<Vec<CaseFile>> {
        if !self.settings.fields.from_sources {
            return Ok(Vec::new());
        }
        self.case_files()?.of(line).ok_or("their lists do not fit its line").doing(LISTING)
    }

    /// The file that its tree has at `path`.
    pub fn stored(&self, path: &str) -> Result<&StoredFile> {
        let file = self.case_files()?.tree.get(path);
        file.ok_or("it is not among the stored files").doing(format_args!("read {path}"))
    }

    /// That file's bytes as git stores them. `None` if they are not at hand, as when Git LFS has
    /// not fetched them.
    pub fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.bytes(path, self.stored(path)?)
    }

    /// Says that those of these files that have up to `max_bytes` are about to be read.
    pub fn prefetch<'p>(&self, paths: impl Iterator<Item = &'p str>, max_bytes: u64) -> Result<()> {
        let mut files = paths.map(|path| self.stored(path)).collect::<Result<Vec<_>>>()?;
        files.retain(|file| !file.lfs && file.size <= max_bytes);
        self.files.prefetch(&files)
    }

    /// Its IDs in the order of the source's rows, or without `sources` sorted.
    pub fn order(&self) -> Result<Vec<CaseId>> {
        let sorted = || self.held.iter().map(|stamp| stamp.id.clone()).collect();
        Ok(self.files.order()?.unwrap_or_else(sorted))
    }

    /// Its Parquet files of rows, which may have any name.
    pub fn parquet_files(&self) -> Result<impl Iterator<Item = &str>> {
        let files = self.case_files()?.row_files.iter();
        let files = files.filter(|(path, all)| all.iter().any(|how| how.is_parquet(path)));
        Ok(files.map(|(path, _)| path.as_str()))
    }

    /// Visits once each of the `wanted` binary values that those files hold, and returns the
    /// others. `may_read` is asked before each file, with its size.
    pub fn binary_values(
        &self,
        mut wanted: BTreeSet<Digest>,
        mut may_read: impl FnMut(u64) -> bool,
        mut visit: impl FnMut(Digest, &[u8]) -> Result<()>,
    ) -> Result<BTreeSet<Digest>> {
        if wanted.is_empty() {
            return Ok(wanted);
        }
        for path in self.parquet_files()? {
            if wanted.is_empty() || !may_read(self.stored(path)?.size) {
                continue;
            }
            let Some(bytes) = self.bytes(path)? else { continue };
            let mut outcome = Ok(());
            source::binary_values(path, &bytes[..], |digest, value| {
                if wanted.remove(&digest) {
                    outcome = visit(digest, value);
                }
                let is_done = wanted.is_empty() || outcome.is_err();
                if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            outcome?;
        }
        Ok(wanted)
    }
}
