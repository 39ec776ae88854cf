//! The files of a redacted case.

use super::{Team, consumer_of, stock_tools};
use crate::sandbox::{PROJECT, Sandbox};
use crate::store::{GRADER, place};

/// A guarded suite with these settings, whose files `script` writes, released as 1.0.0.
fn released(settings: &str, script: &str) -> Team {
    let suite = Sandbox::records();
    suite.write("caselock.yaml", format!("name: qa\nkind: records\nidentity: []\n{settings}\n"));
    suite.ok(&format!("rm -r cases; mkdir data; {script}"));
    suite.release("");
    Team::around(suite, "server.git")
}

#[test]
fn those_that_only_it_uses_leave_and_come_back() {
    let team = Team::around(Sandbox::released_tasks(), "server.git");
    let (store, consumer) = ("git ls-files -s releases/files", consumer_of(&team));
    let before = team.ok(store);
    consumer.ok("caselock get $URL 1.0.0");
    team.ok("git rm -rq tasks/b; git commit -qm remove");
    team.sh("caselock redact b --reason x")
        .exits(0)
        .says("other cases or releases have them too")
        .says("grader/grade.py");
    team.ok("! grep -r -e 'echo b' -e 'Print b' releases");
    assert!(team.exists(&place(GRADER)) && team.exists(&place("echo a\n")));
    team.accepts_head();
    team.ok("caselock verify --deep; caselock diff --format html; caselock export huggingface --release 1.0.0 --out ../hub");
    stock_tools(&team, "1.0.0").exits(0).says("1 redacted");
    consumer.ok("caselock get --update; ! grep -r 'echo b' . ../hub; test -x suites/tasks/tree/tasks/a/run.sh; caselock verify");

    team.refuses(&format!("git checkout HEAD~ -- {}", place("echo b\n")), "file-extra");
    team.refuses(&format!("rm {}", place("echo a\n")), "release-edited");
    team.ok("caselock redact --put-back b --reason y");
    team.accepts_head();
    assert_eq!(team.ok(store), before);
}

