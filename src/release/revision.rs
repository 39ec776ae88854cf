//! The cases of a git revision as one side of a diff, without reading ten thousand files for one.
//!
//! The last revision that was read whole is remembered in git's folder. Another then needs only the
//! files that differ from it. If that is missing, stale or damaged, or anything is amiss in those
//! files, the caller reads everything. Nothing that is signed or enforced rests on it.
//!
//! Its lines are a [`Head`] as JSON, and then `<digest> <ID>\t<path>` for each case, sorted by ID.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{Releases, SUITE_PARTS};
use crate::case::{self, CaseId};
use crate::change::{Ancestry, Side, Stamp, laid_over};
use crate::disk::CacheFile;
use crate::git::{ObjectId, TreeFiles};
use crate::source::Files;
use crate::suite::{CASES_DIR, LINEAGE_FILE, Suite};
use crate::text::{json, put};
use crate::trust::{LogLine, RELEASES_DIR};
use crate::{IoContext, Result};

/// A suite with fewer files is read as fast.
const MIN_FILES: usize = 200;
/// Once this many files differ from the remembered tree, everything is read and remembered anew.
const MAX_CHANGED: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Head {
    /// The suite's tree.
    tree: String,
    /// What its last release knows.
    ancestry: Ancestry,
    /// The files with a link, which are always read.
    linking: BTreeSet<String>,
}

/// A revision of which only some cases have been read.
pub struct RecalledRevision<'a> {
    files: TreeFiles<'a>,
    /// Those cases.
    suite: Suite,
    ancestry: Ancestry,
    /// Every case, sorted by ID, with its file.
    cases: Vec<(Stamp, Box<str>)>,
}

impl<'a> Releases<'a> {
    /// Those of a revision. Its log serves only for its links and results, so it vouches for itself.
    pub fn of_revision(files: &'a dyn Files) -> Result<Self> {
        Self::read(files, LogLine::read_all(files)?.pop().map(|line| line.digest).as_slice())
    }
}

impl<'a> RecalledRevision<'a> {
    /// `None` says nothing of the revision.
    pub fn of(files: TreeFiles<'a>) -> Option<Self> {
        let text = cache_file(&files).read_text()?;
        let (head, rows) = text.split_once('\n')?;
        let Head { tree, ancestry, linking } = serde_json::from_str(head).ok()?;
        let known = files.repo.files_of(ObjectId::from_hex(tree.as_bytes()).ok()?);
        let is_same = |part: &str| files.entry(part).ok() == known.entry(part).ok();
        let settings = SUITE_PARTS
            .into_iter()
            .filter(|it| ![CASES_DIR, LINEAGE_FILE, RELEASES_DIR].contains(it));
        settings.into_iter().all(is_same).then_some(())?;
        let mut ancestry =
            if is_same(RELEASES_DIR) { ancestry } else { inherited(&files).ok()?? };

        let is_case = |path: &str, _| path.split('/').next() == Some(CASES_DIR);
        let mut paths = files.changed_since(known.root, &is_case, MAX_CHANGED).ok()??;
        paths.extend(linking);
        let row = |row: &str| {
            let (digest, rest) = row.split_once(' ')?;
            let (id, path) = rest.split_once('\t')?;
            let stamp = Stamp { id: CaseId::new(id).ok()?, digest: digest.parse().ok()?, at: 0 };
            Some((stamp, Box::from(path)))
        };
        let mut unread: Vec<(Stamp, Box<str>)> = rows.lines().map(row).collect::<Option<_>>()?;

        // The lineage is read against the cases that it names.
        let mut suite = load_only(files, &paths).ok()?;
        let lineage = Side::working("", &suite, ancestry.clone(), suite.kind.clone()).ancestry;
        let named = lineage.links.values().flatten().chain(suite.lineage.amendments.keys());
        let found = named.filter_map(|id| unread.binary_search_by(|(it, _)| it.id.cmp(id)).ok());
        let count = paths.len();
        paths.extend(found.map(|at| unread[at].1.to_string()));
        if paths.len() > count {
            suite = load_only(files, &paths).ok()?;
        }
        if !suite.lineage.amendments.is_empty() {
            ancestry = Releases::of_revision(&files).ok()?.working_side("", &suite).ok()?.ancestry;
        }
        // An amendment says which ID a row gets, and so would change those that were not read.
        (is_same(LINEAGE_FILE) || suite.config.settings.fields.id_from.is_empty()).then_some(())?;
        unread.retain(|(_, path)| !paths.contains(&**path));

        let folded = HashSet::<_>::from_iter(suite.cases.iter().map(|case| case.id.folded()));
        if !folded.is_empty() && unread.iter().any(|(stamp, _)| folded.contains(&stamp.id.folded()))
        {
            return None;
        }
        let read = suite.cases.iter().map(|case| {
            let stamp = Stamp { id: case.id.clone(), digest: case.digest(), at: 0 };
            (stamp, Box::from(&*case.place.file))
        });
        let cases = laid_over(unread, read, |(stamp, _)| &stamp.id).collect();
        drop(folded);
        Some(Self { files, suite, ancestry, cases })
    }

