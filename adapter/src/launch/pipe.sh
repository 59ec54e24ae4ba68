# The remote end of a `pipeTransport`. Any POSIX shell reads this on its standard input, followed by calls of these.

tell() { printf '\ngpusan-dap:%s=%s\n' "$1" "$2"; }

# Makes a terminal whose output goes to standard error, apart from MI. Without one the program buffers what it prints.
make_terminal() {
    # A transport lasts as long as this does. GNU's tail sees the end sooner than the loop.
    hold="stty -opost; tty >&3; tail --pid=$$ -s 0.1 -f /dev/null 2>/dev/null; while kill -0 $$; do sleep 1; done 2>/dev/null"
    terminal=$( (SHELL=/bin/sh script -qfc "$hold" /dev/null 3>&1 >&2 2>/dev/null </dev/null &) | head -n 1)
    [ -c "$terminal" ] || terminal=
    tell terminal "$terminal"
}

refuse() { tell refused "\`$1\` $2"; exit 1; }

# These take a key and its file, and for an output the input's file too. The program's shell would wait at a FIFO.
check_input() {
    { [ -f "$2" ] || [ -c "$2" ]; } && [ -r "$2" ] || refuse "$1" "does not exist, cannot be read or is not a regular file"
}
check_output() {
    [ ! -e "$2" ] || [ -f "$2" ] || [ -c "$2" ] || refuse "$1" "is not a regular file"
    [ ! -f "$2" ] || [ ! "$2" -ef "$3" ] || refuse "$1" 'is `stdinFile` too, and would be emptied'
    (: >>"$2") 2>/dev/null || refuse "$1" "cannot be written"
}

# Keeps the first of its arguments that can be run.
choose() {
    for candidate; do
        [ -n "$debugger" ] || debugger=$(command -v "$candidate")
    done
}

# A transport passes no signals. This one is asked for by a line, and the end of input ends the command, and all
# that it has forked if there is a mark.
pass_input() {
    # A local wrapper's signal reaches this too, which must still end a command that ignores it.
    trap '' TERM PIPE
    rm -r "$folder"
    while IFS= read -r line; do
        case $line in
            '#interrupt') kill -s INT $$ ;;
            '#spare') mark= ;;
            *) printf '%s\n' "$line" ;;
        esac
    done
    kill -s TERM $$ && kill -s CONT $$
    while [ "$timeout" -gt 0 ] && kill -s 0 $$; do
        sleep 1
        timeout=$((timeout - 1))
    done
    kill -s KILL $$
    [ -z "$mark" ] || kill_descendants "$mark"
}

# Takes the shell's place, so that the transport ends when the command does.
become() {
    command -v "$1" >/dev/null || { echo "$1 was not found" >&2; exit 127; }
    tell ready "$1"
    # The adapter first takes what standard error has held so far, which is not the program's.
    read -r _ && folder=$(mktemp -d) && mkfifo "$folder/input" || exit
    exec 3<&0
    # Without `exec` the shell keeps copies of the transport's output, and srun waits until those are closed.
    (exec <&3 >"$folder/input" 2>/dev/null; pass_input) &
    [ -z "$mark" ] || mark_descendants "$mark"
    exec "$@" <"$folder/input" 3<&-
}
