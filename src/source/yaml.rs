//! YAML 1.2 with the core schema, and merge keys.
//!
//! Values are built from the parser's events, as only those keep a scalar as it was typed.
//!
//! A `|` or `>` block at the end of a file ends in a line feed whether or not the file does.

use std::collections::{HashMap, HashSet};

use compact_str::CompactString;
use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use super::rules::YAML_TAG;
use super::yaml_error::{explain, odd_space};
pub use super::yaml_scalar::plain_kind;
use super::{Comment, case_too_large};
use crate::case::json::too_deep;
use crate::case::rules::{LIMIT, SYNTAX};
use crate::case::{MAX_CASE_BYTES, MAX_DEPTH, Member, Node, ScalarKind, Value};
use crate::{Finding, Result};

/// Anchors and aliases may copy this many bytes for each byte of the file...
const ALIAS_FACTOR: usize = 32;
/// ...and this many more.
const ALIAS_BYTES: usize = 16_000_000;

/// Reads a file of one document. An empty file is null.
pub fn parse(text: &str) -> Result<Node, Finding> {
    document(text).map(|(file, _)| file)
}

/// As [`parse`], for a file of caselock's own. Refuses a comment that cuts a prompt or a reason.
pub fn parse_settings(text: &str) -> Result<Node, Finding> {
    let (file, comments) = document(text)?;
    let cuts_text = |comment: &&Comment| {
        matches!(comment.key.as_str(), "prompt" | "system")
            || (comment.looks_like_text() && comment.follows_prose())
    };
    comments.iter().find(cuts_text).map_or(Ok(file), |comment| Err(comment.finding()))
}

/// As [`parse`], with the comments that may have been meant as text.
pub(super) fn document(text: &str) -> Result<(Node, Vec<Comment>), Finding> {
    let mut reader = Reader::new(text);
    let file = match reader.next_document()? {
        Some(start) => reader.node(start, 0)?,
        None => Node { line: 1, value: Value::Scalar(ScalarKind::Null, "".into()) },
    };
    if let Some((_, line)) = reader.next_document()? {
        return Err(SYNTAX.finding("a second YAML document starts here", "keep one").on_line(line));
    }
    Ok((file, reader.comments))
}

/// Reads a case file: each document is a case, a list of cases, or empty.
pub(super) fn rows(text: &str, each: &mut dyn FnMut(Node) -> Result<()>) -> Result<Vec<Comment>> {
    let mut reader = Reader::new(text);
    while let Some(start) = reader.next_document()? {
        if let Event::SequenceStart { tag: None, .. } = start.0 {
            while let Some(item) = reader.next_inside()? {
                each(reader.row(item)?)?;
            }
        } else if let Some(row) = Some(reader.row(start)?).filter(|row| !row.is_null()) {
            each(row)?;
        }
    }
    Ok(reader.comments)
}

/// An event and its line.
type Located<'a> = (Event<'a>, u32);

struct Anchor {
    node: Node,
    bytes: usize,
    depth: usize,
}

