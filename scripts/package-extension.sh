#!/usr/bin/env bash
# Packs the VS Code extension with an adapter in it. Needs npx.
#
#   package-extension.sh ADAPTER OUTPUT.vsix
set -euo pipefail

adapter=$1 output=$(realpath -m "$2") root=$(realpath "$(dirname "$0")/..")
case $(uname -m) in
    x86_64) platform=linux-x64 ;;
    aarch64) platform=linux-arm64 ;;
    *) echo "VS Code has no build for $(uname -m)" >&2; exit 1 ;;
esac

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -r "$root/vscode-extension/." "$root"/LICENSE-* "$stage"
install -D "$adapter" "$stage/bin/gpusan-dap"
cd "$stage"
npx --yes @vscode/vsce@3 package --allow-missing-repository --skip-license --no-dependencies \
    --target "$platform" --out "$output"
