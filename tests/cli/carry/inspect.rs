//! Inspect's logs. `scripts/real-harnesses` tries the real one.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::*;

/// Only the answer `Mars` is missed.
fn log(cases: &[Value]) -> Value {
    let sample = |case: &Value| {
        let value = if case["answer"] == "Mars" { "I" } else { "C" };
        json!({"id": case["id"], "epoch": 1, "input": case["question"], "target": case["answer"],
            "metadata": {}, "scores": {"match": {"value": value}}})
    };
    let eval = json!({"task": "qa", "model": "mock/x", "config": {"epochs_reducer": ["mean"]}});
    json!({"version": 2, "eval": eval, "samples": Vec::from_iter(cases.iter().map(sample))})
}

fn samples(log: &mut Value) -> &mut Vec<Value> {
    log["samples"].as_array_mut().unwrap()
}

fn archive(mut log: Value, header: &str, method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, value: &Value| {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(value.to_string().as_bytes()).unwrap();
    };
    for (n, sample) in samples(&mut log).drain(..).enumerate() {
        add(&format!("samples/{n}_epoch_1.json"), &sample);
    }
    add(header, &log);
    zip.finish().unwrap().into_inner()
}

fn selected(suite: &Sandbox, folder: &str) -> Value {
    let config: Value = suite.read(&format!("{folder}/mock_x.run-config.json")).parse().unwrap();
    config["eval_config"]["sample_id"].clone()
}

#[test]
fn both_formats_give_the_version_and_the_samples_to_run() {
    let suite = two_releases();
    suite.write("a.json", log(&first()).to_string());
    suite.write("b.eval", archive(log(&first()), "header.json", CompressionMethod::Zstd));
    suite.write(
        "c.eval",
        archive(log(&first()), "_journal/start.json", CompressionMethod::Deflated),
    );
    for name in ["a.json", "b.eval", "c.eval"] {
        let carried = carried(&suite, &format!("{name} --out ../{name}"));
        assert_eq!((&carried["from"], means(&carried)), (&json!("1.0.0"), MEANS));
        assert_eq!(carried["results"][0]["name"], "mock/x");
        assert_eq!(selected(&suite, &format!("../{name}")), json!(["b", "c", "new"]));
    }
    suite.ok("head -c 300 b.eval > cut.eval && head -c 300 a.json > cut.json");
    suite.sh("caselock carry cut.eval").exits(1).says("not a whole log");
    suite.sh("caselock carry cut.json").exits(1).says("invalid JSON");
}

#[test]
fn samples_that_inspect_numbered_are_found_by_text_or_position() {
    let suite = two_releases();
    for (name, template) in [("plain", "{}"), ("prompted", "Answer briefly: {}")] {
        let mut log = log(&first());
        for (n, sample) in samples(&mut log).iter_mut().enumerate() {
            let text = template.replace("{}", sample["input"].as_str().unwrap());
            sample["input"] =
                json!([{"role": "user", "content": [{"type": "text", "text": text}]}]);
            (sample["id"], sample["target"]) = (json!(n + 1), json!(""));
        }
        suite.write("log.json", log.to_string());
        assert_eq!(means(&carried(&suite, &format!("log.json --out ../{name}"))), MEANS);
        assert_eq!(selected(&suite, &format!("../{name}")), json!(["qa:1", "qa:3", "qa:4"]));
    }
}

#[test]
fn any_part_of_a_sample_may_show_another_version() {
    let old =
        Vec::from_iter((0..5).map(|n| case(&n.to_string(), &format!("Is it {n}? Say."), "yes")));
    let edits: [fn(&mut Vec<Value>); 3] = [
        |cases| cases[0]["answer"] = json!("no"),
        |cases| cases.iter_mut().for_each(|case| case["answer"] = json!("true")),
        |cases| cases[0]["question"] = json!("Is it 0?"),
    ];
    for edit in edits {
        let mut new = old.clone();
        edit(&mut new);
        let (suite, mut log) = (released(CONFIG, &[&old, &new]), log(&old));
        for sample in samples(&mut log) {
            sample["input"] = json!(format!("Q: {}\nA:", sample["input"].as_str().unwrap()));
        }
        suite.write("log.json", log.to_string());
        suite.sh("caselock carry log.json --from 2.0.0").exits(1).says("the results fit `1.0.0`");
        assert_eq!(carried(&suite, "log.json")["from"], "1.0.0");
    }
}

