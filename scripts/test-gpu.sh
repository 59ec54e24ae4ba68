#!/usr/bin/env bash
# Runs the live tests for each vendor whose compiler and debugger are on PATH, or for the one that is named.
#
#   test-gpu.sh [amd|nvidia]
set -euo pipefail
cd "$(dirname "$0")/.."

have() { command -v "$1" >/dev/null; }

# One at a time, because a stopped kernel holds the whole GPU.
run() {
    cargo test --workspace --no-fail-fast --test behaviour --test editors -- --ignored --test-threads 1 "$@"
}

vendors=("$@")
if [[ $# == 0 ]]; then
    if have "${GPUSAN_HIPCC:-hipcc}" && have "${GPUSAN_ROCGDB:-rocgdb}"; then vendors+=(amd); fi
    if have nvcc && have cuda-gdb; then vendors+=(nvidia); fi
fi
if [[ ${#vendors[@]} == 0 ]]; then
    echo "test-gpu: put hipcc and rocgdb on PATH, or nvcc and cuda-gdb" >&2
    exit 1
fi

status=0
for vendor in "${vendors[@]}"; do
    case $vendor in
        amd) run rocgdb || status=1 ;;
        nvidia) run gpu --skip rocgdb || status=1 ;;
        *) echo "usage: $0 [amd|nvidia]" >&2; exit 2 ;;
    esac
done
exit $status
