//! One more signature on a draft.

use super::{LogWriter, already_published};
use crate::finding::unless_broken;
use crate::release::rules::DRAFT_PENDING;
use crate::release::store::ListedFiles;
use crate::release::{Judged, Release, Review, verify_entry};
use crate::source::Files;
use crate::suite::Suite;
use crate::trust::rules::KEY;
use crate::trust::{MANIFEST_FILE, SecretKey, VerifiedEntry};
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
        let Some(entry) = self.drafts().last() else {
            return Err(match self.log.last() {
                Some(last) => {
                    already_published(last, "switch to the branch that has the draft, and pull")
                }
                None => {
                    Error::usage("the log is empty", "make a draft with `caselock tag --no-tag`")
                }
            });
        };
        let (judged, mut working) = (Judged::of(self.repo), None);
        // Recomputing checks a release's files.
        if entry.version().is_none() {
            verify_entry(&self.files, entry)?;
        }
        self.verify_redaction(entry)?;
        if let Some(release) = Release::of(&self.files, entry) {
            let stale =
                |cause: String| DRAFT_PENDING.finding(cause, "run `caselock tag --redo --no-tag`");
            if entry.manifest().format < StoredFormat::CURRENT {
                let cause = "an older caselock made this draft, so its notes cannot be checked";
                return Err(stale(cause.to_owned()).into());
            }
            let history = self.releases();
            let history = history.first(self.log.entries().len() - 1);
            let (suite, _) = parallel::join(|| Suite::load(history.files), || history.index());
            judged.recompute(&self.files, &release, &history, || suite.as_ref().ok())?;
            ListedFiles::verify(&self.files, [release])?;
            // Reviewers read the working files, so those must be what they sign.
            let (suite, message) = (suite?, release.message()?);
            let plan = (suite.kind.inherit(&suite, Some(&release.kind()?)))
                .and_then(|kind| Review::new(&history, &suite, kind))
                .and_then(|review| review.with_message(message).plan(Some(release.version())));
            let plan = unless_broken(plan)?;
            if plan
                .map_or(Ok(true), |plan| release.differs_from(plan).map(|name| name.is_some()))?
            {
                let version = release.version();
                let cause =
                    format!("the draft {version} does not hold the committed cases and settings");
                return Err(stale(cause).into());
            }
            working = Some(suite);
        }
        Ok(Draft { writer: self, entry, working })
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
            return Err(KEY
                .finding(cause, "each key counts once: have another signer sign")
                .into());
        }
        let signed = self.entry.clone().signed_also_by(keys)?;
        let manifest = writer.files.read(&format!("{}/{MANIFEST_FILE}", line.path()), u64::MAX)?;
        let install = writer.write_signatures(&line.path(), &manifest.unwrap_or_default(), keys)?;
        let subject = format!("Sign {} {}", signed.manifest().name, line.dir);
        writer.transaction.commit(writer.head, None, install, &subject, &writer.checkpoints)?;
        Ok(signed)
    }
}
