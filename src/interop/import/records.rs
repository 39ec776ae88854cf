//! Rows into a suite of records, as lines of `cases/NAME.jsonl`. The suite's settings give the IDs.

use std::collections::HashMap;
use std::sync::Arc;

use super::ledger::{Ledger, Prints, SUPERSEDES, Step, with_links};
use super::{Import, ImportFormat};
use crate::case::hidden::json_text;
use crate::case::{Case, CaseId, Node, json, line};
use crate::injection::rules::NOT_EDITABLE;
use crate::interop::common::{Fate, source_rows};
use crate::interop::{promptfoo, table};
use crate::source::{self, Files, Header};
use crate::suite::rules::ID_DUPLICATE;
use crate::suite::{CASES_DIR, RowReader};
use crate::{Findings, Result, ordered_map};

/// The field of the ledger for a record's whole line.
const ROW: &str = "row";

pub(super) fn merge(import: &mut Import) -> Result<()> {
    let mut ledger = Ledger::open(import, prints)?;
    let Import { request, suite, account, changes } = import;
    let fields = &suite.config.settings.fields;
    let reader = RowReader::new(fields, &*suite.kind).keeping(suite.lineage.kept_ids());
    let mut file = Lines::read(changes, format!("{CASES_DIR}/{}.jsonl", account.name))?;
    let rows = if request.format == ImportFormat::Promptfoo {
        promptfoo::import::records(&request.path, account)?
    } else {
        let mapped = request.columns.iter().map(|(_, column)| column.clone());
        let header = Header::exact(mapped.chain(reader.header().columns));
        table::import::renamed(source_rows(&request.path, &header, account)?, &request.columns)?
    };
    let mut findings = Findings::default();
    let mut firsts: HashMap<CaseId, Case> = HashMap::new();
    for (place, row) in rows {
        let read = reader.read(row.clone(), &place.file).map_err(|e| e.map(|f| f.at(&place)));
        let Some(read) = findings.keep(read)? else { continue };
        let (case, mut olds) = (read.case, Vec::from_iter(read.links.iter().map(|link| &link.old)));
        let id = &case.id;
        match firsts.get(id) {
            Some(first) if first.line == case.line => {
                let detail = format!("the same as {}:{}", first.place.file, first.place.line);
                account.record(&place, Some(id), Fate::Collapsed, detail);
                continue;
            }
            Some(first) => {
                let cause = format!("two different rows have the ID `{id}`");
                let help = "give one a new ID, or list fields that tell them apart under `id_from`";
                findings.push(ID_DUPLICATE.finding(cause, help).at(&place).also(&first.place));
                continue;
            }
            None => {}
        }
        let (mut theirs, had) = (with_links(prints(&case)?, &olds), ledger.olds(id));
        if ledger.has(id, SUPERSEDES) {
            // Only a source that once had links says anything by having none.
            theirs.entry(SUPERSEDES.to_owned()).or_default();
        } else {
            // No import is known to have written the case's links, so they stay.
            olds.retain(|old| !had.contains(old));
            olds.splice(..0, had.iter().copied());
        }
        let mut step = findings.keep(ledger.step(&place, id, theirs))?;
        if let Some(Step::Take(_, fields)) = &mut step {
            fields.retain(|field| field != SUPERSEDES || olds != had);
        }
        let (fate, detail) = match step {
            None => continue,
            Some(Step::Dropped(reason)) => (Fate::Dropped, reason),
            Some(Step::Take(_, fields)) if fields.is_empty() => (Fate::Unchanged, String::new()),
            Some(Step::Add) => {
                findings.extend(fields.require_identity(&case).err());
                file.lines.push(Some(text(&case, row.get(SUPERSEDES))?));
                (Fate::Added, String::new())
            }
            Some(Step::Take(ours, taken)) => {
                let takes = |field| taken.iter().any(|it| it == field);
                let (new, linked) = (if takes(ROW) { &case } else { ours }, takes(SUPERSEDES));
                findings.keep(file.replace(ours, new, linked.then_some(&olds)))?;
                let mut changed = line::changed_fields(&ours.line, &new.line);
                changed.extend(linked.then(|| SUPERSEDES.into()));
                (Fate::Updated, changed.join(", "))
            }
        };
        account.record(&place, Some(id), fate, detail);
        firsts.insert(id.clone(), case);
    }
    for case in findings.keep(ledger.gone(changes, account))?.unwrap_or_default() {
        findings.keep(file.take(case))?;
    }
    changes.write(&file.path, file.lines.into_iter().flatten().map(|line| line + "\n").collect());
    ledger.write(changes);
    findings.finish()
}

fn prints(case: &Case) -> Result<Prints> {
    Ok(ordered_map([(ROW.to_owned(), case.digest().short())]))
}

/// A case's line, with `olds` as its `supersedes`, which a canonical line leaves out.
fn text(case: &Case, olds: Option<&Node>) -> Result<String> {
    let Some(olds) = olds else { return Ok(json_text(&case.line)) };
    let mut line = json::parse(&case.line, 1)?;
    line.set(SUPERSEDES, olds.clone());
    Ok(json_text(&line.to_json()?))
}

/// A JSONL file. A line that is taken out leaves a gap, so that the others keep their numbers.
struct Lines {
    path: Arc<str>,
    lines: Vec<Option<String>>,
}

impl Lines {
    fn read(files: &dyn Files, path: String) -> Result<Self> {
        let text = files.open(&path)?.map(|input| source::read_text(&path, input)).transpose()?;
        let lines = text.unwrap_or_default().lines().map(|line| Some(line.to_owned())).collect();
        Ok(Self { path: path.into(), lines })
    }

    fn take(&mut self, case: &Case) -> Result<String> {
        let line = (case.place.file == self.path).then(|| case.place.line as usize - 1);
        line.and_then(|at| self.lines.get_mut(at)?.take()).ok_or_else(|| {
            let cause = format!("the case `{}` does not stand in {}", case.id, self.path);
            let help = "move it there, or change it by hand";
            NOT_EDITABLE.finding(cause, help).at(&case.place).into()
        })
    }

    /// The links name `olds`, or else stay as they are.
    fn replace(&mut self, ours: &Case, new: &Case, olds: Option<&[&CaseId]>) -> Result<()> {
        let line = json::parse(&self.take(ours)?, 1)?;
        let olds = match olds {
            None => line.get(SUPERSEDES).cloned(),
            Some([]) => None,
            Some(olds) => Some(json::parse(&crate::text::json(&olds), 1)?),
        };
        self.lines[ours.place.line as usize - 1] = Some(text(new, olds.as_ref())?);
        Ok(())
    }
}
