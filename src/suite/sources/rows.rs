//! Finds each source's files of rows, and makes cases of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Cursor, Read};
use std::sync::Arc;

use super::join::Partners;
use super::{Batch, FileNo, ReadAs, Source, SourcePattern, SourceReader, Usage};
use crate::case::{Member, Node, dotted};
use crate::finding::keep;
use crate::source::rules::SETTING;
use crate::source::{
    self, FileFormat, Files, Header, INDEX_FIELD, MAX_POINTER_BYTES, Parts, Reader, Rows,
    StoredFile, is_clutter,
};
use crate::suite::cache::RowFile;
use crate::suite::case_files::{CONTEXT_FIELD, RESERVED_FIELDS};
use crate::suite::rules::{FIELD_RESERVED, FOLDER_WITHOUT_ROW, LFS_MISSING, PART_DIFFERS};
use crate::suite::{CaseRow, FieldRules, RowReader, Suite, is_aside};
use crate::{Finding, IoContext, Result, parallel};

/// Files by their position, each with the named parts of its path.
pub(super) type Matched = BTreeMap<FileNo, Parts>;

impl SourceReader<'_> {
    /// The cases, without their files, in the order of the sources. `suite` gets the rows' links.
    pub(super) fn batches(
        &self,
        suite: &mut Suite,
        usage: &mut Usage,
        faults: &mut Vec<Finding>,
    ) -> Result<Vec<Batch>> {
        let (mut batches, mut read_by) = (Vec::new(), HashMap::<_, Vec<&Source>>::new());
        for (n, source) in self.sources.iter().enumerate() {
            if source.paths.is_empty() {
                let matched = self.matched(source.case_patterns(), source, usage, faults);
                faults.extend(self.cases_without_input(source, &matched));
                self.cases_of_files(n, matched, &mut batches, faults)?;
                continue;
            }
            let mut matched = self.matched(source.paths.iter(), source, usage, faults);
            let partners = Partners::read(self, n, &mut matched, suite, usage, faults)?;
            let mut read_twice = matched.keys().filter(|&&no| {
                let earlier = read_by.entry(no).or_default();
                earlier.push(source);
                earlier.iter().filter(|other| other.options == source.options).count() > 1
            });
            if let Some(&no) = read_twice.next() {
                let fault =
                    format!("matches {}, which an earlier source reads", self.listing.path(no));
                let help = "list it under `exclude` in one of the two";
                faults.push(source.paths[0].finding(SETTING, &fault, help));
                continue;
            }
            for (&no, parts) in &matched {
                let mut how = ReadAs::of(source, parts);
                how.options.other_rows = self.other_rows(self.listing.path(no), source);
                usage.read_as.insert((n, no), how);
            }
            let read = parallel::map(&Vec::from_iter(matched.keys()), |&&no| {
                self.cases_in(n, no, &usage.read_as[&(n, no)], &partners)
            });
            let faults_before = faults.len();
            let (mut joined, without_rows) = partners.finish();
            for (&no, rows) in matched.keys().zip(read) {
                let Some(rows) = keep(rows, faults)? else { continue };
                let row_files =
                    Vec::from_iter([no].into_iter().chain(joined.remove(&no).unwrap_or_default()));
                row_files.iter().for_each(|&file| usage.use_alone(file, no));
                usage.binary.extend(rows.has_binary.then_some(no));
                let cases = suite.take_rows(self.listing.path(no), rows, faults);
                batches.push(Batch { source: n, file: no, row_files, cases });
            }
            if faults.len() == faults_before {
                faults.extend(without_rows);
            }
            self.mark_case_folders(source, &matched, usage);
        }
        Ok(batches)
    }

    /// What `patterns` match and `source` does not exclude. The first to match gives the parts.
    fn matched<'w>(
        &self,
        patterns: impl Iterator<Item = &'w SourcePattern>,
        source: &Source,
        usage: &mut Usage,
        faults: &mut Vec<Finding>,
    ) -> Matched {
        let mut matched = Matched::new();
        for written in patterns {
            let pattern = &written.pattern;
            let has_no_rows = |path: &str| {
                let is_unknown = source.options.format.or(FileFormat::of(path)).is_none();
                written.key == "path" && (is_clutter(path) || (is_unknown && is_aside(path)))
            };
            let is_taken = |path: &str| !source.excludes(path) && !has_no_rows(path);
            usage.ignored.extend(self.ignored.taken(pattern, &is_taken));
            let (mut first, faults_before) = (None, faults.len());
            faults.extend(self.listing.require_no_link(pattern, source).err());
            for no in self.listing.matching(pattern) {
                let path = self.listing.path(no);
                let Some(parts) = pattern.parts(path) else { continue };
                if source.excludes(path) && written.key == "path" {
                    self.mark_left_out(source, pattern, &parts, usage);
                } else if is_taken(path) {
                    first.get_or_insert(no);
                    match self.listing.require_file(no) {
                        Ok(()) => _ = matched.entry(no).or_insert(parts),
                        Err(fault) => faults.push(fault),
                    }
                }
            }
            if first.is_none() && faults.len() == faults_before {
                faults.push(self.unmatched(written, source));
            }
            usage.needed.extend(first);
        }
        matched
    }

    /// Refuses a case that only a grader or a sample solution stands for, as after its task was
    /// deleted or a name misspelt.
    fn cases_without_input(&self, source: &Source, matched: &Matched) -> Vec<Finding> {
        let inputs =
            Vec::from_iter(source.case_patterns().filter(|written| written.key == "files"));
        let is_input =
            |no: FileNo| inputs.iter().any(|it| it.pattern.matches(self.listing.path(no)));
        let with_input = matched.iter().filter(|(no, _)| is_input(**no));
        let mut seen = HashSet::<_>::from_iter(with_input.map(|(_, parts)| parts));
        let strays = matched.iter().filter(|(_, parts)| !inputs.is_empty() && seen.insert(*parts));
        let finding = |(&no, _): (&FileNo, _)| {
            let cause = "this file is named for a case that nothing in `files` belongs to";
            let help = "correct its name, remove it, or list it under `exclude`";
            FOLDER_WITHOUT_ROW.finding(cause, help).in_file(self.listing.path(no))
        };
        strays.map(finding).collect()
    }

    /// Without `path`, the files that agree in their named parts are one case.
    fn cases_of_files(
        &self,
        source: usize,
        matched: Matched,
        batches: &mut Vec<Batch>,
        faults: &mut Vec<Finding>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        for (&no, parts) in matched.iter().filter(|(_, parts)| seen.insert(*parts)) {
            let file: Arc<str> = self.listing.path(no).into();
            let members = parts.iter().map(|(name, text)| Member::new(name, Node::text(1, text)));
            let row = self.reader.read(Node::map(1, members.collect())?, &file);
            let row = row.map_err(|error| error.in_file(&file));
            let cases = Vec::from_iter(keep(row, faults)?.map(|row| row.case));
            batches.push(Batch { source, file: no, row_files: Vec::new(), cases });
        }
        Ok(())
    }

    /// The cases of one of a source's files of rows, each merged with its partners.
    fn cases_in(
        &self,
        source: usize,
        no: FileNo,
        how: &ReadAs,
        partners: &Partners,
    ) -> Result<Rows<CaseRow>> {
        let (files, path) = (self.files, self.listing.path(no));
        let file: Arc<str> = path.into();
        let read = |input: Reader| {
            let rows = how.rows(path, input, &self.reader, self.fields, |mut row| {
                partners.merge_into(&mut row, no, self.fields)?;
                match self.reader.read(row, &file) {
                    Err(error) if partners.may_explain(&error) => Ok(None),
                    row => row.map(Some),
                }
            });
            rows.map(|Rows { items, findings, comments, has_binary }| {
                let items = Vec::from_iter(items.into_iter().flatten());
                Rows { items, findings, comments, has_binary }
            })
        };
        if partners.are_incomplete {
            return read(open_rows(files, path)?);
        }
        let joined = &Vec::from_iter(partners.joined_to(no).map(|it| self.listing.path(it)));
        let file = RowFile { files, source, path, options: &how.options, joined };
        let rows = self.cache.cases(&file, || open_rows(files, path), read)?;
        // Cases from the cache have not asked for their partners.
        rows.items.iter().for_each(|row| _ = partners.take(&row.case.id, no));
        Ok(rows)
    }

    /// Where other sources find rows in the file `path`, apart from the rows of `own`.
    fn other_rows(&self, path: &str, own: &Source) -> Vec<String> {
        let rows_of = |source: &Source| source.options.rows.clone().filter(|rows| rows != ".");
        let Some(own) = rows_of(own) else { return Vec::new() };
        let is_apart =
            |rows: &String| !dotted::is_within(rows, &own) && !dotted::is_within(&own, rows);
        let reads_it = |source: &&Source| {
            source.paths.iter().any(|one| one.pattern.parts(path).is_some())
                && !source.excludes(path)
        };
        self.sources.iter().filter(reads_it).filter_map(rows_of).filter(is_apart).collect()
    }
}

