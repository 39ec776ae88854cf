//! Running the `git` program.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{IsTerminal, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use super::Url;
use super::rules::GIT;
use crate::{Error, IoContext, Result};

/// Variables that point git at a repository. Those that carry settings or credentials stay.
const REDIRECTS: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG GIT_DIR \
    GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_NAMESPACE GIT_OBJECT_DIRECTORY GIT_PREFIX \
    GIT_QUARANTINE_PATH GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE GIT_WORK_TREE";

/// One git command, being put together.
#[must_use]
pub struct Git {
    command: Command,
    /// The remote that a failure names, and whose credentials it must not quote.
    remote: Option<Url>,
}

impl Git {
    /// `git ARGS` in `dir`, ignoring replace refs and grafts, which could stand in for any object.
    pub fn new(dir: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut command = Command::new("git");
        command.current_dir(dir).args(args).stdin(Stdio::null());
        // An empty path cannot be opened, so git finds no grafts and gives no advice about them.
        command.env("GIT_NO_REPLACE_OBJECTS", "1").env("GIT_GRAFT_FILE", "");
        Self { command, remote: None }
    }

    /// Git in `dir`, with each `key=value` of `settings`, and no command yet.
    pub fn with_settings(dir: &Path, settings: &[&str]) -> Self {
        Self::new(dir, settings.iter().flat_map(|setting| ["-c", setting]))
    }

    /// Makes it a command about `remote`, apart from the repository of any hook that runs caselock.
    pub fn about(mut self, remote: &Url) -> Self {
        REDIRECTS.split(' ').for_each(|name| _ = self.command.env_remove(name));
        Self { remote: Some(remote.clone()), ..self }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives `bytes` on standard input.
    pub fn input(mut self, bytes: &[u8]) -> Result<Self> {
        let file = tempfile::tempfile()
            .and_then(|mut file| file.write_all(bytes).and(file.rewind()).map(|()| file));
        self.command.stdin(file.doing("write a temporary file")?);
        Ok(self)
    }

    /// Lets the command finish if caselock is killed, and keeps `lock` held until it has.
    ///
    /// A git that is killed outright leaves lock files, which only a person may remove. On a
    /// terminal it stays in the foreground, where a signing program can ask for a passphrase.
    pub fn outliving(mut self, lock: &File) -> Result<Self> {
        self.command.stdin(lock.try_clone().doing("share the lock")?);
        #[cfg(unix)]
        if !std::io::stdin().is_terminal() && !std::io::stderr().is_terminal() {
            std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        }
        Ok(self)
    }

    /// Runs the command, whatever its exit status.
    pub fn output(&mut self) -> std::io::Result<Output> {
        self.command.output()
    }

    /// Standard output, if the command succeeds.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output().doing("run git")?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    /// Standard output without its last line end, if the command succeeds.
    pub fn text(self) -> Result<String> {
        self.bytes().map(|bytes| text(&bytes))
    }

    /// The lines of standard output, if the command succeeds.
    pub fn lines(self) -> Result<Vec<String>> {
        Ok(self.text()?.lines().map(str::to_owned).collect())
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// For a command whose exit status 1 means "no".
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output().doing("run git")?;
        match output.status.code() {
            Some(0) => Ok(Some(text(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    /// Standard output as it comes. Reading its end fails if the command did.
    pub fn stream(mut self) -> Result<impl Read + Send> {
        let command = self.command.stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn().map(Stream).doing("run git")
    }

    pub fn failure(&self, output: &Output) -> Error {
        let one_line = |said: &str| said.split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some(url) = &self.remote {
            let said = one_line(&url.redact(&text(&output.stderr)));
            let help = "check the URL, the branch and your access to them";
            return GIT.finding(format!("git could not fetch from {url}: {said}"), help).unable();
        }
        let mut args = self.command.get_args().map(OsStr::to_string_lossy);
        let name = args.find(|arg| arg != "-c" && !arg.contains('=')).unwrap_or_default();
        let said = one_line(&[&output.stderr, &output.stdout].map(|bytes| text(bytes)).join(" "));
        let help = "mend what git reports, then run the command again";
        GIT.finding(format!("`git {name}` failed ({}): {said}", output.status), help).unable()
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes)).into_owned()
}

struct Stream(Child);

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.0.stdout.as_mut().expect("it is piped").read(buffer)?;
        if count == 0 && !buffer.is_empty() && !self.0.wait()?.success() {
            return Err(std::io::Error::other("git stopped before the end"));
        }
        Ok(count)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // With nobody reading, it ends by itself.
        drop(self.0.stdout.take());
        _ = self.0.wait();
    }
}
