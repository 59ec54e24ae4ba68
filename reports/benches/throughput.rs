//! Throughput and peak heap on generated logs, beside a plain line count of the same stream.
//!
//! `cargo bench -p gpusan-reports [-- MEGABYTES]`

#[path = "../tests/behaviour/samples.rs"]
#[allow(dead_code)]
mod samples;

use std::hint::black_box;
use std::io::{self, BufRead, BufReader, Read};
use std::time::Duration;

use cpu_time::ThreadTime;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const DEFAULT_MEGABYTES: u64 = 1000;

fn main() -> io::Result<()> {
    let megabytes = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(DEFAULT_MEGABYTES);
    println!("{megabytes} MB for each stream, in CPU time");
    println!(
        "{:<18} {:>6} {:>16} {:>6} {:>14} {:>9}",
        "stream", "MB/s", "line count MB/s", "ratio", "peak heap MiB", "findings"
    );
    type Generate = fn() -> String;
    let streams: [(&str, Generate); 5] = [
        ("job log", job_log),
        ("only reports", only_reports),
        ("distinct findings", distinct),
        ("wide job", wide_job),
        ("one line", one_line),
    ];
    for (name, generate) in streams {
        let block = generate();
        let stream = || Repeated { block: block.as_bytes(), position: 0 }.take(megabytes * 1_000_000);
        let (_, counting) = timed(|| count_lines(stream()))?;

        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        let (report, parsing) = timed(|| gpusan_reports::parse(stream()))?;
        let peak = (HEAP.peak_usage() - before) as f64 / f64::from(1 << 20);

        let [speed, baseline] = [parsing, counting].map(|time| megabytes as f64 / time.as_secs_f64());
        let (ratio, findings) = (baseline / speed, report.findings.len());
        println!("{name:<18} {speed:>6.0} {baseline:>16.0} {ratio:>6.1} {peak:>14.1} {findings:>9}");
    }
    Ok(())
}

/// CPU time, so that a busy machine distorts less.
fn timed<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<(T, Duration)> {
    let start = ThreadTime::now();
    Ok((black_box(work()?), start.elapsed()))
}

fn count_lines(input: impl Read) -> io::Result<u64> {
    let (mut reader, mut lines) = (BufReader::with_capacity(64 * 1024, input), 0);
    while reader.skip_until(b'\n')? > 0 {
        lines += 1;
    }
    Ok(lines)
}

/// Time-stamped and ranked, with nine lines of program output for each line of a sample.
fn job_log() -> String {
    let mut log = String::new();
    for (rank, sample) in samples::all().iter().enumerate() {
        for line in sample.lines() {
            let prefix = format!("2031-05-06T07:08:09.{:07}Z {rank:>2}:", log.len());
            log += &format!("{prefix} {line}\n");
            log.extend((0..9).map(|step| {
                format!("{prefix} step {step}: residual 3.{}e-07, dt 0.0125, 48 cells refined\n", line.len())
            }));
        }
    }
    log
}

fn only_reports() -> String {
    samples::all().concat()
}

/// More places than are kept, to reach the bound on memory.
fn distinct() -> String {
    let sample = samples::text("nvidia/uninit.log");
    (1..50_000).map(|line| sample.replace(":27", &format!(":{line}"))).collect()
}

/// More ranks than are kept open, each with a finding of its own that names many blocks.
fn wide_job() -> String {
    let sample = samples::text("ascend/assembled-memcheck.log").replace("aiv(2,5-6)", "aiv(0-127)");
    let report: Vec<&str> = sample.lines().skip(2).take(6).collect();
    let of_rank =
        |rank| report.iter().map(move |line| format!("{rank}: {}\n", line.replace(":52", &format!(":{rank}"))));
    (1..10_000).flat_map(of_rank).collect()
}

fn one_line() -> String {
    ".".repeat(1 << 20)
}

struct Repeated<'a> {
    block: &'a [u8],
    position: usize,
}

impl Read for Repeated<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (&self.block[self.position..]).read(buffer)?;
        self.position = (self.position + length) % self.block.len();
        Ok(length)
    }
}
