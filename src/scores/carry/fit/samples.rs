//! Compares Inspect's samples with cases.
//!
//! A task makes a sample's `input`, `target` and `choices` from a case in a way of its own. So a
//! part of the samples is taken to come from the field that explains it in most of them, and must
//! then do so in all.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::leaves::{Leaves, leaves, unscored};
use super::{Check, Pair};
use crate::case::dotted;
use crate::parallel;
use crate::suite::FieldRules;

/// How one field of the cases shows in one part of the samples.
#[derive(Default)]
struct FieldMatch {
    /// Each pair where it does, with the number of bytes that only one of the two has.
    found: Vec<(usize, usize)>,
    bytes: usize,
}

impl FieldMatch {
    /// The commonest number of such bytes, as of a prompt's template, and how many pairs have it.
    fn usual_extra_bytes(&self) -> (usize, usize) {
        let mut counts = BTreeMap::<usize, usize>::new();
        self.found
            .iter()
            .for_each(|(_, extra_bytes)| *counts.entry(*extra_bytes).or_default() += 1);
        counts.into_iter().rev().max_by_key(|(_, count)| *count).unwrap_or_default()
    }
}

pub fn check(pairs: &[Pair], rules: &FieldRules, unchecked: &[String]) -> Check {
    let left_out = unscored(rules);
    let flat: Vec<(Leaves, Leaves)> =
        parallel::map(pairs, |it| (leaves(it.1, unchecked), leaves(it.2, &left_out)));

    let mut parts = BTreeMap::<&str, (Vec<usize>, BTreeMap<&str, FieldMatch>)>::new();
    for (n, (sample, case)) in flat.iter().enumerate() {
        for (part, logged) in sample {
            let (having, sources) = parts.entry(part).or_default();
            having.push(n);
            for (field, own) in case {
                if let Some(extra_bytes) = shows(part, logged, field, own) {
                    let source = sources.entry(field).or_default();
                    source.found.push((n, extra_bytes));
                    source.bytes += bytes(own);
                }
            }
        }
    }

    let is_shuffled = flat.iter().any(|(sample, case)| {
        sample.get("choices").is_some_and(|logged| case.values().all(|own| own != logged))
    });
    let mut fields = flat.iter().flat_map(|(_, case)| case.keys());
    let has_grading = fields.any(|field| dotted::is_within_any(field, &rules.grading));
    let mut check = Check::default();
    for (part, (having, mut sources)) in parts {
        let is_most = |count: usize| count * 2 > having.len();
        sources.retain(|_, source| is_most(source.found.len()));
        let in_all = sources.iter().filter(|(_, source)| source.found.len() == having.len());
        check.checked.extend(in_all.map(|(field, _)| field.to_string()));
        if part == "input" {
            let shown = sources.keys().filter(|it| !dotted::is_within_any(it, &rules.grading));
            let shown = Vec::from_iter(shown.copied());
            let rest = |n: &usize| bytes_beside(&flat[*n].0[part], &flat[*n].1, &shown);
            check.unexplained += having.iter().map(rest).sum::<usize>();
        } else {
            for source in sources.values() {
                let (_, usual) = source.usual_extra_bytes();
                let as_usual = if is_most(usual) { usual } else { source.found.len() };
                check.unexplained += having.len() - as_usual;
            }
        }
        let mut fitting = Vec::new();
        match sources.iter().max_by_key(|(_, source)| source.bytes) {
            // With shuffled choices, a target is the case's only by chance.
            Some(_) if part == "target" && is_shuffled => continue,
            Some((field, main)) => {
                check.checked.insert(field.to_string());
                let is_copy = matches!(main.usual_extra_bytes(), (0, count) if is_most(count));
                let found =
                    main.found.iter().filter(|(_, extra_bytes)| !is_copy || *extra_bytes == 0);
                fitting.extend(found.map(|(n, _)| *n));
            }
            None if part == "input" => {}
            None if part == "target" && has_grading && !is_shuffled => {}
            None => {
                let is_of_case = |field: &str| {
                    !dotted::is_within_any(field, &left_out)
                        && flat.iter().any(|it| it.1.contains_key(field))
                };
                if part.strip_prefix("metadata.").is_none_or(is_of_case) {
                    check.unexplained += having.len();
                }
                continue;
            }
        }
        let others = having.iter().filter(|n| fitting.binary_search(n).is_err());
        check.faults.extend(others.map(|n| (pairs[*n].0, Some(part.to_owned()))));
    }
    check
}

/// How much of a sample's `input` does not come from these `fields` of its case. A version whose
/// question was cut short still stands in the longer prompt, and leaves more of it.
fn bytes_beside(input: &[&str], case: &Leaves, fields: &[&str]) -> usize {
    let mut texts = Vec::from_iter(fields.iter().filter_map(|it| case.get(*it)).flatten());
    texts.sort_by_key(|text| Reverse(text.len()));
    let rest = texts.into_iter().fold(input.concat(), |rest, text| rest.replacen(text, "", 1));
    rest.split_whitespace().map(str::len).sum()
}

fn bytes(texts: &[&str]) -> usize {
    texts.iter().map(|text| text.len()).sum()
}

/// If `part` of a sample may have been made from `field`, the number of bytes that only one has.
fn shows(part: &str, logged: &[&str], field: &str, own: &[&str]) -> Option<usize> {
    let is_same = |a: &&str, b: &&str| {
        let is_boolean = ["true", "false"].contains(b) && a.eq_ignore_ascii_case(b);
        let is_float = |a: &str, b: &str| a.strip_suffix(".0") == Some(b);
        a == b || is_boolean || is_float(a, b) || is_float(b, a)
    };
    let is_equal = logged.len() == own.len() && logged.iter().zip(own).all(|(a, b)| is_same(a, b));
    let extra_bytes = bytes(logged).abs_diff(bytes(own));
    match (part, logged, own) {
        ("input", [input], _) => own.iter().all(|text| input.contains(text)).then_some(extra_bytes),
        ("choices", ..) => own.iter().all(|choice| logged.contains(choice)).then_some(extra_bytes),
        ("target", ..) if is_equal => Some(0),
        // The index of a choice as its letter, or the end of a worked solution.
        ("target", [target], [own]) => match (target.as_bytes(), own.parse::<u8>()) {
            ([letter @ b'A'..=b'Z'], Ok(index)) => (letter - b'A' == index).then_some(0),
            _ => {
                own.strip_suffix(target).filter(|it| it.ends_with([' ', '\n'])).map(|_| extra_bytes)
            }
        },
        _ => (part.strip_prefix("metadata.") == Some(field) && is_equal).then_some(0),
    }
}
