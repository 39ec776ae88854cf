//! Answers that lie in files of their own, under the IDs of the questions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::patterns::with_names;
use super::rows::Members;
use super::survey::{Row, RowFile};
use super::{Draft, Tree, words};
use crate::source::paths::{folder, is_within, name};
use crate::source::{FileFormat, Pattern};

/// So many files of questions are searched for a partner whose path gives the pattern.
const MAX_TRIED: usize = 20;

/// Whether a file has answers, and nothing that they answer.
pub fn is_partner(file: &RowFile) -> bool {
    file.has_answers() && file.input_field().is_none()
}

/// Adds `join` to `draft` if there are such files, and returns their paths.
pub fn propose<'t>(
    tree: &'t Tree,
    members: &Members,
    id: Option<&str>,
    draft: &mut Draft,
) -> Vec<&'t str> {
    let first = members[0].0;
    let id = id.or_else(|| first.id_field());
    let Some(id) = id.filter(|_| !members.iter().any(|(file, _)| file.has_answers())) else {
        return Vec::new();
    };
    let names = BTreeSet::from_iter(members.iter().map(|(file, _)| name(&file.path)));
    let is_near = |path: &&str| {
        is_within(path, folder(folder(&first.path)))
            && !tree.row_files.contains_key(*path)
            && (names.contains(name(path)) || words::has(path, words::ANSWER_FILES))
    };
    let read = |path| Some(RowFile::read(tree.files, path, FileFormat::of(path)?));
    let near = Vec::from_iter(tree.paths().filter(is_near).filter_map(read));
    let partners = tree.row_files.values().chain(&near).filter(|file| is_partner(file));
    let partners = HashMap::<_, _>::from_iter(partners.map(|file| (file.path.as_str(), file)));

    let mut votes = BTreeMap::<String, usize>::new();
    for (file, parts) in members.iter().take(MAX_TRIED) {
        let ids = HashSet::<_>::from_iter(file.rows.iter().filter_map(|row| key(row, id)));
        let is_known = |row: &&Row| key(row, id).is_some_and(|key| ids.contains(&key));
        for partner in partners.values() {
            if 2 * partner.rows.iter().filter(is_known).count() > partner.rows.len() {
                *votes.entry(with_names(&partner.path, parts)).or_default() += 1;
            }
        }
    }
    let best = votes.into_iter().filter_map(|(text, votes)| {
        let pattern = Pattern::parse(&text).ok()?;
        Some(((pattern.names().len(), votes), text, pattern))
    });
    let Some((_, text, pattern)) = best.max_by_key(|(rank, ..)| *rank) else { return Vec::new() };

    let (mut joined, mut rows) = (BTreeSet::new(), draft.rows.iter_mut());
    for (file, parts) in members {
        let partner = partners.get(pattern.with_parts(parts).to_string().as_str());
        joined.extend(partner.map(|partner| partner.path.as_str()));
        let answers = partner.iter().flat_map(|partner| &partner.rows);
        let answers = HashMap::<_, _>::from_iter(answers.map(|row| (key(row, id), row)));
        for row in rows.by_ref().take(file.rows.len()) {
            row.extend(answers.get(&key(row, id)).into_iter().flat_map(|&answer| answer.clone()));
        }
    }
    draft.set("join", [text], "These rows have answers under the same IDs, and are merged in.");
    tree.paths().filter(|path| joined.contains(path)).collect()
}

fn key(row: &Row, id: &str) -> Option<u64> {
    row.get(id).map(|cell| cell.hash)
}
