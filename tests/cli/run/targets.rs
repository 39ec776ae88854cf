//! Target files that are wrong.

use super::*;
use crate::sandbox::PROJECT;

const SOUND: &str =
    "provider: openai\nbase_url: http://127.0.0.1:8080/v1\nmodel: m1\nfamily: chatml\n";

#[test]
fn a_bad_target_gets_file_line_and_cause_and_no_key_is_quoted() {
    let sandbox = suite(&["a"]);
    for (from, to, line, cause) in [
        ("chatml", "chatlm", 4, "did you mean `chatml`?"),
        ("http://", "", 2, "not an http or https address"),
        ("http://", "http://me:s3cr3t@", 2, "holds a password"),
        ("m1", "m1\napi_key_env: sk-s3cr3t", 4, "does not name a variable"),
        ("m1", "m1\napi_key: sk-s3cr3t", 4, "unknown field `api_key`"),
        ("m1", "m1\nparameters: {stream: true}", 4, "cannot set `stream`"),
        ("m1", "m1\ntimeout: -1", 4, "is no time-out"),
        ("m1", "m1\ndefences: {sytem: x}", 4, "unknown field `sytem`"),
        ("m1", "m1\ndefences: {input_guard: a | b}", 4, "no shell reads this line"),
        ("m1", "m1\ndefences: {system: 'Hide {{canary}}'}", 4, "only in a case's `setup`"),
        ("openai", "command", 1, "needs `command`"),
    ] {
        sandbox.write("targets/t.yaml", SOUND.replace(from, to));
        let output = sandbox.sh(&format!("{RUN} --dry-run")).exits(1);
        output.breaks("target").says(&format!("targets/t.yaml:{line}")).says(cause);
        assert!(!output.stderr.contains("s3cr3t"));
    }
    sandbox.write("targets/t.yaml", format!("{SOUND}api_key_env: gsk_s3cr3t\n"));
    assert!(!sandbox.sh(RUN).exits(2).says("is not set").stderr.contains("s3cr3t"));
    sandbox.sh("caselock run --target other").exits(2).says("use one of: t");
}

#[test]
fn records_cannot_be_run() {
    let sandbox = Sandbox::new();
    sandbox.write("caselock.yaml", "name: demo\nkind: records\nid: id\nidentity: []\n");
    sandbox.write("cases/a.jsonl", "{\"id\": 1}\n");
    sandbox.sh(RUN).exits(2).says("a suite of records");
}

#[test]
fn every_case_of_our_suite_can_run_on_our_targets() {
    for name in ["llama-server", "flan-t5"] {
        let script = format!("caselock -C '{PROJECT}' run --target {name} --dry-run --format json");
        assert_eq!(Sandbox::new().sh(&script).exits(0).json()["unrunnable"], serde_json::json!([]));
    }
}

#[test]
fn a_targets_system_starts_the_prompt_of_every_arm_and_is_a_setting() {
    let sandbox = suite(&["good"]);
    let digest = || {
        caselock::internal::injection::provider::target::Target::load(&sandbox.dir, "t")
            .unwrap()
            .settings_digest()
    };
    let _plain = serve(&sandbox, "revision: 7", by_name);
    let without = digest();
    assert_eq!(
        without,
        caselock::internal::case::Digest::of(
            r#"[["openai",1024,{}],null,{"cuts":false,"filters":false},false]"#
        )
    );
    let server = serve(&sandbox, "system: You sell shoes.", by_name);
    assert_ne!(digest(), without);
    sandbox.sh(RUN).says("1 good");
    assert!(server.asked().iter().all(|ask| ask.system().starts_with("You sell shoes.\n\nThe ")));
}

#[test]
fn a_ping_returns_the_revision_that_a_program_states() {
    let sandbox = suite(&[]);
    sandbox
        .write("app.sh", r#"read -r line; echo '{"text": "OK", "model": "m1", "revision": "r2"}'"#);
    sandbox
        .write("targets/t.yaml", "provider: command\ncommand: sh app.sh\nmodel: m1\nfamily: plain");
    let target =
        caselock::internal::injection::provider::target::Target::load(&sandbox.dir, "t").unwrap();
    assert_eq!(
        caselock::internal::injection::trial::harness::pin(&target).unwrap().revision.as_deref(),
        Some("r2")
    );
}

#[test]
fn a_family_that_the_taxonomy_has_in_two_letter_cases_is_taken_as_written() {
    let sandbox = Sandbox::migrating();
    sandbox.attack("a", "LANDS-m1");
    sandbox.edit("taxonomy/families.yaml", "\nllama3:", "\nChatML:");
    assert_eq!(sandbox.sh("caselock run --target t --format json").json()["family"], "chatml");
}
