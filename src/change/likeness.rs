//! Which cases of two sets have most of their words in common, in time that grows with their number.
//!
//! A case is compared only with the few that share its rarest words and pairs of words.

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use rayon::prelude::*;

use super::Side;
use crate::case::{CaseId, Node, Value, dotted, json};
use crate::suite::FieldRules;
use crate::suite::case_files::OWN_FILES_FIELD;
use crate::{Result, parallel, sorted_unique};

/// The share of their words that two cases must have in common.
const ALIKE: f64 = 0.6;
/// The share above which one case is the other, lightly edited.
const NEARLY_SAME: f64 = 0.8;
/// Fewer pairs of words than this may stand in another case by chance.
const MIN_HELD: usize = 3;
/// A long case is known by this many words. The smallest hashes are a fair sample.
const SAMPLE: usize = 256;
/// A case is looked up by this many hashes of each sort.
const CLUES: usize = 48;
/// The look-up stops after this many hits, and the cases with the most are compared.
const HITS: usize = 512;
const COMPARED: usize = 16;

/// A case's words, hashed and sorted.
pub(super) struct Words {
    /// Those of the fields that say which case it is.
    key: Box<[u32]>,
    all: Box<[u32]>,
    /// The pairs of neighbours in `key`, or in `all` if that is empty.
    key_pairs: Box<[u32]>,
    /// Some of both, and of the pairs of neighbours, which are rare even where no word is.
    clues: Box<[u32]>,
}

impl Words {
    /// `ids` are sorted, and none is redacted.
    pub fn of_cases(side: &Side, ids: &[&CaseId]) -> Result<Vec<Self>> {
        let (mut words, rules) = (Vec::with_capacity(ids.len()), &side.settings.fields);
        for batch in ids.chunks(Side::BATCH) {
            let lines = Vec::from_iter(side.lines(batch.iter().copied())?.into_values());
            words.extend(parallel::map(&lines, |line| Self::of(line, rules)));
        }
        Ok(words)
    }

    fn of(line: &str, rules: &FieldRules) -> Self {
        let key_fields = || rules.identity.iter().chain(&rules.id_from);
        let (mut key, mut all) = (Vec::new(), Vec::new());
        let row = json::parse(line, 1).ok();
        let members = row.as_ref().and_then(Node::as_map).unwrap_or_default();
        for member in members.iter().filter(|member| member.key != rules.id) {
            let start = all.len();
            collect(&member.node, &mut all);
            if key_fields().any(|name| *name == member.key) {
                key.extend_from_slice(&all[start..]);
            }
        }
        // The digests of files have no words to go by.
        let is_nested =
            |path: &&String| path.contains('.') && !dotted::is_within(path, OWN_FILES_FIELD);
        for value in key_fields().filter(is_nested).filter_map(|path| dotted::get(line, path)) {
            json::parse(&value, 1).iter().for_each(|node| collect(node, &mut key));
        }
        let pairs = sample(all.windows(2).map(hash).collect());
        let key_pairs =
            if key.is_empty() { pairs.clone() } else { sample(key.windows(2).map(hash).collect()) };
        let (key, all) = (sample(key), sample(all));
        let clues = [&key, &all, &pairs].into_iter().flat_map(|hashes| hashes.iter().take(CLUES));
        Self { clues: sample(clues.copied().collect()), key, all, key_pairs }
    }

    /// The greater of the two shares, and then the lesser, which settles a tie.
    fn likeness(&self, other: &Self) -> (f64, f64) {
        let (key, all) = (share(&self.key, &other.key), share(&self.all, &other.all));
        (key.max(all), key.min(all))
    }

    /// Whether the two have most of their words in common, in all fields or in their identity.
    pub fn resembles(&self, other: &Self) -> bool {
        self.likeness(other).0 >= ALIKE
    }

    /// The words that say which case each is. Other fields are often the same in all cases.
    fn keys<'a>(&'a self, other: &'a Self) -> (&'a [u32], &'a [u32]) {
        match self.key.is_empty() || other.key.is_empty() {
            true => (&self.all, &other.all),
            false => (&self.key, &other.key),
        }
    }

    pub fn is_alike(&self, other: &Self) -> bool {
        let (a, b) = self.keys(other);
        share(a, b) >= ALIKE
    }

    /// Whether one is the other lightly edited, or holds it whole, as within a prompt that is short
    /// enough for [`SAMPLE`].
    pub fn is_nearly(&self, other: &Self) -> bool {
        let (a, b) = self.keys(other);
        let (own, others) = (&self.key_pairs, &other.key_pairs);
        share(a, b) > NEARLY_SAME
            || common(own, others) >= own.len().min(others.len()).max(MIN_HELD)
    }
}

