//! Two texts compared by lines.

use crate::report::words::{Mark, changes, common_ends};

/// Unchanged lines on each side of a change.
const CONTEXT_LINES: usize = 3;
/// Of a longer line that took the place of another, what both have at their ends is cut...
const LONG_LINE: usize = 400;
/// ...to this many bytes.
const CONTEXT_BYTES: usize = 80;

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// The old and the new number of the line that follows, from 1.
    Place(usize, usize),
    /// Without its line feed.
    Text(Mark, String),
    /// The line before is the last, and has no line feed.
    Unended,
}

impl Line {
    /// As in a unified diff.
    pub fn unified(&self) -> String {
        match self {
            Self::Place(old, new) => format!("@@ -{old} +{new} @@"),
            Self::Text(Mark::Same, text) => format!(" {text}"),
            Self::Text(Mark::Removed, text) => format!("-{text}"),
            Self::Text(Mark::Added, text) => format!("+{text}"),
            Self::Unended => "\\ No line end".to_owned(),
        }
    }
}

/// The first `limit` lines of the difference, and how many more it has.
pub fn compare(old: &str, new: &str, limit: usize) -> (Vec<Line>, usize) {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let (mut lines, mut left_out) = (Vec::new(), 0);
    for hunk in changes(&old, &new).chunk_by(|a, b| b[0].start - a[0].end <= 2 * CONTEXT_LINES) {
        let above = hunk[0][0].start.min(CONTEXT_LINES);
        let (mut done, mut parts) = (hunk[0][0].start - above, Vec::new());
        if lines.len() < limit {
            lines.push(Line::Place(done + 1, hunk[0][1].start - above + 1));
        }
        for [removed, added] in hunk {
            let (was, now) = (&old[removed.clone()], &new[added.clone()]);
            parts.push((Mark::Same, &old[done..removed.start], &[][..]));
            parts.extend([(Mark::Removed, was, now), (Mark::Added, now, was)]);
            done = removed.end;
        }
        parts.push((Mark::Same, &old[done..old.len().min(done + CONTEXT_LINES)], &[]));
        for (mark, own, others) in parts {
            for (n, line) in own.iter().enumerate() {
                if lines.len() >= limit {
                    left_out += 1;
                    continue;
                }
                let text = line.strip_suffix('\n').unwrap_or(line);
                let partner = others.get(n).filter(|_| own.len() == others.len());
                lines.push(Line::Text(mark, around_change(text, partner.copied())));
                lines.extend((text == *line && mark != Mark::Same).then_some(Line::Unended));
            }
        }
    }
    (lines, left_out)
}

/// So a small edit shows in a file that is one long line.
fn around_change(text: &str, partner: Option<&str>) -> String {
    let Some(partner) = partner.filter(|_| text.len() > LONG_LINE) else { return text.to_owned() };
    let (head, tail) = common_ends(text, partner.strip_suffix('\n').unwrap_or(partner));
    let start = text.floor_char_boundary(head.saturating_sub(CONTEXT_BYTES));
    let end = text.ceil_char_boundary((text.len() - tail + CONTEXT_BYTES).min(text.len()));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    [dots(start > 0), &text[start..end], dots(end < text.len())].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unified(old: &str, new: &str, limit: usize) -> (String, usize) {
        let (lines, left_out) = compare(old, new, limit);
        (Vec::from_iter(lines.iter().map(Line::unified)).join("|"), left_out)
    }

    #[test]
    fn line_ends_show_and_what_is_left_out_is_counted() {
        assert_eq!(unified("a\nb\n", "a\nb", 9), ("@@ -1 +1 @@| a|-b|+b|\\ No line end".into(), 0));
        assert_eq!(unified("a\n", "a\r\n", 9).0, "@@ -1 +1 @@|-a|+a\r");
        assert_eq!(unified("", "a\nb\nc\n", 2), ("@@ -1 +1 @@|+a".into(), 2));
    }

    #[test]
    fn changes_share_a_hunk_if_their_contexts_meet() {
        let text = |letters: &str| String::from_iter(letters.chars().flat_map(|c| [c, '\n']));
        let shown = |new| unified(&text("abcdefghijklmnopq"), &text(new), 99).0.replace("| ", "");
        assert_eq!(shown("abcdEfghijkLmnopq"), "@@ -2 +2 @@bcd|-e|+Efghijk|-l|+Lmno");
        assert_eq!(shown("abcdfghijklMnopq"), "@@ -2 +2 @@bcd|-efgh|@@ -10 +9 @@jkl|-m|+Mnop");
    }

    #[test]
    fn a_long_line_is_cut_to_its_change() {
        let line = |middle| format!("{0}{middle}{0}\n", "é".repeat(5000));
        let ends = "é".repeat(CONTEXT_BYTES / 2);
        let due = format!("@@ -1 +1 @@|-…{ends}1{ends}…|+…{ends}2{ends}…");
        assert_eq!(unified(&line(1), &line(2), 9).0, due);
    }
}
