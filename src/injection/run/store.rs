//! The folder `runs/`, which git ignores, since transcripts may hold a private system prompt.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Run;
use super::breaches::Breaches;
use crate::case::Digest;
use crate::injection::evidence::standing::Kept;
use crate::project::require_apart;
use crate::source::EntryKind;
use crate::{Error, IoContext, Result};

const FOLDER: &str = "runs";

/// One target's files in `runs/`.
pub struct Store {
    folder: PathBuf,
    stem: String,
}

impl Store {
    /// `target` is a name or a path. It may come from a run file, so it is made a safe file name.
    pub fn new(root: &Path, target: &str) -> Self {
        let name = target.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")).unwrap_or(name);
        let safe = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
        Self { folder: root.join(FOLDER), stem: name.chars().map(safe).collect() }
    }

    pub(super) fn create(&self) -> Result<()> {
        let ignore = self.folder.join(".gitignore");
        let create = || {
            fs::create_dir_all(&self.folder)?;
            if ignore.exists() { Ok(()) } else { fs::write(&ignore, "*\n") }
        };
        create().doing(format_args!("write {}", ignore.display()))
    }

    pub(super) fn journal(&self, key: Digest) -> PathBuf {
        self.folder.join(format!(".{}-{}.journal", self.stem, key.short()))
    }

    /// The target's latest run, wherever `--out` put it. Slices do not count.
    pub fn latest(&self) -> Option<PathBuf> {
        fs::read_to_string(self.pointer()).ok().map(|path| self.folder.join(path))
    }

    /// Writes `run` to `out`, or else to the next free `runs/TARGET-NNN.json`.
    pub fn save(&self, run: &Run, out: Option<&Path>) -> Result<PathBuf> {
        self.create()?;
        let path = match out {
            Some(path) => path.to_owned(),
            None => self.reserve(run).doing(format_args!("write in {}", self.folder.display()))?,
        };
        run.write(&path)?;
        Breaches::record(&self.folder, run, out)?;
        Ok(path)
    }

    /// Records the failed cases of a run that is under way.
    pub(super) fn record_breaches(&self, so_far: &Run) -> Result<()> {
        Breaches::record(&self.folder, so_far, None)
    }

    /// The breaches of every run of `suite` that was made or is kept under `root`, on any target.
    pub fn breaches(root: &Path, suite: &str) -> Result<Vec<Kept>> {
        Breaches::stored(&root.join(FOLDER), suite)
    }

    /// Saves `run` as its target's latest.
    pub fn keep(root: &Path, run: &Run, out: Option<&Path>) -> Result<PathBuf> {
        let store = Self::new(root, &run.target);
        let path = store.save(run, out)?;
        store.set_latest(&path).map(|()| path)
    }

    /// A run may replace only an earlier run, or an empty file such as `mktemp` makes. This is
    /// checked first, as a run may take hours.
    pub fn require_free(out: Option<&Path>) -> Result<()> {
        let Some(out) = out else { return Ok(()) };
        require_apart(out, EntryKind::File)?;
        match out.metadata() {
            Ok(there) if !there.is_file() || (there.len() > 0 && Run::read(out).is_err()) => {
                let cause = format!("{} exists, and is not a run file", out.display());
                Err(Error::usage(cause, "give `--out` a new file's name"))
            }
            _ => Ok(()),
        }
    }

    pub fn set_latest(&self, path: &Path) -> Result<()> {
        let point = || {
            let path = std::path::absolute(path)?;
            let path = path.strip_prefix(&self.folder).unwrap_or(&path);
            fs::write(self.pointer(), path.as_os_str().as_encoded_bytes())
        };
        point().doing(format_args!("write {}", self.pointer().display()))
    }

    fn pointer(&self) -> PathBuf {
        self.folder.join(format!(".{}.latest", self.stem))
    }

    fn reserve(&self, run: &Run) -> std::io::Result<PathBuf> {
        let number = |name: &str| {
            let rest = name.strip_prefix(&self.stem)?.strip_prefix('-')?.strip_suffix(".json")?;
            rest.split("-shard-").next()?.parse::<u32>().ok()
        };
        let names = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.file_name());
        let last = names.filter_map(|name| number(name.to_str()?)).max();
        let mut last = u64::from(last.unwrap_or(0));
        let shard = run.shard.map(|shard| format!("-shard-{}-of-{}", shard.index, shard.count));
        let shard = shard.unwrap_or_default();
        loop {
            last += 1;
            let path = self.folder.join(format!("{}-{last:03}{shard}.json", self.stem));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.map(|_| path),
            }
        }
    }
}
