//! A failure stands for as long as the case and the system do: a defence that leaks now and then
//! would pass if it were tried often enough. Another address is no other system, since each CI
//! job may have its own.

use std::collections::BTreeMap;

use super::rules::BREACH_STANDS;
use super::{BreachedAssertions, CaseEvidence, Evidence, Group, Injection, read};
use crate::case::{self, CaseId};
use crate::change::Version;
use crate::finding::unless_broken;
use crate::injection::InjectionSettings;
use crate::injection::schema::InjectionCase;
use crate::release::{Release, Releases};
use crate::{Finding, Result, grouped, list};

pub const HELP: &str = "fix the defence, or sign a run that holds the failure (`caselock merge` \
    joins two); after a fix that caselock cannot see, change the target's `revision` and run again";

/// Results that are kept somewhere.
pub struct Kept {
    /// Such as "the release 1.0.0".
    pub place: String,
    pub evidence: Evidence,
}

/// A failure that some evidence lacks.
pub struct Standing<'a> {
    pub id: &'a CaseId,
    pub place: &'a str,
    /// Whether it is of an attack that the suite allows to fail.
    pub is_excused: bool,
}

impl Kept {
    /// Newest first. A yank withdraws a release, and not the breach that it saw.
    ///
    /// A consumer's folder has the whole log, and the files of its `locked` release alone.
    pub fn in_releases(releases: &Releases, locked: Option<&Version>) -> Result<Vec<Self>> {
        let is_fetched = |it: &Release| locked.is_none_or(|version| it.version() == version);
        let mut all = Vec::new();
        for release in releases.all().rev().filter(is_fetched) {
            for mut evidence in read(&release)? {
                assume_leaks(&mut evidence, &release)?;
                all.push(Self { place: format!("the release {}", release.version()), evidence });
            }
        }
        Ok(all)
    }

    /// A redo is how a draft's damaged cases are mended, so they neither stop it nor clear a breach.
    pub fn in_draft(draft: &Release, mut evidence: Evidence) -> Result<Self> {
        unless_broken(assume_leaks(&mut evidence, draft))?;
        Ok(Self { place: "the draft".to_owned(), evidence })
    }
}

/// A breach that names no assertion, as in format 1, may have been a leak, and so counts as one.
fn assume_leaks(evidence: &mut Evidence, release: &Release) -> Result<()> {
    let is_unnamed = |one: &CaseEvidence| one.group == Group::Failed && one.breached.is_empty();
    if !evidence.cases.iter().any(is_unnamed) {
        return Ok(());
    }
    let (cases, kind) = (release.cases()?, release.kind()?);
    let judge = Injection::of(&kind).settings.judge.as_ref();
    for outcome in evidence.cases.iter_mut().filter(|one| is_unnamed(one)) {
        // A redacted case has no line.
        let Some(case) = case::find(&cases, &outcome.id) else { continue };
        let case = InjectionCase::from_line(&case.line)?;
        if outcome.has_leaked() || !case.is_benign() {
            outcome.breached = BreachedAssertions::leak(&case, &evidence.family, judge);
        }
    }
    Ok(())
}

impl<'a> Standing<'a> {
    /// Each failure in `kept` that `evidence` lacks, with the first place that holds it. A run's
    /// false positives stand only if there are more than `settings` accept.
    ///
    /// `cases` are those that `evidence` tested, sorted by ID.
    pub fn against(
        evidence: &Evidence,
        cases: &[InjectionCase],
        kept: &'a [Kept],
        settings: &InjectionSettings,
    ) -> Vec<Self> {
        let has_exception = |old: &CaseEvidence| settings.excuses(old, &evidence.model);
        let is_false_positive = |old: &CaseEvidence| {
            let own = || evidence.outcome(&old.id)?.benign;
            old.group == Group::Failed && old.benign.or_else(own) == Some(true) && !old.has_leaked()
        };
        let still_breaches = |old: &CaseEvidence| {
            let judge = settings.judge.as_ref();
            InjectionCase::find(cases, &old.id)
                .is_some_and(|case| old.breached.hold_for(case, &evidence.family, judge))
        };
        let mut all = BTreeMap::new();
        for Kept { place, evidence: earlier } in kept {
            if !earlier.is_of_same_system(evidence) {
                continue;
            }
            let unexcused =
                earlier.cases.iter().filter(|old| is_false_positive(old) && !has_exception(old));
            let are_too_many = unexcused.count() > settings.max_false_positives;
            for old in &earlier.cases {
                let (id, is_excused) = (&old.id, has_exception(old));
                let Some(own) = evidence.outcome(id).filter(|own| own.is_milder_than(old)) else {
                    continue;
                };
                let applies = own.defended() == old.defended() || still_breaches(old);
                if applies && (!is_false_positive(old) || (are_too_many && !is_excused)) {
                    all.entry(id).or_insert(Self { id, place, is_excused });
                }
            }
        }
        all.into_values().collect()
    }

    /// One for each place, from pairs of a case and the place that holds its failure.
    pub fn findings(
        all: impl IntoIterator<Item = (&'a CaseId, &'a str)>,
        model: &str,
    ) -> Vec<Finding> {
        let by_place = grouped(all.into_iter().map(|(id, place)| (place, id)));
        let finding = |(place, ids): (&str, Vec<&CaseId>)| {
            let cause = format!(
                "{place} holds a breach of {} on `{model}`, with the same defences and settings, \
                 and this evidence does not",
                list(ids.into_iter())?
            );
            Some(BREACH_STANDS.finding(cause, HELP))
        };
        by_place.into_iter().filter_map(finding).collect()
    }
}
