//! Writing a redaction: the shortened files, the store without what only they used, and the entry.

use std::collections::{BTreeMap, BTreeSet};

use super::LogWriter;
use crate::case::{Case, CaseId, Digest};
use crate::change::Version;
use crate::git::TreeFiles;
use crate::release::case_files::unused;
use crate::release::read::NOTES_FILE;
use crate::release::row_files::rows_unseen;
use crate::release::rules::REDACTED;
use crate::release::shards::MAX_FILE_BYTES;
use crate::release::suite_tree::earlier_copies;
use crate::release::{Release, store, verify_entry};
use crate::source::Files;
use crate::suite::Suite;
use crate::trust::{Body, Removed, RemovedLine, SecretKey, VerifiedEntry};
use crate::{Error, Place, Result, ordered_map, require_none, sorted_unique};

/// What a redaction says of each release that it names.
pub type Removals = BTreeMap<Version, Removed>;

/// What one release is to lack.
pub struct Shortening<'a> {
    pub release: Release<'a>,
    /// All the cases, with those that it lacks already.
    pub ids: BTreeSet<CaseId>,
    /// Whether its notes are among that.
    pub notes: bool,
}

impl<'a> Shortening<'a> {
    pub fn as_it_is(release: Release<'a>) -> Self {
        let Removed { lines, notes, .. } = release.entry.removed();
        Self { release, ids: lines.keys().cloned().collect(), notes: *notes }
    }

    pub fn changes_anything(&self) -> bool {
        let Removed { lines, notes, .. } = self.release.entry.removed();
        self.notes != *notes || self.ids.iter().ne(lines.keys())
    }
}

