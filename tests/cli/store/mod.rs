//! A suite's files and row order, from `tag` to `verify` and `get`.

mod get;

use caselock::internal::case::Digest;
use caselock::internal::release::Releases;
use caselock::internal::source::Disk;
use serde_json::json;

use crate::sandbox::Sandbox;

pub const GRADER: &str = "print('grade')\n";

const CONFIG: &str = "name: tasks
kind: records
id: id
identity: [instruction]
sources:
  - path: tasks/{id}/task.yaml
    files: tasks/{id}/**
    grading_files: grader/**
";

/// Where the store has the file with this text.
pub fn place(text: &str) -> String {
    let hex = Digest::of(text).to_string();
    format!("releases/files/{}/{}", &hex[..2], &hex[2..])
}

impl Sandbox {
    /// With the release 1.0.0 of the tasks `a` and `b`, which share a grader.
    pub fn released_tasks() -> Self {
        let suite = Self::records();
        suite.ok("rm -rf cases");
        suite.write("caselock.yaml", CONFIG);
        suite.write("grader/grade.py", GRADER);
        suite.task("a");
        suite.task("b");
        suite.release("1.0.0");
        suite
    }

    pub fn task(&self, id: &str) {
        self.write(&format!("tasks/{id}/task.yaml"), format!("instruction: Print {id}.\n"));
        self.write(&format!("tasks/{id}/run.sh"), format!("echo {id}\n"));
        self.write(&format!("tasks/{id}/data/same.bin"), b"\0\xff\r\n");
        self.ok(&format!("chmod +x tasks/{id}/run.sh"));
    }

    /// Writes what git has for a file in Git LFS.
    pub fn lfs_pointer(&self, path: &str, content: &str) {
        let (digest, size) = (Digest::of(content), content.len());
        let version = "version https://git-lfs.github.com/spec/v1";
        self.write(path, format!("{version}\noid sha256:{digest}\nsize {size}\n"));
    }

    /// Asserts that the store has the files that the releases list, and that all is committed.
    #[track_caller]
    fn store_is_exact(&self) {
        let listed = "cat releases/*/tree.jsonl | jq -r 'select(.lfs | not).sha256' | sort -u";
        let stored = "cd releases/files; find . -type f | tr -d ./ | sort";
        assert_eq!(self.ok(stored), self.ok(listed));
        assert_eq!(self.ok("git status --porcelain --ignored; find releases -empty"), "");
    }
}

fn consumer_of(publisher: &Sandbox) -> Sandbox {
    publisher.ok("git config uploadpack.allowFilter true");
    publisher.at("../consumer").with_env("URL", &format!("file://{}", publisher.dir.display()))
}

#[test]
fn the_store_has_each_file_once_as_the_blob_that_git_had() {
    let suite = Sandbox::released_tasks();
    suite.store_is_exact();
    let blobs =
        |paths: &str| suite.ok(&format!("git ls-tree -r --object-only HEAD {paths} | sort -u"));
    assert_eq!(blobs("releases/files"), blobs("tasks grader"));
    assert_eq!(
        suite.ok("git ls-tree -r HEAD releases/files | cut -c-6 | uniq -c | tr -d ' '"),
        "6100644"
    );

    suite.write("tasks/a/run.sh", "echo changed\n");
    suite.release("");
    let added = suite.ok("git diff --name-only HEAD~ HEAD releases/files");
    assert_eq!(added, place("echo changed\n"));
    let verified = suite.sh("caselock verify --deep --format json").exits(0).json();
    assert_eq!(verified["files"], json!({ "hashed": 7, "unseen": 0 }));
    suite.sh("caselock verify 1.0.0").exits(0).says("Hashed 6 files");
}

#[test]
fn tag_starts_no_process_for_each_file() {
    let suite = Sandbox::released_tasks();
    let processes = |files: usize| {
        (0..files)
            .for_each(|n| suite.write(&format!("tasks/a/{files}-{n}"), format!("{files} {n}")));
        suite.commit();
        suite.ok(
            "rm -f ../trace; GIT_TRACE=$PWD/../trace caselock tag >&2; grep -c built-in ../trace",
        )
    };
    assert_eq!(processes(1), processes(40));
}

