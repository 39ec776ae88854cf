//! The files that a case's line picks, by filling the patterns of the three file keys.
//!
//! A value is literal text, never a pattern. A file that the case's row comes from counts by its
//! values alone, unless a shared pattern of `files` names it without a wildcard. It also counts whole
//! if those values leave some of it out, as with `sheet` or another source's `rows`, or if `format`
//! reads it as YAML, TOML or a table and its name says otherwise, or as any text and its name shows
//! no format.

use std::collections::BTreeMap;

use super::reach::is_out_of_bounds;
use super::{FileNo, Source, SourcePattern, SourceReader};
use crate::case::rules::LIMIT;
use crate::case::{Node, Value, dotted, json, line};
use crate::source::Pattern;
use crate::suite::case_files::Role;
use crate::suite::rules::{FILE_NOT_FOUND, FILE_VALUE};
use crate::{Finding, Result};

/// One pattern is filled at most this many times for one case.
const MAX_FILLINGS: usize = 100_000;

/// How a case has a file.
pub(super) struct Claim {
    /// Whether the pattern has a wildcard, and its role. The least counts.
    pub rank: (bool, Role),
    /// The path as a file list has it.
    pub listed_as: String,
}

#[derive(Default)]
pub(super) struct Selection {
    pub claims: BTreeMap<FileNo, Claim>,
    /// The positions of the source's file patterns that matched.
    pub matched: Vec<usize>,
    /// What they match among the ignored files.
    pub ignored: Vec<FileNo>,
}

/// The file patterns that the same cases fill alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    /// They name every field of the ID.
    Own,
    /// They name other fields.
    Filled,
    /// They name none.
    Fixed,
}

impl SourceReader<'_> {
    /// The file patterns of `source` in this layer, with their positions.
    pub(super) fn patterns_of<'s>(
        &self,
        source: &'s Source,
        layer: Layer,
    ) -> impl Iterator<Item = (usize, &'s (Role, SourcePattern))> {
        let layer_of = |written: &SourcePattern| match &written.pattern.names()[..] {
            [] => Layer::Fixed,
            names if self.fields.is_named_by(names) => Layer::Own,
            _ => Layer::Filled,
        };
        source.files.iter().enumerate().filter(move |(_, (_, written))| layer_of(written) == layer)
    }

    pub(super) fn select(
        &self,
        source: &Source,
        layer: Layer,
        line: &str,
    ) -> Result<Selection, Finding> {
        let mut selection = Selection::default();
        for (n, (role, written)) in self.patterns_of(source, layer) {
            let (names, rank) = (written.pattern.names(), (written.pattern.has_wildcard(), *role));
            for filling in fillings(&names, line)? {
                let value = |name: &str| Some(&*filling[names.iter().position(|it| *it == name)?]);
                let pattern = written.pattern.filled(value);
                let mut from_id = names.clone();
                from_id.retain(|name| {
                    self.fields.is_part_of_id(name)
                        && line::text_field(line, name).as_deref() == value(name)
                });
                self.listing.require_no_link(&pattern, source)?;
                let found = self.listing.matching(&pattern);
                if found.is_empty() {
                    self.allow_no_match(source, written, &pattern)?;
                }
                for no in found.into_iter().filter(|&no| !source.excludes(self.listing.path(no))) {
                    self.listing.require_file(no)?;
                    selection.matched.extend((selection.matched.last() != Some(&n)).then_some(n));
                    let claim = selection.claims.entry(no).or_insert_with(|| {
                        let path =
                            pattern.unfill(self.listing.path(no), |it| from_id.contains(&it));
                        Claim { rank, listed_as: path.expect("the pattern matched it") }
                    });
                    claim.rank = rank.min(claim.rank);
                }
                selection.ignored.extend(self.ignored.taken(&pattern, &|it| !source.excludes(it)));
            }
        }
        Ok(selection)
    }

    /// A case may lack a file that only its path leads to, such as a README in its folder, or that a
    /// wildcard looks for under its ID. What any other value of its row names must be there.
    fn allow_no_match(
        &self,
        source: &Source,
        written: &SourcePattern,
        filled: &Pattern,
    ) -> Result<(), Finding> {
        let (parts, path) = (source.named_parts(), filled.to_string());
        let is_optional = |name: &&str| {
            parts.contains(name) || (filled.has_wildcard() && self.fields.is_part_of_id(name))
        };
        let Some(name) = written.pattern.names().into_iter().find(|name| !is_optional(name)) else {
            return Ok(());
        };
        if source.excludes(&path) {
            return Ok(());
        }
        if is_out_of_bounds(&path) {
            let cause =
                format!("the row's `{name}` names `{path}`, which is git's or caselock's own");
            return Err(FILE_VALUE.finding(cause, "keep the file elsewhere, and correct the value"));
        }
        let (fault, help) = if !self.ignored.matching(filled).is_empty() {
            ("git ignores", "commit it with `git add --force`".to_owned())
        } else {
            let (key, pattern) = (written.key, &written.pattern);
            ("is missing", format!("add the file, or correct the value or `{pattern}` in `{key}`"))
        };
        let cause = format!("the row's `{name}` names `{path}`, which {fault}");
        Err(FILE_NOT_FOUND.finding(cause, help))
    }
}

/// Each way to give all of `names` one of their values in `line`.
fn fillings(names: &[&str], line: &str) -> Result<Vec<Vec<String>>, Finding> {
    let mut fillings = vec![Vec::new()];
    for name in names {
        let mut values = Vec::new();
        if let Some(value) = dotted::get(line, name) {
            gather(name, &json::parse(&value, 1)?, &mut values)?;
        }
        if fillings.len() * values.len() > MAX_FILLINGS {
            let cause = format!("the row fills one pattern in more than {MAX_FILLINGS} ways");
            return Err(LIMIT.finding(cause, format!("write a wildcard in place of `{{{name}}}`")));
        }
        let extended = |start: &Vec<String>| {
            Vec::from_iter(values.iter().map(|value| [start, std::slice::from_ref(value)].concat()))
        };
        fillings = fillings.iter().flat_map(extended).collect();
    }
    Ok(fillings)
}

fn gather(name: &str, node: &Node, values: &mut Vec<String>) -> Result<(), Finding> {
    match (&node.value, node.as_text()) {
        (Value::List(items), _) => items.iter().try_for_each(|item| gather(name, item, values)),
        (Value::Map(members), _) if !members.is_empty() => {
            let cause = format!("the row's `{name}` is a mapping, and cannot fill a pattern");
            let help = format!("name the text inside it, as in `{{{name}.{}}}`", members[0].key);
            Err(FILE_VALUE.finding(cause, help))
        }
        (_, Some(text))
            if text.starts_with('/') || text.split(['/', '\\']).any(|it| it == "..") =>
        {
            let cause = format!("the row's `{name}` is `{text}`, which leaves its folder");
            Err(FILE_VALUE.finding(cause, "write the path without `..` or a leading `/`"))
        }
        (_, Some(text)) if !node.is_blank() => {
            values.push(text.trim_start_matches("./").to_owned());
            Ok(())
        }
        _ => Ok(()),
    }
}
