use serde_json::json;

use super::output;
use crate::Result;
use crate::change::Diff;
use crate::project::{Project, Sides};
use crate::report::diff::Comparison;
use crate::report::html::{self, History};
use crate::text::escape::visible;

/// Print a release's signed notes
#[derive(clap::Args)]
pub struct Args {
    /// A version, or `latest`
    #[arg(value_name = "VERSION")]
    release: String,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: NotesFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum NotesFormat {
    #[default]
    #[value(alias = "text")]
    Markdown,
    Json,
    Html,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let read = || project.notes(&args.release).noted();
    match args.format {
        // Notes of format 1 are signed, but not recomputed: another tool may have written anything there.
        NotesFormat::Markdown => {
            output::print(&read()?.notes.split('\n').map(visible).collect::<Vec<_>>().join("\n"))
        }
        NotesFormat::Html => {
            let page = project.with_base(&args.release, |release, sides| {
                let Sides { old, new, workspace, releases } = sides;
                let history = History::of(releases, &workspace.published(releases)?);
                let diff = &Diff::between(old, new)?;
                html::notes(release, Comparison { old, new, diff }, &history)
            });
            output::print(&page.noted()?)
        }
        NotesFormat::Json => output::print_json(&json!(read()?)),
    }
}
