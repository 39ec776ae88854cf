//! Installing the scripts of `hooks/`, and telling whether git would run them.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::BRANCH_KEY;
use super::rules::HOOK_INACTIVE;
use crate::git::Repo;
use crate::{Doing, Error, Finding, Result};

/// The key in git's configuration that says where caselock is, for hooks whose PATH lacks it.
const PATH_KEY: &str = "caselock.path";
const MARK: &str = "# Written by `caselock hooks install`.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Hook {
    PreCommit,
    PreMergeCommit,
    PrePush,
    PreReceive,
}

impl Hook {
    pub const CLIENT: &[Self] = &[Self::PreCommit, Self::PreMergeCommit, Self::PrePush];
    pub const SERVER: &[Self] = &[Self::PreReceive];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PreMergeCommit => "pre-merge-commit",
            Self::PrePush => "pre-push",
            Self::PreReceive => "pre-receive",
        }
    }

    fn script(self) -> &'static str {
        match self {
            Self::PreCommit => include_str!("../../hooks/pre-commit"),
            Self::PreMergeCommit => include_str!("../../hooks/pre-merge-commit"),
            Self::PrePush => include_str!("../../hooks/pre-push"),
            Self::PreReceive => include_str!("../../hooks/pre-receive"),
        }
    }
}

/// The folder in which git looks for a repository's hooks.
pub struct Hooks<'a> {
    repo: &'a Repo,
    pub dir: PathBuf,
}