impl ReadAs {
    pub(super) fn of(source: &Source, parts: &Parts) -> Self {
        let index = source.patterns().any(|one| one.pattern.names().contains(&INDEX_FIELD));
        Self { options: source.options.clone(), parts: parts.clone(), index, joined: false }
    }

    /// Makes an item of each row of a file, once the row has the named parts.
    pub(super) fn rows<T: Send>(
        &self,
        path: &str,
        input: impl Read + Send,
        reader: &RowReader,
        fields: &FieldRules,
        make: impl Fn(Node) -> Result<T> + Sync,
    ) -> Result<Rows<T>> {
        let Self { options, parts, .. } = self;
        source::read_rows_with(path, input, &self.header(reader, fields), options, |mut row| {
            let is_own = |name: &&str| *name != CONTEXT_FIELD || !options.is_nested();
            let mut reserved = RESERVED_FIELDS.into_iter().filter(is_own);
            if let Some(name) = reserved.find(|name| row.get(name).is_some()) {
                let cause = format!("the row has a field `{name}`, which caselock fills");
                let finding = FIELD_RESERVED.finding(cause, "rename the field");
                return Err(finding.on_line(row.line).into());
            }
            for (name, text) in parts {
                match row.get(name) {
                    None => row.set(name, Node::text(row.line, text)),
                    Some(own) if own.as_text() == Some(text) => {}
                    Some(own) => return Err(disagreement(name, text, own).into()),
                }
            }
            make(row)
        })
    }

