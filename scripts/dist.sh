#!/usr/bin/env bash
# Builds a release in target/dist: a tarball with a static binary, and the VS Code extension and the wheel that hold it.
# Needs glibc's static library (libc6-dev or glibc-static) and binutils.
#
#   dist.sh               all three, which try-dist.sh then tries, and the wheel for the other processor if its compilers are installed
#   dist.sh tarball       the tarball alone
#   dist.sh wheel [ARCH]  the wheel alone, for x86_64 or aarch64
#
# GPUSAN_DIST_PROFILE=dev tries the packaging on an unoptimised build.
set -euo pipefail
cd "$(dirname "$0")/.."

say() { echo "dist: $*" >&2; }
die() { say "$*"; exit 1; }

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
host=$(rustc --print host-tuple)
cargo_home=${CARGO_HOME:-$HOME/.cargo}
readonly target host cargo_home dist=$target/dist profile=${GPUSAN_DIST_PROFILE:-release}

# Sets what the steps below work on.
choose() {
    arch=$1 triple=$1-${host#*-} cc=$1-linux-gnu-gcc
    [[ $triple != "$host" ]] || cc=${CC:-cc}
    binary=$target/$triple/${profile/#dev/debug}/gpusan-dap
}

# Prints what must be installed to build for the chosen processor.
missing() {
    [[ -d $(rustc --print target-libdir --target "$triple") ]] || echo "Rust's library (rustup target add $triple)"
    command -v "$cc" >/dev/null || echo "$cc, with its C library"
}

build() {
    # Named after its text, so that cargo links again when that changes.
    local accounts
    accounts=$target/static-accounts-$arch-$(cksum <scripts/static-accounts.c | cut -d' ' -f1).o
    mkdir -p "$target"
    "$cc" -O2 -fPIE -c scripts/static-accounts.c -o "$accounts"
    # Naming the target keeps these flags from macros and build scripts, which cannot be static.
    CARGO_ENCODED_RUSTFLAGS=-Ctarget-feature=+crt-static$'\x1f'"--remap-path-prefix=$cargo_home/registry/src=crates" \
        cargo rustc --locked --profile "$profile" --target "$triple" --config "target.$triple.linker='$cc'" \
        --package gpusan-dap --bin gpusan-dap -- -C "link-arg=$accounts"
    [[ $(readelf --wide --program-headers --dynamic "$binary") != *@(INTERP|NEEDED)* ]] || die "$binary is not static"
}

third_party_licences() {
    local glibc
    glibc=$(echo __GLIBC__ __GLIBC_MINOR__ | "$cc" -E -P -include features.h - | tail -n 1 | tr ' ' .)
    echo "gpusan-dap is linked with the GNU C Library (glibc $glibc, LGPL-2.1-or-later; scripts/dist.sh"
    echo "in gpusan-dap's source links it with another), Rust's standard library (MIT OR Apache-2.0), and these crates,"
    echo "unchanged. The source of each is published under its name and version."
    local name version licence file
    cargo tree --locked --package gpusan-dap --target "$triple" --edges normal,no-proc-macro --prefix none --format '{p}|{l}' |
        sed 's/ (\*)$//; /^gpusan-/d; s/ v/|/' | sort -u |
        while IFS='|' read -r name version licence; do
            printf '\n======== %s %s: %s\n' "$name" "$version" "$licence"
            for file in "$cargo_home"/registry/src/*/"$name-$version"/{LICEN[CS]E,licen[cs]e,COPYING,NOTICE}*; do
                [[ ! -f $file ]] || { echo; cat "$file"; }
            done
        done
}

# The folder is laid out as a prefix, so that it can be unpacked over ~/.local.
pack() {
    local stage=$dist/$1 shell file
    install -D "$binary" "$stage/bin/gpusan-dap"
    while read -r shell file; do
        "$binary" completions "$shell" | install -D --mode 644 /dev/stdin "$stage/share/$file"
    done <<'FILES'
bash bash-completion/completions/gpusan-dap
zsh zsh/site-functions/_gpusan-dap
fish fish/vendor_completions.d/gpusan-dap.fish
FILES
    local manual=$stage/share/doc/gpusan-dap
    mkdir -p "$manual"
    cp -r README.md LICENSE-* docs examples "$manual"
    third_party_licences >"$manual/THIRD-PARTY-LICENSES"
    tar --create --gzip --sort name --owner 0 --group 0 --numeric-owner --file "$stage.tar.gz" --directory "$dist" "$1"
}

pack_wheel() {
    local notices=$target/$triple/THIRD-PARTY-LICENSES
    third_party_licences >"$notices"
    scripts/package-wheel.sh "$binary" "$dist" "$notices"
}

case $#:${1:-}:${2:-} in
    0:: | 1:tarball: | 1:wheel:) choose "${host%%-*}" ;;
    2:wheel:x86_64 | 2:wheel:aarch64) choose "$2" ;;
    *) die "usage: $0 [tarball | wheel [x86_64|aarch64]]" ;;
esac
[[ -z $(missing) ]] || die "to build for $arch, install:"$'\n'"$(missing)"
build
if [[ ${1:-} == wheel ]]; then
    pack_wheel
else
    name=gpusan-dap-$("$binary" --version | cut -d' ' -f2)-$arch-linux
    rm -rf "$dist"
    pack "$name"
fi
if [[ $# == 0 ]]; then
    scripts/package-extension.sh "$binary" "$dist/$name.vsix" "$dist/$name/share/doc/gpusan-dap/THIRD-PARTY-LICENSES"
    pack_wheel
    scripts/try-dist.sh "$dist"
    if [[ $arch == x86_64 ]]; then choose aarch64; else choose x86_64; fi
    if [[ -z $(missing) ]]; then
        build
        pack_wheel
    else
        say "there is no wheel for $arch. To get one, install:"$'\n'"$(missing)"
    fi
fi
cd "$dist"
shopt -s nullglob
sha256sum -- *.tar.gz *.vsix *.whl | tee SHA256SUMS
