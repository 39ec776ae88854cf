//! Files of rows that belong together, as one source.

use std::collections::{BTreeSet, HashMap};

use super::survey::{RowFile, fields_of, with_parts};
use super::{Candidate, Draft, Evidence, Tree, attach, counts, join, patterns, words};
use crate::source::paths::{depth, folder, name, stem_and_ending};
use crate::source::rules::NOT_A_CASE;
use crate::source::{Parts, Pattern, ReadOptions};
use crate::{Result, counted};

/// A source's files of rows, each with the named parts of its path.
pub type Members<'a> = [(&'a RowFile, Parts)];

/// Groups the files that one pattern and one set of settings can read, and whose rows are alike.
pub fn families<'a>(files: impl IntoIterator<Item = &'a RowFile>) -> Vec<Vec<&'a RowFile>> {
    let mut families: Vec<Vec<&RowFile>> = Vec::new();
    // For each field, the positions of the families whose first file has it.
    let mut with_field = HashMap::<&str, Vec<usize>>::new();
    for file in files.into_iter().filter(|file| !file.rows.is_empty()) {
        // A like file has its input field, or else one of any half of its fields: take the rarest.
        let having = |name: &str| with_field.get(name).map_or(&[][..], Vec::as_slice);
        let mut names = Vec::from_iter(file.fields.iter().map(String::as_str));
        names.sort_by_key(|name| having(name).len());
        names.truncate(names.len().div_ceil(2));
        let names = file.input_field().map_or(names, |name| vec![name]);
        let near = BTreeSet::from_iter(names.into_iter().flat_map(having).copied());
        if let Some(at) = near.into_iter().find(|&at| are_alike(families[at][0], file)) {
            families[at].push(file);
        } else {
            for name in &file.fields {
                with_field.entry(name).or_default().push(families.len());
            }
            families.push(vec![file]);
        }
    }
    families
}

fn are_alike(a: &RowFile, b: &RowFile) -> bool {
    let but_quotes = |file: &RowFile| ReadOptions { quotes: None, ..file.options.clone() };
    depth(&a.path) == depth(&b.path)
        && stem_and_ending(&a.path).1 == stem_and_ending(&b.path).1
        && but_quotes(a) == but_quotes(b)
        && a.input_field() == b.input_field()
        && (a.input_field().is_some() || a.has_fields_like(b))
}

pub fn candidate(mut family: Vec<&RowFile>) -> Candidate<'_> {
    // Where most folders have a file of one name, the others beside it are its variants.
    let counts = counted(family.iter().map(|file| name(&file.path)));
    let usual = counts.into_iter().find(|&(name, count)| {
        count > 1
            && 2 * count > family.len()
            && !words::of(name).iter().any(|it| words::is_split(it))
    });
    family.retain(|file| usual.is_none_or(|(usual, _)| name(&file.path) == usual));
    let evidence = match family[0] {
        file if are_output(&family) && !file.has_cases() => Evidence::None,
        _ if are_output(&family) => Evidence::Structure,
        file if file.input_field().is_some() => Evidence::Questions,
        file if file.has_answers() => Evidence::Answers,
        _ => Evidence::Structure,
    };
    let cases = family.iter().map(|file| file.rows.len()).sum();
    Candidate { evidence, cases, layout: super::Layout::Rows(family) }
}

/// Whether a program wrote the files: they are results, or a package manager's lock.
pub fn are_output(family: &[&RowFile]) -> bool {
    let is_output = |path: &str| {
        words::has(folder(path), words::RESULT_FOLDERS)
            || stem_and_ending(path).0.ends_with("-lock")
    };
    family.iter().all(|file| is_output(&file.path))
}

