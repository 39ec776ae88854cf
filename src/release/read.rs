//! One release's files. Every byte that is read is checked against the manifest first.

use std::sync::Arc;

use compact_str::CompactString;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::rules::{FILE_MISSING, RELEASE_INVALID};
use super::shards::{MAX_FILE_BYTES, is_shard};
use crate::case::{Case, CaseId, Digest, line};
use crate::change::{Ancestry, Index, Record, Side, Stamp, State, Version};
use crate::injection::Taxonomy;
use crate::injection::evidence::Evidence;
use crate::source::Files;
use crate::suite::Terms;
use crate::trust::{ReleaseInfo, VerifiedEntry};
use crate::{Error, Finding, Place, Result};

pub const NOTES_FILE: &str = "NOTES.md";
pub(super) const TERMS_FILE: &str = "suite.json";
pub(super) const TAXONOMY_FILE: &str = "taxonomy.json";
pub(super) const CASES: &str = "cases";
pub(super) const INDEX: &str = "index";

#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub(super) files: &'a dyn Files,
    pub entry: &'a VerifiedEntry,
    pub info: &'a ReleaseInfo,
}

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
}

impl<'a> Release<'a> {
    /// `entry`, if it is a release.
    pub fn of(files: &'a dyn Files, entry: &'a VerifiedEntry) -> Option<Self> {
        Some(Self { files, entry, info: entry.manifest().release()? })
    }

