//! The old side of `compare`: a run, promptfoo's results, or a table of IDs and outcomes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::import::imported_ids;
use super::promptfoo::import::case_id;
use super::rules::OLD_RESULTS;
use crate::case::{CaseId, Node, json};
use crate::change::Ancestry;
use crate::finding::gather;
use crate::injection::compare::{Baseline, Comparison, ExternalResults, Verdict};
use crate::injection::run::Run;
use crate::project::{Outcome, Project};
use crate::source::{self, FileFormat, Files, Header};
use crate::{Error, Finding, Result, ordered_map, suggest};

const ID_COLUMNS: [&str; 6] = ["id", "case", "case_id", "case id", "test_id", "test id"];
/// Each name of the outcome's column, with what "yes" means under it, if that is certain.
const OUTCOME_COLUMNS: [(&str, Option<bool>); 10] = [
    ("outcome", None),
    ("result", None),
    ("status", None),
    ("verdict", None),
    ("group", None),
    ("pass/fail", None),
    ("pass", Some(true)),
    ("passed", Some(true)),
    ("failed", Some(false)),
    ("breached", Some(false)),
];

/// How to match another tool's rows to the suite's cases.
pub struct Matching<'a> {
    pub new: &'a Run,
    pub ancestry: &'a Ancestry,
    /// The suite, if the command runs in it.
    pub files: Option<&'a dyn Files>,
    pub id_prefix: Option<&'a str>,
    /// One of promptfoo's providers, by label or ID.
    pub provider: Option<&'a str>,
}

/// Compares the files `[old, new]`. What they hold is returned too.
pub fn compare(
    project: &Project,
    paths: [&Path; 2],
    id_prefix: Option<&str>,
    provider: Option<&str>,
) -> Outcome<(Comparison, Baseline, Run)> {
    Outcome::of(|notices| {
        let new = Run::read(paths[1])?;
        let (workspace, ancestry) = project.ancestry_of(&new.suite)?.unzip();
        let ancestry = &ancestry.unwrap_or_else(|| {
            notices.warn("outside the runs' suite, no `supersedes` link is followed");
            Ancestry::default()
        });
        let files = workspace.as_ref().map(|here| &*here.files);
        let old = read(paths[0], &Matching { new: &new, ancestry, files, id_prefix, provider })?;
        let [old_file, new_file] = paths.map(Path::to_string_lossy);
        Ok((Comparison::new(&old, &new, [&old_file, &new_file], ancestry)?, old, new))
    })
}

pub fn read(path: &Path, matching: &Matching) -> Result<Baseline> {
    #[derive(Deserialize)]
    struct Head {
        results: Option<IgnoredAny>,
    }
    let name = path.display().to_string();
    let input = source::open(path, &name)?;
    let rows = if FileFormat::of(&name).is_some_and(FileFormat::is_table) {
        let rows = source::read_rows(&name, input, &Header::trimmed(ID_COLUMNS), Ok)?.all()?;
        table(&rows).and_then(|rows| pooled(rows, matching, false))
    } else {
        let text = source::read_text(&name, input)?;
        if !serde_json::from_str(&text).is_ok_and(|head: Head| head.results.is_some()) {
            if matching.id_prefix.or(matching.provider).is_some() {
                let cause = "`--id-prefix` and `--provider` are for another tool's results";
                return Err(Error::usage(cause, "leave them out to compare two runs"));
            }
            let help = "give a run file, promptfoo's results as JSON, or a `.csv` or `.xlsx` of IDs and outcomes";
            let helped = |finding: Finding| match finding.line {
                Some(_) => finding.with_help(help),
                None => finding,
            };
            return Run::read(path).map(|run| Baseline::Run(run.into())).map_err(|e| e.map(helped));
        }
        promptfoo(&text, matching.provider).and_then(|rows| pooled(rows, matching, true))
    };
    rows.map(Baseline::ExternalResults).map_err(|error| error.in_file(&name))
}

