//! Dropping a redaction, which gives its releases back the files that they had.

use crate::Result;
use crate::finding::unless_broken;
use crate::git::ObjectId;
use crate::release::rules::REDACTED;
use crate::release::suite_tree::earlier_copies;
use crate::release::{Release, SuiteTree, Transaction};
use crate::source::Files;
use crate::trust::VerifiedEntry;

/// Stages what the last entry of `suite` took out of earlier ones, or the removal of what it put
/// back.
pub(super) fn stage_reversal(
    head: ObjectId,
    suite: &SuiteTree,
    transaction: &Transaction,
) -> Result<()> {
    let kept = &suite.lines[..suite.lines.len() - 1];
    let Some(last) = unless_broken(suite.read_entry(kept.len()))? else { return Ok(()) };
    let position = |(version, _)| kept.iter().position(|it| it.version().as_ref() == Some(version));
    let named = Vec::from_iter(last.manifest().removals().filter_map(position));
    if named.is_empty() {
        return Ok(());
    }
    let copies = earlier_copies(suite.files.repo, head, kept)?;
    let copies = Vec::from_iter(copies.iter().map(|files| files as &dyn Files));
    let lost = |path: &str| {
        let cause = format!("git's history no longer has `{path}` as it was before the redaction");
        REDACTED.finding(cause, "drop the branch that has this draft")
    };
    for at in named {
        let (before, after) = (VerifiedEntry::read(&suite.files, kept, at)?, suite.read_entry(at)?);
        let Some(release) = Release::of(&suite.files, &before) else { continue };
        for name in after.redacted_files() {
            let path = release.path(name);
            if release.digest_of_file(name).is_none() {
                transaction.remove([path]);
            } else {
                let bytes = release.file_in(&copies, name).ok_or_else(|| lost(&path))?;
                transaction.write(&path, &bytes)?;
            }
        }
        for (path, file) in release.tree()? {
            if !release.restore_stored(&path, &file, &copies, transaction)? {
                return Err(lost(&path).into());
            }
        }
    }
    Ok(())
}
