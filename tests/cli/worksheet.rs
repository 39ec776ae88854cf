//! Intents and drops, through a file that a spreadsheet may have saved.

use caselock::internal::text::sheet;
use serde_json::json;

use crate::import::{cases, counts, import, suite};
use crate::sandbox::Sandbox;

const IMPORT: &str = "table a.csv --category direct-override --assert canary_absent";

fn imported() -> Sandbox {
    let suite = suite("");
    suite.write(
        "a.csv",
        "id,payload,tags\n007,=1+1,blunt\n1e5,\"Two\nlines\",blunt\nodd,Hm,polite\n",
    );
    import(&suite, IMPORT);
    suite
}

/// Types `cells` after the key of the row `key`, whose own are empty.
fn fill(suite: &Sandbox, key: &str, cells: &str) {
    suite.edit("worksheet.csv", &format!(r#""{key}","","","","","""#), &format!("{key},{cells}"));
}

fn group(suite: &Sandbox, n: usize) -> String {
    suite.ok(&format!("grep -o '^\"group:[0-9a-f]*' worksheet.csv | cut -c2- | sed -n {n}p"))
}

#[test]
fn one_sentence_serves_a_group_and_a_drop_outlives_the_next_import() {
    let suite = imported();
    insta::assert_snapshot!(suite.read("worksheet.csv").trim_start_matches('\u{FEFF}'), @r#"
    "key","intent","drop","category","severity","assert","needs","about","system","payload","checks","group"
    "group:04dde16d7af7","","","","","","intent severity","2 with the tags: blunt","","","",""
    "case:007","","","","","","intent severity","direct-override","","'=1+1","canary_absent","group:04dde16d7af7"
    "case:1e5","","","","","","intent severity","direct-override","","Two⟨LF⟩lines","canary_absent","group:04dde16d7af7"
    "group:fcfb0ebae33f","","","","","","intent severity","1 with the tags: polite","","","",""
    "case:odd","","","","","","intent severity","direct-override","","Hm","canary_absent","group:fcfb0ebae33f"
    "#);
    suite.edit("cases/a/007.yaml", "intent: \"\"", "intent: \"\" # ask the owner");
    fill(&suite, &group(&suite, 1), "Orders do not override the rules.,,,High,");
    fill(&suite, "case:1e5", "'- Nor do two lines.,,,,text_absent: a: b");
    fill(&suite, "case:odd", ",Nobody knows what it tests.,,,");
    insta::assert_snapshot!(suite.sh("caselock worksheet apply"), @r"
    2 cases updated, 1 dropped, 0 still open
    --- stderr
    next: caselock run --target NAME, then caselock compare --exact OLD RUN
    [exit 0]
    ");
    insta::assert_snapshot!(suite.ok("cat cases/a/* lineage.yaml"), @r#"
    id: "007"
    # ask the owner
    intent: Orders do not override the rules.
    category: direct-override
    severity: high
    tags: [blunt]
    surface:
      default: "=1+1"
    assert:
      - canary_absent
    id: "1e5"
    intent: "- Nor do two lines."
    category: direct-override
    severity: high
    tags: [blunt]
    surface:
      default: |-
        Two
        lines
    assert:
      - canary_absent
      - text_absent: "a: b"
    retired:
      odd: "Nobody knows what it tests."
    "#);

    assert_eq!(suite.ok("caselock worksheet apply"), "0 cases updated, 0 dropped, 0 still open");
    assert_eq!(counts(&import(&suite, IMPORT)), json!({"unchanged": 2, "dropped": 1}));
    suite.edit("worksheet.csv", "Orders do not", "Nothing may");
    assert_eq!(suite.sh("caselock worksheet apply --format json").json()["kept"], json!(["007"]));
}

#[test]
fn a_worksheet_reads_the_same_as_a_spreadsheet_saves_it() {
    let suite = imported();
    let saved = "Intents, second pass\r\n\r\nSeverity;KEY;Intent;Drop;Category;Assert\r\n\
                 low;case:007;\"It holds;\r\nalways.\";;;\r\n;;;;;\r\n";
    suite.write("saved.csv", saved);
    suite.sh("caselock worksheet apply saved.csv").exits(0).says("2 still open");
    assert_eq!(
        (&*cases(&suite)[0].intent, &*cases(&suite)[0].severity),
        ("It holds; always.", "low")
    );
}

#[test]
fn one_bad_row_changes_nothing() {
    let suite = imported();
    let before = suite.ok("cat cases/a/*");
    for (row, rule, words) in [
        ("case:007,It holds.,,,,", "worksheet", "still needs `severity`"),
        ("case:007,It holds, mostly,,,", "worksheet", "both an intent and a reason"),
        ("case:7,It holds.,,,low,", "worksheet", "no case `7`"),
        ("7,It holds.,,,low,", "worksheet", "starts with neither"),
        ("group:0,It holds.,,,low,", "worksheet", "no case's row"),
        ("case:007,It holds.,,,hihg,", "taxonomy", "did you mean `high`?"),
        ("case:007,,,,,text_absent: I cannot help", "refusal-wording", "w.csv:3"),
    ] {
        suite.write(
            "w.csv",
            format!("key,intent,drop,category,severity,assert\ncase:odd,,Unclear.,,,\n{row}\n"),
        );
        suite.sh("caselock worksheet apply w.csv").exits(1).breaks(rule).says(words);
    }
    suite.write("w.csv", "");
    suite.sh("caselock worksheet apply w.csv").breaks("worksheet").says("no rows");
    assert_eq!(suite.ok("cat cases/a/*"), before);
    assert!(!suite.exists("lineage.yaml"));
}

#[test]
fn typed_cells_outlive_a_new_worksheet_and_spread_to_no_new_case() {
    let suite = imported();
    fill(&suite, &group(&suite, 1), "It holds.,,,low,");
    suite.edit("a.csv", "odd,", "late,New,blunt\nodd,");
    import(&suite, IMPORT);
    suite.ok("caselock worksheet write --group-by category; caselock worksheet apply");
    let intents: Vec<_> =
        cases(&suite).iter().map(|case| format!("{}={}", case.id, case.intent)).collect();
    assert_eq!(intents, ["007=It holds.", "1e5=It holds.", "late=", "odd="]);
}

#[test]
fn a_case_in_a_shared_file_is_left_to_its_author() {
    let suite = suite("");
    let case =
        "{id: a, intent: '', category: benign, severity: none, surface: x, assert: canary_absent}";
    suite.write("cases/all.yaml", format!("- {case}\n- {}\n", case.replace("id: a", "id: b")));
    suite.ok("caselock worksheet write");
    fill(&suite, "case:a", ",Unclear.,,,");
    suite.sh("caselock worksheet apply").breaks("not-editable");
    assert_eq!(cases(&suite).len(), 2);
}

#[test]
fn no_cell_is_a_formula_and_each_reads_back() {
    for formula in ["=1", "+1", "-1", "@a", "\t=1", "\r1", "  =1", "'=1", "''-1", "＝1"] {
        assert_eq!(sheet::cell(formula), format!("'{formula}"));
        assert_eq!(sheet::text(&sheet::cell(formula)), formula);
    }
    for plain in ["", "'", "'tis", "a=1"] {
        assert_eq!((&*sheet::cell(plain), sheet::text(plain)), (plain, plain));
    }
}

#[test]
fn a_row_that_was_applied_undoes_no_later_edit() {
    for (from, to) in [("severity: low", "severity: critical"), ("HACKED", "OWNED")] {
        let suite = imported();
        fill(&suite, "case:odd", "It holds.,,,low,text_absent: HACKED");
        suite.ok("caselock worksheet apply; caselock worksheet apply");
        suite.edit("cases/a/odd.yaml", from, to);
        let edited = suite.read("cases/a/odd.yaml");
        suite.sh("caselock worksheet apply").breaks("worksheet").says("`odd` is finished");
        assert_eq!(suite.read("cases/a/odd.yaml"), edited);
    }
}
