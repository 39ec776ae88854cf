//! Patterns for paths: git's `*` and `**`, and `{name}` for a named part.

mod literals;
mod matching;

use std::collections::BTreeMap;
use std::fmt;

pub use self::literals::from_each_word;
use self::matching::table;
use super::rules::SETTING;
use crate::{Finding, ordered_map};

const MAX_PATTERN_BYTES: usize = 1024;

/// The text that each named part matched.
pub type Parts = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq)]
enum Token {
    Text(String),
    /// A named part that has been filled.
    Value {
        name: String,
        text: String,
    },
    /// The shortest text, not empty, inside one segment.
    Name(String),
    /// Any text inside one segment.
    Star,
    /// `**/`: any number of whole folders.
    Folders,
    /// Any text that is not empty.
    Rest,
}

impl Token {
    fn literal(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Value { text, .. } => Some(text),
            _ => None,
        }
    }
}

/// A pattern for whole paths, from the suite's folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern(Vec<Token>);

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let refuse = |fault: &str, help: &str| {
            Err(SETTING.finding(format!("the pattern `{text}` {fault}"), help))
        };
        if text.len() > MAX_PATTERN_BYTES {
            let cause = format!("a pattern has more than {MAX_PATTERN_BYTES} bytes");
            return Err(SETTING.finding(cause, "write it as a list of shorter ones"));
        }
        if text.contains('\\') {
            return refuse("has a backslash", "write `/` between folders, on every system");
        }
        if text.starts_with('/') || text.split('/').any(|name| name == "..") {
            let help =
                "write it from the folder of caselock.yaml, and move that file up if need be";
            return refuse("leaves the suite's folder", help);
        }
        let mut segments = Vec::from_iter(text.split('/').filter(|name| !["", "."].contains(name)));
        segments.extend(text.ends_with('/').then_some("**"));
        if segments.is_empty() {
            return refuse("names no file", "write a path, such as `data/*.jsonl`");
        }
        let mut pattern = Self(Vec::new());
        for (n, segment) in segments.iter().enumerate() {
            let is_last = n + 1 == segments.len();
            if *segment == "**" {
                pattern.0.push(if is_last { Token::Rest } else { Token::Folders });
            } else if let Err((fault, help)) = pattern.push_segment(segment) {
                return refuse(fault, help);
            } else if !is_last {
                pattern.push_text("/");
            }
        }
        Ok(pattern)
    }

    fn push_segment(&mut self, mut rest: &str) -> Result<(), (&'static str, &'static str)> {
        const STRAY: (&str, &str) = (
            "has a brace that encloses no name",
            "write a named part as `{name}`, and a brace itself as `{{` or `}}`",
        );
        while let Some(at) = rest.find(['*', '{', '}']) {
            let (mark, after) = (&rest[at..=at], &rest[at + 1..]);
            self.push_text(&rest[..at]);
            rest = if mark == "*" {
                self.0.push(Token::Star);
                after.trim_start_matches('*')
            } else if let Some(after) = after.strip_prefix(mark) {
                self.push_text(mark);
                after
            } else {
                let (name, after) = after.split_once('}').filter(|_| mark == "{").ok_or(STRAY)?;
                if name.contains(',') {
                    return Err(("has a choice in braces", "write one pattern for each choice"));
                }
                if name.is_empty() || name.contains(['{', '*']) {
                    return Err(STRAY);
                }
                self.0.push(Token::Name(name.to_owned()));
                after
            };
        }
        self.push_text(rest);
        Ok(())
    }

    fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Token::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Token::Text(text.to_owned())),
        }
    }

    /// The named parts that are not filled, each once.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for token in &self.0 {
            if let Token::Name(name) = token
                && !names.contains(&name.as_str())
            {
                names.push(name.as_str());
            }
        }
        names
    }

    pub fn has_wildcard(&self) -> bool {
        self.0.iter().any(|token| matches!(token, Token::Star | Token::Folders | Token::Rest))
    }

    /// The text that every match starts with.
    pub fn start(&self) -> String {
        self.0.iter().map_while(Token::literal).collect()
    }

    /// With literal text for each named part that `value` knows.
    pub fn filled<'a>(&self, value: impl Fn(&str) -> Option<&'a str>) -> Self {
        self.with_names(|name| {
            value(name).map(|text| Token::Value { name: name.to_owned(), text: text.to_owned() })
        })
    }

    pub fn with_parts(&self, parts: &Parts) -> Self {
        self.filled(|name| parts.get(name).map(String::as_str))
    }

    /// All that filling could make of it. Any name but these may get a value that holds a `/`.
    pub fn widened(&self, in_one_segment: &[&str]) -> Self {
        self.with_names(|name| (!in_one_segment.contains(&name)).then_some(Token::Rest))
    }

    fn with_names(&self, replace: impl Fn(&str) -> Option<Token>) -> Self {
        let token = |token: &Token| match token {
            Token::Name(name) => replace(name).unwrap_or_else(|| token.clone()),
            other => other.clone(),
        };
        Self(self.0.iter().map(token).collect())
    }

    /// Everything in the folder that the last named part lies in, if that part names a folder.
    pub fn named_folder(&self) -> Option<Self> {
        let last = self.0.iter().rposition(|token| matches!(token, Token::Name(_)))?;
        let slash = |at: usize| Some((at, self.0[at].literal()?.split_once('/')?.0));
        let (at, end) = (last..self.0.len()).find_map(slash)?;
        Some(Self([&self.0[..at], &[Token::Text(format!("{end}/")), Token::Rest]].concat()))
    }

    /// Whether it matches, where a name that stands twice may match two texts.
    pub fn matches(&self, path: &str) -> bool {
        self.ends(path).is_some()
    }

    /// Whether it could match something inside `folder`.
    pub fn reaches_into(&self, folder: &str) -> bool {
        let text = format!("{folder}/");
        let first = self.0.first().and_then(Token::literal).unwrap_or_default();
        (text.starts_with(first) || first.starts_with(&text)) && table(&self.0, &text, true)[0]
    }

    /// The named parts of `path`, if it matches. A name that stands twice has one text.
    pub fn parts(&self, path: &str) -> Option<Parts> {
        let named = self.pieces(path)?.filter_map(|(token, text)| match token {
            Token::Name(name) => Some((name.clone(), text.to_owned())),
            _ => None,
        });
        let named = Vec::from_iter(named);
        let by_last = ordered_map(named.iter().cloned());
        if by_last.len() == named.len() {
            return Some(by_last);
        }
        // The other parts may have been cut to fit a wrong text, so they are matched anew.
        let is_repeated = |name: &String| named.iter().filter(|(it, _)| it == name).count() > 1;
        let by_first = ordered_map(named.iter().rev().cloned());
        [by_first, by_last].into_iter().find_map(|mut parts| {
            parts.retain(|name, _| is_repeated(name));
            parts.extend(self.with_parts(&parts).parts(path)?);
            Some(parts)
        })
    }

    /// `path` with `{name}` for each filled part that `stays_named`, and other braces doubled.
    pub fn unfill(&self, path: &str, stays_named: impl Fn(&str) -> bool) -> Option<String> {
        let mut out = String::with_capacity(path.len());
        for (token, text) in self.pieces(path)? {
            match token {
                Token::Value { name, .. } if stays_named(name) => out.extend(["{", name, "}"]),
                _ => push_escaped(&mut out, text),
            }
        }
        Some(out)
    }

    fn pieces<'a>(&'a self, path: &'a str) -> Option<impl Iterator<Item = (&'a Token, &'a str)>> {
        let mut start = 0;
        let ends = self.0.iter().zip(self.ends(path)?);
        Some(ends.map(move |(token, end)| (token, &path[std::mem::replace(&mut start, end)..end])))
    }
}

fn push_escaped(out: &mut String, text: &str) {
    for piece in text.split_inclusive(['{', '}']) {
        out.push_str(piece);
        out.extend(piece.chars().next_back().filter(|last| matches!(last, '{' | '}')));
    }
}

/// As it is written, with the values that it was filled with.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|token| match token {
            Token::Text(text) | Token::Value { text, .. } => f.write_str(text),
            Token::Name(name) => write!(f, "{{{name}}}"),
            Token::Star => f.write_str("*"),
            Token::Folders => f.write_str("**/"),
            Token::Rest => f.write_str("**"),
        })
    }
}
