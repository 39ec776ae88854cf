//! New surfaces into one file. An edit stands only if the whole file reads back as it must.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Addition;
use super::splice::Layout;
use crate::Result;
use crate::case::{CaseId, Node};
use crate::injection::schema::{self, InjectionCase, Taxonomy};
use crate::source::{self, FileFormat, Files, Header};
use crate::suite::Changes;
use crate::suite::edit::{Editor, Splice};

/// How often a file is read back for each way to edit it. The cases left then are ported by hand.
const MOST_READINGS: u32 = 200;

/// A case as it reads, with the IDs that it supersedes.
type Reading = (InjectionCase, Option<String>);

/// Puts `additions` into the file at `path`, and returns those for which there is no way.
pub fn edit<'a>(
    changes: &mut Changes,
    path: &str,
    additions: &'a [Addition],
    taxonomy: &Taxonomy,
) -> Result<Vec<&'a Addition>> {
    let is_packed = path.to_lowercase().ends_with(".gz");
    let format = FileFormat::of(path).filter(|format| {
        matches!(format, FileFormat::Yaml | FileFormat::Json | FileFormat::JsonLines) && !is_packed
    });
    let Some((format, input)) = format.zip(changes.open(path)?) else {
        return Ok(additions.iter().collect());
    };
    let text = source::read_text(path, input)?;
    let rows = source::read_rows(path, text.as_bytes(), &Header::default(), Ok)?.all()?;
    let before: Vec<_> = rows.iter().map(|row| read(row, taxonomy)).collect::<Result<_>>()?;

    let layout = Layout::new(&text, format);
    let wanted: HashMap<_, _> = additions.iter().map(|new| (&new.after.id, new)).collect();
    let (mut ways, mut on_line) = (Vec::new(), HashMap::new());
    for (at, (row, (case, _))) in rows.iter().zip(&before).enumerate() {
        let members = row.members();
        let Some(member) = members.iter().find(|member| member.key == "surface") else { continue };
        let nth = *on_line.entry(member.line).and_modify(|n| *n += 1).or_insert(0);
        let next = rows.get(at + 1);
        ways.extend(wanted.get(&case.id).map(|new| (*new, layout.ways(member, nth, next, new))));
    }
    let mut proof = Proof { path, file: &layout.file, before, taxonomy, proven: HashMap::new() };
    for nth in 0..ways.iter().map(|(_, ways)| ways.len()).max().unwrap_or_default() {
        let open = ways.iter().filter(|(new, _)| !proof.proven.contains_key(&new.after.id));
        let batch = Vec::from_iter(open.filter_map(|(new, ways)| Some((*new, ways.get(nth)?))));
        proof.settle(&batch, &mut (0..MOST_READINGS));
    }
    if let Some(edited) = proof.apply(&proof.proven).filter(|edited| *edited != text) {
        changes.write(path, edited);
    }
    Ok(additions.iter().filter(|new| !proof.proven.contains_key(&new.after.id)).collect())
}

fn read(row: &Node, taxonomy: &Taxonomy) -> Result<Reading> {
    let links = row.get("supersedes").map(Node::to_json).transpose()?;
    Ok((schema::read(row, taxonomy)?.case, links))
}

type Edit<'a> = (&'a Addition, &'a Splice);
type Edits<'a> = HashMap<&'a CaseId, Edit<'a>>;

struct Proof<'a> {
    path: &'a str,
    file: &'a Editor<'a>,
    before: Vec<Reading>,
    taxonomy: &'a Taxonomy,
    proven: Edits<'a>,
}

impl<'a> Proof<'a> {
    /// Tries all at once, and again without those whose own case reads wrong. Where the file does
    /// not show which edit is at fault, it tries each half.
    fn settle(&mut self, batch: &[Edit<'a>], readings: &mut Range<u32>) {
        if batch.is_empty() || readings.next().is_none() {
            return;
        }
        let mut edits = self.proven.clone();
        edits.extend(batch.iter().map(|&(new, way)| (&new.after.id, (new, way))));
        let misread = self.misread(&edits);
        let is_misread = |id| misread.as_ref().is_some_and(|ids| ids.contains(id));
        let rest =
            Vec::from_iter(batch.iter().copied().filter(|(new, _)| !is_misread(&new.after.id)));
        if misread.is_some_and(|ids| ids.is_empty()) {
            self.proven = edits;
        } else if rest.len() < batch.len() {
            self.settle(&rest, readings);
        } else if batch.len() > 1 {
            batch.chunks(batch.len().div_ceil(2)).for_each(|half| self.settle(half, readings));
        }
    }

    /// The cases that do not read as they must after `edits`. `None` if the file itself does not.
    fn misread(&self, edits: &Edits) -> Option<HashSet<&CaseId>> {
        let text = self.apply(edits)?;
        let read = |row: Node| Ok(read(&row, self.taxonomy).ok());
        let after = source::read_rows(self.path, text.as_bytes(), &Header::default(), read).ok()?;
        let after = after.all().ok().filter(|after| after.len() == self.before.len())?;
        let wrong = self.before.iter().zip(after).filter(|((case, links), after)| {
            let expected = edits.get(&case.id).map_or(case, |(new, _)| &new.after);
            after.as_ref().is_none_or(|after| (&after.0, &after.1) != (expected, links))
        });
        Some(wrong.map(|((case, _), _)| &case.id).collect())
    }

    fn apply(&self, edits: &Edits) -> Option<String> {
        self.file.apply(edits.values().map(|(_, splice)| *splice))
    }
}
