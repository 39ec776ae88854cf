//! A row of a case file into a case, under a suite's field rules.

use std::collections::HashMap;
use std::sync::Arc;

use super::{CaseLine, FieldRules, Kind, Link};
use crate::case::{Case, CaseId, MAX_CASE_BYTES, Node, json, line, quoted};
use crate::source::{Header, case_too_large};
use crate::{Finding, Place, Result};

/// A case, with what stood in its row and is no part of its line.
#[derive(Debug, Clone)]
pub struct CaseRow {
    pub case: Case,
    pub links: Vec<Link>,
    pub unfinished: Vec<Finding>,
}

/// For IDs that `id_from` makes, the published IDs that stand in their place.
pub type KeptIds = HashMap<CaseId, CaseId>;

pub struct RowReader<'a> {
    fields: &'a FieldRules,
    kind: &'a dyn Kind,
    lint: bool,
    kept: KeptIds,
}

impl<'a> RowReader<'a> {
    pub fn new(fields: &'a FieldRules, kind: &'a dyn Kind) -> Self {
        Self { fields, kind, lint: true, kept: KeptIds::new() }
    }

    /// Gives corrected rows the IDs that they were published under.
    pub fn keeping(self, kept: KeptIds) -> Self {
        if self.fields.id_from.is_empty() { self } else { Self { kept, ..self } }
    }

    /// The ID of the case whose row has, or is given, `id`.
    pub fn kept_id<'i>(&'i self, id: &'i CaseId) -> &'i CaseId {
        self.kept.get(id).unwrap_or(id)
    }

    /// For released lines, which must stay valid however the lints grow.
    pub fn without_lints(self) -> Self {
        Self { lint: false, ..self }
    }

    pub fn header(&self) -> Header {
        self.kind.header(self.fields)
    }

    pub fn read(&self, mut row: Node, file: &Arc<str>) -> Result<CaseRow> {
        let place = Place { file: file.clone(), line: row.line };
        let supersedes = row.remove("supersedes");
        let CaseLine { mut id, mut line, unfinished } =
            self.kind.read_row(row, self.fields, self.lint)?;
        if let Some(kept) = self.kept.get(&id) {
            line = line::with_field(&line, &self.fields.id, &quoted(kept.as_str()));
            id = kept.clone();
        }
        let unfinished = unfinished.into_iter().map(|it| it.in_file(file.clone())).collect();
        if line.len() > MAX_CASE_BYTES {
            return Err(case_too_large(place.line).into());
        }
        let links = supersedes.map_or(Ok(Vec::new()), |olds| links(&id, &olds, file))?;
        // A copy, since shrinking in place would keep the buffer's spare room.
        Ok(CaseRow { case: Case { id, line: line.as_str().into(), place }, links, unfinished })
    }
}

/// A `supersedes` value: one ID, a list, or a cell that holds a JSON list.
fn links(new: &CaseId, olds: &Node, file: &Arc<str>) -> Result<Vec<Link>, Finding> {
    let cell = olds.as_text().filter(|text| text.starts_with('['));
    let list = cell.and_then(|text| json::parse(text, olds.line).ok());
    Link::each(new, list.as_ref().unwrap_or(olds), file)
}
