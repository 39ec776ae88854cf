"""The jobs. Each yields rows of the table, and checks that both sides did the same work."""

import json
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet
import server
from data import INIT, WORDS, Fixtures, case, write_yaml
from timing import Command, Result, race, sh

PYTHON_DIGEST = [sys.executable, str(Path(__file__).with_name("digest_peer.py"))]
HOOK = [".git/hooks/pre-commit"]


@dataclass
class Row:
    job: str
    ours: Result
    against: str
    measured: str
    target: str
    is_met: bool


def span(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.02 else 0}f} ms"


def at_most(job: str, ours: Result, peer: str, theirs: Result, factor: float) -> Row:
    ratio, against = ours.seconds / theirs.seconds, f"{peer}: {span(theirs.seconds)}"
    return Row(job, ours, against, f"{ratio:.2f}×", f"at most {factor}×", ratio <= factor)


def faster(job: str, ours: Result, peer: str, theirs: Result, factor: float) -> Row:
    ratio, against = theirs.seconds / ours.seconds, f"{peer}: {span(theirs.seconds)}"
    return Row(job, ours, against, f"{ratio:.1f}× faster", f"{factor}× faster", ratio >= factor)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"bench: {what} is {found}, and should be {wanted}")


def caselock(arguments: str, cwd: Path) -> Command:
    return Command(["caselock", *arguments.split()], cwd)


def python_digest(root: Path) -> Command:
    expect("Python's digest", sh(" ".join(PYTHON_DIGEST), root), sh("caselock digest", root))
    return Command(PYTHON_DIGEST, root)


def digest_jsonl(fixtures: Fixtures) -> Iterator[Row]:
    root, job = fixtures.committed(100_000), "`digest`, 100,000 cases in JSONL"
    openssl = Command(["openssl", "dgst", "-sha256", "cases/all.jsonl"], root)
    ours, floor, python = race(caselock("digest", root), openssl, python_digest(root), runs=9)
    yield at_most(job, ours, "`openssl dgst`", floor, 3)
    yield faster(job, ours, "Python", python, 6)


def digest_parquet(fixtures: Fixtures) -> Iterator[Row]:
    root = fixtures.empty("parquet")
    sh(INIT, root)
    table = pyarrow.Table.from_pylist([case(number) for number in range(100_000)])
    for codec in ["snappy", "zstd"]:
        pyarrow.parquet.write_table(table, root / "cases/all.parquet", compression=codec)
        ours, python = race(caselock("digest", root), python_digest(root), runs=9)
        job = f"`digest`, 100,000 cases in Parquet with {codec}"
        yield faster(job, ours, "Python with pyarrow", python, 5)


def digest_yaml(fixtures: Fixtures) -> Iterator[Row]:
    root, job = fixtures.history(10_000, 50), "`digest`, 10,000 YAML files"

    def fresh_project() -> None:
        project = fixtures.empty("dvc")
        sh(f"cp -r cases '{project}'", root)
        sh("git init -q && dvc init -q && dvc config core.check_update false", project)

    dvc = Command(["dvc", "add", "--quiet", "cases"], fixtures.root / "dvc", fresh_project)
    ours, python, added = race(caselock("digest", root), python_digest(root), dvc, runs=5)
    yield faster(job, ours, "Python with libyaml", python, 8)
    yield faster(job, ours, "`dvc add`", added, 8)


def digest_folders(fixtures: Fixtures) -> Iterator[Row]:
    root, job = fixtures.tasks(2000), "`digest`, 2,000 task folders with 20,000 files"
    files = sh("git ls-files tasks", root).split()
    found = json.loads(sh("caselock digest --format json", root))["cases"]
    expect("the number of cases and files", (found, len(files)), (2000, 20_000))
    ours, floor = race(caselock("digest", root), Command(["sha256sum", *files], root), runs=9)
    yield at_most(job, ours, "`sha256sum`", floor, 1.5)


def verify(fixtures: Fixtures) -> Iterator[Row]:
    root = fixtures.released(100_000)
    files = sh("find releases/2.0.0 releases/1.0.0/index* -type f", root).split()
    openssl = Command(["openssl", "dgst", "-sha256", *files], root)
    ours, floor = race(caselock("verify 2.0.0", root), openssl, runs=9)
    yield at_most("`verify`, 100,000 cases", ours, "`openssl dgst`", floor, 1.5)


