//! Changes that are easy to overlook.

use super::{repository, suite};

#[test]
fn choices_keep_their_order() {
    let row = r#"{"q": "Why?", "choices": {"Nothing": 1, "Death": 0}, "meta": {"b": "x", "a": 1}}"#;
    let suite = repository("id_from: [q, choices]\nsources: {path: t.jsonl}", &[("t.jsonl", row)]);
    suite.release("");
    suite.ok("caselock verify --deep; caselock export huggingface --release 1.0.0 --out ../hub");
    for file in ["releases/1.0.0/cases.jsonl", "../hub/data/*/*"] {
        assert!(suite.ok(&format!("cat {file}")).contains(r#"{"Nothing":1,"Death":0}"#), "{file}");
    }
    suite.edit("t.jsonl", r#""b": "x", "a": 1"#, r#""a": 1, "b": "x""#);
    suite.sh("caselock status").exits(0).says("Nothing changed");
    suite.write(
        "caselock.yaml",
        "name: bench\nkind: records\nid: q\nidentity: []\nsources: {path: t.jsonl}\n",
    );
    suite.release("");
    suite.edit("t.jsonl", r#""Nothing": 1, "Death": 0"#, r#""Death": 0, "Nothing": 1"#);
    let diff = suite.sh("caselock diff --format json").exits(0).json();
    assert_eq!(diff["changed"][0]["action"], "rerun");
}

#[test]
fn a_note_hides_no_swap_of_ids() {
    let settings =
        "id: id\nannotations: level\nsources: {path: t.csv, annotation_files: '{id}.md'}";
    let files = [("t.csv", "id,q,level\n1,one,easy\n2,two,easy\n"), ("1.md", "a"), ("2.md", "b")];
    let suite = repository(settings, &files);
    suite.release("");
    suite.write("t.csv", "id,q,level\n2,one,hard\n1,two,hard\n");
    suite.sh("echo c >1.md; echo d >2.md; caselock check").exits(1).breaks("id-renumbered");
}

#[test]
fn a_grader_alone_is_no_case() {
    let settings = "id: id\nsources: {files: 'programs/{id}.py', grading_files: 'tests/{id}.json'}";
    let files = [("programs/wrap.py", "a"), ("tests/wrap.json", "b"), ("tests/warp.json", "c")];
    let suite = suite(settings, &files);
    suite.sh("caselock check").exits(1).breaks("folder-without-row").says("tests/warp.json");
    suite.sh("rm tests/warp.json; caselock check").exits(0).says("1 case");
}

#[test]
fn a_new_file_of_cases_that_no_pattern_matches_is_named() {
    let settings = "id: id\nidentity: [q]\nsources: {path: d/a.jsonl}";
    let suite = repository(settings, &[("d/a.jsonl", r#"{"id":1,"q":"a"}"#)]);
    suite.write("d/b.jsonl", r#"{"id":2,"q":"b"}"#);
    suite.write("d/c.csv", "ID,Q\n3,c\n");
    let warning =
        "d/b.jsonl: this file seems to hold cases, and no source reads it, nor `d/c.csv`;";
    suite.sh("caselock status").exits(0).says(warning);
    suite.release("");
    suite.edit("d/a.jsonl", "}", r#","more":1}"#);
    suite.sh("git commit -qam more && caselock tag").exits(0).says(warning);
    suite.edit("caselock.yaml", "path: d/a.jsonl", "path: d/*.jsonl, exclude: d/c.csv");
    assert!(!suite.sh("caselock status").exits(0).says("2 cases").stderr.contains("warning"));
}

#[test]
fn only_a_file_that_is_like_its_neighbour_is_named() {
    let many = |row: &str| format!("[{}]", vec![row; 30_000].join(","));
    let (cases, scores) = (many(r#"{"id":2,"q":"b","a":1}"#), many(r#"{"id":2,"score":1}"#));
    for (path, text, is_named) in [
        ("b.json", &*cases, true),
        ("b.json", &*scores, false),
        ("package.json", r#"{"name":"x"}"#, false),
        ("broken.json", "[{", false),
        ("ignored.json", &*cases, false),
        ("other/b.json", &*cases, false),
    ] {
        let files = [("a.json", r#"[{"id":1,"q":"a","a":1}]"#), (path, text)];
        let suite = repository("id: id\nsources: {path: a.json}", &files);
        let output = suite.sh("echo ignored.json >>.gitignore; caselock status").exits(0);
        assert_eq!(output.stderr.contains("no source reads it"), is_named, "{path}: {output}");
    }
}
