//! `audit`, and `diff` on what is no suite yet.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SETTINGS: &str = "name: qa\nkind: records\nsources: [path: data/*.jsonl]\nid: id\n\
                        identity: [question]\ngrading: [answer]\nannotations: [note]\n";

impl Sandbox {
    /// A repository that knows nothing of caselock, with `../qa.yaml` to read it by.
    fn plain() -> Self {
        let date = "2024-03-01T12:00:00Z";
        let repo =
            Self::new().with_env("GIT_AUTHOR_DATE", date).with_env("GIT_COMMITTER_DATE", date);
        repo.ok("git init -q");
        repo.write("../qa.yaml", SETTINGS);
        repo
    }

    /// Commits `data/all.jsonl` with a row for each `id:question:answer`, and any tag.
    fn revise(&self, rows: &str, tag: &str) {
        let row = |row: &str| {
            let [id, question, answer] = row.split(':').collect::<Vec<_>>()[..] else { panic!() };
            format!("{}\n", json!({"id": id, "question": question, "answer": answer}))
        };
        self.write("data/all.jsonl", String::from_iter(rows.split(' ').map(row)));
        self.commit_as(tag);
    }

    fn commit_as(&self, tag: &str) {
        self.commit();
        if !tag.is_empty() {
            self.ok(&format!("git tag {tag}"));
        }
    }

    fn audit(&self, arguments: &str) -> Value {
        self.sh(&format!("caselock audit --config ../qa.yaml --format json {arguments}")).json()
    }

    /// The name, size, time and content of everything in the sandbox, git's folder included.
    pub fn fingerprint(&self) -> String {
        self.ok("find .. -printf '%p %s %T@\\n' -type f -exec cksum {} + | sort | cksum")
    }
}

/// One member of each step.
fn each(audit: &Value, member: &str) -> Value {
    audit["steps"].as_array().unwrap().iter().map(|step| step[member].clone()).collect()
}

/// Each finding, as `revision rule: cause`.
pub fn findings(audit: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut lines = Vec::new();
    for step in audit["steps"].as_array().unwrap() {
        for it in step["findings"].as_array().unwrap() {
            lines.push(format!(
                "{} {}: {}",
                text(&step["new"]),
                text(&it["rule"]),
                text(&it["cause"])
            ));
        }
    }
    lines
}

fn flawed_history() -> Sandbox {
    let repo = Sandbox::plain();
    repo.write("README.md", "Soon.");
    repo.commit_as("v0.1");
    repo.revise("a:A:1 b:B:2 c:C:3 d:D:4 d:E:5", "v0.9");
    repo.revise("a:A:1 b:B:two c:C:3 d:D:4 d:E:5", "v0.9.1");
    repo.write("data/all.jsonl", "{\"id\": \"a\",\n");
    repo.commit_as("v0.10");
    repo.revise("a:Other:1 b:C:3 d:D:4", "v1.0");
    repo.revise("a:Other:one b:C:3 c:New:6 d:D:4 e:D:4", "v2");
    repo
}

