//! What a change means for a result, in the diff and in the signed notes.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{TASK_FILES, TASKS, configure, released};
use crate::sandbox::Sandbox;

fn diff(suite: &Sandbox) -> Value {
    suite.sh("caselock diff --format json").exits(0).json()
}

/// The step, and each changed case's action.
fn verdict(suite: &Sandbox) -> String {
    let diff = diff(suite);
    let cases = diff["changed"].as_array().unwrap().iter();
    let actions = cases.map(|case| format!(" {}={}", case["id"], case["action"]));
    (diff["required_bump"].to_string() + &String::from_iter(actions)).replace('"', "")
}

fn notes(suite: &Sandbox) -> String {
    suite.release("");
    suite.ok("caselock verify --deep");
    suite.ok("caselock notes latest").split("\n## Verify").next().unwrap().to_owned()
}

#[test]
fn a_file_counts_by_its_role() {
    let suite = released(TASKS, TASK_FILES);
    for (edit, due) in [
        ("echo more >> notes.md", "none"),
        ("echo '# A comment' >> tasks/a/task.yaml", "none"),
        ("echo more >> tasks/a/solution.sh", "patch a=keep"),
        ("echo more >> tasks/a/tests/test.py", "major a=regrade"),
        ("echo more >> grader.py", "major a=regrade b=regrade"),
        ("echo more | tee -a grader.py tasks/b/Dockerfile", "major a=regrade b=rerun"),
        ("chmod +x tasks/a/Dockerfile", "major a=rerun"),
        ("rm tasks/b/Dockerfile", "major b=rerun"),
        ("mv tasks/a/Dockerfile tasks/a/tests", "major a=rerun"),
        ("mv tasks/a/tests/test.py tasks/a/tests/other.py", "major a=regrade"),
        ("mv tasks/a tasks/c && caselock link c a", "major c=keep"),
        (
            "cp -r tasks/a tasks/d; mv tasks/a tasks/c; caselock link c a; caselock link d a",
            "major c=rerun d=rerun",
        ),
        (
            "mv tasks/a tasks/c; rm -r tasks/b; caselock link c a; caselock link c b",
            "major c=rerun",
        ),
    ] {
        suite.ok(edit);
        assert_eq!(verdict(&suite), due, "{edit}");
        suite.ok("git reset -q --hard && git clean -qfd");
    }
}

#[test]
fn a_file_counts_by_the_stricter_of_its_roles() {
    let suite = released(TASKS, TASK_FILES);
    configure(
        &suite,
        &TASKS.replace(
            "tasks/{id}/solution.*",
            "['tasks/{id}/solution.*', 'tasks/{id}/tests/test.py']",
        ),
    );
    suite.write("tasks/a/tests/test.py", "assert True\n");
    assert_eq!(verdict(&suite), "major a=regrade");
    suite.sh("caselock diff").says("edited, moved from `grading_files` to `annotation_files`");
}

const ROWS: &str =
    "id: id\nsources: [{path: rows.jsonl}]\ngrading: [test.out, meta.key]\nannotations: [meta]";
const ROW: &str =
    r#"{"id":"a","meta":{"key":"K","note":"N"},"meta.note":"T","test":[{"in":"I","out":"O"}]}"#;

#[test]
fn a_field_counts_by_the_longest_path_that_names_it() {
    let suite = released(ROWS, &[("rows.jsonl", ROW)]);
    for (value, due, field) in [
        ("N", "patch a=keep", "meta"),
        ("K", "major a=regrade", "meta.key"),
        ("O", "major a=regrade", "test.out"),
        ("I", "major a=rerun", "test"),
        ("T", "major a=rerun", "meta.note"),
    ] {
        suite.write("rows.jsonl", ROW.replace(value, "other"));
        assert_eq!(verdict(&suite), due, "{value}");
        assert_eq!(diff(&suite)["changed"][0]["fields"], json!([field]));
    }
}

#[test]
fn a_field_counts_by_the_stricter_of_its_roles() {
    let suite = released(ROWS, &[("rows.jsonl", ROW)]);
    suite.write("rows.jsonl", ROW.replace('I', "other"));
    configure(&suite, &ROWS.replace("[meta]", "[meta, test]"));
    assert_eq!(verdict(&suite), "major a=rerun");
    suite.write("rows.jsonl", ROW.replace('O', "other"));
    configure(&suite, &ROWS.replace("test.out, ", ""));
    assert_eq!(verdict(&suite), "major a=rerun");
}

#[test]
fn a_new_order_alone_is_a_patch() {
    let rows = |ids: &str| {
        String::from_iter(ids.chars().map(|id| format!("{}\n", json!({"id": id, "q": id}))))
    };
    let suite = released("id: id\nsources: [{path: rows.jsonl}]", &[("rows.jsonl", &rows("cab"))]);
    suite.write("rows.jsonl", rows("cdab"));
    assert_eq!(diff(&suite)["settings"], json!([]));
    suite.write("rows.jsonl", rows("abc"));
    assert_eq!(diff(&suite)["settings"], json!(["order"]));
    let notes = notes(&suite);
    assert!(notes.starts_with("# bench 1.0.1") && notes.contains("another order"), "{notes}");
    assert_eq!(verdict(&suite), "none");
}

