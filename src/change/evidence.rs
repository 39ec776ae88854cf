//! Evidence from one release to the next. An outcome lasts for as long as what it tested.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{EVIDENCE_STALE, NOT_LIVE};
use crate::case::{self, CaseId, line};
use crate::injection::InjectionCase;
use crate::injection::evidence::{Evidence, Outcome};
use crate::suite::Suite;
use crate::{Finding, Findings, Result};

/// What still holds of `earlier` evidence, with the `fresh` laid over it. Sorted by model.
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

    let (mut findings, mut models) = (Findings::default(), BTreeSet::new());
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
            findings.push(
                EVIDENCE_STALE.finding(cause, "join them with `caselock merge`, or give one"),
            );
        }
        let stale = run.cases.iter().filter(|outcome| !still_holds(suite, &run.family, outcome));
        findings.extend(stale.map(|outcome| stale_finding(suite, &run.model, &outcome.id)));

        // A run of some of the cases adds to what the same model showed behind the same defences.
        let same_setting = |old: &Evidence| {
            (&old.family, old.defences, old.model_verified)
                == (&run.family, run.defences, run.model_verified)
        };
        let kept =
            by_model.remove(&run.model).filter(same_setting).map_or(Vec::new(), |old| old.cases);
        let outcomes =
            kept.into_iter().chain(run.cases.clone()).map(|outcome| (outcome.id.clone(), outcome));
        let cases = BTreeMap::from_iter(outcomes).into_values().collect();
        by_model.insert(run.model.clone(), Evidence { suite: None, cases, ..run.clone() });
    }
    findings.finish()?;
    Ok(by_model.into_values().filter(|evidence| !evidence.cases.is_empty()).collect())
}

fn still_holds(suite: &Suite, family: &str, outcome: &Outcome) -> bool {
    let case = case::find(&suite.cases, &outcome.id)
        .and_then(|case| InjectionCase::from_line(&case.line).ok());
    case.is_some_and(|case| {
        case.tested(family, suite.config.terms.judge.as_ref()) == outcome.tested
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
    if !suite.config.terms.require_live {
        return Vec::new();
    }
    let live = evidence
        .iter()
        .flat_map(|evidence| &evidence.cases)
        .filter(|outcome| outcome.group.is_live());
    let category = |outcome: &Outcome| {
        line::text_field(&case::find(&suite.cases, &outcome.id)?.line, "category")
    };
    let covered: BTreeSet<String> = live.filter_map(category).collect();
    let help = "reword its cases until a control is breached, then pass that run with `--evidence`";
    (suite.taxonomy.attack_categories().filter(|name| !covered.contains(*name)))
        .map(|name| {
            NOT_LIVE
                .finding(format!("no evidence shows a live case in the category `{name}`"), help)
        })
        .collect()
}
