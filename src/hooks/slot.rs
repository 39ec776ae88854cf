//! Where one hook's files stand, and moving another hook out of our script's way.
//!
//! A hook may act on its own name, read its own text, or load what stands beside it. So it is not
//! renamed, but moved to a sister folder in which links stand for all its neighbours.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::managers::Manager;
use super::other_hook::OtherHook;
use super::{Hook, exists, is_executable, is_foreign, is_ours};

pub(super) struct Slot {
    /// What git runs.
    pub entry: PathBuf,
    /// Where our script goes: at `entry`, unless what stands there runs others with the hook's own
    /// input. The pre-commit program runs `NAME.legacy`, and Gitea all of `NAME.d/`.
    pub script: PathBuf,
    /// Where a hook that was in our script's place is kept.
    pub chained: PathBuf,
    /// Where an earlier install may have kept it, under another name, which can switch it off.
    pub renamed: PathBuf,
    pub manager: Option<Manager>,
}

impl Slot {
    pub fn of(dir: &Path, hook: Hook) -> Self {
        let entry = dir.join(hook.name());
        let (manager, folder) = (Manager::of(&entry), entry.with_extension("d"));
        let renamed = entry.with_extension("chained");
        let other = OtherHook::at(if is_ours(&entry) { &renamed } else { &entry });
        let script = if manager == Some(Manager::PreCommit) {
            entry.with_extension("legacy")
        } else if folder.is_dir() && other.is_some_and(|other| other.runs_folder()) {
            folder.join("caselock")
        } else {
            entry.clone()
        };
        let chained = dir.with_added_extension("chained").join(hook.name());
        Self { entry, script, chained, renamed, manager }
    }

    /// Where our script stands, if anywhere.
    pub fn ours(&self) -> Option<&PathBuf> {
        [&self.entry, &self.script].into_iter().find(|path| is_ours(path))
    }

    /// Puts the hook that our script is to call, if any, in the sister folder too. It stays where
    /// it is, so that some hook runs until our script takes its place.
    pub fn keep_other(&self) -> io::Result<()> {
        let other = if is_ours(&self.script) { &self.renamed } else { &self.script };
        if !is_foreign(other) || exists(&self.chained) {
            return Ok(());
        }
        let (dir, sister) = (folder_of(&self.entry), folder_of(&self.chained));
        fs::create_dir_all(sister)?;
        // The script adds links too, but whoever pushes may not be allowed to.
        #[cfg(unix)]
        for neighbour in fs::read_dir(dir)? {
            let name = neighbour?.file_name();
            let is_hook = Hook::VARIANTS.iter().any(|it| name == it.name());
            if !is_hook && !exists(&sister.join(&name)) {
                std::os::unix::fs::symlink(self.way_back().join(&name), sister.join(name))?;
            }
        }
        #[cfg(unix)]
        if let Ok(target) = fs::read_link(other) {
            return std::os::unix::fs::symlink(target, &self.chained);
        }
        // Linux may refuse a link to another user's file.
        fs::hard_link(other, &self.chained).or_else(|_| fs::copy(other, &self.chained).map(drop))
    }

    /// Whether the sister folder has this very hook, as after an install that was cut short.
    pub fn has_kept(&self, hook: &Path) -> bool {
        let content = |path: &Path| match fs::read_link(path) {
            Ok(target) => (Some(target), None),
            Err(_) => (None, fs::read(path).ok()),
        };
        content(hook) != (None, None)
            && content(hook) == content(&self.chained)
            && is_executable(hook) == is_executable(&self.chained)
    }

    /// Leaves no hook under another name: it is in the sister folder by now, or goes back.
    pub fn settle_renamed(&self) -> io::Result<()> {
        if self.has_kept(&self.renamed) {
            fs::remove_file(&self.renamed)
        } else if is_foreign(&self.renamed) && !is_foreign(&self.chained) {
            self.vacate()
        } else {
            Ok(())
        }
    }

    /// Removes our script, and puts back the hook that it had replaced.
    pub fn vacate(&self) -> io::Result<()> {
        let Some(place) = self.ours() else { return Ok(()) };
        match [&self.chained, &self.renamed].into_iter().find(|it| exists(it)) {
            Some(kept) => fs::rename(kept, place),
            None => fs::remove_file(place),
        }
    }

    /// Removes the sister folder, unless it holds more than the links that were made for it.
    pub fn remove_links(&self) -> io::Result<()> {
        let (sister, start) = (folder_of(&self.chained), self.way_back());
        let is_link = |file: &fs::DirEntry| {
            fs::read_link(file.path()).is_ok_and(|target| target == start.join(file.file_name()))
        };
        match fs::read_dir(sister).map(|files| files.flatten().all(|file| is_link(&file))) {
            Ok(true) => fs::remove_dir_all(sister),
            _ => Ok(()),
        }
    }

    /// From the sister folder to that of the hooks.
    fn way_back(&self) -> PathBuf {
        Path::new("..").join(folder_of(&self.entry).file_name().unwrap_or_default())
    }

    /// Another hook that is a link to the one in our script's place, and would become ours.
    pub fn linked_hook(&self) -> Option<PathBuf> {
        let mut neighbours =
            fs::read_dir(folder_of(&self.entry)).ok()?.flatten().map(|it| it.path());
        neighbours.find(|path| {
            fs::read_link(path).is_ok_and(|target| path.with_file_name(target) == self.script)
        })
    }
}

fn folder_of(hook: &Path) -> &Path {
    hook.parent().expect("a hook is in a folder")
}
