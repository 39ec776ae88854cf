//! A new release is recomputed, not believed: a signer may have been fooled, or used another tool.

use std::sync::Arc;

use super::read::{CASES, NOTES_FILE};
use super::{Release, ReleasePlan, Releases, Review, notes};
use crate::case::{Case, CaseId, json};
use crate::change::{Amendment, Ancestry, Index, State};
use crate::suite::{
    AmendmentEntry, CaseRow, Config, Lineage, Link, RowReader, SETTINGS_FILE, Suite,
    drop_repeated_ids,
};
use crate::trust::MANIFEST_FILE;
use crate::{Error, Finding, Findings, Place, Result, StoredFormat, ordered_map, parallel};

impl Release<'_> {
    /// Takes this release's cases through `tag` again, after `history`. Every file must come out
    /// the same, but for the notes of format 1, whose wording was free. The bytes in the store, which
    /// many releases share, are left to [`ListedFiles::verify`](super::store::ListedFiles::verify).
    pub fn recompute(&self, history: &Releases) -> Result<()> {
        let suite = self.recompute_lines(history)?;
        self.check_own_amendments(&suite, history)?;
        self.reread_row_files(&suite.files, &suite.cases)
    }

    /// All of [`Self::recompute`] that binds a stored release too, and needs nothing from the store.
    pub fn recompute_lines(&self, history: &Releases) -> Result<Suite> {
        self.judge(self.as_suite(&*history.index()?)?, history)
    }

    /// Holds this release to what `tag` makes of `suite`, which is handed back.
    pub(super) fn judge(&self, suite: Suite, history: &Releases) -> Result<Suite> {
        let here = |error: Error| error.in_file(&self.path(MANIFEST_FILE));
        if self.lacks_lines(history) {
            return self.recompute_remaining(history, &suite).map(|()| suite).map_err(here);
        }
        let kind = history.kind_for(&suite).map_err(here)?;
        let review = Review::by_format(history, &suite, kind)?.with_message(self.message()?);
        let plan = review.plan(Some(self.version())).map_err(here)?;
        let differing = self.differs_from(plan)?;
        differing.map_or(Ok(suite), |name| Err(self.not_as_tagged(&name)))
    }

    pub(super) fn not_as_tagged(&self, name: &str) -> Error {
        let cause =
            format!("this is not what `caselock tag` writes for the cases of {}", self.version());
        self.invalid(name, cause).into()
    }

    /// A file of this release that `plan` would write otherwise. The notes follow from the rest,
    /// so they are named last.
    pub(super) fn differs_from(&self, plan: ReleasePlan) -> Result<Option<String>> {
        let found = self.notes()?;
        let notes = match self.entry.manifest().format {
            StoredFormat::V1 => found,
            StoredFormat::V2 => notes::render(&plan)?,
        };
        let due = plan.render(&notes, None)?;
        let names = due.files.keys().chain(self.info.files.keys());
        let differing = names.filter(|name| due.files.get(*name) != self.info.files.get(*name));
        let name = differing.min_by_key(|name| *name == NOTES_FILE);
        Ok((due != *self.info).then(|| name.map_or(MANIFEST_FILE, String::as_str).to_owned()))
    }

    /// The working files that would give this release.
    fn as_suite(&self, before: &Index) -> Result<Suite> {
        let (settings, kind) = (self.settings()?, self.kind()?);
        let reader = RowReader::new(&settings.fields, &*kind).without_lints();
        let file = Arc::from("");
        let read = |line: &str| reader.read(json::parse(line, 1)?, &file);
        let (mut cases, mut unfinished) = (Vec::new(), Vec::new());
        let take = |row: CaseRow, place| {
            let here = |finding| Finding { file: None, ..finding }.at(&place);
            unfinished.extend(row.unfinished.into_iter().map(here));
            cases.push(Case { place, ..row.case });
            Ok(())
        };
        let ancestry = || self.own_rows().map(|own| Ancestry::of(self.rows(before, &own)));
        let (outcome, ancestry) = parallel::join(|| self.each_line(CASES, read, take), ancestry);
        outcome?;
        cases.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Suite { unfinished, ..self.suite_with(cases, ancestry?, before)? })
    }

    /// As [`Self::as_suite`], given its `cases`, sorted by ID, and the `ancestry` in its index.
    pub(super) fn suite_with(
        &self,
        mut cases: Vec<Case>,
        ancestry: Ancestry,
        before: &Index,
    ) -> Result<Suite> {
        let (settings, kind, mut findings) = (self.settings()?, self.kind()?, Findings::default());
        drop_repeated_ids(&mut cases, &mut findings);
        findings.finish()?;

        let place = Place { file: Arc::from(self.path(MANIFEST_FILE)), line: 1 };
        let pairs =
            ancestry.links.iter().flat_map(|(new, olds)| olds.iter().map(move |old| (new, old)));
        let links = pairs
            .map(|(new, old)| Link { new: new.clone(), old: old.clone(), place: place.clone() })
            .collect();
        // Signing the release says what `restored` would. The ID rules still want the very same case.
        let retired = before.0.iter().filter(|record| record.state == State::Retired);
        let amended = |(id, all): (&CaseId, &Vec<Amendment>)| {
            let own = all.last().filter(|last| last.release.as_ref() == Some(self.version()))?;
            Some((id.clone(), AmendmentEntry::new(Some(own.to), &own.reason, None).ok()?))
        };
        let lineage = Lineage {
            amendments: ordered_map(ancestry.amendments.iter().filter_map(amended)),
            links,
            reasons: ancestry.reasons,
            restored: retired.map(|record| record.id.clone()).collect(),
        };
        let format = self.entry.manifest().format;
        let (files, order) = match (settings.fields.from_sources, format) {
            (false, _) => Default::default(),
            (true, StoredFormat::V2) => self.files_and_order(&cases)?,
            (true, StoredFormat::V1) => {
                return Err(self.invalid(SETTINGS_FILE, "format 1 has no `sources`").into());
            }
        };
        let config = Config {
            name: self.entry.manifest().name.clone(),
            branch: String::new(),
            settings,
            sources: Vec::new(),
        };
        let redacted = self.entry.removed().lines.keys().cloned().collect();
        Ok(Suite { format, lineage, cases, redacted, files, order, ..Suite::empty(config, kind) })
    }
}
