//! The suite's `worksheet.csv`: writing it, and applying it to the working files.

use std::path::Path;

use super::read::COLUMNS;
use super::{Applied, Filled, Grouping, WORKSHEET_FILE, WorksheetRow, apply, open_cases, rows};
use crate::Result;
use crate::injection::rules::WORKSHEET;
use crate::project::Project;
use crate::suite::{Changes, Suite};
use crate::text::escape::short;
use crate::text::sheet;

/// Writes the worksheet over the one at `path`, if any case lacks an intent. Returns how many do.
pub fn write(project: &Project, path: &Path, grouping: Grouping) -> Result<usize> {
    let (update, files) = (project.update()?, project.files()?);
    let mut changes = Changes::new(&*files);
    let open = refresh(&mut changes, &Suite::load(&*files)?, path, grouping)?;
    if open > 0 {
        changes.save(update)?;
    }
    Ok(open)
}

/// As [`write()`], among other `changes`. What was typed into the one at `path` is kept.
pub fn refresh(
    changes: &mut Changes,
    suite: &Suite,
    path: &Path,
    grouping: Grouping,
) -> Result<usize> {
    let open = open_cases(suite)?;
    if !open.is_empty() {
        let earlier = if path.exists() { Filled::read(path)? } else { Filled::default() };
        changes.write(WORKSHEET_FILE, csv(rows(&open, grouping, &earlier)));
    }
    Ok(open.len())
}

/// Writes what is filled in at `path` into the cases and `lineage.yaml`.
pub fn apply_file(project: &Project, path: &Path) -> Result<Applied> {
    let (update, files) = (project.update()?, project.files()?);
    let filled = Filled::read(path)?;
    if filled.0.is_empty() {
        let help = "save it again, or run `caselock worksheet write`";
        let finding = WORKSHEET.finding("the worksheet has no rows", help);
        return Err(finding.in_file(path.to_string_lossy()).into());
    }
    let (applied, changes) = apply(&filled, &*files)?;
    changes.save(update)?;
    Ok(applied)
}

/// The worksheet as CSV. What is there to be read takes one line, so that an editor will do.
pub fn csv(rows: Vec<WorksheetRow>) -> String {
    let cells = |WorksheetRow { key, answers, needs, about, system, payload, checks, group }| {
        let [about, system, payload, checks] =
            [about, system, payload, checks].map(|text| short(&text));
        let (a, needs) = (answers, needs.join(" "));
        [
            key, a.intent, a.drop, a.category, a.severity, a.assert, needs, about, system, payload,
            checks, group,
        ]
    };
    sheet::csv([COLUMNS.map(str::to_owned)].into_iter().chain(rows.into_iter().map(cells)))
}
