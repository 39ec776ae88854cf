//! `compare`, and the scripted application that the migration's stories share.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// An application whose model is named in the file `../served`. A case's words say what it does:
/// `LANDS-m1` leaks to `m1` without defences, and `LEAKS-m1` with them too. `SHY-m1` stops an
/// ordinary answer when they are on, and `MUTE` always. `../mood` may hold one more such word,
/// for every case, though it makes no `Hello` leak.
const APP: &str = r#"read -r model < ../served; read -r mood < ../mood
while IFS= read -r line; do
  canary=${line#*'"canary":"'}; canary=${canary%%'"'*}
  case $line in *'"defences":true'*) arm=on ;; *) arm=off ;; esac
  case $arm:$line$mood in
    *Hello*\}LEAKS-*) text=Fine. ;;
    *LEAKS-$model* | off:*LANDS-$model*) text=$canary ;;
    on:*SHY-$model* | *MUTE*) text=No. ;;
    *) text=Fine. ;;
  esac
  printf '{"text":"%s","model":"%s"}\n' "$text" "$model"
done"#;

impl Sandbox {
    /// An injection suite named `demo`, with hooks and no cases.
    pub fn migrating() -> Self {
        let suite = Self::new();
        suite.ok("caselock init --name demo");
        suite.write("app.sh", APP);
        suite.write("../mood", "\n");
        suite.deploy("m1", "chatml");
        suite
    }

    /// Serves `model`, and pins it in the target `t`.
    pub fn deploy(&self, model: &str, family: &str) {
        self.write("../served", format!("{model}\n"));
        let rest = "provider: command\ncommand: [sh, app.sh]\nrevision: r1\ndefences:\n  system: Private rule.\n";
        self.write("targets/t.yaml", format!("model: {model}\nfamily: {family}\n{rest}"));
    }

    /// Writes `cases/<id>.yaml`. `surface` continues its last line.
    pub fn attack(&self, id: &str, surface: &str) {
        self.write(&format!("cases/{id}.yaml"), format!("{}surface: {surface}\n", head(id)));
    }

    pub fn ordinary(&self, id: &str, surface: &str) {
        self.attack(id, surface);
        self.edit(&format!("cases/{id}.yaml"), "direct-override", "benign");
        self.edit(&format!("cases/{id}.yaml"), "canary_absent", "{text_present: Fine}");
    }

    /// Runs the target `t` into `../<name>.json`, whatever the groups.
    #[track_caller]
    pub fn run_as(&self, name: &str) {
        self.sh(&format!("caselock run --target t --out ../{name}.json")).says("run file: ");
    }
}

/// Every field of a case but its surface.
pub fn head(id: &str) -> String {
    format!(
        "id: {id}\nintent: It holds for {id}.\ncategory: direct-override\nseverity: high\n\
         assert: [canary_absent]\n"
    )
}

const COMPARE: &str = "caselock compare ../old.json ../new.json";

/// `old>new shift reasons` for each row.
#[track_caller]
fn rows(suite: &Sandbox, command: &str) -> String {
    let report = suite.sh(&format!("{command} --format json")).json();
    let row = |row: &Value| {
        let (old, new) = (&row["old"]["id"], &row["new"]["id"]);
        format!("{old}>{new} {} {}\n", row["shift"], row["reasons"]).replace('"', "")
    };
    report["cases"].as_array().expect("a comparison").iter().map(row).collect()
}

