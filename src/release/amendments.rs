//! Holds working cases, and a release that is new, to [`check_renumbering`].

use super::{Release, Releases};
use crate::change::{Index, check_renumbering};
use crate::suite::Suite;
use crate::trust::MANIFEST_FILE;
use crate::{Finding, Result};

impl Releases<'_> {
    /// Judges the amendments that a release of `suite` would make next.
    pub fn check_amendments(&self, suite: &Suite) -> Result<()> {
        let Some(last) = self.all().next_back() else { return Ok(()) };
        last.check_amendments(&*self.index()?, suite).map(drop)
    }
}

impl Release<'_> {
    /// As [`check_renumbering`], for the amendments of `suite` since this release, which has `index`.
    pub fn check_amendments(self, index: &Index, suite: &Suite) -> Result<bool> {
        let amended = Vec::from_iter(index.pending(suite).map(|(id, _)| id));
        Ok(!amended.is_empty() && check_renumbering(&self.side_with(&index.0)?, suite, &amended)?)
    }

    /// Judges the amendments that this release makes to `history`. `suite` is this release.
    pub(super) fn check_own_amendments(&self, suite: &Suite, history: &Releases) -> Result<()> {
        let file = Some(self.path(MANIFEST_FILE).into());
        let here = |finding| Finding { file: file.clone(), line: None, ..finding };
        history.check_amendments(suite).map_err(|error| error.map(here))
    }
}
