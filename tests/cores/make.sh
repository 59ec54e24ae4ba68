#!/usr/bin/env bash
# Makes the dumps in this folder, on a machine with an NVIDIA GPU: make.sh BUILD_DIR OUT_DIR
# The bundled ones were built in /demo, so their sources must be found by suffix.
set -euo pipefail
kernels=$(realpath "$(dirname "$0")/../kernels")
mkdir -p "$1" "$2"
out=$(realpath "$2")
cd "$1"

dump() {
  local name=$1 source=$2 flags=$3
  shift 3
  cp "$kernels/$source.cu" .
  # shellcheck disable=SC2086
  nvcc $flags -arch=native -o "$name" "$source.cu"
  CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE="$PWD/$name.nvcore" timeout 60 "./$name" "$@" || true
  xz -c "$name.nvcore" >"$out/$name.nvcore.xz"
}

dump halt-8 halt "-g -G"
dump halt-optimised halt "-O3 -lineinfo"
dump shapes shapes "-g -G"
dump calls calls "-g -G"
dump numbers numbers "-g -G"
dump streams streams "-g -G"
dump inlined inlined "-g -G"
dump references references "-g -G"
dump buffers buffers "-g -G"
dump matrix matrix "-g -G"
dump indirect indirect "-g -G"
dump wmma wmma "-g -G"
dump wild bugs "-g -G" wild
dump assert bugs "-g -G" assert

numba_dump() {
  local name=$1
  shift
  cp "$kernels/python/$name.py" .
  CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE="$PWD/$name.nvcore" timeout 60 python3 "$name.py" "$@" || true
  xz -c "$name.nvcore" >"$out/numba-$name.nvcore.xz"
}

numba_dump stencil oob
numba_dump planes
