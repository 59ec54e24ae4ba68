//! `gpusan-dap triage` as a batch job, on host programs.

use crate::processes::{Owned, descendants, is_alive, signal};
use crate::rig::{assert_has, both_gdbs, eventually, script};
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

const SOURCE: &str = "tests/programs/batch.c";

fn batch() -> PathBuf {
    tools::compile(SOURCE, &["-pthread"])
}

fn line(comment: &str) -> usize {
    let text = std::fs::read_to_string(tools::repo_root().join(SOURCE)).unwrap();
    text.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1
}

pub fn triage(options: &[&str]) -> Command {
    let mut command = Command::new(tools::adapter());
    command.arg("triage").args(options).env("PATH", tools::search_path());
    command
}

pub fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code().unwrap(), out, errors)
}

pub fn verdict(command: &mut Command) -> (i32, Value) {
    let (status, out, errors) = run(command);
    (status, serde_json::from_str(&out).unwrap_or_else(|_| panic!("no JSON in: {out}\n{errors}")))
}

fn doing(job: &[&str]) -> (i32, Value) {
    verdict(triage(&["--json", "--"]).arg(batch()).args(job))
}

/// The job `hang`, once it hangs, and its processes.
fn hanging(job: &str, options: &[&str]) -> (Owned, Vec<u32>) {
    let mut command = triage(options);
    command.args(["--json", "--"]).arg(batch()).arg(job).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut triage = Owned(command.spawn().unwrap());
    let mut first = String::new();
    BufReader::new(triage.0.stderr.as_mut().unwrap()).read_line(&mut first).unwrap();
    let told = first.split_whitespace().map(|pid| pid.parse::<u32>().unwrap());
    let all = told.chain(descendants(triage.id())).collect();
    (triage, all)
}

fn finish(mut triage: Owned, processes: &[u32]) -> (i32, Value) {
    let mut out = String::new();
    triage.0.stdout.take().unwrap().read_to_string(&mut out).unwrap();
    let status = triage.0.wait().unwrap().code().unwrap();
    eventually("nothing is left running", || !processes.iter().copied().any(is_alive));
    (status, serde_json::from_str(&out).unwrap())
}

fn has_frame_in(report: &Value, function: &str) -> bool {
    report["stacks"][0]["frames"].as_array().unwrap().iter().any(|frame| frame["function"] == function)
}

#[test]
fn the_program_reads_and_writes_as_it_would_alone() {
    for gdb in both_gdbs().into_iter().chain([tools::cuda_gdb()]) {
        let mut command = triage(&["--debugger"]);
        command.arg(gdb).arg("--").arg(batch()).arg("copy");
        let mut job = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        job.stdin.take().unwrap().write_all(b"^done\r\n\xff\n").unwrap();
        let output = job.wait_with_output().unwrap();
        assert_eq!(output.stdout, b"^done\r\n\xff\nNo fault. The program exited with 0.\n");
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b"to stderr\n"[..]));
    }
}

#[test]
fn json_is_alone_on_standard_output() {
    let (status, out, errors) = run(&mut triage(&["--json", "--", "sh", "-c", "echo '{'"]));
    assert_eq!((status, errors.as_str()), (0, "{\n"));
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["outcome"], "clean");
}

#[test]
fn with_a_file_the_program_keeps_standard_output() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = triage(&["--json", "--output", "t-%r.json", "--", "sh", "-c", "echo mine $SHELL"]);
    let (status, out, _) = run(command.current_dir(&folder).env("PMI_RANK", "6").env("SHELL", "/bin/own"));
    assert_eq!((status, out.as_str()), (0, "mine /bin/own\n"));
    let report: Value = serde_json::from_slice(&std::fs::read(folder.path().join("t-6.json")).unwrap()).unwrap();
    assert_eq!(json!([report["rank"], report["outcome"]]), json!([6, "clean"]));
}

#[test]
fn a_crash_shows_its_stack_and_no_escapes() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("a\x1b[31m\u{9b}b");
    std::fs::copy(batch(), &program).unwrap();
    for options in [&["--"][..], &["--json", "--"]] {
        let (status, out, _) = run(triage(options).arg(&program).arg("crash"));
        assert_eq!(status, 1);
        assert_has(&out, &[&format!("(SIGSEGV) at batch.c:{}", line("crash")), "cell", "owned", "main"]);
        assert!(!out.contains(|letter: char| letter.is_control() && letter != '\n') && !out.contains("\\u001b"));
    }
}

#[test]
fn an_abort_is_placed_in_the_programs_own_code() {
    let (status, report) = doing(&["abort"]);
    assert_eq!(json!([status, report["fault"]["name"], report["fault"]["line"]]), json!([1, "SIGABRT", line("abort")]));
}

#[test]
fn a_sanitizers_report_is_a_fault() {
    let program = tools::compile("tests/programs/sanitized.c", &["-fsanitize=address"]);
    let (status, out, errors) = run(triage(&["--"]).arg(program).arg("loop"));
    assert_eq!(status, 1);
    assert_has(&out, &["heap-buffer-overflow: write of size 4", "#0 fill at sanitized.c:12", "i = 8"]);
    assert_has(&errors, &["ERROR: AddressSanitizer"]);
}

