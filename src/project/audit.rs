//! Auditing a repository's past, with settings that need not be part of it.

use std::path::{Component, Path, PathBuf};

use super::{InitOptions, Outcome, Project, ProposedSuite};
use crate::git::Repo;
use crate::scores::audit::{Audit, RevisionChoice};
use crate::source::{self, Disk};
use crate::suite::propose::propose;
use crate::suite::{CONFIG_FILE, Config, PastReader, Suite};
use crate::{Error, Finding, Result};

/// What to audit, and under which settings.
///
/// Without `config`, `paths` or `fields`, they are those of the working `caselock.yaml`. Where there
/// is none, they are guessed for the whole of the project's folder.
#[derive(Default)]
pub struct AuditOptions {
    /// The revisions.
    pub selection: RevisionChoice,
    /// A file of settings, whose patterns start at the project's folder.
    pub config: Option<PathBuf>,
    /// Guess the settings for the data here, as the newest selected revision has it.
    pub paths: Vec<PathBuf>,
    /// What takes the place of those guesses.
    pub fields: InitOptions,
}

impl Project {
    /// Replays the repository's past. It writes nothing, and a finding does not make it fail.
    pub fn audit(&self, options: &AuditOptions) -> Outcome<Audit> {
        Outcome::of(|notices| {
            let AuditOptions { selection, config, paths, fields } = options;
            let is_guessed = !paths.is_empty() || fields.names_fields();
            let root = self.find_root().filter(|_| config.is_none() && !is_guessed);
            let dir = root.as_deref().unwrap_or(&self.dir);
            let repo = Repo::discover(dir)?.ok_or_else(|| {
                let help =
                    "run it in a clone, or compare two copies with `caselock diff --no-index`";
                Error::usage("there is no git repository here to audit", help)
            })?;
            if repo.is_shallow() {
                notices.warn(
                    "this clone is shallow: `git fetch --unshallow` brings the rest of its history",
                );
            }
            let audit =
                |config| Audit::of(&repo, PastReader::new(config, &Disk::new(dir))?, selection);
            match (config, &root) {
                (Some(file), _) => audit(read_config(file)?),
                (None, Some(root)) => audit(Config::read(&Disk::new(root))?),
                (None, None) => {
                    let ProposedSuite { settings, suite: Suite { config, .. }, doubts, .. } =
                        self.guess(&repo, options)?;
                    Ok(Audit { proposed_settings: Some(settings), doubts, ..audit(config)? })
                }
            }
        })
    }

    fn guess(&self, repo: &Repo, options: &AuditOptions) -> Result<ProposedSuite> {
        let paths = options.paths.iter().map(|path| self.in_tree(path));
        let mut paths = paths.collect::<Result<Vec<_>>>()?;
        paths.extend(paths.is_empty().then(String::new));
        let files = repo.files_at(options.selection.tip(repo)?)?;
        propose(&files, &paths, &options.fields.given(&self.dir))
    }

    /// `path` from the project's folder, with `/` between names. It need not be on disk.
    fn in_tree(&self, path: &Path) -> Result<String> {
        let name = |part: Component| match part {
            Component::Normal(name) => Some(name.to_string_lossy().into_owned()),
            _ => None,
        };
        let names = path.components().filter(|part| *part != Component::CurDir).map(name);
        names.collect::<Option<Vec<_>>>().map_or_else(|| self.inside(path), |it| Ok(it.join("/")))
    }
}

/// Settings from a file of any name.
pub(super) fn read_config(file: &Path) -> Result<Config> {
    let name = file.display().to_string();
    let text = source::settings_text(&name, source::open(file, &name)?)?;
    let rename = |finding: Finding| match finding.file.as_deref() {
        Some(CONFIG_FILE) => Finding { file: Some(name.as_str().into()), ..finding },
        _ => finding,
    };
    Config::parse(text).map_err(|error| error.map(rename))
}
