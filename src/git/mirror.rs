//! One branch of a remote, as a partial clone in a scratch folder: its tip's trees, and blobs on
//! request.
//!
//! Nothing is checked out, so no link, filter or attribute of the remote acts here.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::lfs::object_path;
use super::objects::Objects;
use super::repo::parse_id;
use super::{Git, ObjectId, Repo, Url};
use crate::case::rules::LIMIT;
use crate::source::{Files, StoredFile};
use crate::text::put;
use crate::{Result, sorted_unique};

const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.looseCompression=0",
    "protocol.ext.allow=never",
    "clone.defaultRemoteName=origin",
    "clone.rejectShallow=false",
    "maintenance.auto=false",
];
/// A few small trees that name each other many times can stand for billions of paths.
const MAX_LISTING_BYTES: u64 = 500_000_000;
const POINTERS_REF: &str = "refs/caselock/pointers";

pub struct Mirror {
    pub repo: Repo,
    /// The branch, and the commit that it was at. `None` if the remote's HEAD is on no branch, or a
    /// tag had the name that was asked for.
    pub head: Option<(String, ObjectId)>,
    _scratch: TempDir,
}

impl Mirror {
    /// Clones `branch`, or else the remote's default one, into `scratch`. `root` is where a relative
    /// URL starts.
    pub fn of(url: &Url, root: &Path, scratch: TempDir, branch: Option<&str>) -> Result<Self> {
        let git_dir = scratch.path().join("mirror.git");
        let clone = |options: &[&str]| {
            let git = git_about(url, root).args(["clone", "--quiet", "--bare", "--no-local"]);
            let git = git.args(["--single-branch", "--no-tags", "--template="]).args(options);
            let git = git.args(branch.map(|name| format!("--branch={name}")));
            git.args(["--", url.for_git()]).args([&git_dir]).run()
        };
        // Most servers that have no filters ignore one. Some refuse it, and plain HTTP has no depth.
        if let Err(error) = clone(&["--depth=1", "--filter=blob:none"]) {
            let reach = ["ls-remote", "--exit-code", "--", url.for_git()];
            git_about(url, root).args(reach).args(branch).run().map_err(|_| error)?;
            clone(&["--depth=1"]).or_else(|_| clone(&[]))?;
        }

        let mut repo = Repo {
            dir: root.into(),
            prefix: String::new(),
            has_work_tree: false,
            common_dir: git_dir.clone(),
            git_dir,
            objects: Objects::default(),
            lfs_storage: Ok(Vec::new()).into(),
            mirror_of: Some(url.clone()),
        };
        let said = repo.git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).lines();
        let (said, mut head) = (said.unwrap_or_default(), None);
        if let Some(branch) = said.iter().find_map(|it| it.strip_prefix("refs/heads/")) {
            let tip = parse_id(&said[0])?;
            repo.objects = Objects::new(vec![repo.git_dir.join("objects")], tip.kind());
            head = Some((branch.to_owned(), tip));
        }
        Ok(Self { repo, head, _scratch: scratch })
    }

    pub fn remote_has(&self, branch: &str) -> Result<bool> {
        let name = format!("refs/heads/{branch}");
        Ok(listed_id(&self.repo.git(["ls-remote", "origin", &name]).text()?, &name).is_some())
    }

    /// Whether the remote's HEAD is on `branch`. No push can change that.
    pub fn is_default(&self, branch: &str) -> Result<bool> {
        let listing = self.repo.git(["ls-remote", "--symref", "origin", "HEAD"]).lines()?;
        Ok(listing.contains(&format!("ref: refs/heads/{branch}\tHEAD")))
    }

    /// Calls `take` with the path of everything in the tip's tree. Git streams the listing, so this
    /// is safe on trees that are too large to hold, and comes before any is read.
    pub fn list(&self, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let cause = "the remote's tree is damaged, or takes more than 500 MB to list";
        let damaged = || LIMIT.finding(cause, "ask its maintainers to mend it");
        let git = self.repo.git(["ls-tree", "-r", "-t", "-z", "--full-tree", "HEAD"]);
        let mut listing = BufReader::new(git.stream()?).take(MAX_LISTING_BYTES);
        for row in listing.by_ref().split(0) {
            let row = row.map_err(|_| damaged())?;
            take(String::from_utf8_lossy(&row).split_once('\t').unwrap_or_default().1)?;
        }
        if listing.limit() == 0 { Err(damaged().into()) } else { Ok(()) }
    }

    /// Takes in files that are here already, so that their blobs need not be fetched.
    pub fn seed(&self, dir: &Path, files: &[String]) -> Result<()> {
        if !self.repo.is_partial() {
            return Ok(());
        }
        let git = self.repo.git(["-C"]).args([dir]);
        let git = git.args(["hash-object", "-w", "--no-filters", "--stdin-paths"]);
        git.input((files.join("\n") + "\n").as_bytes())?.run()
    }

    /// Has Git LFS fetch `files` in one run, from the remote's LFS server or the one that its
    /// `.lfsconfig` names. It takes a commit, and the tip may no longer have them, so they get one
    /// of their own.
    pub fn fetch_lfs(&self, files: &[&StoredFile]) -> Result<()> {
        let Some((_, tip)) = self.head.as_ref().filter(|_| !files.is_empty()) else {
            return Ok(());
        };
        self.repo.files_at(*tip)?.prefetch(&[".lfsconfig".to_owned()])?;
        let mut script = format!("commit {POINTERS_REF}\ncommitter caselock <> 0 +0000\ndata 0\n");
        for (oid, size) in sorted_unique(files.iter().map(|file| (file.sha256, file.size))) {
            let version = "version https://git-lfs.github.com/spec/v1";
            let pointer = format!("{version}\noid sha256:{oid}\nsize {size}\n");
            put!(script, "M 100644 inline {oid}\ndata {}\n{pointer}", pointer.len());
        }
        self.repo.git(["fast-import", "--quiet", "--force"]).input(script.as_bytes())?.run()?;
        let git = self.repo.git(["-c", "lfs.storage=lfs", "-c", "lfs.fetchrecentalways=false"]);
        git.args(["lfs", "fetch", "--include=", "--exclude=", "origin", POINTERS_REF]).run()
    }

    /// Where Git LFS puts a file that it fetches.
    pub fn lfs_path(&self, file: &StoredFile) -> PathBuf {
        self.repo.git_dir.join("lfs").join(object_path(file))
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

pub(super) fn git_about(url: &Url, dir: &Path) -> Git {
    Git::with_settings(dir, &SETTINGS).about(url)
}
