//! The three file keys.

use super::{TASK_FILES, TASKS, cases, configure, digest, files_of, ids, load, refused, suite};

#[test]
fn each_file_has_one_role_and_a_cases_own_rows_count_by_their_values() {
    let suite = suite(TASKS, TASK_FILES);
    let expected = [
        "Shared Grading grader.py",
        "Own Input tasks/a/Dockerfile",
        "Own Annotation tasks/a/solution.sh",
        "Own Grading tasks/a/tests/test.py",
    ];
    assert_eq!(files_of(&suite, "a"), expected);
    assert!(load(&suite).files.tree.contains_key("tasks/a/task.yaml"));
    let before = digest(&suite);
    suite.write("tasks/a/task.yaml", "# A comment.\ngoal: 'Mend it'\n");
    suite.write("notes.md", "Another text.");
    assert_eq!(digest(&suite), before);

    configure(
        &suite,
        &TASKS.replace(" files: tasks/{id}/**", " files: ['tasks/{id}/**', tasks/a/tests/test.py]"),
    );
    assert_eq!(files_of(&suite, "a")[3], "Own Input tasks/a/tests/test.py");
}

#[test]
fn a_line_holds_the_digest_of_its_list_of_files() {
    let suite = suite(
        "id: n\nsources: {files: 'k/{n}_*.py'}",
        &[("k/1_sum.py", "x"), ("k/12_a_b.py", "y")],
    );
    assert_eq!(ids(&suite), ["12", "1"]);
    let list = r#"printf '{"k/{n}_sum.py":{"sha256":"%s"}}' $(sha256sum <k/1_sum.py | cut -c1-64)"#;
    let list = suite.ok(&format!("{list} | sha256sum | cut -c1-64"));
    let line = serde_json::json!({"n": "1", "case_files": {"input": format!("sha256:{list}")}});
    assert_eq!(cases(&suite)[1], line);
}

#[test]
fn a_file_counts_by_its_bytes_its_mode_and_its_path_less_the_id() {
    let suite = suite(TASKS, TASK_FILES);
    let own = |suite| cases(suite)[0]["case_files"].clone();
    let mut seen = vec![own(&suite)];
    suite.ok("mv tasks/a tasks/a2");
    assert_eq!(own(&suite), seen[0]);
    for change in
        ["echo >>Dockerfile", "chmod +x Dockerfile", "mv Dockerfile Containerfile", "touch new"]
    {
        suite.at("tasks/a2").ok(change);
        assert!(!seen.contains(&own(&suite)), "{change}");
        seen.push(own(&suite));
    }
}

#[test]
fn a_field_fills_a_pattern_once_for_each_item_as_literal_text() {
    let rows = r#"[{"id": 1, "doc": ["a", "*", "./deep/c"]}, {"id": 2, "doc": null}, {"id": 3, "doc": ""}, {"id": 4}]"#;
    let files =
        [("t.json", rows), ("d/a.md", ""), ("d/b.md", ""), ("d/*.md", ""), ("d/deep/c.md", "")];
    let suite = suite("id: id\nsources: {path: t.json, files: 'd/{doc}.md'}", &files);
    let expected = ["d/*.md", "d/a.md", "d/deep/c.md"].map(|path| format!("Shared Input {path}"));
    assert_eq!(files_of(&suite, "1"), expected);
    assert!(["2", "3", "4"].iter().all(|id| files_of(&suite, id).is_empty()));
}

#[test]
fn another_file_of_rows_counts_whole() {
    let files = [("dev/law.csv", "id,q\n1,A\n"), ("test/law.csv", "id,q\n2,B\n")];
    let suite =
        suite("id: id\nsources: {path: '{split}/{subset}.csv', files: 'dev/{subset}.csv'}", &files);
    assert_eq!(["1", "2"].map(|id| files_of(&suite, id)), [["Shared Input dev/law.csv"]; 2]);
    configure(&suite, "id: id\nsources: {path: '{split}/{subset}.csv', files: 'dev/*'}");
    assert!(files_of(&suite, "1").is_empty());
    assert_eq!(files_of(&suite, "2"), ["Shared Input dev/law.csv"]);
}

#[test]
fn a_pattern_finds_its_files_among_many_wherever_its_name_stands() {
    let suite = suite("id: id\nsources: {path: t.jsonl, files: '**/{id}.png'}", &[]);
    suite.write("t.jsonl", String::from_iter((0..100).map(|n| format!("{{\"id\": {n}}}\n"))));
    (0..100).for_each(|n| suite.write(&format!("images/{}/{n}.png", n % 7), ""));
    assert_eq!(files_of(&suite, "15"), ["Own Input images/1/15.png"]);
}

