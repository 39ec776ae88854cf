//! Changes a case in its file, and keeps its comments.

use super::case_yaml;
use crate::Result;
use crate::case::{Case, Member, Node};
use crate::finding::unless_broken;
use crate::injection::rules::NOT_EDITABLE;
use crate::injection::schema::{self, DEFAULT_FAMILY, InjectionCase, Taxonomy};
use crate::source::{self, FileFormat, Files, yaml};
use crate::suite::edit::{Editor, margin, with_plain_lines};

/// The text of the file that `case` stands in, which must be YAML and hold nothing else.
pub fn own_file(files: &dyn Files, case: &Case) -> Result<String> {
    let path = &*case.place.file;
    let is_yaml =
        FileFormat::of(path) == Some(FileFormat::Yaml) && !path.to_lowercase().ends_with(".gz");
    let input = files.open(path)?.filter(|_| is_yaml);
    let text = input.map(|input| source::read_text(path, input)).transpose()?;
    let own = text.filter(|text| yaml::parse(text).is_ok_and(|file| file.as_map().is_some()));
    own.ok_or_else(|| {
        let cause = format!("the case `{}` has no YAML file of its own", case.id);
        let help = "make this change by hand, or move the case into a file of its own";
        NOT_EDITABLE.finding(cause, help).at(&case.place).into()
    })
}

/// Whether `case` has a file of its own, with a comment in it.
pub fn has_comment(files: &dyn Files, case: &Case) -> Result<bool> {
    // To YAML, a CR alone ends a line too.
    let text = unless_broken(own_file(files, case))?.unwrap_or_default().replace('\r', "\n");
    let editor = Editor::new(&text);
    Ok((0..editor.lines.len()).any(|n| editor.comment(n).is_some()))
}

/// The file of `case`, changed so that it reads as `after`. Only fields that differ are touched.
///
/// With another default surface, those that were ported from the old one become drafts.
pub fn rewritten(
    files: &dyn Files,
    case: &Case,
    after: &InjectionCase,
    taxonomy: &Taxonomy,
) -> Result<String> {
    let text = own_file(files, case)?;
    let before = InjectionCase::from_line(&case.line)?;
    let reads_right = |edited: &String| {
        let read = yaml::parse(edited).ok().and_then(|file| schema::read(&file, taxonomy).ok());
        read.is_some_and(|parsed| parsed.case == *after)
    };
    let edited = with_plain_lines(&text, |text| edit(text, &before, after).filter(reads_right));
    edited.ok_or_else(|| {
        let cause = format!("the case `{}` is laid out in a way that cannot be edited", case.id);
        let help = "start each of its fields on a line of its own, then try again";
        NOT_EDITABLE.finding(cause, help).at(&case.place).into()
    })
}

fn edit(mut text: String, before: &InjectionCase, after: &InjectionCase) -> Option<String> {
    for (old, new) in case_yaml::entries(before).into_iter().zip(case_yaml::entries(after)) {
        if old.text == new.text {
            continue;
        }
        // Within `setup` and `surface` too, what did not change stays as it was typed.
        let is_new = |entry: &&case_yaml::Entry| {
            !old.inner.iter().any(|was| was.key == entry.key && was.text == entry.text)
        };
        let changed: Vec<_> = new.inner.iter().filter(is_new).collect();
        let file = yaml::parse(&text).ok()?;
        let stands_alone = |key: &str| {
            member(&file, &[&new.key, key]).is_some_and(|inner| starts_line(&text, inner))
        };
        if !changed.is_empty() && changed.iter().all(|entry| stands_alone(&entry.key)) {
            for entry in changed {
                text = replace(&text, &[&new.key, &entry.key], &entry.text)?;
            }
        } else {
            text = replace(&text, &[&new.key], &new.text)?;
        }
    }
    let default = |case: &InjectionCase| case.surface_for(DEFAULT_FAMILY).cloned();
    let is_reworded = default(before) != default(after);
    for ported in after.surface.iter().filter(|it| is_reworded && it.family != DEFAULT_FAMILY) {
        let draft = case_yaml::draft(&ported.family, &ported.turns);
        text = replace(&text, &["surface", &ported.family], &draft)?;
    }
    Some(text)
}

fn member<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Member> {
    let (key, rest) = path.split_first()?;
    let found = node.as_map()?.iter().find(|member| member.key.eq_ignore_ascii_case(key))?;
    if rest.is_empty() { Some(found) } else { member(&found.node, rest) }
}

fn starts_line(text: &str, member: &Member) -> bool {
    let line = text.lines().nth(member.line as usize - 1).unwrap_or_default();
    line.trim_start_matches([' ', '"', '\'']).starts_with(member.key.as_str())
}

/// Puts `entry` in place of the member at `path`, or else at the end.
fn replace(text: &str, path: &[&str], entry: &str) -> Option<String> {
    let editor = Editor::new(text);
    let lines = editor.lines_of(member(&yaml::parse(text).ok()?, path));
    let column = editor.lines.get(lines.start).map_or(0, |line| margin(line));
    editor.apply([&editor.replace(lines, column, entry)])
}
