//! Taking cases out of published releases, and putting them back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Committed, Outcome, Project, SigningKeys, uncommitted};
use crate::case::CaseId;
use crate::release::Takedown;
use crate::release::writer::require_committed;
use crate::source::Disk;
use crate::suite::Config;
use crate::{Error, Result};

/// Which cases to take out of which releases.
#[derive(Default)]
pub struct RedactOptions {
    /// The cases.
    pub ids: BTreeSet<CaseId>,
    /// Versions. Without any, every release that has one of the cases is meant.
    pub releases: Vec<String>,
    /// Why. It is published, so it must not quote the text.
    pub reason: String,
    /// Also the notes that quote or speak of one of the cases, and those of `releases`.
    pub notes: bool,
    /// End the redaction of these cases.
    pub put_back: bool,
    /// Copies of the suite, or fetched folders, with what git's history no longer has.
    pub from: Vec<PathBuf>,
}

impl Project {
    /// Takes the lines of cases, and the files that only they use, out of published releases, with a
    /// signed entry that says so. Git's history keeps the text.
    pub fn redact(&self, options: &RedactOptions, keys: &SigningKeys) -> Outcome<Committed> {
        Outcome::of(|notices| {
            let reason = options.reason.trim();
            if reason.is_empty() {
                let help = "say why, without quoting the text";
                return Err(Error::usage("the reason is empty", help));
            }
            let workspace = self.workspace()?;
            let config = Config::read(&*workspace.files)?;
            let writer =
                workspace.writer(uncommitted::named_parts(&config), notices.hook_output())?;
            require_committed(uncommitted::of_sources(workspace.require_repo()?, &config, None)?)?;
            writer.require_no_draft()?;
            let releases = writer.releases();
            let named = options.releases.iter().map(|name| releases.named(name));
            let named = named.collect::<Result<Vec<_>>>()?;
            let RedactOptions { ids, notes, put_back, from, .. } = options;
            let takedown = Takedown {
                writer: &writer,
                releases: &releases,
                named: &named,
                ids,
                notes: *notes,
            };
            let (staged, warnings) = match put_back {
                true => takedown.stage_return(&Vec::from_iter(from.iter().map(Disk::new)))?,
                false => takedown.stage_removal()?,
            };
            warnings.into_iter().for_each(|warning| notices.warn(warning));
            let keys = self.load_keys(keys, &writer, notices)?;
            Ok(Committed::of(&writer, &writer.redact(staged, reason, &keys)?))
        })
    }
}
