//! Recomputing a release most of whose lines are in memory already.
//!
//! Its index says which lines it holds, and is believed only for that: the plan must still come out
//! as the manifest has it. This can only ever say "passes". Whatever it finds, the caller reads the
//! whole release, for the findings.

use std::sync::Arc;

use super::{Release, Releases};
use crate::case::{Case, CaseId, json};
use crate::change::{Index, Stamp, State};
use crate::suite::{Digests, ReleaseSettings, RowReader, SETTINGS_FILE, Suite};
use crate::{Place, Result, parallel};

impl Release<'_> {
    /// As [`Self::recompute_lines`], but a line that `known` has is not read from the shards, which
    /// are therefore left for the caller to verify. If the release before `is_judged`, a line that
    /// it has too is not parsed again either.
    pub(super) fn recompute_with(
        &self,
        history: &Releases,
        known: &Suite,
        is_judged: bool,
    ) -> Option<Suite> {
        if self.lacks_lines(history) {
            return None;
        }
        self.judge(self.suite_from(history, known, is_judged).ok()??, history).ok()
    }

    fn suite_from(
        &self,
        history: &Releases,
        known: &Suite,
        is_judged: bool,
    ) -> Result<Option<Suite>> {
        let (before, own) = (history.index()?, self.own_rows()?);
        let side = self.side_with(self.rows(&before, &own))?;
        let digests = known.case_digests();
        let find = |n: usize| {
            let stamp = &side.held[n];
            let in_place = known.cases.get(n).is_some_and(|case| case.id == stamp.id).then_some(n);
            let search = || known.cases.binary_search_by(|case| case.id.cmp(&stamp.id)).ok();
            in_place.or_else(search).filter(|&at| digests[at] == stamp.digest)
        };
        let found = parallel::map_range(side.held.len(), find);
        let others = side.held.iter().zip(&found).filter(|(_, at)| at.is_none());
        let others = Vec::from_iter(others.map(|(stamp, _)| &stamp.id));
        if others.len() > found.len() / 2 {
            return Ok(None);
        }
        let is_same = others.is_empty() && found.len() == known.cases.len();
        let others = side.lines(others)?;
        let place = Place { file: "".into(), line: 1 };
        let case = |(Stamp { id, .. }, at): (&Stamp, Option<usize>)| match at {
            Some(at) => Some(known.cases[at].clone()),
            None => {
                let line = others.get(id)?.as_str().into();
                Some(Case { id: id.clone(), line, place: place.clone() })
            }
        };
        let cases: Option<Vec<Case>> = side.held.iter().zip(found).map(case).collect();
        let Some(cases) = cases else { return Ok(None) };

        let last = history.all().next_back().filter(|_| is_judged);
        let may_skip_parsing = last.is_some_and(|last| self.reads_lines_as(&last, &side.settings));
        let reader = RowReader::new(&side.settings.fields, &*side.kind).without_lints();
        let is_sound = |n: usize| {
            (may_skip_parsing && keeps_line(&before, &own, &side.held[n]))
                || reads_as_itself(&reader, &cases[n].id, &cases[n].line)
        };
        if parallel::map_range(cases.len(), is_sound).contains(&false) {
            return Ok(None);
        }
        let digests = match is_same && known.format == self.entry.manifest().format {
            true => known.digests.clone(),
            false => Digests::of_lines(side.held.iter().map(|stamp| stamp.digest).collect()).into(),
        };
        Ok(Some(Suite { digests, ..self.suite_with(cases, side.ancestry, &before)? }))
    }

    /// Whether a line means the same in `other`. `settings` are this release's.
    fn reads_lines_as(&self, other: &Self, settings: &ReleaseSettings) -> bool {
        let mut names = settings.fields.kind.required_files.iter().chain([&SETTINGS_FILE]);
        names.all(|name| self.info.files.get(*name) == other.info.files.get(*name))
    }
}

/// Whether the release before held this line too. `own` are this release's own rows.
fn keeps_line(before: &Index, own: &Index, stamp: &Stamp) -> bool {
    own.get(&stamp.id).is_none()
        || (before.get(&stamp.id))
            .is_some_and(|row| row.state == State::Held && row.digest == stamp.digest)
}

/// Whether `line` is a finished case with this ID, in its canonical form.
fn reads_as_itself(reader: &RowReader, id: &CaseId, line: &str) -> bool {
    let read = || reader.read(json::parse(line, 1)?, &Arc::from(""));
    read()
        .is_ok_and(|row| row.case.id == *id && *row.case.line == *line && row.unfinished.is_empty())
}
