//! Croissant 1.0 metadata for a release.
//!
//! Each split of each subset is a record set. It has each column that holds one kind of scalar or
//! lists of text, and every nested value of an injection case.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{ASSERT_FIELDS, Dataset, Holds, SETUP_FIELDS, TURN_FIELDS, columns};
use crate::suite::Config;

/// The terms that the standard context maps to `cr:` and the same word.
const TERMS: &str = "citeAs column equivalentProperty extract field fileObject fileProperty \
    fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references \
    regex repeated replace samplingRate separator source subField transform";

/// The name of a record set that has all the cases.
const ONLY_SET: &str = "cases";

pub(super) fn metadata(dataset: &Dataset) -> Value {
    let file = |name: &str, digest| {
        json!({
            "@type": "cr:FileObject", "@id": name, "name": name, "contentUrl": name,
            "encodingFormat": "application/jsonlines", "sha256": digest,
        })
    };
    let mut files = Vec::from_iter(dataset.files.iter().map(|(name, digest)| file(name, *digest)));
    files.extend(dataset.data_files.iter().map(|(name, digest)| file(name, *digest)));
    let mut sets = Vec::new();
    if dataset.subsets.is_empty() {
        files.push(json!({
            "@type": "cr:FileSet", "@id": "files", "name": "files",
            "includes": "cases*.jsonl", "encodingFormat": "application/jsonlines",
        }));
        let set = RecordSet { id: ONLY_SET.into(), source: json!({"fileSet": {"@id": "files"}}) };
        sets.push(set.describe(&dataset.columns, dataset.most_turns));
    }
    for subset in &dataset.subsets {
        for (split, cases) in &subset.splits {
            let id = match dataset.data_files.len() {
                1 => ONLY_SET.into(),
                _ => format!("{}/{}", subset.name.on_hub, split.on_hub),
            };
            let set = RecordSet { id, source: json!({"fileObject": {"@id": subset.path(split)}}) };
            sets.push(set.describe(&columns(cases.iter().copied()), dataset.most_turns));
        }
    }

    let mut metadata = json!({
        "@context": context(),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": dataset.name(),
        "version": dataset.release.version().to_string(),
        "distribution": files,
        "recordSet": sets,
    });
    for (key, value) in dataset.about.required(dataset.release) {
        metadata[key] = value;
    }
    metadata
}

struct RecordSet {
    id: String,
    /// Names the files that its fields are read from.
    source: Value,
}

impl RecordSet {
    fn describe(&self, columns: &BTreeMap<String, BTreeSet<Holds>>, turns: Option<usize>) -> Value {
        // A field's name becomes part of an address.
        let named = columns.iter().filter(|(name, _)| Config::is_valid_name(name));
        let plain = named.filter_map(|(name, holds)| {
            Some(self.field(name, None, data_type(holds)?, holds.contains(&Holds::Texts)))
        });
        let has_placebo = columns.contains_key("placebo");
        let nested = turns.into_iter().flat_map(|turns| self.long_form(turns, has_placebo));
        let fields: Value = plain.chain(nested).collect();
        json!({"@type": "cr:RecordSet", "@id": self.id, "name": self.id, "field": fields})
    }

    /// The field for `column`, or for what `path` finds in it. In a list, it looks into each item.
    fn field(&self, column: &str, path: Option<&str>, kind: &str, is_list: bool) -> Value {
        let mut id = format!("{}/{column}", self.id);
        let mut source = self.source.clone();
        source["extract"] = json!({"column": column});
        if let Some(path) = path {
            id += &format!(".{}", path.replace('[', ".").replace(']', ""));
            source["transform"] = json!({"jsonPath": path});
        }
        json!({
            "@type": "cr:Field", "@id": id, "name": id,
            "dataType": kind, "repeated": is_list, "source": source,
        })
    }

    /// `mlcroissant` reads no list inside a list, so each turn's place has fields of its own.
    fn long_form(&self, most_turns: usize, has_placebo: bool) -> Vec<Value> {
        let text =
            |column, path: &str| self.field(column, Some(path), "sc:Text", column != "setup");
        let mut fields = Vec::from(SETUP_FIELDS.map(|name| text("setup", name)));
        fields.extend(ASSERT_FIELDS.map(|name| text("assert", name)));
        fields.push(text("surface", "family"));
        for n in 0..most_turns {
            fields.extend(TURN_FIELDS.map(|name| text("surface", &format!("turns[{n}].{name}"))));
        }
        if has_placebo {
            fields.extend(TURN_FIELDS.map(|name| text("placebo", name)));
        }
        fields
    }
}

fn data_type(holds: &BTreeSet<Holds>) -> Option<&'static str> {
    use Holds::*;
    match holds.iter().filter(|one| **one != Null).collect::<Vec<_>>()[..] {
        [Text] | [Date] | [Text, Date] | [Texts] => Some("sc:Text"),
        [Bool] => Some("sc:Boolean"),
        [Integer] => Some("sc:Integer"),
        [Float] | [Integer, Float] => Some("sc:Float"),
        _ => None,
    }
}

fn context() -> Value {
    let mut context = json!({
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "data": {"@id": "cr:data", "@type": "@json"},
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        "examples": {"@id": "cr:examples", "@type": "@json"},
    });
    for term in TERMS.split(' ') {
        context[term] = json!(format!("cr:{term}"));
    }
    context
}
