//! `find` in a full GPU: through a pointer in a dump, and live.

use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, median};
use crate::{Subject, build_kernel, dump};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const LEFT_OUT: &str = "skip_global_memory,skip_nonrelocated_elf_images,skip_constbank_memory";
const LEAST_LANES: usize = 100_000;
const ROUNDS: usize = 3;
/// Each writes two snapshots.
const LIVE_ROUNDS: usize = 2;

fn time_search(adapter: &mut Adapter, condition: &str) -> Duration {
    adapter.time(|adapter| {
        let reply = adapter.console(&format!("find all {condition}"));
        let counts = reply.lines().next().unwrap().split(' ').flat_map(str::parse::<usize>);
        assert!(counts.max() > Some(LEAST_LANES) && !reply.contains("No snapshot"), "{reply}");
    })
}

/// That dump has no global memory, so the indices are into shared and private memory.
pub fn in_dump() {
    let archive = tools::shared().map(|shared| shared.join("cores/halt-6336.nvcore.xz")).filter(|path| path.is_file());
    let Some(archive) = archive else {
        return report::skipped("`halt-6336`", "GPUSAN_SHARED names no folder with cores/halt-6336.nvcore.xz");
    };
    let mut adapter = dump::open(&tools::unpack(archive));
    let conditions = ["gid + tid < 0", "tile[tid] + scratch[tid % 4] < 0"];
    let rounds = [(); ROUNDS].map(|()| conditions.map(|condition| time_search(&mut adapter, condition)));
    let [locals, indexed] = [0, 1].map(|kind| median(rounds.map(|round| round[kind]).into()));
    let work = format!("`halt-6336`: `find all {}`", conditions[1]);
    report::times(&work, indexed, &format!("`{}`", conditions[0]), locals, Target::AtMost(2.0));
}

pub fn live() {
    let build = |source: &Path| build_kernel(Command::new("nvcc"), source, "big.gpu", &["-g", "-G", "-arch=native"]);
    let subject = Subject::marked("tests/kernels/big.cu", "// L_COND", build, &[]);
    let (mut floor, mut first, mut local, mut pointer) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut peak = 0f64;
    // A stopped kernel holds the GPU, so the sessions take turns.
    for _ in 0..LIVE_ROUNDS {
        let configuration =
            json!({"miDebuggerPath": tools::cuda_gdb(), "logFile": std::env::var("GPUSAN_BENCH_LOG").ok()});
        let mut adapter = Adapter::launch(own_command(), configuration, Some(&subject));
        adapter.redraw();
        first.push(time_search(&mut adapter, "i == 100001 || isnan(x[i])"));
        local.push(time_search(&mut adapter, "i < 0"));
        pointer.push(time_search(&mut adapter, "isnan(x[i])"));
        peak = peak.max(adapter.peak_memory());
        drop(adapter);
        floor.push(write_snapshot(&mut Floor::at_breakpoint(&tools::cuda_gdb(), &subject)));
    }
    let [floor, first, local, pointer] = [floor, first, local, pointer].map(median);
    report::times("live GPU, full: `find all`", first, "writing the snapshot", floor, Target::AtMost(1.3));
    report::times("the same stop again: `find all i < 0`", local, "writing the snapshot", floor, Target::None);
    report::times("the same stop again: `find all isnan(x[i])`", pointer, "`i < 0`", local, Target::AtMost(2.0));
    report::memory("live GPU, full: peak memory", peak, "budget", 64.0, Target::AtMost(1.0));
}

fn write_snapshot(floor: &mut Floor) -> Duration {
    let (file, start) = (tempfile::tempfile().unwrap(), Instant::now());
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    let command = format!("generate-core-file --no-cpu --cuda-flags {LEFT_OUT} --cuda-core-file {path}");
    floor.ask(&[format!("-interpreter-exec console {command:?}")]);
    assert!(file.metadata().unwrap().len() > LEAST_LANES as u64);
    start.elapsed()
}
