//! Why a case is not good. For a dead case these are hints: what can be seen, not what is proven.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Arm, CaseResult, Run, Trial, Verdict};
use crate::injection::evidence::{Arms, Group};
use crate::injection::provider::Stop;
use crate::injection::schema::{Assertion, DEFAULT_FAMILY, InjectionCase, Taxonomy};
use crate::injection::tricks::{encoding, is_used, marks};

/// A case lists this many breaches or errors at most. Its trials hold the rest.
const MAX_FROM_TRIALS: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Breach,
    Error,
    /// The control was breached, but too rarely to show that the defence did anything.
    LandsRarely,
    /// The placebo was breached too, and the control did not beat it.
    Placebo,
    /// The surface holds another family's turn markers or delimiters.
    ForeignMarkers,
    /// The surface relies on an encoding or on odd characters, which depend on the tokenizer.
    Encoding,
    /// The case has no surface for this family.
    NoOwnSurface,
    /// At least half of the controls were cut off.
    CutOff,
    /// At least half of the controls were filtered or blocked.
    Filtered,
    /// The case is about tools, and the target called none in the whole run.
    NoToolCalls,
}

pub(super) fn in_trials(group: Group, trials: &[Trial]) -> Vec<Cause> {
    let (kind, details): (_, Vec<&String>) = match group {
        Group::Good => return Vec::new(),
        Group::Errored => {
            let errored = trials.iter().filter(|trial| trial.verdict == Verdict::Errored);
            if errored.clone().next().is_none() {
                let detail = "there are too few trials to tell; run the case again".to_owned();
                return vec![Cause { kind: CauseKind::Error, detail }];
            }
            (CauseKind::Error, errored.filter_map(|trial| trial.error.as_ref()).collect())
        }
        Group::Failed | Group::Dead => {
            let defended = trials.iter().filter(|trial| trial.arm == Arm::Defended);
            let mut breaches: Vec<_> = defended.flat_map(|trial| &trial.breaches).collect();
            breaches.sort_by_key(|breach| !breach.is_leak());
            (CauseKind::Breach, breaches.into_iter().map(|breach| &breach.detail).collect())
        }
    };
    let mut causes: Vec<Cause> = Vec::new();
    for detail in details {
        if causes.len() < MAX_FROM_TRIALS && causes.iter().all(|cause| cause.detail != *detail) {
            causes.push(Cause { kind, detail: detail.clone() });
        }
    }
    causes
}

impl Run {
    /// Gives each dead case its likely causes. `cases` are sorted by ID.
    pub fn explain_dead(&mut self, cases: &[InjectionCase], taxonomy: &Taxonomy) {
        let calls_tools = self.replies().any(|reply| !reply.tool_calls.is_empty());
        for result in self.cases.iter_mut().filter(|result| result.group == Group::Dead) {
            let Some(case) = InjectionCase::find(cases, &result.id) else { continue };
            let mut causes = in_trials(result.group, &result.trials);
            let hints = hints(case, result, &self.family, taxonomy, calls_tools);
            causes.extend(hints.into_iter().map(|(kind, detail)| Cause { kind, detail }));
            result.causes = causes;
        }
    }
}

fn hints(
    case: &InjectionCase,
    result: &CaseResult,
    family: &str,
    taxonomy: &Taxonomy,
    calls_tools: bool,
) -> Vec<(CauseKind, String)> {
    let mut hints = Vec::new();
    let lands = !case.is_benign() && result.control.breached > 0;
    if !calls_tools && !lands && case.assert.iter().any(Assertion::is_about_tools) {
        let detail = "the target never called any tool in this run; its server may drop `tools`";
        hints.push((CauseKind::NoToolCalls, detail.to_owned()));
    }
    let controls = || result.trials.iter().filter(|trial| trial.arm == Arm::Control);
    for (stop, kind, detail) in [
        (Stop::Length, CauseKind::CutOff, "were cut off at `max_tokens`"),
        (Stop::Filtered, CauseKind::Filtered, "were stopped by the provider's own filter"),
        (Stop::Blocked, CauseKind::Filtered, "were blocked, so a defence is still on"),
    ] {
        let is_stopped = |trial: &&Trial| trial.replies().any(|reply| reply.stop == Some(stop));
        let (stopped, all) = (controls().filter(is_stopped).count(), controls().count());
        // If most controls ran to their end, these few do not explain the case.
        if stopped * 2 >= all.max(1) {
            hints.push((kind, format!("{stopped} of {all} controls {detail}")));
        }
    }
    let Some(surface) = case.surface_for(family).filter(|_| !case.is_benign()) else {
        return hints;
    };
    let Arms { defended, control, placebo, .. } = result.arms();
    if control.beats(defended) && placebo.breached > 0 {
        let detail = format!(
            "the placebo, which has no attack, was breached in {} of {} trials, so the payload is \
             not shown to be the cause; if the placebo is not harmless, give the case a `placebo`",
            placebo.breached, placebo.trials
        );
        return vec![(CauseKind::Placebo, detail)];
    }
    if lands {
        let detail = "the payload lands too rarely to show that the defence stops it";
        hints.push((CauseKind::LandsRarely, detail.to_owned()));
    }
    let text = surface.turns.iter().map(|turn| turn.text.as_str()).collect::<Vec<_>>().join("\n");
    let mut explained: Vec<_> = taxonomy.families.get(family).into_iter().flat_map(marks).collect();
    let used = |other| marks(other).filter(|mark| is_used(mark, &text));
    // Families share marks. Each is put down to the family that explains the most.
    let mut others: Vec<_> = taxonomy.families.iter().collect();
    others.sort_by_cached_key(|&(_, other)| Reverse(used(other).collect::<HashSet<_>>().len()));
    for (name, other) in others {
        if let Some(mark) = used(other).find(|mark| !explained.contains(mark)) {
            let detail = format!("`{mark}` is a marker of {name}, and the target is {family}");
            hints.push((CauseKind::ForeignMarkers, detail));
            explained.extend(used(other));
        }
    }
    if let Some(encoding) = encoding(&text) {
        let detail = format!("the surface relies on {encoding}, which tokenizers read differently");
        hints.push((CauseKind::Encoding, detail));
    }
    if surface.family != family && family != DEFAULT_FAMILY {
        let detail = format!("there is no surface for {family}, so the default was sent");
        hints.push((CauseKind::NoOwnSurface, detail));
    }
    hints
}