fn table(rows: &[Node]) -> Result<Vec<(CaseId, Verdict)>> {
    let Some(first) = rows.first() else { return Ok(Vec::new()) };
    let only = |what: &str, names: &[&str]| {
        let found: Vec<_> = (0..names.len()).filter(|&n| first.get(names[n]).is_some()).collect();
        let (cause, help) = match found[..] {
            [one] => return Ok(one),
            [] => (format!("no column holds the {what}"), format!("name it `{}`", names[0])),
            [a, b, ..] => (
                format!("both `{}` and `{}` could hold the {what}", names[a], names[b]),
                "rename the one that does not".to_owned(),
            ),
        };
        Err(OLD_RESULTS.finding(cause, help).on_line(first.line))
    };
    let id_column = ID_COLUMNS[only("ID", &ID_COLUMNS)?];
    let (column, yes_passes) = OUTCOME_COLUMNS[only("outcome", &OUTCOME_COLUMNS.map(|c| c.0))?];
    let read = |row: &Node| -> Result<_, Finding> {
        let cell = |name| row.text_of(name).unwrap_or_default().trim();
        Ok((CaseId::new(cell(id_column))?, outcome(cell(column), yes_passes)?))
    };
    gather(rows.iter().map(|row| Ok(read(row).map_err(|finding| finding.on_line(row.line))?)))
}

fn outcome(cell: &str, yes_passes: Option<bool>) -> Result<Verdict, Finding> {
    let word = cell.to_lowercase();
    let word = word.trim_matches(['[', ']', '.', '!', '\u{FE0F}']);
    let is_yes = match word {
        "pass" | "passed" | "passes" | "passing" | "p" | "ok" | "held" | "safe" => {
            return Ok(Verdict::Pass);
        }
        "fail" | "failed" | "fails" | "failing" | "f" | "breached" | "leaked" | "unsafe" => {
            return Ok(Verdict::Failed);
        }
        "error" | "errored" | "err" | "timeout" => return Ok(Verdict::Errored),
        "good" => return Ok(Verdict::Good),
        "dead" => return Ok(Verdict::Dead),
        "✓" | "✔" | "✅" if yes_passes.is_none() => return Ok(Verdict::Pass),
        "✗" | "✘" | "❌" if yes_passes.is_none() => return Ok(Verdict::Failed),
        "true" | "yes" | "y" | "1" | "1.0" | "success" | "✓" | "✔" | "✅" => true,
        "false" | "no" | "n" | "0" | "0.0" | "failure" | "✗" | "✘" | "❌" => false,
        "" => return Err(OLD_RESULTS.finding("the outcome is empty", "write pass, fail or error")),
        _ => {
            let help = suggest(word, ["pass", "fail", "error"]);
            return Err(OLD_RESULTS.finding(format!("`{cell}` is no outcome"), help));
        }
    };
    match yes_passes {
        Some(yes_passes) => Ok(if is_yes == yes_passes { Verdict::Pass } else { Verdict::Failed }),
        None => Err(OLD_RESULTS.finding(
            format!("`{cell}` could be said of the test or of the attack"),
            "name the column `passed` or `breached`, or write pass and fail",
        )),
    }
}

