//! The files that cases rest on, and how a case's line names them.
//!
//! A line has up to two fields for them, [`OWN_FILES_FIELD`] and [`SHARED_FILES_FIELD`]. Each is
//! `{"annotation": D, "grading": D, "input": D}`, less the roles that have no file. `D` is
//! `sha256:` and the digest of a [`FileList`]'s line:
//!
//! ```json
//! {"tasks/{id}/run.sh":{"executable":true,"sha256":"…"},"tasks/{id}/x.txt":{"sha256":"…"}}
//! ```
//!
//! In a path, `{name}` stands for a field that the case's ID comes from, and a literal brace is
//! doubled. So a renamed folder keeps its list, and many cases can share one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use super::sources::{ReadAs, Rereading, RowFiles};
use crate::case::{Digest, Labelled, key_order, line, quoted};
pub use crate::source::{CONTEXT_FIELD, StoredFile};

/// Holds an ID that is made from several fields, or with `id_from`.
pub const ID_FIELD: &str = "case_id";
/// Holds the lists of the files whose pattern names every field of the ID.
pub const OWN_FILES_FIELD: &str = "case_files";
/// Holds the lists of a case's other files.
pub const SHARED_FILES_FIELD: &str = "case_shared_files";
/// The fields that caselock fills in a suite with `sources`, where no row may have them.
pub const RESERVED_FIELDS: [&str; 3] = [CONTEXT_FIELD, OWN_FILES_FIELD, SHARED_FILES_FIELD];

/// What a file is to a case. Where wildcards give a file several roles, the first counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Only grading reads it.
    Grading,
    /// No score depends on it.
    Annotation,
    /// The model's answer rests on it.
    Input,
}

impl Role {
    /// Every role. Where several keys match a file, the first of these counts.
    pub const ALL: [Self; 3] = [Self::Grading, Self::Annotation, Self::Input];

    /// Its key in a case's line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grading => "grading",
            Self::Annotation => "annotation",
            Self::Input => "input",
        }
    }

    /// Its key in a source.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Grading => "grading_files",
            Self::Annotation => "annotation_files",
            Self::Input => "files",
        }
    }

    /// The dotted paths of this role's lists in a case's line.
    pub fn paths(self) -> [String; 2] {
        Scope::ALL.map(|scope| format!("{}.{}", scope.field(), self.name()))
    }
}

/// Whether a file belongs to one case, or may belong to many.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Own,
    Shared,
}

impl Scope {
    pub const ALL: [Self; 2] = [Self::Own, Self::Shared];

    /// Its field in a case's line.
    pub fn field(self) -> &'static str {
        match self {
            Self::Own => OWN_FILES_FIELD,
            Self::Shared => SHARED_FILES_FIELD,
        }
    }
}

/// One list that a case's line names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListRef {
    pub scope: Scope,
    pub role: Role,
    pub digest: Digest,
}

impl ListRef {
    /// The lists that `line` names. `None` if a field for them holds something else.
    pub fn all_in(line: &str) -> Option<Vec<Self>> {
        let mut lists = Vec::new();
        for scope in Scope::ALL {
            let Some(json) = line::field(line, scope.field()) else { continue };
            let roles: BTreeMap<Role, Labelled> = serde_json::from_str(json).ok()?;
            for (role, Labelled(digest)) in roles {
                lists.push(Self { scope, role, digest });
            }
        }
        Some(lists)
    }
}

/// What counts of a file, beside its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListedFile {
    #[serde(default)]
    pub executable: bool,
    pub sha256: Digest,
}

impl From<&StoredFile> for ListedFile {
    fn from(file: &StoredFile) -> Self {
        Self { executable: file.executable, sha256: file.sha256 }
    }
}

/// Files by their paths, in which [`fill`] has yet to put the parts of the ID.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileList(pub BTreeMap<String, ListedFile>);

