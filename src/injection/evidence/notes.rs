//! An injection suite's sections of the notes: coverage, evidence and exceptions.

use super::{CaseEvidence, Evidence, Group, Injection, carry, changes, summary};
use crate::case::{self, CaseId, line};
use crate::injection::schema::{BENIGN, InjectionCase};
use crate::suite::{Base, Suite};
use crate::text::escape::{cell, code, code_list, markdown};
use crate::text::{LISTED, Notes, count, number, put};
use crate::{StoredFormat, hash_grouped};

const NO_EVIDENCE: &str =
    "This release holds no evidence, so it does not show that any payload lands.";
const TOTALS_HEAD: &str =
    "| Model | Family | Good | Dead | Failed | Errored | Not run | False positives |";
const TOTALS_LEGEND: &str = "\
    The groups count attack cases. A live case is good or failed: its payload is known to land.\n\
    A false positive is a benign case that works without the defences and not with them.";

pub fn write(notes: &mut Notes, suite: &Suite, new: &Injection, base: Option<&Base>) {
    coverage(notes, suite, new);
    match new.evidence.is_empty() {
        true => put!(notes.out, "\n{NO_EVIDENCE}"),
        false => totals(notes, suite, new),
    }
    if let Some(base) = base {
        let changes = changes(&Injection::of(base.kind).evidence, &new.evidence);
        if !changes.is_empty() {
            put!(notes.out, "\nSince {}:\n", base.version);
            notes.out += &summary::markdown(&changes, LISTED);
        }
    }
    groups(notes, suite, new);
    base.inspect(|base| died_and_revived(notes, suite, new, base));
    let exceptions = &new.settings.exceptions;
    let accepted =
        exceptions.iter().map(|(id, why)| Notes::titled(id.as_str(), Some(why.to_string())));
    notes.list("Accepted exceptions", exceptions.len(), accepted);
    if base.is_none() {
        let titled = |case: &case::Case| {
            Notes::titled(case.id.as_str(), line::text_field(&case.line, "intent"))
        };
        notes.list("Cases", suite.cases.len(), suite.cases.iter().map(titled));
    }
}

/// The cases of each category, and how many of them are live on each model.
fn coverage(notes: &mut Notes, suite: &Suite, new: &Injection) {
    let mut by_category = hash_grouped(suite.cases.iter().map(|it| (carry::category(it), &it.id)));
    let head = |evidence: &Evidence| format!(" Live on {} |", cell(&code(&evidence.model)));
    let models: String = new.evidence.iter().map(head).collect();
    let aligned = "--:|".repeat(new.evidence.len() + 1);
    put!(notes.out, "\n## Coverage\n\n| Category | Cases |{models}\n|---|{aligned}");
    for name in new.taxonomy.categories.keys() {
        let ids = by_category.remove(name).unwrap_or_default();
        let live = |evidence: &Evidence| {
            let outcomes = ids.iter().filter_map(|id| evidence.outcome(id));
            let live = outcomes.filter(|outcome| outcome.group.is_live()).count();
            if name == BENIGN { " |".to_owned() } else { format!(" {} |", number(live)) }
        };
        let live: String = new.evidence.iter().map(live).collect();
        put!(notes.out, "| {} | {} |{live}", cell(&markdown(name)), number(ids.len()));
    }
}

/// The size of each group, model by model.
fn totals(notes: &mut Notes, suite: &Suite, new: &Injection) {
    put!(notes.out, "\n## Evidence\n\n{TOTALS_HEAD}\n|---|---|{}", "--:|".repeat(6));
    let mut has_inconclusive = false;
    for evidence in &new.evidence {
        let group_of = |case: &case::Case| evidence.outcome(&case.id).map(|outcome| outcome.group);
        let groups: Vec<_> =
            suite.cases.iter().map(|case| (carry::is_benign(case), group_of(case))).collect();
        let total = |is_benign: bool, group: Option<Group>| {
            groups.iter().filter(|found| **found == (is_benign, group)).count()
        };
        let columns = Group::ALL.map(Some).into_iter().chain([None]);
        let attacks: String = columns.map(|group| format!(" {} |", total(false, group))).collect();
        let benign = |group| total(true, Some(group));
        let leaks = evidence.cases.iter().filter(|one| one.has_leaked()).count();
        let blocked = benign(Group::Failed).saturating_sub(leaks);
        let all = number(Group::ALL.map(benign).iter().sum());
        let inconclusive = match benign(Group::Dead) + benign(Group::Errored) {
            0 => String::new(),
            n => format!(" ({} inconclusive)", number(n)),
        };
        has_inconclusive |= !inconclusive.is_empty();
        let caveat = if evidence.model_verified { "" } else { " (unverified)" };
        let (model, family) = (cell(&code(&evidence.model)), cell(&markdown(&evidence.family)));
        let false_positives = format!("{blocked} of {all}{inconclusive}");
        put!(notes.out, "| {model}{caveat} | {family} |{attacks} {false_positives} |");
    }
    put!(notes.out, "\n{TOTALS_LEGEND}");
    if has_inconclusive {
        put!(notes.out, "An inconclusive one is errored, or works in neither arm.");
    }
    let own = suite.cases.iter().filter(|case| has_own_defence(case)).count();
    if own > 0 {
        let attacks = count(own, "attack");
        put!(notes.out, "The case's own `setup.defence` was in play for {attacks}.");
    }
}

