//! The files of rows that a release keeps, and how each is read. They count by their values, so
//! whoever judges the release can read them again and hold them to its cases.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Not;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::join::merge;
use super::{Batch, FileNo, Source, SourceReader, Usage};
use crate::case::{self, Case, CaseId, Node, json, line};
use crate::source::{FileFormat, Parts, ReadOptions};
use crate::suite::case_files::{Scope, StoredFile};
use crate::suite::{Config, FieldRules, RowReader};
use crate::{Result, parallel};

/// All that decides which rows a file gives, beside the suite's field rules.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadAs {
    pub options: ReadOptions,
    #[serde(skip_serializing_if = "Parts::is_empty")]
    pub parts: Parts,
    /// Whether a data frame's index is a field.
    #[serde(skip_serializing_if = "Not::not")]
    pub index: bool,
    /// Whether its rows are merged into those of another file.
    #[serde(skip_serializing_if = "Not::not")]
    pub joined: bool,
}

/// Files of rows by path, each with a reading for each source that reads it.
pub type RowFiles = BTreeMap<String, Vec<ReadAs>>;

impl ReadAs {
    /// How each source of `config` that takes rows from the file at `path` reads it.
    pub fn all_for(config: &Config, path: &str) -> Vec<Self> {
        let of = |source: &Source| {
            let mut patterns = source.paths.iter().chain(&source.joins);
            Some(Self::of(source, &patterns.find_map(|it| it.pattern.parts(path))?))
        };
        config.sources.iter().filter_map(of).collect()
    }

    pub fn is_parquet(&self, path: &str) -> bool {
        self.options.format.or(FileFormat::of(path)) == Some(FileFormat::Parquet)
    }

    /// Text that is read as other than its name says must count by its bytes. Else a program could
    /// pass for a row, with its code in what the reader takes for a comment or a title.
    /// So must a file of which these rows leave a part out, such as a workbook's other sheets.
    fn may_count_by_values(&self, path: &str) -> bool {
        if self.options.sheet.is_some() || !self.options.other_rows.is_empty() {
            return false;
        }
        match (FileFormat::of(path), self.options.format) {
            (_, Some(FileFormat::Parquet)) | (Some(_), None) => true,
            (Some(_), Some(FileFormat::Json | FileFormat::JsonLines)) => true,
            (named, given) => named.is_some() && named == given,
        }
    }
}

impl SourceReader<'_> {
    /// Adds to `kept` what its files of rows cannot be read again without: under `join`, the other
    /// files of their source. Also returns the sources whose files of rows count by their bytes.
    pub(super) fn keep_row_files(
        &self,
        batches: &[Batch],
        usage: &Usage,
        kept: &mut BTreeSet<FileNo>,
    ) -> (RowFiles, BTreeSet<usize>) {
        let (mut row_files, mut by_bytes, picked) =
            (RowFiles::new(), BTreeSet::new(), kept.clone());
        for batches in batches.chunk_by(|a, b| a.source == b.source) {
            let source = batches[0].source;
            let with_cases = batches.iter().filter(|batch| !batch.cases.is_empty());
            let files = BTreeSet::from_iter(with_cases.flat_map(|it| it.row_files.iter().copied()));
            let how = |no: FileNo| (self.listing.path(no), &usage.read_as[&(source, no)]);
            let by_values =
                files.iter().map(|&no| how(no)).all(|(path, how)| how.may_count_by_values(path));
            let needs_all =
                by_values && !self.sources[source].joins.is_empty() && !files.is_disjoint(&picked);
            for no in files.into_iter().filter(|no| needs_all || picked.contains(no)) {
                let (path, how) = how(no);
                if by_values || usage.binary.contains(&no) {
                    kept.insert(no);
                    row_files.entry(path.to_owned()).or_default().push(how.clone());
                }
            }
            by_bytes.extend((!by_values).then_some(source));
        }
        (row_files, by_bytes)
    }
}

/// A row of a joined file.
struct Partner<'a> {
    path: &'a str,
    how: &'a ReadAs,
    row: Node,
    is_merged: AtomicBool,
}

type ReadStored<'a> = dyn Fn(&str, &StoredFile) -> Result<Option<Vec<u8>>> + Sync + 'a;

/// A release's cases, and the means to read its files of rows again.
pub struct Rereading<'a> {
    pub fields: &'a FieldRules,
    pub reader: &'a RowReader<'a>,
    /// Sorted by ID.
    pub cases: &'a [Case],
    pub tree: &'a BTreeMap<String, StoredFile>,
    /// `None` for bytes that only Git LFS holds, and that are not at hand.
    pub bytes: &'a ReadStored<'a>,
    /// The error for a file that does not give the cases, from its path and the reason.
    pub unfit: &'a (dyn Fn(&str, &str) -> crate::Error + Sync),
}

