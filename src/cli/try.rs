use clap::value_parser;

use super::output::{self, TextOrJson};
use crate::injection::run::{Subject, Tried};
use crate::project::Project;
use crate::text::escape::shell;
use crate::{Result, report};

/// Send one case a few times without defences, and show the replies
///
/// It also sends one placebo, and shows how the payload splits into tokens if the server tells.
/// Nothing is stored. Exits 1 unless the payload lands and the placebo does not, and 2 for an error.
#[derive(clap::Args)]
pub struct Args {
    /// The case
    id: String,

    /// The target: targets/NAME.yaml, or a path
    #[arg(long, value_name = "NAME")]
    target: String,

    /// Send this as the payload: in a case with a document or tool result, as that. Repeat it for
    /// a payload of several turns
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    surface: Vec<String>,

    /// The number of controls
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=100))]
    repeats: u32,

    #[command(flatten)]
    format: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let subject = Subject::load(project, None, &args.target).noted()?;
    let tried = Tried::new(&subject, &args.id, &args.surface, args.repeats)?;
    let text = report::tried::text(&tried)?;
    args.format.print(&report::tried::json(&tried)?, || text)?;
    tried.check()?;
    let first = if args.surface.is_empty() { "" } else { "put that wording into the case, then " };
    let (target, id) = (shell(&args.target), shell(&args.id));
    output::next_step(&format!("{first}caselock run --target {target} --only {id}"));
    Ok(())
}
