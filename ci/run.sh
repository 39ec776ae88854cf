#!/usr/bin/env bash
# Runs the suite in the current folder on a target, and holds that target against the latest
# release's evidence. Usage: run.sh TARGET REPORTS
#
#   CASELOCK_BINARY  the caselock to use; without it, the one on the PATH
#
# REPORTS gets run.md and junit.xml. The run file holds the system prompt, and is not kept.
# Exits 1 if either check found a broken rule, or else 2 if either could not be made.
set -euo pipefail

caselock=${CASELOCK_BINARY:-caselock}
target=${1:?name a target} reports=${2:?name a folder for the reports}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$reports"
rm -f "$reports/run.md" "$reports/junit.xml"

ran=0 pinned=0
"$caselock" run --target="$target" --out "$scratch/run.json" || ran=$?
if [[ -s $scratch/run.json ]]; then
    for pair in markdown:run.md junit:junit.xml; do
        # A report repeats the run's findings and exit status, so only an empty one has failed.
        report=$reports/${pair#*:}
        "$caselock" report "$scratch/run.json" --format "${pair%:*}" >"$report" 2>"$scratch/log" || true
        if [[ ! -s $report ]]; then
            cat "$scratch/log" >&2
            rm "$report"
            ((ran)) || ran=2
        fi
    done
fi
# After the run, so that a breach which it found stands against the evidence.
"$caselock" pin --target="$target" || pinned=$?
printf '\n%s\n' "Exit status of \`run\`: $ran. Of \`pin\`: $pinned." | tee -a "$reports/run.md"

if ((ran == 1 || pinned == 1)); then
    exit 1
elif ((ran || pinned)); then
    exit 2
fi
