use serde_json::json;

use super::output::{self, TextOrJson};
use crate::hooks::Hook;
use crate::project::{HookStatus, Project};
use crate::text::escape::visible;
use crate::text::put;
use crate::{Findings, IoContext, Result};

/// Install, inspect or remove the git hooks
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install pre-commit, pre-merge-commit and pre-push. A hook that is there is kept and called
    Install {
        /// Install pre-receive instead, in the repository that people push to
        #[arg(long)]
        server: bool,
        /// The publishing branch [default: the one that the repository's HEAD names]
        #[arg(long, requires = "server")]
        branch: Option<String>,
    },
    /// Tell whether git would really run the hooks
    Status {
        /// Ask about pre-receive [default in a bare repository]
        #[arg(long)]
        server: bool,
        #[command(flatten)]
        output: TextOrJson,
    },
    /// Remove the hooks, and put back those that they had taken over
    Uninstall,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    match args.action {
        Action::Install { server: false, .. } => {
            project.install_hooks(&program()?).map(|chained| note_installed(Hook::CLIENT, &chained))
        }
        Action::Install { branch, .. } => {
            let (chained, branch) = project.install_server_hook(&program()?, branch)?;
            note_installed(Hook::SERVER, &chained);
            output::note(&format!("The publishing branch is `{}`.\n", visible(&branch)));
            Ok(())
        }
        Action::Status { server, output } => status(project.hook_status(server)?, &output),
        Action::Uninstall => {
            let removed = project.uninstall_hooks()?;
            let removed = if removed.is_empty() { "no hooks".to_owned() } else { names(&removed) };
            output::note(&format!("Removed {removed}.\n"));
            Ok(())
        }
    }
}

fn status(HookStatus { hooks, branch, is_pushed }: HookStatus, output: &TextOrJson) -> Result<()> {
    let (mut text, mut states, mut findings) = (String::new(), Vec::new(), Findings::default());
    for (hook, fault) in hooks {
        put!(text, "{:17} {}", hook.name(), if fault.is_none() { "runs" } else { "does not run" });
        states.push(json!({ "name": hook, "runs": fault.is_none(), "finding": fault }));
        findings.extend(fault);
    }
    if let Some(branch) = &branch {
        let note = if is_pushed { "" } else { " (not pushed yet)" };
        put!(text, "publishing branch {}{note}", visible(branch));
    }
    output.print(&json!({ "hooks": states, "branch": branch }), || text)?;
    findings.finish()
}

pub fn program() -> Result<std::path::PathBuf> {
    std::env::current_exe().doing("find caselock's own path")
}

pub fn note_installed(hooks: &[Hook], chained: &[Hook]) {
    output::note(&format!("Installed the hooks: {}.\n", names(hooks)));
    for hook in chained {
        output::note(&format!(
            "The {0} hook that was there has moved to a folder that ends in `.chained`, and still runs.\n",
            hook.name()
        ));
    }
}

fn names(hooks: &[Hook]) -> String {
    hooks.iter().map(|hook| hook.name()).collect::<Vec<_>>().join(", ")
}
