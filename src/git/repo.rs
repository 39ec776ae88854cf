//! Finding a repository.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::mirror::git_about;
use super::objects::Objects;
use super::rules::GIT;
use super::{Git, ObjectId, Url, config_in};
use crate::case::Digest;
use crate::disk::CacheFile;
use crate::{Error, IoContext, Result};

/// A repository, as seen from one folder.
pub struct Repo {
    /// The folder that it was opened in, where git commands run.
    pub dir: PathBuf,
    /// The way from the top of the work tree to `dir`: empty, or ending in `/`.
    pub prefix: String,
    pub has_work_tree: bool,
    /// This work tree's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that linked work trees share.
    pub common_dir: PathBuf,
    pub(super) objects: Objects,
    /// The values of `lfs.storage`, once git has been asked for them.
    pub(super) lfs_storage: OnceLock<Result<Vec<String>>>,
    /// The remote, if this is the repository of a [`Mirror`](super::Mirror).
    pub(super) mirror_of: Option<Url>,
}

impl Repo {
    /// The repository around `dir`. `None` if there is none, or no git.
    pub fn discover(dir: &Path) -> Result<Option<Self>> {
        let mut git =
            Git::new(dir, ["rev-parse", "--path-format=absolute", "--show-object-format"])
                .args(["--git-dir", "--git-common-dir", "--git-path", "objects"])
                .args(["--is-inside-work-tree", "--show-prefix"]);
        let output = match git.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.doing("run git")?,
        };
        if !output.status.success() {
            return if is_in_repository(dir) { Err(git.failure(&output)) } else { Ok(None) };
        }
        // Git echoes a flag that it does not know.
        if output.stdout.starts_with(b"--") {
            return Err(GIT.finding("this git is too old", "use git 2.36 or later").unable());
        }
        let text = str::from_utf8(&output.stdout).unwrap_or_default();
        let [format, git_dir, common_dir, objects, inside, prefix] =
            text.split_terminator('\n').collect::<Vec<_>>()[..]
        else {
            let cause =
                "the path of this folder, or of its repository, has a line break or is not UTF-8";
            return Err(GIT.finding(cause, "rename the folder").unable());
        };
        // In a pre-receive hook these two differ: the pushed objects are still in quarantine.
        let mut stores = vec![PathBuf::from(objects), Path::new(common_dir).join("objects")];
        stores.dedup();
        let hash = format.parse().doing("read the repository's object format")?;
        Ok(Some(Self {
            dir: dir.into(),
            prefix: prefix.to_owned(),
            has_work_tree: inside == "true",
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            lfs_storage: OnceLock::new(),
            objects: Objects::new(stores, hash),
            mirror_of: None,
        }))
    }

    /// The repository around `dir`, which must be there.
    pub fn open(dir: &Path) -> Result<Self> {
        Self::discover(dir)?.ok_or_else(Self::missing)
    }

    /// The repository around `dir`, which is made there if there is none.
    pub fn open_or_init(dir: &Path) -> Result<Self> {
        if let Some(repo) = Self::discover(dir)? {
            return Ok(repo);
        }
        let has_default = !config_in(dir, "init.defaultBranch")?.is_empty();
        let branch = (!has_default).then_some("--initial-branch=main");
        Git::new(dir, ["init", "--quiet"]).args(branch).run()?;
        Self::open(dir)
    }

    pub fn missing() -> Error {
        let help = "run it in a clone, or run `caselock init`";
        Error::usage("this needs git, and a git repository", help)
    }

    pub(super) fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let Some(url) = &self.mirror_of else { return Git::new(&self.dir, args) };
        // A mirror fetches only what it is told to.
        let git = git_about(url, &self.dir).env("GIT_NO_LAZY_FETCH", "1");
        git.env("GIT_DIR", &self.git_dir).args(args)
    }

    /// The cache of the suite in `dir` whose name has the `ending`.
    pub fn cache_file(&self, dir: &str, ending: &str, grounds: String) -> CacheFile {
        let name = format!("caselock-{}{ending}.cache", Digest::of(dir).short());
        CacheFile { path: self.git_dir.join(name), grounds }
    }

    /// The top of the work tree.
    pub fn top(&self) -> &Path {
        self.dir.ancestors().nth(self.prefix.matches('/').count()).unwrap_or(&self.dir)
    }

    /// The folder of the hooks, as git sees it from `dir`, without links.
    pub fn hooks_dir(dir: &Path) -> Result<PathBuf> {
        Self::git_path(dir, "hooks")
    }

    pub(super) fn git_path(dir: &Path, name: &str) -> Result<PathBuf> {
        let git = Git::new(dir, ["rev-parse", "--path-format=absolute", "--git-path", name]);
        git.text().map(PathBuf::from)
    }

    /// What differs from HEAD at or below `paths`, staged or not, untracked files included.
    pub fn uncommitted(&self, paths: &[&str]) -> Result<Vec<String>> {
        let status = self.git(["status", "--porcelain", "-z", "--no-renames"]);
        let status = status.args(["--untracked-files=all", "--"]);
        let status = status.args(paths).env("GIT_OPTIONAL_LOCKS", "0").text()?;
        let is_clutter =
            |line: &&str| line.strip_prefix("?? ").is_some_and(crate::source::is_clutter);
        let lines = status.split_terminator('\0').filter(|line| !is_clutter(line));
        let changed = lines.filter_map(|line| line.get("XY ".len()..));
        Ok(changed.map(|path| path.strip_prefix(&self.prefix).unwrap_or(path).to_owned()).collect())
    }

    /// The tree that a commit would have now.
    ///
    /// Git builds it, and so `commit -a`, `commit PATH`, `add -N`, and split and sparse indexes
    /// all mean here what they mean there.
    pub fn staged_tree(&self) -> Result<ObjectId> {
        parse_id(&self.git(["write-tree", "--missing-ok"]).text()?)
    }
}

/// Whether git's search from `dir` meets a repository. Its exit status is the same for none as for
/// one that it refuses.
fn is_in_repository(dir: &Path) -> bool {
    let dir = dir.canonicalize().unwrap_or_else(|_| dir.into());
    let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
    let ceilings =
        Vec::from_iter(std::env::split_paths(&ceilings).flat_map(|it| it.canonicalize()));
    #[cfg(unix)]
    let device =
        |dir: &Path| dir.metadata().ok().map(|it| std::os::unix::fs::MetadataExt::dev(&it));
    #[cfg(not(unix))]
    let device = |_: &Path| 0;
    let is_searched = |above: &&Path| {
        *above == dir || !ceilings.iter().any(|it| it == above) && device(above) == device(&dir)
    };
    let is_git_dir = |dir: &Path| dir.join("HEAD").exists() && dir.join("objects").exists();
    let has_one = |dir: &Path| dir.join(".git").is_file() || is_git_dir(&dir.join(".git"));
    std::env::var_os("GIT_DIR").is_some()
        || dir.ancestors().take_while(is_searched).any(|dir| has_one(dir) || is_git_dir(dir))
}

pub(super) fn parse_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).doing(format_args!("read the object name `{hex}`"))
}
