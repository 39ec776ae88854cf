//! Commits as a reader knows them: by date and subject.

use super::repo::parse_id;
use super::{ObjectId, Repo};
use crate::Result;

#[derive(Debug, Clone)]
pub struct CommitSummary {
    pub id: ObjectId,
    /// As git abbreviates it.
    pub short_id: String,
    pub tree: ObjectId,
    /// The day that it was committed, as `2024-01-31`.
    pub date: String,
    pub subject: String,
}

impl Repo {
    pub fn summary(&self, commit: ObjectId) -> Result<CommitSummary> {
        let mut found = self.summaries(["--no-walk".to_owned(), commit.to_string()])?;
        Ok(found.pop().expect("git lists the commit that it is given"))
    }

    /// The first-parent line of `tip`, less what `known` reaches, oldest first.
    pub fn first_parent_line(
        &self,
        tip: ObjectId,
        known: Option<ObjectId>,
    ) -> Result<Vec<CommitSummary>> {
        let flags = ["--first-parent", "--reverse"].map(str::to_owned).into_iter();
        self.summaries(flags.chain([tip.to_string()]).chain(known.map(|id| format!("^{id}"))))
    }

    /// The old and new path of each file of this folder that moved unchanged between two commits.
    /// To find edited ones, git would read files that have nothing to do with the cases.
    pub fn renames(&self, old: ObjectId, new: ObjectId) -> Result<Vec<[String; 2]>> {
        let git = self.git(["diff-tree", "-r", "-z", "-M100%", "--diff-filter=R", "--name-status"]);
        let text = git.args([old.to_string(), new.to_string()]).text()?;
        let words = Vec::from_iter(text.split_terminator('\0'));
        let here = |path: &str| {
            let path = std::path::Path::new(path).strip_prefix(&self.prefix).ok()?;
            Some(path.to_string_lossy().into_owned())
        };
        Ok(words.chunks_exact(3).filter_map(|it| Some([here(it[1])?, here(it[2])?])).collect())
    }

    fn summaries(&self, args: impl IntoIterator<Item = String>) -> Result<Vec<CommitSummary>> {
        let format = ["--no-commit-header", "--encoding=UTF-8", "--format=%H %h %T %cs %s%n%b%x00"];
        let parse = |record: &str| {
            let mut lines = record.trim_start().lines();
            let mut words = lines.next().unwrap_or_default().splitn(5, ' ').map(str::to_owned);
            let [id, short_id, tree, date, subject] =
                std::array::from_fn(|_| words.next().unwrap_or_default());
            let subject = title_of_merge(&subject, lines.next()).unwrap_or(subject);
            let (id, tree) = (parse_id(&id)?, parse_id(&tree)?);
            Ok(CommitSummary { id, short_id, tree, date, subject })
        };
        let git = self.git(["rev-list"]).args(format).args(args).args(["--"]);
        git.text()?.split_terminator('\0').map(parse).collect()
    }
}

/// GitHub's merges say what they are for in the first line of their body.
fn title_of_merge(subject: &str, body: Option<&str>) -> Option<String> {
    let (number, _) = subject.strip_prefix("Merge pull request ")?.split_once(" from ")?;
    body.filter(|title| !title.is_empty()).map(|title| format!("{title} ({number})"))
}
