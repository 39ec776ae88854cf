//! What a release says of its cases' files and of their order. Each is left out when empty, and is
//! cut into shards as the cases are.
//!
//! ```text
//! lists.jsonl  each file list's line, sorted by its digest
//! tree.jsonl   {"path":"t/a/run.sh","sha256":"…","size":9,"executable":true}, sorted by path
//! order.jsonl  each ID as a JSON string, in the order of the source's rows
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::shards::{self, is_shard};
use super::{Release, paths};
use crate::case::{Case, CaseId, Digest, line};
use crate::suite::Suite;
use crate::suite::case_files::{
    CaseFiles, FileList, ListRef, ListedFile, ReadAs, StoredFile, fill,
};
use crate::text::json;
use crate::trust::ReleaseInfo;
use crate::{Finding, Result, StoredFormat, grouped, ordered_map, require_none};

pub(super) const LISTS: &str = "lists";
pub(super) const TREE: &str = "tree";
pub(super) const ORDER: &str = "order";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TreeLine {
    path: String,
    sha256: Digest,
    size: u64,
    #[serde(default, skip_serializing_if = "Not::not")]
    executable: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    lfs: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    read_as: Vec<ReadAs>,
}

/// The names and bytes of these files, for a release of `suite`.
pub(super) fn render(suite: &Suite) -> Vec<(String, Vec<u8>)> {
    let lists = suite.files.lists.iter().map(|(digest, list)| (digest.to_string(), list.to_line()));
    let tree = suite.files.tree.iter().map(|(path, file)| {
        let StoredFile { sha256, size, executable, lfs } = *file;
        let read_as = suite.files.row_files.get(path).cloned().unwrap_or_default();
        let line = json(&TreeLine { path: path.clone(), sha256, size, executable, lfs, read_as });
        (path.clone(), line)
    });
    let ids = suite.order.iter().flatten().map(|&at| &suite.cases[at as usize].id);
    let order = ids.map(|id| (id.to_string(), json(id)));
    [in_shards(LISTS, lists), in_shards(TREE, tree), in_shards(ORDER, order)].concat()
}

/// `lines` has each line after the key that decides on a cut.
fn in_shards(stem: &str, lines: impl Iterator<Item = (String, String)>) -> Vec<(String, Vec<u8>)> {
    let lines = Vec::from_iter(lines);
    let shards =
        shards::cut(StoredFormat::V2, stem, &lines, |(key, line)| (key, line.len())).into_iter();
    let text = |lines: &[(String, String)]| {
        String::from_iter(lines.iter().flat_map(|(_, line)| [line, "\n"])).into_bytes()
    };
    shards.map(|(name, range)| (name, text(&lines[range]))).collect()
}

/// Whether a release keeps any file of its cases.
pub fn has_tree(release: &ReleaseInfo) -> bool {
    release.files.keys().any(|name| is_shard(name, TREE))
}

