//! The folder that a source stands in. Whatever the source names is read through here.

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use super::node::{children, overlay, size};
use crate::case::rules::LIMIT;
use crate::case::{MAX_DEPTH, Node};
use crate::interop::rules::{IMPORT_OUTSIDE, IMPORT_SOURCE};
use crate::source::{self, FileFormat, yaml};
use crate::{IoContext, Place, Result};

/// Files, `$ref` and expansion may add up to this much.
const MAX_BYTES: usize = 256_000_000;

pub(super) struct Folder {
    /// Without links.
    root: PathBuf,
    /// As the user spelled it.
    shown: PathBuf,
    pub source: Found,
    budget: Cell<usize>,
}

/// A regular file inside the folder.
#[derive(Clone)]
pub(super) struct Found {
    pub path: PathBuf,
    pub shown: String,
    /// The folder that it stands in, relative to the root.
    pub dir: PathBuf,
}

/// Whether promptfoo would run `reference`, as in `file://check.py:function`.
pub(super) fn is_code(reference: &str) -> bool {
    let extension = reference.rsplit_once('.').map_or("", |(_, rest)| rest);
    let extension = extension.split(':').next().unwrap_or_default().to_ascii_lowercase();
    ["js", "cjs", "mjs", "ts", "cts", "mts", "py", "rb", "go", "sh"].contains(&&*extension)
        || ["exec:", "package:"].iter().any(|start| reference.starts_with(start))
}

impl Found {
    pub fn place(&self, line: u32) -> Place {
        Place { file: self.shown.as_str().into(), line }
    }

    pub fn is_data(&self) -> bool {
        matches!(FileFormat::of(&self.shown), Some(FileFormat::Yaml | FileFormat::Json))
    }
}

impl Folder {
    pub fn around(source: &Path) -> Result<Self> {
        let shown = source.parent().unwrap_or(Path::new("")).to_owned();
        let root = Path::new(".").join(&shown).canonicalize();
        let root = root.doing(format_args!("read {}", source.display()))?;
        let source =
            Found { path: source.into(), shown: source.display().to_string(), dir: PathBuf::new() };
        Ok(Self { root, shown, source, budget: Cell::new(MAX_BYTES) })
    }

    /// The files that `reference`, a path or a glob that is written at `place`, names from `dir`.
    pub fn find(&self, dir: &Path, reference: &str, place: &Place) -> Result<Vec<Found>> {
        let outside = || {
            let cause = format!("`{reference}` leads out of the source's folder");
            let help = "copy the file into that folder, and name it there";
            IMPORT_OUTSIDE.finding(cause, help).at(place)
        };
        let named = Path::new(reference.strip_prefix("file://").unwrap_or(reference));
        let mut relative = PathBuf::new();
        for part in dir.join(named.strip_prefix(&self.root).unwrap_or(named)).components() {
            match part {
                Component::Normal(name) => relative.push(name),
                Component::CurDir => {}
                Component::ParentDir if relative.pop() => {}
                _ => return Err(outside().into()),
            }
        }
        let mut found = Vec::new();
        for relative in self.matches(relative) {
            let Ok(path) = self.root.join(&relative).canonicalize() else { continue };
            if !path.starts_with(&self.root) {
                return Err(outside().into());
            }
            let shown = self.shown.join(&relative).display().to_string();
            let dir = relative.parent().unwrap_or(Path::new("")).to_owned();
            found.extend(path.is_file().then_some(Found { path, shown, dir }));
        }
        if found.is_empty() {
            let cause = format!("`{reference}` names no file");
            let help = "put the file in the source's folder, or correct its name";
            return Err(IMPORT_SOURCE.finding(cause, help).at(place).into());
        }
        Ok(found)
    }

