#!/usr/bin/env bash
# Installs a release's tarball, wheel and extension outside the checkout, and opens a dump with each. Needs no GPU.
#
#   try-dist.sh FOLDER
set -euo pipefail

die() { echo "try-dist: $*" >&2; exit 1; }

[[ $# == 1 ]] || die "usage: $0 FOLDER"
dist=$(realpath "$1") root=$(realpath "$(dirname "$0")/..") arch=$(uname -m)
tools=${GPUSAN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpusan-dap/tools}
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
stem=$dist/gpusan-dap-$version-$arch-linux
"$root/scripts/tools.sh" wheel
"$root/scripts/tools.sh" vscode

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
cp "$root/tests/cores/optimised/gather-li.nvcore.xz" "$home/crash.nvcore.xz"
cd "$home"
export HOME=$home PATH=$tools/cuda/bin:$tools/node/bin:$PATH
unset "${!XDG_@}"

opens_dump() {
    local what=$1 adapter=$2 report status=0
    [[ $("$adapter" --version) == "gpusan-dap $version" ]] || die "the $what does not hold version $version"
    report=$("$adapter" triage --core crash.nvcore.xz) || status=$?
    [[ $status == 1 && $report == *"faults.cu:14, by warp (3,0,0)/2 lane 13"* ]] ||
        die "the $what's adapter exited with $status, and said:"$'\n'"$report"
    echo "try-dist: the $what opens a dump" >&2
}

mkdir .local
tar --extract --file "$stem.tar.gz" --strip-components 1 --directory .local
opens_dump tarball .local/bin/gpusan-dap

"$tools/wheel/bin/python" -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check --no-index --find-links "$dist" "gpusan-dap==$version"
opens_dump wheel venv/bin/gpusan-dap

"$tools/code-server/bin/code-server" --extensions-dir "$home/extensions" --install-extension "$stem.vsix" >/dev/null
opens_dump extension extensions/*.gpusan-dap-"$version"*/bin/gpusan-dap
