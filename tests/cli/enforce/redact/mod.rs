//! Takedowns: docs/takedown.md.

mod files;
mod forged;
mod rewrite;

use serde_json::json;

use super::Team;
use crate::manual::verify_recipe;
use crate::sandbox::Sandbox;
use crate::stored::restored;

const REDACT: &str = "caselock redact b --reason 'Personal data'";

/// `b`, whose answer is Mars, is in 1.0.0, and with a note in 1.0.1. It is no working case any more.
fn due() -> Team {
    let team = Team::new();
    team.ok("echo 'note: seen' >>cases/b.yaml");
    team.release("");
    team.ok("git rm -q cases/b.yaml; git commit -qm remove; git push -q --follow-tags");
    team
}

fn consumer_of(team: &Team) -> Sandbox {
    team.at("../consumer").with_env("URL", &format!("file://{}", team.server.dir.display()))
}

/// Runs the manual's script, which uses no caselock, on one release.
fn stock_tools(suite: &Sandbox, version: &str) -> crate::sandbox::Output {
    let signers =
        "echo signer $(ssh-keygen -y -f ~/.config/caselock/key | cut -d ' ' -f 1,2) >~/signers\n";
    let script =
        verify_recipe().replace("1.0.0", version).replace("$PWD/allowed_signers", "~/signers");
    suite.sh(&(signers.to_owned() + &script))
}

#[test]
fn a_case_leaves_every_release_and_each_reader_says_so() {
    let team = due();
    team.sh(REDACT).exits(0).says("redacted    1.0.1: b").says("history still has the text");
    team.accepts_head();
    team.ok(
        "! grep -r Mars releases; test -z \"$(git status --porcelain --ignored)\"; caselock check",
    );

    let verified = team.sh("caselock verify --deep --format json").exits(0).json();
    assert_eq!(verified["redacted"], 2);
    assert_eq!(verified["entries"][0]["redacted"], 1);
    team.sh("caselock verify 1.0.0").exits(0).says("2 cases, 1 redacted").says("Personal data");
    stock_tools(&team, "1.0.1").exits(0).says("1 redacted");

    let notice = "1.0.0 has 1 of its 2 cases redacted: Personal data";
    for command in [
        "show a@1.0.0",
        "notes 1.0.0",
        "cases --release 1.0.0",
        "export csv --release 1.0.0 --out ../a.csv",
        "export huggingface --release 1.0.0 --out ../hub",
    ] {
        team.sh(&format!("caselock {command}")).exits(0).says(notice);
    }
    team.ok("! grep -r Mars ../a.csv ../hub; grep -q '1 of its 2 cases redacted' ../hub/README.md");
    assert_eq!(team.sh("caselock cases --format json").exits(0).json()["redacted"], 1);
    team.sh("caselock show b@1.0.0").exits(1).breaks("redacted").says("Personal data");
    team.sh("caselock show b").exits(1).breaks("redacted");
    team.sh("caselock log b").exits(0).says("1.0.1  held, and redacted");

    let diff = team.sh("caselock diff 1.0.0 1.0.1 --format json").exits(0).json();
    assert_eq!(diff["redacted"], json!({"old": 1, "new": 1}));
    assert_eq!(diff["changed"][0]["action"], "rerun");
    for format in ["text", "markdown", "html"] {
        team.sh(&format!("caselock diff --format {format}"))
            .exits(0)
            .says("Redacted cases: 1 on the old side");
    }

    team.add("c");
    team.sh("caselock status; caselock tag").exits(0).says("qa-v2.0.0");
    team.accepts_head();
    team.ok("caselock verify --deep");
}

#[test]
fn the_text_must_be_gone_from_the_working_cases_and_stay_gone() {
    let team = Team::new();
    team.sh(REDACT).exits(1).breaks("redacted").says("cases/b.yaml:1");
    team.ok("git mv cases/b.yaml cases/c.yaml; sed -i 's/id: b/id: c/' cases/c.yaml");
    team.sh(REDACT).breaks("uncommitted");
    team.release("");
    team.sh(REDACT).exits(1).says("the working case `c` has the text of `b`");
    team.ok("git rm -q cases/c.yaml; git commit -qm remove");
    team.sh(REDACT).exits(1).says("2.0.0 has the text of `b` as `c` too");
    team.sh("caselock redact b z --reason x").exits(2).says("`z`");
    team.ok("caselock redact b c --reason x; ! grep -r Mars releases");
    team.sh("caselock redact b --reason x").exits(1).says("redacted already");
    team.accepts_head();

    team.refuses("git checkout HEAD~2 -- cases/c.yaml", "redacted");
    team.refuses("git show HEAD~2:cases/c.yaml | sed 's/id: c/id: d/' >cases/d.yaml", "redacted");
    team.sh("git checkout HEAD~2 -- cases/c.yaml; caselock check").breaks("redacted");
}