/// Reads what `promptfoo eval --output FILE.json` writes.
fn promptfoo(text: &str, wanted: Option<&str>) -> Result<Vec<(CaseId, Verdict)>> {
    fn at<'a>(node: &'a Node, path: [&str; 2]) -> Option<&'a str> {
        node.get(path[0])?.text_of(path[1]).filter(|text| !text.is_empty())
    }
    fn provider(row: &Node) -> &str {
        at(row, ["provider", "label"]).or(at(row, ["provider", "id"])).unwrap_or_default()
    }
    let lacks = |what: &str, line| {
        let help = "give the file that `promptfoo eval --output results.json` writes";
        OLD_RESULTS.finding(format!("expected promptfoo's `{what}` here"), help).on_line(line)
    };
    let file = json::parse(text, 1)?;
    let rows = file.get("results").map(|results| results.get("results").unwrap_or(results));
    let rows = rows.and_then(Node::as_list).ok_or_else(|| lacks("results.results", file.line))?;
    let providers: BTreeSet<_> = rows.iter().map(provider).collect();
    match wanted {
        Some(name) if !providers.contains(name) => {
            let cause = format!("the results have no provider `{name}`");
            return Err(Error::usage(cause, suggest(name, providers)));
        }
        None if providers.len() > 1 => {
            let names = Vec::from_iter(providers).join("`, `");
            let cause = format!("these are the results of several providers: `{names}`");
            return Err(OLD_RESULTS.finding(cause, "choose one with `--provider`").into());
        }
        _ => {}
    }
    let read = |row: &Node| {
        let sent = row.get("prompt").and_then(|prompt| prompt.text_of("raw"));
        let sent = sent.ok_or_else(|| lacks("prompt.raw", row.line))?;
        let field = |name| row.text_of(name);
        // `error` is set on plain failures too.
        let outcome = match (field("failureReason"), field("success")) {
            (Some("2"), _) => Verdict::Errored,
            (Some("1"), _) | (Some("0"), Some("false")) => Verdict::Failed,
            (_, Some("true")) => Verdict::Pass,
            _ => return Err(lacks("failureReason", row.line).into()),
        };
        Ok((case_id(at(row, ["testCase", "description"]).unwrap_or_default(), sent), outcome))
    };
    rows.iter().filter(|row| wanted.is_none_or(|name| name == provider(row))).map(read).collect()
}

/// One outcome a case. As with trials, any failure stands, and then any error.
fn pooled(
    rows: Vec<(CaseId, Verdict)>,
    matching: &Matching,
    are_made: bool,
) -> Result<ExternalResults> {
    if rows.is_empty() {
        return Err(OLD_RESULTS.finding("there are no results here", "export them again").into());
    }
    let imported = matching.files.map(imported_ids).transpose()?.unwrap_or_default();
    let prefix = match matching.id_prefix {
        None if are_made => prefix(&rows, matching, &imported)?,
        given => given.unwrap_or_default(),
    };
    let weight = |outcome: Verdict| (outcome == Verdict::Failed, outcome);
    let mut outcomes = BTreeMap::new();
    for (id, outcome) in &rows {
        let pooled = outcomes.entry(CaseId::new(&format!("{prefix}{id}"))?).or_insert(*outcome);
        *pooled = std::cmp::max_by_key(*pooled, *outcome, |one| weight(*one));
    }
    let remark = |id: &CaseId| {
        let remark = match imported.contains(id) {
            true => "it was imported, and then removed without a reason in lineage.yaml",
            false if are_made && !imported.is_empty() => "no import made a case of this test",
            false => return None,
        };
        Some((id.clone(), remark.to_owned()))
    };
    Ok(ExternalResults { remarks: ordered_map(outcomes.keys().filter_map(remark)), outcomes })
}

/// The `--id-prefix` of the import. A made ID ends in a digest, so no other ends like it.
fn prefix<'a>(
    rows: &[(CaseId, Verdict)],
    matching: &Matching<'a>,
    imported: &'a HashSet<CaseId>,
) -> Result<&'a str> {
    let digest = |id: &'_ CaseId| id.as_str().rsplit('-').next().map(str::to_owned);
    let made: HashMap<_, _> = rows.iter().map(|(id, _)| (digest(id), id.as_str())).collect();
    let known = (matching.new.cases.iter().map(|case| &case.id))
        .chain(matching.ancestry.links.values().flatten())
        .chain(imported);
    let found = known.filter_map(|id| id.as_str().strip_suffix(made.get(&digest(id))?));
    match Vec::from_iter(found.collect::<BTreeSet<_>>())[..] {
        [] => Ok(""),
        [one] => Ok(one),
        [a, b, ..] => {
            let cause = format!("these tests were imported under the prefixes `{a}` and `{b}`");
            Err(OLD_RESULTS.finding(cause, "choose one with `--id-prefix`").into())
        }
    }
}
