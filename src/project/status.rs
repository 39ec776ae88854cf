//! What changed since the last release, and what to do next.

use serde::Serialize;

use super::uncommitted::{named_parts, of_sources};
use super::workspace::Workspace;
use super::{Outcome, Project, lint};
use crate::change::matching::{self, Move, Proposal};
use crate::change::{Diff, Version};
use crate::release::{Releases, Review, tags};
use crate::suite::Suite;
use crate::trust::{RELEASES_DIR, VerifiedEntry};
use crate::{Finding, Result, list};

/// The working cases against the latest published release.
#[derive(Debug, Serialize)]
pub struct Status {
    /// The suite's name.
    pub name: String,
    /// How many working cases there are.
    pub cases: usize,
    /// The release that they are compared with.
    pub base: Option<Version>,
    /// The smallest version that a release could have now.
    pub next_version: Option<Version>,
    /// The folders of the entries that are not published yet.
    pub drafts: Vec<String>,
    /// What differs from the base.
    #[serde(flatten)]
    pub diff: Diff,
    /// Content that stands unchanged under a new ID.
    pub moved: Vec<Move>,
    /// Added and retired cases that look alike.
    pub proposed_links: Vec<Proposal>,
    /// A command or a sentence.
    pub next_step: String,
    /// What stands in the way of any release.
    #[serde(skip)]
    pub obstacles: Vec<Finding>,
    #[serde(skip)]
    pub(crate) has_made_ids: bool,
}

impl Project {
    /// Compares the working cases with the latest published release.
    pub fn status(&self) -> Outcome<Status> {
        Outcome::of(|notices| {
            let workspace = self.workspace()?;
            let (suite, releases) = (Suite::load(&*workspace.files)?, workspace.releases()?);
            let published = workspace.published(&releases)?;
            let review = Review::new(&published, &suite, releases.kind_for(&suite)?)?;
            let Review { diff, old, new, .. } = &review;
            let moved = matching::moves_to_link(diff, old, new)?;
            let drafts = &releases.log.entries()[published.log.entries().len()..];
            let next_step = next_step(&workspace, &review, &releases, drafts, &moved)?;
            lint::warn(&workspace, &suite, "", notices)?;
            Ok(Status {
                name: suite.config.name.clone(),
                cases: suite.cases.len(),
                next_version: review.version(None).ok().filter(|_| review.obstacles.is_empty()),
                drafts: drafts.iter().map(|draft| draft.line().dir.clone()).collect(),
                proposed_links: matching::look_alikes(diff, old, new, &moved)?,
                base: review.base,
                diff: review.diff,
                moved,
                next_step,
                obstacles: review.obstacles,
                has_made_ids: !suite.config.settings.fields.id_from.is_empty(),
            })
        })
    }
}

fn next_step(
    workspace: &Workspace,
    review: &Review,
    releases: &Releases,
    drafts: &[VerifiedEntry],
    moved: &[Move],
) -> Result<String> {
    let (config, repo) = (&review.suite.config, workspace.repo.as_deref());
    let last = releases.all().next_back();
    let draft_release =
        last.filter(|last| drafts.iter().any(|draft| draft.digest() == last.entry.digest()));
    let is_stale =
        |side| Result::<bool>::Ok(Diff::between(&side, &review.new)?.required_bump.is_some());
    let has_changes = review.version(None).is_ok();
    let mut uncommitted = Vec::new();
    if let Some(repo) = repo {
        uncommitted = repo.uncommitted(named_parts(config))?;
        uncommitted.extend(of_sources(repo, config, Some(&review.suite.coverage))?);
    }
    let may_publish = repo.map_or(Ok(true), |repo| repo.may_publish_on(&config.branch))?;
    let tag = if may_publish { "caselock tag" } else { "caselock tag --no-tag" };
    let lost = matching::lost_amendments(&review.diff, &review.old);
    Ok(if !review.obstacles.is_empty() {
        "mend what `caselock check` finds".to_owned()
    } else if review.suite.cases.is_empty() && config.sources.is_empty() {
        "put cases in `cases/`".to_owned()
    } else if let Some(ids) = list(lost.keys()).filter(|_| drafts.is_empty()) {
        let base = &review.old.label;
        format!(
            "restore the amendment of {ids} from the lineage.yaml of {base}, or the ID is retired"
        )
    } else if drafts.is_empty() && moved.iter().any(|found| found.link().is_some()) {
        "run `caselock link --moved`, or the release will retire those cases".to_owned()
    } else if uncommitted.iter().any(|path| path.starts_with(RELEASES_DIR)) {
        "`releases/` is not as it was committed: run `caselock check`".to_owned()
    } else if !uncommitted.is_empty() && has_changes && drafts.is_empty() {
        format!("commit the changes, then run `{tag}`")
    } else if !uncommitted.is_empty() {
        "commit the changes".to_owned()
    } else if draft_release.map_or(Ok(false), |draft| is_stale(draft.side()?))? {
        "the draft is behind the cases: run `caselock tag --redo --no-tag`".to_owned()
    } else if drafts.last().is_some_and(|draft| draft.lacking() > 0) {
        "have another signer run `caselock sign`".to_owned()
    } else if !drafts.is_empty() {
        format!("merge this branch into `{}`", config.branch)
    } else if let Some((repo, last)) = repo.zip(last)
        && repo.find_ref(&tags::full_name(&last.entry.manifest().name, last.version()))?.is_none()
    {
        format!("{0} has no git tag here: fetch it, or run `caselock tag {0}`", last.version())
    } else if has_changes {
        tag.to_owned()
    } else {
        "there is nothing to release".to_owned()
    })
}