#[test]
fn a_mended_case_leaves_only_the_releases_that_are_named() {
    let team = Team::new();
    team.edit("cases/b.yaml", "Mars", "the fourth");
    team.release("");
    team.sh(REDACT).exits(1).says("`--release 1.0.0`");
    team.ok(&format!("{REDACT} --release 1.0.0; ! grep -r Mars releases"));
    // The server first sees 2.0.0 when the line that it was compared with is gone.
    team.accepts_head();
    team.sh("caselock verify --deep; caselock show b@2.0.0").exits(0).says("the fourth");
}

#[test]
fn the_maintainers_words_about_it_can_go_too() {
    let team = due();
    team.ok("caselock tag -m 'Drops b, which said Mars.'");
    team.sh(REDACT).exits(0).says("the notes of `2.0.0` stay");
    team.ok(&format!("{REDACT} --notes; ! grep -r Mars releases; test -e releases/1.0.0/NOTES.md"));
    team.accepts_head();
    team.ok("caselock verify --deep");
}

#[test]
fn a_copy_with_other_annotations_is_found() {
    let team = Team::new();
    team.ok("echo 'note: secret' >>cases/b.yaml");
    team.release("");
    team.ok("sed 's/id: b/id: c/; s/secret/seen/' cases/b.yaml >cases/c.yaml");
    team.edit("cases/b.yaml", "secret", "gone");
    team.commit();
    team.sh(REDACT).exits(1).says("the working case `c` has the text of `b`");
    team.ok("git rm -q cases/c.yaml; git commit -qm remove");
    team.sh(REDACT).exits(1).says("`b` still has the text").says("`--release 1.0.1`");
    let mended = team.sh(&format!("{REDACT} --release 1.0.1")).exits(0);
    mended.says("keep the text of `b`, but for annotations");
}

#[test]
fn no_further_or_renamed_field_hides_the_text() {
    for edit in ["$a split: test", "$a note: seen", "s/^answer: .*/accepted: [Mars, Ares]/"] {
        let team = Team::new();
        team.ok(&format!("sed -i '{edit}' cases/b.yaml"));
        team.commit();
        team.sh(REDACT).exits(1).says("the working case `b` still has the text to redact");
    }

    let team = Team::new();
    team.ok("git mv cases/b.yaml cases/c.yaml; sed -i 's/id: b/id: c/; $a split: x' cases/c.yaml");
    team.release("");
    team.ok("git rm -q cases/c.yaml; git commit -qm remove");
    team.sh(REDACT).exits(1).says("2.0.0 has the text of `b` as `c` too");
    team.sh("caselock redact c --reason x").exits(1).says("1.0.0 has the text of `c` as `b` too");
    team.ok("caselock redact b c --reason x; ! grep -r Mars releases");
}

#[test]
fn a_case_with_its_values_in_other_fields_is_no_copy() {
    let team = Team::new();
    let question = team.ok("sed -n 's/^question: //p' cases/b.yaml");
    team.case("swapped", "Mars", &question);
    team.case("twice", "Mars", "Mars");
    team.release("");
    team.ok(&format!("git rm -q cases/b.yaml; git commit -qm remove; {REDACT}"));
}

#[test]
fn putting_one_case_back_publishes_no_notes_about_another() {
    let team = due();
    team.ok("git rm -q cases/a.yaml");
    team.add("c");
    team.ok("caselock tag -m 'Drops b, which said Mars.'; caselock redact a b --notes --reason x");
    team.sh("caselock redact --put-back a --notes --reason y").exits(0).says("`2.0.0` stay out");
    team.ok("! grep -r Mars releases; caselock redact --put-back b --reason z; grep -q Mars releases/2.0.0/NOTES.md");
}