    /// A table's header names a field of the ID, unless the path gives them all.
    fn header(&self, reader: &RowReader, fields: &FieldRules) -> Header {
        let mut header = reader.header();
        header.columns.retain(|name| !self.parts.contains_key(name));
        if header.columns == [fields.id.as_str()] && !fields.id_fields().contains(&fields.id) {
            let own = fields.id_fields().iter().filter(|name| !self.parts.contains_key(*name));
            header.columns = own.cloned().collect();
        }
        header.keeps_index |= self.index;
        header
    }
}

/// A file's bytes or, for a Git LFS pointer, those that it points to.
pub fn open_rows<'a>(files: &'a dyn Files, path: &str) -> Result<Reader<'a>> {
    let doing = || format!("read {path}");
    let mut input = files.open(path)?.ok_or("it is gone").doing(doing())?;
    let mut start = Vec::with_capacity(MAX_POINTER_BYTES);
    input.by_ref().take(MAX_POINTER_BYTES as u64).read_to_end(&mut start).doing(doing())?;
    if let Some(file) = StoredFile::behind_pointer(&start) {
        let cause = "this file of rows is in Git LFS, and its content is not here";
        let missing = || LFS_MISSING.finding(cause, "run `git lfs pull`").in_file(path).into();
        return files.lfs_content(&file)?.ok_or_else(missing);
    }
    if start.len() < MAX_POINTER_BYTES {
        let help = "export it again; or remove it, or list it under `exclude`, to retire its cases";
        crate::suite::unreadable::require_content(path, &start, help)?;
    }
    Ok(Box::new(Cursor::new(start).chain(input)))
}

fn disagreement(name: &str, text: &str, own: &Node) -> Finding {
    let found = own.as_text().map_or_else(|| own.describe().to_owned(), |own| format!("`{own}`"));
    let cause = format!("the row's `{name}` is {found}, and the file's path says `{text}`");
    let help = "correct one of the two, or give that part of the pattern another name";
    PART_DIFFERS.finding(cause, help).on_line(own.line)
}
