//! A release's files and order, for a diff.

use std::sync::OnceLock;

use super::Release;
use crate::Result;
use crate::case::CaseId;
use crate::change::SideFiles;
use crate::source::StoredFile;
use crate::suite::case_files::CaseFiles;

pub(super) struct ReleasedFiles<'a> {
    pub release: Release<'a>,
    pub listed: OnceLock<CaseFiles>,
}

impl SideFiles for ReleasedFiles<'_> {
    fn listed(&self) -> Result<&CaseFiles> {
        if let Some(listed) = self.listed.get() {
            return Ok(listed);
        }
        let listed = self.release.signed_case_files()?;
        Ok(self.listed.get_or_init(|| listed))
    }

    fn order(&self) -> Result<Option<Vec<CaseId>>> {
        self.release.order()
    }

    fn bytes(&self, path: &str, file: &StoredFile) -> Result<Option<Vec<u8>>> {
        self.release.stored_bytes(path, file)
    }

    fn prefetch(&self, files: &[&StoredFile]) -> Result<()> {
        let places = files.iter().map(|file| super::store::path_of(file.sha256));
        self.release.files.prefetch(&Vec::from_iter(places))
    }
}
