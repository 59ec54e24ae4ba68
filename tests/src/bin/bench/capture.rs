//! What `triage --capture` costs a PyTorch job, and how soon it reports. It needs an NVIDIA GPU.

use crate::report::{self, Target, interleaved};
use gpusan_dap_tests::tools;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const MAX_REPORT_TIME: Duration = Duration::from_secs(15);

pub fn measure() {
    let dumps = tempfile::tempdir().expect("there is a temporary folder");
    let python = |is_captured: bool, script: &str, mode: &str| {
        let mut command = Command::new(if is_captured { tools::adapter() } else { "python3".into() });
        if is_captured {
            command.args(["triage", "--capture", "--dumps"]).arg(dumps.path()).args(["--", "python3"]);
        }
        command.args([script, mode]).current_dir(tools::repo_root().join("tests/kernels/optimised"));
        command.env("PATH", tools::search_path()).stdout(Stdio::piped());
        command
    };
    let step = |is_captured: &mut bool| {
        let output = python(*is_captured, "train.py", "loader").output().expect("Python runs");
        let text = String::from_utf8_lossy(&output.stdout);
        let time = text.split_once(" ms a step").and_then(|(time, _)| time.parse::<f64>().ok());
        vec![Duration::from_secs_f64(time.filter(|_| output.status.success()).expect("the job is healthy") / 1e3)]
    };
    let medians = interleaved(&mut [true, false], 3, step);
    report::times("--capture: a healthy training step", medians[0], "alone", medians[1], Target::AtMost(1.05));

    // The script prints a line just before it compiles and launches the kernel.
    let mut triage = python(true, "tri.py", "oob").stderr(Stdio::null()).spawn().expect("the adapter runs");
    let (mut output, mut text) = (BufReader::new(triage.stdout.take().expect("it is piped")), String::new());
    output.read_line(&mut text).expect("the script prints");
    let launched = Instant::now();
    output.read_to_string(&mut text).expect("the report is text");
    let time = launched.elapsed();
    assert!(triage.wait().is_ok() && text.contains("Illegal read of 4 bytes at tri.py:21"), "{text}");
    report::times("--capture: the fault to the report", time, "limit", MAX_REPORT_TIME, Target::AtMost(1.0));
}
