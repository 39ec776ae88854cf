use std::path::{Path, PathBuf};

use clap::value_parser;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::output::{self, TextOrJson};
use crate::injection::evidence::MIN_TRIALS;
use crate::interop::common::{DEFAULT_REPEATS, Tool};
use crate::interop::export::{self, ExportedTrials, TrialOptions};
use crate::interop::{huggingface, table};
use crate::project::Project;
use crate::text::{count, escape, put};
use crate::{Result, grouped};

/// Write the suite for promptfoo, Inspect, a spreadsheet or Hugging Face
///
/// An export overwrites nothing, and holds no API key.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    to: To,
}

#[derive(clap::Subcommand)]
enum To {
    /// Write a promptfoo project with every arm of each case; `caselock results` reads it back
    Promptfoo(Trials),
    /// Write an Inspect task with every arm of each case; `caselock results` reads it back
    Inspect(Trials),
    /// Write a table in which a spreadsheet runs and retypes nothing
    Csv(Csv),
    /// Write a release's cases by subset and split, their files, a dataset card and Croissant metadata
    Huggingface(Hub),
}

#[derive(clap::Args)]
struct Trials {
    /// The target: targets/NAME.yaml, or a path
    #[arg(long, value_name = "NAME")]
    target: String,

    /// Export a release's cases, not the working ones: a version, or a suite of caselock.lock
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,

    /// Control and placebo trials of an attack; other arms get at least 12. With fewer, a payload
    /// must land more often for its case to be good
    #[arg(long, value_name = "N", default_value_t = DEFAULT_REPEATS)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(MIN_TRIALS)..=100))]
    repeats: u32,

    /// Any text; the same seed gives the same canaries [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<String>,

    /// A new or empty folder. It will hold your system prompt, so only you can read it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    format: TextOrJson,
}

#[derive(clap::Args)]
struct Csv {
    /// Export a release's cases, not the working ones: a version, or a suite of caselock.lock
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,

    /// A new file
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    format: TextOrJson,
}

#[derive(clap::Args)]
struct Hub {
    /// The release
    #[arg(long, value_name = "VERSION")]
    release: String,

    /// The licence, by its identifier on the hub, such as cc-by-4.0
    #[arg(long, visible_alias = "license", value_name = "ID")]
    licence: Option<String>,

    /// Where the licence's text is [default: SPDX's page, if it lists `--licence`]
    #[arg(long, visible_alias = "license-url", value_name = "URL")]
    licence_url: Option<String>,

    /// The organisation or team that made the dataset. May be repeated [default: its maintainers]
    #[arg(long, value_name = "NAME")]
    creator: Vec<String>,

    /// The day of publication [default: that of the release's commit]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = |text: &str| text.parse::<Date>().map_err(|error| error.to_string()))]
    published: Option<Date>,

    /// What the dataset is, in plain text
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// The dataset's home page or repository
    #[arg(long, value_name = "URL")]
    url: Option<String>,

    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    format: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    match args.to {
        To::Promptfoo(args) => trials(Tool::Promptfoo, args, project),
        To::Inspect(args) => trials(Tool::Inspect, args, project),
        To::Csv(Csv { release, out, format }) => {
            let table = table::export::write(project, release.as_deref(), &out).noted()?;
            print(&format, &out, json!(table), &count(table.cases, "case"), "")
        }
        To::Huggingface(args) => dataset(args, project),
    }
}

fn trials(tool: Tool, args: Trials, project: &Project) -> Result<()> {
    let Trials { target, release, repeats, seed, out, format } = args;
    let options =
        TrialOptions { tool, release: release.as_deref(), target: &target, repeats, seed };
    let done = export::trials(project, options, &out).noted()?;
    let what = format!("{} of {}", count(done.trials, "trial"), count(done.cases, "case"));
    print(&format, &out, json!(done), &what, &limits(&done))?;
    let out = out.display().to_string();
    let [send, read] = tool.commands();
    output::next_step(&format!("in {}, run `{send}`, then `{read}`", escape::shell(&out)));
    Ok(())
}

fn limits(export: &ExportedTrials) -> String {
    let by_cause =
        grouped(export.limits.iter().map(|(id, limit)| ((limit.sent, &limit.cause), id)));
    let mut out = String::new();
    for ((sent, cause), ids) in by_cause {
        let fate = if sent { "May be errored" } else { "Left out, and will be errored" };
        put!(out, "\n{fate}: {}", escape::visible(cause));
        ids.iter().for_each(|id| put!(out, "  {}", escape::visible(id.as_str())));
    }
    out
}

fn dataset(args: Hub, project: &Project) -> Result<()> {
    let Hub { licence, licence_url, description, url, creator: creators, published, .. } = args;
    let about = huggingface::About { licence, licence_url, description, url, creators, published };
    let (files, cases, redacted) =
        huggingface::export(project, &args.release, about, &args.out).noted()?;
    let json = json!({"files": files, "cases": cases, "redacted": redacted});
    print(&args.format, &args.out, json, &count(cases, "case"), "")
}

/// Says that `what` was written to `out`, and then `more`.
fn print(format: &TextOrJson, out: &Path, mut json: Value, what: &str, more: &str) -> Result<()> {
    let out = out.display().to_string();
    json["out"] = json!(out);
    format.print(&json, || format!("Wrote {what} to {}\n{more}", escape::visible(&out)))
}
