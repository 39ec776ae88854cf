//! Input past a limit is refused, and input just within it is read.

use caselock::internal::case::{MAX_CASE_BYTES, MAX_DEPTH};
use caselock::internal::source::MAX_FILE_BYTES;

use crate::reading::{FULL_CASE, INJECTION, RECORDS, gzip, load, outcome, records};
use crate::sandbox::Sandbox;

#[test]
fn nesting() {
    let case = |depth: usize| {
        format!(r#"{{"id":1,"n":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    for ending in ["json", "jsonl", "yaml"] {
        assert_eq!(records(ending, case(MAX_DEPTH)), case(MAX_DEPTH));
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert_eq!(records(ending, case(depth)), format!("limit cases/a.{ending}:1"));
        }
    }
    let (open, close) = ("[".repeat(100), "]".repeat(100));
    let by_alias = format!("id: 1\na: &a {open}{close}\nb: {open}*a{close}\n");
    assert_eq!(records("yaml", by_alias), "limit cases/a.yaml:3");
}

#[test]
fn aliases_in_any_yaml_file() {
    let mut laughs = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for n in 1..30 {
        laughs += &format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(8));
    }
    for file in ["cases/a.yaml", "caselock.yaml", "lineage.yaml", "taxonomy/families.yaml"] {
        assert_eq!(outcome(load(INJECTION, file, &laughs)), format!("limit {file}:6"));
    }
}

#[test]
fn the_size_of_any_settings_file() {
    let comment = "#".repeat(MAX_CASE_BYTES + 1);
    for file in ["caselock.yaml", "lineage.yaml", "taxonomy/families.yaml"] {
        assert_eq!(outcome(load(INJECTION, file, &comment)), format!("limit {file}"));
    }
}

#[test]
fn the_size_of_a_case() {
    let case = |bytes: usize| format!(r#"{{"id":1,"t":"{}"}}"#, "x".repeat(bytes - 15));
    assert_eq!(records("jsonl", case(MAX_CASE_BYTES)).len(), MAX_CASE_BYTES);
    assert_eq!(records("jsonl", case(MAX_CASE_BYTES + 1)), "limit cases/a.jsonl:1");
    let by_alias = format!("id: 1\na: &a {}\nb: [{}]", "x".repeat(1_000_000), "*a, ".repeat(32));
    assert_eq!(records("yaml", by_alias), "limit cases/a.yaml:1");
}

#[test]
#[ignore = "slow without --release"]
fn the_size_of_a_case_that_never_ends() {
    let text = "x".repeat(MAX_CASE_BYTES + 1_000_000);
    for (ending, start) in
        [("json", "\n\""), ("jsonl", "\n\""), ("csv", "id\n\""), ("yaml", "\nid: ")]
    {
        assert_eq!(records(ending, format!("{start}{text}")), format!("limit cases/a.{ending}:2"));
    }
}

#[test]
fn the_size_of_a_file() {
    let suite = Sandbox::new();
    suite.write("caselock.yaml", RECORDS);
    suite.write("cases/a.csv", "");
    let sparse = std::fs::File::create(suite.dir.join("cases/a.csv")).unwrap();
    sparse.set_len(MAX_FILE_BYTES + 1).unwrap();
    suite.sh("caselock digest").exits(1).breaks("limit").says("2 GiB");
}

#[test]
#[ignore = "slow without --release"]
fn the_size_of_a_file_once_it_is_unpacked() {
    let bomb = gzip("{\"id\":1234567}\n\n".repeat(1 << 16)).repeat(2049);
    assert_eq!(records("jsonl.gz", bomb), "limit cases/a.jsonl.gz");
}

#[test]
fn column_names_that_dwarf_the_table() {
    let rows: String = (0..1000).map(|n| format!("{n},\n")).collect();
    assert_eq!(
        records("csv", format!("id,{}\n{rows}", "x".repeat(200_000))),
        "limit cases/a.csv:1"
    );
}

#[test]
fn assertions() {
    let with = |more: usize| {
        let case = format!("{FULL_CASE}{}", "  - canary_absent\n".repeat(more));
        outcome(load(INJECTION, "cases/a.yaml", case))
    };
    assert!(with(249).starts_with('{'));
    assert_eq!(with(250), "limit cases/a.yaml:27");
}

#[test]
fn one_cause_in_many_rows_is_one_finding_with_a_count() {
    for (ending, head, row) in [
        ("jsonl", "", "1\n"),
        ("json", "", "1\n"),
        ("yaml", "", "- 1\n"),
        ("csv", "id,q\n", "1\n"),
        ("jsonl", "", "{\"q\": \"a row that is long enough to fill more than one block\"}\n"),
    ] {
        let content = format!("{head}{}", row.repeat(5000));
        let error = load(RECORDS, &format!("cases/a.{ending}"), content).unwrap_err();
        let [finding] = error.findings() else { panic!("{error}") };
        assert!(finding.cause.ends_with("(the first of 5000 like it in this file)"), "{error}");
        assert_eq!(finding.line, Some(1 + head.lines().count() as u32));
    }
}

#[test]
fn findings_stop_when_a_file_is_wrong_throughout() {
    let found = records("json", "1\n".repeat(201_000));
    assert_eq!(found, "not-a-case cases/a.json:1\nlimit cases/a.json");
}

#[test]
fn where_reading_stops_does_not_depend_on_chance() {
    let content = format!("id,q\n{}", "1\n".repeat(260_000));
    let findings = || load(RECORDS, "cases/a.csv", &content).unwrap_err().findings().to_vec();
    let first = findings();
    assert!(first[0].cause.contains("the first of at least 2"), "{first:?}");
    assert!((0..3).all(|_| findings() == first));
}

#[test]
fn repeated_ids_are_counted_after_the_first_thousand() {
    let error = load(RECORDS, "cases/a.csv", format!("id\n{}", "1\n".repeat(3001))).unwrap_err();
    assert_eq!(error.findings()[1000].cause, "2000 more cases repeat an ID");
}

#[test]
#[cfg(target_os = "linux")]
fn a_released_file_of_nothing_but_line_ends_is_refused_in_bounded_memory() {
    let suite = Sandbox::released();
    for (stem, command) in [("cases", "verify"), ("index", "diff 1.0.0")] {
        let path = format!("releases/1.0.0/{stem}.jsonl");
        suite.ok(&format!("git checkout -q . && rm -f {path}"));
        suite.write(&path, "\n".repeat(49_000_000));
        let output = suite.sh(&format!(
            "python3 -c \"import os, resource; os.system('caselock {command} >&2'); \
             print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)\""
        ));
        let kilobytes: u32 = output.says("error[file-changed]").stdout.trim().parse().unwrap();
        assert!(kilobytes < 512_000, "{command}: {kilobytes}");
    }
}
