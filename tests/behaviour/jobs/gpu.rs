//! `examples/pytorch` under torchrun, with two ranks on a real GPU.

use super::{Site, line, of_each, parsed, text, verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::process::Output;

const SCRIPT: &str = "examples/pytorch/train.py";

fn torchrun(site: &Site, options: &[&str], blocks: &str, bug: &str) -> Output {
    let mut triage = site.triage(&["--capture", "--json", "--dumps", "dumps"]);
    triage.args(options).args(["--", "torchrun", "--standalone", "--nproc-per-node", "2"]);
    triage.arg(tools::repo_root().join(SCRIPT)).arg(bug).env("CUDA_LAUNCH_BLOCKING", blocks).output().unwrap()
}

fn in_script(process: &Value) -> &Value {
    process["python"].as_array().unwrap().iter().find(|frame| text(&frame["file"]).ends_with(SCRIPT)).unwrap()
}

#[test]
#[ignore = "needs an NVIDIA GPU, PyTorch and Triton: make test-gpu"]
fn a_triton_overrun_gives_its_rank_line_lane_and_address() {
    let output = torchrun(&Site::new(), &[], "0", "overrun");
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    let (status, report) = parsed(output);
    let weights = log.split_once("rank 1 are at 0x").unwrap().1.split_once('.').unwrap().0;
    let address = format!("{:#x}", u64::from_str_radix(weights, 16).unwrap() + 8_000_000_000);
    let (fault, access) = (&report["fault"], &report["fault"]["accesses"][0]);
    assert_eq!(
        json!([
            status,
            of_each(&report, "rank"),
            fault["line"],
            fault["workgroup"],
            fault["wave"],
            access["lane"],
            access["address"]
        ]),
        json!([1, [1, 0], line(SCRIPT, "overrun"), [3, 0, 0], 2, 13, address])
    );
    assert!(text(&fault["file"]).ends_with(SCRIPT));
}

#[test]
#[ignore = "needs an NVIDIA GPU, PyTorch and Triton: make test-gpu"]
fn a_bad_index_gives_the_assert_and_the_scripts_line() {
    let (status, report) = parsed(torchrun(&Site::new(), &[], "1", "index"));
    assert_eq!(json!([status, report["rank"], in_script(&report)["line"]]), json!([1, 1, line(SCRIPT, "index")]));
    for part in ["Warp Assert", "index out of bounds", &format!("launched from train.py:{}.", line(SCRIPT, "index"))] {
        assert_has(text(&report["summary"]), part);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU, PyTorch and Triton: make test-gpu"]
fn a_hang_names_its_rank_and_python_frame() {
    let (status, report) = parsed(torchrun(&Site::new(), &["--timeout", "25"], "0", "hang"));
    let lines = [0, 1].map(|index| &in_script(&report["processes"][index])["line"]);
    assert_eq!(
        json!([status, report["outcome"], of_each(&report, "rank"), lines]),
        json!([1, "hang", [1, 0], [line(SCRIPT, "hang"), line(SCRIPT, "collective")]])
    );
    assert!(of_each(&report, "dump").as_array().unwrap().iter().all(Value::is_string));
}

#[test]
#[ignore = "needs an NVIDIA GPU, PyTorch and Triton: make test-gpu"]
fn a_triton_kernels_last_store_has_its_lane_in_a_full_dump() {
    let site = Site::new();
    let mut triage = site.triage(&["--capture", "--full-dumps", "--json", "--dumps", "dumps", "--", "python3"]);
    let (status, report) = verdict(triage.arg(tools::repo_root().join("tests/kernels/optimised/tstore.py")));
    let fault = &report["fault"];
    assert_eq!(
        json!([status, fault["line"], fault["access"], fault["accesses"][0]["proven"]]),
        json!([1, 7, "write", true]),
        "{report}"
    );
}
