//! Every release of a locked suite: what its folders hold, and the rest from its source on demand.
//!
//! Nothing is verified here, and nothing is kept. Whoever reads these files holds the log to the
//! lock, and each file to its manifest.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

use super::Locked;
use super::clones::Clones;
use super::remote::{Remote, Search, is_of_the_log};
use crate::case::Digest;
use crate::git::TreeFiles;
use crate::release::{Releases, store};
use crate::source::{Disk, Entry, Files, Reader};
use crate::stored_format::{INDEX, is_shard};
use crate::trust::{Log, LogLine, RELEASES_DIR};
use crate::{Error, Finding, IoContext, Result};

/// Reads as the `releases/` of the suite's repository does.
pub struct HistoryFiles {
    /// The lock's folder.
    root: PathBuf,
    /// The one with the longest log comes first.
    folders: Vec<(Locked, Disk)>,
    /// Whether the log is the source's, which may go on after those of the folders.
    has_source_log: bool,
    source: OnceLock<Result<Source, Error>>,
    /// Each file under a `tree/`: its place in `folders`, and its path there.
    restored: OnceLock<HashMap<Digest, (usize, String)>>,
}

/// The fields are dropped in this order.
struct Source {
    remote: Remote,
    /// Whether an entry that the folders have not seen may have redacted a release.
    may_have_redacted: bool,
    _clones: Clones,
    _scratch: TempDir,
}

impl HistoryFiles {
    /// `folders` are the entries of one suite, at least one, in the lock in `root`.
    pub fn new(root: &Path, folders: &[Locked]) -> Self {
        let open = |locked: &Locked| (locked.clone(), Disk::new(root.join(&locked.path)));
        let mut folders = Vec::from_iter(folders.iter().map(open));
        let entries = |disk: &Disk| LogLine::read_all(disk).map_or(0, |lines| lines.len());
        folders.sort_by_cached_key(|(_, disk)| std::cmp::Reverse(entries(disk)));
        let (has_source_log, source, restored) = Default::default();
        Self { root: root.to_owned(), folders, has_source_log, source, restored }
    }

    /// Takes the log from the source, whose files fit only that one.
    pub fn follow_source(&mut self) -> Result<()> {
        self.connected()?;
        self.has_source_log = true;
        Ok(())
    }

    fn source(&self) -> Result<TreeFiles<'_>> {
        let source = self.connected()?;
        if source.may_have_redacted && !self.has_source_log {
            let cause = "the source's log has gone on since the last `get`";
            return Err(Error::usage(cause, "run `caselock get`, and then this again"));
        }
        Ok(source.remote.files())
    }

    fn connected(&self) -> Result<&Source> {
        let (locked, disk) = &self.folders[0];
        let connect = || {
            let scratch = tempfile::tempdir().doing("make a temporary folder")?;
            let clones = Clones::within(&self.root, scratch.path());
            let search = Search {
                url: &locked.url,
                branch: Some(&locked.branch),
                is_asked: false,
                name: Some(&locked.name),
                known: Some(locked.checkpoint.0),
            };
            let remote = search.find(&clones)?;
            let mut unseen = remote.lines.iter().skip(LogLine::read_all(disk)?.len());
            let may_have_redacted = unseen.any(|line| line.version().is_none());
            Ok(Source { remote, may_have_redacted, _clones: clones, _scratch: scratch })
        };
        let unreached = |finding: Finding| Finding {
            cause: format!(
                "{} holds only {}, and the rest could not be fetched: {}",
                locked.path, locked.version, finding.cause
            ),
            ..finding
        };
        self.source.get_or_init(connect).as_ref().map_err(|error| error.clone().map(unreached))
    }

    /// A folder that cannot be read has no files to offer.
    fn restored(&self) -> &HashMap<Digest, (usize, String)> {
        let tree = |(locked, disk): &(Locked, Disk)| {
            let log = Log::read_vouched(disk, &[locked.checkpoint.0]).ok()?;
            Releases::new(disk, log).get(&locked.version)?.tree().ok()
        };
        // Reading uses the thread pool, so it must not happen while other threads wait for the cell.
        self.restored.get().unwrap_or_else(|| {
            let trees = self.folders.iter().map(tree).enumerate();
            let files = trees.flat_map(|(at, tree)| {
                let files = tree.into_iter().flatten();
                files.map(move |(path, file)| (file.sha256, (at, store::restored_path(&path))))
            });
            let restored = files.collect();
            self.restored.get_or_init(|| restored)
        })
    }

    /// The folder that stands in for the source at `path`, if any does, and what it calls that file.
    fn local<'a: 'p, 'p>(&'a self, path: &'p str) -> Result<Option<(&'a Disk, &'p str)>> {
        if !is_in_releases(path) {
            return Ok(Some((&self.folders[0].1, path)));
        } else if is_of_the_log(path) {
            return Ok((!self.has_source_log).then_some((&self.folders[0].1, path)));
        } else if self.has_source_log && self.connected()?.may_have_redacted {
            return Ok(None);
        }
        if let Some(digest) = store::digest_at(path) {
            let restored = self.restored().get(&digest);
            return Ok(restored.map(|(at, path)| (&self.folders[*at].1, &**path)));
        }
        for (_, disk) in &self.folders {
            if disk.size(path)?.is_some() {
                return Ok(Some((disk, path)));
            }
        }
        Ok(None)
    }

    /// The source's files, with `path` about to be read.
    fn source_of(&self, path: &str) -> Result<TreeFiles<'_>> {
        let (source, (folder, name)) = (self.source()?, path.rsplit_once('/').unwrap_or_default());
        // Whoever reads one file of a release reads most, unless it is a layer of a later one.
        if !is_of_the_log(path) && !is_shard(name, INDEX) && store::digest_at(path).is_none() {
            source.prefetch(&Vec::from_iter(source.walk(folder)?.into_iter().map(|it| it.path)))?;
        }
        Ok(source)
    }
}

fn is_in_releases(path: &str) -> bool {
    Path::new(path).starts_with(RELEASES_DIR)
}

impl Files for HistoryFiles {
    fn prefetch(&self, paths: &[String]) -> Result<()> {
        let mut elsewhere = Vec::new();
        for path in paths {
            elsewhere.extend(self.local(path)?.is_none().then(|| path.clone()));
        }
        if elsewhere.is_empty() { Ok(()) } else { self.source()?.prefetch(&elsewhere) }
    }

    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        if !self.has_source_log {
            return self.folders[0].1.children(dir);
        }
        // A `tree/` among the source's working files must not pass for that of a fetched folder.
        let entries = self.source()?.children(dir)?.into_iter();
        Ok(entries.filter(|entry| is_in_releases(&entry.path)).collect())
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        if self.has_source_log { self.source()?.walk(dir) } else { self.folders[0].1.walk(dir) }
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        let Some((disk, path)) = self.local(path)? else { return self.source_of(path)?.size(path) };
        disk.size(path)
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        let Some((disk, path)) = self.local(path)? else {
            return self.source_of(path)?.reader(path);
        };
        disk.open(path)
    }

    fn open_any_size(&self, path: &str) -> Result<Option<Reader<'_>>> {
        let Some((disk, path)) = self.local(path)? else {
            return self.source_of(path)?.reader(path);
        };
        disk.open_any_size(path)
    }

    fn parts(&self, path: &str, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let Some((disk, path)) = self.local(path)? else {
            return self.source_of(path)?.parts(path, ranges);
        };
        disk.parts(path, ranges)
    }
}
