//! The suite around a project's folder, its repository, and the checkpoints that bind its log.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Notices, Project};
use crate::case::{Digest, Labelled};
use crate::disk::FileUpdate;
use crate::fetch::{self, LOCK_FILE, Locked};
use crate::finding::unless_broken;
use crate::git::{Repo, Worktree};
use crate::release::writer::LogWriter;
use crate::release::{CHECKPOINT_KEY, Checkpoints, HookOutput, Published, Releases, Transaction};
use crate::source::{Disk, Files};
use crate::suite::{CONFIG_FILE, Config};
use crate::trust::{LOG_FILE, Log, LogLine};
use crate::{Error, Result};

/// A suite on disk.
pub struct Workspace {
    pub dir: PathBuf,
    /// Checkpoints that take the place of those in git's configuration.
    given: Vec<Digest>,
    /// Opened in the suite's folder.
    pub repo: Option<Arc<Repo>>,
    pub files: Box<dyn Files>,
}

pub(super) fn parse_checkpoints(texts: &[impl AsRef<str>], source: &str) -> Result<Vec<Digest>> {
    let parse = |text: &str| {
        let help = "give it as `verify` prints it: `sha256:` and 64 hex digits";
        let digest = text.parse::<Labelled>().map(|labelled| labelled.0);
        digest.map_err(|_| Error::usage(format!("`{text}` in {source} is not a checkpoint"), help))
    };
    texts.iter().map(AsRef::as_ref).map(parse).collect()
}

fn configured_checkpoints(repo: &Repo) -> Result<Vec<Digest>> {
    parse_checkpoints(&repo.config(CHECKPOINT_KEY)?, CHECKPOINT_KEY)
}

impl Project {
    /// The nearest folder, from the project's upwards, that has one of these files.
    pub(super) fn nearest_with(&self, names: &[&str]) -> Option<PathBuf> {
        let has_one = |folder: &&Path| names.iter().any(|name| folder.join(name).exists());
        self.dir.ancestors().find(has_one).map(PathBuf::from)
    }

    pub(crate) fn repo(&self) -> Result<Repo> {
        Repo::open(&self.dir)
    }

    /// The folder of the suite around the project's.
    pub(crate) fn find_root(&self) -> Option<PathBuf> {
        self.nearest_with(&[CONFIG_FILE])
    }

    /// As [`Self::nearest_with`], for `names` of which one is that of a suite's settings.
    pub(super) fn require_nearest(&self, names: &[&str]) -> Result<PathBuf> {
        let help = "change to a suite's folder, or run `caselock init`";
        self.nearest_with(names)
            .ok_or_else(|| Error::usage("there is no caselock.yaml here or above", help))
    }

    pub(crate) fn root(&self) -> Result<PathBuf> {
        self.require_nearest(&[CONFIG_FILE])
    }

    /// The folder of `targets/` and `runs/`: a suite's, or that of a consumer's lock.
    pub(crate) fn runs_root(&self) -> Result<PathBuf> {
        self.require_nearest(&[CONFIG_FILE, LOCK_FILE])
    }

    /// The folder of the nearest lock, and its entries.
    pub(super) fn nearest_lock(&self) -> Result<Option<(PathBuf, Vec<Locked>)>> {
        let Some(dir) = self.nearest_with(&[LOCK_FILE]) else { return Ok(None) };
        FileUpdate::recover(&dir)?;
        fetch::suites(&dir).map(|all| Some((dir, all)))
    }

    /// The `files` of a suite that `get` fetched, held to its entries in the lock in `dir`.
    ///
    /// Anybody may have written the lock, so beside the user's checkpoints it vouches for nothing.
    pub(super) fn locked_workspace(
        &self,
        dir: &Path,
        files: Box<dyn Files>,
        locked: &[Locked],
    ) -> Result<Workspace> {
        let dir = dir.join(&locked[0].path);
        let mut given =
            Vec::from_iter(locked.iter().flat_map(|it| [it.manifest.0, it.checkpoint.0]));
        if !self.checkpoints.is_empty() {
            Log::require_held(&LogLine::read_all(&*files)?, given)?;
            given = self.checkpoints.clone();
        }
        Ok(Workspace { dir, given, repo: None, files })
    }

