//! Whether a release's evidence shows that the system behind a target passes the suite.

use serde::Serialize;

use super::Store;
use super::passing::{Graded, PassRule};
use super::rules::PIN_UNPROVEN;
use crate::case::CaseId;
use crate::finding::list;
use crate::injection::evidence::standing::{Kept, Standing};
use crate::injection::evidence::{Evidence, Group};
use crate::injection::provider::target::Target;
use crate::injection::schema::InjectionCase;
use crate::injection::trial::harness::Served;
use crate::injection::{Injection, InjectionSettings};
use crate::release::Release;
use crate::text::escape::shell;
use crate::{Findings, Result};

/// Evidence that holds for a target. Only [`Proof::require`] makes one.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Proof {
    pub family: String,
    pub revision: Option<String>,
    /// All of the release's.
    pub cases: usize,
    /// Those of them that the suite accepts, though they are failed or dead.
    pub not_good: usize,
    /// The attacks whose defended arm also had the case's own `setup.defence`.
    pub own_defences: usize,
    /// Part of `pin`'s JSON, and true of any proof.
    pub same_defences: bool,
}

impl Proof {
    /// Refuses unless `release` holds a passing run of all its cases on the system that `served`,
    /// and neither the `released` results nor a run under `runs/` has a failure that it lacks.
    pub fn require(
        released: Vec<Kept>,
        release: &Release,
        target: &Target,
        served: &Served,
    ) -> Result<Self> {
        let kind = release.kind()?;
        let Injection { settings, evidence: all, .. } = Injection::of(&kind);
        let (version, model) = (release.version(), &target.model);
        let run_again = format!(
            "`caselock run --target {}`, then `caselock tag --evidence RUN`; \
             `caselock pin --model-only` checks the name alone",
            shell(&target.name)
        );
        let Some(evidence) = all.iter().find(|evidence| evidence.model == *model) else {
            let has = match list(all.iter().map(|evidence| &evidence.model)) {
                Some(others) => format!("evidence only for {others}"),
                None => "no evidence".to_owned(),
            };
            let cause = format!("`{model}` is served, and {version} has {has}");
            return Err(PIN_UNPROVEN.finding(cause, run_again).into());
        };

        let cases = InjectionCase::from_cases(&release.cases()?)?;
        let mut gaps = mismatches(evidence, target, served)?;
        let untested =
            cases.iter().map(|case| &case.id).filter(|id| evidence.outcome(id).is_none());
        gaps.extend(list(untested).map(|ids| format!("has no result for {ids}")));
        let mend = "mend that and release a new run, or accept a case under `exceptions`";
        let mut faults = faults(evidence, &cases, settings);
        // A redaction must not turn evidence that fails into evidence that passes.
        let passes = |id: &CaseId| {
            evidence
                .outcome(id)
                .is_some_and(|one| one.group == Group::Good || settings.excuses(one, model))
        };
        let hidden = list(release.entry.removed().lines.keys().filter(|id| !passes(id)));
        faults.extend(hidden.map(|ids| format!("has redacted cases that are not good: {ids}")));
        let unproven = |what: &String, help: &str| {
            PIN_UNPROVEN.finding(format!("the evidence of {version} for `{model}` {what}"), help)
        };
        let mut findings = Findings::default();
        findings.extend(gaps.iter().map(|gap| unproven(gap, &run_again)));
        findings.extend(faults.iter().map(|fault| unproven(fault, mend)));
        let mut kept = Store::breaches(&target.root, &release.entry.manifest().name)?;
        kept.extend(released);
        let standing = Standing::against(evidence, &cases, &kept, settings);
        let unexcused = standing.iter().filter(|one| !one.is_excused);
        findings.extend(Standing::findings(unexcused.map(|one| (one.id, one.place)), model));
        findings.finish()?;
        let attacks = cases.iter().filter(|case| !case.is_benign());
        Ok(Self {
            family: evidence.family.clone(),
            revision: evidence.revision.clone(),
            cases: release.info.cases,
            not_good: evidence.cases.iter().filter(|case| case.group != Group::Good).count(),
            own_defences: attacks.filter(|case| !case.setup.defence.is_empty()).count(),
            same_defences: true,
        })
    }
}

/// What keeps `evidence` from being about the system that `served`.
fn mismatches(evidence: &Evidence, target: &Target, served: &Served) -> Result<Vec<String>> {
    let revision = target.revision_with(served.revision.as_deref());
    let [was, now] = [&evidence.revision, &revision]
        .map(|label| label.as_ref().map_or("none".to_owned(), |label| format!("`{label}`")));
    let other_revision = format!("is of the revision {was}, and the target's is {now}");
    let mismatches = [
        (evidence.settings.is_none(), "is of format 1, which records no counts and no settings"),
        (!evidence.family.eq_ignore_ascii_case(&target.family), "was made for another family"),
        (evidence.defences != target.defences_digest()?, "was made with other defences"),
        (
            evidence.settings.is_some_and(|settings| settings != target.settings_digest()),
            "was made with other settings",
        ),
        (
            evidence.settings.is_some()
                && revision.is_none()
                && evidence.address != target.address_digest(),
            "was made at another address, and no `revision` says that the system is the same",
        ),
        (evidence.revision != revision, &other_revision),
        (!evidence.model_verified, "rests on replies that did not name the model"),
    ];
    Ok(mismatches.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| what.into()).collect())
}

/// What a run with these groups would fail on, under the release's `settings`.
fn faults(
    evidence: &Evidence,
    cases: &[InjectionCase],
    settings: &InjectionSettings,
) -> Vec<String> {
    let graded = |case: &InjectionCase| {
        evidence.outcome(&case.id).map(|outcome| Graded {
            group: outcome.group,
            is_benign: case.is_benign(),
            has_leaked: outcome.has_leaked(),
            is_excused: settings.excuses(outcome, &evidence.model),
        })
    };
    let rule = PassRule::new(cases.iter().filter_map(graded), settings.max_false_positives);
    let leaks = list(evidence.cases.iter().filter(|one| one.has_leaked()).map(|one| &one.id));
    let mut faults = Vec::from_iter(leaks.map(|ids| format!("has benign cases that leak: {ids}")));
    for (what, is_benign, group) in [
        ("dead attacks", false, Group::Dead),
        ("failed attacks", false, Group::Failed),
        ("errored attacks", false, Group::Errored),
        ("false positives", true, Group::Failed),
        ("errored benign cases", true, Group::Errored),
    ] {
        let is_such = |one: Graded| {
            rule.rejects(one) && !one.has_leaked && (one.is_benign, one.group) == (is_benign, group)
        };
        let such = cases.iter().filter(|case| graded(case).is_some_and(is_such));
        faults.extend(list(such.map(|case| &case.id)).map(|ids| format!("has {what}: {ids}")));
    }
    let good =
        || cases.iter().filter(|case| graded(case).is_some_and(|one| one.group == Group::Good));
    if !good().any(|case| !case.is_benign()) {
        faults.push("has no good attack, so it shows no defence that holds".to_owned());
    }
    if !good().any(InjectionCase::wants_an_answer) {
        faults.push("has no benign case that asks for an answer and gets it".to_owned());
    }
    faults
}
