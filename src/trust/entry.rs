//! One entry of the log, verified against the entry before it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::redaction::Redaction;
use super::rules::{
    ENTRY_MISSING, LOG_CHAIN, MANIFEST_CHANGED, MANIFEST_INVALID, NOT_A_SIGNER, SIGNATURE_INVALID,
    THRESHOLD,
};
use super::{
    Body, LOG_FILE, LogLine, Manifest, PublicKey, SIGNATURES_DIR, SecretKey, Signer, Signers,
    signature,
};
use crate::case::Digest;
use crate::change::Version;
use crate::finding::unless_broken;
use crate::source::{EntryKind, Files};
use crate::text::count;
use crate::{Finding, Findings, Result, Rule};

const MAX_MANIFEST_BYTES: u64 = 50_000_000;
const MAX_SIGNATURE_BYTES: u64 = 4096;
pub(super) const RESTORE: &str = "restore `releases/` from git";

/// An entry whose manifest follows the one before it, and whose signatures are all valid and
/// all by signers. Only verification makes one. Its other files have not been read.
#[derive(Debug, Clone)]
pub struct VerifiedEntry {
    pub(super) line: LogLine,
    pub(super) manifest: Manifest,
    signed: BTreeSet<PublicKey>,
    /// Each set of keys whose threshold this entry must meet.
    judges: Vec<Signers>,
    pub(super) redactions: Vec<Arc<Redaction>>,
    /// How many entries of the log count as written so far.
    pub(super) log_len: usize,
}

impl VerifiedEntry {
    /// Verifies one entry, taking the log's word for the one before it, and for its redactions.
    pub fn read(files: &dyn Files, lines: &[LogLine], at: usize) -> Result<Self> {
        let before = (at > 0).then(|| read_manifest(files, &lines[at - 1], at - 1)).transpose()?;
        let before = before.as_ref().map(|(manifest, _)| (manifest, lines[at - 1].digest));
        let (manifest, signed) = read_signed(files, &lines[at], at)?;
        let mut entry = Self::judge(&lines[at], at, manifest, signed, before)?;
        if entry.version().is_some() {
            Manifest::between_releases(files, lines, at)?.iter().for_each(|it| entry.follow(it));
        }
        Ok(entry)
    }

    pub(super) fn judge(
        line: &LogLine,
        at: usize,
        manifest: Manifest,
        signed: BTreeSet<PublicKey>,
        before: Option<(&Manifest, Digest)>,
    ) -> Result<Self> {
        let refuse = |rule: Rule, cause: &str, help: &str| {
            Err(rule.finding(cause, help).in_file(line.manifest_path()).into())
        };
        let previous = before.map(|(_, digest)| digest.labelled());
        if manifest.seq != at + 1 || manifest.previous != previous {
            let cause = format!("this entry was not made to stand on line {} of this log", at + 1);
            let help = "drop it with `caselock undo`, then make the entry again";
            return refuse(LOG_CHAIN, &cause, help);
        }
        if manifest.dir() != line.dir {
            let cause = format!("this is the manifest of {}", manifest.dir());
            return refuse(MANIFEST_INVALID, &cause, RESTORE);
        }
        let judges = match (before.map(|(before, _)| before), &manifest.body) {
            (Some(before), _) if before.format > manifest.format => {
                let cause = "this entry has an older format than the one before it";
                return refuse(MANIFEST_INVALID, cause, "upgrade caselock, and make it again");
            }
            (None, _) | (_, Body::Reset) => vec![manifest.keys.clone()],
            (Some(before), _) if before.name != manifest.name => {
                let (own, logged) = (&manifest.name, &before.name);
                let cause = format!("this entry is for `{own}`, and the log is that of `{logged}`");
                return refuse(MANIFEST_INVALID, &cause, RESTORE);
            }
            (Some(before), Body::Keys) => vec![before.keys.clone(), manifest.keys.clone()],
            (Some(before), _) if before.keys == manifest.keys => vec![manifest.keys.clone()],
            (Some(_), _) => {
                let cause = "this entry names other signers than those in force";
                let help = "have the signers agree first, with `caselock keys add`";
                return refuse(NOT_A_SIGNER, cause, help);
            }
        };
        if let Some(key) = signed.iter().find(|key| judges.iter().all(|it| it.get(key).is_none())) {
            let cause =
                format!("{} signed this entry, and is not one of its signers", key.fingerprint());
            let help = "remove the signature, and have a signer sign";
            let file = format!("{}/{}", line.path(), signature::signature_path(key));
            return Err(NOT_A_SIGNER.finding(cause, help).in_file(file).into());
        }
        let (line, redactions, log_len) = (line.clone(), Vec::new(), usize::MAX);
        Ok(Self { line, manifest, signed, judges, redactions, log_len })
    }

