#!/usr/bin/env bash
# Installs what the tests and the demo need into the user's cache. Needs no root.
#
#   tools.sh        everything that the tests need
#   tools.sh demo   cuda-gdb alone, unless there is one on PATH
#
# GPUSAN_TOOLS changes the folder, and GPUSAN_CONDA_CHANNEL names a mirror of conda-forge.
set -euo pipefail

readonly tools=${GPUSAN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpusan-dap/tools}
readonly scratch=$tools/scratch
readonly channel=${GPUSAN_CONDA_CHANNEL:-conda-forge}
readonly channel_url=${GPUSAN_CONDA_CHANNEL:-}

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

download() {
    if have curl; then
        curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
    elif have wget; then
        wget --no-verbose --output-document "$2" "$1"
    else
        die "install curl or wget"
    fi
}

# tar leaves bzip2 to a program that minimal systems lack.
bunzip() {
    if have bzip2; then
        bzip2 -dc
    elif python3 -c 'import bz2' 2>/dev/null; then
        python3 -c 'import bz2, sys; sys.stdout.buffer.write(bz2.decompress(sys.stdin.buffer.read()))'
    elif perl -MIO::Uncompress::Bunzip2 -e 1 2>/dev/null; then
        perl -MIO::Uncompress::Bunzip2=bunzip2 -e 'bunzip2("-", "-") or die'
    else
        die "install bzip2 or micromamba"
    fi
}

install_micromamba() {
    local folder=$1 package=$2 platform checksum
    case $(uname -sm) in
        "Linux x86_64") platform=linux-64 checksum=8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd ;;
        "Linux aarch64") platform=linux-aarch64 checksum=e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f ;;
        *) die "the tools exist only for Linux on x86-64 and Arm" ;;
    esac
    download "$channel_url/$platform/$package" "$package"
    sha256sum --check --status <<<"$checksum  $package" || die "$package has the wrong checksum"
    bunzip <"$package" >package.tar
    mkdir "$folder"
    tar -xf package.tar -C "$folder" bin/micromamba
}

install_packages() {
    local folder=$1 micromamba=micromamba
    shift
    if ! have micromamba; then
        provide micromamba install_micromamba micromamba-2.9.0-0.tar.bz2
        micromamba=$tools/micromamba/bin/micromamba
    fi
    # Downloads go to the scratch folder, so that only the installed files stay.
    CONDA_PKGS_DIRS=$scratch/packages "$micromamba" create --yes --quiet \
        --root-prefix "$scratch/root" --prefix "$folder" --override-channels --channel "$channel" "$@"
}

# The protocol's schema has no package of its own, but debugpy carries a copy.
install_schema() {
    local folder=$1 package=$2
    install_packages "$PWD/debugpy" --no-deps "$package"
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

provide_cuda_gdb() {
    provide cuda install_packages cuda-gdb=13.2 cuda-cuobjdump cuda-nvdisasm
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
        # Also the system's gdb, for a system that has none.
        provide gdb-18 install_packages gdb=18.1
        provide gdb-without-python install_gdb_without_python gdb-minimal
        provide schema install_schema debugpy=1.8.22
        provide openssh install_packages openssh
        # The run-time compilers, which need no GPU.
        provide hip install_packages hip-runtime-amd=6.3.3
        provide nvrtc install_packages cuda-nvrtc=13.2
        ;;
    *)
        die "usage: $0 [demo]"
        ;;
esac
