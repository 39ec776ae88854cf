//! Keys that no `api_key_env` names.

use super::*;

const KEY: &str = "hunter2-hunter2";

#[track_caller]
fn assert_hidden(sandbox: &Sandbox) {
    _ = sandbox
        .sh(&format!("{RUN} --fresh > log 2>&1; caselock pin --target t >> log 2>&1"))
        .exits(2);
    assert!(sandbox.read("log").contains("[key hidden]"));
    _ = sandbox.sh("grep -r hunter2 log runs").exits(1);
}

#[test]
fn a_programs_errors_lose_the_keys_of_its_environment() {
    let sandbox = suite(&["a"]).with_env("App_Token", KEY);
    sandbox.write("targets/t.yaml", "provider: command\ncommand: sh app.sh\nmodel: m\nfamily: gpt");
    for fault in [
        "echo $App_Token",
        "echo $App_Token >&2",
        // The key straddles the place where a cause is cut.
        r#"printf '{"error": "%0187d%s"}\n' 0 $App_Token"#,
    ] {
        sandbox.write("app.sh", format!("read -r line; {fault}"));
        assert_hidden(&sandbox);
    }
}

#[test]
fn a_servers_errors_lose_a_key_in_the_address() {
    let sandbox = suite(&["a"]);
    let _server = serve(&sandbox, "", |_| Say::raw(404, &format!("no route /v1?api-key={KEY}")));
    sandbox.edit("targets/t.yaml", "/v1", &format!("/v1?api-key={KEY}"));
    assert_hidden(&sandbox);
}

#[test]
fn a_secret_of_the_environment_is_still_found_in_a_reply() {
    let sandbox = suite(&[]).with_env("APP_SECRET", KEY);
    case(&sandbox, "a", &format!("assert:\n  - text_absent: {KEY}"));
    let _server = serve(&sandbox, "", |_| Say::text(KEY));
    assert_eq!(groups(&run(&sandbox, "", 1)), "a:failed");
}
