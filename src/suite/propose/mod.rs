//! Settings for data that lies where it is, guessed from its files. Nothing here writes.
//!
//! Each path that the user names is searched for three layouts: files of rows, folders that are
//! cases, and files that are cases. The likeliest becomes a source. The proposal is then read as
//! any suite is, so its count and its faults are real, and whatever it leaves out is named.

mod answers;
mod attach;
mod counts;
mod draft;
mod fields;
mod folders;
mod gaps;
mod join;
mod loose;
mod nesting;
mod patterns;
mod rivals;
mod rows;
mod survey;
mod unread;
mod uses;
mod words;

use std::collections::BTreeMap;

use self::draft::{Draft, Guess};
use self::folders::TaskSet;
use self::survey::RowFile;
use super::sources::{Reach, is_out_of_bounds};
use super::{Config, Suite};
use crate::source::paths::{is_within, name};
use crate::source::{EntryKind, FileFormat, Files, is_clutter};
use crate::{Error, Finding, Findings, Result, grouped, ordered_map, parallel, sorted_unique};

/// What the user has settled. An empty list of fields is left to a guess.
#[derive(Debug, Default)]
pub struct Given {
    pub name: String,
    pub id: Vec<String>,
    pub id_from: Vec<String>,
    pub identity: Option<Vec<String>>,
    pub grading: Vec<String>,
    pub annotations: Vec<String>,
}

/// Settings for a suite, and what reading its files with them gave.
#[derive(Debug)]
pub struct ProposedSuite {
    /// The text of `caselock.yaml` from `sources` on, with a comment on each guess.
    pub settings: String,
    /// The cases that are sound.
    pub(crate) suite: Suite,
    /// What keeps the others from being read.
    pub faults: Vec<Finding>,
    /// Where a guess may be wrong, each with its next step.
    pub doubts: Vec<String>,
    /// The files at the given paths that no case rests on, but for READMEs and licences. Sorted.
    pub uncovered: Vec<String>,
}

impl ProposedSuite {
    /// The suite's name.
    pub fn name(&self) -> &str {
        &self.suite.config.name
    }

    /// The number of cases that were read.
    pub fn cases(&self) -> usize {
        self.suite.cases.len()
    }

    /// The names of the files that are not covered, by folder. The root is `.`.
    pub(crate) fn uncovered_by_folder(&self) -> BTreeMap<&str, Vec<&str>> {
        grouped(self.uncovered.iter().map(|path| path.rsplit_once('/').unwrap_or((".", path))))
    }

    /// The whole of `caselock.yaml`, for a suite that publishes on `branch`.
    pub fn config_text(&self, branch: &str) -> String {
        draft::config_text(self.name(), branch, &self.settings)
    }
}

/// Proposes a suite for the files and folders at `paths`, which start at the root of `files`.
pub fn propose(files: &dyn Files, paths: &[String], given: &Given) -> Result<ProposedSuite> {
    let tree = Tree::read(files, paths)?;
    let drafts = tree.drafts(given.id.last().map(String::as_str))?;
    let settings = draft::settings_text(&drafts, &fields::propose(&drafts, given)?);
    let mut doubts = Vec::from_iter(drafts.into_iter().flat_map(|draft| draft.doubts));

    let config = Config::parse(draft::config_text(&given.name, "main", &settings));
    let config = config.map_err(|error| match error.findings() {
        [finding] => {
            Error::usage(&finding.cause, "`caselock init --help` lists the flags that set this")
        }
        _ => error,
    })?;
    let mut findings = Findings::default();
    let suite = Suite::read_with(config, files, &mut findings)?;
    let faults = Error::from(findings).findings().to_vec();
    // With rows missing, no case has its files yet, and all would seem to be left out.
    let mut uncovered = gaps::uncovered(&tree, &suite);
    if let Some(reach) = Reach::of(&suite.config).filter(|_| !faults.is_empty()) {
        uncovered.retain(|path| !reach.includes(path, EntryKind::File));
    }
    doubts.extend(gaps::doubts(&tree, &suite, &uncovered));
    Ok(ProposedSuite { settings, suite, faults, doubts, uncovered })
}

/// What shows that some files are the cases. Its number is how much each case counts for.
#[derive(Clone, Copy)]
enum Evidence {
    None = 0,
    /// The files' names start with numbers.
    Numbers = 1,
    /// There are rows, or folders that are alike.
    Structure = 5,
    Answers = 20,
    /// The rows have a field for what the model is asked, or the folders have tests.
    Questions = 500,
}

enum Layout<'t> {
    Rows(Vec<&'t RowFile>),
    Folders(Vec<TaskSet<'t>>),
    Files(Vec<&'t str>),
    /// Files of rows that need a setting which cannot be guessed.
    Unread(Vec<&'t RowFile>),
}

struct Candidate<'t> {
    evidence: Evidence,
    cases: usize,
    layout: Layout<'t>,
}

impl Candidate<'_> {
    /// Where the same rows lie in one file and in many, the one is most likely made from the many.
    fn rank(&self) -> (usize, usize, usize) {
        let files = if let Layout::Rows(files) = &self.layout { files.len() } else { 0 };
        (self.evidence as usize * self.cases, self.cases, files)
    }
}

/// The files of the suite's folder.
struct Tree<'f> {
    files: &'f dyn Files,
    /// The files and folders that the user named. The root is the empty path.
    asked: &'f [String],
    /// Sorted. A grader or an image may lie outside of what was asked for.
    all: Vec<String>,
    ignored: Vec<String>,
    /// Those that were asked for and are in a format that holds rows.
    row_files: BTreeMap<String, RowFile>,
}

