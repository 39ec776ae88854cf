use std::path::PathBuf;

use super::Context;
use super::report::RunFormat;
use crate::exchange::results;
use crate::run::{Run, Store};
use crate::{Error, Result};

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
    format: RunFormat,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let export = args.export.map_or_else(|| results::export_around(&args.files[0]), Ok)?;
    let run = results::read(&export, &args.files)?;
    if let Some(out) = args.out.as_ref().filter(|out| out.exists()) {
        // Only an earlier run may be replaced: never the results, which took requests to make.
        let cause = format!("{} exists, and is not a run file", out.display());
        Run::read(out).map_err(|_| Error::usage(cause, "give `--out` a new name"))?;
    }
    let store = Store::new(&context.project().unwrap_or(export), &run.target);
    let path = store.save(&run, args.out.as_deref())?;
    store.set_latest(&path)?;
    args.format.conclude(&run, &path)
}
