//! `port` from start to end: the search for wordings, the edits, and the verdict.

use std::path::PathBuf;

use super::reword::Search;
use super::{Fate, Ported, plan};
use crate::case::CaseId;
use crate::injection::rules::NOT_EDITABLE;
use crate::injection::run::{Run, Store};
use crate::project::Project;
use crate::suite::Suite;
use crate::{Error, Result, require_none};

pub struct Options {
    pub run: PathBuf,
    /// IDs and categories. Without any, every dead attack case is ported.
    pub only: Vec<String>,
    /// The target that proposes rewordings, up to `budget` for each case.
    pub with: Option<String>,
    pub budget: u32,
    pub dry_run: bool,
}

pub enum PortOutcome {
    /// What a search would take.
    Estimate {
        cases: usize,
        most_proposals: usize,
    },
    Port(Box<Port>),
}

pub struct Port {
    pub run: Run,
    /// Whether `run` is its target's latest.
    pub is_latest: bool,
    pub cases: Vec<Ported>,
    /// Why the search stopped early.
    halted: Option<Error>,
}

/// `announce` gets each case's ID when its rewording starts.
pub fn run(
    project: &Project,
    options: &Options,
    announce: &dyn Fn(&CaseId),
) -> Result<PortOutcome> {
    let Options { run: path, only, with, budget, dry_run } = options;
    let (run, root, mut rewordings) = (Run::read(path)?, project.root()?, None);
    if let Some(with) = with {
        let suite = Suite::load(&*project.files()?)?;
        let search = Search::new(&run, only, &suite, &root, with, *budget)?;
        if *dry_run {
            let cases = search.cases();
            return Ok(PortOutcome::Estimate { cases, most_proposals: cases * *budget as usize });
        }
        rewordings = Some(search.execute(announce)?);
    }
    // The suite is locked only now, as the search may take long.
    let (update, files) = (project.update()?, project.files()?);
    let (cases, changes) = plan(&run, only, rewordings.as_ref(), &*files)?;
    if !dry_run {
        changes.save(update)?;
    }
    let latest = Store::new(&root, &run.target).latest().and_then(|it| it.canonicalize().ok());
    let (is_latest, halted) =
        (latest == path.canonicalize().ok(), rewordings.and_then(|it| it.halted));
    Ok(PortOutcome::Port(Port { run, is_latest, cases, halted }.into()))
}

impl Port {
    /// Fails if the search stopped early, and for each case that must be ported by hand. `again` is
    /// the command that runs the suite.
    pub fn check(self, again: &str) -> Result<()> {
        self.halted.map_or(Ok(()), Err)?;
        require_none(self.cases.iter().filter(|case| case.fate == Fate::NotEditable).map(|case| {
            let cause = format!("`{}` stands in a file or layout that cannot be edited", case.id);
            let finding =
                NOT_EDITABLE.finding(cause, format!("add its surface by hand, then {again}"));
            case.place.iter().fold(finding, |finding, place| finding.at(place))
        }))
    }
}
