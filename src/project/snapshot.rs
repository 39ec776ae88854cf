//! The cases that a job outside the core works on.

use super::workspace::Workspace;
use super::{Outcome, Project};
use crate::Result;
use crate::case::{self, Case, Labelled};
use crate::change::Ancestry;
use crate::suite::case_files::CaseFiles;
use crate::suite::{AnyKind, Config, ReleaseSettings, Suite};

/// A set of cases with the settings that they stand under: the working cases, or a release.
pub struct Snapshot {
    pub name: String,
    /// `None` for the working cases.
    pub version: Option<semver::Version>,
    pub settings: ReleaseSettings,
    pub kind: AnyKind,
    /// In the order of the source's rows, or without `sources` sorted by ID.
    pub cases: Vec<Case>,
    /// How many more the release has, whose lines are redacted.
    pub redacted: usize,
    pub files: CaseFiles,
}

impl Project {
    /// The digest that a release of the working cases would have, and their number.
    pub fn digest(&self) -> Result<(Labelled, usize)> {
        let cases = Suite::load(&*self.files()?)?.cases;
        let digest = (case::set_digest(&cases).labelled(), cases.len());
        // Freeing a million lines one by one takes a while.
        rayon::spawn(move || drop(cases));
        Ok(digest)
    }

    fn working_snapshot(&self) -> Result<Snapshot> {
        let Suite { config, kind, mut cases, files, order, .. } = Suite::load(&*self.files()?)?;
        if let Some(order) = order {
            let mut sorted = Vec::from_iter(cases.into_iter().map(Some));
            cases = order.into_iter().filter_map(|at| sorted[at as usize].take()).collect();
        }
        let Config { name, settings, .. } = config;
        Ok(Snapshot { name, version: None, settings, kind, cases, redacted: 0, files })
    }

    /// The cases of the release `name`, verified. Without a name: the working cases, or beside a
    /// lock its only release.
    pub(crate) fn snapshot(&self, name: Option<&str>) -> Outcome<Snapshot> {
        Outcome::of(|notices| {
            if name.is_none() && self.find_root().is_some() {
                return self.working_snapshot();
            }
            self.locate(name)?.read(&mut notices.clone(), |releases, release| {
                releases.require_usable(&release)?;
                release.redaction_notice().inspect(|text| notices.warn(text));
                Ok(Snapshot {
                    name: release.entry.manifest().name.clone(),
                    version: Some(release.version().semver().clone()),
                    settings: release.settings()?,
                    kind: release.kind()?,
                    cases: release.cases_in_order()?,
                    redacted: release.redacted(),
                    files: release.signed_case_files()?,
                })
            })
        })
    }

    /// The workspace and every known `supersedes` link, if the project is the suite `name`.
    pub(crate) fn ancestry_of(&self, name: &str) -> Result<Option<(Workspace, Ancestry)>> {
        let Some(root) = self.find_root() else { return Ok(None) };
        let here = self.workspace_in(&root)?;
        if Config::read(&*here.files)?.name != name {
            return Ok(None);
        }
        let ancestry = here.releases()?.working_side("", &Suite::load(&*here.files)?)?.ancestry;
        Ok(Some((here, ancestry)))
    }
}
