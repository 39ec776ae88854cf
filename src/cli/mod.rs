//! The command line. Each command has a file that parses, calls the library and prints.

mod completions;
mod context;
mod digest;
mod import;
mod merge;
mod new;
mod output;
mod pin;
mod report;
mod run;
mod schema;
mod worksheet;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{Doing, Result};
use context::Context;

/// A git-native release manager for evaluation datasets
#[derive(Parser)]
#[command(name = "caselock", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 everything holds, 1 a rule is broken, 2 could not check.")]
pub struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    directory: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Digest(digest::Args),
    New(new::Args),
    Import(import::Args),
    Worksheet(worksheet::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(completions::ManArgs),
    Run(run::Args),
    Merge(merge::Args),
    Report(report::Args),
    Pin(pin::Args),
}

impl Cli {
    fn run(self) -> Result<()> {
        if let Some(directory) = &self.directory {
            std::env::set_current_dir(directory)
                .doing(format_args!("enter {}", directory.display()))?;
        }
        let context = Context::default();
        match self.command {
            Command::New(args) => new::run(args, &context),
            Command::Import(args) => import::run(args, &context),
            Command::Worksheet(args) => worksheet::run(args, &context),
            Command::Schema(args) => schema::run(args),
            Command::Completions(args) => completions::run(args),
            Command::Man(args) => completions::man(args),
            Command::Digest(args) => digest::run(args, &context),
            Command::Run(args) => run::run(args, &context),
            Command::Merge(args) => merge::run(args, &context),
            Command::Report(args) => report::run(args),
            Command::Pin(args) => pin::run(args, &context),
        }
    }
}

pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let Err(error) = cli.run() else { return ExitCode::SUCCESS };
    output::note(&crate::report::findings::text(error.findings()));
    if wants_json(&matches) && !output::has_printed() {
        // The exit status already says that the command failed.
        _ = output::print(&(crate::report::findings::json(error.findings()) + "\n"));
    }
    ExitCode::from(error.exit_code())
}

fn wants_json(matches: &ArgMatches) -> bool {
    match matches.subcommand() {
        Some((_, inner)) => wants_json(inner),
        None => matches
            .try_get_raw("format")
            .ok()
            .flatten()
            .is_some_and(|mut raw| raw.any(|value| value == "json")),
    }
}
