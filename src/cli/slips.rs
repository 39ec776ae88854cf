//! Warnings of what breaks no rule, but is seldom meant and would stay in a release for good.

use super::context::Workspace;
use super::output;
use crate::case::line;
use crate::report::count;
use crate::source::Format;
use crate::suite::{CONFIG_FILE, Kind, LINEAGE_FILE, Suite};
use crate::{Result, suggest};

/// Every warning about `suite`. `prefix` is the way to its folder.
pub fn warn(workspace: &Workspace, suite: &Suite, prefix: &str) -> Result<()> {
    warn_of_ignored(workspace, prefix)?;
    warn_of_unused_fields(suite, prefix);
    if !suite.lineage.reasons.is_empty() {
        let index = workspace.releases()?.index()?;
        for id in suite.lineage.reasons.keys().filter(|id| index.get(id).is_none()) {
            output::warn(&format!(
                "{prefix}{LINEAGE_FILE} says why `{id}` was retired, but no release has had that ID"
            ));
        }
    }
    Ok(())
}

/// Many projects ignore `*.csv` or `*.jsonl`. Hidden files, such as a notebook's copies, are no loss.
fn warn_of_ignored(workspace: &Workspace, prefix: &str) -> Result<()> {
    let mut paths = workspace.files.ignored()?;
    paths.retain(|path| Format::of(path).is_some() && !path.contains("/."));
    if let Some((first, rest)) = paths.split_first() {
        let more = match rest.len() {
            0 => String::new(),
            n => format!(" and {}", count(n, "more case file")),
        };
        output::warn(&format!(
            "a release leaves out {prefix}{first}{more}, which git ignores; `git add --force` takes a file in"
        ));
    }
    Ok(())
}

/// A misspelt identity field protects nothing, and to correct it later takes a major step.
fn warn_of_unused_fields(suite: &Suite, prefix: &str) {
    let rules = &suite.config.terms.fields;
    let Some(first) = suite.cases.first().filter(|_| rules.kind == Kind::Records) else { return };
    let known = line::changed_fields("{}", &first.line);
    for name in &rules.identity {
        if suite.cases.iter().all(|case| line::field(&case.line, name).is_none()) {
            let hint = suggest(name, known.iter().map(String::as_str));
            output::warn(&format!(
                "no case has the field `{name}`, which `identity` names in {prefix}{CONFIG_FILE}; {hint}"
            ));
        }
    }
}
