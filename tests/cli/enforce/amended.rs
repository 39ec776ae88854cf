//! Every guard recomputes amendments, and none lets a retired or renumbered ID through.

use super::Team;

#[test]
fn an_amendment_passes_each_guard_and_a_further_edit_none() {
    let team = Team::new();
    team.case("a", "What is 2 + 3?", "5");
    team.ok("caselock amend a --reason Typo");
    team.commit();
    team.accepts_head();
    team.refuses("sed -i s/3/4/ cases/a.yaml", "id-reused");
    team.refuses("rm lineage.yaml", "id-reused");

    team.ok("git switch -qc request; caselock tag --no-tag -m Sorry; caselock sign --dry-run");
    team.edit("lineage.yaml", "Typo", "Another reason");
    team.commit();
    team.sh("caselock sign --dry-run").breaks("draft-pending");
    team.ok("caselock tag --redo --no-tag; caselock sign --dry-run");
    team.accepts_head();
}

#[test]
fn a_branch_from_before_an_amendment_is_pushed_and_merged() {
    let team = Team::new();
    team.ok("git branch earlier");
    team.case("a", "What is 2 + 3?", "5");
    team.ok("caselock amend a --reason Typo");
    team.release("");
    team.accepts_head();
    team.ok("git switch -q earlier");
    team.add("c");
    team.ok("git push -q origin earlier; git switch -q main; git merge -q --no-edit earlier");
    team.sh("caselock tag").exits(0).says("Tagged qa-v2.1.0");
    team.accepts_head();
}