impl<'a> LogWriter<'a> {
    /// The suite in each commit that added to its log, newest first.
    pub fn earlier_copies(&self) -> Result<Vec<TreeFiles<'a>>> {
        earlier_copies(self.repo, self.head, &self.log.lines())
    }

    /// Stages `shortenings`. What comes back is looked for in `copies` of the suite.
    pub fn stage_redaction(
        &self,
        shortenings: &[Shortening],
        copies: &[&dyn Files],
    ) -> Result<Removals> {
        let mut staged = Removals::new();
        let (stores, mut leaving, mut kept) =
            ([&[&self.files as &dyn Files], copies].concat(), BTreeSet::new(), BTreeSet::new());
        for shortening @ Shortening { release, .. } in shortenings {
            verify_entry(&self.files, release.entry)?;
            let was = release.entry.removed();
            let mut removed = Removed { notes: shortening.notes, ..Removed::default() };
            let cases = self.stage_lines(shortening, copies, &mut removed)?;
            if removed.notes {
                self.transaction.remove([release.path(NOTES_FILE)]);
            } else if was.notes {
                let notes = release.notes_in(copies).ok_or_else(|| not_found(release, NOTES_FILE));
                self.transaction.write(&release.path(NOTES_FILE), &notes?)?;
            }

            let files = release.signed_case_files()?;
            removed.tree = unused(&files, &release.paths_of(&files, &cases)?);
            let has_lost_more = shortening.ids.iter().any(|id| !was.lines.contains_key(id));
            for (path, holds) in release.row_files_holding(&files, &shortening.ids, &stores)? {
                let stays_out = was.tree.contains(&path) && !shortening.ids.is_empty();
                if holds.is_none() && !stays_out && has_lost_more {
                    return Err(rows_unseen(&path));
                }
                removed.tree.extend(holds.unwrap_or(stays_out).then_some(path));
            }
            for (path, file) in files.tree.iter().filter(|(_, file)| !file.lfs) {
                if removed.tree.contains(path) {
                    leaving.insert(file.sha256);
                } else if kept.insert(file.sha256)
                    && was.tree.contains(path)
                    && !release.restore_stored(path, file, copies, &self.transaction)?
                {
                    return Err(not_found(release, &format!("`{path}`")));
                }
            }
            staged.insert(release.version().clone(), removed);
        }
        let is_other =
            |entry: &&VerifiedEntry| entry.version().is_some_and(|it| !staged.contains_key(it));
        let others = Vec::from_iter(self.log.entries().iter().filter(is_other).cloned());
        let unlisted = store::unlisted(&self.files, &others, &leaving - &kept)?;
        self.transaction.remove(unlisted.into_iter().map(store::path_of));
        Ok(staged)
    }

    /// Stages each file of cases that changes, fills in those parts of `removed`, and returns the
    /// cases that remain.
    fn stage_lines(
        &self,
        Shortening { release, ids, .. }: &Shortening,
        copies: &[&dyn Files],
        removed: &mut Removed,
    ) -> Result<Vec<Case>> {
        let (was, mut cases) = (release.entry.removed(), release.cases()?);
        removed.lines = was.lines.clone();
        let returning = Vec::from_iter(removed.lines.extract_if(.., |id, _| !ids.contains(id)));
        let mut changed = BTreeSet::from_iter(returning.iter().map(|(_, line)| line.file.clone()));
        cases.extend(find_lines(release, returning, copies)?);
        cases.sort_by(|a, b| a.id.cmp(&b.id));
        let is_going = |id: &str| CaseId::new(id).is_ok_and(|id| ids.contains(&id));
        let (folder, index) = (release.path(""), release.index_where(is_going, |_| false)?);
        for case in cases.extract_if(.., |case| ids.contains(&case.id)) {
            let file = case.place.file[folder.len()..].to_owned();
            changed.insert(file.clone());
            let content = index.get(&case.id).and_then(|record| record.contents.last().copied());
            let content = content.ok_or_else(|| release.index_mismatch())?;
            let line = RemovedLine { digest: case.digest(), content, file };
            removed.lines.insert(case.id, line);
        }
        let mut texts = ordered_map(changed.iter().map(|name| (&**name, String::new())));
        for case in &cases {
            if let Some(text) = texts.get_mut(&case.place.file[folder.len()..]) {
                text.extend([&*case.line, "\n"]);
            }
        }
        for (name, text) in &texts {
            self.transaction.write(&release.path(name), text.as_bytes())?;
        }
        for name in sorted_unique(removed.lines.values().map(|line| &line.file)) {
            let digest = texts.get(&**name).map_or_else(|| was.files[name], Digest::of);
            removed.files.insert(name.clone(), digest);
        }
        Ok(cases)
    }

    /// If `draft` is a redaction: the releases are as it says, and no working case has its lines.
    pub(super) fn verify_redaction(&self, draft: &VerifiedEntry) -> Result<()> {
        let (releases, mut named) = (self.releases(), draft.manifest().removals().peekable());
        if named.peek().is_none() {
            return Ok(());
        }
        releases.verify()?;
        let copies = self.earlier_copies()?;
        for release in named.filter_map(|(version, _)| releases.get(version)) {
            // The commit before the draft's still has the files that it takes out.
            copies.iter().take(2).try_for_each(|files| release.verify_row_files_in(files))?;
        }
        require_none(releases.redacted_lines().among(&Suite::load(&self.files)?))
    }

    /// Signs and commits a redaction.
    pub fn redact(
        &self,
        releases: Removals,
        reason: &str,
        keys: &[SecretKey],
    ) -> Result<VerifiedEntry> {
        let body = Body::Redact { reason: reason.to_owned(), releases };
        let subject = format!("Change what is redacted in {}", self.config.name);
        self.append(body, self.signers(keys), keys, &subject)
    }
}

/// The cases with these lines, from the release's own files in any of `copies`.
fn find_lines(
    release: &Release,
    wanted: Vec<(CaseId, RemovedLine)>,
    copies: &[&dyn Files],
) -> Result<Vec<Case>> {
    let mut wanted =
        ordered_map(wanted.into_iter().map(|(id, line)| (line.digest, (id, line.file))));
    let mut cases = Vec::new();
    for files in copies {
        for name in sorted_unique(wanted.values().map(|(_, name)| name.clone())) {
            let bytes = files.read(&release.path(&name), MAX_FILE_BYTES)?.unwrap_or_default();
            for line in String::from_utf8_lossy(&bytes).split('\n') {
                if let Some((id, name)) = wanted.remove(&Digest::of(line)) {
                    let place = Place { file: release.path(&name).into(), line: 1 };
                    cases.push(Case { id, line: line.into(), place });
                }
            }
        }
    }
    match wanted.into_values().next() {
        Some((id, _)) => Err(not_found(release, &format!("the line of `{id}`"))),
        None => Ok(cases),
    }
}

fn not_found(release: &Release, what: &str) -> Error {
    let cause = format!("git's history no longer has {what}, as {} had it", release.version());
    let help = "give `--from` a copy of the suite, or a fetched folder, from before the redaction";
    REDACTED.finding(cause, help).into()
}