#[test]
fn an_audit_names_each_fault_where_it_came_and_writes_nothing() {
    let repo = flawed_history();
    let before = repo.fingerprint();
    assert_snapshot!(repo.sh("caselock audit --config ../qa.yaml"), @"
    Revision  Date        Cases  Added  Retired  Rerun  Regrade  Needs  Claims
    v0.9      2024-03-01      4
      ✗ id-duplicate: the ID `d` stands twice
    v0.9.1    2024-03-01      4                               1  major  patch
      ✗ version-step: the tags claim a patch step, and the change needs a major one
    v0.10     2024-03-01      ?                                         minor
      ✗ syntax: data/all.jsonl:1: invalid JSON: expected a key in double quotes, found the end
    v1.0      2024-03-01      3               1      2           major  major
      ✗ id-reused: `a` now has another `question`
      ✗ id-renumbered: `b` now holds the case that was `c`
    v2        2024-03-01      5      2                        1  major  major
      ✗ id-retired: `c` left in v1.0, and returns as another case
      ✗ same-content: `d` and `e` have the same content
    Left out: 1 revision before `v0.9`, with no cases yet.

    Results from `v0.9` hold for 1 of the 5 cases in `v2`: 3 to rerun, 1 new.
    Scores break at 3 of 3 steps.
    --- stderr
    error[audit]: this history has 7 findings
      help: with these settings in caselock.yaml, `caselock diff v0.9.1 v1.0` shows what changed
    [exit 1]
    ");
    repo.sh("caselock audit --config ../qa.yaml --format markdown")
        .exits(1)
        .says("| `v0.9.1` | 2024-03-01 | 4 |  |  |  | 1 | major | patch |")
        .says("- `v1.0`, **id-renumbered**: `b` now holds the case that was `c`");
    repo.sh("caselock audit --path data --commits --format html").exits(1).says("id-renumbered");
    assert_eq!(repo.fingerprint(), before);
}

#[test]
fn json_has_the_counts_and_both_steps() {
    let repo = Sandbox::plain();
    repo.revise("a:A:1 b:B:2 c:C:3", "v1.0.0");
    repo.revise("a:A:one b:B:2 d:C:3 e:E:5", "v1.0.1");
    let audit = repo.audit("");
    let [step] = &audit["steps"].as_array().unwrap()[..] else { panic!("{audit}") };
    let expected = json!({
        "old": "v1.0.0", "new": "v1.0.1", "date": "2024-03-01", "cases": 4, "added": 2,
        "retired": 1, "moved": 1, "changed": 1, "rerun": 0, "regrade": 1, "fields": {"answer": 1},
        "required_bump": "major", "claimed_bump": "patch",
    });
    for (member, value) in expected.as_object().unwrap() {
        assert_eq!(&step[member], value, "{member}");
    }
    assert_eq!(step["findings"][0]["rule"], "version-step");
    assert_eq!(audit["overall"]["regrade"], 1);
}

#[test]
fn a_sound_history_passes_under_the_working_settings_from_any_folder() {
    let repo = Sandbox::plain();
    repo.revise("a:A:1", "1.9.0");
    repo.revise("a:A:1 b:B:2", "1.10.0-rc.1");
    repo.ok("git tag 1.10.0 && git tag other-v7.0");
    repo.revise("a:A:one b:B:2", "2.0.0");
    repo.write("caselock.yaml", SETTINGS);
    let audit = repo.at("data").sh("caselock audit --format json").exits(0).json();
    assert_eq!(each(&audit, "new"), json!(["1.10.0", "2.0.0"]));
    assert_eq!(each(&audit, "claimed_bump"), json!(["minor", "major"]));
}

#[test]
fn a_suite_is_audited_by_its_own_tags_and_its_lineage_counts() {
    let suite = Sandbox::released();
    suite.ok("git tag v7.0 && git rm -q cases/a.yaml");
    suite.case("c", "What is 2 + 3?", "5");
    suite.ok("caselock link c a");
    suite.release("");
    suite.ok("git tag v7.1");
    let audit = suite.sh("caselock audit --format json").exits(0).json();
    assert_eq!(each(&audit, "new"), json!(["qa-v2.0.0"]));
    assert_eq!([&audit["steps"][0]["rerun"], &audit["steps"][0]["retired"]], [1, 0]);
}

#[test]
fn an_amendment_is_no_reuse_and_counts_in_its_own_step_alone() {
    let suite = Sandbox::released();
    suite.case("a", "What is 2 plus 2?", "4");
    suite.ok("caselock amend a --reason Wording");
    suite.release("");
    suite.ok("echo 'note: Easy.' >> cases/a.yaml");
    suite.release("");
    let audit = suite.sh("caselock audit --format json").exits(0).json();
    assert_eq!(each(&audit, "rerun"), json!([1, 0]));
    assert_eq!(each(&audit, "required_bump"), json!(["major", "patch"]));
}

#[test]
fn an_amendment_hides_no_edited_renumbering() {
    let suite = Sandbox::released();
    suite.case("c", "Which river flows through the old city of Vienna?", "Danube");
    suite.release("");
    suite.case("a", "Now which river flows through the old city of Vienna?", "Danube");
    suite.ok("caselock amend a --reason Anew; rm cases/c.yaml; git add -A; git commit -qnm moved");
    let audit = suite.sh("caselock audit HEAD~ HEAD").exits(1);
    audit.says("id-renumbered: `a` holds nearly the case that was `c`");
}

#[test]
fn no_result_holds_under_another_judge() {
    let suite = Sandbox::new();
    suite.ok("caselock init --starter; echo 'judge: {model: m, prompt: Judge.}' >> caselock.yaml");
    suite.commit_as("v1");
    suite.edit("caselock.yaml", "model: m,", "model: other,");
    suite.commit_as("v2");
    suite.sh("caselock audit").exits(0).says("hold for none of").says("judge");
}

#[test]
fn what_this_clone_lacks_is_no_finding_against_the_history() {
    let repo = Sandbox::plain();
    repo.revise("a:A:1", "v1");
    repo.revise("a:A:2", "v2");
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "a".repeat(64)
    );
    repo.write("data/all.jsonl", pointer);
    repo.commit_as("v3");
    repo.sh("caselock audit --config ../qa.yaml")
        .exits(2)
        .says("in `v3`")
        .says("git lfs fetch --all");
    repo.ok("rm -f .git/objects/$(git rev-parse v2:data/all.jsonl | sed 's,..,&/,')");
    repo.sh("caselock audit --config ../qa.yaml").exits(2).breaks("object-missing").says("in `v2`");
}

