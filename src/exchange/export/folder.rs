//! Writing an export: whole or not at all, and never over a file that is there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{Doing, Error, Result};

/// A folder that is being filled. Dropped before [`Folder::finish`], it takes its files back.
pub struct Folder {
    path: PathBuf,
    written: Vec<String>,
}

impl Folder {
    /// `path` must be new or empty.
    pub fn create(path: &Path) -> Result<Self> {
        let is_taken = match fs::read_dir(path) {
            Ok(mut entries) => entries.next().is_some(),
            Err(error) => error.kind() == ErrorKind::NotADirectory,
        };
        if is_taken {
            let cause = format!("{} exists, and is not an empty folder", path.display());
            return Err(Error::usage(cause, "give `--out` a new folder"));
        }
        fs::create_dir_all(path).doing(format_args!("create {}", path.display()))?;
        Ok(Self { path: path.to_owned(), written: Vec::new() })
    }

    /// Closes the folder to other users and to git, and so what other tools write into it too.
    pub fn private(mut self) -> Result<Self> {
        #[cfg(unix)]
        fs::set_permissions(&self.path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .doing(format_args!("make {} private", self.path.display()))?;
        self.add(".gitignore", "*\n")?;
        Ok(self)
    }

    pub fn add(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        write_new(&self.path.join(name), content.as_ref())?;
        self.written.push(name.to_owned());
        Ok(())
    }

    /// Keeps the files, and returns their names.
    pub fn finish(mut self) -> Vec<String> {
        std::mem::take(&mut self.written)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        for name in &self.written {
            // The failure that brought us here is the one to report.
            _ = fs::remove_file(self.path.join(name));
        }
    }
}

/// Writes a file that does not exist yet.
pub fn write_new(path: &Path, content: &[u8]) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        let cause = format!("{} already exists", path.display());
        return Err(Error::usage(cause, "give `--out` a new name"));
    }
    let write = || -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        File::create_new(path)?.write_all(content).inspect_err(|_| _ = fs::remove_file(path))
    };
    write().doing(format_args!("write {}", path.display()))
}
