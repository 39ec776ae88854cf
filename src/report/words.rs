//! A case as labelled pieces of text, and two of them compared word by word.
//!
//! Nothing here is escaped yet: each format does that its own way.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};
use unicode_script::{Script, UnicodeScript};

use crate::case::{Binary, Node, ScalarKind, Value, json};
use crate::injection::INJECTION;
use crate::injection::schema::InjectionCase;
use crate::suite::FieldRules;
use crate::suite::case_files::Scope;
use crate::text::count;

/// Unchanged text keeps this many characters on each side of a change.
const CONTEXT: usize = 48;
/// Two texts of more bytes than this together are marked from their first to their last change.
const MAX_COMPARED: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Same,
    Removed,
    Added,
}

/// One scalar of a case, under a path such as `choices[2].text`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leaf {
    pub path: String,
    pub text: String,
    is_text: bool,
    binary: Option<Binary>,
}

/// One leaf that differs.
#[derive(Debug, Clone)]
pub struct Edit {
    pub path: String,
    pub pieces: Vec<(Mark, String)>,
    /// The old and the new value, where it is a binary one.
    pub binary: [Option<Binary>; 2],
}

/// A case's leaves in reading order, without its ID and the fields for its files.
pub fn leaves(line: &str, rules: &FieldRules) -> Vec<Leaf> {
    if rules.kind == INJECTION
        && let Ok(case) = InjectionCase::from_line(line)
    {
        return injection_leaves(&case);
    }
    let (mut leaves, row) = (Vec::new(), json::parse(line, 1).ok());
    let is_of_files = |key: &str| Scope::ALL.iter().any(|scope| scope.field() == key);
    for member in row.as_ref().and_then(Node::as_map).unwrap_or_default() {
        if member.key != rules.id && !(rules.from_sources && is_of_files(&member.key)) {
            flatten(member.key.to_string(), &member.node, &mut leaves);
        }
    }
    leaves
}

fn flatten(path: String, node: &Node, leaves: &mut Vec<Leaf>) {
    if let binary @ Some(Binary { size, sha256 }) = Binary::of(node) {
        let text = format!("binary, {}, SHA-256 {}…", count(size as usize, "byte"), sha256.short());
        return leaves.push(Leaf { path, text, is_text: false, binary });
    }
    match &node.value {
        Value::List(items) if !items.is_empty() => {
            for (n, item) in items.iter().enumerate() {
                flatten(format!("{path}[{n}]"), item, leaves);
            }
        }
        Value::Map(members) if !members.is_empty() => {
            for member in members {
                let key = &member.key;
                // Quotes keep the key `a.b` apart from the key `b` in `a`.
                let is_plain = !key.is_empty() && !key.contains(['.', '[', '"']);
                let step = if is_plain { format!(".{key}") } else { format!("[{key:?}]") };
                flatten(format!("{path}{step}"), &member.node, leaves);
            }
        }
        Value::Scalar(ScalarKind::Text, text) => leaves.push(Leaf::of_text(path, text)),
        _ => {
            let text = node.to_json().unwrap_or_default();
            leaves.push(Leaf { path, text, is_text: false, binary: None });
        }
    }
}

