//! An entry's files against its manifest.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read};

use super::Release;
use super::read::{CASES, INDEX, NOTES_FILE};
use super::rules::{FILE_CHANGED, FILE_EXTRA, FILE_TYPE};
use super::shards::{MAX_FILE_BYTES, is_shard};
use crate::case::{Case, Digest, Hasher, line};
use crate::change::Version;
use crate::finding::gather;
use crate::source::{EntryKind, Files};
use crate::suite::{LFS_POINTER, SETTINGS_FILE};
use crate::trust::{MANIFEST_FILE, SIGNATURES_DIR, VerifiedEntry};
use crate::{Error, Finding, Findings, IoContext, Result, StoredFormat, parallel, progress};

/// The edited cases of one file are named up to this many.
const MAX_NAMED: usize = 20;
const RESTORE: &str =
    "restore the file from git, and make the change in the working cases for a new release";

/// Verifies that an entry holds the files that its manifest lists, byte for byte, and no others.
pub fn verify_entry(files: &dyn Files, entry: &VerifiedEntry) -> Result<()> {
    Release::of(files, entry).map_or_else(|| verify_listing(files, entry), |it| it.verify(true))
}

/// Verifies the names and types of an entry's files, and reads none.
pub fn verify_listing(files: &dyn Files, entry: &VerifiedEntry) -> Result<()> {
    let (dir, release) = (entry.line().path(), Release::of(files, entry));
    let mut absent: BTreeSet<&str> =
        release.iter().flat_map(Release::kept_files).map(|(name, _)| name).collect();
    let mut findings = Findings::default();
    for file in files.walk(&dir)? {
        let name = &file.path[dir.len() + 1..];
        // The log has verified the manifest and the signatures.
        let is_signature = name.split_once('/').is_some_and(|(folder, _)| folder == SIGNATURES_DIR);
        if !(absent.remove(name) || name == MANIFEST_FILE || is_signature) {
            let cause = format!("this file is no part of {}", entry.line().dir);
            findings.push(FILE_EXTRA.finding(cause, "remove it").in_file(file.path));
        } else if file.kind != EntryKind::File {
            findings.push(wrong_type(&file.path, file.kind));
        }
    }
    findings
        .extend(release.iter().flat_map(|release| absent.iter().map(|name| release.missing(name))));
    findings.finish()
}

/// The finding for something under `releases/` that is not of the `kind` that it should be.
pub fn wrong_type(path: &str, kind: EntryKind) -> Finding {
    let cause = match kind {
        EntryKind::File => "a file stands in the place of this folder",
        EntryKind::Executable => "this is marked as an executable file",
        EntryKind::Folder => "a folder stands in the place of this file",
        EntryKind::Other => "this is a link or a submodule",
    };
    FILE_TYPE.finding(cause, "restore it from git").in_file(path)
}

pub(super) fn not_as_released(version: &Version) -> Finding {
    FILE_CHANGED.finding(format!("this file is not as it was released in {version}"), RESTORE)
}

