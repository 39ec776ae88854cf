//! The page of a diff: each case's fields word by word, its files, and the evidence.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};

use super::grid::{self, About, Models};
use super::lineage::{amended, lineage, reason};
use super::text::{Flow, Prose, Text, oddities};
use super::{BATCH, History, facet, figures, files, filtered, page};
use crate::Result;
use crate::case::{CaseId, Digest};
use crate::change::{Action, Diff};
use crate::report::diff::{
    CaseText, Comparison, Detail, FileText, Image, SharedText, Shown, differences, verdict,
};
use crate::report::words::{Edit, Mark};
use crate::text::{count, first_of};

/// The binary values that are images.
type Images = HashMap<Digest, Image>;

/// Long unchanged text is folded, but for this many bytes at each end.
const CONTEXT: usize = 240;

/// Each list holds up to `limit` cases, and `rest` is the command that shows them all.
pub fn diff(comparison: Comparison, history: &History, limit: usize, rest: &str) -> Result<String> {
    let Comparison { old, new, diff } = comparison;
    let Shown { shared, shared_total, shared_alone, sections, images, is_cut } =
        comparison.shown(Detail::page(limit))?;
    let [added, retired, changed] = sections;
    let held = added.cases.iter().chain(&changed.cases).map(|case| &case.id);
    let mut about = About::all(new, held)?;
    about.extend(About::all(old, retired.cases.iter().map(|case| &case.id))?);

    // What breaks earlier scores comes first.
    let sections = [("changed", changed), ("retired", retired), ("added", added)];
    let cases = html! {
        @for (kind, section) in &sections {
            (grid::more(section.total - section.cases.len(), &format!("{kind} cases"), rest))
        }
        (grid::more(shared_total - shared.len(), "shared files", rest))
        @for batch in shared.chunks(BATCH) {
            div.batch { @for shared in batch { (shared_card(shared, &images)) } }
        }
        @for (action, ids) in &shared_alone { div.batch { (sharers_card(*action, ids, limit)) } }
        @for (kind, section) in &sections {
            @for batch in section.cases.chunks(BATCH) {
                div.batch {
                    @for case in batch {
                        @let about = about.remove(&case.id).unwrap_or_default();
                        (card(comparison, kind, case, &about, &images))
                    }
                }
            }
        }
        @if is_cut { p.remark { "Some of this is cut. " code { (Text(rest)) } " shows it all." } }
    };
    let legend = html! {
        span { del { "removed" } " " ins { "added" } } " "
        span { i.mark { "U+200B" } " a character that is hidden, or passes for another" }
    };
    let evidence = evidence(comparison, limit, rest)?;
    let has_cases = shared_total > 0 || sections.iter().any(|(_, section)| section.total > 0);
    let sides = [&*old.label, &*new.label];
    let body = html! {
        header {
            div {
                p.kind { "Diff" }
                h1 { (Text(&old.label)) span.arrow { " → " } (Text(&new.label)) }
                (history.warnings(&sides))
                (counts(diff))
                p { (Prose(&verdict(diff))) }
                @if has_cases && evidence.is_some() { nav { a href="#evidence" { "Go to the evidence" } } }
            }
            (history.chart(&sides))
        }
        @if has_cases { (filtered("changes", "Changes", legend, cases)) }
        @if let Some(evidence) = evidence { (evidence) }
    };
    let caveat =
        html! { "This page holds the cases' text and files. Keep it as private as they are." };
    Ok(page(&format!("Diff: {} → {}", old.label, new.label), body, caveat))
}

pub(super) fn counts(diff: &Diff) -> Markup {
    figures(&[
        ("changed", "changed", diff.changed.len()),
        ("retired", "retired", diff.retired.len()),
        ("added", "added", diff.added.len()),
        ("unchanged", "unchanged", diff.unchanged),
    ])
}

pub(super) fn action(action: Action) -> Markup {
    html! { span class={ "badge sign " (action) } { (action) } " " }
}

/// What the filter `characters` finds an item by.
fn marks<'a>(name: &'a str, edits: &'a [Edit], files: &'a [FileText]) -> Option<String> {
    let texts = edits.iter().flat_map(|edit| {
        edit.pieces.iter().map(|(_, text)| text.as_str()).chain([edit.path.as_str()])
    });
    let texts = texts.chain(files.iter().flat_map(files::texts)).chain([name]);
    facet(BTreeSet::from_iter(texts.flat_map(oddities)))
}

fn shared_card(shared: &SharedText, images: &Images) -> Markup {
    let needed = shared.file.as_ref().map(|file| file.change.action);
    html! {
        details.item.case open data-cases="0" data-change="shared" data-action=[needed]
            data-characters=[marks(shared.name(), &shared.edits, shared.file.as_slice())] {
            summary {
                span.badge.sign.changed { "shared" } " "
                span.id { (Text(shared.name())) } " "
                @if let Some(needed) = needed { (action(needed)) }
                span.step { (count(shared.cases, "case")) } " "
            }
            @if let Some(file) = &shared.file {
                p.remark { (Prose(&file.caption())) " " }
                (files::body(file))
            } @else {
                p.remark { "As in " code { (Text(shared.first_case.as_str())) } " " }
                dl { @for edit in &shared.edits { (field(edit, true, images)) } }
            }
        }
    }
}

