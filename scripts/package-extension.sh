#!/usr/bin/env bash
# Packs the VS Code extension with an adapter in it. It installs Node.js in the user's cache.
#
#   package-extension.sh ADAPTER OUTPUT.vsix [NOTICES]
#
# NOTICES is a file with the licences of what the adapter is linked with.
set -euo pipefail

adapter=$1 output=$(realpath -m "$2") root=$(realpath "$(dirname "$0")/..")
case $(uname -m) in
    x86_64) platform=linux-x64 ;;
    aarch64) platform=linux-arm64 ;;
    *) echo "VS Code has no build for $(uname -m)" >&2; exit 1 ;;
esac

version=$("$adapter" --version | cut -d' ' -f2)
if ! grep -qx "  \"version\": \"$version\",\?" "$root/vscode-extension/package.json"; then
    echo "The adapter's version is $version, but vscode-extension/package.json has another." >&2
    exit 1
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
install -D "$adapter" "$stage/bin/gpusan-dap"
cp -r "$root"/vscode-extension/{package.json,README.md,media,syntaxes} "$root"/LICENSE-* "$stage"
# What the walkthrough opens.
install -D --mode 644 --target-directory "$stage/sample" "$root/tests/cores/wild.nvcore.xz" "$root/tests/kernels/bugs.cu"
"$root/scripts/extension.sh" exec node build.mjs "$stage/dist"
{
    echo "gpusan-dap is under the MIT or the Apache-2.0 licence, as you choose: see LICENSE-MIT and LICENSE-APACHE."
    printf '\nIt holds jsonc-parser, under this licence:\n\n'
    cat "$root/vscode-extension/node_modules/jsonc-parser/LICENSE.md"
    [[ -z ${3:-} ]] || { echo; cat "$3"; }
} >"$stage/LICENSE.txt"
mkdir -p "$(dirname "$output")"
"$root/scripts/extension.sh" exec env --chdir "$stage" \
    vsce package --allow-missing-repository --no-dependencies --target "$platform" --out "$output"
