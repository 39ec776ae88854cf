//! Questions about commits and the index, and small changes to them.

use super::{ObjectId, Repo};
use crate::Result;

impl Repo {
    /// Whether a merge left conflicts at or below `path`.
    pub fn has_conflicts(&self, path: &str) -> Result<bool> {
        Ok(!self.git(["ls-files", "--unmerged", "--", path]).bytes()?.is_empty())
    }

    /// Makes the folder `path` what it is in `commit`, in the index and in the working files.
    pub fn restore_folder(&self, path: &str, commit: ObjectId) -> Result<()> {
        self.git(["rm", "-r", "--force", "--quiet", "--ignore-unmatch", "--", path]).run()?;
        if self.files_at(commit)?.folder(path)?.is_none() {
            return Ok(());
        }
        let source = format!("--source={commit}");
        self.git(["restore", &source, "--staged", "--worktree", "--", path]).run()
    }

    /// Whether two commits differ in anything but `path`, which starts at the top.
    pub fn differ_outside(&self, a: ObjectId, b: ObjectId, path: &str) -> Result<bool> {
        let git = self.git(["diff-tree", "--quiet", "-r", &a.to_string(), &b.to_string(), "--"]);
        Ok(git.args([":(top)", &format!(":(top,literal,exclude){path}")]).answer()?.is_none())
    }

    /// Whether any remote's branch, as last fetched, has `commit`.
    pub fn is_on_a_remote(&self, commit: ObjectId) -> Result<bool> {
        let git = self.git(["for-each-ref", "--count=1", "--contains", &commit.to_string()]);
        Ok(!git.args(["refs/remotes"]).bytes()?.is_empty())
    }

    /// Whether `git archive` leaves out each of `paths`, of which a folder ends in `/`. The
    /// attributes are those of the working files, or from git 2.41 on those of `revision`.
    pub fn export_ignores(&self, paths: [&str; 2], revision: Option<&str>) -> Result<[bool; 2]> {
        let mut git = self.git(["check-attr", "export-ignore", "--"]).args(paths);
        if let Some(revision) = revision {
            git = git.env("GIT_ATTR_SOURCE", revision);
        }
        let lines = git.lines()?;
        Ok(paths.map(|path| lines.contains(&format!("{path}: export-ignore: set"))))
    }

    /// Takes back the changes at or below `path` that are not staged.
    pub fn discard_unstaged(&self, path: &str) -> Result<()> {
        match &self.git(["ls-files", "-z", "--modified", "--", path]).bytes()?[..] {
            [] => Ok(()),
            files => self.git(["checkout-index", "--force", "-z", "--stdin"]).input(files)?.run(),
        }
    }
}
