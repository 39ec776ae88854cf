//! One more signature on a draft.

use super::{LogWriter, already_published};
use crate::finding::unless_broken;
use crate::release::rules::DRAFT_PENDING;
use crate::release::store::ListedFiles;
use crate::release::{Judged, Release, Review, verify_entry};
use crate::source::Files;
use crate::suite::Suite;
use crate::trust::rules::KEY;
use crate::trust::{SecretKey, VerifiedEntry};
use crate::{Error, Result, StoredFormat, parallel};

/// The draft at the end of the log, checked. Only [`LogWriter::draft`] makes one.
pub struct Draft<'a, 'repo> {
    writer: &'a LogWriter<'repo>,
    pub entry: &'a VerifiedEntry,
    /// The committed cases, if it is a release.
    pub working: Option<Suite>,
}

impl<'repo> LogWriter<'repo> {
    /// The last entry, which must be a draft that is fit to sign.
    pub fn draft(&self) -> Result<Draft<'_, 'repo>> {
        let Some(entry) = self.log.last() else {
            let help = "make a draft with `caselock tag --no-tag`";
            return Err(Error::usage("the log is empty", help));
        };
        if self.drafts().is_empty() {
            let help = "switch to the branch that has the draft, and pull";
            return Err(already_published(entry, help));
        }
        let working = match Release::of(&self.files, entry) {
            Some(release) => Some(self.check_draft_release(release)?),
            None => {
                verify_entry(&self.files, entry)?;
                self.verify_redaction(entry)?;
                None
            }
        };
        Ok(Draft { writer: self, entry, working })
    }

    /// Returns the committed cases. Reviewers read those, so they must be what `release` holds.
    fn check_draft_release(&self, release: Release) -> Result<Suite> {
        let stale =
            |cause: &str| DRAFT_PENDING.finding(cause, "run `caselock tag --redo --no-tag`");
        if release.entry.manifest().format < StoredFormat::CURRENT {
            let cause = "an older caselock made this draft, so its notes cannot be checked";
            return Err(stale(cause).into());
        }
        let (history, version) = (self.releases().before(&release), release.version());
        let (suite, _) = parallel::join(|| Suite::load(history.files), || history.index());
        let known = || suite.as_ref().ok();
        Judged::of(self.repo).recompute(&self.files, &release, &history, false, known)?;
        ListedFiles::verify(&self.files, [release])?;
        let (suite, message) = (suite?, release.message()?);
        let plan = (suite.kind.inherit(&suite, Some(&release.kind()?)))
            .and_then(|kind| Review::new(&history, &suite, kind))
            .and_then(|review| review.with_message(message).plan(Some(version)));
        let is_same = |plan| release.differs_from(plan).map(|file| file.is_none());
        if unless_broken(plan)?.map_or(Ok(false), is_same)? {
            return Ok(suite);
        }
        let cause = format!("the draft {version} does not hold the committed cases and settings");
        Err(stale(&cause).into())
    }
}

impl Draft<'_, '_> {
    /// Commits the signatures of `keys`.
    pub fn sign(&self, keys: &[SecretKey]) -> Result<VerifiedEntry> {
        let (writer, line) = (self.writer, self.entry.line());
        let is_given = |key| keys.iter().any(|given| given.signer.key == key);
        if let Some(again) = self.entry.signed_by().find(|signer| is_given(signer.key)) {
            let cause =
                format!("the key {} has signed {} already", again.key.fingerprint(), line.dir);
            let help = "each key counts once: have another signer sign";
            return Err(KEY.finding(cause, help).into());
        }
        let signed = self.entry.clone().signed_also_by(keys)?;
        let manifest = writer.files.read(&line.manifest_path(), u64::MAX)?;
        writer.write_signatures(line, &manifest.unwrap_or_default(), keys)?;
        let subject = format!("Sign {} {}", signed.manifest().name, line.dir);
        writer.transaction.commit(writer.head, None, None, &subject, &writer.checkpoints)?;
        Ok(signed)
    }
}
