//! `NOTES.md`, which is signed with its release.
//!
//! It holds IDs, titles and the names of fields and files, and no payloads: forges index it, and models read it.
//! Whoever checks a release writes its notes again, so every word here is part of format 2.

mod message;
mod results;
mod splits;

pub use message::Message;

use std::collections::BTreeMap;

use crate::case::{CaseId, line};
use crate::change::summary::{counts, need};
use crate::change::{Changed, Diff, SharedFile, Side};
use crate::release::{Release, ReleasePlan, Review};
use crate::suite::Base;
use crate::text::escape::{code, code_list, markdown};
use crate::text::{LISTED, Notes, count, first_of, number, put};
use crate::{Result, StoredFormat, ordered_map};

impl Release<'_> {
    /// The maintainers' own words in its notes.
    pub fn message(&self) -> Result<Option<Message>> {
        if self.entry.manifest().format < StoredFormat::V2 || self.entry.removed().notes {
            return Ok(None);
        }
        Ok(Message::in_notes(&self.notes()?))
    }
}

pub fn render(plan: &ReleasePlan) -> Result<String> {
    let (review, version) = (&plan.review, &plan.version);
    let (diff, suite) = (&review.diff, review.suite);
    let mut notes = Notes::default();
    put!(notes.out, "# {} {version}\n", markdown(&suite.config.name));
    let cases = count(suite.cases.len(), "case");
    let message = review.message.as_ref().map(Message::section).unwrap_or_default();
    match &review.base {
        Some(base) => {
            let need = match diff.required_bump {
                Some(_) => need(diff),
                None => "Nothing that caselock sees has changed.".to_owned(),
            };
            put!(notes.out, "{cases}. Since {base}: {}.\n\n{need}", counts(diff));
            notes.out += &message;
            notes.rest = Some(format!("caselock diff {base} {version} --all"));
            splits::write(&mut notes, review)?;
            changes(&mut notes, review)?;
            results::write(&mut notes, diff);
        }
        None => {
            put!(notes.out, "{cases}, in `cases*.jsonl` beside these notes.");
            put!(notes.out, "There is no earlier release to compare scores with.");
            notes.out += &message;
            splits::write(&mut notes, review)?;
        }
    }
    let base = review.base.as_ref().map(|version| Base {
        version: version.to_string(),
        fields: &review.old.settings.fields,
        kind: &review.old.kind,
        superseded: ordered_map(diff.changed.iter().map(|case| (&case.id, &case.supersedes[..]))),
    });
    review.new.kind.write_notes(&mut notes, suite, base.as_ref());
    put!(
        notes.out,
        "\n## Verify\n\n```sh\ncaselock verify {version} --checkpoint DIGEST\n```\n\n\
         Get the checkpoint from the maintainers, and not from this repository. \
         Without one, `verify` shows that the release is intact and who signed it."
    );
    Ok(notes.out)
}

/// The first IDs, each with its title if its kind has such.
fn named<'a>(side: &Side, ids: impl Iterator<Item = &'a CaseId>) -> Result<Vec<String>> {
    let (ids, field) = (Vec::from_iter(ids.take(LISTED)), side.kind.title_field());
    let lines = side.lines(ids.iter().copied().filter(|_| field.is_some()))?;
    let title = |id: &CaseId| line::text_field(lines.get(id)?, field?);
    Ok(ids.into_iter().map(|id| Notes::titled(id.as_str(), title(id))).collect())
}

fn what_changed(case: &Changed) -> String {
    let change = &case.change;
    let files = Vec::from_iter(change.files.iter().map(|file| &file.path));
    let shared = (!change.shared.is_empty()).then(|| number(change.shared.files.len()));
    let lists = [
        ("Supersedes", code_list(&case.supersedes)),
        ("Fields:", code_list(&change.fields)),
        ("Files:", code_list(&files)),
        ("Shared files:", shared.unwrap_or_default()),
        case.extension.as_ref().map(|it| (it.label, code_list(&it.parts))).unwrap_or_default(),
        ("Action:", change.action.to_string()),
    ];
    lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(label, list)| format!("\n  - {label} {list}"))
        .collect()
}

fn changes(notes: &mut Notes, review: &Review) -> Result<()> {
    let Review { old, new, diff, .. } = review;
    notes.list("Added", diff.added.len(), named(new, diff.added.iter().map(|case| &case.id))?);

    let names = named(old, diff.retired.iter().map(|case| &case.id))?;
    let retired = names.into_iter().zip(&diff.retired).map(|(name, case)| match &case.reason {
        Some(reason) => format!("{name}\n  - Reason: {}", markdown(reason)),
        None => name,
    });
    notes.list("Retired", diff.retired.len(), retired);

    amended(notes, diff);
    notes.list("Shared files", diff.shared_files.len(), diff.shared_files.iter().map(shared_file));

    // A case that differs in shared files alone is counted there.
    let is_listed = |case: &&Changed| !case.is_only_shared() || case.change.context.is_some();
    let own = Vec::from_iter(diff.changed.iter().filter(is_listed));
    let names = named(new, own.iter().map(|case| &case.id))?;
    let changed = names.into_iter().zip(&own).map(|(name, case)| name + &what_changed(case));
    notes.list("Changed", own.len(), changed);
    if !own.is_empty() && own.len() < diff.changed.len() {
        let others = count(diff.changed.len() - own.len(), "more case");
        put!(notes.out, "\n{others} changed in shared files alone.");
    }
    Ok(())
}

fn amended(notes: &mut Notes, diff: &Diff) {
    let mut by_reason = BTreeMap::<&str, Vec<&CaseId>>::new();
    for case in &diff.changed {
        for amendment in &case.amendments {
            let ids = by_reason.entry(&amendment.reason).or_default();
            ids.extend((ids.last() != Some(&&case.id)).then_some(&case.id));
        }
    }
    let group = |(reason, ids): (&&str, &Vec<&CaseId>)| {
        let listed = first_of(ids.iter().map(|id| code(id.as_str())), LISTED);
        format!("Reason: {}\n  - {}: {listed}", markdown(reason), count(ids.len(), "case"))
    };
    notes.list("Amended", by_reason.len(), by_reason.iter().map(group));
}

fn shared_file(SharedFile { change, cases, .. }: &SharedFile) -> String {
    let was = change.old_path().map(|path| format!(", was {}", code(path))).unwrap_or_default();
    let (path, cases) = (code(&change.path), count(*cases, "case"));
    format!("{path}: {}{was}, for {cases} ({})", change.summary(), change.action)
}
