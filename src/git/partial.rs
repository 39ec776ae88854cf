//! What a partial clone has left on its remote. Git would fetch each blob by a request of its own.

use std::collections::BTreeSet;
use std::fs;

use super::repo::parse_id;
use super::rules::OBJECT_MISSING;
use super::{Git, ObjectId, Repo};
use crate::Result;
use crate::parallel::lock;
use crate::suite::CONFIG_FILE;

/// Whether `path` is a suite's settings, its log, or a file of an entry that is no list of lines.
fn is_small(path: &str) -> bool {
    let in_entry = path.rsplit_once("releases/").filter(|(_, rest)| !rest.starts_with("files/"));
    path.ends_with(CONFIG_FILE) || (in_entry.is_some() && !path.ends_with(".jsonl"))
}

impl Repo {
    /// Whether some of its objects may be on a remote alone.
    pub(super) fn is_partial(&self) -> bool {
        *self.objects.is_partial.get_or_init(|| {
            let packs = fs::read_dir(self.common_dir.join("objects/pack")).into_iter().flatten();
            packs.flatten().any(|pack| pack.path().extension().is_some_and(|it| it == "promisor"))
        })
    }

    /// Fetches `blob`, which is the file `path` of a suite, if it is not here. Settings, logs and the
    /// small files of entries are read one by one, from many commits, so one of them brings all.
    /// A mirror has one commit, whose reader says what it needs.
    pub(super) fn fetch_with_others(&self, path: &str, blob: ObjectId) -> Result<()> {
        if !self.is_partial() || self.objects.has(blob) {
            return Ok(());
        }
        self.fetch_listed(|may_ask| {
            let mut blobs = BTreeSet::from([blob]);
            if may_ask && self.mirror_of.is_none() && is_small(path) && !self.objects.has(blob) {
                blobs.extend(self.small_blobs()?);
            }
            Ok(blobs)
        })
    }

    /// Fetches those of `blobs` that are not here, in one request.
    pub(super) fn fetch_blobs(&self, blobs: BTreeSet<ObjectId>) -> Result<()> {
        self.fetch_listed(|_| Ok(blobs))
    }

    /// Many threads may miss a blob at once. The first fetches, and the others then list nothing.
    /// After one failure no remote is asked again, which `list` is told.
    fn fetch_listed(&self, list: impl FnOnce(bool) -> Result<BTreeSet<ObjectId>>) -> Result<()> {
        let mut failure = lock(&self.objects.fetching);
        let is_forbidden = std::env::var_os("GIT_NO_LAZY_FETCH").is_some_and(|it| it != "0");
        if is_forbidden && self.mirror_of.is_none() {
            return Ok(());
        }
        let mut blobs = list(failure.is_none())?;
        blobs.retain(|id| !self.objects.has(*id));
        if blobs.is_empty() {
            return Ok(());
        }
        if failure.is_none() {
            *failure = self.ask_remotes(&blobs).err();
            self.objects.reopen();
        }
        failure.clone().map_or(Ok(()), Err)
    }

    fn ask_remotes(&self, blobs: &BTreeSet<ObjectId>) -> Result<()> {
        let wanted = String::from_iter(blobs.iter().map(|id| format!("{id}\n")));
        let ask = |remote: &str| {
            let git = self.git_fetch().args(["--filter=blob:none", "--stdin", "--", remote]);
            git.input(wanted.as_bytes())?.run()
        };
        if self.mirror_of.is_some() {
            // Under git's old protocol a server may filter, and yet hand out no blob by its ID.
            return ask("origin").or_else(|_| {
                let branch = format!("refs/heads/{}", self.current_branch()?.unwrap_or_default());
                self.git_fetch()
                    .args(["--refetch", "--no-filter", "--depth=1", "origin", &branch])
                    .run()
            });
        }
        let mut outcome = Ok(());
        for remote in self.promisor_remotes()? {
            let Err(error) = ask(&remote) else { return Ok(()) };
            let said = &error.findings()[0].cause;
            let cause = format!("this partial clone could not fetch files from `{remote}`: {said}");
            let help = "run the command again once git can fetch";
            outcome = Err(OBJECT_MISSING.finding(cause, help).unable());
        }
        outcome
    }

    /// A `git fetch` that brings objects, and does nothing else.
    fn git_fetch(&self) -> Git {
        let git =
            self.git(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags"]);
        git.args(["--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc"])
    }

    /// Each blob that a commit has as a [small](is_small) file.
    fn small_blobs(&self) -> Result<Vec<ObjectId>> {
        let commits = self.git(["rev-list", "--all"]).bytes()?;
        let git = self.git(["diff-tree", "--stdin", "-z", "-r", "-m", "--root", "--no-commit-id"]);
        let git = git.args(["--no-renames", "--diff-filter=AM", "--"]);
        let git = git.args([":(top,glob)**/caselock.yaml", ":(top,glob)**/releases/**"]);
        let changes = git.input(&commits)?.text()?;
        // Each is `:<mode> <mode> <old> <new> <status>`, and then the path.
        let fields = Vec::from_iter(changes.split('\0'));
        let small = fields.as_chunks().0.iter().filter(|[_, path]| is_small(path));
        small.filter_map(|[change, _]| change.split(' ').nth(3)).map(parse_id).collect()
    }

    fn promisor_remotes(&self) -> Result<Vec<String>> {
        let git = self.git(["config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$"]);
        let settings = git.answer()?.unwrap_or_default();
        let remotes = (settings.lines())
            .filter_map(|line| line.strip_prefix("remote.")?.strip_suffix(".promisor true"));
        Ok(remotes.map(str::to_owned).chain(self.config("extensions.partialClone")?).collect())
    }
}