#[test]
fn without_two_tags_it_takes_the_first_parent_commits_that_touch_the_cases() {
    let repo = Sandbox::plain();
    repo.commit_as("v0.1");
    repo.revise("a:A:1", "v1.0");
    repo.write("README.md", "Text.");
    repo.commit_as("start");
    repo.ok("git switch -qc side");
    repo.revise("a:Draft:1", "");
    repo.revise("a:A:1 b:B:2", "");
    repo.ok("git switch -q main && git merge -q --no-ff -m 'Merge pull request #7 from side' -m 'Add b' side");
    repo.revise("a:A:1 b:B:2 c:C:3", "");
    let audit = repo.audit("");
    assert_eq!(each(&audit, "subject"), json!(["Add b (#7)", "work"]));
    assert_eq!((each(&audit, "added"), findings(&audit)), (json!([1, 1]), vec![]));
    let part = repo.audit("--commits start..HEAD~");
    assert_eq!(
        (each(&part, "old"), each(&part, "subject")),
        (json!(["start"]), json!(["Add b (#7)"]))
    );
    assert_eq!(each(&repo.audit("v1.0 HEAD"), "added"), json!([2]));

    let bare = repo.at("../bare");
    bare.ok("git clone -q --bare ../suite .");
    assert_eq!(bare.audit(""), audit);
}

