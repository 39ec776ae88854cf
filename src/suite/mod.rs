//! A suite's working files: `caselock.yaml`, `cases/` or its sources, `lineage.yaml` and those of its kind.

mod amended;
mod cache;
pub mod case_files;
mod changes;
mod config;
mod digests;
pub mod edit;
pub(crate) mod fields;
mod file_names;
mod identity;
mod kind;
mod lineage;
mod lineage_edit;
mod past;
pub mod propose;
mod row;
pub mod rules;
pub mod scaffold;
pub mod sources;
pub mod splits;
mod step;
mod unreadable;
mod warnings;

pub use amended::AmendmentEntry;
pub use changes::{Changes, free_path, slug};

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

pub use config::{
    CONFIG_FILE, Config, ConfigFile, ConfigText, Fault, ReleaseSettings, SETTINGS_FILE, pretty,
};
pub use digests::Digests;
pub use fields::FieldRules;
pub use file_names::name_files;
pub use kind::{AnyKind, Base, CaseLine, Kind, KindDiff, KindType, ReleaseFiles, Severity};
pub use lineage::{LINEAGE_FILE, Lineage, Link};
pub use past::PastReader;
pub use row::{CaseRow, KeptIds, RowReader};
pub use step::{Extension, Setting, Step};

use self::cache::{ReadCache, RowFile};
use self::case_files::CaseFiles;
use self::sources::{Coverage, Reach};
use crate::case::{Case, CaseId};
use crate::source::{self, Comment, Entry, EntryKind, Files, Reader, Rows, paths};
use crate::{Finding, Findings, Result, StoredFormat, parallel};

pub const CASES_DIR: &str = "cases";

/// How a Git LFS pointer starts.
pub(crate) const LFS_POINTER: &str = "version https://git-lfs";
/// The most that an LFS pointer or a failed export leaves in the place of the cases.
const MAX_STUB_BYTES: u64 = 1024;

#[derive(Debug)]
pub struct Suite {
    /// Whose rules bind these cases: the current format, unless they are an older release's.
    pub format: StoredFormat,
    pub config: Config,
    pub kind: AnyKind,
    /// That of `lineage.yaml`, with the links that stand in cases.
    pub lineage: Lineage,
    /// Sorted by ID, each ID once.
    pub cases: Vec<Case>,
    pub digests: Arc<Digests>,
    /// For a release: the cases that it has beside those, and whose lines are gone.
    pub redacted: BTreeSet<CaseId>,
    /// The files that they rest on.
    pub files: CaseFiles,
    /// Positions in `cases`, in the order of the sources' rows. `None` without `sources`.
    pub order: Option<Vec<u32>>,
    pub coverage: Coverage,
    /// What keeps these cases from a release, though they may be committed and run.
    pub unfinished: Vec<Finding>,
    /// What may not have been read as it was meant. These are warnings.
    pub doubts: Vec<Finding>,
}

impl Suite {
    /// Reads a suite in which every file is sound.
    pub fn load(files: &dyn Files) -> Result<Self> {
        let mut findings = Findings::default();
        let suite = Self::read(files, &mut findings)?;
        findings.finish().map(|()| suite)
    }

    /// Reads the cases that are sound, and notes what is wrong with the rest.
    pub fn read(files: &dyn Files, findings: &mut Findings) -> Result<Self> {
        Self::read_with(Config::read(files)?, files, findings)
    }

    /// As [`Self::read`], with settings that need not be those among `files`.
    fn read_with(config: Config, files: &dyn Files, findings: &mut Findings) -> Result<Self> {
        let kind = (config.settings.fields.kind.open)(files)?;
        Self::empty(config, kind).fill(files, &ReadCache::default(), false, findings)
    }

    /// Reads the lineage and the cases. If `is_past`, a pattern need not match.
    fn fill(
        mut self,
        files: &dyn Files,
        cache: &ReadCache,
        is_past: bool,
        findings: &mut Findings,
    ) -> Result<Self> {
        self.lineage = findings.keep(Lineage::read(files))?.unwrap_or_default();
        cache.read_under(self.lineage.kept_ids());
        let _task = crate::progress::begin("Reading cases");
        match Reach::of(&self.config) {
            Some(reach) => sources::read(&mut self, &reach, files, cache, is_past, findings)?,
            None => self.read_cases_folder(files, cache, findings)?,
        }
        Ok(self)
    }

