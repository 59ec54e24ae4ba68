//! Upstream gdb with amd-dbgapi.

mod disguised;
pub mod recorded;
