//! `join`: rows of other files, merged in by ID.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::rows::{Matched, open_rows};
use super::{FileNo, ReadAs, SourceReader, Usage};
use crate::case::{CaseId, Node, Value};
use crate::finding::keep;
use crate::source::{CONTEXT_FIELD, FileFormat, ReadOptions, is_clutter};
use crate::suite::cache::RowFile;
use crate::suite::rules::{ID_DUPLICATE, IDENTITY_MISSING, JOIN_DIFFERS, JOIN_UNMATCHED};
use crate::suite::{FieldRules, Suite};
use crate::{Error, Finding, Place, Result, parallel};

pub(super) struct Partner {
    row: Node,
    file: FileNo,
    place: Place,
    /// The files of the rows that it was merged into.
    merged_into: Mutex<Vec<FileNo>>,
}

/// The rows of one source's joined files.
#[derive(Default)]
pub(super) struct Partners {
    /// For each file of rows, what each pattern joins to it. Many may share one set.
    joined: HashMap<FileNo, Vec<Arc<BTreeSet<FileNo>>>>,
    /// In the order of their files.
    rows: HashMap<CaseId, Vec<Partner>>,
    /// Whether a joined file could not be read in full, so that a row may lack fields.
    pub are_incomplete: bool,
}

impl Partners {
    /// Reads what is joined to `row_files`. Where `path` matches a joined file too, that is taken
    /// out of them.
    pub fn read(
        reading: &SourceReader,
        source_no: usize,
        row_files: &mut Matched,
        suite: &mut Suite,
        usage: &mut Usage,
        faults: &mut Vec<Finding>,
    ) -> Result<Self> {
        let source = &reading.sources[source_no];
        let (mut partners, mut files, listing) =
            (Self::default(), Matched::new(), &reading.listing);
        let is_taken = |path: &str| !source.excludes(path) && !is_clutter(path);
        for written in &source.joins {
            let (pattern, mut first) = (&written.pattern, None);
            let (names, mut by_parts) = (pattern.names(), HashMap::new());
            faults.extend(listing.require_no_link(pattern, source).err());
            for (&row_file, parts) in row_files.iter() {
                let mut parts = parts.clone();
                parts.retain(|name, _| names.contains(&name.as_str()));
                let found = by_parts.entry(parts).or_insert_with_key(|parts| {
                    let found = listing.taken(&pattern.with_parts(parts), &is_taken);
                    let found = BTreeSet::from_iter(found);
                    found.iter().for_each(|&no| _ = files.entry(no).or_insert(parts.clone()));
                    Arc::new(found)
                });
                if let Some(&no) = found.first() {
                    first.get_or_insert([row_file, no]);
                    partners.joined.entry(row_file).or_default().push(found.clone());
                }
            }
            // A file that no file of rows leads to holds partners without rows.
            for no in listing.taken(pattern, &is_taken) {
                let is_spare = !row_files.contains_key(&no) && !usage.files[no].is_left_out;
                if let Some(parts) = pattern.parts(listing.path(no)).filter(|_| is_spare) {
                    files.entry(no).or_insert(parts);
                }
            }
            usage.ignored.extend(reading.ignored.taken(pattern, &is_taken));
            usage.needed.extend(first.into_iter().flatten());
            if first.is_none() && !row_files.is_empty() {
                faults.push(reading.unmatched(written, source));
            }
        }
        row_files.retain(|no, _| !files.contains_key(no));

        // The settings for reading are those of the files of rows, and fit only files like them.
        let usual = row_files.keys().next().map(|&no| listing.path(no));
        for (no, parts) in &files {
            let mut how = ReadAs { joined: true, ..ReadAs::of(source, parts) };
            if !usual.is_some_and(|usual| FileFormat::are_alike(usual, listing.path(*no))) {
                how.options = ReadOptions::default();
            }
            usage.read_as.insert((source_no, *no), how);
        }
        let read = parallel::map(&Vec::from_iter(files.keys()), |&&no| {
            listing.require_file(no)?;
            let with_id = |mut row| Ok((reading.fields.give_id(&mut row)?, row));
            let (files, path, how) =
                (reading.files, listing.path(no), &usage.read_as[&(source_no, no)]);
            let file =
                RowFile { files, source: source_no, path, options: &how.options, joined: &[] };
            reading.cache.partners(&file, || {
                how.rows(path, open_rows(files, path)?, &reading.reader, reading.fields, with_id)
            })
        });
        for (&no, rows) in files.keys().zip(read) {
            let rows = keep(rows, faults)?;
            partners.are_incomplete |= rows.as_ref().is_none_or(|rows| !rows.findings.is_empty());
            let Some(rows) = rows else { continue };
            faults.extend(rows.findings);
            suite.note_comments(listing.path(no), &rows.comments, faults);
            usage.files[no].is_used = true;
            usage.binary.extend(rows.has_binary.then_some(no));
            let file: Arc<str> = listing.path(no).into();
            for (id, row) in rows.items {
                let place = Place { file: file.clone(), line: row.line };
                let partner = Partner { row, file: no, place, merged_into: Mutex::default() };
                faults.extend(partners.add(id, partner).err());
            }
        }
        Ok(partners)
    }

