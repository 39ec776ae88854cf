//! A plan into the bytes of a release.

use std::ops::Range;

use serde::Serialize;

use super::read::{CASES, INDEX, NOTES_FILE};
use super::shards::{self, MAX_FILE_BYTES};
use super::{ReleasePlan, case_files};
use crate::case::Digest;
use crate::case::rules::LIMIT;
use crate::trust::ReleaseInfo;
use crate::{Result, ordered_map, parallel, progress};

/// Takes a file's name, digest and bytes.
type Store<'f> = &'f (dyn Fn(&str, Digest, &[u8]) -> Result<()> + Sync);

impl ReleasePlan<'_> {
    /// Hands each file to `store`, on all cores, and returns what the manifest says of them.
    pub(super) fn render(self, notes: &str, store: Option<Store>) -> Result<ReleaseInfo> {
        let _task = progress::begin("Building the release");
        let (suite, format) = (self.review.suite, self.review.suite.format);
        let (layers, records) = self.review.index.next(&self.changes, format);
        // The shards need the memory.
        drop((self.review.old, self.review.new.held, self.review.diff));
        let file = |name: String, bytes: Vec<u8>| -> Result<(String, Digest)> {
            if bytes.len() as u64 > MAX_FILE_BYTES {
                let cause = format!("the release's `{name}` would be larger than 50 MB");
                return Err(LIMIT.finding(cause, "split the suite in two").into());
            }
            let digest = Digest::of(&bytes);
            store.map_or(Ok(()), |store| store(&name, digest, &bytes))?;
            progress::advance(bytes.len());
            Ok((name, digest))
        };

        let mut small = self.review.new.kind.release_files(&suite.config.settings);
        small.push((NOTES_FILE.to_owned(), notes.into()));
        small.extend(case_files::render(suite));

        let shard = |(name, range): &(String, Range<usize>)| {
            let lines = suite.cases[range.clone()].iter().map(|case| case.line.as_bytes());
            file(name.clone(), Vec::from_iter(lines.chain([&[][..]])).join(&b'\n'))
        };
        let cases = || -> Result<Vec<_>> {
            if let Some(known) = suite.digests.shards.get().filter(|_| store.is_none()) {
                return Ok(known.clone());
            }
            let shards =
                shards::cut(format, CASES, &suite.cases, |it| (it.id.as_str(), it.line.len()));
            let files = parallel::try_map(&shards, shard)?;
            Ok(suite.digests.shards.get_or_init(|| files).clone())
        };
        let index = shards::cut(format, INDEX, &records, |record| {
            (record.id.as_str(), with_line(Vec::with_capacity(512), record).len() - 1)
        });
        let layer = |(name, range): &(String, Range<usize>)| {
            file(name.clone(), records[range.clone()].iter().fold(Vec::new(), with_line))
        };
        let others = || -> Result<Vec<_>> {
            let small = small.into_iter().map(|(name, bytes)| file(name, bytes));
            parallel::try_map(&index, layer)?.into_iter().map(Ok).chain(small).collect()
        };
        let files = || {
            let (others, cases) = parallel::join(others, cases);
            Ok::<_, crate::Error>(ordered_map(others?.into_iter().chain(cases?)))
        };
        let (digest, files) = parallel::join(|| suite.digest(), files);
        Ok(ReleaseInfo {
            version: self.version,
            base: self.review.base,
            cases: suite.cases.len(),
            digest: digest.labelled(),
            files: files?,
            layers,
        })
    }
}

fn with_line(mut bytes: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    serde_json::to_writer(&mut bytes, value).expect("a record has only text keys");
    bytes.push(b'\n');
    bytes
}
