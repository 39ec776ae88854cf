//! The content that Git LFS has fetched into a repository. Nothing here downloads.

use std::fs::File;
use std::io::Seek;

use super::Repo;
use crate::case::Hasher;
use crate::source::{Reader, StoredFile};
use crate::{IoContext, Result};

impl Repo {
    /// The bytes behind a pointer, if they are here and have its digest.
    pub fn lfs_content(&self, file: &StoredFile) -> Result<Option<Reader<'static>>> {
        let setting = self.lfs_storage.get_or_init(|| self.config("lfs.storage")).clone()?;
        let storage = self.common_dir.join(setting.last().map_or("lfs", String::as_str));
        let Ok(mut input) = File::open(storage.join(object_path(file))) else {
            return Ok(None);
        };
        let mut hasher = Hasher::default();
        let hashed = std::io::copy(&mut input, &mut hasher).and_then(|_| input.rewind());
        hashed.doing(format_args!("read the Git LFS object {}", file.sha256))?;
        Ok((hasher.finish() == file.sha256).then(|| Box::new(input) as Reader))
    }
}

/// Where Git LFS keeps a file, in its folder.
pub(super) fn object_path(file: &StoredFile) -> String {
    let hex = file.sha256.to_string();
    format!("objects/{}/{}/{hex}", &hex[..2], &hex[2..4])
}
