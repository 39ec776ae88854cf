//! What was made of one revision's files, so that the next costs only what changed in it.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use super::{CaseRow, KeptIds};
use crate::Result;
use crate::case::{CaseId, Digest, Node};
use crate::parallel::lock;
use crate::source::{FileFormat, Files, ReadOptions, Reader, RowText, Rows, StoredFile, row_texts};

/// A larger file is not held in memory to compare its rows.
const MAX_HELD_BYTES: u64 = 256_000_000;

/// A row is looked for among this many that follow the last match, before all are hashed.
const NEARBY: usize = 16;

/// Serves one configuration. The default one keeps nothing.
#[derive(Default)]
pub(super) struct ReadCache {
    is_on: bool,
    kept_ids: Mutex<KeptIds>,
    cases: ByFile<CaseRow>,
    partners: ByFile<(CaseId, Node)>,
    /// By fingerprint.
    stored: Mutex<HashMap<Digest, StoredFile>>,
}

/// A file of rows, as one source reads it.
pub(super) struct RowFile<'a> {
    pub files: &'a dyn Files,
    pub source: usize,
    pub path: &'a str,
    pub options: &'a ReadOptions,
    /// The other files whose rows are merged into its own.
    pub joined: &'a [&'a str],
}

/// The latest reading of each file, by its source and path.
type ByFile<T> = Mutex<HashMap<(usize, String), Reading<T>>>;

struct Reading<T> {
    /// The fingerprints of the file and of those joined to it.
    fingerprints: Vec<Digest>,
    options: ReadOptions,
    rows: Rows<T>,
    /// The file, and where each of `rows` stands in it, if that is known.
    text: Option<(Vec<u8>, Vec<RowText>)>,
}

impl ReadCache {
    pub fn on() -> Self {
        Self { is_on: true, ..Self::default() }
    }

    /// An amendment may give an unchanged row another ID.
    pub fn read_under(&self, kept_ids: KeptIds) {
        if *lock(&self.kept_ids) != kept_ids {
            lock(&self.cases).clear();
            *lock(&self.kept_ids) = kept_ids;
        }
    }

    /// As [`Files::stored`].
    pub fn stored(&self, files: &dyn Files, paths: &[&str]) -> Result<Vec<StoredFile>> {
        let Some(fingerprints) = self.fingerprints(files, paths)? else {
            return files.stored(paths);
        };
        let all = fingerprints.iter().zip(paths);
        let (new, new_paths): (Vec<Digest>, Vec<&str>) =
            all.filter(|(it, _)| !lock(&self.stored).contains_key(it)).unzip();
        let hashed = files.stored(&new_paths)?;
        let mut known = lock(&self.stored);
        known.extend(new.into_iter().zip(hashed));
        Ok(fingerprints.iter().map(|it| known[it]).collect())
    }

    /// The rows of a joined file, which `read` reads if it has changed.
    pub fn partners(
        &self,
        file: &RowFile,
        read: impl Fn() -> Result<Rows<(CaseId, Node)>>,
    ) -> Result<Rows<(CaseId, Node)>> {
        self.unless_changed(&self.partners, file, &read, |_| Ok((read()?, None)))
    }