impl FileList {
    /// Reads a line that [`Self::to_line`] wrote, and no other.
    pub fn from_line(line: &str) -> Option<Self> {
        let list = Self(serde_json::from_str(line).ok()?);
        (list.to_line() == line).then_some(list)
    }

    /// Canonical JSON, without a line end.
    pub fn to_line(&self) -> String {
        let mut files = Vec::from_iter(&self.0);
        files.sort_by(|a, b| key_order(a.0, b.0));
        let member = |(path, ListedFile { executable, sha256 }): (&String, &ListedFile)| {
            let mode = if *executable { r#""executable":true,"# } else { "" };
            format!(r#"{}:{{{mode}"sha256":"{sha256}"}}"#, quoted(path))
        };
        format!("{{{}}}", Vec::from_iter(files.into_iter().map(member)).join(","))
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.to_line())
    }
}

/// The real path for a list's `path`. `None` if `line` lacks a field that it names.
pub fn fill(path: &str, line: &str) -> Option<String> {
    let (mut real, mut rest) = (String::with_capacity(path.len()), path);
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = (&rest[at..=at], &rest[at + 1..]);
        real.push_str(&rest[..at]);
        rest = if let Some(after) = after.strip_prefix(brace) {
            real.push_str(brace);
            after
        } else {
            let (name, after) = after.split_once('}').filter(|_| brace == "{")?;
            real.push_str(&line::text_field(line, name)?);
            after
        };
    }
    Some(real + rest)
}

/// One file of one case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CaseFile {
    /// The real path, from the suite's folder.
    pub path: String,
    pub scope: Scope,
    pub role: Role,
    pub file: ListedFile,
}

/// The files of all of a suite's cases.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CaseFiles {
    /// Each list that a line names, by its digest.
    pub lists: BTreeMap<Digest, FileList>,
    /// By real path: what the lists name, and `row_files`.
    pub tree: BTreeMap<String, StoredFile>,
    /// The files of rows that a file key matches or that have binary values, and those that are
    /// joined with them.
    pub row_files: RowFiles,
}

impl CaseFiles {
    /// The files of the case with this line, sorted by path. `None` if a list is missing, or does
    /// not fit the line.
    pub fn of(&self, line: &str) -> Option<Vec<CaseFile>> {
        let mut files = Vec::new();
        for ListRef { scope, role, digest } in ListRef::all_in(line)? {
            for (path, &file) in &self.lists.get(&digest)?.0 {
                files.push(CaseFile { path: fill(path, line)?, scope, role, file });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Some(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_one_canonical_line() {
        let file = |executable| ListedFile { executable, sha256: Digest::of("") };
        let list = FileList([("\u{e000}".into(), file(false)), ("😀".into(), file(true))].into());
        let line = list.to_line();
        assert_eq!(crate::case::json::parse(&line, 1).unwrap().to_json().unwrap(), line);
        assert_eq!(FileList::from_line(&line), Some(list));
        assert_eq!(FileList::from_line(&line.replace("true", "false")), None);
    }

    #[test]
    fn a_path_is_escaped_as_any_canonical_text() {
        let file = ListedFile { executable: true, sha256: Digest::of("") };
        let list = FileList([("é/\"\\\t\u{1f}\u{7f}".into(), file)].into());
        let path = concat!(r#"é/\"\\\t\u001f"#, "\u{7f}");
        let line = format!(r#"{{"{path}":{{"executable":true,"sha256":"{}"}}}}"#, file.sha256);
        assert_eq!(list.to_line(), line);
    }

    #[test]
    fn a_path_is_filled_from_the_line() {
        let line = r#"{"id":"a{b}","n":7}"#;
        assert_eq!(fill("t/{id}/{{{n}}}.txt", line).unwrap(), "t/a{b}/{7}.txt");
        assert_eq!(fill("{{id}}}}", line).unwrap(), "{id}}");
        for unfit in ["{other}", "{id", "a}b}"] {
            assert_eq!(fill(unfit, line), None);
        }
    }
}
