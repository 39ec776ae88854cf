//! Which revisions an audit replays.

use crate::git::{CommitSummary, ObjectId, Repo};
use crate::scores::version_tags::version_tags;
use crate::source::EntryKind;
use crate::suite::sources::Reach;
use crate::suite::{CASES_DIR, Config};
use crate::{Error, Result};

/// The revisions to audit. By default, the tags that are versions or, if fewer than two of those
/// have cases, the commits up to `HEAD`.
#[derive(Debug, Clone, Default)]
pub struct RevisionChoice {
    /// Oldest first.
    pub revisions: Vec<String>,
    /// Take each first-parent commit that touches the cases: up to the last of `revisions`, and
    /// from the first if there are two.
    pub commits: bool,
}

pub(super) struct Revision {
    pub name: String,
    pub commit: CommitSummary,
}

impl Revision {
    fn named(repo: &Repo, name: &str, commit: ObjectId) -> Result<Self> {
        let commit = repo.summary(commit)?;
        let is_id = commit.id == name;
        Ok(Self { name: if is_id { &commit.short_id } else { name }.to_owned(), commit })
    }
}

fn resolve(repo: &Repo, name: &str) -> Result<ObjectId> {
    repo.resolve(name)?.ok_or_else(|| match name {
        "HEAD" => Error::usage("there is no commit to audit", "commit the cases first"),
        _ => Error::usage(
            format!("`{name}` is not a git revision"),
            "name a tag, a branch or a commit; for a file or folder of cases, use `--path`",
        ),
    })
}

/// Says whether `config` reads a path.
fn reader_of(config: &Config) -> impl Fn(&str, EntryKind) -> bool + Sync {
    let reach = Reach::of(config);
    move |path, kind| match &reach {
        Some(reach) => reach.includes(path, kind),
        None => path.split('/').next() == Some(CASES_DIR),
    }
}

/// A path that `config` does not read, whose file was renamed between two revisions to one that it does.
pub(super) fn earlier_path(
    repo: &Repo,
    config: &Config,
    before: &str,
    first: &str,
) -> Result<Option<String>> {
    let Some(before) = repo.resolve(before)? else { return Ok(None) };
    let is_read = reader_of(config);
    let is_read = |path: &str| is_read(path, EntryKind::File);
    let mut renames = repo.renames(before, resolve(repo, first)?)?.into_iter();
    Ok(renames.find(|[old, new]| is_read(new) && !is_read(old)).map(|[old, _]| old))
}

impl RevisionChoice {
    /// The newest revision that is asked for.
    pub(crate) fn tip(&self, repo: &Repo) -> Result<ObjectId> {
        resolve(repo, self.revisions.last().map_or("HEAD", String::as_str))
    }

    pub(super) fn tags_or_named(&self, repo: &Repo, suite: &str) -> Result<Vec<Revision>> {
        let mut revisions = Vec::new();
        for name in &self.revisions {
            revisions.push(Revision::named(repo, name, resolve(repo, name)?)?);
        }
        if revisions.is_empty() {
            for (tag, commit) in version_tags(repo, suite)? {
                revisions.push(Revision::named(repo, &tag, commit)?);
            }
        }
        Ok(revisions)
    }

    /// The commits that touch what `config` reads.
    pub(super) fn touching(&self, repo: &Repo, config: &Config) -> Result<Vec<Revision>> {
        let mut revisions = match &self.revisions[..] {
            [] | [_] => Vec::new(),
            [start, _] => vec![Revision::named(repo, start, resolve(repo, start)?)?],
            _ => {
                let cause = "`--commits` takes two revisions at most";
                return Err(Error::usage(cause, "name where to start and where to end"));
            }
        };
        let is_read = reader_of(config);
        let start = revisions.first().map(|start| start.commit.id);
        let mut last = repo.files(repo.tree_of(start)?, &repo.prefix)?.root;
        for commit in repo.first_parent_line(self.tip(repo)?, start)? {
            let files = repo.files(commit.tree, &repo.prefix)?;
            let changed = files.changed_since(last, &is_read, crate::source::MAX_PATHS)?;
            if changed.is_none_or(|paths| !paths.is_empty()) {
                revisions.push(Revision { name: commit.short_id.clone(), commit });
            }
            last = files.root;
        }
        Ok(revisions)
    }
}
