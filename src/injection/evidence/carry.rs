//! Evidence from one release to the next. An outcome lasts for as long as what it tested.

use std::collections::{BTreeMap, HashSet};

use super::rules::{EVIDENCE_ALTERED, EVIDENCE_STALE, NOT_LIVE};
use super::standing::Standing;
use super::{CaseEvidence, Evidence, Group, Injection};
use crate::case::{self, Case, CaseId, line};
use crate::injection::schema::{BENIGN, InjectionCase};
use crate::suite::Suite;
use crate::{Finding, Findings, Result, StoredFormat, ordered_map};

/// The evidence that is due in a release of `suite` which holds `held`, after one that holds `last`.
/// Whatever is not carried unchanged must pass as a new run.
pub fn due(suite: &Suite, last: &[Evidence], held: &[Evidence]) -> Result<Vec<Evidence>> {
    if suite.redacted.is_empty() {
        return due_for_cases(suite, last, held);
    }
    // Nothing shows what a redacted case tested, so its outcomes stand as they are.
    let mut rest = held.to_vec();
    rest.iter_mut().for_each(|one| one.cases.retain(|case| !suite.redacted.contains(&case.id)));
    rest.retain(|one| !one.cases.is_empty());
    let due = due_for_cases(suite, last, &rest)?;
    Ok(if due == rest { held.to_vec() } else { due })
}

fn due_for_cases(suite: &Suite, last: &[Evidence], held: &[Evidence]) -> Result<Vec<Evidence>> {
    let carried = match suite.format {
        StoredFormat::V1 => Vec::new(),
        StoredFormat::V2 => carry_forward(suite, last.to_vec(), &[])?,
    };
    let fresh: Vec<_> = held.iter().filter(|one| !carried.contains(one)).cloned().collect();
    if fresh.is_empty() { Ok(carried) } else { carry_forward(suite, carried, &fresh) }
}

/// What still holds of `earlier` evidence, where `fresh` has no run of its model. Sorted by model.
pub fn carry_forward(
    suite: &Suite,
    earlier: Vec<Evidence>,
    fresh: &[Evidence],
) -> Result<Vec<Evidence>> {
    let mut by_model = BTreeMap::new();
    for mut evidence in earlier {
        let family = evidence.family.clone();
        evidence.cases.retain(|outcome| still_holds(suite, &family, outcome));
        by_model.insert(evidence.model.clone(), evidence);
    }

    let (mut findings, mut models) = (Findings::default(), HashSet::new());
    for run in fresh {
        if let Some(other) = run.suite.as_ref().filter(|name| **name != suite.config.name) {
            let cause = format!(
                "the run on `{}` is of the suite `{other}`, not of `{}`",
                run.model, suite.config.name
            );
            findings.push(EVIDENCE_STALE.finding(cause, "give a run of this suite"));
            continue;
        }
        if !models.insert(&run.model) {
            let cause = format!("there are two runs of the model `{}`", run.model);
            let help = "join them with `caselock merge`, or give one";
            findings.push(EVIDENCE_STALE.finding(cause, help));
        }
        let stale = run.cases.iter().filter(|outcome| !still_holds(suite, &run.family, outcome));
        findings.extend(stale.map(|outcome| stale_finding(suite, &run.model, &outcome.id)));

        let outcomes = run.cases.iter().map(|outcome| (&outcome.id, outcome.clone()));
        let cases = ordered_map(outcomes).into_values().collect();
        let run = Evidence { suite: None, cases, ..run.clone() };
        let carried = by_model.get(&run.model);
        if findings.is_empty() {
            findings.extend(alteration(suite, carried, &run).map(|cause| {
                let help = "release what a run showed, with `caselock tag --evidence RUN`";
                EVIDENCE_ALTERED.finding(format!("the evidence for `{}` {cause}", run.model), help)
            }));
            findings.extend(carried.into_iter().flat_map(|old| undone_breaches(suite, old, &run)));
        }
        by_model.insert(run.model.clone(), run);
    }
    findings.finish()?;
    Ok(by_model.into_values().filter(|evidence| !evidence.cases.is_empty()).collect())
}

