//! The bytes behind the binary values of a release's rows.

use std::collections::BTreeSet;

use super::Release;
use super::rules::FILE_UNSEEN;
use crate::Result;
use crate::case::{Binary, Case, Digest};
use crate::change::Side;

impl Release<'_> {
    /// Visits each binary value of its `cases` once, and returns whether they have any. `side` is
    /// its own. Without a Parquet file, a value of that form is plain data.
    pub fn each_binary_value(
        &self,
        side: &Side,
        cases: &[Case],
        visit: impl FnMut(Digest, &[u8]) -> Result<()>,
    ) -> Result<bool> {
        if side.parquet_files()?.next().is_none() {
            return Ok(false);
        }
        let values = cases.iter().flat_map(|case| Binary::all_in(&case.line));
        let wanted = BTreeSet::from_iter(values.map(|it| it.sha256));
        if wanted.is_empty() {
            return Ok(false);
        }
        if let Some(path) = side.parquet_files()?.find(|it| self.entry.removed().tree.contains(*it))
        {
            return Err(self.is_gone(&format!("`{path}`, with other rows' binary values,")).into());
        }
        let Some(lacking) = side.binary_values(wanted, |_| true, visit)?.pop_first() else {
            return Ok(true);
        };
        let cause = format!("a row has the binary value {lacking}, and no Parquet file holds it");
        let help = "keep that row in a Parquet file with its bytes, and release again";
        Err(FILE_UNSEEN.finding(cause, help).unable())
    }
}
