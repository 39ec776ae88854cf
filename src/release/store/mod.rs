//! The files that releases keep for their cases: each once, as `releases/files/<2 hex>/<62 hex>`.
//!
//! Bytes that only Git LFS holds are signed by digest, and are not there. A folder that `get` wrote
//! has no store: its one release's files stand at their own paths, under `tree/`.

mod verify;

use std::collections::BTreeSet;
use std::io::{self, Read, Write};

pub(crate) use verify::first_of;
pub use verify::{FileCount, ListedFiles};

use super::rules::{FILE_CHANGED, FILE_EXTRA, FILE_MISSING, FILE_UNSEEN};
use super::{Release, Transaction};
use crate::case::{Digest, Hasher};
use crate::source::{Disk, Files, Reader};
use crate::suite::case_files::StoredFile;
use crate::trust::VerifiedEntry;
use crate::{Finding, IoContext, Result, progress};

pub const STORE_DIR: &str = "releases/files";
pub const TREE_DIR: &str = "tree";

/// Where the store keeps the file with this digest.
pub fn path_of(digest: Digest) -> String {
    let hex = digest.to_string();
    format!("{STORE_DIR}/{}/{}", &hex[..2], &hex[2..])
}

/// The digest that `path` stands for, if it is spelt exactly as [`path_of`] spells it.
pub fn digest_at(path: &str) -> Option<Digest> {
    let digest = path.strip_prefix(STORE_DIR)?.replace('/', "").parse().ok()?;
    (path_of(digest) == path).then_some(digest)
}

/// Where a folder that `get` wrote has the file with this path in the suite.
pub fn restored_path(path: &str) -> String {
    format!("{TREE_DIR}/{path}")
}

/// Where the file that a release has at `path` may stand: in the store, in a fetched folder's tree,
/// or, if only Git LFS holds it, among the working files.
fn places_of(path: &str, file: &StoredFile) -> Vec<String> {
    let mut places = vec![path_of(file.sha256), restored_path(path)];
    places.extend(file.lfs.then(|| path.to_owned()));
    places
}

/// Copies `input` to `out`, and returns whether it had the size and digest of `file`.
pub fn copy_checked(input: impl Read, file: &StoredFile, mut out: impl Write) -> io::Result<bool> {
    let (mut input, mut hasher) = (input.take(file.size.saturating_add(1)), Hasher::default());
    let (mut block, mut size) = (vec![0; file.size.min(1 << 17) as usize + 1], 0);
    while let count @ 1.. = input.read(&mut block)? {
        hasher.update(&block[..count]);
        out.write_all(&block[..count])?;
        size += count as u64;
        progress::advance(count);
    }
    Ok(size == file.size && hasher.finish() == file.sha256)
}

/// Whether the file at `place` is `file`. `None` if there is none.
fn is_at(files: &dyn Files, place: &str, file: &StoredFile) -> Result<Option<bool>> {
    let Some(input) = files.open_any_size(place)? else { return Ok(None) };
    copy_checked(input, file, io::sink()).doing(format_args!("read {place}")).map(Some)
}

/// Copies `file` to `out` from the first of `places` that has its bytes, or else from Git LFS.
/// `new_out` gives an empty output for each try.
fn copy_from_any<W: Write>(
    files: &dyn Files,
    places: &[String],
    file: &StoredFile,
    new_out: impl Fn() -> Result<W>,
) -> Result<Option<W>> {
    let copy = |input: Option<Reader>| {
        let Some(input) = input else { return Ok(None) };
        let mut out = new_out()?;
        let is_it = copy_checked(input, file, &mut out);
        is_it.map(|is_it| is_it.then_some(out)).doing(format_args!("read the file {}", file.sha256))
    };
    for place in places {
        if files.size(place)? == Some(file.size)
            && let Some(out) = copy(files.open_any_size(place)?)?
        {
            return Ok(Some(out));
        }
    }
    if file.lfs { copy(files.lfs_content(file)?) } else { Ok(None) }
}

/// The checked bytes of `file`, which a tree has at `path`, from the first of these suites or
/// fetched folders that has them.
pub(super) fn bytes_in(
    stores: &[&dyn Files],
    path: &str,
    file: &StoredFile,
) -> Result<Option<Vec<u8>>> {
    let places = [path_of(file.sha256), restored_path(path), path.to_owned()];
    let copy =
        |files: &&dyn Files| copy_from_any(*files, &places, file, || Ok(Vec::new())).transpose();
    stores.iter().find_map(copy).transpose()
}

