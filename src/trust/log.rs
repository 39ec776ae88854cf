//! The log, verified: each entry is judged by the keys that were in force before it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::rules::{
    CHECKPOINT, ENTRY_MISSING, LOG_CHAIN, MANIFEST_CHANGED, MANIFEST_INVALID, NOT_A_SIGNER,
    RESET_UNVOUCHED, SIGNATURE_INVALID, THRESHOLD,
};
use super::{
    Body, FORMAT, LOG_FILE, LogLine, MANIFEST_FILE, Manifest, PublicKey, SIGNATURES_DIR, SecretKey,
    Signer, Signers, signature,
};
use crate::case::Digest;
use crate::change::Version;
use crate::change::rules::VERSION_ORDER;
use crate::source::{EntryKind, Files};
use crate::{Finding, Findings, Result};

const MAX_MANIFEST_BYTES: u64 = 50_000_000;
const MAX_SIGNATURE_BYTES: u64 = 4096;
const RESTORE: &str = "restore `releases/` from git";

/// An entry whose manifest follows the one before it, and whose signatures are all valid and
/// all by signers. Only verification makes one. Its other files have not been read.
#[derive(Debug, Clone)]
pub struct VerifiedEntry {
    line: LogLine,
    manifest: Manifest,
    signed: BTreeSet<PublicKey>,
    /// Each set of keys whose threshold this entry must meet.
    judges: Vec<Signers>,
}

impl VerifiedEntry {
    /// Verifies one entry, taking the log's word for the one before it.
    pub fn read(files: &dyn Files, lines: &[LogLine], at: usize) -> Result<Self> {
        let before = at
            .checked_sub(1)
            .map(|before| read_manifest(files, &lines[before], before))
            .transpose()?;
        let before = before.as_ref().map(|(manifest, _)| (manifest, lines[at - 1].digest));
        let (manifest, signed) = read_signed(files, &lines[at], at)?;
        Self::judge(&lines[at], at, manifest, signed, before)
    }

    fn judge(
        line: &LogLine,
        at: usize,
        manifest: Manifest,
        signed: BTreeSet<PublicKey>,
        before: Option<(&Manifest, Digest)>,
    ) -> Result<Self> {
        let path = format!("{}/{MANIFEST_FILE}", line.path());
        let refuse = |finding: Finding| Err(finding.in_file(&*path).into());
        if manifest.seq != at + 1
            || manifest.previous != before.map(|(_, digest)| digest.labelled())
        {
            let cause = format!("this entry was not made to stand on line {} of this log", at + 1);
            return refuse(LOG_CHAIN.finding(
                cause,
                "take the publishing branch's `releases/`, then make the entry again",
            ));
        }
        if manifest.dir() != line.dir {
            return refuse(
                MANIFEST_INVALID
                    .finding(format!("this is the manifest of {}", manifest.dir()), RESTORE),
            );
        }
        let judges = match (before.map(|(before, _)| before), &manifest.body) {
            (None, _) | (_, Body::Reset) => vec![manifest.keys.clone()],
            (Some(before), _) if before.name != manifest.name => {
                let cause = format!(
                    "this entry is for `{}`, and the log is that of `{}`",
                    manifest.name, before.name
                );
                return refuse(MANIFEST_INVALID.finding(cause, RESTORE));
            }
            (Some(before), Body::Keys) => vec![before.keys.clone(), manifest.keys.clone()],
            (Some(before), _) if before.keys == manifest.keys => vec![manifest.keys.clone()],
            (Some(_), _) => {
                let cause = "this entry names other signers than those in force";
                return refuse(
                    NOT_A_SIGNER
                        .finding(cause, "have the signers agree first, with `caselock keys add`"),
                );
            }
        };
        let entry = Self { line: line.clone(), manifest, signed, judges };
        match entry.signed.iter().find(|key| entry.signer(key).is_none()) {
            Some(key) => {
                let cause = format!(
                    "{} signed this entry, and is not one of its signers",
                    key.fingerprint()
                );
                let file = format!("{}/{}", line.path(), signature::signature_path(key));
                Err(NOT_A_SIGNER
                    .finding(cause, "remove the signature, and have a signer sign")
                    .in_file(file)
                    .into())
            }
            None => Ok(entry),
        }
    }