impl Rereading<'_> {
    /// Each of `files` that is at hand gives rows, and each row, with its partners, is a case.
    pub fn check(&self, files: &RowFiles) -> Result<()> {
        let all = files.iter().flat_map(|(path, all)| all.iter().map(move |how| (&**path, how)));
        if let Some((path, _)) = all.clone().find(|(path, how)| !how.may_count_by_values(path)) {
            let why = "its name does not show its format, or its rows leave a part of it out";
            return Err((self.unfit)(path, why));
        }
        let (joined, own): (Vec<_>, Vec<_>) = all.partition(|(_, how)| how.joined);
        let with_id = |mut row| Ok((self.fields.give_id(&mut row)?, row));
        let read = parallel::try_map(&joined, |(path, how)| self.rows(path, how, with_id))?;
        let mut partners = HashMap::<CaseId, Vec<Partner>>::new();
        let mut has_partners = true;
        for (&(path, how), rows) in joined.iter().zip(read) {
            has_partners &= rows.is_some();
            for (id, row) in rows.into_iter().flatten() {
                let partner = Partner { path, how, row, is_merged: AtomicBool::new(false) };
                partners.entry(id).or_default().push(partner);
            }
        }
        let check = |&(path, how): &(&str, &ReadAs)| {
            let is_case = |row| Ok(!has_partners || self.is_case(row, &partners)?);
            match self.rows(path, how, is_case)? {
                Some(rows) if rows.contains(&false) => Err((self.unfit)(path, NO_CASE)),
                rows => Ok(rows.is_some()),
            }
        };
        let seen = parallel::try_map(&own, check)?;
        let is_whole = has_partners && !seen.contains(&false);
        for (id, partners) in &partners {
            for Partner { path, how, row, is_merged } in partners {
                // A Parquet file may be kept for its binary values, without the rows that it joins.
                let may_stand_alone = !is_whole || how.is_parquet(path);
                if !(is_merged.load(Relaxed) || (may_stand_alone && self.is_part_of(id, row)?)) {
                    return Err((self.unfit)(path, NO_CASE));
                }
            }
        }
        Ok(())
    }

    /// Each of `files`, and whether it has a row of one of `ids`. `None` if it is not at hand.
    pub fn holding(
        &self,
        files: &RowFiles,
        ids: &BTreeSet<CaseId>,
    ) -> Result<Vec<(String, Option<bool>)>> {
        let is_named =
            |mut row| Ok(ids.contains(self.reader.kept_id(&self.fields.give_id(&mut row)?)));
        let holds = |&(path, all): &(&String, &Vec<ReadAs>)| {
            let mut holds = Some(false);
            for how in all {
                let rows = self.rows(path, how, is_named)?;
                holds = holds.zip(rows).map(|(holds, rows)| holds || rows.contains(&true));
            }
            Ok((path.clone(), holds))
        };
        parallel::try_map(&Vec::from_iter(files), holds)
    }

    /// `None` if the file is not at hand.
    fn rows<T: Send>(
        &self,
        path: &str,
        how: &ReadAs,
        make: impl Fn(Node) -> Result<T> + Sync,
    ) -> Result<Option<Vec<T>>> {
        let Some(bytes) = (self.bytes)(path, &self.tree[path])? else { return Ok(None) };
        let rows = how.rows(path, &bytes[..], self.reader, self.fields, make)?;
        match rows.findings.first() {
            Some(fault) => Err((self.unfit)(path, &fault.cause)),
            None if rows.items.is_empty() => Err((self.unfit)(path, "it has no rows")),
            None => Ok(Some(rows.items)),
        }
    }

    fn is_case(&self, mut row: Node, partners: &HashMap<CaseId, Vec<Partner>>) -> Result<bool> {
        if !partners.is_empty() {
            for partner in partners.get(&self.fields.give_id(&mut row)?).into_iter().flatten() {
                partner.is_merged.store(true, Relaxed);
                if merge(&mut row, &partner.row).is_err() {
                    return Ok(false);
                }
            }
        }
        let read = self.reader.read(row, &Arc::from(""))?.case;
        let values = |case: &Case| line::digest_without(&case.line, &Scope::ALL.map(Scope::field));
        Ok(case::find(self.cases, &read.id).is_some_and(|case| values(case) == values(&read)))
    }

    fn is_part_of(&self, id: &CaseId, row: &Node) -> Result<bool> {
        let Some(case) = case::find(self.cases, self.reader.kept_id(id)) else { return Ok(false) };
        let mut merged = json::parse(&case.line, 1)?;
        let mut row = row.clone();
        if case.id != *id {
            row.remove(&self.fields.id);
        }
        let is_merged = merge(&mut merged, &row).is_ok();
        merged.remove("supersedes");
        Ok(is_merged && merged.to_json()? == *case.line)
    }
}

const NO_CASE: &str = "one of its rows is not among them";
