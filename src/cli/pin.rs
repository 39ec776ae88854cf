use serde_json::json;

use super::Context;
use super::output::TextOrJson;
use crate::Result;
use crate::report::escape::visible;
use crate::run::{self, Target};

/// Check, with one cheap request, that a target serves its pinned model
///
/// Exits 1 if another model answers, and 2 if none does.
#[derive(clap::Args)]
pub struct Args {
    /// The target: targets/NAME.yaml, or a path
    #[arg(long, value_name = "NAME")]
    target: String,

    #[command(flatten)]
    format: TextOrJson,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let target = Target::load(&context.root()?, &args.target)?;
    let served = run::pin(&target)?;
    args.format.print(&json!({"ok": true, "target": target.name, "model": served}), || {
        format!("{} serves {}, as pinned\n", visible(&target.name), visible(&served))
    })
}
