//! A diff as Markdown, for a pull request.

use super::{Body, CaseText, Comparison, FileText, Line, SHOWN, SharedText, verdict};
use crate::Result;
use crate::case::CaseId;
use crate::change::Action;
use crate::change::summary::counts;
use crate::injection::evidence::summary::{self, NAMED};
use crate::report::words::{Edit, Mark};
use crate::text::escape::{self, code, code_list, markdown};
use crate::text::{count, first_of, number, put};

impl Comparison<'_> {
    /// At most `max_bytes` long, as a forge wants a comment.
    pub fn markdown(&self, all: bool, rest: &str, max_bytes: usize) -> Result<String> {
        let (mut out, shown) = (String::new(), self.readable(all)?);
        let mut is_cut = shown.is_cut;
        let footer = format!("\nSome of this is cut. {} prints it all.\n", code(rest));
        put!(out, "## {} → {}\n", markdown(&self.old.label), markdown(&self.new.label));
        put!(out, "{}. {}", counts(self.diff), verdict(self.diff));
        let changes = self.evidence();
        if !changes.is_empty() {
            // It comes first, since reviewers must see it, and leaves half of the room to the cases.
            let lines = summary::markdown(&changes, if all { usize::MAX } else { NAMED });
            put!(out, "\n### Evidence\n");
            for line in lines.split_inclusive('\n') {
                if out.len() + line.len() > max_bytes / 2 {
                    is_cut = true;
                    break;
                }
                out += line;
            }
        }
        let shared = shown.shared.iter().map(shared_block).collect();
        let mut sections = vec![("Shared", shown.shared_total, shared)];
        for section in &shown.sections {
            let blocks = Vec::from_iter(section.cases.iter().map(case_block));
            sections.push((section.title, section.total, blocks));
        }
        let named = |(action, ids): &(Action, Vec<&CaseId>)| {
            let ids = ids.iter().map(|id| code(id.as_str()));
            let ids = first_of(ids, if all { usize::MAX } else { SHOWN });
            block(&format!("To {action}: {ids}"), &[])
        };
        let alone = Vec::from_iter(shown.shared_alone.iter().map(named));
        sections.push(("Changed only in what is shared", alone.len(), alone));
        sections.retain(|(_, total, _)| *total > 0);
        for (n, (title, total, blocks)) in sections.iter().enumerate() {
            // Each section gets its share of the room that is left, less that for its own two lines.
            let room = max_bytes.saturating_sub(out.len() + footer.len()) / (sections.len() - n);
            let end = (out.len() + room).saturating_sub(32);
            put!(out, "\n### {title}");
            let mut shown = 0;
            for block in blocks {
                if out.len() + block.len() <= end {
                    out += block;
                    shown += 1;
                }
            }
            if shown < *total {
                put!(out, "\nAnd {} more.", number(total - shown));
                is_cut = true;
            }
        }
        Ok(if is_cut { out + &footer } else { out })
    }
}

/// `heading` is escaped, and `lines` are not yet.
fn block(heading: &str, lines: &[String]) -> String {
    match lines {
        [] => format!("\n{heading}\n"),
        _ => format!("\n{heading}\n\n{}", escape::fenced("diff", lines)),
    }
}

fn shared_block(shared: &SharedText) -> String {
    let heading = format!("{}, for {}", code(shared.name()), count(shared.cases, "case"));
    let Some(file) = &shared.file else {
        let heading = format!("{heading}, such as {}", code(shared.first_case.as_str()));
        return block(&heading, &edit_lines(&shared.edits));
    };
    let lines = [vec![format!("# {}", file.caption())], file_lines(file)].concat();
    block(&format!("{heading}: {}", file.change.action), &lines)
}

fn case_block(case: &CaseText) -> String {
    let mut heading = code(case.id.as_str());
    if !case.supersedes.is_empty() {
        heading += &format!(" supersedes {}", code_list(&case.supersedes));
    }
    heading.extend(case.reason.as_ref().map(|reason| format!(": {}", markdown(reason))));
    heading.extend(case.action.map(|action| format!(": {action}")));
    heading.extend(case.amended.iter().map(|reason| format!("\n\nAmended: {}", markdown(reason))));
    let mut lines = edit_lines(&case.edits);
    for file in &case.files {
        lines.push(format!("# {}: {}", file.change.path, file.caption()));
        lines.extend(file_lines(file));
    }
    lines.extend(case.remarks.iter().map(|remark| format!("# {remark}")));
    block(&heading, &lines)
}

fn file_lines(file: &FileText) -> Vec<String> {
    let Body::Lines { lines, left_out } = &file.body else { return Vec::new() };
    let more = (*left_out > 0).then(|| format!("# And {}", count(*left_out, "more line")));
    lines.iter().map(Line::unified).chain(more).collect()
}

fn edit_lines(edits: &[Edit]) -> Vec<String> {
    let mut lines = Vec::new();
    for edit in edits {
        for (side, sign, open, close) in
            [(Mark::Removed, '-', "[-", "-]"), (Mark::Added, '+', "{+", "+}")]
        {
            let pieces =
                edit.pieces.iter().filter(|(mark, _)| *mark == side || *mark == Mark::Same);
            let is_part = edit.pieces.iter().any(|(mark, _)| *mark == Mark::Same);
            let piece = |(mark, text): &(Mark, String)| {
                if *mark == side && is_part { format!("{open}{text}{close}") } else { text.clone() }
            };
            let text: Vec<_> = pieces.map(piece).collect();
            lines.extend(
                (!text.is_empty()).then(|| format!("{sign} {}: {}", edit.path, text.concat())),
            );
        }
    }
    lines
}
