//! `NOTES.md`, which is signed with its release.
//!
//! It holds IDs, intents and field names, and no payloads: forges index it, and models read it.

mod evidence;

use std::collections::BTreeMap;

use super::diff::{code_list, counts, need};
use super::escape::{code, markdown};
use super::{count, number, put};
use crate::Result;
use crate::case::{CaseId, line};
use crate::change::{Changed, Setting, Side, Step};
use crate::release::Plan;
use crate::suite::Kind;

/// A list is cut after this many items.
const LISTED: usize = 100;

pub fn render(plan: &Plan) -> Result<String> {
    let (review, version) = (&plan.review, &plan.version);
    let (diff, suite) = (&review.diff, review.suite);
    let rest = match &review.base {
        Some(base) => format!("caselock diff {base} {version} --all"),
        None => format!("cat releases/{version}/cases*.jsonl"),
    };
    let mut notes = Notes { out: String::new(), rest };
    put!(notes.out, "# {} {version}\n", markdown(&suite.config.name));
    match &review.base {
        Some(base) => put!(
            notes.out,
            "{}. Since {base}: {}.\n\n{}",
            count(suite.cases.len(), "case"),
            counts(diff),
            need(diff)
        ),
        None => put!(
            notes.out,
            "{}. There is no earlier release to compare scores with.",
            count(suite.cases.len(), "case")
        ),
    }

    let added = named(&review.new, diff.added.iter().map(|case| &case.id))?;
    notes.list("Added", diff.added.len(), added);
    let retired = named(&review.old, diff.retired.iter().map(|case| &case.id))?
        .into_iter()
        .zip(&diff.retired);
    let reason = |reason: &Option<String>| {
        reason
            .as_deref()
            .map_or("No reason given.".to_owned(), |reason| format!("Reason: {}", markdown(reason)))
    };
    notes.list(
        "Retired",
        diff.retired.len(),
        retired.map(|(name, case)| format!("{name}\n  - {}", reason(&case.reason))),
    );
    let changed = named(&review.new, diff.changed.iter().map(|case| &case.id))?
        .into_iter()
        .zip(&diff.changed);
    notes.list(
        "Changed",
        diff.changed.len(),
        changed.map(|(name, case)| name + &what_changed(case)),
    );
    if review.base.is_some() {
        notes.rerun(plan);
    }
    if suite.config.terms.fields.kind == Kind::Injection {
        notes.coverage(plan);
        notes.groups(plan);
        notes.died_and_revived(plan);
        let exceptions = &suite.config.terms.exceptions;
        let accepted = exceptions
            .iter()
            .map(|(id, reason)| format!("{}: {}", code(id.as_str()), markdown(reason)));
        notes.list("Accepted exceptions", exceptions.len(), accepted);
    }
    put!(
        notes.out,
        "\n## Verify\n\n```sh\ncaselock verify {version} --checkpoint <a digest that you got from the maintainers>\n```\n"
    );
    put!(
        notes.out,
        "Without a checkpoint, `verify` shows that the release is intact and who signed it."
    );
    Ok(notes.out)
}

/// The first IDs, each with its intent if it has one.
fn named<'a>(side: &Side, ids: impl Iterator<Item = &'a CaseId>) -> Result<Vec<String>> {
    let ids: Vec<_> = ids.take(LISTED).collect();
    let lines =
        side.lines(ids.iter().copied().filter(|_| side.terms.fields.kind == Kind::Injection))?;
    let intent =
        |id: &CaseId| Some(format!(": {}", markdown(&line::text_field(lines.get(id)?, "intent")?)));
    Ok(ids.into_iter().map(|id| code(id.as_str()) + &intent(id).unwrap_or_default()).collect())
}

fn what_changed(case: &Changed) -> String {
    let lists = [
        ("Supersedes", code_list(&case.supersedes)),
        ("Fields:", code_list(&case.fields)),
        ("New surfaces:", code_list(&case.new_surfaces)),
    ];
    lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(label, list)| format!("\n  - {label} {list}"))
        .collect()
}

struct Notes {
    out: String,
    /// The command that prints what a list leaves out.
    rest: String,
}

impl Notes {
    fn list(&mut self, title: &str, total: usize, items: impl IntoIterator<Item = String>) {
        if total > 0 {
            put!(self.out, "\n## {title}\n");
            self.items(total, items);
        }
    }

    fn items(&mut self, total: usize, items: impl IntoIterator<Item = String>) {
        items.into_iter().take(LISTED).for_each(|item| put!(self.out, "- {item}"));
        if total > LISTED {
            put!(self.out, "\nAnd {} more: `{}` prints them.", number(total - LISTED), self.rest);
        }
    }

    fn rerun(&mut self, plan: &Plan) {
        let (diff, cases) = (&plan.review.diff, &plan.review.suite.cases);
        let mut due: BTreeMap<&CaseId, String> =
            diff.added.iter().take(LISTED).map(|case| (&case.id, String::new())).collect();
        for case in diff.changed.iter().filter(|case| case.step > Step::Patch) {
            let families = (case.step == Step::Minor)
                .then(|| format!(", on models of the family {}", code_list(&case.new_surfaces)));
            due.insert(&case.id, families.unwrap_or_default());
        }
        if diff.settings.contains(&Setting::Judge) {
            let is_judged = |line: &str| {
                crate::injection::InjectionCase::from_line(line)
                    .is_ok_and(|case| case.needs_judge())
            };
            due.extend(
                cases
                    .iter()
                    .filter(|case| is_judged(&case.line))
                    .map(|case| (&case.id, String::new())),
            );
        }
        let total =
            due.len() + diff.added.iter().filter(|case| !due.contains_key(&case.id)).count();
        put!(self.out, "\n## What to rerun\n");
        match (total, diff.required_bump) {
            (0, Some(Step::Patch)) => put!(self.out, "Nothing: scores stay comparable."),
            (0, _) => put!(self.out, "No case: each result holds. Totals may not be comparable."),
            _ => put!(
                self.out,
                "Totals are not comparable. Each case's result holds, but for these:\n"
            ),
        }
        self.items(total, due.into_iter().map(|(id, remark)| code(id.as_str()) + &remark));
    }
}