#[test]
fn a_retired_id_is_not_amended() {
    let team = Team::new();
    team.ok("git rm -q cases/b.yaml");
    team.release("");
    team.accepts_head();
    team.sh("caselock amend b --reason x").breaks("id-retired");
    team.case("b", "Which planet is blue?", "Earth");
    team.write("lineage.yaml", "restored: [b]\n");
    team.sh("caselock amend --all --yes --reason x").breaks("id-retired");
    team.amend_by_hand("b", r#"["Which planet is blue?"]"#);
    team.refuses("", "id-retired");
}

#[test]
fn a_renumbered_id_is_not_amended_whatever_else_changes() {
    let rename = "sed -i s/question/prompt/ caselock.yaml cases/a.yaml";
    for (answer, script) in [("Mars", ""), ("The fourth", ""), ("Mars", rename)] {
        let team = Team::new();
        team.case("a", "Which planet is red?", answer);
        team.ok(&format!("git rm -q cases/b.yaml; {script}"));
        for which in ["a", "--all --yes"] {
            team.sh(&format!("caselock amend {which} --reason x")).breaks("id-renumbered");
        }
        assert!(!team.sh("caselock check").exits(1).stderr.contains("amend"));
        team.amend_by_hand("a", r#"["Which planet is red?"]"#);
        team.refuses("", "id-renumbered");
    }
}

#[test]
fn an_identity_that_was_amended_away_goes_to_no_other_id() {
    let team = Team::new();
    team.case("b", "Which planet is blue?", "Earth");
    team.ok("caselock amend b --reason Colour");
    team.release("");
    // The entry comes first, so the hook's cache is fresh when the case changes.
    team.amend_by_hand("a", r#"["Which planet is red?"]"#);
    team.commit();
    team.accepts_head();
    team.case("a", "Which planet is red?", "The fourth");
    team.refuses("", "id-renumbered");
}

#[test]
fn a_signed_release_cannot_forge_an_amendment() {
    let digest = |text: &str| format!("$(printf '[\"{text}\"]' | sha256sum | cut -c-64)");
    let (blue, red) = ("Which planet is blue?", "Which planet is red?");
    let renumber = format!(
        "sed -i s/blue/red/ cases.jsonl; sed -i s/{}/{}/g index.jsonl",
        digest(blue),
        digest(red)
    );
    for (forgery, rule) in [
        (r#"sed -i 's/"amendments":[^]]*],//' index.jsonl"#, "id-reused"),
        (r#"sed -i 's/"reason":"Colour"/"reason":""/' index.jsonl"#, "id-reused"),
        (r#"sed -i 's/"release":"2.0.0"/"release":"1.0.0"/' index.jsonl"#, "id-reused"),
        (r#"sed -i 's/"from":"[^"]*"/"from":null/' index.jsonl"#, "release-invalid"),
        ("sed -i /Colour/d NOTES.md", "release-invalid"),
        (&renumber, "id-renumbered"),
    ] {
        let team = Team::new();
        team.case("a", blue, "Earth");
        team.ok("caselock amend a --reason Colour");
        team.release("--no-tag");
        team.ok(&format!("git reset -q origin/main; cd releases/2.0.0; {forgery}"));
        team.reseal("2.0.0");
        team.sh("caselock verify --deep").breaks(rule);
        team.ok("git add -A; git commit -qnm forged");
        team.at("../consumer").get_refused("../suite", rule);
        team.refuses_head(rule);
    }
}

#[test]
fn the_maintainers_words_excuse_nothing_around_them() {
    for (forgery, rule) in [
        ("s/Nothing that caselock sees/Nothing/", "release-invalid"),
        ("s/^New grader$/&\\n```\\n\\n## What to rerun/", "release-invalid"),
        ("/^## From the/,/^```$/d", "no-change"),
    ] {
        let team = Team::new();
        team.ok("caselock tag --no-tag -m 'New grader'; git reset -q origin/main");
        team.ok(&format!("sed -i '{forgery}' releases/1.0.1/NOTES.md"));
        team.reseal("1.0.1");
        team.refuses("", rule);
    }
    let team = Team::new();
    team.ok("caselock tag -m 'New grader'");
    team.accepts_head();
}

const RIVER: &str = "Which river flows through the old city of Vienna?";
const RIVER_EDITED: &str = "Now which river flows through the old city of Vienna?";

/// With 1.1.0 pushed, whose case `c` asks for the river.
fn with_river() -> Team {
    let team = Team::new();
    team.case("c", RIVER, "Danube");
    team.release("");
    team.accepts_head();
    team
}

#[test]
fn an_entry_written_by_hand_hides_no_edited_renumbering() {
    let team = with_river();
    team.case("a", RIVER_EDITED, "Danube");
    team.amend_by_hand("a", &format!(r#"["{RIVER_EDITED}"]"#));
    // While `c` has its case, this is a copy.
    team.commit();
    team.accepts_head();

    team.ok("git rm -q cases/c.yaml");
    let cause = "`a` holds nearly the case that was `c`";
    team.sh("caselock check").breaks("id-renumbered").says(cause).says("cases/a.yaml:1");
    team.sh("caselock status").says(cause);
    team.sh("git commit -qm moved").breaks("id-renumbered");
    team.ok("git commit -qnm moved");
    team.sh("caselock tag").breaks("id-renumbered");
    team.refuses_head("id-renumbered");
}

#[test]
fn a_later_commit_does_not_complete_a_renumbering() {
    let team = with_river();
    team.case("c", "Name a prime.", "2");
    team.ok("caselock amend c --reason Anew");
    team.commit();
    team.add("d");
    team.case("e", RIVER_EDITED, "Danube");
    team.refuses("", "id-renumbered");
}

#[test]
fn an_edited_renumbering_is_refused_in_a_new_release_and_verifies_in_a_stored_one() {
    let suite = crate::stored::restored("format-2/renumbered.fi", "first");
    suite.ok("caselock verify --deep; caselock check");
    suite.at("../consumer").ok("caselock get ../suite");

    let stored = suite.ok("git rev-parse HEAD; git tag -d qa-v2.0.0 >&2");
    suite.ok("git reset -q --hard qa-v1.0.0");
    let team = Team::around(suite, "server.git");
    team.ok(&format!("git switch -qc request {stored}; git rm -q lineage.yaml"));
    // The working cases are as they were, so only the draft is at fault.
    team.ok("git checkout -q main cases; git commit -qnm draft");
    team.sh("caselock check").breaks("id-renumbered").says("releases/2.0.0/manifest.json");
    team.sh("caselock sign --dry-run").breaks("id-renumbered");
    team.ok(&format!("git switch -q main; git reset -q --hard {stored}"));
    team.refuses_head("id-renumbered");

    team.ok(&format!("git reset -q --hard {stored}"));
    team.push_unguarded("main");
    team.publish("c");
}

/// A guarded server with 1.0.0, and a clone that also has 2.0.0, which hides a renumbering, and 3.0.0.
fn ahead_by_a_renumbering() -> Team {
    let suite = crate::stored::restored("format-2/renumbered.fi", "first");
    let stored = suite.ok("git rev-parse HEAD; git tag -d qa-v2.0.0 >&2");
    suite.ok("git reset -q --hard qa-v1.0.0");
    let team = Team::around(suite, "server.git");
    team.ok(&format!("git reset -q --hard {stored}; git rm -q cases/a.yaml lineage.yaml"));
    team.add("c");
    team.ok("caselock tag");
    team
}

#[test]
fn a_renumbering_is_refused_behind_a_later_release_and_after_a_case_is_put_back() {
    let team = ahead_by_a_renumbering();
    let ahead = team.ok("git rev-parse HEAD");
    team.refuses_head("id-renumbered");

    // `pre-commit` finds 2.0.0 on the clone's own branch, which says nothing of the server's.
    team.ok(&format!("git reset -q --hard {ahead}"));
    team.ok("caselock redact a --reason x; caselock redact --put-back a --reason y");
    team.refuses_head("id-renumbered");
}

#[test]
fn a_published_release_is_not_judged_by_its_words_when_a_case_is_put_back() {
    let team = ahead_by_a_renumbering();
    team.push_unguarded("main");
    team.ok("caselock redact a --reason x");
    team.accepts_head();
    team.ok("caselock redact --put-back a --reason y");
    team.accepts_head();
    team.ok("grep -q Vienna releases/2.0.0/cases.jsonl; caselock verify --deep");
}

#[test]
fn a_published_release_is_not_judged_by_its_words_where_the_branch_cannot_be_seen() {
    let team = ahead_by_a_renumbering();
    team.push_unguarded("main main:topic");
    let blind = team.colleague("blind", "--single-branch --branch topic");
    blind.add("d");
    blind.ok("git push -q");
}

#[test]
fn a_renumbering_is_found_in_a_release_that_has_lost_other_lines() {
    let team = with_river();
    team.ok("git rm -q cases/a.yaml; git commit -qm gone; caselock redact a --reason Private");
    team.accepts_head();
    team.case("b", RIVER_EDITED, "Danube");
    team.ok("caselock amend b --reason Anew");
    team.commit();
    team.accepts_head();
    team.refuses("git rm -q cases/c.yaml", "id-renumbered");
}
