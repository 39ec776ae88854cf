//! Making keys, signing with them, and changing who may.

use super::{checkpoint, grow, keygen};
use crate::sandbox::Sandbox;

const KEY: &str = "~/.config/caselock/key";

#[test]
fn the_default_key_is_private_and_made_only_for_the_first_entry() {
    let suite = Sandbox::released();
    assert!(suite.ok(&format!("ls -l {KEY}")).starts_with("-rw-------"));
    suite.sh("caselock keys new").exits(2).says("already");
    suite.ok(&format!("rm {KEY}"));
    suite.sh("caselock yank 1.0.0 --reason x").exits(2).breaks("key");
    suite.ok(&format!("test ! -e {KEY}"));
}

#[test]
fn no_key_is_made_in_a_work_tree() {
    let suite = Sandbox::records();
    suite.case("a", "Why?", "So");
    suite.commit();
    suite.sh("XDG_CONFIG_HOME=$PWD/config caselock tag").exits(2).says("inside a git work tree");
    suite.sh("caselock keys new keys/mine").exits(2).says("inside a git work tree");
    assert_eq!(suite.ok("git status --porcelain"), "");
}

#[test]
fn our_signature_is_that_of_ssh_keygen_byte_for_byte() {
    Sandbox::released().ok(&format!("cd releases/1.0.0\nssh-keygen -q -Y sign -n caselock -f {KEY} <manifest.json | cmp - signatures/*"));
}

#[test]
fn a_key_with_a_passphrase() {
    let suite = Sandbox::released();
    suite.ok(&format!("ssh-keygen -q -p -a 1 -N sesame -f {KEY}"));
    suite.sh("CASELOCK_PASSPHRASE=no caselock yank 1.0.0 --reason x").exits(1).breaks("key");
    suite.ok("CASELOCK_PASSPHRASE=sesame caselock yank 1.0.0 --reason x; caselock verify");
}

#[test]
fn a_key_in_an_agent() {
    let suite = Sandbox::released();
    suite.ok(&format!("mv {KEY} ~/hidden"));
    let in_agent = |first: &str| {
        suite.sh(&format!("ssh-agent -a ~/agent$$ sh -ec '{first}; caselock yank 1.0.0 --reason x --key {KEY}.pub'"))
    };
    in_agent("true").exits(2).breaks("key").says("ssh-add");
    in_agent("ssh-add -q ~/hidden").exits(0).says("yank of 1.0.0");
    suite.ok("caselock verify");
}

#[test]
fn a_key_change_shows_what_it_does_and_needs_both_thresholds() {
    let suite = Sandbox::released();
    suite.ok("caselock keys new ~/bob --name bob; caselock keys add ~/bob.pub --threshold 2");
    let list = || suite.sh("caselock keys list --format json").json();
    assert_eq!(list()["threshold"], 1);
    suite.sh("caselock sign --dry-run").exits(0).says("adds").says(" bob").says("2, was 1");
    suite.ok("cd ..; caselock -C suite sign --key ../home/bob");
    assert_eq!(list()["threshold"], 2);
    suite.sh("caselock keys remove bob").exits(1).says("cannot be met");
    suite.sh("caselock keys threshold 1").exits(0).says("needs 1 more signature");
    suite.ok("caselock sign --key ~/bob");
    suite.sh("caselock keys remove bob").exits(0).says("removes");
    assert_eq!(list()["signers"].as_array().unwrap().len(), 1);
    suite.sh("caselock sign").exits(1).breaks("published");
}

#[test]
fn a_yanked_release_is_skipped_and_still_sets_the_step() {
    let suite = Sandbox::released();
    grow(&suite, "c", "1.1.0");
    suite.ok("caselock yank 1.1.0 --reason 'c is wrong'; caselock verify");
    suite.sh("caselock verify 1.1.0").exits(1).breaks("yanked").says("c is wrong");
    suite.sh("caselock verify latest").exits(0).says("qa 1.0.0");
    suite.sh("caselock yank 1.1.0 --reason again").exits(1).breaks("yanked");
    suite.ok("rm cases/c.yaml");
    assert!(grow(&suite, "d", "").contains("qa 2.0.0"));
}

#[test]
fn only_a_checkpoint_makes_a_release_authentic() {
    let suite = Sandbox::released();
    let first = checkpoint(&suite);
    let plain = suite.ok("caselock verify");
    assert!(plain.contains(&first) && !plain.contains("authentic"), "{plain}");
    suite.ok(&format!("git config caselock.checkpoint {first}"));
    grow(&suite, "c", "");
    suite.sh("caselock verify 1.0.0").exits(0).says("authentic: your checkpoint vouches");
    suite.sh("caselock verify 1.1.0").exits(0).says("authentic: newer than your checkpoint");
    suite.sh("caselock verify --checkpoint abc").exits(2).breaks("usage");
}

