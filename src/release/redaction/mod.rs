//! Releases that have lost cases to a takedown.
//!
//! Such a release keeps its manifest and its index. The index has signed the digest of each line,
//! so the lines that remain are held to it, and a redaction's signers are trusted for no text.

mod elsewhere;
mod files;
mod plan;
mod recompute;
mod verify;

pub use plan::Takedown;

use std::collections::{BTreeMap, BTreeSet};

use super::read::NOTES_FILE;
use super::rules::REDACTED;
use super::{Release, Releases};
use crate::case::{Case, CaseId, Digest};
use crate::change::Version;
use crate::source::Files;
use crate::suite::Suite;
use crate::text::count;
use crate::trust::{Log, Manifest, VerifiedEntry};
use crate::{Finding, Result, ordered_map, parallel};

impl<'a> Release<'a> {
    /// How many of its cases are redacted.
    pub fn redacted(&self) -> usize {
        self.entry.removed().lines.len()
    }

    /// A sentence that says so, if any are.
    pub fn redaction_notice(&self) -> Option<String> {
        let last = self.entry.redactions().last().filter(|_| self.redacted() > 0)?;
        let files = Some(last.removed.tree.len()).filter(|files| *files > 0);
        Some(format!(
            "{} has {} of its {} redacted{}: {}",
            self.version(),
            crate::text::number(self.redacted()),
            count(self.info.cases, "case"),
            files.map(|files| format!(", and {}", count(files, "file"))).unwrap_or_default(),
            last.reason
        ))
    }

    /// The finding for a part of it that was asked for, and is redacted.
    pub fn is_gone(&self, what: &str) -> Finding {
        let reason = self.entry.redactions().last().map_or("", |last| &last.reason);
        let cause = format!("{what} of {} is redacted: {reason}", self.version());
        REDACTED.finding(cause, "`caselock log` lists the redactions")
    }

    /// The digest that its file `name` has today. `None` if it has no such file, or no longer.
    pub fn digest_of_file(&self, name: &str) -> Option<Digest> {
        let (signed, removed) = (self.info.files.get(name)?, self.entry.removed());
        (!(removed.notes && name == NOTES_FILE)).then(|| *removed.files.get(name).unwrap_or(signed))
    }

    /// Its file `name`, from the first of these `copies` of the suite that has it as this does.
    pub(super) fn file_in(&self, copies: &[&dyn Files], name: &str) -> Option<Vec<u8>> {
        copies.iter().find_map(|&files| Release { files, ..*self }.file(name).ok())
    }

    /// Its notes, whether they are redacted or not, from the first of `copies` that has them.
    pub(super) fn notes_in(&self, copies: &[&dyn Files]) -> Option<Vec<u8>> {
        Release { entry: &self.entry.with_redactions(0), ..*self }.file_in(copies, NOTES_FILE)
    }

    /// The files that it has today, by name, with their digests.
    pub fn kept_files(&self) -> impl Iterator<Item = (&'a str, Digest)> + use<'a> {
        let own = *self;
        self.info.files.keys().filter_map(move |name| Some((&**name, own.digest_of_file(name)?)))
    }

    /// The cases whose lines a diff must do without. For the history of a later release, those
    /// that were gone when that was made count too, so that it comes out the same.
    pub(super) fn unreadable(&self) -> BTreeSet<CaseId> {
        let states = [self.entry.removed(), self.entry.removed_then()];
        states.into_iter().flat_map(|removed| removed.lines.keys().cloned()).collect()
    }
}

impl VerifiedEntry {
    /// The names of this release's files that any of its redactions touches.
    pub fn redacted_files(&self) -> BTreeSet<&str> {
        let states = self.redactions().iter().map(|it| &it.removed);
        let names = states.flat_map(|it| {
            it.files.keys().map(String::as_str).chain(it.notes.then_some(NOTES_FILE))
        });
        names.collect()
    }

