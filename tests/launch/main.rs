//! Starting, attaching and ending, against real gdb.

mod attach;
mod bad_debuggers;
mod bad_requests;
mod configurations;
mod dumps;
mod endings;
mod extension;
mod gdbserver;
mod invocation;
mod mpi;
mod output;
mod pause;
mod processes;
mod restart;
mod rig;
mod ssh;
mod sshd;
mod terminal;
mod triage;
