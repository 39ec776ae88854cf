"""Timing whole processes side by side."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


def sh(script: str, cwd: Path) -> str:
    """Runs a step that is not timed, and returns what it printed."""
    done = subprocess.run(["sh", "-ec", script], cwd=cwd, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"bench: `{script}` failed in {cwd}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


@dataclass
class Command:
    argv: Sequence[str]
    cwd: Path
    #: Runs before each timed run, outside the clock.
    prepare: Callable[[], object] = lambda: None
    exit_status: int = 0

    def run(self, wrapper: Sequence[str] = ()) -> float:
        self.prepare()
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            status = subprocess.call(
                [*wrapper, *self.argv],
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            seconds = time.perf_counter() - start
            if status != self.exit_status:
                errors.seek(0)
                sys.exit(f"bench: {self.argv} exited {status}:\n{errors.read().decode()}")
        return seconds

    def peak_megabytes(self) -> float:
        """The largest resident set of the process or any child, by GNU time."""
        with tempfile.NamedTemporaryFile("r") as report:
            self.run(["time", "--quiet", "--format=%M", f"--output={report.name}"])
            return int(report.read()) * 1024 / 1e6


@dataclass
class Result:
    seconds: float
    megabytes: float


def race(*commands: Command, runs: int) -> list[Result]:
    """The median wall time of each command. They take turns, so that noise hits all alike.

    One run before those warms the caches, and gives the peak memory.
    """
    peaks = [command.peak_megabytes() for command in commands]
    rounds = [[command.run() for command in commands] for _ in range(runs)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    return [Result(*pair) for pair in zip(medians, peaks, strict=True)]
