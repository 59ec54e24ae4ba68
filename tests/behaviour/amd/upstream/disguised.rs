//! What no recording holds. Here `sed` makes another debugger look like upstream gdb with amd-dbgapi.

use crate::rig::{Rig, assert_has, focused_thread_name, host_source, kernel_source};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, disguise, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Any setting that is off answers as the probe does in `basics.mi`.
const HAS_AMD_SETTING: &str = "s/-gdb-show amdgpu precise-memory/-gdb-show non-stop/";
/// What `basics.mi` shows it to lack, and the options and listings that only ROCgdb's source has.
const LACKS_LANES: &str = r"s/ lane-info$/ none/; s/^([0-9]*)-(lane|dispatch|agent|queue)-info/\1-none/; s/^([0-9]*).* --lane .*/\1-none/; s/\$_(wave_id|lane)\b/$_void/g";
const NAMES_NO_LANE: &str = r#"s/,(lane-id|hit-lanes)="[^"]*"//g"#;

fn stand_in(folder: &Path) -> PathBuf {
    disguise(folder, &tools::stand_in(), &format!("{HAS_AMD_SETTING}; {LACKS_LANES}"), NAMES_NO_LANE)
}

/// The stand-in's program, with the section that marks one of HIP's.
fn hip_program(folder: &Path, kernel: &str) -> PathBuf {
    let (plain, marked) =
        (rocgdb_stand_in::build_kernel(&kernel_source(kernel), &tools::artifacts_dir()), folder.join(kernel));
    let mut objcopy = Command::new("objcopy");
    assert!(
        objcopy.args(["--add-section", ".hip_fatbin=/dev/null"]).args([&plain, &marked]).status().unwrap().success()
    );
    marked
}

fn launch(folder: &Path, kernel: &str, mut more: Value) -> Editor {
    (more["miDebuggerPath"], more["program"]) = (json!(stand_in(folder)), json!(hip_program(folder, kernel)));
    Rig::StandIn(&[]).launch_in(Kind::VsCode, kernel, more)
}

fn triage(kernel: &str, options: &[&str]) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(tools::adapter());
    command.arg("triage").args(options).arg("--debugger").arg(stand_in(folder.path()));
    let output =
        command.arg("--").arg(hip_program(folder.path(), kernel)).env("PATH", tools::search_path()).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn a_clean_run_is_clean() {
    let (status, text) = triage("tile", &[]);
    assert_eq!(status, Some(0), "{text}");
}

#[test]
fn a_hang_is_blamed_on_its_wave() {
    assert_has(triage("straggler", &["--timeout", "10"]).1, "Every wave is at straggler.cu:4");
}

#[test]
fn next_stays_with_its_wave_while_others_reach_the_breakpoint() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = launch(folder.path(), "tile", json!({}));
    editor.break_at(kernel_source("tile"), &[13]);
    editor.go();
    let wave = editor.stopped()["threadId"].clone();
    assert_has(editor.output("console"), "need ROCgdb");
    for line in [14, 15, 16] {
        let stop = editor.step("next");
        assert_eq!((&stop["reason"], &stop["threadId"], editor.top().line), (&json!("step"), &wave, line));
    }
}

#[test]
fn a_breakpoint_can_name_its_workgroup() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = launch(folder.path(), "tile", json!({}));
    editor.break_if(kernel_source("tile"), 20, "group 2");
    editor.go();
    editor.stopped();
    assert_has(focused_thread_name(&mut editor), "wave (2,0,0)/0");
    assert_has(editor.console("registers"), "v0 = 1 (lane");
}

#[test]
fn break_on_launch_stops_in_the_kernel() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = launch(folder.path(), "tile", json!({"breakOnLaunch": true}));
    editor.go();
    editor.stopped();
    let top = editor.top();
    assert_eq!((top.name.as_str(), top.line), ("tile_sum", 12));
}

/// With that gdb and no ROCgdb.
fn on_its_machine(folder: &Path, command: &mut Command) {
    let gdb = stand_in(&tempfile::tempdir_in(folder).unwrap().keep());
    let script = format!("#!/bin/sh\nPATH='{}' exec '{}' \"$@\"\n", tools::search_path().display(), gdb.display());
    std::fs::write(folder.join("gdb"), script).unwrap();
    std::fs::set_permissions(folder.join("gdb"), gdb.metadata().unwrap().permissions()).unwrap();
    command.env_clear().env("PATH", folder).env("ROCGDB_STAND_IN_GDB", tools::gdb());
}

#[test]
fn only_a_gdb_without_amds_library_is_said_to_debug_only_host_code() {
    let warns = |prepare: &dyn Fn(&Path, &mut Command)| {
        let folder = tempfile::tempdir().unwrap();
        let mut editor = Editor::new(Kind::VsCode, Client::start_with(|adapter| prepare(folder.path(), adapter)));
        editor.launch(json!({"program": hip_program(folder.path(), "tile")}));
        editor.go();
        editor.event("exited");
        editor.output("console").contains("Only host code")
    };
    let with_plain_gdb = |folder: &Path, adapter: &mut Command| {
        std::os::unix::fs::symlink(tools::gdb(), folder.join("gdb")).unwrap();
        adapter.env_clear().env("PATH", folder);
    };
    // The adapter always looks there.
    let has_rocgdb = Path::new("/opt/rocm/bin/rocgdb").exists();
    assert_eq!([warns(&on_its_machine), warns(&with_plain_gdb)], [false, !has_rocgdb]);
}

#[test]
fn doctor_says_what_it_can_do() {
    let folder = tempfile::tempdir().unwrap();
    let mut doctor = Command::new(tools::adapter());
    on_its_machine(folder.path(), doctor.args(["doctor", "--root"]).arg(folder.path()));
    assert_has(String::from_utf8_lossy(&doctor.output().unwrap().stdout), "AMD's waves without their variables");
    doctor.args(["--self-test", "--debugger", "gdb"]);
    assert_has(String::from_utf8_lossy(&doctor.output().unwrap().stdout), "cannot read a kernel's variables");
}

#[test]
fn a_host_program_is_debugged_as_with_any_gdb() {
    let session = |commands| {
        let folder = tempfile::tempdir().unwrap();
        let (gdb, log) = (disguise(folder.path(), &tools::gdb_18(), commands, ""), folder.path().join("log"));
        let mut editor = crate::rig::launch_on_host("plain.c", &gdb, json!({"stopAtEntry": true, "logFile": log}));
        editor.go();
        editor.stopped();
        editor.step("next");
        let locals = editor.locals().len();
        let refusals = [
            editor.try_console("waves").unwrap_err(),
            editor.break_if(host_source("plain.c"), 20, "group 1").to_string(),
        ];
        editor.disconnect();
        let log = std::fs::read_to_string(log).unwrap();
        let sent = log.lines().filter_map(|line| line.split_once("mi: -> ")?.1.split_once('-')?.1.split(' ').next());
        (sent.map(str::to_owned).collect::<std::collections::BTreeSet<_>>(), locals, refusals)
    };
    let (with_amd, without) = (session(HAS_AMD_SETTING), session(""));
    assert_has(&with_amd.2[0], "plain gdb");
    assert_eq!(with_amd, without);
}
