#!/usr/bin/env bash
# Packs an adapter as a Python wheel, which installs it as a command. It installs PyPA's `wheel` in the user's cache.
#
#   package-wheel.sh ADAPTER FOLDER [NOTICES]
#
# NOTICES is a file with the licences of what the adapter is linked with.
set -euo pipefail
export LC_ALL=C

die() { echo "package-wheel: $*" >&2; exit 1; }

[[ $# == [23] ]] || die "usage: $0 ADAPTER FOLDER [NOTICES]"
adapter=$1 folder=$2 root=$(realpath "$(dirname "$0")/..")
python=${GPUSAN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpusan-dap/tools}/wheel/bin/python

elf=$(readelf --wide --file-header --program-headers "$adapter")
case $elf in
    *Machine:*X86-64*) arch=x86_64 ;;
    *Machine:*AArch64*) arch=aarch64 ;;
    *) die "$adapter is neither for x86-64 nor for AArch64" ;;
esac
# Only a static binary can promise to run on any Linux.
if [[ $elf == *INTERP* ]]; then
    platforms=(linux)
else
    platforms=(manylinux_2_17 manylinux2014 musllinux_1_1)
fi

field() { sed -n "s/^$1 = \"\(.*\)\"$/\1/p" "$root/$2"; }
version=$(field version Cargo.toml)
[[ $version =~ ^[0-9.]+$ ]] || die "Python has no version like $version"

"$root/scripts/tools.sh" wheel
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stem=$scratch/stage/gpusan_dap-$version
install -D "$adapter" "$stem.data/scripts/gpusan-dap"
install -D --mode 644 --target-directory "$stem.dist-info/licenses" "$root"/LICENSE-* ${3:+"$3"}
{
    echo "Metadata-Version: 2.4"
    echo "Name: gpusan-dap"
    echo "Version: $version"
    echo "Summary: $(field description adapter/Cargo.toml)"
    echo "License-Expression: $(field license Cargo.toml)"
    (cd "$stem.dist-info/licenses" && printf 'License-File: %s\n' *)
    printf 'Description-Content-Type: text/markdown\n\n'
    cat "$root/README.md"
} >"$stem.dist-info/METADATA"
{
    printf 'Wheel-Version: 1.0\nGenerator: package-wheel.sh\nRoot-Is-Purelib: false\n'
    printf "Tag: py3-none-%s_$arch\n" "${platforms[@]}"
} >"$stem.dist-info/WHEEL"
"$python" -m wheel pack --dest-dir "$scratch" "$scratch/stage" >/dev/null

if [[ $arch == "$(uname -m)" ]]; then
    "$python" -m pip install --quiet --no-index --disable-pip-version-check --root-user-action ignore \
        --target "$scratch/trial" "$scratch"/*.whl
    [[ $("$scratch/trial/bin/gpusan-dap" --version) == "gpusan-dap $version" ]] || die "the wheel's command does not run"
fi
install -D --mode 644 --target-directory "$folder" "$scratch"/*.whl
