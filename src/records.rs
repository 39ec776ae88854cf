//! The kind `records`: any rows, with their fields left as they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::case::{Case, Node, dotted};
use crate::source::{Comment, Files, Header, INDEX_FIELD};
use crate::suite::case_files::{ID_FIELD, OWN_FILES_FIELD, SHARED_FILES_FIELD};
use crate::suite::fields::{json_at, missing};
use crate::suite::rules::IDENTITY_MISSING;
use crate::suite::{
    AnyKind, Base, CaseLine, ConfigFile, Fault, FieldRules, Kind, KindDiff, KindType,
    ReleaseSettings, Severity, Suite,
};
use crate::text::escape::{code, code_list};
use crate::text::{Notes, put};
use crate::{Finding, Result, sorted_unique};

pub const RECORDS: KindType = KindType {
    name: "records",
    about: "Any rows, with their fields left as they are",
    noun: "a suite of records",
    keys: &[],
    working_files: &[],
    required_files: &[],
    field_rules,
    open: |_| Ok(Arc::new(Records)),
    open_release: |_, _| Ok(Arc::new(Records)),
    compare: |_, _| KindDiff::default(),
    scaffold: |_| Vec::new(),
};

#[derive(Debug)]
struct Records;

/// The stored format has these keys in every `suite.json`, though records use none.
#[derive(Default, Serialize)]
struct Unused {
    judge: (),
    exceptions: BTreeMap<String, ()>,
    require_live: bool,
}

impl Kind for Records {
    fn header(&self, fields: &FieldRules) -> Header {
        let lists = [fields.id_fields(), &fields.identity, &fields.grading, &fields.annotations];
        let keeps_index = lists.into_iter().flatten().any(|name| name == INDEX_FIELD);
        let first_part = fields.id_fields().first().filter(|name| **name != fields.id);
        Header { keeps_index, ..Header::exact(first_part.into_iter().chain([&fields.id])) }
    }

    fn read_row(&self, mut row: Node, fields: &FieldRules, _lint: bool) -> Result<CaseLine> {
        require_identity_field(&row, fields)?;
        let id = fields.give_id(&mut row)?;
        let line =
            if fields.from_sources { row.to_json_with_choices_in_order() } else { row.to_json() }?;
        Ok(CaseLine { id, line, unfinished: Vec::new() })
    }

    /// Only a warning, since their harness's parser ends the text at the same place.
    fn cut_text(&self, comment: &Comment) -> Option<Severity> {
        (comment.looks_like_text() || comment.follows_prose()).then_some(Severity::Warning)
    }

    fn admit(&self, case: &Case, fields: &FieldRules) -> Result<(), Finding> {
        fields.require_identity(case)
    }

    fn allows_amendments(&self) -> bool {
        true
    }

    fn warnings(&self, suite: &Suite, files: &dyn Files) -> Vec<Finding> {
        suite.record_warnings(files)
    }

    fn without_results(&self) -> AnyKind {
        Arc::new(Self)
    }

    fn release_files(&self, settings: &ReleaseSettings) -> Vec<(String, Vec<u8>)> {
        vec![settings.file(&Unused::default())]
    }

    /// What later releases promise of a record, which a list of bare IDs would not tell.
    fn write_notes(&self, notes: &mut Notes, suite: &Suite, base: Option<&Base>) {
        let rules = &suite.config.settings.fields;
        if base.is_some_and(|base| base.fields == rules) {
            return;
        }
        put!(notes.out, "\n## Fields\n\n- ID: {}", code(&rules.id));
        for (label, names) in [
            ("The ID is joined from", &rules.id_parts),
            ("The ID is made from", &rules.id_from),
            ("Never changed under one ID", &rules.identity),
            ("Only grading reads", &rules.grading),
            ("No score depends on", &rules.annotations),
        ] {
            if !names.is_empty() {
                put!(notes.out, "- {label}: {}", code_list(names));
            }
        }
    }
}

