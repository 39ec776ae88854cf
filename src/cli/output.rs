//! Results go to standard output; findings, progress and next steps to standard error.

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;

use crate::project::{Notice, Outcome};
use crate::report::style::{HINT, NOTE};
use crate::text::escape;
use crate::{IoContext, Result};

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

/// The `--format` flag of a command that reports as text or as JSON.
#[derive(clap::Args)]
pub struct TextOrJson {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Plain,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Plain {
    #[default]
    Text,
    Json,
}

/// The formats of a comparison, of two sets of cases or of two runs.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum OutputFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
}

impl TextOrJson {
    pub fn is_json(&self) -> bool {
        self.format == Plain::Json
    }

    pub fn print(&self, json: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if self.is_json() { print_json(json) } else { print(&text()) }
    }
}

/// Prints text that is already escaped. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    write_result(anstream::stdout(), text)
}

fn write_result(mut out: impl Write, text: &str) -> Result<()> {
    HAS_PRINTED.store(true, Relaxed);
    match out.write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.doing("write the result"),
    }
}

/// JSON has no colours, so it is not searched for any to strip.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    write_result(std::io::stdout(), &(escape::json(value) + "\n"))
}

/// Whether standard output holds a result, so that a second JSON document must not follow.
pub fn has_printed() -> bool {
    HAS_PRINTED.load(Relaxed)
}

/// Writes text that is already escaped to standard error.
pub fn note(text: &str) {
    // There is nowhere left to report that standard error is closed.
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn warn(text: &str) {
    note(&format!("{NOTE}warning{NOTE:#}: {}\n", escape::visible(text)));
}

pub fn tell(notices: &[Notice]) {
    for notice in notices {
        match notice {
            Notice::Warning(text) => warn(text),
            // As under a plain `git commit`.
            Notice::HookOutput(text) => note(text),
            Notice::KeyMade(path) => note(&format!(
                "Made the signing key {}. Back it up.\n",
                escape::visible(&path.display().to_string())
            )),
        }
    }
}

impl<T> Outcome<T> {
    /// The result, once its notices are on standard error.
    pub(super) fn noted(self) -> Result<T> {
        tell(&self.notices);
        self.result
    }
}

/// Ends a command by naming the one that follows.
pub fn next_step(step: &str) {
    note(&format!("{HINT}next{HINT:#}: {}\n", escape::visible(step)));
}
