//! Verdicts on a stopped program: what faulted, which lanes are to blame, and what a wave waits for.

pub mod access;
pub mod barrier;
pub mod fault;
mod suspects;