fn field_rules(file: &ConfigFile) -> Result<FieldRules, Fault> {
    let (id, id_parts) = match (&file.id[..], file.id_from.is_empty(), &file.identity) {
        ([id], true, Some(_)) => (id.clone(), Vec::new()),
        ([_, _, ..], true, Some(_)) | ([], false, _) => (ID_FIELD.to_owned(), file.id.clone()),
        ([_, ..], true, None) => {
            let help = "list the fields that make a case what it is under `identity`, or write `identity: []`";
            return Err(("id", "`id` needs `identity`".to_owned(), help));
        }
        _ => {
            let cause = "a suite of records needs one of `id` and `id_from`";
            let help =
                "name the ID's field with `id`, or the fields to make one from with `id_from`";
            return Err(("kind", cause.to_owned(), help));
        }
    };
    let sorted = |names: &[String]| sorted_unique(names.to_vec());
    let identity = sorted(file.identity.as_deref().unwrap_or_default());
    let is_key = |name: &&String| {
        **name == id || [&identity, &file.id_from, &id_parts].iter().any(|list| list.contains(name))
    };
    if is_key(&&"supersedes".to_owned()) {
        let cause = "`supersedes` is no part of a case, so it cannot say which one a row is";
        return Err(("kind", cause.to_owned(), "name another field"));
    }
    if let Some(name) = file.annotations.iter().find(is_key) {
        let cause = format!("`{name}` says which case a row is, so it cannot be a mere annotation");
        return Err(("annotations", cause, "remove it from the annotations"));
    }
    for key in [&identity, &file.id_from, &file.id].into_iter().flatten() {
        if let Some(name) = file.annotations.iter().find(|name| dotted::is_within(key, name)) {
            let cause = format!(
                "`{name}` holds `{key}`, which says which case a row is, so it cannot be a mere annotation"
            );
            let help = "name only its other fields, by their dotted paths";
            return Err(("annotations", cause, help));
        }
    }
    if id_parts.contains(&id) {
        let cause = format!("`{id}` gets the joined ID, so it cannot be a part of it");
        return Err(("id", cause, "rename that field, or make it the ID alone"));
    }
    if let Some(name) = file.grading.iter().find(|name| file.annotations.contains(name)) {
        let cause = format!("`{name}` stands under both `grading` and `annotations`");
        return Err(("grading", cause, "if a score depends on it, keep it under `grading` alone"));
    }
    let lists = [
        ("id", &file.id),
        ("id_from", &file.id_from),
        ("identity", &identity),
        ("grading", &file.grading),
        ("annotations", &file.annotations),
    ];
    for (key, names) in lists.into_iter().filter(|_| file.has_sources) {
        let is_of_files = |name: &&String| {
            dotted::is_within(name, SHARED_FILES_FIELD)
                || (dotted::is_within(name, OWN_FILES_FIELD) && key != "identity")
        };
        if let Some(name) = names.iter().find(is_of_files) {
            let cause = format!("`{key}` cannot name `{name}`, which holds the digests of files");
            return Err((key, cause, "remove it: a source's three file keys say what a file is"));
        }
    }
    Ok(FieldRules {
        kind: RECORDS,
        id,
        id_parts,
        id_from: file.id_from.clone(),
        identity,
        grading: sorted(&file.grading),
        annotations: sorted(&file.annotations),
        from_sources: file.has_sources,
    })
}

/// Refuses a row with none of the identity fields. A case's files come later than its row.
fn require_identity_field(row: &Node, rules: &FieldRules) -> Result<(), Finding> {
    for path in &rules.identity {
        let is_of_files = rules.from_sources && dotted::is_within(path, OWN_FILES_FIELD);
        if row.get(path).is_some() || is_of_files || json_at(row, path)?.is_some() {
            return Ok(());
        }
    }
    let lacking = |path: &String| missing(IDENTITY_MISSING, row, path, "for its identity");
    rules.identity.first().map(lacking).map_or(Ok(()), Err)
}
