use std::path::PathBuf;

use super::report::ReportArgs;
use crate::Result;
use crate::interop::results;
use crate::project::Project;

/// Score the results of promptfoo or Inspect, and store them as a run
///
/// The replies are scored again, and the tool's own verdicts are ignored. A trial that is missing,
/// repeated, cached, cut off or not sent as it was exported is errored. The exit status is that of
/// `caselock run`.
#[derive(clap::Args)]
pub struct Args {
    /// promptfoo's results.json, or Inspect's JSON log. Several, if each has a part of the trials
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The folder that `caselock export` wrote [default: the one that holds FILE]
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,

    /// Where to write the run [default: runs/TARGET-NNN.json, in the suite or else in the export]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    format: ReportArgs,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let (run, path) = results::store(project, &args.files, args.export, args.out.as_deref())?;
    args.format.conclude(&run, &path)
}
