//! From the committed cases to a signed and tagged release.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Committed, EntrySummary, Notices, Outcome, Project, SigningKeys, lint, uncommitted};
use crate::case::Labelled;
use crate::change::Version;
use crate::enforce::{judge_ahead, require_archived};
use crate::release::notes::Message;
use crate::release::writer::{LogWriter, require_committed};
use crate::release::{Release, Review, notes};
use crate::suite::{AnyKind, Config, Suite};
use crate::trust::VerifiedEntry;
use crate::{Result, parallel};

/// What to release. The default is the smallest version that the change allows, with its git tag.
#[derive(Default)]
pub struct ReleaseOptions {
    /// The version to release.
    pub version: Option<String>,
    /// Plan the release, and write nothing.
    pub dry_run: bool,
    /// Commit it without a git tag, as a draft for a pull request.
    pub no_tag: bool,
    /// Replace the draft release at the end of the log.
    pub redo: bool,
    /// Run files whose results the release is to hold, one for each model.
    pub evidence: Vec<PathBuf>,
    /// The maintainers' own words for the notes. With `redo`, else those of the draft.
    pub message: Option<String>,
}

/// How far a release came.
#[derive(Debug)]
pub enum Released {
    /// A dry run: the release that would be made.
    Planned(Preview),
    /// A dry run: this release is published, and only its git tag would be made.
    LacksTag(EntrySummary),
    /// It is committed, and has no git tag yet.
    Committed(Committed),
    /// It is complete, and has the git tag of this name.
    Tagged(EntrySummary, String),
}

/// A release that is allowed, and not written.
#[derive(Debug, Serialize)]
pub struct Preview {
    /// The version that it would have.
    pub version: Version,
    /// How many cases it would hold.
    pub cases: usize,
    /// The digest of those.
    pub digest: Labelled,
    /// Its notes, as Markdown.
    pub notes: String,
}

/// The results of runs, which a release may hold beside its cases. The core cannot read them.
pub trait Results {
    /// What the next release holds for its kind, and a sentence for each result that it drops.
    fn for_release(
        &self,
        root: &Path,
        writer: &LogWriter,
        suite: &Suite,
    ) -> Result<(AnyKind, Vec<String>)>;

    /// Refuses a `draft` that these results, or those kept in `root`, speak against.
    fn check_draft(&self, root: &Path, writer: &LogWriter, draft: &Release) -> Result<()>;
}

pub type ReadResults = fn(run_files: &[PathBuf]) -> Result<Box<dyn Results>>;

impl Project {
    /// Releases the committed cases: digests, signs, commits and tags. For a published release that
    /// has no git tag, it makes the tag.
    pub fn release(&self, options: &ReleaseOptions, keys: &SigningKeys) -> Outcome<Released> {
        Outcome::of(|notices| self.try_release(options, keys, notices))
    }

    fn try_release(
        &self,
        options: &ReleaseOptions,
        keys: &SigningKeys,
        notices: &mut Notices,
    ) -> Result<Released> {
        let wanted = options.version.as_deref().map(Version::parse).transpose()?;
        let mut message = options.message.as_deref().map(Message::new).transpose()?;
        let results = crate::READ_RESULTS(&options.evidence)?;
        let workspace = self.workspace()?;
        let config = Config::read(&*workspace.files)?;
        let mut writer =
            workspace.writer(uncommitted::named_parts(&config), notices.hook_output())?;
        let has_sources = !config.sources.is_empty();
        let working =
            has_sources.then(|| uncommitted::coverage(&*workspace.files)).transpose()?.flatten();
        let repo = workspace.require_repo()?;
        require_committed(uncommitted::of_sources(repo, &config, working.as_ref())?)?;
        let may_only_tag = !options.redo && !options.no_tag && options.evidence.is_empty();
        if let Some(version) = wanted.as_ref().filter(|_| may_only_tag)
            && let Some(entry) = writer.untagged(version)?
            && says_nothing_new(message.as_ref(), Release::of(&writer.files, entry))?
        {
            return tag_published(options, &writer, entry, notices);
        }
        if options.redo {
            writer.redo()?;
            if let Some(draft) = writer.replaced().filter(|_| message.is_none()) {
                message = draft.message()?;
            }
        }
        writer.require_no_draft()?;

        // The index is kept for the review.
        let history = writer.releases();
        let suite = parallel::join(|| Suite::load(history.files), || history.index()).0?;
        lint::require_none_ignored(&workspace, &config, &working.unwrap_or_default())?;
        lint::require_same_tables(&*workspace.files, &writer.files, &suite)?;
        lint::warn(&workspace, &suite, "", notices)?;
        let (kind, dropped) = results.for_release(&self.root()?, &writer, &suite)?;
        let review = Review::new(&history, &suite, kind)?;
        // So a `tag -m` that is run again, as after a kill, makes no second release.
        let is_repeat = wanted.is_none()
            && review.diff.required_bump.is_none()
            && says_nothing_new(message.as_ref(), history.latest())?;
        if let Some(base) = review.base.as_ref().filter(|_| may_only_tag && is_repeat)
            && let Some(entry) = writer.untagged(base)?
        {
            return tag_published(options, &writer, entry, notices);
        }
        let plan = review.with_message(message.filter(|_| !is_repeat)).plan(wanted.as_ref())?;
        let notes = notes::render(&plan)?;
        writer.require_free_tag(&plan.version)?;
        require_archived(repo, Some("HEAD"))?;
        dropped.into_iter().for_each(|line| notices.warn(line));
        if options.dry_run {
            let (cases, digest) = (suite.cases.len(), suite.digest().labelled());
            return Ok(Released::Planned(Preview { version: plan.version, cases, digest, notes }));
        }
        if !options.no_tag {
            writer.require_publishing_branch()?;
        }
        let keys = self.load_keys(keys, &writer, notices)?;
        let staged = writer.stage(plan, &notes, &keys)?;
        judge_ahead(&writer, suite);
        let entry = writer.release(staged, &keys)?;
        if options.no_tag && entry.lacking() == 0 && writer.require_publishing_branch().is_ok() {
            notices.warn(
                "a signed release on the publishing branch is no draft, and cannot be redone",
            );
        }
        if options.no_tag || entry.lacking() > 0 {
            Ok(Released::Committed(Committed::of(&writer, &entry)))
        } else {
            Ok(Released::Tagged(EntrySummary::of(&writer.log, &entry, false), writer.tag(&entry)?))
        }
    }
}

fn says_nothing_new(message: Option<&Message>, release: Option<Release>) -> Result<bool> {
    match (message, release) {
        (Some(_), Some(release)) => Ok(release.message()?.as_ref() == message),
        _ => Ok(message.is_none()),
    }
}

/// Makes the git tag of a release that was merged without one.
fn tag_published(
    options: &ReleaseOptions,
    writer: &LogWriter,
    entry: &VerifiedEntry,
    notices: &mut Notices,
) -> Result<Released> {
    let summary = EntrySummary::of(&writer.log, entry, false);
    if options.dry_run {
        return Ok(Released::LacksTag(summary));
    }
    let name = writer.tag(entry)?;
    if !writer.has_own_cases_at(&name, entry)? {
        notices.warn(format!(
            "after a squash or rebase, the commit of `{name}` has other working cases than the release: read those in {}",
            entry.line().path()
        ));
    }
    Ok(Released::Tagged(summary, name))
}
