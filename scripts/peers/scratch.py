"""Scratch suites, with a home folder of their own."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any


def expect(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


class Suite:
    def __init__(self, top: Path, name: str, *init: str) -> None:
        self.root = top / name
        self.root.mkdir()
        (top / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(top)}
        self.run("git", "init", "--initial-branch=main")
        self.caselock("init", "--name", name, *init)

    def run(self, *command: str, folder: str = ".", exits: tuple[int, ...] = (0,)) -> str:
        done = subprocess.run(
            command,
            cwd=self.root / folder,
            env=self.env,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in exits:
            raise SystemExit(f"FAILED: {' '.join(command)}\n{done.stdout}{done.stderr}")
        return done.stdout

    def caselock(self, *arguments: str, exits: tuple[int, ...] = (0,)) -> str:
        return self.run(os.environ["CASELOCK"], *arguments, exits=exits)

    def write(self, name: str, rows: list[dict[str, Any]]) -> None:
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
