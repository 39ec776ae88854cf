//! The files that rows rest on: those that their values name, and a policy or database beside them.

use std::collections::{BTreeSet, HashMap};

use super::answers::Answers;
use super::patterns::{literal, with_names};
use super::rows::Members;
use super::survey::{Row, fields_of};
use super::{Draft, Tree, words};
use crate::source::paths::{folder, is_within, name, stem_and_ending};
use crate::source::{Parts, Pattern};
use crate::{hash_grouped, ordered_map};

/// So many files of one name are tried for the pattern that they would give.
const MAX_TRIED: usize = 20;

/// Adds these to `draft`, and returns their paths. `taken` are the files of rows of all sources.
pub fn propose<'t>(
    tree: &'t Tree,
    members: &Members,
    taken: &[&str],
    draft: &mut Draft,
) -> Vec<&'t str> {
    let joins = draft.patterns("join");
    let taken = BTreeSet::from_iter(taken.iter().copied());
    let is_free = |path: &&str| !taken.contains(path) && !joins.iter().any(|it| it.matches(path));
    let free = BTreeSet::from_iter(tree.paths().filter(is_free));
    let names = |&path: &&'t str| [(name(path), path), (stem_and_ending(path).0, path)];
    let by_name = hash_grouped(free.iter().flat_map(names));
    let search = Search { tree, free, by_name, parts: draft.parts.clone() };

    let mut paths = Vec::new();
    let fields = fields_of(&draft.rows).into_iter().filter(|field| *field != "split");
    let named =
        fields.filter_map(|field| Some((field.to_owned(), search.named(field, &draft.rows)?)));
    let answer = Answers::of(&Vec::from_iter(&draft.rows)).certain.map(str::to_owned);
    for (field, (pattern, found)) in named.collect::<Vec<_>>() {
        let key = if answer.as_ref() == Some(&field) { "grading_files" } else { "files" };
        draft.set(key, [pattern], &format!("Each value of `{field}` names a file."));
        paths.extend(found);
    }

    let mut homes = HashMap::new();
    for (file, parts) in members {
        let home = folder(&file.path);
        homes.insert(if file.is_one_document() { folder(home) } else { home }, parts);
    }
    let mut beside = BTreeSet::new();
    for &path in search.free.iter().filter(|path| tree.is_asked_for(path)) {
        if let Some(parts) = homes.get(folder(path))
            && words::has(stem_and_ending(path).0, words::CONTEXT_FILES)
            && !tree.row_files.get(path).is_some_and(|file| file.has_cases())
        {
            let start = with_names(&path[..path.len() - name(path).len()], parts);
            beside.insert(start + &literal(name(path)));
            paths.push(path);
        }
    }
    draft.set("files", beside, "A policy, a prompt or a database lies beside the rows.");
    paths
}

struct Search<'t> {
    tree: &'t Tree<'t>,
    /// The files that no source reads rows from.
    free: BTreeSet<&'t str>,
    /// Those, by their names with and without the ending.
    by_name: HashMap<&'t str, Vec<&'t str>>,
    parts: Vec<String>,
}

impl<'t> Search<'t> {
    /// The pattern by which every value of `field` names a file, and those files.
    fn named(&self, field: &str, rows: &[Row]) -> Option<(String, Vec<&'t str>)> {
        let values = rows.iter().flat_map(|row| {
            let texts = row.get(field).into_iter().flat_map(|cell| &cell.texts);
            texts.map(move |text| (row, text.trim_start_matches("./")))
        });
        let (row, first) = values.clone().next()?;
        let is_path = first.contains(['.', '/']);
        let is_key = words::is(field, words::ID) || self.parts.iter().any(|part| part == field);
        // A word or a number may be a file's name by chance.
        let is_telling = is_key || first.parse::<f64>().is_err();
        let is_name = is_telling && values.clone().any(|(_, value)| value != first);
        if !is_path && !is_name {
            return None;
        }
        let is_near = |path: &&&str| {
            is_path || self.tree.asked.iter().any(|asked| is_within(path, folder(asked)))
        };
        self.by_name.get(name(first))?.iter().filter(is_near).take(MAX_TRIED).find_map(|path| {
            let (start, end) = path.rsplit_once(first)?;
            let start = with_names(start, &self.parts_of(row));
            let text = format!("{start}{{{field}}}{}", literal(end));
            let pattern = Pattern::parse(&text).ok()?;
            let file = |(row, value): (&Row, &str)| {
                let mut parts = self.parts_of(row);
                parts.insert(field.to_owned(), value.to_owned());
                self.free.get(pattern.with_parts(&parts).to_string().as_str()).copied()
            };
            Some((text, values.clone().map(file).collect::<Option<_>>()?))
        })
    }

    fn parts_of(&self, row: &Row) -> Parts {
        let part = |name: &String| Some((name.clone(), row.get(&**name)?.text()?.to_owned()));
        ordered_map(self.parts.iter().filter_map(part))
    }
}
