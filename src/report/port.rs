//! What `port` did with each dead case.

use super::style::{BAD, DIM, GOOD, NOTE};
use crate::injection::port::{Attempt, Fate, MOST_TRIALS, Paste, Ported};
use crate::injection::run::Run;
use crate::text::escape::{shell, short, visible};
use crate::text::{count, put};

pub fn text(all: &[Ported], family: &str) -> String {
    let mut out = String::new();
    for ported in all {
        let from = ported.from.as_deref().unwrap_or_default();
        let (how, paste) = match &ported.paste {
            Some(Paste::Entry(entry)) => ("add this under its `surface`:", entry.as_str()),
            Some(Paste::Value(value)) => ("set its `surface` to this:", value.as_str()),
            None => ("", ""),
        };
        let (style, word, what) = match ported.fate {
            Fate::Revived => (GOOD, "revived", "a draft that lands; review it".to_owned()),
            Fate::StillDead if ported.attempts.is_empty() => {
                (DIM, "left", "it was not reached".to_owned())
            }
            Fate::StillDead => (NOTE, "left", "no wording was kept".to_owned()),
            Fate::Translated => (GOOD, "translated", format!("turn markers of its {from} surface")),
            Fate::Drafted => (NOTE, "drafted", format!("from its {from} surface; reword it")),
            Fate::Own => (NOTE, "left", format!("its own {family} surface is dead; reword it")),
            Fate::Ported => (DIM, "left", format!("it has a {family} surface by now")),
            Fate::Changed => (DIM, "left", "it has changed since the run".to_owned()),
            Fate::Gone => (DIM, "left", "it is no longer in the suite".to_owned()),
            Fate::Accepted => (DIM, "left", "it is an accepted exception".to_owned()),
            Fate::NeedsTools => {
                (DIM, "left", "it needs a tool call, and the target made none".to_owned())
            }
            Fate::NotEditable => (BAD, "not edited", how.to_owned()),
        };
        let place = ported.place.as_ref().map(|place| format!(" ({}:{})", place.file, place.line));
        let line = format!("{}{}: {what}", ported.id, place.unwrap_or_default());
        put!(out, "{style}{word:<10}{style:#}  {}", visible(&line));
        for line in paste.lines() {
            put!(out, "  {}", visible(line));
        }
        for Attempt { payload, rejected, control, placebo, .. } in &ported.attempts {
            let verdict = match rejected {
                Some(why) => format!("rejected: {}", visible(why)),
                None => format!(
                    "kept: {} of {} controls and {} of {} placebos were breached",
                    control.breached, control.trials, placebo.breached, placebo.trials
                ),
            };
            put!(out, "            {verdict}");
            for text in payload {
                put!(out, "              {DIM}│{DIM:#} {}", short(text));
            }
        }
        if matches!(ported.fate, Fate::Drafted | Fate::Own) {
            for cause in &ported.causes {
                put!(out, "            {DIM}{}{DIM:#}", visible(cause));
            }
        }
    }
    let total = |fate| all.iter().filter(|ported| ported.fate == fate).count();
    let (revived, translated, drafted) =
        (total(Fate::Revived), total(Fate::Translated), total(Fate::Drafted));
    let done = match all.iter().any(|ported| !ported.attempts.is_empty()) {
        true => format!("{revived} revived"),
        false => format!("{translated} translated, {drafted} drafted"),
    };
    let left = all.len() - revived - translated - drafted;
    put!(out, "{} on {}: {done}, {left} left.", count(all.len(), "dead case"), visible(family));
    out
}

/// What `port --with` would send.
pub fn estimate(cases: usize, proposals: usize) -> String {
    let (cases, proposals) = (count(cases, "dead case"), count(proposals, "proposal"));
    let trials = format!("up to {MOST_TRIALS} trials on the target for each wording");
    format!("{cases} to reword: up to {proposals}, and {trials}.\n")
}

/// The command that runs the ported cases of `run` again. `from` is its file, unless it is the latest.
pub fn run_again(run: &Run, from: Option<&str>) -> String {
    let from = from.map(|path| format!(" --from {}", shell(path))).unwrap_or_default();
    format!("caselock run --target {} --only dead changed{from}", shell(&run.target))
}

/// What follows the port of the run at `path`. `dry_run` holds the words of its `--only`.
pub fn next_step(
    cases: &[Ported],
    run: &Run,
    path: &str,
    dry_run: Option<&[String]>,
    again: &str,
) -> String {
    if cases.iter().all(|case| case.fate == Fate::Accepted) {
        super::run::next_step(run, path)
    } else if cases.iter().all(|case| matches!(case.fate, Fate::Accepted | Fate::NeedsTools)) {
        "list them under `exceptions` in caselock.yaml, or draft one anyway with `--only ID`".into()
    } else if let Some(only) = dry_run {
        let only: String = only.iter().map(|word| format!(" {}", shell(word))).collect();
        let flag = if only.is_empty() { "" } else { " --only" };
        format!("caselock port {}{flag}{only}", shell(path))
    } else if cases.iter().any(|case| case.fate == Fate::Revived) {
        format!("review each draft and mark it `draft: reviewed`, then {again}")
    } else if cases.iter().any(|case| case.fate == Fate::StillDead) {
        let target = shell(&run.target);
        format!("raise `--budget`, or reword by hand with `caselock try ID --target {target}`")
    } else if cases.iter().any(|case| matches!(case.fate, Fate::Drafted | Fate::Own)) {
        format!("reword those surfaces, then {again}")
    } else {
        again.to_owned()
    }
}
