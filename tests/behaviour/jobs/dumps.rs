//! One report on several dumps, and `--eval`.

use super::{Site, dump, of_each, printed, text, verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

/// Each dump is a second younger than the one before.
fn site_with(dumps: &[(&str, &str)]) -> Site {
    let site = Site::new();
    for (age, (name, path)) in (0..).zip(dumps) {
        let path = site.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(dump(name), &path).unwrap();
        File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(age)).unwrap();
    }
    site
}

#[test]
fn the_earliest_fault_leads_and_the_same_place_is_one_entry() {
    let site = site_with(&[
        ("hang-mbar-li", "all/n1/a"),
        ("triton-oob", "all/n2/z"),
        ("gather-li", "all/n1/b"),
        ("gather-li", "all/n2/c"),
    ]);
    fs::write(site.path("all/job.log"), "not a dump").unwrap();
    let (status, report) = verdict(&mut site.triage(&["--json", "--core", "all"]));
    assert_eq!(json!([status, report["fault"]["line"]]), json!([1, 21]));
    assert_eq!(of_each(&report, "dump"), json!(["all/n2/z", "all/n1/b", "all/n2/c", "all/n1/a"]));
    let (_, report) = printed(site.triage(&["--core", "all/n1", "--core", "all/n2/c"]).output().unwrap());
    assert!(report.starts_with("b faulted first, of 2 that did: Illegal read"));
    assert_eq!(report.matches("\n== ").count(), 2);
    assert_has(&report, "\n== b, c faulted at faults.cu:14\n");
}

#[test]
fn an_idle_gpu_stands_out_among_busy_ones() {
    let site = site_with(&[("hang-mbar-li", "a"), ("hang-mbar-li", "b"), ("idle-light", "c")]);
    let (status, report) = verdict(&mut site.triage(&["--json", "--core", "."]));
    assert_eq!(json!([status, report["stacks"], report["notes"]]), json!([0, [], []]));
    assert_eq!(report["summary"], "None of the 3 has a fault. c is running no kernel, while a, b are in mbar.");
}

#[test]
fn a_dump_that_cannot_be_read_keeps_the_rest_from_being_clean() {
    let site = site_with(&[("hang-mbar-li", "all/a.nvcore"), ("torch-cut-short", "all/b.nvcore")]);
    let (status, report) = verdict(&mut site.triage(&["--json", "--core", "all"]));
    assert_eq!(
        json!([status, report["outcome"], of_each(&report, "outcome")]),
        json!([2, "unknown", ["clean", "error"]])
    );
    assert_has(text(&report["processes"][1]["summary"]), "b.nvcore is cut short");
}

#[test]
fn many_dumps_show_progress_and_none_is_an_error() {
    let site = Site::new();
    let (status, report) = verdict(&mut site.triage(&["--json", "--core", "."]));
    assert_eq!(json!([status, report["outcome"], report["summary"]]), json!([2, "error", "There is no dump in .."]));
    (0..1000).for_each(|index| fs::write(site.path(&format!("{index}.nvcore")), "").unwrap());
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -n 256; exec \"$0\" triage --json --core ."]).arg(tools::adapter());
    let output = limited.current_dir(site.path("")).output().unwrap();
    assert_has(String::from_utf8_lossy(&output.stderr), "Read 1 of 1000 dumps.");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_has(text(&report["summary"]), "1000 of 1000 cannot be read.");
    for summary in of_each(&report, "summary").as_array().unwrap() {
        assert_has(text(summary), "is cut short");
    }
}

#[test]
fn console_lines_run_in_order_at_the_fault() {
    let site = Site::new();
    let lines = ["gid", "lane 3", "gid", "no_such_name"].into_iter().flat_map(|line| ["--eval", line]);
    let (status, report) = verdict(site.triage(&["--json", "--core"]).arg(tools::core("halt-8")).args(lines));
    let evaluated = &report["evaluated"];
    assert_eq!(
        json!([status, evaluated[0]]),
        json!([1, {"line": "gid", "result": "161 (160 + lane; 16 lanes not in this call)"}])
    );
    assert_eq!(evaluated[2]["result"], "163 (160 + lane; 16 lanes not in this call)");
    assert_has(text(&evaluated[3]["error"]), "no_such_name");
    let (_, report) = printed(site.triage(&["--eval", "1 + 1", "--", "true"]).output().unwrap());
    assert_has(report, "> 1 + 1\n  error: There was no stop");
}