    /// A suite without cases, in the current format.
    pub fn empty(config: Config, kind: AnyKind) -> Self {
        Self {
            format: StoredFormat::CURRENT,
            config,
            kind,
            lineage: Lineage::default(),
            cases: Vec::new(),
            digests: Arc::default(),
            redacted: BTreeSet::new(),
            files: CaseFiles::default(),
            order: None,
            coverage: Coverage::default(),
            unfinished: Vec::new(),
            doubts: Vec::new(),
        }
    }

    fn read_cases_folder(
        &mut self,
        files: &dyn Files,
        cache: &ReadCache,
        findings: &mut Findings,
    ) -> Result<()> {
        let reader = RowReader::new(&self.config.settings.fields, &*self.kind)
            .keeping(self.lineage.kept_ids());
        let entries = case_files(files)?;
        files.prefetch(&Vec::from_iter(entries.iter().map(|entry| entry.path.clone())))?;
        let per_file = parallel::map(&entries, |entry| read_file(files, cache, entry, &reader));
        let mut cases = Vec::new();
        for (entry, rows) in entries.iter().zip(per_file) {
            let rows = findings.keep(rows)?.unwrap_or_default();
            cases.extend(self.take_rows(&entry.path, rows, findings));
        }
        cases.par_sort_unstable_by(|a, b| a.id.cmp(&b.id).then_with(|| a.place.cmp(&b.place)));
        drop_repeated_ids(&mut cases, findings);
        self.cases = cases;
        Ok(())
    }

    /// The cases among the rows of the file `path`. Keeps all else that reading it gave.
    fn take_rows(
        &mut self,
        path: &str,
        rows: Rows<CaseRow>,
        faults: &mut impl Extend<Finding>,
    ) -> Vec<Case> {
        faults.extend(rows.findings);
        self.note_comments(path, &rows.comments, faults);
        let take = |mut row: CaseRow| {
            self.lineage.links.append(&mut row.links);
            self.unfinished.append(&mut row.unfinished);
            row.case
        };
        rows.items.into_iter().map(take).collect()
    }

    /// Reports the YAML comments of the file `path` that may have cut a value short.
    fn note_comments(
        &mut self,
        path: &str,
        comments: &[Comment],
        faults: &mut impl Extend<Finding>,
    ) {
        let cuts = comments.iter().filter_map(|cut| Some((cut, self.kind.cut_text(cut)?)));
        for (comment, severity) in cuts.take(source::MAX_FINDINGS) {
            let finding = comment.finding().in_file(path);
            match severity {
                Severity::Error => faults.extend([finding]),
                Severity::Warning => self.doubts.push(finding),
            }
        }
    }
}

/// Everything under `cases/` that must be a case file.
pub fn case_files(files: &dyn Files) -> Result<Vec<Entry>> {
    let top = files.children("")?;
    if top.iter().any(|entry| entry.path == CASES_DIR && entry.kind != EntryKind::Folder) {
        let finding = source::rules::UNKNOWN_FILE
            .finding("this is not a folder", "keep the cases in a real folder");
        return Err(finding.in_file(CASES_DIR).into());
    }
    let mut entries = files.walk(CASES_DIR)?;
    entries.retain(|entry| !is_aside(&entry.path) && !source::is_clutter(&entry.path));
    Ok(entries)
}

/// Opens a file that a suite may do without. One that is there as a link or under a near name,
/// such as `lineage.yml`, is refused: it would be passed over in silence.
pub(crate) fn open_optional<'a>(files: &'a dyn Files, path: &str) -> Result<Option<Reader<'a>>> {
    let (input, dir) = (files.open(path)?, paths::folder(path));
    let is_unread =
        |entry: &Entry| is_meant_as(&entry.path, path) && (entry.path != path || input.is_none());
    let Some(meant) = files.children(dir)?.into_iter().find(is_unread) else { return Ok(input) };
    let help = format!("move what it holds into a regular file named {path}");
    Err(source::rules::SETTING.finding("this is not read", help).in_file(meant.path).into())
}

/// Whether `name` is `proper`, or differs only in letter case or by `.yml`.
pub(crate) fn is_meant_as(name: &str, proper: &str) -> bool {
    name.to_ascii_lowercase().replace(".yml", ".yaml") == proper
}

