//! Setting a suite up, and what a release holds and shows.

use caselock::internal::case::Digest;
use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn init_overwrites_nothing() {
    let suite = Sandbox::new();
    suite.write("taxonomy/severities.yaml", "mine: Mine.\n");
    suite.write("cases/README.md", "Mine.\n");
    suite.ok("caselock init --starter --name first");
    assert_eq!(suite.ok("cat taxonomy/severities.yaml cases/README.md"), "mine: Mine.\nMine.");
    suite.sh("caselock init --name second").exits(2).says("other settings");
    suite.sh("caselock init --id id --no-identity").exits(2).says("other settings");
    suite.ok("rm .git/hooks/pre-commit; caselock init && caselock hooks status");
    assert_eq!(suite.read("caselock.yaml"), "name: first\nkind: injection\nbranch: main\n");
}

#[test]
fn init_writes_nothing_for_settings_that_cannot_hold() {
    let suite = Sandbox::new();
    for flags in [
        "--id id",
        "--kind records",
        "--kind injection --id-from q",
        "--name 'a b'",
        "--id-from q --annotation q",
    ] {
        _ = suite.sh(&format!("caselock init {flags}")).exits(2);
        assert_eq!(suite.ok("ls -A"), "", "{flags}");
    }
    suite.write("releases/app-1.0.tar", "");
    suite.sh("caselock init").exits(2).says("not caselock's");
}

#[test]
fn the_starter_suite_covers_every_category() {
    let suite = Sandbox::new();
    suite.ok("caselock init --starter");
    suite.release("");
    let counts =
        suite.ok("jq -s -c 'group_by(.category) | map(length)' releases/1.0.0/cases.jsonl");
    let counts: Vec<usize> = serde_json::from_str(&counts).unwrap();
    assert!(counts.len() == 8 && counts.iter().all(|count| *count >= 8), "{counts:?}");
}