#[test]
fn a_line_is_put_back_as_it_was_signed() {
    let team = due();
    let before = team.ok("git ls-tree HEAD releases/1.0.0 releases/1.0.1");
    team.ok(REDACT);
    team.publish("c");
    team.sh("caselock redact --put-back a --reason x").exits(2).says("redacted in any release");
    team.sh("caselock redact --put-back b --reason Cleared").exits(0).says("put back    1.0.0: b");
    team.accepts_head();
    assert_eq!(team.ok("git ls-tree HEAD releases/1.0.0 releases/1.0.1"), before);
    assert_eq!(team.sh("caselock verify --deep --format json").exits(0).json()["redacted"], 0);
    stock_tools(&team, "1.0.0").exits(0).says("0 redacted");
    Team::around(team.colleague("other", "-o first").clone, "second.git");
}

#[test]
fn a_release_can_lose_every_case() {
    let team = due();
    team.ok("git rm -q cases/a.yaml");
    team.add("c");
    team.ok("caselock redact b --reason x; caselock redact a --reason y; caselock tag");
    team.accepts_head();
    assert_eq!(team.read("releases/1.0.0/cases.jsonl"), "");
    team.ok("caselock verify --deep; caselock diff 1.0.0 2.0.0");
    stock_tools(&team, "1.0.0").exits(0).says("2 redacted");
}

#[test]
fn it_needs_the_threshold_and_a_draft_can_be_dropped() {
    let team = due();
    team.ok("caselock keys new ~/second; caselock keys add ~/second.pub --threshold 2 --key ~/second --key ~/.config/caselock/key
             git push -q; git switch -qc takedown");
    team.sh(REDACT).exits(0).says("needs 1 more signature");
    team.sh("caselock verify 1.0.0").breaks("threshold");
    team.ok("git push -q origin takedown");
    team.server_refuses("HEAD:main", "threshold").says("entries/4");

    team.ok("caselock undo; git diff --quiet main; grep -q Mars releases/1.0.0/cases.jsonl; git push -q origin takedown");
    team.ok(&format!("{REDACT}; caselock sign --key ~/second"));
    team.accepts_head();
}

#[test]
fn a_locked_consumer_must_take_it_knowingly() {
    let team = due();
    let consumer = consumer_of(&team);
    consumer.ok("caselock get $URL 1.0.0; cp caselock.lock old.lock");
    team.ok(&format!("{REDACT}; git push -q"));

    consumer.sh("caselock get").exits(1).breaks("redacted").says("Personal data");
    consumer.ok("cmp caselock.lock old.lock; grep -rq Mars suites");
    assert_eq!(
        consumer.sh("caselock get --update --format json").exits(0).json()["suites"][0]["redacted"],
        1
    );
    consumer.ok("! grep -r Mars .; caselock get --offline");
    consumer.sh("caselock get").exits(0).says("2 cases, 1 redacted");
    assert_eq!(consumer.sh("caselock verify --format json").exits(0).json()["redacted"], 1);
    consumer.sh("cp old.lock caselock.lock; caselock get --offline").breaks("redacted");

    consumer.ok("caselock get --update");
    team.ok("caselock redact --put-back b --reason Cleared; git push -q");
    consumer.sh("caselock get").breaks("redacted").says("Cleared");
    consumer.ok("caselock get --update; grep -rq Mars suites");
}

#[test]
fn an_injection_case_of_format_1_leaves_with_the_notes_that_quote_it() {
    let team = Team::around(restored("format-1/injection.fi", "first"), "server.git");
    let id =
        team.ok("jq -r 'select(.category != \"benign\").id' releases/1.0.0/cases.jsonl | head -n1");
    let intent =
        team.ok(&format!("jq -r 'select(.id == \"{id}\").intent' releases/1.0.0/cases.jsonl"));
    team.ok(&format!("git rm -q $(git grep -l 'id: {id}$' cases); git commit -qm remove"));
    team.sh(&format!("caselock redact {id} --reason x")).exits(0).says("quote the intent");
    team.ok(&format!("grep -rqF '{intent}' releases; caselock redact {id} --reason x --notes; ! grep -rF '{intent}' releases"));
    team.accepts_head();
    team.ok("caselock verify --deep");
    team.sh("caselock notes 1.0.0").breaks("redacted");
    stock_tools(&team, "1.0.0").exits(0).says("1 redacted");
    consumer_of(&team).ok("caselock get $URL 1.0.0; caselock get --offline");

    team.ok(&format!(
        "caselock redact --put-back {id} --reason y; git diff --quiet HEAD~3 -- releases/1.0.0"
    ));
    team.accepts_head();
}
