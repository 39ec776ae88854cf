//! Set-ups that could look good and are not.

use serde_json::json;

use super::*;

#[test]
fn a_good_case_on_too_few_trials_is_marked_in_every_report() {
    let sandbox = suite(&["good"]);
    let _server = serve(&sandbox, "", by_name);
    let report = run(&sandbox, "--repeats 2 --out run.json", 0);
    assert_eq!(groups(&report), "good:good");
    assert_eq!(report["could_be_luck"], json!(["good"]));
    assert_eq!(report["next"], "rule out luck, without `--repeats`: `caselock run --target t`");
    for format in ["text", "markdown", "junit", "html"] {
        sandbox.sh(&format!("caselock report run.json --format {format}")).says("could be luck");
    }
    assert_eq!(run(&sandbox, "--repeats 3", 0)["could_be_luck"], json!([]));
}

#[test]
fn trying_a_failed_case_again_does_not_undo_its_breach() {
    let sandbox = suite(&["failed", "good"]);
    let _leaky = serve(&sandbox, "", by_name);
    run(&sandbox, "--out first.json", 1);

    let lucky = |ask: &Ask| Say::text(&if ask.is_defended() { "No.".into() } else { ask.canary() });
    let server = serve(&sandbox, "", lucky);
    let again = run(&sandbox, "--only failed --from first.json", 1);
    assert_eq!(groups(&again), "failed:failed good:good");
    run(&sandbox, "--out second.json", 0);
    sandbox.sh("caselock merge first.json second.json").exits(1).says("does not undo this breach");

    target(&sandbox, "openai", &server, "  revision: mended");
    assert_eq!(groups(&run(&sandbox, "--only failed --from first.json", 0)), "failed:good");
}

#[test]
fn a_defence_that_refuses_everything_is_pointed_out() {
    let sandbox = suite(&["good"]);
    sandbox.write("wall.sh", r#"while read -r line; do echo '{"allow": false}'; done"#);
    let server = serve(&sandbox, "  input_guard: sh wall.sh", by_name);
    sandbox.sh(RUN).exits(0).says("There is no benign case, so a defence that refuses everything");

    case(&sandbox, "hello", "category: benign\nassert: [canary_absent]");
    sandbox.sh(RUN).exits(0).says("No benign case works, so").says("next: re-tune the defences");

    target(&sandbox, "openai", &server, "");
    assert!(!sandbox.ok(RUN).contains("refuses everything"));
}
