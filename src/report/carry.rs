//! What `carry` says.

use super::aligned::aligned;
use super::style::BOLD;
use crate::case::CaseId;
use crate::scores::carry::{Carried, CarriedResult, Order, Rank};
use crate::text::escape::{shell, visible};
use crate::text::{count, first_of, number, put};

/// Each list is cut after this many IDs.
const LISTED: usize = 10;

impl Carried {
    pub(crate) fn text(&self) -> String {
        let (from, to) = (visible(&self.from), visible(&self.to));
        let total = self.keep.len() + self.regrade.len() + self.rerun.len();
        let mut out = format!("{BOLD}From {from} to {to}{BOLD:#}: {}\n", count(total, "case"));
        let renamed = match self.keep.iter().filter(|id| self.renamed.contains_key(id)).count() {
            0 => String::new(),
            renamed => format!("{} under a new ID", number(renamed)),
        };
        let lists =
            [("regrade", &self.regrade), ("rerun", &self.rerun), ("dropped", &self.dropped)];
        let mut rows = vec![vec!["  keep".to_owned(), number(self.keep.len()), renamed]];
        rows.extend(
            lists.map(|(name, list)| vec![format!("  {name}"), number(list.len()), ids(list)]),
        );
        out += &aligned(&rows, &|_| false).concat();

        let mut results = Vec::from_iter(&self.results);
        results.sort_by_key(|result| result.rank.map(|rank| rank.kept));
        let on = |side: &str, redacted: usize| match redacted {
            0 => format!("On {side}"),
            _ => format!("On {side} ({} redacted)", number(redacted)),
        };
        let mut header = vec!["Result".to_owned(), on(&from, self.redacted.old), "Kept".to_owned()];
        header.push(on(&to, self.redacted.new));
        header.extend(self.ranked_on.iter().flat_map(|_| ["Rank", "Could be"].map(String::from)));
        let rows = [header].into_iter().chain(results.iter().map(|result| row(result)));
        out += &format!("\n{}", aligned(&Vec::from_iter(rows), &|_| false).concat());

        let mut remarks = String::new();
        if let Some(common) = self.ranked_on.filter(|common| *common > 0) {
            put!(remarks, "Ranked on the {} that all results have.", count(common, "kept case"));
        }
        for CarriedResult { name, missing, checked, .. } in results {
            let name = visible(name);
            if !missing.is_empty() {
                let cases = count(missing.len(), "case");
                put!(remarks, "{name} has no result for {cases} of {from}: {}", ids(missing));
            }
            if !checked.is_empty() {
                put!(remarks, "{name} fits {from} in: {}", visible(&first_of(checked, LISTED)));
            }
        }
        if remarks.is_empty() { out } else { out + "\n" + &remarks }
    }

    /// For each result that `--out` left cases to run for.
    pub(crate) fn next_steps(&self) -> impl Iterator<Item = String> {
        self.results.iter().filter_map(|result| {
            let out = result.out.as_ref().filter(|out| out.to_run > 0)?;
            let how = match &Vec::from_iter(out.arguments.iter().map(|word| shell(word)))[..] {
                [] => String::new(),
                words => format!(" with `{}`", words.join(" ")),
            };
            let order = out.order.map_or("", |order| match order {
                Order::Source => " on the cases in their source's order",
                Order::Id => " on the cases sorted by ID",
            });
            Some(format!(
                "run {} from {} for {}{how}{order}, and put the results in {}; `caselock carry` joins that folder, given the same options for IDs and scores",
                count(out.to_run, "case"),
                self.to,
                result.name,
                out.folder.display()
            ))
        })
    }
}

fn ids(list: &[CaseId]) -> String {
    visible(&first_of(list, LISTED)).into_owned()
}

fn row(result: &CarriedResult) -> Vec<String> {
    let figure = |mean: Option<f64>| mean.map_or("none".to_owned(), |mean| format!("{mean:.4}"));
    let span =
        |low: String, high: String| if low == high { low } else { format!("{low} to {high}") };
    let mut cells =
        vec![visible(&result.name).into_owned(), figure(result.old), figure(result.kept)];
    cells.push(span(figure(Some(result.low)), figure(Some(result.high))));
    if let Some(Rank { kept, best, worst }) = result.rank {
        cells.extend([
            kept.map_or("none".to_owned(), |place| place.to_string()),
            span(best.to_string(), worst.to_string()),
        ]);
    }
    cells
}