#[test]
fn the_log_of_another_benchmark_is_refused_though_its_ids_fit() {
    let (suite, mut log) = (two_releases(), log(&first()));
    samples(&mut log).iter_mut().for_each(|sample| sample["input"] = json!("Write a poem."));
    suite.write("log.json", log.to_string());
    suite.sh("caselock carry log.json --from 1.0.0").exits(1).says("--unchecked input");
}

#[test]
fn epochs_are_reduced_as_inspect_does_and_an_unscored_sample_is_missing() {
    let (suite, mut log) = (two_releases(), log(&first()));
    let mut again = samples(&mut log).clone();
    for sample in &mut again {
        (sample["epoch"], sample["scores"]["match"]["value"]) = (json!(2), json!("P"));
    }
    (again[0]["scores"], again[0]["error"]) = (json!({}), json!({"message": "timeout"}));
    again[1]["invalidation"] = json!({"author": "test"});
    samples(&mut log).extend(again);
    log["samples"][0]["scores"]["match"]["value"] = json!("unscored");
    suite.write("log.json", log.to_string().replace("\"unscored\"", "NaN"));
    let carried = carried(&suite, "log.json");
    assert_eq!(means(&carried), [0.5, 0.75, 0.1875, 0.9375]);
    assert_eq!(carried["results"][0]["missing"], json!(["gone"]));

    log["eval"]["config"]["epochs_reducer"] = json!(["max"]);
    suite.write("log.json", log.to_string());
    suite.sh("caselock carry log.json").exits(1).says("no reduced scores");
    let best = [("gone", 1), ("c", 0), ("a", 1), ("b", 1)];
    let best = best.map(|(id, value)| json!({"sample_id": id, "value": value}));
    log["reductions"] = json!([{"scorer": "match", "reducer": "max", "samples": best}]);
    suite.write("log.json", log.to_string());
    assert_eq!(means(&super::carried(&suite, "log.json")), MEANS);
}

#[test]
fn one_of_several_scores_is_chosen() {
    let (suite, mut log) = (two_releases(), log(&first()));
    for sample in samples(&mut log) {
        sample["scores"]["rubric"] = json!({"value": {"polite": "yes", "length": 120}});
    }
    suite.write("log.json", log.to_string());
    suite.sh("caselock carry log.json").exits(2).says("`match`, `rubric.length`, `rubric.polite`");
    assert_eq!(means(&carried(&suite, "log.json --score match")), MEANS);
    assert_eq!(means(&carried(&suite, "log.json --score polite"))[0], 1.0);
    suite.sh("caselock carry log.json --score length").exits(1).breaks("score-invalid");
}

#[test]
fn a_choices_letter_is_checked_unless_the_choices_are_shuffled() {
    let choice = |n: usize| {
        let choices = [format!("{n} legs"), format!("{n} wings")];
        json!({"id": n, "question": format!("What has beast {n}?"), "choices": choices, "answer": n % 2})
    };
    let cases = Vec::from_iter((0..5).map(choice));
    let (suite, mut log) = (released(CONFIG, &[&cases]), log(&cases));
    for (n, sample) in samples(&mut log).iter_mut().enumerate() {
        (sample["choices"], sample["target"]) =
            (cases[n]["choices"].clone(), json!(["A", "B"][n % 2]));
    }
    let checked = |log: &Value| {
        suite.write("log.json", log.to_string());
        carried(&suite, "log.json")["results"][0]["checked"].clone()
    };
    assert_eq!(checked(&log), json!(["answer", "choices", "question"]));

    log["samples"][0]["target"] = json!("B");
    suite.write("log.json", log.to_string());
    suite.sh("caselock carry log.json").exits(1).says("`target` is not that of `0`");
    log["samples"][0]["choices"].as_array_mut().unwrap().reverse();
    assert_eq!(checked(&log), json!(["choices", "question"]));
}

