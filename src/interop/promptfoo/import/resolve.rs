//! The tests that promptfoo would run: files read, defaults and scenarios merged, lists expanded.

use std::path::Path;

use super::folder::{Folder, Found, is_code};
use super::node::{empty_map, overlay, text_at};
use super::redteam::PREFIX;
use super::test::Test;
use super::{MAX_TESTS, sheet};
use crate::case::rules::LIMIT;
use crate::case::{Member, Node};
use crate::interop::common::{Account, read_rows};
use crate::interop::rules::IMPORT_SOURCE;
use crate::source::{FileFormat, Header};
use crate::{Finding, Place, Result};

#[derive(Default)]
pub(super) struct Source {
    pub prompts: Option<(Place, Node)>,
    /// `redteam.injectVar`: the var that generated attacks are in.
    pub inject_var: Option<String>,
    /// How many written tests stand behind `tests`.
    pub rows: usize,
    pub tests: Vec<Test>,
}

pub(super) fn too_many(place: &Place) -> Finding {
    let help = "split the source, and import each part under its own `--name`";
    LIMIT.finding("the source expands to more than 100,000 tests", help).at(place)
}

/// `header` finds the header of a source that is itself a table.
pub(super) fn read(folder: &Folder, header: &Header, account: &mut Account) -> Result<Source> {
    let file = &folder.source;
    let config = if file.is_data() { Some(folder.data(file)?) } else { None };
    let mut reader = Reader { folder, account, source: Source::default() };
    let Some(config) = config.filter(|config| config.as_map().is_some()) else {
        let tests = reader.file(file, header, 0)?;
        reader.add(&[], tests)?;
        return Ok(reader.source);
    };
    let mut written =
        |node: Option<&Node>| node.map_or(Ok(Vec::new()), |node| reader.list(node, file, 0));
    let (mut default, tests) = (written(config.get("defaultTest"))?, written(config.get("tests"))?);
    default.truncate(1);
    reader.add(&default, tests)?;
    for scenario in config.get("scenarios").map_or(&[][..], Node::one_or_many) {
        reader.scenario(scenario, file, &default)?;
    }
    // Targets, output paths and the like say how to run, and nothing about what is tested.
    let lost =
        ["providers", "targets", "redteam", "extensions", "derivedMetrics", "nunjucksFilters"];
    for Member { key, line, .. } in config.members() {
        if lost.contains(&key.as_str()) {
            reader.account.lose(&file.place(*line), format!("`{key}`: it is no part of a case"));
        }
    }
    let prompts = config.get("prompts").map(|node| (file.place(node.line), node.clone()));
    let inject_var = config.get("redteam").and_then(|redteam| redteam.text_of("injectVar"));
    Ok(Source { prompts, inject_var: inject_var.map(str::to_owned), ..reader.source })
}

struct Reader<'a> {
    folder: &'a Folder,
    account: &'a mut Account,
    source: Source,
}

