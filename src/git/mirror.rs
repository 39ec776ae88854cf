//! One branch of a remote, in a scratch bare repository: its tip's trees, and blobs on request.
//!
//! Nothing is checked out, so no link, filter or attribute of the remote acts here.

mod large;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gix_object::Kind;
use tempfile::TempDir;

use super::objects::Objects;
use super::rules::OBJECT_MISSING;
use super::staging::kind_of_mode;
use super::{Git, ObjectId, Url};
use crate::case::rules::LIMIT;
use crate::source::EntryKind;
use crate::{Error, IoContext, Result};

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.looseCompression=0",
    "protocol.ext.allow=never",
    "clone.defaultRemoteName=origin",
    "clone.rejectShallow=false",
    "fetch.negotiationAlgorithm=noop",
    "maintenance.auto=false",
];
/// A few small trees that name each other many times can stand for billions of paths.
const MAX_LISTING_BYTES: u64 = 500_000_000;

pub struct Mirror {
    url: Url,
    /// Where a relative URL starts.
    root: PathBuf,
    scratch: TempDir,
    /// `None` if the remote's HEAD is on no branch, or a tag had the name that was asked for.
    pub branch: Option<String>,
    /// The commit that it was at.
    pub tip: String,
    /// The blobs that the server left out.
    absent: Mutex<BTreeSet<String>>,
    /// Opened anew after a fetch, which adds a pack.
    objects: Mutex<Option<Arc<Objects>>>,
}