#[test]
fn a_dropped_draft_gives_them_back() {
    let team = Team::around(Sandbox::released_tasks(), "server.git");
    team.ok("git switch -qc topic; git rm -rq tasks/b; git commit -qm remove; caselock redact b --reason x
             git push -q origin topic; caselock undo; git diff --quiet main -- releases; caselock verify");
    team.accepts_head();
}

#[test]
fn a_stored_file_of_rows_goes_whole() {
    let team = released(
        "id: id\nsources: [{path: data/*.jsonl, files: data/**}]",
        r#"printf '{"id":"a","q":"one"}\n{"id":"b","q":"Mars"}\n' >data/x.jsonl; echo '{"id":"c","q":"three"}' >data/y.jsonl"#,
    );
    team.ok("sed -i /Mars/d data/x.jsonl; git commit -qam remove");
    team.sh("caselock redact b --reason x").exits(0).says("go whole").says("data/x.jsonl");
    team.accepts_head();
    team.ok("! grep -r Mars releases; grep -rq three releases/files; caselock verify --deep");
    team.ok("caselock show c@1.0.0; caselock diff --format html; caselock export huggingface --release 1.0.0 --out ../hub");
    consumer_of(&team).ok("caselock get $URL 1.0.0; ! grep -r Mars .");
}

#[test]
fn an_export_does_not_pass_over_the_images_that_went_with_it() {
    let team = released(
        "id: id\nsources: [{path: data/*}]",
        &format!("cp '{PROJECT}/tests/fixtures/formats/images.parquet' data"),
    );
    team.ok(r#"git rm -q data/*; mkdir data; echo '{"id":"other"}' >data/x.jsonl"#);
    team.commit();
    team.ok("caselock redact $(jq -r .id releases/1.0.0/cases.jsonl | head -n1) --reason x; test ! -e releases/files");
    team.accepts_head();
    team.sh("caselock export huggingface --release 1.0.0 --out ../hub")
        .breaks("redacted")
        .says("images.parquet");
}

#[test]
fn a_file_of_rows_that_counts_by_its_bytes_takes_its_other_cases_along() {
    let team = released(
        "id: id\nsources: [{path: data/*.txt, format: csv, files: data/**}]",
        r"printf 'id,q\na,one\nb,Mars\n' >data/x.txt",
    );
    team.ok("sed -i /Mars/d data/x.txt; git commit -qam remove");
    team.sh("caselock redact b --reason x").breaks("redacted").says("`data/x.txt` holds a row");
    team.ok("test -z \"$(git status --porcelain --ignored)\"; caselock redact a b --reason x; ! grep -r Mars releases");
    team.accepts_head();
}

#[test]
fn croissant_counts_the_cases_that_stay() {
    let team = Team::around(Sandbox::released_tasks(), "server.git");
    team.ok("git rm -rq tasks/b; git commit -qm remove; caselock redact b --reason Court
             caselock export huggingface --release 1.0.0 --out ../hub");
    let description = team.ok("jq -r .description ../hub/croissant.json");
    let start = "tasks 1.0.0, with 1 case.\n\n1.0.0 has 1 of its 2 cases redacted";
    assert!(description.starts_with(start), "{description}");
}

#[test]
fn a_consumer_is_told_how_to_take_it_and_keep_the_locked_version() {
    let team = Team::around(Sandbox::released_tasks(), "server.git");
    let consumer = consumer_of(&team);
    consumer.ok("caselock get $URL '^1'");
    team.task("c");
    team.release("1.1.0");
    team.ok("git rm -rq tasks/b; git commit -qm remove; caselock redact b --reason x
             git push -q --follow-tags");
    let refusal = consumer.sh("caselock get --format json").exits(1).json();
    let help = refusal["findings"][0]["help"].as_str().unwrap();
    assert!(help.contains("move to 1.1.0 with `caselock get --update`"), "{help}");
    let command = help.split('`').nth(1).unwrap();
    consumer.ok(&command.replace("$TOP", team.top().to_str().unwrap()));
    assert_eq!(consumer.ok("jq -r '.suites[].version' caselock.lock"), "1.0.0");
    consumer.ok("! grep -r 'echo b' .; caselock get");
}

const IMAGES: &str = "id: id\nsources: [{path: data/*.jsonl, files: 'img/{id}.png'}]";
const TWO_IMAGES: &str = r#"mkdir img; echo Venus >img/a.png; echo Mars >img/b.png
    printf '{"id":"a"}\n{"id":"b"}\n' >data/x.jsonl"#;
const USE_LFS: &str = "git lfs install --local --skip-repo; git lfs track '*.png' '*.txt'";

/// Has `redact` refuse `b` wherever its image is left, and then succeed.
fn no_copy_may_stay(team: &Team) {
    let refuses = |script: &str, path: &str| {
        team.ok(script);
        team.sh("caselock redact b --reason x").exits(1).breaks("redacted").says(path);
    };
    refuses("sed -i /b/d data/x.jsonl; git commit -qam row", "img/b.png");
    refuses("git mv img/b.png old.png; git commit -qm move", "old.png");
    refuses("git rm -q old.png", "old.png");
    refuses("git commit -qm remove; echo Mars >new.png; git add new.png; rm new.png", "new.png");
    refuses("git reset -q; echo Mars >b.png~", "b.png~");
    team.ok("rm b.png~; test ! -e releases/entries; caselock redact b --reason x");
    team.ok("! grep -r Mars . --exclude-dir=.git; caselock verify --deep");
}

#[test]
fn a_file_that_leaves_the_releases_must_leave_the_folder_too() {
    no_copy_may_stay(&released(IMAGES, TWO_IMAGES));
}

#[test]
fn a_copy_that_an_inner_suite_has_released_is_redacted_there_or_moves_with_it() {
    for step in [
        "cd inner; caselock redact b --reason x",
        "mkdir ../other; git mv inner ../other; git commit -qm move",
    ] {
        let top = Sandbox::new();
        top.ok("git init -q; caselock hooks install");
        for (dir, name) in [("outer", "outer"), ("outer/inner", "inner")] {
            let suite = top.at(dir);
            suite
                .ok(&format!("caselock init --name {name}; rm -r cases; mkdir data; {TWO_IMAGES}"));
            let settings = format!("name: {name}\nkind: records\nidentity: []\n{IMAGES}\n");
            suite.write("caselock.yaml", settings);
            suite.release("");
            suite.ok("sed -i /b/d data/x.jsonl; git rm -q img/b.png; git commit -qam remove");
        }
        let outer = top.at("outer");
        outer
            .sh("caselock redact b --reason x")
            .breaks("redacted")
            .says("inner/releases/files/")
            .says("the suite in `inner` has released it: redact it there first, or move");
        outer.ok(step);
        outer.ok("caselock redact b --reason x; ! grep -r Mars .");
    }
}

#[test]
fn a_partial_clone_looks_for_copies_with_one_request() {
    let others = "mkdir other; for n in $(seq 30); do echo $n >other/$n; done";
    let team = released(IMAGES, &format!("{TWO_IMAGES}; {others}"));
    team.ok("sed -i /b/d data/x.jsonl; git mv img/b.png other; git commit -qam move; git push -q");
    let partial = team.colleague("partial", "--filter=blob:none --no-checkout");
    partial.ok("git sparse-checkout set --no-cone '/*' '!/other'; git checkout -q main");
    partial
        .sh("GIT_TRACE=~/trace caselock redact b --reason x")
        .breaks("redacted")
        .says("other/b.png");
    assert_eq!(partial.ok("grep -c 'built-in: git fetch' ~/trace"), "1");
}

#[test]
fn a_mended_case_keeps_its_file_by_being_released_first() {
    let team = released(IMAGES, &TWO_IMAGES.replace(r#""b""#, r#""b","q":"Secret""#));
    team.ok("sed -i s/Secret/Mended/ data/x.jsonl; git commit -qam mend");
    team.sh("caselock redact b --reason x").breaks("redacted").says("with `--release 1.0.0`");
    team.sh("caselock tag; caselock redact b --reason x --release 1.0.0")
        .exits(0)
        .says("other cases or releases have them too: `img/b.png`");
    team.accepts_head();
}

#[test]
#[ignore = "needs git-lfs"]
fn a_file_in_git_lfs_must_leave_the_folder_too() {
    let team = released(IMAGES, &format!("{USE_LFS}; {TWO_IMAGES}"));
    no_copy_may_stay(&team);
    assert_eq!(team.ok("git lfs ls-files --name-only"), "img/a.png");
    team.ok("caselock redact --put-back b --reason y; caselock verify --deep");
}

#[test]
#[ignore = "needs git-lfs"]
fn nobody_is_told_to_delete_from_git_lfs_what_a_release_keeps() {
    let rows = TWO_IMAGES.replace(r#""b""#, r#""b","q":"Secret""#);
    let team = released(IMAGES, &format!("{USE_LFS}; {rows}"));
    team.ok("sed -i s/Secret/Mended/ data/x.jsonl; git commit -qam mend; caselock tag");
    let output = team.sh("caselock redact b --reason x --release 1.0.0").exits(0);
    assert!(!output.says("have them too: `img/b.png`").stderr.contains("delete"), "{output}");
}

#[test]
#[ignore = "needs git-lfs"]
fn rows_that_git_lfs_has_not_fetched_may_be_the_ones_to_redact() {
    let team = released(
        "id: id\nsources: [{path: data/*.txt, format: csv, files: data/**}]",
        &format!(r"{USE_LFS}; printf 'id,q\na,one\nb,Mars\n' >data/x.txt"),
    );
    team.ok("sed -i /Mars/d data/x.txt; git commit -qam remove");
    team.sh("caselock redact b --reason x").breaks("redacted").says("`data/x.txt` holds a row");
    team.ok("rm $(grep -rl Mars .git/lfs/objects)");
    team.sh("caselock redact b --reason x").exits(2).breaks("file-unseen").says("data/x.txt");
}
