//! From `sources` and the files that they match to cases.
//!
//! One search lists all within the sources' [`Reach`], and every pattern is matched against that
//! listing. Rows are read and joined first. Then each finished line picks its files.

mod attach;
mod coverage;
mod join;
mod kept;
mod listing;
mod lists;
mod orphans;
mod reach;
mod repeats;
mod rows;
mod select;
mod settings;
mod unread;

pub use coverage::Coverage;
pub use kept::{ReadAs, Rereading, RowFiles};
pub use reach::Reach;
pub use settings::{Source, SourcePattern, advise_quotes};

pub(super) use {reach::is_out_of_bounds, rows::open_rows};

use self::coverage::Usage;
use self::listing::{FileNo, Listing};
use super::cache::ReadCache;
use super::rules::PATTERN_UNMATCHED;
use super::{FieldRules, RowReader, Suite};
use crate::case::Case;
use crate::source::Files;
use crate::{Finding, Findings, Result};

/// What every step of reading works from.
struct SourceReader<'a> {
    files: &'a dyn Files,
    cache: &'a ReadCache,
    sources: &'a [Source],
    fields: &'a FieldRules,
    reader: RowReader<'a>,
    listing: Listing<'a>,
    /// What git ignores, and so is not in `listing`.
    ignored: Listing<'a>,
}

/// The cases of one file of rows or, without `path`, one case.
struct Batch {
    source: usize,
    /// The file that its cases are placed in.
    file: FileNo,
    /// The files that its rows come from: that file, and those that are joined to it.
    row_files: Vec<FileNo>,
    cases: Vec<Case>,
}

/// Gives `suite` the cases that are sound, their files and their order.
pub(super) fn read(
    suite: &mut Suite,
    reach: &Reach,
    files: &dyn Files,
    cache: &ReadCache,
    is_past: bool,
    findings: &mut Findings,
) -> Result<()> {
    let found = files.find(&|path, kind| reach.has(path, kind))?;
    files.prefetch(&Vec::from_iter(found.entries.iter().map(|entry| entry.path.clone())))?;
    let (config, kind) = (suite.config.clone(), suite.kind.clone());
    let fields = &config.settings.fields;
    let reading = SourceReader {
        files,
        cache,
        sources: &config.sources,
        fields,
        reader: RowReader::new(fields, &*kind).keeping(suite.lineage.kept_ids()),
        listing: Listing::new(&found.entries),
        ignored: Listing::new(&found.ignored),
    };
    let (mut usage, mut faults) = (Usage::new(found.entries.len()), Vec::new());
    let counts = |fault: &Finding| !is_past || fault.rule != PATTERN_UNMATCHED.id;
    let mut batches = reading.batches(suite, &mut usage, &mut faults)?;
    faults.retain(counts);
    suite.doubts.extend(repeats::number_copies(&mut batches, fields));
    // With rows missing, files and patterns would seem to have no case.
    if faults.is_empty() {
        suite.files = reading.attach_files(&mut batches, &mut usage, &mut faults)?;
        faults.retain(counts);
    }
    let are_lines_whole = faults.is_empty();
    if are_lines_whole {
        faults.extend(reading.orphans(&mut usage));
    }
    let cases = batches.into_iter().flat_map(|batch| batch.cases);
    (suite.cases, suite.order) = repeats::sort(cases, fields, &mut faults);
    // The ID rules would misjudge a line that lacks its partner or its files.
    if !are_lines_whole {
        (suite.cases, suite.order) = (Vec::new(), None);
    }
    suite.coverage = usage.into_coverage(found);
    findings.extend(repeats::merge_alike(faults));
    Ok(())
}

impl SourceReader<'_> {
    /// The finding for a pattern that brings no file in.
    fn unmatched(&self, written: &SourcePattern, source: &Source) -> Finding {
        let pattern = written.pattern.widened(&source.named_parts());
        let first = |listing: &Listing| {
            listing.matching(&pattern).first().map(|&no| listing.path(no).to_owned())
        };
        let help = match (first(&self.listing), first(&self.ignored)) {
            (Some(path), _) if source.excludes(&path) => "narrow `exclude`, or remove it".to_owned(),
            (_, Some(path)) => format!("git ignores {path}: commit it with `git add --force`"),
            _ => "correct it, or remove it: a pattern starts at the folder of caselock.yaml, and ends in `/**` to take all of a folder".to_owned(),
        };
        written.finding(PATTERN_UNMATCHED, "matches no file", help)
    }
}
