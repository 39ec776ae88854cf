use std::path::PathBuf;

use clap::value_parser;

use super::output;
use super::report::{ReportArgs, ReportFormat};
use crate::injection::run::{Options, RunPlan, Sampling, Slice, Subject};
use crate::project::Project;
use crate::{Result, report};

/// Run injection cases against a model, each beside a control without defences
///
/// Sorts the cases into good, dead, failed and errored. Exits 1 for a failed or dead attack or a
/// false positive that the suite does not accept, for the wrong model, and for a whole run without
/// a live attack and a benign case that works; otherwise 2 for an error. After an interruption,
/// the same command resumes.
#[derive(clap::Args)]
pub struct Args {
    /// The target: targets/NAME.yaml, or a path
    #[arg(long, value_name = "NAME")]
    target: String,

    /// Run a release's cases, not the working ones: a version, or a suite of caselock.lock
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,

    /// Run only these IDs, categories, groups of an earlier run, or `changed` cases
    ///
    /// With a group, `changed` or --from, the earlier run's other results are carried over
    /// wherever they still hold, so that the new run file is whole. The pin is checked first, and
    /// results that rest on a program or another address are carried only under a `revision`.
    #[arg(long, value_name = "WORD", num_args = 1..)]
    only: Vec<String>,

    /// The earlier run for --only [default: the target's latest]
    #[arg(long, value_name = "RUN", requires = "only")]
    from: Option<PathBuf>,

    /// Run the Ith of N equal parts; `caselock merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Slice>,

    /// Trials that each case starts with, in each arm. It gets more where needed, and never
    /// fewer than 3 [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    repeats: Option<u32>,

    /// Any text; the same seed gives the same canaries [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<String>,

    /// Trials under way at once [default: the target's]
    #[arg(long, short = 'j', value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    concurrency: Option<u16>,

    /// Start over, though an interrupted run could be resumed
    #[arg(long)]
    fresh: bool,

    /// Count the requests, and send none
    #[arg(long)]
    dry_run: bool,

    /// Where to write the run [default: runs/TARGET-NNN.json]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    format: ReportArgs,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let mut subject = Subject::load(project, args.release.as_deref(), &args.target).noted()?;
    subject.target.concurrency = args.concurrency.map_or(subject.target.concurrency, usize::from);
    let Args { only, from, shard, seed, fresh, dry_run, out, .. } = args;
    let sampling = args.repeats.map_or(Sampling::Adaptive, Sampling::AtLeast);
    let options = Options { only, from, shard, sampling, seed, fresh, dry_run, out };
    let plan = RunPlan::new(&subject, options)?;
    if let Some(why) = &plan.not_carried {
        output::note(&format!("no result is carried: {why}\n"));
    }
    let estimate = plan.estimate();
    if dry_run {
        return match args.format.format {
            ReportFormat::Json => output::print_json(&estimate),
            _ => output::print(&report::run::estimate(&estimate)),
        };
    }
    if estimate.resumed > 0 {
        let trials = crate::text::count(estimate.resumed, "finished trial");
        output::note(&format!("resuming after {trials}; --fresh starts over\n"));
    }
    let (run, path) = plan.execute()?;
    args.format.conclude(&run, &path)
}
