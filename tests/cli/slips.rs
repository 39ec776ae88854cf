//! Honest mistakes and odd places: each gets the right result, or advice that works.

use crate::reading::{RECORDS, load};
use crate::sandbox::Sandbox;

#[test]
fn a_case_file_that_git_ignores_is_named_before_it_is_left_out() {
    let suite = Sandbox::records();
    suite.case("a", "A?", "1");
    suite.write(".gitignore", "*.jsonl\n*.tmp\n");
    for path in ["more.jsonl", "x.tmp", ".ipynb_checkpoints/more.jsonl"] {
        suite.write(&format!("cases/{path}"), r#"{"id": "b", "question": "B?"}"#);
    }
    suite.commit();
    for command in ["status", "check", "tag"] {
        let output = suite.sh(&format!("caselock {command}")).exits(0);
        output.says("a release leaves out cases/more.jsonl, which git ignores");
    }
    let output = suite.sh("git add --force cases/more.jsonl && caselock check").exits(0);
    assert_eq!(output.says("2 cases").stderr, "");
}

#[test]
fn a_misspelt_identity_field_or_retired_id_is_warned_of() {
    let suite = Sandbox::released();
    suite.edit("caselock.yaml", "- question", "- question\n- anser");
    suite.write("lineage.yaml", "retired: {bb: Wrong.}\n");
    for command in ["status", "check"] {
        let output = suite.sh(&format!("caselock {command}")).exits(0);
        output.says("field `anser`").says("did you mean `answer`?").says("why `bb` was retired");
    }
    suite.edit("caselock.yaml", "anser", "answer");
    suite.edit("lineage.yaml", "bb", "b");
    assert_eq!(suite.sh("caselock check").exits(0).stderr, "");
}

#[test]
fn a_diff_follows_a_suite_that_moved() {
    let top = Sandbox::released();
    top.ok("mkdir evals && git mv caselock.yaml cases releases evals");
    let suite = top.at("evals");
    suite.case("c", "C?", "3");
    suite.commit();
    let diff = suite.sh("caselock diff HEAD~ HEAD --format json").exits(0).json();
    assert_eq!((diff["added"].as_array().unwrap().len(), &diff["unchanged"]), (1, &2.into()));
}

#[test]
fn a_diff_of_revisions_needs_nothing_on_disk() {
    let suite = Sandbox::released();
    suite.case("c", "C?", "3");
    suite.commit();
    for damage in ["echo '<<<<<<< HEAD' >> releases/LOG", "rm -r caselock.yaml cases releases"] {
        suite.ok(damage);
        suite.sh("caselock diff HEAD~..HEAD").exits(0).says("1 added, 0 retired");
        suite.sh("caselock diff HEAD~ HEAD --format html").exits(0).says("C?");
        assert_ne!(suite.sh("caselock diff 1.0.0 HEAD").code, 0);
    }
}

#[test]
fn an_archive_of_the_releases_alone_can_be_read() {
    let suite = Sandbox::released();
    suite.case("c", "C?", "3");
    suite.release("");
    suite.ok("mkdir ../archive && git archive HEAD releases | tar -xC ../archive");
    suite.ok("rm caselock.yaml");
    for place in [suite.at("../archive/releases/1.0.0"), suite] {
        place.sh("caselock verify").exits(0).says("Intact");
        place.sh("caselock log").exits(0).says("qa 1.1.0: 3 cases\n");
        place.sh("caselock notes latest").exits(0).says("# qa 1.1.0");
        place.sh("caselock show b").exits(0).says("b in 1.1.0");
        place.sh("caselock diff 1.0.0 1.1.0").exits(0).says("1 added, 0 retired");
    }
}

#[test]
fn status_names_a_step_that_works() {
    let suite = Sandbox::released();
    suite.edit("releases/1.0.0/NOTES.md", "qa", "QA");
    suite.sh("caselock status").says("next: `releases/` is not as it was committed");
    suite.ok("git restore releases && git switch -qc topic");
    suite.case("c", "C?", "3");
    suite.commit();
    suite.sh("caselock status").says("next: caselock tag --no-tag\n");
    suite.ok("caselock tag --no-tag");
}

#[test]
fn a_release_that_was_half_undone_can_be_made_again() {
    let suite = Sandbox::released();
    suite.ok("git reset -q --keep HEAD~");
    suite.sh("caselock tag").breaks("published").says("`git tag -d qa-v1.0.0`");
    suite.ok("git tag -d qa-v1.0.0 && caselock tag");
}

#[test]
fn a_link_the_wrong_way_round_is_told_so() {
    let suite = Sandbox::released();
    suite.edit("cases/a.yaml", "id: a", "id: c");
    suite.sh("caselock link a c").exits(2).says("name the working case first");
    assert!(!suite.exists("lineage.yaml"));
}

#[test]
fn a_draft_says_who_may_still_sign() {
    let suite = Sandbox::released();
    suite.ok("caselock keys new ~/bob --name bob && caselock keys add ~/bob.pub --threshold 2");
    let output = suite.sh("caselock verify");
    output.breaks("threshold").says("needs 1 more signature\n").says("`caselock sign`: bob\n");
}

#[test]
fn a_folder_whose_name_git_cannot_report_is_named_as_the_cause() {
    for name in [r"a\nb", r"caf\351"] {
        let script = format!(r#"mkdir "$(printf '{name}')" || exit 77; cd ./*; caselock init"#);
        let output = Sandbox::new().sh(&script);
        // Some file systems take no such name.
        if output.code != 77 {
            output.exits(2).says("rename the folder");
        }
    }
}

#[test]
fn init_says_what_it_set_up_and_keeps_the_letters_of_a_name() {
    let output = Sandbox::new().at("données évaluées").sh("caselock init").exits(0);
    output.says("`donnees-evaluees` for prompt-injection cases");
}

#[test]
fn yaml_that_is_indented_with_tabs_is_told_so() {
    for text in ["- id: a\n\tq: 1\n", "id: a\nq:\n\t- 1\n", "id: a\nq:\n\tr: 1\n"] {
        let error = load(RECORDS, "cases/a.yaml", text).unwrap_err();
        assert!(error.findings()[0].help.contains("not tabs"), "{error}");
    }
}
