//! Which fields make the ID and the identity, and which ones only grading reads.

use std::collections::{BTreeSet, HashSet};

use super::answers::Answers;
use super::survey::{Cell, Row, fields_of};
use super::{Draft, Given, Guess, words};
use crate::case::CaseId;
use crate::finding::list;
use crate::{Error, Result, suggest};

const GIVEN: &str = "As given.";

struct Cases<'a> {
    rows: Vec<&'a Row>,
    /// The fields that every row has.
    common: Vec<&'a str>,
    /// Those that say which part of the benchmark a row is in.
    scope: Vec<&'a str>,
}

/// The settings for fields, in the order of the file. What is `given` takes the place of a guess.
pub fn propose(drafts: &[Draft], given: &Given) -> Result<Vec<Guess>> {
    let rows = Vec::from_iter(drafts.iter().flat_map(|draft| &draft.rows));
    let all = fields_of(rows.iter().copied());
    if !rows.is_empty() {
        require_known(given, &all)?;
    }
    let is_common = |name: &&str| rows.iter().all(|row| row.contains_key(*name));
    let common = Vec::from_iter(all.iter().copied().filter(is_common));
    let parts = drafts.iter().flat_map(|draft| &draft.parts).map(String::as_str);
    let mut scope = Vec::new();
    for name in ["split", "subset"].into_iter().chain(parts) {
        if common.contains(&name) && !scope.contains(&name) && !is_own_part(name) {
            scope.push(name);
        }
    }
    let cases = Cases { rows, common, scope };

    let id = match (&given.id[..], &given.id_from[..]) {
        ([], []) if cases.rows.is_empty() => {
            let reason =
                "No row was read. Name the field with the ID, or write `id_from: [FIELD]`.";
            Guess::new("id", &["id"], reason)
        }
        ([], []) => cases.id().map_or_else(|| cases.id_from(), Ok)?,
        ([], names) => Guess::new("id_from", names, GIVEN),
        (names, _) => Guess::new("id", names, GIVEN),
    };
    let is_given = |name: &str| given.grading.iter().chain(&given.annotations).any(|it| it == name);
    let identity = match (&given.identity, cases.input().filter(|name| !is_given(name))) {
        (Some(names), _) => Some(Guess::new("identity", names, GIVEN)),
        (None, _) if id.key == "id_from" => None,
        (None, Some(name)) => {
            let reason = "This seems to be what the model is asked. To change it takes a new ID.";
            Some(Guess::new("identity", &[name], reason))
        }
        (None, None) => {
            let reason =
                "Any field may change under its ID. List those that make a case what it is.";
            Some(Guess::new("identity", &[""; 0], reason))
        }
    };
    let keys = Vec::from_iter(identity.iter().chain([&id]).flat_map(|guess| guess.values.clone()));
    let grading = match &given.grading[..] {
        [] => Answers::of(&cases.rows).guess(is_given),
        names => Guess::new("grading", names, GIVEN),
    };
    let annotations = if given.annotations.is_empty() {
        let has_tests = drafts.iter().any(|draft| !draft.patterns("grading_files").is_empty());
        let is_free = |name: &&str| !is_given(name) && !keys.iter().any(|key| key == name);
        let is_understood = cases.input().is_some() && (has_tests || !grading.values.is_empty());
        annotations(all.iter().copied().filter(is_free), is_understood)
    } else {
        Some(Guess::new("annotations", &given.annotations, GIVEN))
    };
    Ok([Some(id), identity, Some(grading), annotations].into_iter().flatten().collect())
}

/// Unless both the question and the answer were found, `tags` or `author` may be one of them.
fn annotations<'a>(fields: impl Iterator<Item = &'a str>, is_understood: bool) -> Option<Guess> {
    let names = Vec::from_iter(fields.filter(|name| words::is(name, words::ANNOTATION)));
    let listed = list(names.iter())?;
    Some(if is_understood {
        Guess::new("annotations", &names, "No score seems to depend on these.")
    } else {
        let reason = format!("Add {listed} only if neither the model nor the grader reads it.");
        Guess::new("annotations", &[""; 0], &reason)
    })
}

/// Whether a named part stands for one case.
fn is_own_part(name: &str) -> bool {
    matches!(name, "id" | "folder")
}

