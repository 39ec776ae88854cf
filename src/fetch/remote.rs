//! A suite as a remote's publishing branch has it. Nothing here is verified.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;

use super::Url;
use super::clones::Clones;
use super::rules::NO_RELEASE;
use crate::case::Digest;
use crate::case::rules::LIMIT;
use crate::git::{Mirror, ObjectId, TreeFiles};
use crate::release::ATTRIBUTES_FILE;
use crate::release::rules::FILE_EXTRA;
use crate::source::{Files, read_settings};
use crate::suite::CONFIG_FILE;
use crate::trust::{LOG_FILE, Log, LogLine, MANIFEST_FILE, RELEASES_DIR, SIGNATURES_DIR};
use crate::{Error, Findings, Result, suggest};

const MAX_PATHS: usize = 1_000_000;
const MAX_CONFIG_BYTES: u64 = 10_000_000;

/// Where to look for a suite, and how to know it.
pub(super) struct Search<'a> {
    pub url: &'a Url,
    /// The branch to take it from [default: the remote's default branch].
    pub branch: Option<&'a str>,
    /// Whether the user has just named that branch, and not the lock.
    pub is_asked: bool,
    pub name: Option<&'a str>,
    /// An entry that the suite's log is known to hold.
    pub known: Option<Digest>,
}

/// What a consumer needs of `caselock.yaml`, which a newer caselock may have written.
#[derive(Deserialize)]
struct Label {
    name: String,
    branch: Option<String>,
}

pub(super) struct Remote {
    pub name: String,
    pub branch: String,
    /// The branch that `caselock.yaml` names, if it is not that one.
    pub other_branch: Option<String>,
    /// Whether it names that one, so that no other branch can raise a doubt.
    pub names_branch: bool,
    pub lines: Vec<LogLine>,
    pub mirror: Arc<Mirror>,
    /// The commit that the branch was at.
    pub tip: ObjectId,
    /// The tree of the suite's folder.
    root: ObjectId,
}

impl Remote {
    /// The suite's files, each of which is fetched when it is first read.
    pub fn files(&self) -> TreeFiles<'_> {
        self.mirror.repo.files_of(self.root)
    }
}

impl Search<'_> {
    /// `caselock.yaml` is not signed, so its `branch` may raise a doubt but never leads anywhere:
    /// a branch that lacks a yank looks just like a publishing branch beside one that has a draft.
    pub fn find(&self, clones: &Clones) -> Result<Remote> {
        let mut mirror = clones.add(self.url, self.branch)?;
        if mirror.head.is_none() && self.branch.is_none() && mirror.remote_has("main")? {
            mirror = clones.add(self.url, Some("main"))?;
        }
        let found = self.on(mirror)?;
        let (Some(other), here) = (&found.other_branch, &found.branch) else { return Ok(found) };
        let cause = format!(
            "the {CONFIG_FILE} of `{}` on `{here}` says that it publishes on `{other}`",
            found.name
        );
        if self.branch.is_none() {
            let help = "that is not signed: ask its maintainers which branch is right, and pass it as `--branch`";
            Err(Error::usage(cause, help))
        } else if !found.mirror.remote_has(other)? {
            Ok(Remote { other_branch: None, ..found })
        } else if self.is_asked && !found.mirror.is_default(here)? {
            Err(Error::usage(cause, "any other branch may hold drafts: name the publishing branch"))
        } else {
            Ok(found)
        }
    }

    fn on(&self, mirror: Mirror) -> Result<Remote> {
        let Some((branch, tip)) = mirror.head.clone() else {
            let cause = format!("{} has no branch `{}`", self.url, self.branch.unwrap_or("main"));
            return Err(Error::usage(cause, "name its publishing branch with `--branch`"));
        };
        let mut suites = suites(mirror.into(), &branch, tip)?;
        let names: Vec<_> = suites.iter().map(|suite| suite.name.clone()).collect();
        let is_known =
            |suite: &Remote| suite.lines.iter().any(|line| Some(line.digest) == self.known);
        let is_named = |suite: &Remote| self.name.is_none_or(|name| name == suite.name);
        if suites.iter().any(is_known) {
            suites.retain(is_known);
        } else if let Some(known) = &self.known {
            return Err(Log::lacks(known).into());
        }
        // A key reset may rename a suite.
        if self.known.is_none() || suites.iter().any(is_named) {
            suites.retain(is_named);
        }
        // An older copy of a suite, as among a test's files, is no second suite.
        suites.sort_by_key(|suite| suite.lines.len());
        let (url, last) = (self.url, suites.pop());
        let is_copy =
            |it: &Remote, last: &Remote| it.name == last.name && last.lines.starts_with(&it.lines);
        Err(match (last, self.name) {
            (Some(last), _) if suites.iter().all(|it| is_copy(it, &last)) => return Ok(last),
            (Some(_), None) => Error::usage(
                format!("{url} has several suites: {}", names.join(", ")),
                "choose one with `--suite`",
            ),
            (Some(_), Some(name)) => Error::usage(
                format!("{url} has several suites named `{name}`"),
                "ask its maintainers to rename one",
            ),
            (None, Some(name)) if !names.is_empty() => Error::usage(
                format!("{url} has no released suite `{name}`"),
                suggest(name, names.iter().map(String::as_str)),
            ),
            (None, _) => {
                let cause = format!("the branch `{branch}` of {url} has no releases");
                NO_RELEASE.finding(cause, "name the publishing branch with `--branch`").into()
            }
        })
    }
}

