//! What `status` says.

use super::diff::differences;
use super::style::BOLD;
use crate::change::SharedFile;
use crate::change::matching::Proposal;
use crate::change::summary::{counts, need};
use crate::injection::EVIDENCE;
use crate::project::Status;
use crate::suite::case_files::CONTEXT_FIELD;
use crate::text::escape::{shell, visible};
use crate::text::{count, first_of, number, put};

/// Each list is cut after this many IDs.
const LISTED: usize = 10;

impl Status {
    pub(crate) fn text(&self) -> String {
        let (mut out, diff) = (String::new(), &self.diff);
        let heading = format!("{BOLD}{}{BOLD:#}: {}", self.name, count(self.cases, "case"));
        let Some(base) = &self.base else {
            put!(out, "{heading}, and no release to compare them with");
            return out + &self.versions();
        };
        put!(out, "{heading}. Since {base}: {}", counts(diff));
        let (shared_alone, own): (Vec<_>, Vec<_>) =
            diff.changed.iter().partition(|case| case.is_only_shared());
        let changed = own.iter().map(|case| {
            let how = match &case.supersedes[..] {
                [] if case.amendments.is_empty() => differences(&case.change),
                [] => format!("amended: {}", differences(&case.change)),
                olds => format!("supersedes {}", first_of(olds, usize::MAX)),
            };
            format!("{} ({how}): {}", case.id, case.change.action)
        });
        let contexts = diff.changed.iter().filter(|case| case.change.context.is_some()).count();
        let context =
            (contexts > 0).then(|| format!("{CONTEXT_FIELD} ({})", count(contexts, "case")));
        let shared = diff.shared_files.iter().map(|SharedFile { change, cases, .. }| {
            let (summary, cases) = (change.summary(), count(*cases, "case"));
            format!("{} ({summary}, {cases}): {}", change.path, change.action)
        });
        list(&mut out, "added", diff.added.iter().map(|case| case.id.to_string()));
        list(&mut out, "retired", diff.retired.iter().map(|case| case.id.to_string()));
        list(&mut out, "changed", changed);
        list(&mut out, "shared", Vec::from_iter(context.into_iter().chain(shared)).into_iter());
        if !shared_alone.is_empty() {
            let cases = count(shared_alone.len(), "case");
            put!(out, "{cases} changed in nothing but what is shared.");
        }
        if !self.moved.is_empty() {
            let cases = count(self.moved.len(), "case");
            put!(out, "{cases} moved to a new ID unchanged: `caselock link --moved` records that.");
        }
        for Proposal { new, old } in self.proposed_links.iter().take(LISTED) {
            let ids = [new.as_str(), old.as_str()];
            let dashes = if ids.iter().any(|id| id.starts_with('-')) { "-- " } else { "" };
            let command = format!("caselock link {dashes}{}", ids.map(shell).join(" "));
            put!(out, "These look alike. If one replaces the other: {command}");
        }
        if self.has_made_ids && !self.proposed_links.is_empty() {
            let command = "caselock amend --all --reason TEXT";
            put!(out, "A corrected row can keep its ID instead: {command}");
        }
        if self.proposed_links.len() > 1 {
            put!(
                out,
                "{} look alike: `--format json` lists them, and `caselock link --proposed` records them all.",
                count(self.proposed_links.len(), "pair")
            );
        }
        put!(out, "{}", need(diff));
        if diff.settings.contains(&EVIDENCE) {
            put!(
                out,
                "Evidence is not carried over for a case that is retired or tests something else now."
            );
        }
        out + &self.versions()
    }

    fn versions(&self) -> String {
        let mut out = String::new();
        if let Some(version) = &self.next_version {
            put!(out, "The next version is {BOLD}{version}{BOLD:#}.");
        }
        self.drafts.iter().for_each(|draft| put!(out, "{draft} is a draft."));
        out
    }
}

fn list(out: &mut String, label: &str, items: impl ExactSizeIterator<Item = String>) {
    let total = items.len();
    items.take(LISTED).for_each(|item| put!(out, "  {label:8}{}", visible(&item)));
    if total > LISTED {
        put!(out, "  {label:8}and {} more", number(total - LISTED));
    }
}
