use serde_json::json;

use super::Context;
use super::output;
use crate::Result;
use crate::report::escape::visible;

/// Print a release's signed notes
#[derive(clap::Args)]
pub struct Args {
    /// A version, or `latest`
    #[arg(value_name = "VERSION")]
    release: String,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Markdown,
    Json,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let workspace = context.workspace()?;
    let releases = workspace.releases()?;
    let release = releases.named(&args.release)?;
    let (notes, yanked) = (release.notes()?, releases.log.yanked(release.version()));
    if let Some(reason) = yanked {
        output::warn(&format!("{} was yanked: {reason}", release.version()));
    }
    match args.format {
        // The notes are signed, but not recomputed: another tool may have written anything there.
        Format::Markdown => {
            output::print(&notes.split('\n').map(visible).collect::<Vec<_>>().join("\n"))
        }
        Format::Json => output::print_json(
            &json!({ "version": release.version(), "base": release.info.base, "yanked": yanked, "notes": notes }),
        ),
    }
}
