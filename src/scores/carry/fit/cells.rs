//! Compares the cells of a table that hold a case's identity or digest with the cases.

use std::collections::BTreeMap;

use super::leaves::leaves;
use super::{Check, Pair};
use crate::case::{Node, dotted};
use crate::scores::carry::cases::Cases;
use crate::scores::carry::read::{DIGEST_COLUMN, ResultsFile};

/// The rows whose digest is not their case's.
pub fn other_digests(file: &ResultsFile, found: &[Option<usize>], cases: &Cases) -> Vec<usize> {
    let differs = |n: &usize| {
        let digest = file.rows[*n].text.as_ref().and_then(|it| it.get(DIGEST_COLUMN)?.as_text());
        let own = found[*n].map(|case| cases.side.held[case].digest);
        digest.zip(own).is_some_and(|(digest, own)| digest.parse().ok() != Some(own))
    };
    (0..found.len()).filter(differs).collect()
}

/// A column may hold the field within a prompt, unless it is one of `copies` or is a plain copy in
/// most rows. Letter case counts, and white space does not.
pub fn check(pairs: &[Pair], copies: &[String], unchecked: &[String]) -> Check {
    let left_out = [unchecked, &[DIGEST_COLUMN.to_owned()]].concat();
    let mut columns = BTreeMap::<&str, Vec<(usize, String, String)>>::new();
    for &(row, cells, case) in pairs {
        for cell in cells.members() {
            // A table spells a list in some way of its own.
            let is_scalar = |node: &Node| node.as_text().is_some();
            let own = case.get(&cell.key).filter(|own| is_scalar(own) == is_scalar(&cell.node));
            if let Some(own) = own.filter(|_| !dotted::is_within_any(&cell.key, &left_out)) {
                let texts = (row, joined(&cell.node), joined(own));
                columns
                    .entry(&cell.key)
                    .or_default()
                    .extend((!texts.1.is_empty()).then_some(texts));
            }
        }
    }
    let mut check = Check::default();
    for (name, rows) in columns.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        let is_copy = copies.iter().any(|copy| copy == name)
            || rows.iter().filter(|(_, cell, own)| cell == own).count() * 2 > rows.len();
        let others =
            rows.iter().filter(|(_, cell, own)| cell != own && (is_copy || !cell.contains(own)));
        check.faults.extend(others.map(|(row, ..)| (*row, Some(name.to_owned()))));
        check.checked.insert(name.to_owned());
    }
    check
}

fn joined(node: &Node) -> String {
    let words = leaves(node, &[]).into_values().flatten().flat_map(str::split_whitespace);
    Vec::from_iter(words).join(" ")
}