    /// Remembers `suite`, which is all of `files`.
    pub fn remember(files: TreeFiles, suite: &Suite) {
        let paths = HashSet::<&str>::from_iter(suite.cases.iter().map(|case| &*case.place.file));
        if suite.config.sources.is_empty()
            && paths.len() >= MIN_FILES
            && !paths.iter().any(|path| path.contains(['\n', '\r']))
            && let Ok(Some(ancestry)) = inherited(&files)
        {
            let linking = suite.lineage.links.iter().map(|link| link.place.file.to_string());
            let linking = linking.filter(|path| path != LINEAGE_FILE).collect();
            let mut body = json(&Head { tree: files.root.to_string(), ancestry, linking }) + "\n";
            for case in &suite.cases {
                put!(body, "{} {}\t{}", case.digest(), case.id, case.place.file);
            }
            cache_file(&files).write(body.as_bytes());
        }
    }

    pub fn side(&self, label: &str) -> Side<'_> {
        let fetch = |held: &[Stamp], wanted: &[usize]| {
            let paths = wanted.iter().map(|&at| self.cases[at].1.to_string()).collect();
            let suite = load_only(self.files, &paths)?;
            let line = |&at: &usize| {
                let case = case::find(&suite.cases, &held[at].id)
                    .filter(|it| it.digest() == held[at].digest);
                let line =
                    case.map(|case| case.line.to_string()).ok_or("it is not as it was remembered");
                line.doing(format_args!("read {}", self.cases[at].1))
            };
            wanted.iter().map(line).collect()
        };
        Side {
            held: self.cases.iter().map(|(stamp, _)| stamp.clone()).collect(),
            fetch: Box::new(fetch),
            ..Side::working(label, &self.suite, self.ancestry.clone(), self.suite.kind.clone())
        }
    }
}

fn cache_file(files: &TreeFiles) -> CacheFile {
    files.repo.cache_file(&files.repo.prefix, "-revision", String::new())
}

/// What the working cases of a revision inherit from its releases. `None` if that includes results,
/// which hold or not by every case's line.
fn inherited(files: &TreeFiles) -> Result<Option<Ancestry>> {
    let releases = Releases::of_revision(files)?;
    if let Some(last) = releases.last_not_yanked() {
        let (kind, settings) = (last.kind()?, last.settings()?);
        if kind.release_files(&settings) != kind.without_results().release_files(&settings) {
            return Ok(None);
        }
    }
    let last = releases.all().next_back().map(|last| last.side()).transpose()?;
    Ok(Some(last.map_or_else(Ancestry::default, |side| side.ancestry)))
}

fn load_only(files: TreeFiles, paths: &BTreeSet<String>) -> Result<Suite> {
    Suite::load(&TreeFiles { only: Some(paths), ..files })
}