impl Release<'_> {
    /// As [`verify_entry`] and then [`Self::cases`], but each shard is checked once, as it is parsed.
    pub fn verified_cases(&self) -> Result<Vec<Case>> {
        match parallel::join(|| self.cases(), || self.verify(false)) {
            (Ok(cases), Ok(())) if cases.len() + self.redacted() == self.info.cases => Ok(cases),
            // The whole check names each fault.
            (cases, _) => self.verify(true).and(cases),
        }
    }

    /// Without `with_shards`, the digest of each shard and the number of cases are left to the caller.
    fn verify(&self, with_shards: bool) -> Result<()> {
        let mut findings = Findings::default();
        findings.keep(verify_listing(self.files, self.entry))?;
        findings.keep(self.verify_bytes(with_shards))?;
        findings.finish()?;
        self.verify_remaining_files()?;
        // A kind checks its own files as it reads them.
        if self.entry.manifest().format > StoredFormat::V1 {
            self.kind()?;
        }
        Ok(())
    }

    fn verify_bytes(&self, with_shards: bool) -> Result<()> {
        let _task = progress::begin("Hashing");
        self.files.prefetch(&self.paths())?;
        let each_file = || {
            let verify = |(name, digest): (&str, Digest)| match self.digest_of(&[name])? {
                Some((found, _)) if found != digest => Err(self.changed(name)),
                found => Ok(found.filter(|_| is_shard(name, CASES)).map_or(0, |(_, lines)| lines)),
            };
            let files = self.kept_files().filter(|(name, _)| with_shards || !is_shard(name, CASES));
            parallel::map(&Vec::from_iter(files), |file| verify(*file))
        };
        let all_cases = || match self.shards(CASES)[..] {
            // Its index stands in for the digest, which is then only its name.
            _ if self.redacted() > 0 => Ok(Some(self.info.digest.0)),
            [only] => Ok(self.files.size(&self.path(only))?.map(|_| self.info.files[only])),
            ref shards => self.digest_of(shards).map(|found| found.map(|(digest, _)| digest)),
        };
        let (digest, verdicts) = parallel::join(all_cases, each_file);
        let cases = self.redacted() + gather(verdicts)?.iter().sum::<usize>();
        self.verify_remaining_lines()?;
        // The listing has named the file that is missing.
        let Some(digest) = digest? else { return Ok(()) };
        let fault = if let Some(name) = self.unlisted_file()? {
            format!("the manifest lists no `{name}`")
        } else if digest != self.info.digest.0 {
            "`digest` is not the digest of the cases".to_owned()
        } else if with_shards && cases != self.info.cases {
            format!("`cases` is {}, and the release has {cases}", self.info.cases)
        } else {
            return Ok(());
        };
        Err(self.invalid(MANIFEST_FILE, fault).into())
    }

    /// A file that every such release has, and this one does not.
    fn unlisted_file(&self) -> Result<Option<String>> {
        let lacks = |name: &&str| !self.info.files.contains_key(*name);
        let mut stems = [CASES].into_iter().chain(self.info.layers.is_empty().then_some(INDEX));
        let stem = stems.find(|stem| self.shards(stem).is_empty());
        let name = [SETTINGS_FILE, NOTES_FILE].into_iter().find(lacks).map(str::to_owned);
        if let Some(name) = stem.map(|stem| format!("{stem}.jsonl")).or(name) {
            return Ok(Some(name));
        }
        let is_there = self.files.size(&self.path(SETTINGS_FILE))?.is_some();
        let own = if is_there { self.settings()?.fields.kind.required_files } else { &[] };
        Ok(own.iter().copied().find(lacks).map(str::to_owned))
    }

    /// The digest of these files, one after another, and how many lines they have. `None` if one
    /// is missing.
    pub(super) fn digest_of(&self, names: &[&str]) -> Result<Option<(Digest, usize)>> {
        let (mut hasher, mut lines) = (Hasher::default(), 0);
        for name in names {
            let path = self.path(name);
            let Some(input) = self.files.open(&path)? else { return Ok(None) };
            let mut input = BufReader::with_capacity(1 << 17, input.take(MAX_FILE_BYTES + 1));
            while let block @ [_, ..] = input.fill_buf().doing(format_args!("read {path}"))? {
                hasher.update(block);
                lines += memchr::memchr_iter(b'\n', block).count();
                let count = block.len();
                input.consume(count);
                progress::advance(count);
            }
        }
        Ok(Some((hasher.finish(), lines)))
    }

    /// Why the file `name` does not have its digest, as closely as that can be told.
    pub(super) fn changed(&self, name: &str) -> Error {
        let path = self.path(name);
        let bytes = self.files.read(&path, MAX_FILE_BYTES).ok().flatten().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let finding = if text.starts_with(LFS_POINTER) {
            let cause = "this is an LFS pointer, and a release holds the bytes themselves";
            FILE_TYPE.finding(cause, "restore it from git")
        } else if self.digest_of_file(name) == Some(Digest::of(text.replace("\r\n", "\n"))) {
            let cause = "the file's line ends were turned into CRLF";
            FILE_CHANGED.finding(cause, "check it out again, or copy it as binary")
        } else if is_shard(name, CASES)
            && let Some(cases) = self.edited_cases(&text)
        {
            return Error::Broken(cases).map(|finding| finding.in_file(&*path));
        } else {
            not_as_released(self.version())
        };
        finding.in_file(path).into()
    }

    /// The lines of a shard that the index does not know, or else the first case that is out of place.
    fn edited_cases(&self, text: &str) -> Option<Vec<Finding>> {
        let mut side = self.side().ok()?;
        side.held.retain(|stamp| !self.entry.removed().lines.contains_key(&stamp.id));
        let known: HashMap<Digest, usize> =
            side.held.iter().enumerate().map(|(at, stamp)| (stamp.digest, at)).collect();
        let lines: Vec<_> = text
            .split_terminator('\n')
            .take(side.held.len() + MAX_NAMED)
            .map(|line| (line, known.get(&Digest::of(line)).copied()))
            .collect();
        let finding = |id: &str, fault: &str, n: usize| {
            let cause = format!("the case `{id}` {fault} in {}", self.version());
            FILE_CHANGED.finding(cause, RESTORE).on_line(n as u32 + 1)
        };
        let is_only_shard = self.shards(CASES).len() == 1;
        let first = if is_only_shard {
            Some(0)
        } else {
            lines.iter().enumerate().find_map(|(n, (_, at))| at.as_ref()?.checked_sub(n))
        };
        let expected = |n: usize| Some(side.held.get(first? + n)?.id.to_string());
        let edited = (0..lines.len()).filter(|&n| lines[n].1.is_none()).filter_map(|n| {
            let id = line::text_field(lines[n].0, &side.settings.fields.id);
            Some(finding(&id.or_else(|| expected(n))?, "is not as it was released", n))
        });
        let edited: Vec<_> = edited.take(MAX_NAMED).collect();
        if !edited.is_empty() {
            return Some(edited);
        }
        let out_of_place = (0..lines.len()).find(|&n| lines[n].1 != first.map(|first| first + n));
        let n = out_of_place.or(is_only_shard.then_some(lines.len()))?;
        Some(vec![finding(&expected(n)?, "is gone from the line that it had", n)])
    }
}
