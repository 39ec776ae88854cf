//! `imports/NAME.jsonl`: a digest of each field as the source last had it.
//!
//! ```json
//! {"id":"18","fields":{"assert":"6b86b273ff34fce1","surface":"d4735e3a265e16ee"}}
//! ```
//!
//! It is the common ancestor of a three-way merge: it tells an edit in the suite from a change in
//! the source.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Import, Request, Side};
use crate::case::{self, Case, CaseId, Digest, Node};
use crate::injection::authoring::case_edit;
use crate::interop::common::Account;
use crate::interop::rules::IMPORT_CONFLICT;
use crate::source::rules::SETTING;
use crate::source::{self, Files, Header};
use crate::suite::{Changes, LINEAGE_FILE, Link, Suite};
use crate::text::json;
use crate::{Findings, Place, Result, hash_grouped, ordered_map};

const CHOOSE: &str = "choose with `--prefer source` or `--prefer suite`";

/// The field for the links that stand in a case's file. Its canonical line leaves them out.
pub(super) const SUPERSEDES: &str = "supersedes";

/// Digests by field.
pub(super) type Prints = BTreeMap<String, String>;

pub(super) struct Ledger<'a> {
    request: &'a Request,
    suite: &'a Suite,
    /// The fields of a working case, without those that nobody has filled in.
    prints: fn(&Case) -> Result<Prints>,
    path: String,
    cases: BTreeMap<CaseId, Prints>,
    /// The IDs that the source has now.
    seen: HashSet<CaseId>,
    /// For each superseded ID, the first case that takes its place.
    successors: HashMap<&'a CaseId, &'a CaseId>,
    /// The links that stand in each case.
    links: HashMap<&'a CaseId, Vec<&'a Link>>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    id: CaseId,
    fields: Prints,
}

/// What to do with one row.
pub(super) enum Step<'a> {
    Add,
    /// Take these fields from the source, which may be none.
    Take(&'a Case, Vec<String>),
    /// Leave it out of the suite, for this reason.
    Dropped(String),
}

fn read(files: &dyn Files, path: &str) -> Result<BTreeMap<CaseId, Prints>> {
    let Some(input) = files.open(path)? else { return Ok(BTreeMap::new()) };
    let line = |row: Node| {
        let line: Line = serde_json::from_str(&row.to_json()?).map_err(|error| {
            let cause = format!("this is no line of an import's ledger: {error}");
            SETTING.finding(cause, "restore the file from git").on_line(row.line)
        })?;
        Ok((line.id, line.fields))
    };
    Ok(ordered_map(source::read_rows(path, input, &Header::default(), line)?.all()?))
}

/// Every ID that any import has made.
pub fn imported_ids(files: &dyn Files) -> Result<HashSet<CaseId>> {
    let mut ids = HashSet::new();
    for entry in files.walk("imports")?.iter().filter(|entry| entry.path.ends_with(".jsonl")) {
        ids.extend(read(files, &entry.path)?.into_keys());
    }
    Ok(ids)
}

/// `prints`, with one more if the case has links, which name `olds`.
pub(super) fn with_links(mut prints: Prints, olds: &[&CaseId]) -> Prints {
    if !olds.is_empty() {
        prints.insert(SUPERSEDES.to_owned(), Digest::of(json(&olds)).short());
    }
    prints
}

impl<'a> Ledger<'a> {
    pub fn open(import: &Import<'a, '_>, prints: fn(&Case) -> Result<Prints>) -> Result<Self> {
        let Import { request, suite, .. } = *import;
        let path = format!("imports/{}.jsonl", import.account.name);
        let cases = read(&import.changes, &path)?;
        let successors = suite.lineage.links.iter().rev().map(|it| (&it.old, &it.new)).collect();
        let in_cases = suite.lineage.links.iter().filter(|link| *link.place.file != *LINEAGE_FILE);
        let links = hash_grouped(in_cases.map(|link| (&link.new, link)));
        Ok(Self { request, suite, prints, path, cases, seen: HashSet::new(), successors, links })
    }

