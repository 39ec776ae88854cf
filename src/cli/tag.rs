use std::path::PathBuf;

use serde_json::json;

use super::output::{self, TextOrJson};
use super::signing::{self, KeyArgs};
use crate::Result;
use crate::project::{Project, ReleaseOptions, Released};
use crate::source::{open, settings_text};

/// Release the committed cases: digest, sign, commit and tag
///
/// On a published release that has no git tag, it makes the tag.
#[derive(clap::Args)]
pub struct Args {
    /// The release's version [default: the smallest that the change allows]
    #[arg(value_name = "VERSION")]
    wanted: Option<String>,
    /// Print the notes that the release would have, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Commit the release without a git tag, as a draft for a pull request
    #[arg(long)]
    no_tag: bool,
    /// Replace the draft release at the end of the log
    #[arg(long)]
    redo: bool,
    /// A run file whose groups the release is to hold, signed. Once for each model
    #[arg(long, value_name = "RUN")]
    evidence: Vec<PathBuf>,
    /// Your own words for the notes. Each use adds a paragraph. With them, nothing else need have changed
    #[arg(short, long, value_name = "TEXT")]
    message: Vec<String>,
    /// Take those words from a file
    #[arg(long, value_name = "FILE", conflicts_with = "message")]
    notes: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyArgs,
    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Args { wanted: version, dry_run, no_tag, redo, evidence, message, notes, keys, output } =
        args;
    let message = match notes.as_ref().map(|path| (path, path.display().to_string())) {
        Some((path, name)) => Some(settings_text(&name, open(path, &name)?)?),
        None => (!message.is_empty()).then(|| message.join("\n\n")),
    };
    let options = ReleaseOptions { version, dry_run, no_tag, redo, evidence, message };
    match project.release(&options, &keys.into()).noted()? {
        Released::Planned(preview) => output.print(&json!(preview), || preview.notes),
        Released::LacksTag(entry) => output.print(&entry, || {
            let version = entry.version.as_ref().expect("only releases are tagged");
            format!("{version} is published already: only its git tag would be made.\n")
        }),
        Released::Committed(committed) => signing::report(&output, &committed),
        Released::Tagged(entry, tag) => {
            output.print(&entry, || format!("{}Tagged {tag}.\n", entry.text()))?;
            let pin = ", and have each deployment run `caselock pin --target NAME`";
            let pin = if options.evidence.is_empty() { "" } else { pin };
            output::next_step(&format!("git push --atomic --follow-tags{pin}"));
            Ok(())
        }
    }
}