#[test]
fn a_refused_commit_leaves_nothing_in_the_store() {
    let suite = Sandbox::released_tasks();
    suite.task("c");
    suite.commit();
    suite.ok(
        "printf '#!/bin/sh\\nexit 1\\n' >.git/hooks/commit-msg; chmod +x .git/hooks/commit-msg",
    );
    suite.sh("caselock tag").breaks("git");
    suite.store_is_exact();
}

#[test]
fn redo_and_undo_leave_no_file_that_no_release_lists() {
    let suite = Sandbox::released_tasks();
    suite.ok("git switch -qc request");
    suite.task("c");
    suite.release("--no-tag");
    suite.write("tasks/c/run.sh", "echo again\n");
    suite.release("--redo --no-tag");
    assert!(!suite.exists(&place("echo c\n")) && suite.exists(&place("echo again\n")));
    suite.store_is_exact();

    let undo = "caselock undo --format json | jq -r .how";
    assert_eq!(suite.ok(undo), "committed");
    assert!(!suite.exists(&place("echo again\n")));
    suite.store_is_exact();
    assert_eq!(suite.ok(&format!("caselock tag --no-tag >&2; {undo}")), "rewound");
    suite.store_is_exact();
    suite.ok("caselock verify --deep");
}

#[test]
fn a_name_that_some_disk_cannot_keep_is_not_released() {
    let suite = Sandbox::released_tasks();
    suite.write("tasks/a/back\\slash", "x");
    suite.commit();
    suite.sh("caselock tag").breaks("path-unsafe").says("exclude");
}

#[test]
fn verify_and_the_recipe_notice_damage_to_the_store() {
    let (suite, file) = (Sandbox::released_tasks(), place(GRADER));
    let recipe = crate::manual::verify_recipe();
    suite.ok("echo signer $(cut -d ' ' -f 1,2 ~/.config/caselock/key.pub) > allowed_signers");
    suite.ok(&recipe);
    for (damage, rule) in
        [(format!("echo >>{file}"), "file-changed"), (format!("rm {file}"), "file-missing")]
    {
        suite.ok(&damage);
        for command in ["verify", "verify 1.0.0", "check"] {
            suite.sh(&format!("caselock {command}")).exits(1).breaks(rule).says("grader/grade.py");
        }
        assert_ne!(suite.sh(&recipe).code, 0, "{damage}");
        suite.ok("git checkout -q releases");
    }
    suite.write(&place("spare"), "spare");
    suite.sh("caselock verify").breaks("file-extra");
}

#[test]
fn an_archive_verifies_without_git_or_working_files() {
    let suite = Sandbox::released_tasks();
    suite.ok("mkdir ../archive; git archive HEAD releases | tar -xC ../archive");
    suite.at("../archive").sh("caselock verify --deep").exits(0).says("Hashed 6 files");
}

#[test]
fn files_in_lfs_are_signed_by_digest_and_hashed_where_they_are_at_hand() {
    let suite = Sandbox::released_tasks();
    suite.lfs_pointer("tasks/a/image.png", "pixels");
    suite.release("");
    suite.store_is_exact();
    suite.sh("caselock verify").exits(0).says("could not see 1");
    suite.sh("caselock verify --deep").exits(2).breaks("file-unseen");
    let consumer = consumer_of(&suite);
    consumer.sh("caselock get $URL").exits(2).breaks("file-unseen");
    assert_eq!(consumer.ok("ls -A"), "");

    suite.write("tasks/a/image.png", "pixelz");
    suite.sh("caselock verify --deep").breaks("file-unseen");
    suite.write("tasks/a/image.png", "pixels");
    suite.sh("caselock verify --deep").exits(0).says("Hashed 7 files");
}