    /// The paths that match a glob, sorted, or else the path itself. No link is walked through.
    fn matches(&self, relative: PathBuf) -> Vec<PathBuf> {
        let text = relative.to_string_lossy();
        let is_glob = text.contains(['*', '?', '[']) && !self.root.join(&relative).exists();
        let Some(pattern) = glob::Pattern::new(&text).ok().filter(|_| is_glob) else {
            return vec![relative];
        };
        let options = glob::MatchOptions {
            case_sensitive: true,
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        let depth = if text.contains("**") { usize::MAX } else { relative.components().count() };
        let walk = walkdir::WalkDir::new(&self.root).max_depth(depth).sort_by_file_name();
        // A folder that cannot be listed is kept as a path, so that a match in it is not passed over.
        let paths = walk.into_iter().filter_map(|entry| match entry {
            Ok(entry) => Some(entry.into_path()),
            Err(error) => error.path().map(Path::to_owned),
        });
        let inside = paths.filter_map(|path| Some(path.strip_prefix(&self.root).ok()?.to_owned()));
        let matching = inside.filter(|path| pattern.matches_path_with(path, options));
        matching.filter(|path| !crate::source::is_clutter(&path.to_string_lossy())).collect()
    }

    pub fn text(&self, file: &Found) -> Result<String> {
        let text = source::read_text(&file.shown, source::open(&file.path, &file.shown)?)?;
        self.spend(text.len(), &file.place(1))?;
        Ok(text)
    }

    fn parse(&self, file: &Found) -> Result<Node> {
        let text = self.text(file)?;
        let is_json = FileFormat::of(&file.shown) == Some(FileFormat::Json);
        let parsed = if is_json { crate::case::json::parse(&text, 1) } else { yaml::parse(&text) };
        Ok(parsed.map_err(|finding| finding.in_file(&*file.shown))?)
    }

    /// A YAML or JSON file, with each `$ref` replaced by what it points to.
    pub fn data(&self, file: &Found) -> Result<Node> {
        let document = self.parse(file)?;
        let mut resolved = document.clone();
        self.resolve(&mut resolved, (file, &document), 0)?;
        Ok(resolved)
    }

    fn resolve(&self, node: &mut Node, within: (&Found, &Node), depth: usize) -> Result<()> {
        let place = within.0.place(node.line);
        if depth > MAX_DEPTH {
            let cause = format!("`$ref` leads back to itself, or nests more than {MAX_DEPTH} deep");
            return Err(LIMIT.finding(cause, "write the value out").at(&place).into());
        }
        let reference = node.text_of("$ref").map(str::to_owned);
        for child in children(node) {
            self.resolve(child, within, depth + 1)?;
        }
        // These two are how a JSON Schema in an assertion points into itself.
        let is_schemas = |to: &String| {
            ["#/$defs/", "#/definitions/"].iter().any(|start| to.starts_with(start))
                && pointer(within.1, &to[1..]).is_none()
        };
        let Some(reference) = reference.filter(|to| !is_schemas(to)) else { return Ok(()) };
        let (path, steps) = reference.split_once('#').unwrap_or((&reference, ""));
        let other = match path {
            "" => None,
            _ => {
                let file = self.find(&within.0.dir, path, &place)?.swap_remove(0);
                Some((self.parse(&file)?, file))
            }
        };
        let within = other.as_ref().map_or(within, |(document, file)| (file, document));
        let target = pointer(within.1, steps).ok_or_else(|| {
            let cause = format!("`$ref: {reference}` points to nothing");
            IMPORT_SOURCE.finding(cause, "correct it").at(&place)
        })?;
        self.spend(size(target), &place)?;
        let mut target = target.clone();
        self.resolve(&mut target, within, depth + 1)?;
        if other.is_some() {
            move_to_line(&mut target, node.line);
        }
        node.remove("$ref");
        overlay(&mut target, node);
        node.value = target.value;
        Ok(())
    }

    pub fn refund(&self, bytes: usize) {
        self.budget.set(self.budget.get() + bytes);
    }

    pub fn spend(&self, bytes: usize, place: &Place) -> Result<()> {
        let left = self.budget.get().checked_sub(bytes).ok_or_else(|| {
            let cause = format!("the source expands to more than {} MB", MAX_BYTES / 1_000_000);
            LIMIT.finding(cause, "split it, and import each part under its own `--name`").at(place)
        })?;
        self.budget.set(left);
        Ok(())
    }
}

/// Follows a JSON Pointer (RFC 6901).
fn pointer<'a>(document: &'a Node, steps: &str) -> Option<&'a Node> {
    let steps = percent_encoding::percent_decode_str(steps).decode_utf8().ok()?;
    steps.split('/').filter(|step| !step.is_empty()).try_fold(document, |node, step| {
        match node.as_list() {
            Some(items) => items.get(step.parse::<usize>().ok()?),
            None => node.get(&step.replace("~1", "/").replace("~0", "~")),
        }
    })
}

/// A value from another file is reported at the line that names it.
fn move_to_line(node: &mut Node, line: u32) {
    node.line = line;
    children(node).into_iter().for_each(|child| move_to_line(child, line));
}
