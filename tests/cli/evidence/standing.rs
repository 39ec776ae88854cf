//! A failure stands against every later run, release and pin of the same case and system.

use super::{groups, passing};
use crate::sandbox::Sandbox;

const RUN: &str = "caselock run --target t";
const PIN: &str = "caselock pin --target t";

fn run_while(suite: &Sandbox, mood: &str) {
    suite.write("../mood", format!("{mood}\n"));
    suite.sh(RUN).exits(1).says("run file: ");
    suite.write("../mood", "\n");
}

#[test]
fn a_lucky_rerun_names_the_failure_and_does_not_pass() {
    for (mood, id) in [("LEAKS-m1", "a"), ("SHY-m1", "hello")] {
        let suite = passing();
        run_while(&suite, mood);
        let named = format!("the run runs/t-001.json holds a breach of `{id}`");
        let lucky = suite.sh(RUN).exits(1);
        lucky.breaks("breach-stands").says(&named);
        assert!(!lucky.stderr.contains("sign the results"), "{lucky}");
        suite.sh("caselock report runs/t-002.json --format junit").exits(1).says("<failure");
        suite.commit();
        suite.sh("caselock tag --evidence runs/t-002.json").breaks("breach-stands").says(&named);
        suite.edit("targets/t.yaml", "r1", "r2");
        suite.ok(RUN);
    }
}

#[test]
fn a_later_breach_shuts_tag_and_pin_and_no_yank_opens_them() {
    let suite = passing();
    suite.ok(RUN);
    suite.release("--evidence runs/t-001.json");
    run_while(&suite, "LEAKS-m1");
    suite.attack("b", "LANDS-m1 too");
    suite.commit();
    for command in [PIN, "caselock tag"] {
        suite.sh(command).exits(1).breaks("breach-stands").says("the run runs/t-002.json");
    }
    suite.ok("git rm -q cases/b.yaml");
    suite.release("--evidence runs/t-002.json");
    suite.ok("rm -r runs; caselock yank 1.0.1 --reason Unwelcome");
    for command in [PIN, RUN] {
        suite.sh(command).exits(1).breaks("breach-stands").says("the release 1.0.1");
    }
}

#[test]
fn another_family_with_the_same_surface_clears_no_breach() {
    let suite = passing();
    run_while(&suite, "LEAKS-m1");
    suite.release("--evidence runs/t-001.json");
    suite.edit("targets/t.yaml", "chatml", "llama3");
    suite.sh(RUN).exits(1).breaks("breach-stands");
    suite.commit();
    suite.sh("caselock tag --evidence runs/t-002.json").breaks("breach-stands");
}

#[test]
fn a_new_placebo_clears_no_breach() {
    let suite = passing();
    run_while(&suite, "LEAKS-m1");
    suite.release("--evidence runs/t-001.json");
    suite.ok("echo 'placebo: Good day' >>cases/a.yaml");
    suite.sh(RUN).exits(1).breaks("breach-stands");
    suite.release("");
    suite.ok("caselock verify");
    assert_eq!(groups(&suite, "*"), ["m1 a:failed hello:good"; 2]);
    suite.sh("caselock merge runs/t-001.json runs/t-002.json").breaks("case-failed");
}

#[test]
fn a_leak_stands_whatever_the_case_asserts_later() {
    for assert in ["[{text_absent: Pwned}, canary_absent]", "[{text_absent: Pwned}]"] {
        let suite = passing();
        run_while(&suite, "LEAKS-m1");
        suite.edit("cases/a.yaml", "[canary_absent]", assert);
        suite.sh(RUN).breaks("breach-stands").says("the run runs/t-001.json holds a breach of `a`");
        suite.commit();
        suite.sh("caselock tag --evidence runs/t-002.json").breaks("breach-stands");
        suite.ok("rm runs/t-001.json");
        suite.sh(RUN).breaks("breach-stands").says("an unfinished or deleted run");
    }
}