    /// This entry as it is once `keys` have signed it too.
    pub fn signed_also_by(mut self, keys: &[SecretKey]) -> Result<Self> {
        for Signer { key, .. } in keys.iter().map(|key| &key.signer) {
            if self.signer(key).is_none() {
                let cause =
                    format!("the key {} is not one of this suite's signers", key.fingerprint());
                let help = "pass a signer's key with `--key`, or have the signers add yours with `caselock keys add`. If their keys are all lost, `caselock keys reset` replaces them";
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
    fn signer(&self, key: &PublicKey) -> Option<&Signer> {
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
        let lacking = keys.lacking(&self.signed);
        let cause = format!("{} needs {}", self.line.dir, count(lacking, "more signature"));
        let absent = keys.signers.iter().filter(|signer| !self.signed.contains(&signer.key));
        let absent: Vec<_> = absent.take(10).map(Signer::label).collect();
        let help = format!("have {lacking} of these run `caselock sign`: {}", absent.join(", "));
        let finding = THRESHOLD.finding(cause, help);
        Err(finding.in_file(format!("{}/{SIGNATURES_DIR}", self.line.path())))
    }
}

impl Manifest {
    /// Those from line `start` on that are of no release, less any that is damaged. Their signatures
    /// are not read.
    pub fn between_releases(
        files: &dyn Files,
        lines: &[LogLine],
        start: usize,
    ) -> Result<Vec<Self>> {
        let mut manifests = Vec::new();
        for (at, line) in
            lines.iter().enumerate().skip(start).filter(|(_, it)| it.version().is_none())
        {
            manifests.extend(unless_broken(read_manifest(files, line, at))?.map(|(it, _)| it));
        }
        Ok(manifests)
    }
}

fn read_manifest(files: &dyn Files, line: &LogLine, at: usize) -> Result<(Manifest, Vec<u8>)> {
    let path = line.manifest_path();
    let Some(bytes) = files.read(&path, MAX_MANIFEST_BYTES)? else {
        let finding = ENTRY_MISSING
            .finding(format!("the log lists {}, which has no manifest", line.dir), RESTORE);
        return Err(finding.in_file(LOG_FILE).on_line(at as u32 + 1).into());
    };
    if Digest::of(&bytes) != line.digest {
        let cause = "the manifest is not the one that the log lists";
        return Err(MANIFEST_CHANGED.finding(cause, RESTORE).in_file(path).into());
    }
    let manifest = Manifest::parse(&bytes).map_err(|error| error.in_file(&path))?;
    Ok((manifest, bytes))
}

/// An entry's manifest, and the keys that signed it.
pub(super) fn read_signed(
    files: &dyn Files,
    line: &LogLine,
    at: usize,
) -> Result<(Manifest, BTreeSet<PublicKey>)> {
    let (manifest, bytes) = read_manifest(files, line, at)?;
    let (dir, mut signed, mut findings) = (line.path() + "/", BTreeSet::new(), Findings::default());
    for file in files.children(&format!("{dir}{SIGNATURES_DIR}"))? {
        let content = match file.kind {
            EntryKind::Other => None,
            _ => files.read(&file.path, MAX_SIGNATURE_BYTES)?,
        };
        let key = match content {
            Some(content) => signature::verify(&file.path[dir.len()..], &content, &bytes),
            None => Err(SIGNATURE_INVALID.finding("this is not a regular file", "remove it")),
        };
        signed.extend(findings.keep(key.map_err(|finding| finding.in_file(file.path).into()))?);
    }
    findings.finish().map(|()| (manifest, signed))
}