    /// This entry as it is once `keys` have signed it too.
    pub fn signed_also_by(mut self, keys: &[SecretKey]) -> Result<Self> {
        for Signer { key, .. } in keys.iter().map(|key| &key.signer) {
            if self.signer(key).is_none() {
                let cause =
                    format!("the key {} is not one of this suite's signers", key.fingerprint());
                let help = "pass a signer's key with `--key`, or have the signers add yours with `caselock keys add`";
                return Err(NOT_A_SIGNER.finding(cause, help).into());
            }
            self.signed.insert(*key);
        }
        Ok(self)
    }

    pub fn line(&self) -> &LogLine {
        &self.line
    }

    /// The digest of the manifest, which is the entry's checkpoint.
    pub fn digest(&self) -> Digest {
        self.line.digest
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The version, if this entry is a release.
    pub fn version(&self) -> Option<&Version> {
        self.manifest.release().map(|release| &release.version)
    }

    /// `key`, if it is one that may sign this entry.
    pub fn signer(&self, key: &PublicKey) -> Option<&Signer> {
        self.judges.iter().find_map(|keys| keys.get(key))
    }

    pub fn signed_by(&self) -> impl Iterator<Item = &Signer> {
        self.signed.iter().filter_map(|key| self.signer(key))
    }

    /// The fewest signatures that it still needs.
    pub fn lacking(&self) -> usize {
        self.judges.iter().map(|keys| keys.lacking(&self.signed)).max().unwrap_or(0)
    }

    /// Refuses an entry that is short of its threshold.
    pub fn require_threshold(&self) -> Result<(), Finding> {
        let Some(keys) = self.judges.iter().find(|keys| keys.lacking(&self.signed) > 0) else {
            return Ok(());
        };
        let (dir, needed) = (&self.line.dir, keys.threshold);
        let cause = format!(
            "{dir} has {} of the {needed} signature(s) that it needs",
            needed - keys.lacking(&self.signed)
        );
        let finding =
            THRESHOLD.finding(cause, "have a signer who has not yet signed run `caselock sign`");
        Err(finding.in_file(format!("{}/{SIGNATURES_DIR}", self.line.path())))
    }
}

fn read_manifest(files: &dyn Files, line: &LogLine, at: usize) -> Result<(Manifest, Vec<u8>)> {
    let path = format!("{}/{MANIFEST_FILE}", line.path());
    let Some(bytes) = files.read(&path, MAX_MANIFEST_BYTES)? else {
        let finding = ENTRY_MISSING
            .finding(format!("the log lists {}, which has no manifest", line.dir), RESTORE);
        return Err(finding.in_file(LOG_FILE).on_line(at as u32 + 1).into());
    };
    if Digest::of(&bytes) != line.digest {
        return Err(MANIFEST_CHANGED
            .finding("the manifest is not the one that the log lists", RESTORE)
            .in_file(path)
            .into());
    }
    let manifest =
        Manifest::parse(&bytes).map_err(|error| error.map(|finding| finding.in_file(&*path)))?;
    Ok((manifest, bytes))
}

/// An entry's manifest, and the keys that signed it.
fn read_signed(
    files: &dyn Files,
    line: &LogLine,
    at: usize,
) -> Result<(Manifest, BTreeSet<PublicKey>)> {
    let (manifest, bytes) = read_manifest(files, line, at)?;
    let (dir, mut signed, mut findings) = (line.path() + "/", BTreeSet::new(), Findings::default());
    for file in files.children(&format!("{dir}{SIGNATURES_DIR}"))? {
        let content = if file.kind == EntryKind::Other {
            None
        } else {
            files.read(&file.path, MAX_SIGNATURE_BYTES)?
        };
        let key = match content {
            Some(content) => signature::verify(&file.path[dir.len()..], &content, &bytes),
            None => Err(SIGNATURE_INVALID.finding("this is not a regular file", "remove it")),
        };
        signed.extend(findings.keep(key.map_err(|finding| finding.in_file(file.path).into()))?);
    }
    findings.finish().map(|()| (manifest, signed))
}

/// Every entry, verified. Only the last may be short of its threshold.
#[derive(Debug, Clone, Default)]
pub struct Log {
    entries: Vec<VerifiedEntry>,
    /// How many entries, from the first, a checkpoint vouches for.
    vouched: usize,
}

impl Log {
    /// Verifies the log, which must hold each of `checkpoints`.
    pub fn read(files: &dyn Files, checkpoints: &[Digest]) -> Result<Self> {
        Self::of_lines(files, &LogLine::read_all(files)?, checkpoints)
    }

