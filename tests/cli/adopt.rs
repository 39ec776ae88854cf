//! `caselock init PATH`: docs/adopting.md.

mod guesses;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

fn folder(files: &[(&str, &str)]) -> Sandbox {
    let suite = Sandbox::new();
    files.iter().for_each(|(path, text)| suite.write(path, text));
    suite
}

/// Runs `init`, and asserts that the suite passes `check` with the number of cases that it gave.
#[track_caller]
fn adopt(suite: &Sandbox, arguments: &str, cases: usize) -> Output {
    let output = suite.sh(&format!("caselock init --format json {arguments}")).exits(0);
    assert_eq!(output.json()["cases"], cases, "{output}");
    suite.sh("caselock check").exits(0).says(&format!("{cases} cases"));
    assert!(!suite.exists("cases"));
    output
}

/// The settings from `sources` on.
fn settings(suite: &Sandbox) -> Value {
    let mut all: Value = serde_yaml::from_str(&suite.read("caselock.yaml")).unwrap();
    all.as_object_mut().unwrap().retain(|key, _| !["name", "kind", "branch"].contains(&&**key));
    all
}

const TWO_ROWS: &str = "{\"id\":1,\"question\":\"a?\",\"answer\":\"x\"}\n\
                        {\"id\":2,\"question\":\"b?\",\"answer\":\"y\"}\n";

