//! `triage --sanitizer`, with scripts in the place of the vendors' tools.

use super::{sample, write_script};
use crate::rig::{assert_has, kernel_source};
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

const CLEAN: &str = "echo '========= ERROR SUMMARY: 0 errors'";

/// The status, the report, and standard error.
fn check(tool: &str, script: &str, add: impl FnOnce(&mut Command) -> &mut Command) -> (i32, Value, String) {
    let folder = tempfile::tempdir().unwrap();
    write_script(&folder.path().join(tool), &format!("[ \"$1\" = --help ] && exit\n{script}"));
    let mut triage = Command::new(tools::adapter());
    triage.env("PATH", format!("{}:{}", folder.path().display(), tools::search_path().display()));
    triage.current_dir(kernel_source("bugs").parent().unwrap()).args(["triage", "--json", "--sanitizer", "memcheck"]);
    let output = add(&mut triage).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    eprintln!("{errors}{}", String::from_utf8_lossy(&output.stdout));
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap(), errors)
}

fn memcheck(script: &str, command: &[&str]) -> (i32, Value) {
    let (status, report, _) = check("compute-sanitizer", script, |triage| triage.args(command));
    (status, report)
}

fn writing(log: &str) -> String {
    format!("cat '{}'", sample(log).display())
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn a_finding_is_shown_with_its_stack() {
    let program = rocgdb_stand_in::build_kernel(&kernel_source("bugs"), &tools::artifacts_dir());
    let debugger = tools::stand_in();
    let (status, report) =
        memcheck(&writing("nvidia/overrun.log"), &["--debugger", text(&debugger), "--", text(&program), "overrun"]);
    assert_eq!(json!([status, report["fault"]["line"]]), json!([1, 9]));
    let locals = report["stacks"][0]["frames"][0]["locals"].as_array().unwrap();
    assert_eq!(locals.iter().find(|local| local["name"] == "at").unwrap()["value"], "256");
}

#[test]
fn a_finding_that_the_debugger_never_comes_to_is_a_fault_all_the_same() {
    let (status, report) = memcheck(&writing("nvidia/overrun.log"), &["--", "true"]);
    assert_eq!(json!([status, report["fault"]["line"], report["exitCode"]]), json!([1, 9, 0]));
    assert_has(report["summary"].as_str().unwrap(), "memcheck found out-of-bounds at bugs.cu:9");
}

#[test]
fn so_is_one_that_has_no_debugger() {
    let ascend = |script: &str| check("mssanitizer", script, |triage| triage.args(["--", "true"]));
    let (status, report, _) = ascend(&writing("ascend/assembled-race-and-sync.log"));
    assert_eq!(json!([status, report["fault"]["line"], report["debugger"]]), json!([1, 19, null]));
    assert_eq!([ascend("true").0, ascend("exit 1").0], [0, 2]);
}

#[test]
fn only_a_check_that_ran_to_its_end_can_be_clean() {
    let outcome = |script, command| {
        let (status, report) = memcheck(script, command);
        json!([status, report["outcome"]])
    };
    assert_eq!(outcome(CLEAN, &["--", "true"]), json!([0, "clean"]));
    assert_eq!(
        outcome("echo '========= Error: Device not supported'; exit 255", &["--", "true"]),
        json!([2, "unknown"])
    );
    assert_eq!(outcome("sleep 600", &["--timeout", "1", "--", "true"]), json!([1, "hang"]));
}

#[test]
fn both_runs_read_a_file_and_only_the_second_a_pipe() {
    let (input, script) = (kernel_source("bugs"), format!("wc -c; {CLEAN}"));
    let count =
        |stdin: Stdio| check("compute-sanitizer", &script, |triage| triage.args(["--", "wc", "-c"]).stdin(stdin));
    let size = input.metadata().unwrap().len().to_string();
    assert_eq!(count(File::open(input).unwrap().into()).2.matches(&size).count(), 2);
    let (status, report, _) = count(Stdio::piped());
    assert_eq!(status, 0);
    assert_has(report["notes"].to_string(), "Standard input is a pipe");
}
