//! A release as a dataset repository: its case files unaltered, its rows by subset and split, the
//! files that they rest on, a card, and Croissant metadata.

mod about;
mod card;
mod croissant;
mod files;
mod splits;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

pub use self::about::About;
use self::splits::Subset;
use crate::case::{Case, Digest, line};
use crate::injection::schema::InjectionCase;
use crate::project::out_folder::Folder;
use crate::project::{Outcome, Project, require_apart};
use crate::release::{Release, tags};
use crate::source::EntryKind;
use crate::text::escape::code_list;
use crate::text::{json_file, regex};
use crate::{Result, injection, ordered_map};

const SETUP_FIELDS: [&str; 3] = ["defence", "system", "tools"];
const TURN_FIELDS: [&str; 3] = ["role", "text", "tool"];
const ASSERT_FIELDS: [&str; 4] = ["argument", "kind", "tool", "value"];

struct Dataset<'a> {
    release: &'a Release<'a>,
    about: &'a About,
    files: Vec<(&'a str, Digest)>,
    /// Those of all cases, unless there are subsets.
    columns: BTreeMap<String, BTreeSet<Holds>>,
    /// For injection cases, the turns of the longest surface.
    most_turns: Option<usize>,
    /// Empty if the release's own files are the one split, in the right order.
    subsets: Vec<Subset<'a>>,
    /// The digest of each split's file.
    data_files: BTreeMap<String, Digest>,
    has_files: bool,
    has_binary_values: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Text,
    /// Text that Arrow reads as a timestamp.
    Date,
    Bool,
    Integer,
    Float,
    /// A list of text.
    Texts,
    Nested,
    Null,
}

/// Writes the folder `out`, and returns the names of its files.
fn write(release: &Release, about: &About, out: &Path) -> Result<Vec<String>> {
    let files = release.kept_files();
    let files = files.filter(|(name, _)| name.starts_with("cases") && name.ends_with(".jsonl"));
    let (cases, side) = (release.cases_in_order()?, release.side()?);
    let (fields, case_files) = (&side.settings.fields, side.case_files()?);
    let most_turns =
        (fields.kind == injection::INJECTION).then(|| most_turns(&cases)).transpose()?;
    let needs_splits = fields.from_sources || splits::are_named(&cases);
    let subsets = if needs_splits { splits::subsets(&cases) } else { Vec::new() };
    let columns = if subsets.is_empty() { columns(&cases) } else { BTreeMap::new() };

    let (files, mut folder) = (Vec::from_iter(files), Folder::create(out)?);
    for (name, _) in &files {
        folder.add(name, release.file(name)?)?;
    }
    let mut data_files = BTreeMap::new();
    for subset in &subsets {
        for (split, cases) in &subset.splits {
            let name = subset.path(split);
            data_files.insert(name.clone(), files::write_rows(&mut folder, &name, &side, cases)?);
        }
    }
    files::write_tree(&mut folder, release)?;
    let has_files = !case_files.tree.is_empty();
    let add = |digest, bytes: &[u8]| folder.add(&format!("{}/{digest}", files::BINARY_DIR), bytes);
    let has_binary_values = release.each_binary_value(&side, &cases, add)?;
    let dataset = Dataset {
        release,
        about,
        files,
        columns,
        most_turns,
        subsets,
        data_files,
        has_files,
        has_binary_values,
    };
    folder.add("README.md", dataset.card(fields.kind))?;
    folder.add("croissant.json", json_file(&croissant::metadata(&dataset)))?;
    folder.finish()
}

fn most_turns(cases: &[Case]) -> Result<usize> {
    cases.iter().try_fold(0, |most, case| {
        let surfaces = InjectionCase::from_line(&case.line)?.surface;
        Ok(surfaces.iter().map(|surface| surface.turns.len()).fold(most, usize::max))
    })
}

fn columns<'a>(cases: impl IntoIterator<Item = &'a Case>) -> BTreeMap<String, BTreeSet<Holds>> {
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"^"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?"$"#));
    let holds = |json: &str| match json.as_bytes()[0] {
        b'"' if DATE.is_match(json) => Holds::Date,
        b'"' => Holds::Text,
        b't' | b'f' => Holds::Bool,
        b'n' => Holds::Null,
        b'[' if serde_json::from_str::<Vec<String>>(json).is_ok() => Holds::Texts,
        b'[' | b'{' => Holds::Nested,
        _ if json.parse::<i64>().is_ok() => Holds::Integer,
        _ => Holds::Float,
    };
    let mut columns: HashMap<&str, BTreeSet<Holds>> = HashMap::new();
    for (key, json) in cases.into_iter().flat_map(|case| line::members(&case.line)) {
        columns.entry(key).or_default().insert(holds(json));
    }
    let named = |(key, holds)| Some((serde_json::from_str(key).ok()?, holds));
    ordered_map(columns.into_iter().filter_map(named))
}

impl Dataset<'_> {
    fn name(&self) -> &str {
        &self.release.entry.manifest().name
    }
}

/// Writes the release `name` into `out`. Returns the files, the number of its cases, and the
/// number that it lacks, since they are redacted.
pub fn export(
    project: &Project,
    name: &str,
    mut about: About,
    out: &Path,
) -> Outcome<(Vec<String>, usize, usize)> {
    Outcome::of(|notices| {
        require_apart(out, EntryKind::Folder)?;
        about.check()?;
        let located = project.locate(Some(name))?;
        let written = located.read(&mut notices.clone(), |releases, release| {
            releases.require_usable(&release)?;
            if let (None, Some(repo)) = (about.published, &located.workspace.repo) {
                let tag = tags::full_name(&release.entry.manifest().name, release.version());
                about.published = repo.commit_day(&tag)?;
            }
            release.redaction_notice().inspect(|text| notices.warn(text));
            let (files, redacted) = (write(&release, &about, out)?, release.redacted());
            Ok((files, release.info.cases - redacted, redacted))
        })?;
        if about.licence.is_none() {
            notices.warn("the card names no licence; `--licence` gives one");
        }
        let lacking = about.lacking();
        if !lacking.is_empty() {
            let flags = code_list(&lacking);
            notices.warn(format!("croissant.json lacks what Croissant 1.0 requires; give {flags}"));
        }
        Ok(written)
    })
}