#[test]
fn the_notes_hold_no_result_whose_files_changed() {
    let row = |id: u8| format!("{}\n", json!({"id": id, "q": format!("Question {id}")}));
    let two = row(1) + &row(2);
    let settings = "id: [subset, split, id]
sources:
  - path: data/{subset}/{split}.jsonl
    files: data/{subset}/policy.md
    grading_files: data/{subset}/grade.py";
    let suite = released(
        settings,
        &[
            ("data/air/test.jsonl", &two),
            ("data/air/dev.jsonl", &row(3)),
            ("data/air/policy.md", "Be kind.\n"),
            ("data/bank/test.jsonl", &two),
            ("data/bank/grade.py", "grade()\n"),
            ("data/shop/test.jsonl", &two),
        ],
    );
    suite.write("data/air/policy.md", "Be firm.\n");
    suite.write("data/bank/grade.py", "grade(strictly)\n");
    suite.write("data/shop/test.jsonl", row(1) + &row(4));
    suite.edit("data/bank/test.jsonl", "Question 2", "Question two");
    assert_snapshot!(notes(&suite), @r"
    # bench 2.0.0

    7 cases. Since 1.0.0: 1 added, 1 retired, 5 changed, 1 unchanged.

    This needs a major step: 1 case retired, 4 cases edited, 1 case with other grading.

    ## Splits

    The last three columns count the changed cases.

    | Split | Cases | Added | Retired | Keep | Regrade | Rerun |
    |---|--:|--:|--:|--:|--:|--:|
    | `dev` | 1 | 0 | 0 | 0 | 0 | 1 |
    | `test` | 6 | 1 | 1 | 0 | 1 | 3 |

    ## Subsets

    The last three columns count the changed cases.

    | Subset | Cases | Added | Retired | Keep | Regrade | Rerun |
    |---|--:|--:|--:|--:|--:|--:|
    | `air` | 3 | 0 | 0 | 0 | 0 | 3 |
    | `bank` | 2 | 0 | 0 | 0 | 1 | 1 |
    | `shop` | 2 | 1 | 1 | 0 | 0 | 0 |

    ## Added

    - `shop/test/4`

    ## Retired

    - `shop/test/2`

    ## Shared files

    - `data/air/policy.md`: edited, for 3 cases (rerun)
    - `data/bank/grade.py`: edited, for 2 cases (regrade)

    ## Changed

    - `bank/test/2`
      - Fields: `q`
      - Shared files: 1
      - Action: rerun

    4 more cases changed in shared files alone.

    ## What to rerun

    Totals are not comparable. Each case's result holds, but for those to regrade, which follow, and for these:

    - `air/dev/3`
    - `air/test/1`
    - `air/test/2`
    - `bank/test/2`
    - `shop/test/4`

    ## What to regrade

    Grade the model's answers to 1 case again:

    - `bank/test/1`
    ");
    suite.write("data/bank/grade.py", "grade(again)\n");
    let notes = notes(&suite);
    assert!(!notes.contains("holds") && notes.contains("answers to 2 cases again"), "{notes}");
}

fn verdict_after(settings: &str, files: &[(&str, &str)], edit: &str) -> String {
    let suite = released(settings, files);
    suite.ok(edit);
    verdict(&suite)
}

#[test]
fn a_file_of_rows_that_the_answer_is_said_to_rest_on_counts_whole() {
    let files = [
        ("q/dev.jsonl", r#"{"id":"d","q":"shot"}"#),
        ("q/test.jsonl", r#"{"id":"t","q":"one"}"#),
        ("answers.jsonl", "{\"id\":\"d\",\"a\":\"X\"}\n{\"id\":\"t\",\"a\":\"1\"}\n"),
    ];
    for (key, actions) in [
        ("files: answers.jsonl", "major d=rerun t=rerun"),
        ("files: '*.jsonl'", "major d=regrade"),
        ("grading_files: answers.jsonl", "major d=regrade"),
    ] {
        let settings = format!(
            "id: id\ngrading: a\nsources: [{{path: 'q/{{split}}.jsonl', join: answers.jsonl, {key}}}]"
        );
        assert_eq!(
            verdict_after(&settings, &files, "sed -i s/X/Y/ answers.jsonl"),
            actions,
            "{key}"
        );
    }
}

#[test]
fn a_pattern_under_two_keys_has_the_stricter_role() {
    let files = [("a.jsonl", r#"{"id":"a"}"#), ("policy.md", "Be kind.")];
    for (keys, action) in [
        ("files: policy.md, grading_files: policy.md", "major a=rerun"),
        ("files: '*.md', annotation_files: '*.md'", "major a=rerun"),
        ("grading_files: policy.md, annotation_files: policy.md", "major a=regrade"),
    ] {
        let settings = format!("id: id\nsources: [{{path: a.jsonl, {keys}}}]");
        assert_eq!(verdict_after(&settings, &files, "echo >>policy.md"), action, "{keys}");
    }
}

#[test]
fn a_new_question_is_no_move_where_it_is_part_of_the_id() {
    let settings = "id: [image, q]\nidentity: q\nsources: [path: a.jsonl]";
    let suite = released(settings, &[("a.jsonl", r#"{"image":"i","q":"Red?","a":"no"}"#)]);
    let moves = |edit: &str| {
        suite.ok(&format!("git checkout -q .; sed -i {edit} a.jsonl; caselock status"))
    };
    assert!(!moves("s/Red/Ripe/").contains("moved to a new ID"));
    assert!(moves(r#"'s/"i"/"j"/'"#).contains("1 case moved to a new ID"));
}
