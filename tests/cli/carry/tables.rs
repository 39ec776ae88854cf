//! Results as tables and JSONL.

use serde_json::json;

use super::*;

#[test]
fn each_case_is_listed_and_the_new_mean_is_bounded() {
    let suite = two_releases();
    suite.write("model-x.csv", TABLE);
    let result = json!({"name": "model-x", "metrics": ["score"], "old": 0.75, "kept": 1.0,
        "low": 0.25, "high": 1.0, "missing": [], "checked": []});
    assert_eq!(
        carried(&suite, "model-x.csv --from 1.0.0 --to 2.0.0"),
        json!({"from": "1.0.0", "to": "2.0.0", "keep": ["a"], "regrade": ["b"],
            "rerun": ["c", "new"], "dropped": ["gone"], "renamed": {}, "results": [result]})
    );
    insta::assert_snapshot!(suite.sh("caselock carry model-x.csv --from 1.0.0"), @r"
    From 1.0.0 to the working cases: 4 cases
      keep     1
      regrade  1  b
      rerun    2  c, new
      dropped  1  gone

    Result   On 1.0.0  Kept    On the working cases
    model-x  0.7500    1.0000  0.2500 to 1.0000
    [exit 0]
    ");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_means() {
    let suite = two_releases();
    for (name, text, flags) in [
        (
            "a.csv",
            "\u{feff}Run of Monday;\r\n\r\nID;Score\r\na;1,0\r\nb;1,0\r\nc;0,0\r\ngone;1\r\n;\r\n",
            "",
        ),
        ("b.tsv", "id\tscore\na\tTrue\nb\tCORRECT\nc\tINCORRECT\ngone\tC\n", ""),
        ("c.csv", ",id,score\n0, a ,100%\n1,b,yes\n2,c,FALSE\n3,gone,pass\n", ""),
        ("d.csv", "Task,Reward\na,1\nb,1\nc,0\ngone,1\n", "--id Task --score Reward"),
        (
            "e.csv",
            "id,epoch,score\na,1,1\na,2,1\nb,1,0.5\nb,2,1\nc,1,0\nc,2,0.5\ngone,1,1\ngone,2,\n",
            "",
        ),
        (
            "f.json",
            r#"[{"ID":"a","Score":true},{"ID":"b","Score":1},{"ID":"c","Score":"I"},{"ID":"gone","Score":1e0}]"#,
            "",
        ),
        ("g.json", r#"{"a": true, "b": true, "c": false, "gone": true}"#, ""),
        (
            "h.json",
            r#"{"a": {"ok": 1}, "b": {"ok": 1}, "c": {"ok": 0}, "gone": {"ok": 1}}"#,
            "--score ok",
        ),
        (
            "i.json",
            r#"{"score": 0.75, "results": [{"id": "a", "m": {"acc": 1}}, {"id": "b", "m": {"acc": 1}},
                {"id": "c", "m": {"acc": 0}}, {"id": "gone", "m": {"acc": 1}}]}"#,
            "--score m.acc",
        ),
    ] {
        suite.write(name, text);
        assert_eq!(
            means(&carried(&suite, &format!("{name} --from 1.0.0 {flags}"))),
            MEANS,
            "{name}"
        );
    }
}

#[test]
fn runs_are_averaged_only_if_they_are_numbered() {
    let suite = two_releases();
    suite.write("m.csv", "id,run,score\na,Run 1,1\na,Run 2,0\nb,1,1\nb,2,1\n");
    assert_eq!(means(&carried(&suite, "m.csv --from 1.0.0"))[0], 0.75);
    suite.write("m.csv", "id,run,score\na,small-7,1\na,small-8,0\n");
    suite.sh("caselock carry m.csv --from 1.0.0").breaks("result-repeated").says("or `model`");
}

