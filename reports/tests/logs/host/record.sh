#!/bin/sh
# Records this folder's logs from faults.c with gcc's sanitizers.
set -eu
cd "$(dirname "$0")"
logs=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp faults.c "$work"
cd "$work"

build() { gcc -w -O0 -pthread -fdebug-prefix-map="$work"=/demo "$@" faults.c -o faults; }
# ThreadSanitizer cannot start under some kernels' address randomisation.
record() { setarch -R ./faults "$2" 2>&1 | sed "s|$work|/demo|g" >"$logs/$1-$2.log"; }

build -g -fsanitize=address
for fault in heap stack global memset segv freed twice; do record asan $fault; done
build -fsanitize=address
record asan-stripped heap
build -g -fsanitize=leak
record lsan leak
build -g -fsanitize=thread
for fault in race deadlock; do record tsan $fault; done
build -g -fsanitize=undefined
record ubsan undefined
export UBSAN_OPTIONS=print_stacktrace=1:print_summary=1
record ubsan-stack undefined
