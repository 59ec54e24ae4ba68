#!/usr/bin/env bash
# Installs what the tests and the demo need into the user's cache. Needs no root.
#
#   tools.sh          everything that the Rust tests need
#   tools.sh demo     cuda-gdb alone, unless there is one on PATH
#   tools.sh hipcc    Debian 12's hipcc, unless there is one on PATH
#   tools.sh emacs    Emacs, and Debian 13's dape unless GPUSAN_DAPE names another
#   tools.sh node     Node.js, which builds the VS Code extension
#   tools.sh vscode   what the extension's tests need
#   tools.sh wheel    Python with pip and wheel, which pack and try the wheels
#   tools.sh bench    the debuggers and the other adapters that the benchmark runs
#
# GPUSAN_TOOLS changes the folder, and GPUSAN_CONDA_CHANNEL names a mirror of conda-forge.
set -euo pipefail

readonly tools=${GPUSAN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpusan-dap/tools}
readonly scratch=$tools/scratch
readonly channel=${GPUSAN_CONDA_CHANNEL:-conda-forge}

say() { echo "tools: $*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# provide NAME INSTALLER ARGUMENT...: runs `INSTALLER FOLDER ARGUMENT...` unless that was done before.
# The stamp is written last and holds the recipe, so an interrupted or outdated install is redone.
provide() {
    local name=$1 installer=$2 folder=$tools/$1 recipe=${*:2}
    shift 2
    if [[ -f $folder/.installed && $(<"$folder/.installed") == "$recipe" ]]; then
        return
    fi
    say "installing $name in $folder"
    rm -rf "$folder" "${scratch:?}/$name"
    mkdir -p "$scratch/$name"
    (cd "$scratch/$name" && "$installer" "$folder" "$@")
    echo "$recipe" >"$folder/.installed"
}

install_rattler() {
    python3 -m pip --version &>/dev/null || die "install micromamba, or Python 3 with pip"
    python3 -m pip install --quiet --disable-pip-version-check --only-binary :all: --target "$1" "$2"
}

# The conda project's own installer, as a Python library, for a machine without micromamba.
install_with_rattler() {
    provide rattler install_rattler py-rattler==0.30.0
    XDG_CACHE_HOME=$scratch/packages PYTHONPATH=$tools/rattler python3 - "$channel" "$@" <<'PYTHON'
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main(channel: str, folder: str, *specs: str) -> None:
    records = await solve([channel], list(specs), virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
PYTHON
}

# Downloads go to the scratch folder, so that only the installed files stay.
install_packages() {
    local folder=$1
    shift
    if have micromamba; then
        CONDA_PKGS_DIRS=$scratch/packages micromamba create --yes --quiet \
            --root-prefix "$scratch/root" --prefix "$folder" --override-channels --channel "$channel" "$@"
    else
        install_with_rattler "$folder" "$@"
    fi
}

# The protocol's schema has no package of its own, but debugpy carries a copy.
install_schema() {
    local folder=$1 package=$2
    install_packages "$PWD/debugpy" "$package"
    mkdir "$folder"
    cp "$(find debugpy -name debugProtocol.json -print -quit)" "$folder"
}

lacks_python() {
    [[ $("$1" -nx -batch -ex 'python pass' 2>&1) == *"not supported"* ]]
}

# Debian and Ubuntu have a plain gdb without Python. Elsewhere cuda-gdb, built without it, serves.
install_gdb_without_python() {
    local folder=$1 package=$2
    mkdir "$folder"
    if (apt-get download "$package" && dpkg-deb --extract ./*.deb "$folder") &>/dev/null &&
        lacks_python "$folder/usr/bin/gdb"; then
        ln -s usr/bin/gdb "$folder/gdb"
    else
        say "$package is not available here: cuda-gdb will be the gdb without Python"
        ln -s ../cuda/bin/cuda-gdb "$folder/gdb"
    fi
}

# Debian's hipcc expects to be in /usr, so a script tells it where its parts are.
install_hipcc() {
    local folder=$1
    shift
    apt-get download -qq "$@" 2>/dev/null || die "put hipcc on PATH: Debian 12's packages are not available here"
    for package in ./*.deb; do
        dpkg-deb --extract "$package" "$folder"
    done
    # This release has HIPRTC inside the runtime's library.
    ln -s libamdhip64.so "$folder/usr/lib/x86_64-linux-gnu/libhiprtc.so"
    cat >"$folder/hipcc" <<'SCRIPT'
#!/bin/sh
usr=$(dirname "$(realpath "$0")")/usr
lib=$usr/lib/x86_64-linux-gnu
export HIP_PLATFORM=amd HIP_PATH="$usr" ROCM_PATH="$usr" HIP_CLANG_PATH="$usr/lib/llvm-15/bin" HIP_LIB_PATH="$lib"
export PERL5LIB="$usr/share/perl5" LD_LIBRARY_PATH="$lib:$usr/lib/llvm-15/lib"
exec "$usr/bin/hipcc" "$@"
SCRIPT
    chmod +x "$folder/hipcc"
}

# Debian 12 has no dape, but its mirror has the next release's, which is only Lisp.
install_dape() {
    local folder=$1 file=$2 sum=$3 mirror
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p) || true
    /usr/lib/apt/apt-helper -qq download-file "$mirror$file" dape.deb "SHA256:$sum" &>/dev/null ||
        die "set GPUSAN_DAPE to a dape.el: Debian's packages are not available here"
    dpkg-deb --extract dape.deb .
    install -D --mode 644 --target-directory "$folder" usr/share/emacs/site-lisp/elpa-src/dape-*/dape.el
    "$tools/emacs/bin/emacs" --batch --funcall batch-byte-compile "$folder/dape.el" 2>/dev/null
}

install_node_package() {
    PATH=$tools/node/bin:$PATH npm install --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel error "$2" >&2
}

provide_numpy() {
    provide numpy install_packages python=3.13 numpy=2 safetensors ml_dtypes
}

provide_cuda_gdb() {
    provide cuda install_packages cuda-gdb=13.2 cuda-cuobjdump cuda-nvdisasm
}

provide_node() {
    provide node install_packages nodejs=22
}

[[ $tools == /* ]] || die "$tools is not an absolute path"
mkdir -p "$tools"
if have flock; then
    exec 9>"$tools/lock"
    flock 9
fi
rm -rf "$scratch"
trap 'rm -rf "$scratch"' EXIT

case ${1:-tests} in
    demo)
        have cuda-gdb || provide_cuda_gdb
        ;;
    tests)
        provide_cuda_gdb
        # The oldest that is supported, and the last of CUDA 12. They find the disassemblers on PATH.
        provide cuda-gdb-12.4 install_packages cuda-gdb=12.4
        provide cuda-gdb-12.9 install_packages cuda-gdb=12.9
        # Also the system's gdb, for a system that has none.
        provide gdb-18 install_packages gdb=18.1
        provide gdb-without-python install_gdb_without_python gdb-minimal
        provide schema install_schema debugpy=1.8.22
        provide openssh install_packages openssh
        # The run-time compilers, which need no GPU.
        provide hip install_packages hip-runtime-amd=6.3.3
        provide nvrtc install_packages cuda-nvrtc=13.2
        provide terminal-editors install_packages nvim=0.12 helix=25.07 tmux
        provide openmpi install_packages openmpi=5
        for version in 3.10 3.11 3.12 3.13 3.14; do
            provide "python-$version" install_packages "python=$version"
        done
        provide_numpy
        have gfortran || provide gfortran install_packages gfortran
        ;;
    hipcc)
        have "${GPUSAN_HIPCC:-hipcc}" || provide hipcc install_hipcc hipcc libfile-which-perl liburi-encode-perl \
            clang-15 clang-tools-15 lld-15 libclang-cpp15 libllvm15 libclang-common-15-dev \
            rocm-device-libs libamdhip64-dev libamdhip64-5 libamd-comgr2 libhsa-runtime64-1 libhsakmt1 \
            libz3-4 libnuma1 libdrm2 libdrm-amdgpu1
        ;;
    emacs)
        provide emacs install_packages emacs=30
        [[ -n ${GPUSAN_DAPE:-} ]] || provide dape install_dape pool/main/e/emacs-dape/elpa-dape_0.24.1-1_all.deb \
            db6c196c8f05f86e6220450f82c9c3772a3d32ee64a2516dac82ce3a1faef6bc
        ;;
    node)
        provide_node
        ;;
    wheel)
        provide wheel install_packages python=3.13 pip wheel
        ;;
    vscode)
        provide_node
        provide_cuda_gdb
        provide gdb-18 install_packages gdb=18.1
        provide code-server install_packages code-server=4.114
        provide_numpy
        ;;
    bench)
        provide_node
        provide_cuda_gdb
        provide gdb-18 install_packages gdb=18.1
        provide lldb install_packages lldb=21
        provide cdt install_node_package cdt-gdb-adapter@1.7.0
        ;;
    *)
        die "usage: $0 [demo|hipcc|emacs|node|wheel|vscode|bench]"
        ;;
esac
