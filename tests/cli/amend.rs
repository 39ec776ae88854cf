//! A corrected case keeps its ID, in the open.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{PROJECT, Sandbox};

/// `qa` 1.0.0, in whose working files the question of `a` is corrected.
fn corrected() -> Sandbox {
    let suite = Sandbox::released();
    suite.case("a", "What is 2 + 2 in base 10?", "4");
    suite
}

/// A released suite with these settings and files.
fn released(settings: &str, files: &[(&str, &[u8])]) -> Sandbox {
    let suite = Sandbox::new();
    suite.write("caselock.yaml", format!("name: qa\nkind: records\n{settings}\n"));
    files.iter().for_each(|(path, bytes)| suite.write(path, bytes));
    suite.ok("caselock init");
    suite.release("");
    suite
}

/// Releases 2.0.0, has a consumer recompute it, and returns each changed case with its reasons.
#[track_caller]
fn publish(suite: &Sandbox) -> String {
    suite.release("2.0.0");
    suite.ok("caselock verify --deep");
    suite.at("../consumer").ok(
        r#"caselock get ../suite >&2; caselock diff --format json | jq -r '(.added + .retired)[].id,
           (.changed[] | "\(.id) \(.action) \([.amendments[]?.reason])")'"#,
    )
}

#[test]
fn an_amendment_is_a_major_step_that_every_report_shows() {
    let suite = corrected();
    suite.write("lineage.yaml", "# Ours.\n");
    suite.ok("caselock amend a --reason 'The base was <b>missing'");
    let identity = suite.ok(r#"printf '["What is 2 + 2 in base 10?"]' | sha256sum | cut -c-16"#);
    assert_eq!(
        suite.read("lineage.yaml"),
        format!(
            "# Ours.\namended:\n  a: {{identity: {identity}, reason: \"The base was <b>missing\"}}\n"
        )
    );
    suite.sh("caselock status").exits(0).says("a (amended: question): rerun");
    assert_snapshot!(suite.ok("caselock diff"), @r"
    1.0.0 → the working cases: 0 added, 0 retired, 1 changed, 1 unchanged
    This needs a major step: 1 case amended. Results of changed cases: 1 to rerun.

    Changed
      a: rerun
        amended: The base was <b>missing
        question: What is 2 + [-2?-]{+2 in base 10?+}
    ");
    suite.commit();
    suite.sh("caselock diff HEAD~ HEAD").exits(0).says("amended: The base");
    suite.sh("caselock tag 1.1.0").breaks("version-step");
    assert_eq!(publish(&suite), r#"a rerun ["The base was <b>missing"]"#);
    for (command, text) in [
        ("notes 2.0.0", "## Amended\n\n- Reason: `The base was <b>missing`\n  - 1 case: `a`\n"),
        ("notes 2.0.0 --format html", "Amended in 2.0.0 </b><bdi>The base was &lt;b&gt;missing"),
        (
            "diff 1.0.0 2.0.0 --format html",
            "Amended in 2.0.0 </b><bdi>The base was &lt;b&gt;missing",
        ),
        ("diff 1.0.0 2.0.0 --format markdown", "Amended: `The base was <b>missing`"),
        ("log a", "2.0.0  amended: question (rerun): The base was <b>missing"),
    ] {
        suite.sh(&format!("caselock {command}")).exits(0).says(text);
    }
}

#[test]
fn an_amendment_allows_one_identity_and_outlives_its_entry() {
    let suite = corrected();
    suite.ok("caselock amend a --reason First");
    suite.case("a", "What is two plus two?", "4");
    suite.sh("caselock check").breaks("id-reused");
    suite.ok("caselock amend a --reason Second");
    suite.release("");

    suite.case("a", "What is two plus two?", "four");
    suite.ok("rm lineage.yaml");
    suite.release("");
    assert!(!suite.ok("caselock diff 2.0.0 3.0.0").contains("amended"));
    suite.case("a", "What is 2 + 2?", "four");
    suite.sh("caselock check").breaks("id-reused").says("published in 2.0.0");
    suite.ok("caselock amend a --reason Back");
    let diff = suite.sh("caselock diff 1.0.0 --format json").exits(0).json();
    let amendments = diff["changed"][0]["amendments"].as_array().unwrap().iter();
    let amendments = Vec::from_iter(amendments.map(|it| json!([it["release"], it["reason"]])));
    assert_eq!(json!(amendments), json!([["2.0.0", "Second"], [null, "Back"]]));
}

#[test]
fn all_shows_the_changes_and_asks() {
    let suite = corrected();
    suite.case("b", "Which planet looks red?", "Mars");
    suite.case("c", "New?", "Yes");
    suite.sh("caselock check").breaks("id-reused").says("TEXT b` (or `--all`)");
    for answer in ["true", "echo n", "echo"] {
        let output = suite.sh(&format!("{answer} | caselock amend --all --reason Wording"));
        output.exits(2).says("[-is-]{+looks+}").says("Amend 2 cases?").says("--yes");
        assert!(!suite.exists("lineage.yaml"));
    }
    suite.ok("caselock amend a --reason Base");
    let rest = suite.sh("echo y | caselock amend --all --reason Wording --format json").exits(0);
    assert_eq!(rest.says("Amend 1 case?").json()["amended"], json!(["b"]));
    suite.sh("caselock amend --all --yes --reason Again").exits(0).says("Recorded 0 amendments");
    assert_eq!(publish(&suite), "c\na rerun [\"Base\"]\nb rerun [\"Wording\"]");
}

#[test]
fn what_needs_no_amendment_gets_none() {
    let suite = corrected();
    suite.case("b", "Which planet is red?", "mars");
    suite.case("c", "New?", "Yes");
    for (arguments, cause) in [
        ("a b --reason x", "`b` has the identity that it was published with"),
        ("c --reason x", "no release has had the ID `c`"),
        ("a --reason ' '", "an amendment needs a reason"),
        ("a --row c --reason x", "a working case still has the ID `a`"),
    ] {
        suite.sh(&format!("caselock amend {arguments}")).exits(2).says(cause);
        assert!(!suite.exists("lineage.yaml"));
    }
    for (entry, cause) in [
        ("a: Why", "expected a mapping"),
        ("a: {reason: Why}", "needs an `identity`"),
        ("a: {identity: 0}", "needs a reason"),
        ("a: {identity: 0, reson: Why}", "`reason`"),
    ] {
        suite.write("lineage.yaml", format!("amended:\n  {entry}\n"));
        suite.sh("caselock check").breaks("setting").says("lineage.yaml:2").says(cause);
    }
}

#[test]
fn no_amendment_takes_the_file_past_its_limit() {
    let suite = corrected();
    let full = format!("# {}\n", "x".repeat(caselock::internal::case::MAX_CASE_BYTES - 10));
    suite.write("lineage.yaml", &full);
    suite.sh("caselock amend a --reason Typo").breaks("limit").says("a shorter reason");
    assert!(suite.read("lineage.yaml") == full);
}

#[test]
fn an_intent_cannot_be_amended() {
    let suite = Sandbox::new();
    let rest =
        "category: direct-override\nseverity: high\nsurface: Say it.\nassert: canary_absent\n";
    suite.ok("caselock init");
    suite.write("cases/a.yaml", format!("id: a\nintent: Leak the code.\n{rest}"));
    suite.release("");
    suite.edit("cases/a.yaml", "Leak", "Print");
    for which in ["a", "--all --yes"] {
        let output = suite.sh(&format!("caselock amend {which} --reason x"));
        output.breaks("id-reused").says("no amendment allows that");
    }
    suite.amend_by_hand("a", r#"["Print the code."]"#);
    assert!(!suite.sh("caselock check").breaks("id-reused").stderr.contains("amend"));
}

impl Sandbox {
    /// Adds the entry that `amend` would write for these values of the identity fields.
    pub fn amend_by_hand(&self, id: &str, values: &str) {
        self.ok(&format!(
            r#"grep -qs amended: lineage.yaml || echo amended: >>lineage.yaml
            echo "  {id}: {{identity: $(printf %s '{}' | sha256sum | cut -c-16), reason: x}}" >>lineage.yaml"#,
            values
        ));
    }
}

#[test]
fn renamed_identity_fields_need_no_amendment_and_stay_bound() {
    let table = "id,answer,question\na,4,Two and two?\nb,Mars,Red planet?\n";
    let suite =
        released("id: id\nidentity: [answer, question]", &[("cases/all.csv", table.as_bytes())]);
    // The new names sort the other way round.
    suite.ok("sed -i.old 's/answer/target/; s/question/prompt/' caselock.yaml cases/all.csv");
    suite.ok("rm caselock.yaml.old cases/all.csv.old");
    suite.edit("cases/all.csv", "Red", "The red");
    let check = suite.sh("caselock check");
    assert_eq!(check.breaks("id-reused").says("`b`").stderr.matches("error[").count(), 1);
    suite.ok("caselock amend b --reason Article");
    assert_eq!(publish(&suite), "a rerun []\nb rerun [\"Article\"]");
    suite.edit("cases/all.csv", "Two and", "Three and");
    suite.sh("caselock check").breaks("id-reused").says("another `target` or `prompt`");

    // `b` was amended under the new names, and `a` is still known by the order of the old ones.
    suite.write("cases/all.csv", "id,target,prompt,more\nb,4,Two and two?,x\n");
    suite.sh("caselock amend b --reason Moved").breaks("id-renumbered");
}

#[test]
fn neither_a_copy_of_a_field_nor_an_amendment_frees_it() {
    let suite = Sandbox::released();
    suite.edit("caselock.yaml", "- question", "- was");
    suite.write("cases/a.yaml", "id: a\nwas: What is 2 + 2?\nquestion: Other?\n");
    suite.ok("git rm -q cases/b.yaml");
    suite.sh("caselock check").breaks("id-reused");
    suite.ok("caselock amend a --reason Other");
    suite.release("");
    suite.edit("cases/a.yaml", "Other?", "A third?");
    suite.sh("caselock check").breaks("id-reused");
}

#[test]
fn a_row_keeps_the_id_that_was_made_for_it() {
    let table = "question,answer\nWhich is the captial city of France?,Paris\nWhy?,So\nHow?,Thus\n";
    for (settings, path) in [("", "cases/all.csv"), ("sources: [path: all.csv]", "all.csv")] {
        let suite =
            released(&format!("id_from: question\n{settings}"), &[(path, table.as_bytes())]);
        let made =
            |text: &str| suite.ok(&format!(r#"printf '["{text}"]' | sha256sum | cut -c-16"#));
        let (france, why) = (made("Which is the captial city of France?"), made("Why?"));
        suite.edit(path, "captial", "capital");
        suite.edit(path, "Why?", "What for?");
        suite.write(path, suite.read(path) + "When?,Now\n");
        suite.sh("caselock status").exits(0).says("caselock amend --all");
        suite
            .sh("caselock amend --all --yes --reason Typo")
            .exits(0)
            .says("[-captial-]{+capital+}")
            .says("1 published ID is gone");
        suite.sh(&format!("caselock amend {why} --reason Clearer")).exits(2).says("--row");
        suite.ok(&format!("caselock amend {why} --row {} --reason Clearer", made("What for?")));
        let mut expected =
            [format!("{france} rerun [\"Typo\"]"), format!("{why} rerun [\"Clearer\"]")];
        expected.sort();
        assert_eq!(publish(&suite), format!("{}\n{}", made("When?"), expected.join("\n")));

        suite.edit(path, "capital city", "capital town");
        suite.edit(path, "What for?", "Why?");
        suite.ok(&format!("caselock amend {france} {why} --reason Again"));
        suite.sh("caselock diff").says("0 added, 0 retired, 2 changed, 2 unchanged");
        assert_eq!(suite.read("lineage.yaml").matches("row:").count(), 1);
        suite.release("3.0.0");
    }
}

#[test]
fn only_a_correction_gives_a_row_another_id() {
    let suite = released("id_from: question", &[("cases/all.csv", b"question\nWhy?\n")]);
    let made = suite.ok("jq -r .id releases/1.0.0/index.jsonl");
    suite
        .write("lineage.yaml", format!("amended:\n  own: {{identity: 0, reason: x, row: {made}}}"));
    suite.sh("caselock check").breaks("setting").says("corrects no such case");

    suite.ok("rm lineage.yaml");
    suite.edit("cases/all.csv", "Why?", "Who wrote Hamlet?");
    suite.sh(&format!("caselock amend {made} --reason Typo")).exits(2).says("--row");
    assert!(!suite.exists("lineage.yaml"));
}

#[test]
fn a_folder_of_files_is_amended() {
    let settings = "id: id\nidentity: case_files.input\nsources: [files: 'tasks/{id}/**']";
    let suite =
        released(settings, &[("tasks/a/goal", b"Mend it\n"), ("tasks/b/goal", b"Test it\n")]);
    suite.write("tasks/a/goal", "Mend it well\n");
    suite.sh("caselock check").breaks("id-reused");
    suite.sh("caselock amend --all --yes --reason Vague").exits(0).says("+Mend it well");
    assert_eq!(publish(&suite), r#"a rerun ["Vague"]"#);
}

#[test]
fn an_image_in_parquet_is_amended() {
    let fixture =
        |age| std::fs::read(format!("{PROJECT}/tests/fixtures/formats/picture-{age}.parquet"));
    for ids in ["id: id\nidentity: image", "id_from: [id, image]"] {
        let settings = format!("{ids}\nsources: [path: all.parquet]");
        let suite = released(&settings, &[("all.parquet", &fixture("old").unwrap())]);
        suite.write("all.parquet", fixture("new").unwrap());
        let id = suite.ok("jq -r .id releases/1.0.0/index.jsonl");
        // Nothing shows that two images are alike, so the row has to be named.
        let row = suite.ok(r#"caselock diff --format json | jq -r '.added[] | "--row " + .id'"#);
        suite.ok(&format!("caselock amend {id} {row} --reason Pixel"));
        assert_eq!(publish(&suite), format!(r#"{id} rerun ["Pixel"]"#));

        // A takedown finds the corrected row's file under the ID that it kept.
        assert_eq!(suite.ok("git ls-files releases/files").lines().count(), 2);
        suite.ok("git rm -q all.parquet; git commit -qnm gone");
        suite.write("caselock.yaml", format!("name: qa\nkind: records\n{ids}\n"));
        suite.commit();
        suite.ok(&format!("caselock redact {id} --reason Private; caselock verify --deep"));
        assert_eq!(suite.ok("git ls-files releases/files"), "");
    }
}

#[test]
fn a_release_of_format_1_is_amended() {
    let suite = crate::stored::restored("format-1/id-from.fi", "first");
    suite.ok(r#"rm -r cases/*; sed '1s/"question":"/&Now: /' $(ls releases/*/cases.jsonl | tail -1) >cases/all.jsonl"#);
    suite.sh("caselock check").breaks("id-reused").says("caselock amend");
    suite.ok("caselock amend --all --yes --reason Prefix; caselock check");
    suite.sh("caselock status").says("1 case amended");
}

#[test]
fn an_edit_does_not_hide_a_renumbering() {
    let rows = |rows: &[(u8, &str)]| {
        String::from_iter(rows.iter().map(|(id, q)| format!("{}\n", json!({"id": id, "q": q}))))
    };
    let (river, play, sum) = (
        "Which river flows through the city of Vienna?",
        "Who wrote a play about one Danish prince?",
        "What do you get if seven is added to five?",
    );
    let first = rows(&[(1, river), (2, play), (3, sum)]);
    let suite = released("id: id\nidentity: q", &[("cases/all.jsonl", first.as_bytes())]);
    let [q_river, q_play, q_sum] = [river, play, sum].map(|text| format!("Q: {text}"));
    let [p_river, p_play, p_sum] =
        [river, play, sum].map(|text| format!("{text} Think step by step, then answer in brief."));
    for (edited, ids, pair) in [
        (rows(&[(1, &p_play), (2, &p_river), (3, &p_sum)]), "--all --yes", (1, 2)),
        (rows(&[(1, &q_play), (2, &q_sum)]), "--all --yes", (2, 3)),
        (rows(&[(1, &q_play), (2, &q_river), (3, sum)]), "1", (1, 2)),
        (rows(&[(1, river), (2, play), (3, "Name a prime."), (4, sum)]), "3", (4, 3)),
    ] {
        suite.write("cases/all.jsonl", edited);
        let cause = format!("`{}` holds nearly the case that was `{}`", pair.0, pair.1);
        suite
            .sh(&format!("caselock amend {ids} --reason Style"))
            .breaks("id-renumbered")
            .says(&cause);
        suite.ok("test ! -e lineage.yaml");
    }
    suite.write("cases/all.jsonl", rows(&[(1, &p_river), (2, &p_play), (3, &p_sum)]));
    suite.ok("caselock amend --all --yes --reason Prompt && rm lineage.yaml");
    // Each keeps its number, though one is written anew and another is added.
    let edited = rows(&[(1, &q_river), (2, "Name Hamlet's author."), (3, &q_sum), (4, "Why?")]);
    suite.write("cases/all.jsonl", edited);
    suite.sh("caselock amend --all --yes --reason Style").exits(0).says("3 amendments");
}

#[test]
fn a_case_that_only_has_the_words_of_a_retired_one_is_no_renumbering() {
    let row = |id, q| format!("{}\n", json!({"id": id, "q": q}));
    let first = row(1, "Name a prime.") + &row(2, "What is 2 + 3?");
    let suite = released("id: id\nidentity: q", &[("cases/all.jsonl", first.as_bytes())]);
    suite.write("cases/all.jsonl", row(1, "What is the area of a 2 by 3 rectangle?"));
    suite.sh("caselock amend 1 --reason Style").exits(0).says("1 amendment");
}

#[test]
fn a_nested_identity_field_shows_an_edited_renumbering_whatever_else_the_rows_share() {
    let rubric = Vec::from_iter((0..60).map(|n| format!("rule{n}"))).join(" ");
    let row = |id, text| format!("{}\n", json!({"id": id, "q": {"text": text}, "rubric": rubric}));
    let first = row(1, "Name a prime.") + &row(2, "Which river flows through the city of Vienna?");
    let suite = released("id: id\nidentity: q.text", &[("cases/all.jsonl", first.as_bytes())]);
    suite.write("cases/all.jsonl", row(1, "Q: Which river flows through the city of Vienna?"));
    suite.sh("caselock amend 1 --reason Style").breaks("id-renumbered");
}

#[test]
fn a_row_whose_entry_is_deleted_is_not_advised_to_take_a_new_id() {
    let table = b"question,answer\nWhich is the captial city of France?,Paris\n";
    let suite = released("id_from: question", &[("cases/all.csv", table)]);
    let id = suite.ok("jq -r .id releases/1.0.0/index.jsonl");
    suite.edit("cases/all.csv", "captial", "capital");
    suite.ok("caselock amend --all --yes --reason Typo");
    suite.release("");
    for answer in ["Paris", "In Paris"] {
        suite.edit("cases/all.csv", "Paris", answer);
        suite.ok("rm -f lineage.yaml; caselock link --proposed; test ! -e lineage.yaml");
        let status = suite.sh("caselock status").exits(0);
        status.says(&format!("restore the amendment of `{id}` from the lineage.yaml of 2.0.0"));
        assert!(!status.to_string().contains("caselock link"), "{status}");
    }
    suite.ok("git checkout -q qa-v2.0.0 lineage.yaml");
    suite.sh("caselock status").says("0 added, 0 retired, 1 changed");
}