    /// The IDs that the links in a case's file name.
    pub fn olds(&self, id: &CaseId) -> Vec<&'a CaseId> {
        self.links.get(id).into_iter().flatten().map(|&link| &link.old).collect()
    }

    fn ours(&self, case: &Case) -> Result<Prints> {
        Ok(with_links((self.prints)(case)?, &self.olds(&case.id)))
    }

    /// Whether `case` holds anything but the `base` that imports wrote. They write no comment.
    fn is_edited(&self, case: &Case, base: &Prints, files: &dyn Files) -> Result<bool> {
        // An empty digest says that the source has taken the field away.
        let written = base.iter().filter(|(_, print)| !print.is_empty());
        Ok(self.ours(case)?.iter().ne(written) || case_edit::has_comment(files, case)?)
    }

    /// Whether an earlier import wrote this field of the case.
    pub fn has(&self, id: &CaseId, field: &str) -> bool {
        self.cases.get(id).is_some_and(|prints| prints.contains_key(field))
    }

    /// Merges the row at `place`, whose fields are `theirs`, and records them.
    pub fn step(&mut self, place: &Place, id: &CaseId, theirs: Prints) -> Result<Step<'a>> {
        let (suite, prefer) = (self.suite, self.request.prefer);
        self.seen.insert(id.clone());
        let base = self.cases.get(id).cloned();
        self.cases.entry(id.clone()).or_default().extend(theirs.clone());
        let Some(case) = case::find(&suite.cases, id) else {
            return Ok(match (suite.lineage.reasons.get(id), self.successors.get(id)) {
                (Some(reason), _) => Step::Dropped(reason.clone()),
                (None, Some(new)) => Step::Dropped(format!("`{new}` supersedes it")),
                _ if base.is_none() || prefer == Some(Side::Source) => Step::Add,
                _ => Step::Dropped("deleted by hand; `--prefer source` brings it back".to_owned()),
            });
        };
        let ours = self.ours(case)?;
        let (mut take, mut both) = (Vec::new(), Vec::new());
        for (field, print) in theirs {
            let (was, has) = (base.as_ref().and_then(|base| base.get(&field)), ours.get(&field));
            if has == Some(&print) || was == Some(&print) {
                continue;
            }
            // Links that the ledger lacks may be of either side, so the source's join them.
            let joins = field == SUPERSEDES && base.is_some() && was.is_none();
            if has.is_none() || has == was || joins || prefer == Some(Side::Source) {
                take.push(field);
            } else if prefer.is_none() {
                both.push(field);
            }
        }
        if both.is_empty() {
            return Ok(Step::Take(case, take));
        }
        let conflict = if base.is_some() {
            let fields = both.join("`, `");
            let cause = format!("the source and the suite have both changed `{fields}` of `{id}`");
            IMPORT_CONFLICT.finding(cause, CHOOSE)
        } else {
            IMPORT_CONFLICT.finding(
                format!("the ID `{id}` belongs to a case that this import did not write"),
                "pass the `--name` of the import that wrote it, or keep them apart with `--id-prefix`",
            )
        };
        Err(conflict.at(place).also(&case.place).into())
    }

    /// Lists the imported cases that the source no longer has, and returns those to remove.
    pub fn gone(&mut self, files: &dyn Files, account: &mut Account) -> Result<Vec<&'a Case>> {
        let Self { request, suite, .. } = *self;
        let (mut gone, mut findings) = (Vec::new(), Findings::default());
        for (id, base) in self.cases.iter().filter(|(id, _)| !self.seen.contains(id)) {
            let Some(case) = case::find(&suite.cases, id) else { continue };
            match request.prefer {
                _ if !request.prune || !self.is_edited(case, base, files)? => gone.push(case),
                Some(Side::Source) => gone.push(case),
                Some(Side::Suite) => {}
                None => {
                    let edit = match self.links.contains_key(id) && !self.has(id, SUPERSEDES) {
                        true => "no import is known to have written its `supersedes`",
                        false => "the suite has edited it",
                    };
                    let cause = format!("the source has dropped `{id}`, and {edit}");
                    findings.push(IMPORT_CONFLICT.finding(cause, CHOOSE).at(&case.place));
                }
            }
        }
        account.gone = gone.iter().map(|case| case.id.clone()).collect();
        account.pruned = request.prune;
        if !request.prune {
            return Ok(Vec::new());
        }
        self.cases.retain(|id, _| self.seen.contains(id));
        findings.finish().map(|()| gone)
    }

    pub fn write(self, changes: &mut Changes) {
        let line = |(id, fields)| json(&Line { id, fields }) + "\n";
        changes.write(&self.path, self.cases.into_iter().map(line).collect());
    }
}
