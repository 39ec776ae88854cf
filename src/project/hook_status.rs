//! Whether git would run the hooks.

use super::Project;
use crate::enforce::server_branch;
use crate::hooks::{Hook, Hooks};
use crate::{Finding, Result};

pub struct HookStatus {
    /// Each hook, and what keeps it from running.
    pub hooks: Vec<(Hook, Option<Finding>)>,
    /// On a server, the publishing branch.
    pub branch: Option<String>,
    /// Whether the server has that branch.
    pub is_pushed: bool,
}

impl Project {
    /// Asks about the server's hook if `server`, and in a bare repository.
    pub(crate) fn hook_status(&self, server: bool) -> Result<HookStatus> {
        let repo = self.repo()?;
        let (installed, is_server) = (Hooks::of(&repo)?, server || !repo.has_work_tree);
        let hooks = if is_server { Hook::SERVER } else { Hook::CLIENT };
        let hooks = hooks.iter().map(|&hook| Ok((hook, installed.fault(hook)?)));
        let hooks = hooks.collect::<Result<_>>()?;
        let branch = is_server.then(|| server_branch(&repo)).transpose()?;
        let tip = branch.as_ref().map(|branch| repo.find_ref(&format!("refs/heads/{branch}")));
        Ok(HookStatus { hooks, branch, is_pushed: tip.transpose()?.flatten().is_some() })
    }
}
