use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use serde_json::json;

use super::fields::FieldArgs;
use super::output::{self, TextOrJson};
use crate::hooks::Hook;
use crate::project::{Adopted, InitOptions, Initialized, Outcome, Project};
use crate::records::RECORDS;
use crate::text::{count, escape, put};
use crate::{Finding, KINDS, Result, list, require_none};

/// The JSON has every file that is not covered.
const LISTED_FOLDERS: usize = 20;

/// Set up a suite in this folder, and a repository if there is none
///
/// With PATHs, it proposes settings that read the data there where it lies, and says what it guessed
/// and what it leaves out. A flag takes the place of a guess. Without a PATH, `--id` needs
/// `--identity` or `--no-identity`.
///
/// It installs the hooks, and overwrites nothing. In a suite that is set up already, such as a
/// fresh clone, it installs the hooks alone.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("identity_source").multiple(true).args(["paths", "identity", "no_identity"]))]
#[command(group = clap::ArgGroup::new("own_id").arg("id").requires("identity_source"))]
pub struct Args {
    /// A file or folder that holds the cases of a benchmark that you have already
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What the cases are [default: records with a PATH, `--id` or `--id-from`, else injection]
    #[arg(long, value_parser = kinds())]
    kind: Option<String>,
    /// The suite's name, which starts each release tag [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Start with caselock's own prompt-injection cases, and a target for them
    #[arg(long, conflicts_with_all = ["id", "id_from", "paths"])]
    starter: bool,
    #[command(flatten)]
    output: TextOrJson,
    #[command(flatten)]
    fields: FieldArgs,
}

fn kinds() -> PossibleValuesParser {
    KINDS.map(|kind| PossibleValue::new(kind.name).help(kind.about)).into()
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Args { kind, name, starter, .. } = args;
    let options = InitOptions { kind, name, starter, ..args.fields.into() };
    if !args.paths.is_empty() {
        return adopt(project, &args.paths, &options, &args.output);
    }
    let Initialized { settings, written } = project.init(&options)?;
    let chained = install_hooks(project);

    let json = json!({ "written": written, "hooks_installed": chained.is_ok() });
    let files = count(written.len(), "file");
    args.output.print(&json, || match &settings {
        Some(settings) => format!(
            "Set up `{}` for {}, publishing on `{}`: wrote {files}.\n",
            settings.name,
            if settings.kind == RECORDS { "records" } else { "prompt-injection cases" },
            settings.branch,
        ),
        None => format!("The suite is set up already: wrote {files}.\n"),
    })?;
    note_hooks(chained);
    if settings.is_some() {
        output::next_step(if starter {
            "commit these files, then run `caselock tag`; to test a model, fill in `targets/starter.yaml`"
        } else {
            "put cases in `cases/`, commit them, then run `caselock tag`"
        });
    }
    Ok(())
}

fn adopt(
    project: &Project,
    paths: &[PathBuf],
    options: &InitOptions,
    to: &TextOrJson,
) -> Result<()> {
    // The warnings are about the settings, so they are printed after them.
    let Outcome { result, notices } = project.adopt(paths, options);
    let Adopted { proposal, branch, written } = result?;
    let chained = install_hooks(project);

    let json = json!({
        "written": written,
        "hooks_installed": chained.is_ok(),
        "cases": proposal.cases(),
        "uncovered": proposal.uncovered,
        "doubts": proposal.doubts,
    });
    to.print(&json, || {
        let (name, files) = (proposal.name(), count(written.len(), "file"));
        let mut out =
            format!("Set up `{name}` for records, publishing on `{branch}`: wrote {files}.\n\n");
        proposal.settings.lines().for_each(|line| put!(out, "    {line}"));
        let faults = if proposal.faults.is_empty() { "" } else { ", and find faults" };
        put!(out, "\nThese settings read {}{faults}.", count(proposal.cases(), "case"));
        let folders = proposal.uncovered_by_folder();
        for (folder, names) in folders.iter().take(LISTED_FOLDERS) {
            let names = list(names.iter()).unwrap_or_default();
            put!(out, "{}", escape::visible(&format!("Not covered in {folder}/: {names}")));
        }
        if let Some(more @ 1..) = folders.len().checked_sub(LISTED_FOLDERS) {
            put!(out, "Not covered: files in {}.", count(more, "more folder"));
        }
        out
    })?;
    output::tell(&notices);
    note_hooks(chained);
    require_none(proposal.faults)?;
    output::next_step("correct caselock.yaml where it is wrong, commit, then run `caselock tag`");
    Ok(())
}

fn install_hooks(project: &Project) -> Result<Vec<Hook>> {
    super::hooks::program().and_then(|program| project.install_hooks(&program))
}

/// The suite stands. Hooks that are not ours to touch are the user's next step.
fn note_hooks(chained: Result<Vec<Hook>>) {
    match chained {
        Ok(chained) => super::hooks::note_installed(Hook::CLIENT, &chained),
        Err(error) => {
            for Finding { cause, help, .. } in error.findings() {
                output::warn(&format!("the hooks are not installed: {cause}; {help}"));
            }
        }
    }
}
