//! A suite as a remote's publishing branch has it. Nothing here is verified.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use serde::Deserialize;

use super::Url;
use super::clones::Clones;
use super::rules::NO_RELEASE;
use crate::case::Digest;
use crate::case::rules::LIMIT;
use crate::git::{Mirror, join};
use crate::release::ATTRIBUTES_FILE;
use crate::release::rules::FILE_EXTRA;
use crate::source::{Entry, EntryKind, Files, MAX_FILE_BYTES, Reader, larger_than, read_settings};
use crate::suite::CONFIG_FILE;
use crate::trust::{LOG_FILE, Log, LogLine, MANIFEST_FILE, RELEASES_DIR, SIGNATURES_DIR};
use crate::{Error, Findings, Result, suggest};

const MAX_PATHS: usize = 1_000_000;
const MAX_CONFIG_BYTES: u64 = 10_000_000;
/// A larger file is streamed.
const MAX_BLOB_BYTES: u64 = 100_000_000;

/// The kind and object ID of each path that could be a suite's `caselock.yaml` or in its `releases/`.
type Listing = BTreeMap<String, (EntryKind, String)>;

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
    pub files: RemoteFiles,
}

#[derive(Clone)]
pub(super) struct RemoteFiles {
    pub mirror: Arc<Mirror>,
    listing: Arc<Listing>,
    /// The suite's folder: empty, or ending in `/`.
    prefix: String,
}

impl Search<'_> {
    /// `caselock.yaml` is not signed, so its `branch` may raise a doubt but never leads anywhere:
    /// a branch that lacks a yank looks just like a publishing branch beside one that has a draft.
    pub fn find(&self, clones: &Clones) -> Result<Remote> {
        let mut mirror = clones.add(self.url, self.branch)?;
        if mirror.branch.is_none() && self.branch.is_none() && mirror.remote_has("main")? {
            mirror = clones.add(self.url, Some("main"))?;
        }
        let found = self.on(mirror)?;
        let (Some(other), here) = (&found.other_branch, &found.branch) else { return Ok(found) };
        let mirror = &found.files.mirror;
        let cause = format!(
            "the {CONFIG_FILE} of `{}` on `{here}` says that it publishes on `{other}`",
            found.name
        );
        if self.branch.is_none() {
            let help = "that is not signed: ask its maintainers which branch is right, and pass it as `--branch`";
            Err(Error::usage(cause, help))
        } else if !mirror.remote_has(other)? {
            Ok(Remote { other_branch: None, ..found })
        } else if self.is_asked && !mirror.is_default(here)? {
            Err(Error::usage(cause, "any other branch may hold drafts: name the publishing branch"))
        } else {
            Ok(found)
        }
    }

    fn on(&self, mirror: Mirror) -> Result<Remote> {
        let Some(branch) = mirror.branch.clone() else {
            let cause = format!("{} has no branch `{}`", self.url, self.branch.unwrap_or("main"));
            return Err(Error::usage(cause, "name its publishing branch with `--branch`"));
        };
        let mut suites = suites(mirror, &branch)?;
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

/// Each suite that has a log, with every manifest and signature fetched.
fn suites(mirror: Mirror, here: &str) -> Result<Vec<Remote>> {
    let mut listing = Listing::new();
    mirror.list(|path, kind, id| {
        if !path.ends_with(CONFIG_FILE) && !path.split('/').any(|name| name == RELEASES_DIR) {
            return Ok(());
        }
        let help = "ask the remote's maintainers to mend it";
        if listing.insert(path.to_owned(), (kind, id.to_owned())).is_some() {
            return Err(FILE_EXTRA.finding("this name stands twice", help).in_file(path).into());
        }
        if listing.len() > MAX_PATHS {
            let cause = format!("the remote's releases have more than {MAX_PATHS} files");
            return Err(LIMIT.finding(cause, help).into());
        }
        Ok(())
    })?;
    let top = RemoteFiles { mirror: mirror.into(), listing: listing.into(), prefix: String::new() };
    let prefixes = top.listing.keys().filter_map(|path| path.strip_suffix(LOG_FILE));
    let folders: Vec<_> = prefixes
        .filter(|prefix| prefix.is_empty() || prefix.ends_with('/'))
        .map(|prefix| RemoteFiles { prefix: prefix.to_owned(), ..top.clone() })
        .filter(|files| files.blob(CONFIG_FILE).is_some())
        .collect();
    top.mirror.fetch(folders.iter().flat_map(|files| {
        let log =
            files.below(RELEASES_DIR).map(|(path, _)| path).filter(|path| is_of_the_log(path));
        log.chain([CONFIG_FILE]).filter_map(|path| files.blob(path))
    }))?;
    let (mut suites, mut findings) = (Vec::new(), Findings::default());
    for files in folders {
        let read = || {
            let config = files.read(CONFIG_FILE, MAX_CONFIG_BYTES)?.unwrap_or_default();
            let label: Label = read_settings(CONFIG_FILE, &config[..])?;
            Ok((label, LogLine::read_all(&files)?))
        };
        let read = read().map_err(|error: Error| error.under(&files.prefix));
        if let Some((Label { name, branch }, lines)) = findings.keep(read)? {
            let other_branch = Some(branch.unwrap_or("main".into())).filter(|it| it != here);
            let (branch, names_branch) = (here.to_owned(), other_branch.is_none());
            suites.push(Remote { name, branch, other_branch, names_branch, lines, files });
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

impl RemoteFiles {
    fn blob(&self, path: &str) -> Option<&str> {
        let (kind, id) = self.listing.get(&format!("{}{path}", self.prefix))?;
        matches!(kind, EntryKind::File | EntryKind::Executable).then_some(id)
    }

    fn below(&self, dir: &str) -> impl Iterator<Item = (&str, EntryKind)> {
        let start = self.prefix.clone() + &join(dir, "");
        let from_start = self.listing.range(start.clone()..);
        let inside = from_start.take_while(move |(path, _)| path.starts_with(&start));
        inside.map(|(path, (kind, _))| (&path[self.prefix.len()..], *kind))
    }
}

fn entry((path, kind): (&str, EntryKind)) -> Entry {
    Entry { path: path.to_owned(), kind }
}

impl Files for RemoteFiles {
    fn prefetch(&self, paths: &[String]) -> Result<()> {
        self.mirror.fetch(paths.iter().filter_map(|path| self.blob(path)))
    }

    fn children(&self, dir: &str) -> Result<Vec<Entry>> {
        let start = join(dir, "").len();
        Ok(self.below(dir).filter(|(path, _)| !path[start..].contains('/')).map(entry).collect())
    }

    fn walk(&self, dir: &str) -> Result<Vec<Entry>> {
        Ok(self.below(dir).filter(|(_, kind)| *kind != EntryKind::Folder).map(entry).collect())
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        self.blob(path).map(|id| self.mirror.size(id)).transpose()
    }

    fn open(&self, path: &str) -> Result<Option<Reader<'_>>> {
        let open = |id| match self.mirror.size(id)? {
            ..=MAX_BLOB_BYTES => Ok(Box::new(Cursor::new(self.mirror.read(id)?)) as Reader),
            size if size > MAX_FILE_BYTES => {
                Err(larger_than(MAX_FILE_BYTES, size).in_file(path).into())
            }
            _ => self.mirror.open(id),
        };
        self.blob(path).map(open).transpose()
    }

    fn read(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.size(path)? {
            Some(size) if size > limit => Err(larger_than(limit, size).in_file(path).into()),
            _ => self.blob(path).map(|id| self.mirror.read(id)).transpose(),
        }
    }
}
