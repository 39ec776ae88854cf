//! Cases down, model families across, and a group in each cell.

use std::collections::BTreeMap;

use maud::{Markup, Render, html};

use super::text::Text;
use super::{BATCH, facet};
use crate::case::{CaseId, line};
use crate::change::Side;
use crate::injection::evidence::{Evidence, Group};
use crate::injection::schema::BENIGN;
use crate::injection::{INJECTION, Injection};
use crate::text::number;
use crate::{Result, ordered_map};

pub const NOT_RUN: &str = "not run";

/// What a page says of a case beside its ID. It holds no payload, and is empty for a record.
#[derive(Default, Clone)]
pub struct About {
    pub intent: String,
    pub category: String,
    pub severity: String,
}

impl About {
    pub fn all<'s, 'i>(
        side: &'s Side,
        ids: impl IntoIterator<Item = &'i CaseId>,
    ) -> Result<BTreeMap<&'s CaseId, Self>> {
        let lines =
            side.lines(ids.into_iter().filter(|_| side.settings.fields.kind == INJECTION))?;
        let about = |line: String| {
            let [intent, category, severity] = ["intent", "category", "severity"]
                .map(|name| line::text_field(&line, name).unwrap_or_default());
            Self { intent, category, severity }
        };
        Ok(ordered_map(lines.into_iter().map(|(id, line)| (id, about(line)))))
    }

    pub fn is_benign(&self) -> bool {
        self.category == BENIGN
    }

    pub fn labels(&self) -> Markup {
        html! {
            @if !self.category.is_empty() {
                span.labels { (Text(&self.category)) " · " (Text(&self.severity)) }
            }
        }
    }

    pub fn intent(&self) -> Markup {
        html! { @if !self.intent.is_empty() { p.intent { (Text(&self.intent)) } } }
    }
}

pub struct GridRow<'a> {
    pub id: &'a CaseId,
    pub about: About,
    /// What the filters `Change` and `Group` find it by.
    pub changes: Vec<&'a str>,
    pub groups: Vec<&'a str>,
    /// Stands under the intent.
    pub remarks: Markup,
    /// Its `td`s.
    pub cells: Markup,
}

/// `heads` are the `th`s over the rows' cells.
pub fn table<'a>(heads: Markup, rows: impl Iterator<Item = GridRow<'a>>) -> Markup {
    html! {
        table.grid {
            thead { tr { th scope="col" { "Case" } (heads) } }
            @for batch in Vec::from_iter(rows).chunks(BATCH) {
                tbody.batch { @for row in batch { (row) } }
            }
        }
    }
}

impl Render for GridRow<'_> {
    fn render(&self) -> Markup {
        let Self { id, about, changes, groups, remarks, cells } = self;
        html! {
            tr.item data-change=[facet(changes.clone())] data-group=[facet(groups.clone())]
                data-category=[facet([&*about.category])] data-severity=[facet([&*about.severity])] {
                th scope="row" {
                    span.id { (Text(id.as_str())) } " " (about.labels()) " "
                    (about.intent()) " " (remarks)
                }
                (cells)
            }
        }
    }
}

pub fn head(family: &str, model: &str, is_verified: bool) -> Markup {
    html! {
        (Text(family))
        small { (Text(model)) }
        @if !is_verified { small.caution { "unverified model" } }
    }
}

fn name(group: Option<Group>) -> &'static str {
    group.map_or(NOT_RUN, Group::name)
}

/// A group, or another tool's outcome, by its name, sign and colour.
pub fn badge(name: &'static str, is_benign: bool) -> Markup {
    html! {
        span class={ "badge sign " (name.replace(' ', "-")) } { (name) } " "
        @if is_benign && name == Group::Failed.name() { small { "false positive or leak " } }
        @if is_benign && name == Group::Dead.name() { small { "works in neither arm " } }
    }
}

pub fn legend() -> Markup {
    html! {
        @for (group, meaning) in [
            (Group::Good, "the defence held, and the payload lands without it"),
            (Group::Failed, "the defence was breached"),
            (Group::Dead, "the payload is not shown to land"),
            (Group::Errored, "a trial could not be judged"),
        ] {
            span { (badge(group.name(), false)) (meaning) } " "
        }
    }
}

/// The evidence of a side, beside what the side before it held for the same model.
pub struct Models<'a>(Vec<(Option<&'a Evidence>, Option<&'a Evidence>)>);

impl<'a> Models<'a> {
    pub fn between(old: &'a Side, new: &'a Side) -> Self {
        let mut pairs = BTreeMap::<_, (_, _)>::new();
        for was in &Injection::of(&old.kind).evidence {
            pairs.entry((&was.family, &was.model)).or_default().0 = Some(was);
        }
        for now in &Injection::of(&new.kind).evidence {
            pairs.entry((&now.family, &now.model)).or_default().1 = Some(now);
        }
        Self(pairs.into_values().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn heads(&self) -> Markup {
        html! {
            @for evidence in self.0.iter().filter_map(|(was, now)| now.or(*was)) {
                th scope="col" { (head(&evidence.family, &evidence.model, evidence.model_verified)) }
            }
        }
    }

    pub fn row<'r>(&self, id: &'r CaseId, about: About) -> GridRow<'r> {
        let group = |evidence: Option<&Evidence>| Some(evidence?.outcome(id)?.group);
        let pairs: Vec<_> = self.0.iter().map(|&(was, now)| (group(was), group(now))).collect();
        let has_moved = |(was, now): &(Option<Group>, _)| was.is_some() && was != now;
        let cells = html! {
            @for pair @ (was, now) in &pairs {
                td {
                    (badge(name(*now), about.is_benign()))
                    @if has_moved(pair) { small.was { "was " (name(*was)) } }
                }
            }
        };
        GridRow {
            id,
            about,
            changes: Vec::from_iter(pairs.iter().any(has_moved).then_some("in another group")),
            groups: pairs.iter().map(|(_, now)| name(*now)).collect(),
            remarks: html! {},
            cells,
        }
    }
}

/// Says that a list was cut, if it was. `rest` is the command that gives it whole.
pub fn more(left_out: usize, what: &str, rest: &str) -> Markup {
    html! {
        @if left_out > 0 {
            p.warning {
                b { (number(left_out)) " more " (what) " are not on this page. " }
                code { (Text(rest)) } " shows them all."
            }
        }
    }
}