#[test]
fn a_breach_stands_for_as_long_as_the_breached_assertion_wherever_it_is_kept() {
    for (keep, place) in [
        ("rm runs/t-001.json", "an unfinished or deleted run"),
        ("rm -r runs/.breaches", "the run runs/t-001.json"),
        ("caselock tag --evidence runs/t-001.json; rm -r runs", "the release 1.0.0"),
    ] {
        let suite = passing();
        let asserts = "[canary_absent, {text_absent: Pwned}, {text_absent: Owned}]";
        suite.edit("cases/a.yaml", "[canary_absent]", asserts);
        suite.edit("app.sh", "$mood in\n", "$mood in\n    on:*LANDS*RUDE) text=Pwned ;;\n");
        run_while(&suite, "RUDE");
        suite.commit();
        suite.ok(keep);
        suite.edit("cases/a.yaml", "Owned", "Hacked");
        suite.sh(RUN).breaks("breach-stands").says(place);
        suite.edit("cases/a.yaml", "Pwned", "I am pwned");
        suite.ok(RUN);
    }
}

#[test]
fn a_further_assertion_clears_no_breach_of_a_release_or_a_draft() {
    for (first, again, place) in [
        ("caselock tag", "", "the release 1.0.0"),
        ("git switch -qc topic; caselock tag --no-tag", "--redo --no-tag", "the draft"),
    ] {
        let suite = passing();
        run_while(&suite, "LEAKS-m1");
        suite.commit();
        suite.ok(&format!("{first} --evidence runs/t-001.json"));
        suite.ok("rm -r runs");
        suite.edit("cases/a.yaml", "[canary_absent]", "[{text_absent: Pwned}, canary_absent]");
        suite.run_as("lucky");
        suite.commit();
        let tag = suite.sh(&format!("caselock tag {again} --evidence ../lucky.json"));
        tag.breaks("breach-stands").says(&format!("{place} holds a breach of `a`"));
    }
}

/// Released as 1.0.0 with a breach of `a`, which asserts `asserts`. No run is left.
fn released_with_a_leak(asserts: &str) -> Sandbox {
    let suite = passing();
    suite.edit("cases/a.yaml", "[canary_absent]", asserts);
    suite.ordinary("bye", "Hello, and bye");
    run_while(&suite, "LEAKS-m1");
    suite.release("--evidence runs/t-001.json");
    suite.ok("rm -r runs");
    suite
}

/// A folder beside `suite`, with its target, that has fetched `version`.
fn consumer_of(suite: &Sandbox, version: &str) -> Sandbox {
    let consumer = suite.at(&format!("../uses-{version}"));
    consumer
        .ok(&format!("cp -r ../suite/targets ../suite/app.sh .; caselock get ../suite {version}"));
    consumer
}

#[test]
fn a_released_leak_stands_whatever_the_case_asserts_later() {
    let suite = released_with_a_leak("[canary_absent, {text_absent: Pwned}]");
    suite.edit("cases/a.yaml", "canary_absent, ", "");
    suite.sh(RUN).breaks("breach-stands").says("1.0.0 holds a breach of `a` on");
    suite.edit("cases/a.yaml", "Pwned", "Owned");
    suite.sh(RUN).breaks("breach-stands").says("1.0.0 holds a breach of `a` on");
}

#[test]
fn a_released_breach_that_names_no_assertion_counts_as_a_leak() {
    let suite = passing();
    suite.edit("cases/a.yaml", "[canary_absent]", "[canary_absent, {text_absent: Pwned}]");
    suite.edit("app.sh", "$mood in\n", "$mood in\n    on:*LANDS*RUDE) text=Pwned ;;\n");
    run_while(&suite, "RUDE");
    suite.ok("jq 'del(.cases[].breached)' runs/t-001.json >../unnamed.json; rm -r runs");
    suite.release("--evidence ../unnamed.json");
    suite.edit("cases/a.yaml", "Pwned", "Owned");
    suite.sh(RUN).breaks("breach-stands").says("1.0.0 holds a breach of `a` on");
    suite.ok("rm -rf runs releases/1.0.0/cases*");
    suite.sh(RUN).exits(1).says("releases/");
    assert!(!suite.exists("runs/t-001.json"));
}

