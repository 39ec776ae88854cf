//! Amendments that hide a renumbering.
//!
//! The ID rules know a renumbered case by its digests, which any edit changes. This rule goes by
//! its words. It is no part of the format. It binds working cases, and each release whose log line
//! is not yet on the publishing branch, as the hook or server sees that. It never binds one whose
//! line is there, even when its redacted cases are put back. A redacted case has no words to compare.

use super::diff::compare_ids;
use super::likeness::{Words, closest_pairs};
use super::rules::ID_RENUMBERED;
use super::{Ancestry, Side};
use crate::case::{self, CaseId};
use crate::suite::Suite;
use crate::{Finding, Findings, Result, sorted_unique};

/// Refuses each case of `old` that stands in `suite`, lightly edited, under another ID, if one of
/// the two IDs is `amended`. Those are sorted.
///
/// Returns whether an amended case was rewritten. If none was, no other case bears on the verdict.
pub fn check_renumbering(old: &Side, suite: &Suite, amended: &[&CaseId]) -> Result<bool> {
    let new = Side::working("", suite, Ancestry::default(), suite.kind.clone());
    let is_whole = |id: &&CaseId| !old.redacted.contains(*id) && !suite.redacted.contains(*id);
    let (gone, came, edited) = compare_ids(old, &new);
    let is_amended = |id: &CaseId| amended.binary_search(&id).is_ok();
    let (own, others): (Vec<_>, Vec<_>) =
        edited.into_iter().filter(is_whole).partition(|id| is_amended(id));
    let mut rewritten = rewritten_among(&own, old, &new)?;
    if rewritten.is_empty() {
        return Ok(false);
    }
    rewritten.extend(rewritten_among(&others, old, &new)?);

    // A case may have left an ID that is gone or rewritten, for one that is new or rewritten.
    let [olds, news] = [Vec::from_iter(gone), came].map(|ids| {
        sorted_unique(ids.into_iter().filter(is_whole).chain(rewritten.iter().copied()))
    });
    let (was, now) = (Words::of_cases(old, &olds)?, Words::of_cases(&new, &news)?);
    let mut findings = Findings::default();
    for (n, o) in closest_pairs(&now, &was) {
        let has_moved = news[n] != olds[o] && now[n].is_nearly(&was[o]);
        if has_moved && (is_amended(news[n]) || is_amended(olds[o])) {
            let case = case::find(&suite.cases, news[n]).expect("the new side holds it");
            findings.push(renumbered(&case.id, olds[o]).at(&case.place));
        }
    }
    findings.finish().map(|()| true)
}

/// Those of `ids` whose cases on the two sides are not alike.
fn rewritten_among<'i>(ids: &[&'i CaseId], old: &Side, new: &Side) -> Result<Vec<&'i CaseId>> {
    let mut rewritten = Vec::new();
    for batch in ids.chunks(Side::BATCH) {
        let both = Words::of_cases(old, batch)?.into_iter().zip(Words::of_cases(new, batch)?);
        rewritten
            .extend(both.zip(batch).filter(|((was, now), _)| !was.is_alike(now)).map(|it| *it.1));
    }
    Ok(rewritten)
}

fn renumbered(new: &CaseId, old: &CaseId) -> Finding {
    let cause = format!(
        "`{new}` holds nearly the case that was `{old}`; no amendment allows a renumbering"
    );
    let help = format!("keep the ID `{old}` for it, or give each case that moved a new ID");
    ID_RENUMBERED.finding(cause, help)
}
