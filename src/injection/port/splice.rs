//! Ways to put one more surface into a file's text. They delete nothing, so comments stay.
//!
//! Each is a guess from the text's shape. [`super::file`] keeps the first that reads back right.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Addition;
use crate::case::hidden::json_text;
use crate::case::{Member, Node, Value};
use crate::injection::authoring::case_yaml::scalar;
use crate::injection::schema::{DEFAULT_FAMILY, Surface, Turn};
use crate::source::FileFormat;
use crate::suite::edit::{Editor, Splice, flow_value, indent, line_end, margin, quoted};
use crate::text::regex;

/// How the value of `surface` is written.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    ByFamily,
    /// A list of `{family, turns}`.
    Long,
    /// The default surface alone.
    Bare,
}

pub struct Layout<'a> {
    pub file: Editor<'a>,
    is_yaml: bool,
    /// Each `surface:`, with its quotes.
    keys: Vec<Range<usize>>,
    line_end: &'static str,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str, format: FileFormat) -> Self {
        static KEY: LazyLock<Regex> =
            LazyLock::new(|| regex(r#"(?:^|[\s{,])(["']?surface["']?[ \t]*:)"#));
        let keys = KEY.captures_iter(text).filter_map(|found| Some(found.get(1)?.range()));
        let (file, is_yaml) = (Editor::new(text), format == FileFormat::Yaml);
        Self { file, is_yaml, keys: keys.collect(), line_end: line_end(text) }
    }

    /// The likeliest first. `surface` is the `nth` such member on its line, and `next` the next case.
    pub fn ways(
        &self,
        surface: &Member,
        nth: usize,
        next: Option<&Node>,
        new: &Addition,
    ) -> Vec<Splice> {
        if new.replaces {
            return Vec::from_iter(self.in_place(surface, new));
        }
        let line = surface.line as usize - 1;
        let Some(&start) = self.file.starts.get(line) else { return Vec::new() };
        let at = self.keys.partition_point(|key| key.start < start) + nth;
        let Some(key) = self.keys.get(at).filter(|key| key.end <= self.file.starts[line + 1])
        else {
            return Vec::new();
        };
        let shape = shape(&surface.node);
        let value = self.file.text[key.end..].trim_start();
        if shape != Shape::Bare && value.starts_with('*') {
            // Nothing can be added to an alias.
            return Vec::new();
        }
        let is_flow = shape != Shape::Bare && value.starts_with(['{', '[']);
        let starts_line =
            self.file.text[start..key.start].trim_start_matches([' ', '-']).is_empty();
        let mut ways = Vec::new();
        if self.is_yaml && starts_line && !is_flow {
            ways.extend(self.in_block(line, key, shape, new));
        }
        // A value in a block has no end that a search for one would find.
        let end = next.and_then(|next| self.file.starts.get(next.line as usize));
        let start = self.file.text.len() - value.len();
        ways.extend(self.in_flow(start..end.map_or(self.file.text.len(), |end| *end), shape, new));
        ways
    }

    /// In the place of the family's surface, which stays as a comment: it may be uncommitted.
    fn in_place(&self, surface: &Member, new: &Addition) -> Option<Splice> {
        let (old, entry) = match shape(&surface.node) {
            Shape::Bare => (surface, format!("surface:\n{}", indent(&new.entry(), 2))),
            _ => {
                let mut members = surface.node.as_map()?.iter();
                (members.find(|it| it.key.eq_ignore_ascii_case(&new.surface.family))?, new.entry())
            }
        };
        let lines = self.file.lines_of(Some(old));
        let column = margin(self.file.lines.get(lines.start).filter(|_| self.is_yaml)?);
        let comment = |line: &&str| format!("# {}\n", line[margin(line).min(column)..].trim_end());
        let comments: String = self.file.lines[lines.clone()].iter().map(comment).collect();
        let text = indent(&(comments + &entry), column).replace('\n', self.line_end);
        Some(Splice { range: self.file.starts[lines.start]..self.file.starts[lines.end], text })
    }

    /// Below the other surfaces, or else above them, where a block scalar's end would change.
    fn in_block(
        &self,
        line: usize,
        key: &Range<usize>,
        shape: Shape,
        new: &Addition,
    ) -> [Splice; 2] {
        let column = key.start - self.file.starts[line];
        let below = line + 1..self.file.extent(line, column).end;
        let (top, end) = (self.file.starts[below.start], self.file.starts[below.end]);
        let is_content = |line: &&&str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let first =
            self.file.lines[below.clone()].iter().find(is_content).filter(|_| shape != Shape::Bare);
        let depth = first.map_or(column + 2, |line| margin(line));
        let entry = match shape {
            Shape::Long => {
                let family = scalar(&new.surface.family);
                format!("- family: {family}\n{}", indent(&new.under("turns"), 2))
            }
            _ => new.entry(),
        };
        let entry = indent(&entry, depth).replace('\n', self.line_end);
        let gap = if self.file.text[..end].ends_with('\n') { "" } else { self.line_end };
        if shape != Shape::Bare {
            return [
                Splice { range: end..end, text: format!("{gap}{entry}") },
                Splice { range: top..top, text: entry },
            ];
        }
        let pad = |line: &&str| if line.trim_matches(['\r', '\n']).is_empty() { "" } else { "  " };
        let body: String =
            self.file.lines[below].iter().flat_map(|line| [pad(line), line]).collect();
        let (spaces, beside_key) = (" ".repeat(depth), &self.file.text[key.end..top]);
        let old = format!("{spaces}{DEFAULT_FAMILY}:{beside_key}{body}");
        [format!("{old}{gap}{entry}"), format!("{entry}{old}")]
            .map(|both| Splice { range: key.end..end, text: format!("{}{both}", self.line_end) })
    }

    /// `within` starts with the value, and holds all of it.
    fn in_flow(&self, within: Range<usize>, shape: Shape, new: &Addition) -> Option<Splice> {
        let start = within.start;
        let (length, last) = flow_value(self.file.text.get(within)?)?;
        let (old, family) =
            (&self.file.text[start..start + length], self.quote(&new.surface.family));
        let turns = self.flow_turns(new);
        let entry = match shape {
            Shape::Bare => {
                let text = format!(r#"{{"{DEFAULT_FAMILY}": {old}, {family}: {turns}}}"#);
                return Some(Splice { range: start..start + length, text });
            }
            Shape::ByFamily => format!("{family}: {turns}"),
            Shape::Long => format!(r#"{{"family": {family}, "turns": {turns}}}"#),
        };
        let own_line = old.split_once('\n').filter(|(first, _)| first.trim().len() == 1);
        let gap = own_line.map_or(" ".to_owned(), |(_, rest)| {
            format!("{}{}", self.line_end, " ".repeat(margin(rest)))
        });
        let comma = if old[..last].ends_with(',') { "" } else { "," };
        Some(Splice { range: start + last..start + last, text: format!("{comma}{gap}{entry}") })
    }

    fn flow_turns(&self, new: &Addition) -> String {
        let turn = |Turn { role, text, tool }: &Turn| {
            let (role, text) = (role.name(), self.quote(text));
            match tool.is_empty() {
                true => format!(r#"{{"{role}": {text}}}"#),
                false => {
                    format!(r#"{{"{role}": {{"tool": {}, "text": {text}}}}}"#, self.quote(tool))
                }
            }
        };
        let turns = new.surface.turns.iter().map(turn).collect::<Vec<_>>().join(", ");
        let mark = Surface::rewording_mark(&new.surface.turns);
        match new.needs_rewording {
            true => format!(r#"{{"draft": "{mark}", "turns": [{turns}]}}"#),
            false => format!("[{turns}]"),
        }
    }

    fn quote(&self, text: &str) -> String {
        if self.is_yaml { quoted(text) } else { json_text(&serde_json::json!(text).to_string()) }
    }
}

/// As `schema::read` tells them apart.
fn shape(node: &Node) -> Shape {
    match &node.value {
        Value::List(items) if items.iter().any(|item| item.get("family").is_some()) => Shape::Long,
        Value::Map(_) if node.get("user").is_none() => Shape::ByFamily,
        _ => Shape::Bare,
    }
}
