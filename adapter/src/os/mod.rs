//! What the adapter asks of Linux: files, processes and their groups, terminals and signals.

pub mod files;
