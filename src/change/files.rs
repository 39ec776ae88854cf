//! How the files of a case differ between two sides.
//!
//! Files are paired by their paths as the lists have them, in which the parts of the ID are still
//! open. So the files of a renamed folder do not differ.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::{Action, Changed, Side};
use crate::case::{CaseId, Digest};
use crate::suite::case_files::{CaseFile, ListRef, Role, Scope, fill};
use crate::{IoContext, Result, sorted_unique};

/// One file of a case, on one side.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct FileState {
    /// From the suite's folder.
    pub path: String,
    /// What it is to the case.
    pub role: Role,
    /// Of its bytes as git stores them.
    pub sha256: Digest,
    /// Whether it has the executable bit.
    pub executable: bool,
}

impl From<CaseFile> for FileState {
    fn from(CaseFile { path, role, file, .. }: CaseFile) -> Self {
        Self { path, role, sha256: file.sha256, executable: file.executable }
    }
}

/// A file that a case gained, lost, or has otherwise now.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct FileChange {
    /// On the new side, unless it is gone.
    pub path: String,
    /// By the stricter of its roles.
    pub action: Action,
    /// `None` if the case gained it.
    pub old: Option<FileState>,
    /// `None` if the case lost it.
    pub new: Option<FileState>,
}

impl FileChange {
    pub(crate) fn new(old: Option<FileState>, new: Option<FileState>) -> Self {
        let sides = || old.iter().chain(&new);
        let path = sides().next_back().map(|file| file.path.clone()).unwrap_or_default();
        let action = sides().map(|file| file.role.into()).max().unwrap_or_default();
        Self { path, action, old, new }
    }

    /// What happened to it, in fixed words that hold no text of a user's.
    pub fn summary(&self) -> String {
        let (Some(old), Some(new)) = (&self.old, &self.new) else {
            return if self.new.is_some() { "added" } else { "removed" }.to_owned();
        };
        let mode = if new.executable { "now executable" } else { "no longer executable" };
        let role = format!("moved from `{}` to `{}`", old.role.setting(), new.role.setting());
        let parts = [
            (old.path != new.path, "renamed"),
            (old.sha256 != new.sha256, "edited"),
            (old.executable != new.executable, mode),
            (old.role != new.role, &role),
        ];
        let parts = parts.into_iter().filter_map(|(applies, words)| applies.then_some(words));
        Vec::from_iter(parts).join(", ")
    }

    /// Its path on the old side, if that is another.
    pub fn old_path(&self) -> Option<&str> {
        self.old.as_ref().map(|old| old.path.as_str()).filter(|path| *path != self.path)
    }

    fn filled(&self, lines: [&str; 2]) -> Result<Self> {
        let real = |file: &Option<FileState>, line| {
            let real = |file: &FileState| {
                let path = fill(&file.path, line).ok_or("a path does not fit the case");
                path.map(|path| FileState { path, ..file.clone() }).doing("list a case's files")
            };
            file.as_ref().map(real).transpose()
        };
        Ok(Self::new(real(&self.old, lines[0])?, real(&self.new, lines[1])?))
    }

    /// Whether a path holds a part of the ID, as `{id}`.
    fn has_open_parts(&self) -> bool {
        self.old.iter().chain(&self.new).any(|file| file.path.contains('{'))
    }
}

/// Changes to shared files, sorted. The cases that have the same ones hold one copy.
#[derive(Debug, Clone, Default)]
pub struct SharedChanges {
    /// The changes.
    pub files: Arc<[FileChange]>,
    /// The strictest of theirs.
    pub action: Action,
}

impl SharedChanges {
    pub(super) fn new(files: Vec<FileChange>) -> Self {
        let files = sorted_unique(files);
        let action = files.iter().map(|file| file.action).max().unwrap_or_default();
        Self { files: files.into(), action }
    }

