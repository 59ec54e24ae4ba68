//! Upstream gdb with amd-dbgapi, from its recordings.