impl Reader<'_> {
    /// Tests, and references to files of them, as they are written in `file`.
    fn list(&mut self, node: &Node, file: &Found, depth: usize) -> Result<Vec<Test>> {
        let mut tests = Vec::new();
        for item in node.one_or_many() {
            let place = file.place(item.line);
            let is_remote = |from: &str| from.contains("://") && !from.starts_with("file://");
            match item.as_text().or_else(|| item.text_of("path")) {
                None => tests.push(self.test(item.clone(), file)?),
                Some(from) if is_code(from) || is_remote(from) => self.skip(&place, from),
                Some(_) if depth == 8 => {
                    let cause = "files of tests name each other in a circle, or more than 8 deep";
                    let help = "name them in the configuration";
                    return Err(LIMIT.finding(cause, help).at(&place).into());
                }
                Some(from) => {
                    for found in self.folder.find(&file.dir, from, &place)? {
                        tests.extend(self.file(&found, &Header::default(), depth + 1)?);
                    }
                }
            }
        }
        Ok(tests)
    }

    fn skip(&mut self, place: &Place, from: &str) {
        self.account.rows += 1;
        let reason = format!("the tests of `{from}`: no code is run, and nothing is fetched");
        self.account.leave_out(place, reason);
    }

    fn file(&mut self, file: &Found, header: &Header, depth: usize) -> Result<Vec<Test>> {
        if file.is_data() {
            return self.list(&self.folder.data(file)?, file, depth);
        }
        if is_code(&file.shown) {
            self.skip(&file.place(1), &file.shown);
            return Ok(Vec::new());
        }
        let is_table = FileFormat::of(&file.shown).is_some_and(FileFormat::is_table);
        let rows = read_rows(&file.path, &file.shown, header)?;
        let test = |(_, row): (Place, Node)| {
            self.test(if is_table { sheet::test(&row) } else { row }, file)
        };
        rows.into_iter().map(test).collect()
    }

    fn test(&self, mut node: Node, file: &Found) -> Result<Test> {
        let place = file.place(node.line);
        let wrong = |what: &str, found: &Node| {
            let cause = format!("expected {what}, found {}", found.describe());
            IMPORT_SOURCE.finding(cause, "write it as a mapping").at(&file.place(found.line))
        };
        if node.as_map().is_none() {
            return Err(wrong("a test", &node).into());
        }
        let mut vars = empty_map(node.line);
        for part in node.remove("vars").iter().flat_map(Node::one_or_many) {
            for (_, more) in self.values(part, file)? {
                more.as_map().ok_or_else(|| wrong("vars", part))?;
                overlay(&mut vars, &more);
            }
        }
        node.set("vars", vars);
        let mut asserts = Vec::new();
        for written in node.remove("assert").iter().flat_map(Node::one_or_many) {
            for (from, list) in self.values(written, file)? {
                for assert in list.one_or_many() {
                    asserts.push((from.place(assert.line), self.with_value(assert, &from)?));
                }
            }
        }
        let mut test = Test { place, node, asserts, attack_vars: Vec::new(), unreadable: None };
        if test.generated().is_some() {
            let vars = test.vars().members();
            test.attack_vars = vars.iter().map(|var| var.key.to_string()).collect();
        }
        self.paid(test)
    }

    fn paid(&self, test: Test) -> Result<Test> {
        self.folder.spend(test.size(), &test.place).map(|()| test)
    }

    /// `node`, or if it is text, the contents of the YAML files that it names.
    fn values(&self, node: &Node, file: &Found) -> Result<Vec<(Found, Node)>> {
        let Some(reference) = node.as_text() else { return Ok(vec![(file.clone(), node.clone())]) };
        let files = self.folder.find(&file.dir, reference, &file.place(node.line))?;
        files.into_iter().map(|found| self.folder.data(&found).map(|data| (found, data))).collect()
    }

    /// An assertion with a `file://` value read in, unless that is code.
    fn with_value(&self, assert: &Node, file: &Found) -> Result<Node> {
        let mut assert = assert.clone();
        let is_attack = text_at(&assert, &["type"]).starts_with(PREFIX);
        let reference = assert.get("value").and_then(file_reference);
        if let Some(reference) = reference.filter(|to| !is_code(to) && !is_attack) {
            let place = file.place(assert.line);
            let found = self.folder.find(Path::new(""), reference, &place)?.swap_remove(0);
            let value = match found.is_data() {
                true => self.folder.data(&found)?,
                false => Node::text(assert.line, self.folder.text(&found)?.trim()),
            };
            assert.set("value", value);
        }
        Ok(assert)
    }

    fn scenario(&mut self, written: &Node, file: &Found, default: &[Test]) -> Result<()> {
        for (file, scenarios) in self.values(written, file)? {
            for scenario in scenarios.one_or_many() {
                let blank = empty_map(scenario.line);
                let mut part = |key| {
                    let written = scenario.get(key).filter(|node| !node.one_or_many().is_empty());
                    self.list(written.unwrap_or(&blank), &file, 0)
                };
                let (configs, tests) = (part("config")?, part("tests")?);
                let base = |config: Test| self.paid(config.over(default.first()));
                let bases: Vec<_> = configs.into_iter().map(base).collect::<Result<_>>()?;
                self.add(&bases, tests)?;
            }
        }
        Ok(())
    }

    /// Adds each of `tests` over each of `bases`, or alone if there are none.
    fn add(&mut self, bases: &[Test], tests: Vec<Test>) -> Result<()> {
        self.source.rows += tests.len();
        self.account.rows += tests.len();
        for test in tests {
            // What it expands to takes its place.
            self.folder.refund(test.size());
            for n in 0..bases.len().max(1) {
                self.expand(test.clone().over(bases.get(n)))?;
            }
        }
        Ok(())
    }

    /// Adds one test for each combination of its vars' values.
    fn expand(&mut self, mut test: Test) -> Result<()> {
        let expands = text_at(&test.node, &["options", "disableVarExpansion"]) != "true";
        let (mut choices, mut total) = (Vec::new(), 1_usize);
        for var in test.vars().members().to_vec() {
            if test.attack_vars.iter().any(|name| *name == var.key) {
                choices.push((var.key, vec![var.node]));
                continue;
            }
            // As in promptfoo, a list of anything but text is one value.
            let is_text = |item: &Node| item.describe() == "text";
            let list =
                var.node.as_list().filter(|items| expands && items.first().is_some_and(is_text));
            let mut values = Vec::new();
            for value in list.unwrap_or(std::slice::from_ref(&var.node)) {
                values.extend(self.var(value, &mut test)?);
            }
            total = total.saturating_mul(values.len());
            choices.push((var.key, values));
        }
        if total.saturating_add(self.source.tests.len()) > MAX_TESTS {
            return Err(too_many(&test.place).into());
        }
        for mut n in 0..total {
            let mut vars = empty_map(test.node.line);
            for (name, values) in choices.iter().rev() {
                vars.set(name, values[n % values.len()].clone());
                n /= values.len();
            }
            test.node.set("vars", vars);
            self.source.tests.push(self.paid(test.clone())?);
        }
        Ok(())
    }

    /// A var's value, or that of each file that it names, read as promptfoo reads it.
    fn var(&self, value: &Node, test: &mut Test) -> Result<Vec<Node>> {
        const MEDIA: [&str; 9] =
            [".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp3", ".wav", ".mp4"];
        let package = value.as_text().filter(|text| text.starts_with("package:"));
        let Some(reference) = file_reference(value).or(package) else {
            return Ok(vec![value.clone()]);
        };
        if is_code(reference) || MEDIA.iter().any(|end| reference.to_lowercase().ends_with(end)) {
            test.unreadable =
                Some(format!("a var comes from `{reference}`, which is code or no text"));
            return Ok(vec![value.clone()]);
        }
        let read = |file: Found| {
            let text = match FileFormat::of(&file.shown) {
                Some(FileFormat::Yaml) => self.folder.data(&file)?.to_json()?,
                _ => self.folder.text(&file)?.trim().to_owned(),
            };
            Ok(Node::text(value.line, text))
        };
        self.folder.find(Path::new(""), reference, &test.place)?.into_iter().map(read).collect()
    }
}

fn file_reference(node: &Node) -> Option<&str> {
    node.as_text().filter(|text| text.starts_with("file://"))
}
