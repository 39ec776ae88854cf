//! The order of the layers, held by reading the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// Each module imports only from those before it. The core is what comes before `records`.
const LAYERS: &str = "finding stored_format progress parallel collect case text disk source suite \
    change trust git release fetch enforce hooks scores records project injection interop report \
    cli internal";

/// A file, and the full path of something that it names: `["injection", "run", "Run"]`.
struct Import {
    file: String,
    from: Vec<String>,
    path: Vec<String>,
}

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(PROJECT).join("src").join(path)).unwrap()
}

/// The files under `src/<dir>`, from `src/`.
fn files(dir: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(PROJECT).join("src").join(dir)).unwrap();
    let each = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        let path = format!("{dir}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() { files(&format!("{path}/")) } else { vec![path] }
    };
    entries.flat_map(each).filter(|path| path.ends_with(".rs")).collect()
}

/// Each path in `text`, with `a::{b, c}` written out as `a::b` and `a::c`.
fn paths(text: &str) -> Vec<Vec<String>> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"((?-u:\w+::)+)\{([^{}]*)\}", r"(?-u)\w+(?:::\w+)+"].map(|it| Regex::new(it).unwrap())
    });
    let [innermost, path] = &*PATTERNS;
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join(" ");
    // Only these statements can name another module of the crate, or hand a name on.
    let is_wanted =
        |it: &&str| ["crate::", "super::", " use "].iter().any(|word| it.contains(word));
    let mut text = code.split_inclusive(';').filter(is_wanted).collect::<String>();
    while innermost.is_match(&text) {
        let spread = |found: &regex::Captures| {
            let items = found[2].split(',').map(str::trim).filter(|item| !item.is_empty());
            items.map(|item| format!("{}{item}", &found[1])).collect::<Vec<_>>().join(", ")
        };
        text = innermost.replace_all(&text, spread).into_owned();
    }
    let segments = |found: regex::Match| found.as_str().split("::").map(str::to_owned).collect();
    path.find_iter(&text).map(segments).collect()
}

fn imports() -> Vec<Import> {
    let mut imports = Vec::new();
    for file in files("").into_iter().filter(|file| file != "lib.rs" && file != "main.rs") {
        let module = file.trim_end_matches(".rs").trim_end_matches("/mod");
        let from: Vec<_> = module.split('/').map(str::to_owned).collect();
        let is_own = |path: &Vec<String>| path[0] == "crate" || path[0] == "super";
        for written in paths(&read(&file)).into_iter().filter(is_own) {
            let mut path = from.clone();
            for segment in written {
                match segment.as_str() {
                    "crate" => path.clear(),
                    "super" => _ = path.pop(),
                    _ => path.push(segment),
                }
            }
            imports.push(Import { file: file.clone(), from: from.clone(), path });
        }
    }
    imports
}

#[test]
fn a_layer_imports_only_from_those_above_it() {
    let rank = |name: &str| LAYERS.split(' ').position(|layer| layer == name);
    let mut faults = BTreeSet::new();
    for Import { file, from, path } in imports() {
        if rank(&from[0]).is_none() {
            faults.insert(format!("LAYERS lacks `{}`", from[0]));
        } else if rank(&path[0]) > rank(&from[0]) {
            faults.insert(format!("src/{file} imports {}", path.join("::")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_parts_of_injection_and_interop_import_each_other_in_no_circle() {
    let imports = imports();
    for top in ["injection", "interop"] {
        // A name that `mod.rs` hands on counts as its part's.
        let handed_on = paths(&read(&format!("{top}/mod.rs")));
        let part_of = |name: &String| {
            handed_on
                .iter()
                .find(|path| path.last() == Some(name))
                .map_or(name, |path| &path[0])
                .clone()
        };
        let mut needs: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for Import { from, path, .. } in &imports {
            if let ([a, own, ..], [b, other, ..]) = (&from[..], &path[..])
                && a == top
                && b == top
                && part_of(other) != *own
            {
                needs.entry(own.clone()).or_default().insert(part_of(other));
            }
        }
        assert!(needs.len() > 3, "the imports of {top}/ were not found");
        // Take away each part that needs none of the rest. Only circles, and their users, stay.
        let is_free = |others: &BTreeSet<String>, needs: &BTreeMap<_, _>| {
            others.iter().all(|other| !needs.contains_key(other))
        };
        while let Some((free, _)) = needs.iter().find(|(_, others)| is_free(others, &needs)) {
            needs.remove(&free.clone());
        }
        assert!(needs.is_empty(), "a circle in {top}/: {needs:#?}");
    }
}
