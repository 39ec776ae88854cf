//! A diff in a sentence or two. Signed notes hold these, so their wording is part of the format.

use super::{Action, Changed, Diff};
use crate::suite::Step;
use crate::text::{count, number};

/// `1 added, 0 retired, 2 changed, 79 unchanged`.
pub fn counts(diff: &Diff) -> String {
    let [added, retired, changed, unchanged] =
        [diff.added.len(), diff.retired.len(), diff.changed.len(), diff.unchanged].map(number);
    format!("{added} added, {retired} retired, {changed} changed, {unchanged} unchanged")
}

/// The step that the change needs, and why, as a sentence.
pub fn need(diff: &Diff) -> String {
    let Some(step) = diff.required_bump else { return "Nothing changed.".to_owned() };
    let changed = |step: Step, is_linked: bool| {
        let cases = diff.changed.iter().filter(|case| case.step == step);
        cases.filter(|case| case.supersedes.is_empty() != is_linked).count()
    };
    let extension = diff.changed.iter().find_map(|case| case.extension.as_ref());
    let regraded = diff.needing(Action::Regrade).filter(|case| case.supersedes.is_empty()).count();
    let is_amended = |case: &&Changed| !case.amendments.is_empty() && case.supersedes.is_empty();
    let amended = diff.changed.iter().filter(is_amended).count();
    let cases = [
        (Step::Major, diff.retired.len(), "retired"),
        (Step::Major, changed(Step::Major, true), "in the place of others"),
        (Step::Major, amended, "amended"),
        (Step::Major, changed(Step::Major, false) - amended - regraded, "edited"),
        (Step::Major, regraded, "with other grading"),
        (Step::Minor, diff.added.len(), "added"),
        (Step::Minor, changed(Step::Minor, false), extension.map_or("", |it| it.summary)),
        (Step::Patch, changed(Step::Patch, false), "with other annotations"),
    ];
    let cases = cases
        .into_iter()
        .filter(|(needs, n, _)| *needs == step && *n > 0)
        .map(|(_, n, what)| format!("{} {what}", count(n, "case")));
    let settings = |is_deciding: bool| {
        let settings = diff.settings.iter().filter(move |it| (it.step == step) == is_deciding);
        settings.map(|setting| setting.summary.to_owned())
    };
    let causes = Vec::from_iter(cases.chain(settings(true))).join(", ");
    match Vec::from_iter(settings(false)).join(", ").as_str() {
        "" => format!("This needs a {step} step: {causes}."),
        lesser => format!("This needs a {step} step: {causes}. Also, {lesser}."),
    }
}

/// `2 to rerun, 94 to regrade, 1 to keep`, of the changed cases. An action that none needs is left out.
pub fn actions(diff: &Diff) -> String {
    let counts = Action::STRICTEST_FIRST.map(|action| (diff.needing(action).count(), action));
    let needed = counts.iter().filter(|(n, _)| *n > 0);
    Vec::from_iter(needed.map(|(n, action)| format!("{} to {action}", number(*n)))).join(", ")
}
