//! Programs that manage a repository's hooks. They rewrite their scripts, and would drop ours.

use std::path::Path;

use super::{Hook, read};

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Manager {
    PreCommit,
    Lefthook,
    Husky,
}

impl Manager {
    /// The manager that wrote this script.
    pub fn of(script: &Path) -> Option<Self> {
        match read(script) {
            text if text.contains("pre-commit.com") => Some(Self::PreCommit),
            text if text.contains("call_lefthook") => Some(Self::Lefthook),
            _ => script.parent()?.ends_with(".husky/_").then_some(Self::Husky),
        }
    }

    /// Whether its settings, in the work tree at `top`, run caselock as `hook`.
    pub fn runs(self, hook: Hook, top: &Path) -> bool {
        let file = |name: &str| read(&top.join(name));
        match self {
            // It tells a pre-push hook of one ref only, and of no deletion.
            Self::PreCommit => {
                hook != Hook::PrePush
                    && code(&file(".pre-commit-config.yaml"))
                        .any(|line| line.ends_with("id: caselock") || calls(line, Hook::PreCommit))
            }
            Self::Lefthook => {
                let names = ["lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"];
                let settings = names.map(file).join("\n");
                let script = file(&format!(".lefthook/{}/caselock.sh", hook.name()));
                let has = |text| code(&settings).any(|line| line.contains(text));
                match hook {
                    // It skips a command when a push changes no file, but never a script.
                    Hook::PrePush => {
                        has("caselock.sh") && has("use_stdin: true") && calls(&script, hook)
                    }
                    _ => calls(&settings, hook),
                }
            }
            Self::Husky => calls(&file(&format!(".husky/{}", hook.name())), hook),
        }
    }
}

/// Whether a script or a settings file has the command for `hook`.
pub fn calls(text: &str, hook: Hook) -> bool {
    let command = format!("hook {}", hook.name());
    // Other languages than shell give a command as a list of words.
    let mut lines = code(text).map(|line| line.replace(['"', '\'', ','], ""));
    lines.any(|line| line.contains("caselock") && line.contains(&command))
}

/// The lines of shell or YAML, without comments.
fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(|line| line.split('#').next().unwrap_or_default().trim())
}