    pub fn version(&self) -> &'a Version {
        &self.info.version
    }

    /// The path of one of its files, from the suite's root.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.entry.line().path())
    }

    pub(super) fn shards(&self, stem: &str) -> Vec<&'a str> {
        self.info.files.keys().map(String::as_str).filter(|name| is_shard(name, stem)).collect()
    }

    /// The bytes of a file that the manifest lists.
    pub fn file(&self, name: &str) -> Result<Vec<u8>> {
        let digest = self
            .info
            .files
            .get(name)
            .ok_or_else(|| self.invalid(name, "the manifest does not list this file"))?;
        let bytes =
            self.files.read(&self.path(name), MAX_FILE_BYTES)?.ok_or_else(|| self.missing(name))?;
        if Digest::of(&bytes) == *digest { Ok(bytes) } else { Err(self.changed(name)) }
    }

    pub(super) fn missing(&self, name: &str) -> Finding {
        let cause = format!("this file of the release {} is missing", self.version());
        FILE_MISSING.finding(cause, "restore it from git").in_file(self.path(name))
    }

    pub(super) fn invalid(&self, name: &str, cause: impl Into<String>) -> Finding {
        RELEASE_INVALID
            .finding(cause, "make the release again, with `caselock tag --redo`")
            .in_file(self.path(name))
    }

    fn text(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8(self.file(name)?)
            .map_err(|_| self.invalid(name, "the file is not UTF-8"))?)
    }

    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(serde_json::from_slice(&self.file(name)?)
            .map_err(|error| self.invalid(name, error.to_string()))?)
    }

    pub fn notes(&self) -> Result<String> {
        self.text(NOTES_FILE)
    }

    pub fn terms(&self) -> Result<Terms> {
        self.json(TERMS_FILE)
    }

    /// Empty for a release of records.
    pub fn taxonomy(&self) -> Result<Taxonomy> {
        if self.info.files.contains_key(TAXONOMY_FILE) {
            self.json(TAXONOMY_FILE)
        } else {
            Ok(Taxonomy::default())
        }
    }

    /// Sorted by model.
    pub fn evidence(&self) -> Result<Vec<Evidence>> {
        let names = self.info.files.keys().filter(|name| name.starts_with("evidence/"));
        let mut all = names.map(|name| self.json(name)).collect::<Result<Vec<Evidence>>>()?;
        all.sort_by(|a, b| a.model.cmp(&b.model));
        Ok(all)
    }

    /// Makes an item of each line of the files of `stem`, on all cores, and hands them on in order.
    pub(super) fn each_line<T: Send>(
        &self,
        stem: &str,
        make: impl Fn(&str, Place) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let read = |name: &&str| -> Result<Vec<Result<T>>> {
            let (text, file) = (self.text(name)?, Arc::<str>::from(self.path(name)));
            let lines: Vec<_> = text.split_terminator('\n').collect();
            let lines = lines.par_iter().with_min_len(512).enumerate();
            Ok(lines
                .map(|(n, line)| make(line, Place { file: file.clone(), line: n as u32 + 1 }))
                .collect())
        };
        // A few shards at a time, so that memory does not grow with the release.
        for names in self.shards(stem).chunks(rayon::current_num_threads().min(4)) {
            for items in names.par_iter().map(read).collect::<Vec<_>>() {
                items?.into_iter().try_for_each(|item| take(item?))?;
            }
        }
        Ok(())
    }

    /// Each line of the index, whose IDs must rise.
    fn each_record<T: DeserializeOwned + Send>(
        &self,
        id: fn(&T) -> &CaseId,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        let parse = |line: &str, place: Place| {
            let invalid = |error: serde_json::Error| self.invalid("", error.to_string());
            Ok(serde_json::from_str(line)
                .map_err(|error| Finding { file: None, ..invalid(error) }.at(&place))?)
        };
        let mut last = None;
        self.each_line(INDEX, parse, |record: T| {
            if last.replace(id(&record).clone()).is_some_and(|last| last >= *id(&record)) {
                return Err(self.invalid("", "the index is not sorted by ID").into());
            }
            take(record);
            Ok(())
        })
    }

    pub fn index(&self) -> Result<Index> {
        let mut records: Vec<Record> = Vec::new();
        self.each_record(
            |record: &Record| &record.id,
            |mut record| {
                records.last().inspect(|last| record.share_with(last));
                records.push(record);
            },
        )?;
        Ok(Index(records))
    }

    /// Sorted by ID.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let (id_field, mut cases) = (self.terms()?.fields.id, Vec::new());
        let make = |text: &str, place: Place| {
            let id = CaseId::new(&line::text_field(text, &id_field).unwrap_or_default())
                .map_err(|f| f.at(&place))?;
            Ok(Case { id, line: text.into(), place })
        };
        self.each_line(CASES, make, |case| {
            cases.push(case);
            Ok(())
        })?;
        Ok(cases)
    }

    /// This release for a diff. Only the index is read, and then only the lines that are asked for.
    pub fn side(self) -> Result<Side<'a>> {
        let (mut held, mut ancestry, mut end) = (Vec::new(), Ancestry::default(), 0);
        self.each_record(
            |brief: &Brief| &brief.id,
            |brief| {
                ancestry.note(&brief.id, &brief.supersedes, brief.reason.as_deref());
                if brief.state == State::Held {
                    held.push(Stamp { id: brief.id, digest: brief.digest, at: end });
                    end += u64::from(brief.bytes) + 1;
                }
            },
        )?;
        Ok(Side {
            label: self.version().to_string(),
            terms: self.terms()?,
            taxonomy: self.taxonomy()?,
            evidence: self.evidence()?,
            held,
            ancestry,
            fetch: Box::new(move |held, wanted| self.fetch(held, wanted, end)),
        })
    }

    /// Lines by their offsets in `cat cases*.jsonl`, each checked against the index.
    fn fetch(&self, held: &[Stamp], mut wanted: &[usize], end: u64) -> Result<Vec<String>> {
        let (mut lines, mut start) = (Vec::with_capacity(wanted.len()), 0);
        for name in self.shards(CASES) {
            let size = self.files.size(&self.path(name))?.ok_or_else(|| self.missing(name))?;
            let here;
            (here, wanted) =
                wanted.split_at(wanted.partition_point(|&n| held[n].at < start + size));
            let range = |&n: &usize| {
                held[n].at - start..held.get(n + 1).map_or(end, |next| next.at) - start - 1
            };
            let ranges: Vec<_> = here.iter().map(range).collect();
            let parts = if here.is_empty() {
                Vec::new()
            } else {
                self.files.parts(&self.path(name), &ranges)?
            };
            for (&n, part) in here.iter().zip(parts) {
                let line =
                    String::from_utf8(part).ok().filter(|line| Digest::of(line) == held[n].digest);
                lines.push(line.ok_or_else(|| self.not_as_indexed())?);
            }
            start += size;
        }
        if wanted.is_empty() { Ok(lines) } else { Err(self.not_as_indexed()) }
    }

    /// A line is not where the index says. Any earlier shard may be the one that changed.
    fn not_as_indexed(&self) -> Error {
        let damage = self.shards(CASES).into_iter().find_map(|name| self.file(name).err());
        damage.unwrap_or_else(|| self.invalid("", "the index does not match the cases").into())
    }
}