/// `family` is sorted by path. `taken` are the files of rows of all sources.
pub fn draft(tree: &Tree, family: &[&RowFile], taken: &[&str], id: Option<&str>) -> Result<Draft> {
    let mut paths = Vec::from_iter(family.iter().map(|file| file.path.as_str()));
    let fields = fields_of(family.iter().flat_map(|file| &file.rows));
    let is_file_a_case = family.len() > 1 && family.iter().all(|file| file.is_one_document());
    let has_id = words::likeliest(fields.iter().copied(), words::ID).is_some();
    let last = is_file_a_case.then_some(if has_id { "*" } else { "{id}" });
    let text = patterns::common(&paths, last, &fields);
    let lacks_split = !is_file_a_case && !fields.contains("split");
    let text = patterns::with_shared_split(&text, &paths).filter(|_| lacks_split).unwrap_or(text);
    let pattern = Pattern::parse(&text)?;
    let parts = |file: &RowFile| pattern.parts(&file.path).unwrap_or_default();
    let members = Vec::from_iter(family.iter().map(|&file| (file, parts(file))));

    let mut draft = Draft::new(&pattern);
    let reason = match (is_file_a_case, draft.parts.is_empty()) {
        (true, _) => "Each file is one case.",
        (false, true) => "Each row is one case.",
        (false, false) => "Each row is one case, and gets the named parts of its path as fields.",
    };
    draft.set("path", [text], reason);
    set_options(&mut draft, family);
    for (file, parts) in &members {
        draft.rows.extend(file.rows.iter().map(|row| with_parts(row.clone(), parts)));
    }
    paths.extend(join::propose(tree, &members, id, &mut draft));
    paths.extend(attach::propose(tree, &members, taken, &mut draft));
    tie_to_examples(tree, &members, &mut draft);

    // A damaged file stays in, so that it is refused and not passed over.
    let is_damaged = |path: &str| {
        tree.row_files.get(path).is_some_and(|file| {
            file.rows.is_empty() && file.faults.iter().any(|fault| fault.rule != NOT_A_CASE.id)
        })
    };
    paths.extend(tree.paths().filter(|path| pattern.matches(path) && is_damaged(path)));
    let wanted = BTreeSet::from_iter(paths.iter().copied());
    let others = tree.paths().filter(|path| pattern.matches(path) && !wanted.contains(path));
    let reason = "These match `path`, and are unlike the other files or were not asked for.";
    draft.set("exclude", patterns::exclusions(others, &paths), reason);
    draft.doubts.extend(counts::doubt(family));
    Ok(draft)
}

fn set_options(draft: &mut Draft, family: &[&RowFile]) {
    let ReadOptions { rows, key, columns, .. } = family[0].options.clone();
    let reason = "Where the rows are. Each keeps the rest of its file as `case_context`.";
    draft.set("rows", rows, reason);
    draft.set("key", key, "The rows stand under keys, which this field gets.");
    if !columns.is_empty() {
        draft.doubts.push(format!(
            "the first row of {} seems to be data, so the columns got numbers; name them in `columns` before the first release, or remove that key if the row is a header",
            family[0].path
        ));
    }
    draft.set("columns", columns, "The table has no header. These names are part of each case.");
    let quotes = family.iter().find_map(|file| file.options.quotes);
    draft.set("quotes", quotes.map(|it| it.to_string()), "A quote is plain text in these cells.");
}

fn tie_to_examples(tree: &Tree, members: &Members, draft: &mut Draft) {
    let splits = members.iter().filter(|(file, _)| !file.is_one_document());
    let splits = BTreeSet::from_iter(splits.filter_map(|(_, parts)| parts.get("split")));
    // A lone split is what is scored.
    if splits.len() < 2 {
        return;
    }
    let examples = splits.iter().filter(|split| words::is(split, words::EXAMPLE_SPLITS));
    let of_rows = draft.guesses.iter().filter(|guess| matches!(guess.key, "path" | "join"));
    let mut files = Vec::new();
    let has_files = |pattern: Pattern| tree.paths().any(|path| pattern.matches(path));
    for text in of_rows.flat_map(|guess| &guess.values) {
        for split in examples.clone() {
            // `{{` is a literal brace.
            let pieces = text.split("{{").map(|piece| piece.replace("{split}", split));
            let filled = Vec::from_iter(pieces).join("{{");
            if filled != *text && Pattern::parse(&filled).is_ok_and(has_files) {
                files.push(filled);
            }
        }
    }
    draft.set("files", files, "This split seems to hold few-shot examples, which the model sees.");
}
