//! From a sanitizer's report to the guilty lane.

mod browse;
mod command;

use gpusan_dap_tests::tools;
use std::path::PathBuf;

/// One of the parser's sample logs.
fn sample(name: &str) -> PathBuf {
    tools::repo_root().join("reports/tests/logs").join(name)
}

/// The public logs, which belong to others and are not in this repository.
fn labelled_logs() -> PathBuf {
    tools::shared().expect("GPUSAN_SHARED names the folder of the labelled logs").join("reports")
}
