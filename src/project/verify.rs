//! Files, digests, the log, signatures and tags.

use super::locate::Located;
use super::{EntrySummary, Outcome, Project};
use crate::Findings;
use crate::case::Labelled;
use crate::release::store::{FileCount, ListedFiles};
use crate::release::{Release, check_layout, verify_entry};
use crate::trust::rules::ENTRY_MISSING;
use crate::trust::{LOG_FILE, Log, LogLine, VerifiedEntry};

/// Entries that are intact, and signed as the log demands.
#[derive(Debug)]
pub struct Verified {
    /// Oldest first, and at least one.
    pub entries: Vec<EntrySummary>,
    /// That of the last of them.
    pub checkpoint: Labelled,
    /// What shows that the signers are the right ones.
    pub assurance: Assurance,
    /// The files of their cases.
    pub files: FileCount,
}

/// What ties verified entries to their maintainers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Assurance {
    /// Nothing shows whose the keys are.
    None,
    /// The checkpoint of `caselock.lock`, which may have been trusted on first use.
    Lock,
    /// They are newer than your checkpoint, and signed by keys that follow from it.
    Keys,
    /// Your checkpoint fixes their bytes.
    Checkpoint,
}

impl Assurance {
    pub(super) fn is_authentic(self) -> bool {
        matches!(self, Self::Keys | Self::Checkpoint)
    }
}

impl Verified {
    /// How many cases are redacted, over all of these releases.
    pub fn redacted(&self) -> usize {
        self.entries.iter().filter_map(|entry| entry.redacted).sum()
    }

    /// Whether a checkpoint of yours stands behind the entries.
    pub fn is_authentic(&self) -> bool {
        self.assurance.is_authentic()
    }
}

impl Project {
    pub(super) fn assurance(
        &self,
        located: &Located,
        log: &Log,
        entry: &VerifiedEntry,
    ) -> Assurance {
        match located.locked {
            Some(_) if self.checkpoints.is_empty() => Assurance::Lock,
            _ if log.vouches_for(entry) => Assurance::Checkpoint,
            _ if log.is_anchored() => Assurance::Keys,
            _ => Assurance::None,
        }
    }

    /// Verifies the named `release`, or all entries. It needs no git. `deep` also makes each release
    /// again from its cases, compares every byte, and gives no verdict unless it hashed each file.
    pub fn verify(&self, release: Option<&str>, deep: bool) -> Outcome<Verified> {
        Outcome::of(|notices| {
            let located = self.locate_in_archive(release)?;
            let workspace = &located.workspace;
            let (releases, mut findings) =
                (workspace.vouched_releases(notices)?, Findings::default());
            let (log, only) = (&releases.log, located.release(&releases, notices)?);
            let listed;
            let entries: Vec<&VerifiedEntry> = match only {
                Some(release) => {
                    findings
                        .keep(check_layout(releases.files, &LogLine::read_all(releases.files)?))?;
                    let verified = verify_entry(releases.files, release.entry)
                        .and_then(|()| release.verify_layers())
                        .and_then(|()| ListedFiles::verify(releases.files, [release]));
                    listed = findings.keep(verified)?;
                    findings.keep(releases.require_usable(&release))?;
                    vec![release.entry]
                }
                None => {
                    log.clone().whole()?;
                    listed = findings.keep(releases.verify())?;
                    findings.extend(log.last().and_then(|last| last.require_threshold().err()));
                    log.entries().iter().collect()
                }
            };
            if let Some(repo) = &workspace.repo {
                findings.keep(releases.verify_tags(repo, only.map(|release| release.version())))?;
            }
            if deep && findings.is_empty() {
                let each = entries.iter().filter_map(|entry| Release::of(releases.files, entry));
                findings.keep(releases.recompute_each(each))?;
            }
            let Some(listed) = listed.filter(|_| findings.is_empty()) else {
                return Err(findings.into());
            };
            let files = listed.count()?;
            if deep {
                files.require_all()?;
            }
            let Some(newest) = entries.last() else {
                let help = "make the first with `caselock tag`";
                let finding = ENTRY_MISSING.finding("there are no releases to verify", help);
                return Err(finding.in_file(LOG_FILE).into());
            };

            let assurance = self.assurance(&located, log, newest);
            let checkpoint = newest.digest().labelled();
            let published = workspace.published_under_any_settings(&releases)?;
            let is_draft =
                |entry: &VerifiedEntry| entry.manifest().seq > published.log.entries().len();
            let entries =
                entries.iter().map(|it| EntrySummary::of(log, it, is_draft(it))).collect();
            Ok(Verified { entries, checkpoint, assurance, files })
        })
    }
}
