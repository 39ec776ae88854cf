use serde_json::json;

use super::output::{self, TextOrJson};
use crate::Result;
use crate::case::CaseId;
use crate::change::matching::Move;
use crate::project::{Linked, Links, Project};
use crate::suite::LINEAGE_FILE;
use crate::text::escape::visible;
use crate::text::{count, first_of, put};

/// Record in lineage.yaml that a case supersedes a published one
#[derive(clap::Args)]
pub struct Args {
    /// The working case
    #[arg(required_unless_present_any = ["moved", "proposed"])]
    new: Option<CaseId>,
    /// The published case, or cases, that it takes the place of
    #[arg(required_unless_present_any = ["moved", "proposed"])]
    old: Vec<CaseId>,
    /// Link every case whose content moved to a new ID since the last release
    #[arg(long, conflicts_with_all = ["new", "old"])]
    moved: bool,
    /// As --moved, and link every pair that `status` says look alike
    #[arg(long, conflicts_with_all = ["new", "old"])]
    proposed: bool,
    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Linked { links, ambiguous } = project.link(&match args.new {
        Some(new) => Links::Between(new, args.old),
        None if args.proposed => Links::Proposed,
        None => Links::Moved,
    })?;
    let linked: Vec<_> = links.iter().map(|(new, old)| json!({ "new": new, "old": old })).collect();
    args.output.print(&json!({ "linked": linked, "ambiguous": ambiguous }), || {
        let mut out = format!("Recorded {} in {LINEAGE_FILE}.\n", count(links.len(), "link"));
        for Move { old, new } in &ambiguous {
            let [old, new] = [old, new].map(|ids| first_of(ids, usize::MAX));
            let moved = format!("{old} → {new}");
            put!(out, "Left unlinked, as these all have one content: {}", visible(&moved));
        }
        out
    })?;
    output::next_step(if ambiguous.is_empty() {
        "caselock status"
    } else {
        "settle each of those with `caselock link NEW OLD`"
    });
    Ok(())
}
