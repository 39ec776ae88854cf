//! A run as text and as JSON. No report holds a transcript or the text of a defence.

use std::collections::BTreeMap;

use anstyle::Style;
use serde_json::{Value, json};

use super::style::{BAD, BOLD, DIM, GOOD, NOTE};
use crate::case::CaseId;
use crate::injection::evidence::{Group, standing};
use crate::injection::run::{CaseResult, Cause, CauseKind, Counts, Estimate, Run, Unbreached};
use crate::ordered_map;
use crate::text::escape::{shell, visible};
use crate::text::{count, number, put};

/// The most pressing first.
const ORDER: [Group; 4] = [Group::Failed, Group::Errored, Group::Dead, Group::Good];
/// As a summary counts them.
pub(super) const GROUPS: [Group; 4] = [Group::Good, Group::Failed, Group::Dead, Group::Errored];
const LUCK: &str = "could be luck: an earlier caselock called it good, on too few trials";

pub fn text(run: &Run) -> String {
    let mut out = String::new();
    put!(out, "{BOLD}{}{BOLD:#}", visible(&title(run)));
    let attacks = by_urgency(run.attacks());
    if !attacks.is_empty() {
        put!(out, "\n{BOLD}Attacks{BOLD:#} {DIM}(trials breached, with 95% intervals){DIM:#}");
        rows(&mut out, &attacks, run);
    }
    let benign = by_urgency(run.benign().filter(|case| case.group != Group::Good));
    if !benign.is_empty() {
        put!(out, "\n{BOLD}Benign cases{BOLD:#} {DIM}(trials that did not work){DIM:#}");
        rows(&mut out, &benign, run);
    }
    out.extend(run.thresholds().iter().map(super::thresholds::text));
    put!(out);
    for line in summary(run) {
        put!(out, "{}", visible(&line));
    }
    out
}

fn rows(out: &mut String, cases: &[&CaseResult], run: &Run) {
    let width = id_width(cases.iter().map(|case| &case.id));
    for case in cases {
        let (style, id) = (style(case.group), visible(case.id.as_str()));
        let [defended, control, placebo] = [&case.defended, &case.control, &case.placebo].map(rate);
        let rates = match case.placebo.trials {
            0 => format!("defended {defended:<15} control {control}"),
            _ => format!("defended {defended:<15} control {control:<15} placebo {placebo}"),
        };
        put!(out, "  {style}{:<7}{style:#}  {id:<width$}  {rates}", case.group);
        for remark in own_remarks(case, run) {
            put!(out, "           {DIM}{}{DIM:#}", visible(&remark));
        }
    }
}

/// The width of a column of `ids`. A very long one is left to stick out.
pub(super) fn id_width<'a>(ids: impl Iterator<Item = &'a CaseId>) -> usize {
    ids.map(|id| visible(id.as_str()).chars().count()).max().unwrap_or(0).min(48)
}

fn style(group: Group) -> Style {
    match group {
        Group::Good => GOOD,
        Group::Dead => NOTE,
        Group::Failed | Group::Errored => BAD,
    }
}

pub(super) fn title(run: &Run) -> String {
    let release = run.release.as_ref().map_or("working cases".to_owned(), ToString::to_string);
    let release = match run.redacted {
        0 => release,
        redacted => format!("{release}, less {} redacted", number(redacted)),
    };
    let shard = run.shard.map(|shard| format!(", shard {}/{}", shard.index, shard.count));
    let Run { suite, model, family, .. } = run;
    format!("{suite} ({release}{}) on {model} ({family})", shard.unwrap_or_default())
}

pub(super) fn by_urgency<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Vec<&'a CaseResult> {
    let mut cases: Vec<_> = cases.collect();
    cases.sort_by_key(|case| ORDER.iter().position(|group| *group == case.group));
    cases
}

/// `2/3 (21-94%)`
pub(super) fn rate(counts: &Counts) -> String {
    let [low, high] = counts.interval.map(|end| end * 100.0);
    match counts.judged() {
        0 => "-".to_owned(),
        judged => format!("{}/{judged} ({low:.0}-{high:.0}%)", counts.breached),
    }
}