impl Mirror {
    /// Clones `branch`, or else the remote's default one, into `scratch`.
    pub fn of(url: &Url, root: &Path, scratch: TempDir, branch: Option<&str>) -> Result<Self> {
        let (url, root, (absent, objects)) = (url.clone(), root.into(), Default::default());
        let mut mirror =
            Self { url, root, scratch, branch: None, tip: String::new(), absent, objects };
        // Most servers that have no filters ignore one. Some refuse it, and plain HTTP has no depth.
        let clone = |options: &[&str]| mirror.clone_with(branch, options);
        if let Err(error) = clone(&["--depth=1", "--filter=blob:none"]) {
            let reach = ["ls-remote", "--exit-code", "--", mirror.url.for_git()];
            git_about(&mirror.url, &mirror.root)
                .args(reach)
                .args(branch)
                .run()
                .map_err(|_| error)?;
            clone(&["--depth=1"]).or_else(|_| clone(&[]))?;
        }

        let head = mirror.git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).lines();
        let head = head.unwrap_or_default();
        mirror.branch = head.iter().find_map(|it| it.strip_prefix("refs/heads/")).map(Into::into);
        if mirror.branch.is_some() {
            mirror.tip = head[0].clone();
            let git = mirror.git(["rev-list", "--objects", "--quiet", "--missing=print"]);
            let absent = git.args(["--max-count=1", "HEAD"]).text()?;
            let absent = absent.lines().filter_map(|line| line.strip_prefix('?'));
            mirror.absent = Mutex::new(absent.map(str::to_owned).collect());
        }
        Ok(mirror)
    }

    fn clone_with(&self, branch: Option<&str>, options: &[&str]) -> Result<()> {
        let git = git_about(&self.url, &self.root).args(["clone", "--quiet", "--bare"]);
        let git =
            git.args(["--no-local", "--single-branch", "--no-tags", "--template="]).args(options);
        let git = git.args(branch.map(|name| format!("--branch={name}")));
        git.args(["--", self.url.for_git()]).args([self.git_dir()]).run()
    }

    pub fn remote_has(&self, branch: &str) -> Result<bool> {
        let name = format!("refs/heads/{branch}");
        Ok(listed_id(&self.git(["ls-remote", "origin", &name]).text()?, &name).is_some())
    }

    /// Whether the remote's HEAD is on `branch`. No push can change that.
    pub fn is_default(&self, branch: &str) -> Result<bool> {
        let listing = self.git(["ls-remote", "--symref", "origin", "HEAD"]).lines()?;
        Ok(listing.contains(&format!("ref: refs/heads/{branch}\tHEAD")))
    }

    /// Calls `take` with the path, kind and object ID of everything in the tip's tree.
    pub fn list(&self, mut take: impl FnMut(&str, EntryKind, &str) -> Result<()>) -> Result<()> {
        let cause = "the remote's tree is damaged, or takes more than 500 MB to list";
        let damaged = || LIMIT.finding(cause, "ask its maintainers to mend it");
        let git = self.git_offline(["ls-tree", "-r", "-t", "-z", "--full-tree", "HEAD"]);
        let mut listing = BufReader::new(git.stream()?).take(MAX_LISTING_BYTES);
        for row in listing.by_ref().split(0) {
            let row = row.map_err(|_| damaged())?;
            let row = String::from_utf8_lossy(&row);
            let Some((head, path)) = row.split_once('\t') else { continue };
            let kind = kind_of_mode(head.split(' ').next().unwrap_or_default());
            take(path, kind, head.rsplit(' ').next().unwrap_or_default())?;
        }
        if listing.limit() == 0 { Err(damaged().into()) } else { Ok(()) }
    }

    /// Takes in files that are here already, so that their blobs need not be fetched.
    pub fn seed(&self, dir: &Path, files: &[String]) -> Result<()> {
        let mut absent = self.absent.lock().expect("no holder panics");
        if !absent.is_empty() {
            let git = git_about(&self.url, dir).env("GIT_DIR", self.git_dir());
            let git = git.args(["hash-object", "-w", "--no-filters", "--stdin-paths"]);
            let ids = git.input((files.join("\n") + "\n").as_bytes())?.lines()?;
            ids.iter().for_each(|id| _ = absent.remove(id));
        }
        Ok(())
    }

    /// Fetches those of `blobs` that are not here, in one request.
    pub fn fetch<'a>(&self, blobs: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut absent = self.absent.lock().expect("no holder panics");
        let wanted: String = blobs.filter_map(|id| absent.take(id)).map(|id| id + "\n").collect();
        if wanted.is_empty() {
            return Ok(());
        }
        *self.objects.lock().expect("no holder panics") = None;
        let git = self.git(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"]);
        let git = git.args(["--filter=blob:none", "--stdin", "origin"]);
        // Under git's old protocol a server may filter, and yet hand out no blob by its ID.
        git.input(wanted.as_bytes())?.run().or_else(|_| {
            absent.clear();
            std::fs::remove_dir_all(self.git_dir()).doing("remove a temporary folder")?;
            self.clone_with(self.branch.as_deref(), &["--depth=1"])
        })
    }

    /// Fetches the blob first, if it is not here.
    pub fn size(&self, blob: &str) -> Result<u64> {
        self.fetch([blob].into_iter())?;
        let ask_git = || self.git_offline(["cat-file", "-s", blob]).text().ok()?.parse().ok();
        let size = self.ask_gix(blob, Objects::header).map(|(_, size)| size).or_else(ask_git);
        size.ok_or_else(|| not_sent(blob))
    }

    pub fn read(&self, blob: &str) -> Result<Vec<u8>> {
        let ask_git = || self.git_offline(["cat-file", "blob", blob]).bytes().ok();
        let held = self.ask_gix(blob, |objects, id| objects.held(id, Kind::Blob));
        held.or_else(ask_git).ok_or_else(|| not_sent(blob))
    }

    fn ask_gix<T>(&self, hex: &str, ask: fn(&Objects, ObjectId) -> Option<T>) -> Option<T> {
        let id = ObjectId::from_hex(hex.as_bytes()).ok()?;
        let open = || Arc::new(Objects::new(vec![self.git_dir().join("objects")], id.kind()));
        let objects =
            self.objects.lock().expect("no holder panics").get_or_insert_with(open).clone();
        ask(&objects, id)
    }

    fn git_dir(&self) -> PathBuf {
        self.scratch.path().join("mirror.git")
    }

    fn git<const N: usize>(&self, args: [&str; N]) -> Git {
        git_about(&self.url, &self.root).env("GIT_DIR", self.git_dir()).args(args)
    }

    fn git_offline<const N: usize>(&self, args: [&str; N]) -> Git {
        self.git(args).env("GIT_NO_LAZY_FETCH", "1")
    }
}

/// The commit that `branch` is at, asked in one connection. `root` is where a relative URL starts.
pub fn remote_tip(url: &Url, root: &Path, branch: &str) -> Result<Option<String>> {
    let name = format!("refs/heads/{branch}");
    // As `git clone` does, it reads the settings of no repository that happens to lie around.
    let git = git_about(url, root).env("GIT_DIR", "/dev/null");
    let listing = git.args(["ls-remote", "--heads", "--", url.for_git(), &name]).text()?;
    Ok(listed_id(&listing, &name).map(str::to_owned))
}

/// The ID of the ref `name`. `git ls-remote` also lists those that only end in that name.
fn listed_id<'a>(listing: &'a str, name: &str) -> Option<&'a str> {
    listing.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'))
}

fn git_about(url: &Url, dir: &Path) -> Git {
    Git::with_settings(dir, &SETTINGS).about(url)
}

fn not_sent(blob: &str) -> Error {
    let cause = format!("the remote did not send the file {blob}");
    OBJECT_MISSING.finding(cause, "run the command again").unable()
}
