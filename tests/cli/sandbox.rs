//! A scratch folder with its own HOME, in which commands run as a user would run them.
#![allow(dead_code)]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fmt, fs};

use tempfile::TempDir;

pub const CASELOCK: &str = env!("CARGO_BIN_EXE_caselock");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone)]
pub struct Sandbox {
    top: Arc<TempDir>,
    /// Where commands run.
    pub dir: PathBuf,
    env: Vec<(String, String)>,
}

impl Sandbox {
    /// An empty folder named `suite`.
    pub fn new() -> Self {
        let top = Arc::new(TempDir::new().unwrap());
        let sandbox = Self { dir: top.path().canonicalize().unwrap(), top, env: Vec::new() };
        sandbox.write(
            "home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
             [gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n",
        );
        sandbox.at("suite")
    }

    /// The same sandbox, in another folder, which is created.
    pub fn at(&self, dir: &str) -> Self {
        fs::create_dir_all(self.dir.join(dir)).unwrap();
        Self { dir: self.dir.join(dir).canonicalize().unwrap(), ..self.clone() }
    }

    /// The same sandbox, with one more environment variable.
    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut sandbox = self.clone();
        sandbox.env.push((name.to_owned(), value.to_owned()));
        sandbox
    }

    pub fn top(&self) -> PathBuf {
        self.top.path().canonicalize().unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }

    /// Replaces the first `from` in a file, which must hold it.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} does not hold {from:?}");
        self.write(path, text.replacen(from, to, 1));
    }

    /// A command that sees nothing of the real user, and finds the built `caselock` first.
    pub fn command(&self, program: &str) -> Command {
        let built = Path::new(CASELOCK).parent().unwrap().display();
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", format!("{built}:{}", std::env::var("PATH").unwrap()))
            .env("HOME", self.top().join("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.top())
            .envs(self.env.iter().cloned());
        command
    }

    /// Runs a shell script, which stops at its first failing command.
    pub fn sh(&self, script: &str) -> Output {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).replace(self.top().to_str().unwrap(), "$TOP")
        };
        Output {
            script: script.to_owned(),
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        self.sh(script).exits(0).stdout.trim_end().to_owned()
    }
}

/// Displays as the output and exit status together, for an inline snapshot.
#[must_use]
pub struct Output {
    script: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "$ {}\n{self}", self.script);
        self
    }

    /// Asserts a failure, for this rule among any others.
    #[track_caller]
    pub fn breaks(&self, rule: &str) -> &Self {
        let named = self.stderr.contains(&format!("error[{rule}]"));
        assert!(self.code != 0 && named, "expected error[{rule}] from $ {}\n{self}", self.script);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "expected {text:?} from $ {}\n{self}", self.script);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: $ {}\n{self}", self.script))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        write!(f, "[exit {}]", self.code)
    }
}