    pub(crate) fn workspace(&self) -> Result<Workspace> {
        self.workspace_in(&self.root()?)
    }

    /// As [`Self::find_root`], for reading releases, which an archive may hold without `caselock.yaml`.
    pub(crate) fn find_archive(&self) -> Option<PathBuf> {
        self.nearest_with(&[CONFIG_FILE, LOG_FILE])
    }

    pub(crate) fn workspace_in(&self, root: &Path) -> Result<Workspace> {
        FileUpdate::recover(root)?;
        let repo = Repo::discover(root)?.filter(|repo| repo.has_work_tree).map(Arc::new);
        if let Some(repo) = repo.as_ref().filter(|_| Transaction::is_pending(root)) {
            Transaction::recover(repo)?;
        }
        let files: Box<dyn Files> = match &repo {
            Some(repo) => Box::new(Worktree::new(repo.clone())?),
            None => Box::new(Disk::new(root)),
        };
        Ok(Workspace { dir: root.to_owned(), given: self.checkpoints.clone(), repo, files })
    }

    /// Locks the suite's folder. A command that changes working files does this before it reads them.
    pub(crate) fn update(&self) -> Result<FileUpdate> {
        FileUpdate::begin(&self.root()?)
    }

    /// The suite's working files.
    pub(crate) fn files(&self) -> Result<Box<dyn Files>> {
        Ok(self.workspace()?.files)
    }

    /// The checkpoints for a whole repository: those given, or else those of git's configuration.
    pub(crate) fn repo_checkpoints(&self, repo: &Repo) -> Result<Vec<Digest>> {
        if self.checkpoints.is_empty() {
            configured_checkpoints(repo)
        } else {
            Ok(self.checkpoints.clone())
        }
    }
}

impl Workspace {
    pub fn require_repo(&self) -> Result<&Repo> {
        self.repo.as_deref().ok_or_else(Repo::missing)
    }

    /// The checkpoints that this suite's log must hold.
    pub fn checkpoints(&self) -> Result<Checkpoints> {
        match self.repo.as_deref() {
            Some(repo) if self.given.is_empty() => {
                Checkpoints::configured(&*self.files, repo, configured_checkpoints(repo)?)
            }
            repo => Checkpoints::given(&*self.files, repo, self.given.clone()),
        }
    }

    /// Every entry, drafts included.
    pub fn releases(&self) -> Result<Releases<'_>> {
        Ok(Releases::new(&*self.files, self.checkpoints()?.read_log(&*self.files)?.whole()?))
    }

    /// For reading single releases: an unvouched key reset leaves the entries up to the checkpoint.
    pub fn vouched_releases(&self, notices: &mut Notices) -> Result<Releases<'_>> {
        let log = self.checkpoints()?.read_log(&*self.files)?;
        if let Some((reset, seq)) = log.unvouched_reset() {
            notices.warn(format!(
                "entry {seq} of the log resets the keys, so all after your checkpoint is left out, and yanks after the reset go unseen: {}",
                reset.help
            ));
        }
        Ok(Releases::new(&*self.files, log))
    }

    /// `releases` without its drafts.
    pub fn published<'r>(&self, releases: &Releases<'r>) -> Result<Releases<'r>> {
        let in_clone = |repo| Published::in_clone(repo, &Config::read(&*self.files)?.branch);
        let has_config = self.files.size(CONFIG_FILE)?.is_some();
        let repo = self.repo.as_deref().filter(|_| has_config);
        releases.published(repo.map(in_clone).transpose()?.as_ref())
    }

    /// As [`Self::published`]. The releases can be sound beside a `caselock.yaml` that is not.
    pub fn published_under_any_settings<'r>(
        &self,
        releases: &Releases<'r>,
    ) -> Result<Releases<'r>> {
        unless_broken(self.published(releases))?.map_or_else(|| releases.published(None), Ok)
    }

    /// The suite as it is committed, ready for a new entry. Its `parts` must have no other changes.
    pub fn writer(&self, parts: &[&str], hook_output: HookOutput) -> Result<LogWriter<'_>> {
        LogWriter::open(self.require_repo()?, parts, &self.checkpoints()?.digests, hook_output)
    }
}