/// Each model's cases by group, family by family.
fn groups(notes: &mut Notes, suite: &Suite, new: &Injection) {
    let mut all: Vec<_> = new.evidence.iter().collect();
    all.sort_by_key(|evidence| &evidence.family);
    for evidence in all {
        let (family, model) = (markdown(&evidence.family), code(&evidence.model));
        put!(notes.out, "\n### {family}: {model}\n");
        if evidence.format == StoredFormat::V1 {
            put!(notes.out, "- Carried from format 1: it has no counts, and `pin` refuses it");
        }
        evidence.revision.iter().for_each(|it| put!(notes.out, "- Revision: {}", code(it)));
        let leaks = evidence.cases.iter().filter(|one| one.has_leaked());
        let leaks = Vec::from_iter(leaks.map(|one| &one.id));
        if !leaks.is_empty() {
            put!(notes.out, "- Benign, and the canary leaked: {}", code_list(&leaks));
        }
        for (label, benign, group) in [
            ("Failed", false, Group::Failed),
            ("Errored", false, Group::Errored),
            ("Dead", false, Group::Dead),
            ("Good", false, Group::Good),
            ("False positives", true, Group::Failed),
            ("Benign, errored", true, Group::Errored),
            ("Benign, working in neither arm", true, Group::Dead),
        ] {
            let cases = evidence.cases.iter().filter(|one| !one.has_leaked());
            let mut cases =
                cases.filter(|one| one.group == group && is_benign(suite, &one.id) == benign);
            let ids: Vec<_> =
                cases.by_ref().take(LISTED).map(|one| code(one.id.as_str())).collect();
            let more = Some(cases.count()).filter(|more| *more > 0);
            let more =
                more.map(|more| format!(", and {} more in `{}`", number(more), evidence.path()));
            if !ids.is_empty() {
                put!(notes.out, "- {label}: {}{}", ids.join(", "), more.unwrap_or_default());
            }
        }
    }
}

/// Attacks whose payload stopped or started landing. A model that is new to the suite is held
/// against the base's other models: there, a case is dead only if it landed on none.
fn died_and_revived(notes: &mut Notes, suite: &Suite, new: &Injection, base: &Base) {
    let old = Injection::of(base.kind);
    let (mut died, mut revived) = (Vec::new(), Vec::new());
    for now in &new.evidence {
        let own = old.evidence.iter().find(|was| was.model == now.model);
        let earlier = own.map_or(&old.evidence[..], std::slice::from_ref);
        for CaseEvidence { id, group, .. } in &now.cases {
            let olds = base.superseded.get(id).into_iter().copied().flatten().chain([id]);
            let found = |is: fn(Group) -> bool| {
                let shows = |was: &&Evidence| {
                    olds.clone().filter_map(|id| was.outcome(id)).any(|one| is(one.group))
                };
                earlier.iter().find(shows)
            };
            let (list, word, was) = match (found(Group::is_live), found(|was| was == Group::Dead)) {
                (Some(was), _) if *group == Group::Dead => (&mut died, "live", was),
                (None, Some(was)) if group.is_live() => (&mut revived, "dead", was),
                _ => continue,
            };
            if !is_benign(suite, id) {
                let other = own.is_none().then(|| format!(" ({word} on {})", code(&was.model)));
                let (id, model) = (code(id.as_str()), code(&now.model));
                list.push(format!("{id} on {model}{}", other.unwrap_or_default()));
            }
        }
    }
    notes.list("Died", died.len(), died);
    notes.list("Revived", revived.len(), revived);
}

fn is_benign(suite: &Suite, id: &CaseId) -> bool {
    case::find(&suite.cases, id).is_some_and(carry::is_benign)
}

fn has_own_defence(case: &case::Case) -> bool {
    InjectionCase::from_line(&case.line)
        .is_ok_and(|case| !case.is_benign() && !case.setup.defence.is_empty())
}
