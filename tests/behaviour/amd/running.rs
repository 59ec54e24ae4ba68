//! Steps, advances, pauses and watchpoints under ROCgdb.
