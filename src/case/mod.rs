//! A case, its ID, its canonical line and its digest. Nothing here touches a file.

mod binary;
mod canonical;
mod digest;
pub mod dotted;
pub mod hidden;
mod id;
pub mod json;
pub mod line;
mod number;
pub mod rules;
mod twin;
mod value;

pub use binary::Binary;
pub use canonical::quoted;
pub use digest::{Digest, Hasher, Labelled};
pub use id::{CaseId, fold};
pub use twin::twin_keys;
pub use value::{Member, Node, ScalarKind, Value, key_order};

use std::sync::Arc;

use crate::{Place, parallel};

/// Lists and mappings nest this deep at most.
pub const MAX_DEPTH: usize = 128;

/// The most bytes in a case, as written and as a canonical line. Below the size of a shard.
pub const MAX_CASE_BYTES: usize = 32_000_000;

/// A case as it is released.
#[derive(Debug, Clone)]
pub struct Case {
    pub id: CaseId,
    /// Canonical JSON, without a line end.
    pub line: Arc<str>,
    /// Where it was read.
    pub place: Place,
}

impl Case {
    pub fn digest(&self) -> Digest {
        Digest::of(self.line.as_bytes())
    }
}

/// The digest of a release that holds `cases`, which are sorted by ID: `cat cases*.jsonl | sha256sum`.
pub fn set_digest(cases: &[Case]) -> Digest {
    // The lines lie all over memory. One core gathers the next megabyte while the other hashes.
    let mut rest = cases.iter();
    let mut gather = |bytes: &mut Vec<u8>| {
        bytes.clear();
        while bytes.len() < 1_000_000
            && let Some(case) = rest.next()
        {
            bytes.extend_from_slice(case.line.as_bytes());
            bytes.push(b'\n');
        }
    };
    let (mut hasher, mut ready, mut next) = (Hasher::default(), Vec::new(), Vec::new());
    gather(&mut ready);
    while !ready.is_empty() {
        parallel::join(|| hasher.update(&ready), || gather(&mut next));
        std::mem::swap(&mut ready, &mut next);
    }
    hasher.finish()
}

/// The case with this ID among `cases`, which are sorted by ID.
pub fn find<'a>(cases: &'a [Case], id: &CaseId) -> Option<&'a Case> {
    cases.binary_search_by(|case| case.id.cmp(id)).ok().map(|at| &cases[at])
}
