//! Picks what a report shows of a diff, and reads it. What many cases share stands once.

use std::collections::{BTreeMap, HashMap};

use super::files::FileReader;
use super::{Comparison, Detail, FileText, Image};
use crate::case::{CaseId, Digest, dotted};
use crate::change::{Action, Changed, Diff, FileChange, SharedFile, Side};
use crate::report::words::{self, Edit};
use crate::suite::case_files::{CONTEXT_FIELD, Scope};
use crate::text::count;
use crate::{Result, hash_grouped};

/// An added or retired case names this many of the files that it shares.
const SHARED_NAMED: usize = 5;
const REDACTED: &str = "Its text is redacted";

pub struct Shown<'a> {
    /// The first of the changes that several cases have, and how many there are.
    pub shared: Vec<SharedText>,
    pub shared_total: usize,
    /// The changed cases that have no others, the strictest action first.
    pub shared_alone: Vec<(Action, Vec<&'a CaseId>)>,
    /// Added, retired, and the other changed cases.
    pub sections: [Section; 3],
    /// For a page: the binary values of edits that are images.
    pub images: HashMap<Digest, Image>,
    /// Whether asking for all would show more.
    pub is_cut: bool,
}

pub struct Section {
    pub title: &'static str,
    pub total: usize,
    /// The first of them.
    pub cases: Vec<CaseText>,
}

pub struct CaseText {
    pub id: CaseId,
    pub supersedes: Vec<CaseId>,
    pub reason: Option<String>,
    /// The reason for each amendment.
    pub amended: Vec<String>,
    /// For a changed case.
    pub action: Option<Action>,
    pub edits: Vec<Edit>,
    pub files: Vec<FileText>,
    /// A sentence on each thing that it leaves out.
    pub remarks: Vec<String>,
}

/// A file or a context that changed alike for several cases.
pub struct SharedText {
    pub cases: usize,
    pub first_case: CaseId,
    pub file: Option<FileText>,
    /// Those of a context.
    pub edits: Vec<Edit>,
}

impl SharedText {
    pub fn name(&self) -> &str {
        self.file.as_ref().map_or(CONTEXT_FIELD, |file| &file.change.path)
    }
}

/// The changes to shared files and contexts, by whether more than one case has them.
struct Sharing<'a> {
    files: Vec<&'a SharedFile>,
    /// A file that a row's value names, such as its image, often has no other case.
    unshared_files: HashMap<&'a CaseId, Vec<&'a FileChange>>,
    /// The first case of each change, and the number of them.
    contexts: HashMap<Digest, (&'a Changed, usize)>,
}

impl<'a> Sharing<'a> {
    fn of(diff: &'a Diff) -> Self {
        let (files, unshared): (_, Vec<_>) = diff.shared_files.iter().partition(|it| it.cases > 1);
        let unshared_files =
            hash_grouped(unshared.into_iter().map(|it| (&it.first_case, &it.change)));
        let mut contexts = HashMap::new();
        for (context, case) in diff.changed.iter().filter_map(|it| Some((it.change.context?, it))) {
            contexts.entry(context).or_insert((case, 0)).1 += 1;
        }
        contexts.retain(|_, (_, cases)| *cases > 1);
        Self { files, unshared_files, contexts }
    }

    fn shares_context(&self, case: &Changed) -> bool {
        case.change.context.is_some_and(|context| self.contexts.contains_key(&context))
    }

    fn shares_all(&self, case: &Changed) -> bool {
        case.is_only_shared()
            && !self.unshared_files.contains_key(&case.id)
            && (case.change.context.is_none() || self.shares_context(case))
    }
}

struct Picker<'a> {
    sides: [&'a Side<'a>; 2],
    detail: Detail,
    sharing: Sharing<'a>,
    /// Old and new.
    lines: [BTreeMap<&'a CaseId, String>; 2],
    reader: FileReader<'a>,
}

impl<'a> Comparison<'a> {
    pub fn shown(self, detail: Detail) -> Result<Shown<'a>> {
        let (Self { old, new, diff }, sharing, limit) =
            (self, Sharing::of(self.diff), detail.cases);
        let (alone, own): (Vec<_>, Vec<_>) =
            diff.changed.iter().partition(|it| sharing.shares_all(it));
        let mut contexts = Vec::from_iter(sharing.contexts.values().copied());
        contexts.sort_by_key(|(first, _)| &first.id);
        let shared_total = contexts.len() + sharing.files.len();
        contexts.truncate(limit);
        let files = Vec::from_iter(sharing.files.iter().copied().take(limit - contexts.len()));

        let (added, retired) = (diff.added.iter().take(limit), diff.retired.iter().take(limit));
        let quoted =
            own.iter().copied().take(limit).chain(contexts.iter().map(|(first, _)| *first));
        let olds = quoted.clone().flat_map(Changed::predecessors);
        let lines = [
            old.lines(retired.clone().map(|case| &case.id).chain(olds))?,
            new.lines(added.clone().map(|case| &case.id).chain(quoted.map(|case| &case.id)))?,
        ];
        let (sides, reader) = ([old, new], FileReader::new([old, new], detail));
        let of_cases = own.iter().take(limit).flat_map(|case| {
            let unshared = sharing.unshared_files.get(&case.id).into_iter().flatten().copied();
            case.change.files.iter().chain(unshared).take(detail.files)
        });
        reader.expect(&Vec::from_iter(files.iter().map(|file| &file.change).chain(of_cases)))?;
        let mut picker = Picker { sides, detail, sharing, lines, reader };