#[test]
fn a_path_gets_the_settings_that_init_would_propose() {
    let repo = Sandbox::plain();
    repo.revise("a:A:1 b:B:2", "v1.0");
    repo.revise("a:A:one b:B:2", "v2.0");
    assert_snapshot!(repo.sh("caselock audit --path ./data/"), @"
    Settings, guessed as by `caselock init` (`--all` says why):
        sources:
          - path: data/all.jsonl
        id: id
        identity: [question]
        grading: [answer]
    Doubt: no grader was found; if there is one in this folder, list it under `grading_files`, or a release will not see it change

    Revision  Date        Cases  Regrade  Needs  Claims
    v1.0      2024-03-01      2
    v2.0      2024-03-01      2        1  major  major

    Results from `v1.0` hold for 1 of the 2 cases in `v2.0`: 1 to regrade.
    There are no findings.
    --- stderr
    next: after `caselock init ./data/`, `caselock diff v1.0 v2.0` shows what changed
    [exit 0]
    ");
    let audit = repo.sh("caselock audit --format json").exits(0).json();
    let given = repo.sh("caselock audit --annotation answer --format json").exits(0).json();
    assert_eq!(each(&given, "required_bump"), json!(["patch"]));
    repo.ok("caselock init data");
    assert!(repo.read("caselock.yaml").ends_with(audit["proposed_settings"].as_str().unwrap()));
}

#[test]
fn a_guess_passes_over_a_models_outputs_and_takes_no_requirement_for_a_verdict() {
    let repo = Sandbox::plain();
    let row = |id| json!({"id": id, "intent": format!("Find {id}"), "require_login": true, "eval": {"match": id}});
    repo.write("tasks.json", json!([row("a"), row("b")]).to_string());
    repo.write("model-outputs/run.csv", "n,input,prediction\n1,a,x\n2,b,y\n3,a,z\n");
    repo.commit();
    repo.sh("caselock audit").exits(0).says("- path: tasks.json").says("grading: [eval]");
}

#[test]
fn a_long_history_shows_its_ends_its_findings_and_its_largest_steps() {
    let repo = Sandbox::plain();
    for n in 0..20 {
        let (b, question) = (if n < 5 { 0 } else { 1 }, if n < 3 { "A" } else { "Other" });
        repo.revise(&format!("a:{question}:{n} b:B:{b}"), &format!("v{n}"));
    }
    let short = repo.sh("caselock audit --config ../qa.yaml").exits(1);
    short.says("\nv0 ").says("\nv3 ").says("\nv5 ").says("\nv19 ").says("shows 5 lesser steps");
    let all = repo.sh("caselock audit --config ../qa.yaml --all").exits(1);
    assert_eq!([short, all].map(|it| it.stdout.matches("\nv").count()), [15, 20]);
}

#[test]
fn each_broken_tag_is_a_finding_and_of_broken_commits_the_first() {
    let repo = Sandbox::plain();
    repo.revise("a:A:1", "v1");
    for (blank, tag) in [("", "v2"), ("\n", "v3")] {
        repo.write("data/all.jsonl", format!("{blank}{{"));
        repo.commit_as(tag);
    }
    repo.revise("a:A:1", "v4");
    repo.write("data/all.jsonl", "{");
    repo.commit_as("v5");
    assert_eq!(["", "--commits"].map(|flag| findings(&repo.audit(flag)).len()), [3, 2]);
    assert_eq!(each(&repo.audit("--commits"), "cases"), json!([null, null, 1, null]));
}

#[test]
fn a_source_or_file_that_came_later_is_no_fault_and_vanished_cases_are() {
    let repo = Sandbox::plain();
    let sources = "[{path: data/*.jsonl, files: prompt.txt}, path: more.csv]";
    repo.write("../qa.yaml", SETTINGS.replace("[path: data/*.jsonl]", sources));
    repo.revise("a:A:1", "v1");
    repo.write("more.csv", "id,question\nb,B\n");
    repo.write("prompt.txt", "Answer.");
    repo.commit_as("v2");
    repo.ok("git rm -qr data more.csv && git commit -qm gone && git tag v3");
    repo.ok("git revert --no-edit HEAD && git tag v4");
    let audit = repo.audit("");
    assert_eq!(
        findings(&audit),
        ["v3 pattern-unmatched: the settings find no case in this revision"]
    );
    assert_eq!(each(&audit, "old"), json!(["v1", "v2", "v2"]));
    assert_eq!(each(&audit, "rerun"), json!([1, null, 0]));
}

#[test]
fn what_cannot_be_audited_is_said_with_the_next_step() {
    Sandbox::new().sh("caselock audit").exits(2).says("no git repository");
    let repo = Sandbox::plain();
    repo.sh("caselock audit").exits(2).says("no commit");
    repo.revise("a:A:1", "");
    repo.sh("caselock audit data").exits(2).says("use `--path`");
    repo.sh("caselock audit --path nowhere").exits(2).says("no cases in `nowhere`");
    repo.write("../qa.yaml", SETTINGS.replace("data/", "dada/"));
    repo.sh("caselock audit --config ../qa.yaml").exits(2).says("find no case");
    repo.write("../qa.yaml", SETTINGS.replace("grading", "grding"));
    repo.sh("caselock audit --config ../qa.yaml").breaks("setting").says("../qa.yaml:6");
}

#[test]
fn hostile_ids_and_subjects_stay_text() {
    let repo = Sandbox::plain();
    let id = "`<script>|[x](y)\u{202e}";
    repo.revise(&format!("{id}:A:1"), "");
    repo.revise(&format!("{id}:B:1"), "");
    repo.ok(r#"git commit -q --amend -m "$(printf '<script> | @all \033[2J')""#);
    let show = |format| {
        repo.sh(&format!("caselock audit --config ../qa.yaml --format {format}")).exits(1).stdout
    };
    let mut rendered = String::new();
    let markdown = show("markdown");
    let parser = pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES);
    pulldown_cmark::html::push_html(&mut rendered, parser);
    for page in [rendered, show("html")] {
        assert!(
            page.contains("&lt;script&gt;|") && page.contains("&lt;script&gt; | @all"),
            "{page}"
        );
        assert!(!page.contains("<script>") && !page.contains("href=\"y\""), "{page}");
    }
    for output in ["text", "markdown", "html", "json"].map(show) {
        assert!(!output.contains(['\u{202e}', '\u{1b}']), "{output}");
    }
}

/// An audit reuses rows and files from one revision to the next, and `diff` reads each anew.
#[test]
fn each_step_of_a_random_history_agrees_with_diff() {
    let (repo, mut random) = (Sandbox::plain(), fastrand::Rng::with_seed(14));
    let sources = "[path: [lines.jsonl, list.json, stream.json], \
                   {path: joined.jsonl, join: answers.jsonl, files: prompt.txt}]";
    repo.write(
        "caselock.yaml",
        SETTINGS.replace("[path: data/*.jsonl]", sources).replace("[question]", "[]"),
    );
    repo.write(".git/info/exclude", "caselock.yaml");
    let mut files =
        [0, 100, 200, 300].map(|start| Vec::from_iter((start..start + 24).map(|id| [id, id, id])));
    let mut prompt = 0;
    for next in 1000..1030 {
        let rows = &mut files[random.usize(..4)];
        let (at, other) = (random.usize(..rows.len()), random.usize(..rows.len()));
        match random.u8(..6) {
            0 => rows.insert(at, [next; 3]),
            1 if rows.len() > 2 => _ = rows.remove(at),
            2 => rows.swap(at, other),
            3 => rows[at][1] = next,
            4 => prompt = next,
            _ => rows[at][2] = next,
        }
        let written = |n: usize, form: &dyn Fn(&[u32; 3]) -> String| {
            Vec::from_iter(files[n].iter().map(form))
        };
        let row = |[id, question, answer]: &[u32; 3]| json!({"id": id, "question": question, "answer": answer});
        repo.write("lines.jsonl", written(0, &|it| row(it).to_string()).join("\r\n\n"));
        repo.write(
            "list.json",
            format!("[{}]", written(1, &|it| format!("{:#}", row(it))).join(", ")),
        );
        repo.write("stream.json", written(2, &|it| row(it).to_string()).concat());
        repo.write(
            "joined.jsonl",
            written(3, &|it| json!({"id": it[0], "question": it[1]}).to_string()).join("\n"),
        );
        repo.write(
            "answers.jsonl",
            written(3, &|it| json!({"id": it[0], "answer": it[2]}).to_string()).join("\n"),
        );
        repo.write("prompt.txt", prompt.to_string());
        repo.commit();
    }
    let audit = repo.sh("caselock audit --format json").exits(0).json();
    assert!(audit["steps"].as_array().unwrap().len() > 20);
    for step in audit["steps"].as_array().unwrap() {
        let diff =
            repo.sh(&format!("caselock diff {} {} --format json", step["old"], step["new"])).json();
        let changed = diff["changed"].as_array().unwrap();
        for action in ["rerun", "regrade"] {
            assert_eq!(step[action], changed.iter().filter(|it| it["action"] == action).count());
        }
        for list in ["added", "retired"] {
            assert_eq!(step[list], diff[list].as_array().unwrap().len());
        }
        assert_eq!(step["required_bump"], diff["required_bump"]);
    }
}

#[test]
fn a_row_that_is_not_read_again_is_still_found_on_its_new_line() {
    let repo = Sandbox::plain();
    repo.revise("a:A:1 b:B:2", "v1");
    repo.revise("x:X:7 y:Y:8 a:A:1 b:B:2 b:B:2 b:C:3", "v2");
    let audit = repo.audit("");
    let lines = audit["steps"][0]["findings"].as_array().unwrap().iter();
    let lines = lines.map(|it| json!([it["line"], it["also"][0]["line"]]));
    assert_eq!(Value::from_iter(lines), json!([[5, 4], [6, 4]]));
}

#[test]
fn diff_reads_a_revision_from_before_adoption_with_todays_settings() {
    let repo = flawed_history();
    repo.write("caselock.yaml", SETTINGS);
    repo.sh("caselock diff v1.0 v2").exits(0).says("2 added, 0 retired, 1 changed");
    repo.sh("caselock diff v0.1 v1.0").exits(0).says("3 added");
    repo.sh("caselock diff v0.10 v2").breaks("syntax").says("v0.10:data/all.jsonl:1");
    repo.release("");
    repo.sh("caselock diff v1.0 latest").exits(0).says("2 added, 0 retired, 1 changed");
}

#[test]
fn diff_compares_two_files_of_any_name_and_format() {
    let here = Sandbox::new();
    here.write("mirror.csv", "key,question,answer\na,A?,one\nb,B?,two\nc,C?,three\n");
    let rows = [["a", "A?", "one"], ["b", "B?", "2"], ["d", "D?", "four"]];
    let rows = rows
        .map(|[key, question, answer]| json!({"key": key, "question": question, "answer": answer}));
    here.write("new/test.json", Value::from_iter(rows).to_string());
    here.write("new/unrelated.json", "not JSON");
    let before = here.fingerprint();
    assert_snapshot!(here.sh("caselock diff --no-index mirror.csv new/test.json --id key --grading answer"), @"
    mirror.csv → new/test.json: 1 added, 1 retired, 1 changed, 1 unchanged
    This needs a major step: 1 case retired, 1 case with other grading. Results of changed cases: 1 to regrade.

    Added
      d
        answer: four
        question: D?

    Retired
      c
        answer: three
        question: C?

    Changed
      b: regrade
        answer: [-two-]{+2+}
    [exit 0]
    ");
    let guessed = here.sh("caselock diff --no-index new/test.json mirror.csv --format json");
    assert_eq!(guessed.exits(0).says("--grading answer`").json()["unchanged"], 1);
    here.sh("caselock diff --no-index mirror.csv new/test.json --format html")
        .exits(0)
        .says("<h1>");
    assert_eq!(here.fingerprint(), before);

    here.sh("caselock diff --no-index mirror.csv gone.csv").exits(2).says("gone.csv");
    here.sh("caselock diff mirror.csv new/test.json --id key").exits(2).says("--no-index");
    here.write("old/twice.csv", "key,question\na,A\na,B\n");
    let twice = here.sh("caselock diff --no-index old/twice.csv mirror.csv --id key");
    twice.breaks("id-duplicate").says("old/twice.csv:3");
}

#[test]
fn diff_compares_two_folders_with_the_files_of_their_cases() {
    let here = Sandbox::new();
    for (copy, tasks) in [("old", "a b c"), ("new", "a b d")] {
        for task in tasks.split(' ') {
            here.write(&format!("{copy}/{task}/task.yaml"), format!("instruction: Do {task}.\n"));
            here.write(&format!("{copy}/{task}/tests/test.py"), "assert done\n");
        }
    }
    here.write("new/b/tests/test.py", "assert done and right\n");
    let diff = here.sh("caselock diff --no-index old new").exits(0);
    diff.says("1 added, 1 retired, 1 changed").says("regrade").says("+assert done and right");

    let settings =
        "name: t\nkind: records\nsources: [path: '{id}/task.yaml']\nid: id\nidentity: []\n";
    here.write("only-rows.yaml", settings);
    here.ok("rm -r */*/tests");
    here.sh("caselock diff --no-index old new --config only-rows.yaml").exits(0).says("0 changed");
}

#[test]
fn diff_follows_the_links_of_a_cache_and_no_other_that_leaves_a_folder() {
    let here = Sandbox::new();
    for (name, answer) in [("blobs/aaa", "1"), ("blobs/bbb", "2"), ("private", "secret")] {
        here.write(name, json!({"id": "a", "question": "A?", "answer": answer}).to_string());
    }
    here.ok("mkdir s1 s2 s3; ln -s ../blobs/aaa s1/d.jsonl; ln -s ../blobs/bbb s2/d.jsonl");
    here.ok("ln -s ../private s3/d.jsonl");
    for sides in ["s1 s2", "s1/d.jsonl s2/d.jsonl", "s1 s3/d.jsonl"] {
        here.sh(&format!("caselock diff --no-index {sides}")).exits(0).says("1 changed");
    }
    let refused = here.sh("caselock diff --no-index s1 s3");
    assert!(!refused.breaks("unknown-file").says("link").to_string().contains("secret"));
}

#[test]
fn diff_says_how_it_read_a_copy_with_other_files() {
    let here = Sandbox::new();
    let row = |answer| json!({"id": "a", "question": "A?", "answer": answer}).to_string();
    here.write("old/first.jsonl", row("1"));
    here.write("old/picture.png", "");
    here.write("new/second.jsonl", row("2"));
    let diff = here.sh("caselock diff --no-index old new").exits(0);
    diff.says("1 changed").says("read by `first.jsonl`").says("no case rests on `picture.png`");
    here.write("qa.yaml", SETTINGS.replace("data/*", "second"));
    let by_config =
        here.sh("caselock diff --no-index old/first.jsonl new/second.jsonl --config qa.yaml");
    by_config.exits(0).says("1 to regrade");
}

#[test]
fn an_audit_says_which_part_of_the_past_it_does_not_count() {
    let repo = Sandbox::plain();
    repo.revise("a:One:1 b:Two:2", "");
    repo.ok("git mv data old");
    repo.commit();
    repo.ok("git mv old now");
    repo.commit();
    repo.sh("caselock audit --path now").exits(0).says("when cases were in `old/all.jsonl`");
    repo.ok("git mv now data");
    repo.commit();
    assert_eq!(repo.audit("")["moved_from"], Value::Null);
    repo.write("data/all.jsonl", "{");
    repo.commit_as("broken");
    let audit = repo.sh("caselock audit --config ../qa.yaml HEAD~ broken");
    audit.exits(1).says("Nothing from `broken` on can be read");
}

#[test]
fn an_audit_needs_no_file_that_the_cases_do_not_rest_on() {
    let repo = Sandbox::plain();
    repo.write("large.bin", "left out of this clone");
    repo.commit();
    let blob = repo.ok("git rev-parse HEAD:large.bin");
    repo.ok("git rm -q large.bin");
    repo.revise("a:One:1 b:Two:2", "");
    repo.ok(&format!("rm -f .git/objects/{}/{}", &blob[..2], &blob[2..]));
    repo.sh("caselock audit --path data").exits(0).says("no findings");
}

#[test]
fn diff_leaves_out_no_file_of_either_copy() {
    let here = Sandbox::new();
    let rows = |split: &str| {
        let row = |id| format!("{}\n", json!({"id": id, "question": format!("{split} {id}?")}));
        String::from_iter((0..3).map(row))
    };
    for (path, split) in [("old/train", "a"), ("old/test", "b"), ("new/test", "b")] {
        here.write(&format!("{path}.jsonl"), rows(split));
    }
    here.write("old/picture.png", "x");
    let diff = here.sh("caselock diff --no-index old new").exits(0);
    diff.says("3 retired, 0 changed, 3 unchanged").says("in old, no case rests on `picture.png`");
}

#[test]
fn a_tag_that_moves_along_hides_no_version() {
    let repo = Sandbox::plain();
    repo.revise("a:A:0 b:B:2", "v0");
    repo.revise("a:A:0 b:B:2 c:C:3", "v0.1");
    repo.revise("a:A:1 b:B:2", "v1.0.0");
    repo.revise("a:A:4 b:B:2", "v1.0.1");
    repo.ok("git tag v1; git tag v1.0 v1.0.1; git tag 1.0.1 v1.0.1");
    let audit = repo.audit("");
    assert_eq!(each(&audit, "old"), json!(["v0", "v0.1", "v1.0.0"]));
    assert_eq!(each(&audit, "regrade"), json!([0, 1, 1]));
    assert_eq!(each(&audit, "claimed_bump"), json!(["minor", "major", "patch"]));

    // Two commits under one version are both read.
    repo.revise("a:A:5 b:B:2", "");
    repo.ok("git tag -f v1.0.1");
    assert_eq!(each(&repo.audit(""), "regrade"), json!([0, 1, 1, 1]));
}

#[test]
fn tags_are_audited_under_a_prefix_that_names_no_other_product() {
    for [old, new] in [["release-1.1.0", "release-1.1.1"], ["data/v1.1", "data/v1.1.1+b"]] {
        let repo = Sandbox::plain();
        repo.revise("a:A:1", "sdk-v1.0");
        repo.revise("a:A:2", "sdk-v1.1");
        assert_eq!(repo.audit("")["by_commit"], true);
        repo.ok(&format!("git tag {old} HEAD~; git tag {new}"));
        assert_eq!(each(&repo.audit(""), "claimed_bump"), json!(["patch"]));
    }
}
