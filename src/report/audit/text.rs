//! An audit for a terminal.

use super::table::{Column, Holds, Table, finding_lines};
use super::{settings, settings_title, skipped, verdict};
use crate::report::aligned::aligned;
use crate::report::style::{BAD, BOLD, DIM};
use crate::scores::audit::Audit;
use crate::text::escape::visible;
use crate::text::put;

pub fn text(audit: &Audit, all: bool) -> String {
    let (mut out, Table { steps, columns, left_out }) = (String::new(), Table::new(audit, all));
    if audit.proposed_settings.is_some() {
        put!(out, "{DIM}{}", settings_title(all));
        settings(audit, all).iter().for_each(|line| put!(out, "    {}", visible(line)));
        audit.doubts.iter().for_each(|it| put!(out, "Doubt: {}", visible(it)));
        put!(out, "{DIM:#}");
    }
    let cell = |Column { style, cells, .. }: &Column, row: usize| match visible(&cells[row]) {
        text if text.is_empty() => String::new(),
        text => format!("{style}{text}{style:#}"),
    };
    let mut rows = vec![columns.iter().map(|it| format!("{BOLD}{}{BOLD:#}", it.head)).collect()];
    rows.extend((0..steps.len()).map(|row| columns.iter().map(|it| cell(it, row)).collect()));
    let lines = aligned(&rows, &|at| columns[at].holds == Holds::Figure);
    out += &lines[0];
    for (step, line) in steps.iter().zip(&lines[1..]) {
        out += line;
        for (rule, cause, place) in finding_lines(step, all) {
            let place = place.map(|place| format!("{place}: ")).unwrap_or_default();
            put!(out, "  {BAD}✗ {rule}{BAD:#}: {}", visible(&(place + &cause)));
        }
    }
    for remark in left_out.into_iter().chain(skipped(audit)) {
        put!(out, "{DIM}{}{DIM:#}", visible(&remark));
    }
    for (n, sentence) in verdict(audit).iter().enumerate() {
        put!(out, "{}{BOLD}{}{BOLD:#}", if n == 0 { "\n" } else { "" }, visible(sentence));
    }
    out
}
