//! What every job that sends cases starts from.

use crate::injection::evidence::standing::Kept;
use crate::injection::provider::target::Target;
use crate::injection::schema::InjectionCase;
use crate::injection::{INJECTION, Injection};
use crate::project::{Outcome, Project, Snapshot};
use crate::{Error, Result};

/// The suite under test, as its working cases or a release, and the target to send it to.
pub struct Subject<'a> {
    project: &'a Project,
    release: Option<&'a str>,
    pub snapshot: Snapshot,
    /// Sorted by ID.
    pub cases: Vec<InjectionCase>,
    /// Its family is spelt as in the taxonomy.
    pub target: Target,
}

impl<'a> Subject<'a> {
    /// For `run` and `try`.
    pub fn load(project: &'a Project, release: Option<&'a str>, target: &str) -> Outcome<Self> {
        let help = "run records with your own harness; `run` is for suites of the kind `injection`";
        let refusal = Error::usage("a suite of records has no assertions to run", help);
        Self::load_or(project, release, target, refusal)
    }

    /// A suite of another kind gets the `refusal`.
    pub fn load_or(
        project: &'a Project,
        release: Option<&'a str>,
        target: &str,
        refusal: Error,
    ) -> Outcome<Self> {
        Outcome::of(|notices| {
            let snapshot = notices.take(project.snapshot(release))?;
            if snapshot.settings.fields.kind != INJECTION {
                return Err(refusal);
            }
            let mut target = Target::load(&project.runs_root()?, target)?;
            target.family = target.family_in(&Injection::of(&snapshot.kind).taxonomy)?;
            let cases = InjectionCase::from_cases(&snapshot.cases)?;
            Ok(Self { project, release, snapshot, cases, target })
        })
    }

    pub fn injection(&self) -> &Injection {
        Injection::of(&self.snapshot.kind)
    }

    /// The results that its releases hold. One that cannot be read may hold a breach, so is an error.
    pub(super) fn released(&self) -> Result<Vec<Kept>> {
        let located = self.project.locate(self.release)?;
        let releases = match self.snapshot.version {
            // The snapshot was read from these, and has warned of any that are left out.
            Some(_) => Outcome::of(|notices| located.workspace.vouched_releases(notices)).result?,
            None => located.workspace.releases()?,
        };
        Kept::in_releases(&releases, located.locked.as_ref())
    }
}
