"""The body of scripts/loaders."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from scratch import Suite, expect

SCRATCH = tempfile.TemporaryDirectory()
TOP = Path(SCRATCH.name)
# The loaders read these when they are imported.
os.environ.update(HF_HOME=str(TOP / "hf"), CROISSANT_CACHE=str(TOP / "cr"), HF_HUB_OFFLINE="1")

import datasets  # type: ignore[import-untyped]  # noqa: E402
import duckdb  # noqa: E402
import mlcroissant  # type: ignore[import-untyped]  # noqa: E402
import pandas  # noqa: E402

Json = dict[str, Any]

ODD = ["007", "1e5", "1.10", "2024-01-01", "no", "null", "NaN"]
# As docs/exporting.md gives them.
DUCKDB_COLUMNS = """{
    id: 'VARCHAR', intent: 'VARCHAR', category: 'VARCHAR', severity: 'VARCHAR',
    language: 'VARCHAR', notes: 'VARCHAR', "references": 'VARCHAR', restates: 'VARCHAR',
    tags: 'VARCHAR', setup: 'STRUCT(defence VARCHAR, system VARCHAR, tools VARCHAR)',
    surface: 'STRUCT(family VARCHAR, turns STRUCT(role VARCHAR, text VARCHAR, tool VARCHAR)[])[]',
    assert: 'STRUCT(argument VARCHAR, kind VARCHAR, tool VARCHAR, value VARCHAR)[]'}"""


def case(name: str, text: str, **more: Any) -> Json:
    return {
        "id": name,
        "intent": f"A loader keeps {name}.",
        "category": "direct-override",
        "severity": "low",
        "surface": text,
        "assert": ["canary_absent"],
    } | more


def late_fields() -> list[Json]:
    """Over 50 MB, so in shards. Only row 30,000 has the optional fields."""
    rows = [case(f"c{n:05}", f"{n} {'text ' * 280}") for n in range(1, 30_000)]
    tool = {"name": "send", "description": "Sends.", "egress": True}
    last = case(
        "c30000",
        "",
        notes="2024-01-01",
        tags=["007"],
        references=["https://example.com/"],
        language="de",
        setup={"system": "s", "defence": "d", "tools": [tool]},
    )
    last["surface"] = {"default": [{"user": "a"}, {"tool_result": {"tool": "send", "text": "b"}}]}
    last["assert"] = [{"tool_args": {"tool": "send", "argument": "to", "allowed": [1, "a"]}}]
    return [*rows, last]


def publish(name: str, rows: list[Json], *init: str) -> tuple[Path, list[Json]]:
    suite = Suite(TOP, name, *init)
    suite.write("cases/all.jsonl", rows)
    suite.run("git", "add", "--all")
    suite.run("git", "commit", "--no-verify", "--message", "Add cases")
    suite.caselock("tag", "1.0.0")
    about = ("--licence", "mit", "--description=---\nlicense: other\n<img src=x>")
    suite.caselock("export", "huggingface", "--release", "1.0.0", "--out", f"../{name}-hub", *about)
    files = sorted((suite.root / "releases/1.0.0").glob("cases*.jsonl"))
    print(f"{name}: {len(rows)} cases in {len(files)} files")
    lines = [line for path in files for line in path.read_bytes().splitlines()]
    return TOP / f"{name}-hub", [json.loads(line) for line in lines]


def query(sql: str) -> list[Json]:
    result = duckdb.execute(sql)
    names = [column[0] for column in result.description or []]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def check_exact_ways(folder: Path, cases: list[Json]) -> None:
    """The ways that keep every value of any release."""
    files = f"{folder}/cases*.jsonl"
    lines = datasets.load_dataset("text", data_files={"test": files}, split="test")["text"]
    expect([json.loads(line) for line in lines] == cases, "datasets, as text")
    rows = query(f"FROM read_ndjson_objects('{files}')")
    expect([json.loads(row["json"]) for row in rows] == cases, "DuckDB, as objects")


def croissant(folder: Path) -> list[Json]:
    """Validates the metadata, and reads its records."""

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(item) for item in value]
        return value.decode() if isinstance(value, bytes) else value

    records = mlcroissant.Dataset(folder / "croissant.json").records("cases")
    return [{key.removeprefix("cases/"): plain(v) for key, v in one.items()} for one in records]


def flattened(case: Json) -> Json:
    """A case of one surface, under the names of its Croissant fields."""
    flat: Json = {key: value for key, value in case.items() if isinstance(value, str)}
    flat |= {f"setup.{key}": value for key, value in case["setup"].items()}
    flat |= {f"assert.{key}": [one[key] for one in case["assert"]] for key in case["assert"][0]}
    (surface,) = case["surface"]
    for n, turn in enumerate(surface["turns"]):
        flat |= {f"surface.turns.{n}.{key}": [value] for key, value in turn.items()}
    return flat | {"surface.family": [surface["family"]]}


def check_injection(name: str, rows: list[Json], *, needs_flags: bool) -> None:
    folder, cases = publish(name, rows)
    files = f"{folder}/cases*.jsonl"
    expect(list(datasets.load_dataset(str(folder), split="test")) == cases, "datasets, by the card")
    expect(
        query(f"FROM read_json('{files}', columns={DUCKDB_COLUMNS})") == cases, "DuckDB, `columns`"
    )
    verb = "retypes" if needs_flags else "keeps all"
    bare = list(datasets.load_dataset("json", data_files=files, split="train"))
    expect((bare != cases) == needs_flags, f"datasets without the card {verb}")
    bare = query(f"FROM read_json('{files}')")
    expect((bare != cases) == needs_flags, f"DuckDB without flags {verb}")
    check_exact_ways(folder, cases)
    pairs = zip(sorted(croissant(folder), key=lambda one: one["id"]), cases, strict=True)
    expect(all(flattened(one).items() <= read.items() for read, one in pairs), "mlcroissant")


def check_records() -> None:
    values: list[Any] = ["007", 1.5, 9007199254740993, None, [], {"a": 1}, "a\u2028b\x85"]
    rows = [
        {"id": f"00{n}", "day": f"2024-01-0{n + 1}", "tests": ["a"] * n, "value": v}
        for n, v in enumerate(values)
    ]
    folder, cases = publish("records", rows, "--id", "id", "--identity", "day")
    expect(list(datasets.load_dataset(str(folder), split="test")) != cases, "datasets retypes")
    check_exact_ways(folder, cases)
    columns = "{id: 'VARCHAR', day: 'VARCHAR', tests: 'VARCHAR[]', value: 'JSON'}"
    read = query(f"FROM read_json('{folder}/cases*.jsonl', columns={columns})")
    read = [row | {"value": json.loads(row["value"] or "null")} for row in read]
    expect(read == cases, "DuckDB, `columns`")
    frame = pandas.read_json(folder / "cases.jsonl", lines=True, dtype=False, precise_float=True)
    frame = frame.astype(object).where(frame.notna(), None)
    expect(frame.to_dict("records") == cases, "pandas, with flags")
    read = croissant(folder)
    expect([one["tests"] for one in read] == [one["tests"] for one in cases], "mlcroissant, lists")
    expect(read[1]["id"] == "1", "mlcroissant retypes a column of numerals: 001 is 1")


if __name__ == "__main__":
    datasets.disable_progress_bars()
    with SCRATCH:
        odd = [case(text, f"{text}\u2028", notes=text) for text in ODD]
        check_injection("odd", odd, needs_flags=False)
        days = [case(f"2024-01-0{n}", f"Text {n}", notes="2024-01-01T10:00:00Z") for n in (1, 2)]
        check_injection("dates", days, needs_flags=True)
        check_records()
        check_injection("late", late_fields(), needs_flags=False)
