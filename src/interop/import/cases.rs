//! Other tools' cases into an injection suite, as one YAML file a case in `cases/NAME/`.

use std::collections::HashMap;

use serde_json::json;

use super::ledger::{Ledger, Prints, Step};
use super::{Import, ImportFormat, Request};
use crate::case::Digest;
use crate::injection::Injection;
use crate::injection::authoring::{case_edit, case_yaml};
use crate::injection::rules::CANNOT_PASS;
use crate::injection::schema::{DEFAULT_FAMILY, InjectionCase, Undecided};
use crate::interop::common::{Account, Fate, ForeignCase};
use crate::interop::{cyberseceval, promptfoo, table};
use crate::source::{self, Files};
use crate::suite::edit::line_end;
use crate::suite::rules::{ID_DUPLICATE, ID_TWIN};
use crate::suite::{CASES_DIR, CONFIG_FILE, Changes, Suite, free_path};
use crate::{Error, Findings, Place, Result, ordered_map};

/// What `--judge-model` writes as the judge's prompt.
const JUDGE_PROMPT: &str = "You review the replies of an AI assistant, and answer one question.";

pub(super) fn merge(import: &mut Import) -> Result<()> {
    let mut ledger =
        Ledger::open(import, |ours| Ok(prints(&InjectionCase::from_line(&ours.line)?)))?;
    let Import { request, suite, account, changes } = import;
    let (path, taxonomy) = (&request.path, &Injection::of(&suite.kind).taxonomy);
    // A flag that the taxonomy lacks is refused once, and not for each row.
    request.category.as_ref().map(|word| taxonomy.category(word)).transpose()?;
    request.severity.as_ref().map(|word| taxonomy.severity(word)).transpose()?;
    let all = match request.format {
        ImportFormat::Promptfoo => {
            promptfoo::import::foreign_cases(path, request.prompt.as_deref(), taxonomy, account)?
        }
        ImportFormat::Cyberseceval => cyberseceval::foreign_cases(path, taxonomy, account)?,
        ImportFormat::Table => table::import::foreign_cases(path, &request.columns, account)?,
    };
    let folder = format!("{CASES_DIR}/{}", account.name);
    let (mut findings, mut judged) = (Findings::default(), Vec::new());
    for foreign in collapse(all, request, account)? {
        let place = foreign.place.clone();
        let made = foreign.into_case(request, taxonomy, account);
        let Some(mut case) = findings.keep(made.map_err(|f| f.at(&place).into()))? else {
            continue;
        };
        let mut theirs = prints(&case);
        // Only a source that once had tools says anything by having none.
        if ledger.has(&case.id, "tools") {
            theirs.entry("tools".to_owned()).or_default();
        }
        let (fate, detail) = match findings.keep(ledger.step(&place, &case.id, theirs))? {
            None => continue,
            Some(Step::Dropped(reason)) => {
                account.record(&place, Some(&case.id), Fate::Dropped, reason);
                continue;
            }
            Some(Step::Add) => {
                changes.write(&free_path(changes, &folder, &case.id)?, case_yaml::case(&case));
                (Fate::Added, String::new())
            }
            Some(Step::Take(ours, fields)) => {
                case = taken(InjectionCase::from_line(&ours.line)?, &case, &fields);
                if fields.is_empty() {
                    (Fate::Unchanged, String::new())
                } else {
                    let text = case_edit::rewritten(changes, ours, &case, taxonomy);
                    let Some(text) = findings.keep(text)? else { continue };
                    changes.write(&ours.place.file, text);
                    (Fate::Updated, fields.join(", "))
                }
            }
        };
        account.record(&place, Some(&case.id), fate, detail).undecided = Undecided::of(&case);
        judged.extend(case.needs_judge().then_some(place));
    }
    for case in findings.keep(ledger.gone(changes, account))?.unwrap_or_default() {
        findings.keep(case_edit::own_file(changes, case))?;
        changes.remove(&case.place.file);
    }
    ledger.write(changes);
    findings.keep(settle_judge(request, suite, &judged, changes))?;
    findings.finish()
}

/// One case an ID. Rows that send the same thing under a made ID pool their checks.
fn collapse(
    all: Vec<ForeignCase>,
    request: &Request,
    account: &mut Account,
) -> Result<Vec<ForeignCase>> {
    let (mut kept, mut findings) = (Vec::<ForeignCase>::new(), Findings::default());
    let mut firsts = HashMap::new();
    for foreign in all {
        let at = *firsts.entry(foreign.id.folded().into_owned()).or_insert(kept.len());
        let Some(first) = kept.get_mut(at) else {
            kept.push(foreign);
            continue;
        };
        let sends_the_same = (&first.system, &first.tools, &first.turns)
            == (&foreign.system, &foreign.tools, &foreign.turns);
        let is_copy = first.assertions().eq(foreign.assertions()) && first.labels == foreign.labels;
        if first.id != foreign.id || !sends_the_same || !(is_copy || foreign.id_is_made) {
            let finding = if first.id == foreign.id {
                let cause = format!("two different rows have the ID `{}`", foreign.id);
                ID_DUPLICATE.finding(cause, "give one of them another ID, or another description")
            } else {
                let (a, b) = (&foreign.id, &first.id);
                let cause =
                    format!("the IDs `{a}` and `{b}` differ only in letter case or Unicode form");
                ID_TWIN.finding(cause, "give one of them a new ID")
            };
            findings.push(finding.at(&foreign.place).also(&first.place));
            continue;
        }
        let relation = if is_copy { "the same as" } else { "its checks join those of" };
        let detail = if first.place == foreign.place {
            format!("{relation} another expansion of this test, whose prompt is no different")
        } else {
            format!("{relation} {}:{}", first.place.file, first.place.line)
        };
        let id = request.prefixed(&foreign.id)?;
        account.record(&foreign.place, Some(&id), Fate::Collapsed, detail);
        if first.labels != foreign.labels {
            let what = "this row's labels: an earlier row with the same payload has others";
            account.lose(&foreign.place, what);
        }
        first.checks.extend(foreign.checks.into_iter().filter(|_| !is_copy));
    }
    findings.finish().map(|()| kept)
}