#[test]
fn a_log_that_was_graded_against_other_answers_is_refused() {
    let (suite, mut log) = (two_releases(), log(&first()));
    samples(&mut log).iter_mut().for_each(|sample| sample["target"] = json!("Another"));
    suite.write("log.json", log.to_string());
    suite.sh("caselock carry log.json --from 1.0.0").exits(1).says("--unchecked target");
    assert_eq!(means(&carried(&suite, "log.json --from 1.0.0 --unchecked target")), MEANS);
}

#[test]
fn kept_scores_join_no_run_of_another_model() {
    let (suite, mut rest) = (two_releases(), log(&second()));
    suite.write("log.json", log(&first()).to_string());
    carried(&suite, "log.json --out ../out");
    samples(&mut rest).remove(1);
    for (model, lows) in [("mock/x", &[0.75][..]), ("mock/y", &[0.25, 0.5])] {
        rest["eval"]["model"] = json!(model);
        suite.write("../out/mock_x/rest.json", rest.to_string());
        let joined = carried(&suite, "../out/mock_x --from 2.0.0");
        assert_eq!(
            Vec::from_iter(joined["results"].as_array().unwrap().iter().map(|it| &it["low"])),
            Vec::from_iter(lows)
        );
    }
}

#[test]
fn numbers_that_may_be_positions_select_nothing_once_the_cases_have_shifted() {
    let old = Vec::from_iter((1..5).map(|n| case(&n.to_string(), &format!("Is it {n}?"), "yes")));
    let mut new = old.clone();
    new[2]["question"] = json!("Is it three?");
    let (suite, mut log) = (released(CONFIG, &[&old, &new, &new[1..]]), log(&old));
    suite.write("named.json", log.to_string());
    samples(&mut log).iter_mut().zip(1..).for_each(|(sample, n)| sample["id"] = json!(n));
    suite.write("numbered.json", log.to_string());
    for (name, to) in [("named", "3.0.0"), ("numbered", "2.0.0")] {
        carried(&suite, &format!("{name}.json --to {to} --out ../{name}"));
        assert_eq!(selected(&suite, &format!("../{name}")), json!(["3"]));
    }
    suite.sh("caselock carry numbered.json --out ../out").exits(0).says("does not show what");
    assert!(!suite.exists("../out/mock_x.run-config.json"));
}

#[test]
fn a_prompt_that_still_holds_a_shortened_question_is_of_the_longer_one() {
    for shortened in [1, 4] {
        let mut leaky = first();
        for case in &mut leaky[..shortened] {
            let [question, answer] = ["question", "answer"].map(|key| case[key].as_str().unwrap());
            case["question"] = json!(format!("{question} {answer}"));
        }
        let suite = released(CONFIG, &[&leaky, &first()]);
        let mut log = log(&leaky);
        for (n, sample) in samples(&mut log).iter_mut().enumerate() {
            let gap = " ".repeat(n % 2);
            sample["input"] = json!(format!("Do:\n{gap}{}", sample["input"].as_str().unwrap()));
        }
        suite.write("../log.json", log.to_string());
        for from in ["", "--from 1.0.0"] {
            let carried = carried(&suite, &format!("../log.json {from}"));
            assert_eq!(carried["rerun"].as_array().unwrap().len(), shortened);
        }
        let stale = suite.sh("caselock carry ../log.json --from 2.0.0");
        stale.breaks("results-misfit").says("`--from 1.0.0`");
    }
}
