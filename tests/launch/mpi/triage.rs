//! `triage` around each rank.

use super::*;
use crate::processes::{Owned, descendants, signal};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

fn triage(folder: &Path, argument: &str) -> Command {
    let words = mpirun(&[]);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(SETTINGS).current_dir(folder).stdin(Stdio::null());
    command.arg(tools::adapter()).args(["triage", "--json", "--output", "report.json", "--debugger"]);
    command.arg(tools::gdb()).arg("--").arg(program()).arg(argument);
    command
}

fn reports(folder: &Path) -> [Value; 4] {
    [0, 1, 2, 3].map(|rank| {
        let read =
            || serde_json::from_slice::<Value>(&std::fs::read(folder.join(format!("report.{rank}.json"))).ok()?).ok();
        eventually("the rank has its verdict", || read().is_some_and(|report| report["outcome"] != "unknown"));
        read().unwrap()
    })
}

fn outcomes(reports: &[Value; 4]) -> [&str; 4] {
    reports.each_ref().map(|report| report["outcome"].as_str().unwrap())
}

fn is_in_main(report: &Value) -> bool {
    report["stacks"][0]["frames"].as_array().unwrap().iter().any(|frame| frame["function"] == "main")
}

#[test]
fn a_clean_job_has_four_clean_files() {
    let folder = tempfile::tempdir().unwrap();
    let output = triage(folder.path(), "").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stdout).matches("has 100").count(), 4);
    assert_eq!(outcomes(&reports(folder.path())), ["clean"; 4]);
}

#[test]
fn the_ranks_that_are_killed_after_a_fault_say_where_they_were() {
    let folder = tempfile::tempdir().unwrap();
    assert!(!triage(folder.path(), "crash").output().unwrap().status.success());
    let reports = reports(folder.path());
    assert_eq!(outcomes(&reports), ["interrupted", "interrupted", "interrupted", "fault"]);
    assert_eq!(json!([reports[3]["rank"], reports[3]["fault"]["line"]]), json!([3, line("crash")]));
    assert!(reports.iter().all(is_in_main), "{reports:#?}");
}

/// As Hydra does it, with no SIGTERM first.
#[test]
fn so_do_ranks_that_get_sigkill() {
    let folder = tempfile::tempdir().unwrap();
    let mut launcher =
        Owned(triage(folder.path(), "hang").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    BufReader::new(launcher.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let processes = descendants(launcher.id());
    let rank = *processes.iter().find(|pid| crate::processes::parent(**pid) == launcher.id()).unwrap();
    signal(rank, "KILL");
    let reports = reports(folder.path());
    assert_eq!(outcomes(&reports), ["interrupted"; 4]);
    assert!(reports.iter().all(is_in_main), "{reports:#?}");
    assert_gone(&processes);
}