impl Release<'_> {
    /// Each file that it still keeps, by its path in the suite. The paths are safe to restore.
    pub fn tree(&self) -> Result<BTreeMap<String, StoredFile>> {
        Ok(self.less_redacted(self.signed_tree()?).tree)
    }

    /// Its file lists, its tree, and how the files of rows in that are read.
    pub fn case_files(&self) -> Result<CaseFiles> {
        Ok(self.less_redacted(self.signed_case_files()?))
    }

    fn less_redacted(&self, mut files: CaseFiles) -> CaseFiles {
        for path in &self.entry.removed().tree {
            files.tree.remove(path);
            files.row_files.remove(path);
        }
        files
    }

    /// As [`Self::case_files`], with the files that are redacted.
    pub fn signed_case_files(&self) -> Result<CaseFiles> {
        let files = self.signed_tree()?;
        let invalid = || self.invalid(LISTS, "this is not a file list in its canonical form");
        let parse =
            |line: &str| Ok((Digest::of(line), FileList::from_line(line).ok_or_else(invalid)?));
        Ok(CaseFiles { lists: ordered_map(self.lines(LISTS, parse)?), ..files })
    }

    /// The same, without the lists.
    pub(super) fn signed_tree(&self) -> Result<CaseFiles> {
        let lines = self.lines(TREE, |line| self.parse::<TreeLine>(TREE, line))?;
        let unsafe_paths = paths::unsafe_among(lines.iter().map(|line| line.path.as_str()));
        require_none(unsafe_paths.into_iter().map(|it| it.in_file(self.first_shard(TREE))))?;
        let mut files = CaseFiles::default();
        for TreeLine { path, sha256, size, executable, lfs, read_as } in lines {
            files.row_files.extend((!read_as.is_empty()).then(|| (path.clone(), read_as)));
            files.tree.insert(path, StoredFile { sha256, size, executable, lfs });
        }
        Ok(files)
    }

    /// Its IDs in the order of the source's rows. `None` for a suite without `sources`.
    pub fn order(&self) -> Result<Option<Vec<CaseId>>> {
        let ids = self.lines(ORDER, |line| self.parse(ORDER, line))?;
        Ok((!self.shards(ORDER).is_empty()).then_some(ids))
    }

    /// Its cases in the order of the source's rows, or else by ID.
    pub fn cases_in_order(&self) -> Result<Vec<Case>> {
        self.in_order(self.cases()?)
    }

    /// The same, given its `cases`.
    pub fn in_order(&self, cases: Vec<Case>) -> Result<Vec<Case>> {
        let Some(order) = self.positions_in(&cases)? else { return Ok(cases) };
        let mut cases = Vec::from_iter(cases.into_iter().map(Some));
        Ok(order.into_iter().filter_map(|at| cases[at as usize].take()).collect())
    }

    /// Its order as positions in `cases`, each of which it must name once.
    fn positions_in(&self, cases: &[Case]) -> Result<Option<Vec<u32>>> {
        let Some(mut ids) = self.order()? else { return Ok(None) };
        ids.retain(|id| !self.entry.removed().lines.contains_key(id));
        let mut left = HashMap::<_, _>::from_iter(cases.iter().map(|case| &case.id).zip(0..));
        let positions: Option<Vec<u32>> = ids.iter().map(|id| left.remove(id)).collect();
        let invalid = || self.invalid_in(ORDER, "the order does not name each case once".into());
        Ok(Some(positions.filter(|_| left.is_empty()).ok_or_else(invalid)?))
    }

    /// The files and the order of `cases`, which came from `sources`, held to their lines.
    pub(super) fn files_and_order(&self, cases: &[Case]) -> Result<(CaseFiles, Option<Vec<u32>>)> {
        let files = self.signed_case_files()?;
        let (listed, spare) =
            listed_by(&files, cases).map_err(|cause| self.invalid_in(LISTS, cause))?;
        if let Some(spare) = spare.filter(|_| self.redacted() == 0) {
            let cause = format!("no case names the list {}", spare.labelled());
            return Err(self.invalid_in(LISTS, cause).into());
        }
        if let Some(path) = unused(&files, &listed).difference(&self.entry.removed().tree).next() {
            return Err(self.invalid_in(TREE, format!("no case has the file `{path}`")).into());
        }
        let missing = || self.invalid_in(ORDER, "the manifest does not list this file".into());
        Ok((files, Some(self.positions_in(cases)?.ok_or_else(missing)?)))
    }

    /// The paths that `cases` list, of its `files`.
    pub fn paths_of(&self, files: &CaseFiles, cases: &[Case]) -> Result<HashSet<String>> {
        if files.lists.is_empty() && files.tree.is_empty() {
            return Ok(HashSet::new());
        }
        Ok(listed_by(files, cases).map_err(|cause| self.invalid("", cause))?.0)
    }

    fn first_shard(&self, stem: &str) -> String {
        self.path(self.shards(stem).first().unwrap_or(&&*format!("{stem}.jsonl")))
    }

    pub(super) fn invalid_in(&self, stem: &str, cause: String) -> Finding {
        Finding { file: Some(self.first_shard(stem).into()), ..self.invalid(stem, cause) }
    }
}

/// Each list that a line names is there and agrees with the tree. Returns the paths that they list,
/// and a list that no line names.
///
/// A path is looked up once for all the cases that fill it alike, since many may share a long list.
fn listed_by(
    files: &CaseFiles,
    cases: &[Case],
) -> Result<(HashSet<String>, Option<Digest>), String> {
    let mut listed_paths = HashSet::new();
    let (mut by_names, mut seen) = (HashMap::new(), HashSet::new());
    for Case { id, line, .. } in cases {
        let unfit = |fault: &str| format!("the case `{id}` {fault}");
        for ListRef { digest, .. } in
            ListRef::all_in(line).ok_or_else(|| unfit("names no lists"))?
        {
            let list = files.lists.get(&digest).ok_or_else(|| unfit("names a missing list"))?;
            let groups = by_names.entry(digest).or_insert_with(|| grouped_by_names(list));
            for (n, (names, paths)) in groups.iter().enumerate() {
                let values = Vec::from_iter(names.iter().map(|name| line::field(line, name)));
                if !seen.insert((digest, n, values)) {
                    continue;
                }
                for (path, listed) in paths {
                    let path = fill(path, line).ok_or_else(|| unfit("does not fit its list"))?;
                    if files.tree.get(&path).map(ListedFile::from) != Some(*listed) {
                        return Err(unfit(&format!("lists `{path}` otherwise than the tree does")));
                    }
                    listed_paths.insert(path);
                }
            }
        }
    }
    Ok((listed_paths, files.lists.keys().find(|digest| !by_names.contains_key(digest)).copied()))
}

/// The paths of `files` that are neither `listed` nor files of rows.
pub(super) fn unused(files: &CaseFiles, listed: &HashSet<String>) -> BTreeSet<String> {
    let is_unused =
        |path: &&String| !listed.contains(*path) && !files.row_files.contains_key(*path);
    files.tree.keys().filter(is_unused).cloned().collect()
}

/// The files of a list, by the fields that their paths are filled from.
fn grouped_by_names(list: &FileList) -> BTreeMap<BTreeSet<String>, Vec<(&str, ListedFile)>> {
    grouped(list.0.iter().map(|(path, file)| {
        let bare = path.replace("{{", "");
        let names = bare.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.into()));
        (names.collect(), (path.as_str(), *file))
    }))
}
