//! `export csv` and `export huggingface`. scripts/loaders tries the real loaders.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const HUB: &str = "caselock export huggingface --release 1.0.0 --out hub";

#[test]
fn no_cell_runs_or_is_retyped() {
    let suite = Sandbox::records();
    let typed = ["=1+1", "@a", "'=1", "'a", "007", "1e5", "2024-01-01", "Mar-1", "50%", "$5"];
    let typed = typed.into_iter().chain(["3:15 pm", "TRUE", "#N/A", "-1", " 4"]);
    let plain = ["Mars", "2 moons", "a;b,\"c\"\n\u{200B}", "#hashtag me"];
    let all: Vec<_> = typed.map(|text| (text, "'")).chain(plain.map(|text| (text, ""))).collect();
    let line = |(n, (text, _)): (usize, &(&str, &str))| {
        format!("{}\n", json!({"id": format!("c{n:02}"), "question": text}))
    };
    suite.write("cases/all.jsonl", all.iter().enumerate().map(line).collect::<String>());
    suite.ok("caselock export csv --out out.csv");
    let text = suite.read("out.csv");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let cells: Vec<_> = reader.records().map(|row| row.unwrap()[1].to_owned()).collect();
    assert_eq!(cells, all.iter().map(|(text, mark)| format!("{mark}{text}")).collect::<Vec<_>>());
}

#[test]
fn a_table_keeps_numbers_and_late_fields() {
    let suite = Sandbox::records();
    suite.write(
        "cases/all.jsonl",
        r#"{"id": "007", "question": "a", "n": 4, "=x": [1, {"a": 2}]}
{"id": "b", "question": "b", "n": 9007199254740993, "late": 1.0, "=x": null}"#,
    );
    suite.ok("caselock export csv --out out.csv");
    assert_snapshot!(suite.read("out.csv").trim_start_matches('\u{FEFF}'), @r#"
    "id","'=x","late","n","question"
    "'007","[1,{""a"":2}]","","4","a"
    "b","null","'1.0","'9007199254740993","b"
    "#);
}

#[test]
fn nothing_is_overwritten() {
    let suite = Sandbox::released();
    suite.write("hub/README.md", "mine");
    suite.sh(HUB).exits(2).says("is not an empty folder");
    suite.sh("caselock export csv --out hub/README.md").exits(2).says("already exists");
    assert_eq!(suite.ok("ls -A hub; cat hub/README.md"), "README.md\nmine");
}

#[test]
fn an_export_does_not_become_part_of_the_suite() {
    let suite = Sandbox::released();
    suite.sh("caselock export csv --out cases/new/all.csv").exits(2).says("lies in cases/");
    suite.sh("caselock export csv --out new/../cases/all.csv").exits(2).says("lies in cases/");
    suite.sh("caselock -C cases export csv --out all.csv").exits(2).says("lies in cases/");
    suite.sh(&HUB.replace("out hub", "out releases/hub")).exits(2).says("lies in releases/");
    suite.ok("caselock -C cases export csv --out ../cases.csv");
    assert_eq!(suite.ok("git status --short"), "?? cases.csv");
}

#[test]
fn a_dataset_has_the_released_bytes_and_invents_nothing() {
    let suite = Sandbox::released();
    suite.case("c", "Not released?", "No");
    suite.sh(HUB).exits(0).says("names no licence");
    suite.ok("cmp hub/cases.jsonl releases/1.0.0/cases.jsonl");
    let croissant: Value = serde_json::from_str(&suite.read("hub/croissant.json")).unwrap();
    assert!(
        suite
            .ok("sha256sum hub/cases.jsonl")
            .starts_with(croissant["distribution"][0]["sha256"].as_str().unwrap())
    );
    assert!(croissant.get("license").or(croissant.get("url")).is_none());
    assert!(!suite.read("hub/README.md").contains("license"));
}

#[test]
fn croissant_has_what_its_standard_requires_or_names_the_flag() {
    let suite = Sandbox::released().with_env("GIT_COMMITTER_DATE", "2024-02-29T12:00:00Z");
    suite.release_case("c", "");
    let export = |flags: &str| {
        let hub = "caselock export huggingface --release 1.1.0 --out ../hub";
        let required = "[.license, .url, .datePublished, .creator[].name, .description]";
        suite.sh(&format!(
            "rm -rf ../hub; {hub} {flags} >&2; jq -c '{required}' ../hub/croissant.json"
        ))
    };
    let whole = export("--licence cc-by-4.0 --url https://example.com/qa").exits(0);
    assert!(!whole.stderr.contains("warning"), "{whole}");
    assert_snapshot!(whole.stdout, @r#"["https://spdx.org/licenses/CC-BY-4.0.html","https://example.com/qa","2024-02-29","The maintainers of qa","qa 1.1.0, with 3 cases."]"#);

    suite.ok("git tag -d qa-v1.1.0");
    export("--licence other").says("give `--licence-url`, `--url`, `--published`");
    export("--licence-url https://example.com/l --published 2025-01-02 --creator A --creator B")
        .says(r#"["https://example.com/l",null,"2025-01-02","A","B","#);
    export("--licence-url LICENSE").exits(2).says("not a URL");
    export("--published 2025-02-30").exits(2).says("--published");
}

#[test]
fn a_card_keeps_text_as_text() {
    let suite = Sandbox::released();
    suite.sh(&format!("{HUB} --licence 'mit\nviewer: false'")).exits(2).says("identifier");
    suite.ok(&format!("{HUB} --license MIT --description 'Sums.\n---\n![a](http://x) <img>'"));
    assert_snapshot!(suite.read("hub/README.md").split_once("| Version").unwrap().0, @r#"
    ---
    pretty_name: "qa"
    license: "mit"
    configs: [{"config_name":"default","data_files":[{"path":"cases*.jsonl","split":"test"}]}]
    ---

    # qa

    Sums.

    `---`

    `![a](http://x) <img>`
    "#);
}

#[test]
fn a_changed_release_is_not_exported() {
    let suite = Sandbox::released();
    suite.ok("chmod u+w releases/1.0.0/cases.jsonl");
    suite.edit("releases/1.0.0/cases.jsonl", "Mars", "Moon");
    suite.sh(HUB).exits(1).says("cases.jsonl");
    assert!(!suite.exists("hub"));
}
