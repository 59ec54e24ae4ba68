//! The crate, through its public interface.

mod advice;
mod amd;
mod ascend;
mod crashes;
mod host;
mod intel;
mod messy_logs;
mod nvidia;
mod properties;
mod rendering;
mod samples;