    /// This release as `files` have it, if that is as it stood before or after one of its
    /// redactions. An older commit has it unshortened, unless the history was rewritten.
    pub fn as_found_in(&self, files: &dyn Files) -> Result<Option<Self>> {
        let Some(release) = Release::of(files, self) else { return Ok(None) };
        let mut found = Vec::new();
        for name in self.redacted_files() {
            found.push((name, release.digest_of(&[name])?.map(|(digest, _)| digest)));
        }
        let mut states = (0..=self.redactions().len()).rev().map(|n| self.with_redactions(n));
        Ok(states.find(|entry| {
            let release = Release { entry, ..release };
            found.iter().all(|(name, digest)| release.digest_of_file(name) == *digest)
        }))
    }
}

impl Releases<'_> {
    /// These releases, judged with the redactions of `later`, a longer log, where their files show
    /// that history was rewritten for those.
    pub fn with_redactions_of(mut self, later: &Log) -> Result<Self> {
        let len = self.log.entries().len();
        for (at, entry) in later.entries().iter().enumerate().take(len) {
            let is_signed = |seq: usize| later.entries()[seq - 1].lacking() == 0;
            let signed = entry.redactions().iter().take_while(|it| is_signed(it.seq)).count();
            if entry.line() == self.log.entries()[at].line()
                && entry.redactions()[..signed].last().is_some_and(|last| last.seq > len)
                && let Some(found) = entry.with_redactions(signed).as_found_in(self.files)?
                && found.redactions().last().is_some_and(|last| last.seq > len)
            {
                self.log.take_redactions(found);
            }
        }
        Ok(self)
    }

    pub fn redacted_lines(&self) -> RedactedLines {
        RedactedLines::after(self.log.entries().iter().map(VerifiedEntry::manifest))
    }

    /// Refuses a release that a redaction has shortened without its signatures.
    pub fn require_signed_redaction(&self, release: &Release) -> Result<()> {
        let last = release.entry.redactions().last();
        match last.and_then(|last| self.log.entries().get(last.seq - 1)) {
            Some(entry) if !self.log.vouches_for(entry) => Ok(entry.require_threshold()?),
            _ => Ok(()),
        }
    }
}

/// The lines that are out of some release, and that no working case or new release may have.
#[derive(Default)]
pub struct RedactedLines {
    digests: BTreeMap<CaseId, BTreeMap<Digest, Version>>,
    contents: BTreeMap<Digest, BTreeMap<CaseId, Version>>,
}

impl RedactedLines {
    /// After these entries, oldest first.
    pub fn after<'m>(manifests: impl IntoIterator<Item = &'m Manifest>) -> Self {
        let mut lines = Self::default();
        for (version, removed) in ordered_map(manifests.into_iter().flat_map(Manifest::removals)) {
            for (id, line) in &removed.lines {
                lines.digests.entry(id.clone()).or_default().insert(line.digest, version.clone());
                lines.contents.entry(line.content).or_default().insert(id.clone(), version.clone());
            }
        }
        lines.contents.remove(&elsewhere::no_content());
        lines
    }

    /// A finding for each case of `suite` that is such a line, or has its content under another ID.
    pub fn among(&self, suite: &Suite) -> Vec<Finding> {
        let finding = |case: &Case| {
            let id = &case.id;
            let cause = match self.digests.get(id).and_then(|lines| lines.get(&case.digest())) {
                Some(version) => format!("`{id}` has the text that was redacted from {version}"),
                None => {
                    let ids =
                        self.contents.get(&suite.config.settings.fields.content(&case.line))?;
                    let (old, version) = ids.first_key_value().filter(|_| !ids.contains_key(id))?;
                    format!("`{id}` has the text of `{old}`, which was redacted from {version}")
                }
            };
            let help =
                "remove the case or change its text; `caselock redact --put-back` ends a redaction";
            Some(REDACTED.finding(cause, help).at(&case.place))
        };
        let cases = if self.digests.is_empty() { &[] } else { &suite.cases[..] };
        parallel::filter_map(cases, finding)
    }
}
