//! `caselock cases`, and the Python module that calls it: docs/python.md.

use crate::get::pair;
use crate::reading::fixture;
use crate::sandbox::{CASELOCK, Output, PROJECT, Sandbox};
use crate::store::{GRADER, place};

impl Sandbox {
    /// Runs `program` with the module imported. Any warning that it does not catch fails it.
    pub fn python(&self, program: &str) -> Output {
        self.with_env("PYTHONPATH", &format!("{PROJECT}/python"))
            .with_env("CASELOCK_BINARY", CASELOCK)
            .with_env("PROGRAM", &format!("import caselock\n{program}"))
            .sh("python3 -B -W error -c \"$PROGRAM\"")
    }

    fn printed(&self, expression: &str) -> String {
        self.python(&format!("print({expression})")).exits(0).stdout.trim_end().to_owned()
    }
}

fn from_sources(settings: &str, file: &str, content: impl AsRef<[u8]>) -> Sandbox {
    let suite = Sandbox::records();
    suite.ok("rm -rf cases");
    suite.write(
        "caselock.yaml",
        format!("name: qa\nkind: records\nid: id\nidentity: []\n{settings}"),
    );
    suite.write(file, content);
    suite.release("");
    suite
}

#[test]
fn a_split_comes_in_source_order_with_the_whole_releases_digest() {
    let rows = "id,split,q\nz,test,\u{202e}one\nm,dev,two\na,test,three\n";
    let suite = from_sources("sources: [{path: rows.csv}]", "rows.csv", rows);
    suite.write("rows.csv", "id,split,q\nunreleased,test,four\n");
    assert_eq!(suite.ok("caselock cases | jq -j .id"), "zma");
    suite.sh("caselock cases --split test").says(r"\u202eone");

    let digest = suite.ok("sha256sum < releases/1.0.0/cases.jsonl | cut -c-64");
    let program = "r = caselock.load('qa', split='test')
print(r.version, r.digest, r.ids, len(r), r[0]['q'] == '\\u202eone', r.authentic)";
    suite.python(program).exits(0).says(&format!("1.0.0 sha256:{digest} ['z', 'a'] 2 True False"));
    suite.python("caselock.load('qa', split='Test')").exits(1).says("choose from `dev`, `test`");
    suite.python("caselock.load('qa', subset='x')").exits(1).says("no field `subset`");
}

#[test]
fn a_suite_is_found_by_name_or_folder_and_never_guessed() {
    let (publisher, consumer) = pair();
    consumer.ok("caselock get $URL 1.0.0");
    publisher.release_case("c", "");
    let version =
        |at: &Sandbox, arguments: &str| at.printed(&format!("caselock.load({arguments}).version"));
    let elsewhere = consumer.at("../elsewhere");
    for (at, arguments, expected) in [
        (&publisher, "'qa'", "1.1.0"),
        (&publisher, "'.', 'v1.0.0'", "1.0.0"),
        (&consumer, "'qa'", "1.0.0"),
        (&consumer.at("notebooks"), "'qa', '1.0.0'", "1.0.0"),
        (&consumer, "'./suites/qa/'", "1.0.0"),
        (&elsewhere, "'../consumer'", "1.0.0"),
        (&elsewhere, "'../consumer/suites/qa'", "1.0.0"),
        (&elsewhere, "'../suite'", "1.1.0"),
    ] {
        assert_eq!(version(at, arguments), expected, "{arguments}");
    }
    consumer.python("caselock.load('qa', '1.1.0')").exits(1).says("another version");
    for name in ["cases", "releases/1.0.0", "other", "--help"] {
        publisher.python(&format!("caselock.load('{name}')")).exits(1).says("there is no suite");
    }

    publisher.sh("caselock cases 1.0.0").exits(2).says("name a version with `--release`");
    consumer.sh("caselock cases qa --release qa").exits(2).says("is no version");
    publisher.at("inner").ok("caselock get .. 1.0.0");
    assert_eq!(version(&publisher, "'inner'"), "1.0.0");
    publisher.at("inner").sh("caselock cases qa").exits(2).says("could mean several");

    let checkpoint = publisher.newest_checkpoint();
    assert_eq!(
        publisher.printed(&format!("caselock.load('qa', checkpoint='{checkpoint}').authentic")),
        "True"
    );
}

