//! What one commit can do to `releases/`: content, types, names and trees.

use insta::assert_snapshot;

use super::{EDIT, Team};

#[test]
fn an_edit_is_refused_however_it_is_committed_and_the_case_is_named() {
    let team = Team::new();
    team.ok(EDIT);
    assert_snapshot!(team.sh("git commit -qam edit"), @r"
    --- stderr
    error[release-edited]: the case `b` is not as it was released in 1.0.0
      --> releases/1.0.0/cases.jsonl:2
      help: undo this, and drop any commit that has it; edit the working cases and tag a new version, or withdraw this one with `caselock yank`
    [exit 1]
    ");
    team.sh("git commit -qm edit releases/1.0.0/cases.jsonl").breaks("release-edited");
    team.sh("cd releases/1.0.0 && git commit -qm edit -i cases.jsonl").breaks("release-edited");
    team.sh("git commit -qa --amend --no-edit").breaks("release-edited");
    team.sh("git add -A && caselock check --staged").exits(1).breaks("release-edited");
    // What is staged counts, though the working file is sound again.
    team.refuses_staged("git restore --source=HEAD releases", "release-edited");
}

#[test]
fn files_are_not_added_removed_or_renamed() {
    let team = Team::new();
    for script in [
        "echo more >releases/1.0.0/extra.txt; git add -A",
        "git rm -q releases/1.0.0/NOTES.md",
        "git rm -qr releases/1.0.0/signatures",
        "git rm -qr releases/1.0.0",
        "git mv releases/1.0.0 releases/1.0.1",
        "git mv releases/1.0.0/NOTES.md releases/1.0.0/README.md",
        "git mv releases/1.0.0/NOTES.md NOTES.md",
        "git mv cases/a.yaml releases/1.0.0/",
    ] {
        team.refuses_staged(script, "release-edited");
    }
}

#[test]
fn the_log_is_only_appended_to_and_matches_the_folders() {
    let team = Team::new();
    team.publish("c");
    for script in [
        "git checkout -q qa-v1.0.0 -- releases/LOG",
        "git checkout -q qa-v1.0.0 -- releases/LOG; rm -r releases/1.1.0",
        "sort -r -k2 -o releases/LOG releases/LOG",
        "rm releases/LOG",
    ] {
        team.refuses(script, "log-rewritten");
    }
    team.refuses("echo note >>releases/LOG", "log-invalid");
    team.refuses("cp -r releases/1.1.0 releases/1.2.0", "entry-unlisted");
    team.refuses("printf '%064d  1.2.0/manifest.json\\n' 0 >>releases/LOG", "entry-missing");
}

#[test]
fn a_suite_is_not_removed_or_doubled() {
    let team = Team::new();
    team.refuses("git rm -qr .; echo gone >README", "suite-removed");
    team.refuses("git rm -q caselock.yaml", "suite-removed");
    team.refuses("git rm -qr releases", "release-edited");
    team.refuses("mkdir copy; cp -r caselock.yaml cases releases copy", "name-taken");
}

/// Each script changes the type of something in the release `$V`.
const TYPES: [&str; 5] = [
    "chmod +x releases/$V/NOTES.md; git add -A",
    "mv releases/$V/NOTES.md .; ln -s ../../NOTES.md releases/$V/NOTES.md; git add -A",
    "git update-index --cacheinfo 160000,$(git rev-parse HEAD),releases/$V/NOTES.md",
    "rm -r releases/$V; echo file >releases/$V; git add -A",
    "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%064d\\nsize 9\\n' 0 \
     >releases/$V/cases.jsonl; git add -A",
];

#[test]
fn a_published_file_keeps_its_type() {
    let team = Team::new();
    for script in TYPES {
        team.refuses_staged(&format!("V=1.0.0; {script}"), "release-edited");
    }
    team.refuses("mv releases real; ln -s real releases", "release-edited");
    team.refuses("chmod +x releases/LOG", "file-type");
}

#[test]
fn a_new_release_has_only_plain_files() {
    let team = Team::new();
    team.ok("git switch -qc draft");
    team.add("c");
    team.ok("caselock tag --no-tag && git switch -q main");
    for script in TYPES {
        let script = format!("git checkout -q draft -- .; V=1.1.0; {script}");
        team.refuses_staged(&script, "file-type");
    }
}

#[test]
fn no_name_can_be_taken_for_a_suites_own() {
    let team = Team::new();
    for path in
        ["Releases/1.0.0/cases.jsonl", "releases./LOG", "relea\u{17f}es/LOG", "CASELOCK.yaml"]
    {
        // Through the index, which has room for both on any disk.
        let script = format!(
            "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:cases/a.yaml),{path}"
        );
        team.refuses_staged(&script, "name-twin");
    }
}

#[test]
fn only_versions_stand_in_releases() {
    let team = Team::new();
    for name in ["v1.0.0", "01.0.0", "1.0", "1.0.0+x", "1.1.0-RC1", "\u{ff11}.0.0", "1.0.0 "] {
        team.refuses(&format!("cp -r releases/1.0.0 'releases/{name}'"), "release-name");
    }
}

/// One entry of a raw tree object.
fn raw_entry(mode: &str, name: &str, id: &str) -> Vec<u8> {
    let id = (0..id.len()).step_by(2).map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap());
    format!("{mode} {name}\0").bytes().chain(id).collect()
}

