//! What a released suite keeps for good: its name and its folders.

use super::Push;
use super::repair::is_restoration;
use super::rules::{NAME_TAKEN, PATH_TAKEN};
use super::tip::suite_name;
use crate::git::ObjectId;
use crate::release::{Pair, SuiteTree, Visit, on_any_disk};
use crate::source::EntryKind;
use crate::source::paths::join;
use crate::suite::CONFIG_FILE;
use crate::trust::{LOG_FILE, RELEASES_DIR};
use crate::{Finding, Result, StoredFormat};

/// The folders in which a change could be read as a suite's `releases/`: the visited one if it has
/// something new of that name, and each new link.
pub(super) fn lookalikes<'v>(visit: &'v Visit) -> impl Iterator<Item = String> + 'v {
    let entries = visit.new.entries.iter().filter(|_| !visit.is_in_suite);
    entries.filter(|entry| visit.old.get(&entry.name) != Some(entry)).filter_map(|entry| {
        match on_any_disk(&entry.name) == RELEASES_DIR {
            true => Some(visit.dir.to_owned()),
            false => (entry.kind == EntryKind::Other).then(|| join(visit.dir, &entry.name)),
        }
    })
}

impl Push<'_> {
    /// Refuses a commit that has a suite elsewhere, and other bytes in `dir`, where it has published.
    /// A release tag may stand on any such commit.
    pub(super) fn check_former_folder(
        &self,
        commit: ObjectId,
        dir: &str,
    ) -> Result<Option<Finding>> {
        let (repo, log) = (self.repo, join(dir, LOG_FILE));
        let mut moved = SuiteTree::in_commit(repo, Some(commit))?;
        moved.retain(|suite| suite.dir != dir && !suite.lines.is_empty());
        if moved.is_empty() {
            return Ok(None);
        }
        for change in repo.all_changes_to(commit, &log)? {
            let Some(was) = SuiteTree::at(repo, repo.commit(change)?.tree, dir)? else { continue };
            let Some(now) = moved.iter().find(|now| now.starts_as(&was.lines)) else { continue };
            // A history of format 1 that comes to a new server is judged by the rules of its time.
            let last = now.read_entry(now.lines.len() - 1);
            if self.old_tip.is_some()
                || !last.is_ok_and(|it| it.manifest().format == StoredFormat::V1)
            {
                let cause =
                    format!("the suite in `./{}` has published its releases here", now.prefix());
                let finding =
                    PATH_TAKEN.finding(cause, "keep nothing at this path, and drop the commit");
                return Ok(Some(finding.in_file(join(dir, RELEASES_DIR))));
            }
        }
        Ok(None)
    }

    /// Refuses a log that newly stands in a released suite's folder, or under its name.
    /// Whoever reads a release by its path or its name would get other bytes.
    pub(super) fn check_new_logs(&self, pairs: &[Pair]) -> Result<Vec<Finding>> {
        let (Some(tip), mut findings) = (self.old_tip, Vec::new()) else { return Ok(Vec::new()) };
        for Pair { old, new } in pairs {
            let Some(new) = new.as_ref().filter(|new| !new.lines.is_empty()) else { continue };
            if !old.as_ref().is_some_and(|old| old.starts_as(&new.lines)) {
                let finding = self.check_new_log(tip, new)?;
                findings.extend(finding.map(|finding| finding.under(&new.prefix())));
            }
        }
        Ok(findings)
    }

    fn check_new_log(&self, tip: ObjectId, new: &SuiteTree) -> Result<Option<Finding>> {
        let repo = self.repo;
        let mut others = SuiteTree::in_commit(repo, Some(tip))?;
        others.retain(|other| !other.lines.is_empty() && !other.starts_as(&new.lines));
        // Where this very log was damaged, it is being put back.
        if let Some(here) = others.iter().find(|other| other.dir == new.dir)
            && is_restoration(tip, here, new)?
        {
            return Ok(None);
        }
        let name = suite_name(new)?.map(|name| name.to_lowercase());
        for other in &others {
            if name.is_some() && suite_name(other)?.map(|name| name.to_lowercase()) == name {
                let cause =
                    format!("the suite in `./{}` has published under this name", other.prefix());
                let help = "give this suite another name, or drop its draft with `caselock undo`";
                return Ok(Some(NAME_TAKEN.finding(cause, help).in_file(CONFIG_FILE)));
            }
        }
        if others.is_empty() {
            return Ok(None);
        }
        for commit in repo.all_changes_to(tip, &format!("{}{LOG_FILE}", new.prefix()))? {
            let was = SuiteTree::at(repo, repo.commit(commit)?.tree, &new.dir)?;
            if was.is_some_and(|was| others.iter().any(|other| other.starts_as(&was.lines))) {
                let cause = "another suite has published its releases in this folder";
                let help = "move this suite to a folder of its own, or drop its draft with `caselock undo`";
                return Ok(Some(PATH_TAKEN.finding(cause, help).in_file(LOG_FILE)));
            }
        }
        Ok(None)
    }
}
