#!/usr/bin/env bash
# Builds the source that this script came with, as DIR/bin/caselock. Usage: build.sh DIR
set -euo pipefail

# Cargo and rustup obey `.cargo/config.toml` and `rust-toolchain` in the current folder and above.
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."
for checkout in "${GITHUB_WORKSPACE:-}" "${CI_PROJECT_DIR:-}"; do
    if [[ -d $checkout && $PWD/ == "$(cd "$checkout" && pwd -P)"/* ]]; then
        echo "error: this caselock lies in the checkout, where a change could rewrite its own checker" >&2
        echo "  help: use caselock from its own repository, pinned to a commit" >&2
        exit 2
    fi
done
cargo install --locked --quiet --force --path . --root "$1"
