//! Which case each result is for, and whether the results are for this side at all.

mod cells;
mod documents;
mod leaves;
mod locate;
mod samples;

use std::collections::BTreeSet;

use super::CarryOptions;
use super::cases::{Cases, Order};
use super::read::{DIGEST_COLUMN, Harness, Results, ResultsFile, Row};
use super::rules::RESULTS_MISFIT;
use crate::case::Node;
use crate::text::{excerpt, number};
use crate::{Finding, Result, nearest};

/// How one model's results fit one side.
pub struct Fit {
    /// For each file, the case of each row.
    pub cases: Vec<Vec<Option<usize>>>,
    /// Why the results are not for this side.
    pub misfit: Option<Finding>,
    /// How much of the logged text this side leaves unexplained. A harness may be the cause, so
    /// that counts only against a side that leaves less.
    pub unexplained: usize,
    /// The cases' fields that were found in the log.
    pub checked: BTreeSet<String>,
}

/// What comparing one file with the cases gave.
#[derive(Default)]
struct Check {
    /// Rows, each with the logged field that is not its case's, or `None` if it has no case.
    faults: Vec<(usize, Option<String>)>,
    unexplained: usize,
    checked: BTreeSet<String>,
}

/// A way to find a row's case without its ID.
enum Matching {
    Text,
    Position(Order),
}

/// A row's number, its logged text, and its case.
type Pair<'a> = (usize, &'a Node, &'a Node);

impl Fit {
    pub fn new(results: &Results, cases: &Cases, options: &CarryOptions) -> Result<Self> {
        let mut fit =
            Self { cases: Vec::new(), misfit: None, unexplained: 0, checked: BTreeSet::new() };
        let mut index = None;
        for file in &results.files {
            let (found, check) = best_match(file, cases, &mut index, options)?;
            fit.misfit = fit.misfit.or_else(|| misfit(file, &found, &check, cases));
            fit.unexplained += check.unexplained;
            fit.checked.extend(check.checked);
            fit.cases.push(found);
        }
        Ok(fit)
    }

    /// The case of each of [`Results::rows`].
    pub fn rows(&self) -> impl Iterator<Item = Option<usize>> {
        self.cases.iter().flatten().copied()
    }
}

/// Matches rows to cases by ID. Where a log's IDs are not the cases', it goes by text or position.
fn best_match<'a>(
    file: &ResultsFile,
    cases: &'a Cases,
    index: &mut Option<locate::TextIndex<'a>>,
    options: &CarryOptions,
) -> Result<(Vec<Option<usize>>, Check)> {
    let checked = |found: Vec<_>| check(file, &found, cases, options).map(|check| (found, check));
    let mut best = checked(locate::by_id(file, cases, options))?;
    if file.harness.is_none() || best.1.faults.len() * 2 <= file.rows.len() {
        return Ok(best);
    }
    for matching in [Matching::Text].into_iter().chain(Order::ALL.map(Matching::Position)) {
        let (found, mut check) = checked(match (matching, &mut *index) {
            (Matching::Position(order), _) => locate::by_position(file, cases, order)?,
            (Matching::Text, Some(index)) => index.locate(file),
            (Matching::Text, index) => index.insert(locate::TextIndex::new(cases)?).locate(file),
        })?;
        // A side that knows the IDs too fits better.
        check.unexplained += 1;
        if !check.checked.is_empty() && check.faults.len() < best.1.faults.len() {
            best = (found, check);
        }
        if best.1.faults.is_empty() {
            break;
        }
    }
    Ok(best)
}

fn check(
    file: &ResultsFile,
    found: &[Option<usize>],
    cases: &Cases,
    options: &CarryOptions,
) -> Result<Check> {
    let mut check = Check::default();
    let mut cells = file.rows.iter().filter_map(|row| row.text.as_ref()?.as_map()).flatten();
    if cells.any(|cell| cell.key != DIGEST_COLUMN) {
        let (parsed, rules) = (cases.parsed()?, &cases.side.settings.fields);
        let pair = |n: usize| Some((n, file.rows[n].text.as_deref()?, &parsed[found[n]?]));
        let pairs = Vec::from_iter((0..found.len()).filter_map(pair).filter(|it| !it.2.is_null()));
        check = match file.harness {
            Some(Harness::LmEval) => documents::check(&pairs, rules, &options.unchecked),
            Some(Harness::Inspect) => samples::check(&pairs, rules, &options.unchecked),
            None if file.rows.iter().all(|row| row.is_id_made) => {
                cells::check(&pairs, &rules.id_from, &options.unchecked)
            }
            None => cells::check(&pairs, &[], &options.unchecked),
        };
    }
    if file.harness.is_none() {
        let rows = cells::other_digests(file, found, cases).into_iter();
        check.faults.extend(rows.map(|n| (n, Some(DIGEST_COLUMN.to_owned()))));
    }
    check.faults.extend((0..found.len()).filter(|n| found[*n].is_none()).map(|n| (n, None)));
    check.faults.sort_by_key(|(row, _)| *row);
    check.faults.dedup_by_key(|(row, _)| *row);
    Ok(check)
}

/// The first fault of a file, with the number of the others.
fn misfit(
    file: &ResultsFile,
    found: &[Option<usize>],
    check: &Check,
    cases: &Cases,
) -> Option<Finding> {
    let (n, field) = check.faults.first()?;
    let (row @ Row { id, .. }, side) = (&file.rows[*n], &cases.side.label);
    let from = "name the version or git revision that was run with `--from`";
    let (mut cause, help) = match found[*n].zip(field.as_ref()) {
        Some((case, field)) if field == DIGEST_COLUMN => (
            format!("this score was kept for another `{}` than that of {side}", cases.id(case)),
            format!("{from}, or carry the first results again"),
        ),
        Some((case, field)) => (
            format!("the logged `{field}` is not that of `{}` in {side}", cases.id(case)),
            format!("{from}; if the harness rewrites it, give `--unchecked {field}`"),
        ),
        None if file.harness.is_some() => (
            format!("{side} has no case with the ID or the text of sample `{}`", excerpt(id)),
            format!("{from}; if the log has the IDs in another field, name it with `--id`"),
        ),
        None => {
            let help = match nearest(id, cases.side.held.iter().map(|stamp| stamp.id.as_str())) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("remove the row if it is no case's result, or {from}"),
            };
            (format!("{side} has no case `{}`", excerpt(id)), help)
        }
    };
    if check.faults.len() > 1 {
        cause += &format!(" (the first of {} rows that do not fit)", number(check.faults.len()));
    }
    Some(file.at(row, RESULTS_MISFIT.finding(cause, help)))
}
