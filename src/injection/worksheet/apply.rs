//! A filled worksheet into the case files and `lineage.yaml`. Applying it twice changes nothing.

use std::collections::HashSet;

use serde::Serialize;

use super::read::{Answers, Filled};
use super::{needs, open_cases};
use crate::case::{self, CaseId};
use crate::injection::Injection;
use crate::injection::authoring::case_edit;
use crate::injection::rules::WORKSHEET;
use crate::injection::schema::{self, Assertion, InjectionCase, Undecided};
use crate::source::Files;
use crate::suite::{Changes, LINEAGE_FILE, Lineage, Suite};
use crate::{Finding, Findings, Result, require_none};

#[derive(Default, Serialize)]
pub struct Applied {
    pub updated: Vec<CaseId>,
    pub dropped: Vec<CaseId>,
    /// Cases that keep the intent they had, though their group's row says otherwise.
    pub kept: Vec<CaseId>,
    /// The suite's cases that still lack an intent, or hold a stand-in.
    pub open: Vec<CaseId>,
}

/// Works out what `filled` changes. Nothing is written until the caller saves the changes.
pub fn apply<'a>(filled: &Filled, files: &'a dyn Files) -> Result<(Applied, Changes<'a>)> {
    let suite = Suite::load(files)?;
    let groups = filled.0.values().map(|row| &row.group).collect();
    let (applied, changes, reasons) = (Applied::default(), Changes::new(files), Vec::new());
    let mut work = Work { suite: &suite, filled, groups, applied, changes, reasons };
    let mut findings = Findings::default();
    for (key, row) in &filled.0 {
        // A finding about a case's own file keeps that place.
        let placed = |finding: Finding| {
            if finding.file.is_some() { finding } else { finding.at(&row.place) }
        };
        findings.keep(work.row(key, &row.answers).map_err(|error| error.map(placed)))?;
    }
    findings.finish()?;

    let Work { mut applied, mut changes, reasons, .. } = work;
    if !reasons.is_empty() {
        changes.write(LINEAGE_FILE, Lineage::with_reasons(&Lineage::text(files)?, &reasons)?);
    }
    applied.dropped = reasons.into_iter().map(|(id, _)| id).collect();
    applied.open = open_cases(&changes.suite()?)?.into_iter().map(|case| case.id).collect();
    Ok((applied, changes))
}

struct Work<'a, 'b> {
    suite: &'b Suite,
    filled: &'b Filled,
    /// The groups that some case's row is in.
    groups: HashSet<&'b String>,
    applied: Applied,
    changes: Changes<'a>,
    /// Why each dropped case is dropped.
    reasons: Vec<(CaseId, String)>,
}

impl Work<'_, '_> {
    fn row(&mut self, key: &String, own: &Answers) -> Result<()> {
        let refuse = |cause: String, help| Err(WORKSHEET.finding(cause, help).into());
        if !own.intent.is_empty() && !own.drop.is_empty() {
            let help = "clear one of them; in an editor, a cell with a comma needs quotes";
            return refuse(format!("`{key}` has both an intent and a reason to drop it"), help);
        }
        let is_blank = *own == Answers::default();
        let Some(id) = key.strip_prefix("case:").map(CaseId::new).transpose()? else {
            if is_blank || self.groups.contains(key) {
                return Ok(());
            }
            let help = "keep its cases' rows, with their `group` column";
            return refuse(format!("no case's row is in `{key}`"), help);
        };
        let Some(case) = case::find(&self.suite.cases, &id) else {
            let was_dropped = self.suite.lineage.reasons.contains_key(&id) && own.intent.is_empty();
            if is_blank || was_dropped {
                return Ok(());
            }
            let help = "restore the row's key, or clear the row";
            return refuse(format!("the suite has no case `{id}`"), help);
        };
        let before = InjectionCase::from_line(&case.line)?;
        let needed = needs(&before);
        let answers = self.filled.answers(key, &needed);
        if !answers.drop.is_empty() {
            case_edit::own_file(&self.changes, case)?;
            self.changes.remove(&case.place.file);
            self.reasons.push((id, answers.drop));
            return Ok(());
        }
        // What its group would say of it, if it had no intent yet.
        let offered = self.filled.answers(key, &["intent"]);
        let differs =
            ![&*before.intent, ""].contains(&&*offered.intent) || !offered.drop.is_empty();
        if differs && answers.intent.is_empty() {
            self.applied.kept.push(id.clone());
        }
        let injection = Injection::of(&self.suite.kind);
        let after = answered(before.clone(), &answers, injection)?;
        if after == before {
            return Ok(());
        }
        if needed.is_empty() {
            let cause = format!("`{id}` is finished, and its file says otherwise than this row");
            return refuse(cause, "clear the row, and make any further change in the file");
        }
        let text = case_edit::rewritten(&self.changes, case, &after, &injection.taxonomy)?;
        self.changes.write(&case.place.file, text);
        self.applied.updated.push(id);
        Ok(())
    }
}

fn answered(mut case: InjectionCase, answers: &Answers, kind: &Injection) -> Result<InjectionCase> {
    let id = case.id.clone();
    if !answers.category.is_empty() {
        case.category = kind.taxonomy.category(&answers.category)?;
        Undecided::Category.settle(&mut case);
    }
    if !answers.severity.is_empty() {
        case.severity = kind.taxonomy.severity(&answers.severity)?;
        Undecided::Severity.settle(&mut case);
    }
    for typed in answers.assert.lines().filter(|line| !line.trim().is_empty()) {
        if Undecided::of(&case).contains(&Undecided::Assert) {
            case.assert.clear();
            Undecided::Assert.settle(&mut case);
        }
        let added = Assertion::from_typed(typed)?;
        if !case.assert.contains(&added) {
            case.assert.push(added);
        }
    }
    let faults = schema::lint(&case, kind.settings.judge.as_ref());
    require_none(faults.into_iter().map(|(_, finding)| finding))?;
    if answers.intent.is_empty() || answers.intent == case.intent {
        return Ok(case);
    }
    if !case.intent.is_empty() {
        let cause = format!("`{id}` has another intent already: {}", case.intent);
        let help =
            "clear this cell; until the case is released, you may reword the intent in its file";
        return Err(WORKSHEET.finding(cause, help).into());
    }
    case.intent.clone_from(&answers.intent);
    let open = needs(&case).join("` and `");
    if open.is_empty() {
        return Ok(case);
    }
    let cause = format!("`{id}` is given an intent, and still needs `{open}`");
    Err(WORKSHEET.finding(cause, "fill that in too, in its row or its group's").into())
}