#[test]
fn a_checkpoint_counts_wherever_it_is_given() {
    let suite = Sandbox::released();
    let (held, other) = (suite.newest_checkpoint(), "1".repeat(64));
    for (first, second) in [(&held, &other), (&other, &held)] {
        for command in [
            format!("caselock --checkpoint {first} verify --checkpoint {second}"),
            format!("caselock keys --checkpoint {first} list --checkpoint {second}"),
            format!("CASELOCK_CHECKPOINT='{first}, {second}' caselock verify"),
            format!("CASELOCK_CHECKPOINT='{first}\n{second}' caselock verify"),
        ] {
            suite.sh(&command).breaks("checkpoint");
        }
    }
    let flag_wins = format!("CASELOCK_CHECKPOINT={other} caselock verify --checkpoint {held}");
    suite.sh(&flag_wins).exits(0).says("Intact and authentic");
    suite.sh("caselock verify --checkpoint=").exits(2).says("is not a checkpoint");

    // An empty variable is no checkpoint, so those of git's configuration hold.
    suite.sh("CASELOCK_CHECKPOINT= caselock verify").exits(0).says("Without a checkpoint");
    suite.ok(&format!("git config caselock.checkpoint {other}"));
    suite.sh("CASELOCK_CHECKPOINT=' ' caselock verify").breaks("checkpoint");
}

#[test]
fn each_suite_of_a_repository_needs_its_own_checkpoint() {
    let top = Sandbox::new();
    top.ok("git init -q");
    let [one, two] = ["one", "two"].map(|name| {
        let suite = top.at(name);
        suite.ok("caselock init --id id --identity question");
        grow(&suite, "a", "");
        suite
    });
    top.ok(&format!("git config --add caselock.checkpoint {}", checkpoint(&one)));
    two.sh("caselock verify").exits(1).breaks("checkpoint").says("none of this one");
    top.ok(&format!("git config --add caselock.checkpoint {}", checkpoint(&two)));
    for suite in [one, two] {
        grow(&suite, "b", "");
        suite.sh("caselock verify").exits(0).says("authentic");
    }
}

#[test]
fn a_fork_takes_a_new_name_with_a_reset() {
    let suite = Sandbox::released();
    keygen(&suite, "fay");
    suite.edit("caselock.yaml", "qa", "fork");
    suite.case("c", "Why?", "So");
    suite.commit();
    suite.sh("caselock tag").exits(1).breaks("suite-renamed");
    suite.ok("caselock keys reset --key ~/fay; caselock tag --key ~/fay; caselock verify");
    assert_eq!(suite.ok("git tag"), "fork-v1.1.0\nqa-v1.0.0");
}

#[test]
fn a_key_given_in_place_of_its_path_is_not_repeated() {
    let suite = Sandbox::released();
    suite.case("c", "C?", "3");
    suite.commit();
    let key = suite.ok("cat ~/.config/caselock/key");
    let body: String = key.lines().filter(|line| !line.starts_with('-')).collect();
    for text in [&key, &body] {
        for command in [
            r#"CASELOCK_KEY="$K" caselock tag"#,
            r#"CASELOCK_KEY="$K" caselock keys new"#,
            r#"caselock tag --key "$K""#,
            r#"caselock tag --key="$K" --format json"#,
            r#"caselock keys add "$K""#,
            r#"caselock keys remove "$K""#,
        ] {
            let output = suite.with_env("K", text).sh(command).exits(2);
            assert!(!output.says("path").to_string().contains(&body[80..130]), "{command}");
        }
    }
}

#[test]
fn lines_after_a_public_key_never_become_its_label() {
    let suite = Sandbox::released();
    suite.ok("caselock keys new ~/bob --name bob && caselock keys new ~/eve");
    for second in ["~/eve.pub", "~/bob"] {
        suite.ok(&format!("cat ~/bob.pub {second} > ~/both"));
        suite.sh("caselock keys add ~/both").breaks("key").says("several lines");
        suite.sh(r#"caselock keys add "$(cat ~/both)""#).breaks("key").says("several lines");
    }
    suite.ok(r#"printf '%s\r\n\r\n' "$(cat ~/bob.pub)" > ~/dos && caselock keys add ~/dos"#);
    assert_eq!(suite.sh("caselock keys list --format json").json()["signers"][1]["name"], "bob");
}
