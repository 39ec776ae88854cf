//! What hashing a suite's lines gives, kept so that no job does it twice.

use std::sync::OnceLock;

use super::Suite;
use crate::case::{self, Case, Digest};
use crate::parallel;

/// It belongs to one list of cases, and may be shared by suites that have that very list.
#[derive(Debug, Default)]
pub struct Digests {
    lines: OnceLock<Vec<Digest>>,
    all: OnceLock<Digest>,
    /// The files that the cases are stored in, by name.
    pub shards: OnceLock<Vec<(String, Digest)>>,
}

impl Digests {
    /// For cases whose lines are known to have these digests.
    pub fn of_lines(lines: Vec<Digest>) -> Self {
        Self { lines: lines.into(), ..Self::default() }
    }
}

/// As `get_or_init`, for work on the thread pool, during which no thread may wait for the cell.
fn kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}

impl Suite {
    /// The digest of each case.
    pub fn case_digests(&self) -> &[Digest] {
        let digests = kept(&self.digests.lines, || parallel::map(&self.cases, Case::digest));
        assert_eq!(digests.len(), self.cases.len(), "a suite's cases do not change once hashed");
        digests
    }

    /// The digest that a release of it has.
    pub fn digest(&self) -> Digest {
        *kept(&self.digests.all, || case::set_digest(&self.cases))
    }
}