/// Those of `digests` that none of these entries needs in the store. The newest are read first, and
/// only until none is left.
pub fn unlisted(
    files: &dyn Files,
    entries: &[VerifiedEntry],
    mut digests: BTreeSet<Digest>,
) -> Result<BTreeSet<Digest>> {
    for release in entries.iter().rev().filter_map(|entry| Release::of(files, entry)) {
        if !digests.is_empty() {
            digests = &digests - &release.stored_digests()?;
        }
    }
    Ok(digests)
}

/// The digests that name the files in the store.
pub fn present(files: &dyn Files) -> Result<BTreeSet<Digest>> {
    Ok(files.walk(STORE_DIR)?.iter().filter_map(|entry| digest_at(&entry.path)).collect())
}

/// The finding for something in the store that no release needs there.
pub fn extra(path: &str) -> Finding {
    FILE_EXTRA.finding("no release lists this file", "remove it").in_file(path)
}

impl Release<'_> {
    /// The digests of those of its files that the store must have.
    pub fn stored_digests(&self) -> Result<BTreeSet<Digest>> {
        Ok(self.tree()?.into_values().filter(|file| !file.lfs).map(|file| file.sha256).collect())
    }

    /// The checked bytes of `file`, which its tree has at `path`. `None` if they are redacted, or
    /// if only Git LFS holds them and they are not at hand.
    pub fn stored_bytes(&self, path: &str, file: &StoredFile) -> Result<Option<Vec<u8>>> {
        if self.entry.removed().tree.contains(path) {
            return Ok(None);
        }
        self.copy_stored(path, file, || Ok(Vec::new()))
    }

    /// As [`Self::stored_bytes`], into what `new_out` gives. It gives an empty output each time.
    pub fn copy_stored<W: Write>(
        &self,
        path: &str,
        file: &StoredFile,
        new_out: impl Fn() -> Result<W>,
    ) -> Result<Option<W>> {
        let places = places_of(path, file);
        match copy_from_any(self.files, &places, file, new_out)? {
            None if !file.lfs => {
                let is_there = self.files.size(&places[0])?.is_some();
                Err(self.not_stored(path, is_there).in_file(&*places[0]).into())
            }
            bytes => Ok(bytes),
        }
    }

    /// Stages `file`, which its tree has at `path`, from the first of `copies` that has it, unless
    /// the store has it or need not. Returns false if it is lost.
    pub(super) fn restore_stored(
        &self,
        path: &str,
        file: &StoredFile,
        copies: &[&dyn Files],
        transaction: &Transaction,
    ) -> Result<bool> {
        let place = path_of(file.sha256);
        if file.lfs || self.files.size(&place)?.is_some() {
            return Ok(true);
        }
        let Some(bytes) = bytes_in(copies, path, file)? else { return Ok(false) };
        transaction.write(&place, &bytes).map(|()| true)
    }

    /// Where a program can open `file`, which its tree has at `path`. It is hashed there.
    pub fn place_on(&self, disk: &Disk, path: &str, file: &StoredFile) -> Result<String> {
        let mut changed = None;
        for place in places_of(path, file) {
            match is_at(disk, &place, file)? {
                Some(true) => return Ok(place),
                Some(false) => _ = changed.get_or_insert(place),
                None => {}
            }
        }
        if file.lfs {
            let cause = format!("only Git LFS holds `{path}` as {} has it", self.version());
            let help = "run `git lfs pull`, or fetch that release with `caselock get`";
            return Err(FILE_UNSEEN.finding(cause, help).unable());
        }
        if changed.is_none() && self.files.size(&path_of(file.sha256))?.is_some() {
            // A sparse checkout has no store, but its working file may still be the released one.
            if is_at(disk, path, file)? == Some(true) {
                return Ok(path.to_owned());
            }
            let cause = format!("this sparse checkout leaves out `{path}` of {}", self.version());
            let help = format!("run `git sparse-checkout add {STORE_DIR}`");
            return Err(FILE_UNSEEN.finding(cause, help).unable());
        }
        let finding = self.not_stored(path, changed.is_some());
        Err(finding.in_file(changed.unwrap_or_else(|| path_of(file.sha256))).into())
    }

    /// The finding for its file `path`, whose bytes are missing, or are there and wrong.
    pub fn not_stored(&self, path: &str, is_there: bool) -> Finding {
        if self.entry.removed().tree.contains(path) {
            return self.is_gone(&format!("`{path}`"));
        }
        let (rule, fault) = if is_there {
            (FILE_CHANGED, "is not as it was released")
        } else {
            (FILE_MISSING, "is missing")
        };
        let cause = format!("this file is `{path}` of the release {}, and {fault}", self.version());
        rule.finding(cause, "restore it from git")
    }
}
