//! What is seldom meant, and would stay in a release for good.

use std::collections::BTreeSet;

use super::Notices;
use super::uncommitted::named_parts;
use super::workspace::Workspace;
use crate::case::set_digest;
use crate::release::rules::UNCOMMITTED;
use crate::source::{FileFormat, Files, MAX_FILE_BYTES, is_clutter};
use crate::suite::rules::FILE_IGNORED;
use crate::suite::sources::Coverage;
use crate::suite::{CONFIG_FILE, Config, LINEAGE_FILE, Suite};
use crate::text::count;
use crate::{Finding, Findings, Result, grouped};

/// Every warning about `suite`. `prefix` is the way to its folder.
pub fn warn(
    workspace: &Workspace,
    suite: &Suite,
    prefix: &str,
    notices: &mut Notices,
) -> Result<()> {
    if let Some((first, rest)) = ignored(workspace, &suite.config, &suite.coverage)?.split_first() {
        notices.warn(format!(
            "git ignores {prefix}{first}{}, so `tag` will refuse; `git add --force` takes a file in",
            and_more(rest.len(), "more file")
        ));
    }
    let more_doubts = suite.kind.warnings(suite, &*workspace.files);
    let by_cause = grouped(suite.doubts.iter().chain(&more_doubts).map(|doubt| {
        // Each setting is a cause of its own.
        let setting = (doubt.file.as_deref() == Some(CONFIG_FILE)).then_some(&doubt.cause);
        ((doubt.rule, setting), doubt)
    }));
    for alike in by_cause.into_values() {
        let Finding { file, line, cause, help, .. } = alike[0];
        let file = file.as_deref().unwrap_or_default();
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let more = and_more(alike.len() - 1, "more line");
        notices.warn(format!("{prefix}{file}{line}{more}: {cause}; {help}"));
    }
    let retired = suite.lineage.reasons.keys().map(|id| (id, "retired"));
    let named =
        Vec::from_iter(retired.chain(suite.lineage.amendments.keys().map(|id| (id, "amended"))));
    if !named.is_empty() {
        let index = workspace.releases()?.index()?;
        for (id, what) in named.into_iter().filter(|(id, _)| index.get(id).is_none()) {
            notices.warn(format!(
                "{prefix}{LINEAGE_FILE} says why `{id}` was {what}, but no release has had that ID"
            ));
        }
    }
    Ok(())
}

/// A release is made from what git holds, and many projects ignore `*.csv` or `*.jsonl`.
pub fn require_none_ignored(
    workspace: &Workspace,
    config: &Config,
    working: &Coverage,
) -> Result<()> {
    let cause = "git ignores this file, so the release would leave it out";
    let help = match config.sources.is_empty() {
        true => "commit it with `git add --force`, or move it out of the suite",
        false => "commit it with `git add --force`, or list it under its source's `exclude`",
    };
    let (paths, mut findings) = (ignored(workspace, config, working)?, Findings::default());
    findings.extend(paths.into_iter().map(|path| FILE_IGNORED.finding(cause, help).in_file(path)));
    findings.finish()
}

/// Refuses where git has taken the CR out of a table's cells, as `text=auto` does on commit. The
/// work tree then counts as clean, and still holds other cases than `committed`.
pub fn require_same_tables(
    working: &dyn Files,
    committed: &dyn Files,
    suite: &Suite,
) -> Result<()> {
    let files = BTreeSet::from_iter(suite.cases.iter().map(|case| &*case.place.file));
    for path in files {
        let is_table = FileFormat::of(path).is_some_and(FileFormat::is_table);
        if !is_table || working.size(path)? == committed.size(path)? {
            continue;
        }
        // Where every line ends in CRLF, that is read as LF anyway.
        let bytes = working.read(path, MAX_FILE_BYTES)?.unwrap_or_default();
        if memchr::memchr_iter(b'\n', &bytes).any(|at| !bytes[..at].ends_with(b"\r")) {
            if set_digest(&Suite::load(working)?.cases) == set_digest(&suite.cases) {
                break;
            }
            let cause =
                "git has changed line ends in this table's cells, so the commit holds other cases";
            let help =
                "give it `-text` in .gitattributes, then `git add --renormalize` it and commit";
            return Err(UNCOMMITTED.finding(cause, help).in_file(path).into());
        }
    }
    Ok(())
}

/// Hidden files and folders, such as a tool's cache, are no loss.
fn ignored<'a>(
    workspace: &'a Workspace,
    config: &Config,
    working: &'a Coverage,
) -> Result<Vec<&'a str>> {
    let (mut paths, parts) = (workspace.files.ignored()?, named_parts(config));
    paths
        .retain(|path| FileFormat::of(path).is_some() && !path.contains("/.") && !is_clutter(path));
    paths.retain(|path| path.split('/').next().is_some_and(|top| parts.contains(&top)));
    paths.extend(working.ignored.iter().map(String::as_str));
    Ok(paths)
}

fn and_more(n: usize, noun: &str) -> String {
    if n == 0 { String::new() } else { format!(" and {}", count(n, noun)) }
}
