//! Who may sign.

use super::{Committed, KeySummary, Outcome, Project, SigningKeys};
use crate::release::CHECKPOINT_KEY;
use crate::trust::{Signer, Signers};
use crate::{Error, Result};

/// A change to the signers. A key is named by its `.pub` file, or by that file's line.
#[derive(Default)]
pub struct SignerChange {
    /// The keys that join.
    pub add: Vec<String>,
    /// The keys that leave, which may be named by fingerprint or label too.
    pub remove: Vec<String>,
    /// How many distinct keys must sign from now on, if that changes.
    pub threshold: Option<usize>,
}

impl Project {
    /// The keys in force, and how many of them must sign.
    pub fn signers(&self) -> Result<(Vec<KeySummary>, usize)> {
        let log = self.workspace()?.releases()?.log;
        let Some(signed) = log.entries().iter().rfind(|entry| entry.lacking() == 0) else {
            let help = "the first `caselock tag` or `caselock keys add` names them";
            return Err(Error::usage("no keys are in force yet", help));
        };
        let keys = &signed.manifest().keys;
        Ok((keys.signers.iter().map(KeySummary::of).collect(), keys.threshold))
    }

    /// Commits a change to the signers. The keys in force must agree to it.
    pub fn change_signers(&self, change: &SignerChange, keys: &SigningKeys) -> Outcome<Committed> {
        self.add_entry(&|writer, notices| {
            let keys = self.load_keys(keys, writer, notices)?;
            let mut signers = writer.signers(&keys);
            change.remove.iter().try_for_each(|name| signers.remove(name))?;
            change.add.iter().try_for_each(|key| signers.add(Signer::read(key)?))?;
            signers.threshold = change.threshold.unwrap_or(signers.threshold);
            writer.change_keys(signers, &keys)
        })
    }

    /// Makes `keys` and `others` the signers, without the consent of those before, and adds the
    /// reset's checkpoint to this clone.
    pub fn reset_signers(
        &self,
        others: &[String],
        threshold: usize,
        keys: &SigningKeys,
    ) -> Outcome<Committed> {
        self.add_entry(&|writer, notices| {
            let keys = self.load_keys(keys, writer, notices)?;
            let mut signers = Signers::of(&keys, threshold);
            for other in others {
                let other = Signer::read(other)?;
                if signers.get(&other.key).is_none() {
                    signers.add(other)?;
                }
            }
            let entry = writer.reset_keys(signers, &keys)?;
            let checkpoint = entry.digest().labelled().to_string();
            writer.files.repo.add_config(CHECKPOINT_KEY, &checkpoint)?;
            let command = format!("git config --add {CHECKPOINT_KEY} {checkpoint}");
            notices.warn(format!("the server and every clone now need: {command}"));
            Ok(entry)
        })
    }
}
