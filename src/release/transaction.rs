//! A change to `releases/` that happens whole or not at all.
//!
//! 1. Files are written to a staging folder, and into git's object store.
//! 2. A journal names the tree that `releases/` is about to become.
//! 3. `git commit` runs on an index of its own. Its one ref update decides the outcome.
//! 4. The staged files are moved into place, and the user's index learns of them.
//!
//! Whoever next takes the lock and finds the staging folder asks HEAD whether step 3 happened,
//! and then repeats step 4 or removes the folder. A commit whose entry a hook changed is undone.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::UNDO_VARIABLE;
use super::rules::FILE_CHANGED;
use crate::case::Digest;
use crate::disk::unless_absent;
use crate::git::rules::GIT;
use crate::git::{LockedRepo, ObjectId, Repo};
use crate::parallel::lock;
use crate::text::json;
use crate::trust::{LOG_FILE, LogLine, RELEASES_DIR};
use crate::{IoContext, Result};

/// Carries `--checkpoint` to the hooks of the commit.
pub const CHECKPOINT_VARIABLE: &str = "CASELOCK_CHECKPOINT";

/// In the suite's folder, so that moving a file into place never crosses file systems.
const STAGE_DIR: &str = ".caselock-stage";

/// Is handed what `git commit` and its hooks printed.
pub type HookOutput = Box<dyn Fn(String) + Send + Sync>;

/// Is handed the tree that is about to be committed.
pub type Look = Box<dyn FnOnce(&Repo, ObjectId) + Send>;

pub struct Transaction<'a> {
    hook_output: HookOutput,
    repo: &'a Repo,
    pub locked: LockedRepo<'a>,
    stage: PathBuf,
    staged: Mutex<Staged>,
}

/// What the next commit is to have.
#[derive(Default)]
struct Staged {
    /// Each file's path in the suite, and its blob.
    written: Vec<(String, ObjectId)>,
    removed: Vec<String>,
    look: Option<Look>,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    /// The tree of `releases/` in the commit.
    tree: String,
    /// The commit's parent.
    head: String,
    /// A draft's folder that goes.
    drop: Option<String>,
    /// Files and folders to move into place, in order.
    install: Vec<String>,
    /// Files that go.
    #[serde(default)]
    remove: Vec<String>,
}

impl Journal {
    /// Marks the commit in git's reflog, which tells it from any that was made or pulled later.
    fn reflog_action(&self) -> String {
        format!("caselock {}", self.tree)
    }
}

impl<'a> Transaction<'a> {
    /// Waits for any other caselock in this work tree, and settles what a killed one left.
    pub fn begin(repo: &'a Repo, hook_output: HookOutput) -> Result<Self> {
        let (locked, stage) = (LockedRepo::wait_for(repo)?, repo.dir.join(STAGE_DIR));
        let transaction = Self { hook_output, repo, locked, stage, staged: Mutex::default() };
        transaction.settle().map(|()| transaction)
    }

    /// Whether the suite in `root` has a change that is under way, or was cut short.
    pub fn is_pending(root: &Path) -> bool {
        root.join(STAGE_DIR).exists()
    }

    /// Settles a change that was cut short. One that is under way, as when one of its hooks
    /// calls this, is left alone.
    pub fn recover(repo: &'a Repo) -> Result<()> {
        if LockedRepo::is_free(repo)? {
            Self::begin(repo, Box::new(drop)).map(drop)
        } else {
            Ok(())
        }
    }

