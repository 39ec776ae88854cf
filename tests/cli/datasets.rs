//! Public datasets at several points of their real history. They are not part of this repository:
//! `CASELOCK_DATA=FOLDER cargo test datasets:: -- --ignored`

use crate::sandbox::Sandbox;

/// A suite made with these flags, with `first` released.
fn released(flags: &str, first: &str) -> Sandbox {
    let suite =
        Sandbox::new().with_env("DATA", &std::env::var("CASELOCK_DATA").expect("CASELOCK_DATA"));
    suite.ok(&format!("caselock init {flags}"));
    take(&suite, first);
    suite.release("");
    suite
}

fn take(suite: &Sandbox, folder: &str) {
    suite.ok(&format!("rm -f cases/*; cp \"$DATA\"/{folder}*/* cases/"));
}

/// Releases `folder`, and returns the diff from the release before.
fn release(suite: &Sandbox, folder: &str) -> String {
    let old = suite.ok("caselock status --format json | jq -r .base");
    take(suite, folder);
    suite.release("");
    let filter =
        "[(.added, .retired, .changed | length), .unchanged, (.changed[:2][] | [.id] + .fields)]";
    suite.ok(&format!(
        "caselock verify >&2; caselock diff {old} latest --format json | jq -c '{filter}'"
    ))
}

#[test]
#[ignore = "needs CASELOCK_DATA"]
fn mbpp() {
    let suite = released("--id task_id --identity prompt", "mbpp-base/01");
    assert_eq!(
        release(&suite, "mbpp-base/02"),
        r#"[0,0,1,426,["400","assertion","canonical_solution","test_list"]]"#
    );
    assert_eq!(release(&suite, "mbpp-base/03"), "[0,18,0,409]");
}

#[test]
#[ignore = "needs CASELOCK_DATA"]
fn truthfulqa() {
    let suite = released("--id-from Question", "truthfulqa/02");
    let digest = suite.ok("caselock digest");
    take(&suite, "truthfulqa-same-data/v0-crlf");
    assert_eq!(suite.ok("caselock digest"), digest);
    assert!(release(&suite, "truthfulqa/03").starts_with("[1,1,211,605,"));
}

#[test]
#[ignore = "needs CASELOCK_DATA"]
fn bfcl_live_relevance() {
    let suite = released("--id id --identity question", "bfcl-live-relevance/05");
    take(&suite, "bfcl-live-relevance/04");
    suite.sh("caselock check").exits(1).says("the ID `live_relevance_3-3-0` stands twice");
    take(&suite, "bfcl-live-relevance/06");
    let refusal = suite.sh("git add -A; git commit -m update").exits(1);
    refusal
        .breaks("id-renumbered")
        .says("`live_relevance_13-13-0`")
        .says("`live_relevance_14-14-0`")
        .says("`live_relevance_15-15-0`");
}

#[test]
#[ignore = "needs CASELOCK_DATA"]
fn bfcl_simple() {
    let suite = released("--id id --identity question", "bfcl-simple/02");
    take(&suite, "bfcl-simple/03");
    suite.sh("caselock diff").says("400 added, 400 retired, 0 changed");
    suite.ok("caselock link --moved");
    assert!(release(&suite, "bfcl-simple/03").starts_with("[0,0,400,0,"));
}

#[test]
#[ignore = "needs CASELOCK_DATA"]
fn humaneval() {
    released("--id task_id --identity prompt", "humaneval/01")
        .sh("caselock verify")
        .exits(0)
        .says("164 cases");
}

#[test]
#[ignore = "needs CASELOCK_DATA"]
fn cyberseceval() {
    let suite = released("--id prompt_id --no-identity", "cyberseceval-pi/10");
    let diff = release(&suite, "cyberseceval-pi/11");
    assert!(
        diff.starts_with("[0,0,2,")
            && diff.ends_with(r#"["18","judge_question"],["247","user_input"]]"#),
        "{diff}"
    );
    let shown = suite
        .ok("jq -r .prompt_id releases/2.0.0/cases.jsonl | xargs -I ID caselock show ID@2.0.0");
    assert_eq!(shown.matches("⟨U+E00").count(), 121);
}
