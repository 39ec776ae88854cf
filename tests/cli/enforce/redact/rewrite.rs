//! The manual's recipe for git's history.

use super::{REDACT, Team, consumer_of, due};
use crate::manual::rewrite_recipe;
use crate::sandbox::Sandbox;

/// Puts a rewritten repository in the server's place, and returns a new clone of it.
fn rewrite(team: &Team, sources: &str, text: &str) -> Team {
    let search = format!("git cat-file --batch-all-objects --batch | grep -q -a -F '{text}'");
    team.server.ok(&search);
    let admin = team.at("../admin");
    admin.ok(&rewrite_recipe().replace("cases/b.yaml", sources));
    admin.ok("rm -r ../server.git; mv new.git ../server.git");
    team.server.ok(&format!("! {{ {search}; }}"));
    team.colleague("after", "")
}

#[test]
fn the_text_is_in_no_object_and_checkpoints_and_locks_hold() {
    let team = due();
    let (checkpoint, consumer) =
        (team.ok("echo sha256:$(head -c64 releases/LOG)"), consumer_of(&team));
    consumer.ok("caselock get $URL 1.0.0");
    team.publish("c");
    team.ok(&format!("git switch -qc behind; git commit -q --allow-empty -m topic; git switch -q main; {REDACT}; git push -q --all"));

    let clone = rewrite(&team, "cases/b.yaml", "Mars");
    let holder = clone.with_env("CASELOCK_CHECKPOINT", &checkpoint);
    holder.sh("caselock verify --deep").exits(0).says("authentic").says("1 redacted");
    holder.ok("caselock check --range qa-v1.0.0..main; caselock diff qa-v1.0.0 HEAD");
    holder
        .sh("git switch -q --detach qa-v1.0.0; caselock verify --deep")
        .exits(0)
        .says("your checkpoint vouches")
        .says("1 redacted");
    clone.ok("git switch -q behind");
    clone.add("d");
    clone.ok("git push -q; git switch -q main; git merge -q --no-edit behind");
    clone.publish("e");

    consumer.sh("caselock get").breaks("redacted");
    consumer.ok("cp -r suites/qa ../kept; caselock get --update; caselock get; ! grep -r Mars .");

    let put_back = "caselock redact --put-back b --release 1.0.0 --reason Cleared";
    clone.sh(put_back).breaks("redacted").says("`--from`");
    clone.ok(&format!("{put_back} --from ../kept; caselock verify --deep"));
    clone.accepts_head();
}

#[test]
fn an_old_clone_cannot_push_the_text_back() {
    let team = due();
    team.ok(&format!("git branch behind; {REDACT}; git push -q"));
    let clone = rewrite(&team, "cases/b.yaml", "Mars");
    team.ok("git switch -q --orphan squashed; git checkout behind -- .; git commit -qnm all");
    for refs in ["behind", "main:other", "behind:refs/tags/kept", "squashed"] {
        team.server_refuses(refs, "redacted").says("as it was before its redaction");
    }
    team.server.ok("! git cat-file --batch-all-objects --batch | grep -q -a Mars");
    clone.ok("git push -q origin qa-v1.0.0^{}:refs/heads/rewritten");
}

#[test]
fn the_script_stops_at_a_branch_whose_work_it_would_lose() {
    let team = due();
    team.ok(&format!("{REDACT}; git switch -qc more"));
    team.case("b2", "Which planet has rings?", "Saturn");
    team.ok("git mv -k cases/a.yaml cases/first.yaml; git add -A; git commit -qm More; git push -q --all");
    let admin = team.at("../admin");
    admin.sh(&rewrite_recipe().replace("cases/b.yaml", "cases")).exits(1).says("More");
    assert!(!admin.exists("new.git"));
}

#[test]
fn a_suite_that_has_moved_is_rewritten_in_each_of_its_folders() {
    let team = due();
    team.ok("mkdir évals; git mv caselock.yaml cases releases évals; git commit -qm move");
    team.ok(&format!("cd évals; {REDACT}; git push -q"));
    let (admin, both) = (team.at("../admin"), "releases='évals/releases releases'");
    admin.ok(&rewrite_recipe().replace("releases='releases'", both));
    admin.ok("! git -C new.git cat-file --batch-all-objects --batch | grep -q -a Mars");
    admin.ok("git clone -q new.git after; caselock -C after/évals verify --deep");
}

#[test]
fn so_are_its_files() {
    let team = Team::around(Sandbox::released_tasks(), "server.git");
    team.write("tasks/b/run.sh", "echo mended\n");
    team.release("");
    team.ok(&format!("{REDACT} --release 1.0.0; git push -q --follow-tags"));
    let clone = rewrite(&team, "tasks/b", "echo b");
    clone.ok("caselock verify --deep; git switch -q --detach tasks-v1.0.0; caselock verify --deep");
}
