//! Comparing two files or folders that no suite or repository holds, such as two mirrors.

use std::path::Path;

use super::audit::read_config;
use super::data_copy::DataCopy;
use super::{Difference, InitOptions, Notices, Outcome, Project, ProposedSuite};
use crate::change::{Ancestry, Side};
use crate::source::Files;
use crate::suite::propose::{Given, propose};
use crate::suite::{CONFIG_FILE, Config, PastReader, Suite};
use crate::text::escape::shell;
use crate::{Error, Result};

impl Project {
    /// Compares two files or folders, which are opened as they are given. It writes nothing.
    ///
    /// The settings are those of the file `config`, or of a `caselock.yaml` in `new`. Else they are
    /// guessed, and `fields` takes the place of guesses.
    pub fn diff_paths(
        &self,
        [old, new]: [&Path; 2],
        config: Option<&Path>,
        fields: &InitOptions,
    ) -> Outcome<Difference> {
        self.with_path_sides([old, new], config, fields, Difference::between)
    }

    /// Hands `job` the sides that [`Self::diff_paths`] compares.
    pub(crate) fn with_path_sides<T>(
        &self,
        [old, new]: [&Path; 2],
        config: Option<&Path>,
        fields: &InitOptions,
        job: impl FnOnce(&Side, &Side) -> Result<T>,
    ) -> Outcome<T> {
        Outcome::of(|notices| {
            let (old, new) = (DataCopy::open(old)?, DataCopy::open(new)?);
            let has_own = new.only.is_none() && new.size(CONFIG_FILE)?.is_some();
            let config = match config {
                Some(file) => Some(read_config(file)?),
                None if has_own && !fields.names_fields() => {
                    Some(new.with_paths_shown(Config::read(&new))?)
                }
                None => None,
            };
            let (was, is) = match config {
                Some(config) => {
                    // Two files of one folder cannot both have the name that the settings give.
                    let mut load = |copy: &DataCopy| match copy.load(&config, &new) {
                        Err(Error::Unable(_)) if copy.only.is_some() => {
                            copy.load_like(&config, &new, notices)
                        }
                        loaded => loaded,
                    };
                    (load(&old)?, load(&new)?)
                }
                None => {
                    // A diff applies no ID rule, so a guessed identity could only refuse rows.
                    let mut given = fields.given(Path::new("data"));
                    given.identity.get_or_insert_default();
                    let is = new.guess(&given)?;
                    match old.guess_finer(&given, &new, &is.suite) {
                        Some((was, is_alike)) => {
                            new.warn_of_unread(is.uncovered.iter(), notices);
                            (old.tell(was, &given, notices), is_alike)
                        }
                        None => {
                            let is = new.tell(is, &given, notices);
                            (old.load_like(&is.config, &new, notices)?, is)
                        }
                    }
                }
            };
            job(&old.side(&was), &new.side(&is))
        })
    }
}

