//! A seeded mutation fuzzer: no reader panics, and what one accepts reads back as itself.
//!
//! Each target gets a fixed number of inputs. `CASELOCK_FUZZ_SECONDS` runs each for that long
//! instead, and `CASELOCK_FUZZ_SEED` varies the inputs. A target is a test that calls [`fuzz`].

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use caselock::case::{CaseId, Digest, json};
use caselock::change::{Record, Side, State};
use caselock::release::{Release, Releases};
use caselock::source::{Disk, Files};
use caselock::suite::Lineage;
use caselock::trust::{Body, LOG_FILE, LogLine, Manifest, SecretKey, signature_path};
use fastrand::Rng;

use crate::reading::{FULL_CASE, INJECTION, Memory, RECORDS, lines_of, load, outcome};
use crate::sandbox::Sandbox;

const DEFAULT_INPUTS: u64 = 400;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\"", "'", "\\", "\\u", "\\ud83d", ",", ";", "\t", "\n", "\r", "\r\n", " ", "  ", ":", ": ", "- ", "? ",
    "[", "]", "{", "}", "[]", "{}", " #", "&a ", "*a", "<<: ", "!", "|", ">-", "---\n", "...\n", "~",
    "null", "true", "NaN", ".inf", "0", "-", ".", "e9", "0x", "1e999", "\0", "é", "😀", "\u{feff}", "\u{85}",
];

/// Makes one small change.
pub fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let start = rng.usize(..=bytes.len());
    let span = start..bytes.len().min(start + rng.usize(..12));
    let token = rng.choice(TOKENS).unwrap().bytes();
    match rng.usize(..12) {
        0 => bytes.truncate(start),
        1 => bytes.insert(start, rng.u8(..)),
        2..=4 => drop(bytes.drain(span)),
        5..=6 => {
            let (copy, at) = (bytes[span].to_vec(), rng.usize(..=bytes.len()));
            bytes.splice(at..at, copy);
        }
        7..=8 => drop(bytes.splice(span, token)),
        _ => drop(bytes.splice(start..start, token)),
    }
}

/// Feeds mutations of `samples` to `target`, which says whether its reader accepted the input.
pub fn fuzz(samples: &[impl AsRef<[u8]>], target: impl Fn(&[u8]) -> bool) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let seed = setting("CASELOCK_FUZZ_SEED").unwrap_or(0);
    let end = setting("CASELOCK_FUZZ_SECONDS").map(|s| Instant::now() + Duration::from_secs(s));
    assert!(samples.iter().all(|sample| target(sample.as_ref())), "a sample is refused");

    let (mut rng, mut inputs, mut accepted) = (Rng::with_seed(seed), 0, 0);
    while end.map_or(inputs < DEFAULT_INPUTS, |end| Instant::now() < end) {
        let mut input = rng.choice(samples).unwrap().as_ref().to_vec();
        (0..rng.usize(1..4)).for_each(|_| mutate(&mut input, &mut rng));
        let Ok(verdict) = catch_unwind(AssertUnwindSafe(|| target(&input))) else {
            panic!("seed {seed}, input {inputs}: b\"{}\"", input.escape_ascii());
        };
        inputs += 1;
        accepted += u64::from(verdict);
    }
    println!("seed {seed}: {inputs} inputs, {accepted} accepted");
}

/// Fuzzes one file of a suite.
fn fuzz_file(config: &str, name: &str, samples: &[&str]) {
    fuzz(samples, |input| match load(config, name, input) {
        Ok(suite) => {
            for case in &suite.cases {
                assert_eq!(json::parse(&case.line, 1).unwrap().to_json().unwrap(), &*case.line);
            }
            let lines = lines_of(&suite);
            assert_eq!(outcome(load(config, "cases/again.jsonl", format!("{lines}\n"))), lines);
            true
        }
        refused => outcome(refused).is_empty(),
    });
}

const ROWS: &str = r#"{"id": 1, "a": [1.50, -2e3, null, {"\u00e9": "\ud83d\ude00\n"}]}
{"id": "b", "supersedes": ["c"], "t": true}
"#;