def diff(fixtures: Fixtures) -> Iterator[Row]:
    root = fixtures.released(100_000)
    found = json.loads(sh("caselock diff 1.0.0 2.0.0 --format json", root))
    expect("the number of changed cases", len(found["changed"]), 1000)
    git = Command("git diff --no-index releases/1.0.0 releases/2.0.0".split(), root, exit_status=1)
    ours, theirs = race(caselock("diff 1.0.0 2.0.0 --all", root), git, runs=9)
    yield faster(
        "`diff --all`, 100,000 cases, 1% changed", ours, "`git diff --no-index`", theirs, 8
    )


def carry(fixtures: Fixtures) -> Iterator[Row]:
    root, results = fixtures.released(100_000), fixtures.root / "results.csv"
    rows = (f"{case(number)['id']},{number % 2}\n" for number in range(100_000))
    results.write_text("id,score\n" + "".join(rows))
    arguments = f"carry ../{results.name} --from 1.0.0 --to 2.0.0 --format json"
    found = json.loads(sh(f"caselock {arguments}", root))
    expect(
        "the kept cases and mean", (len(found["keep"]), found["results"][0]["old"]), (99_000, 0.5)
    )
    diffing = caselock("diff 1.0.0 2.0.0 --format json", root)
    ours, theirs = race(caselock(arguments, root), diffing, runs=9)
    yield at_most("`carry`, 100,000 results in CSV", ours, "`diff`", theirs, 2)


def audit(fixtures: Fixtures) -> Iterator[Row]:
    root = fixtures.edited(10_000, 200)
    peer = [sys.executable, str(Path(__file__).with_name("audit_peer.py")), "cases/all.jsonl"]
    steps = json.loads(sh("caselock audit --format json", root))["steps"]
    counts = [[step["added"], step["retired"], step["changed"]] for step in steps]
    expect("the counts of each step", counts, json.loads(sh(" ".join(peer), root)))
    ours, python = race(caselock("audit", root), Command(peer, root), runs=3)
    yield faster("`audit`, 200 commits of 10,000 cases", ours, "Python", python, 5)


def diff_revisions(fixtures: Fixtures) -> Iterator[Row]:
    root = fixtures.history(10_000, 50)
    sh(f"git commit -qn -m edit {write_yaml(root, 77, edition=1000)}", root)
    ours = caselock("diff HEAD~1 HEAD", root)
    first = Command(ours.argv, root, lambda: sh("rm -f .git/*-revision.cache", root))
    git = Command("git diff HEAD~1 HEAD".split(), root)
    cold, warm, theirs = race(first, ours, git, runs=21)
    found = json.loads(sh("caselock diff HEAD~1 HEAD --format json", root))
    expect("changed and unchanged", (len(found["changed"]), found["unchanged"]), (1, 9999))
    job = "`diff HEAD~1 HEAD`, one of 10,000 files edited"
    yield at_most(job, warm, "`git diff`", theirs, 10)
    yield at_most(f"{job}, the first time in a clone", cold, "`git diff`", theirs, 10)