fn require_known(given: &Given, all: &BTreeSet<&str>) -> Result<()> {
    let lists = [&given.id, &given.id_from, &given.grading, &given.annotations];
    let mut names = lists.into_iter().chain(&given.identity).flatten();
    let is_known = |name: &str| all.iter().any(|field| crate::case::dotted::is_within(name, field));
    let Some(name) = names.find(|name| !is_known(name) && !name.starts_with("case_")) else {
        return Ok(());
    };
    Err(Error::usage(format!("no row has a field `{name}`"), suggest(name, all.iter().copied())))
}

impl<'a> Cases<'a> {
    fn distinct(&self, names: &[&str]) -> usize {
        let key =
            |row: &&Row| Vec::from_iter(names.iter().map(|it| row.get(*it).map(|it| it.hash)));
        self.rows.iter().map(key).collect::<HashSet<_>>().len()
    }

    fn cells(&self, name: &'a str) -> impl Iterator<Item = &Cell> {
        self.rows.iter().filter_map(move |row| row.get(name))
    }

    fn input(&self) -> Option<&'a str> {
        let is_filled = |name: &&'a str| self.cells(name).all(|cell| !cell.is_blank);
        words::likeliest(self.common.iter().copied().filter(is_filled), words::INPUT)
    }

    /// A field that the data has for the purpose. Others that happen to be unique need not stay so.
    fn id(&self) -> Option<Guess> {
        let rank = |name: &str| match words::rank(name, words::ID) {
            Some(rank) => Some((0, rank)),
            None if is_own_part(name) => Some((1, 0)),
            None if words::has(name, &["id"]) || name == "key" => Some((2, 0)),
            None => words::rank(name, words::POSITION).map(|rank| (3, rank)),
        };
        let is_valid = |cell: &Cell| cell.text().is_some_and(|text| CaseId::new(text).is_ok());
        let ranked = self.common.iter().filter_map(|&name| Some((rank(name)?, name)));
        let ranked = BTreeSet::from_iter(ranked.filter(|(_, name)| self.cells(name).all(is_valid)));
        let scoped = |name| [&self.scope[..], &[name]].concat();
        let total = self.rows.len();
        for &((class, _), name) in &ranked {
            let (alone, within) = (self.distinct(&[name]), self.distinct(&scoped(name)));
            // A few repeats in a field that is meant as the ID are the data's fault, and are reported.
            if within < total && (class > 0 || 10 * within < 9 * total) {
                continue;
            }
            let mut reason = match (alone == within, within == total) {
                (_, false) => format!("`{name}` seems to be the ID, though some values repeat."),
                (true, _) => format!("Each case has its own `{name}`."),
                (false, _) => format!("`{name}` starts anew in each part, so the ID joins them."),
            };
            if class == 3 {
                reason += " It records a position: never number the rows anew.";
            }
            let names = if alone == within { vec![name] } else { scoped(name) };
            return Some(Guess::new("id", &names, &reason));
        }
        None
    }

    /// The fewest fields that tell all differing rows apart. An answer is the last resort, since to
    /// correct it would then retire the case.
    fn id_from(&self) -> Result<Guess> {
        let mut others = self.common.clone();
        others.retain(|name| !self.scope.contains(name) && !words::is(name, words::POSITION));
        others.sort_by_cached_key(|name| {
            let size: usize = self.cells(name).map(|cell| cell.size).sum();
            let is_late = words::is_answer(name) || words::is(name, words::ANNOTATION);
            (Some(*name) != self.input(), is_late, std::cmp::Reverse(size))
        });
        let Some(&first) = others.first() else {
            let help = "name data of one shape, or give each shape a suite of its own";
            return Err(Error::usage("the rows have no field in common to make an ID from", help));
        };
        let goal = self.distinct(&[&self.scope[..], &others].concat());
        let mut names = [&self.scope[..], &[first]].concat();
        let mut distinct = self.distinct(&names);
        for &name in &others[1..] {
            if distinct == goal {
                break;
            }
            let more = self.distinct(&[&names[..], &[name]].concat());
            names.extend((more > distinct).then_some(name));
            distinct = more;
        }
        let reason =
            "No field is an ID, so one is made from these. To change them makes a new case.";
        Ok(Guess::new("id_from", &names, reason))
    }
}
