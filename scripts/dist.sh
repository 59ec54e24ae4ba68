#!/usr/bin/env bash
# Builds a release in target/dist: a tarball with a static binary, and the VS Code extension that holds it.
# Needs glibc's static library (libc6-dev or glibc-static) and binutils.
#
#   dist.sh            both
#   dist.sh tarball    the tarball alone
set -euo pipefail
cd "$(dirname "$0")/.."

die() { echo "dist: $*" >&2; exit 1; }

what=${1:-all}
[[ $what == all || $what == tarball ]] || die "usage: $0 [tarball]"

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
triple=$(rustc --print host-tuple)
cargo_home=${CARGO_HOME:-$HOME/.cargo}
readonly target triple cargo_home dist=$target/dist binary=$target/$triple/release/gpusan-dap

build() {
    # Named after its text, so that cargo links again when that changes.
    local accounts
    accounts=$target/static-accounts-$(cksum <scripts/static-accounts.c | cut -d' ' -f1).o
    mkdir -p "$target"
    "${CC:-cc}" -O2 -fPIE -c scripts/static-accounts.c -o "$accounts"
    # Naming the target keeps these flags from macros and build scripts, which cannot be static.
    CARGO_ENCODED_RUSTFLAGS=-Ctarget-feature=+crt-static$'\x1f'"--remap-path-prefix=$cargo_home/registry/src=crates" \
        cargo rustc --locked --release --target "$triple" --package gpusan-dap --bin gpusan-dap -- -C "link-arg=$accounts"
    [[ $(readelf --wide --program-headers --dynamic "$binary") != *@(INTERP|NEEDED)* ]] || die "$binary is not static"
}

third_party_licences() {
    echo "gpusan-dap is linked with the GNU C Library ($(getconf GNU_LIBC_VERSION), LGPL-2.1-or-later; scripts/dist.sh"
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

build
version=$("$binary" --version | cut -d' ' -f2)
name=gpusan-dap-$version-${triple%%-*}-linux
rm -rf "$dist"
pack "$name"
notices=$dist/$name/share/doc/gpusan-dap/THIRD-PARTY-LICENSES
[[ $what == tarball ]] || scripts/package-extension.sh "$binary" "$dist/$name.vsix" "$notices"
(cd "$dist" && sha256sum "$name".* | tee SHA256SUMS)