/// The cases that changed in nothing but what they share.
fn sharers_card(needed: Action, ids: &[&CaseId], limit: usize) -> Markup {
    html! {
        details.item.case open data-cases=(ids.len()) data-change="changed" data-action=(needed) {
            summary {
                span.badge.sign.changed { "changed" } " "
                span { (count(ids.len(), "case")) ", only in what is shared" } " " (action(needed))
            }
            p.path { (Text(&first_of(ids, limit))) }
        }
    }
}

fn card(sides: Comparison, kind: &str, case: &CaseText, about: &About, images: &Images) -> Markup {
    let Comparison { old, new, diff } = sides;
    let changed = diff.changed.binary_search_by(|changed| changed.id.cmp(&case.id));
    let changed = changed.ok().map(|at| &diff.changed[at]);
    let step = match changed {
        Some(changed) => changed.step.to_string(),
        None => if kind == "added" { "minor" } else { "major" }.to_owned(),
    };
    let marks = marks(case.id.as_str(), &case.edits, &case.files);
    let amendments = changed.map_or(&[][..], |changed| &changed.amendments);
    let changes = [
        kind,
        if case.supersedes.is_empty() { "" } else { "supersedes another" },
        if amendments.is_empty() { "" } else { "amended" },
    ];
    let compared =
        changed.and_then(|case| case.predecessors().find(|id| old.position(id).is_some()));
    html! {
        details.item.case open data-change=[facet(changes)] data-step=(step) data-action=[case.action]
            data-category=[facet([&*about.category])] data-characters=[marks] {
            summary {
                span class={ "badge sign " (kind) } { (kind) } " "
                span.id { (Text(case.id.as_str())) } " " (about.labels()) " "
                @if let Some(needed) = case.action { (action(needed)) }
                span.step { (step) } " "
            }
            @if case.edits.iter().all(|edit| edit.path != "intent") { (about.intent()) " " }
            (lineage(&case.id, &new.ancestry))
            (amended(amendments))
            @if kind == "retired" { (reason(case.reason.as_deref())) }
            @if let Some(compared) = compared.filter(|_| case.supersedes.len() > 1) {
                p.remark { b { "Compared with " } code { (Text(compared.as_str())) } }
            }
            @if !case.edits.is_empty() {
                dl { @for edit in &case.edits { (field(edit, changed.is_some(), images)) } }
            } @else if let Some(changed) = changed.filter(|_| case.files.is_empty()) {
                @match differences(&changed.change).as_str() {
                    "" => p.remark { "Only the ID differs." },
                    names => p.remark { b { "Differs in " } (Text(names)) },
                }
            }
            @for file in &case.files { (files::file(file, changed.is_some())) }
            @for remark in &case.remarks { p.remark { (remark) " " } }
        }
    }
}

/// A whole case that came or went needs no marks within it.
fn field(edit: &Edit, with_marks: bool, images: &Images) -> Markup {
    let pictures = edit.binary.map(|value| images.get(&value?.sha256));
    html! {
        dt { (Text(&edit.path)) " " }
        dd dir="auto" {
            @for (mark, text) in &edit.phrases() {
                @match mark {
                    Mark::Same => (folded(text)),
                    _ if !with_marks => (Flow(text)),
                    Mark::Removed => del { (Flow(text)) },
                    Mark::Added => ins { (Flow(text)) },
                }
            }
            @if pictures.iter().any(Option::is_some) { (files::images(pictures)) }
        }
        " "
    }
}

fn folded(text: &str) -> Markup {
    if text.len() < 4 * CONTEXT {
        return html! { (Flow(text)) };
    }
    let (start, end) =
        (text.floor_char_boundary(CONTEXT), text.ceil_char_boundary(text.len() - CONTEXT));
    let middle = &text[start..end];
    html! {
        (Flow(&text[..start]))
        details.fold {
            summary { (count(middle.chars().count(), "unchanged character")) }
            (Flow(middle))
        }
        (Flow(&text[end..]))
    }
}

fn evidence(comparison: Comparison, limit: usize, rest: &str) -> Result<Option<Markup>> {
    let Comparison { old, new, .. } = comparison;
    let models = Models::between(old, new);
    if models.is_empty() {
        return Ok(None);
    }
    let about = About::all(new, new.held.iter().take(limit).map(|stamp| &stamp.id))?;
    let mut rows: Vec<_> = about.into_iter().map(|(id, about)| models.row(id, about)).collect();
    rows.sort_by_key(|row| row.changes.is_empty());
    let table = html! {
        (grid::more(new.held.len().saturating_sub(limit), "cases", rest))
        (grid::table(models.heads(), rows.into_iter()))
    };
    Ok(Some(filtered("evidence", "Evidence", grid::legend(), table)))
}
