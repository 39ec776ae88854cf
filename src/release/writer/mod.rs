//! Adding to the log: releases, key changes, yanks and signatures. Each is one commit.

mod cosign;
mod redact;
mod store;
mod tagging;

pub use redact::{Removals, Shortening};

use super::read::CASES;
use super::rules::{DRAFT_PENDING, PUBLISHED, SUITE_RENAMED, UNCOMMITTED, WRONG_BRANCH, YANKED};
use super::shards::is_shard;
use super::{
    ATTRIBUTES, ATTRIBUTES_FILE, HookOutput, Judged, LastIndex, Look, Published, Release,
    ReleasePlan, Releases, Transaction, check_layout, has_tree,
};
use crate::case::Digest;
use crate::change::Version;
use crate::git::{ObjectId, Repo, TreeFiles};
use crate::suite::{CONFIG_FILE, Config};
use crate::trust::rules::KEY;
use crate::trust::{
    Body, LOG_FILE, Log, LogLine, ReleaseInfo, SecretKey, Signers, VerifiedEntry, signature_path,
};
use crate::{Error, Result, require_none};

/// A suite as HEAD has it, locked against any other caselock.
pub struct LogWriter<'a> {
    repo: &'a Repo,
    transaction: Transaction<'a>,
    pub head: ObjectId,
    pub checkpoints: Vec<Digest>,
    pub files: TreeFiles<'a>,
    pub config: Config,
    pub log: Log,
    pub published: Published<'a>,
    /// How many entries are published.
    settled: usize,
    /// A draft that the next entry replaces.
    replaced: Option<VerifiedEntry>,
    pub last_index: LastIndex,
}

/// A release whose files are written, and not yet signed. Only [`LogWriter::stage`] makes one.
pub struct Staged(ReleaseInfo);

impl<'a> LogWriter<'a> {
    /// Opens the suite in the folder of `repo`, whose `parts` must have no uncommitted changes.
    pub fn open(
        repo: &'a Repo,
        parts: &[&str],
        checkpoints: &[Digest],
        hook_output: HookOutput,
    ) -> Result<Self> {
        let transaction = Transaction::begin(repo, hook_output)?;
        let head = committed_head(repo, parts)?;
        let files = repo.files_at(head)?;
        let (config, log) = (Config::read(&files)?, Log::read(&files, checkpoints)?);
        check_layout(&files, &log.lines())?;
        let published = Published::in_clone(repo, &config.branch)?;
        let settled = published.count(&files, &log)?;
        Ok(Self {
            repo,
            transaction,
            head,
            checkpoints: checkpoints.to_vec(),
            files,
            config,
            log,
            published,
            settled,
            replaced: None,
            last_index: LastIndex::default(),
        })
    }

