//! A shortened release against its index: nothing is gone but what a redaction names.

use crate::Result;
use crate::case::Digest;
use crate::change::{Record, State};
use crate::release::case_files::unused;
use crate::release::read::CASES;
use crate::release::rules::REDACTION_INVALID;
use crate::release::{Release, shards};
use crate::source::Files;

impl Release<'_> {
    fn wrongly_redacted(&self, name: &str, fault: &str) -> Result<()> {
        let cause = format!("the redaction of {} {fault}", self.version());
        let help =
            "drop it with `caselock undo`; if it is published, do not trust its signers' keys";
        Err(REDACTION_INVALID.finding(cause, help).in_file(self.path(name)).into())
    }

    /// If it is shortened: its lines are those of the index, in order, less the redacted ones.
    pub(in crate::release) fn verify_remaining_lines(&self) -> Result<()> {
        let removed = &self.entry.removed().lines;
        if removed.is_empty() {
            return Ok(());
        }
        // Each file is held to its own share of the index, so that it can be made whole again.
        let (index, mut named) = (self.index_over(None)?, 0);
        let held = Vec::from_iter(index.0.iter().filter(|record| record.state == State::Held));
        let cut = shards::cut(self.entry.manifest().format, CASES, &held, |it| {
            (it.id.as_str(), it.bytes as usize)
        });
        if cut.iter().map(|(name, _)| name).ne(self.shards(CASES)) {
            return Err(self.index_mismatch());
        }
        for (name, range) in &cut {
            let (gone, due): (Vec<&Record>, _) =
                held[range.clone()].iter().partition(|it| removed.contains_key(&it.id));
            let is_as_named = |record: &&&Record| {
                let line = &removed[&record.id];
                (record.digest, record.contents.last(), name)
                    == (line.digest, Some(&line.content), &line.file)
            };
            named += gone.iter().filter(is_as_named).count();
            let bytes = self.file(name)?;
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            let found = lines.map(|line| line.strip_suffix(b"\n").map(Digest::of));
            if found.ne(due.iter().map(|record| Some(record.digest))) {
                let fault = "does more than take out the lines that it names";
                return self.wrongly_redacted(name, fault);
            }
        }
        if named != removed.len() {
            return self
                .wrongly_redacted("", "names a line that it never had, or not in that file");
        }
        Ok(())
    }

    /// If it is shortened: it has lost just the files that no remaining case lists, beside some
    /// files of rows.
    pub(in crate::release) fn verify_remaining_files(&self) -> Result<()> {
        let removed = &self.entry.removed().tree;
        if self.redacted() == 0 || (removed.is_empty() && !crate::release::has_tree(self.info)) {
            return Ok(());
        }
        let files = self.signed_case_files()?;
        let unused = unused(&files, &self.paths_of(&files, &self.cases()?)?);
        let is_fit = |path: &&String| unused.contains(*path) || files.row_files.contains_key(*path);
        let fault = if let Some(path) = removed.iter().find(|path| !is_fit(path)) {
            format!("takes out `{path}`, which is not the redacted cases' alone")
        } else if let Some(path) = unused.difference(removed).next() {
            format!("leaves `{path}`, which only redacted cases use")
        } else {
            return Ok(());
        };
        self.wrongly_redacted("", &fault)
    }

    /// Of its files of rows whose bytes `store` has, those with a redacted row are out, and no others.
    pub fn verify_row_files_in(&self, store: &dyn Files) -> Result<()> {
        let removed = self.entry.removed();
        if removed.is_nothing() {
            return Ok(());
        }
        let (files, ids) = (self.signed_case_files()?, removed.lines.keys().cloned().collect());
        for (path, holds) in self.row_files_holding(&files, &ids, &[store])? {
            let fault = match (holds, removed.tree.contains(&path)) {
                (Some(true), false) => format!("leaves `{path}`, which holds a redacted row"),
                (Some(false), true) => format!("takes out `{path}`, which holds no redacted row"),
                _ => continue,
            };
            return self.wrongly_redacted("", &fault);
        }
        Ok(())
    }
}
