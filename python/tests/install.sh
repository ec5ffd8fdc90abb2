#!/usr/bin/env bash
# Installs the package in each supported way, outside the checkout, and runs its main job.
# The git URL gives the last commit. Each environment gets the newest SDK.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}

try() {
    mkdir "$scratch/$1"
    cd "$scratch/$1"
    python3 -m venv venv
    venv/bin/pip install --quiet --disable-pip-version-check "$2"
    cp "$root/python/examples/harness.py" .
    venv/bin/python harness.py | grep "'right_tools': True"
    venv/bin/spansink check traces
    test -f venv/lib/python3*/site-packages/spansink/py.typed
    echo "python: installing from a $1 works"
}

(cd "$root/python" && "$MATURIN" build --quiet --release --out "$scratch/dist")
try wheel "$scratch"/dist/spansink-*-abi3-*.whl
try directory "$root/python"
try git-url "git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=python"
