# Waits for the end of its input, which comes however the adapter dies, and then ends the process group $1. That has $2
# seconds to end by itself, or $3 if its leader ignores SIGTERM. Then it kills what has the mark $4, unless a line came.
mark=$4
while read -r _; do mark=; done
ignored=$(sed -n 's/^SigIgn:.*\(....\)$/\1/p' "/proc/$1/status")
kill -s TERM -- "-$1"
kill -s CONT -- "-$1"
left=$((0x${ignored:-0} & 0x4000 ? $3 : $2))
while [ "$left" -gt 0 ] && kill -s 0 -- "-$1"; do
    sleep 1
    left=$((left - 1))
done
kill -s KILL -- "-$1"
[ -z "$mark" ] || kill_descendants "$mark"
