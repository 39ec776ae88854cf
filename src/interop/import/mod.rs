//! Other tools' files into working cases.
//!
//! A reader turns its format into records or `ForeignCase`s. Those are merged into the suite against
//! the `Ledger` of the last import, and each ends as one line of the [`Account`].

mod cases;
mod ledger;
mod records;

pub use super::common::{ImportFormat, Request, Side};
pub use ledger::imported_ids;

use super::common::Account;
use crate::injection::INJECTION;
use crate::injection::worksheet::{self, Grouping, WORKSHEET_FILE};
use crate::project::Project;
use crate::source::Files;
use crate::suite::{Changes, Config, Suite};
use crate::{Error, Result};

/// An import under way.
struct Import<'a, 'f> {
    request: &'a Request,
    suite: &'a Suite,
    account: Account,
    changes: Changes<'f>,
}

/// Imports into the project's suite, unless no row could be made a case. Returns the account, and
/// for an injection suite how many cases are left to the worksheet.
pub fn run(
    project: &Project,
    request: &Request,
    dry_run: bool,
) -> Result<(Account, Option<usize>)> {
    let (root, update, files) = (project.root()?, project.update()?, project.files()?);
    let (account, mut changes) = plan(request, &*files)?;
    if account.is_empty() {
        return Ok((account, None));
    }
    let (suite, path) = (changes.suite()?, root.join(WORKSHEET_FILE));
    let open = worksheet::refresh(&mut changes, &suite, &path, Grouping::default())?;
    if !dry_run {
        changes.save(update)?;
    }
    Ok((account, (suite.config.settings.fields.kind == INJECTION).then_some(open)))
}

/// Works out an import. Nothing is written until the caller saves the changes.
pub fn plan<'a>(request: &Request, files: &'a dyn Files) -> Result<(Account, Changes<'a>)> {
    if !Config::read(files)?.sources.is_empty() {
        return Err(Error::usage(
            "this suite reads its `sources`, and `import` writes into cases/",
            "put the file in the suite's folder, and add a source for it to caselock.yaml",
        ));
    }
    let suite = Suite::load(files)?;
    let kind = suite.config.settings.fields.kind;
    request.check(kind)?;
    let (account, changes) = (Account::new(request.name()?), Changes::new(files));
    let mut import = Import { request, suite: &suite, account, changes };
    let merge = if kind == INJECTION { cases::merge } else { records::merge };
    merge(&mut import)?;
    import.account.outcomes.sort_by(|a, b| a.place.cmp(&b.place));
    Ok((import.account, import.changes))
}
