//! A job's result, with what its user should be told beside it.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};

use crate::Result;
use crate::release::HookOutput;

/// The result of a job, and its notices, which stand even if the job then failed.
#[derive(Debug)]
#[must_use]
pub struct Outcome<T> {
    /// What the job made or found, or why it could not.
    pub result: Result<T>,
    /// In the order in which they arose.
    pub notices: Vec<Notice>,
}

/// Something to tell the user, which did not stop the job.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A sentence, which may quote users' text unescaped.
    Warning(String),
    /// A signing key was made at this path, and needs a backup.
    KeyMade(PathBuf),
    /// What `git commit` and the user's hooks printed, unescaped.
    HookOutput(String),
}

#[derive(Clone)]
pub struct Notices(Sender<Notice>);

impl Notices {
    pub fn push(&mut self, notice: Notice) {
        _ = self.0.send(notice);
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.push(Notice::Warning(text.into()));
    }

    /// The result of a job within this one, whose notices join these.
    pub fn take<T>(&mut self, inner: Outcome<T>) -> Result<T> {
        inner.notices.into_iter().for_each(|notice| self.push(notice));
        inner.result
    }

    pub fn hook_output(&self) -> HookOutput {
        let sender = self.0.clone();
        Box::new(move |text| _ = sender.send(Notice::HookOutput(text)))
    }
}

impl<T> Outcome<T> {
    pub(crate) fn of(job: impl FnOnce(&mut Notices) -> Result<T>) -> Self {
        let (sender, notices) = mpsc::channel();
        Self { result: job(&mut Notices(sender)), notices: notices.try_iter().collect() }
    }
}
