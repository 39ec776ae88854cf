//! What `get` asks of a server, and what a hostile remote, URL or lock cannot make it do.

use crate::get::pair;
use crate::sandbox::Sandbox;

/// Runs `caselock get`, and counts its connections and the bytes of the packs that came.
fn traffic(consumer: &Sandbox, arguments: &str) -> (usize, u64) {
    consumer.ok(&format!(
        "cd $HOME; : > trace; : > packs; cd -; GIT_TRACE=$HOME/trace GIT_TRACE_PACKFILE=$HOME/packs caselock get {arguments}"
    ));
    let connections = consumer.read("../home/trace").matches("built-in: git upload-pack").count();
    (connections, consumer.top().join("home/packs").metadata().unwrap().len())
}

#[test]
fn only_the_release_is_transferred_and_only_once() {
    let (publisher, consumer) = pair();
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = (0..200_000).map(|_| random.alphabetic()).collect();
    publisher.case("large", "Why?", &noise);
    publisher.release("");
    let (connections, bytes) = traffic(&consumer, "$URL 1.0.0");
    assert!(connections == 3 && bytes < 20_000, "{connections} connections, {bytes} bytes");
    assert!(traffic(&consumer, "$URL 1.1.0").1 > 100_000);
    publisher.commit();
    let (connections, bytes) = traffic(&consumer, "");
    assert!(connections == 3 && bytes < 20_000, "{connections} connections, {bytes} bytes");
}

#[test]
fn with_nothing_new_it_makes_one_connection_and_misses_nothing() {
    let (publisher, consumer) = pair();
    publisher.ok("git config uploadpack.allowFilter false");
    publisher.release_case("c", "");
    consumer.ok("caselock get $URL '^1'");
    for arguments in ["", "--update", "$URL '^1'"] {
        assert_eq!(traffic(&consumer, arguments), (1, 0), "get {arguments}");
    }
    consumer.ok("cp -a suites/qa kept; echo >>suites/qa/releases/1.1.0/NOTES.md");
    consumer.sh("caselock get").breaks("local-edit");
    consumer.ok("rm -r suites/qa; caselock get; diff -r kept suites/qa");

    publisher.release_case("d", "");
    consumer.sh("caselock get").exits(0).says("1.2.0");
    assert_eq!(traffic(&consumer, ""), (1, 0));
    consumer.ok("caselock get --update; test -f suites/qa/releases/1.2.0/cases.jsonl");

    // An older lock and folder do not pass for what the source had at its present commit.
    consumer.ok("mkdir old; cp -a caselock.lock suites old");
    publisher.ok("caselock yank 1.2.0 --reason wrong");
    consumer.sh("caselock get").breaks("yanked");
    consumer.ok("caselock get $URL 1.1.0; rm -r suites; cp -a old/. .");
    consumer.sh("caselock get").breaks("yanked");
}

#[test]
fn a_guarded_server_allows_filters_unless_it_was_told_otherwise() {
    let server = Sandbox::new();
    let install = "caselock hooks install --server; git config uploadpack.allowFilter";
    assert_eq!(server.ok(&format!("git init -q --bare; {install}")), "true");
    assert_eq!(server.ok(&format!("git config uploadpack.allowFilter false; {install}")), "false");
}

#[test]
fn it_works_with_servers_that_do_less() {
    let (publisher, consumer) = pair();
    for setting in [
        "--global protocol.version 0",
        "uploadpackfilter.allow false",
        "uploadpack.allowFilter false",
    ] {
        publisher.ok(&format!("git config {setting}"));
        consumer.ok("rm -rf suites; caselock get $URL 1.0.0 && caselock get --offline");
    }
    // A bare repository's HEAD often names a branch that was never pushed.
    publisher.ok("git symbolic-ref HEAD refs/heads/master");
    consumer.at("../unborn").ok("caselock get $URL 1.0.0");
    publisher.ok("git branch -m main master");
    consumer.at("../renamed").get_refused("$URL 1.0.0", "usage").says("--branch");
    consumer.at("../renamed").ok("caselock get $URL 1.0.0 --branch master && caselock get");
}

#[test]
fn a_sha256_repository_is_fetched() {
    let publisher = Sandbox::new();
    publisher.ok("git init -q --object-format=sha256 && git config uploadpack.allowFilter true");
    publisher.ok("caselock init --name qa --id id --no-identity");
    publisher.release_case("a", "");
    publisher.at("../consumer").ok("caselock get ../suite latest && caselock get");
}

