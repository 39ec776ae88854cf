//! The files of rows that a release keeps, held to its cases.

use std::collections::BTreeSet;

use super::Release;
use super::case_files::TREE;
use super::rules::FILE_UNSEEN;
use crate::case::{Case, CaseId};
use crate::source::{Files, MAX_FILE_BYTES, StoredFile};
use crate::suite::case_files::{CaseFiles, Rereading};
use crate::suite::{KeptIds, RowReader};
use crate::{Error, Result};

impl Release<'_> {
    /// Reads again each file of rows that is at hand. `cases` are sorted by ID.
    pub fn reread_row_files(&self, files: &CaseFiles, cases: &[Case]) -> Result<()> {
        self.verify_row_files_in(self.files)?;
        // A row is no whole case without its partner, whose file may be redacted.
        let removed = &self.entry.removed().tree;
        let signed = (!removed.is_empty()).then(|| self.signed_case_files()).transpose()?;
        let files = signed.as_ref().unwrap_or(files);
        let bytes = |path: &str, file: &StoredFile| self.stored_bytes(path, file);
        self.rereading(files, cases, bytes, |reading| reading.check(&files.row_files))
    }

    /// Each file of rows, and whether it has a row of one of `ids`: `None` if no store has its bytes.
    pub(super) fn row_files_holding(
        &self,
        files: &CaseFiles,
        ids: &BTreeSet<CaseId>,
        stores: &[&dyn Files],
    ) -> Result<Vec<(String, Option<bool>)>> {
        let bytes = |path: &str, file: &StoredFile| super::store::bytes_in(stores, path, file);
        self.rereading(files, &[], bytes, |reading| reading.holding(&files.row_files, ids))
    }

    fn rereading<T>(
        &self,
        files: &CaseFiles,
        cases: &[Case],
        bytes: impl Fn(&str, &StoredFile) -> Result<Option<Vec<u8>>> + Sync,
        job: impl FnOnce(Rereading) -> Result<T>,
    ) -> Result<T> {
        let (fields, kind) = (&self.settings()?.fields, self.kind()?);
        let unfit = |path: &str, why: &str| {
            let cause = format!("`{path}` does not hold the cases of this release: {why}");
            self.invalid_in(TREE, cause).into()
        };
        let bytes = |path: &str, file: &StoredFile| match file.size > MAX_FILE_BYTES {
            true => Err(unfit(path, "it is too large for a file of rows")),
            false => bytes(path, file),
        };
        let makes_ids = !fields.id_from.is_empty() && !files.row_files.is_empty();
        let kept = if makes_ids { self.side()?.kept_ids() } else { KeptIds::new() };
        let reader = &RowReader::new(fields, &*kind).without_lints().keeping(kept);
        job(Rereading { fields, reader, cases, tree: &files.tree, bytes: &bytes, unfit: &unfit })
    }
}

/// The refusal of a redaction that cannot read the file of rows at `path`.
pub(super) fn rows_unseen(path: &str) -> Error {
    let cause = format!("only Git LFS holds `{path}`, which may have a row to redact");
    FILE_UNSEEN.finding(cause, "run `git lfs fetch --all`").unable()
}
