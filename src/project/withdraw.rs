//! Taking an entry back, before it is published or after.

use super::{Committed, Outcome, Project, SigningKeys};
use crate::Error;
use crate::release::{self, Undone};

impl Project {
    /// Drops the log's last entry and its git tag, if it is a draft or was not pushed.
    pub fn undo(&self) -> Outcome<Undone> {
        Outcome::of(|notices| {
            let workspace = self.workspace()?;
            release::undo(workspace.require_repo()?, &self.checkpoints, notices.hook_output())
        })
    }

    /// Withdraws a release. It keeps its bytes and its number, and is no longer the latest.
    pub fn yank(&self, release: &str, reason: &str, keys: &SigningKeys) -> Outcome<Committed> {
        self.add_entry(&|writer, notices| {
            if reason.trim().is_empty() {
                let help = "say what is wrong with the release";
                return Err(Error::usage("the reason is empty", help));
            }
            let version = writer.releases().named(release)?.version().clone();
            writer.yank(&version, reason.trim(), &self.load_keys(keys, writer, notices)?)
        })
    }
}
