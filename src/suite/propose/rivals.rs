//! Files of rows that are as likely to be the cases as the likeliest.
//!
//! Rows with a question and its answer are cases. One usual name alone does not show that: a
//! `prompt` may be what the benchmark's writers were given.

use super::survey::RowFile;
use super::{Candidate, Layout, join, rows};
use crate::finding::list;
use crate::source::paths::{folder, is_within};
use crate::text::count;
use crate::{Error, Result};

/// Refuses to take rows that lack a question or an answer, where rows of another shape lie near
/// them and are more than half as many. `others` has the likeliest last.
pub fn require_unrivalled(best: &Candidate, others: &[Candidate]) -> Result<()> {
    let Layout::Rows(chosen) = &best.layout else { return Ok(()) };
    let others = others.iter().rev().filter_map(|other| match &other.layout {
        Layout::Rows(family) => Some((family, other.cases)),
        _ => None,
    });
    let first = chosen[0];
    let is_joined = |file: &RowFile| {
        join::is_partner(file) && file.id_field().is_some() && file.id_field() == first.id_field()
    };
    let has_answers = first.has_answers() || others.clone().any(|(it, _)| is_joined(it[0]));
    if first.input_field().is_some() && has_answers {
        return Ok(());
    }
    let is_near = |file: &RowFile| {
        is_within(&file.path, folder(folder(&first.path)))
            || is_within(&first.path, folder(&file.path))
    };
    let is_rival = |family: &[&RowFile]| {
        is_near(family[0]) && !family[0].has_fields_like(first) && !rows::are_output(family)
    };
    let mut rivals = others.filter(|(family, cases)| 2 * cases > best.cases && is_rival(family));
    let Some(rival) = rivals.next() else { return Ok(()) };
    let [one, other] = [(chosen, best.cases), rival].map(|(family, cases)| {
        let paths = list(family.iter().map(|file| &file.path)).unwrap_or_default();
        format!("{paths} ({})", count(cases, "row"))
    });
    let more = list(rivals.map(|(family, _)| &family[0].path));
    let more = more.map(|paths| format!(", or in {paths}")).unwrap_or_default();
    Err(Error::usage(
        format!("the cases may be in {one} or in {other}{more}"),
        "name only the files or folders that hold them; `audit` takes those with `--path`",
    ))
}
