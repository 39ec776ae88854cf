//! A release's git tag, made with the release or after its merge.

use super::LogWriter;
use crate::Result;
use crate::change::Version;
use crate::finding::unless_broken;
use crate::release::rules::{PUBLISHED, WRONG_BRANCH};
use crate::release::{Release, tags};
use crate::suite::Suite;
use crate::trust::{LogLine, VerifiedEntry};

impl LogWriter<'_> {
    /// Refuses if git has the tag of `version`, though the log has no such release.
    pub fn require_free_tag(&self, version: &Version) -> Result<()> {
        if self.repo.find_ref(&tags::full_name(&self.config.name, version))?.is_none() {
            return Ok(());
        }
        let name = tags::name(&self.config.name, version);
        let help = format!(
            "pull the publishing branch; if that has no such release, delete the tag: `git tag -d {name}`, and `git push origin :refs/tags/{name}` if the server has it"
        );
        Err(PUBLISHED.finding(format!("the tag `{name}` exists already"), help).into())
    }

    /// The release `version`, if it is published and has no tag. Refuses a tag that was left behind.
    pub fn untagged(&self, version: &Version) -> Result<Option<&VerifiedEntry>> {
        let published = self.log.release(version).filter(|it| it.manifest().seq <= self.settled);
        let Some(entry) = published else { return Ok(None) };
        let name = tags::full_name(&entry.manifest().name, version);
        if tags::left_behind(self.repo, self.published.tips())?.contains(&name) {
            return Err(tags::off_branch(&name, &entry.line().dir, &self.config.branch).into());
        }
        Ok(self.repo.find_ref(&name)?.is_none().then_some(entry))
    }

    /// Tags the commit that gave a release on the publishing branch its last signature. A merge may
    /// hold later edits of the cases, so that is not the one.
    pub fn tag(&self, entry: &VerifiedEntry) -> Result<String> {
        let (repo, line) = (self.repo, entry.line());
        let name =
            tags::name(&entry.manifest().name, entry.version().expect("only releases are tagged"));
        for tip in repo.branch_tips(&self.config.branch)?.into_iter().chain(repo.resolve("HEAD")?) {
            let files = repo.files_at(tip)?;
            let lines = LogLine::read_sound(&files)?.0;
            let at = entry.manifest().seq - 1;
            if lines.get(at) == Some(line)
                && VerifiedEntry::read(&files, &lines, at)?.lacking() == 0
            {
                let path = format!("{}{}", repo.prefix, line.path());
                let commit = repo.last_change_to(tip, &path)?.unwrap_or(tip);
                self.transaction.locked.tag(&name, commit, &tags::message(entry))?;
                return Ok(name);
            }
        }
        let cause =
            format!("{} is not on `{}` with all its signatures", line.dir, self.config.branch);
        Err(WRONG_BRANCH.finding(cause, "merge it, pull, then tag again").into())
    }

    /// Whether the working cases at the git tag `name` are those of the release `entry`.
    pub fn has_own_cases_at(&self, name: &str, entry: &VerifiedEntry) -> Result<bool> {
        let tree = self.repo.tree_of(self.repo.resolve(&format!("refs/tags/{name}"))?)?;
        let files = self.repo.files(tree, &self.repo.prefix)?;
        let digest = unless_broken(Suite::load(&files))?.map(|suite| suite.digest().labelled());
        Ok(digest == Release::of(&files, entry).map(|release| release.info.digest))
    }
}
