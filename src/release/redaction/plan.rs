//! What `caselock redact` takes out or puts back, what it refuses, and what it warns of.

use std::collections::BTreeSet;

use super::elsewhere::{Texts, quotes_any};
use crate::case::{self, CaseId};
use crate::change::Version;
use crate::finding::list;
use crate::release::rules::REDACTED;
use crate::release::writer::{LogWriter, Removals, Shortening};
use crate::release::{Release, Releases};
use crate::source::{Disk, Files};
use crate::suite::Suite;
use crate::text::escape::shell;
use crate::{Error, Findings, Result};

/// Some cases of some releases.
pub struct Takedown<'a, 'repo> {
    pub writer: &'a LogWriter<'repo>,
    pub releases: &'a Releases<'a>,
    /// Naming no release means all.
    pub named: &'a [Release<'a>],
    pub ids: &'a BTreeSet<CaseId>,
    /// Whether the notes about them are meant too.
    pub notes: bool,
}

impl<'a> Takedown<'a, '_> {
    /// Stages the releases without the cases. Also returns warnings of what stays.
    pub fn stage_removal(&self) -> Result<(Removals, Vec<String>)> {
        let held = |release: &Release| {
            let side = release.side()?;
            Ok(self.ids.iter().filter(|id| side.position(id).is_some()).cloned().collect())
        };
        let (mut all, mut meant, mut quoting) = (Vec::new(), Vec::new(), Vec::new());
        for (release, ids) in self.in_each_release("held", held)? {
            let mut shortening = Shortening::as_it_is(release);
            meant.extend((!ids.is_empty()).then_some(release));
            shortening.ids.extend(ids);
            // A release's notes name the cases that it retires.
            let is_near =
                release.info.base.iter().chain([release.version()]).any(|it| self.is_meant(it));
            let is_quoting =
                is_near && !shortening.notes && quotes_any(&release.notes()?, self.ids);
            let is_named = !self.named.is_empty() && self.is_meant(release.version());
            shortening.notes |= self.notes && (is_quoting || is_named);
            quoting.extend((is_quoting && !self.notes).then(|| release.version()));
            all.extend(shortening.changes_anything().then_some(shortening));
        }
        let mut warnings = self.require_no_copy(&meant)?;
        if all.is_empty() {
            let cause = "all that is redacted already";
            return Err(REDACTED.finding(cause, "there is nothing to do").into());
        }
        let staged = self.writer.stage_redaction(&all, &[])?;
        warnings.extend(self.check_files(&meant, &staged)?);
        warnings.extend(list(quoting.iter()).map(|versions| format!(
            "the notes of {versions} stay, and quote the intent or speak of these cases; `--notes` takes them out too"
        )));
        warnings.extend(list(self.linked()?.iter()).map(|others| {
            format!("a link joins these cases to {others}, whose text differs and stays")
        }));
        warnings.push(
            "git's history still has the text: docs/takedown.md says how to rewrite it".into(),
        );
        Ok((staged, warnings))
    }

    /// Stages the releases with the cases again, from `folders` or git's history.
    pub fn stage_return(&self, folders: &[Disk]) -> Result<(Removals, Vec<String>)> {
        let history = self.writer.earlier_copies()?;
        let copies =
            folders.iter().map(|it| it as &dyn Files).chain(history.iter().map(|it| it as _));
        let copies = Vec::from_iter(copies);
        let redacted = |release: &Release| Ok(self.ids & &Shortening::as_it_is(*release).ids);
        let without = |(release, ids): (Release<'a>, BTreeSet<CaseId>)| {
            let was = Shortening::as_it_is(release);
            Shortening { ids: &was.ids - &ids, ..was }
        };
        let mut all =
            Vec::from_iter(self.in_each_release("redacted", redacted)?.into_iter().map(without));
        let staying = BTreeSet::from_iter(all.iter().flat_map(|it| it.ids.clone()));
        let mut kept_out = Vec::new();
        for Shortening { release, ids, notes } in all.iter_mut().filter(|it| it.notes) {
            if staying.is_empty() || (self.notes && self.is_meant(release.version())) {
                // Notes may have gone for another takedown, even without naming its case.
                let found = release.notes_in(&copies).filter(|_| ids.is_empty());
                *notes = found
                    .is_none_or(|bytes| quotes_any(&String::from_utf8_lossy(&bytes), &staying));
                kept_out.extend(notes.then(|| release.version()));
            }
        }
        let warning = list(kept_out.iter()).map(|versions| {
            format!("the notes of {versions} stay out: they bear on a case that stays redacted, or no copy has them")
        });
        all.retain(Shortening::changes_anything);
        Ok((self.writer.stage_redaction(&all, &copies)?, Vec::from_iter(warning)))
    }

    fn is_meant(&self, version: &Version) -> bool {
        self.named.is_empty() || self.named.iter().any(|release| release.version() == version)
    }

    /// Every release, with those of the cases that `find` gives if it is meant. Each case must be in
    /// that `state` somewhere, and each named release must have one.
    fn in_each_release(
        &self,
        state: &str,
        find: impl Fn(&Release) -> Result<BTreeSet<CaseId>>,
    ) -> Result<Vec<(Release<'a>, BTreeSet<CaseId>)>> {
        let (mut all, mut unknown) = (Vec::new(), self.ids.clone());
        let refuse = |cause| Err(Error::usage(cause, "`caselock log ID` tells a case's history"));
        for release in self.releases.all() {
            let is_meant = self.is_meant(release.version());
            let ids = if is_meant { find(&release)? } else { BTreeSet::new() };
            if is_meant && ids.is_empty() && !self.named.is_empty() {
                return refuse(format!("none of these cases is {state} in {}", release.version()));
            }
            unknown = &unknown - &ids;
            all.push((release, ids));
        }
        let among = if self.named.is_empty() { "any release" } else { "these releases" };
        match list(unknown.iter()) {
            Some(ids) => refuse(format!("no case with the ID {ids} is {state} in {among}")),
            None => Ok(all),
        }
    }

    /// Refuses while a working case has the text, or a release that is not to keep it has it under
    /// another ID. Warns of a working case that was changed only beside its content.
    fn require_no_copy(&self, meant: &[Release]) -> Result<Vec<String>> {
        let (suite, mut texts) = (Suite::load(&self.writer.files)?, Texts::default());
        let (mut findings, mut differing, mut alike) =
            (Findings::default(), Vec::new(), Vec::new());
        for release in meant {
            let side = release.side()?;
            let going = side.lines(self.ids)?;
            let (mut own, mut working) = (Texts::default(), Vec::new());
            for (id, line) in &going {
                own.add(id, line, &side.settings.fields);
                working.extend(case::find(&suite.cases, id).cloned());
            }
            let repeats = own.among(&working, &suite.config.settings.fields, false);
            if !repeats.iter().any(|it| it.is_whole) {
                differing.push(format!("--release {}", release.version()));
            }
            texts.merge(own);
        }
        let help = match differing.is_empty() {
            true => "remove the case or change its text, and commit that first".to_owned(),
            false => format!(
                "if it is mended already, name only the releases from before: `{}`",
                differing.join(" ")
            ),
        };
        for copy in texts.among(&suite.cases, &suite.config.settings.fields, false) {
            let id = &copy.case.id;
            let cause = match (id == copy.of, copy.is_whole) {
                (true, true) => format!("the working case `{id}` still has the text to redact"),
                (false, _) => format!("the working case `{id}` has the text of `{}`", copy.of),
                (true, false) => {
                    alike.push(id);
                    continue;
                }
            };
            findings.push(REDACTED.finding(cause, &help).at(&copy.case.place));
        }
        let mut named = self.ids.clone();
        for release in self.releases.all().filter(|it| self.is_meant(it.version())) {
            let (rules, cases) = (release.settings()?.fields, release.cases()?);
            let copies = texts.among(&cases, &rules, true);
            for copy in copies.iter().filter(|it| named.insert(it.case.id.clone())) {
                let (version, id) = (release.version(), &copy.case.id);
                let cause = format!("{version} has the text of `{}` as `{id}` too", copy.of);
                let help = format!("add {} to the IDs", shell(id.as_str()));
                findings.push(REDACTED.finding(cause, help));
            }
        }
        findings.finish()?;
        Ok(Vec::from_iter(list(alike.iter()).map(|ids| {
            format!(
                "the working cases keep the text of {ids}, but for annotations and what is shared"
            )
        })))
    }

    /// The other cases that supersede these, or that these supersede.
    fn linked(&self) -> Result<BTreeSet<CaseId>> {
        let links = self.releases.index()?.ancestry().links;
        let pairs = links
            .iter()
            .flat_map(|(new, olds)| olds.iter().flat_map(move |old| [(new, old), (old, new)]));
        let linked =
            pairs.filter(|(own, other)| self.ids.contains(*own) && !self.ids.contains(*other));
        Ok(linked.map(|(_, other)| other.clone()).collect())
    }
}
