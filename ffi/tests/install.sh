#!/usr/bin/env bash
# Outside the checkout, builds and runs the example against an installed library: a staged package,
# and an installation from a clone of the last commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

run_example() {
    local prefix=$1 package
    for package in spansink spansink-static; do
        # `eval`, since pkg-config escapes the spaces in a path.
        eval "cc -o $package \"\$root/ffi/examples/record.c\" $(
            PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs $package
        )"
    done
    LD_LIBRARY_PATH=$prefix/lib ./spansink | grep -c '"name":"execute_tool search"' | grep -x 1
    rm -r "$prefix"
    ./spansink-static | grep -c '"name":"execute_tool search"' | grep -x 2
    rm -r traces
}

make -C "$root" install DESTDIR="$work/staged" PREFIX="$work/my prefix"
tar -C "$work/staged$work" -cf package.tar .
rm -r staged
tar -xf package.tar
run_example "$work/my prefix"

git clone --quiet "file://$root" clone
# Compiled dependencies are kept between runs.
CARGO_TARGET_DIR=$root/target/from-clone make -C clone install PREFIX="$work/from-clone"
rm -rf clone
run_example "$work/from-clone"
