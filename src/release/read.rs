//! One release's files. Nothing is handed on before it is checked against the manifest.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::rules::{FILE_MISSING, RELEASE_INVALID};
use super::shards::{MAX_FILE_BYTES, is_shard};
use super::verify::not_as_released;
use crate::case::{Case, CaseId, Digest, line};
use crate::change::Version;
use crate::source::Files;
use crate::suite::{AnyKind, KindType, ReleaseFiles, ReleaseSettings, SETTINGS_FILE};
use crate::trust::{Layer, RELEASES_DIR, ReleaseInfo, VerifiedEntry};
use crate::{Finding, Place, Result, StoredFormat, parallel, progress};

pub const NOTES_FILE: &str = "NOTES.md";
pub(super) const CASES: &str = "cases";
pub(super) use crate::stored_format::INDEX;

/// One core takes about this much of a file at a time.
const BATCH_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub(super) files: &'a dyn Files,
    pub entry: &'a VerifiedEntry,
    pub info: &'a ReleaseInfo,
}

/// A file that a manifest lists: its release's own, or that of an earlier one.
pub(super) struct Listed<'a> {
    version: &'a Version,
    name: &'a str,
    digest: Digest,
}

impl<'a> Listed<'a> {
    pub fn all_in(Layer { version, files }: &'a Layer) -> impl Iterator<Item = Self> {
        files.iter().map(move |(name, &digest)| Self { version, name, digest })
    }

