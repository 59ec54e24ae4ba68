#!/bin/sh
# Records sweep.cu's logs and the races' XML, on a machine with an NVIDIA GPU. The argument is the folder to write to.
set -eu
logs=$(realpath "${1:-$(dirname "$0")}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")"/../../../../tests/kernels/bugs.cu "$(dirname "$0")"/../../../../tests/kernels/sweep.cu "$work"
cd "$work"

for program in bugs sweep; do nvcc -g -G -arch=native -o $program $program.cu; done
for fault in loop gather callers launches opaque; do
    compute-sanitizer ./sweep $fault | sed "s|$work|/demo|g" >"$logs/sweep-$fault.log"
done
record_race() {
    compute-sanitizer --tool racecheck --racecheck-report "$1" --print-limit 2 --xml --save saved ./bugs race >/dev/null
    sed "s|$work|/demo|g" saved >"$logs/$2.xml"
}
record_race analysis race
record_race hazard race-hazards
