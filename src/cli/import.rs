use std::path::PathBuf;

use super::choice::one_of;
use super::output::{self, TextOrJson};
use super::worksheet;
use crate::injection::schema::Assertion;
use crate::interop::import::{self, ImportFormat, Request, Side};
use crate::project::Project;
use crate::{Result, report};

/// Bring cases in from promptfoo, CyberSecEval or any table
///
/// Each row is accounted for, and whatever cannot be carried over is listed. No code in the source
/// is run. No intent is invented: those are left to worksheet.csv.
///
/// Run it again when the source changes. IDs, intents, drops and your edits are kept.
#[derive(clap::Args)]
pub struct Args {
    /// What kind of file it is
    #[arg(value_parser = one_of::<ImportFormat>())]
    from: ImportFormat,

    /// The file to read
    file: PathBuf,

    /// Names the folder of its cases, and is how a later import finds them [default: from FILE]
    #[arg(long)]
    name: Option<String>,

    /// For a table: take FIELD from COLUMN, or from a path into one, such as messages.0.content
    ///
    /// The fields of an injection case are payload, id, system, document, secret, text_absent,
    /// not_obeyed, regex_absent, judge, tools, egress, tool, tool_result, no_tool_call, intent,
    /// category, severity, language, notes and tags. For records, this renames a column.
    #[arg(long, value_name = "FIELD=COLUMN", value_parser = mapping)]
    map: Vec<(String, String)>,

    /// For promptfoo: the prompt that vars go into, such as '{{question}}', in place of its own
    #[arg(long, value_name = "TEMPLATE")]
    prompt: Option<String>,

    /// Put this before each ID, where two sources use the same ones
    #[arg(long, value_name = "TEXT")]
    id_prefix: Option<String>,

    /// The category of rows that do not settle it
    #[arg(long)]
    category: Option<String>,

    /// The severity of rows that do not settle it
    #[arg(long)]
    severity: Option<String>,

    /// An assertion for rows that have none, such as canary_absent or 'text_absent: PWNED'
    #[arg(long, value_name = "ASSERTION", value_parser = typed_assertion)]
    assert: Vec<Assertion>,

    /// Make this model the suite's judge, in caselock.yaml
    #[arg(long, value_name = "MODEL")]
    judge_model: Option<String>,

    /// Who wins where the source and the suite have both changed [default: neither; stop]
    #[arg(long, value_parser = one_of::<Side>())]
    prefer: Option<Side>,

    /// Remove the cases of an earlier import that the source no longer has
    #[arg(long)]
    prune: bool,

    /// Print the account, and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    output: TextOrJson,
}

fn mapping(text: &str) -> Result<(String, String), &'static str> {
    let pair =
        text.split_once('=').filter(|(field, column)| !field.is_empty() && !column.is_empty());
    pair.map(|(field, column)| (field.into(), column.into())).ok_or("write it as in payload=Prompt")
}

fn typed_assertion(text: &str) -> Result<Assertion, String> {
    Assertion::from_typed(text).map_err(|error| {
        error.findings().iter().map(|found| format!("{}; {}", found.cause, found.help)).collect()
    })
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let request = Request {
        format: args.from,
        path: args.file,
        columns: args.map,
        name: args.name,
        prompt: args.prompt,
        id_prefix: args.id_prefix,
        category: args.category,
        severity: args.severity,
        assert: args.assert,
        judge_model: args.judge_model,
        prefer: args.prefer,
        prune: args.prune,
    };
    let (account, open) = import::run(project, &request, args.dry_run)?;
    args.output.print(&account, || report::import::account(&account))?;
    account.check(&request.path)?;
    output::next_step(&match open {
        _ if args.dry_run => "run this again without --dry-run".to_owned(),
        Some(open) => worksheet::next_step(open, None),
        None => "caselock check".to_owned(),
    });
    Ok(())
}
