//! A dump of a full H100: opening it, moving about in it, and searching it.

use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, interleaved, median};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::path::Path;
use std::time::{Duration, Instant};

const BLOCKS: usize = 3168;
const SAMPLED_BLOCKS: usize = 64;
const BLOCK_SIZE: usize = 64;
const MATCH: usize = 202_000;
const OPENINGS: usize = 5;

pub fn open(dump: &Path) -> Adapter {
    let sources = tools::repo_root().join("tests/kernels");
    let configuration = json!({"coreDumpPath": dump, "miDebuggerPath": tools::cuda_gdb(), "cwd": sources});
    let mut adapter = Adapter::launch(own_command(), configuration, None);
    assert!(adapter.redraw() > 0);
    adapter
}

fn open_bare(dump: &Path) -> Floor {
    let mut floor = Floor::start(&tools::cuda_gdb());
    let replies = floor.ask(&[&format!("-target-select cudacore {}", dump.display()), "-cuda-info-warps device 0"]);
    assert!(replies[1].contains(&format!("nr_rows=\"{}\"", 2 * BLOCKS)));
    floor
}

/// The time that one lane takes, with two commands a lane in one pipeline. cuda-gdb slows down as it goes on, so the
/// first blocks show it at its best.
fn lane_by_lane(floor: &mut Floor) -> Duration {
    let start = Instant::now();
    for blocks in Vec::from_iter(0..SAMPLED_BLOCKS).chunks(2) {
        let lanes = blocks.iter().flat_map(|block| (0..BLOCK_SIZE).map(move |thread| (block, thread)));
        let ask = |(block, thread)| {
            // Within a warp there is a much cheaper way.
            let switch = match thread % 32 {
                0 => format!("-cuda-focus-switch block ({block},0,0) thread ({thread},0,0)"),
                lane => format!("-cuda-focus-switch lane {lane}"),
            };
            [switch, format!("-data-evaluate-expression gid=={MATCH}")]
        };
        let replies = floor.ask(&Vec::from_iter(lanes.flat_map(ask)));
        assert!(replies.iter().step_by(2).all(|switch| switch.starts_with("^done")));
    }
    start.elapsed() / (SAMPLED_BLOCKS * BLOCK_SIZE) as u32
}

/// Each move is to a lane that has not been seen, in a wave that has not or in the same one.
fn moves(adapter: &mut Adapter, blocks: [usize; 3]) -> [Vec<Duration>; 2] {
    let [mut to_waves, mut to_lanes] = [Vec::new(), Vec::new()];
    for (block, index) in blocks.into_iter().flat_map(|block| [(block, 0), (block, 1)]) {
        to_waves.push(adapter.time(|adapter| {
            adapter.console(&format!("wave ({block},0,0)/{index}"));
            adapter.await_stop();
            adapter.redraw();
        }));
        to_lanes.extend((1..4).map(|lane| {
            adapter.time(|adapter| {
                adapter.console(&format!("lane {lane}"));
                adapter.redraw();
            })
        }));
    }
    [to_waves, to_lanes]
}

pub fn measure() {
    let archive = tools::shared().map(|shared| shared.join("cores/halt-6336.nvcore.xz")).filter(|path| path.is_file());
    let Some(archive) = archive else {
        return report::skipped("`halt-6336`", "GPUSAN_SHARED names no folder with cores/halt-6336.nvcore.xz");
    };
    let (large, small) = (tools::unpack(archive), tools::core("halt-8"));
    let opening = |is_own: &mut bool| {
        let began = Instant::now();
        let _sessions = (is_own.then(|| open(&large)), (!*is_own).then(|| open_bare(&large)));
        vec![began.elapsed()]
    };
    let medians = interleaved(&mut [true, false], OPENINGS, opening);
    report::times("`halt-6336`: launch to summarised locals", medians[0], "floor", medians[1], Target::AtMost(1.15));

    let (mut in_large, mut in_small, mut searches, mut peak) = (Vec::new(), Vec::new(), Vec::new(), 0f64);
    for _ in 0..OPENINGS {
        let mut adapter = open(&large);
        in_large.push(moves(&mut adapter, [0, 1500, 3000]));
        in_small.push(moves(&mut open(&small), [0, 1, 3]));
        // The first search also indexes the dump.
        searches.push(
            [(format!("find gid == {MATCH}"), "item (202000,0,0)"), ("find gid < 0".into(), "No match")]
                .map(|(line, expected)| adapter.time(|adapter| assert!(adapter.console(&line).contains(expected)))),
        );
        peak = peak.max(adapter.peak_memory());
    }
    for (kind, name) in ["wave", "lane"].into_iter().enumerate() {
        let [large, small] =
            [&in_large, &in_small].map(|runs| median(runs.iter().flat_map(|run| run[kind].clone()).collect()));
        report::times(&format!("`halt-6336`: change {name} and redraw"), large, "`halt-8`", small, Target::AtMost(1.5));
    }
    let per_lane = lane_by_lane(&mut open_bare(&large));
    let slow = [MATCH, BLOCKS * BLOCK_SIZE].map(|lanes| per_lane * lanes as u32);
    for (kind, name) in ["`find gid == 202000`", "`find` with no match"].into_iter().enumerate() {
        let own = median(searches.iter().map(|run| run[kind]).collect());
        report::times(
            &format!("`halt-6336`: {name}"),
            own,
            "lane by lane, scaled up",
            slow[kind],
            Target::AtMost(0.02),
        );
    }
    report::memory("`halt-6336`: peak memory, searches included", peak, "budget", 64.0, Target::AtMost(1.0));
}
