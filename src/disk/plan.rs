//! The renames of an update, which can be resumed from any point.
//!
//! ```text
//! .caselock-write/.gitignore
//! .caselock-write/plan.json
//! .caselock-write/files/0      what step 0 puts in place, until it has
//! .caselock-write/files/0.old  what step 0 replaced or removed
//! ```

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::update::{STAGING_DIR, unless_absent};
use super::{Access, Existing, IGNORE_FILE};
use crate::case::{Digest, Hasher};
use crate::{Error, IoContext, Result};

const PLAN_FILE: &str = "plan.json";
const FILES_DIR: &str = "files";

#[derive(Serialize, Deserialize)]
pub(super) struct WritePlan {
    #[serde(skip)]
    pub root: PathBuf,
    /// When the staging folder was made. Git does not keep that, so a plan that somebody has
    /// committed is never carried out in a clone.
    made: Option<SystemTime>,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    path: PathBuf,
    action: Action,
    /// The file that was there, by which a later edit is told.
    before: Option<Digest>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Action {
    Put,
    Remove,
}

impl WritePlan {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), made: None, steps: Vec::new() }
    }

    /// The plan that an interrupted update of `root` had saved.
    pub fn read(root: &Path) -> Option<Self> {
        let json = fs::read(root.join(STAGING_DIR).join(PLAN_FILE)).ok()?;
        let plan = Self { root: root.to_owned(), ..serde_json::from_slice(&json).ok()? };
        let stays_inside =
            |step: &Step| step.path.components().all(|part| matches!(part, Component::Normal(_)));
        let is_ours = plan.made? == plan.staging_time().ok()?;
        (is_ours && plan.steps.iter().all(stays_inside)).then_some(plan)
    }

    pub fn staging(&self) -> PathBuf {
        self.root.join(STAGING_DIR)
    }

    fn staging_time(&self) -> io::Result<SystemTime> {
        self.staging().join(IGNORE_FILE).symlink_metadata()?.modified()
    }

    fn staged(&self, n: usize) -> PathBuf {
        self.staging().join(FILES_DIR).join(n.to_string())
    }

    /// Makes the staging folder.
    pub fn prepare(&mut self) -> io::Result<()> {
        fs::create_dir_all(self.staging().join(FILES_DIR))?;
        super::hide_from_git(&self.staging())?;
        self.made = Some(self.staging_time()?);
        Ok(())
    }

    /// Adds a step, and returns where its content is staged.
    pub fn add(&mut self, path: &Path, action: Action) -> io::Result<PathBuf> {
        let before = file_digest(&self.root.join(path))?;
        self.steps.push(Step { path: path.to_owned(), action, before });
        Ok(self.staged(self.steps.len() - 1))
    }

    /// A file that replaces another gets its permissions, and reaches the disk first, so that a
    /// power cut costs no older work. To flush each new file too would slow a large import.
    pub fn save(&self) -> io::Result<()> {
        for (n, step) in self.steps.iter().enumerate() {
            if step.action == Action::Put && step.before.is_some() {
                let staged = File::options().append(true).open(self.staged(n))?;
                staged.set_permissions(self.root.join(&step.path).metadata()?.permissions())?;
                staged.sync_all()?;
            }
        }
        let json = serde_json::to_vec(self)?;
        let path = self.staging().join(PLAN_FILE);
        super::write(&path, Access::Usual, Existing::Replace, |out| out.write_all(&json))
    }

    /// Takes every step. If one fails, it takes those before it back. If that fails too, the staging
    /// folder holds the only copy of what they replaced, and stays.
    pub fn apply(&self) -> Result<()> {
        let mut result = Ok(());
        for n in 0..self.steps.len() {
            result = self.take(n);
            let Err(error) = &result else { continue };
            if let Err(stuck) = (0..=n).rev().try_for_each(|done| self.take_back(done)) {
                let cause = &error.findings()[0].cause;
                let cause = format!("{cause}, nor take back the changes before that: {stuck}");
                let help = format!(
                    "mend that, and the next command finishes them; the files that were replaced are in {STAGING_DIR}/{FILES_DIR}"
                );
                return Err(Error::usage(cause, help));
            }
            break;
        }
        // The next update removes what cannot be removed now.
        _ = self.clear();
        result
    }

    /// Takes the steps that are left, and overwrites no edit that was made since.
    pub fn resume(&self) -> Result<()> {
        for (n, step) in self.steps.iter().enumerate() {
            if step.action == Action::Put && !self.staged(n).exists() {
                continue;
            }
            let path = step.path.display();
            let now =
                file_digest(&self.root.join(&step.path)).doing(format_args!("read {path}"))?;
            match step.action {
                Action::Remove if now.is_none() || now != step.before => {}
                Action::Put if now.is_some() && now != step.before => {
                    return Err(Error::usage(
                        format!(
                            "an interrupted command has yet to write {path}, which was edited since"
                        ),
                        format!(
                            "compare it with {STAGING_DIR}/{FILES_DIR}/{n}, and delete the one that you do not want"
                        ),
                    ));
                }
                _ => self.take(n)?,
            }
        }
        Ok(())
    }

    fn take(&self, n: usize) -> Result<()> {
        let Step { path, action, .. } = &self.steps[n];
        let (target, staged) = (self.root.join(path), self.staged(n));
        let old = staged.with_extension("old");
        if *action == Action::Remove {
            return fs::rename(&target, old).doing(format_args!("remove {}", path.display()));
        }
        let put = || {
            fs::create_dir_all(target.parent().unwrap_or(&self.root))?;
            // With a link as the spare copy, a reader never finds the file absent.
            let is_kept = target.is_file() && fs::hard_link(&target, &old).is_ok();
            if !is_kept && target.is_dir() == staged.is_dir() {
                unless_absent(fs::rename(&target, &old))?;
            }
            fs::rename(&staged, &target)
        };
        put().doing(format_args!("write {}", path.display()))
    }

    fn take_back(&self, n: usize) -> io::Result<()> {
        let (target, staged) = (self.root.join(&self.steps[n].path), self.staged(n));
        if self.steps[n].action == Action::Put && !staged.exists() {
            unless_absent(fs::rename(&target, &staged))?;
        }
        let old = staged.with_extension("old");
        if old.symlink_metadata().is_ok() { fs::rename(old, target) } else { Ok(()) }
    }

    /// Removes the staging folder: the plan first, and last what hides the rest from git.
    pub fn clear(&self) -> io::Result<()> {
        let staging = self.staging();
        if !staging.symlink_metadata()?.is_dir() {
            return fs::remove_file(staging);
        }
        unless_absent(fs::remove_file(staging.join(PLAN_FILE)))?;
        unless_absent(fs::remove_dir_all(staging.join(FILES_DIR)))?;
        fs::remove_dir_all(staging)
    }
}