impl<'a> Hooks<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        let dir =
            repo.git(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).text()?;
        Ok(Self { repo, dir: dir.into() })
    }

    /// Whether the folder lies outside this repository, where others may use it too.
    fn is_shared(&self) -> bool {
        // Git has resolved the links in each of these paths.
        let in_work_tree = self.repo.has_work_tree && self.dir.starts_with(self.repo.top());
        !in_work_tree && !self.dir.starts_with(&self.repo.common_dir)
    }

    fn require_own(&self) -> Result<()> {
        if !self.is_shared() {
            return Ok(());
        }
        let cause = format!(
            "git runs hooks from {}, which other repositories may share",
            self.dir.display()
        );
        Err(Error::usage(
            cause,
            "call `caselock hook NAME` from the hooks there, or unset `core.hooksPath`",
        ))
    }

    fn paths(&self, hook: Hook) -> (PathBuf, PathBuf) {
        (self.dir.join(hook.name()), self.dir.join(format!("{}.chained", hook.name())))
    }

    /// Writes the scripts. A hook that is there already is kept, and they call it.
    /// Returns those that were kept.
    pub fn install(&self, hooks: &[Hook]) -> Result<Vec<Hook>> {
        self.require_own()?;
        let foreign: Vec<_> =
            hooks.iter().copied().filter(|&hook| is_foreign(&self.paths(hook).0)).collect();
        for (path, chained) in foreign.iter().map(|&hook| self.paths(hook)) {
            if chained.symlink_metadata().is_ok() {
                let cause = format!(
                    "{} and {} are both somebody else's",
                    path.display(),
                    chained.display()
                );
                return Err(Error::usage(cause, "join the two into one, then install again"));
            }
            if let Some(manager) = manager(&path) {
                let cause = format!(
                    "{manager} manages {}, and would write over caselock's",
                    path.display()
                );
                return Err(Error::usage(
                    cause,
                    format!(
                        "add caselock to {manager}'s own configuration, as docs/hooks.md shows"
                    ),
                ));
            }
        }
        for &hook in hooks {
            let (path, chained) = self.paths(hook);
            let write = || {
                fs::create_dir_all(&self.dir)?;
                let script = tempfile::NamedTempFile::new_in(&self.dir)?;
                fs::write(&script, hook.script())?;
                #[cfg(unix)]
                fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
                if foreign.contains(&hook) {
                    fs::rename(&path, chained)?;
                }
                script.persist(&path).map(drop).map_err(|failure| failure.error)
            };
            write().doing(format_args!("write {}", path.display()))?;
        }
        let program = std::env::current_exe().doing("find caselock's own path")?;
        self.repo.git(["config", "--local", PATH_KEY]).args([program]).run()?;
        Ok(foreign)
    }

    /// Removes the scripts, and puts back what they had replaced. Returns those that it removed.
    pub fn uninstall(&self) -> Result<Vec<Hook>> {
        self.require_own()?;
        let all = Hook::CLIENT.iter().chain(Hook::SERVER).copied();
        let ours: Vec<_> = all.filter(|&hook| read(&self.paths(hook).0).contains(MARK)).collect();
        for (path, chained) in ours.iter().map(|&hook| self.paths(hook)) {
            let removed = if chained.symlink_metadata().is_ok() {
                fs::rename(chained, &path)
            } else {
                fs::remove_file(&path)
            };
            removed.doing(format_args!("remove {}", path.display()))?;
        }
        for key in [PATH_KEY, BRANCH_KEY] {
            self.repo.git(["config", "--local", "--unset-all", key]).output().doing("run git")?;
        }
        Ok(ours)
    }

    /// Why git would not run caselock as `hook`, if that is so.
    pub fn fault(&self, hook: Hook) -> Result<Option<Finding>> {
        let (path, name) = (self.paths(hook).0, hook.name());
        let install = if Hook::SERVER.contains(&hook) {
            "run `caselock hooks install --server`"
        } else {
            "run `caselock hooks install`"
        };
        let (cause, help) = if !path.exists() {
            (format!("there is no {name} hook in {}", self.dir.display()), install)
        } else if !is_executable(&path) {
            (format!("git skips the {name} hook, which is not executable"), install)
        } else if !self.calls_caselock(&path, hook) {
            (format!("the {name} hook does not call caselock"), install)
        } else if read(&path).contains(MARK) && !self.finds_program()? {
            (format!("the {name} hook cannot find caselock, and would refuse everything"), install)
        } else {
            return Ok(None);
        };
        Ok(Some(HOOK_INACTIVE.finding(cause, help)))
    }

    /// Whether the script names caselock's hook, or belongs to a manager whose settings do.
    fn calls_caselock(&self, path: &Path, hook: Hook) -> bool {
        let settings = match manager(path) {
            Some("pre-commit") => vec![".pre-commit-config.yaml".to_owned()],
            Some("lefthook") => {
                ["lefthook.yml", ".lefthook.yml", "lefthook.yaml"].map(str::to_owned).to_vec()
            }
            Some(_) => vec![format!(".husky/{}", hook.name())],
            None => Vec::new(),
        };
        let calls = |line: &str| {
            let line = line.split('#').next().unwrap_or_default().trim();
            let is_listed = line.ends_with(if hook == Hook::PrePush {
                "id: caselock-push"
            } else {
                "id: caselock"
            });
            is_listed
                || (line.contains("caselock") && line.contains(&format!("hook {}", hook.name())))
        };
        let mut files =
            settings.iter().map(|name| self.repo.top().join(name)).chain([path.to_owned()]);
        files.any(|file| read(&file).lines().any(calls))
    }

    fn finds_program(&self) -> Result<bool> {
        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let recorded = self.repo.config(PATH_KEY)?.pop().map(PathBuf::from);
        Ok(std::env::split_paths(&on_path)
            .map(|dir| dir.join("caselock"))
            .chain(recorded)
            .any(|path| is_executable(&path)))
    }
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn is_foreign(path: &Path) -> bool {
    path.symlink_metadata().is_ok() && !read(path).contains(MARK)
}

/// The hook manager that wrote this script. Managers rewrite their scripts, and would drop ours.
fn manager(path: &Path) -> Option<&'static str> {
    let text = read(path);
    let in_husky = path.components().any(|part| part.as_os_str() == ".husky");
    let marks = [("pre-commit.com", "pre-commit"), ("call_lefthook", "lefthook")];
    marks
        .into_iter()
        .find(|(mark, _)| text.contains(mark))
        .map(|(_, name)| name)
        .or(in_husky.then_some("husky"))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| {
        file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0
    });
    #[cfg(not(unix))]
    return path.is_file() || path.with_extension("exe").is_file();
}
