//! An audit as a table of revisions, each with lines for its findings.

use std::cmp::Reverse;

use anstyle::Style;

use crate::report::findings::place;
use crate::report::style::{BAD, DIM, NOTE};
use crate::scores::audit::{Audit, AuditStep, names_case};
use crate::text::{count, cut, excerpt, number};

/// Without `--all`, a table has this many revisions.
const ROWS: usize = 15;
/// A commit's subject is cut after this many characters.
const SUBJECT: usize = 44;

/// The revisions to show, and the columns that say something of them.
pub struct Table<'a> {
    pub steps: Vec<&'a AuditStep>,
    pub columns: Vec<Column>,
    /// Says what is not shown.
    pub left_out: Option<String>,
}

pub struct Column {
    pub head: &'static str,
    pub holds: Holds,
    /// For a terminal.
    pub style: Style,
    /// Not escaped.
    pub cells: Vec<String>,
}

/// Says how a column is aligned and escaped.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Revision,
    UserText,
    Figure,
    OwnWord,
}

impl<'a> Table<'a> {
    pub fn new(audit: &'a Audit, all: bool) -> Self {
        let mut shown = Vec::from_iter(0..audit.steps.len());
        if !all {
            let last = audit.steps.len() - 1;
            shown.retain(|&at| {
                at == last || !(audit.by_commit && audit.steps[at].has_nothing_new())
            });
            shown.sort_by_key(|&at| {
                let step = &audit.steps[at];
                let added = step.change().map_or(0, |it| it.added);
                let is_end = step.is_start() || at == last;
                Reverse((is_end, !step.findings.is_empty(), step.results_lost(), added))
            });
            shown.truncate(ROWS);
            shown.sort_unstable();
        }
        let steps = Vec::from_iter(shown.into_iter().map(|at| &audit.steps[at]));
        let hidden =
            audit.findings().count() - steps.iter().map(|it| it.findings.len()).sum::<usize>();
        let left_out = (steps.len() < audit.steps.len()).then(|| {
            let lesser = count(audit.steps.len() - steps.len(), "lesser step");
            match hidden {
                0 => format!("`--all` shows {lesser}."),
                _ => format!("`--all` shows {lesser}, with {}.", count(hidden, "finding")),
            }
        });

        let mut columns = Vec::new();
        let mut add = |head, holds, style, cell: &dyn Fn(&AuditStep) -> Option<String>| {
            let cells = Vec::from_iter(steps.iter().map(|step| cell(step).unwrap_or_default()));
            if cells.iter().any(|cell| !cell.is_empty()) {
                columns.push(Column { head, holds, style, cells });
            }
        };
        use Holds::{Figure, OwnWord, Revision, UserText};
        let (plain, figure) = (Style::new(), |n: usize| (n > 0).then(|| number(n)));
        let first = if audit.by_commit { "Commit" } else { "Revision" };
        add(first, Revision, plain, &|it| Some(it.new.clone()));
        add("Date", OwnWord, DIM, &|it| Some(it.date.clone()));
        add("Cases", Figure, plain, &|it| {
            Some(it.counts.as_ref().map_or("?".into(), |it| number(it.cases)))
        });
        add("Added", Figure, plain, &|it| figure(it.change()?.added));
        add("Retired", Figure, BAD, &|it| figure(it.change()?.retired));
        add("Rerun", Figure, BAD, &|it| figure(it.change()?.rerun));
        add("Regrade", Figure, NOTE, &|it| figure(it.change()?.regrade));
        add("Keep", Figure, plain, &|it| figure(it.change()?.keep));
        add("Needs", OwnWord, plain, &|it| {
            Some(it.change()?.required_bump.map_or("none".into(), |it| it.to_string()))
        });
        add("Claims", OwnWord, plain, &|it| it.claimed_bump.map(|step| step.to_string()));
        add("Subject", UserText, DIM, &|it| audit.by_commit.then(|| cut(&it.subject, SUBJECT)));
        Self { steps, columns, left_out }
    }
}

/// A line for each rule that a step breaks or, with `all`, for each finding: the rule, the cause,
/// and the place unless the cause names a case.
pub fn finding_lines(step: &AuditStep, all: bool) -> Vec<(&'static str, String, Option<String>)> {
    let mut lines = Vec::new();
    for group in step.findings_by_rule() {
        let more = match group.len() - 1 {
            more if more > 0 && !all => format!(" (and {} more)", number(more)),
            _ => String::new(),
        };
        for finding in group.into_iter().take(if all { usize::MAX } else { 1 }) {
            let place =
                place(finding).filter(|_| all || step.counts.is_none() || !names_case(finding));
            lines.push((finding.rule, excerpt(&finding.cause) + &more, place));
        }
    }
    lines
}