#[test]
fn a_value_cannot_name_what_is_missing_or_out_of_bounds() {
    let suite = suite("id: id\nsources: {path: t.json, files: '{image}'}", &[("real/a.png", "")]);
    suite.ok("ln -s real linked && ln -s a.png real/b.png");
    for (value, rule, cause) in [
        (r#""real/c.png""#, "file-not-found", "t.json:1"),
        (r#""real/../../x""#, "file-value", "leaves its folder"),
        (r#""/etc/hostname""#, "file-value", "leaves its folder"),
        (r#""releases/LOG""#, "file-value", "caselock's own"),
        (r#"{"path": "real/a.png"}"#, "file-value", "`{image.path}`"),
        (r#""linked/a.png""#, "unknown-file", "this is a link"),
        (r#""real/b.png""#, "unknown-file", "this is a link"),
    ] {
        suite.write("t.json", format!(r#"{{"id": 1, "image": {value}}}"#));
        refused(&suite, rule).says(cause);
    }
}

#[test]
fn a_pattern_that_matches_nothing_for_every_case_is_an_error() {
    let suite = suite(&TASKS.replace("grader.py", "gradr.py"), TASK_FILES);
    refused(&suite, "pattern-unmatched")
        .says("caselock.yaml:7")
        .says("`gradr.py` in `grading_files`");
    configure(&suite, &TASKS.replace("grader.py", "'docs/{gaol}.md'"));
    refused(&suite, "pattern-unmatched").says("did you mean `goal`?");
    configure(&suite, &TASKS.replace("solution.*", "solution.sh"));
    assert_eq!(ids(&suite), ["a", "b"]);
}

#[test]
fn a_folder_with_files_and_no_row_is_an_error_unless_it_is_excluded() {
    let only_rows = "id: id\nsources:\n  - path: tasks/{id}/task.yaml";
    let suite = suite(TASKS, TASK_FILES);
    suite.ok("mv tasks/b/task.yaml tasks/b/task.yml");
    for settings in [TASKS, only_rows] {
        configure(&suite, settings);
        refused(&suite, "folder-without-row")
            .says("the folder `tasks/b`")
            .says("tasks/b/task.yaml");
    }
    suite.write("t.json", r#"{"id": "a"}"#);
    configure(&suite, "id: id\nsources: {path: t.json, files: 'tasks/{id}/**'}");
    refused(&suite, "folder-without-row").says("`t.json` has no row");

    suite.ok("mv tasks/b/task.yml tasks/b/task.yaml");
    for exclude in ["tasks/b", "tasks/b/**", "tasks/b/task.yaml"] {
        configure(&suite, &format!("{TASKS}\n    exclude: {exclude}"));
        assert_eq!(ids(&suite), ["a"]);
    }
    suite.ok("ln -s a tasks/c");
    refused(&suite, "unknown-file").says("tasks/c");
}

#[test]
fn a_shared_file_has_one_role_in_each_case_and_equal_lists_are_one() {
    let rows =
        r#"[{"id": 1, "doc": "a"}, {"id": 2, "doc": "b"}, {"id": 3, "doc": "b"}, {"id": 4}]"#;
    let files = [("t.json", rows), ("d/a.md", ""), ("d/b.md", ""), ("g.py", "")];
    let source = "{path: t.json, files: 'd/{doc}.md', grading_files: g.py, annotation_files: '**'}";
    let suite = suite(&format!("id: id\nsources: {source}"), &files);
    let roles = |id| files_of(&suite, id).join(", ").replace("Shared ", "");
    assert_eq!(roles("1"), "Input d/a.md, Annotation d/b.md, Grading g.py");
    assert_eq!(roles("3"), "Annotation d/a.md, Input d/b.md, Grading g.py");
    assert_eq!(roles("4"), "Annotation d/a.md, Annotation d/b.md, Grading g.py");
    assert_eq!(load(&suite).files.lists.len(), 4);
}

#[test]
fn a_release_keeps_what_its_files_of_rows_are_read_with() {
    let suite = super::released(
        "id: id\nsources: [{path: 't/{id}/task.yaml', join: answers.csv, files: 't/{id}/**'}]",
        &[
            ("t/a/task.yaml", "n: 1\n"),
            ("t/b/task.yaml", "n: 2\n"),
            ("answers.csv", "id,n,a\na,1,x\n"),
        ],
    );
    suite.ok("caselock verify --deep && grep answers.csv releases/1.0.0/tree.jsonl");
}

#[test]
fn a_file_of_rows_whose_name_hides_its_format_counts_by_its_bytes() {
    let suite = super::released(
        "id: id\nsources: [{path: 't/{id}/task.py', format: yaml, files: 't/{id}/**'}]",
        &[("t/a/task.py", "n: 1\n")],
    );
    suite.ok("caselock verify --deep");
    assert_eq!(files_of(&suite, "a"), ["Own Input t/a/task.py"]);
}

#[test]
fn a_workbook_that_is_read_by_one_sheet_counts_whole() {
    use crate::xlsx::{sheet, workbook};
    let suite = suite("id: id\nsources: {path: b.xlsx, sheet: test, files: b.xlsx}", &[]);
    let with_examples = |table| {
        suite.write("b.xlsx", workbook(&[("test", &sheet("id,q\n1,a")), ("dev", &sheet(table))]));
        super::digest(&suite)
    };
    assert_ne!(with_examples("id,q\n2,b"), with_examples("id,q\n2,c"));
    assert_eq!(files_of(&suite, "1"), ["Shared Input b.xlsx"]);
}

#[test]
fn lists_that_repeat_too_many_shared_files_are_refused() {
    let rows = String::from_iter((0..1500).map(|n| format!("{{\"id\": {n}, \"image\": {n}}}\n")));
    let settings = "id: id\nsources: {path: t.jsonl, files: [db/**, 'img/{image}']}";
    let suite = suite(settings, &[("t.jsonl", &rows)]);
    suite.ok("mkdir db img && (cd db && seq 0 1499 | xargs touch) && cp db/* img");
    refused(&suite, "limit").says("2000000 entries").says("`img/{id}.png`");
    configure(&suite, &settings.replace("{image}", "{id}"));
    assert_eq!(ids(&suite).len(), 1500);
}
