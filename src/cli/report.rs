use std::path::{Path, PathBuf};

use super::output;
use crate::injection::run::Run;
use crate::project::Project;
use crate::report::{
    self,
    transcript::{self, Trials},
};
use crate::text::escape;
use crate::{Error, Result};

/// Report a stored run again
///
/// The exit status is the run's own, or with --case 0. Transcripts hold your system prompt, and
/// are shown only when asked for.
#[derive(clap::Args)]
pub struct Args {
    /// The run file
    run: PathBuf,

    /// Show this case's conversations: in each arm, the first trial with each verdict
    #[arg(long, value_name = "ID")]
    case: Option<String>,

    /// Add each case's conversations to the report; with --case, show all of its trials
    #[arg(long)]
    transcripts: bool,

    #[command(flatten)]
    format: ReportArgs,
}

/// The `--format` flag of the commands that report a run.
#[derive(clap::Args)]
pub struct ReportArgs {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Junit,
    Html,
}

pub fn run(args: Args, _: &Project) -> Result<()> {
    let Args { run: path, case, transcripts, format: ReportArgs { format } } = &args;
    if case.is_none() && !transcripts {
        return args.format.conclude(&Run::read(path)?, path);
    } else if matches!(format, ReportFormat::Markdown | ReportFormat::Junit) {
        let cause = "Markdown and JUnit reports get published, so they hold no transcript";
        return Err(Error::usage(cause, "use `--format html`, `text` or `json`"));
    }
    let run = Run::read_whole(path)?;
    let Some(id) = case else { return with_transcripts(&run, &relative(path), *format) };
    let (case, which) = (run.named(id)?, if *transcripts { Trials::All } else { Trials::Typical });
    match format {
        ReportFormat::Html => output::print(&report::html::case(&run, case, which)?),
        ReportFormat::Json => output::print_json(&transcript::case_json(case, which)?),
        _ => output::print(&transcript::case_text(case, which)?),
    }
}

fn with_transcripts(run: &Run, path: &str, format: ReportFormat) -> Result<()> {
    match format {
        ReportFormat::Html => output::print(&report::html::run_with_transcripts(run, path)?)?,
        ReportFormat::Json => output::print_json(&transcript::run_json(run, path)?)?,
        _ => {
            for case in &run.cases {
                output::print(&(transcript::case_text(case, Trials::Typical)? + "\n"))?;
            }
            output::print(&report::run::text(run))?;
        }
    }
    verdict(run, path)
}

impl ReportArgs {
    /// Prints the run that is stored at `path`, and ends with its verdict and the next command.
    pub fn conclude(&self, run: &Run, path: &Path) -> Result<()> {
        let path = relative(path);
        match self.format {
            ReportFormat::Text => output::print(&report::run::text(run)),
            ReportFormat::Json => output::print_json(&report::run::json(run, &path)),
            ReportFormat::Markdown => output::print(&report::run_markdown::report(run, &path)),
            ReportFormat::Html => output::print(&report::html::run(run, &path)),
            ReportFormat::Junit => output::print(&report::junit::report(run)),
        }?;
        verdict(run, &path)
    }
}

fn relative(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

fn verdict(run: &Run, path: &str) -> Result<()> {
    output::note(&format!("run file: {}\n", escape::visible(path)));
    let next = report::run::next_step(run, path);
    run.check_before(&next).map(|()| output::next_step(&next))
}
