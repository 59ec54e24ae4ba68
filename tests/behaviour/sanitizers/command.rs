//! `gpusan-dap report`.

use super::sample;
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::fs::File;
use std::process::{Command, Stdio};

/// The exit status, standard output and standard error.
fn report(arguments: &[&str], input: impl Into<Stdio>) -> (i32, String, String) {
    let mut command = Command::new(tools::adapter());
    command.arg("report").args(arguments).current_dir(tools::repo_root().join("tests")).stdin(input);
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn a_finding_is_printed_with_its_source_line_and_no_colour_in_a_pipe() {
    let (status, text, _) = report(&[sample("nvidia/overrun.log").to_str().unwrap()], Stdio::null());
    assert_eq!(status, 1);
    assert!(text.starts_with("kernels/bugs.cu:9: Invalid __global__ write") && !text.contains('\x1b'), "{text}");
    assert_has(text, "data[at] = gid;");
}

#[test]
fn standard_input_becomes_json_or_sarif() {
    let parsed = |format| {
        let (status, text, _) = report(&[format, "-"], File::open(sample("nvidia/uninit.log")).unwrap());
        assert_eq!(status, 1);
        serde_json::from_str::<Value>(&text).unwrap()
    };
    assert_eq!(parsed("--json")["findings"][0]["localId"], json!([3, 0, 0]));
    let place = &parsed("--sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "kernels/bugs.cu");
}

#[test]
fn a_crash_with_no_sanitizer_is_a_finding_with_the_next_command() {
    let (status, text, _) = report(&[sample("crashes/h100-triton-oob.log").to_str().unwrap()], Stdio::null());
    assert_eq!(status, 1);
    assert!(text.starts_with("cuda-runtime: CUDA error: an illegal memory access"), "{text}");
    assert_has(text, "gpusan-dap triage --capture -- COMMAND");
}

#[test]
fn the_status_tells_a_clean_log_from_an_error() {
    assert_eq!(report(&["-"], Stdio::null()), (0, "No findings.\n".into(), String::new()));
    let (status, text, complaint) = report(&["missing.log"], Stdio::null());
    assert_eq!((status, text.as_str()), (2, ""));
    assert_has(complaint, "cannot read missing.log");
    assert_eq!(report(&["--json", "--sarif", "-"], Stdio::null()).0, 2);
}
