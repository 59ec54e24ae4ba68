//! `stats` on 64 MiB: in a dump beside reading the file, and live beside the debugger's fastest raw read.

use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, interleaved, median};
use crate::{Subject, build_kernel, dump};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::cell::RefCell;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const SIZE: usize = 64 << 20;
const ROUNDS: usize = 15;
const LIVE_ROUNDS: usize = 3;
/// Each floor is the best of these lengths of a read.
const FILE_READS: [usize; 3] = [64 << 10, 256 << 10, 1 << 20];
const DEBUGGER_READS: [usize; 5] = [256 << 10, 1 << 20, 4 << 20, 16 << 20, SIZE];

fn time_stats(adapter: &mut Adapter, buffer: &str) -> Duration {
    adapter.time(|adapter| {
        let reply = adapter.console(&format!("stats {buffer},4096x4096"));
        assert!(reply.contains("16777216 elements") && !reply.contains("unreadable"), "{reply}");
    })
}

pub fn without_gpu() {
    in_dump();
    let build = |source: &Path| tools::compile(source, &[]);
    let subject = Subject::new("tests/programs/buffers.cpp", build, &[]);
    let read = |file: &str, first, length| format!("dump binary memory {file} {first} {}", first + length as u64);
    live("`stats` on 64 MiB of the host, live", &tools::gdb(), &subject, "huge", read);
}

pub fn on_gpu() {
    let build = |source: &Path| build_kernel(Command::new("nvcc"), source, "matrix.gpu", &["-g", "-G", "-arch=native"]);
    let subject = Subject::marked("tests/kernels/matrix.cu", "// in the kernel", build, &[]);
    // `dump binary memory` is no floor here, as it gives zeros.
    let read = |file: &str, first, length| format!("dump binary value {file} *(@global char*){first}@{length}");
    live("`stats` on 64 MiB of a live GPU", &tools::cuda_gdb(), &subject, "M", read);
}

/// The file is in the page cache, and the floor reads it into one buffer again and again.
fn in_dump() {
    let path = tools::core("matrix");
    let adapter = RefCell::new(dump::open(&path));
    let turn = |read: &mut Option<usize>| {
        let Some(length) = *read else { return vec![time_stats(&mut adapter.borrow_mut(), "M")] };
        let (mut file, mut bytes, start) = (File::open(&path).unwrap(), vec![1; length], Instant::now());
        (0..SIZE / length).for_each(|_| file.read_exact(&mut bytes).unwrap());
        vec![start.elapsed()]
    };
    let medians = interleaved(&mut [&[None], &FILE_READS.map(Some)[..]].concat(), ROUNDS, turn);
    let floor = *medians[1..].iter().min().unwrap();
    report::times("`stats` on 64 MiB of a dump", medians[0], "reading the file", floor, Target::AtMost(3.0));
    report::memory("the same: peak memory", adapter.borrow().peak_memory(), "budget", 64.0, Target::AtMost(1.0));
}

/// A stopped kernel holds the GPU, so the sessions take turns. The floor writes to memory, and never reads that back.
fn live(work: &str, debugger: &Path, subject: &Subject, buffer: &str, read: impl Fn(&str, u64, usize) -> String) {
    let mut adapter = Adapter::launch(own_command(), json!({"miDebuggerPath": debugger}), Some(subject));
    adapter.redraw();
    let own = median((0..LIVE_ROUNDS).map(|_| time_stats(&mut adapter, buffer)).collect());
    drop(adapter);

    let (mut bare, folder) = (Floor::stopped(debugger, subject), tempfile::tempdir_in("/dev/shm").unwrap());
    let file = folder.path().join("bytes").display().to_string();
    let replies =
        bare.ask(&["-gdb-set max-value-size unlimited", &format!("-data-evaluate-expression (long){buffer}")]);
    let address: u64 = replies[1].split('"').nth(1).unwrap().parse().unwrap();
    let bare = RefCell::new(bare);
    let turn = |length: &mut usize| {
        let command =
            |done: usize| format!("-interpreter-exec console \"{}\"", read(&file, address + done as u64, *length));
        let (commands, start) = (Vec::from_iter((0..SIZE).step_by(*length).map(command)), Instant::now());
        assert!(bare.borrow_mut().ask(&commands).iter().all(|reply| reply.starts_with("^done")));
        vec![start.elapsed()]
    };
    let floors = interleaved(&mut DEBUGGER_READS.clone(), LIVE_ROUNDS, turn);
    let (floor, length) = floors.into_iter().zip(DEBUGGER_READS).min().unwrap();
    report::times(work, own, &format!("`dump binary`, {} KiB at a time", length >> 10), floor, Target::AtMost(1.5));
}