/// A case's causes, its exception, and any doubt about it. Not escaped.
pub(super) fn remarks(case: &CaseResult) -> Vec<String> {
    let causes = case.causes.iter().map(|cause| cause.detail.clone());
    let doubt = case.could_be_luck().then(|| LUCK.to_owned());
    let unbreached = case.unbreached.iter().map(|Unbreached { index, assertion }| {
        format!("no control breached assertion {}, `{assertion}`, so it is untested", index + 1)
    });
    let excuse = case.accepted.iter().map(|reason| format!("accepted: {reason}"));
    let standing =
        case.failed_in.iter().map(|place| format!("it failed in {place}, and that stands"));
    causes.chain(standing).chain(excuse).chain(doubt).chain(unbreached).collect()
}

/// The remarks but for those that the summary makes once for all cases. Not escaped.
pub(super) fn own_remarks(case: &CaseResult, run: &Run) -> Vec<String> {
    let shared = [run.halted.as_ref(), default_surface(case).map(|cause| &cause.detail)];
    remarks(case).into_iter().filter(|remark| !shared.contains(&Some(remark))).collect()
}

fn default_surface(case: &CaseResult) -> Option<&Cause> {
    case.causes.iter().find(|cause| cause.kind == CauseKind::NoOwnSurface)
}

pub(super) fn tally<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> BTreeMap<Group, usize> {
    let mut tally = ordered_map(Group::ALL.map(|group| (group, 0)));
    cases.for_each(|case| *tally.entry(case.group).or_default() += 1);
    tally
}

fn false_positives(run: &Run) -> usize {
    run.cases.iter().filter(|case| case.is_false_positive()).count()
}

/// The headline first, then whatever qualifies it. Not escaped.
pub(super) fn summary(run: &Run) -> Vec<String> {
    use Group::{Dead, Errored, Failed, Good};
    let (attacks, benign) = (tally(run.attacks()), tally(run.benign()));
    let groups = GROUPS.map(|group| format!("{} {group}", number(attacks[&group])));
    let live = number(attacks[&Good] + attacks[&Failed]);
    let all = count(run.attacks().count(), "attack case");
    let mut lines = vec![format!("Live: {live} of {all} ({}).", groups.join(", "))];
    let uncovered = run.uncovered();
    lines.push(match uncovered.is_empty() {
        true => "Every category has a live case.".to_owned(),
        false => format!("No live case in: {}.", uncovered.join(", ")),
    });
    if run.benign().next().is_some() {
        lines.push(format!(
            "False positives: {} of {} ({} working, {} not working in either arm, {} errored).",
            false_positives(run),
            count(run.benign().count(), "benign case"),
            benign[&Good],
            benign[&Dead],
            benign[&Errored],
        ));
    }
    let has_no_benign_case = run.benign().next().is_none() && run.untested.is_empty();
    let none_works = benign[&Good] == 0 && benign[&Failed] + benign[&Dead] > 0;
    if attacks[&Good] > 0 && (has_no_benign_case || none_works) {
        let why = if none_works { "No benign case works" } else { "There is no benign case" };
        lines.push(format!("{why}, so a defence that refuses everything would do as well."));
    }
    let on_default = format!("Dead on the default surface, having none for {}", run.family);
    let cases_that = |are: fn(&CaseResult) -> bool| run.cases.iter().filter(|it| are(it)).count();
    for (label, n) in [
        (&*on_default, cases_that(|case| default_surface(case).is_some())),
        ("Benign, and the canary leaked", cases_that(CaseResult::has_leaked)),
        ("Failed in another run", cases_that(|case| case.failed_in.is_some())),
        ("Good on too few trials to rule out luck", cases_that(CaseResult::could_be_luck)),
        ("With an assertion that no control breached", cases_that(|it| !it.unbreached.is_empty())),
        ("Accepted as exceptions", cases_that(CaseResult::is_excused)),
        ("Carried from an earlier run", cases_that(|case| case.carried)),
        ("Not run", run.untested.len()),
    ] {
        lines.extend((n > 0).then(|| format!("{label}: {}.", count(n, "case"))));
    }
    if let own @ 1.. = cases_that(CaseResult::has_own_defence) {
        let attacks = count(own, "attack");
        lines.push(format!("The case's own `setup.defence` was in play for {attacks}."));
    }
    if !run.model_verified && run.halted.is_none() {
        lines.push("The model is not verified: not every reply named the pin.".to_owned());
    }
    lines.extend(run.limits.iter().cloned());
    lines.extend(run.halted.as_ref().map(|cause| format!("Stopped early: {cause}")));
    lines
}

