//! `--capture`, with a real Python, real dumps and real cuda-gdb. `job.py` stands in for the launcher and the driver.

use super::{JOB, Site, dump, line, names_in, of_each, parsed, printed, text, verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

fn overrun() -> String {
    format!("fault,{}", dump("triton-oob"))
}

#[test]
fn a_fault_gives_its_rank_line_lane_and_address_and_the_others_are_grouped() {
    let (site, idle) = (Site::new(), format!("reduce,{}", dump("idle-light")));
    let (status, report) = verdict(&mut site.capture(&["--json"], &[&idle, &overrun(), &idle]));
    let (fault, access) = (&report["fault"], &report["fault"]["accesses"][0]);
    assert_eq!(
        json!([
            status,
            report["outcome"],
            report["rank"],
            report["pid"],
            fault["line"],
            access["lane"],
            access["address"]
        ]),
        json!([1, "fault", 1, site.pid("1"), 21, 13, "0x7f36c0b65000"])
    );
    assert_eq!(of_each(&report, "rank"), json!([1, 0, 2]));
    assert_eq!(of_each(&report, "outcome"), json!(["fault", "interrupted", "interrupted"]));
    assert_eq!(report["processes"][1]["python"][1]["line"], line(JOB, "reduce"));
    let callers = report["python"].as_array().unwrap();
    assert!(callers.iter().any(|frame| frame["line"] == line(JOB, "fault") && frame["function"] == "fault"));
    assert_has(text(&report["summary"]), "can be later than the launch");
    site.assert_nothing_runs(&["launcher", "0", "1", "2"]);

    let folder = Path::new(text(&report["dumps"]));
    assert_eq!((folder.metadata().unwrap().permissions().mode() & 0o777, names_in(folder).len()), (0o700, 6));
    std::fs::rename(folder, site.path("moved")).unwrap();
    let (status, again) = printed(site.triage(&["--core", "moved"]).output().unwrap());
    assert!(status == 1 && again.starts_with("Rank 1 faulted: Illegal read of 4 bytes at tri.py:21"));
    assert_has(&again, &format!("== Ranks 0, 2 wait in a collective at job.py:{} in reduce\n", line(JOB, "reduce")));
}

#[test]
fn only_a_blocking_launch_is_called_the_launch() {
    let (_, report) = verdict(Site::new().capture(&["--json"], &[&overrun()]).env("CUDA_LAUNCH_BLOCKING", "1"));
    assert_eq!(report["pythonIsLaunch"], true);
    assert_has(text(&report["summary"]), "was launched from job.py:");
}

#[test]
fn the_rank_that_missed_the_collective_comes_first() {
    // Its host may be what hangs, or its kernel.
    let spinning = format!("reduce,{}", dump("hang-lookback-li"));
    for (late, comment) in [("stall".into(), "stall"), (spinning, "reduce")] {
        let site = Site::new();
        let triage = site.interrupt(&mut site.capture(&["--json"], &["reduce", &late]), 2);
        let (status, report) = parsed(triage.wait_with_output().unwrap());
        assert_eq!(json!([status, report["outcome"], of_each(&report, "rank")]), json!([2, "interrupted", [1, 0]]));
        assert_has(text(&report["summary"]), &format!("Rank 1 is at job.py:{} in {comment}", line(JOB, comment)));
        assert_has(text(&report["summary"]), "while rank 0 waits in a collective");
        site.assert_nothing_runs(&["launcher", "0", "1", if comment == "stall" { "loader" } else { "1" }]);
    }
}

#[test]
fn a_rank_that_has_left_is_the_one_that_is_missed() {
    let site = Site::new();
    let triage = &mut site.capture(&["--json", "--timeout", "15"], &["reduce", "reduce", "finish"]);
    let (status, report) = verdict(triage);
    assert_eq!(json!([status, report["outcome"], of_each(&report, "rank")]), json!([1, "hang", [2, 0, 1]]));
    assert_has(text(&report["summary"]), "after 15 s. Rank 2 had ended, while ranks 0, 1 wait in a collective");
}

#[test]
fn a_job_that_ends_by_itself_leaves_no_folder() {
    for (act, status, outcome, code) in [("finish", 0, "clean", 0), ("finish,3", 2, "failed", 1)] {
        let site = Site::new();
        let (own, report) = verdict(&mut site.capture(&["--json"], &["finish", act]));
        assert_eq!(
            json!([own, report["outcome"], report["exitCode"], report["dumps"]]),
            json!([status, outcome, code, null])
        );
        assert!(names_in(site.path("all 'dumps'")).is_empty());
    }
}

#[test]
fn dumps_are_small_unless_asked_for_and_the_users_values_stay() {
    let flags = |options: &[&str], own: Option<&str>| {
        let site = Site::new();
        let mut triage = site.triage(options);
        triage.args(["--capture", "--", "sh", "-c", "sh -c 'echo $CUDA_COREDUMP_GENERATION_FLAGS'"]);
        triage.envs(own.map(|own| ("CUDA_COREDUMP_GENERATION_FLAGS", own)));
        printed(triage.output().unwrap()).1.lines().next().unwrap().to_owned()
    };
    assert!(["skip_global_memory", "skip_constbank_memory"].iter().all(|flag| flags(&[], None).contains(flag)));
    assert_eq!([flags(&["--full-dumps"], None), flags(&[], Some("log_only"))], ["skip_abort", "log_only"]);
}

#[test]
fn triton_gets_the_error_barrier_unless_the_user_has_options_of_their_own() {
    for (own, given) in [(None, "--make-errors-visible-at-exit"), (Some("-O2"), "-O2")] {
        let site = Site::new();
        let mut triage = site.triage(&["--capture", "--", "printenv", "PTXAS_OPTIONS"]);
        triage.envs(own.map(|own| ("PTXAS_OPTIONS", own)));
        assert_eq!(printed(triage.output().unwrap()).1.lines().next(), Some(given));
    }
}

#[test]
fn dumps_are_found_where_the_user_has_sent_them() {
    let site = Site::new();
    std::fs::copy(dump("gather-li"), site.path("own.1.16")).unwrap();
    let (status, report) = verdict(site.capture(&["--json"], &[&overrun()]).env("CUDA_COREDUMP_FILE", "own.%p.%t"));
    assert_eq!(json!([status, report["fault"]["line"], of_each(&report, "rank")]), json!([1, 21, [0]]));
    assert!(text(&report["dump"]).ends_with(&format!("/own.{}.17", site.pid("0"))));
}

#[test]
fn a_dump_that_does_not_fit_is_still_a_fault() {
    let site = Site::new();
    let triage = site.capture(&["--json"], &[&overrun()]);
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "ulimit -c 0; ulimit -f 64; exec \"$@\"", "sh"])
        .arg(triage.get_program())
        .args(triage.get_args());
    let (status, report) = verdict(limited.current_dir(site.path("")));
    assert_eq!(json!([status, report["outcome"], report["rank"], report["dump"]]), json!([1, "fault", 0, null]));
    assert_has(report["notes"].to_string(), "is full, or over a quota");
    assert_has(text(&report["summary"]), "Python was at job.py:");
}