struct Reader<'a> {
    text: &'a str,
    /// Where the last event stands.
    span: Span,
    /// The key whose value is being read, and where it stands.
    key: Option<(CompactString, Span)>,
    comments: Vec<Comment>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchor>,
    budget: usize,
    /// The line of the case that is being read, and the bytes that it may still take.
    case: Option<(u32, usize)>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        let budget = text.len().saturating_mul(ALIAS_FACTOR).saturating_add(ALIAS_BYTES);
        Self {
            text,
            span: Span::default(),
            key: None,
            comments: Vec::new(),
            parser: Parser::new_from_str(text),
            anchors: HashMap::new(),
            budget,
            case: None,
        }
    }

    /// The next event that starts or ends a value.
    fn next(&mut self) -> Result<Option<Located<'a>>, Finding> {
        while let Some(next) = self.parser.next_event() {
            let (event, span) = next
                .map_err(|error| explain(self.text, &error.info(), error.marker().line() as u32))?;
            if let Event::Scalar { .. }
            | Event::Alias { .. }
            | Event::SequenceStart { .. }
            | Event::SequenceEnd { .. }
            | Event::MappingStart { .. }
            | Event::MappingEnd { .. } = event
            {
                self.span = span;
                return Ok(Some((event, span.start.line() as u32)));
            }
        }
        Ok(None)
    }

    fn next_document(&mut self) -> Result<Option<Located<'a>>, Finding> {
        self.anchors.clear();
        self.next()
    }

    /// The start of the next item, key or value, or `None` at the end of a collection.
    fn next_inside(&mut self) -> Result<Option<Located<'a>>, Finding> {
        let is_end =
            |event: &Event| matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. });
        Ok(self.next()?.filter(|(event, _)| !is_end(event)))
    }

    fn row(&mut self, start: Located<'a>) -> Result<Node, Finding> {
        self.case = Some((start.1, MAX_CASE_BYTES));
        self.node(start, 0)
    }

    /// Refuses a case as soon as it is too large: its values would take many times that.
    fn grow(&mut self, bytes: usize) -> Result<(), Finding> {
        if let Some((line, room)) = &mut self.case {
            *room = room.checked_sub(bytes).ok_or_else(|| case_too_large(*line))?;
        }
        Ok(())
    }

    fn node(&mut self, (event, line): Located<'a>, depth: usize) -> Result<Node, Finding> {
        let text = if let Event::Scalar { value, .. } = &event { value.len() } else { 0 };
        self.grow(text.max(1) + 1)?;
        let (node, anchor_id) = match event {
            Event::Scalar { tag: Some(tag), .. }
            | Event::SequenceStart { tag: Some(tag), .. }
            | Event::MappingStart { tag: Some(tag), .. } => {
                let cause = format!("the YAML tag `{tag}` is not read");
                let help = "remove the tag, or put the value in quotes if `!` is part of the text";
                return Err(YAML_TAG.finding(cause, help).on_line(line));
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let kind = if matches!(style, ScalarStyle::Plain { .. }) {
                    self.check_plain(&value, line)?;
                    plain_kind(&value)
                } else {
                    ScalarKind::Text
                };
                (Node { line, value: Value::Scalar(kind, value.into()) }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, line, depth),
            _ if depth == MAX_DEPTH => return Err(too_deep(line)),
            Event::SequenceStart { anchor_id, .. } => {
                let mut items = Vec::new();
                while let Some(item) = self.next_inside()? {
                    items.push(self.node(item, depth + 1)?);
                }
                (Node { line, value: Value::List(items) }, anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => (self.mapping(line, depth + 1)?, anchor_id),
            _ => {
                return Err(SYNTAX
                    .finding("invalid YAML: a value is missing", "add it")
                    .on_line(line));
            }
        };
        if anchor_id != 0 {
            let (bytes, depth) = measure(&node);
            spend(&mut self.budget, bytes, line)?;
            self.anchors.insert(anchor_id, Anchor { node: node.clone(), bytes, depth });
        }
        Ok(node)
    }

    /// Looks at the text around the scalar without quotes that was just read.
    fn check_plain(&mut self, value: &str, line: u32) -> Result<(), Finding> {
        let Some(range) = self.span.byte_range() else { return Ok(()) };
        if !value.is_ascii() {
            let before = self.text[..range.start].trim_end_matches([' ', '-']);
            if before.is_empty() || before.ends_with('\n') {
                odd_space(value, line).map_or(Ok(()), Err)?;
            }
        }
        let Some((key, key_span)) = &self.key else { return Ok(()) };
        // Below a key, a list's items are indented too.
        let is_beside_key = self.span.start.line() == key_span.start.line();
        let indent = if is_beside_key { key_span.start.col() } else { usize::MAX };
        let (rest, line, indent) = match key_span.byte_range() {
            Some(key) if range.is_empty() || value.is_empty() => {
                let rest = &self.text[key.end..];
                (rest.strip_prefix(':').unwrap_or(""), key_span.end.line(), usize::MAX)
            }
            _ => (&self.text[range.end..], self.span.end.line(), indent),
        };
        let value = if range.is_empty() { "" } else { value };
        self.comments.extend(Comment::after((key, value), rest, line as u32, indent));
        Ok(())
    }

    fn alias(&mut self, anchor_id: usize, line: u32, depth: usize) -> Result<Node, Finding> {
        let Some(anchor) = self.anchors.get(&anchor_id) else {
            let cause = "this alias stands inside its own anchor, or in another document";
            return Err(SYNTAX.finding(cause, "write the value out").on_line(line));
        };
        if depth + anchor.depth > MAX_DEPTH {
            return Err(too_deep(line));
        }
        spend(&mut self.budget, anchor.bytes, line)?;
        let node = Node { line, value: anchor.node.value.clone() };
        self.grow(least_json_bytes(&node))?;
        Ok(node)
    }

    fn mapping(&mut self, line: u32, depth: usize) -> Result<Node, Finding> {
        let (mut members, mut merges) = (Vec::new(), Vec::new());
        let outer_key = self.key.take();
        while let Some(start) = self.next_inside()? {
            let is_merge = matches!(&start.0, Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if value == "<<");
            let Node { line, value: Value::Scalar(_, key) } = self.node(start, depth)? else {
                let cause = "a key is a list or a mapping, as when text starts with `{{`";
                return Err(SYNTAX.finding(cause, "put the text in quotes").on_line(line));
            };
            self.key = Some((key.clone(), self.span));
            let Some(start) = self.next_inside()? else { break };
            let member = Member { key, line, position: 0, node: self.node(start, depth)? };
            self.key = None;
            if is_merge { &mut merges } else { &mut members }.push(member);
        }
        self.key = outer_key;
        if !merges.is_empty() {
            merge(&mut members, &Node::map(line, merges)?)?;
        }
        Node::map(line, members)
    }
}

/// Adds what `<<` brings. A mapping's own keys win, then the earlier of the merged ones.
fn merge(members: &mut Vec<Member>, merges: &Node) -> Result<(), Finding> {
    let mut taken: HashSet<_> = members.iter().map(|member| member.key.clone()).collect();
    let sources = merges.get("<<").into_iter();
    for source in sources.flat_map(|node| node.as_list().unwrap_or(std::slice::from_ref(node))) {
        let Some(more) = source.as_map() else {
            let cause = format!("`<<` merges mappings, and this is {}", source.describe());
            return Err(SYNTAX.finding(cause, "quote `<<` if it is a key").on_line(source.line));
        };
        members.extend(more.iter().filter(|member| taken.insert(member.key.clone())).cloned());
    }
    Ok(())
}

fn spend(budget: &mut usize, bytes: usize, line: u32) -> Result<(), Finding> {
    *budget = budget.checked_sub(bytes).ok_or_else(|| {
        let cause = format!(
            "aliases copy more than {} MB plus {ALIAS_FACTOR} times the file's size",
            ALIAS_BYTES / 1_000_000
        );
        LIMIT.finding(cause, "nest fewer aliases, or write the values out").on_line(line)
    })?;
    Ok(())
}

/// A scalar has a separator after it, and anything else two brackets.
fn least_json_bytes(node: &Node) -> usize {
    match &node.value {
        Value::Scalar(_, text) => text.len().max(1) + 1,
        Value::List(items) => 2 + items.iter().map(least_json_bytes).sum::<usize>(),
        Value::Map(members) => {
            2 + members.iter().map(|m| m.key.len() + 1 + least_json_bytes(&m.node)).sum::<usize>()
        }
    }
}

/// What a copy of `node` takes in memory, and how deep it nests.
fn measure(node: &Node) -> (usize, usize) {
    const PER_VALUE: usize = 64;
    let add = |(bytes, depth): (usize, usize), (more, inner): (usize, usize)| {
        (bytes + more, depth.max(inner + 1))
    };
    match &node.value {
        Value::Scalar(_, text) => (PER_VALUE + text.len(), 0),
        Value::List(items) => items.iter().map(measure).fold((PER_VALUE, 1), add),
        Value::Map(members) => {
            let keys: usize = members.iter().map(|member| member.key.len()).sum();
            members.iter().map(|member| measure(&member.node)).fold((PER_VALUE + keys, 1), add)
        }
    }
}
