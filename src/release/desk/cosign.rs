//! One more signature on a draft.

use super::{Desk, already_published};
use crate::case::set_digest;
use crate::release::rules::DRAFT_PENDING;
use crate::release::{Release, verify_entry};
use crate::source::Files;
use crate::suite::Suite;
use crate::trust::rules::KEY;
use crate::trust::{MANIFEST_FILE, SecretKey, VerifiedEntry};
use crate::{Error, Result};

/// The draft at the end of the log, checked. Only [`Desk::draft`] makes one.
pub struct Draft<'a, 'repo> {
    desk: &'a Desk<'repo>,
    pub entry: &'a VerifiedEntry,
}

impl<'repo> Desk<'repo> {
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
        verify_entry(&self.files, entry)?;
        if let Some(release) = Release::of(&self.files, entry) {
            release.recompute(&self.releases().first(self.log.entries().len() - 1))?;
            // Reviewers read `cases/`, so those must be the cases that they sign.
            if set_digest(&Suite::load(&self.files)?.cases) != release.info.digest.0 {
                let cause =
                    format!("the draft {} does not hold the committed cases", release.version());
                return Err(DRAFT_PENDING
                    .finding(cause, "run `caselock tag --redo --no-tag`")
                    .into());
            }
        }
        Ok(Draft { desk: self, entry })
    }
}

impl Draft<'_, '_> {
    /// Commits the signatures of `keys`.
    pub fn sign(&self, keys: &[SecretKey]) -> Result<VerifiedEntry> {
        let (desk, line) = (self.desk, self.entry.line());
        let is_given = |key| keys.iter().any(|given| given.signer.key == key);
        if let Some(again) = self.entry.signed_by().find(|signer| is_given(signer.key)) {
            let cause =
                format!("the key {} has signed {} already", again.key.fingerprint(), line.dir);
            return Err(KEY
                .finding(cause, "each key counts once: have another signer sign")
                .into());
        }
        let signed = self.entry.clone().signed_also_by(keys)?;
        let manifest = desk.files.read(&format!("{}/{MANIFEST_FILE}", line.path()), u64::MAX)?;
        let install = desk.write_signatures(&line.path(), &manifest.unwrap_or_default(), keys)?;
        let subject = format!("Sign {} {}", signed.manifest().name, line.dir);
        desk.transaction.commit(desk.head, None, install, &subject, &desk.checkpoints)?;
        Ok(signed)
    }
}