#[test]
fn a_tampered_release_is_refused_even_when_a_good_copy_is_here() {
    let (publisher, consumer) = pair();
    consumer.ok("caselock get $URL 1.0.0");
    for (damage, rule) in [
        ("sed s/Mars/Venus/ cases.jsonl > x; mv x cases.jsonl", "file-changed"),
        ("rm cases.jsonl; ln -s ../../caselock.yaml cases.jsonl", "file-type"),
        ("chmod +x NOTES.md", "file-type"),
        ("rm NOTES.md", "file-missing"),
        ("echo '* filter=x' > .gitattributes", "file-extra"),
        ("echo >> manifest.json", "manifest-changed"),
        ("echo x > signatures/x.sig", "signature-invalid"),
    ] {
        publisher.ok(&format!(
            "git reset -q --hard qa-v1.0.0; cd releases/1.0.0; {damage}; git add -A; git commit -qnm damage"
        ));
        consumer.get_refused("", rule);
        consumer.at("../new").get_refused("$URL latest", rule);
    }
}

#[test]
fn a_vast_or_ambiguous_tree_is_refused() {
    let (publisher, consumer) = pair();
    // `vast N` is a tree of 1000 folders with 1100 files each, whose names have N digits.
    let functions = r#"
        many() { seq -f "$1 $2%0$3g" $4 | sed 's/_/\t/' | git mktree; }
        vast() { many '040000 tree' $(many '100644 blob' $(git rev-parse HEAD:caselock.yaml)_ $1 1100)_ $1 1000; }
        with() {
            tree=$({ git ls-tree qa-v1.0.0; printf '040000 tree %s\t%s\n' $2 $1; } | git mktree)
            git update-ref HEAD $(git commit-tree -m odd $tree)
        }"#;
    for (change, rule, cause) in [
        ("with other $(vast 250)", "limit", "more than 500 MB to list"),
        (
            "with other $(printf '040000 tree %s\\treleases' $(vast 4) | git mktree)",
            "limit",
            "more than 1000000 files",
        ),
        ("with releases $(git rev-parse qa-v1.0.0:cases)", "file-extra", "stands twice"),
    ] {
        publisher.ok(&format!("git config core.hooksPath none; {functions}; {change}"));
        consumer.get_refused("$URL 1.0.0", rule).says(cause);
    }
}