impl DataCopy {
    fn with_paths_shown<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.under(&self.prefix))
    }

    fn propose(&self, given: &Given) -> Result<ProposedSuite> {
        self.with_paths_shown(propose(self, &[self.only.clone().unwrap_or_default()], given))
    }

    /// Guessed settings under which all its cases are sound.
    fn guess(&self, given: &Given) -> Result<ProposedSuite> {
        let proposal = self.propose(given)?;
        if !proposal.faults.is_empty() {
            return self.with_paths_shown(Err(Error::Broken(proposal.faults)));
        }
        Ok(proposal)
    }

    /// Its own guess, and all the cases of `other` under that, if its IDs need more parts than those
    /// of `guessed`: it may have a whole split that `other` has lost.
    fn guess_finer(
        &self,
        given: &Given,
        other: &Self,
        guessed: &Suite,
    ) -> Option<(ProposedSuite, Suite)> {
        let own = self.only.is_none().then(|| self.guess(given).ok())??;
        let [ours, theirs] = [&own.suite, guessed].map(|it| it.config.settings.fields.id_fields());
        let is_finer = ours.len() > theirs.len() && theirs.iter().all(|it| ours.contains(it));
        let alike = is_finer.then(|| other.load(&own.suite.config, other).ok())??;
        (alike.cases.len() == guessed.cases.len()).then_some((own, alike))
    }

    /// Tells the user what was guessed, and what that leaves out.
    fn tell(&self, proposal: ProposedSuite, given: &Given, notices: &mut Notices) -> Suite {
        let fields = &proposal.suite.config.settings.fields;
        let id_flag = if fields.id_from.is_empty() { "--id" } else { "--id-from" };
        let guesses = [
            (id_flag, fields.id_fields(), given.id.is_empty() && given.id_from.is_empty()),
            ("--grading", &fields.grading, given.grading.is_empty()),
            ("--annotation", &fields.annotations, given.annotations.is_empty()),
        ];
        let guessed = guesses.into_iter().filter(|(.., is_guessed)| *is_guessed);
        let flags = guessed.flat_map(|(flag, names, _)| {
            names.iter().map(move |name| format!("{flag} {}", shell(name)))
        });
        let flags = Vec::from_iter(flags).join(" ");
        if !flags.is_empty() {
            notices.warn(format!("this was guessed, and a flag takes its place: `{flags}`"));
        }
        self.warn_of_unread(proposal.uncovered.iter(), notices);
        proposal.suite
    }

    fn warn_of_unread<'a>(&self, paths: impl Iterator<Item = &'a String>, notices: &mut Notices) {
        if let Some(names) = crate::list(paths) {
            notices.warn(format!("in {}, no case rests on {names}", self.label));
        }
    }

    /// A pattern may match in one copy alone. `today` is the copy that has the settings.
    fn load(&self, config: &Config, today: &Self) -> Result<Suite> {
        let suite = self.with_paths_shown(PastReader::new(config.clone(), today)?.load(self))?;
        if suite.cases.is_empty() {
            let cause = format!("the settings find no case in {}", self.label);
            return Err(Error::usage(cause, "a pattern starts at that folder, or at that file's"));
        }
        Ok(suite)
    }

    /// Its cases under the field rules of `other`. Its files may have other names or another
    /// format, so sources that are guessed for it are taken if they find more.
    fn load_like(&self, other: &Config, today: &Self, notices: &mut Notices) -> Result<Suite> {
        let fields = &other.settings.fields;
        let (name, id_from) = (other.name.clone(), fields.id_from.clone());
        let id = if id_from.is_empty() { fields.id_fields().to_vec() } else { Vec::new() };
        let mut files = Vec::new();
        let own = self.propose(&Given { name, id, id_from, ..Given::default() }).and_then(|own| {
            let Suite { config, coverage, .. } = own.suite;
            let used = coverage.files.iter().filter(|file| coverage.uses(&file.path));
            files.extend(used.map(|file| file.path.clone()).chain(own.uncovered));
            self.load(&Config { sources: config.sources, ..other.clone() }, today)
        });
        let suite = match (self.load(other, today), own) {
            (Ok(alike), Ok(own)) if own.cases.len() > alike.cases.len() => own,
            (Err(Error::Unable(_)), own) | (Err(_), own @ Ok(_)) => own?,
            (alike, _) => alike?,
        };
        if self.only.is_none() && suite.config.sources != other.sources {
            let patterns = suite.config.sources.iter().flat_map(|source| source.patterns());
            let patterns = crate::list(patterns.map(|it| &it.pattern)).unwrap_or_default();
            notices.warn(format!("{} has other files, and is read by {patterns}", self.label));
        }
        self.warn_of_unread(files.iter().filter(|path| !suite.coverage.uses(path)), notices);
        Ok(suite)
    }

    fn side<'a>(&'a self, suite: &'a Suite) -> Side<'a> {
        Side::working(&self.label, suite, Ancestry::default(), suite.kind.clone())
            .with_bytes(suite, self)
    }
}
