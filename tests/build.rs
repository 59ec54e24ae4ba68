//! Sets `cfg(labelled_logs)` if the tests of the public sanitizer logs are to run. Otherwise they are ignored.

use std::path::PathBuf;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(labelled_logs)");
    println!("cargo::rerun-if-env-changed=GPUSAN_SHARED");
    println!("cargo::rerun-if-env-changed=CI");
    let shared = std::env::var_os("GPUSAN_SHARED").map_or(PathBuf::from("../../shared"), PathBuf::from);
    // In CI they run without the logs too, and so fail.
    if shared.join("reports").is_dir() || std::env::var_os("CI").is_some() {
        println!("cargo::rustc-cfg=labelled_logs");
    }
}