    /// The cases of a file. `read` makes them of what `open` gives, or of just the rows that are new.
    pub fn cases<'r>(
        &self,
        file: &RowFile,
        open: impl Fn() -> Result<Reader<'r>>,
        read: impl Fn(Reader) -> Result<Rows<CaseRow>>,
    ) -> Result<Rows<CaseRow>> {
        let whole = || read(open()?);
        self.unless_changed(&self.cases, file, whole, |last| {
            if let Some((bytes, texts)) = file.row_texts()
                && let Some(items) = read_new_rows(&bytes, &texts, last, &read)
            {
                return Ok((Rows { items, ..Rows::default() }, Some((bytes, texts))));
            }
            Ok((whole()?, None))
        })
    }

    /// `update` takes the last reading of a file that has changed.
    fn unless_changed<T: Clone>(
        &self,
        known: &ByFile<T>,
        file: &RowFile,
        uncached: impl FnOnce() -> Result<Rows<T>>,
        update: impl FnOnce(Option<Reading<T>>) -> Result<(Rows<T>, Option<(Vec<u8>, Vec<RowText>)>)>,
    ) -> Result<Rows<T>> {
        let paths = [&[file.path], file.joined].concat();
        let Some(fingerprints) = self.fingerprints(file.files, &paths)? else { return uncached() };
        let slot = (file.source, file.path.to_owned());
        let last = lock(known).remove(&slot).filter(|last| last.options == *file.options);
        let reading = match last {
            Some(last) if last.fingerprints == fingerprints => last,
            last => {
                let (rows, text) = update(last)?;
                Reading { fingerprints, options: file.options.clone(), rows, text }
            }
        };
        let rows = reading.rows.clone();
        lock(known).insert(slot, reading);
        Ok(rows)
    }

    /// `None` unless each file has one, and the cache is on.
    fn fingerprints(&self, files: &dyn Files, paths: &[&str]) -> Result<Option<Vec<Digest>>> {
        if !self.is_on {
            return Ok(None);
        }
        paths.iter().map(|path| files.fingerprint(path)).collect()
    }
}

impl RowFile<'_> {
    /// Its bytes and rows, if each row's text alone decides its case.
    fn row_texts(&self) -> Option<(Vec<u8>, Vec<RowText>)> {
        let format = self.options.format.or(FileFormat::of(self.path))?;
        let is_plain = matches!(format, FileFormat::Json | FileFormat::JsonLines)
            && !self.options.is_nested()
            && self.options.encoding.is_none()
            && self.joined.is_empty();
        let bytes = is_plain.then(|| self.files.read(self.path, MAX_HELD_BYTES).ok())???;
        row_texts(format, &bytes).map(|texts| (bytes, texts))
    }
}

/// Takes from `last` the rows that are written as they were, and reads the others. `None` if one of
/// those is not sound, since what is said of a fault depends on the whole file.
fn read_new_rows(
    bytes: &[u8],
    texts: &[RowText],
    last: Option<Reading<CaseRow>>,
    read: impl Fn(Reader) -> Result<Rows<CaseRow>>,
) -> Option<Vec<CaseRow>> {
    let mut rows = known_rows(texts.iter().map(|text| &bytes[text.bytes.clone()]), last);
    // The new rows stay on their lines.
    let (mut new, mut line) = (Vec::new(), 1);
    for (text, row) in texts.iter().zip(&mut rows) {
        if let Some(row) = row {
            row.case.place.line = text.line;
        } else {
            let written = &bytes[text.bytes.clone()];
            new.resize(new.len() + (text.line - line) as usize, b'\n');
            new.extend_from_slice(written);
            line = text.line + memchr::memchr_iter(b'\n', written).count() as u32;
        }
    }
    let mut new = read(Box::new(&new[..])).and_then(Rows::all).ok()?.into_iter();
    rows.into_iter().map(|row| row.or_else(|| new.next())).collect()
}

/// For each of the rows as `written`, what `last` made of the same text.
fn known_rows<'a>(
    written: impl Iterator<Item = &'a [u8]> + Clone,
    last: Option<Reading<CaseRow>>,
) -> Vec<Option<CaseRow>> {
    let (rows, text) = last.map(|last| (last.rows.items, last.text)).unwrap_or_default();
    let (bytes, texts) = text.unwrap_or_default();
    let known = texts.iter().map(|text| &bytes[text.bytes.clone()]).zip(rows);
    // Links and remarks have lines of their own, which may have moved.
    let known = known.filter(|(_, row)| row.links.is_empty() && row.unfinished.is_empty());
    let (mut ahead, mut passed) = (VecDeque::from_iter(known), Vec::new());
    let mut rows = Vec::from_iter(written.clone().map(|text| {
        let at = ahead.iter().take(NEARBY).position(|(known, _)| *known == text)?;
        passed.extend(ahead.drain(..at));
        ahead.pop_front().map(|(_, row)| row)
    }));
    let mut rest = HashMap::<_, _>::from_iter(passed.into_iter().chain(ahead));
    for (text, row) in written.zip(&mut rows).filter(|(_, row)| row.is_none()) {
        *row = rest.remove(text);
    }
    rows
}
