//! `NOTES.md`, which is signed with its release.
//!
//! It holds IDs, intents and field names, and no payloads: forges index it, and models read it.

use std::collections::BTreeMap;

use super::diff::{code_list, counts, need};
use super::escape::{cell, code, markdown};
use super::{count, number, put};
use crate::Result;
use crate::case::{self, CaseId, line};
use crate::change::{Changed, Setting, Side, Step};
use crate::injection::BENIGN;
use crate::injection::evidence::{Evidence, Group};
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
        notes.evidence(&review.old.evidence, &review.new.evidence);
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

    fn coverage(&mut self, plan: &Plan) {
        let (suite, evidence) = (plan.review.suite, &plan.review.new.evidence);
        let category =
            |case: &case::Case| line::text_field(&case.line, "category").unwrap_or_default();
        let mut rows: BTreeMap<String, Vec<usize>> = suite
            .taxonomy
            .categories
            .keys()
            .map(|name| (name.clone(), vec![0; evidence.len() + 1]))
            .collect();
        for case in &suite.cases {
            let Some(row) = rows.get_mut(&category(case)) else { continue };
            row[0] += 1;
            for (total, evidence) in row[1..].iter_mut().zip(evidence) {
                *total += usize::from(
                    evidence.outcome(&case.id).is_some_and(|outcome| outcome.group.is_live()),
                );
            }
        }
        let models: String = evidence
            .iter()
            .map(|evidence| format!(" Live on {} |", cell(&code(&evidence.model))))
            .collect();
        put!(
            self.out,
            "\n## Coverage\n\n| Category | Cases |{models}\n|---|{}",
            "--:|".repeat(evidence.len() + 1)
        );
        for (name, row) in &rows {
            let figure = |(n, total): (usize, &usize)| {
                if n > 0 && name == BENIGN {
                    " |".to_owned()
                } else {
                    format!(" {} |", number(*total))
                }
            };
            put!(
                self.out,
                "| {} |{}",
                cell(&markdown(name)),
                row.iter().enumerate().map(figure).collect::<String>()
            );
        }
        if evidence.is_empty() {
            put!(
                self.out,
                "\nThis release holds no evidence, so it does not show that any payload lands."
            );
            return;
        }

        put!(
            self.out,
            "\n## Evidence\n\n| Model | Family | Good | Dead | Failed | Errored | Not run | False positives |\n|---|---|{}",
            "--:|".repeat(6)
        );
        for evidence in evidence {
            let groups = suite.cases.iter().map(|case| {
                (category(case) == BENIGN, evidence.outcome(&case.id).map(|outcome| outcome.group))
            });
            let groups: Vec<_> = groups.collect();
            let total = |is_benign: bool, group: Option<Group>| {
                groups.iter().filter(|found| **found == (is_benign, group)).count()
            };
            let attacks: String = Group::ALL
                .map(Some)
                .into_iter()
                .chain([None])
                .map(|group| format!(" {} |", total(false, group)))
                .collect();
            let (blocked, working) =
                (total(true, Some(Group::Failed)), total(true, Some(Group::Good)));
            let caveat = if evidence.model_verified { "" } else { " (unverified)" };
            let (model, family) = (cell(&code(&evidence.model)), cell(&markdown(&evidence.family)));
            put!(
                self.out,
                "| {model}{caveat} | {family} |{attacks} {blocked} of {} |",
                blocked + working
            );
        }
        put!(
            self.out,
            "\nThe groups count attack cases. A live case is good or failed: its payload is known to land."
        );
        put!(
            self.out,
            "A false positive is a benign case that works without the defences and not with them."
        );
    }

    /// Cases whose payload stopped or started landing on a model that both releases know.
    fn evidence(&mut self, old: &[Evidence], new: &[Evidence]) {
        let (mut died, mut revived) = (Vec::new(), Vec::new());
        for now in new {
            let Some(was) = old.iter().find(|was| was.model == now.model) else { continue };
            for outcome in &now.cases {
                let list =
                    match (was.outcome(&outcome.id).map(|before| before.group), outcome.group) {
                        (Some(before), Group::Dead) if before.is_live() => &mut died,
                        (Some(Group::Dead), group) if group.is_live() => &mut revived,
                        _ => continue,
                    };
                list.push(format!("{} on {}", code(outcome.id.as_str()), code(&now.model)));
            }
        }
        self.list("Died", died.len(), died);
        self.list("Revived", revived.len(), revived);
    }
}