    pub fn path(&self) -> String {
        format!("{RELEASES_DIR}/{}/{}", self.version, self.name)
    }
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
        self.checked(&self.listed(name)?, |_| Ok(())).map(|(bytes, ())| bytes)
    }

    fn listed<'n>(&'n self, name: &'n str) -> Result<Listed<'n>> {
        let unlisted = || self.invalid(name, "the manifest does not list this file");
        self.info.files.get(name).ok_or_else(unlisted)?;
        let digest = self.digest_of_file(name).ok_or_else(|| self.is_gone(name))?;
        Ok(Listed { version: self.version(), name, digest })
    }

    /// A listed file, and what `parse` made of it while it was being hashed.
    pub(super) fn checked<T: Send>(
        &self,
        file: &Listed,
        parse: impl FnOnce(&[u8]) -> Result<T> + Send,
    ) -> Result<(Vec<u8>, T)> {
        let (path, version) = (file.path(), file.version);
        let bytes = self.files.read(&path, MAX_FILE_BYTES)?;
        let bytes = bytes.ok_or_else(|| missing(version).in_file(&*path))?;
        progress::advance(bytes.len());
        let (found, parsed) = parallel::join(|| Digest::of(&bytes), || parse(&bytes));
        match found == file.digest {
            true => Ok((bytes, parsed?)),
            false if version == self.version() => Err(self.changed(file.name)),
            false => Err(not_as_released(version).in_file(path).into()),
        }
    }

    pub(super) fn missing(&self, name: &str) -> Finding {
        missing(self.version()).in_file(self.path(name))
    }

    pub(super) fn invalid(&self, name: &str, cause: impl Into<String>) -> Finding {
        RELEASE_INVALID
            .finding(cause, "make the release again, with `caselock tag --redo`")
            .in_file(self.path(name))
    }

    fn text<'b>(&self, name: &str, bytes: &'b [u8]) -> Result<&'b str, Finding> {
        simdutf8::basic::from_utf8(bytes).map_err(|_| self.invalid(name, "the file is not UTF-8"))
    }

    /// One line of the files of `stem`.
    pub(super) fn parse<T: DeserializeOwned>(&self, stem: &str, line: &str) -> Result<T> {
        Ok(serde_json::from_str(line).map_err(|error| self.invalid(stem, error.to_string()))?)
    }

    pub fn notes(&self) -> Result<String> {
        Ok(self.text(NOTES_FILE, &self.file(NOTES_FILE)?)?.to_owned())
    }

    pub fn settings(&self) -> Result<ReleaseSettings> {
        #[derive(Deserialize)]
        struct Stored {
            #[serde(flatten)]
            core: ReleaseSettings,
            #[serde(flatten)]
            rest: BTreeMap<String, IgnoredAny>,
        }
        let Stored { core, rest } = <dyn ReleaseFiles>::json(self, SETTINGS_FILE)?;
        match rest.keys().find(|key| !KindType::is_key(key)) {
            Some(key) => Err(self.invalid(SETTINGS_FILE, format!("unknown field `{key}`")).into()),
            None => Ok(core),
        }
    }

    /// What it holds for its kind, checked.
    pub fn kind(&self) -> Result<AnyKind> {
        let fields = self.settings()?.fields;
        (fields.kind.open_release)(self, &fields)
    }

    /// Makes an item of each line of the files of `stem`, on all cores, and hands them on in order.
    pub(super) fn each_line<T: Send>(
        &self,
        stem: &str,
        make: impl Fn(&str) -> Result<T> + Sync,
        take: impl FnMut(T, Place) -> Result<()>,
    ) -> Result<()> {
        let shards = self.shards(stem).into_iter().map(|name| self.listed(name));
        self.each_line_of(&shards.collect::<Result<Vec<_>>>()?, make, take)
    }

    /// As [`Self::each_line`], for a caller that wants all the items.
    pub(super) fn lines<T: Send>(
        &self,
        stem: &str,
        make: impl Fn(&str) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each_line(stem, make, |item, _| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    pub(super) fn each_line_of<T: Send>(
        &self,
        files: &[Listed],
        make: impl Fn(&str) -> Result<T> + Sync,
        mut take: impl FnMut(T, Place) -> Result<()>,
    ) -> Result<()> {
        let _task = progress::begin("Reading a release");
        // The items up to the first line that is wrong, and what is wrong with it.
        let batch = |text: &str| {
            let (mut items, mut start) = (Vec::new(), 0);
            let mut ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
            let outcome = ends.try_for_each(|end| {
                let line = &text[std::mem::replace(&mut start, end + 1)..end];
                make(line).map(|item| items.push(item))
            });
            (items, outcome)
        };
        let read = |file: &Listed| -> Result<Vec<_>> {
            let parse = |bytes: &[u8]| {
                Ok(parallel::map(&batches(self.text(file.name, bytes)?), |it| batch(it)))
            };
            self.checked(file, parse).map(|(_, batches)| batches)
        };
        self.files.prefetch(&Vec::from_iter(files.iter().map(Listed::path)))?;
        // A few shards at a time, so that memory does not grow with the release.
        let at_once = match self.entry.manifest().format {
            StoredFormat::V1 => rayon::current_num_threads().min(4),
            StoredFormat::V2 => 16,
        };
        for files in files.chunks(at_once) {
            for (file, shard) in files.iter().zip(parallel::map(files, read)) {
                let mut place = Place { file: file.path().into(), line: 1 };
                for (items, outcome) in shard? {
                    for item in items {
                        take(item, place.clone())?;
                        place.line += 1;
                    }
                    outcome.map_err(|error| {
                        error.map(|finding| Finding { file: None, ..finding }.at(&place))
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Those that are not redacted, sorted by ID.
    pub fn cases(&self) -> Result<Vec<Case>> {
        self.verify_remaining_lines()?;
        let (id_field, mut cases) = (self.settings()?.fields.id, Vec::new());
        let make = |text: &str| {
            Ok((CaseId::new(&line::text_field(text, &id_field).unwrap_or_default())?, text.into()))
        };
        self.each_line(CASES, make, |(id, line), place| {
            cases.push(Case { id, line, place });
            Ok(())
        })?;
        Ok(cases)
    }
}

fn missing(version: &Version) -> Finding {
    let cause = format!("this file of the release {version} is missing");
    FILE_MISSING.finding(cause, "restore it from git")
}

impl ReleaseFiles for Release<'_> {
    fn names(&self) -> Vec<&str> {
        self.info.files.keys().map(String::as_str).collect()
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        self.file(name)
    }

    fn invalid(&self, name: &str, cause: &str) -> Finding {
        self.invalid(name, cause)
    }
}

/// `text` in runs of whole lines, each without its last line end. It may be anything, since it is
/// not yet checked, so nothing is kept for each line.
fn batches(text: &str) -> Vec<&str> {
    let (mut rest, mut batches) = (text.strip_suffix('\n').unwrap_or(text), Vec::new());
    while let Some(after) = rest.as_bytes().get(BATCH_BYTES..)
        && let Some(at) = memchr::memchr(b'\n', after)
    {
        batches.push(&rest[..BATCH_BYTES + at]);
        rest = &rest[BATCH_BYTES + at + 1..];
    }
    batches.extend((!text.is_empty()).then_some(rest));
    batches
}
