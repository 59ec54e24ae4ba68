#!/usr/bin/env bash
# Checks the VS Code extension. It installs Node.js and code-server in the user's cache, and needs no root.
#
#   extension.sh lint             prettier, eslint and tsc
#   extension.sh format           prettier, rewriting the files
#   extension.sh test [PATTERN]   the unit tests, and those in a real VS Code; PATTERN selects tests by name
#   extension.sh screenshot       writes the pictures in docs/images
#   extension.sh exec COMMAND…    runs a command in the extension's folder, with its tools on PATH
#
# `test` and `screenshot` use the programs of `cargo build --workspace`, and Chromium from PATH or GPUSAN_CHROMIUM.
# GPUSAN_PATIENCE_MS limits each wait. The picture of the dispatch map needs GPUSAN_LARGE_DUMP, a dump of halt.cu.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
export GPUSAN_TOOLS=${GPUSAN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpusan-dap/tools}

prepare() {
    "$root/scripts/tools.sh" "$1"
    cd "$root/vscode-extension"
    export PATH=$PWD/node_modules/.bin:$GPUSAN_TOOLS/node/bin:$PATH
    # Node runs the tests' TypeScript as it is, and VS Code needs a manifest that declares no modules.
    export NODE_OPTIONS="--disable-warning=MODULE_TYPELESS_PACKAGE_JSON ${NODE_OPTIONS:-}"
    if ! cmp -s package-lock.json node_modules/.installed; then
        npm ci --no-audit --no-fund --loglevel error >&2
        cp package-lock.json node_modules/.installed
    fi
}

case ${1:-} in
    lint)
        prepare node
        prettier --check --log-level warn .
        tsc
        eslint --max-warnings 0 .
        ;;
    format)
        prepare node
        prettier --write --log-level warn .
        ;;
    test)
        prepare vscode
        node --test --test-reporter spec --test-concurrency 1 ${2:+--test-name-pattern "$2"} \
            'test/unit/*.test.ts' 'test/editor/*.test.ts'
        ;;
    screenshot)
        prepare vscode
        node test/editor/screenshots.ts "$root/docs/images"
        node test/editor/memoryScreenshots.ts "$root/docs/images"
        ;;
    exec)
        prepare node
        "${@:2}"
        ;;
    *)
        echo "usage: $0 lint|format|test [PATTERN]|screenshot|exec COMMAND…" >&2
        exit 2
        ;;
esac
