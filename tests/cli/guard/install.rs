//! `hooks install`, `status` and `uninstall`.

use insta::assert_snapshot;

use super::{EDIT, Team};
use crate::sandbox::Sandbox;

/// Writes a hook that logs its arguments and input, and fails once `~/fail` exists.
fn own_hook(place: &Sandbox, path: &str) {
    let name = path.rsplit('/').next().unwrap();
    place.write(
        path,
        format!("#!/bin/sh\n{{ echo \"$1\"; cat; }} >~/{name}.log\ntest ! -e ~/fail\n"),
    );
    place.ok(&format!("chmod +x {path}"));
}

#[test]
fn an_existing_hook_is_chained_with_its_input_and_put_back() {
    let team = Team::new();
    own_hook(&team, ".git/hooks/pre-commit");
    own_hook(&team, ".git/hooks/pre-push");
    own_hook(&team.server, "hooks/pre-receive");
    let original = team.read(".git/hooks/pre-push");
    team.ok("caselock hooks install; caselock hooks install");
    team.server.ok("caselock hooks install --server");

    let old = team.ok("git rev-parse HEAD");
    team.add("c");
    let new = team.ok("git push -q; test -e ~/pre-commit.log; git rev-parse HEAD");
    let main = "refs/heads/main";
    assert_eq!(team.ok("cat ~/pre-push.log"), format!("origin\n{main} {new} {main} {old}"));
    assert_eq!(team.ok("cat ~/pre-receive.log"), format!("\n{old} {new} {main}"));
    team.refuses(EDIT, "release-edited");

    team.add("d");
    team.ok("touch ~/fail");
    for command in ["commit --allow-empty -m work", "push", "push --no-verify"] {
        assert_eq!(team.sh(&format!("git {command}")).code, 1, "{command}");
    }
    team.ok("caselock hooks uninstall");
    assert_eq!(team.read(".git/hooks/pre-push"), original);
    assert_eq!(team.ok("ls .git/hooks | grep -v sample"), "pre-commit\npre-push");
}

#[test]
fn no_hook_is_written_over() {
    let suite = Sandbox::records();
    own_hook(&suite, ".git/hooks/pre-push");
    own_hook(&suite, ".git/hooks/pre-push.chained");
    suite.sh("caselock hooks install").exits(2).says("both somebody else's");
    assert!(!suite.read(".git/hooks/pre-push").contains("caselock"));
}

#[test]
fn status_tells_whether_git_would_run_each_hook() {
    let suite = Sandbox::records();
    suite.ok("caselock hooks status; cd .git/hooks; rm pre-commit; chmod -x pre-merge-commit");
    suite.write(".git/hooks/pre-push", "#!/bin/sh\n# caselock hook pre-push\n");
    assert_snapshot!(suite.sh("caselock hooks status"), @r"
    pre-commit        does not run
    pre-merge-commit  does not run
    pre-push          does not run
    --- stderr
    error[hook-inactive]: there is no pre-commit hook in $TOP/suite/.git/hooks
      help: run `caselock hooks install`
    error[hook-inactive]: git skips the pre-merge-commit hook, which is not executable
      help: run `caselock hooks install`
    error[hook-inactive]: the pre-push hook does not call caselock
      help: run `caselock hooks install`
    3 findings
    [exit 1]
    ");
    suite.ok("caselock hooks install; caselock hooks status");
    suite.sh("git config core.hooksPath /dev/null; caselock hooks status").breaks("hook-inactive");
}

#[test]
fn a_script_finds_caselock_off_the_path_or_refuses() {
    let team = Team::new();
    team.ok("mkdir ~/bin; for tool in git sh; do ln -s $(command -v $tool) ~/bin; done");
    let commit = "PATH=~/bin git commit -q --allow-empty -m work";
    team.ok(&format!("{commit}; PATH=~/bin git push -q; {commit}"));
    team.ok("git config caselock.path /gone; git -C ../server.git config caselock.path /gone");
    for command in ["commit --allow-empty -m work", "push", "push --no-verify"] {
        team.sh(&format!("PATH=~/bin git {command}")).exits(1).says("caselock is not on PATH");
    }
    team.sh("program=$(command -v caselock); PATH=~/bin $program hooks status").says("cannot find");
}

#[test]
fn a_relative_hooks_path_is_used() {
    let team = Team::new();
    team.ok("git config core.hooksPath .githooks; cd cases; caselock hooks install");
    assert!(team.exists(".githooks/pre-commit"));
    team.commit();
    team.accepts_head();
    team.refuses(EDIT, "release-edited");
}

#[test]
fn a_shared_hooks_folder_is_left_alone() {
    let suite = Sandbox::released();
    suite.ok("mkdir ~/hooks; git config --global core.hooksPath ~/hooks");
    suite.sh("caselock hooks install").exits(2).says("other repositories may share");
    suite.ok("git config --global --unset core.hooksPath; rm -r .git/hooks; ln -s ~/hooks .git");
    suite.sh("caselock hooks install").exits(2).says("other repositories may share");
    assert_eq!(suite.ok("ls ~/hooks"), "");

    // There, the command is harmless to a repository that has no suite.
    suite.ok(
        "printf '#!/bin/sh\\ncaselock hook pre-commit\\n' >~/hooks/pre-commit; chmod +x ~/hooks/*",
    );
    suite.sh(&format!("{EDIT}; git commit -qam edit")).breaks("release-edited");
    let other = suite.at("../other");
    other.ok("git init -q; git config core.hooksPath ~/hooks; echo hi >README");
    other.commit();
}

#[test]
fn a_server_is_not_set_up_for_a_branch_that_nobody_uses() {
    let team = Team::new();
    team.server.sh("caselock hooks install").exits(2).says("--server");
    team.server.ok("caselock hooks uninstall; git symbolic-ref HEAD refs/heads/master");
    team.server.sh("caselock hooks install --server").exits(2).says("--branch");
    team.server.ok("caselock hooks install --server --branch main");
    assert_snapshot!(team.server.sh("caselock hooks status"), @r"
    pre-receive       runs
    publishing branch main
    [exit 0]
    ");
}
