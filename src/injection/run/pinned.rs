//! Whether a target serves what a release's evidence shows to pass.

use super::Proof;
use crate::change::Version;
use crate::injection::evidence::standing::Kept;
use crate::injection::provider::target::Target;
use crate::injection::trial::harness::pin;
use crate::project::{Outcome, Project};

pub struct Pinned {
    pub target: String,
    pub model: String,
    /// This and `evidence` are `None` where only the model's name was checked.
    pub release: Option<Version>,
    pub evidence: Option<Proof>,
}

impl Pinned {
    /// `release` is else the latest, if there is one.
    pub fn check(
        project: &Project,
        target: &str,
        release: Option<&str>,
        model_only: bool,
    ) -> Outcome<Self> {
        Outcome::of(|notices| {
            let target = Target::load(&project.runs_root()?, target)?;
            if model_only {
                let model = pin(&target)?.model;
                return Ok(Self { target: target.name, model, release: None, evidence: None });
            }
            let located = project.locate(release)?;
            let releases = located.workspace.releases()?;
            let published = located.workspace.published(&releases)?;
            // A yank or a pre-release must not leave the gate open, as a suite without a release does.
            let release = located.release(&releases, notices)?.or_else(|| published.latest());
            let release = release.or_else(|| published.all().next_back());
            release.iter().try_for_each(|release| releases.require_usable(release))?;

            let served = pin(&target)?;
            let prove = |release| {
                let released = Kept::in_releases(&releases, located.locked.as_ref())?;
                Proof::require(released, &release, &target, &served)
            };
            let evidence = release.map(prove).transpose()?;
            let release = release.map(|it| it.version().clone());
            Ok(Self { target: target.name, model: served.model, release, evidence })
        })
    }
}