#[test]
fn it_explains_its_guesses_and_names_all_that_it_leaves_out() {
    let suite = folder(&[
        ("data/qa.jsonl", TWO_ROWS),
        ("data/old/more.csv", "id,prompt\n7,c?\n"),
        ("data/logo.png", "x"),
        ("data/README.md", "x"),
        ("src/evaluate.py", "x"),
    ]);
    insta::assert_snapshot!(suite.sh("caselock init data"), @r"
    Set up `suite` for records, publishing on `main`: wrote 2 files.

        sources:
          # Each row is one case.
          - path: data/qa.jsonl
        # Each case has its own `id`.
        id: id
        # This seems to be what the model is asked. To change it takes a new ID.
        identity: [question]
        # These seem to be answers, which the model never sees.
        grading: [answer]

    These settings read 2 cases.
    Not covered in data/: `logo.png`
    Not covered in data/old/: `more.csv`
    --- stderr
    warning: no source reads `more.csv` in data/old/ (1 row); add a source for cases, or `files` for what a result rests on
    warning: no source covers `src/evaluate.py`, which may grade the answers; list a grader under `grading_files`, or a release will not see it change
    Installed the hooks: pre-commit, pre-merge-commit, pre-push.
    next: correct caselock.yaml where it is wrong, commit, then run `caselock tag`
    [exit 0]
    ");
    suite.release("");
    suite.ok("caselock verify");
}

#[test]
fn splits_and_subsets_are_named_and_a_recorded_index_is_the_id() {
    let table = |word: &str| format!(",Question,Answer\n0,{word} a?,A\n1,{word} b?,B\n");
    let suite = Sandbox::new();
    for name in ["dev/art_dev", "dev/high_law_dev", "test/art_test", "test/high_law_test"] {
        suite.write(&format!("data/{name}.csv"), table(name));
    }
    _ = adopt(&suite, "data/dev data/test", 8);
    assert_eq!(
        settings(&suite),
        json!({
            "sources": [{"path": "data/{split}/{subset}_{split}.csv", "files": "data/dev/{subset}_dev.csv"}],
            "id": ["split", "subset", "index"], "identity": ["Question"], "grading": ["Answer"],
        })
    );
}

#[test]
fn few_shot_rows_without_a_split_are_named() {
    let suite =
        folder(&[("d/main.jsonl", TWO_ROWS), ("d/few_shot.jsonl", &TWO_ROWS.replace('?', "!"))]);
    adopt(&suite, "d", 4).says("`d/few_shot.jsonl` seem to be for few-shot examples");
}

#[test]
fn rows_are_found_under_keys() {
    let rows = r#"[{"input":"a","target":"1"},{"input":"a","target":"2"}]"#;
    let keyed = r#"{"7":{"question":"a"},"9":{"question":"b"}}"#;
    let deep =
        r#"{"data":[{"title":"t","qas":[{"id":1,"question":"a"},{"id":2,"question":"b"}]}]}"#;
    for (text, source, key, id) in [
        (
            &*format!(r#"{{"canary":"x","examples":{rows}}}"#),
            json!({"rows": "examples"}),
            "id_from",
            json!(["input", "target"]),
        ),
        (keyed, json!({"rows": ".", "key": "id"}), "id", json!("id")),
        (deep, json!({"rows": "data.qas"}), "id", json!("id")),
    ] {
        let suite = folder(&[("a.json", text)]);
        _ = adopt(&suite, "a.json", 2);
        let mut all = settings(&suite);
        all["sources"][0].as_object_mut().unwrap().remove("path");
        assert_eq!((&all["sources"][0], &all[key]), (&source, &id));
    }
}

#[test]
fn a_file_with_worked_examples_is_one_case() {
    let puzzle =
        |n: u8| format!(r#"{{"train":[{{"input":{n}}},{{"input":0}}],"test":[{{"input":9}}]}}"#);
    let suite = folder(&[("d/training/a1.json", &puzzle(1)), ("d/evaluation/b2.json", &puzzle(2))]);
    _ = adopt(&suite, "d", 2);
    assert_eq!(
        settings(&suite),
        json!({"sources": [{"path": "d/{split}/{id}.json"}], "id": "id", "identity": [], "grading": []})
    );
}

#[test]
fn answers_are_joined_and_named_files_are_covered() {
    let suite = folder(&[
        ("d/q_go.jsonl", r#"{"id":"g","question":"a","image":"1.png"}"#),
        ("d/q_py.jsonl", r#"{"id":"p","question":"b","image":"2.png"}"#),
        ("d/q_settings.jsonl", r#"{"retries":3}"#),
        ("d/answers/go.jsonl", r#"{"id":"g","ground_truth":1}"#),
        ("d/policy.md", "Be kind."),
        ("images/1.png", "1"),
        ("images/2.png", "2"),
    ]);
    let output = adopt(&suite, "d", 2);
    assert_eq!(
        output.says("no source reads `q_settings.jsonl` in d/").json()["uncovered"],
        json!(["d/q_settings.jsonl"])
    );
    assert_eq!(
        settings(&suite)["sources"],
        json!([{
            "path": "d/q_{subset}.jsonl", "join": "d/answers/{subset}.jsonl",
            "files": ["images/{image}", "d/policy.md"], "exclude": "d/q_settings.jsonl",
        }])
    );
    assert_eq!(settings(&suite)["grading"], json!(["ground_truth"]));
}

#[test]
fn a_table_keeps_its_first_row_unless_that_is_a_header() {
    for (name, text, columns) in [
        ("a.tsv", "\"Yes,\" she said, twice\t18\nWho, then\t3\n", 2),
        ("a.csv", "Pick one,red,blue,A\nPick two,up,down,A\n", 4),
        ("a.csv", "My benchmark\nQuestion;Answer\na;1\nb;2\n", 0),
        ("a.csv", "\u{feff}frage,antwort\r\na,1\r\n\r\nb,2\r\n", 0),
    ] {
        let suite = folder(&[(name, text)]);
        let output = adopt(&suite, name, 2);
        assert_eq!(
            settings(&suite)["sources"][0]["columns"].as_array().map_or(0, Vec::len),
            columns
        );
        assert_eq!(output.stderr.contains("seems to be data"), columns > 0);
    }
}

#[test]
fn a_folder_is_a_task() {
    let suite = folder(&[("tasks/c/taks.yaml", "instruction: c")]);
    for id in ["a", "b"] {
        suite.write(&format!("tasks/{id}/task.yaml"), format!("instruction: {id}\ntags: [x]\n"));
        for name in ["tests/check.py", "run-tests.sh", "solution.sh", "Dockerfile"] {
            suite.write(&format!("tasks/{id}/{name}"), "x");
        }
    }
    adopt(&suite, ".", 2).says("are left out: `tasks/c`");
    assert_eq!(
        settings(&suite),
        json!({
            "sources": [{
                "path": "tasks/{id}/task.yaml", "files": "tasks/{id}/**",
                "grading_files": ["tasks/{id}/run-tests.sh", "tasks/{id}/tests/**"],
                "annotation_files": "tasks/{id}/solution.sh", "exclude": "tasks/c",
            }],
            "id": "id", "identity": ["instruction"], "grading": [], "annotations": ["tags"],
        })
    );

    suite.write("tasks/b/Dockerfile", "FROM scratch\nCOPY a \\\n  ./tests/check.py /app/\n");
    suite.ok("rm caselock.yaml");
    adopt(&suite, ".", 2)
        .says("`tests/**` asks for a rerun, since the containers of `tasks/b` get");
    assert_eq!(settings(&suite)["sources"][0]["grading_files"], "tasks/{id}/run-tests.sh");
}

#[test]
fn a_file_has_the_role_of_what_reads_it() {
    let (tests, solution) = ("tasks/{id}/tests/**", "tasks/{id}/solution/**");
    for (path, text, roles) in [
        ("Dockerfile", "RUN --mount=type=cache,target=/c make", json!([tests, solution])),
        ("compose.yaml", "volumes: ['./logs:/logs']", json!([tests, solution])),
        ("tests/test.sh", "sh solution/solve.sh | cmp - out", json!([[tests, solution], null])),
        ("Dockerfile.agent", "COPY . /app", json!([null, null])),
        ("Containerfile", "copy solution /app", json!([tests, null])),
        ("Dockerfile", "RUN --mount=target=/s cp -r /s /app", json!([null, null])),
        ("docker-compose.yaml", "volumes:\n  - .:/app", json!([null, null])),
        ("compose.yml", "volumes: [{type: bind, source: ./tests}]", json!([null, solution])),
    ] {
        let suite = folder(&[]);
        for id in ["a", "b"] {
            suite.write(&format!("tasks/{id}/task.yaml"), format!("instruction: {id}\n"));
            suite.write(&format!("tasks/{id}/tests/test.sh"), "true");
            suite.write(&format!("tasks/{id}/solution/solve.sh"), "echo 1");
        }
        suite.write(&format!("tasks/b/{path}"), text);
        _ = adopt(&suite, "tasks", 2);
        let source = &settings(&suite)["sources"][0];
        assert_eq!(json!([source["grading_files"], source["annotation_files"]]), roles, "{text}");
    }
}

#[test]
fn numbered_programs_are_cases() {
    let suite = folder(&[("k/l1/1_add.py", "a"), ("k/l1/2_mul.py", "b"), ("k/l2/1_net.py", "c")]);
    _ = adopt(&suite, "k", 3);
    assert_eq!(settings(&suite)["sources"], json!([{"files": "k/{subset}/{id}_*.py"}]));
    assert_eq!(settings(&suite)["id"], json!(["subset", "id"]));
}

#[test]
fn flags_take_the_place_of_guesses() {
    let suite = folder(&[("a.jsonl", TWO_ROWS)]);
    suite.sh("caselock init a.jsonl --id questoin").exits(2).says("did you mean `question`");
    assert!(!suite.exists("caselock.yaml") && !suite.exists(".git"));
    _ = adopt(&suite, "a.jsonl --id question --no-identity --annotation answer --grading id", 2);
    assert_eq!(
        settings(&suite),
        json!({
            "sources": [{"path": "a.jsonl"}],
            "id": "question", "identity": [], "grading": ["id"], "annotations": ["answer"],
        })
    );
    suite.sh("caselock init a.jsonl").exits(2).says("caselock.yaml is here already");
}

#[test]
fn a_damaged_file_is_refused_and_not_passed_over() {
    let suite =
        folder(&[("d/a.jsonl", TWO_ROWS), ("d/b.jsonl", TWO_ROWS), ("d/c.jsonl", "{\"id\":")]);
    suite.sh("caselock init d").exits(1).says("d/c.jsonl:1");
    suite.sh("caselock check").exits(1).says("d/c.jsonl:1");
}

#[test]
fn without_cases_nothing_is_written() {
    let suite = folder(&[("d/README.md", "x"), ("e/a.json", "[{"), ("../outside.jsonl", TWO_ROWS)]);
    suite.sh("caselock init d").exits(2).says("no cases in `d`");
    suite.sh("caselock init e").exits(1).says("e/a.json:1");
    suite.write("e/b.csv", "id, question\n1, a\n");
    suite.sh("caselock init e/b.csv").exits(1).says("spaces");
    suite.sh("caselock init missing").exits(2).says("missing");
    suite.sh("caselock init ../outside.jsonl").exits(2).says("outside this folder");
    assert_eq!(suite.ok("ls -A"), "d\ne");
}

#[test]
fn names_in_the_data_stay_text() {
    let rows = "{\"a\\nname: x\":\"long one\"}\n{\"a\\nname: x\":\"long two\"}\n";
    let suite = folder(&[("{d} #1/no: \u{1b}[2J.jsonl", rows)]);
    let output = suite.sh("caselock init .").exits(0);
    assert!(!output.says("2 cases").to_string().contains('\u{1b}'));
    assert_eq!(settings(&suite)["id_from"], json!(["a\nname: x"]));
}

#[test]
fn numbered_files_of_two_variants_are_not_two_tasks() {
    let suite = Sandbox::new();
    for (variant, n) in ["a", "b"].into_iter().flat_map(|it| (1..=25).map(move |n| (it, n))) {
        for end in ["prompt.txt", "test.sv"] {
            suite.write(&format!("{variant}/P{n}_adder_{end}"), format!("{variant}{n}"));
        }
    }
    _ = adopt(&suite, ".", 50);
    assert_eq!(
        settings(&suite)["sources"],
        json!([{"files": "{subset}/{id}_*", "grading_files": "{subset}/{id}_*test.sv"}])
    );
}

#[test]
fn a_later_case_need_not_be_named_like_the_first_ones() {
    let case = |id: u8| format!("id: {id}\nquestion: q{id}\n");
    let suite = folder(&[("d/task_1.yaml", &case(1)), ("d/task_2.yaml", &case(2))]);
    _ = adopt(&suite, "d", 2);
    suite.write("d/other.yaml", case(3));
    suite.sh("caselock check").exits(0).says("3 cases");
}

#[test]
fn few_shot_examples_are_tied_with_their_answers_under_any_name() {
    let (question, answer) = (r#"{"id":N,"question":"N?"}"#, r#"{"id":N,"answer":"x"}"#);
    let suite = Sandbox::new();
    for (split, ids) in [("dev", ["1", "2"]), ("test", ["3", "4"])] {
        for (folder, row) in [("questions", question), ("answers", answer)] {
            let rows = ids.map(|id| row.replace('N', id)).join("\n");
            suite.write(&format!("{{a}}/{folder}/{split}.jsonl"), rows);
        }
    }
    _ = adopt(&suite, ".", 4);
    assert_eq!(
        settings(&suite)["sources"][0]["files"],
        json!(["{{a}}/questions/dev.jsonl", "{{a}}/answers/dev.jsonl"])
    );
}

#[test]
fn a_title_is_skipped_and_a_row_with_empty_cells_is_not() {
    let table = "index\tverdict\ttext\n0\tYes\tHe said so.\n1\tNo\tShe saw it.\n";
    let clean = folder(&[("test.tsv", table)]);
    _ = adopt(&clean, "test.tsv", 2);
    for title in ["Hearsay\n", "Hearsay\t\t\nSpring edition\t\t\n\t\t\n"] {
        let titled = folder(&[("test.tsv", &format!("{title}{table}"))]);
        _ = adopt(&titled, "test.tsv", 2);
        assert_eq!(titled.ok("caselock digest"), clean.ok("caselock digest"));
    }
    _ = adopt(&folder(&[("test.csv", "Red,\nBlue,\nGreen,leaf\nWhite,snow\n")]), "test.csv", 4);
}
