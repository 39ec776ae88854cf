//! What per-case results for one side are worth on another.
//!
//! `read` makes rows of the files, and `fit` finds each row's case on the old side. `actions` says
//! what the diff means for each case, `scores` does the sums, and `files` fills `--out`.

mod actions;
mod cases;
mod files;
mod fit;
mod options;
mod read;
pub mod rules;
mod scores;
mod selection;
pub mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

pub use cases::Order;
pub use options::{CarryOptions, ScoreRange};
pub use read::Results;

use self::actions::{CaseAction, CaseActions};
use self::cases::Cases;
use self::files::OutFiles;
use self::fit::Fit;
use self::scores::{Scores, mean, rank};
use self::version::{Candidate, require_fit};
use crate::case::CaseId;
use crate::change::{Diff, RedactedCounts, Side};
use crate::text::count;
use crate::{Error, Result, parallel};

/// What results for one side are worth on another. Each case of the new side is in one of `keep`,
/// `regrade` and `rerun`.
#[derive(Debug, Default, Serialize)]
pub struct Carried {
    /// What a report calls the old side.
    pub from: String,
    /// What a report calls the new side.
    pub to: String,
    /// How many cases of each side are redacted. Those of the new side count in none of its means.
    #[serde(skip_serializing_if = "RedactedCounts::are_zero")]
    pub redacted: RedactedCounts,
    /// The cases whose results hold, unchanged ones included.
    pub keep: Vec<CaseId>,
    /// The cases whose answers hold, and must be graded again.
    pub regrade: Vec<CaseId>,
    /// The cases that must be run, added ones included.
    pub rerun: Vec<CaseId>,
    /// The cases of the old side that left with no successor.
    pub dropped: Vec<CaseId>,
    /// The old ID of each case of `keep` and `regrade` that has a new one.
    pub renamed: BTreeMap<CaseId, CaseId>,
    /// One for each model, in the order given.
    pub results: Vec<CarriedResult>,
    /// With several results, the number of kept cases that all have a score for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranked_on: Option<usize>,
}

/// One model's mean scores. A case without a result counts in no mean.
#[derive(Debug, Serialize)]
pub struct CarriedResult {
    /// The model's, or else the file's or folder's.
    pub name: String,
    /// The columns or metrics that were read.
    pub metrics: BTreeSet<String>,
    /// The mean on the old side.
    pub old: Option<f64>,
    /// The mean on the kept cases.
    pub kept: Option<f64>,
    /// The least mean that the new side can give.
    pub low: f64,
    /// The greatest mean that the new side can give.
    pub high: f64,
    /// The cases of the old side that have no result, by their old IDs.
    pub missing: Vec<CaseId>,
    /// The cases' fields that a log holds, and that were compared with the old side's.
    pub checked: BTreeSet<String>,
    /// Its places, if there are several results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<Rank>,
    /// What [`CarryOptions::out`] holds for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out: Option<OutFolder>,
}

/// Places among results, from 1 for the highest score. Equal scores share a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Rank {
    /// On the kept cases that all results have a score for, if there are any.
    pub kept: Option<usize>,
    /// The best that it can have on the new side.
    pub best: usize,
    /// The worst that it can have on the new side.
    pub worst: usize,
}

/// Where a result's kept scores were written, and how to get the others.
#[derive(Debug, Serialize)]
pub struct OutFolder {
    /// Holds `kept.jsonl`. With the results of the other cases, it is a result for the new side.
    pub folder: PathBuf,
    /// How many cases those are.
    pub to_run: usize,
    /// Arguments with which the harness runs just those. Empty if there are none such.
    pub arguments: Vec<String>,
    /// The order in which it must load the cases, if those arguments select by position.
    pub order: Option<Order>,
}