#[test]
fn no_filter_hook_or_inherited_variable_acts() {
    let (publisher, consumer) = pair();
    publisher.ok("echo '* filter=mark' > .gitattributes; git add -A; git commit -qm filter");
    consumer.write("../home/hooks/reference-transaction", "#!/bin/sh\ntouch $HOME/acted\n");
    let other = consumer.at("../other");
    let state = || other.ok("git init -q; find . -type f -exec cksum {} + | sort");
    let before = state();
    consumer.ok("chmod +x $HOME/hooks/*; git config --global core.hooksPath $HOME/hooks
        git config --global filter.mark.smudge 'touch $HOME/acted; cat'
        git config --global safe.bareRepository explicit
        other=$(cd ../other; pwd)
        export GIT_DIR=$other/.git GIT_WORK_TREE=$other GIT_INDEX_FILE=$other/index GIT_NAMESPACE=x
        export GIT_OBJECT_DIRECTORY=$other/.git/objects GIT_COMMON_DIR=$other/.git GIT_NO_LAZY_FETCH=1
        caselock get $URL 1.0.0; caselock get");
    assert!(!consumer.exists("../home/acted"));
    assert_eq!(state(), before);
}

#[test]
fn a_url_or_a_lock_runs_nothing_and_writes_nowhere_else() {
    let (_publisher, consumer) = pair();
    consumer.ok("caselock get $URL 1.0.0");
    let (lock, url) = (consumer.read("caselock.lock"), consumer.locked("url"));
    let with = |from: &str, to: &str| consumer.write("caselock.lock", lock.replace(from, to));
    for bad in ["--upload-pack=touch acted", "ext::touch acted", "helper://x", "file://-x/y"] {
        consumer.get_refused(&format!("-- '{bad}' 1.0.0"), "url");
        with(&url, bad);
        consumer.get_refused("", "lock-invalid").says("caselock.lock:7");
    }
    for bad in ["../outside", "/outside", ".git/hooks", "."] {
        with("suites/qa", bad);
        consumer.get_refused("", "lock-invalid");
    }
    consumer.ok("mkdir ../outside; ln -s ../outside link");
    with("suites/qa", "link/qa");
    consumer.get_refused("", "usage").says("through a link");
    with("\"main\"", "\"--upload-pack=touch acted\"");
    consumer.get_refused("", "git");
    with(&consumer.locked("digest"), &"0".repeat(64));
    consumer.get_refused("", "replaced");
    with("\"format\": 1", "\"format\": 2, \"new\": true");
    consumer.get_refused("", "format-newer").says("upgrade caselock");
}

#[test]
fn credentials_reach_neither_the_lock_nor_the_output() {
    let (publisher, consumer) = pair();
    let url = format!("file://s3cret-name:s3cret%21@{}", publisher.dir.display());
    for arguments in
        [format!("{url} 1.0.0 --format json"), format!("{url} 9.0.0"), format!("{url}/gone 1.0.0")]
    {
        let output = consumer.sh(&format!("caselock get {arguments}; cat caselock.lock"));
        assert!(!format!("{output}").contains("s3cret"), "{output}");
    }
    assert_eq!(consumer.locked("url"), format!("file://{}", publisher.dir.display()));
}

#[test]
fn urls_show_without_credentials() {
    let shown = |text| caselock::internal::fetch::Url::parse(text).ok().map(|url| url.to_string());
    for (text, expected) in [
        ("https://token@host/a.git", Some("https://host/a.git")),
        ("https://me:p@ss@host:8443/a", Some("https://host:8443/a")),
        ("ssh://git:pass@host/a", Some("ssh://git@host/a")),
        ("git@host:team/a.git", Some("git@host:team/a.git")),
        ("https://me:pa/ss@host/a", None),
        ("https://host/a?token=x", None),
        ("me:pass@host:a", None),
        ("ssh://%2Dx/a", None),
        ("git@-x:a", None),
    ] {
        assert_eq!(shown(text).as_deref(), expected, "{text}");
    }
}

#[test]
fn a_lock_may_not_put_one_suite_inside_another() {
    let (_publisher, consumer) = pair();
    consumer.ok("caselock get $URL 1.0.0");
    // As plain text, `qa-2` sorts between the other two.
    let more = r#".suites += [.suites[0] | .path = ("suites/qa-2", "Suites/QA/inner")]"#;
    consumer.write("caselock.lock", consumer.ok(&format!("jq '{more}' caselock.lock")));
    consumer.get_refused("", "lock-invalid").says("share the folder Suites/QA/inner");
}

#[test]
fn an_unsigned_branch_setting_leads_nowhere() {
    let (publisher, consumer) = pair();
    publisher.release_case("c", "");
    consumer.ok("caselock get $URL latest");
    let point_to = |branch: &str| {
        format!(
            "sed -i.bak '/^branch:/d' caselock.yaml; rm *.bak; echo 'branch: {branch}' >>caselock.yaml; git commit -qnam branch"
        )
    };
    publisher.ok(&format!("git switch -qc stale; {}; git switch -q main", point_to("stale")));
    publisher.ok("caselock yank 1.1.0 --reason wrong");
    let checkpoint = publisher.newest_checkpoint();
    let orphan = publisher.at("../orphan");
    orphan.ok("caselock init --name qa --id id --no-identity");
    orphan.release_case("other", "");
    orphan.ok(&format!("{}; git push -q --no-verify ../suite main:orphan", point_to("orphan")));

    for branch in ["stale", "orphan"] {
        publisher.ok(&point_to(branch));
        consumer.get_refused("", "yanked");
        let new = consumer.at(&format!("../new-{branch}"));
        new.get_refused("$URL latest", "usage").says("not signed");
        new.ok("caselock get $URL latest --branch main");
        new.sh("caselock get --update").exits(0).says("is taken from the branch `main`");
        let locked = ["branch", "version", "checkpoint"].map(|key| new.locked(key));
        assert_eq!(locked, ["main", "1.0.0", &checkpoint]);
    }
}

#[test]
fn an_interrupted_get_leaves_no_clone() {
    let (_publisher, consumer) = pair();
    // The server sends the signal when it is asked for the second time, so that a clone is there.
    consumer.write(
        "../home/pack",
        "#!/bin/sh\n[ -e ~/asked ] || { touch ~/asked; exec \"$@\"; }\n\
         kill -$SIGNAL $(cat ~/pid)\nwhile kill -0 $(cat ~/pid); do sleep 0.05; done 2>/dev/null\n",
    );
    consumer.ok("git init -q; mkdir ~/tmp; chmod +x ~/pack; git config --global uploadpack.packObjectsHook ~/pack");
    let interrupt = |signal: &str| {
        let get = "sh -c 'echo $$ >~/pid; exec caselock get $URL 1.0.0'";
        consumer.ok(&format!(
            "rm -f ~/asked; SIGNAL={signal} TMPDIR=~/tmp {get} || echo $?; ls -A ~/tmp; ls -A"
        ))
    };
    assert_eq!(interrupt("INT"), "130\n.git");
    assert_eq!(interrupt("TERM"), "143\n.git");
    assert_eq!(interrupt("KILL"), "137\n.caselock-get\n.git");
    assert_eq!(consumer.ok("git status --short"), "");
    consumer.ok("git config --global --unset uploadpack.packObjectsHook; caselock get $URL 1.0.0");
    assert!(!consumer.exists(".caselock-get"));
}