    /// Stages a file at `path` in the suite.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.add(path, bytes, self.repo.write_blob(bytes)?)
    }

    /// Stages a file whose `content` git has already, as `blob`.
    pub fn add(&self, path: &str, mut content: impl Read, blob: ObjectId) -> Result<()> {
        let file = self.stage.join(path);
        let mut write = || {
            fs::create_dir_all(file.parent().unwrap_or(&self.stage))?;
            if self.staged().written.is_empty() {
                crate::disk::hide_from_git(&self.stage)?;
            }
            std::io::copy(&mut content, &mut fs::File::create(&file)?)
        };
        write().doing(format_args!("write {path}"))?;
        self.staged().written.push((path.to_owned(), blob));
        Ok(())
    }

    /// Stages the removal of the files at these paths in the suite.
    pub fn remove(&self, paths: impl IntoIterator<Item = String>) {
        self.staged().removed.extend(paths);
    }

    /// Lets `look` see the next commit before its hooks do.
    pub fn before_commit(&self, look: Look) {
        self.staged().look = Some(look);
    }

    fn staged(&self) -> MutexGuard<'_, Staged> {
        lock(&self.staged)
    }

    /// Commits the staged files on `head`, with the entry `added` and without the entry `dropped`.
    pub fn commit(
        &self,
        head: ObjectId,
        added: Option<&LogLine>,
        dropped: Option<&LogLine>,
        message: &str,
        checkpoints: &[Digest],
    ) -> Result<()> {
        let (index, drop) = (self.stage.join("index"), dropped.map(LogLine::path));
        let Staged { written, removed: remove, look } = std::mem::take(&mut *self.staged());
        let removed = remove.iter().map(|path| (path.clone(), head.kind().null()));
        let files = Vec::from_iter(written.iter().cloned().chain(removed));
        let root = self.locked.build_index(&index, head, drop.as_deref(), &files)?;
        let tree = self.repo.files(root, &format!("{}{RELEASES_DIR}", self.repo.prefix))?.root;
        look.into_iter().for_each(|look| look(self.repo, root));

        let mut install = Vec::from_iter(written.into_iter().map(|(path, _)| path));
        // A new entry moves as one folder.
        if let Some(folder) = added.map(LogLine::path) {
            install.retain(|path| !Path::new(path).starts_with(&folder));
            install.push(folder);
        }
        // The log goes last: until then, a reader sees no new entry.
        install.sort_by_key(|path| path == LOG_FILE);
        let journal =
            Journal { tree: tree.to_string(), head: head.to_string(), drop, install, remove };
        fs::write(self.journal_path(), json(&journal)).doing("write the journal")?;

        let checkpoints: Vec<_> = checkpoints.iter().map(Digest::to_string).collect();
        let mut variables = vec![("GIT_REFLOG_ACTION", journal.reflog_action())];
        variables.extend(dropped.map(|line| (UNDO_VARIABLE, line.digest.to_string())));
        if !checkpoints.is_empty() {
            variables.push((CHECKPOINT_VARIABLE, checkpoints.join(",")));
        }
        let task = crate::progress::begin("Committing, while the hooks check the entry");
        let output = self.locked.commit(&index, message, &variables)?;
        std::mem::drop(task);
        let printed = [output.stdout, output.stderr].concat();
        if !printed.is_empty() {
            (self.hook_output)(String::from_utf8_lossy(&printed).into_owned());
        }

        let verdict = if self.is_committed(&journal)? {
            Ok(())
        } else if output.status.success() {
            self.undo(&journal)?;
            let cause = "a commit hook changed the entry, so the commit was undone";
            let help = "keep formatters away from `releases/`, then run the command again";
            Err(FILE_CHANGED.finding(cause, help).into())
        } else {
            let cause =
                format!("`git commit` failed ({}), so nothing was added to the log", output.status);
            let help = "mend what git or its hook reports above, then run the command again";
            Err(GIT.finding(cause, help).unable())
        };
        self.settle()?;
        // `releases/` had no changes at the start, so any that it has now are a hook's.
        self.repo.discard_unstaged(RELEASES_DIR)?;
        verdict
    }

    /// Takes back a commit whose entry a hook changed.
    fn undo(&self, journal: &Journal) -> Result<()> {
        self.locked.move_head(&journal.head, "undo a changed entry")
    }

    /// One for each suite. It is in git's own folder, where no clone can bring one along.
    fn journal_path(&self) -> PathBuf {
        let suite = Digest::of(&self.repo.prefix).short();
        self.repo.git_dir.join(format!("caselock-{suite}.journal"))
    }

    /// Whether HEAD has `releases/` as `journal` names it.
    fn is_committed(&self, journal: &Journal) -> Result<bool> {
        let Some(head) = self.repo.resolve("HEAD")? else { return Ok(false) };
        let tree = self.repo.files_at(head)?.folder(RELEASES_DIR)?;
        Ok(tree.is_some_and(|tree| tree == journal.tree))
    }

    /// Whether HEAD was last moved by the commit of `journal`.
    fn is_at_commit_of(&self, journal: &Journal) -> Result<bool> {
        let ours = format!("{} {}", journal.head, journal.reflog_action());
        Ok(self.repo.last_move_of_head()?.starts_with(&ours))
    }

    /// Brings the working files in line with HEAD. Safe to repeat from any point.
    fn settle(&self) -> Result<()> {
        if !self.stage.exists() {
            return Ok(());
        }
        // A journal that is absent or cut short was never followed by a commit.
        let journal = fs::read(self.journal_path()).ok();
        let journal = journal.and_then(|bytes| serde_json::from_slice::<Journal>(&bytes).ok());
        match journal {
            Some(journal) if self.is_committed(&journal)? => {
                self.install(&journal).doing("move the entry into place")?;
                self.locked.unstage(RELEASES_DIR)?;
            }
            Some(journal) if self.is_at_commit_of(&journal)? => self.undo(&journal)?,
            _ => {}
        }
        unless_absent(fs::remove_file(self.journal_path())).doing("remove the journal")?;
        fs::remove_dir_all(&self.stage).doing(format_args!("remove {STAGE_DIR}"))
    }

    fn install(&self, journal: &Journal) -> std::io::Result<()> {
        let root = &self.repo.dir;
        let is_replaced_already =
            |path: &&String| journal.install.contains(path) && !self.stage.join(path).exists();
        if let Some(draft) = journal.drop.as_ref().filter(|path| !is_replaced_already(path)) {
            unless_absent(fs::remove_dir_all(root.join(draft)))?;
        }
        for path in journal.install.iter().filter(|path| self.stage.join(path).exists()) {
            let target = root.join(path);
            fs::create_dir_all(target.parent().unwrap_or(root))?;
            // A commit hook may have checked the folder out, and git leaves ignored files behind.
            if target.is_dir() {
                fs::remove_dir_all(&target)?;
            }
            fs::rename(self.stage.join(path), target)?;
        }
        for file in journal.remove.iter().map(|path| root.join(path)) {
            unless_absent(fs::remove_file(&file))?;
            // As git does, take the folders along that are now empty.
            file.ancestors().skip(1).take(2).for_each(|folder| _ = fs::remove_dir(folder));
        }
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // The error that brought us here is the one to report. The next run settles again.
        _ = self.settle();
    }
}
