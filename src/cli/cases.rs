use super::output::TextOrJson;
use crate::Result;
use crate::project::{LoadOptions, Project};
use crate::text::escape::json_text;

/// Print a verified release's cases in source order, one JSON object a line
///
/// `--format json` adds the version, the digest, and where each of the cases' files is.
#[derive(clap::Args)]
pub struct Args {
    /// A suite's name or folder [default: the suite here, or the only one of caselock.lock]
    suite: Option<String>,
    /// A version, or `latest` [default: the locked version, or else the latest]
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,
    /// Only the cases whose `split` is this
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Only the cases whose `subset` is this
    #[arg(long, value_name = "NAME")]
    subset: Option<String>,
    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Args { suite, release, split, subset, output } = args;
    let options = LoadOptions { suite, release, split, subset };
    let loaded = project.load_cases(&options, output.is_json()).noted()?;
    let lines = loaded.cases.iter().flat_map(|case| [case.get(), "\n"]);
    output.print(&loaded, || json_text(&String::from_iter(lines)))
}