/// `None` unless `path` is a regular file.
fn file_digest(path: &Path) -> io::Result<Option<Digest>> {
    if !path.symlink_metadata().is_ok_and(|there| there.is_file()) {
        return Ok(None);
    }
    let mut hasher = Hasher::default();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(Some(hasher.finish()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::disk::FileUpdate;

    /// An update that replaces `a`, adds `new/b` and removes `c`, killed after `done` steps.
    fn interrupted(done: usize) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for name in ["a", "c"] {
            fs::write(root.path().join(name), "old").unwrap();
        }
        let mut plan = WritePlan::new(root.path());
        plan.prepare().unwrap();
        for name in ["a", "new/b"] {
            fs::write(plan.add(Path::new(name), Action::Put).unwrap(), "new").unwrap();
        }
        plan.add(Path::new("c"), Action::Remove).unwrap();
        plan.save().unwrap();
        (0..done).for_each(|n| plan.take(n).unwrap());
        root
    }

    /// The three files, with `-` for one that is absent.
    fn state(root: &Path) -> String {
        assert!(!root.join(STAGING_DIR).exists());
        let read = |name| fs::read_to_string(root.join(name)).unwrap_or("-".into());
        ["a", "new/b", "c"].map(read).join(" ")
    }

    #[test]
    fn the_next_command_finishes_from_any_step() {
        for done in 0..=3 {
            let root = interrupted(done);
            FileUpdate::recover(root.path()).unwrap();
            assert_eq!(state(root.path()), "new new -");
        }
    }

    #[test]
    fn an_edit_since_the_interruption_is_kept() {
        let root = interrupted(0);
        for name in ["a", "c"] {
            fs::write(root.path().join(name), "edited").unwrap();
        }
        let refusal = FileUpdate::recover(root.path()).unwrap_err();
        assert!(refusal.findings()[0].help.contains(".caselock-write/files/0"));
        fs::remove_file(root.path().join(".caselock-write/files/0")).unwrap();
        FileUpdate::recover(root.path()).unwrap();
        assert_eq!(state(root.path()), "edited new edited");
    }

    #[test]
    fn a_plan_that_came_with_a_clone_is_not_carried_out() {
        let root = interrupted(0);
        let marker = File::create(root.path().join(STAGING_DIR).join(IGNORE_FILE)).unwrap();
        marker.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        FileUpdate::recover(root.path()).unwrap();
        assert_eq!(state(root.path()), "old - old");
    }

    #[test]
    fn what_cannot_be_taken_back_is_kept_for_the_next_command() {
        let root = interrupted(3);
        let read = |path| fs::read_to_string(root.path().join(path)).unwrap();
        let mut update = FileUpdate::begin(root.path()).unwrap();
        // The folder `a` will be in the way of the file `a`.
        update.remove("a").unwrap();
        update.write("a/b", "newer").unwrap();
        update.write("a/b/below-a-file", "").unwrap();
        assert!(update.commit().unwrap_err().findings()[0].help.contains(STAGING_DIR));
        FileUpdate::recover(root.path()).unwrap_err();
        assert_eq!(read(".caselock-write/files/0.old"), "new");

        fs::remove_file(root.path().join(".caselock-write/files/2")).unwrap();
        FileUpdate::recover(root.path()).unwrap();
        assert_eq!(read("a/b"), "newer");
    }

    #[test]
    fn a_step_that_fails_takes_the_others_back() {
        let root = interrupted(3);
        let mut update = FileUpdate::begin(root.path()).unwrap();
        update.write("a", "newer").unwrap();
        update.remove("new/b").unwrap();
        update.write("c", "newer").unwrap();
        update.write("a/below-a-file", "").unwrap();
        update.commit().unwrap_err();
        assert_eq!(state(root.path()), "new new -");
    }
}