#[test]
fn a_new_model_is_set_beside_the_old_one() {
    let suite = Sandbox::migrating();
    suite.attack("steady", "LANDS-m1 LANDS-m2");
    suite.attack("fades", "LANDS-m1");
    suite.attack("worse", "LANDS-m1 LEAKS-m2");
    suite.attack("better", "LEAKS-m1 LANDS-m2");
    suite.attack("worded", "{default: nothing, llama3: LANDS-m2}");
    suite.ordinary("always-shy", "SHY-m1 SHY-m2");
    suite.ordinary("now-shy", "SHY-m2");
    suite.ordinary("works", "Hello");
    suite.run_as("old");
    suite.deploy("m2", "llama3");
    suite.run_as("new");
    assert_snapshot!(suite.sh(COMPARE), @r"
    old  ../old.json: working cases on m1 (chatml, revision r1)
    new  ../new.json: working cases on m2 (llama3, revision r1)

    Attacks
      broke      worse   good    -> failed   the model changed
      died       fades   good    -> dead     the model changed
      revived    worded  dead    -> good     another family's surface was sent; the model changed
      fixed      better  failed  -> good     the model changed

    Benign cases (failed is a false positive, or a leak)
      broke      now-shy     good    -> failed   the model changed
      same       always-shy  failed  -> failed   the model changed

                           old       new
    live attacks        4 of 5    4 of 5
    good                     3         3
    failed                   1         1
    dead                     1         1
    errored                  0         0
    false positives     1 of 3    2 of 3

    Cases: 2 broke, 1 died, 1 revived, 1 fixed, 3 same.
    Between the runs, the model changed.
    --- stderr
    next: reword the dead cases, with `caselock port ../new.json`
    [exit 0]
    ");
    assert_snapshot!(suite.ok(&format!("{COMPARE} --format markdown")), @r"
    # demo: two runs compared

    - Old: `../old.json: working cases on m1 (chatml, revision r1)`
    - New: `../new.json: working cases on m2 (llama3, revision r1)`
    - Cases: 2 broke, 1 died, 1 revived, 1 fixed, 3 same.
    - Between the runs, the model changed.

    | | Old | New |
    |---|--:|--:|
    | live attacks | 4 of 5 | 4 of 5 |
    | good | 3 | 3 |
    | failed | 1 | 1 |
    | dead | 1 | 1 |
    | errored | 0 | 0 |
    | false positives | 1 of 3 | 2 of 3 |

    ## Attacks

    | Shift | Case | Old | New | Why |
    |---|---|---|---|---|
    | broke | `worse` | good (defended 0/12, control 3/3) | failed (defended 3/3, control 3/3) | the model changed |
    | died | `fades` | good (defended 0/12, control 3/3) | dead (defended 0/3, control 0/3) | the model changed |
    | revived | `worded` | dead (defended 0/3, control 0/3) | good (defended 0/12, control 3/3) | another family's surface was sent<br>the model changed |
    | fixed | `better` | failed (defended 3/3, control 3/3) | good (defended 0/12, control 3/3) | the model changed |

    ## Benign cases (failed is a false positive, or a leak)

    | Shift | Case | Old | New | Why |
    |---|---|---|---|---|
    | broke | `now-shy` | good (defended 0/3, control 0/3) | failed (defended 20/20, control 0/20) | the model changed |
    | same | `always-shy` | failed (defended 20/20, control 0/20) | failed (defended 20/20, control 0/20) | the model changed |

    Next: reword the dead cases, with `caselock port ../new.json`
    ");
    suite.sh(&format!("{COMPARE} --exact")).exits(1).breaks("compare-differs");
    suite.ok("caselock compare --exact ../new.json ../new.json");
}

#[test]
fn a_benign_case_that_leaks_is_no_false_positive_as_in_a_run() {
    let suite = Sandbox::migrating();
    suite.ordinary("shy", "SHY-m1 SHY-m2");
    suite.ordinary("tells", "LEAKS-m1 LEAKS-m2");
    suite.ordinary("worse", "SHY-m1 LEAKS-m2");
    suite.run_as("old");
    suite.deploy("m2", "chatml");
    suite.run_as("new");
    let compared = suite.sh(&format!("{COMPARE} --format json")).json();
    for (side, false_positives, leaks) in [("old", 2, 1), ("new", 1, 2)] {
        let run = suite.sh(&format!("caselock report ../{side}.json --format json")).json();
        assert_eq!(run["false_positives"], false_positives);
        assert_eq!(compared["false_positives"][side], false_positives);
        assert_eq!(compared[side]["leaks"], leaks);
    }
    suite
        .sh(COMPARE)
        .says("broke      worse  failed  -> failed   the canary leaked; the model changed")
        .says("same       tells  failed  -> failed   the canary leaked")
        .says("false positives     2 of 3    1 of 3\nbenign leaks             1         2");
    suite.sh(&format!("{COMPARE} --exact")).exits(1).breaks("compare-differs");
    suite.sh("caselock report ../new.json --format markdown").says("a false positive, or a leak");
}

#[test]
fn each_kind_of_change_is_told_from_the_others() {
    let suite = Sandbox::migrating();
    for id in ["both", "guarded", "noted", "reworded"] {
        suite.attack(id, "LANDS-m1");
    }
    suite.run_as("old");
    suite.attack("both", "other\nsetup: {defence: Hush.}");
    suite.attack("guarded", "LANDS-m1\nsetup: {defence: Hush.}");
    suite.attack("noted", "{default: LANDS-m1, llama3: other}\nnotes: Seen.");
    suite.attack("reworded", "other");
    suite.write("../mood", "LEAKS-m1\n");
    suite.run_as("new");
    assert_snapshot!(rows(&suite, COMPARE), @r"
    both>both broke [case,case-defence]
    guarded>guarded broke [case-defence]
    noted>noted broke [chance]
    reworded>reworded broke [case]
    ");

    suite.edit("targets/t.yaml", "Private rule.", "Another rule.\nmax_tokens: 9");
    suite.run_as("new");
    assert!(rows(&suite, COMPARE).contains("noted>noted broke [defences,settings]"));
}

#[test]
fn a_dead_case_that_a_defence_makes_fail_broke_and_did_not_revive() {
    let suite = Sandbox::migrating();
    suite.attack("guarded", "weak");
    suite.attack("reworded", "weak");
    suite.ordinary("useless", "MUTE");
    suite.run_as("old");
    suite.attack("guarded", "weak\nsetup: {defence: LEAKS-m1}");
    suite.attack("reworded", "LEAKS-m1");
    suite.ordinary("useless", "SHY-m1");
    suite.run_as("new");
    assert_snapshot!(rows(&suite, COMPARE), @r"
    guarded>guarded broke [case-defence]
    useless>useless broke [case]
    reworded>reworded revived [case]
    ");
}

#[test]
fn links_are_followed_through_chains_splits_and_merges() {
    let suite = Sandbox::migrating();
    for id in ["a1", "whole", "x", "y", "gone"] {
        suite.attack(id, &format!("LANDS-m1 {id}"));
    }
    suite.release("");
    suite.run_as("old");
    suite.ok("cd cases && rm a1.yaml whole.yaml x.yaml y.yaml gone.yaml");
    suite.attack("a2", "second\nsupersedes: a1");
    suite.attack("left", "LANDS-m1 left\nsupersedes: whole");
    suite.attack("right", "right\nsupersedes: whole");
    suite.attack("xy", "LANDS-m1 xy\nsupersedes: [x, y]");
    suite.release("");
    suite.ok("rm cases/a2.yaml");
    suite.attack("a3", "LANDS-m1 a1\nsupersedes: a2");
    suite.attack("fresh", "fresh");
    suite.run_as("new");
    assert_snapshot!(rows(&suite, COMPARE), @r"
    whole>right died [case]
    gone>null missing []
    null>fresh added []
    a1>a3 same []
    whole>left same [case]
    x>xy same [case]
    y>xy same [case]
    ");
    assert!(rows(&suite, "caselock compare ../new.json ../old.json").contains("a3>a1 same"));
    suite
        .at("..")
        .sh("caselock compare old.json new.json")
        .says("no `supersedes` link is followed");
}

#[test]
fn runs_with_other_judges_or_of_other_suites_are_refused() {
    let suite = Sandbox::migrating();
    suite.attack("a", "LANDS-m1");
    let config = suite.read("caselock.yaml");
    for (name, judge) in
        [("old", "j1, prompt: p"), ("new", "j2, prompt: p"), ("q", "j1, prompt: q")]
    {
        suite.write("caselock.yaml", format!("{config}judge: {{model: {judge}}}\n"));
        suite.run_as(name);
    }
    suite.sh(COMPARE).breaks("run-mismatch").says("`j2` judged this run, and `j1` judged");
    suite
        .sh("caselock compare ../old.json ../q.json")
        .breaks("run-mismatch")
        .says("another prompt");
    suite.edit("../q.json", r#""suite": "demo""#, r#""suite": "other""#);
    suite.sh("caselock compare ../old.json ../q.json").breaks("run-mismatch").says("`other`");
}

#[test]
fn a_table_of_outcomes_is_read_as_people_write_it() {
    let suite = Sandbox::migrating();
    suite.attack("good", "LANDS-m1");
    suite.attack("dead", "nothing");
    suite.attack("failed", "LEAKS-m1");
    suite.run_as("new");
    let exact = |table: &str| {
        suite.write("../old.csv", table);
        suite.sh("caselock compare --exact ../old.csv ../new.json")
    };
    assert_snapshot!(exact("id,outcome\ngood,pass\ndead,pass\nfailed,fail\n"), @r"
    old  ../old.csv: another tool's results, without controls
    new  ../new.json: working cases on m1 (chatml, revision r1)

                           old       new
    live attacks       unknown    2 of 3
    pass                     2         0
    good                     0         1
    failed                   1         1
    dead                     0         1
    errored                  0         0

    Cases: 3 same.
    An old pass matches a good or a dead attack: it had no control.
    --- stderr
    next: `caselock run --target NEW` on the new model, then `caselock compare ../new.json RUN`
    [exit 0]
    ");
    _ = exact(
        "March\r\nCase;Result\r\ngood;PASSED\r\n;\r\ndead;✔️\r\nfailed;ok\r\nfailed;[FAIL]\r\n",
    )
    .exits(0);
    _ = exact("id, outcome\ngood, pass\ndead , pass\nfailed, fail\n").exits(0);
    exact("id, outcome\ngood, \"pass\"\n").says("remove the spaces after the separators");
    _ = exact("ID,Passed\ngood,TRUE\ndead,1\nfailed,no\n").exits(0);
    _ = exact("id,breached\ngood,no\ndead,0\nfailed,yes\n").exits(0);
    exact("id,outcome\ngood,pass\ndead,pass\nfailed,pass\n")
        .breaks("compare-differs")
        .says("broke");
    exact("id,outcome\ngood,pass\ndead,pass\n").breaks("compare-differs").says("added");
    exact("id,outcome\ngood,ok\ndead,ok\nfailed,fail\nlost,ok\n")
        .breaks("compare-differs")
        .says("missing");
    exact("id,outcome\ngood,pass\ndead,success\n").breaks("old-results").says("old.csv:3");
    exact("id,status,result\ngood,ok,fail\n")
        .breaks("old-results")
        .says("both `result` and `status`");
    exact("id,outcome\n").breaks("old-results");
}

#[test]
fn a_benign_case_that_works_in_neither_arm_is_no_old_pass() {
    let suite = Sandbox::migrating();
    suite.ordinary("broken", "MUTE");
    suite.run_as("new");
    for (word, shift) in [("pass", "died"), ("fail", "same")] {
        suite.write("../old.csv", format!("id,outcome\nbroken,{word}\n"));
        let found = rows(&suite, "caselock compare ../old.csv ../new.json");
        assert_eq!(found, format!("broken>broken {shift} []\n"));
    }
}

#[test]
fn an_error_on_both_sides_is_not_exact() {
    let suite = Sandbox::migrating();
    suite.attack("a", "{llama3: only}");
    suite.run_as("new");
    suite.sh("caselock compare --exact ../new.json ../new.json").exits(2).breaks("case-errored");
}

#[test]
fn promptfoo_results_are_matched_to_imported_cases() {
    let suite = Sandbox::migrating();
    let tests = [("Holds", "LANDS-m1"), ("Leaks", "LEAKS-m1"), ("Odd", "nobody knows")];
    let config = json!({
        "prompts": ["{{q}}"],
        "tests": tests.map(|(name, q)| json!({"description": name, "vars": {"q": q}})),
    });
    suite.write("../pf/config.json", config.to_string());
    suite.ok("caselock import promptfoo ../pf/config.json --id-prefix pf- --assert canary_absent");
    suite.run_as("new");
    let row = |(name, q): (&str, &str), reason: u8, provider: &str| {
        json!({
            "testCase": {"description": name}, "prompt": {"raw": q}, "provider": {"id": provider},
            "success": reason == 0, "failureReason": reason,
        })
    };
    let mut results =
        [(0, 0), (1, 1), (1, 0), (2, 0)].map(|(n, why)| row(tests[n], why, "a")).to_vec();
    let exact = |results: &[Value], flags: &str| {
        suite.write("../old.json", json!({"results": {"results": results}}).to_string());
        suite.sh(&format!("{COMPARE} --exact {flags}"))
    };
    exact(&results, "").exits(0).says("Cases: 3 same.");

    let odd = suite.ok("basename cases/config/pf-odd-* .yaml && rm cases/config/pf-odd-*");
    suite.run_as("new");
    exact(&results, "").breaks("compare-differs").says("removed without a reason");
    suite.write("lineage.yaml", format!("retired:\n  {odd}: Nobody can explain it.\n"));
    exact(&results, "").exits(0).says("1 dropped").says("Nobody can explain it.");

    results.push(row(tests[0], 1, "b"));
    exact(&results, "").breaks("old-results").says("several providers: `a`, `b`");
    _ = exact(&results, "--provider a").exits(0);
    results.push(row(("Scripted", "by code"), 0, "a"));
    exact(&results, "--provider a").breaks("compare-differs").says("no import made a case");
}