/// The folder of each suite that has a log: empty, or ending in `/`. Every manifest and signature
/// in them is fetched.
fn suite_folders(mirror: &Mirror, top: &TreeFiles) -> Result<Vec<String>> {
    let mut listing = BTreeSet::new();
    mirror.list(|path| {
        if !path.ends_with(CONFIG_FILE) && !path.split('/').any(|name| name == RELEASES_DIR) {
            return Ok(());
        }
        let help = "ask the remote's maintainers to mend it";
        if !listing.insert(path.to_owned()) {
            return Err(FILE_EXTRA.finding("this name stands twice", help).in_file(path).into());
        }
        if listing.len() > MAX_PATHS {
            let cause = format!("the remote's releases have more than {MAX_PATHS} files");
            return Err(LIMIT.finding(cause, help).into());
        }
        Ok(())
    })?;
    let (mut folders, mut needed) = (Vec::new(), Vec::new());
    for folder in listing.iter().filter_map(|path| path.strip_suffix(LOG_FILE)) {
        let config = format!("{folder}{CONFIG_FILE}");
        if (folder.is_empty() || folder.ends_with('/')) && top.regular_file(&config)?.is_some() {
            let start = format!("{folder}{RELEASES_DIR}/");
            let inside = listing.range(start.clone()..).take_while(|path| path.starts_with(&start));
            needed.extend(inside.filter(|path| is_of_the_log(&path[folder.len()..])).cloned());
            needed.push(config);
            folders.push(folder.to_owned());
        }
    }
    top.prefetch(&needed).map(|()| folders)
}

/// The suites on the branch `here`, which is at `tip`.
fn suites(mirror: Arc<Mirror>, here: &str, tip: ObjectId) -> Result<Vec<Remote>> {
    let top = mirror.repo.files_at(tip)?;
    let (mut suites, mut findings) = (Vec::new(), Findings::default());
    for folder in suite_folders(&mirror, &top)? {
        let files = mirror.repo.files(top.root, &folder)?;
        let read = || {
            let config = files.read(CONFIG_FILE, MAX_CONFIG_BYTES)?.unwrap_or_default();
            let label: Label = read_settings(CONFIG_FILE, &config[..])?;
            Ok((label, LogLine::read_all(&files)?))
        };
        let read = read().map_err(|error: Error| error.under(&folder));
        if let Some((Label { name, branch }, lines)) = findings.keep(read)? {
            let other_branch = Some(branch.unwrap_or("main".into())).filter(|it| it != here);
            let (branch, names_branch) = (here.to_owned(), other_branch.is_none());
            let (mirror, root) = (mirror.clone(), files.root);
            suites.push(Remote {
                name,
                branch,
                other_branch,
                names_branch,
                lines,
                mirror,
                tip,
                root,
            });
        }
    }
    // One broken suite does not keep the others from their consumers.
    if suites.is_empty() { findings.finish().map(|()| suites) } else { Ok(suites) }
}

/// Whether a path under `releases/` is needed to verify the log, whichever release is taken.
pub(super) fn is_of_the_log(path: &str) -> bool {
    let in_entry = match path.split('/').collect::<Vec<_>>()[..] {
        [_, "entries", _, name, ..] | [_, _, name, ..] => name,
        _ => return path == LOG_FILE || path == ATTRIBUTES_FILE,
    };
    in_entry == MANIFEST_FILE || in_entry == SIGNATURES_DIR
}
