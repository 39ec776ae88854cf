//! Retired and added cases that are really one case under a new ID.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rayon::prelude::*;
use serde::Serialize;

use super::{Diff, Side};
use crate::Result;
use crate::case::{CaseId, Digest, Node, Value, json, line};
use crate::suite::FieldRules;

/// Likeness is tried pair by pair, so only for this many pairs.
const MAX_PAIRS: usize = 250_000;
/// The share of their words that two cases must have in common.
const ALIKE: f64 = 0.6;

/// Retired and added IDs with the same content.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Move {
    pub old: Vec<CaseId>,
    pub new: Vec<CaseId>,
}

impl Move {
    /// `(new, old)`, if there is no doubt which became which.
    pub fn link(&self) -> Option<(CaseId, CaseId)> {
        match (&self.new[..], &self.old[..]) {
            ([new], [old]) => Some((new.clone(), old.clone())),
            _ => None,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Proposal {
    pub new: CaseId,
    pub old: CaseId,
}

/// Each content that left one ID and came under another.
pub fn moves(diff: &Diff, old: &Side, new: &Side) -> Result<Vec<Move>> {
    if diff.retired.is_empty() || diff.added.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_content: BTreeMap<Digest, Move> = BTreeMap::new();
    for batch in diff.retired.chunks(8192) {
        for (id, line) in old.lines(batch.iter().map(|case| &case.id))? {
            by_content
                .entry(line::digest_without(&line, &old.terms.fields.id))
                .or_default()
                .old
                .push(id.clone());
        }
    }
    for batch in diff.added.chunks(8192) {
        for (id, line) in new.lines(batch.iter().map(|case| &case.id))? {
            by_content
                .entry(line::digest_without(&line, &new.terms.fields.id))
                .and_modify(|found| found.new.push(id.clone()));
        }
    }
    let mut moves: Vec<_> =
        by_content.into_values().filter(|found| !found.new.is_empty()).collect();
    moves.sort_by(|a, b| a.new.cmp(&b.new));
    Ok(moves)
}

/// Pairs of a retired and an added case, not among `moves`, that are each other's closest match.
pub fn look_alikes(diff: &Diff, old: &Side, new: &Side, moves: &[Move]) -> Result<Vec<Proposal>> {
    let moved: BTreeSet<_> =
        moves.iter().flat_map(|found| found.old.iter().chain(&found.new)).collect();
    let retired: Vec<_> =
        diff.retired.iter().map(|case| &case.id).filter(|id| !moved.contains(id)).collect();
    let added: Vec<_> =
        diff.added.iter().map(|case| &case.id).filter(|id| !moved.contains(id)).collect();
    if !(1..=MAX_PAIRS).contains(&retired.len().saturating_mul(added.len())) {
        return Ok(Vec::new());
    }
    let words = |side: &Side, ids: &[&CaseId]| -> Result<Vec<Words>> {
        Ok(side
            .lines(ids.iter().copied())?
            .values()
            .map(|line| Words::of(line, &side.terms.fields))
            .collect())
    };
    let (olds, news) = (words(old, &retired)?, words(new, &added)?);
    let closest = |words: &Words, others: &[Words]| {
        let scores = others.iter().map(|other| words.likeness(other)).enumerate();
        scores
            .filter(|(_, score)| *score >= ALIKE)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(at, _)| at)
    };
    let propose = |(n, words): (usize, &Words)| {
        let o = closest(words, &olds).filter(|&o| closest(&olds[o], &news) == Some(n))?;
        Some(Proposal { new: added[n].clone(), old: retired[o].clone() })
    };
    Ok(news.par_iter().enumerate().filter_map(propose).collect())
}

/// A case's words, hashed and sorted: those of the fields that say which case it is, and all.
struct Words {
    key: Vec<u64>,
    all: Vec<u64>,
}

impl Words {
    fn of(line: &str, rules: &FieldRules) -> Self {
        let (mut key, mut all) = (Vec::new(), Vec::new());
        let row = json::parse(line, 1).ok();
        for member in row.as_ref().and_then(Node::as_map).unwrap_or_default() {
            if rules.identity.iter().chain(&rules.id_from).any(|name| *name == member.key) {
                collect(&member.node, &mut key);
            }
            if member.key != rules.id {
                collect(&member.node, &mut all);
            }
        }
        for words in [&mut key, &mut all] {
            words.sort_unstable();
            words.dedup();
            // The smallest hashes are a fair sample of a long case.
            words.truncate(256);
        }
        Self { key, all }
    }

    fn likeness(&self, other: &Self) -> f64 {
        let share = |a: &[u64], b: &[u64]| {
            let common = a.iter().filter(|word| b.binary_search(word).is_ok()).count();
            common as f64 / (a.len() + b.len() - common).max(1) as f64
        };
        share(&self.key, &other.key).max(share(&self.all, &other.all))
    }
}

fn collect(node: &Node, words: &mut Vec<u64>) {
    match &node.value {
        Value::Scalar(_, text) => {
            let each = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            words.extend(each.map(|word| {
                BuildHasherDefault::<DefaultHasher>::new().hash_one(word.to_lowercase())
            }));
        }
        Value::List(items) => items.iter().for_each(|item| collect(item, words)),
        Value::Map(members) => members.iter().for_each(|member| collect(&member.node, words)),
    }
}
