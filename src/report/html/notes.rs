//! The page of a release: its notes, and its cases by ID and intent. It holds no payloads.

use maud::{Markup, html};

use super::diff::{action, counts};
use super::grid::{self, About, GridRow, Models};
use super::lineage::{amended, lineage, reason};
use super::markdown::Markdown;
use super::text::Text;
use super::{History, LISTED, filtered, page};
use crate::Result;
use crate::case::CaseId;
use crate::injection::INJECTION;
use crate::release::Release;
use crate::report::diff::{Comparison, differences};
use crate::text::count;

/// `comparison` is of the release's base with the release.
pub fn notes(release: Release, comparison: Comparison, history: &History) -> Result<String> {
    let (name, version) = (&release.entry.manifest().name, release.version().to_string());
    let rest = match &release.info.base {
        Some(base) => format!("caselock diff {base} {version} --all"),
        None => format!("cat releases/{version}/cases*.jsonl"),
    };
    let cases = cases(comparison, &rest)?;
    let body = html! {
        header {
            div {
                p.kind { "Release" }
                h1 { (Text(name)) " " (version) }
                (history.warnings(&[&version]))
                (counts(comparison.diff))
                p {
                    (count(release.info.cases, "case"))
                    @if let Some(base) = &release.info.base { ", compared with " (base.to_string()) }
                    ". Digest " code { (release.info.digest.to_string()) }
                }
                @if cases.is_some() { nav { a href="#cases" { "Go to the cases" } } }
            }
            (history.chart(&[&version]))
        }
        section {
            h2 { "Notes" }
            p.legend { "As the release's NOTES.md has them." }
            div.quoted { (Markdown(&release.notes()?)) }
        }
        @if let Some(cases) = cases { (cases) }
    };
    let caveat = html! {
        "This page is not signed. To check the release, run "
        code { "caselock verify " (version) } " with a checkpoint from its maintainers."
    };
    Ok(page(&format!("{name} {version}"), body, caveat))
}

/// What changed, and of an injection suite the other cases too.
fn cases(comparison: Comparison, rest: &str) -> Result<Option<Markup>> {
    let Comparison { old, new, diff } = comparison;
    let is_unchanged = |id: &&CaseId| {
        diff.added.binary_search_by(|case| case.id.cmp(id)).is_err()
            && diff.changed.binary_search_by(|case| case.id.cmp(id)).is_err()
    };
    let others = new.held.iter().filter(|_| new.settings.fields.kind == INJECTION);
    let lists: [(_, Vec<&CaseId>); 4] = [
        ("changed", diff.changed.iter().map(|case| &case.id).collect()),
        ("retired", diff.retired.iter().map(|case| &case.id).collect()),
        ("added", diff.added.iter().map(|case| &case.id).collect()),
        ("unchanged", others.map(|stamp| &stamp.id).filter(is_unchanged).collect()),
    ];
    let (models, mut rows) = (Models::between(old, new), Vec::new());
    for (kind, ids) in &lists {
        let ids = &ids[..ids.len().min(LISTED)];
        let mut about =
            About::all(if *kind == "retired" { old } else { new }, ids.iter().copied())?;
        for (n, id) in ids.iter().enumerate() {
            let mut row = models.row(id, about.remove(id).unwrap_or_default());
            row.changes.retain(|_| *kind != "retired");
            row.changes.push(kind);
            let change = (*kind == "changed").then(|| &diff.changed[n].change);
            let differences = change.map(differences).unwrap_or_default();
            let remarks = html! {
                (lineage(id, &new.ancestry))
                @if *kind == "changed" { (amended(&diff.changed[n].amendments)) }
                @if *kind == "retired" { (reason(diff.retired[n].reason.as_deref())) }
                @if !differences.is_empty() { p.remark { b { "Differs in " } (Text(&differences)) } }
            };
            let cells = html! {
                td {
                    span class={ "badge sign " (kind) } { (kind) } " "
                    @if let Some(change) = change { (action(change.action)) }
                }
                (row.cells)
            };
            rows.push(GridRow { remarks, cells, ..row });
        }
    }
    if rows.is_empty() {
        return Ok(None);
    }
    let whole = format!("cat releases/{}/cases*.jsonl", new.label);
    let table = html! {
        @for (kind, ids) in &lists {
            @let rest = if *kind == "unchanged" { &whole } else { rest };
            (grid::more(ids.len().saturating_sub(LISTED), &format!("{kind} cases"), rest))
        }
        (grid::table(html! { th scope="col" { "Change" } (models.heads()) }, rows.into_iter()))
    };
    let legend = html! { @if !models.is_empty() { (grid::legend()) } };
    Ok(Some(filtered("cases", "Cases", legend, table)))
}