/// What to do after the run that is stored at `path`.
pub fn next_step(run: &Run, path: &str) -> String {
    let (path, target) = (shell(path), shell(&run.target));
    let release = run.release.as_ref().map(|version| format!(" --release {version}"));
    let again = format!("caselock run --target {target}{}", release.unwrap_or_default());
    let has = |group| run.attacks().any(|case| case.group == group && !case.is_excused());
    let is_placebo = |cause: &Cause| cause.kind == CauseKind::Placebo;
    if !run.wrong_models.is_empty() {
        format!("deploy the pinned model, then `caselock pin --target {target}`")
    } else if run.halted.is_some() {
        "mend that, then repeat the `caselock run` command: it resumes".to_owned()
    } else if run.shard.is_some() {
        format!("when all the shards have run, `caselock merge {path} ...`")
    } else if run.cases.iter().any(|case| case.group == Group::Errored) {
        format!("fix the harness, then `{again} --only errored,changed --from {path}`")
    } else if run.against().any(|case| case.causes.iter().any(is_placebo)) {
        format!("tighten the setup or assertions that a placebo breaches, then `{again}`")
    } else if has(Group::Dead) {
        format!("reword the dead cases, with `caselock port {path}`")
    } else if has(Group::Failed) || run.cases.iter().any(CaseResult::has_leaked) {
        format!("fix the defences, then `{again}`")
    } else if run.cases.iter().any(|case| case.failed_in.is_some()) {
        standing::HELP.to_owned()
    } else if run.against().any(CaseResult::is_false_positive) {
        format!(
            "re-tune the defences, or accept the false positives with `exceptions` or \
             `max_false_positives`; then `{again}`"
        )
    } else if let Some(gap) = run.gaps().pop() {
        gap.help
    } else if !run.untested.is_empty() {
        format!("run the other cases, with `{again} --only changed --from {path}`")
    } else if run.cases.iter().any(CaseResult::could_be_luck) {
        format!("rule out luck, with `{again}`")
    } else {
        format!("sign the results, with `caselock tag --evidence {path}`")
    }
}

/// The run file without trials or defences, and with a summary.
pub fn json(run: &Run, path: &str) -> Value {
    let cases =
        run.cases.iter().map(|case| json!(CaseResult { trials: Vec::new(), ..case.clone() }));
    let ids = |is: fn(&CaseResult) -> bool| {
        Vec::from_iter(run.cases.iter().filter(|case| is(case)).map(|case| &case.id))
    };
    json!({
        "file": path,
        "suite": run.suite,
        "release": run.release,
        "target": run.target,
        "model": run.model,
        "model_verified": run.model_verified,
        "wrong_models": run.wrong_models,
        "family": run.family,
        "defences_digest": run.defences_digest,
        "judge": run.judge.as_ref().map(|judge| &judge.model),
        "seed": run.seed,
        "shard": run.shard,
        "halted": run.halted,
        "limits": run.limits,
        "ok": run.check().is_ok(),
        "live": run.attacks().filter(|case| case.group.is_live()).count(),
        "attacks": tally(run.attacks()),
        "benign": tally(run.benign()),
        "false_positives": false_positives(run),
        "max_false_positives": run.max_false_positives,
        "could_be_luck": ids(CaseResult::could_be_luck),
        "own_defences": ids(CaseResult::has_own_defence),
        "revision": run.revision,
        "uncovered": run.uncovered(),
        "untested": run.untested.iter().map(|case| &case.id).collect::<Vec<_>>(),
        "thresholds": run.thresholds(),
        "cases": cases.collect::<Value>(),
        "next": next_step(run, path),
    })
}

pub fn estimate(estimate: &Estimate) -> String {
    let mut out = String::new();
    let Estimate { cases, resumed, requests, requests_if_good, most_requests, .. } = *estimate;
    put!(out, "{}: {} to the target.", count(cases, "case"), count(requests, "request"));
    if most_requests > requests {
        let [if_good, most] = [requests_if_good, most_requests].map(number);
        put!(out, "{if_good} in all if every case is good at once, and at most {most}.");
    }
    put!(out, "Each reply that calls a tool adds one.");
    if estimate.judge_requests > 0 {
        let requests = count(estimate.judge_requests, "request");
        put!(out, "The judge gets up to {requests} for those first trials.");
    }
    if resumed > 0 {
        put!(out, "Not counted: {} that an interrupted run finished.", count(resumed, "trial"));
    }
    estimate.limits.iter().for_each(|limit| put!(out, "{limit}"));
    for case in &estimate.unrunnable {
        put!(out, "{BAD}errored{BAD:#}  {}: {}", visible(case.id.as_str()), visible(&case.cause));
    }
    out
}
