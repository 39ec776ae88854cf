use serde_json::json;

use super::output::TextOrJson;
use crate::Result;
use crate::case::CaseId;
use crate::project::{EntrySummary, Project};
use crate::report::history;

/// List the releases, key changes and yanks, or tell one case's history
#[derive(clap::Args)]
pub struct Args {
    /// A case's ID
    id: Option<CaseId>,
    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    if let Some(id) = &args.id {
        let events = project.case_history(id).noted()?;
        let json = json!({ "id": id, "events": events });
        return args.output.print(&json, || history::case_events(&events));
    }
    let entries = project.log().noted()?;
    args.output.print(&json!({ "entries": entries }), || match entries.is_empty() {
        true => "There are no releases yet.\n".to_owned(),
        false => entries.iter().map(EntrySummary::text).collect(),
    })
}
