# NVIDIA's driver pipes a dump into this script, from the process that it is of. That process waits for the script's end.
cd "$GPUSAN_DUMPS" || exec cat >/dev/null
umask 077
dump=$(uname -n).$PPID.nvcore
# A process that goes on can be dumped again, and the first dump is the one that tells.
if [ ! -e "$dump" ] && [ ! -e "$dump.part" ] && [ ! -e "$dump.failed" ]; then
    # Unlike a message, a new name needs no room on a full disk.
    if cat >"$dump.part"; then mv "$dump.part" "$dump"; else mv "$dump.part" "$dump.failed"; fi
fi
cat >/dev/null
left=300
while [ -e hold ] && [ $((left -= 1)) -gt 0 ]; do sleep 0.1; done
