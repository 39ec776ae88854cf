//! The files that a new suite starts with.

use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{CASES_DIR, CONFIG_FILE, ConfigFile};
use crate::disk::FileUpdate;
use crate::source::clutter_ignore_file;
use crate::{IoContext, Result};

/// Writes a suite into `root`, with its kind's example cases if `starter` is set. A file that is
/// there already stays as it is. Returns the paths that were written.
pub fn write(root: &Path, settings: &ConfigFile, starter: bool) -> Result<Vec<String>> {
    let config = serde_yaml::to_string(settings).doing("write the settings")?;
    fs::create_dir_all(root.join(CASES_DIR)).doing("make the folder `cases`")?;
    write_with(root, config, (settings.kind.scaffold)(starter))
}

/// Writes `config` and `more` files into `root`, as [`write`] does, and makes no `cases/`.
pub fn write_with(root: &Path, config: String, more: Vec<(String, String)>) -> Result<Vec<String>> {
    let mut files =
        vec![(CONFIG_FILE.to_owned(), config), (".gitignore".to_owned(), clutter_ignore_file())];
    files.extend(more);
    let mut update = FileUpdate::begin(root)?;
    files.retain(|(name, _)| root.join(name).symlink_metadata().is_err());
    files.iter().try_for_each(|(name, text)| update.write(name, text))?;
    update.commit()?;
    Ok(files.into_iter().map(|(name, _)| name).collect())
}

/// A suite's name, made from that of its folder.
pub fn name_for(root: &Path) -> String {
    let folder = root.file_name().unwrap_or_default().to_string_lossy();
    let folder: String = folder.nfd().filter(|&c| !is_combining_mark(c)).collect();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if super::Config::is_valid_name(&name) { name } else { "suite".to_owned() }
}
