//! Which earlier results still hold.

use std::collections::BTreeMap;

use crate::case::CaseId;
use crate::change::{Action, Diff};
use crate::ordered_map;
use crate::suite::{Setting, Step};
use crate::text::escape::{code, code_list};
use crate::text::{LISTED, Notes, count, put};

pub(super) fn write(notes: &mut Notes, diff: &Diff) {
    let mut due: BTreeMap<&CaseId, String> =
        ordered_map(diff.added.iter().take(LISTED).map(|case| (&case.id, String::new())));
    for case in diff.needing(Action::Rerun).take(LISTED) {
        let only =
            case.extension.as_ref().map(|it| format!(", {} {}", it.rerun, code_list(&it.parts)));
        due.insert(&case.id, only.unwrap_or_default());
    }
    let total = diff.added.len() + diff.needing(Action::Rerun).count();
    let by_rule: Vec<_> = diff.settings.iter().filter_map(|setting| setting.rerun).collect();
    put!(notes.out, "\n## What to rerun\n\n{}", verdict(diff, total + by_rule.len() > 0));
    by_rule.iter().for_each(|cases| put!(notes.out, "- {cases}"));
    notes.items(total, due.into_iter().map(|(id, remark)| code(id.as_str()) + &remark));
    if diff.settings.contains(&Setting::ORDER) {
        put!(
            notes.out,
            "\nThe rows stand in another order. A run that took cases or few-shot examples by \
             their position would now take others."
        );
    }

    let regraded = diff.needing(Action::Regrade);
    if let total @ 1.. = regraded.clone().count() {
        put!(notes.out, "\n## What to regrade\n");
        put!(notes.out, "Grade the model's answers to {} again:\n", count(total, "case"));
        notes.items(total, regraded.map(|case| code(case.id.as_str())));
    }
}

/// The sentence above the cases to rerun, which has to allow for those to regrade.
fn verdict(diff: &Diff, has_reruns: bool) -> &'static str {
    let has_regrades = diff.needing(Action::Regrade).next().is_some();
    let any_holds = diff.unchanged > 0
        || diff.changed.iter().any(|it| it.change.action == Action::Keep || it.extension.is_some());
    match (has_reruns, has_regrades, any_holds) {
        (false, false, _) if diff.required_bump.is_none() => {
            "No case that caselock can name. The maintainers' words above may name some."
        }
        (false, false, _) if diff.required_bump == Some(Step::Patch) => {
            "Nothing: scores stay comparable."
        }
        (false, false, _) => "No case: each result holds. Totals may not be comparable.",
        (false, true, _) => "No case, but some grading changed. Totals are not comparable.",
        (true, _, false) => "Totals are not comparable, and no earlier score stands. Run these:\n",
        (true, false, true) => {
            "Totals are not comparable. Each case's result holds, but for these:\n"
        }
        (true, true, true) => {
            "Totals are not comparable. Each case's result holds, but for those to regrade, which \
             follow, and for these:\n"
        }
    }
}