#[test]
fn a_file_that_leaves_a_doubt_is_refused_with_its_line() {
    let suite = two_releases();
    for (rows, rule, cause) in [
        ("a,1\na,0\n", "result-repeated", "a column `epoch`"),
        ("a,1\nb,85\n", "score-invalid", "--range 0..100"),
        ("a,1\nb,-1\n", "score-invalid", "outside 0 to 1"),
        ("a,1\nb,P\n", "score-invalid", "a pass or partial credit"),
        ("a,1\nb,good\n", "score-invalid", "`good` is no score"),
        ("a,1\n,1\n", "results-unreadable", "no ID"),
        ("a,1\ngonee,1\n", "results-misfit", "did you mean `gone`?"),
        ("a,1\nnew,1\n", "results-misfit", "the IDs fit `2.0.0`"),
    ] {
        suite.write("r.csv", format!("id,score\n{rows}"));
        let refusal = suite.sh("caselock carry r.csv --from 1.0.0 --out ../out").exits(1);
        refusal.breaks(rule).says(cause).says("r.csv:3");
        assert!(!suite.exists("../out"));
    }
    suite.write("r.csv", "task,acc\na,1\n");
    suite.sh("caselock carry r.csv --from 1.0.0").exits(1).says("`--id`");
    suite.sh("caselock carry r.csv --from 1.0.0 --id task").exits(1).says("`--score`");
    suite.sh("caselock carry r.csv --id task --score acc").exits(2).says("`--from`");
    suite.write("r.jsonl", r#"{"id": "a", "score": Infinity}"#);
    suite.sh("caselock carry r.jsonl --from 1.0.0").exits(1).says("`Infinity` is no score");
    suite.write("r.csv", "id,score\n");
    suite.sh("caselock carry r.csv --from 1.0.0").exits(1).says("no results here");
}

#[test]
fn scores_of_another_range_are_bounded_by_it() {
    let suite = two_releases();
    suite.write("r.csv", "id,score\na,8\nb,10\nc,1\ngone,5\n");
    assert_eq!(means(&carried(&suite, "r.csv --from 1.0.0 --range 1..10")), [6.0, 8.0, 2.75, 9.5]);
    suite.write("r.csv", "id;score\na;1,000\n");
    suite.sh("caselock carry r.csv --from 1.0.0 --range 0..5000").exits(1).says("1 or 1000");
}

#[test]
fn a_case_without_a_result_is_listed_and_counts_in_no_mean() {
    let suite = two_releases();
    let rows = [json!({"id": "a", "error": "timeout"}), json!({"id": "c", "score": 1})];
    suite.write("r.jsonl", jsonl(&rows) + "{\"id\": \"gone\", \"score\": NaN}\n");
    let result = &carried(&suite, "r.jsonl --from 1.0.0 --out ../out")["results"][0];
    assert_eq!(result["missing"], json!(["a", "b", "gone"]));
    let means = ["old", "kept", "low", "high"].map(|key| result[key].as_f64());
    assert_eq!(means, [Some(1.0), None, Some(0.0), Some(1.0)]);
    assert_eq!(suite.ok("ls ../out && wc -l < ../out/r.rerun.jsonl"), "r.rerun.jsonl\n4");
    suite
        .sh("caselock carry r.jsonl --from 1.0.0")
        .says("no result for 3 cases of 1.0.0: a, b, gone");

    suite.write("zero.csv", "id,score,error\na,0,timeout\nb,1,\nc,1,False\n");
    suite
        .sh("caselock carry zero.csv --from 1.0.0")
        .says("the score counts in 1 row with an error");
}

#[test]
fn kept_results_are_written_under_their_new_ids_and_join_the_next_run() {
    let suite = two_releases();
    suite.edit("data.jsonl", r#""id":"a""#, r#""id":"sum""#);
    suite.ok("caselock link --moved");
    suite.write("m.csv", TABLE);
    assert_eq!(carried(&suite, "m.csv --from 1.0.0 --out ../out")["renamed"], json!({"sum": "a"}));
    let kept: Value = suite.read("../out/m/kept.jsonl").parse().unwrap();
    assert_eq!((&kept["id"], &kept["score"]), (&json!("sum"), &json!(1)));
    assert_eq!(suite.read("../out/m.regrade.jsonl"), jsonl(&second()[3..]));
    assert_eq!(suite.read("../out/m.rerun.jsonl").lines().count(), 2);
    suite.sh("caselock carry m.csv --from 1.0.0 --out ../out").exits(2).says("not an empty folder");

    suite.release("");
    suite.write("../out/m/rest.csv", "id,score\nb,0\nc,1\nnew,0\n");
    assert_eq!(means(&carried(&suite, "../out/m --from 3.0.0")), [0.5; 4]);
    suite.write("../out/m/twice.csv", "id,score\nsum,0\n");
    suite.sh("caselock carry ../out/m --from 3.0.0").breaks("result-repeated").says("kept.jsonl");
}

#[test]
fn several_results_are_ranked_with_the_places_that_could_change() {
    let old = Vec::from_iter((0..5).map(|n| case(&n.to_string(), &format!("Is it {n}?"), "yes")));
    let mut new = old.clone();
    new[4]["answer"] = json!("no");
    let suite = released(CONFIG, &[&old, &new]);
    let rows = |(model, scores): (&str, &str)| -> String {
        scores.chars().enumerate().map(|(n, score)| format!("{model},{n},{score}\n")).collect()
    };
    let models = [("../weak", "00001"), ("fair", "11101"), ("good", "11110")].map(rows);
    suite.write("board.csv", format!("model,id,score\n{}", models.concat()));
    suite.write("near.csv", "id,score\n0,1\n1,1\n2,0.5\n3,1\n4,1\n");
    insta::assert_snapshot!(suite.ok("caselock carry board.csv near.csv --from 1.0.0 --to 2.0.0 --out ../out"), @r"
    From 1.0.0 to 2.0.0: 5 cases
      keep     4
      regrade  1  4
      rerun    0
      dropped  0

    Result   On 1.0.0  Kept    On 2.0.0          Rank  Could be
    good     0.8000    1.0000  0.8000 to 1.0000  1     1 to 2
    near     0.9000    0.8750  0.7000 to 0.9000  2     1 to 3
    fair     0.8000    0.7500  0.6000 to 0.8000  3     1 to 3
    ../weak  0.2000    0.0000  0.0000 to 0.2000  4     4

    Ranked on the 4 kept cases that all results have.
    ");
    assert!(suite.exists("../out/___weak/kept.jsonl") && !suite.exists("../weak"));
}

#[test]
fn a_split_can_be_carried_alone() {
    let in_splits = |mut cases: Vec<Value>| {
        cases.iter_mut().for_each(|case| case["split"] = json!("test"));
        cases.push(json!({"id": "shot", "question": "Is it so?", "answer": "yes", "split": "dev"}));
        cases
    };
    let suite = released(CONFIG, &[&in_splits(first()), &in_splits(second())]);
    suite.write("r.csv", TABLE);
    assert_eq!(carried(&suite, "r.csv --from 1.0.0")["results"][0]["missing"], json!(["shot"]));
    assert_eq!(means(&carried(&suite, "r.csv --from 1.0.0 --split test")), MEANS);
    suite
        .sh("caselock carry r.csv --from 1.0.0 --split tests")
        .exits(2)
        .says("did you mean `test`?");
}

#[test]
fn an_id_is_found_in_either_unicode_form() {
    let suite = released(CONFIG, &[&[case("café", "Is it open?", "yes")]]);
    suite.write("r.csv", "id,score\ncafe\u{301},1\n");
    assert_eq!(means(&carried(&suite, "r.csv --from 1.0.0")), [1.0; 4]);
}

#[test]
fn a_kept_score_is_refused_for_a_case_that_has_changed_since() {
    let suite = two_releases();
    suite.write("m.csv", TABLE);
    carried(&suite, "m.csv --from 1.0.0 --out ../out");
    suite.write("../out/m/rest.csv", "id,score\nb,0\nc,1\nnew,0\n");
    suite.edit("data.jsonl", r#""answer":"4""#, r#""answer":"four""#);
    suite.release("");
    let refusal = suite.sh("caselock carry ../out/m --from 3.0.0").exits(1);
    refusal.says("kept for another `a`").says("`--from 2.0.0`");
    assert_eq!(means(&carried(&suite, "../out/m --from 2.0.0")), [0.5, 1.0 / 3.0, 0.25, 0.5]);
}

#[test]
fn a_column_with_the_cases_identity_is_compared() {
    let suite = released(&CONFIG.replace("[]", "question"), &[&first()]);
    suite.write("data.jsonl", jsonl(&second()));
    suite.ok("caselock amend c --reason 'Ask for the name'");
    suite.release("");
    for template in ["{}", "Q: {}  A:"] {
        let row = |case: &Value| {
            let question = template.replace("{}", case["question"].as_str().unwrap());
            json!({"id": case["id"], "Question": question, "answer": "The model's", "score": 1})
        };
        suite.write("r.jsonl", jsonl(&Vec::from_iter(first()[1..].iter().map(row))));
        let checked = &carried(&suite, "r.jsonl --from 1.0.0")["results"][0]["checked"];
        assert_eq!(*checked, json!(["question"]));
        let refusal = suite.sh("caselock carry r.jsonl --from 2.0.0").exits(1);
        refusal.says("`question` is not that of `c`").says("`--from 1.0.0`");
        carried(&suite, "r.jsonl --from 2.0.0 --unchecked question");
    }
}

#[test]
fn a_table_may_name_its_cases_as_the_suite_does() {
    let cases =
        [1, 2].map(|n| json!({"index": n, "topic": "sums", "question": format!("Is it {n}?")}));
    for (rule, table) in [
        ("id: index", "id,index,score\n7,1.0,1\n8,2.0,0\n"),
        ("id: [topic, index]", ",topic,score\n1,sums,1\n2,sums,0\n"),
        ("id_from: [question]", "question,score\nIs it 1?,1\nIs it 2?,0\n"),
    ] {
        let config = format!(
            "name: qa\nkind: records\n{rule}\nidentity: question\nsources:\n  - path: data.jsonl\n"
        );
        let suite = released(&config, &[&cases]);
        suite.write("r.csv", table);
        assert_eq!(means(&carried(&suite, "r.csv --from 1.0.0")), [0.5; 4], "{rule}");
    }
}

#[test]
fn models_with_no_case_in_common_have_no_rank() {
    let suite = two_releases();
    suite.write("r.csv", "id,model_name,score\na,x,1\nb,y,0\n");
    let results = &carried(&suite, "r.csv --from 1.0.0")["results"];
    assert_eq!((&results[0]["old"], &results[1]["old"]), (&json!(1.0), &json!(0.0)));
    assert_eq!(results[0]["rank"], json!({"kept": null, "best": 1, "worst": 2}));
}

#[test]
fn a_split_that_the_new_side_lacks_is_refused() {
    let of_split = |split: &str| [json!({"id": "a", "question": "Is it so?", "split": split})];
    let config = CONFIG.replace("grading: answer\nannotations: note\n", "");
    let suite = released(&config, &[&of_split("dev"), &of_split("validation")]);
    suite.write("r.csv", "id,score\na,1\n");
    let refusal = suite.sh("caselock carry r.csv --from 1.0.0 --to 2.0.0 --split dev").exits(2);
    refusal.says("no case of 2.0.0 has the split `dev`");
}

const MADE_IDS: &str = "name: qa\nkind: records\nid_from: [question]\nidentity: []\n\
    grading: answer\nsources:\n  - path: data.jsonl\n";

fn asking(questions: &[&str]) -> Vec<Value> {
    questions.iter().map(|it| json!({"question": it, "answer": "Mars"})).collect()
}

/// The same scores as a table of questions, and as a harness's log.
fn scores_by_text(suite: &Sandbox, name: &str, rows: &[Value]) -> [String; 2] {
    let table =
        Vec::from_iter(rows.iter().map(|it| json!({"question": it["question"], "score": 0})));
    let paths = [format!("../{name}.jsonl"), format!("../{name}/samples_qa_2027.jsonl")];
    suite.write(&paths[0], jsonl(&table));
    suite.write(&paths[1], jsonl(&super::lm_eval::samples(rows)));
    paths
}

#[test]
fn a_corrected_row_is_known_by_its_new_text_and_not_by_its_old() {
    let [old, new] = ["Which planet is red? Give its name.", "Which planet is red?"]
        .map(|first| asking(&[first, "Where is Olympus Mons?"]));
    let suite = released(MADE_IDS, &[&old]);
    suite.write("data.jsonl", jsonl(&new));
    suite.ok("caselock amend --all --yes --reason Shorter");
    suite.release("");
    for stale in scores_by_text(&suite, "old", &old) {
        let refused = suite.sh(&format!("caselock carry {stale} --from 2.0.0 --to 2.0.0"));
        refused.exits(1).breaks("results-misfit").says("give `--from 1.0.0`");
        let carried = carried(&suite, &format!("{stale} --from 1.0.0"));
        assert_eq!(carried["rerun"].as_array().unwrap().len(), 1);
    }
    for fresh in scores_by_text(&suite, "new", &new) {
        let carried = carried(&suite, &format!("{fresh} --from 2.0.0"));
        assert_eq!(carried["keep"].as_array().unwrap().len(), 2);
        assert_eq!(carried["results"][0]["missing"], json!([]));
    }
}

#[test]
fn each_copy_of_a_row_has_its_own_result() {
    let rows = asking(&["Which planet is red?", "Where is Olympus Mons?", "Which planet is red?"]);
    let suite = released(MADE_IDS, &[&rows]);
    for path in scores_by_text(&suite, "all", &rows) {
        let carried = carried(&suite, &format!("{path} --from 1.0.0 --to 1.0.0"));
        assert_eq!(carried["keep"].as_array().unwrap().len(), 3);
        assert_eq!(carried["results"][0]["missing"], json!([]));
    }
    let [table, _] = scores_by_text(&suite, "more", &[&rows[..], &rows[..1]].concat());
    suite.sh(&format!("caselock carry {table} --from 1.0.0")).breaks("result-repeated");
}

#[test]
fn beside_an_id_a_column_of_the_models_answers_is_not_held_to_the_cases() {
    let config = MADE_IDS.replace("[question]", "[question, answer]").replace("[]", "question");
    let suite = released(&config, &[&asking(&["Which planet is red?"])]);
    suite.ok(r#"caselock cases | jq -c '{id: .case_id, answer: "Venus", score: 0}' >../r.jsonl"#);
    assert_eq!(means(&carried(&suite, "../r.jsonl --from 1.0.0")), [0.0; 4]);
}
