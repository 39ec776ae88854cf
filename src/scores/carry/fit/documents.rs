//! Compares documents of lm-evaluation-harness with cases, field by field.
//!
//! A document is a row as the `datasets` library loaded it, and as the task then changed it.

use std::collections::BTreeSet;

use super::leaves::unscored;
use super::{Check, Pair};
use crate::case::{Binary, Node, ScalarKind, Value, dotted};
use crate::parallel;
use crate::suite::FieldRules;
use crate::suite::splits::{SPLIT_FIELD, SUBSET_FIELD};

pub fn check(pairs: &[Pair], rules: &FieldRules, unchecked: &[String]) -> Check {
    let left_out = [&unscored(rules), unchecked].concat();
    let fields = |nodes: &mut dyn Iterator<Item = &Node>| {
        let mut names = BTreeSet::new();
        let members = nodes.flat_map(|node| node.members());
        for member in members.filter(|member| !member.node.is_blank()) {
            names.insert(member.key.as_str());
        }
        let names = names.into_iter().filter(|name| !dotted::is_within_any(name, &left_out));
        BTreeSet::from_iter(names.map(str::to_owned))
    };
    let logged = fields(&mut pairs.iter().map(|pair| pair.1));
    let own = fields(&mut pairs.iter().map(|pair| pair.2));
    // A copy on the Hub often has `best_answer` for `Best Answer`.
    let plain = |name: &str| name.to_lowercase().replace([' ', '-'], "_");
    let own_name = |name: &String| {
        let is_alike = |it: &&String| !logged.contains(*it) && plain(it) == plain(name);
        own.get(name).or_else(|| own.iter().find(is_alike))
    };
    let shared = Vec::from_iter(logged.iter().filter_map(|name| Some((name, own_name(name)?))));
    let fault = |&(row, document, case): &Pair| {
        let mut shared = shared.iter();
        let differing = shared.find(|(a, b)| !agree(document.get(a), case.get(b), b, &left_out));
        differing.map(|(name, _)| (row, Some(name.to_string())))
    };
    let checked = BTreeSet::from_iter(shared.iter().map(|(_, name)| name.to_string()));
    // A row's split and subset often come from its file's path.
    let may_be_of_path = |name: &&String| [SPLIT_FIELD, SUBSET_FIELD].contains(&name.as_str());
    let unlogged = own.difference(&checked).filter(|name| !may_be_of_path(name)).count();
    let unexplained = unlogged + logged.len() - shared.len();
    Check { faults: parallel::filter_map(pairs, fault), unexplained, checked }
}

/// Whether `logged` is what loading `own` may give. A loader fills in nulls and guesses at types.
fn agree(logged: Option<&Node>, own: Option<&Node>, path: &str, left_out: &[String]) -> bool {
    let [logged, own] = [logged, own].map(|node| node.filter(|node| !node.is_blank()));
    if dotted::is_within_any(path, left_out) || own.is_some_and(holds_binary) {
        return true;
    }
    let (Some(logged), Some(own)) = (logged, own) else { return logged.is_none() && own.is_none() };
    match (&logged.value, &own.value) {
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| agree(Some(a), Some(b), path, left_out))
        }
        (Value::Map(a), Value::Map(b)) => {
            let only_own = b.iter().filter(|member| logged.get(&member.key).is_none());
            let mut keys = a.iter().chain(only_own).map(|member| &member.key);
            keys.all(|key| agree(logged.get(key), own.get(key), &dotted::join(path, key), left_out))
        }
        (Value::Scalar(kind, a), Value::Scalar(_, b)) => a == b || is_retyped(*kind, a, b),
        _ => false,
    }
}

/// An image is logged as Python prints it, which says nothing of its bytes.
fn holds_binary(node: &Node) -> bool {
    let mut members = node.members().iter();
    Binary::of(node).or_else(|| members.find_map(|it| Binary::of(&it.node))).is_some()
}

fn is_retyped(kind: ScalarKind, logged: &str, own: &str) -> bool {
    match kind {
        ScalarKind::Bool => logged.eq_ignore_ascii_case(own),
        // Two integers are compared as such, since a float would drop their last digits.
        ScalarKind::Number => match (logged.parse::<i128>(), own.parse::<i128>()) {
            (Ok(a), Ok(b)) => a == b,
            _ => (logged.parse::<f64>().ok().zip(own.parse::<f64>().ok()))
                .is_some_and(|(a, b)| a == b || a == f64::from(b as f32)),
        },
        // An ISO date comes back as `2020-01-31 00:00:00`.
        _ => {
            let own = own.trim_end_matches('Z').replacen('T', " ", 1);
            let rest = logged.strip_prefix(&own).filter(|_| own.len() >= 10 && logged.len() == 19);
            rest.is_some_and(|rest| " 00:00:00".ends_with(rest))
        }
    }
}
