//! Installing `hooks/template.sh` as each hook, and telling whether git would run them.

mod managers;
mod other_hook;
mod slot;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use crate::disk::{self, Access, Existing};
use crate::enforce::rules::HOOK_INACTIVE;
use crate::git::Repo;
use crate::release::BRANCH_KEY;
use crate::{Error, Finding, IoContext, Result};
use managers::Manager;
use other_hook::OtherHook;
use slot::Slot;

/// The key in git's configuration that says where caselock is, for hooks whose PATH lacks it.
const PATH_KEY: &str = "caselock.path";
const MARK: &str = "# Written by `caselock hooks install`.";

/// A git hook that caselock can be.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, VariantArray, IntoStaticStr, EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Hook {
    /// Checks what is staged
    PreCommit,
    /// Checks the result of a merge
    PreMergeCommit,
    /// Checks a push before it leaves the clone
    PrePush,
    /// Checks a push on the server
    PreReceive,
}

impl Hook {
    pub(crate) const CLIENT: &[Self] = &[Self::PreCommit, Self::PreMergeCommit, Self::PrePush];
    pub(crate) const SERVER: &[Self] = &[Self::PreReceive];

    /// The name that git knows it by.
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn script(self) -> String {
        include_str!("../../hooks/template.sh").replace("@HOOK@", self.name())
    }
}

/// The folders in which git looks for a repository's hooks.
pub struct Hooks<'a> {
    repo: &'a Repo,
    client_dir: PathBuf,
    /// Differs under a relative `core.hooksPath`: git runs a push's hooks from its own folder.
    server_dir: PathBuf,
}