        // In the order of their claim to the room for files.
        let mut shared = Vec::from_iter(contexts.into_iter().map(|it| picker.context(it)));
        for SharedFile { change, cases, first_case } in files {
            let file = picker.reader.named(change.clone())?;
            let (file, first_case) = (Some(picker.reader.with_body(file)?), first_case.clone());
            shared.push(SharedText { cases: *cases, first_case, file, edits: Vec::new() });
        }
        let changed = own.iter().take(limit).map(|case| picker.changed(case));
        let mut changed: Vec<_> = changed.collect::<Result<_>>()?;
        let mut added: Vec<_> =
            added.map(|case| picker.whole(&case.id, 1)).collect::<Result<_>>()?;
        let retired = retired
            .map(|case| Ok(CaseText { reason: case.reason.clone(), ..picker.whole(&case.id, 0)? }));
        let mut retired: Vec<_> = retired.collect::<Result<_>>()?;

        let cases = changed.iter_mut().chain(&mut added).chain(&mut retired);
        let edits = shared.iter_mut().flat_map(|shared| &mut shared.edits);
        let edits = edits.chain(cases.flat_map(|case| &mut case.edits));
        let images = picker.reader.images(edits.filter(|_| detail.is_page))?;
        let sections = [
            Section { title: "Added", total: diff.added.len(), cases: added },
            Section { title: "Retired", total: diff.retired.len(), cases: retired },
            Section { title: "Changed", total: own.len(), cases: changed },
        ];
        let needing = |action| {
            let cases = alone.iter().filter(|case| case.change.action == action);
            let ids = Vec::from_iter(cases.map(|case| &case.id));
            (!ids.is_empty()).then_some((action, ids))
        };
        let shared_alone = Action::STRICTEST_FIRST.into_iter().filter_map(needing).collect();
        let is_cut = picker.reader.is_cut
            || shared.len() < shared_total
            || sections.iter().any(|section| section.cases.len() < section.total);
        Ok(Shown { shared, shared_total, shared_alone, sections, images, is_cut })
    }
}

impl Picker<'_> {
    fn edits(&self, lines: [Option<&String>; 2]) -> Vec<Edit> {
        let [was, now] = [0, 1].map(|n| {
            lines[n].map_or(Vec::new(), |line| words::leaves(line, &self.sides[n].settings.fields))
        });
        words::edits(&was, &now)
    }

    fn edits_of(&self, case: &Changed) -> Vec<Edit> {
        let was = case.predecessors().find_map(|id| self.lines[0].get(id));
        self.edits([was, self.lines[1].get(&case.id)])
    }

    fn context(&self, (first, cases): (&Changed, usize)) -> SharedText {
        let mut edits = self.edits_of(first);
        edits.retain(is_of_context);
        SharedText { cases, first_case: first.id.clone(), file: None, edits }
    }

    fn changed(&mut self, case: &Changed) -> Result<CaseText> {
        let edits = if case.redacted { Vec::new() } else { self.edits_of(case) };
        let mut text = CaseText::new(&case.id, edits);
        text.remarks.extend(case.redacted.then(|| REDACTED.to_owned()));
        (text.supersedes, text.action) = (case.supersedes.clone(), Some(case.change.action));
        text.amended = case.amendments.iter().map(|it| it.reason.to_string()).collect();
        if self.sharing.shares_context(case) {
            text.edits.retain(|edit| !is_of_context(edit));
            text.remarks.push("Also the context that it shares".to_owned());
        }
        let unshared = self.sharing.unshared_files.get(&case.id).cloned().unwrap_or_default();
        if let shared @ 1.. = case.change.shared.files.len() - unshared.len() {
            text.remarks.push(format!("Also {}", count(shared, "shared file")));
        }
        let changes = Vec::from_iter(case.change.files.iter().chain(unshared).cloned());
        self.add_files(&mut text, changes, true)?;
        Ok(text)
    }

    /// A case that only the side `n` has.
    fn whole(&mut self, id: &CaseId, n: usize) -> Result<CaseText> {
        let (side, Some(line)) = (self.sides[n], self.lines[n].get(id)) else {
            let remarks = vec![REDACTED.to_owned()];
            return Ok(CaseText { remarks, ..CaseText::new(id, Vec::new()) });
        };
        let mut text = CaseText::new(id, self.edits([0, 1].map(|it| (it == n).then_some(line))));
        let mut shared = 0;
        for list in side.lists_in(line)?.iter().filter(|list| list.scope == Scope::Shared) {
            shared += side.list(list)?.0.len();
        }
        let files = if shared > SHARED_NAMED {
            text.remarks.push(format!("Also {}", count(shared, "shared file")));
            side.files_of(&dotted::without(line, &[Scope::Shared.field()]))?
        } else {
            side.files_of(line)?
        };
        let changes = files.into_iter().map(|file| match n {
            0 => FileChange::new(Some(file.into()), None),
            _ => FileChange::new(None, Some(file.into())),
        });
        self.add_files(&mut text, changes.collect(), self.detail.is_page)?;
        Ok(text)
    }

    fn add_files(
        &mut self,
        text: &mut CaseText,
        changes: Vec<FileChange>,
        read: bool,
    ) -> Result<()> {
        if let more @ 1.. = changes.len().saturating_sub(self.detail.files) {
            text.remarks.insert(0, format!("And {}", count(more, "more file")));
            self.reader.is_cut = true;
        }
        for change in changes.into_iter().take(self.detail.files) {
            let file = self.reader.named(change)?;
            text.files.push(if read { self.reader.with_body(file)? } else { file });
        }
        Ok(())
    }
}

impl CaseText {
    fn new(id: &CaseId, edits: Vec<Edit>) -> Self {
        Self {
            id: id.clone(),
            supersedes: Vec::new(),
            reason: None,
            amended: Vec::new(),
            action: None,
            edits,
            files: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

fn is_of_context(edit: &Edit) -> bool {
    let rest = edit.path.strip_prefix(CONTEXT_FIELD);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
