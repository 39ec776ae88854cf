//! Where a guess could be wrong, it is the safe one, or it comes with a warning.

use serde_json::{Value, json};

use super::{TWO_ROWS, adopt, folder, settings};
use crate::sandbox::Sandbox;
use crate::xlsx::{sheet, workbook};

/// Adopts two rows with the fields of `row`.
fn with_fields(row: &Value) -> Sandbox {
    let rows = ["a", "b"].map(|id| {
        let mut row = row.clone();
        row["id"] = id.into();
        format!("{row}\n")
    });
    let suite = folder(&[("a.jsonl", &rows.concat()), ("x.png", "x")]);
    _ = adopt(&suite, "a.jsonl", 2);
    suite
}

#[test]
fn what_may_be_the_answer_is_no_annotation() {
    for (row, expected) in [
        (json!({"tokens": ["Al"], "tags": ["B-PER"]}), json!([])),
        (json!({"tokens": ["Al"], "tags": ["B-PER"], "label": 1}), json!([])),
        (json!({"text": "Call me", "author": "Poe"}), json!([])),
        (json!({"question": "Who?", "author": "Poe"}), json!([])),
        (json!({"question": "Who?", "answer": "I", "author": "Poe"}), json!(["author"])),
    ] {
        assert_eq!(settings(&with_fields(&row))["annotations"], expected, "{row}");
    }
}

#[test]
fn what_the_model_may_see_is_not_for_grading() {
    for (row, expected, comment) in [
        (json!({"answers": ["x", "y"], "correct": 1}), json!([]), "in `answers`, `correct`"),
        (json!({"answers": ["x", "y"], "right": "B"}), json!([]), "in `answers`, `right`"),
        (json!({"target": {"span": "he"}, "label": true}), json!(["label"]), "Add `target`"),
        (json!({"answers": ["x", "y"], "answer_id": 1}), json!([]), "in `answers`, `answer_id`"),
        (json!({"first": 1, "second": 2}), json!([]), "No field seems to be an answer"),
        (json!({"target": {"span": "he"}}), json!([]), "in `target`"),
        (json!({"answer": "x", "hallucination": "some"}), json!([]), "`hallucination`"),
        (json!({"answer": "x", "faithful": false}), json!([]), "`faithful`"),
        (json!({"solution": "x", "label": 0}), json!(["label"]), "Add `solution`"),
        (json!({"solution": "x", "answer": "2"}), json!(["answer"]), "Add `solution`"),
        (json!({"correct_answer": "x", "distractor1": "y"}), json!([]), "in `correct_answer`"),
        (json!({"mc1_targets": {"x": 1, "y": 0}}), json!([]), "Leave out `mc1_targets`"),
        (json!({"answers": {"x": 1, "y": 0}}), json!([]), "Leave out `answers`"),
        (json!({"answers": ["x", "y"]}), json!(["answers"]), "seem to be answers"),
        (json!({"target": "x.png", "label": 1}), json!(["label"]), " files: \"{target}\""),
    ] {
        let suite = with_fields(&row);
        assert_eq!(settings(&suite)["grading"], expected, "{row}");
        assert!(suite.read("caselock.yaml").contains(comment), "{}", suite.read("caselock.yaml"));
    }
}

#[test]
fn short_lists_under_keys_are_rows() {
    let lists = |field: &str| json!({"law": [{field: "a"}, {field: "b"}], "art": [{field: "c"}]});
    _ = adopt(&folder(&[("a.json", &lists("input").to_string())]), "a.json", 3);
    let text = lists("question").to_string();
    _ = adopt(&folder(&[("d/a.json", &text), ("d/b.json", &text)]), "d", 6);
}

