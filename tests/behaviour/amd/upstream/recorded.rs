//! The adapter on the recordings in `tests/recordings/amd`, whose README says what is real in them and in their replay.

use crate::rig::{assert_has, focused_thread_name, own, read_memory, value};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Rows, tools};
use serde_json::{Value, json};
use std::path::PathBuf;

pub const OPTIMISED: [&str; 5] = ["chase", "count", "gather", "offset", "scatter"];

/// Only the optimised recordings read `$exec`. For the others these are worked out from the kernels' sources.
const ALL_LANES: Option<u64> = Some(u64::MAX);
const LANE_5: Option<u64> = Some(1 << 5);

pub fn recorded(name: &str) -> PathBuf {
    tools::repo_root().join("tests/recordings/amd").join(name)
}

/// The program is never run, so any file will do. This one has no device code, as Python has none.
fn launch(recording: &str, assumed_exec: Option<u64>) -> Editor {
    let client = Client::start_with(|adapter| {
        adapter.env("GPUSAN_RECORDING", recorded(&format!("{recording}.mi")));
        adapter.envs(assumed_exec.map(|mask| ("GPUSAN_ASSUMED_EXEC", mask.to_string())));
    });
    let mut editor = Editor::new(Kind::VsCode, client);
    editor.launch(json!({
        "program": "/bin/sh",
        "miDebuggerPath": tools::adapter().with_file_name("replay-amd"),
        "sourceFileMap": {"/src": recorded("")},
        "runtimeSources": false,
        "sanitizer": "off",
    }));
    editor
}

/// At the fault of one of [`OPTIMISED`], with nothing assumed. Also returns the `stopped` event.
pub fn optimised_fault(kind: &str) -> (Editor, Value) {
    let mut editor = launch(&format!("optimised-{kind}"), None);
    editor.go();
    let stop = editor.stopped();
    (editor, stop)
}

fn at_line(recording: &str, line: i64, assumed_exec: Option<u64>) -> Editor {
    let mut editor = launch(recording, assumed_exec);
    editor.break_at(recorded("bugs.hip"), &[line]);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor
}

fn active_lanes(editor: &mut Editor) -> Vec<usize> {
    let top = editor.top();
    let lanes = editor.scope(&top, "Lanes");
    assert_eq!(lanes.len(), 64);
    (0..64).filter(|&lane| lanes[lane].value.starts_with("active")).collect()
}

#[test]
fn each_optimised_fault_is_in_its_wave_and_kernel() {
    for kind in OPTIMISED {
        let (mut editor, stop) = optimised_fault(kind);
        assert_eq!(stop["reason"], "exception");
        assert_has(stop["description"].as_str().unwrap(), "Segmentation fault (SIGSEGV)");
        assert_has(stop["description"].as_str().unwrap(), "wave (1,0,0)/1");
        assert_has(focused_thread_name(&mut editor), "wave (1,0,0)/1");
        assert_has(editor.stack().pop().unwrap().name, kind);
    }
}

#[test]
fn the_lanes_are_those_of_exec() {
    // Work-item `i` stores unless `i % 3 == 0`, and this wave's first is 192.
    let mut editor = optimised_fault("scatter").0;
    assert_eq!(active_lanes(&mut editor), Vec::from_iter((0..64).filter(|lane| (192 + lane) % 3 != 0)));
    assert_eq!(active_lanes(&mut optimised_fault("gather").0).len(), 64);
}

#[test]
fn a_register_has_each_lanes_word() {
    let mut editor = optimised_fault("scatter").0;
    let top = editor.top();
    let index = editor.watch(&top, "$v2");
    let lanes = editor.children(&index);
    assert_eq!([own(&lanes[13]), own(&lanes[14])], ["300000000".to_owned(), (206 * 37 % 1000).to_string()]);
    editor.console("lane 13");
    assert_eq!(value(&mut editor, "$v6,f32"), "205");
}

#[test]
fn global_memory_and_code_can_be_read() {
    let mut editor = optimised_fault("gather").0;
    // `index[205]`.
    assert_eq!(read_memory(&mut editor, "0x4d00f20000", 4 * 205, 4), (300_000_000_i32.to_le_bytes().to_vec(), 0));
    let pc = editor.top().raw["instructionPointerReference"].clone();
    let wanted = json!({"memoryReference": pc, "instructionOffset": -3, "instructionCount": 4});
    assert_has(editor.request("disassemble", wanted)["instructions"].to_string(), "global_load_dword");
}

