//! The evidence that `tag` releases and `sign` vouches for.

use std::path::{Path, PathBuf};

use crate::case::Case;
use crate::finding::unless_broken;
use crate::injection::Injection;
use crate::injection::evidence::rules::EVIDENCE_ALTERED;
use crate::injection::evidence::standing::{Kept, Standing};
use crate::injection::evidence::{self, Evidence, ModelChange, carry_forward, changes, summary};
use crate::injection::run::{Run, Store};
use crate::injection::schema::InjectionCase;
use crate::project::{Committed, Results};
use crate::release::writer::LogWriter;
use crate::release::{Release, Releases};
use crate::suite::{AnyKind, Suite};
use crate::{Result, StoredFormat, require_none};

/// The evidence of the run files that were given.
struct Given(Vec<Evidence>);

pub fn read_runs(runs: &[PathBuf]) -> Result<Box<dyn Results>> {
    Ok(Box::new(Given(runs.iter().map(|path| Run::read(path)?.evidence()).collect::<Result<_>>()?)))
}

impl Results for Given {
    /// The evidence of the next release: what is given, what a replaced draft brought, and what is carried.
    /// With it comes a sentence for each model that loses some.
    fn for_release(
        &self,
        root: &Path,
        writer: &LogWriter,
        suite: &Suite,
    ) -> Result<(AnyKind, Vec<String>)> {
        let (history, mut dropped) = (writer.releases(), Vec::new());
        let (mut draft, mut in_draft) = (None, Vec::new());
        if let Some(replaced) = writer.replaced() {
            // A redo is how a draft with invalid evidence is mended.
            draft = unless_broken(evidence::read(&replaced))?;
            if draft.is_none() {
                dropped
                    .push("this release drops the draft's evidence, which is invalid".to_owned());
            }
            for evidence in draft.iter().flatten() {
                in_draft.push(Kept::in_draft(&replaced, evidence.clone())?);
            }
        }
        let last = last_evidence(&history)?;
        let drafted = runs_in_draft(suite, &last, draft.clone().unwrap_or_default())?;
        let is_given = |old: &Evidence| self.0.iter().any(|run| run.model == old.model);
        let mut fresh = Vec::new();
        for old in drafted.into_iter().filter(|old| !is_given(old)) {
            if evidence::counts_lost_benign_cases(suite, &old) {
                dropped.push(format!(
                    "this release drops the draft's run on `{}`, which had more benign cases than \
                     the suite has now",
                    old.model
                ));
            } else {
                fresh.push(old);
            }
        }
        fresh.extend_from_slice(&self.0);
        let carried = carry_forward(suite, last.clone(), &[])?;
        let carried = carried.iter().filter(|old| fresh.iter().all(|run| run.model != old.model));
        let next = fresh.iter().chain(carried).collect();
        require_breaches(root, &history, in_draft, suite, &suite.cases, next)?;
        let evidence = carry_forward(suite, last.clone(), &fresh)?;

        let before = draft.unwrap_or(last);
        dropped.extend(summary::dropped(&changes(&before, &evidence)));
        Ok((Injection::with_evidence(suite, evidence), dropped))
    }

    /// Refuses a `draft` that does not hold each of the runs that are given, or whose evidence lacks a
    /// breach that this checkout has seen.
    fn check_draft(&self, root: &Path, writer: &LogWriter, draft: &Release) -> Result<()> {
        let (history, held) =
            (writer.releases().first(draft.entry.manifest().seq - 1), evidence::read(draft)?);
        let mut given = self.0.iter().cloned().map(|run| Evidence { suite: None, ..run });
        if let Some(run) = given.find(|run| !held.contains(run)) {
            let cause = format!("the draft's evidence for `{}` is not that of this run", run.model);
            let help = "ask its author for the run file, or replace it with `caselock tag --redo`";
            return Err(EVIDENCE_ALTERED.finding(cause, help).into());
        }
        if held.is_empty() {
            return Ok(());
        }
        let suite = Suite::load(&writer.files)?;
        require_breaches(root, &history, Vec::new(), &suite, &draft.cases()?, held.iter().collect())
    }
}

/// What a signed draft changes in the evidence before it.
pub fn changed_by(signed: &Committed) -> Vec<ModelChange> {
    let Some((before, now)) = &signed.kinds else { return Vec::new() };
    let before = before.as_ref().map_or(&[][..], |before| &Injection::of(before).evidence);
    changes(before, &Injection::of(now).evidence)
}

/// The evidence that the next release starts from.
fn last_evidence(history: &Releases) -> Result<Vec<Evidence>> {
    history.last_not_yanked().map_or(Ok(Vec::new()), |release| evidence::read(&release))
}

/// What still holds of the runs that a draft brought, for the release that takes its place.
fn runs_in_draft(
    suite: &Suite,
    last: &[Evidence],
    mut draft: Vec<Evidence>,
) -> Result<Vec<Evidence>> {
    draft.retain(|new| new.format == suite.format && last.iter().all(|old| old.run != new.run));
    carry_forward(suite, draft, &[])
}

/// Refuses `evidence` of `cases` that lacks a failure in `root`, `history` or a replaced draft.
fn require_breaches(
    root: &Path,
    history: &Releases,
    in_draft: Vec<Kept>,
    suite: &Suite,
    cases: &[Case],
    mut evidence: Vec<&Evidence>,
) -> Result<()> {
    // That of format 1 was signed under no such rule, and opens no gate.
    evidence.retain(|one| one.format > StoredFormat::V1);
    if evidence.is_empty() {
        return Ok(());
    }
    let mut kept = Store::breaches(root, &suite.config.name)?;
    kept.extend(Kept::in_releases(history, None)?);
    kept.extend(in_draft);
    let cases = InjectionCase::from_cases(cases)?;
    let settings = &Injection::of(&suite.kind).settings;
    require_none(evidence.into_iter().flat_map(|one| {
        let standing = Standing::against(one, &cases, &kept, settings);
        Standing::findings(standing.iter().map(|it| (it.id, it.place)), &one.model)
    }))
}