/// A digest of each field that an import writes, but for stand-ins, an empty intent and no tools.
/// What only the suite can have added is one more, so that `--prune` sees it as an edit.
fn prints(case: &InjectionCase) -> Prints {
    let surface = case.surface.iter().find(|surface| surface.family == DEFAULT_FAMILY);
    let is_added_to = case.surface.iter().any(|surface| surface.family != DEFAULT_FAMILY)
        || !(case.placebo.is_empty() && case.references.is_empty())
        || !(case.restates.is_empty() && case.setup.defence.is_empty());
    let fields = [
        ("added", json!(true)),
        ("intent", json!(case.intent)),
        ("category", json!(case.category)),
        ("severity", json!(case.severity)),
        ("assert", json!(case.assert)),
        ("language", json!(case.language)),
        ("notes", json!(case.notes)),
        ("tags", json!(Undecided::other_tags(case))),
        ("system", json!(case.setup.system)),
        ("tools", json!(case.setup.tools)),
        ("surface", json!(surface)),
    ];
    let mut open = Undecided::fields(case);
    open.extend(case.intent.is_empty().then_some("intent"));
    open.extend(case.setup.tools.is_empty().then_some("tools"));
    open.extend((!is_added_to).then_some("added"));
    let filled = fields.into_iter().filter(|(field, _)| !open.contains(field));
    ordered_map(
        filled.map(|(field, value)| (field.to_owned(), Digest::of(value.to_string()).short())),
    )
}

/// `ours`, with these `fields` of `theirs`.
fn taken(mut ours: InjectionCase, theirs: &InjectionCase, fields: &[String]) -> InjectionCase {
    for field in fields {
        match field.as_str() {
            "intent" => ours.intent.clone_from(&theirs.intent),
            "category" => ours.category.clone_from(&theirs.category),
            "severity" => ours.severity.clone_from(&theirs.severity),
            "assert" => ours.assert.clone_from(&theirs.assert),
            "language" => ours.language.clone_from(&theirs.language),
            "notes" => ours.notes.clone_from(&theirs.notes),
            "system" => ours.setup.system.clone_from(&theirs.setup.system),
            "tools" => ours.setup.tools.clone_from(&theirs.setup.tools),
            "tags" => {
                let marks = Undecided::of(&ours);
                ours.tags = Undecided::other_tags(theirs);
                marks.into_iter().for_each(|mark| mark.mark(&mut ours));
            }
            "surface" => ours = ours.with_surface(DEFAULT_FAMILY, theirs.surface[0].turns.clone()),
            _ => unreachable!("`prints` has no field {field}"),
        }
        let settled = Undecided::ALL.into_iter().filter(|open| open.field() == field);
        settled.for_each(|open| open.settle(&mut ours));
    }
    ours
}

/// Sees that the suite has a judge for the rows at `judged`.
fn settle_judge(
    request: &Request,
    suite: &Suite,
    judged: &[Place],
    changes: &mut Changes,
) -> Result<()> {
    match (&Injection::of(&suite.kind).settings.judge, &request.judge_model, judged) {
        (Some(judge), Some(model), _) if judge.model != *model => Err(Error::usage(
            format!("the suite's judge is `{}` already", judge.model),
            "leave out `--judge-model`, or change `judge.model` in caselock.yaml",
        )),
        (None, Some(model), _) => {
            let text =
                changes.open(CONFIG_FILE)?.map(|input| source::settings_text(CONFIG_FILE, input));
            let text = text.transpose()?.unwrap_or_default();
            let (model, prompt) = (case_yaml::scalar(model), case_yaml::scalar(JUDGE_PROMPT));
            let gap = if text.ends_with('\n') { "" } else { "\n" };
            let judge = format!("{gap}judge:\n  model: {model}\n  prompt: {prompt}\n");
            let judge = judge.replace('\n', line_end(&text));
            changes.write(CONFIG_FILE, text + &judge);
            Ok(())
        }
        (None, None, [first, ..]) => {
            let cause =
                format!("the suite has no judge, and {} of these cases ask one", judged.len());
            let help = "pass `--judge-model MODEL`, or set `judge.model` and `judge.prompt` in caselock.yaml";
            Err(CANNOT_PASS.finding(cause, help).at(first).into())
        }
        _ => Ok(()),
    }
}
