//! The SHA-256 of each blob that the pre-commit hook has hashed, by its object ID.
//!
//! The cache has records of one length, sorted: the object ID, the SHA-256, the size in eight bytes,
//! and a byte that says whether it is behind a Git LFS pointer. Nothing that is signed rests on it.

use std::collections::BTreeMap;

use super::TreeFiles;
use crate::Result;
use crate::case::Digest;
use crate::disk::CacheFile;
use crate::source::{EntryKind, StoredFile};

const DIGEST_BYTES: usize = 32;
/// Those of a record, less its object ID.
const VALUE_BYTES: usize = DIGEST_BYTES + 8 + 1;

impl TreeFiles<'_> {
    /// What its [`digests`](Self::digests) know of each of these files.
    pub(super) fn remembered(&self, paths: &[&str]) -> Vec<Option<StoredFile>> {
        let bytes = self.digests.and_then(CacheFile::read).unwrap_or_default();
        if bytes.is_empty() {
            return vec![None; paths.len()];
        }
        let id_bytes = self.root.as_bytes().len();
        let records = Vec::from_iter(bytes.chunks_exact(id_bytes + VALUE_BYTES));
        let remembered = |path: &&str| {
            let entry = self.entry(path).ok()??;
            let at = records.binary_search_by(|it| it[..id_bytes].cmp(entry.id.as_bytes())).ok()?;
            let (sha256, rest) = records[at][id_bytes..].split_first_chunk::<DIGEST_BYTES>()?;
            let (size, lfs) = rest.split_first_chunk()?;
            Some(StoredFile {
                sha256: Digest::from(*sha256),
                size: u64::from_le_bytes(*size),
                executable: entry.kind == EntryKind::Executable,
                lfs: lfs == [1],
            })
        };
        crate::parallel::map(paths, remembered)
    }

    /// Keeps these of its files in `cache`, in the place of all others.
    pub fn remember(&self, tree: &BTreeMap<String, StoredFile>, cache: &CacheFile) -> Result<()> {
        let mut records = Vec::with_capacity(tree.len());
        for (path, StoredFile { sha256, size, lfs, .. }) in tree {
            let Some(entry) = self.entry(path)? else { continue };
            let (size, lfs) = (size.to_le_bytes(), [u8::from(*lfs)]);
            records.push([entry.id.as_bytes(), sha256.bytes(), &size, &lfs].concat());
        }
        records.sort_unstable();
        cache.write(&records.concat());
        Ok(())
    }
}