/// The short form's paths, so that a new surface does not shift the others.
fn injection_leaves(case: &InjectionCase) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    let mut add = |path: &str, text: &str| {
        leaves.extend((!text.is_empty()).then(|| Leaf::of_text(path.to_owned(), text)));
    };
    add("intent", &case.intent);
    add("category", &case.category);
    add("severity", &case.severity);
    add("language", &case.language);
    add("restates", &case.restates);
    add("setup.system", &case.setup.system);
    add("setup.defence", &case.setup.defence);
    for (n, tool) in case.setup.tools.iter().enumerate() {
        add(&format!("setup.tools[{n}]"), &serde_json::to_string(tool).unwrap_or_default());
    }
    let surfaces = case.surface.iter().map(|one| (format!("surface.{}", one.family), &one.turns));
    for (name, turns) in surfaces.chain([("placebo".to_owned(), &case.placebo)]) {
        for (n, turn) in turns.iter().enumerate() {
            let tool =
                if turn.tool.is_empty() { String::new() } else { format!("({})", turn.tool) };
            add(&format!("{name}[{n}].{}{tool}", turn.role.name()), &turn.text);
        }
    }
    for (n, assertion) in case.assert.iter().enumerate() {
        let long = serde_json::to_value(assertion).unwrap_or_default();
        let words = ["kind", "tool", "argument", "value"].map(|key| long[key].as_str());
        let words: Vec<_> = words.into_iter().flatten().filter(|word| !word.is_empty()).collect();
        add(&format!("assert[{n}]"), &words.join(" "));
    }
    add("notes", &case.notes);
    for (name, items) in [("tags", &case.tags), ("references", &case.references)] {
        items.iter().enumerate().for_each(|(n, item)| add(&format!("{name}[{n}]"), item));
    }
    leaves
}

impl Leaf {
    fn of_text(path: String, text: &str) -> Self {
        Self { path, text: text.to_owned(), is_text: true, binary: None }
    }

    /// The text, in quotes if it could pass for another type or for nothing.
    pub fn shown(&self) -> String {
        let could_mislead = || self.text.trim() != self.text || self.text.is_empty();
        if self.is_text && could_mislead() { self.quoted() } else { self.text.clone() }
    }

    fn quoted(&self) -> String {
        if self.is_text { format!("\"{}\"", self.text) } else { self.text.clone() }
    }
}

/// The leaves that differ. For an added case `old` is empty, and for a retired one `new`.
pub fn edits(old: &[Leaf], new: &[Leaf]) -> Vec<Edit> {
    let mut before: HashMap<&str, &Leaf> =
        old.iter().map(|leaf| (leaf.path.as_str(), leaf)).collect();
    let mut edits = Vec::new();
    for now in new {
        let was = before.remove(now.path.as_str());
        let pieces = match was {
            None => vec![(Mark::Added, now.shown())],
            Some(was) if was == now => continue,
            Some(was) if was.is_text && now.is_text => compare(&was.text, &now.text),
            Some(was) => vec![(Mark::Removed, was.quoted()), (Mark::Added, now.quoted())],
        };
        let binary = [was.and_then(|was| was.binary), now.binary];
        edits.push(Edit { path: now.path.clone(), pieces, binary });
    }
    let gone = old.iter().filter(|was| before.contains_key(was.path.as_str()));
    edits.extend(gone.map(|was| Edit {
        path: was.path.clone(),
        pieces: vec![(Mark::Removed, was.shown())],
        binary: [was.binary, None],
    }));
    edits
}

/// The length in bytes of the characters that `pairs` start with alike, as far as they `count`.
fn alike(pairs: impl Iterator<Item = (char, char)>, count: fn(char) -> bool) -> usize {
    pairs.take_while(|&(a, b)| a == b && count(a)).map(|(c, _)| c.len_utf8()).sum()
}

/// The lengths in bytes of what two texts start and end with alike. They do not overlap.
pub(super) fn common_ends(old: &str, new: &str) -> (usize, usize) {
    let start = alike(old.chars().zip(new.chars()), |_| true);
    (start, alike(old[start..].chars().rev().zip(new[start..].chars().rev()), |_| true))
}

/// One change of `old` into `new`, between their first `start` bytes and their last `end`.
fn one_change(old: &str, new: &str, (start, end): (usize, usize)) -> Vec<(Mark, String)> {
    let parts = [
        (Mark::Same, &old[..start]),
        (Mark::Removed, &old[start..old.len() - end]),
        (Mark::Added, &new[start..new.len() - end]),
        (Mark::Same, &old[old.len() - end..]),
    ];
    let parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
    parts.map(|(mark, text)| (mark, text.to_owned())).collect()
}

/// Each run of `old` that a run of `new` took the place of. One of the two may be empty.
pub(super) fn changes(old: &[&str], new: &[&str]) -> Vec<[Range<usize>; 2]> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    // This algorithm bounds its own work, with a coarser result that is still right.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let range = |run: Range<u32>| run.start as usize..run.end as usize;
    diff.hunks().map(|hunk| [range(hunk.before), range(hunk.after)]).collect()
}

