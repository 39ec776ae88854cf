//! The log, verified: each entry is judged by the keys that were in force before it.

use std::collections::BTreeSet;

use super::entry::{RESTORE, read_signed};
use super::rules::{CHECKPOINT, MANIFEST_INVALID, RESET_UNVOUCHED};
use super::{
    Body, KeyChange, LOG_FILE, Layer, LogLine, Manifest, ReleaseInfo, Removed, SecretKey, Signers,
    VerifiedEntry,
};
use crate::case::Digest;
use crate::change::Version;
use crate::change::rules::VERSION_ORDER;
use crate::finding::gather;
use crate::source::Files;
use crate::{Finding, Result, StoredFormat, parallel};

/// Every entry, verified. Only the last may be short of its threshold.
#[derive(Debug, Clone, Default)]
pub struct Log {
    entries: Vec<VerifiedEntry>,
    /// How many entries, from the first, a checkpoint vouches for.
    vouched: usize,
    /// Why the entries stop before the files' log does, and the number of the entry at fault.
    unvouched_reset: Option<(Finding, usize)>,
    /// Yanks that come after these entries, as the publishing branch has for an older checkout.
    later_yanks: Vec<(Version, String)>,
}

impl Log {
    /// Verifies the log, which must hold each of `checkpoints`.
    pub fn read(files: &dyn Files, checkpoints: &[Digest]) -> Result<Self> {
        Self::of_lines(files, &LogLine::read_all(files)?, checkpoints)
    }

    /// As [`Self::read`], but where a checkpoint is given and none vouches for a key reset, the
    /// log up to the newest checkpoint: the old keys may have been stolen, and have signed what
    /// follows it. Their yanks still count, up to the reset.
    pub fn read_vouched(files: &dyn Files, checkpoints: &[Digest]) -> Result<Self> {
        let log = Self::up_to_unvouched_reset(files, &LogLine::read_all(files)?, checkpoints)?;
        if !log.is_anchored() || log.unvouched_reset.is_none() {
            return log.whole();
        }
        let vouched = log.first(log.vouched).with_yanks_of(&log);
        Ok(Self { unvouched_reset: log.unvouched_reset, ..vouched })
    }

    /// Verifies the entries of `lines`, which are the log or the start of it.
    pub fn of_lines(files: &dyn Files, lines: &[LogLine], checkpoints: &[Digest]) -> Result<Self> {
        Self::up_to_unvouched_reset(files, lines, checkpoints)?.whole()
    }

    /// Refuses a log that stops at a key reset.
    pub fn whole(self) -> Result<Self> {
        self.unvouched_reset.clone().map_or(Ok(self), |(finding, _)| Err(finding.into()))
    }

    /// The key reset that no checkpoint vouches for, if this log stops short, and its number.
    pub fn unvouched_reset(&self) -> Option<&(Finding, usize)> {
        self.unvouched_reset.as_ref()
    }

    /// This log, which is the start of `later`, knowing what that has yanked since.
    pub fn with_yanks_of(self, later: &Self) -> Self {
        let yank = |(version, _): (&Version, _)| {
            Some((version.clone(), later.yanked(version)?.to_owned()))
        };
        Self { later_yanks: later.releases().filter_map(yank).collect(), ..self }
    }

    /// Has one of its releases take the redactions of `same`, which is that release in a later log.
    pub fn take_redactions(&mut self, same: VerifiedEntry) {
        let len = self.entries.len();
        let own = &mut self.entries[same.manifest.seq - 1];
        (own.redactions, own.log_len) = (same.redactions, len);
    }

