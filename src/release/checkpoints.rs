//! Which checkpoints bind a suite's working files.

use super::{Releases, SuiteTree};
use crate::Result;
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::source::Files;
use crate::suite::Config;
use crate::trust::rules::CHECKPOINT;
use crate::trust::{LOG_FILE, Log, LogLine};

/// The key in git's configuration that holds checkpoints.
pub const CHECKPOINT_KEY: &str = "caselock.checkpoint";

/// What one suite's log must hold.
pub struct Checkpoints {
    pub digests: Vec<Digest>,
    /// The publishing branch's verified log, if the working files hold just the start of it.
    pub later: Option<Log>,
}

impl Checkpoints {
    /// For checkpoints that were given for this very suite.
    pub fn given(files: &dyn Files, repo: Option<&Repo>, digests: Vec<Digest>) -> Result<Self> {
        let own = LogLine::read_sound(files)?.0;
        let Some(repo) = repo else { return Ok(Self { digests, later: None }) };
        let is_vouched = holds_all(&own, &digests);
        for tip in branch_tips(files, repo)? {
            let there = match SuiteTree::here(repo, tip)? {
                None => SuiteTree::find(repo, repo.commit(tip)?.tree, &repo.prefix, &own)?,
                here => here,
            };
            let is_later = |it: &SuiteTree| {
                let lines = &it.lines;
                lines.len() > own.len() && lines.starts_with(&own) && holds_all(lines, &digests)
            };
            let Some(there) = there.filter(is_later) else { continue };
            let later = Log::read_vouched(&there.files, &digests);
            if is_vouched {
                return Ok(Self { digests, later: later.ok() });
            }
            // An older commit is checked out, as for a tag or in a bisection. A log that was cut
            // short in the working files alone is no such thing.
            let head = repo.files(repo.tree_of(repo.resolve("HEAD")?)?, &repo.prefix)?;
            if LogLine::read_sound(&head)?.0 == own {
                let digests = Vec::from_iter(own.last().map(|line| line.digest));
                return Ok(Self { digests, later: Some(later?) });
            }
        }
        Ok(Self { digests, later: None })
    }

    /// For those of git's configuration, which serves all suites of a repository.
    ///
    /// One that another suite holds is passed over. But only if this suite has one of its own:
    /// else a forger could keep the true log in a spare folder.
    pub fn configured(files: &dyn Files, repo: &Repo, mut digests: Vec<Digest>) -> Result<Self> {
        let own = LogLine::read_sound(files)?.0;
        if holds_all(&own, &digests) {
            return Self::given(files, Some(repo), digests);
        }
        let mut others = SuiteTree::in_commit(repo, repo.resolve("HEAD")?)?;
        for tip in branch_tips(files, repo)? {
            others.extend(SuiteTree::in_commit(repo, Some(tip))?);
        }
        others.retain(|other| other.prefix() != repo.prefix && !other.starts_as(&own));
        digests.retain(|&digest| !others.iter().any(|other| Log::holds(&other.lines, &digest)));
        if digests.is_empty() && !own.is_empty() {
            let cause = format!(
                "`{CHECKPOINT_KEY}` has checkpoints of other suites here, and none of this one"
            );
            let help = format!(
                "get this suite's from its maintainers, and run `git config --add {CHECKPOINT_KEY} DIGEST`"
            );
            return Err(CHECKPOINT.finding(cause, help).in_file(LOG_FILE).into());
        }
        Self::given(files, Some(repo), digests)
    }

    /// The log of `files`, as far as these checkpoints vouch for its key resets.
    pub fn read_log(&self, files: &dyn Files) -> Result<Log> {
        let log = Log::read_vouched(files, &self.digests)?;
        let Some(later) = &self.later else { return Ok(log) };
        Ok(Releases::new(files, log.with_yanks_of(later)).with_redactions_of(later)?.log)
    }
}

fn holds_all(lines: &[LogLine], digests: &[Digest]) -> bool {
    digests.iter().all(|digest| Log::holds(lines, digest))
}

/// The tips of the branch that `files` publish on, if they say which that is.
fn branch_tips(files: &dyn Files, repo: &Repo) -> Result<Vec<ObjectId>> {
    Config::read(files).map_or(Ok(Vec::new()), |config| repo.branch_tips(&config.branch))
}
