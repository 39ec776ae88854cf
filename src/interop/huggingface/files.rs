//! The rows of a dataset repository, and the files that they rest on.

use std::io::{BufWriter, Write};

use crate::case::{Case, Digest, Hasher};
use crate::change::Side;
use crate::project::out_folder::Folder;
use crate::release::Release;
use crate::release::rules::FILE_UNSEEN;
use crate::release::store::restored_path;
use crate::suite::name_files;
use crate::{IoContext, Result};

/// Holds each binary value of the rows, named by its SHA-256.
pub(super) const BINARY_DIR: &str = "binary";

/// Writes the file `name`, and returns its digest. Each row names all of its shared files, so only
/// one is in memory at a time.
pub(super) fn write_rows(
    folder: &mut Folder,
    name: &str,
    side: &Side,
    cases: &[&Case],
) -> Result<Digest> {
    let (mut out, mut hasher) = (BufWriter::new(folder.opener(name, false)?()?), Hasher::default());
    for &case in cases {
        let mut row = [case.clone()];
        name_files(&mut row, &side.settings.fields, side.case_files()?, &restored_path(""))?;
        for piece in [row[0].line.as_bytes(), b"\n"] {
            hasher.update(piece);
            out.write_all(piece).doing(format_args!("write {name}"))?;
        }
    }
    out.flush().doing(format_args!("write {name}"))?;
    Ok(hasher.finish())
}

/// Writes each file as `get` restores it.
pub(super) fn write_tree(folder: &mut Folder, release: &Release) -> Result<()> {
    for (path, file) in &release.tree()? {
        let open = folder.opener(&restored_path(path), file.executable)?;
        release.copy_stored(path, file, open)?.ok_or_else(|| {
            let cause = format!("only Git LFS holds `{path}`, and has not fetched it");
            FILE_UNSEEN.finding(cause, "run `git lfs fetch --all`, and export again").unable()
        })?;
    }
    Ok(())
}
