//! A release's rows by subset and split, under names that the Hub takes.
//!
//! If no case names one, the subset is `default` and the split is `test`. In a name that the Hub
//! would refuse, `_` replaces the offending characters. The rows keep their own values.

use std::collections::{BTreeMap, HashMap, HashSet};

use regex::Regex;

use crate::case::{Case, fold};
use crate::sorted_unique;
use crate::suite::splits::{SPLIT_FIELD, SUBSET_FIELD, name_in};
use crate::text::regex;

/// The subset or split of the rows that name none, while others do. They must not pass for `test`.
const UNNAMED: &str = "unspecified";
/// A name also names a file, so it is cut after this many bytes.
const LONGEST: usize = 100;

/// What the Hub calls a configuration.
pub(super) struct Subset<'a> {
    pub name: Name,
    pub splits: Vec<(Name, Vec<&'a Case>)>,
}

#[derive(Clone)]
pub(super) struct Name {
    pub on_hub: String,
    /// As the rows have it.
    pub given: Option<String>,
}

impl Subset<'_> {
    pub fn path(&self, split: &Name) -> String {
        format!("data/{}/{}.jsonl", self.name.on_hub, split.on_hub)
    }
}

/// Whether any case names a subset or a split.
pub(super) fn are_named(cases: &[Case]) -> bool {
    let fields = [SUBSET_FIELD, SPLIT_FIELD];
    cases.iter().any(|case| fields.iter().any(|field| name_in(&case.line, field).is_some()))
}

/// Sorted by name. Within a split, `cases` keep their order.
pub(super) fn subsets(cases: &[Case]) -> Vec<Subset<'_>> {
    // `datasets` refuses a split unless it matches `\w+(\.\w+)*`, and takes `all` for every split.
    let unfit_split = regex(r"[^\p{L}\p{N}_.]|^\.|\.$|\.\.+");
    let unfit_subset = regex(r"[^\p{L}\p{N}_.-]|^\.|\.$");
    let mut rows = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for case in cases {
        let [subset, split] = [SUBSET_FIELD, SPLIT_FIELD].map(|field| name_in(&case.line, field));
        rows.entry(subset).or_default().entry(split).or_default().push(case);
    }
    let subsets = names(rows.keys(), "default", &unfit_subset, &[]);
    let splits = names(rows.values().flat_map(BTreeMap::keys), "test", &unfit_split, &["all"]);
    let subset = |(subset, rows): (_, BTreeMap<_, _>)| Subset {
        name: subsets[&subset].clone(),
        splits: rows.into_iter().map(|(split, cases)| (splits[&split].clone(), cases)).collect(),
    };
    rows.into_iter().map(subset).collect()
}

/// A name of its own for each, even on a disk that ignores letter case. One that is fit stays.
fn names<'a>(
    given: impl Iterator<Item = &'a Option<String>>,
    if_none_has_one: &str,
    unfit: &Regex,
    reserved: &[&str],
) -> HashMap<Option<String>, Name> {
    let mut given = sorted_unique(given);
    let unnamed = if given.len() == 1 { if_none_has_one } else { UNNAMED };
    let fit = |name: &Option<String>| {
        let name = name.as_deref().unwrap_or(unnamed);
        unfit.replace_all(&name[..name.floor_char_boundary(LONGEST)], "_").into_owned()
    };
    given.sort_by_cached_key(|name| Some(fit(name)) != **name);
    let mut taken = HashSet::<String>::from_iter(reserved.iter().map(|name| name.to_string()));
    let own_name = |given: &Option<String>| {
        let start = fit(given);
        let mut tries = std::iter::once(start.clone()).chain((2..).map(|n| format!("{start}_{n}")));
        let on_hub = tries.find(|name| taken.insert(fold(name).to_string())).unwrap_or_default();
        (given.clone(), Name { on_hub, given: given.clone() })
    };
    given.into_iter().map(own_name).collect()
}