/// Carries `all` from one side to another, and gives the files for [`CarryOptions::out`].
///
/// `others` says how they fit each other version. It is asked only if `old` leaves text unexplained.
pub fn carry(
    all: &[Results],
    [old, new]: [&Side; 2],
    diff: &Diff,
    options: &CarryOptions,
    others: impl FnOnce() -> Result<Vec<Candidate>>,
    mut warn: impl FnMut(String),
) -> Result<(Carried, Vec<(String, String)>)> {
    let (old, new) = (&Cases::new(old, options)?, &Cases::new(new, options)?);
    old.require_chosen(options)?;
    new.require_chosen(options)?;
    let (actions, fits) = parallel::join(
        || CaseActions::new(diff, old, new, options),
        || all.iter().map(|results| Fit::new(results, old, options)).collect::<Result<Vec<_>>>(),
    );
    let actions = actions?;
    if actions.cases.is_empty() {
        let cause = format!("{} has no case to count", new.side.label);
        return Err(Error::usage(cause, "check `--to`, `--split` and `--subset`"));
    }
    let fits = fits?;
    if fits.iter().any(|fit| fit.misfit.is_some() || fit.unexplained > 0) {
        let others = others()?;
        for (n, fit) in fits.iter().enumerate() {
            require_fit(all, n, fit, &old.side.label, &others)?;
        }
    }
    let both = [old.side, new.side];
    let sides = if old.side.label == new.side.label { &both[..1] } else { &both };
    for side in sides.iter().filter(|side| !side.redacted.is_empty()) {
        let (label, cases) = (&side.label, count(side.redacted.len(), "case"));
        warn(format!(
            "{label} has {cases} redacted, so a score on it may differ from earlier ones"
        ));
    }
    if actions.unlinked > 0 {
        let cases = count(actions.unlinked, "case");
        warn(format!("{cases} moved to a new ID with no link: `--moved` keeps their results"));
    }
    if let Some(change) = actions.voided_by {
        warn(format!("{change}, so no result is kept"));
    }
    let (mut carried, mut all_scores) = (Carried::lists(&actions, old, new), Vec::new());
    let mut out = options.out.as_deref().map(OutFiles::new);
    for (results, fit) in all.iter().zip(fits) {
        let scores = Scores::new(results, &fit, old)?;
        let add =
            |out: &mut OutFiles| out.add((results, &fit, &scores), [old, new], &actions, options);
        let [low, high] = scores.bounds(&actions, options.range);
        let missing = old.chosen().filter(|case| scores.of(*case).is_none());
        let result = CarriedResult {
            name: results.name.clone(),
            metrics: results.files.iter().map(|file| file.metric.clone()).collect(),
            old: mean(old.chosen().filter_map(|case| scores.of(case))),
            kept: mean(actions.cases.iter().filter_map(|(_, action)| scores.kept(*action))),
            low,
            high,
            missing: missing.map(|case| old.id(case).clone()).collect(),
            out: out.as_mut().map(add).transpose()?,
            checked: fit.checked,
            rank: None,
        };
        warnings(results, &result).for_each(|text| warn(format!("{}: {text}", result.name)));
        carried.results.push(result);
        all_scores.push(scores);
    }
    carried.ranked_on = (all.len() > 1).then(|| rank(&mut carried.results, &all_scores, &actions));
    Ok((carried, out.map_or(Vec::new(), |out| out.files)))
}

impl Carried {
    fn lists(actions: &CaseActions, old: &Cases, new: &Cases) -> Self {
        let (from, to) = (old.side.label.clone(), new.side.label.clone());
        let (redacted, dropped) = (RedactedCounts::of(old.side, new.side), actions.dropped.clone());
        let mut carried = Self { from, to, redacted, dropped, ..Self::default() };
        for &(case, action) in &actions.cases {
            let id = new.id(case);
            let (list, was) = match action {
                CaseAction::Keep(at) => (&mut carried.keep, old.id(at)),
                CaseAction::Regrade(at) => (&mut carried.regrade, old.id(at)),
                CaseAction::Rerun => (&mut carried.rerun, id),
            };
            list.push(id.clone());
            carried.renamed.extend((was != id).then(|| (id.clone(), was.clone())));
        }
        carried
    }
}

fn warnings(results: &Results, result: &CarriedResult) -> impl Iterator<Item = String> {
    let errors = |is_scored: bool| {
        let rows =
            results.rows().filter(|(_, row)| row.has_error && row.score.is_some() == is_scored);
        Some(rows.count()).filter(|rows| *rows > 0).map(|rows| count(rows, "row"))
    };
    let is_unselected = |out: &OutFolder| out.to_run > 0 && out.arguments.is_empty();
    [
        errors(true).map(|rows| format!("the score counts in {rows} with an error")),
        errors(false).map(|rows| format!("there is an error and no score in {rows}")),
        (results.has_log() && result.checked.is_empty())
            .then(|| "the log holds no field of the cases, so only its IDs were checked".to_owned()),
        (results.has_log() && result.out.as_ref().is_some_and(is_unselected)).then(|| {
            "the log does not show what the harness will call the cases to run, so give it their `.jsonl` files as its dataset".to_owned()
        }),
    ]
    .into_iter()
    .flatten()
}