#[test]
fn variables_are_refused_and_that_is_said_once() {
    let mut editor = optimised_fault("gather").0;
    let top = editor.top();
    for scope in ["Locals", "Local Memory"] {
        assert_eq!(editor.scope(&top, scope).named("variables").value, "<a kernel's variables need ROCgdb>");
    }
    let dispatch = editor.scope(&top, "Dispatch");
    assert_eq!([&dispatch.named("workgroup").value, &dispatch.named("grid").value], ["(1,0,0)", "<unknown>"]);
    editor.console("lane 3");
    let said = editor.output("console");
    assert_eq!(said.matches("need ROCgdb").count(), 1, "{said}");
    assert!(!said.contains("build with"), "{said}");
}

#[test]
fn a_waves_fault_is_not_a_host_threads_and_the_runtimes_abort_is() {
    let mut editor = launch("fault", ALL_LANES);
    editor.go();
    assert_has(editor.stopped()["description"].as_str().unwrap(), "(SIGSEGV) at bugs.hip:13 in wave (1,0,0)/1");
    assert_eq!(editor.top().path.as_deref(), recorded("bugs.hip").to_str());
    assert_has(editor.step("continue")["description"].as_str().unwrap(), "Aborted (SIGABRT)");
    assert_has(focused_thread_name(&mut editor), "LWP 2437");
}

#[test]
fn triage_counts_a_wave_that_faulted_among_the_waves() {
    let mut triage = std::process::Command::new(tools::adapter());
    triage.args(["triage", "--json", "--debugger"]).arg(tools::adapter().with_file_name("replay-amd"));
    triage.arg("--").arg(tools::unpack(tools::repo_root().join("tests/binaries/hip-debug.xz")));
    make_runnable(triage.get_args().last().unwrap().as_ref());
    let output = triage.env("GPUSAN_RECORDING", recorded("optimised-gather.mi")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let fault = &report["fault"];
    assert_eq!(json!([fault["name"], fault["workgroup"], fault["wave"]]), json!(["SIGSEGV", [1, 0, 0], 1]), "{report}");
    assert!(!report["hostThreads"].to_string().contains("AMDGPU"), "{report}");
}

fn make_runnable(file: &std::path::Path) {
    std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn waves_come_and_go() {
    let mut editor = launch("wave-lifecycle", ALL_LANES);
    editor.break_at("/src/slope.hip", &[12, 38]);
    editor.go();
    editor.stopped();
    assert_has(focused_thread_name(&mut editor), "wave (0,0,0)/0");
    assert_eq!(editor.top().line, 12);
    assert_eq!(editor.step("continue")["reason"], "breakpoint");
    assert_eq!(editor.top().name, "main");
    assert!(editor.threads().iter().all(|thread| !thread.name.contains("wave")));
}

#[test]
fn a_step_off_the_kernels_end_stops_and_the_program_goes_on() {
    let mut editor = at_line("step-off-kernel", 54, ALL_LANES);
    assert_eq!(editor.step("next")["reason"], "step");
    assert_eq!(focused_thread_name(&mut editor), "bugs [2355]");
    assert_has(editor.output("console"), "The wave that was stepped has ended");
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

#[test]
fn a_breakpoint_that_one_lane_reaches_focuses_it() {
    let mut editor = at_line("scheduler-locking", 28, LANE_5);
    assert_has(focused_thread_name(&mut editor), "wave (1,0,0)/1");
    let top = editor.top();
    assert_eq!(editor.scope(&top, "Dispatch").named("focus").value, "wave (1,0,0)/1 #7 lane 5");
}

#[test]
fn a_resume_that_gdb_takes_back_leaves_the_session_in_the_wave() {
    let mut editor = at_line("basics", 46, ALL_LANES);
    // That was the script's own breakpoint, on `main`.
    editor.step("continue");
    assert_has(focused_thread_name(&mut editor), "wave (0,0,0)/0");
    assert_has(editor.console("-exec -data-evaluate-expression $v3"), "65536, 42, 65536");
    // The script has set a read watchpoint, which AMD's GPUs lack.
    editor.step("continue");
    assert_has(editor.output("console"), "Could not insert hardware watchpoint");
    assert_eq!(editor.top().line, 46);
    assert_has(focused_thread_name(&mut editor), "wave (0,0,0)/0");
}
