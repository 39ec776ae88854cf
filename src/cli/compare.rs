use std::path::PathBuf;

use super::output::{self, OutputFormat};
use crate::interop::external_results::compare;
use crate::project::Project;
use crate::{Result, report};

/// Compare two runs case by case, and say what may have moved each result
///
/// Tells a changed case from a changed model and from changed defences, follows `supersedes` links,
/// and sets false positives side by side. Refuses runs with different judges. Without --exact, a
/// difference does not change the exit status.
#[derive(clap::Args)]
pub struct Args {
    /// A run file, promptfoo's results as JSON, or a CSV or xlsx with the columns `id` and `outcome`
    old: PathBuf,

    /// A run file
    new: PathBuf,

    /// Exit 1 unless each case is on both sides, with the same outcome
    #[arg(long)]
    exact: bool,

    /// List the cases whose outcome is the same, too
    #[arg(long)]
    all: bool,

    /// The prefix that `import` put before the old IDs [default: found for promptfoo, else none]
    #[arg(long, value_name = "TEXT")]
    id_prefix: Option<String>,

    /// The provider to take from promptfoo's results, if they have several
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,

    /// How to print the comparison
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let (id_prefix, provider) = (args.id_prefix.as_deref(), args.provider.as_deref());
    let (comparison, old, new) =
        compare(project, [&args.old, &args.new], id_prefix, provider).noted()?;
    let next = report::compare::next_step(&comparison, &new);
    match args.format {
        OutputFormat::Text => output::print(&report::compare::text(&comparison, args.all)),
        OutputFormat::Html => output::print(&report::html::compare(&comparison, &old, &new, &next)),
        OutputFormat::Json => output::print_json(&report::compare::json(&comparison, &next)),
        OutputFormat::Markdown => {
            output::print(&report::compare::markdown(&comparison, args.all, &next))
        }
    }?;
    if args.exact {
        comparison.require_exact()?;
    }
    output::next_step(&next);
    Ok(())
}