#[test]
fn json_files() {
    fuzz_file(RECORDS, "cases/a.json", &[ROWS, r#"[{"id": 1.0}, {"id": 2, "a": []}]"#]);
}

#[test]
fn json_lines() {
    fuzz_file(RECORDS, "cases/a.jsonl", &[ROWS]);
}

#[test]
fn yaml() {
    let rows =
        "- &a\n  id: 1.10\n  t: |\n    x\n- {<<: *a, id: 'b', n: [0x1F, .5, ~]}\n---\nid: \"c\"\n";
    fuzz_file(RECORDS, "cases/a.yaml", &[rows]);
}

#[test]
fn tables() {
    let samples = ["id,q\n1,\"a\"\"\nb\"\n2,é\n", "Title\r\n\r\nq;case_id;\r\na;;\r\nb;own;\r\n"];
    fuzz_file("name: qa\nkind: records\nid_from: q\n", "cases/a.csv", &samples);
}

#[test]
fn injection_cases() {
    let long_form = outcome(load(INJECTION, "cases/a.yaml", FULL_CASE));
    fuzz_file(INJECTION, "cases/a.yaml", &[FULL_CASE, &long_form]);
}

#[test]
fn settings() {
    let exceptions = "name: qa\nexceptions:\n  1.10: Known.\nrequire_live: true\n";
    fuzz_file(RECORDS, "caselock.yaml", &[RECORDS, INJECTION, exceptions]);
}

#[test]
fn lineage() {
    let block = "# Why.\nsupersedes:\n  a:\n    - b # Old.\n  c: [d]\nretired:\n  a: >\n    Gone.\nrestored: f\n";
    fuzz(&[block, "{supersedes: {a: &a [b]}, restored: *a}"], |input| {
        let text = String::from_utf8_lossy(input);
        let Ok(mut wanted) = Lineage::parse(&text) else { return false };
        let [new, old] = ["a", "z"].map(|id| CaseId::new(id).unwrap());
        let text = Lineage::with_links(&text, &[(new.clone(), old.clone())]).unwrap();
        let text = Lineage::with_reasons(&text, &[(new.clone(), "New.".into())]).unwrap();
        let edited = Lineage::parse(&text).unwrap();

        let pairs = |lineage: &Lineage| -> BTreeSet<_> {
            lineage.links.iter().map(|link| (link.new.clone(), link.old.clone())).collect()
        };
        let mut links = pairs(&wanted);
        links.insert((new.clone(), old));
        wanted.reasons.insert(new, "New.".into());
        assert_eq!(pairs(&edited), links);
        assert_eq!((edited.reasons, edited.restored), (wanted.reasons, wanted.restored));
        true
    });
}

const MANIFEST: &str = "releases/2.0.0/manifest.json";

/// The files of two releases, and the key that signed them.
struct Stored {
    files: BTreeMap<String, Vec<u8>>,
    key: SecretKey,
}

impl Stored {
    /// In 2.0.0 a case is edited, one superseded and one retired, and an ID needs escapes.
    fn new() -> Self {
        let suite = Sandbox::records();
        ["a", "b", "c"].iter().for_each(|id| suite.case(id, &format!("Why {id}?"), "So."));
        suite.release("");
        suite.ok("rm cases/b.yaml cases/c.yaml");
        suite.case("a", "Why a?", "[1.0, {é: null}]");
        suite.case("d", "Why d?", "So.");
        suite.write("cases/e.json", r#"{"id": "e\"", "question": "\\\n"}"#);
        suite.write("lineage.yaml", "supersedes:\n  d: [b]\nretired:\n  c: Too easy.\n");
        suite.release("");

        let paths = Disk::new(&suite.dir).walk("releases").unwrap().into_iter();
        let files = paths.map(|entry| (entry.path.clone(), suite.read(&entry.path).into_bytes()));
        let key = suite.top().join("home/.config/caselock/key");
        Self { files: files.collect(), key: SecretKey::read(&key, || unreachable!()).unwrap() }
    }

    fn with(&self, changes: &[(&str, &[u8])]) -> Memory {
        let files = self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()));
        Memory::new("", &Vec::from_iter(files.chain(changes.iter().copied())))
    }

    fn signature(&self) -> String {
        format!("releases/2.0.0/{}", signature_path(&self.key.signer.key))
    }

    /// Fuzzes a file of 2.0.0. The manifest is signed again each time, so that the file is believed.
    fn fuzz_signed(&self, name: &str, target: impl Fn(&[u8], Release, &Releases) -> bool) {
        let path = format!("releases/2.0.0/{name}");
        let lines = LogLine::read_all(&self.with(&[])).unwrap();
        fuzz(&[&self.files[&path]], |input| {
            let mut manifest = Manifest::parse(&self.files[MANIFEST]).unwrap();
            let Body::Release(info) = &mut manifest.body else { unreachable!() };
            info.files.insert(name.to_owned(), Digest::of(input));
            info.digest = info.files["cases.jsonl"].labelled();
            let manifest = manifest.to_bytes();
            let last = LogLine { digest: Digest::of(&manifest), ..lines[1].clone() };
            let files = self.with(&[
                (&path, input),
                (MANIFEST, &manifest),
                (&self.signature(), &self.key.sign(&manifest).unwrap()),
                (LOG_FILE, format!("{}{last}", lines[0]).as_bytes()),
            ]);
            let releases = Releases::read(&files, &[]).unwrap();
            releases.verify().unwrap();
            target(input, releases.latest().unwrap(), &releases.first(1))
        });
    }
}

/// Every line that `side` holds, as a file. `None` if one is not where the index says.
fn held_lines(side: &Side) -> Option<String> {
    let lines = side.lines(side.held.iter().map(|stamp| &stamp.id)).ok()?;
    assert!(lines.values().map(Digest::of).eq(side.held.iter().map(|stamp| stamp.digest)));
    Some(lines.into_values().map(|line| line + "\n").collect())
}

#[test]
fn stored_manifests() {
    let release = Manifest::parse(&Stored::new().files[MANIFEST]).unwrap();
    let version = release.release().unwrap().version.clone();
    let bodies = [release.body.clone(), Body::Keys, Body::Yank { version, reason: "é\n".into() }];
    fuzz(&bodies.map(|body| Manifest { body, ..release.clone() }.to_bytes()), |input| {
        let Ok(manifest) = Manifest::parse(input) else { return false };
        let value = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
        assert_eq!(value(&manifest.to_bytes()), value(input));
        assert_eq!(Manifest::parse(&manifest.to_bytes()).unwrap(), manifest);
        true
    });
}

#[test]
fn stored_log() {
    let stored = Stored::new();
    let signed = &stored.files[LOG_FILE];
    let other = format!(
        "{0}  1.0.0-rc.1/manifest.json\n{0}  entries/2/manifest.json\n",
        Digest::of("other")
    );
    fuzz(&[signed, other.as_bytes()], |input| {
        let files = stored.with(&[(LOG_FILE, input)]);
        let Ok(lines) = LogLine::read_all(&files) else { return false };
        assert_eq!(lines.iter().map(LogLine::to_string).collect::<String>().as_bytes(), input);
        // Only a checkpoint can tell that a log was cut off between two lines.
        assert_eq!(Releases::read(&files, &[]).is_ok(), signed.starts_with(input));
        true
    });
}

#[test]
fn stored_signatures() {
    let stored = Stored::new();
    let path = stored.signature();
    fuzz(&[&stored.files[&path]], |input| {
        let is_accepted = Releases::read(&stored.with(&[(&path, input)]), &[]).is_ok();
        assert_eq!(is_accepted, input == stored.files[&path], "a signature has one spelling");
        is_accepted
    });
}

#[test]
fn stored_index() {
    let stored = Stored::new();
    stored.fuzz_signed("index.jsonl", |input, release, history| {
        let side = release.side();
        let lines = side.as_ref().ok().and_then(held_lines);
        let is_sound = release.recompute(history).is_ok();
        let Ok(index) = release.index() else {
            assert!(!is_sound);
            return false;
        };

        // `side` reads the same records by a shorter way.
        let side = side.unwrap();
        let held = index.0.iter().filter(|record| record.state == State::Held);
        let stamps = side.held.iter().map(|stamp| (&stamp.id, stamp.digest));
        assert!(held.map(|record| (&record.id, record.digest)).eq(stamps));
        assert_eq!(side.ancestry.links, index.ancestry().links);
        assert_eq!(side.ancestry.reasons, index.ancestry().reasons);

        let written: String =
            index.0.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect();
        let again = written.lines().map(|line| serde_json::from_str::<Record>(line).unwrap());
        assert_eq!(Vec::from_iter(again), index.0);
        if is_sound {
            assert_eq!(written.as_bytes(), input);
            assert_eq!(lines.unwrap().as_bytes(), stored.files["releases/2.0.0/cases.jsonl"]);
        }
        true
    });
}

#[test]
fn stored_cases() {
    let stored = Stored::new();
    let indexed = &stored.files["releases/2.0.0/cases.jsonl"];
    stored.fuzz_signed("cases.jsonl", |input, release, history| {
        assert_eq!(release.recompute(history).is_ok(), input == indexed);
        if let Some(lines) = held_lines(&release.side().unwrap()) {
            assert_eq!(lines.as_bytes(), indexed);
        }
        let Ok(cases) = release.cases() else { return false };
        let lines = str::from_utf8(input).unwrap().split_terminator('\n');
        assert!(cases.iter().map(|case| &*case.line).eq(lines));
        true
    });
}