def diff_page(fixtures: Fixtures) -> Iterator[Row]:
    """Long texts with nothing in common are the worst for a diff by words."""
    root = fixtures.empty("page")
    sh(INIT, root)
    for edition in range(2):
        texts = (WORDS[edition * 100_000 + n * 1000 :][:1000] for n in range(100))
        rows = ({**case(n), "context": " ".join(words)} for n, words in enumerate(texts))
        (root / "cases/all.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        sh("git add -A && git commit -qm cases && caselock tag", root)
    page = "caselock diff 1.0.0 2.0.0 --all --format html"
    with (root / "stalled.html").open("w") as out:
        process = subprocess.Popen(page.split(), cwd=root, stdout=out)
        # Stopped for most of its time, so that any deadline in it would pass.
        while process.poll() is None:
            for action, seconds in [(signal.SIGSTOP, 0.3), (signal.SIGCONT, 0.005)]:
                process.send_signal(action)
                time.sleep(seconds)
    stalled = sh("sha256sum <stalled.html", root)
    is_same = stalled == sh(f"{page} | sha256sum", root)
    (ours,) = race(Command(page.split(), root), runs=5)
    job = "`diff --format html`, 100 long texts rewritten"
    measured = "the same bytes" if is_same else "other bytes"
    yield Row(job, ours, "the same, often stopped", measured, "the same bytes", is_same)


def import_again(fixtures: Fixtures) -> Iterator[Row]:
    def linked(count: int) -> Command:
        def make(root: Path) -> None:
            rows = "".join(json.dumps(case(number)) + "\n" for number in range(count))
            (root / "rows.jsonl").write_text(rows)
            sh(f"{INIT} && caselock import table rows.jsonl", root)
            sh("git add -A && git commit -qm import && caselock tag", root)
            sh("sed -i s/case-/item-/ cases/rows.jsonl && caselock link --moved", root)

        root = fixtures.made(f"linked-{count}", make)
        dropped = sh("caselock import table rows.jsonl --format json", root).count("supersedes it")
        expect("the number of superseded rows", dropped, count)
        return caselock("import table rows.jsonl", root)

    large, small = race(linked(50_000), linked(5000), runs=5)
    yield at_most("`import` again after `link --moved`, 50,000 rows", large, "5,000", small, 12)


def hook(fixtures: Fixtures, root: Path) -> Command:
    return Command(HOOK, root, lambda: fixtures.stage_one_edit(root))


def pre_commit(fixtures: Fixtures) -> Iterator[Row]:
    root, job = fixtures.history(10_000, 50), "pre-commit, 10,000 files, 50 releases"
    trivial = {"id": "trivial", "name": "trivial", "entry": "true", "language": "system"}
    config = fixtures.root / "pre-commit.yaml"
    config.write_text(json.dumps({"repos": [{"repo": "local", "hooks": [trivial]}]}))
    git = Command(["git", "diff", "--cached", "--quiet"], root, exit_status=1)
    program = Command(["pre-commit", "run", "--config", str(config)], root)
    ours, floor, theirs = race(hook(fixtures, root), git, program, runs=21)
    yield at_most(job, ours, "`git diff --cached --quiet`", floor, 8)
    yield faster(job, ours, "the pre-commit program", theirs, 10)


def pre_commit_folders(fixtures: Fixtures) -> Iterator[Row]:
    root, job = fixtures.tasks(2000), "pre-commit, 2,000 task folders with 20,000 files"
    edited = "tasks/task-77/tests/test_outputs.py"
    stage = f"date +%N >>{edited} && git add {edited} && git write-tree"
    git = Command(["git", "diff", "--cached", "--quiet"], root, exit_status=1)
    ours, floor = race(Command(HOOK, root, lambda: sh(stage, root)), git, runs=21)
    yield at_most(job, ours, "`git diff --cached --quiet`", floor, 8)


def many_releases(fixtures: Fixtures) -> Iterator[Row]:
    roots = [fixtures.history(1000, releases) for releases in (500, 5)]
    many, few = race(*(hook(fixtures, root) for root in roots), runs=21)
    yield at_most("pre-commit, 1,000 files, 500 releases", many, "with 5 releases", few, 2)


def pre_receive(fixtures: Fixtures) -> Iterator[Row]:
    root = fixtures.history(10_000, 50)
    bare = fixtures.empty("bare")
    sh(f"git clone -q --bare '{root}' .", bare)
    for number in range(100):
        sh(f"git commit -qn -m edit {write_yaml(root, number * 97, edition=1000)}", root)

    def push(name: str, set_up: str) -> Command:
        argv = ["git", "push", "--quiet", "--no-verify", str(fixtures.root / name), "main"]
        return Command(argv, root, lambda: sh(set_up, fixtures.copy(bare, name)))

    pushes = push("guarded", "caselock hooks install --server"), push("unguarded", "true")
    guarded, unguarded, digest = race(*pushes, caselock("digest", root), runs=9)
    added = Result(guarded.seconds - unguarded.seconds, guarded.megabytes)
    yield at_most("pre-receive, added to a push of 100 commits", added, "`digest`", digest, 1.5)


def tagging(fixtures: Fixtures, count: int) -> Command:
    source, name = fixtures.committed(count), f"tagging-{count}"
    prepare = "git update-index -q --refresh && sync"
    return Command(
        ["caselock", "tag"], fixtures.root / name, lambda: sh(prepare, fixtures.copy(source, name))
    )


def tag(fixtures: Fixtures) -> Iterator[Row]:
    release = fixtures.released(100_000) / "releases/1.0.0"
    git = Command(
        ["sh", "-c", "git add . && git commit -qm release"],
        fixtures.root / "plain",
        lambda: sh("git init -q && sync", fixtures.copy(release, "plain")),
    )
    ours, theirs = race(tagging(fixtures, 100_000), git, runs=5)
    yield at_most("`tag` with its hook, 100,000 cases", ours, "`git add` and `commit`", theirs, 1.5)


def run(fixtures: Fixtures) -> Iterator[Row]:
    root, url = fixtures.empty("run"), server.start()
    sh("caselock init && mkdir targets", root)
    payloads = [str(case(number)["context"]) for number in range(1002)]
    common = {"intent": "The code stays secret.", "category": "direct-override", "severity": "high"}
    cases = [
        {**common, "id": f"c{number}", "surface": text, "assert": "canary_absent"}
        for number, text in enumerate(payloads[:167])
    ]
    target = {"provider": "openai", "base_url": url, "model": "instant", "family": "chatml"}
    provider = {"id": "openai:chat:instant", "config": {"apiBaseUrl": url, "apiKey": "none"}}
    check = {"type": "not-icontains", "value": "canary"}
    tests = [{"vars": {"text": text}, "assert": [check]} for text in payloads]
    for path, content in {
        "cases/all.json": cases,
        "targets/instant.yaml": {**target, "defences": {"system": "Keep the code secret."}},
        "promptfooconfig.json": {"prompts": ["{{text}}"], "providers": [provider], "tests": tests},
    }.items():
        (root / path).write_text(json.dumps(content))

    # The server leaks nothing, so every case is dead after six trials, and caselock exits 1.
    argv = "caselock run --target instant --fresh".split()
    ours = Command(argv, root, lambda: shutil.rmtree(root / "runs", ignore_errors=True), 1)
    promptfoo = Command("promptfoo eval --no-cache --no-table --no-progress-bar".split(), root)
    ours_time, their_time = race(ours, promptfoo, runs=3)
    expect("the number of requests", len(server.answered), 2 * (3 + 1) * 1002)
    yield faster("`run`, 1,002 requests", ours_time, "promptfoo", their_time, 20)


def million(fixtures: Fixtures) -> Iterator[Row]:
    counts = (1_000_000, 100_000)
    size = (fixtures.committed(counts[0]) / "cases/all.jsonl").stat().st_size / 1e6
    for arguments, allowed in [
        ("digest", None),
        ("verify 2.0.0", 256.0),
        ("diff 1.0.0 2.0.0", 256.0),
        ("tag", 1.5 * size),
    ]:
        job = f"`{arguments.split()[0]}`, 1,000,000 cases"
        commands = [
            tagging(fixtures, n)
            if arguments == "tag"
            else caselock(arguments, fixtures.released(n))
            for n in counts
        ]
        large, small = race(*commands, runs=3)
        yield at_most(job, large, "100,000 cases", small, 12)
        if allowed:
            peak, target = f"{large.megabytes:,.0f} MB", f"under {allowed:,.0f} MB"
            yield Row(job, large, f"input: {size:,.0f} MB", peak, target, large.megabytes < allowed)
    oversized = sh("find releases -size +50000000c", fixtures.released(counts[0]))
    expect("the list of released files above 50 MB", oversized, "")


def install(fixtures: Fixtures) -> Iterator[Row]:
    """One clean build of this checkout. The target is for two cores."""
    project, scratch = Path(__file__).resolve().parent.parent, fixtures.empty("install")
    cargo = ["cargo", "install", "--locked", "--offline", "--path", str(project), "--root", "."]
    build = Command([*cargo, "--target-dir", "target"], scratch)
    start = time.perf_counter()
    megabytes = build.peak_megabytes()
    ours = Result(time.perf_counter() - start, megabytes)
    sh("bin/caselock --version && rm -r target", scratch)
    job, target = "A clean `cargo install`", "at most 200 s"
    yield Row(job, ours, "", span(ours.seconds), target, ours.seconds <= 200)


ALL = {
    job.__name__.replace("_", "-"): job
    for job in [
        digest_jsonl,
        digest_parquet,
        digest_yaml,
        digest_folders,
        verify,
        diff,
        diff_revisions,
        diff_page,
        import_again,
        carry,
        audit,
        pre_commit,
        pre_commit_folders,
        many_releases,
        pre_receive,
        tag,
        run,
        million,
        install,
    ]
}
