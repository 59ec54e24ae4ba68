//! The dumps in `tests/cores/optimised`, against the addresses that their programs printed.

use super::{optimised, report, triage};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};

fn places(report: &Value) -> Vec<String> {
    let place = |frame: &Value| {
        let (function, file) = (frame["function"].as_str().unwrap(), frame["file"].as_str().unwrap());
        format!("{function} {}:{}", file.rsplit('/').next().unwrap(), frame["line"])
    };
    report["stacks"][0]["frames"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn each_dump_gives_its_line_lane_and_address() {
    let answers = std::fs::read(tools::repo_root().join("tests/cores/optimised/answers.json")).unwrap();
    let answers: serde_json::Map<String, Value> = serde_json::from_slice(&answers).unwrap();
    assert_eq!(answers.len(), 15);
    for (name, answer) in answers {
        let report = report(&optimised(&name));
        let fault = &report["fault"];
        // Triton's dump has no global memory, so nothing shows the address to be unmapped.
        let proven = name != "triton-oob";
        assert_eq!(fault["accesses"], json!([{"lane": 13, "address": answer["address"], "proven": proven}]), "{name}");
        assert_eq!(fault["lane"], json!(proven.then_some(13)), "{name}");
        let file = fault["file"].as_str().and_then(|file| file.rsplit('/').next());
        assert_eq!(json!([file, fault["line"]]), json!([answer["file"], answer["line"]]), "{name}");
        assert_eq!(report["stacks"][0]["lane"], 13, "{name}");
    }
}

#[test]
fn the_verdict_says_why_the_address_is_bad() {
    let by = "by warp (3,0,0)/2 lane 13, thread (77,0,0)";
    for (name, what, why) in [
        (
            "gather-li",
            "Illegal read of 4 bytes at faults.cu:14",
            "0x7f2edf668c00 is argument 1 + 4 × 300000000, outside all mapped memory.",
        ),
        (
            "misaligned-no",
            "Misaligned read of 16 bytes in misaligned",
            "0x7f729fe00648 is argument 1 + 1608 bytes, not a multiple of 16.",
        ),
        (
            "shared_over-G",
            "Illegal write of 4 bytes at faults.cu:36",
            "local#0x13c80 is past the end of the block's shared memory, at 0x600.",
        ),
        // The exception's name is Warp Illegal Instruction.
        ("gather-G", "Illegal read of 4 bytes at faults.cu:14", "0x7f7ef8b65000 is argument 1 + 4 × 2000000000,"),
    ] {
        assert_has(triage(&optimised(name), &[]), &format!("{what}, {by}: {why}"));
    }
}

#[test]
fn all_lanes_of_a_dump_can_be_guilty() {
    let fault = &report(&optimised("gemm-li"))["fault"];
    let lanes: Vec<_> =
        fault["accesses"].as_array().unwrap().iter().map(|own| json!([own["lane"], own["proven"]])).collect();
    assert_eq!(lanes, Vec::from_iter((0..32).map(|lane| json!([lane, true]))));
    assert_eq!(fault["accesses"][13]["address"], "0x7f443be00034");
    assert_eq!(json!([fault["access"], fault["size"]]), json!(["read", 4]));

    let text = triage(&optimised("torch-stock-oob-light"), &[]);
    assert_has(&text, "in at::native::vectorized_elementwise_kernel<…>, by warp (0,0,0)/0 lane 0");
    assert_has(&text, "is the pointer at byte 8 of argument 3, outside all mapped memory. Also bad: lanes 1-31.");
}

#[test]
fn an_overflowed_index_is_suspected_in_a_dump_with_no_memory() {
    let report = report(&optimised("triton-matmul"));
    assert_has(report["summary"].as_str().unwrap(), "as if a 32-bit index had overflowed. Also suspect: lanes 1-31.");
    assert_eq!(json!([report["fault"]["lane"], report["fault"]["accesses"][0]["proven"]]), json!([null, false]));
}

#[test]
fn an_assert_has_no_access() {
    let fault = &report(&optimised("assert-li"))["fault"];
    assert_eq!(json!([fault["lane"], fault["instruction"], fault["accesses"]]), json!([13, null, []]));
}

#[test]
fn inlined_calls_are_frames_and_the_fault_is_on_the_users_line() {
    let atomic = report(&optimised("atomic-li"));
    assert_eq!(places(&atomic), ["atomicAdd device_atomic_functions.hpp:107", "histogram faults.cu:49"]);
    assert_eq!(json!([atomic["fault"]["access"], atomic["fault"]["function"]]), json!(["atomic", "histogram"]));
    let copy = places(&report(&optimised("cpasync-li")));
    assert_eq!(copy[3..], ["__pipeline_memcpy_async cuda_pipeline_primitives.h:69", "cpasync faults.cu:78"]);
    let lines: Vec<_> =
        places(&report(&optimised("misaligned-li"))).iter().map(|own| own[own.len() - 2..].to_owned()).collect();
    assert_eq!(lines, ["24", "28"]);
}

#[test]
fn with_no_line_table_there_are_the_code_and_the_arguments() {
    let dump = optimised("gather-no");
    assert_has(triage(&dump, &[]), "IMAD.WIDE R4,R3,0x4,R4\n=> 0x7fa1177ac300  LDG.E R4,desc[UR4][R4.64]\n");
    let report = report(&dump);
    assert_eq!(report["fault"]["pc"], "0x7fa1177ac300");
    let locals = report["stacks"][0]["frames"][0]["locals"].as_array().unwrap();
    let shown = |at: usize| json!([locals[at]["name"], locals[at]["type"], locals[at]["value"]]);
    assert_eq!(shown(0), json!(["argument 1", "float const*", "0x7fa10fe00000"]));
    assert_eq!(shown(3), json!(["argument 4", "int", "768"]));
}

#[test]
fn of_a_warp_that_has_ended_the_instruction_is_left() {
    let fault = &report(&optimised("store-null-li"))["fault"];
    assert_eq!(json!([fault["line"], fault["access"], fault["size"], fault["accesses"]]), json!([6, "write", 4, []]));
    assert_has(fault["instruction"].as_str().unwrap(), "STG.E ");
}

#[test]
fn a_missing_disassembler_is_named() {
    let mut command = std::process::Command::new(tools::adapter());
    let old = tools::tools_dir().unwrap().join("cuda-gdb-12.9/bin/cuda-gdb");
    command.args(["triage", "--debugger"]).arg(old).arg("--core").arg(optimised("gather-li"));
    let text = String::from_utf8(command.env("PATH", "").output().unwrap().stdout).unwrap();
    assert_has(&text, "at faults.cu:14 in warp (3,0,0)/2.");
    assert_has(&text, "It needs cuobjdump and nvdisasm on PATH");
}

#[test]
fn a_source_that_has_moved_has_one_path() {
    let report = report(&optimised("atomic-li"));
    let moved = json!(tools::repo_root().join("tests/kernels/optimised/faults.cu"));
    let places =
        report["waves"].as_array().unwrap().iter().chain([&report["fault"], &report["stacks"][0]["frames"][1]]);
    assert_eq!(Vec::from_iter(places.map(|place| &place["file"])), [&moved; 4]);
}
