//! Entries of the log, as jobs report them.

use serde::Serialize;

use super::{Notices, Outcome, Project};
use crate::Result;
use crate::case::{CaseId, Labelled};
use crate::change::Version;
use crate::release::writer::LogWriter;
use crate::suite::{AnyKind, CONFIG_FILE};
use crate::trust::{Body, KeyChange, Log, PublicKey, RELEASES_DIR, Removed, Signer, VerifiedEntry};

/// The parts of a suite that must be committed before an entry that is not a release.
pub(super) const LOG_PARTS: [&str; 2] = [CONFIG_FILE, RELEASES_DIR];

/// A release, key change, key reset, yank or redaction.
#[derive(Debug, Serialize)]
pub struct EntrySummary {
    /// Its place in the log, from 1.
    pub seq: usize,
    /// `release`, `keys`, `reset`, `yank` or `redact`.
    pub kind: &'static str,
    /// The suite's name.
    pub name: String,
    /// The release that it is, or that it yanks.
    pub version: Option<Version>,
    /// How many cases a release has.
    pub cases: Option<usize>,
    /// How many of those are redacted.
    pub redacted: Option<usize>,
    /// The digest of a release's cases.
    pub digest: Option<Labelled>,
    /// The entry's own digest, which fixes the log up to here.
    pub checkpoint: Labelled,
    /// The keys that have signed it.
    pub signed_by: Vec<KeySummary>,
    /// How many more must sign.
    pub signatures_lacking: usize,
    /// Whether it is not published yet.
    pub draft: bool,
    /// The reason, for a yank and for the release that it names.
    pub yanked: Option<String>,
    /// What a key change or reset does to the signers.
    pub key_change: Option<KeyChange>,
    /// What a redaction does to each release that it names; for a release, its latest redaction.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redactions: Vec<RedactionSummary>,
}

/// What one redaction does to one release.
#[derive(Debug, Serialize)]
pub struct RedactionSummary {
    /// The release.
    pub version: Version,
    /// Why.
    pub reason: String,
    /// All the cases that are out of it from then on.
    pub ids: Vec<CaseId>,
    /// Those that were out before, and are back.
    pub put_back: Vec<CaseId>,
    /// The paths of the files that it no longer keeps for its cases.
    pub files: Vec<String>,
    /// Whether its notes are out too.
    pub notes: bool,
}

impl RedactionSummary {
    /// `removed` is what the entry `seq` says of `release`.
    fn of(release: &VerifiedEntry, seq: usize, reason: &str, removed: &Removed) -> Option<Self> {
        let before = release.removed_at(seq - 1).lines.keys();
        Some(Self {
            version: release.version()?.clone(),
            reason: reason.to_owned(),
            ids: removed.lines.keys().cloned().collect(),
            put_back: before.filter(|id| !removed.lines.contains_key(id)).cloned().collect(),
            files: removed.tree.iter().cloned().collect(),
            notes: removed.notes,
        })
    }

    fn all(log: &Log, entry: &VerifiedEntry) -> Vec<Self> {
        let Body::Redact { reason, releases } = &entry.manifest().body else {
            let last = entry.redactions().last().filter(|last| !last.removed.is_nothing());
            return Vec::from_iter(
                last.and_then(|it| Self::of(entry, it.seq, &it.reason, &it.removed)),
            );
        };
        let of = |(version, removed)| {
            Self::of(log.release(version)?, entry.manifest().seq, reason, removed)
        };
        releases.iter().filter_map(of).collect()
    }
}

/// A signer's public key.
#[derive(Debug, Clone, Serialize)]
pub struct KeySummary {
    /// As `ssh-keygen -l` prints it.
    pub fingerprint: String,
    /// The key itself.
    pub key: PublicKey,
    /// Its label, which proves nothing.
    pub name: String,
}

/// An entry that a job has committed or signed.
#[derive(Debug)]
pub struct Committed {
    /// The entry as it stands now.
    pub entry: EntrySummary,
    /// What publishes it, as a command or a sentence.
    pub next_step: String,
    /// For a signed draft release: what the release before it held for its kind, and what it holds.
    pub(crate) kinds: Option<(Option<AnyKind>, AnyKind)>,
}

impl KeySummary {
    pub(crate) fn of(signer: &Signer) -> Self {
        Self { fingerprint: signer.key.fingerprint(), key: signer.key, name: signer.name.clone() }
    }
}

impl EntrySummary {
    pub(super) fn of(log: &Log, entry: &VerifiedEntry, draft: bool) -> Self {
        let manifest = entry.manifest();
        let (kind, version, yanked) = match &manifest.body {
            Body::Release(release) => {
                ("release", Some(&release.version), log.yanked(&release.version))
            }
            Body::Redact { .. } => ("redact", None, None),
            Body::Keys => ("keys", None, None),
            Body::Reset => ("reset", None, None),
            Body::Yank { version, reason } => ("yank", Some(version), Some(reason.as_str())),
        };
        Self {
            seq: manifest.seq,
            kind,
            name: manifest.name.clone(),
            version: version.cloned(),
            cases: manifest.release().map(|release| release.cases),
            redacted: manifest.release().map(|_| entry.removed().lines.len()),
            digest: manifest.release().map(|release| release.digest),
            checkpoint: entry.digest().labelled(),
            signed_by: entry.signed_by().map(KeySummary::of).collect(),
            signatures_lacking: entry.lacking(),
            draft,
            yanked: yanked.map(str::to_owned),
            key_change: log.key_change(entry),
            redactions: RedactionSummary::all(log, entry),
        }
    }
}

impl Committed {
    pub(super) fn of(writer: &LogWriter, entry: &VerifiedEntry) -> Self {
        let is_on_branch = writer.require_publishing_branch().is_ok();
        let tag = entry.version().map(|version| format!("caselock tag {version}"));
        let branch = &writer.config.branch;
        let cosign = "have another signer run `caselock sign`";
        let next_step = match (entry.lacking(), is_on_branch, tag) {
            // The server takes no draft on the publishing branch.
            (1.., true, _) => format!("{cosign}, here or on a topic branch that you push this to"),
            (1.., false, _) => format!("push this branch, and {cosign}"),
            (_, true, Some(tag)) => tag,
            (_, true, None) => "git push".to_owned(),
            (_, false, Some(tag)) => {
                format!("merge this branch into `{branch}`, then run `{tag}` there")
            }
            (_, false, None) => format!("merge this branch into `{branch}`"),
        };
        let is_draft = entry.lacking() > 0 || !is_on_branch;
        Self { entry: EntrySummary::of(&writer.log, entry, is_draft), next_step, kinds: None }
    }
}

impl Project {
    /// Runs a job that commits an entry which does not rest on the working cases.
    pub(super) fn add_entry(
        &self,
        job: &dyn Fn(&LogWriter, &mut Notices) -> Result<VerifiedEntry>,
    ) -> Outcome<Committed> {
        Outcome::of(|notices| {
            let workspace = self.workspace()?;
            let writer = workspace.writer(&LOG_PARTS, notices.hook_output())?;
            Ok(Committed::of(&writer, &job(&writer, notices)?))
        })
    }
}
