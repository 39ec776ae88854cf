//! What a new release adds to the store of files, and what a dropped one takes out.

use super::LogWriter;
use crate::release::rules::FILE_CHANGED;
use crate::release::store;
use crate::source::{EntryKind, Files};
use crate::suite::case_files::CaseFiles;
use crate::{IoContext, Result, ordered_map, parallel, progress};

const NOT_IN_HEAD: &str = "the last commit has no such file";

impl LogWriter<'_> {
    /// Stages each of `files` that the store lacks, as the blob that HEAD has at its path, and the
    /// removal of those that only a replaced draft needed.
    pub(super) fn stage_files(&self, of_cases: &CaseFiles) -> Result<()> {
        let _task = progress::begin("Storing the files");
        let (files, transaction) = (&self.files, &self.transaction);
        let in_git = of_cases.tree.iter().filter(|(_, file)| !file.lfs);
        let needed = ordered_map(in_git.map(|(path, file)| (file.sha256, path)));
        let add = |&(&digest, path): &(_, &&String)| {
            let (entry, place) = (files.entry(path)?, store::path_of(digest));
            let blob = entry.ok_or(NOT_IN_HEAD).doing(format_args!("read {path}"))?.id;
            match files.entry(&place)? {
                None => {
                    let content = files.open(path)?.ok_or(NOT_IN_HEAD);
                    transaction.add(&place, content.doing(format_args!("read {path}"))?, blob)
                }
                Some(there) if there.id == blob && there.kind == EntryKind::File => Ok(()),
                Some(_) => {
                    let cause =
                        format!("this file is the store's copy of `{path}`, and was changed");
                    Err(FILE_CHANGED.finding(cause, "restore it from git").in_file(place).into())
                }
            }
        };
        parallel::try_map(&Vec::from_iter(&needed), add)?;
        if self.replaced.is_some() {
            let mut others = store::present(files)?;
            others.retain(|digest| !needed.contains_key(digest));
            let unlisted = store::unlisted(files, self.log.entries(), others)?;
            transaction.remove(unlisted.into_iter().map(store::path_of));
        }
        Ok(())
    }
}
