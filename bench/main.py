"""Runs the jobs and prints the table as Markdown. `scripts/bench` sets up for this."""

import argparse
from pathlib import Path

import jobs
from data import Fixtures

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="where the data is made and kept")
parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(jobs.ALL)}; by default all")
arguments = parser.parse_args()
if unknown := set(arguments.jobs) - set(jobs.ALL):
    parser.error(f"there is no job {', '.join(unknown)}")

print("| Job | caselock | Peak memory | Against | Measured | Target | Met |")
print("|---|--:|--:|---|--:|---|---|")
for name in arguments.jobs or jobs.ALL:
    for row in jobs.ALL[name](Fixtures(arguments.folder)):
        time, memory = jobs.span(row.ours.seconds), f"{row.ours.megabytes:,.0f} MB"
        cells = [row.job, time, memory, row.against, row.measured, row.target]
        print("|", " | ".join(cells), "| yes |" if row.is_met else "| **no** |", flush=True)
