//! Sets `cfg(labelled_logs)` if the public sanitizer logs are at hand, so that their tests are otherwise ignored.

use std::path::PathBuf;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(labelled_logs)");
    println!("cargo::rerun-if-env-changed=GPUSAN_SHARED");
    let shared = std::env::var_os("GPUSAN_SHARED").map_or(PathBuf::from("../../shared"), PathBuf::from);
    if shared.join("reports").is_dir() {
        println!("cargo::rustc-cfg=labelled_logs");
    }
}