#[test]
fn a_tree_has_each_name_once_and_in_order() {
    let team = Team::new();
    team.ok("git rm -q .gitignore; git commit -qm 'Keep only the suite'");
    let id = |path: &str| team.ok(&format!("git rev-parse HEAD:{path}"));
    let file = |name: &str, path: &str| raw_entry("100644", name, &id(path));
    let folder = |name: &str, path: &str| raw_entry("40000", name, &id(path));
    let write = |entries: &[&[u8]]| {
        team.write("../tree", entries.concat());
        team.ok("git hash-object -w -t tree --literally ../tree")
    };
    let (attributes, log) =
        (file(".gitattributes", "releases/.gitattributes"), file("LOG", "releases/LOG"));
    let (config, cases) = (file("caselock.yaml", "caselock.yaml"), folder("cases", "cases"));
    let (sound, other) = (folder("1.0.0", "releases/1.0.0"), folder("1.0.0", "cases"));
    let releases = folder("releases", "releases");
    let with_releases = |entries: &[&[u8]]| {
        write(&[&config, &cases, &raw_entry("40000", "releases", &write(entries))])
    };
    assert_eq!(with_releases(&[&attributes, &sound, &log]), id(""));

    for root in [
        with_releases(&[&attributes, &sound, &other, &log]),
        with_releases(&[&attributes, &other, &sound, &log]),
        with_releases(&[&log, &attributes, &sound]),
        write(&[&config, &cases, &releases, &folder("releases", "cases")]),
        write(&[&config, &cases, &releases, &file("releases/1.0.0/cases.jsonl", "cases/a.yaml")]),
    ] {
        let commit = team.ok(&format!("git commit-tree -p HEAD -m twice {root}"));
        team.sh(&format!("caselock check --range HEAD..{commit}")).breaks("tree-malformed");
        team.refuses_push(&format!("{commit}:main"), "tree-malformed");
    }
}

#[test]
fn nothing_above_a_release_changes_its_checked_out_bytes() {
    let team = Team::new();
    team.refuses("echo '* text eol=crlf' >releases/.gitattributes", "attributes");
    team.refuses("rm releases/.gitattributes", "attributes");
    team.write(
        ".gitattributes",
        "* text eol=crlf ident\n*.jsonl filter=shout working-tree-encoding=UTF-16\n",
    );
    team.commit();
    team.accepts_head();

    let windows =
        team.colleague("windows", "-c core.autocrlf=true -c 'filter.shout.smudge=tr a-z A-Z'");
    assert!(windows.read("cases/a.yaml").contains("\r\n"));
    windows.ok("caselock verify");
    windows.publish("c");
    team.ok("git pull -q && caselock verify 1.1.0");
}

#[test]
fn a_reused_id_is_refused_in_the_working_cases() {
    let team = Team::new();
    team.refuses("printf 'id: a\\nquestion: Another?\\n' >cases/a.yaml", "id-reused");
    team.refuses("cp cases/a.yaml cases/again.yaml", "id-duplicate");
    team.ok("git rm -q cases/a.yaml");
    team.publish("c");
    team.refuses("git checkout -q qa-v1.0.0 -- cases", "id-retired");
}

#[test]
fn a_new_name_needs_a_key_reset_before_it_is_published() {
    let team = Team::new();
    team.edit("caselock.yaml", "name: qa", "name: other");
    team.commit();
    team.server_refuses("main", "name-changed").says("`other`, and its releases `qa`");
    team.sh("caselock check --range origin/main..main").breaks("name-changed");
    team.ok("git push -q origin main:topic");
}

#[test]
fn a_merged_release_is_tagged_where_the_working_cases_are_its_own() {
    for (merge, is_own) in [("--no-edit", true), ("--squash", false)] {
        let team = Team::new();
        team.ok("git switch -qc topic");
        team.add("c");
        team.ok("caselock tag --no-tag; git switch -q main");
        team.edit("cases/b.yaml", "Mars", "Venus");
        team.commit();
        team.ok(&format!("git merge -q {merge} topic; git commit -qm squash || true"));
        let tagged = team.sh("caselock tag 1.1.0").exits(0);
        assert_eq!(!tagged.stderr.contains("has other working cases"), is_own, "{tagged}");
        assert_eq!(team.ok("git show qa-v1.1.0:cases/b.yaml").contains("Mars"), is_own);
        team.ok("git push -q --follow-tags; git ls-remote --exit-code origin qa-v1.1.0");
    }
}
