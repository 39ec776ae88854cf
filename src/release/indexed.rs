//! A release by way of its index, which says enough about each case to leave most unread.

use compact_str::CompactString;
use serde::Deserialize;

use super::Release;
use super::read::{CASES, INDEX};
use super::side_files::ReleasedFiles;
use crate::case::{CaseId, Digest};
use crate::change::{Amendment, Ancestry, Index, Record, Side, Stamp, State};
use crate::{Error, Result, parallel};

/// The part of a [`Record`] that a diff needs.
#[derive(Deserialize)]
struct Brief {
    id: CaseId,
    state: State,
    digest: Digest,
    bytes: u32,
    reason: Option<CompactString>,
    #[serde(default)]
    supersedes: Vec<CaseId>,
    #[serde(default)]
    amendments: Box<[Amendment]>,
}

/// A record's ID and the text after it, if the ID needs no escapes.
fn split_id(record: &str) -> Option<(&str, &str)> {
    let rest = record.strip_prefix(r#"{"id":""#)?;
    let (id, rest) = rest.split_at(memchr::memchr2(b'"', b'\\', rest.as_bytes())?);
    Some((id, rest.strip_prefix('"')?))
}

impl From<&Record> for Brief {
    fn from(record: &Record) -> Self {
        let Record { state, digest, bytes, .. } = *record;
        let (reason, supersedes) =
            (record.reason.as_deref().map(Into::into), record.supersedes.to_vec());
        let amendments = record.amendments.clone();
        Self { id: record.id.clone(), state, digest, bytes, reason, supersedes, amendments }
    }
}

impl Brief {
    /// Reads the usual record, of a held case without links, without a JSON parser.
    /// The format fixes the order of the keys.
    fn of_usual(record: &str) -> Option<Self> {
        let (id, rest) = split_id(record)?;
        let (digest, rest) =
            rest.strip_prefix(r#","state":"held","digest":""#)?.split_at_checked(64)?;
        let (bytes, rest) = rest.strip_prefix(r#"","bytes":"#)?.split_once(',')?;
        let (_, rest) = rest.strip_prefix(r#""first":""#)?.split_once('"')?;
        (rest.starts_with(r#","identity":"#) || rest.starts_with(r#","contents":"#))
            .then_some(())?;
        let (id, digest, bytes) =
            (CaseId::new(id).ok()?, digest.parse().ok()?, bytes.parse().ok()?);
        let (reason, supersedes, amendments) = Default::default();
        Some(Self { id, state: State::Held, digest, bytes, reason, supersedes, amendments })
    }
}

impl<'a> Release<'a> {
    /// The record of every ID up to this release.
    pub fn index(&self) -> Result<Index> {
        Ok(self.records(&self.info.all_layers(), |_| true)?.0)
    }

    /// At least those records whose ID is wanted, or that have had a content, in hex, that is.
    pub fn index_where(
        &self,
        wants_id: impl Fn(&str) -> bool + Sync,
        wants_content: impl Fn(&str) -> bool + Sync,
    ) -> Result<Index> {
        let is_wanted = |record: &str| {
            // The contents come last: `["<64 digits>","<64 digits>"]}`.
            let list = memchr::memrchr(b'[', record.as_bytes()).map_or("", |at| &record[at + 1..]);
            let mut contents = (1..).step_by(67).map_while(|at| list.get(at..at + 64));
            split_id(record).is_none_or(|(id, _)| wants_id(id)) || contents.any(&wants_content)
        };
        Ok(self.records(&self.info.all_layers(), is_wanted)?.0)
    }

    /// This release for a diff. Only the index is read, and then only the lines that are asked for.
    pub fn side(self) -> Result<Side<'a>> {
        let parse = |record: &str| {
            Brief::of_usual(record).map_or_else(|| self.parse(INDEX, record), Ok).map(Some)
        };
        self.side_from(|take| {
            self.each_row(&self.info.all_layers(), parse, |brief| &brief.id, take).map(drop)
        })
    }

    /// As [`Self::side`], for a caller that has read its `index` already.
    pub(super) fn side_with<'r>(
        self,
        index: impl IntoIterator<Item = &'r Record>,
    ) -> Result<Side<'a>> {
        self.side_from(|take| {
            index.into_iter().map(Brief::from).for_each(take);
            Ok(())
        })
    }

    /// A side that has its settings and files, and no cases. The index is not read.
    pub fn side_without_cases(self) -> Result<Side<'a>> {
        self.side_with([])
    }

    fn side_from(self, rows: impl FnOnce(&mut dyn FnMut(Brief)) -> Result<()>) -> Result<Side<'a>> {
        let (mut held, mut ancestry, mut end) = (Vec::new(), Ancestry::default(), 0);
        // Growing would copy it. A count that is too large to be true does no harm.
        _ = held.try_reserve_exact(self.info.cases);
        rows(&mut |brief| {
            ancestry.note(&brief.id, &brief.supersedes, brief.reason.as_deref());
            ancestry.note_amendments(&brief.id, &brief.amendments);
            if brief.state == State::Held {
                let is_there = !self.entry.removed().lines.contains_key(&brief.id);
                held.push(Stamp { id: brief.id, digest: brief.digest, at: end });
                end += if is_there { u64::from(brief.bytes) + 1 } else { 0 };
            }
        })?;
        Ok(Side {
            label: self.version().to_string(),
            settings: self.settings()?,
            kind: self.kind()?,
            held,
            redacted: self.unreadable(),
            ancestry,
            fetch: Box::new(move |held, wanted| self.fetch(held, wanted, end)),
            files: Box::new(ReleasedFiles { release: self, listed: Default::default() }),
        })
    }

    /// Lines by their offsets in `cat cases*.jsonl`, each checked against the index.
    fn fetch(&self, held: &[Stamp], mut wanted: &[usize], end: u64) -> Result<Vec<String>> {
        let shards = if wanted.is_empty() { Vec::new() } else { self.shards(CASES) };
        self.files.prefetch(&Vec::from_iter(shards.iter().map(|name| self.path(name))))?;
        let (mut shares, mut start) = (Vec::new(), 0);
        for name in shards {
            let size = self.files.size(&self.path(name))?.ok_or_else(|| self.missing(name))?;
            let here;
            (here, wanted) =
                wanted.split_at(wanted.partition_point(|&n| held[n].at < start + size));
            shares.extend((!here.is_empty()).then_some((name, start, here)));
            if wanted.is_empty() {
                break;
            }
            start += size;
        }
        if !wanted.is_empty() {
            return Err(self.not_as_indexed());
        }
        let read = |&(name, start, here): &(&str, u64, &[usize])| -> Result<Vec<Option<String>>> {
            let range = |&n: &usize| {
                held[n].at - start..held.get(n + 1).map_or(end, |next| next.at) - start - 1
            };
            let parts =
                self.files.parts(&self.path(name), &Vec::from_iter(here.iter().map(range)))?;
            let line = |(&n, part): (&usize, Vec<u8>)| {
                String::from_utf8(part).ok().filter(|line| Digest::of(line) == held[n].digest)
            };
            Ok(here.iter().zip(parts).map(line).collect())
        };
        let lines = parallel::try_map(&shares, read)?;
        lines.into_iter().flatten().collect::<Option<_>>().ok_or_else(|| self.not_as_indexed())
    }

    /// A line is not where the index says. Any earlier shard may be the one that changed.
    fn not_as_indexed(&self) -> Error {
        let damage = self.shards(CASES).into_iter().find_map(|name| self.file(name).err());
        damage.unwrap_or_else(|| self.index_mismatch())
    }

    pub(super) fn index_mismatch(&self) -> Error {
        self.invalid("", "the index does not match the cases").into()
    }
}