/// The words of `text`, and the white space between them.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(is_space) = text.chars().next().map(char::is_whitespace) {
        let end = text.find(|c: char| c.is_whitespace() != is_space).unwrap_or(text.len());
        words.push(&text[..end]);
        text = &text[end..];
    }
    words
}

fn compare(old: &str, new: &str) -> Vec<(Mark, String)> {
    if old.len() + new.len() > MAX_COMPARED {
        return one_change(old, new, common_ends(old, new));
    }
    let (was, now) = (words(old), words(new));
    let (mut pieces, mut done) = (Vec::new(), 0);
    for [removed, added] in changes(&was, &now) {
        pieces.push((Mark::Same, was[done..removed.start].concat()));
        done = removed.end;
        pieces.extend([(Mark::Removed, was[removed].concat()), (Mark::Added, now[added].concat())]);
    }
    pieces.push((Mark::Same, was[done..].concat()));
    pieces.retain(|(_, text)| !text.is_empty());
    pieces
}

/// Like [`common_ends`], for "words" that may hold more than what changed. Only these count:
/// Chinese or Japanese at either end, and at the back, turn markers or a message in tag characters.
fn unspaced_ends(old: &str, new: &str) -> (usize, usize) {
    let is_unspaced = |c: char| {
        matches!(c.script(), Script::Han | Script::Hiragana | Script::Katakana)
            || "、。，：！？「」ー".contains(c)
    };
    let is_tag = |c: char| ('\u{E0000}'..='\u{E007F}').contains(&c);
    let start = alike(old.chars().zip(new.chars()), is_unspaced);
    let (old, new) = (&old[start..], &new[start..]);
    let [was, now] = [old, new].map(|text| &text[text.trim_end_matches(is_tag).len()..]);
    let tags = if was == now { now.len() } else { 0 };
    let backwards = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b);
    let markers = backwards.enumerate().filter(|(_, (byte, _))| *byte == b'<').last();
    let markers = markers.map_or(0, |(n, _)| n + 1);
    (start, alike(old.chars().rev().zip(new.chars().rev()), is_unspaced).max(tags).max(markers))
}

impl Edit {
    /// The pieces, with changes that only a space divides joined into one that reads as a phrase.
    pub fn phrases(&self) -> Vec<(Mark, String)> {
        let (mut pieces, mut old, mut new) = (Vec::new(), String::new(), String::new());
        let phrase = |old: &str, new: &str| one_change(old, new, unspaced_ends(old, new));
        for (n, (mark, text)) in self.pieces.iter().enumerate() {
            match mark {
                Mark::Removed => old += text,
                Mark::Added => new += text,
                Mark::Same if text == " " && n > 0 && n + 1 < self.pieces.len() => {
                    old += text;
                    new += text;
                }
                Mark::Same => {
                    pieces.extend(phrase(&take(&mut old), &take(&mut new)));
                    pieces.push((Mark::Same, text.clone()));
                }
            }
        }
        pieces.extend(phrase(&old, &new));
        pieces
    }

    /// Cuts unchanged text to its context, and changed text to `longest` characters.
    pub fn shorten(&mut self, longest: usize) -> bool {
        let (last, mut is_cut) = (self.pieces.len() - 1, false);
        for (n, (mark, text)) in self.pieces.iter_mut().enumerate() {
            let (head, tail) = match mark {
                Mark::Same => {
                    (if n == 0 { 0 } else { CONTEXT }, if n == last { 0 } else { CONTEXT })
                }
                _ => (longest, 0),
            };
            let count = text.chars().count();
            if count > head.saturating_add(tail + 1) {
                is_cut |= *mark != Mark::Same;
                let (start, end) = (text.chars().take(head), text.chars().skip(count - tail));
                *text = start.chain(['…']).chain(end).collect();
            }
        }
        is_cut
    }
}
