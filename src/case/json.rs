//! A strict JSON reader (RFC 8259).
//!
//! It is our own because a digest needs what general readers throw away: every digit of a
//! number, both of two equal keys, and the line of each value.

use compact_str::CompactString;

use super::canonical::plain_len;
use super::{MAX_DEPTH, Member, Node, ScalarKind, Value, rules};
use crate::Finding;

/// Reads `text`, which starts on `line`, as exactly one value.
pub fn parse(text: &str, line: u32) -> Result<Node, Finding> {
    let mut parser = Parser::new(text, line);
    let node = parser.value()?;
    match parser.peek() {
        None => Ok(node),
        Some(_) => Err(parser.expected("nothing after the value")),
    }
}

/// Reads the JSON that a cell or a string holds. Every finding points at that one line.
pub fn parse_embedded(text: &str, line: u32) -> Result<Node, Finding> {
    parse(text, line).map_err(|finding| finding.on_line(line))
}

pub struct Parser<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    depth: usize,
    /// Reused for strings with escapes, so that each costs one allocation.
    scratch: String,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        Self { text, at: 0, line, depth: 0, scratch: String::new() }
    }

    /// The bytes read so far, and the line reached.
    pub fn position(&self) -> (usize, u32) {
        (self.at, self.line)
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte() {
                Some(b'\n') => self.line = self.line.saturating_add(1),
                Some(b' ' | b'\t' | b'\r') => {}
                other => return other,
            }
            self.at += 1;
        }
    }

    /// Steps over `byte`, if it comes next.
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// The finding for what stands between two tokens in the place of `what`.
    pub fn expected(&self, what: &str) -> Finding {
        let (before, rest) = self.text.split_at(self.at);
        let refuse = |cause, help, line| rules::SYNTAX.finding(cause, help).on_line(line);
        if rest.starts_with(FENCE) {
            return fenced(self.line);
        }
        if ["//", "/*", "#"].iter().any(|start| rest.starts_with(start)) {
            return refuse("JSON has no comments", "remove it, or make it a field", self.line);
        }
        let token = before.trim_ascii_end();
        let commas_line = if token.ends_with(',') && rest.starts_with([']', '}']) {
            Some(self.line.saturating_sub(before[token.len()..].matches('\n').count() as u32))
        } else {
            (self.depth == 0 && token.ends_with('}') && rest.trim_ascii_end() == ",")
                .then_some(self.line)
        };
        match commas_line {
            Some(line) => refuse("JSON allows no trailing comma", "remove the comma", line),
            None => self.found_instead(what),
        }
    }

    fn found_instead(&self, what: &str) -> Finding {
        let found = match self.text[self.at..].chars().next() {
            Some(found) => format!("`{found}`"),
            None => "the end".to_owned(),
        };
        let cause = format!("invalid JSON: expected {what}, found {found}");
        rules::SYNTAX.finding(cause, "mend the JSON on this line").on_line(self.line)
    }

    pub fn value(&mut self) -> Result<Node, Finding> {
        let first = self.peek();
        let line = self.line;
        let value = match first {
            Some(b'{') => return Node::map(line, self.sequence(b'}', Self::member)?),
            Some(b'[') => Value::List(self.sequence(b']', Self::value)?),
            Some(b'"') => Value::Scalar(ScalarKind::Text, self.string()?),
            _ => self.bare()?,
        };
        Ok(Node { line, value })
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The items up to `close`. The opening bracket must have been peeked.
    pub fn sequence<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T, Finding>,
    ) -> Result<Vec<T>, Finding> {
        self.at += 1;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_deep(self.line));
        }
        let mut items = Vec::with_capacity(if self.depth == 1 { 8 } else { 0 });
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(b',') {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
            items.push(item(self)?);
        }
        self.depth -= 1;
        Ok(items)
    }

    fn member(&mut self) -> Result<Member, Finding> {
        let (line, key) = self.key()?;
        Ok(Member { key, line, position: 0, node: self.value()? })
    }

    /// A member's line and key. Its value comes next.
    #[inline]
    pub fn key(&mut self) -> Result<(u32, CompactString), Finding> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let (line, key) = (self.line, self.string()?);
        if !self.eat(b':') {
            return Err(self.expected("`:`"));
        }
        Ok((line, key))
    }

    fn string(&mut self) -> Result<CompactString, Finding> {
        self.at += 1;
        self.scratch.clear();
        loop {
            let rest = &self.text[self.at..];
            let plain = &rest[..plain_len(rest.as_bytes())];
            self.at += plain.len();
            match self.byte() {
                Some(b'"') => {
                    self.at += 1;
                    if self.scratch.is_empty() {
                        return Ok(plain.into());
                    }
                    self.scratch.push_str(plain);
                    return Ok(self.scratch.as_str().into());
                }
                Some(b'\\') => {
                    let escaped = self.escape()?;
                    self.scratch.push_str(plain);
                    self.scratch.push(escaped);
                }
                _ => return Err(self.found_instead("a closing `\"` or an escape such as `\\n`")),
            }
        }
    }

    fn escape(&mut self) -> Result<char, Finding> {
        self.at += 1;
        let escaped = match self.byte() {
            Some(same @ (b'"' | b'\\' | b'/')) => char::from(same),
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'u') => return self.code_point(),
            _ => return Err(self.found_instead("an escape after `\\`")),
        };
        self.at += 1;
        Ok(escaped)
    }

    fn code_point(&mut self) -> Result<char, Finding> {
        let mut units = [self.code_unit()?, 0];
        if (0xD800..0xDC00).contains(&units[0]) && self.text[self.at..].starts_with("\\u") {
            self.at += 1;
            units[1] = self.code_unit()?;
        }
        char::decode_utf16(units).next().and_then(Result::ok).ok_or_else(|| {
            let cause =
                format!("`\\u{:04x}` is half of a surrogate pair, and no character", units[0]);
            rules::SYNTAX.finding(cause, "add its other half, or remove it").on_line(self.line)
        })
    }

    /// Reads `uXXXX`.
    fn code_unit(&mut self) -> Result<u16, Finding> {
        self.at += 1;
        let digits = self.text.get(self.at..self.at + 4).filter(|digits| !digits.starts_with('+'));
        let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let unit = unit.ok_or_else(|| self.found_instead("four hex digits"))?;
        self.at += 4;
        Ok(unit)
    }

    /// Reads a number, `true`, `false` or `null`.
    fn bare(&mut self) -> Result<Value, Finding> {
        let rest = &self.text[self.at..];
        let part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        let word = &rest[..rest.bytes().take_while(part).count()];
        self.at += word.len();
        let kind = match word {
            "" => return Err(self.expected("a value")),
            "null" => ScalarKind::Null,
            "true" | "false" => ScalarKind::Bool,
            // Python writes these. As numbers, they are refused for the right reason.
            "NaN" | "Infinity" | "-Infinity" => ScalarKind::Number,
            _ if is_number(word) => ScalarKind::Number,
            _ => {
                let cause = format!("invalid JSON: `{word}` is not a value");
                let help =
                    "put text in double quotes; write `true`, `false` and `null` in lower case";
                return Err(rules::SYNTAX.finding(cause, help).on_line(self.line));
            }
        };
        Ok(Value::Scalar(kind, word.into()))
    }
}

/// JSON's number syntax. A leading zero is judged later, since an ID may have one.
fn is_number(word: &str) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let word = word.strip_prefix('-').unwrap_or(word);
    let (significand, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, "0"));
    digits(whole)
        && digits(fraction)
        && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

pub(crate) fn too_deep(line: u32) -> Finding {
    let cause = format!("values nest more than {MAX_DEPTH} deep");
    rules::LIMIT.finding(cause, "flatten the value, or store it as text").on_line(line)
}

/// How Markdown opens and closes code. It comes along with a file that is copied from a chat.
pub(crate) const FENCE: &str = "```";

pub(crate) fn fenced(line: u32) -> Finding {
    let help = "remove the lines of backticks, and any text outside them";
    rules::SYNTAX.finding("this line is a Markdown code fence", help).on_line(line)
}