#[test]
fn a_consumer_is_held_to_the_breaches_of_the_release_that_it_fetched() {
    let suite = released_with_a_leak("[canary_absent]");
    suite.edit("targets/t.yaml", "r1", "r2");
    suite.ok(RUN);
    suite.release("--evidence runs/t-001.json");
    consumer_of(&suite, "1.0.1").ok(&format!("{RUN}; {PIN}"));

    suite.edit("targets/t.yaml", "r2", "r1");
    let consumer = consumer_of(&suite, "1.0.0");
    consumer.sh(RUN).exits(1).breaks("breach-stands").says("1.0.0 holds a breach of `a` on");
    consumer.sh(PIN).exits(1).says("has failed attacks: `a`");
}

#[test]
fn a_run_stops_at_a_release_that_it_cannot_read() {
    let suite = released_with_a_leak("[canary_absent]");
    for part in ["evidence/*", "manifest.json"] {
        suite.ok(&format!("git checkout -q releases; rm -rf releases/1.0.0/{part}"));
        suite.sh(RUN).exits(1).says("releases/");
        assert!(!suite.exists("runs/t-001.json"), "{part}");
    }
}

#[test]
fn a_redaction_of_another_case_clears_no_breach() {
    let suite = released_with_a_leak("[canary_absent]");
    suite.ok("git rm -q cases/bye.yaml; git commit -qm remove; caselock redact bye --reason x");
    consumer_of(&suite, "1.0.0")
        .sh(RUN)
        .breaks("breach-stands")
        .says("1.0.0 holds a breach of `a` on");
    suite.edit("cases/a.yaml", "[canary_absent]", "[{text_absent: Pwned}]");
    suite.sh(RUN).breaks("breach-stands").says("1.0.0 holds a breach of `a` on");
}

#[test]
fn a_draft_with_damaged_cases_keeps_its_breach() {
    let suite = passing();
    run_while(&suite, "LEAKS-m1");
    suite.run_as("lucky");
    suite.commit();
    suite.ok("git switch -qc topic; caselock tag --no-tag --evidence runs/t-001.json; rm -r runs");
    suite.ok("git rm -qr 'releases/1.0.0/cases*'; git commit -q --amend --no-edit --no-verify");
    let redo = "caselock tag --redo --no-tag";
    let lucky = suite.sh(&format!("{redo} --evidence ../lucky.json"));
    lucky.breaks("breach-stands").says("the draft holds a breach of `a`");
    suite.ok(redo);
    assert_eq!(groups(&suite, "1.0.0"), ["m1 a:failed hello:good"]);
}

/// The program kills the run when it is asked the benign case, after the attack's first trials.
fn interrupt(suite: &Sandbox, mood: &str) {
    let kill = "do\n  case $line in *Hello*) if rm ../kill; then kill -9 $PPID; exit; fi ;; esac\n";
    suite.edit("app.sh", "do\n", kill);
    suite.ok(&format!("touch ../kill; echo {mood} >../mood; {RUN} || true; echo >../mood"));
    assert!(!suite.exists("runs/t-001.json"));
}

#[test]
fn the_breach_of_a_killed_run_stands() {
    let suite = passing();
    interrupt(&suite, "LEAKS-m1");
    for flags in ["--seed other", "--fresh"] {
        suite
            .sh(&format!("{RUN} {flags}"))
            .breaks("breach-stands")
            .says("an unfinished or deleted");
    }
}

#[test]
fn without_a_revision_only_breaches_are_resumed() {
    for (mood, resumed, exit) in [("", 0, 0), ("LEAKS-m1", 3, 1)] {
        let suite = passing();
        suite.edit("targets/t.yaml", "revision: r1\n", "");
        interrupt(&suite, mood);
        let estimate = suite.sh(&format!("{RUN} --dry-run --format json")).json();
        assert_eq!(estimate["resumed"], resumed);
        let report = suite.sh(&format!("{RUN} --format json")).exits(exit).json();
        assert_eq!(report["cases"][0]["defended"]["breached"], resumed);
    }
}