    /// Verifies the entries of `lines`, which are the log or the start of it.
    pub fn of_lines(files: &dyn Files, lines: &[LogLine], checkpoints: &[Digest]) -> Result<Self> {
        let mut log = Self::default();
        for checkpoint in checkpoints {
            let at = lines.iter().position(|line| line.digest == *checkpoint);
            log.vouched = log.vouched.max(1 + at.ok_or_else(|| Self::lacks(checkpoint))?);
        }
        let read: Vec<_> =
            lines.par_iter().enumerate().map(|(at, line)| read_signed(files, line, at)).collect();
        let (mut sound, mut findings) = (Vec::new(), Findings::default());
        for entry in read {
            sound.extend(findings.keep(entry)?);
        }
        findings.finish()?;
        for (at, (manifest, signed)) in sound.into_iter().enumerate() {
            log.last().map(VerifiedEntry::require_threshold).transpose()?;
            let before = log.last().map(|before| (&before.manifest, before.digest()));
            let entry = VerifiedEntry::judge(&lines[at], at, manifest, signed, before)?;
            log.admit(&entry).map_err(|finding| {
                finding.in_file(format!("{}/{MANIFEST_FILE}", lines[at].path()))
            })?;
            log.entries.push(entry);
        }
        Ok(log)
    }

    /// The finding for a checkpoint that is in no log.
    pub fn lacks(checkpoint: &Digest) -> Finding {
        let cause = format!(
            "the log does not hold the checkpoint {}: it was replaced or cut off",
            checkpoint.labelled()
        );
        CHECKPOINT
            .finding(
                cause,
                "update this copy from the publishing branch; if that fails too, do not trust it",
            )
            .in_file(LOG_FILE)
    }

    /// The rules that need more than the entry before.
    fn admit(&self, entry: &VerifiedEntry) -> Result<(), Finding> {
        match &entry.manifest.body {
            Body::Release(release) if self.highest() >= Some(&release.version) => {
                Err(VERSION_ORDER.finding(format!("{} follows a release that is not lower", release.version), RESTORE))
            }
            Body::Yank { version, .. } if self.release(version).is_none() || self.yanked(version).is_some() => {
                Err(MANIFEST_INVALID.finding(format!("this yanks {version}, which is no release or is yanked already"), RESTORE))
            }
            // Anyone can write a reset, so naming its digest here would be asking the user to trust anyone.
            Body::Reset if self.vouched <= self.entries.len() => Err(RESET_UNVOUCHED.finding(
                "the keys were reset here, without the consent of the keys before",
                "get a checkpoint from the maintainers, by a way that you trust, and pass it with `--checkpoint`",
            )),
            _ => Ok(()),
        }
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

    /// The log as it was when it had `len` entries.
    pub fn first(&self, len: usize) -> Self {
        Self { entries: self.entries[..len].to_vec(), vouched: self.vouched.min(len) }
    }

    /// Whether a checkpoint vouches for the log. Later entries then rest on the keys that it names.
    pub fn is_anchored(&self) -> bool {
        self.vouched > 0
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
        self.entries.iter().find_map(|entry| match &entry.manifest.body {
            Body::Yank { version: yanked, reason } if yanked == version && entry.lacking() == 0 => {
                Some(reason.as_str())
            }
            _ => None,
        })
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
        let (at, previous) = (self.entries.len(), self.last().map(|last| last.digest().labelled()));
        let manifest =
            Manifest { format: FORMAT, name: name.to_owned(), seq: at + 1, previous, body, keys };
        let line = LogLine { digest: Digest::of(manifest.to_bytes()), dir: manifest.dir() };
        let before = self.last().map(|before| (&before.manifest, before.digest()));
        VerifiedEntry::judge(&line, at, manifest, BTreeSet::new(), before)?.signed_also_by(signed)
    }
}
