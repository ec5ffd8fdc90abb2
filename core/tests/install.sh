#!/usr/bin/env bash
# Uses the crate and the command outside the checkout, from packages and from a git URL.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="$root/target/test-install"

cargo package --quiet --locked --no-verify --allow-dirty --manifest-path "$root/Cargo.toml" -p spansink -p spansink-cli
cd "$scratch"
for package in "$CARGO_TARGET_DIR"/package/*.crate; do tar xzf "$package"; done
mv spansink-cli-* cli
mv spansink-[0-9]* core

# Runs the demo on the crate that `cargo add` finds with these arguments, and checks its trace.
run_agent() {
    rm -rf agent && cargo new --quiet --vcs none agent
    cp "$root/core/examples/agent.rs" agent/src/main.rs
    (cd agent && cargo add --quiet opentelemetry@0.33 opentelemetry_sdk@0.33 && cargo add --quiet spansink "$@" && cargo run --quiet)
    installed/bin/spansink check agent/traces
    installed/bin/spansink show agent/traces | grep 'execute_tool search_trains'
    rm -r installed
}

cargo install --quiet --debug --root installed --path cli --config "patch.crates-io.spansink.path='$scratch/core'"
run_agent --path "$scratch/core"

cargo install --quiet --debug --locked --root installed --git "file://$root" spansink-cli
run_agent --git "file://$root"