#[test]
fn a_dump_that_never_comes_is_given_up() {
    let site = Site::new();
    let triage = site.interrupt(&mut site.capture(&["--dump-timeout", "1"], &["reduce,"]), 1);
    let (status, report) = printed(triage.wait_with_output().unwrap());
    assert_eq!(status, 2);
    assert_has(&report, "Its dump did not begin. Nothing was written for 1 s. Use --dump-timeout to wait longer.");
    assert_has(&report, &format!("#1 reduce at job.py:{}", line(JOB, "reduce")));
    site.assert_nothing_runs(&["launcher", "0"]);
}

#[test]
fn a_swallowed_fault_is_seen_by_its_xid() {
    let site = Site::new();
    std::fs::copy(tools::compile("tests/programs/nvml.c", &["-shared", "-fPIC"]), site.path("libnvidia-ml.so.1"))
        .unwrap();
    let triage = &mut site.capture(&["--json"], &["swallow"]);
    let (status, report) = verdict(triage.env("LD_LIBRARY_PATH", site.path("")).env("MOCK_GPU", site.path("")));
    assert_eq!(json!([status, report["fault"]["name"], report["exitCode"]]), json!([1, "Xid 31", 0]));
}

#[test]
fn a_fault_that_only_the_runtime_tells_of_is_never_clean() {
    let words =
        "Memory access fault by GPU node-2 (Agent handle: 0x55d0c0a0) on address 0x7f00dead0000. Reason: Unknown.";
    for (code, status, outcome) in [(134, 1, "fault"), (0, 2, "unknown")] {
        let script = format!("echo '{words}' >&2; exit {code}");
        let (own, report) = verdict(&mut Site::new().triage(&["--json", "--capture", "--", "sh", "-c", &script]));
        assert_eq!(json!([own, report["outcome"], report["exitCode"]]), json!([status, outcome, code]));
        assert_has(text(&report["summary"]), "0x7f00dead0000");
    }
}

#[test]
fn what_cannot_be_started_is_an_error() {
    let site = Site::new();
    std::fs::write(site.path("file"), "").unwrap();
    for (options, why) in [
        (&["--", "./absent"][..], "Cannot run ./absent"),
        (&["--dumps", "file/below", "--", "true"], "Cannot keep dumps in file/below"),
        (&["--dumps", "100%p", "--", "true"], "has no %"),
    ] {
        let (status, report) = verdict(site.triage(&["--capture", "--json"]).args(options));
        assert_eq!(json!([status, report["outcome"]]), json!([2, "error"]));
        assert_has(text(&report["summary"]), why);
    }
}

#[test]
fn an_assert_has_the_text_that_the_job_printed() {
    let site = Site::new();
    let words = "/src/Index.cu:111: operator(): block: [0,0,0], thread: [77,0,0] Assertion `index < size` failed.";
    std::fs::write(site.path("words"), words).unwrap();
    let act = format!("fault,{},words", dump("torch-index-assert-light"));
    let output = site.capture(&["--json"], &[&act]).output().unwrap();
    assert_has(String::from_utf8_lossy(&output.stderr), words);
    let (status, report) = parsed(output);
    assert_eq!(json!([status, report["fault"]["name"], report["fault"]["lane"]]), json!([1, "CUDA_EXCEPTION", 13]));
    for part in ["Index.cu:111", "index < size", "Python was at job.py:"] {
        assert_has(text(&report["summary"]), part);
    }
}

#[test]
fn a_launcher_under_plain_triage_is_not_clean() {
    let run = |act| {
        let site = Site::new();
        verdict(site.triage(&["--json", "--"]).arg(tools::python("3.12")).arg(tools::repo_root().join(JOB)).arg(act))
    };
    let (status, report) = run("finish");
    assert_eq!(json!([status, report["outcome"], report["exitCode"]]), json!([2, "unknown", 0]));
    assert_has(text(&report["summary"]), "triage --capture");
    assert_eq!(run("help_debugger").1["outcome"], "clean");
}
