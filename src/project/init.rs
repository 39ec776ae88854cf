//! Setting a suite up.

use std::path::Path;

use super::Project;
use crate::git::Repo;
use crate::records::RECORDS;
use crate::release::{SUITE_PARTS, check_layout};
use crate::source::Disk;
use crate::suite::{CONFIG_FILE, Config, ConfigFile, KindType, scaffold};
use crate::trust::LogLine;
use crate::{Error, KINDS, Result, suggest};

/// The settings of a new suite.
#[derive(Default)]
pub struct InitOptions {
    /// The kind's name. It is else `records` with `id` or `id_from`, and the default kind without.
    pub kind: Option<String>,
    /// The suite's name, which is else its folder's.
    pub name: Option<String>,
    /// The fields that are joined to give a record's ID. They need `identity`.
    pub id: Vec<String>,
    /// The fields to make IDs from, for records that have none.
    pub id_from: Vec<String>,
    /// The fields that must not change under one ID.
    pub identity: Option<Vec<String>>,
    /// The fields that the model never sees.
    pub grading: Vec<String>,
    /// The fields that no score depends on.
    pub annotations: Vec<String>,
    /// Start with the kind's example cases.
    pub starter: bool,
}

/// A suite that is set up.
#[derive(Debug)]
pub struct Initialized {
    /// What it was given, unless it had its `caselock.yaml` already.
    pub(crate) settings: Option<ConfigFile>,
    /// The files that were written.
    pub written: Vec<String>,
}

impl Project {
    /// Sets up a suite in the project's folder, and a repository if there is none. It overwrites
    /// nothing. The hooks are a step of their own: [`Self::install_hooks`].
    pub fn init(&self, options: &InitOptions) -> Result<Initialized> {
        let root = &*self.dir;
        let mut settings = options.settings(root)?;
        let wanted = options.settings(root)?.into_config().map_err(|finding| {
            Error::usage(finding.cause, "`caselock init --help` lists the flags that set this")
        })?;
        let is_new = !root.join(CONFIG_FILE).exists();
        if is_new {
            require_room(root)?;
        } else {
            let config = Config::read(&Disk::new(root))?;
            let asks_for_fields =
                options.kind.is_some() || options.starter || wanted.settings.fields.kind == RECORDS;
            if (asks_for_fields && wanted.settings.fields != config.settings.fields)
                || options.name.as_ref().is_some_and(|name| *name != config.name)
            {
                return Err(Error::usage(
                    "caselock.yaml is here already, with other settings",
                    "edit that file; before the first release, you may delete it and run this again",
                ));
            }
        }

        let repo = Repo::open_or_init(root)?;
        settings.branch = repo.default_branch()?;
        let written = if is_new || options.starter {
            scaffold::write(root, &settings, options.starter)?
        } else {
            Vec::new()
        };
        Ok(Initialized { settings: is_new.then_some(settings), written })
    }
}

impl InitOptions {
    fn settings(&self, root: &Path) -> Result<ConfigFile> {
        let kind = match &self.kind {
            Some(name) => KINDS.into_iter().find(|kind| kind.name == name).ok_or_else(|| {
                let help = suggest(name, KINDS.map(|kind| kind.name));
                Error::usage(format!("there is no kind `{name}`"), help)
            })?,
            None if !self.id.is_empty() || !self.id_from.is_empty() => RECORDS,
            None => KindType::default(),
        };
        Ok(ConfigFile {
            name: self.name.clone().unwrap_or_else(|| scaffold::name_for(root)),
            kind,
            branch: "main".to_owned(),
            id: self.id.clone(),
            id_from: self.id_from.clone(),
            identity: self.identity.clone(),
            grading: self.grading.clone(),
            annotations: self.annotations.clone(),
            ..ConfigFile::default()
        })
    }
}

/// Refuses a folder that cannot hold a new suite.
pub(super) fn require_room(root: &Path) -> Result<()> {
    refuse_nesting(root)?;
    let disk = Disk::new(root);
    let cause = "there is a `releases` here that is not caselock's";
    check_layout(&disk, &LogLine::read_all(&disk)?)
        .map_err(|_| Error::usage(cause, "set the suite up in a folder of its own"))
}

/// The outer suite would read the new one's files as its own.
fn refuse_nesting(root: &Path) -> Result<()> {
    for folder in root.ancestors() {
        if let Some(part) = SUITE_PARTS.iter().find(|part| folder.ends_with(part))
            && let Some(suite) = folder.parent().filter(|suite| suite.join(CONFIG_FILE).exists())
        {
            return Err(Error::usage(
                format!("this is inside `{part}/` of the suite in {}", suite.display()),
                "run `caselock init` in that folder, or set a new suite up outside it",
            ));
        }
    }
    Ok(())
}
