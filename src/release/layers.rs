//! The index as it is stored: a whole one, and over it the rows that each later release changed.
//!
//! A release of format 1 has a whole one, and so a single layer.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use super::read::{INDEX, Listed};
use super::{Release, Releases};
use crate::case::CaseId;
use crate::change::{Index, Record, laid_over};
use crate::finding::gather;
use crate::parallel::lock;
use crate::trust::Layer;
use crate::{Result, StoredFormat, parallel};

/// Each layer costs a reader files to open, and each later manifest some lines.
const MAX_LAYERS: usize = 32;

/// A whole index, and what it was read from.
#[derive(Debug, Clone, Default)]
pub struct LayeredIndex {
    index: Index,
    layers: Vec<Layer>,
    /// How many rows those have together.
    rows: usize,
}

impl Deref for LayeredIndex {
    type Target = Index;

    fn deref(&self) -> &Index {
        &self.index
    }
}

impl LayeredIndex {
    /// How the next release, which makes these `changes`, stores its index: the layers that it
    /// rests on, and its own rows. So no reader reads twice as many rows as the index has.
    pub(super) fn next<'a>(
        &'a self,
        changes: &'a Index,
        format: StoredFormat,
    ) -> (Vec<Layer>, Vec<&'a Record>) {
        let whole = Vec::from_iter(self.under(changes));
        let is_worth_it =
            self.layers.len() < MAX_LAYERS && self.rows + changes.0.len() < 2 * whole.len();
        match format {
            StoredFormat::V2 if is_worth_it => (self.layers.clone(), changes.0.iter().collect()),
            _ => (Vec::new(), whole),
        }
    }
}

/// The index that was read last. Its clones are one.
#[derive(Clone, Default)]
pub struct LastIndex(Arc<Mutex<Option<Arc<LayeredIndex>>>>);

impl LastIndex {
    /// The index of `release`, or an empty one. Of one that rests on the last, only the rest is read.
    pub fn of(&self, release: Option<Release>) -> Result<Arc<LayeredIndex>> {
        let Some(release) = release else { return Ok(Arc::default()) };
        let last = lock(&self.0).take();
        let index = release.index_over(last)?;
        *lock(&self.0) = Some(index.clone());
        Ok(index)
    }
}

impl Releases<'_> {
    /// The record of every ID so far.
    pub fn index(&self) -> Result<Arc<LayeredIndex>> {
        self.last_index.of(self.all().next_back())
    }
}

impl Release<'_> {
    /// Its whole index. If it rests on the `known` one, only the layers above that are read.
    pub(super) fn index_over(&self, known: Option<Arc<LayeredIndex>>) -> Result<Arc<LayeredIndex>> {
        let layers = self.info.all_layers();
        let lower = known.filter(|known| layers.starts_with(&known.layers)).unwrap_or_default();
        if lower.layers.len() == layers.len() {
            return Ok(lower);
        }
        let (upper, rows) = self.records(&layers[lower.layers.len()..], |_| true)?;
        let lower = Arc::unwrap_or_clone(lower);
        let rows = lower.rows + rows;
        let index = match lower.0.is_empty() {
            true => upper,
            false => Index(laid_over(lower.index.0, upper.0, |record| &record.id).collect()),
        };
        Ok(Arc::new(LayeredIndex { index, layers, rows }))
    }

    /// The files of earlier releases that its index rests on.
    fn layer_files(&self) -> impl Iterator<Item = Listed<'_>> {
        self.info.layers.iter().flat_map(Listed::all_in)
    }

    /// The path of each file that it has: its own, and those of its layers.
    pub fn paths(&self) -> Vec<String> {
        let own = self.kept_files().map(|(name, _)| self.path(name));
        own.chain(self.layer_files().map(|file| file.path())).collect()
    }

    /// Holds the files of its layers to their digests. Verifying their own releases does that too.
    pub fn verify_layers(&self) -> Result<()> {
        let files = Vec::from_iter(self.layer_files());
        self.files.prefetch(&Vec::from_iter(files.iter().map(Listed::path)))?;
        gather(parallel::map(&files, |file| self.checked(file, |_| Ok(())).map(drop))).map(drop)
    }

    /// The rows that its own index files hold.
    pub(super) fn own_rows(&self) -> Result<Index> {
        let layers = self.info.all_layers();
        Ok(self.records(&layers[self.info.layers.len()..], |_| true)?.0)
    }

    /// Its whole index, from the index `before` it and its `own` rows.
    pub(super) fn rows<'r>(
        &self,
        before: &'r Index,
        own: &'r Index,
    ) -> impl Iterator<Item = &'r Record> + use<'r> {
        let lower = if self.info.layers.is_empty() { &[][..] } else { &before.0 };
        laid_over(lower, &own.0, |record| &record.id)
    }

    /// The records of `layers` whose line is wanted, and how many lines those have.
    pub(super) fn records(
        &self,
        layers: &[Layer],
        is_wanted: impl Fn(&str) -> bool + Sync,
    ) -> Result<(Index, usize)> {
        let mut records: Vec<Record> = Vec::new();
        let parse = |line: &str| {
            is_wanted(line).then(|| self.parse::<Record>(INDEX, line).map(Box::new)).transpose()
        };
        let take = |mut record: Box<Record>| {
            records.last().inspect(|last| record.share_with(last));
            records.push(*record);
        };
        let rows = self.each_row(layers, parse, |record| &record.id, take)?;
        Ok((Index(records), rows))
    }

    /// Hands on, in the order of their IDs, the newest row that `make` gives for each. Only the
    /// upper layers are held in memory. Returns how many lines all have.
    pub(super) fn each_row<T: Send>(
        &self,
        layers: &[Layer],
        make: impl Fn(&str) -> Result<Option<T>> + Sync,
        id: impl Fn(&T) -> &CaseId,
        mut take: impl FnMut(T),
    ) -> Result<usize> {
        let files = layers.iter().flat_map(Listed::all_in);
        self.files.prefetch(&Vec::from_iter(files.map(|file| file.path())))?;
        let mut lines = 0;
        let mut read = |layer: &Layer, take: &mut dyn FnMut(T)| {
            let mut last = None;
            self.each_line_of(&Vec::from_iter(Listed::all_in(layer)), &make, |row, place| {
                lines += 1;
                let Some(row) = row else { return Ok(()) };
                if last.replace(id(&row).clone()).is_some_and(|last| last >= *id(&row)) {
                    let finding = self.invalid(INDEX, "the index is not sorted by ID");
                    return Err(crate::Finding { file: None, ..finding }.at(&place).into());
                }
                take(row);
                Ok(())
            })
        };
        let Some((lowest, upper)) = layers.split_first() else { return Ok(0) };
        let mut newer = BTreeMap::new();
        for layer in upper {
            read(layer, &mut |row| _ = newer.insert(id(&row).clone(), row))?;
        }
        let mut newer = newer.into_values().peekable();
        read(lowest, &mut |row| {
            while let Some(earlier) = newer.next_if(|it| id(it) < id(&row)) {
                take(earlier);
            }
            take(newer.next_if(|it| id(it) == id(&row)).unwrap_or(row));
        })?;
        newer.for_each(take);
        Ok(lines)
    }
}
