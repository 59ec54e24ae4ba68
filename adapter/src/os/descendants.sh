# Marks this shell, and all that it starts from now on, with the number $1. dash has its own letter for the limit.
mark_descendants() { ulimit -S -x "$1" || ulimit -S -w "$1"; } 2>/dev/null

# Kills every process that has the mark $1. Later rounds catch what was forked meanwhile.
kill_descendants() {
    for _ in 1 2 3; do
        for limits in $(grep -l "^Max file locks  *$1 " /proc/[0-9]*/limits); do
            process=${limits%/*}
            kill -s KILL "${process#/proc/}"
        done
    done
} 2>/dev/null
