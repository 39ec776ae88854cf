//! A seeded mutation fuzzer: no reader panics, and what one accepts reads back as itself.
//!
//! Each target gets a fixed number of inputs. `CASELOCK_FUZZ_SECONDS` runs each for that long
//! instead, and `CASELOCK_FUZZ_SEED` varies the inputs. A target is a test that calls [`fuzz`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use caselock::case::{CaseId, json};
use caselock::suite::Lineage;
use fastrand::Rng;

use crate::reading::{FULL_CASE, INJECTION, RECORDS, lines_of, load, outcome};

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

        let pairs = |lineage: &Lineage| -> std::collections::BTreeSet<_> {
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
