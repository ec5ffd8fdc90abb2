#!/usr/bin/env bash
# Follows docs/go.md in new modules outside the checkout, and runs the example there: with the
# module from an archive (also vendored), and from a git URL. Both hold the last commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make -C "$root" install PREFIX="$work/prefix"
export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig

new_module() {
    mkdir "$work/$1"
    cd "$work/$1"
    cp "$root/go/examples/agent/main.go" .
    go mod init "$1"
}

run_example() {
    go run . | grep 'execute_tool search map.results:3'
}

mkdir "$work/spansink"
git -C "$root" archive HEAD go | tar -C "$work/spansink" -x
new_module from-archive
go mod edit -replace local/spansink=../spansink/go
go mod tidy
run_example
go mod vendor
rm -r "$work/spansink"
run_example

# Go fetches only from paths that begin with a host, so git maps a reserved name to the local URL.
# A module cache of its own keeps that name out of the user's, which supplies the dependencies.
git clone --quiet --bare "$root" "$work/spansink.git"
export GIT_CONFIG_COUNT=1 GIT_ALLOW_PROTOCOL=https:file
export GIT_CONFIG_KEY_0=url.file://$work/spansink.insteadOf GIT_CONFIG_VALUE_0=https://host.invalid/spansink
GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
export GOPROXY GOPRIVATE=host.invalid GOMODCACHE=$work/modules GOFLAGS="-buildvcs=false -modcacherw"
new_module from-git
go mod edit -replace "local/spansink=host.invalid/spansink.git/go@$(git -C "$root" rev-parse HEAD)"
go mod tidy
run_example
