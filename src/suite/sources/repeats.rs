//! What stands more than once: rows, IDs, and the cause of a finding.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::Batch;
use crate::Finding;
use crate::case::{Case, CaseId, line, quoted};
use crate::suite::rules::{ID_DUPLICATE, ROW_COPY};
use crate::suite::{CONFIG_FILE, FieldRules, twin_ids};

/// More findings than this with one cause become one.
const MAX_LISTED: usize = 5;

/// Under `id_from`, gives each later copy of a row the ID `ID-2`, `ID-3` and so on. Returns warnings.
pub(super) fn number_copies(batches: &mut [Batch], fields: &FieldRules) -> Vec<Finding> {
    let mut warnings = Vec::new();
    if fields.id_from.is_empty() {
        return warnings;
    }
    let mut cases = Vec::from_iter(batches.iter_mut().flat_map(|batch| &mut batch.cases));
    cases.par_sort_by(|a, b| a.id.cmp(&b.id));
    for same_id in cases.chunk_by_mut(|a, b| a.id == b.id) {
        let Some((first, rest)) = same_id.split_first_mut() else { continue };
        for (copy, n) in rest.iter_mut().filter(|case| case.line == first.line).zip(2..) {
            // An ID that would grow too long stays, and is refused as a duplicate.
            let Ok(id) = CaseId::new(&format!("{}-{n}", first.id)) else { continue };
            let cause = format!("this row is a copy of `{}`, and is kept as `{id}`", first.id);
            let help = "remove it, unless the benchmark's total is meant to count it again";
            warnings.push(ROW_COPY.finding(cause, help).at(&copy.place).also(&first.place));
            copy.line = line::with_field(&copy.line, &fields.id, &quoted(id.as_str())).into();
            copy.id = id;
        }
    }
    warnings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    warnings
}

/// The cases by ID, each ID once, and their positions in the order that they came in.
pub(super) fn sort(
    cases: impl Iterator<Item = Case>,
    fields: &FieldRules,
    faults: &mut Vec<Finding>,
) -> (Vec<Case>, Option<Vec<u32>>) {
    let mut numbered = Vec::from_iter(cases.zip(0_u32..));
    numbered.par_sort_unstable_by(|a, b| a.0.id.cmp(&b.0.id).then(a.1.cmp(&b.1)));
    numbered.dedup_by(|(again, _), (first, _)| {
        faults.extend((again.id == first.id).then(|| duplicate(again, first, fields)));
        again.id == first.id
    });
    let mut order = Vec::from_iter(0..numbered.len() as u32);
    order.par_sort_unstable_by_key(|&at| numbered[at as usize].1);
    let cases = Vec::from_iter(numbered.into_iter().map(|(case, _)| case));
    faults.extend(twin_ids(&cases));
    (cases, Some(order))
}

fn duplicate(again: &Case, first: &Case, fields: &FieldRules) -> Finding {
    let differing = line::changed_fields(&first.line, &again.line);
    let help = match crate::finding::list(differing.iter()) {
        None => "remove this copy".to_owned(),
        Some(names) if !fields.id_from.is_empty() => {
            format!("the rows differ in {names}: correct one, or add such a field to `id_from`")
        }
        Some(_) if again.place.file != first.place.file => format!(
            "give one of them a new ID; if IDs restart in each file, name a part of `path`, such as `{{subset}}`, and write `id: [subset, {}]`",
            fields.id_fields().join(", ")
        ),
        Some(_) => "give one of them a new ID, or list more fields under `id`".to_owned(),
    };
    let cause = format!("the ID `{}` stands twice", again.id);
    ID_DUPLICATE.finding(cause, help).at(&again.place).also(&first.place)
}

/// Makes one finding, with a count, of many that differ only in what they quote or count.
pub(super) fn merge_alike(faults: Vec<Finding>) -> Vec<Finding> {
    let (mut groups, mut positions) = (Vec::<Vec<Finding>>::new(), HashMap::new());
    for fault in faults {
        let words = fault.cause.split('`').step_by(2).flat_map(str::chars);
        let cause = String::from_iter(words.filter(|c| !c.is_ascii_digit()));
        // Each pattern of the settings is a cause of its own.
        let setting = (fault.file.as_deref() == Some(CONFIG_FILE)).then(|| fault.cause.clone());
        let at = *positions.entry((fault.rule, cause, setting)).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        // Many cases may run into one link.
        if fault.line.is_some() || groups[at].last() != Some(&fault) {
            groups[at].push(fault);
        }
    }
    for group in groups.iter_mut().filter(|group| group.len() > MAX_LISTED) {
        let (count, files) =
            (group.len(), HashSet::<_>::from_iter(group.iter().map(|it| &it.file)).len());
        group.truncate(1);
        group[0].cause += &match files {
            1 => format!(" (the first of {count} like it in this file)"),
            _ if files == count => format!(" (and likewise in {} more files)", files - 1),
            _ => format!(" (the first of {count} like it, in {files} files)"),
        };
    }
    groups.into_iter().flatten().collect()
}
