//! Judging a release when lines that it was made from are gone.
//!
//! Every rule still binds the cases that can be read. The notes cannot be written again, and the
//! index is believed for the redacted cases, until they are put back.

use crate::case::{CaseId, Digest};
use crate::change::{Changed, Diff, Floor, Index, Record, Side, choose_version};
use crate::release::case_files::{LISTS, ORDER, TREE};
use crate::release::read::{CASES, INDEX, NOTES_FILE};
use crate::release::shards::is_shard;
use crate::release::{Release, Releases, verify_entry};
use crate::suite::Suite;
use crate::trust::MANIFEST_FILE;
use crate::{Findings, Result, ordered_map};

impl Release<'_> {
    /// Whether it has lost anything, or a release that it was compared with has lost lines since.
    pub(in crate::release) fn lacks_lines(&self, history: &Releases) -> bool {
        let has_lost = |old: Release| old.unreadable().len() > old.entry.removed_then().lines.len();
        !self.entry.removed().is_nothing() || history.compared_with().any(has_lost)
    }

    /// What remains of [`Self::recompute_lines`]. `suite` is this release.
    pub(in crate::release) fn recompute_remaining(
        &self,
        history: &Releases,
        suite: &Suite,
    ) -> Result<()> {
        verify_entry(self.files, self.entry)?;
        let index = history.index()?;
        let (kind, own, mut findings) =
            (history.kind_for(suite)?, self.side()?, Findings::default());
        let mut lineage = suite.lineage.clone();
        lineage.links.retain(|link| !suite.redacted.contains(&link.new));
        findings.extend(suite.unfinished.iter().cloned().chain(index.check_ids(suite)));
        findings.extend(index.check_links(&suite.cases, &lineage));
        findings.extend(history.redacted_lines().among(suite));
        if suite.redacted.is_empty() {
            findings.extend(kind.obstacles(suite));
        }
        let floors = floors(history, &own)?;
        findings.extend(choose_version(Some(self.version()), history.log.highest(), &floors).err());
        findings.finish()?;

        let of_kind = kind.release_files(&suite.config.settings).into_iter();
        let of_kind = ordered_map(of_kind.map(|(name, bytes)| (name, Digest::of(bytes))));
        let has_lines =
            |name: &str| [CASES, INDEX, LISTS, TREE, ORDER].iter().any(|stem| is_shard(name, stem));
        let others =
            self.info.files.iter().filter(|(name, _)| !has_lines(name) && *name != NOTES_FILE);
        let working = Side::working("", suite, index.ancestry(), kind);
        let remaining = own.held.iter().filter(|stamp| !suite.redacted.contains(&stamp.id));
        let is_as_due = others.eq(&of_kind)
            && self.info.base.as_ref() == history.latest().map(|base| base.version())
            && own.held.len() == self.info.cases
            && remaining.map(|it| it.digest).eq(working.held.iter().map(|it| it.digest))
            && self.index_follows(&index, suite, &working)?;
        if is_as_due { Ok(()) } else { Err(self.not_as_tagged(MANIFEST_FILE)) }
    }

    /// Whether its index is the one that follows `before`. Of a redacted case, it must keep the past.
    fn index_follows(&self, before: &Index, suite: &Suite, working: &Side) -> Result<bool> {
        let (found, is_redacted) = (self.index()?, |id: &CaseId| suite.redacted.contains(id));
        let keeps_past = |id: &CaseId| match (before.get(id), found.get(id)) {
            (Some(was), Some(now)) => {
                was.first == now.first
                    && was.contents.iter().all(|content| now.contents.contains(content))
                    && now.identity_follows(was, suite, self.version())
            }
            (_, now) => now.is_some_and(|now| now.first == *self.version()),
        };
        if !suite.redacted.iter().all(keeps_past) {
            return Ok(false);
        }
        let readable = |record: &Record| {
            let olds = record.supersedes.iter().filter(|old| !is_redacted(old));
            (!is_redacted(&record.id))
                .then(|| Record { supersedes: olds.cloned().collect(), ..record.clone() })
        };
        let changes = before.changes(suite, working, self.version());
        Ok(before.under(&changes).filter_map(readable).eq(found.0.iter().filter_map(readable)))
    }
}

/// The least steps from `history` to `new`. An edit whose lines are gone may have been a mere patch.
fn floors(history: &Releases, new: &Side) -> Result<Vec<Floor>> {
    let mut floors = Vec::new();
    for old in history.compared_with() {
        let was_readable = |case: &Changed| !old.entry.removed_then().lines.contains_key(&case.id);
        let is_doubtful = |case: &Changed| {
            case.redacted
                && case.supersedes.is_empty()
                && case.amendments.is_empty()
                && was_readable(case)
        };
        let step = Diff::between(&old.side()?, new)?.step_but_for(is_doubtful);
        floors.extend(step.map(|step| Floor { release: old.version().clone(), step }));
    }
    Ok(floors)
}