    pub fn releases(&self) -> Releases<'_> {
        Releases { files: &self.files, log: self.log.clone(), last_index: self.last_index.clone() }
    }

    /// Lets `look` see the next commit before its hooks do.
    pub fn before_commit(&self, look: Look) {
        self.transaction.before_commit(look);
    }

    /// The entries that are not published yet.
    pub fn drafts(&self) -> &[VerifiedEntry] {
        &self.log.entries()[self.settled..]
    }

    /// Lets the next release take the place of the last entry, which must be a draft release.
    pub fn redo(&mut self) -> Result<()> {
        let draft = match (self.drafts().last(), self.log.last()) {
            (Some(draft), _) if draft.version().is_some() => draft.clone(),
            (None, Some(last)) => {
                let help = "release the change under a new version; or, if it was not pushed, run `caselock undo` first";
                return Err(already_published(last, help));
            }
            _ => {
                let cause = "the log does not end in a draft release";
                return Err(Error::usage(cause, "leave out `--redo`"));
            }
        };
        self.log = self.log.first(self.log.entries().len() - 1);
        self.replaced = Some(draft);
        Ok(())
    }

    /// The draft that [`LogWriter::redo`] set aside.
    pub fn replaced(&self) -> Option<Release<'_>> {
        Release::of(&self.files, self.replaced.as_ref()?)
    }

    /// Refuses while an earlier release is still a draft.
    pub fn require_no_draft(&self) -> Result<()> {
        let mut drafts = self.drafts().iter();
        let Some((draft, version)) = drafts.find_map(|draft| Some((draft, draft.version()?)))
        else {
            return Ok(());
        };
        let finish = match draft.lacking() {
            0 => format!("merge it into `{}`", self.config.branch),
            _ => "have it signed with `caselock sign`".to_owned(),
        };
        let help = format!(
            "{finish}, replace it with `caselock tag --redo --no-tag`, or drop it with `caselock undo`"
        );
        Err(DRAFT_PENDING.finding(format!("{version} is still a draft"), help).into())
    }

    /// Refuses off the publishing branch, where that can be seen, and on a detached HEAD.
    pub fn require_publishing_branch(&self) -> Result<()> {
        let branch = &self.config.branch;
        if self.repo.may_publish_on(branch)? {
            return Ok(());
        }
        let cause = format!("releases are published on `{branch}`, and HEAD is elsewhere");
        let help =
            format!("switch to `{branch}`, or pass `--no-tag` to make a draft for a pull request");
        Err(WRONG_BRANCH.finding(cause, help).into())
    }

    /// Writes the files of a release, which [`LogWriter::release`] then commits.
    pub fn stage(&self, plan: ReleasePlan, notes: &str, keys: &[SecretKey]) -> Result<Staged> {
        // A release may be large, so what does not depend on its files is refused before any is written.
        self.require_same_name()?;
        self.log.next(&self.config.name, Body::Keys, self.signers(keys), keys)?;
        self.stage_files(&plan.review.suite.files)?;
        let (dir, transaction) = (format!("releases/{}", plan.version), &self.transaction);
        let blobs = Judged::of(self.repo).blobs(&self.files, self.releases().all().next_back())?;
        let store = |name: &str, digest: Digest, bytes: &[u8]| match blobs.get(&digest) {
            Some(&blob) => transaction.add(&format!("{dir}/{name}"), bytes, blob),
            None => transaction.write(&format!("{dir}/{name}"), bytes),
        };
        plan.render(notes, Some(&store)).map(Staged)
    }

    /// Signs and commits a release. The first entry makes `keys` the signers.
    pub fn release(&self, Staged(info): Staged, keys: &[SecretKey]) -> Result<VerifiedEntry> {
        let subject = format!("Release {} {}", self.config.name, info.version);
        if has_tree(&info) || info.files.keys().filter(|name| is_shard(name, CASES)).count() > 1 {
            self.repo.send_no_copies()?;
        }
        self.append(Body::Release(info), self.signers(keys), keys, &subject)
    }

    /// The signers in force. Before the first entry, those of `keys`, of whom one must sign.
    pub fn signers(&self, keys: &[SecretKey]) -> Signers {
        self.log.last().map_or_else(|| Signers::of(keys, 1), |last| last.manifest().keys.clone())
    }

    pub fn change_keys(&self, signers: Signers, keys: &[SecretKey]) -> Result<VerifiedEntry> {
        if self.log.last().is_some_and(|last| last.manifest().keys == signers) {
            let help = "`caselock keys list` shows the keys in force";
            return Err(KEY.finding("this would change nothing", help).into());
        }
        let subject = format!("Change the signers of {}", self.config.name);
        self.append(Body::Keys, signers, keys, &subject)
    }

    pub fn reset_keys(&self, signers: Signers, keys: &[SecretKey]) -> Result<VerifiedEntry> {
        let Some(last) = self.log.last() else {
            let cause = "the log is empty, so there are no keys to reset";
            return Err(Error::usage(cause, "use `caselock keys add`"));
        };
        // The keys that could complete it are likely the lost ones.
        let help = "drop this draft first, with `caselock undo`";
        last.require_threshold().map_err(|finding| finding.with_help(help))?;
        let subject = format!("Reset the signers of {}", self.config.name);
        self.append(Body::Reset, signers, keys, &subject)
    }

    pub fn yank(
        &self,
        version: &Version,
        reason: &str,
        keys: &[SecretKey],
    ) -> Result<VerifiedEntry> {
        if let Some(earlier) = self.log.yanked(version) {
            let cause = format!("{version} was yanked already: {earlier}");
            return Err(YANKED.finding(cause, "there is nothing to do").into());
        }
        if self.drafts().iter().any(|draft| draft.version() == Some(version)) {
            let cause = format!("{version} is still a draft");
            return Err(DRAFT_PENDING.finding(cause, "drop it with `caselock undo`").into());
        }
        let body = Body::Yank { version: version.clone(), reason: reason.to_owned() };
        self.append(body, self.signers(keys), keys, &format!("Yank {} {version}", self.config.name))
    }

    fn require_same_name(&self) -> Result<()> {
        let (name, logged) = (&self.config.name, self.log.last().map(|last| &last.manifest().name));
        let Some(logged) = logged.filter(|logged| *logged != name) else { return Ok(()) };
        let cause = format!("the suite is named `{name}`, and its log is that of `{logged}`");
        let help = "restore the name; a fork takes a new one with `caselock keys reset`";
        Err(SUITE_RENAMED.finding(cause, help).in_file(CONFIG_FILE).into())
    }

    /// Signs an entry, and commits it with all that is staged.
    fn append(
        &self,
        body: Body,
        signers: Signers,
        keys: &[SecretKey],
        subject: &str,
    ) -> Result<VerifiedEntry> {
        if body != Body::Reset {
            self.require_same_name()?;
        }
        if let Some(fault) = signers.fault() {
            let help = "choose a threshold from 1 to the number of keys";
            return Err(KEY.finding(fault, help).into());
        }
        let entry = self.log.next(&self.config.name, body, signers, keys)?;
        let (line, manifest) = (entry.line(), entry.manifest().to_bytes());
        self.transaction.write(&line.manifest_path(), &manifest)?;
        self.write_signatures(line, &manifest, keys)?;
        let log: String = self.log.lines().iter().chain([line]).map(ToString::to_string).collect();
        self.transaction.write(LOG_FILE, log.as_bytes())?;
        self.transaction.write(ATTRIBUTES_FILE, ATTRIBUTES.as_bytes())?;

        // Whoever resets the keys vouches for that reset to their own hooks.
        let own_reset = (entry.manifest().body == Body::Reset).then(|| entry.digest());
        let checkpoints: Vec<_> = self.checkpoints.iter().copied().chain(own_reset).collect();
        let dropped = self.replaced.as_ref().map(VerifiedEntry::line);
        self.transaction.commit(self.head, Some(line), dropped, subject, &checkpoints)?;
        Ok(entry)
    }

    fn write_signatures(&self, line: &LogLine, manifest: &[u8], keys: &[SecretKey]) -> Result<()> {
        keys.iter().try_for_each(|key| {
            let path = format!("{}/{}", line.path(), signature_path(&key.signer.key));
            self.transaction.write(&path, &key.sign(manifest)?)
        })
    }
}

fn already_published(entry: &VerifiedEntry, help: &str) -> Error {
    PUBLISHED.finding(format!("{} is published, and cannot change", entry.line().dir), help).into()
}

/// HEAD, if it has all of `parts` as the working files do, and the next commit will be a plain one.
pub(super) fn committed_head(repo: &Repo, parts: &[&str]) -> Result<ObjectId> {
    if repo.is_merging()? {
        let cause = "git is in the middle of a merge, cherry-pick or revert";
        return Err(UNCOMMITTED.finding(cause, "finish or abort that first").into());
    }
    require_committed(repo.uncommitted(parts)?)?;
    let head = repo.resolve("HEAD")?;
    Ok(head.ok_or_else(|| UNCOMMITTED.finding("there are no commits yet", "commit the suite"))?)
}

/// Refuses these paths, which have changes that are not committed.
pub fn require_committed(paths: Vec<String>) -> Result<()> {
    let (cause, help) = ("this has changes that are not committed", "commit them, or stash them");
    require_none(paths.into_iter().take(20).map(|it| UNCOMMITTED.finding(cause, help).in_file(it)))
}