/// Whether a file under `cases/` is a README, a licence or one of git's own.
///
/// `LICENSE-MIT` and `readme.de.md` are; `notice-attacks.txt` and `readme.parquet` may hold cases.
fn is_aside(path: &str) -> bool {
    let name = paths::name(path);
    let (word, rest) = name.split_at(name.find(['.', '-', '_']).unwrap_or(name.len()));
    let is_one_of = |text: &str, words: &[&str]| words.iter().any(|w| w.eq_ignore_ascii_case(text));
    let is_prose = name.rsplit_once('.').is_none_or(|(_, ending)| {
        is_one_of(ending, &["md", "markdown", "txt", "rst", "adoc", "lesser"])
            || ending.bytes().all(|byte| byte.is_ascii_digit())
    });
    let stands_alone = !rest.starts_with(['-', '_']) || word == word.to_ascii_uppercase();
    (is_one_of(word, &["readme", "license", "licence", "copying", "notice"])
        && stands_alone
        && is_prose)
        || matches!(name, ".gitignore" | ".gitattributes" | ".gitkeep")
}

fn read_file(
    files: &dyn Files,
    cache: &ReadCache,
    entry: &Entry,
    reader: &RowReader,
) -> Result<Rows<CaseRow>> {
    use source::rules::{NOT_A_CASE, UNKNOWN_FILE};
    let path = entry.path.as_str();
    let refuse = |finding: Finding| Err(finding.in_file(path).into());
    if !unreadable::has_utf8_name(entry) {
        return refuse(UNKNOWN_FILE.finding(unreadable::NOT_UTF8, "rename it"));
    }
    let open = || {
        let input = if entry.kind == EntryKind::Other { None } else { files.open(path)? };
        let help = "put the file itself here: a release must not depend on what a link points to";
        let finding = || UNKNOWN_FILE.finding("this is not a regular file", help).in_file(path);
        input.ok_or_else(|| finding().into())
    };
    let file: Arc<str> = path.into();
    let (header, options) = (reader.header(), &source::ReadOptions::default());
    let rows =
        cache.cases(&RowFile { files, source: 0, path, options, joined: &[] }, open, |input| {
            source::read_rows_with(path, input, &header, options, |row| reader.read(row, &file))
        })?;
    if !rows.items.is_empty() {
        return Ok(rows);
    }
    let Some(bytes) = files.read(path, MAX_STUB_BYTES).ok().flatten() else { return Ok(rows) };
    unreadable::require_content(path, &bytes, "export it again, or remove it to retire its cases")?;
    if bytes.starts_with(LFS_POINTER.as_bytes()) {
        return refuse(NOT_A_CASE.finding(
            "this is a Git LFS pointer, and a release is made from what git itself holds",
            "`git lfs untrack` the file, and `git add --renormalize` it; or, for records, name it under `sources`",
        ));
    }
    Ok(rows)
}

const NEW_ID: &str = "give one of them a new ID";

/// The first ID rule: one case an ID, and no two IDs that differ only in letter case or form.
pub(crate) fn drop_repeated_ids(cases: &mut Vec<Case>, findings: &mut Findings) {
    let mut repeats = 0;
    cases.dedup_by(|again, first| {
        repeats += usize::from(again.id == first.id);
        if again.id == first.id && repeats <= source::MAX_FINDINGS {
            let help = if again.line == first.line { "remove this copy" } else { NEW_ID };
            let cause = format!("the ID `{}` stands twice", again.id);
            findings
                .push(rules::ID_DUPLICATE.finding(cause, help).at(&again.place).also(&first.place));
        }
        again.id == first.id
    });
    if repeats > source::MAX_FINDINGS {
        let cause = format!("{} more cases repeat an ID", repeats - source::MAX_FINDINGS);
        let help = "check that caselock.yaml names the right ID field, and that no file is a copy";
        findings.push(rules::ID_DUPLICATE.finding(cause, help).in_file(CASES_DIR));
    }
    findings.extend(twin_ids(cases));
}

/// A finding for each of the sorted `cases` whose ID differs from another only in case or form.
fn twin_ids(cases: &[Case]) -> Vec<Finding> {
    let (mut seen, mut findings) = (HashMap::new(), Vec::new());
    for case in cases {
        // An ID that is its own folded form can only be the twin of one that is not.
        let (id, folded) = (&case.id, case.id.folded());
        if folded == id.as_str() {
            continue;
        }
        let plain = cases.binary_search_by(|other| other.id.as_str().cmp(&folded)).ok();
        let twin = plain.map(|at| &cases[at]).or(seen.insert(folded, case));
        if let Some(Case { id: twin, place, .. }) = twin {
            let cause =
                format!("the IDs `{id}` and `{twin}` differ only in letter case or Unicode form");
            findings.push(rules::ID_TWIN.finding(cause, NEW_ID).at(&case.place).also(place));
        }
    }
    findings
}