    /// Whether no shared file changed.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}

/// One change to a shared file, for all the cases that it touches.
#[derive(Debug, Serialize)]
pub struct SharedFile {
    /// The file, and how it changed.
    #[serde(flatten)]
    pub change: FileChange,
    /// How many cases have that change.
    pub cases: usize,
    /// The first of them by ID.
    pub first_case: CaseId,
}

impl SharedFile {
    /// Each distinct change among those of these cases, sorted.
    pub(super) fn count(cases: &[Changed]) -> Vec<Self> {
        let mut copies = HashMap::new();
        for Changed { id, change, .. } in cases.iter().filter(|it| !it.change.shared.is_empty()) {
            let files = &change.shared.files;
            copies.entry(files.as_ptr()).or_insert((files, id, 0)).2 += 1;
        }
        let mut counts = BTreeMap::<&FileChange, (&CaseId, usize)>::new();
        for (files, id, cases) in copies.into_values() {
            for change in files.iter() {
                let (first, total) = counts.entry(change).or_insert((id, 0));
                (*first, *total) = (id.min(first), *total + cases);
            }
        }
        let counted = |(change, (first, cases)): (&FileChange, (&CaseId, usize))| Self {
            change: change.clone(),
            cases,
            first_case: first.clone(),
        };
        counts.into_iter().map(counted).collect()
    }
}

/// What two sets of shared lists differ in, worked out once for all the cases that have them.
struct Compared {
    fixed: Vec<FileChange>,
    /// Those whose paths hold a part of the ID.
    open: Vec<FileChange>,
    /// All of them, by how a case fills the open ones.
    filled: BTreeMap<Vec<FileChange>, SharedChanges>,
}

pub(super) struct FileComparer<'a> {
    sides: [&'a Side<'a>; 2],
    shared: HashMap<[Vec<ListRef>; 2], Compared>,
}

impl<'a> FileComparer<'a> {
    pub fn new(sides: [&'a Side<'a>; 2]) -> Self {
        Self { sides, shared: HashMap::new() }
    }

    /// The changes to the own and to the shared files, from the old line to the new one.
    pub fn compare(&mut self, lines: [&str; 2]) -> Result<(Vec<FileChange>, SharedChanges)> {
        let named = [self.sides[0].lists_in(lines[0])?, self.sides[1].lists_in(lines[1])?];
        let differing = |scope| {
            [0, 1].map(|n| {
                let lists = named[n].iter().filter(|list| !named[1 - n].contains(list));
                Vec::from_iter(lists.filter(|list| list.scope == scope).copied())
            })
        };
        let fill_all = |changes: &[FileChange]| -> Result<Vec<_>> {
            changes.iter().map(|change| change.filled(lines)).collect()
        };
        let own = fill_all(&self.pair(&differing(Scope::Own))?)?;

        let lists = differing(Scope::Shared);
        if !self.shared.contains_key(&lists) {
            let (open, fixed): (_, Vec<_>) =
                self.pair(&lists)?.into_iter().partition(FileChange::has_open_parts);
            let compared = Compared { fixed: fill_all(&fixed)?, open, filled: BTreeMap::new() };
            self.shared.insert(lists.clone(), compared);
        }
        let Compared { fixed, open, filled } =
            self.shared.get_mut(&lists).expect("it is there now");
        let shared = (filled.entry(fill_all(open)?))
            .or_insert_with_key(|open| SharedChanges::new([&fixed[..], open].concat()));
        Ok((own, shared.clone()))
    }

    /// What differs between the old and the new lists, with paths that are not yet filled.
    fn pair(&self, lists: &[Vec<ListRef>; 2]) -> Result<Vec<FileChange>> {
        let mut by_path = BTreeMap::<&str, [Option<FileState>; 2]>::new();
        for (n, lists) in lists.iter().enumerate() {
            for list @ &ListRef { scope, role, .. } in lists {
                for (path, &file) in &self.sides[n].list(list)?.0 {
                    let file = CaseFile { path: path.clone(), scope, role, file };
                    by_path.entry(path).or_default()[n] = Some(file.into());
                }
            }
        }
        let mut pairs = Vec::from_iter(by_path.into_values().filter(|[old, new]| old != new));
        // One file in the place of one other, as when a row names another image, is one change.
        let lacking =
            |n: usize| Vec::from_iter((0..pairs.len()).filter(|&at| pairs[at][n].is_none()));
        if let (&[came], &[gone]) = (&lacking(0)[..], &lacking(1)[..])
            && let ([_, Some(new)], [Some(old), _]) = (&pairs[came], &pairs[gone])
            && old.role == new.role
        {
            pairs[came][0] = pairs[gone][0].take();
            pairs.remove(gone);
        }
        Ok(pairs.into_iter().map(|[old, new]| FileChange::new(old, new)).collect())
    }
}
