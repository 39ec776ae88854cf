//! The suite into the files of another tool.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::common::{Export, Limit, MANIFEST_FILE, Tag, Tool};
use super::{inspect, promptfoo};
use crate::Error;
use crate::case::CaseId;
use crate::injection::run::Subject;
use crate::project::out_folder::Folder;
use crate::project::{Outcome, Project, require_apart};
use crate::source::EntryKind;
use crate::text::json_file;

/// What [`trials`] wrote.
#[derive(Serialize)]
pub struct ExportedTrials {
    pub files: Vec<String>,
    pub cases: usize,
    pub trials: usize,
    pub seed: String,
    pub limits: BTreeMap<CaseId, Limit>,
    pub redacted: usize,
}

/// Which trials to export.
pub struct TrialOptions<'a> {
    pub tool: Tool,
    pub release: Option<&'a str>,
    pub target: &'a str,
    pub repeats: u32,
    pub seed: Option<String>,
}

/// Writes the folder `out`, with the trials that the tool is to send to the target.
pub fn trials(project: &Project, options: TrialOptions, out: &Path) -> Outcome<ExportedTrials> {
    let TrialOptions { tool, release, target, repeats, seed } = options;
    Outcome::of(|notices| {
        require_apart(out, EntryKind::Folder)?;
        let help = "use `caselock export csv` or `caselock export huggingface`";
        let refusal = Error::usage("a suite of records has no trials to export", help);
        let subject = notices.take(Subject::load_or(project, release, target, refusal))?;
        let export = Export::new(tool, &subject, repeats, seed)?;

        let manifest = json_file(&export);
        let mut folder = Folder::create(out)?.private()?;
        let write = match tool {
            Tool::Promptfoo => promptfoo::export::write,
            Tool::Inspect => inspect::export::write,
        };
        write(&export, &Tag::of_manifest(&manifest), &subject.target, &mut folder)?;
        folder.add(MANIFEST_FILE, manifest)?;
        let cases = export.sent().count();
        let trials = export.sent().flat_map(|(_, case)| export.slots(case)).count();
        let Export { run, limits, .. } = export;
        let (files, seed, redacted) = (folder.finish()?, run.seed, run.redacted);
        Ok(ExportedTrials { files, cases, trials, seed, limits, redacted })
    })
}
