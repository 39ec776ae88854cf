use serde_json::json;

use super::output::{self, TextOrJson};
use crate::Result;
use crate::case::CaseId;
use crate::injection::authoring::new_case;
use crate::project::Project;

/// Start an injection case from a commented template
#[derive(clap::Args)]
pub struct Args {
    /// The case's name for life, such as exfil-via-retrieved-doc
    id: CaseId,

    /// One of taxonomy/categories.yaml. It names the case's folder too
    #[arg(long, default_value = "direct-override")]
    category: String,

    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let path = new_case::write(project, &args.id, &args.category)?;
    args.output.print(&json!({ "id": args.id, "file": path }), || format!("{path}\n"))?;
    output::next_step("write its intent and surface, then caselock check");
    Ok(())
}