    fn add(&mut self, id: CaseId, partner: Partner) -> Result<(), Finding> {
        let earlier = self.rows.get(&id).and_then(|partners| partners.last());
        if let Some(first) = earlier.filter(|first| first.file == partner.file) {
            let cause = format!("the ID `{id}` stands twice in this joined file");
            let finding = ID_DUPLICATE.finding(cause, "keep one row");
            return Err(finding.at(&partner.place).also(&first.place));
        }
        self.rows.entry(id).or_default().push(partner);
        Ok(())
    }

    /// Whether a row's fault may only follow from a partner that could not be read.
    pub fn may_explain(&self, error: &Error) -> bool {
        self.are_incomplete && error.findings().iter().any(|it| it.rule == IDENTITY_MISSING.id)
    }

    /// The files that are joined to `row_file`.
    pub fn joined_to(&self, row_file: FileNo) -> impl Iterator<Item = FileNo> {
        self.joined.get(&row_file).into_iter().flatten().flat_map(|files| files.iter().copied())
    }

    /// The partners of the row `id` of `row_file`, which now count as merged.
    pub fn take(&self, id: &CaseId, row_file: FileNo) -> Vec<&Partner> {
        let Some(joined) = self.joined.get(&row_file) else { return Vec::new() };
        let partners = self.rows.get(id).into_iter().flatten();
        partners
            .filter(|partner| joined.iter().any(|files| files.contains(&partner.file)))
            .inspect(|partner| parallel::lock(&partner.merged_into).push(row_file))
            .collect()
    }

    /// Gives a row of `row_file` the fields of each partner that it has.
    pub fn merge_into(&self, row: &mut Node, row_file: FileNo, fields: &FieldRules) -> Result<()> {
        if !self.joined.contains_key(&row_file) {
            return Ok(());
        }
        let id = fields.give_id(row)?;
        for partner in self.take(&id, row_file) {
            merge(row, &partner.row).map_err(|name| {
                let cause = format!("the row `{id}` and its partner disagree on `{name}`");
                let help = "correct one of the two, or rename the field in one file";
                JOIN_DIFFERS.finding(cause, help).on_line(row.line).also(&partner.place)
            })?;
        }
        Ok(())
    }

    /// For each file of rows, the files that gave it partners. And the findings for partners that
    /// no row has taken.
    pub fn finish(self) -> (HashMap<FileNo, BTreeSet<FileNo>>, Vec<Finding>) {
        let (mut merged, mut left) = (HashMap::<_, BTreeSet<_>>::new(), Vec::new());
        for (id, partners) in self.rows {
            for Partner { file, place, merged_into, .. } in partners {
                let row_files = merged_into.into_inner().expect("no holder panics");
                left.extend(row_files.is_empty().then(|| (place, id.clone())));
                row_files.into_iter().for_each(|it| _ = merged.entry(it).or_default().insert(file));
            }
        }
        left.sort_unstable();
        let help =
            "correct the ID or remove the row; if the whole file is spare, list it under `exclude`";
        let finding = |(place, id): (Place, CaseId)| {
            let cause = format!("`join` finds no row with the ID `{id}` to merge this one into");
            JOIN_UNMATCHED.finding(cause, help).at(&place)
        };
        (merged, left.into_iter().map(finding).collect())
    }
}

/// Fails with the name of a field on which the two disagree. The two files' contexts are merged.
pub(super) fn merge(row: &mut Node, partner: &Node) -> Result<(), String> {
    for member in partner.members() {
        let (name, theirs) = (member.key.as_str(), &member.node);
        match row.get(name) {
            None => row.set(name, theirs.clone()),
            Some(own) if agree(own, theirs) => {}
            Some(own @ Node { value: Value::Map(_), .. })
                if name == CONTEXT_FIELD && theirs.as_map().is_some() =>
            {
                let mut context = own.clone();
                merge(&mut context, theirs).map_err(|inner| format!("{name}.{inner}"))?;
                row.set(name, context);
            }
            Some(_) => return Err(name.to_owned()),
        }
    }
    Ok(())
}

/// A table's cell is text, and agrees with the number that is spelt as it is.
fn agree(own: &Node, theirs: &Node) -> bool {
    own.as_text().is_some_and(|text| theirs.as_text() == Some(text))
        || own.to_json().is_ok_and(|json| theirs.to_json().is_ok_and(|other| json == other))
}
