//! JSON files, streamed: neither reader holds more than a few blocks of the file.

use rayon::prelude::*;

use super::advice::OTHER_LAYOUT;
use super::sink::{Gathering, Sink};
use super::text::{Blocks, count_lines, utf8};
use crate::case::json::{Parser, parse};
use crate::case::rules::{LIMIT, SYNTAX};
use crate::case::{MAX_CASE_BYTES, Node};
use crate::{Finding, Result};

pub(crate) fn case_too_large(line: u32) -> Finding {
    let cause = format!("the case is larger than {} MB", MAX_CASE_BYTES / 1_000_000);
    LIMIT
        .finding(cause, "keep large attachments outside the suite, and name them by digest")
        .on_line(line)
}

/// Reads JSONL: one case a line. Blocks of whole lines go to all cores.
pub(super) fn read_lines(mut input: Blocks, gathering: &Gathering) -> Result<()> {
    let (mut rest, mut line, mut more) = (Vec::new(), 1, true);
    let mut failure = Ok(());
    let blocks = std::iter::from_fn(|| {
        let mut block = std::mem::take(&mut rest);
        while more {
            let start = block.len();
            block.reserve(Blocks::SIZE);
            let filled = match start > MAX_CASE_BYTES {
                true => Err(case_too_large(line).into()),
                false => input.fill(&mut block, Blocks::SIZE),
            };
            more = matches!(filled, Ok(true));
            match (filled, memchr::memrchr(b'\n', &block[start..])) {
                (Err(error), _) => failure = Err(error),
                (Ok(true), None) => {}
                (Ok(true), Some(end)) => {
                    rest = block.split_off(start + end + 1);
                    let next = line + count_lines(&block);
                    return Some((std::mem::replace(&mut line, next), block));
                }
                (Ok(false), _) => return Some((line, block)),
            }
        }
        None
    });
    let read =
        blocks.par_bridge().try_for_each(|(first, block)| read_block(&block, first, gathering));
    read.inspect_err(|error| {
        gathering.forget_items();
        // Each line of a pretty-printed file is wrong, and all for one reason.
        if error.findings().iter().any(|finding| finding.help == OTHER_LAYOUT) {
            gathering.forget_from(0);
        }
    })?;
    failure
}

fn read_block(block: &[u8], first: u32, gathering: &Gathering) -> Result<()> {
    let (ends, mut start) = (memchr::memchr_iter(b'\n', block).chain([block.len()]), 0);
    let rows = (first..).zip(ends).filter_map(|(line, end)| {
        let bytes = &block[std::mem::replace(&mut start, end + 1)..end];
        (!bytes.trim_ascii().is_empty()).then(|| parse_line(utf8(bytes, line)?, line))
    });
    let mut rows = rows.peekable();
    match rows.peek() {
        Some(Err(finding)) if first == 1 && finding.help == OTHER_LAYOUT => {
            return Err(finding.clone().into());
        }
        _ => gathering.add(first, &mut rows),
    }
    gathering.go_on()
}

fn parse_line(text: &str, line: u32) -> Result<Node, Finding> {
    parse(text, line).map_err(|mut finding| {
        let text = text.trim();
        if finding.rule == SYNTAX.id && (matches!(text, "[" | "{") || text.contains('\r')) {
            finding.help = OTHER_LAYOUT.to_owned();
        }
        finding
    })
}

/// Where a `.json` reader stands, between two cases.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    ArrayStart,
    ArrayRest,
}

enum Step {
    Case(Node),
    Bracket,
    End,
}

/// Reads a `.json` file: a stream of values, each a case or an array of cases.
pub(super) fn read_stream(mut input: Blocks, sink: &mut Sink) -> Result<()> {
    /// An error this near to the end of a block may only be a token cut in two.
    const LONGEST_TOKEN: usize = "\\ud83d\\ude00".len();

    let (mut buffer, mut line, mut state) = (Vec::new(), 1, State::Outside);
    loop {
        // Doubling keeps the time linear when one case spans many blocks.
        let size = buffer.len().min(MAX_CASE_BYTES - buffer.len()).max(Blocks::SIZE);
        let more = input.fill(&mut buffer, size)?;
        // A block may end inside a character, whose first byte is then among the last four.
        let last_start = buffer.iter().rev().take(4).position(|byte| byte & 0xC0 != 0x80);
        let cut = if more { last_start.map_or(0, |back| back + 1) } else { 0 };
        let text = utf8(&buffer[..buffer.len() - cut], line)?;

        let mut parser = Parser::new(text, line);
        let done = loop {
            parser.peek();
            let before = parser.position();
            match step(&mut parser, &mut state) {
                Ok(Step::Case(row)) => sink.add(row)?,
                Ok(Step::Bracket) => {}
                Ok(Step::End) => break before,
                Err(_) if more && parser.position().0 + LONGEST_TOKEN >= text.len() => {
                    break before;
                }
                Err(finding) => return Err(finding.into()),
            }
        };
        if !more {
            return Ok(());
        }
        buffer.drain(..done.0);
        line = done.1;
        if buffer.len() > MAX_CASE_BYTES {
            return Err(case_too_large(line).into());
        }
    }
}

/// Reads one case or bracket. After an error, `state` is as it was.
fn step(parser: &mut Parser, state: &mut State) -> Result<Step, Finding> {
    let (step, next) = match *state {
        State::Outside if parser.peek().is_none() => (Step::End, State::Outside),
        State::Outside if parser.eat(b'[') => (Step::Bracket, State::ArrayStart),
        State::Outside => (Step::Case(parser.value()?), State::Outside),
        _ if parser.eat(b']') => (Step::Bracket, State::Outside),
        State::ArrayRest if !parser.eat(b',') => return Err(parser.expected("`,` or `]`")),
        _ => (Step::Case(parser.value()?), State::ArrayRest),
    };
    *state = next;
    Ok(step)
}
