//! `caselock.lock`: JSON, with a `format` number and one object for each fetched folder.
//!
//! A lock may come from a stranger's commit, so its URLs and paths are checked as they are read.

use std::fmt;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::rules::{LOCK_INVALID, REPLACED};
use super::{Requirement, Url};
use crate::case::Labelled;
use crate::change::Version;
use crate::release::rules::REDACTED;
use crate::source::{settings_text, without_position};
use crate::text::count;
use crate::text::escape::shell;
use crate::trust::Log;
use crate::trust::rules::FORMAT_NEWER;
use crate::{IoContext, Result};

pub const LOCK_FILE: &str = "caselock.lock";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lock {
    format: u64,
    /// Sorted by path.
    pub suites: Vec<Locked>,
}

/// One fetched release, as the lock records it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    /// The suite's name.
    pub name: String,
    /// Its folder, from the lock's.
    pub path: Folder,
    /// Its repository, without credentials.
    pub url: Url,
    /// The publishing branch.
    pub branch: String,
    /// The versions that an update may take.
    pub requirement: Requirement,
    /// The version that is on disk.
    pub version: Version,
    /// The digest of the cases.
    pub digest: Labelled,
    /// The digest of the release's manifest, which covers its other files too.
    pub manifest: Labelled,
    /// The newest published entry that was seen.
    pub checkpoint: Labelled,
}

impl Lock {
    /// An empty lock if `root` has none.
    pub fn read(root: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            format: u64,
        }
        let text = match File::open(root.join(LOCK_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { format: FORMAT, suites: Vec::new() });
            }
            file => settings_text(LOCK_FILE, file.doing(format_args!("read {LOCK_FILE}"))?)?,
        };
        let invalid = |cause: &str| {
            LOCK_INVALID.finding(cause, "restore the lock from git").in_file(LOCK_FILE)
        };
        let garbled = |error: serde_json::Error| {
            invalid(&without_position(&error, error.line(), error.column()))
                .on_line(error.line() as u32)
        };
        match serde_json::from_str::<Head>(&text).map_err(garbled)?.format {
            FORMAT => {}
            0 => return Err(invalid("there is no format 0").into()),
            newer => {
                let cause =
                    format!("the lock has format {newer}, and this caselock knows up to {FORMAT}");
                let finding = FORMAT_NEWER.finding(cause, "upgrade caselock");
                return Err(finding.in_file(LOCK_FILE).unable());
            }
        }
        let lock: Self = serde_json::from_str(&text).map_err(garbled)?;
        let mut folders = Vec::from_iter(lock.suites.iter().map(|suite| &suite.path));
        // Sorted, a folder comes just before one that lies in it.
        folders.sort_by_cached_key(|folder| folder.names());
        if let Some([_, inner]) = folders.array_windows().find(|[a, b]| a.overlaps(b)) {
            return Err(invalid(&format!("two suites share the folder {inner}")).into());
        }
        Ok(lock)
    }

    pub fn record(&mut self, suite: Locked) {
        self.suites.retain(|other| other.path != suite.path);
        self.suites.push(suite);
        self.suites.sort_by(|a, b| a.path.cmp(&b.path));
    }
}

impl Locked {
    /// Refuses a log whose release of this version is not the locked one.
    pub(super) fn require_in(&self, log: &Log) -> Result<()> {
        let digests = log.release(&self.version).and_then(|entry| {
            Some((entry.digest().labelled(), entry.manifest().release()?.digest))
        });
        if digests == Some((self.manifest, self.digest)) {
            return Ok(());
        }
        let cause =
            format!("{} {} is not the release that the lock records", self.name, self.version);
        let help = "restore the lock from git if it was edited; else do not trust this source";
        Err(REPLACED.finding(cause, help).in_file(LOCK_FILE).into())
    }

    /// Refuses a log in which the release has lost or regained cases since the lock's checkpoint.
    pub(super) fn require_no_new_redaction(&self, log: &Log) -> Result<()> {
        let seen = log.entries().iter().position(|entry| entry.digest() == self.checkpoint.0);
        let Some((entry, seen)) = log.release(&self.version).zip(seen) else { return Ok(()) };
        let (was, now) = (entry.removed_at(seen + 1), entry.removed());
        let Some(last) = entry.redactions().last().filter(|_| was != now) else { return Ok(()) };
        let (name, version, cases) = (&self.name, &self.version, count(now.lines.len(), "case"));
        let cause = format!(
            "{name} {version} now has {cases} redacted, and had {} when it was locked: {}",
            was.lines.len(),
            last.reason
        );
        let how = match self.requirement.newer(log, version) {
            Some(newer) => format!(
                "`caselock get {} {version} --suite {name} --out {}`, or move to {newer} with `caselock get --update`",
                shell(&self.url.to_string()),
                shell(&self.path.0),
            ),
            None => "`caselock get --update`".to_owned(),
        };
        let help = format!("take that with {how}; your copy is replaced, and totals will differ");
        Err(REDACTED.finding(cause, help).in_file(LOCK_FILE).into())
    }
}

/// A folder below the lock's own, with no hidden name such as `.git` on the way.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Folder(String);

impl Folder {
    pub(crate) fn new(path: &Path) -> Result<Self, String> {
        let name = |part: Component| match part {
            Component::Normal(name) => name
                .to_str()
                .filter(|name| !name.starts_with('.') && !name.eq_ignore_ascii_case(LOCK_FILE))
                .map(str::to_owned),
            _ => None,
        };
        let names: Option<Vec<_>> =
            path.components().filter(|part| *part != Component::CurDir).map(name).collect();
        names.filter(|names| !names.is_empty()).map(|names| Self(names.join("/"))).ok_or_else(
            || format!("`{}` is hidden, or is not a folder below that of the lock", path.display()),
        )
    }

    /// Whether one is, or lies in, the other.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.names().iter().zip(other.names()).all(|(a, b)| *a == b)
    }

    /// The names on the way to it, as a file system that does not tell capitals apart has them.
    fn names(&self) -> Vec<String> {
        self.0.split('/').map(|name| crate::case::fold(name).into_owned()).collect()
    }
}

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl TryFrom<String> for Folder {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::new(Path::new(&text))
    }
}
