//! What every form of an audit says: the verdict, the guessed settings and the next step.

mod markdown;
mod table;
mod text;

use std::path::PathBuf;

pub use markdown::markdown;
pub use text::text;

use crate::Finding;
use crate::project::AuditOptions;
use crate::scores::audit::{Audit, AuditStep, ChangeCounts, OverallChange};
use crate::suite::Step;
use crate::text::escape::shell;
use crate::text::{count, number};

impl AuditStep {
    /// How it differs from an earlier revision, if there is one and it can be read.
    pub(super) fn change(&self) -> Option<&ChangeCounts> {
        self.counts.as_ref().filter(|_| self.old.is_some())
    }

    pub(super) fn needs(&self) -> Option<Step> {
        self.change()?.required_bump
    }

    /// Whether it is the first that can be read.
    fn is_start(&self) -> bool {
        self.old.is_none() && self.counts.is_some()
    }

    /// How many results it makes void, or drops.
    fn results_lost(&self) -> usize {
        self.change().map_or(0, |it| it.rerun + it.regrade + it.retired)
    }

    /// Whether there is nothing to say of it, as of a commit that only reformats, or that is as
    /// broken as the last.
    pub(super) fn has_nothing_new(&self) -> bool {
        !self.is_start() && self.needs().is_none() && self.findings.is_empty()
    }

    /// Its findings, those of one rule together.
    pub(super) fn findings_by_rule(&self) -> Vec<Vec<&Finding>> {
        let mut groups = Vec::<Vec<&Finding>>::new();
        for finding in &self.findings {
            match groups.iter_mut().find(|group| group[0].rule == finding.rule) {
                Some(group) => group.push(finding),
                None => groups.push(vec![finding]),
            }
        }
        groups
    }
}

/// The command to go on with: if there is a change, the diff that is most worth a look.
pub fn next_step(audit: &Audit, options: &AuditOptions) -> String {
    let set_up = match (&options.config, &audit.proposed_settings) {
        (Some(_), _) => "with these settings in caselock.yaml, ".to_owned(),
        (_, Some(_)) => {
            let word = |path: &PathBuf| shell(&path.to_string_lossy()).into_owned();
            let paths = Vec::from_iter(options.paths.iter().map(word)).join(" ");
            let paths = if paths.is_empty() { "." } else { &paths };
            let flags = if options.fields.names_fields() { " with these flags" } else { "" };
            format!("after `caselock init {paths}`{flags}, ")
        }
        _ => String::new(),
    };
    let changes = audit.steps.iter().filter(|step| step.needs().is_some());
    match changes.max_by_key(|step| (!step.findings.is_empty(), step.results_lost())) {
        Some(AuditStep { old: Some(old), new, .. }) => {
            format!("{set_up}`caselock diff {} {}` shows what changed", shell(old), shell(new))
        }
        _ if !audit.by_commit => "`--commits` audits each commit".to_owned(),
        _ => format!("{set_up}`caselock check` judges the working cases"),
    }
}

/// `40 commits`, `3 revisions`: what was audited.
pub(super) fn extent(audit: &Audit) -> String {
    count(audit.steps.len(), if audit.by_commit { "commit" } else { "revision" })
}

/// What it all means for scores, in sentences that quote revisions between backticks.
pub(super) fn verdict(audit: &Audit) -> Vec<String> {
    let mut sentences = Vec::from_iter(audit.overall.as_ref().map(what_holds));
    let steps = Vec::from_iter(audit.steps.iter().filter(|step| step.change().is_some()));
    if steps.len() > 1 {
        let major = steps.iter().filter(|step| step.needs() == Some(Step::Major)).count();
        let (major, all) = (number_or_none(major), count(steps.len(), "step"));
        sentences.push(format!("Scores break at {major} of {all}."));
    }
    let unread = audit.steps.iter().rev().take_while(|step| step.counts.is_none());
    sentences.extend(unread.last().map(|step| {
        format!("Nothing from `{}` on can be read, so later changes are not counted.", step.new)
    }));
    sentences.extend(audit.findings().next().is_none().then(|| "There are no findings.".into()));
    sentences
}

fn number_or_none(n: usize) -> String {
    if n == 0 { "none".to_owned() } else { number(n) }
}

fn what_holds(OverallChange { old, new, counts }: &OverallChange) -> String {
    let ChangeCounts { cases, rerun, regrade, added, moved, retired, .. } = *counts;
    let under_new_ids =
        if moved > 0 { format!("new ({} only in their IDs)", number(moved)) } else { "new".into() };
    let rest = [
        (rerun, "to rerun"),
        (regrade, "to regrade"),
        (added, &under_new_ids),
        (retired, "retired"),
    ];
    let rest =
        rest.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{} {what}", number(*n)));
    let rest =
        Vec::from_iter(counts.voided_by.map(str::to_owned).into_iter().chain(rest)).join(", ");
    let (holding, colon) =
        (number_or_none(counts.holding()), if rest.is_empty() { "" } else { ": " });
    let cases = count(cases, "case");
    format!("Results from `{old}` hold for {holding} of the {cases} in `{new}`{colon}{rest}.")
}

pub(super) fn skipped(audit: &Audit) -> Option<String> {
    let (earlier, first) = (audit.skipped.len(), &audit.steps.first()?.new);
    if let Some(path) = &audit.moved_from {
        return Some(format!(
            "Left out: the past before `{first}`, when cases were in `{path}`. To audit it, add a source for that place to the settings, and pass them with `--config`."
        ));
    }
    let earlier = (earlier > 0).then(|| count(earlier, "revision"))?;
    Some(format!("Left out: {earlier} before `{first}`, with no cases yet."))
}

/// The guessed settings, and with `all` the comments that give the reasons.
fn settings(audit: &Audit, all: bool) -> Vec<&str> {
    let lines = audit.proposed_settings.iter().flat_map(|text| text.lines());
    let says_nothing = |line: &str| {
        line.trim_start().starts_with('#') || (line.ends_with(": []") && line != "identity: []")
    };
    lines.filter(|line| all || !says_nothing(line)).collect()
}

/// What stands above the guessed settings.
fn settings_title(all: bool) -> String {
    let hint = if all { "" } else { " (`--all` says why)" };
    format!("Settings, guessed as by `caselock init`{hint}:")
}
