//! What `triage --capture` costs a PyTorch job, and how soon it reports. It needs an NVIDIA GPU.

use crate::report::{self, Target, interleaved};
use gpusan_dap_tests::tools;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const ROUNDS: usize = 15;
const MAX_REPORT_TIME: Duration = Duration::from_secs(15);

pub fn measure() {
    let dumps = tempfile::tempdir().expect("there is a temporary folder");
    let python = |is_captured: bool, script: &[&str]| {
        let mut command = Command::new(if is_captured { tools::adapter() } else { "python3".into() });
        if is_captured {
            command.args(["triage", "--capture", "--dumps"]).arg(dumps.path()).args(["--", "python3"]);
        }
        command.args(script).current_dir(tools::repo_root().join("tests/kernels/optimised"));
        command.env("PATH", tools::search_path()).stdout(Stdio::piped());
        command
    };
    let start = |is_captured| python(is_captured, &["steps.py"]).stdin(Stdio::piped()).spawn().expect("Python runs");
    let mut jobs = [true, false].map(start);
    let steps = |job: &mut Child| {
        let mut seconds = String::new();
        writeln!(job.stdin.as_mut().expect("it is piped")).expect("the job listens");
        BufReader::new(job.stdout.as_mut().expect("it is piped")).read_line(&mut seconds).expect("the job answers");
        vec![Duration::from_secs_f64(seconds.trim().parse().expect("the answer is a time"))]
    };
    let medians = interleaved(&mut jobs, ROUNDS, steps);
    for job in jobs {
        assert!(job.wait_with_output().is_ok_and(|output| output.status.success()));
    }
    report::times("--capture: a healthy training step", medians[0], "alone", medians[1], Target::AtMost(1.05));

    // The script prints a line just before it compiles and launches the kernel.
    let mut triage = python(true, &["tri.py", "oob"]).stderr(Stdio::null()).spawn().expect("the adapter runs");
    let (mut output, mut text) = (BufReader::new(triage.stdout.take().expect("it is piped")), String::new());
    output.read_line(&mut text).expect("the script prints");
    let launched = Instant::now();
    output.read_to_string(&mut text).expect("the report is text");
    let time = launched.elapsed();
    assert!(triage.wait().is_ok() && text.contains("Illegal read of 4 bytes at tri.py:21"), "{text}");
    report::times("--capture: the fault to the report", time, "limit", MAX_REPORT_TIME, Target::AtMost(1.0));
}
