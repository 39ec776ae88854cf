//! Which version results are for, as far as their IDs and text tell.

use std::ops::Range;

use super::CarryOptions;
use super::actions::{CaseActions, Successor};
use super::cases::Cases;
use super::fit::Fit;
use super::read::Results;
use super::rules::RESULTS_MISFIT;
use crate::change::{Diff, Side};
use crate::{Error, Finding, Result, list};

/// How some results fit one version.
pub struct Candidate {
    pub version: String,
    /// One for each result.
    fits: Vec<Closeness>,
}

struct Closeness {
    misfit: Option<Finding>,
    unexplained: usize,
    /// Whether the result lacks a row for one of the cases.
    is_partial: bool,
}

impl Candidate {
    pub fn new(
        version: &str,
        side: &Side,
        all: &[Results],
        options: &CarryOptions,
    ) -> Result<Self> {
        let cases = Cases::new(side, options)?;
        let closeness = |results| {
            let fit = Fit::new(results, &cases, options)?;
            let mut has_row = vec![false; side.held.len()];
            fit.rows().flatten().for_each(|case| has_row[case] = true);
            let is_partial = cases.chosen().any(|case| !has_row[case]);
            Ok(Closeness { misfit: fit.misfit, unexplained: fit.unexplained, is_partial })
        };
        Ok(Self {
            version: version.to_owned(),
            fits: all.iter().map(closeness).collect::<Result<_>>()?,
        })
    }

    /// The lower, the better. `None` unless each of `results` fits.
    fn distance(&self, results: Range<usize>) -> Option<(usize, bool)> {
        self.fits[results].iter().try_fold((0, false), |(sum, is_partial), it| {
            it.misfit.is_none().then_some((sum + it.unexplained, is_partial || it.is_partial))
        })
    }
}

/// Those that `results` fit, and no other better.
fn best(candidates: &[Candidate], results: Range<usize>) -> Vec<&Candidate> {
    let distance = |candidate: &Candidate| candidate.distance(results.clone());
    let least = candidates.iter().filter_map(distance).min();
    candidates.iter().filter(|it| least.is_some() && distance(it) == least).collect()
}

fn versions<'a>(candidates: impl IntoIterator<Item = &'a Candidate>) -> String {
    list(candidates.into_iter().map(|candidate| &candidate.version)).unwrap_or_default()
}

/// Refuses the `n`th of `all` if it does not fit `old`, or if one of `others` explains more of its
/// text.
pub fn require_fit(
    all: &[Results],
    n: usize,
    fit: &Fit,
    old: &str,
    others: &[Candidate],
) -> Result<()> {
    let (results, mut better) = (&all[n], best(others, n..n + 1));
    better.retain(|other| fit.misfit.is_some() || other.fits[n].unexplained < fit.unexplained);
    let Some(newest) = better.first().map(|other| other.version.clone()) else {
        return fit.misfit.clone().map_or(Ok(()), |misfit| Err(misfit.into()));
    };
    let mut finding = fit.misfit.clone().unwrap_or_else(|| {
        let cause = format!("some of the logged text is not that of {old}");
        RESULTS_MISFIT.finding(cause, "").in_file(results.files[0].path.clone())
    });
    let what = if results.rows().any(|(_, row)| row.text.is_some()) { "results" } else { "IDs" };
    finding.cause += &format!("; the {what} fit {}", versions(better));
    finding.help = format!("if that is what was run, give `--from {newest}`");
    Err(finding.into())
}

/// The newest version that `all` fit. `candidates` are newest first. Where several fit, the choice
/// must make no difference to what `successors` gives for it.
pub fn infer(
    all: &[Results],
    candidates: &[Candidate],
    successors: impl Fn(&str) -> Result<Option<Successors>>,
) -> Result<String> {
    let best = best(candidates, 0..all.len());
    let Some((newest, others)) = best.split_first() else { return Err(no_fit(all, candidates)) };
    let first = others.first().map(|_| successors(&newest.version)).transpose()?;
    for other in others {
        if Some(successors(&other.version)?) != first {
            let both = versions([*other, newest]);
            let cause =
                format!("the results fit {both}, which differ in what the log does not hold");
            return Err(Error::usage(cause, "name the version that was run with `--from`"));
        }
    }
    Ok(newest.version.clone())
}

fn no_fit(all: &[Results], candidates: &[Candidate]) -> Error {
    let Some(newest) = candidates.first() else {
        let help = "name the git revision that was run with `--from`";
        return Error::usage("there is no release that the results could be for", help);
    };
    let fitting = |n: usize| candidates.iter().filter(move |it| it.fits[n].misfit.is_none());
    if let Some(n) = (0..all.len()).find(|n| fitting(*n).next().is_none()) {
        let mut finding = newest.fits[n].misfit.clone().expect("it fits none");
        finding.cause = format!("the results fit no version: {}", finding.cause);
        return finding.into();
    }
    let each = (0..all.len()).map(|n| format!("{} fits {}", all[n].name, versions(fitting(n))));
    let cause =
        format!("the results are of different versions: {}", Vec::from_iter(each).join("; "));
    RESULTS_MISFIT.finding(cause, "carry those of each version apart").into()
}

/// What becomes of each row of some results on the new side.
#[derive(PartialEq)]
pub struct Successors(Vec<Option<Successor>>);

impl Successors {
    pub fn new(all: &[Results], old: &Side, new: &Side, options: &CarryOptions) -> Result<Self> {
        let diff = Diff::between(old, new)?;
        let (old, new) = (Cases::new(old, options)?, Cases::new(new, options)?);
        let (successors, mut rows) =
            (CaseActions::new(&diff, &old, &new, options)?.successors(&old), Vec::new());
        for results in all {
            rows.extend(Fit::new(results, &old, options)?.rows().map(|case| successors[case?]));
        }
        Ok(Self(rows))
    }
}
