use super::output::{self, TextOrJson};
use crate::project::{Outcome, Project};
use crate::{Result, require_none};

/// Show what changed since the last release, the version that needs, and the next step
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Outcome { result, notices } = project.status();
    let result =
        result.and_then(|status| args.output.print(&status, || status.text()).map(|()| status));
    let status = Outcome { result, notices }.noted()?;
    require_none(status.obstacles)?;
    output::next_step(&status.next_step);
    Ok(())
}