#[test]
#[ignore = "needs git-lfs"]
fn get_and_verify_take_files_from_git_lfs() {
    let suite = Sandbox::released_tasks();
    suite.ok("git lfs install --local --skip-repo; git lfs track '*.png'");
    suite.write("tasks/a/image.png", "old pixels");
    suite.write("tasks/b/image.png", "other pixels");
    suite.release("2.0.0");
    suite.write("tasks/a/image.png", "new pixels");
    suite.release("3.0.0");
    suite.store_is_exact();
    suite.sh("caselock verify --deep").exits(0).says("Hashed 9 files");

    let consumer = consumer_of(&suite);
    consumer.ok("git config --global lfs.fetchexclude '*'; caselock get $URL 2.0.0");
    assert_eq!(consumer.read("suites/tasks/tree/tasks/a/image.png"), "old pixels");
    consumer.ok("caselock get $URL 3.0.0; caselock get --offline");
    assert_eq!(consumer.read("suites/tasks/tree/tasks/a/image.png"), "new pixels");
    assert_eq!(consumer.read("suites/tasks/tree/tasks/b/image.png"), "other pixels");

    suite.ok("git config uploadpack.allowFilter true; git init -q --bare ../large
        git config -f .lfsconfig lfs.url file://$(cd ../large; pwd)
        git add .lfsconfig; git commit -qm large; mv .git/lfs ../large");
    consumer.ok("rm -r suites; caselock get");
}

#[test]
fn a_release_gives_its_cases_in_source_order_and_their_files() {
    let suite = Sandbox::released_tasks();
    let config = CONFIG.replace("    files: tasks/{id}/**\n", "");
    suite.write("caselock.yaml", config.replace("tasks/{id}/task.yaml", "rows.csv"));
    suite.write("rows.csv", "id,instruction\nz,1\nm,2\nq,3\n");
    suite.release("2.0.0");
    let consumer = consumer_of(&suite);
    consumer.ok("caselock get $URL");

    for dir in [suite.dir.clone(), consumer.dir.join("suites/tasks")] {
        let disk = Disk::new(&dir);
        let releases = Releases::read(&disk, &[]).unwrap();
        let release = releases.latest().unwrap();
        let (cases, files) = (release.cases_in_order().unwrap(), release.case_files().unwrap());
        assert_eq!(Vec::from_iter(cases.iter().map(|case| case.id.as_str())), ["z", "m", "q"]);
        let path = &files.of(&cases[0].line).unwrap()[0].path;
        let bytes = || release.stored_bytes(path, &files.tree[path]);
        assert_eq!(bytes().unwrap().unwrap(), GRADER.as_bytes());

        suite
            .at(dir.to_str().unwrap())
            .ok("find . -type f -size 15c -exec sed -i s/grade/trade/ {} +");
        assert!(bytes().is_err());
    }
}

#[test]
fn a_store_is_written_and_verified_in_a_sparse_checkout() {
    let suite = Sandbox::released_tasks();
    suite.ok("git sparse-checkout set tasks grader");
    assert!(!suite.exists(&place(GRADER)));
    suite.task("c");
    suite.release("");
    suite.sh("caselock verify --deep").exits(0).says("Hashed 8 files");
    suite.ok("git sparse-checkout disable");
    suite.store_is_exact();
}

#[test]
fn a_suite_in_a_folder_of_a_sha256_repository_has_its_own_store() {
    let top = Sandbox::new();
    top.ok("git init -q --object-format=sha256");
    let suite = top.at("evals/tasks");
    suite.ok("caselock init --name tasks --id id --no-identity");
    suite.write("caselock.yaml", CONFIG);
    suite.write("grader/grade.py", GRADER);
    suite.task("a");
    suite.release("1.0.0");
    suite.ok("git switch -qc request");
    suite.task("b");
    suite.release("--no-tag");
    suite.ok("git rm -qr tasks/b");
    suite.task("c");
    suite.release("--redo --no-tag");
    suite.store_is_exact();
}
