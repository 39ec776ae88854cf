use std::path::PathBuf;

use serde_json::json;

use super::output::{self, TextOrJson};
use crate::case::CaseId;
use crate::injection::port::{self, Options, PortOutcome};
use crate::project::Project;
use crate::text::escape::visible;
use crate::{Result, report};

/// Give each dead case of a run a surface for the run's model family
///
/// Turn markers are translated from the taxonomy where that applies. Otherwise the surface is a
/// draft, which cannot be released until it is reworded. The rest of each file stays as it is.
/// With --with, a draft is written only for a wording that lands in fresh trials on the run's
/// target, beats its placebo and is still its category's kind of attack.
/// Exits 1 if a file cannot be edited, and prints what to paste.
#[derive(clap::Args)]
pub struct Args {
    /// The run file
    run: PathBuf,

    /// Port only the dead cases with these IDs or categories
    #[arg(long, value_name = "WORD", num_args = 1..)]
    only: Vec<String>,

    /// Have this target, your own model or program, propose rewordings
    #[arg(long, value_name = "TARGET")]
    with: Option<String>,

    /// The most proposals for each case
    #[arg(long, value_name = "N", default_value_t = 5, requires = "with")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100))]
    budget: u32,

    /// Say what would be done, and write and send nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Args { run, only, with, budget, dry_run, output: format } = args;
    let options = Options { run, only, with, budget, dry_run };
    let announce = |id: &CaseId| output::note(&format!("rewording {}\n", visible(id.as_str())));
    let port = match port::run(project, &options, &announce)? {
        PortOutcome::Port(port) => port,
        PortOutcome::Estimate { cases, most_proposals } => {
            let json =
                json!({ "written": false, "cases": cases, "most_proposals": most_proposals });
            return format.print(&json, || report::port::estimate(cases, most_proposals));
        }
    };
    let (run, cases, path) = (&port.run, &port.cases, &*options.run.to_string_lossy());
    let again = report::port::run_again(run, (!port.is_latest).then_some(path));
    let next = report::port::next_step(cases, run, path, dry_run.then_some(&options.only), &again);
    let json = json!({ "family": run.family, "written": !dry_run, "cases": cases, "next": next });
    format.print(&json, || report::port::text(cases, &run.family))?;
    port.check(&again).map(|()| output::next_step(&next))
}
