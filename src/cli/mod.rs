//! The command line. Each command has a file that parses, calls the library and prints.

mod amend;
mod audit;
mod carry;
mod cases;
mod check;
mod choice;
mod compare;
mod completions;
mod diff;
mod digest;
mod export;
mod fields;
mod get;
mod hook;
mod hooks;
mod import;
mod init;
mod keys;
mod link;
mod log;
mod man;
mod merge;
mod new;
mod notes;
mod output;
mod pin;
mod port;
mod redact;
mod refusals;
mod report;
mod results;
mod run;
mod schema;
mod show;
mod sign;
mod signing;
mod status;
mod tag;
mod r#try;
mod undo;
mod verify;
mod worksheet;
mod yank;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::project::Project;
use crate::release::CHECKPOINT_VARIABLE;
use crate::text::put;
use crate::{IoContext, Result};

const CHECKPOINT_FLAG: &str = "checkpoint";

/// A git-native release manager for evaluation datasets
#[derive(Parser)]
#[command(name = "caselock", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 everything holds, 1 a rule is broken, 2 could not check.")]
pub struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    directory: Option<PathBuf>,

    /// The digest of an entry that the log must hold, kept outside the repository. May be repeated
    /// [default: `caselock.checkpoint` in git's configuration]
    #[arg(long, global = true, value_name = "DIGEST", help_heading = "Global options")]
    #[arg(env = CHECKPOINT_VARIABLE, hide_env_values = true, value_delimiter = ',')]
    checkpoint: Vec<String>,

    #[command(subcommand)]
    command: Command,
}

/// Declares each command once: its variant, its file, and its group in `--help`.
macro_rules! commands {
    ($($heading:literal: $($variant:ident $file:ident),+;)+) => {
        #[derive(Subcommand)]
        enum Command {
            $($($variant($file::Args),)+)+
        }

        /// Each heading, with the names of its commands.
        const GROUPS: &[(&str, &[&str])] = &[$(($heading, &[$(stringify!($file)),+])),+];

        impl Command {
            fn run(self, project: &Project) -> Result<()> {
                match self {
                    $($(Self::$variant(args) => $file::run(args, project),)+)+
                }
            }
        }
    };
}

commands! {
    "Releasing":
        Audit audit, Init init, Status status, Check check, Tag tag, Sign sign, Link link,
        Amend amend, Undo undo, Yank yank, Redact redact, Keys keys;
    "Reading and using releases":
        Get get, Cases cases, Verify verify, Diff diff, Carry carry, Notes notes, Log log, Show show, Digest digest;
    "Writing cases, and other tools' files":
        New new, Import import, Worksheet worksheet, Export export, Results results;
    "Running injection cases":
        Run run, Try r#try, Report report, Refusals refusals, Compare compare, Merge merge,
        Port port, Pin pin;
    "Setting up":
        Hooks hooks, Hook hook, Schema schema, Completions completions, Man man;
}

/// The command line, with its commands under headings, which clap cannot do by itself.
fn grouped() -> clap::Command {
    let cli = with_checkpoint_at_each_level(Cli::command());
    let (header, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        put!(page, "\n{header}{heading}:{header:#}");
        for name in names.iter().map(|file| file.trim_start_matches("r#")) {
            let about = cli.find_subcommand(name).and_then(|command| command.get_about());
            put!(page, "  {literal}{name:13}{literal:#}{}", about.cloned().unwrap_or_default());
        }
    }
    cli.help_template(format!("{page}\n{header}Options:{header:#}\n{{options}}{{after-help}}"))
}

/// Lets each level of the command line keep its own `--checkpoint`. Of a global flag, clap keeps
/// only what stands after the last command that it follows, and would drop the rest unchecked.
fn with_checkpoint_at_each_level(cli: clap::Command) -> clap::Command {
    fn below(command: clap::Command, flag: &Arg) -> clap::Command {
        command.mut_subcommands(|inner| below(inner.arg(flag), flag))
    }
    let cli = cli.mut_arg(CHECKPOINT_FLAG, |flag| flag.global(false));
    let flag = cli.get_arguments().find(|arg| arg.get_id() == CHECKPOINT_FLAG).cloned();
    below(cli, &flag.expect("`Cli` has it"))
}

/// The matches of `caselock` itself, of its command, and of that one's own.
fn levels(matches: &ArgMatches) -> impl Iterator<Item = &ArgMatches> {
    std::iter::successors(Some(matches), |outer| Some(outer.subcommand()?.1))
}

impl Cli {
    fn run(self, matches: &ArgMatches) -> Result<()> {
        if let Some(directory) = &self.directory {
            std::env::set_current_dir(directory)
                .doing(format_args!("enter {}", directory.display()))?;
        }
        let typed = levels(matches)
            .filter(|level| level.value_source(CHECKPOINT_FLAG) == Some(ValueSource::CommandLine))
            .flat_map(|level| level.get_many::<String>(CHECKPOINT_FLAG).into_iter().flatten());
        let mut checkpoints = Vec::from_iter(typed.map(String::as_str));
        if checkpoints.is_empty() {
            // A forge sets the variable to nothing if nobody defined it, and people put spaces in it.
            checkpoints.extend(self.checkpoint.iter().flat_map(|text| text.split_whitespace()));
        }
        self.command.run(&Project::at(".")?.with_checkpoints(&checkpoints)?)
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let matches = grouped().try_get_matches().unwrap_or_else(|error| {
        // A key's text starts with `--`, so clap would repeat it as an unknown flag.
        if !error.to_string().contains("PRIVATE KEY") {
            error.exit()
        }
        let text = "a private key stands on the command line: give the path of its file instead\n";
        clap::Error::raw(error.kind(), text).exit()
    });
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if std::io::stderr().is_terminal() {
        crate::progress::enable();
    }
    let Err(error) = cli.run(&matches) else { return ExitCode::SUCCESS };
    output::note(&crate::report::findings::text(error.findings()));
    if wants_json(&matches) && !output::has_printed() {
        // The exit status already says that the command failed.
        _ = output::print(&(crate::report::findings::json(error.findings()) + "\n"));
    }
    ExitCode::from(error.exit_code())
}

fn wants_json(matches: &ArgMatches) -> bool {
    let formats = levels(matches).filter_map(|level| level.try_get_raw("format").ok()?);
    formats.flatten().any(|format| format == "json")
}
