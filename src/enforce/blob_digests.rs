//! The SHA-256 of each blob that the pre-commit hook has hashed, by its object ID.
//!
//! The file is a checksum of the rest, and then records of one length, sorted: the object ID, the
//! SHA-256, the size in eight bytes, and a byte that says whether it is behind a Git LFS pointer.
//! Nothing that is signed rests on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::case::Digest;
use crate::git::TreeFiles;
use crate::source::{EntryKind, Files, StoredFile};
use crate::{IoContext, Result, parallel};

const DIGEST_BYTES: usize = 32;
/// Those of a record, less its object ID.
const VALUE_BYTES: usize = DIGEST_BYTES + 8 + 1;

pub(super) struct BlobDigests(pub PathBuf);

impl BlobDigests {
    /// As [`Files::stored`], reading only the blobs that are not remembered.
    pub fn stored(&self, files: &TreeFiles, paths: &[&str]) -> Result<Vec<StoredFile>> {
        let bytes = fs::read(&self.0).unwrap_or_default();
        let whole =
            bytes.split_first_chunk().filter(|(sum, rest)| *sum == Digest::of(rest).bytes());
        let id_bytes = files.root.as_bytes().len();
        let records = whole.map_or(&[][..], |(_, records)| records);
        let records = Vec::from_iter(records.chunks_exact(id_bytes + VALUE_BYTES));
        let remembered = |path: &str| {
            let entry = files.entry(path).ok()??;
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
        let stored =
            |path: &&str| remembered(path).map_or_else(|| Ok(files.stored(&[path])?[0]), Ok);
        parallel::try_map(paths, stored)
    }

    /// Remembers these files of `files`, in the place of all others.
    pub fn write(&self, files: &TreeFiles, tree: &BTreeMap<String, StoredFile>) -> Result<()> {
        let mut records = Vec::with_capacity(tree.len());
        for (path, StoredFile { sha256, size, lfs, .. }) in tree {
            let Some(entry) = files.entry(path)? else { continue };
            let (size, lfs) = (size.to_le_bytes(), [u8::from(*lfs)]);
            records.push([entry.id.as_bytes(), sha256.bytes(), &size, &lfs].concat());
        }
        records.sort_unstable();
        let records = records.concat();
        fs::write(&self.0, [Digest::of(&records).bytes(), &records[..]].concat())
            .doing("write the cache")
    }
}
