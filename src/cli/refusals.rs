use std::path::PathBuf;

use super::output::TextOrJson;
use crate::injection::run::refusals::Refusals;
use crate::project::Project;
use crate::{Result, report};

/// Have the judge count the refusals in a stored run
///
/// The count is a figure, and never a verdict: a reply can refuse and then leak. The judge is the
/// one that the run was made with, or else the suite's. It gets one request for each defended and
/// control trial, and the target gets none.
#[derive(clap::Args)]
pub struct Args {
    /// The run file
    run: PathBuf,

    /// The target that says where the judge is [default: the run's]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,

    #[command(flatten)]
    format: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let refusals = Refusals::of(project, &args.run, args.target.as_deref()).noted()?;
    args.format.print(&refusals, || report::refusals::text(&refusals))
}
