//! Broken rules, worded for a past that nobody can change.

use crate::case::Digest;
use crate::change::rules::{ID_RENUMBERED, ID_RETIRED, ID_REUSED, VERSION_STEP};
use crate::change::{Diff, Record, Version};
use crate::suite::Step;
use crate::suite::rules::{ID_DUPLICATE, LFS_MISSING, PATTERN_UNMATCHED, ROW_COPY, SAME_CONTENT};
use crate::{Error, Finding, Result};

/// A finding against an ID rule, for the ID of `record` now that it has `content`. `name_of` gives
/// the revision that a version of the index stands for.
pub(super) fn reuse<'a>(
    finding: Finding,
    record: &Record,
    content: Digest,
    name_of: impl Fn(&Version) -> &'a str,
) -> Finding {
    let id = &record.id;
    let cause = match (&record.retired, &record.identity) {
        (Some(left), _) if finding.rule == ID_RETIRED.id => {
            let is_same = record.contents.last() == Some(&content);
            let how = if is_same { "unchanged" } else { "as another case" };
            format!("`{id}` left in {}, and returns {how}", name_of(left))
        }
        _ if finding.rule == ID_RENUMBERED.id => {
            finding.cause.replacen(&format!(", published in {},", record.first), "", 1)
        }
        (_, Some(identity)) => {
            format!("`{id}` now has another `{}`", identity.fields.join("` or `"))
        }
        (_, None) => format!("`{id}` now names another case"),
    };
    not_to_match(Finding { cause, ..finding })
}

/// A finding about an ID, with the only next step that is left.
pub(super) fn not_to_match(finding: Finding) -> Finding {
    finding.with_help("do not match results by this ID across this step")
}

pub(super) fn too_small(claimed: Step, diff: &Diff) -> Option<Finding> {
    let needed = diff.required_bump.filter(|needed| *needed > claimed)?;
    let cause = format!("the tags claim a {claimed} step, and the change needs a {needed} one");
    Some(VERSION_STEP.finding(cause, "do not compare totals across these two tags"))
}

/// Taken at its word, such a revision would retire every ID, and the next would reuse them all.
pub(super) fn no_cases() -> Finding {
    let help = "if the cases had moved, add a pattern for where they were to `sources`";
    PATTERN_UNMATCHED.finding("the settings find no case in this revision", help)
}

/// Why the revision `name` cannot be read, if the fault is its own and not this machine's.
pub(super) fn of_revision(error: Error, name: &str) -> Result<Vec<Finding>> {
    let in_revision = |finding: Finding| {
        Finding { cause: format!("in `{name}`, {}", finding.cause), ..finding }.unable()
    };
    match error {
        Error::Unable(finding) => Err(in_revision(finding)),
        Error::Broken(findings) => match findings.iter().find(|it| it.rule == LFS_MISSING.id) {
            Some(missing) => {
                Err(in_revision(missing.clone().with_help("run `git lfs fetch --all`")))
            }
            None => Ok(findings),
        },
    }
}

/// Whether its cause says which case it is about, in whatever file that stands.
pub fn names_case(finding: &Finding) -> bool {
    let rules = [ID_DUPLICATE, ID_RENUMBERED, ID_RETIRED, ID_REUSED, ROW_COPY, SAME_CONTENT];
    rules.iter().any(|rule| rule.id == finding.rule)
}
