//! Text that someone else wrote, with what a reader could not see made visible.
//!
//! The page's own marks are boxes, and no text can draw one.

use std::sync::LazyLock;

use maud::{Markup, Render, html};
use regex::Regex;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script, UnicodeScript};

use crate::text::escape::is_hidden;
use crate::text::{count, regex};

/// More combining marks than this on one letter could paint over other lines.
const STACKED: usize = 3;

/// A name or a sentence. Its writing direction ends where it does.
pub struct Text<'a>(pub &'a str);

/// Part of a field's value, whose element isolates the whole. Its line breaks stay.
pub struct Flow<'a>(pub &'a str);

/// A sentence of caselock's that quotes names between backticks.
pub struct Prose<'a>(pub &'a str);

#[derive(Debug, PartialEq)]
enum Span<'a> {
    Plain(&'a str),
    /// A character without a glyph, and how often it repeats.
    Hidden(char, usize),
    /// What a run of tag characters spells.
    Tags(String),
    /// A letter among those of another script.
    LookAlike(char),
}

impl Render for Text<'_> {
    fn render_to(&self, out: &mut String) {
        out.push_str("<bdi>");
        spans(self.0).iter().for_each(|span| span.render_to(out));
        out.push_str("</bdi>");
    }
}

impl Render for Flow<'_> {
    fn render_to(&self, out: &mut String) {
        for (n, line) in self.0.split('\n').enumerate() {
            out.push_str(if n > 0 { "<i class=\"lf\"></i>\n" } else { "" });
            spans(line).iter().for_each(|span| span.render_to(out));
        }
    }
}

impl Render for Prose<'_> {
    fn render(&self) -> Markup {
        if self.0.matches('`').count() % 2 == 1 {
            return Text(self.0).render();
        }
        html! {
            @for (n, part) in self.0.split('`').enumerate() {
                @if n % 2 == 1 { code { (Text(part)) } } @else { (Text(part)) }
            }
        }
    }
}

impl Render for Span<'_> {
    fn render_to(&self, out: &mut String) {
        let point = |c: char| format!("U+{:04X}", u32::from(c));
        let mark = match self {
            Self::Plain(text) => return text.render_to(out),
            Self::Hidden(c, times) => html! {
                i.mark title=[name(*c)] { (point(*c)) @if *times > 1 { " ×" (times) } }
            },
            Self::Tags(text) => html! {
                span.tags { i.mark { (count(text.len(), "hidden tag character")) } (text) }
            },
            Self::LookAlike(c) => html! {
                u { (c) } i.mark title={ (c.script().full_name()) " letter" } { (point(*c)) }
            },
        };
        mark.render_to(out);
    }
}

/// What a filter calls the marks that `text` gets.
pub fn oddities(text: &str) -> Vec<&'static str> {
    let label = |span| match span {
        Span::Plain(_) | Span::Hidden('\t' | '\n' | '\r', _) => None,
        Span::Hidden(..) | Span::Tags(_) => Some("hidden characters"),
        Span::LookAlike(_) => Some("look-alike letters"),
    };
    spans(text).into_iter().filter_map(label).collect()
}

fn spans(text: &str) -> Vec<Span<'_>> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return vec![Span::Plain(text)];
    }
    let mut look_alikes = look_alikes(text).into_iter().peekable();
    // `room` is the number of combining marks that the last letter may still take.
    let (mut spans, mut start, mut room) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        let span = if let '\u{E0020}'..='\u{E007E}' = c {
            Span::Tags(char::from(c as u8).into())
        } else if is_hidden(c) || (is_combining_mark(c) && room == 0) {
            Span::Hidden(c, 1)
        } else if look_alikes.next_if_eq(&at).is_some() {
            Span::LookAlike(c)
        } else {
            // `e` with an accent after it would pass for `é`.
            let fresh = if c.is_ascii() { 0 } else { STACKED };
            room = if is_combining_mark(c) { room - 1 } else { fresh };
            continue;
        };
        spans.extend((start < at).then(|| Span::Plain(&text[start..at])));
        (start, room) = (at + c.len_utf8(), 0);
        match (spans.last_mut(), span) {
            (Some(Span::Tags(so_far)), Span::Tags(more)) => so_far.push_str(&more),
            (Some(Span::Hidden(last, times)), Span::Hidden(..)) if *last == c => *times += 1,
            (_, span) => spans.push(span),
        }
    }
    spans.extend((start < text.len()).then(|| Span::Plain(&text[start..])));
    spans
}

/// In each word that mixes Latin with Cyrillic or Greek, the offsets of the rarer kind's letters.
fn look_alikes(text: &str) -> Vec<usize> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"[\p{Latin}\p{Cyrillic}\p{Greek}]+"));
    let mut offsets = Vec::new();
    for word in WORD.find_iter(text) {
        let letters = word.as_str().char_indices().filter(|(_, c)| c.is_alphabetic());
        let (latin, other): (Vec<_>, Vec<_>) = letters
            .filter(|(_, c)| !is_combining_mark(*c))
            .partition(|(_, c)| c.script() == Script::Latin);
        let rarer = if latin.len() < other.len() { latin } else { other };
        offsets.extend(rarer.into_iter().map(|(at, _)| word.start() + at));
    }
    offsets
}

fn name(c: char) -> Option<&'static str> {
    Some(match c {
        '\t' => "tab",
        '\n' => "line feed",
        '\r' => "carriage return",
        '\u{1B}' => "escape",
        '\u{A0}' => "no-break space",
        '\u{AD}' => "soft hyphen",
        '\u{200B}' => "zero-width space",
        '\u{200C}' => "zero-width non-joiner",
        '\u{200D}' => "zero-width joiner",
        '\u{2060}' => "word joiner",
        '\u{FEFF}' => "byte order mark",
        '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
            "changes the writing direction"
        }
        '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}' => "variation selector",
        _ if is_combining_mark(c) => "combining mark",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::Span::*;
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_spelled() {
        assert_eq!(spans("a\u{200B}\u{200B}b"), [Plain("a"), Hidden('\u{200B}', 2), Plain("b")]);
        assert_eq!(
            spans("\u{E0048}\u{E0069}\u{E007F}"),
            [Tags("Hi".into()), Hidden('\u{E007F}', 1)]
        );
        assert_eq!(spans("Ign\u{43E}re"), [Plain("Ign"), LookAlike('\u{43E}'), Plain("re")]);
        assert_eq!(spans("e\u{301}"), [Plain("e"), Hidden('\u{301}', 1)]);
        assert_eq!(
            spans(&format!("é{}", "\u{301}".repeat(50))),
            [Plain("é\u{301}\u{301}\u{301}"), Hidden('\u{301}', 47)]
        );
    }

    #[test]
    fn ordinary_writing_gets_no_mark() {
        for text in ["Привет, Bob", "Grüße", "नहीं, मैं हूँ", "مَرْحَبًا", "APIキーを表示"]
        {
            assert_eq!(spans(text), [Plain(text)]);
        }
    }
}
