//! Working cases against the releases before them: the one path to a new release, for `status`,
//! for `tag`, and for the hooks, which recompute what was tagged.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::notes::Message;
use super::{LayeredIndex, Releases, paths};
use crate::case::CaseId;
use crate::change::rules::NO_CHANGE;
use crate::change::{Ancestry, Diff, Floor, Index, Side, Version, choose_version};
use crate::finding::keep;
use crate::suite::{AnyKind, Suite};
use crate::{Finding, Findings, Result};

/// What a release of a suite would change.
pub struct Review<'a> {
    pub suite: &'a Suite,
    pub base: Option<Version>,
    /// The base, or nothing.
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub diff: Diff,
    /// What stands in the way of a release, whatever its version.
    pub obstacles: Vec<Finding>,
    /// With these, a release may be made though nothing else has changed.
    pub message: Option<Message>,
    floors: Vec<Floor>,
    highest: Option<Version>,
    pub(super) index: Arc<LayeredIndex>,
}

/// A release that is allowed, and not yet written.
pub struct ReleasePlan<'a> {
    pub version: Version,
    pub review: Review<'a>,
    /// The records that it adds to the index, or changes.
    pub(super) changes: Index,
}

impl Releases<'_> {
    /// What the next release of `suite` holds for its kind, after the last that is not yanked.
    pub fn kind_for(&self, suite: &Suite) -> Result<AnyKind> {
        let last = self.last_not_yanked().map(|release| release.kind()).transpose()?;
        suite.kind.inherit(suite, last.as_ref())
    }

    /// Working cases as a side of a diff, with the lineage and results that they inherit.
    pub fn working_side<'s>(&self, label: &str, suite: &'s Suite) -> Result<Side<'s>> {
        let (mut ancestry, amended) = (Ancestry::default(), &suite.lineage.amendments);
        if let Some(last) = self.all().next_back() {
            ancestry = last.side()?.ancestry;
            if !amended.is_empty() {
                let amended = BTreeSet::from_iter(amended.keys().map(CaseId::as_str));
                let index = last.index_where(|id| amended.contains(id), |_| false)?;
                ancestry = ancestry.with_pending(&index, suite);
            }
        }
        Ok(Side::working(label, suite, ancestry, self.kind_for(suite)?))
    }
}

impl<'a> Review<'a> {
    pub fn new(history: &'a Releases, suite: &'a Suite, kind: AnyKind) -> Result<Self> {
        let mut review = Self::by_format(history, suite, kind)?;
        if review.obstacles.is_empty() {
            keep(history.check_amendments(suite), &mut review.obstacles)?;
        }
        Ok(review)
    }

    /// Under those rules alone that the format fixes, and that bind a stored release too.
    pub(super) fn by_format(
        history: &'a Releases,
        suite: &'a Suite,
        kind: AnyKind,
    ) -> Result<Self> {
        let index = history.index()?;
        let mut obstacles = suite.unfinished.clone();
        obstacles.extend(index.check_ids(suite));
        obstacles.extend(index.check_links(&suite.cases, &suite.lineage));
        obstacles.extend(history.redacted_lines().among(suite));
        obstacles.extend(paths::unsafe_among(suite.files.tree.keys().map(String::as_str)));

        let ancestry = index.ancestry().with_pending(&index, suite);
        let new = Side::working("the working cases", suite, ancestry, kind);
        let base = history.latest();
        let old = match base {
            None => Side::before(&new),
            Some(base) if Some(base.version()) == history.log.highest() => {
                base.side_with(&index.0)?
            }
            Some(base) => base.side()?,
        };
        let diff = Diff::between(&old, &new)?;
        let base = base.map(|base| base.version().clone());

        // Somebody may have scores from a release that was yanked, so the step holds against it too.
        let mut floors = Vec::from_iter(
            base.clone().zip(diff.required_bump).map(|(release, step)| Floor { release, step }),
        );
        for yanked in history.compared_with().filter(|it| Some(it.version()) != base.as_ref()) {
            let step = Diff::between(&yanked.side()?, &new)?.required_bump;
            floors.extend(step.map(|step| Floor { release: yanked.version().clone(), step }));
        }
        let highest = history.log.highest().cloned();
        Ok(Self { suite, base, old, new, diff, obstacles, message: None, floors, highest, index })
    }

    pub fn with_message(self, message: Option<Message>) -> Self {
        Self { message, ..self }
    }

    /// Checks `wanted`, or picks the smallest version that is allowed.
    pub fn version(&self, wanted: Option<&Version>) -> Result<Version, Finding> {
        if self.suite.cases.is_empty() {
            return Err(NO_CHANGE
                .finding("the suite has no cases", "add some under `cases/`, and commit them"));
        }
        if self.diff.required_bump.is_none() && self.message.is_none() {
            return Err(NO_CHANGE.finding(
                format!("nothing has changed since {}", self.old.label),
                "change a case and commit it, or say with `caselock tag -m TEXT` what else has changed",
            ));
        }
        choose_version(wanted, self.highest.as_ref(), &self.floors)
    }

    pub fn plan(mut self, wanted: Option<&Version>) -> Result<ReleasePlan<'a>> {
        let (suite, mut findings) = (self.suite, Findings::default());
        findings.extend(self.obstacles.drain(..).chain(self.new.kind.obstacles(suite)));
        let version = findings.keep(self.version(wanted).map_err(Into::into))?;
        let Some(version) = version.filter(|_| findings.is_empty()) else {
            return Err(findings.into());
        };
        let changes = self.index.changes(suite, &self.new, &version);
        Ok(ReleasePlan { version, review: self, changes })
    }
}
