//! What the log tells: its entries, one case's history, and a release's notes.

use serde::Serialize;

use super::locate::Located;
use super::locked::Reads;
use super::{EntrySummary, Notices, Outcome, Project, Sides};
use crate::case::CaseId;
use crate::change::{Side, Version};
use crate::release::case_history::{Event, case_history};
use crate::release::{Release, Releases};
use crate::{Error, Result};

/// A release's signed notes.
#[derive(Debug, Serialize)]
pub struct ReleaseNotes {
    /// The release.
    pub version: Version,
    /// The release that the notes compare it with.
    pub base: Option<Version>,
    /// The reason, if it was yanked.
    pub yanked: Option<String>,
    /// The maintainers' own words, which the notes quote.
    pub message: Option<String>,
    /// Markdown, unescaped.
    pub notes: String,
}

impl Project {
    /// The releases, key changes and yanks, oldest first.
    pub fn log(&self) -> Outcome<Vec<EntrySummary>> {
        self.with_consumer_help(|notices| {
            let workspace = self.locate_in_history(None, Reads::Named)?.workspace;
            let releases = workspace.vouched_releases(notices)?;
            let (log, published) = (&releases.log, workspace.published(&releases)?.log);
            let is_draft = |at| at >= published.entries().len();
            let summary = |(at, entry)| EntrySummary::of(log, entry, is_draft(at));
            Ok(log.entries().iter().enumerate().map(summary).collect())
        })
    }

    /// What happened to one case in each release, oldest first.
    pub fn case_history(&self, id: &CaseId) -> Outcome<Vec<Event>> {
        self.with_consumer_help(|notices| {
            let Located { workspace, locked, .. } = self.locate_in_history(None, Reads::Others)?;
            let releases = workspace.vouched_releases(notices)?;
            let releases = if locked.is_some() { releases.published(None)? } else { releases };
            let events = case_history(&releases, id)?;
            if events.is_empty() {
                let help = match releases.named(id.as_str()) {
                    Ok(release) => {
                        format!("`caselock notes {}` tells of that release", release.version())
                    }
                    Err(_) => "`caselock show ID` shows a working case".to_owned(),
                };
                return Err(Error::usage(format!("no release has had the ID `{id}`"), help));
            }
            Ok(events)
        })
    }

    /// The notes of the release `name`: a version, or `latest`.
    pub fn notes(&self, name: &str) -> Outcome<ReleaseNotes> {
        self.with_consumer_help(|notices| {
            let located = self.locate_in_history(Some(name), Reads::Named)?;
            located.read(&mut notices.clone(), |releases, release| {
                let (version, base) = (release.version().clone(), release.info.base.clone());
                let yanked = note_yank(releases, &version, notices);
                release.redaction_notice().inspect(|text| notices.warn(text));
                let message = release.message()?.map(String::from);
                Ok(ReleaseNotes { version, base, yanked, message, notes: release.notes()? })
            })
        })
    }

    /// Hands `job` the release `name`, and the sides that its notes compare.
    pub(crate) fn with_base<T>(
        &self,
        name: &str,
        job: impl FnOnce(Release, Sides) -> Result<T>,
    ) -> Outcome<T> {
        self.with_consumer_help(|notices| {
            let located = self.locate_in_history(Some(name), Reads::Others)?;
            located.read(&mut notices.clone(), |releases, release| {
                note_yank(releases, release.version(), notices);
                let (new, workspace) = (&release.side()?, &located.workspace);
                let base = release.info.base.as_ref().and_then(|base| releases.get(base));
                let old = &base.map_or_else(|| Ok(Side::before(new)), |base| base.side())?;
                job(release, Sides { old, new, workspace, releases })
            })
        })
    }
}

/// Why `version` was yanked, if it was, which is a warning too.
fn note_yank(releases: &Releases, version: &Version, notices: &mut Notices) -> Option<String> {
    let why = releases.log.yanked(version)?;
    notices.warn(format!("{version} was yanked: {why}"));
    Some(why.to_owned())
}