    fn up_to_unvouched_reset(
        files: &dyn Files,
        lines: &[LogLine],
        checkpoints: &[Digest],
    ) -> Result<Self> {
        let mut log = Self::default();
        for checkpoint in checkpoints {
            let at = lines.iter().position(|line| line.digest == *checkpoint);
            log.vouched = log.vouched.max(1 + at.ok_or_else(|| Self::lacks(checkpoint))?);
        }
        let read = parallel::map_range(lines.len(), |at| read_signed(files, &lines[at], at));
        for (at, (manifest, signed)) in gather(read)?.into_iter().enumerate() {
            log.last().map(VerifiedEntry::require_threshold).transpose()?;
            let before = log.last().map(|before| (&before.manifest, before.digest()));
            let entry = VerifiedEntry::judge(&lines[at], at, manifest, signed, before)?;
            if let Err(finding) = log.admit(&entry) {
                let finding = finding.in_file(lines[at].manifest_path());
                if finding.rule != RESET_UNVOUCHED.id {
                    return Err(finding.into());
                }
                return Ok(Self { unvouched_reset: Some((finding, at + 1)), ..log });
            }
            if entry.manifest.removals().next().is_some() {
                log.entries.iter_mut().for_each(|earlier| earlier.follow(&entry.manifest));
            }
            log.entries.push(entry);
        }
        Ok(log)
    }

    /// Refuses `lines` that lack one of `digests`. This vouches for nothing.
    pub fn require_held(
        lines: &[LogLine],
        digests: impl IntoIterator<Item = Digest>,
    ) -> Result<()> {
        let lacking = digests.into_iter().find(|digest| !Self::holds(lines, digest));
        lacking.map_or(Ok(()), |digest| Err(Self::lacks(&digest).into()))
    }

    /// Whether one of `lines` is of the entry with this digest.
    pub fn holds(lines: &[LogLine], digest: &Digest) -> bool {
        lines.iter().any(|line| line.digest == *digest)
    }

    /// The finding for a checkpoint that is in no log.
    pub fn lacks(checkpoint: &Digest) -> Finding {
        let cause = format!(
            "the log does not hold the checkpoint {}: it was replaced or cut off",
            checkpoint.labelled()
        );
        let help =
            "update this copy from the publishing branch; if that fails too, do not trust it";
        CHECKPOINT.finding(cause, help).in_file(LOG_FILE)
    }

    /// The rules that need more than the entry before.
    fn admit(&self, entry: &VerifiedEntry) -> Result<(), Finding> {
        let fits = |(version, removed): (&Version, &Removed)| {
            let release = self.release(version).and_then(|it| it.manifest.release());
            release.is_some_and(|release| removed.fits(release))
        };
        let can_yank = |version| self.release(version).is_some() && self.yanked(version).is_none();
        let invalid = |cause: &str| Err(MANIFEST_INVALID.finding(cause, RESTORE));
        match &entry.manifest.body {
            Body::Release(ReleaseInfo { version, .. }) if self.highest() >= Some(version) => {
                let cause = format!("{version} follows a release that is not lower");
                Err(VERSION_ORDER.finding(cause, RESTORE))
            }
            Body::Release(new) if !new.layers.is_empty() && new.layers != self.layers() => {
                invalid("`layers` is not the index of the release before")
            }
            Body::Yank { version, .. } if !can_yank(version) => {
                invalid(&format!("this yanks {version}, which is no release or is yanked already"))
            }
            Body::Redact { releases, .. } if releases.is_empty() || !releases.iter().all(fits) => {
                invalid("this redacts what no earlier release has")
            }
            // Anyone can write a reset, so the help does not name its digest.
            Body::Reset if self.vouched <= self.entries.len() => {
                let cause = "the keys were reset here, without the consent of the keys before";
                let help = "get a checkpoint from the maintainers, by a way that you trust, then run `git config --add caselock.checkpoint DIGEST` or pass `--checkpoint`";
                Err(RESET_UNVOUCHED.finding(cause, help))
            }
            _ => Ok(()),
        }
    }

    /// The layers of the last release's index.
    fn layers(&self) -> Vec<Layer> {
        let last = self.entries.iter().rev().find_map(|entry| entry.manifest.release());
        last.map_or(Vec::new(), ReleaseInfo::all_layers)
    }