impl<'a> Hooks<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        let client_dir = Repo::hooks_dir(&repo.dir)?;
        Ok(Self { repo, client_dir, server_dir: Repo::hooks_dir(&repo.common_dir)? })
    }

    fn dir(&self, hook: Hook) -> &Path {
        if hook == Hook::PreReceive { &self.server_dir } else { &self.client_dir }
    }

    fn slot(&self, hook: Hook) -> Slot {
        Slot::of(self.dir(hook), hook)
    }

    /// Whether a hook manager's settings, or somebody's own script, run caselock as `hook`.
    fn is_called_by_others(&self, hook: Hook) -> bool {
        let Slot { entry, script, manager, .. } = self.slot(hook);
        let calls_it = |path: &Path| {
            is_foreign(path) && OtherHook::at(path).is_some_and(|other| other.obeys_caselock(hook))
        };
        let folder = entry.with_extension("d");
        let in_folder = fs::read_dir(&folder).into_iter().flatten().flatten();
        manager.is_some_and(|manager| manager.runs(hook, self.repo.top()))
            || calls_it(&script)
            || (script.starts_with(&folder) && in_folder.into_iter().any(|it| calls_it(&it.path())))
    }

    /// Refuses a folder outside this repository, which others may use too.
    fn require_own(&self, hook: Hook) -> Result<()> {
        // Git has resolved the links in each of these paths.
        let (repo, dir) = (self.repo, self.dir(hook));
        if dir.starts_with(&repo.common_dir) || (repo.has_work_tree && dir.starts_with(repo.top()))
        {
            return Ok(());
        }
        Err(Error::usage(
            format!("git runs hooks from {}, which other repositories may share", dir.display()),
            "call `caselock hook NAME` from the hooks there, or unset `core.hooksPath`",
        ))
    }

    /// Refuses if our script cannot go into its place without loss.
    fn require_room(&self, hook: Hook) -> Result<()> {
        self.require_own(hook)?;
        let slot = self.slot(hook);
        let script = slot.script.display();
        if let Some(manager) = slot.manager.filter(|&found| found != Manager::PreCommit) {
            let cause = format!("{manager} manages {script}, and would write over caselock's");
            let help = format!("add caselock to {manager}'s own settings, as docs/hooks.md shows");
            return Err(Error::usage(cause, help));
        }
        if !is_foreign(&slot.script) {
            return Ok(());
        }
        if exists(&slot.chained) && !slot.has_kept(&slot.script) {
            let cause = format!("{script} and {} are both somebody else's", slot.chained.display());
            return Err(Error::usage(cause, "join the two into one, then install again"));
        }
        let Some(link) = slot.linked_hook() else { return Ok(()) };
        Err(Error::usage(
            format!("{} is a link to {script}, which must move", link.display()),
            format!("call `caselock hook {}` from that hook, as docs/hooks.md shows", hook.name()),
        ))
    }

    /// Writes the scripts, but for those that others run. A hook that is there already is kept,
    /// and they call it. Returns those that were kept.
    pub fn install(&self, hooks: &[Hook], program: &Path) -> Result<Vec<Hook>> {
        let mut written = hooks.to_vec();
        written.retain(|&hook| !self.is_called_by_others(hook));
        written.iter().try_for_each(|&hook| self.require_room(hook))?;
        for &hook in hooks {
            let slot = self.slot(hook);
            let (script, is_written) = (&slot.script, written.contains(&hook));
            let write = || {
                if is_written {
                    slot.keep_other()?;
                    // Git skips a hook that the pushing user may not run.
                    disk::write(script, Access::Program, Existing::Replace, |out| {
                        out.write_all(hook.script().as_bytes())
                    })?;
                }
                slot.settle_renamed()
            };
            write().doing(format_args!("write {}", script.display()))?;
        }
        self.repo.set_config(PATH_KEY, program)?;
        written.retain(|&hook| is_executable(&self.slot(hook).chained));
        Ok(written)
    }

    /// Removes the scripts, and puts back what they had replaced. Returns those that it removed.
    pub fn uninstall(&self) -> Result<Vec<Hook>> {
        let mut ours = Hook::VARIANTS.to_vec();
        ours.retain(|&hook| self.slot(hook).ours().is_some());
        ours.iter().try_for_each(|&hook| self.require_own(hook))?;
        for slot in ours.iter().map(|&hook| self.slot(hook)) {
            let removed = slot.vacate().and_then(|()| slot.remove_links());
            removed.doing(format_args!("remove {}", slot.script.display()))?;
        }
        for key in [PATH_KEY, BRANCH_KEY] {
            self.repo.remove_config(key, "")?;
        }
        Ok(ours)
    }

    /// Why git would not run caselock as `hook`, or not the hook that it chains, if that is so.
    pub fn fault(&self, hook: Hook) -> Result<Option<Finding>> {
        let (slot, name) = (self.slot(hook), hook.name());
        let (Slot { entry, script, renamed, .. }, ours) = (&slot, slot.ours());
        let is_called = is_executable(script) && is_ours(script);
        let cause = if !entry.exists() {
            format!("there is no {name} hook in {}", self.dir(hook).display())
        } else if !is_executable(entry) {
            format!("git skips the {name} hook, which is not executable")
        } else if ours.is_some() && is_executable(renamed) {
            format!("the hook in {name}.chained is not given its own name, and may be switched off")
        } else if !is_called && !is_ours(entry) && !self.is_called_by_others(hook) {
            format!("the {name} hook does not call caselock")
        } else if ours.is_some() && !self.finds_program()? {
            format!("the {name} hook cannot find caselock, and would refuse everything")
        } else {
            return Ok(None);
        };
        let flag = if hook == Hook::PreReceive { " --server" } else { "" };
        Ok(Some(HOOK_INACTIVE.finding(cause, format!("run `caselock hooks install{flag}`"))))
    }

    fn finds_program(&self) -> Result<bool> {
        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let recorded = self.repo.config(PATH_KEY)?.pop().map(PathBuf::from);
        let places = std::env::split_paths(&on_path).map(|dir| dir.join("caselock"));
        Ok(places.chain(recorded).any(|path| is_executable(&path)))
    }
}

/// A script or a settings file. One that cannot be read says nothing.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn is_ours(path: &Path) -> bool {
    read(path).contains(MARK)
}

/// A link counts, even if it leads nowhere.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_foreign(path: &Path) -> bool {
    exists(path) && !is_ours(path)
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| {
        file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0
    });
    #[cfg(not(unix))]
    return path.is_file() || path.with_extension("exe").is_file();
}