impl<'f> Tree<'f> {
    fn read(files: &'f dyn Files, asked: &'f [String]) -> Result<Self> {
        let is_of_tools = |path: &str| {
            matches!(name(path), "node_modules" | "__pycache__" | "site-packages")
                || (path.starts_with('.') && !asked.iter().any(|it| it.starts_with('.')))
        };
        let found = files
            .find(&|path, _| !is_out_of_bounds(path) && !is_clutter(path) && !is_of_tools(path))?;
        let [all, ignored] = [found.entries, found.ignored]
            .map(|entries| Vec::from_iter(entries.into_iter().map(|entry| entry.path)));
        let mut tree = Self { files, asked, all, ignored, row_files: BTreeMap::new() };
        let _task = crate::progress::begin("Looking at the data");
        let read =
            |path: &String| Some((path.clone(), RowFile::read(files, path, FileFormat::of(path)?)));
        let paths = Vec::from_iter(tree.all.iter().filter(|path| tree.is_asked_for(path)));
        tree.row_files = ordered_map(parallel::filter_map(&paths, |path| read(path)));
        // With no others like it, a file with a few short lists is not one case of many.
        let mut documents = tree.row_files.values_mut().filter(|file| file.is_one_document());
        if let (Some(file), None) = (documents.next(), documents.next()) {
            file.read_lists(files);
        }
        Ok(tree)
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(String::as_str)
    }

    fn is_asked_for(&self, path: &str) -> bool {
        self.asked.iter().any(|asked| is_within(path, asked))
    }

    /// The likeliest cases in the file or folder `top`.
    fn best<'t>(&'t self, top: &'t str) -> Result<Layout<'t>> {
        let mut paths = Vec::from_iter(self.paths().filter(|path| is_within(path, top)));
        if paths == [top] && FileFormat::of(top).is_none() {
            return Ok(Layout::Files(paths));
        }
        let sets = folders::find(self, top, &paths);
        paths.retain(|path| !sets.iter().any(|set| set.holds(path)));
        let row_files = Vec::from_iter(paths.iter().filter_map(|path| self.row_files.get(*path)));
        let candidates = (loose::families(paths).into_iter().map(loose::candidate))
            .chain(folders::families(sets).into_iter().map(folders::candidate))
            .chain(rows::families(row_files.iter().copied()).into_iter().map(rows::candidate));
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_by_key(Candidate::rank);
        let faults = unread::findings(&row_files);
        let unread = Vec::from_iter(row_files.into_iter().filter(|it| unread::needs_setting(it)));
        match candidates.pop() {
            // Beside a file of rows that cannot be read, some scripts are not the benchmark.
            Some(best) if best.rank().0 > 0 || faults.is_empty() => {
                rivals::require_unrivalled(&best, &candidates).map(|()| best.layout)
            }
            _ if faults.is_empty() => Err(self.nothing_in(top)),
            _ if unread.is_empty() => Err(Error::Broken(faults)),
            _ => Ok(Layout::Unread(unread)),
        }
    }

    fn nothing_in(&self, top: &str) -> Error {
        let help = match self.ignored.iter().find(|path| is_within(path, top)) {
            Some(path) => format!("git ignores {path}: `git add --force` takes it in"),
            None => "name the files or the folder that hold them, or write caselock.yaml as docs/adopting.md shows".to_owned(),
        };
        let top = if top.is_empty() { "." } else { top };
        Error::usage(format!("there seem to be no cases in `{top}`"), help)
    }

    /// The cases of all the paths are pooled, so that `dev/ test/` gives one source with a split.
    fn drafts(&self, id: Option<&str>) -> Result<Vec<Draft>> {
        let (mut row_files, mut sets, mut files) = (Vec::new(), Vec::new(), Vec::new());
        let mut unread = BTreeMap::new();
        for top in self.asked {
            match self.best(top)? {
                Layout::Rows(more) => row_files.extend(more),
                Layout::Folders(more) => sets.extend(more),
                Layout::Files(more) => files.extend(more),
                Layout::Unread(more) => unread.extend(more.into_iter().map(|it| (&it.path, it))),
            }
        }
        row_files.sort_by_key(|file| &file.path);
        // One path may lie in another.
        row_files.dedup_by_key(|file| &file.path);
        let mut files = sorted_unique(files);
        // Answers are joined to their questions, and other files may be what those rest on.
        if row_files.iter().any(|file| file.input_field().is_some()) {
            row_files.retain(|file| !join::is_partner(file));
        }
        if !row_files.is_empty() {
            files.clear();
        }
        let taken = Vec::from_iter(row_files.iter().map(|file| file.path.as_str()));
        let mut drafts = Vec::new();
        for family in rows::families(row_files.iter().copied()) {
            drafts.push(rows::draft(self, &family, &taken, id)?);
        }
        for file in unread.into_values() {
            drafts.push(unread::draft(file)?);
        }
        for family in folders::families(sets) {
            drafts.push(folders::draft(self, &family)?);
        }
        for family in loose::families(files) {
            drafts.push(loose::draft(self, &family)?);
        }
        if drafts.is_empty() {
            return Err(self.nothing_in(self.asked.first().map_or("", |top| top)));
        }
        Ok(drafts)
    }
}
