//! Conditions that single out one of a million threads on a live NVIDIA GPU, from the launch to the stop.
//!
//! The driver can run the thread's block past the breakpoint. Such a run is timed to its end, and each row counts the hits.

use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target};
use crate::{Subject, build_kernel};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;
const BY_HAND: &str = "blockIdx.x == 3515 && threadIdx.x == 161";
/// Only reading each lane can tell.
const ON_DATA: &str = "v < 0";
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub fn measure() {
    let build = |source: &Path| build_kernel(Command::new("nvcc"), source, "big.gpu", &["-g", "-G", "-arch=native"]);
    let subject = Subject::marked("tests/kernels/big.cu", "// L_COND", build, &[]);
    let mut contenders = [BY_HAND, "item 900001", "i == 900001"].map(|condition| (condition, 0));
    let times = report::interleaved(&mut contenders, ROUNDS, |(condition, hits)| {
        let (time, has_stopped) = time_to_stop(&subject, condition);
        *hits += usize::from(has_stopped);
        vec![time]
    });
    let work =
        |(condition, hits): (&str, usize), runs| format!("`{condition}`, 1M threads, hit in {hits} of {runs} runs");
    let row = |work: String, time, target| report::times(&work, time, "block and thread", times[0], target);
    row(work(contenders[1], ROUNDS), times[1], Target::AtMost(1.1));
    row(work(contenders[2], ROUNDS), times[2], Target::AtMost(5.0));
    let (time, has_stopped) = time_to_stop(&subject, ON_DATA);
    row(work((ON_DATA, has_stopped.into()), 1), time, Target::None);
    let (bare, has_stopped) = time_in_debugger(&subject);
    let name = if has_stopped { "bare cuda-gdb" } else { "bare cuda-gdb, which missed it and ran to the end" };
    report::times(&work(contenders[0], ROUNDS), times[0], name, bare, Target::None);
    report::times("the slowest pause in `v < 0`", slowest_pause(&subject), "limit", LONGEST_PAUSE, Target::AtMost(1.0));
}

fn start(subject: &Subject, condition: &str) -> Adapter {
    let configuration = json!({"miDebuggerPath": tools::cuda_gdb(), "logFile": std::env::var("GPUSAN_BENCH_LOG").ok()});
    Adapter::start(own_command(), configuration, Some(subject), Some(condition))
}

fn time_to_stop(subject: &Subject, condition: &str) -> (Duration, bool) {
    let began = Instant::now();
    let mut adapter = start(subject, condition);
    let (has_stopped, time) = (adapter.stops(), began.elapsed());
    if has_stopped {
        adapter.show_line();
        let found = adapter.console("i");
        assert!(found.starts_with("900001"), "`{condition}` stopped where i is {found}");
    }
    (time, has_stopped)
}

fn time_in_debugger(subject: &Subject) -> (Duration, bool) {
    let (began, mut floor) = (Instant::now(), Floor::start(&tools::cuda_gdb()));
    floor.ask(&[
        format!("-file-exec-and-symbols {:?}", subject.program),
        format!("-break-insert -f \"{}:{}\"", subject.source.display(), subject.line),
        format!("-break-condition --force 1 {BY_HAND}"),
    ]);
    let stop = floor.run("-exec-run");
    (began.elapsed(), stop.contains("breakpoint-hit"))
}

/// Until the editor has the stack. The pauses fall in the kernel's start, and in the writing of a snapshot.
fn slowest_pause(subject: &Subject) -> Duration {
    let mut adapter = start(subject, ON_DATA);
    let pause = |seconds| {
        std::thread::sleep(Duration::from_secs_f64(seconds));
        let time = adapter.time(|adapter| {
            adapter.pause();
            adapter.show_line();
        });
        adapter.resume();
        time
    };
    [1.2, 3.0].map(pause).into_iter().max().unwrap()
}
