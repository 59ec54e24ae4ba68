//! What only a GPU shows. The editor's sessions also run on their recordings.

use super::recording::{Build, Scene};
use super::{OPTION, summary, triage, verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::{Editor, Rows};
use serde_json::json;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

const STORE: Build = Build("store.cu", &["-O3", "-lineinfo"]);
const STORE_WITH_BARRIER: Build = Build("store.cu", &["-O3", "-lineinfo", "-Xptxas", OPTION]);
const TERN: Build = Build("tern.cu", &["-g", "-G"]);
const WAITING: Build = Build("../waiting.cu", &["-g", "-G"]);

macro_rules! live_and_replayed {
    ($($test:ident),+ $(,)?) => {
        mod replayed { $(#[test] fn $test() { super::$test(false) })+ }
        mod gpu { $(#[test] #[ignore = "needs an NVIDIA GPU: make test-gpu"] fn $test() { super::$test(true) })+ }
    };
}

live_and_replayed!(
    a_swallowed_store_fails_the_run,
    a_healthy_run_is_clean,
    a_fault_in_a_debug_build_stops_on_its_line,
    attaching_leaves_the_job_alive,
);

/// The exit code, and what the editor was told is important.
fn run_store(name: &str, argument: &str, is_live: bool) -> (i64, String) {
    let scene = Scene::new(name, is_live);
    let (mut editor, keys) = scene.editor(json!({"program": scene.program(&STORE), "args": [argument]}));
    editor.launch(keys);
    editor.go();
    let code = editor.event("exited")["exitCode"].as_i64().unwrap();
    assert!(!editor.output("console").contains("could not be watched"));
    scene.keep();
    (code, editor.output("important"))
}

fn a_swallowed_store_fails_the_run(is_live: bool) {
    let (code, said) = run_store("swallowed", "one", is_live);
    assert_eq!(code, 1);
    assert_has(&said, "for an illegal memory access in this program");
    assert_has(&said, OPTION);
}

fn a_healthy_run_is_clean(is_live: bool) {
    assert_eq!(run_store("healthy", "none", is_live), (0, String::new()));
}

fn a_fault_in_a_debug_build_stops_on_its_line(is_live: bool) {
    let scene = Scene::new("tern", is_live);
    let (mut editor, keys) = scene.editor(json!({"program": scene.program(&TERN)}));
    editor.launch(keys);
    editor.go();
    assert_has(editor.stopped()["description"].as_str().unwrap(), "tern.cu:6, by warp (0,0,0)/2 lane 13");
    assert_eq!(editor.top().line, 6);
    assert_has(&editor.locals().named("i").value, "64 + lane");
    scene.keep();
}

/// It prints a line when it is under way, and exits with 0 when its input ends.
fn start_job(command: &mut Command) -> Child {
    let mut job = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
    BufReader::new(job.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    job
}

fn attaching_leaves_the_job_alive(is_live: bool) {
    let mut scene = Scene::new("attach", is_live);
    let mut job = match is_live {
        true => start_job(&mut Command::new(scene.program(&WAITING))),
        false => start_job(Command::new("sh").args(["-c", "echo; exec cat"])),
    };
    scene.attached = Some(job.id());
    let (mut editor, keys) = scene.editor(json!({"processId": job.id(), "stopAtConnect": true}));
    editor.attach(keys);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "pause");
    let warps: Vec<_> = editor.threads().into_iter().filter(|thread| thread.name.starts_with("warp")).collect();
    assert_eq!(warps.len(), 4);
    assert_eq!(editor.stack_of(warps[0].id)[0].line, 7);
    editor.disconnect();
    assert_eq!(job.wait().unwrap().code(), Some(0));
    scene.keep();
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn on_a_gpu_an_attached_job_runs_on_and_pauses_and_can_be_left_running() {
    let mut job = start_job(&mut Command::new(WAITING.program()));
    for _ in 0..2 {
        let mut editor = Editor::vscode();
        editor.attach(json!({"processId": job.id()}));
        editor.go();
        let thread = editor.threads()[0].id;
        editor.request("pause", json!({"threadId": thread}));
        assert_eq!(editor.stopped()["reason"], "pause");
        assert_eq!(editor.threads().iter().filter(|thread| thread.name.starts_with("warp")).count(), 4);
        editor.resume("continue");
        editor.disconnect();
    }
    assert_eq!(job.wait().unwrap().code(), Some(0));
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn on_a_gpu_triage_finds_the_swallowed_store_every_time() {
    for argument in ["one", "all", "null", "bigone", "more"].repeat(3) {
        let (status, report) = verdict(triage().arg("--").arg(STORE.program()).arg(argument));
        assert_eq!(json!([status, report["outcome"]]), json!([1, "fault"]), "{argument}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn on_a_gpu_the_advice_gives_the_line() {
    for (options, build) in [(&[][..], STORE_WITH_BARRIER), (&["--sanitizer", "memcheck"], STORE)] {
        let (status, report) = verdict(triage().args(options).arg("--").arg(build.program()).arg("one"));
        assert_eq!(json!([status, report["fault"]["line"], report["fault"]["workgroup"]]), json!([1, 6, [3, 0, 0]]));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn on_a_gpu_a_healthy_program_is_clean_beside_one_that_faults() {
    let mut healthy = triage();
    healthy.arg("--").arg(WAITING.program()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut healthy = healthy.spawn().unwrap();
    healthy.stderr.as_mut().unwrap().read_exact(&mut [0; "running\n".len()]).unwrap();
    assert!(!Command::new(STORE.program()).arg("one").status().unwrap().success());
    let output = healthy.wait_with_output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), summary(&report)), (Some(0), "No fault. The program exited with 0."));
    assert_has(report["notes"].to_string(), "in another process");
}