#[test]
fn a_failure_with_no_fault_is_not_clean() {
    for (job, code) in [(["exit", "3"], 3), (["raise", "9"], 137)] {
        let (status, report) = doing(&job);
        assert_eq!(json!([status, report["outcome"], report["exitCode"]]), json!([2, "failed", code]));
    }
}

#[test]
fn signals_that_the_program_takes_are_passed_on() {
    assert_eq!(doing(&["signals"]).0, 0);
    let (status, report) = doing(&["raise", "10"]);
    assert_eq!(json!([status, report["fault"]["name"]]), json!([1, "SIGUSR1"]));
}

/// The line is assembled from a format string in cuda-gdb.
#[test]
fn a_failed_cuda_call_is_not_a_clean_run() {
    let folder = tempfile::tempdir().unwrap();
    let with_failed = |call: &str| {
        let warning = format!("warning: Cuda Runtime API error detected: {call}(CUresult=9): text");
        let filter = format!(r#"sed -u 's/^=thread-group-exited/\&"{warning}\\n"\n&/'"#);
        let gdb = script(folder.path(), "gdb", &format!("{} \"$@\" | {filter}", tools::gdb().display()));
        verdict(triage(&["--json", "--debugger"]).arg(gdb).args(["--", "true"])).0
    };
    assert_eq!(with_failed("cudaLaunchKernel returned cudaErrorInvalidConfiguration"), 1);
    assert_eq!(with_failed("cudaMemcpy returned cudaErrorInvalidValue"), 2);
    assert_eq!(with_failed("cudaStreamQuery returned cudaErrorNotReady"), 0);
}

#[test]
fn a_hang_shows_where_each_thread_waits() {
    for job in ["hang", "deaf"] {
        let (triage, processes) = hanging(job, &["--timeout", "6"]);
        let (status, report) = finish(triage, &processes);
        assert_eq!(json!([status, report["outcome"]]), json!([1, "hang"]), "{report:#}");
        let lines: Vec<_> = report["hostThreads"].as_array().unwrap().iter().map(|group| &group["line"]).collect();
        assert_eq!(lines, [line("rest"), line("hang")]);
        assert!(has_frame_in(&report, "hang"));
    }
}

#[test]
fn a_job_that_is_ended_says_where_it_was() {
    for (name, is_for_all) in [("TERM", false), ("INT", false), ("TERM", true)] {
        let (triage, processes) = hanging("hang", &[]);
        // As Slurm does, with the debugger first.
        if is_for_all {
            let all = [processes[1], processes[0], processes[2]];
            all.iter().for_each(|pid| signal(*pid, "CONT"));
            all.iter().for_each(|pid| signal(*pid, name));
        }
        signal(triage.id(), name);
        let (status, report) = finish(triage, &processes);
        assert_eq!(json!([status, report["outcome"]]), json!([2, "interrupted"]), "{report:#}");
        assert_has(report["summary"].as_str().unwrap(), &[&format!("SIG{name}")]);
        assert!(has_frame_in(&report, "hang"), "{report:#}");
    }
}

#[test]
fn a_host_dump_is_a_fault_only_if_it_holds_one() {
    let folder = tempfile::tempdir().unwrap();
    let (dump, program) = (folder.path().join("core"), batch());
    let write = |commands: &[&str]| {
        let mut gdb = Command::new(tools::gdb());
        gdb.args(["-nx", "-batch"]).args(commands.iter().flat_map(|command| ["-ex", command]));
        assert!(
            gdb.arg("-ex").arg(format!("gcore {}", dump.display())).arg(&program).output().unwrap().status.success()
        );
        verdict(triage(&["--json", "--core"]).arg(&dump).arg(&program))
    };
    let (status, report) = write(&["run crash"]);
    assert_eq!(json!([status, report["fault"]["line"]]), json!([1, line("crash")]));
    let (status, report) = write(&["run raise 19"]);
    assert_eq!(json!([status, report["outcome"]]), json!([0, "clean"]), "{report:#}");
    assert_has(&run(triage(&["--core"]).arg(&dump)).2, &["is a host dump: name the executable"]);
}

#[test]
fn bad_input_exits_2_and_names_the_cause() {
    let cases: [(&[&str], &str); 6] = [
        (&[], "PROGRAM"),
        (&["--", "no-such-program"], "no-such-program is neither"),
        (&["--core", "/no/such/dump"], "/no/such/dump"),
        (&["--debugger", "/no/such/gdb", "--", "true"], "(--debugger) does not exist"),
        (&["--timeout", "soon", "--", "true"], "a time above zero"),
        (&["--output", "/no/such/folder/report", "--", "true"], "Cannot write the report"),
    ];
    for (options, cause) in cases {
        let (status, out, errors) = run(&mut triage(options));
        assert_eq!((status, out.as_str()), (2, ""));
        assert_has(&errors, &[cause]);
    }
}
