//! One more signature on a draft.

use std::path::PathBuf;

use super::entry::LOG_PARTS;
use super::{Committed, Outcome, Project, SigningKeys};
use crate::Error;
use crate::enforce::judge_ahead;
use crate::release::Release;

/// What a draft must be, to be signed.
#[derive(Default)]
pub struct SignOptions {
    /// Its version, or its number in the log.
    pub expected: Option<String>,
    /// Run files whose results it must hold.
    pub evidence: Vec<PathBuf>,
    /// Check it, and sign nothing.
    pub dry_run: bool,
}

impl Project {
    /// Checks the draft at the end of the log, and commits the signatures of `keys` to it.
    pub fn sign(&self, options: &SignOptions, keys: &SigningKeys) -> Outcome<Committed> {
        Outcome::of(|notices| {
            let workspace = self.workspace()?;
            let writer = workspace.writer(&LOG_PARTS, notices.hook_output())?;
            if let Some((expected, last)) = options.expected.as_ref().zip(writer.log.last())
                && expected.strip_prefix('v').unwrap_or(expected) != last.line().dir
                && *expected != last.manifest().seq.to_string()
            {
                let cause = format!("the last entry is {}, not {expected}", last.line().dir);
                return Err(Error::usage(cause, "`caselock log` lists the entries"));
            }
            let mut draft = writer.draft()?;
            let kinds = match Release::of(&writer.files, draft.entry) {
                Some(release) => {
                    let results = crate::READ_RESULTS(&options.evidence)?;
                    results.check_draft(&self.root()?, &writer, &release)?;
                    let before = writer.releases().before(&release);
                    let before = before.all().next_back().map(|last| last.kind()).transpose()?;
                    Some((before, release.kind()?))
                }
                None if options.evidence.is_empty() => None,
                None => {
                    return Err(Error::usage("the draft is no release", "leave out `--evidence`"));
                }
            };
            draft.working.take().into_iter().for_each(|suite| judge_ahead(&writer, suite));
            let entry = match options.dry_run {
                true => draft.entry.clone(),
                false => draft.sign(&self.load_keys(keys, &writer, notices)?)?,
            };
            Ok(Committed { kinds, ..Committed::of(&writer, &entry) })
        })
    }
}