    pub fn entries(&self) -> &[VerifiedEntry] {
        &self.entries
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.entries.iter().map(|entry| entry.line.clone()).collect()
    }

    pub fn last(&self) -> Option<&VerifiedEntry> {
        self.entries.last()
    }

    /// The log as it was when it had `len` entries. Its releases' files are still those of today.
    pub fn first(&self, len: usize) -> Self {
        let mut entries = self.entries[..len].to_vec();
        entries.iter_mut().for_each(|entry| entry.log_len = len);
        Self { entries, vouched: self.vouched.min(len), ..Self::default() }
    }

    /// Whether a checkpoint vouches for the log. Later entries then rest on the keys that it names.
    pub fn is_anchored(&self) -> bool {
        self.vouched > 0
    }

    /// Whether a checkpoint is at or after `entry`, and so fixes its bytes whoever holds the keys.
    pub fn vouches_for(&self, entry: &VerifiedEntry) -> bool {
        entry.manifest.seq <= self.vouched
    }

    /// What `entry` does to the signers, if it is a key change or a reset.
    pub fn key_change(&self, entry: &VerifiedEntry) -> Option<KeyChange> {
        let Manifest { seq, body, keys, .. } = &entry.manifest;
        let before = seq.checked_sub(2).and_then(|at| self.entries.get(at));
        matches!(body, Body::Keys | Body::Reset)
            .then(|| KeyChange::between(before.map(|before| &before.manifest.keys), keys))
    }

    /// The releases, oldest first, drafts and yanked ones included.
    pub fn releases(&self) -> impl DoubleEndedIterator<Item = (&Version, &VerifiedEntry)> {
        self.entries.iter().filter_map(|entry| Some((entry.version()?, entry)))
    }

    pub fn release(&self, version: &Version) -> Option<&VerifiedEntry> {
        self.releases().find(|(other, _)| *other == version).map(|(_, entry)| entry)
    }

    pub fn highest(&self) -> Option<&Version> {
        self.releases().next_back().map(|(version, _)| version)
    }

    /// The latest stable release that is not yanked and has its signatures: the next one's base.
    pub fn latest(&self) -> Option<&VerifiedEntry> {
        let counts = |(version, entry): &(&Version, &VerifiedEntry)| {
            version.is_stable() && entry.lacking() == 0 && self.yanked(version).is_none()
        };
        self.releases().rfind(counts).map(|(_, entry)| entry)
    }

    /// The reason for which `version` was yanked.
    pub fn yanked(&self, version: &Version) -> Option<&str> {
        // Deleting a yank's signatures must not undo it for somebody whose checkpoint holds it.
        let counts = |entry: &VerifiedEntry| entry.lacking() == 0 || self.vouches_for(entry);
        let own = self.entries.iter().filter_map(|entry| match &entry.manifest.body {
            Body::Yank { version, reason } if counts(entry) => Some((version, reason)),
            _ => None,
        });
        let mut yanks =
            own.chain(self.later_yanks.iter().map(|(version, reason)| (version, reason)));
        yanks.find(|(yanked, _)| *yanked == version).map(|(_, reason)| reason.as_str())
    }

    /// The entry that follows the last, as it is once the keys of `signed` have signed it.
    pub fn next(
        &self,
        name: &str,
        body: Body,
        keys: Signers,
        signed: &[SecretKey],
    ) -> Result<VerifiedEntry> {
        self.last().map(VerifiedEntry::require_threshold).transpose()?;
        let before = self.last().map(|before| (&before.manifest, before.digest()));
        let (at, previous) = (self.entries.len(), before.map(|(_, digest)| digest.labelled()));
        let (format, name) = (StoredFormat::CURRENT, name.to_owned());
        let manifest = Manifest { format, name, seq: at + 1, previous, body, keys };
        let line = LogLine { digest: Digest::of(manifest.to_bytes()), dir: manifest.dir() };
        VerifiedEntry::judge(&line, at, manifest, BTreeSet::new(), before)?.signed_also_by(signed)
    }
}
