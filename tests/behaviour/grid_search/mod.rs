//! `find` through pointers, and on a whole live GPU.

mod pointers;
mod snapshots;
