#!/usr/bin/env bash
# Builds the programs that the tests of `doctor PROGRAM` read, from the self-test's kernel. Needs no GPU.
#
#   make.sh cuda FOLDER   with nvcc. The committed ones are from CUDA 13.0.
#   make.sh hip FOLDER    with $HIPCC, by default hipcc. The committed ones are from clang 19.1.7, with ROCm 6.4.3's
#                         device libraries and HIP 5.2.3's headers and runtime.
#   make.sh asan FOLDER   likewise. The committed ones are from Debian 12's hipcc 5.2.3.
set -euo pipefail

kernel=$(realpath "$(dirname "$0")/../../adapter/src/doctor/self_test/kernels/lanes.cu")
out=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cuda() {
    cp "$kernel" lanes.cu
    nvcc lanes.cu -cudart shared -o "cuda-$1" "${@:2}"
    xz -9 <"cuda-$1" >"$out/cuda-$1.xz"
}

# The host's compiler links, so that its ASan runtime serves.
hip() {
    cp "$kernel" lanes.hip
    "${HIPCC:-hipcc}" -c lanes.hip -fPIC -ffile-prefix-map="$work"=/demo "${@:2}"
    if [[ $1 == asan* ]]; then runtime=-fsanitize=address; else runtime=; fi
    c++ lanes.o -o "hip-$1" $runtime -lamdhip64 -Wl,--allow-shlib-undefined
    xz -9 <"hip-$1" >"$out/hip-$1.xz"
}

case $1 in
    cuda)
        cuda debug -g -G -arch=sm_90
        cuda lines-lz4 -lineinfo -arch=sm_80 --compress-mode=speed -Xfatbin -compress-all
        cuda barrier -arch=sm_90 -Xptxas --make-errors-visible-at-exit
        cuda host-only -g -gencode arch=compute_80,code=sm_80 -gencode arch=compute_100,code=sm_100
        ;;
    hip)
        hip debug -g -O0 --offload-arch=gfx942 --offload-arch=gfx1100
        hip plain -O2 --offload-arch=gfx90a
        hip lines-compressed -O2 -gline-tables-only --offload-arch=gfx942 --offload-compress
        ;;
    asan)
        hip asan -g -O1 -fsanitize=address --offload-arch=gfx90a:xnack+
        hip asan-without-xnack -g -O1 -fsanitize=address --offload-arch=gfx90a
        ;;
esac