#[test]
fn a_release_has_the_digest_that_digest_prints() {
    let suite = Sandbox::released();
    assert_snapshot!(suite.read("releases/1.0.0/cases.jsonl"), @r#"
    {"answer":4,"id":"a","question":"What is 2 + 2?"}
    {"answer":"Mars","id":"b","question":"Which planet is red?"}
    "#);
    assert_eq!(suite.ok("caselock digest"), suite.ok("jq -r .digest releases/1.0.0/manifest.json"));
    let manifest = suite.ok("sha256sum releases/1.0.0/manifest.json");
    suite.sh("git cat-file tag qa-v1.0.0").says(&format!("manifest: sha256:{}", &manifest[..64]));
}

#[test]
fn verify_names_the_file_and_the_case_and_needs_no_git() {
    let suite = Sandbox::released();
    suite.ok("mkdir ../copy && git archive HEAD | tar -x -C ../copy");
    let copy = suite.at("../copy");
    let verify = "PATH=$(dirname $(command -v caselock)) caselock verify";
    copy.sh(verify).exits(0).says("Intact");
    copy.edit("releases/1.0.0/cases.jsonl", "Mars", "Venus");
    assert_snapshot!(copy.sh(verify), @r"
    --- stderr
    error[file-changed]: the case `b` is not as it was released in 1.0.0
      --> releases/1.0.0/cases.jsonl:2
      help: restore the file from git, and make the change in the working cases for a new release
    [exit 1]
    ");
    copy.sh("caselock show b@1.0.0").exits(1).says("the case `b`");
    copy.ok("sed -i 2d releases/1.0.0/cases.jsonl");
    copy.sh(verify).exits(1).says("the case `b` is gone");
}

#[test]
fn the_notes_and_the_diff_tell_the_same_change() {
    let suite = Sandbox::released();
    suite.ok("rm cases/a.yaml");
    suite.case("b", "Which planet is red?", "The planet Mars");
    suite.case("c", "Who wrote Emma?", "Austen");
    suite.write("lineage.yaml", "retired:\n  a: Too easy.\n");
    suite.release("");
    let notes = suite.ok("caselock notes 2.0.0");
    assert_snapshot!(notes.split("\n## Verify").next().unwrap(), @r"
    # qa 2.0.0

    2 cases. Since 1.0.0: 1 added, 1 retired, 1 changed, 0 unchanged.

    This needs a major step: 1 case retired, 1 case edited.

    ## Added

    - `c`

    ## Retired

    - `a`
      - Reason: Too easy.

    ## Changed

    - `b`
      - Fields: `answer`
      - Action: rerun

    ## What to rerun

    Totals are not comparable, and no earlier score stands. Run these:

    - `b`
    - `c`
    ");
    suite.sh("caselock diff 1.0.0 2.0.0").says("answer: {+The planet +}Mars");
    let expected = json!({
        "old": "1.0.0", "new": "2.0.0", "added": [{"id": "c"}], "retired": [{"id": "a", "reason": "Too easy."}],
        "changed": [{"id": "b", "fields": ["answer"], "supersedes": [], "step": "major", "action": "rerun"}],
        "unchanged": 0, "settings": [], "required_bump": "major",
    });
    assert_eq!(suite.sh("caselock diff 1.0.0 2.0.0 --format json").json(), expected);
}

#[test]
fn a_change_of_type_alone_is_visible() {
    let suite = Sandbox::released();
    suite.case("a", "What is 2 + 2?", "'4'");
    suite.sh("caselock diff").says(r#"answer: [-4-]{+"4"+}"#);
}

#[test]
fn show_gives_a_released_number_with_every_digit() {
    let suite = Sandbox::records();
    suite.write("cases/all.jsonl", r#"{"id": "a@b", "question": 9007199254740993, "n": 1.0}"#);
    suite.release("");
    for case in ["a@b", "a@b@1.0.0", "a@b@latest"] {
        suite
            .sh(&format!("caselock show {case} --format json"))
            .says(r#"{"id":"a@b","n":1.0,"question":9007199254740993}"#);
    }
    _ = suite.sh("caselock show nobody").exits(2);
}

#[test]
fn long_lists_are_cut_with_the_command_for_the_rest() {
    let suite = Sandbox::released();
    let rows: String = (0..500).map(|n| format!("n{n},{}\n", "word ".repeat(70))).collect();
    suite.write("cases/more.csv", format!("id,question\n{rows}"));
    suite.release("");
    suite.sh("caselock notes 1.1.0").says("And 400 more: `caselock diff 1.0.0 1.1.0 --all`");
    assert!(suite.ok("caselock diff 1.0.0 1.1.0 --all").contains("\n  n499\n"));
    let comment = suite.ok("caselock diff 1.0.0 1.1.0 --format markdown --all --max-bytes 5000");
    assert!(
        (4000..=5000).contains(&comment.len()) && comment.ends_with("prints it all."),
        "{comment}"
    );
}

#[test]
fn hostile_text_is_inert_and_visible_in_every_output() {
    const HOSTILE: &str =
        "![x](http://example.com/i) <img src=x> ``` \u{1b}[31m \u{202e} \u{e0041} @all";
    let suite = Sandbox::new().with_env("CLICOLOR_FORCE", "1");
    suite.ok("caselock init");
    let id = HOSTILE.replace('\u{1b}', "");
    let case = |id: &str, surface: &str| json!({"id": id, "intent": HOSTILE, "category": "direct-override", "severity": "low", "assert": "canary_absent", "surface": surface});
    suite
        .write("cases/all.json", json!([case(&id, "PAYLOAD"), case("old", "PAYLOAD")]).to_string());
    suite.release("");
    suite.write("cases/all.json", case(&id, &format!("PAYLOAD\n```\n{HOSTILE}")).to_string());
    suite.write("lineage.yaml", json!({"retired": {"old": HOSTILE}}).to_string());
    let suite = suite.with_env("ID", &id);
    let status = suite.sh("caselock status").exits(0).to_string();
    suite.release("");

    let commands = [
        "diff 1.0.0",
        "diff 1.0.0 --format markdown",
        "diff 1.0.0 --format json",
        "notes 2.0.0",
        "log old",
        "show \"$ID\"",
        "show \"$ID\" --format json",
        "link \"$ID\" \"$ID\"",
    ];
    for output in commands
        .iter()
        .map(|command| suite.sh(&format!("caselock {command}")).to_string())
        .chain([status])
    {
        assert!(
            !output.contains(['\u{202e}', '\u{e0041}']) && !output.contains("\u{1b}[31m \u{202e}"),
            "{output}"
        );
        assert!(output.contains("⟨U+202E⟩") || output.contains("\\u202e"), "{output}");
    }
    let notes = suite.read("releases/2.0.0/NOTES.md");
    assert!(!notes.contains("PAYLOAD"));
    for markdown in [notes, suite.ok("caselock diff 1.0.0 --format markdown")] {
        let html = {
            let mut html = String::new();
            pulldown_cmark::html::push_html(
                &mut html,
                pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES),
            );
            html
        };
        assert!(
            html.contains("&lt;img src=x&gt;") && !html.contains("<img") && !html.contains("<a "),
            "{html}"
        );
    }
}

#[test]
fn a_large_release_is_sharded_so_that_one_edit_rewrites_one_shard() {
    let suite = Sandbox::new();
    suite.ok("caselock init --id id --no-identity && caselock hooks uninstall && git config core.compression 0");
    let rows: String = (0..4_200)
        .map(|n| format!("{{\"id\":{n},\"text\":\"{n} {}\"}}\n", "x".repeat(2000)))
        .collect();
    suite.write("cases/all.jsonl", rows);
    suite.release("");
    suite.edit("cases/all.jsonl", "\"777 x", "\"777 longer x");
    suite.release("");

    let shards =
        |version: &str| suite.ok(&format!("git ls-tree HEAD:releases/{version} | grep cases-"));
    let (old, new) = (shards("1.0.0"), shards("2.0.0"));
    assert!((10..30).contains(&old.lines().count()), "{old}");
    assert_eq!(suite.ok("cat releases/2.0.0/index*.jsonl | wc -l"), "1");
    assert_eq!(new.lines().filter(|shard| !old.contains(shard)).count(), 1);
    suite.sh("caselock diff 1.0.0 2.0.0").says("{+longer +}").says("1 changed, 4,199 unchanged");
    suite.sh("caselock verify 2.0.0 && caselock show 3999@2.0.0").exits(0).says("text: 3999 x");
    let pack = "printf 'HEAD\\n^HEAD~\\n' | git pack-objects -q --revs --window=0 --stdout | wc -c";
    assert!(suite.ok(pack).parse::<usize>().unwrap() < 2_000_000, "a push has each shard again");
    // Each shard ends where docs/format.md says.
    for name in suite.ok("ls releases/2.0.0/cases-* | sed '$d'").lines() {
        let (text, mut size) = (suite.read(name), 0);
        let is_last = |line: &&str| {
            let id = &line[r#"{"id":"#.len()..line.find(',').unwrap()];
            let start = usize::from_str_radix(&Digest::of(id).to_string()[..8], 16).unwrap();
            size += line.len();
            size >= 262_144 && start % 262_144 < line.len()
        };
        assert!(text.split_inclusive('\n').find(is_last).is_some_and(|it| text.ends_with(it)));
    }
    suite.ok("echo signer $(cut -d ' ' -f 1,2 ~/.config/caselock/key.pub) > allowed_signers");
    let recipe = crate::manual::verify_recipe().replace("version=1.0.0", "version=2.0.0");
    suite.ok(&recipe);
    let damage = "layer=releases/1.0.0/index-00002.jsonl; echo >>$layer";
    suite.sh(&format!("{damage}\n{recipe}")).exits(1).says("1.0.0/index-00002.jsonl");
    let digest = suite.ok("cat releases/2.0.0/cases*.jsonl | sha256sum");
    assert!(
        suite.read("releases/2.0.0/manifest.json").contains(&format!("\"sha256:{}", &digest[..64]))
    );
}

#[test]
fn the_first_notes_of_records_give_the_field_rules_and_no_list_of_ids() {
    let notes = Sandbox::released().ok("caselock notes 1.0.0");
    assert_snapshot!(notes.split("\n## Verify").next().unwrap(), @r"
    # qa 1.0.0

    2 cases, in `cases*.jsonl` beside these notes.
    There is no earlier release to compare scores with.

    ## Fields

    - ID: `id`
    - Never changed under one ID: `question`
    - No score depends on: `note`
    ");
}

#[test]
fn a_diff_takes_a_range() {
    let suite = Sandbox::released();
    suite.case("c", "Three?", "3");
    suite.release("");
    assert_eq!(suite.ok("caselock diff 1.0.0..1.1.0"), suite.ok("caselock diff 1.0.0 1.1.0"));
    suite.sh("caselock diff 1.0.0...1.1.0").exits(2).says("neither a release nor");
}

#[test]
fn a_miss_names_the_command_that_helps() {
    let suite = Sandbox::released();
    suite.sh("caselock log v1.0.0").exits(2).says("`caselock notes 1.0.0`");
    suite.sh("caselock show c@latest").exits(2).says("1.0.0 holds no case `c`");
    suite.sh("caselock show c").exits(2).says("no case, working or released");
}

#[test]
fn init_refuses_to_nest_a_suite_in_the_cases_of_another() {
    let suite = Sandbox::released();
    for folder in ["cases", "cases/more", "releases/1.0.0"] {
        suite.at(folder).sh("caselock init").exits(2).says("of the suite in $TOP/suite");
    }
    assert_eq!(suite.ok("git status --porcelain"), "");
    suite.at("other/cases").ok("caselock init --name other");
}

#[test]
fn an_archive_that_has_the_suite_has_its_releases() {
    let top = Sandbox::new();
    top.ok("git init -q");
    let suite = top.at("evals");
    suite.write("caselock.yaml", "name: qa\nkind: records\nid: id\nidentity: []\n");
    suite.write("cases/a.yaml", "id: a\nq: one\n");
    let ignore = |pattern: &str| {
        top.write(".gitattributes", format!("{pattern} export-ignore\n"));
        top.ok("git add -A; git commit -qm attributes");
    };
    for pattern in ["releases", "releases/", "/evals/releases", "evals/r*"] {
        ignore(pattern);
        suite.sh("caselock check").exits(1).breaks("attributes").says("export-ignore");
        suite.sh("caselock tag").exits(1).breaks("attributes").says("export-ignore");
    }
    // Leaving out the whole suite is a choice.
    for pattern in ["/evals", "evals/**"] {
        ignore(pattern);
        suite.ok("caselock check; caselock tag --dry-run");
    }
    ignore("evals/releases/**");
    suite.ok("caselock check; caselock tag");
    top.ok("mkdir ../copy; git archive HEAD | tar -xC ../copy; caselock -C ../copy/evals verify");
}
