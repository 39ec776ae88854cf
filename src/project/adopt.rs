//! Proposing a suite for data that lies where it is.

use std::path::{Path, PathBuf};

use super::init::require_room;
use super::{InitOptions, Notices, Outcome, Project, lint};
use crate::git::Repo;
use crate::records::RECORDS;
use crate::suite::propose::{self, Given, ProposedSuite};
use crate::suite::{CONFIG_FILE, scaffold};
use crate::{Error, IoContext, Result, sorted_unique};

/// A suite that is set up around its data.
#[derive(Debug)]
pub struct Adopted {
    /// Its settings. They are written even if there are faults, which a setting may mend.
    pub proposal: ProposedSuite,
    /// The branch that it publishes on.
    pub branch: String,
    /// The files that were written.
    pub written: Vec<String>,
}

impl InitOptions {
    /// What a proposal for a suite in `dir` must not guess.
    pub(super) fn given(&self, dir: &Path) -> Given {
        Given {
            name: self.name.clone().unwrap_or_else(|| scaffold::name_for(dir)),
            id: self.id.clone(),
            id_from: self.id_from.clone(),
            identity: self.identity.clone(),
            grading: self.grading.clone(),
            annotations: self.annotations.clone(),
        }
    }

    pub(crate) fn names_fields(&self) -> bool {
        let lists = [&self.id, &self.id_from, &self.grading, &self.annotations];
        self.identity.is_some() || lists.iter().any(|names| !names.is_empty())
    }
}

impl Project {
    /// Guesses settings for the data at `paths`, which start at the project's folder, and reads its
    /// cases with them. It writes nothing. The notices say what may be wrong or is left out.
    pub fn propose(&self, paths: &[PathBuf], options: &InitOptions) -> Outcome<ProposedSuite> {
        Outcome::of(|notices| self.proposal(paths, options, notices))
    }

    /// As [`Self::init`], with the settings of [`Self::propose`].
    pub fn adopt(&self, paths: &[PathBuf], options: &InitOptions) -> Outcome<Adopted> {
        Outcome::of(|notices| {
            if self.dir.join(CONFIG_FILE).exists() {
                return Err(Error::usage(
                    "caselock.yaml is here already",
                    "edit its `sources`; before the first release, you may delete it and run this again",
                ));
            }
            require_room(&self.dir)?;
            let proposal = self.proposal(paths, options, notices)?;
            let branch = Repo::open_or_init(&self.dir)?.default_branch()?;
            let written = scaffold::write_with(&self.dir, proposal.config_text(&branch), vec![])?;
            Ok(Adopted { proposal, branch, written })
        })
    }

    fn proposal(
        &self,
        paths: &[PathBuf],
        options: &InitOptions,
        notices: &mut Notices,
    ) -> Result<ProposedSuite> {
        if options.starter || options.kind.as_ref().is_some_and(|kind| kind != RECORDS.name) {
            return Err(Error::usage(
                "only a suite of records reads its data where it lies",
                "leave out `--kind` and `--starter`; or leave out the paths, and use `caselock import`",
            ));
        }
        let paths = paths.iter().map(|path| self.inside(path));
        let paths = sorted_unique(paths.collect::<Result<Vec<_>>>()?);
        let workspace = self.workspace_in(&self.dir)?;
        let proposal = propose::propose(&*workspace.files, &paths, &options.given(&self.dir))?;
        proposal.doubts.iter().for_each(|doubt| notices.warn(doubt.clone()));
        lint::warn(&workspace, &proposal.suite, "", notices)?;
        Ok(proposal)
    }

    /// `path` as a pattern would have it: from the project's folder, with `/` between names.
    pub(super) fn inside(&self, path: &Path) -> Result<String> {
        let name = path.display();
        let whole = self.dir.join(path).canonicalize().doing(format_args!("read {name}"))?;
        let Ok(inside) = whole.strip_prefix(&self.dir) else {
            let cause = format!("{name} is outside this folder, or behind a link that leaves it");
            let help = "run this in a folder that holds the data, such as its repository's top";
            return Err(Error::usage(cause, help));
        };
        Ok(Vec::from_iter(inside.iter().map(|name| name.to_string_lossy())).join("/"))
    }
}
