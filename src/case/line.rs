//! Looks into a canonical line without parsing it.
//!
//! Keys and values here are slices of the line, still in JSON. Being canonical, two of them
//! are equal exactly when their values are. On other text the results mean nothing, but no
//! function panics.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::{Digest, Hasher, json, quoted};

/// The top-level `(key, value)` pairs.
pub fn members(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let (key, after_key) = split_value(rest.get(1..)?)?;
        let (value, after_value) = split_value(after_key.get(1..)?)?;
        rest = after_value;
        Some((key, value))
    })
}

/// The items of `json`, if it is a list.
pub fn items(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = if json.starts_with('[') { json } else { "" };
    std::iter::from_fn(move || {
        let (item, after) = split_value(rest.get(1..)?)?;
        rest = after;
        Some(item)
    })
}

/// The JSON of one top-level field.
pub fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let wanted = quoted(name);
    members(line).find(|(key, _)| *key == wanted).map(|(_, value)| value)
}

/// One top-level field, if it is a scalar.
pub fn text_field(line: &str, name: &str) -> Option<String> {
    json::parse(field(line, name)?, 1).ok()?.as_text().map(str::to_owned)
}

/// The digest of the canonical array of these fields' values. A missing field counts as null.
pub fn fields_digest(line: &str, names: &[String]) -> Digest {
    list_digest(names.iter().map(|name| field(line, name)))
}

/// The digest of the canonical array of `values`, with null for each that is missing.
pub(super) fn list_digest(
    values: impl Iterator<Item = Option<impl Deref<Target = str>>>,
) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update(b"[");
    for (n, value) in values.enumerate() {
        hasher.update(if n == 0 { b"" } else { b"," });
        hasher.update(value.as_deref().unwrap_or("null").as_bytes());
    }
    hasher.update(b"]");
    hasher.finish()
}

/// The digest of the line as it would be without these top-level fields.
pub fn digest_without(line: &str, names: &[&str]) -> Digest {
    let unwanted = Vec::from_iter(names.iter().map(|name| quoted(name)));
    let kept = members(line).filter(|(key, _)| !unwanted.iter().any(|name| name == key));
    let mut hasher = Hasher::default();
    hasher.update(b"{");
    for (n, (key, value)) in kept.enumerate() {
        for part in [if n == 0 { "" } else { "," }, key, ":", value] {
            hasher.update(part.as_bytes());
        }
    }
    hasher.update(b"}");
    hasher.finish()
}

/// The line with a field added or replaced. Its `name` is of lower-case letters and underscores,
/// which sort against any key as they do against its JSON.
pub fn with_field(line: &str, name: &str, json: &str) -> String {
    let key = quoted(name);
    let mut fields = Vec::from_iter(members(line).filter(|(other, _)| *other != key));
    let at = fields.iter().take_while(|(other, _)| *other < key.as_str()).count();
    fields.insert(at, (&key, json));
    let mut out = String::with_capacity(line.len() + key.len() + json.len() + 2);
    for (n, (key, value)) in fields.into_iter().enumerate() {
        out.extend([if n == 0 { "{" } else { "," }, key, ":", value]);
    }
    out + "}"
}

/// The names of the top-level fields in which two lines differ.
pub fn changed_fields(old: &str, new: &str) -> Vec<String> {
    let mut sides: BTreeMap<&str, [Option<&str>; 2]> = BTreeMap::new();
    for (side, line) in [old, new].into_iter().enumerate() {
        members(line).for_each(|(key, value)| sides.entry(key).or_default()[side] = Some(value));
    }
    let differing = sides.into_iter().filter(|(_, [old, new])| old != new);
    differing.filter_map(|(key, _)| serde_json::from_str(key).ok()).collect()
}

/// Splits `json` before the `:`, `,` or closing bracket that follows its first value.
fn split_value(json: &str) -> Option<(&str, &str)> {
    let bytes = json.as_bytes();
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match *bytes.get(at)? {
            b':' | b',' | b'}' | b']' if depth == 0 => return (at > 0).then(|| json.split_at(at)),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => loop {
                at += 1 + memchr::memchr(b'"', &bytes[at + 1..])?;
                let backslashes = bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\');
                if backslashes.count() % 2 == 0 {
                    break;
                }
            },
            _ => {}
        }
        at += 1;
    }
}
