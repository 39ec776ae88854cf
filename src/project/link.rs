//! Recording that working cases supersede published ones.

use super::Project;
use crate::case::{self, CaseId};
use crate::change::matching::{self, Move};
use crate::change::{Diff, Side};
use crate::release::{Releases, Review};
use crate::suite::{Changes, LINEAGE_FILE, Lineage, Link, Suite};
use crate::{Error, Finding, Place, Result, require_none, sorted_unique};

/// Which links to record.
pub enum Links {
    /// From a working case to the published ones that it takes the place of.
    Between(CaseId, Vec<CaseId>),
    /// One for each case whose content moved to a new ID since the last release.
    Moved,
    /// As `Moved`, and one for each pair that [`Project::status`] says look alike.
    Proposed,
}

/// What was recorded in `lineage.yaml`.
#[derive(Debug)]
pub struct Linked {
    /// Each working case, with a published one that it supersedes.
    pub links: Vec<(CaseId, CaseId)>,
    /// Moves that were left unlinked, since several cases have one content.
    pub ambiguous: Vec<Move>,
}

impl Project {
    /// Records links in `lineage.yaml`.
    pub fn link(&self, wanted: &Links) -> Result<Linked> {
        let (update, workspace) = (self.update()?, self.workspace()?);
        let (suite, releases) =
            (Suite::load(&*workspace.files)?, workspace.published(&workspace.releases()?)?);
        let (links, ambiguous) = match wanted {
            Links::Between(new, olds) => (checked(new, olds, &suite, &releases)?, Vec::new()),
            Links::Moved | Links::Proposed => {
                let moves = moves(&suite, &releases)?;
                let mut links: Vec<_> = moves.iter().filter_map(Move::link).collect();
                if matches!(wanted, Links::Proposed) {
                    links.extend(proposals(&suite, &releases)?);
                }
                (links, moves.into_iter().filter(|found| found.link().is_none()).collect())
            }
        };
        if !links.is_empty() {
            let text = Lineage::with_links(&Lineage::text(&*workspace.files)?, &links)?;
            let mut changes = Changes::new(&*workspace.files);
            changes.write(LINEAGE_FILE, text);
            changes.save(update)?;
        }
        Ok(Linked { links, ambiguous })
    }
}

/// The links from `new` to `olds`, if the rules allow them.
fn checked(
    new: &CaseId,
    olds: &[CaseId],
    suite: &Suite,
    releases: &Releases,
) -> Result<Vec<(CaseId, CaseId)>> {
    let is_working = |id| case::find(&suite.cases, id).is_some();
    if !is_working(new) && olds.iter().all(is_working) {
        return Err(Error::usage(
            format!("no working case has the ID `{new}`"),
            "name the working case first, and then the published one that it replaces",
        ));
    }
    let place = Place { file: LINEAGE_FILE.into(), line: 1 };
    let link = |old: &CaseId| Link { new: new.clone(), old: old.clone(), place: place.clone() };
    let lineage = Lineage { links: olds.iter().map(link).collect(), ..Lineage::default() };
    let faults = releases.index()?.check_links(&suite.cases, &lineage);
    // The links are in no file yet.
    require_none(faults.into_iter().map(|it| Finding { file: None, line: None, ..it }))?;
    Ok(lineage.links.into_iter().map(|link| (link.new, link.old)).collect())
}

/// The moves since the last release, and since the base, which is the one that `status` shows.
/// They differ after a pre-release or a yank.
fn moves(suite: &Suite, releases: &Releases) -> Result<Vec<Move>> {
    let Some(last) = releases.all().next_back() else { return Ok(Vec::new()) };
    let base = releases.latest().filter(|base| base.version() != last.version());
    let last = last.side()?;
    let new = Side::working("", suite, last.ancestry.clone(), suite.kind.clone());
    let since = |old: &Side| matching::moves_to_link(&Diff::between(old, &new)?, old, &new);
    let moves = since(&last)?;
    let Some(base) = base else { return Ok(moves) };
    Ok(sorted_unique(moves.into_iter().chain(since(&base.side()?)?)))
}

/// The pairs that `status` proposes.
fn proposals(suite: &Suite, releases: &Releases) -> Result<Vec<(CaseId, CaseId)>> {
    let Review { diff, old, new, .. } = Review::new(releases, suite, suite.kind.clone())?;
    let pairs = matching::look_alikes(&diff, &old, &new, &matching::moves(&diff, &old, &new)?)?;
    Ok(pairs.into_iter().map(|pair| (pair.new, pair.old)).collect())
}