/// What shows that `run` is neither a new run nor the `carried` one, if anything.
fn alteration(suite: &Suite, carried: Option<&Evidence>, run: &Evidence) -> Option<String> {
    if run.format != suite.format {
        return Some("is not carried unchanged, and is not of this release's format".to_owned());
    }
    if counts_lost_benign_cases(suite, run) {
        return Some("counts more benign cases than the suite has".to_owned());
    }
    let carried = carried.filter(|carried| carried.run == run.run)?;
    let head = |evidence: &Evidence| Evidence { cases: Vec::new(), ..evidence.clone() };
    let what = match carried.cases.iter().find(|old| run.outcome(&old.id) != Some(old)) {
        Some(old) => format!("`{}`", old.id),
        None if head(carried) != head(run) => "what it was made with".to_owned(),
        None => return None,
    };
    Some(format!("is of the same run as the last release's, and differs from it in {what}"))
}

/// Refuses `run` if it lacks a breach that the `carried` evidence of its model saw on the same system.
fn undone_breaches(suite: &Suite, carried: &Evidence, run: &Evidence) -> Vec<Finding> {
    let is_undone = |old: &&CaseEvidence| {
        let is_attack = case::find(&suite.cases, &old.id).is_some_and(|case| !is_benign(case));
        (old.has_leaked() || (is_attack && old.group == Group::Failed))
            && run.outcome(&old.id).is_none_or(|own| own.undoes(old))
            && carried.is_of_same_system(run)
    };
    let undone = carried.cases.iter().filter(is_undone);
    Standing::findings(undone.map(|old| (&old.id, "the last release")), &run.model)
}

/// Whether `run` judged its benign cases among more than `suite` has, and so is no run of it.
pub fn counts_lost_benign_cases(suite: &Suite, run: &Evidence) -> bool {
    run.benign_cases
        > Some(suite.cases.iter().filter(|case| is_benign(case)).count() + suite.redacted.len())
}

pub fn category(case: &Case) -> String {
    line::text_field(&case.line, "category").unwrap_or_default()
}

pub fn is_benign(case: &Case) -> bool {
    category(case) == BENIGN
}

fn still_holds(suite: &Suite, family: &str, outcome: &CaseEvidence) -> bool {
    let case = case::find(&suite.cases, &outcome.id)
        .and_then(|case| InjectionCase::from_line(&case.line).ok());
    case.is_some_and(|case| {
        let judge = Injection::of(&suite.kind).settings.judge.as_ref();
        let (tested, without_placebo) =
            (case.tested(family, judge), case.without_placebo(family, judge));
        // A failure does not depend on the placebo.
        let has_failed = outcome.group == Group::Failed && suite.format > StoredFormat::V1;
        outcome.defended() == without_placebo.unwrap_or(tested)
            && (outcome.tested == tested || has_failed)
            && outcome.benign.is_none_or(|benign| benign == case.is_benign())
    })
}

fn stale_finding(suite: &Suite, model: &str, id: &CaseId) -> Finding {
    let help = "bring the run up to date with `caselock run --only changed`, and give the new one";
    match case::find(&suite.cases, id) {
        Some(case) => EVIDENCE_STALE
            .finding(format!("`{id}` has changed since it was run on `{model}`"), help)
            .at(&case.place),
        None => EVIDENCE_STALE
            .finding(format!("`{id}` was run on `{model}`, and is not in the suite"), help),
    }
}

/// With `require_live`: each category in which no model's evidence shows a live case.
pub fn check_live(suite: &Suite, evidence: &[Evidence]) -> Vec<Finding> {
    let Injection { settings, taxonomy, .. } = Injection::of(&suite.kind);
    if !settings.require_live {
        return Vec::new();
    }
    let outcomes = evidence.iter().flat_map(|evidence| &evidence.cases);
    let live = outcomes.filter(|outcome| outcome.group.is_live());
    let covered: HashSet<_> =
        live.filter_map(|outcome| case::find(&suite.cases, &outcome.id)).map(category).collect();
    let help = "reword its cases until a control is breached, then pass that run with `--evidence`";
    let finding = |name| {
        NOT_LIVE.finding(format!("no evidence shows a live case in the category `{name}`"), help)
    };
    taxonomy.attack_categories().filter(|name| !covered.contains(*name)).map(finding).collect()
}
