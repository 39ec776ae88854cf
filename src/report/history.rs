//! The log, its signers, and one case's history.

use super::style::{BOLD, DIM, NOTE};
use crate::case::CaseId;
use crate::project::{EntrySummary, KeySummary, RedactionSummary};
use crate::release::case_history::{Event, Happened};
use crate::text::escape::visible;
use crate::text::{count, first_of, number, put};

/// A change names this many fields and files.
const NAMED: usize = 20;

impl KeySummary {
    pub(crate) fn text(&self) -> String {
        format!("{} {}", self.fingerprint, visible(&self.name)).trim_end().to_owned()
    }
}

impl RedactionSummary {
    fn write(&self, out: &mut String) {
        let mut gone = Vec::from_iter((!self.ids.is_empty()).then(|| first_of(&self.ids, NAMED)));
        gone.extend((!self.files.is_empty()).then(|| count(self.files.len(), "file")));
        gone.extend(self.notes.then(|| "the notes".to_owned()));
        let put_back = first_of(&self.put_back, NAMED);
        for (label, what) in [("redacted", gone.join("; ")), ("put back", put_back)] {
            if !what.is_empty() {
                put!(out, "  {NOTE}{label}{NOTE:#}    {}: {}", self.version, visible(&what));
            }
        }
    }
}

impl EntrySummary {
    pub(crate) fn text(&self) -> String {
        let (name, seq) = (&self.name, self.seq);
        let entry = format!("{BOLD}{name} entry {seq}{BOLD:#}");
        let mut out = match (&self.version, self.cases) {
            (Some(version), Some(cases)) => {
                format!("{BOLD}{name} {version}{BOLD:#}: {}", count(cases, "case"))
            }
            (Some(version), None) => format!("{entry}: yank of {version}"),
            _ if self.kind == "redact" => format!("{entry}: redaction"),
            _ if self.kind == "reset" => format!("{entry}: key reset"),
            _ => format!("{entry}: key change"),
        };
        if let (Some(_), Some(redacted @ 1..)) = (self.cases, self.redacted) {
            out += &format!(", {NOTE}{} redacted{NOTE:#}", number(redacted));
        }
        match (self.draft, self.signatures_lacking) {
            (_, lacking @ 1..) => {
                put!(out, " {NOTE}(draft: needs {}){NOTE:#}", count(lacking, "more signature"))
            }
            (true, _) => put!(out, " {NOTE}(draft){NOTE:#}"),
            _ => put!(out),
        }
        if let Some(reason) = &self.yanked {
            put!(out, "  {NOTE}yanked{NOTE:#}      {}", visible(reason));
        }
        if let Some(first) = self.redactions.first() {
            put!(out, "  {NOTE}reason{NOTE:#}      {}", visible(&first.reason));
        }
        self.redactions.iter().for_each(|it| it.write(&mut out));
        self.digest.iter().for_each(|digest| put!(out, "  {DIM}digest{DIM:#}      {digest}"));
        put!(out, "  {DIM}checkpoint{DIM:#}  {}", self.checkpoint);
        self.signed_by.iter().for_each(|key| put!(out, "  {DIM}signed by{DIM:#}   {}", key.text()));
        if let Some(change) = &self.key_change {
            for (label, keys) in [("adds   ", &change.added), ("removes", &change.removed)] {
                keys.iter().for_each(|key| {
                    put!(out, "  {DIM}{label}{DIM:#}     {}", KeySummary::of(key).text())
                });
            }
            let old = change.old_threshold.filter(|old| *old != change.threshold);
            let was = old.map(|old| format!(", was {old}")).unwrap_or_default();
            put!(out, "  {DIM}threshold{DIM:#}   {}{was}", change.threshold);
        }
        out
    }
}

pub fn case_events(events: &[Event]) -> String {
    let ids = |ids: &[CaseId]| first_of(ids, usize::MAX);
    let mut out = String::new();
    for Event { version, what } in events {
        let what = match what {
            Happened::Added { supersedes, .. } if supersedes.is_empty() => "added".to_owned(),
            Happened::Added { supersedes, .. } => format!("added, superseding {}", ids(supersedes)),
            Happened::Redacted { .. } => "held, and redacted".to_owned(),
            Happened::Changed { fields, files, action, .. }
                if fields.is_empty() && files.is_empty() =>
            {
                format!("held, after a line that is redacted ({action})")
            }
            Happened::Changed { fields, files, action, amendments, .. } => {
                let names = fields.iter().chain(files.iter().map(|file| &file.path));
                let names = first_of(Vec::from_iter(names), NAMED);
                match amendments.last() {
                    Some(last) => format!("amended: {names} ({action}): {}", last.reason),
                    None => format!("changed: {names} ({action})"),
                }
            }
            Happened::Restored { .. } => "restored".to_owned(),
            Happened::Superseded { by } => format!("superseded by {}", ids(by)),
            Happened::Retired { reason: None } => "retired".to_owned(),
            Happened::Retired { reason: Some(reason) } => format!("retired: {reason}"),
            Happened::Absent => "left out of this pre-release".to_owned(),
        };
        put!(out, "{BOLD}{version}{BOLD:#}  {}", visible(&what));
    }
    out
}