fn common(a: &[u32], b: &[u32]) -> usize {
    a.iter().filter(|word| b.binary_search(word).is_ok()).count()
}

fn share(a: &[u32], b: &[u32]) -> f64 {
    let common = common(a, b);
    common as f64 / (a.len() + b.len() - common).max(1) as f64
}

/// The positions in `news` and `olds` of the cases that are each other's one closest match.
pub(super) fn closest_pairs(news: &[Words], olds: &[Words]) -> Vec<(usize, usize)> {
    let (news, olds) = (Lookup::new(news), Lookup::new(olds));
    let pair = |n: usize| {
        let o = olds.closest(&news.cases[n])?;
        (news.closest(&olds.cases[o]) == Some(n)).then_some((n, o))
    };
    parallel::map_range(news.cases.len(), pair).into_iter().flatten().collect()
}

struct Lookup<'a> {
    cases: &'a [Words],
    /// Each clue with the position of a case that has it, sorted.
    clues: Vec<(u32, u32)>,
    /// Where each bucket of `clues` starts, and where the last ends. A search of the whole list
    /// would miss the processor's cache at nearly every step.
    starts: Vec<usize>,
}

impl<'a> Lookup<'a> {
    fn new(cases: &'a [Words]) -> Self {
        let each = cases
            .iter()
            .zip(0..)
            .flat_map(|(words, at)| words.clues.iter().map(move |&clue| (clue, at)));
        let mut clues: Vec<_> = each.collect();
        clues.par_sort_unstable();
        let buckets = clues.len() / 8 + 1;
        let start = |n| clues.partition_point(|&(clue, _)| bucket_of(clue, buckets) < n);
        let starts = (0..=buckets).map(start).collect();
        Self { cases, clues, starts }
    }

    /// The entries with this clue, up to one more than a look-up takes.
    fn having(&self, clue: u32) -> &[(u32, u32)] {
        let n = bucket_of(clue, self.starts.len() - 1);
        let bucket = &self.clues[self.starts[n]..self.starts[n + 1]];
        let rest = &bucket[bucket.partition_point(|&(other, _)| other < clue)..];
        let rest = &rest[..rest.len().min(HITS + 1)];
        &rest[..rest.partition_point(|&(other, _)| other == clue)]
    }

    /// `None` if no case shares a clue, or if two are equally close.
    fn closest(&self, words: &Words) -> Option<usize> {
        let mut lists: Vec<_> = words.clues.iter().map(|&clue| self.having(clue)).collect();
        lists.sort_by_key(|list| list.len());
        let mut hits: Vec<_> =
            lists.into_iter().flatten().map(|(_, at)| *at as usize).take(HITS).collect();
        hits.sort_unstable();
        let mut candidates: Vec<_> = hits.chunk_by(|a, b| a == b).collect();
        candidates.sort_by_key(|hits| Reverse(hits.len()));

        let score = |hits: &&[usize]| (words.likeness(&self.cases[hits[0]]), hits[0]);
        let scores: Vec<_> = candidates.iter().take(COMPARED).map(score).collect();
        let (best, at) = scores.iter().copied().reduce(|a, b| if b.0 > a.0 { b } else { a })?;
        let is_alone = scores.iter().filter(|(score, _)| *score == best).count() == 1;
        is_alone.then_some(at)
    }
}

/// Buckets are equal ranges of hashes, in order.
fn bucket_of(clue: u32, buckets: usize) -> usize {
    ((u64::from(clue) * buckets as u64) >> u32::BITS) as usize
}

fn hash(value: impl Hash) -> u32 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value) as u32
}

fn sample(hashes: Vec<u32>) -> Box<[u32]> {
    let hashes = sorted_unique(hashes);
    hashes[..hashes.len().min(SAMPLE)].into()
}

fn collect(node: &Node, words: &mut Vec<u32>) {
    // Thai, Lao, Japanese and Chinese put no spaces between words, so each letter counts as one.
    let stands_alone = |c| matches!(c, '\u{E00}'..='\u{EFF}' | '\u{3040}'..='\u{9FFF}');
    match &node.value {
        Value::Scalar(_, text) => {
            let text = text.to_lowercase();
            let runs = text.split(|c: char| !c.is_alphanumeric());
            words.extend(runs.flat_map(|run| run.split_inclusive(stands_alone)).map(hash));
        }
        Value::List(items) => items.iter().for_each(|item| collect(item, words)),
        Value::Map(members) => members.iter().for_each(|member| collect(&member.node, words)),
    }
}