#[test]
fn a_count_that_may_be_wrong_gets_a_warning() {
    let rows = Vec::from_iter((0..20).map(|n| json!({"question": n})));
    let two_lists = json!({"version": 1, "dev": [{"question": "a"}], "test": rows}).to_string();
    for (name, text, cases, warning) in [
        ("a.json", r#"{"question":{"0":"a","1":"b"},"answer":{"0":1,"1":2}}"#, 1, "orient"),
        ("a.json", r#"{"frage":{"0":"a","1":"b","2":"c"},"ort":{"0":1,"1":2,"2":3}}"#, 1, "orient"),
        ("a.jsonl", r#"{"question":["a","b"],"answer":[1,2]}"#, 1, "seem to be columns"),
        ("a.json", r#"{"What is 1+1?":"2","What is 2+1?":"3"}"#, 1, "keys may be questions"),
        ("a.json", r#"{"name":"x","items":["a","b"]}"#, 1, "with `rows`"),
        ("a.json", &*two_lists, 20, "under `dev` in a.json are not counted"),
        ("a.csv", "France,Paris\nPeru,Lima\nItaly,Rome\n", 2, "(`France`, `Paris`) was taken"),
    ] {
        let suite = folder(&[(name, text)]);
        suite.sh(&format!("caselock init {name}")).exits(0).says(warning);
        suite.sh("caselock check").exits(0).says(&format!("{cases} case"));
    }
}

#[test]
fn advice_about_a_setting_comes_with_a_file_to_put_it_in() {
    let table = sheet("id,question\na,x\nb,y");
    for (name, bytes, setting) in [
        ("a.csv", b"qid;question\n1;Gr\xf6\xdfe?\n2;b?\n".to_vec(), "encoding: windows-1252"),
        ("a.csv", b"question,answer\n\xd6\xd0,1\n\xb9\xfa,2\n".to_vec(), "encoding: gbk"),
        ("a.xlsx", workbook(&[("easy", &table), ("hard", &table)]), "sheet: hard"),
    ] {
        let suite = Sandbox::new();
        suite.write(name, bytes);
        suite.sh(&format!("caselock init {name}")).exits(1).says("source in caselock.yaml");
        let line = format!("- path: {name}\n");
        let mended = suite.read("caselock.yaml").replace(&line, &format!("{line}    {setting}\n"));
        suite.write("caselock.yaml", mended);
        suite.sh("caselock check").exits(0).says("2 cases");
    }
}

#[test]
fn files_of_test_data_are_one_finding() {
    let suite = Sandbox::new();
    for name in ["gcd", "lis", "kth"] {
        suite.write(&format!("programs/{name}.py"), name);
        suite.write(&format!("checks/{name}.json"), "[[1], 2]\n[[3], 4]\n");
    }
    let output = suite.sh("caselock init programs checks").exits(1);
    assert_eq!(output.stderr.matches("error[").count(), 1, "{output}");
    output.says("3 files have such a fault").says("under `grading_files`");
}

#[test]
fn a_lone_split_is_named_and_so_are_answers_that_are_left_out() {
    for path in ["d", "d/valid.jsonl"] {
        let suite = folder(&[("d/valid.jsonl", TWO_ROWS), ("d/valid-labels.lst", "0\n1\n")]);
        adopt(&suite, path, 2).says("`d/valid-labels.lst`, which may hold answers");
        assert_eq!(settings(&suite)["sources"], json!([{"path": "d/{split}.jsonl"}]));
    }
    for (path, pattern) in [
        ("d/qa_dev.jsonl", "d/qa_{split}.jsonl"),
        ("d/validation/a.jsonl", "d/{split}/a.jsonl"),
        ("dev/d/a.jsonl", "dev/d/a.jsonl"),
        ("d/test.jsonl", "d/test.jsonl"),
    ] {
        let suite = folder(&[(path, TWO_ROWS)]);
        _ = adopt(&suite, path, 2);
        assert_eq!(settings(&suite)["sources"], json!([{"path": pattern}]));
    }
    let suite = folder(&[
        ("d/val.jsonl", &TWO_ROWS.replace("answer", "hint")),
        ("d/val_answers.jsonl", &TWO_ROWS.replace("question", "note")),
    ]);
    _ = adopt(&suite, "d", 2);
    assert_eq!(settings(&suite)["grading"], json!(["answer"]));
}

#[test]
fn one_usual_name_does_not_decide_between_two_tables() {
    let pairs = ",first,second\n0,a,b\n1,c,d\n";
    for (other, text) in [
        ("d/seeds.csv", ",prompt,source\n0,a,x\n1,b,y\n"),
        ("crowd/seeds.jsonl", "{\"prompt\":1}\n{\"prompt\":2}\n{\"prompt\":3}\n"),
        ("d/votes.csv", "worker,label\nw,1\nv,0\n"),
        ("d/people.csv", "name,age\nw,30\nv,40\nu,50\n"),
    ] {
        let suite = folder(&[("d/pairs.csv", pairs), (other, text)]);
        suite.ok("git init -q && git add . && git commit -qm data");
        for command in ["caselock init .", "caselock audit"] {
            suite.sh(command).exits(2).says("`d/pairs.csv` (2 rows)").says(other);
        }
        assert!(!suite.exists("caselock.yaml"));
        suite.sh("caselock audit --path d/pairs.csv").exits(0).says("path: d/pairs.csv");
        _ = adopt(&suite, "d/pairs.csv", 2);
    }
}

#[test]
fn answers_results_and_copies_leave_no_doubt() {
    let (questions, scores) = ("id,question\n1,a\n2,b\n", "model,points\nm,1\nn,2\no,3\n");
    for files in [
        &[("q.jsonl", TWO_ROWS), ("models.csv", scores)][..],
        &[("q.csv", questions), ("answers.csv", "id,answer\n1,x\n2,y\n"), ("models.csv", scores)],
        &[("q.csv", questions), ("results/models.csv", scores)],
        &[("a/b/q.csv", questions), ("docs/models.csv", scores)],
        &[("q.csv", questions), ("q.tsv", &questions.replace(',', "\t"))],
    ] {
        let suite = folder(files);
        _ = adopt(&suite, ".", 2);
        assert!(settings(&suite)["sources"][0]["path"].as_str().unwrap().contains("q."));
    }
}

#[test]
fn what_a_program_wrote_does_not_outweigh_the_cases() {
    let rows = r#"[{"name":"a","ms":1},{"name":"b","ms":2}]"#;
    for output in ["results/timing.json", "package-lock.json"] {
        let suite = folder(&[("k/1_add.py", "a"), ("k/2_mul.py", "b"), (output, rows)]);
        _ = adopt(&suite, ".", 2);
        assert_eq!(settings(&suite)["sources"], json!([{"files": "k/{id}_*.py"}]));
    }
}

#[test]
fn like_files_are_found_among_thousands_that_are_unlike() {
    let suite = Sandbox::new();
    for n in 0..3000 {
        let row = json!({"name": 1, format!("a{n}"): 1, format!("b{n}"): 1});
        suite.write(&format!("d/{n}.jsonl"), row.to_string());
    }
    for (name, own) in [("0", "x"), ("1500", "y"), ("999", "z")] {
        let row = json!({"id": name, "left": 1, "right": 2, own: 3});
        suite.write(&format!("d/{name}.jsonl"), row.to_string());
    }
    _ = adopt(&suite, "d", 3);
}