#[test]
fn a_changed_or_yanked_release_raises_its_rule() {
    let suite = Sandbox::released();
    suite.release_case("c", "");
    suite.ok("caselock yank 1.1.0 --reason wrong");
    suite.edit("releases/1.0.0/cases.jsonl", "Mars", "Venus");
    let program = "for version in ['1.1.0', None]:
    try: caselock.load('qa', version)
    except caselock.CaselockError as error: print(*error.rules)";
    assert_eq!(suite.python(program).exits(0).stdout, "yanked\nfile-changed\n");
    let absent = "import os; os.environ['CASELOCK_BINARY'] = 'absent'; caselock.load('qa')";
    suite.python(absent).exits(1).says("CaselockError: could not start");
}

#[test]
fn files_are_the_released_bytes_in_a_suite_and_beside_a_lock() {
    let suite = Sandbox::released_tasks();
    let consumer = suite.at("../consumer");
    consumer.ok("caselock get ../suite 1.0.0");
    suite.write("grader/grade.py", "edited");
    let program = "r = caselock.load('tasks')
[grader] = r[0]['case_shared_files']['grading']
print(grader, r.files[grader].read_text(), end='')";
    for (at, stored) in
        [(&suite, place(GRADER)), (&consumer, "suites/tasks/tree/grader/grade.py".into())]
    {
        assert_eq!(at.python(program).exits(0).stdout, format!("grader/grade.py {GRADER}"));
        if at.exists(".git") {
            at.ok("git sparse-checkout set releases/1.0.0");
            at.sh("caselock cases").exits(2).says("sparse-checkout add");
            at.ok("git sparse-checkout disable");
        }
        at.write(&stored, GRADER.to_uppercase());
        at.sh("caselock cases").exits(1).breaks("file-changed");
        at.ok(&format!("rm {stored}"));
        at.sh("caselock cases").exits(1).breaks("file-missing");
    }
}

#[test]
fn a_file_in_lfs_is_given_only_if_its_bytes_are_there() {
    let suite = Sandbox::released_tasks();
    suite.lfs_pointer("tasks/a/big.bin", "large");
    suite.release("");
    suite.sh("caselock cases").exits(2).breaks("file-unseen");
    suite.write("tasks/a/big.bin", "large");
    let files = &suite.sh("caselock cases --format json").exits(0).json()["files"];
    assert_eq!(files["tasks/a/big.bin"], "$TOP/suite/tasks/a/big.bin");
}

#[test]
fn a_binary_value_is_its_bytes() {
    let suite =
        from_sources("sources: [{path: rows.parquet}]", "rows.parquet", fixture("images.parquet"));
    assert!(suite.printed("caselock.load('qa').cases").contains(r"b'\x89PNG one'"));
}

#[test]
fn the_columns_have_fields_that_the_first_case_lacks() {
    let suite =
        from_sources("sources: [{path: r.jsonl}]", "r.jsonl", "{\"id\":2}\n{\"id\":1,\"x\":true}");
    assert_eq!(suite.printed("caselock.load('qa').columns()"), "{'id': [2, 1], 'x': [None, True]}");
}

#[test]
fn a_shortened_release_warns_and_says_so_in_its_metadata() {
    let suite = Sandbox::released();
    suite.ok("rm cases/a.yaml");
    suite.release("");
    suite.ok("caselock redact a --reason private");
    suite.python("caselock.load('qa', '1.0.0')").exits(1).says("CaselockWarning");
    let program = "import warnings; warnings.simplefilter('ignore')
r = caselock.load('qa', '1.0.0')
print(r.ids, r.metadata['redacted'])";
    assert_eq!(suite.python(program).exits(0).stdout, "['b'] 1\n");
}

#[test]
fn a_signed_digest_that_is_not_the_cases_is_never_handed_on() {
    let suite = Sandbox::released();
    suite.ok(r#"cd releases/1.0.0; sum() { sha256sum "$1" | cut -c-64; }; entry=$(sum manifest.json)
        sed -i "s/sha256:$(sum cases.jsonl)/sha256:$entry/" manifest.json
        sed -i "s/$entry/$(sum manifest.json)/" ../LOG
        ssh-keygen -q -Y sign -n caselock -f ~/.config/caselock/key <manifest.json >$(ls signatures/*)
        git commit -qa --amend --no-edit --no-verify"#);
    suite.sh("caselock cases").exits(1).says("digest");
}

#[test]
fn a_draft_is_never_loaded() {
    let suite = Sandbox::released();
    suite.ok("git switch -qc wip");
    suite.release_case("c", "--no-tag");
    assert_eq!(suite.printed("caselock.load('.').version"), "1.0.0");
    suite.sh("caselock cases --release 1.1.0").exits(2).says("there is no release `1.1.0`");
}
