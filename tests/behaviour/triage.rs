//! `gpusan-dap triage` on kernels. `tests/launch/triage.rs` has it as a batch job.

use crate::rig::{Rig, assert_has, build_for_gpu, kernel_source};
use gpusan_dap_tests::{rocm, tools};
use serde_json::{Value, json};
use std::process::Command;

while_running!(a_fault_names_its_lane, a_clean_run_exits_0, the_wave_that_missed_a_barrier_comes_first);

fn triage() -> Command {
    let mut command = Command::new(tools::adapter());
    command.arg("triage").env("PATH", tools::search_path()).current_dir(tools::repo_root().join("tests/kernels"));
    command
}

fn output(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    eprintln!("{}{}", String::from_utf8_lossy(&output.stderr), String::from_utf8_lossy(&output.stdout));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn live(rig: Rig, options: &[&str], kernel: &str, arguments: &[&str]) -> (i32, Value) {
    let mut command = triage();
    command.arg("--json").args(options);
    if rig == Rig::Gpu {
        command.arg("--").arg(build_for_gpu(kernel));
    } else if rig == Rig::RocGdb {
        let program = rocm::build(&kernel_source(kernel), &rocm::target());
        command.arg("--precise-memory").arg("--debugger").arg(tools::rocgdb()).arg("--").arg(program);
    } else {
        let program = rocgdb_stand_in::build_kernel(&kernel_source(kernel), &tools::artifacts_dir());
        command.arg("--precise-memory").arg("--debugger").arg(tools::stand_in()).arg("--").arg(program);
    }
    let (status, text) = output(command.args(arguments));
    (status, serde_json::from_str(&text).unwrap())
}

fn dump(name: &str, options: &[&str]) -> (i32, String) {
    output(triage().args(options).arg("--debugger").arg(tools::cuda_gdb()).arg("--core").arg(tools::core(name)))
}

fn local<'a>(stack: &'a Value, name: &str) -> &'a Value {
    let mut locals = stack["frames"].as_array().unwrap().iter().flat_map(|frame| frame["locals"].as_array().unwrap());
    locals.find(|local| local["name"] == name).unwrap_or_else(|| panic!("no {name} in {stack:#}"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn a_dump_reads_as_a_short_text() {
    let (status, report) = dump("halt-8", &[]);
    assert_eq!(status, 1);
    assert!(report.lines().next().unwrap().ends_with("at halt.cu:8 in warp (2,0,0)/1 lane 1."));
    for part in [
        "8 warps:\n  halt.cu:8: 1 warp ((2,0,0)/1)\n  halt.cu:25: 7 warps (",
        "#0 scale at halt.cu:8\n     | __trap();",
        "#1 tile_sum at halt.cu:24",
        "gid = 161 (160 + lane)\n",
        "tile = {128, 129, ",
        "lanes 0, 2, … 30: divergent at halt.cu:24",
    ] {
        assert_has(&report, part);
    }
    assert!(report.lines().count() < 40);
}

#[test]
fn every_dump_gives_its_known_answer() {
    // The line, the workgroup, the warp, the lane if it is known, and the suspect if it is not.
    let answers = [
        ("assert", 19, [2, 0, 0], 1, Ok(5)),
        ("calls", 11, [0, 0, 0], 0, Ok(5)),
        ("halt-8", 8, [2, 0, 0], 1, Ok(1)),
        ("halt-optimised", 24, [2, 0, 0], 1, Ok(1)),
        ("inlined", 8, [1, 1, 0], 0, Ok(20)),
        ("numbers", 12, [0, 0, 0], 0, Ok(3)),
        ("references", 11, [0, 0, 0], 0, Ok(2)),
        ("shapes", 9, [1, 0, 1], 2, Ok(4)),
        ("streams", 10, [1, 0, 0], 0, Err(9)),
        ("wild", 14, [2, 0, 0], 1, Ok(5)),
    ];
    for (name, line, workgroup, wave, lane) in answers {
        let (status, report) = dump(name, &["--json"]);
        let report: Value = serde_json::from_str(&report).unwrap();
        let fault = &report["fault"];
        assert_eq!(
            json!([status, report["outcome"], fault["line"], fault["workgroup"], fault["wave"], fault["lane"]]),
            json!([1, "fault", line, workgroup, wave, lane.ok()]),
            "{name}"
        );
        assert_eq!([&report["waves"][0]["line"], &report["stacks"][0]["frames"][0]["line"]], [line, line], "{name}");
        if let Err(suspect) = lane {
            assert_has(text(&report["summary"]), &format!(" lane {suspect},"));
        }
    }
}

/// The summary, and each line with its count and whether it is a barrier.
fn optimised_hang(name: &str, has_source: bool) -> (Value, Value) {
    let (mut command, empty) = (triage(), tempfile::tempdir().unwrap());
    command.current_dir(if has_source {
        tools::repo_root().join("tests/kernels/optimised")
    } else {
        empty.path().into()
    });
    command.args(["--json", "--debugger"]).arg(tools::cuda_gdb()).arg("--core");
    let report: Value =
        serde_json::from_str(&output(command.arg(tools::core(&format!("optimised/{name}")))).1).unwrap();
    assert_eq!(report["waves"][0]["source"].is_string(), has_source);
    let lines = report["waves"].as_array().unwrap().iter();
    (report["summary"].clone(), lines.map(|line| json!([line["line"], line["count"], line["atBarrier"]])).collect())
}

#[test]
fn in_a_dump_a_warp_with_one_late_lane_is_not_at_the_barrier() {
    // In block 9 the lanes that wait are the active ones.
    for has_source in [true, false] {
        let (summary, lines) = optimised_hang("hang-lookback-li", has_source);
        assert_has(text(&summary), "30 warps wait at the barrier at sync.cu:13, but 10 warps are at sync.cu:10.");
        assert_eq!(lines, json!([[10, 10, false], [13, 30, true]]));
    }
}

#[test]
fn in_a_dump_a_wait_on_an_mbarrier_is_a_barrier() {
    for has_source in [true, false] {
        let (summary, lines) = optimised_hang("hang-mbar-li", has_source);
        assert_has(text(&summary), "Every warp waits at the barrier at sync.cu:23.");
        assert_eq!(lines, json!([[23, 4, true]]));
    }
}

#[test]
fn a_debugger_that_cannot_open_the_dump_cannot_tell() {
    let (status, report) =
        output(triage().arg("--json").arg("--debugger").arg(tools::gdb()).arg("--core").arg(tools::core("wild")));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!((status, text(&report["outcome"])), (2, "error"));
    assert_has(text(&report["summary"]), "is a GPU dump for cuda-gdb");
}

fn a_fault_names_its_lane(rig: Rig) {
    let (status, report) = live(rig, &[], "bugs", &["wild"]);
    assert_eq!(json!([status, report["outcome"], report["fault"]["line"]]), json!([1, "fault", 14]));
    assert_has(text(&report["fault"]["thread"]), &rig.wave_of(165));
    rig.assert_blames(text(&report["summary"]), rig.lane_of(165), "to = 0x40.");
    assert_has(text(&local(&report["stacks"][0], "to")["summary"]), &format!("lane {}: 0x40", rig.lane_of(165)));
}

fn a_clean_run_exits_0(rig: Rig) {
    let (status, report) = live(rig, &[], "tile", &[]);
    assert_eq!(json!([status, report["outcome"], report["exitCode"], report["fault"]]), json!([0, "clean", 0, null]));
}

fn the_wave_that_missed_a_barrier_comes_first(rig: Rig) {
    // A busy machine may not have come to the hang by the first limit.
    let has_settled = |(_, report): &(i32, Value)| report["waves"].as_array().is_some_and(|lines| lines.len() == 2);
    let mut runs = ["8", "25", "90"].into_iter().map(|limit| live(rig, &["--timeout", limit], "barrier", &[]));
    let (status, report) = runs.find(has_settled).expect("waves on two lines");
    let lines = report["waves"].as_array().unwrap().iter();
    let lines: Vec<_> = lines.map(|line| json!([line["count"], line["atBarrier"], line["awaited"]])).collect();
    let others = 256 / rig.width() - 1;
    assert_eq!(
        json!([status, report["outcome"], lines]),
        json!([1, "hang", [[1, false, true], [others, true, false]]])
    );
    let (stack, late) = (&report["stacks"][0], format!("{} (2,0,0)/{others}", rig.word()));
    assert_has(text(&report["summary"]), &format!("barrier.cu:11, but {late}"));
    assert_has(text(&stack["thread"]), &late);
    assert_eq!(stack["frames"][0]["line"], 10);
    assert_eq!(local(stack, "gid")["summary"], format!("{} + lane", 768 - rig.width()));
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn on_a_gpu_a_launch_whose_error_is_swallowed_is_a_fault() {
    let (status, report) = live(Rig::Gpu, &[], "swallowed", &[]);
    assert_eq!(json!([status, report["outcome"], report["exitCode"]]), json!([1, "fault", 0]));
    assert_has(text(&report["summary"]), "Launch");
}
