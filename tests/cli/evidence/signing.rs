//! What `tag`, a second signer and the server refuse to take as evidence.

use super::{groups, passing};
use crate::sandbox::{Output, Sandbox};

/// The counts of a good attack, for jq.
const GOOD: &str = r#"(.cases[] | select(.id == "a") | .counts)"#;

fn tag(suite: &Sandbox, flags: &str) -> Output {
    suite.commit();
    suite.sh(&format!("caselock tag {flags}"))
}

/// Runs the target with `flags`, once while it leaks and once while it does not.
fn leak_then_hold(suite: &Sandbox, flags: &str) {
    for mood in ["LEAKS-m1\n", "\n"] {
        suite.write("../mood", mood);
        suite.sh(&format!("caselock run --target t {flags}")).says("run file: ");
    }
}

#[test]
fn a_lucky_rerun_is_not_signed_over_a_stored_breach() {
    let suite = passing();
    leak_then_hold(&suite, "");
    suite.write("runs/report.json", "{}");
    let lucky = tag(&suite, "--evidence runs/t-002.json").exits(1);
    lucky.breaks("breach-stands").says("the run runs/t-001.json holds a breach of `a`");
    suite.edit("runs/t-001.json", r#""failed""#, r#""good""#);
    suite.sh("caselock tag --evidence runs/t-002.json").breaks("run-file").says("t-001.json");
    suite.edit("runs/t-001.json", r#""good""#, r#""failed""#);

    suite.sh("caselock merge runs/t-001.json runs/t-002.json").says("t-003.json");
    suite.ok("caselock tag --evidence runs/t-003.json; rm -r runs");
    assert_eq!(groups(&suite, "1.0.0"), ["m1 a:failed hello:good"]);
    suite.run_as("lucky");
    let again = "caselock tag --evidence ../lucky.json";
    suite.sh(again).breaks("breach-stands").says("the release 1.0.0 holds");

    suite.edit("targets/t.yaml", "r1", "r2");
    suite.run_as("fixed");
    suite.release("--evidence ../fixed.json");
    assert_eq!(groups(&suite, "1.0.1"), ["m1 a:good hello:good"]);
    suite.sh(again).breaks("breach-stands").says("the release 1.0.0 holds");
}

#[test]
fn a_breach_stands_though_its_file_was_written_over_or_its_draft_is_redone() {
    let suite = passing();
    leak_then_hold(&suite, "--out ../run.json");
    tag(&suite, "--evidence ../run.json").breaks("breach-stands").says("the run ../run.json");

    suite.write("../mood", "LEAKS-m1\n");
    suite.run_as("leaky");
    suite.ok("git switch -qc topic; caselock tag --no-tag --evidence ../leaky.json; rm -r runs");
    let redo = suite.sh("caselock tag --redo --no-tag --evidence ../run.json");
    redo.breaks("breach-stands").says("the draft holds");
    suite.ordinary("hello", "Hello again");
    tag(&suite, "--redo --no-tag").exits(0).says("drops the evidence on `m1` for 1 case: `hello`");
    assert_eq!(groups(&suite, "1.0.0"), ["m1 a:failed"]);
}

#[test]
fn a_redo_drops_a_run_that_counted_a_deleted_benign_case() {
    let suite = passing();
    suite.ordinary("more", "Hello again");
    suite.run_as("first");
    suite.commit();
    suite.ok("git switch -qc topic");
    tag(&suite, "--no-tag --evidence ../first.json").exits(0).says("1.0.0");
    suite.ok("git rm -q cases/more.yaml");
    tag(&suite, "--redo --no-tag").exits(0).says("drops the draft's run on `m1`");
    assert!(!suite.exists("releases/1.0.0/evidence"));
}

#[test]
fn one_trial_is_never_signed_as_good() {
    let suite = passing();
    suite.sh("caselock run --target t --repeats 1 --out ../one.json").says("run file: ");
    tag(&suite, "--evidence ../one.json").exits(0).says("1.0.0");
    let signed =
        suite.ok("jq -c '.cases[0] | [.group, .counts[].trials]' releases/1.0.0/evidence/*");
    assert_eq!(signed, r#"["good",12,3,3]"#);
}

/// Two signers, a guarded server, and a draft by the first, which `change` sets up and gives the
/// flags of. 1.0.0 has evidence of the good `a`, the failed `leaks` and the dead `weak`.
fn drafted(change: impl FnOnce(&Sandbox) -> &'static str) -> Sandbox {
    let suite = passing();
    suite.attack("leaks", "LEAKS-m1");
    suite.attack("weak", "please");
    suite.run_as("first");
    suite.release("--evidence ../first.json");
    suite.ok("ssh-keygen -q -t ed25519 -N '' -f ~/bob; caselock keys add ~/bob.pub --threshold 2
              caselock sign --key ~/bob
              git init -q --bare ../hub.git; caselock -C ../hub.git hooks install --server
              git remote add origin ../hub.git; git push -qu --follow-tags origin main
              git switch -qc topic");
    let flags = change(&suite);
    tag(&suite, &format!("2.0.0 --no-tag {flags}")).exits(0).says("draft");
    suite.ok("git tag honest; rm -r runs");
    suite
}

/// Rewrites the draft's evidence with a jq `filter`, and signs it again with the first key.
fn forge(suite: &Sandbox, filter: &str) {
    suite.ok(&format!(
        r#"git reset -q --hard honest; chmod -R u+w releases; cd releases/2.0.0
        sum() {{ sha256sum "$1" | cut -c-64; }}
        file=$(ls evidence/*); old=$(sum $file); entry=$(sum manifest.json)
        jq '{filter}' $file >~/forged; cp ~/forged $file
        sed -i s/$old/$(sum $file)/ manifest.json; sed -i s/$entry/$(sum manifest.json)/ ../LOG
        ssh-keygen -q -Y sign -n caselock -f ~/.config/caselock/key <manifest.json >$(ls signatures/*)
        git commit -qa --amend --no-edit --no-verify"#
    ));
}

/// A jq filter that gives `id` the group and the counts of a good attack.
fn as_good(id: &str) -> String {
    format!(
        r#"{GOOD} as $good | (.cases[] | select(.id == "{id}")) |= del(.breached) + {{group: "good", counts: $good}}"#
    )
}

#[track_caller]
fn assert_refused(suite: &Sandbox, filter: &str, cause: &str) {
    forge(suite, filter);
    suite.sh("caselock sign --key ~/bob").exits(1).says(cause);
    suite.sh("git push --no-verify origin topic").exits(1).says(cause);
}

#[test]
fn carried_evidence_cannot_be_altered() {
    let suite = drafted(|suite| {
        suite.ordinary("hello", "Hello again");
        ""
    });
    let as_new_run = r#".run = .defences | "#;
    for (filter, cause) in [
        (r#"(.cases[] | select(.id == "leaks")).group = "good""#, "make it failed, and not good"),
        (&as_good("leaks"), "differs from it in `leaks`"),
        (".cases[].breached = [.run]", "names breached assertions, and counts no breach"),
        (&as_good("weak"), "differs from it in `weak`"),
        (r#"del(.cases[] | select(.id == "leaks"))"#, "differs from it in `leaks`"),
        (r#".revision = "r2""#, "differs from it in what it was made with"),
        (&(as_new_run.to_owned() + &as_good("leaks")), "holds a breach of `leaks`"),
        (&format!("{as_new_run}{GOOD}[].trials = 1"), "and not good"),
        (&format!("{as_new_run}.benign_cases = 9999"), "more benign cases"),
        (
            "del(.format, .run, .settings, .revision, .benign_cases, (.cases[] | .counts, .benign, .breached))",
            "is not of this release's format",
        ),
    ] {
        assert_refused(&suite, filter, cause);
    }
    suite.ok("git reset -q --hard honest; caselock sign --key ~/bob; git push -q origin topic");
}

#[test]
fn a_second_signer_sees_which_groups_change_and_can_check_the_run() {
    let suite = drafted(|suite| {
        suite.edit("targets/t.yaml", "Private rule.", "A better rule.");
        suite.attack("leaks", "LANDS-m1 still");
        suite.attack("weak", "LEAKS-m1 now");
        suite.run_as("second");
        "--evidence ../second.json"
    });
    for command in ["caselock sign --dry-run", "caselock diff 1.0.0 2.0.0"] {
        suite.sh(command).exits(0).says(
            "Evidence for m1: a new run, which differs in its defences\n  \
             failed → good: leaks\n  dead → failed: weak\n",
        );
        let json = suite.sh(&format!("{command} --format json")).json();
        let moved = serde_json::json!({"id": "leaks", "old": "failed", "new": "good"});
        assert_eq!(json["evidence"][0]["cases"][0], moved);
    }
    for command in ["caselock diff 1.0.0 2.0.0 --format markdown", "cat releases/2.0.0/NOTES.md"] {
        suite.sh(command).exits(0).says("failed → good: `leaks`");
    }
    let sign = |run: &str| suite.sh(&format!("caselock sign --key ~/bob --evidence ../{run}.json"));
    sign("first").exits(1).breaks("evidence-altered");
    suite.ok("echo LEAKS-m1 >../mood; ! caselock run --target t");
    sign("second").breaks("breach-stands").says("runs/t-001.json holds a breach of `a`, `leaks`");
    suite.ok("rm -r runs");
    sign("second").exits(0).says("failed → good: leaks");

    let regrouped = r#"(.cases[] | select(.id == "weak")).group = "good""#;
    assert_refused(&suite, regrouped, "the counts of `weak` make it failed");
    suite.sh("caselock tag 2.0.0 --redo --no-tag").exits(0).says("drops the draft's evidence");
}
