//! Folders that look like a case's and have no row, as when a `task.yaml` is misspelt.

use std::collections::HashSet;

use super::reach::case_folder;
use super::rows::Matched;
use super::{Source, SourcePattern, SourceReader, Usage};
use crate::Finding;
use crate::source::{Parts, Pattern};
use crate::suite::rules::FOLDER_WITHOUT_ROW;

impl SourceReader<'_> {
    /// Puts all that lies in a case's folder into the group of its file of rows.
    pub(super) fn mark_case_folders(&self, source: &Source, matched: &Matched, usage: &mut Usage) {
        for folder in source.paths.iter().filter_map(|path| case_folder(&path.pattern, self.fields))
        {
            for (&row_file, parts) in matched {
                let inside = self.listing.matching(&folder.with_parts(parts));
                inside.into_iter().for_each(|no| usage.put_in_group(no, row_file));
            }
        }
    }

    /// Marks what would belong to an excluded file of rows, which `path` matched with these `parts`.
    pub(super) fn mark_left_out(
        &self,
        source: &Source,
        path: &Pattern,
        parts: &Parts,
        usage: &mut Usage,
    ) {
        let others = source.patterns().map(|written| written.pattern.clone());
        for pattern in others.chain(case_folder(path, self.fields)) {
            if pattern.names().iter().any(|name| parts.contains_key(*name)) {
                let found = self.listing.matching(&pattern.with_parts(parts));
                found.into_iter().for_each(|no| usage.files[no].is_left_out = true);
            }
        }
    }

    /// One finding for each such folder.
    pub(super) fn orphans(&self, usage: &mut Usage) -> Vec<Finding> {
        let (mut findings, mut seen) = (Vec::new(), HashSet::new());
        for source in self.sources.iter().filter(|source| !source.paths.is_empty()) {
            let patterns = self.folder_patterns(source);
            for (no, file) in usage.files.iter().enumerate() {
                let path = self.listing.path(no);
                if file.group.is_some() || file.is_left_out || source.excludes(path) {
                    continue;
                }
                let fits =
                    |(written, pattern): &(_, Pattern)| Some((*written, pattern.parts(path)?));
                let Some((written, parts)) = patterns.iter().find_map(fits) else { continue };
                // Without a case that shares it, the file would be taken for such a folder's.
                usage.needed.extend(file.shared_by);
                let is_hidden = parts.values().any(|part| part.starts_with('.'));
                if !file.is_used && !is_hidden && seen.insert(parts.clone()) {
                    findings.push(without_row(source, written, &parts).in_file(path));
                }
            }
        }
        findings
    }

    /// The patterns for files in a folder that is named for a case, or for a file of rows.
    fn folder_patterns<'s>(&self, source: &'s Source) -> Vec<(&'s SourcePattern, Pattern)> {
        let parts = source.named_parts();
        let is_per_row = |written: &&SourcePattern| {
            let names = written.pattern.names();
            written.pattern.named_folder().is_some()
                && (self.fields.is_named_by(&names) || names.iter().all(|it| parts.contains(it)))
        };
        let of_files = source.files.iter().map(|(_, written)| written).filter(is_per_row);
        let of_paths = source.paths.iter();
        (of_paths.filter_map(|path| Some((path, case_folder(&path.pattern, self.fields)?))))
            .chain(of_files.map(|written| (written, written.pattern.clone())))
            .collect()
    }
}

fn without_row(source: &Source, written: &SourcePattern, parts: &Parts) -> Finding {
    let folder = written.pattern.named_folder().map(|all| all.with_parts(parts).to_string());
    let folder = folder.as_deref().unwrap_or_default().trim_end_matches("/**").to_owned();
    let rows = source.paths[0].pattern.with_parts(parts);
    FOLDER_WITHOUT_ROW.finding(
        format!("the folder `{folder}` has files, and `{rows}` has no row for it"),
        "add the row or correct its file's name, or list the folder under `exclude`",
    )
}
