//! Finding gdb-oneapi, auto-attach, and the program's end.

use super::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, tools};
use serde_json::{Value, json};
use std::process::Command;

#[test]
fn a_program_with_spir_v_gets_the_debugger_in_oneapis_folder() {
    let root = tempfile::tempdir().unwrap();
    let (bin, program) = (root.path().join("debugger/latest/bin"), root.path().join("rows"));
    std::fs::create_dir_all(&bin).unwrap();
    std::os::unix::fs::symlink(tools::oneapi_stand_in(), bin.join("gdb-oneapi")).unwrap();
    let section = format!("__CLANG_OFFLOAD_BUNDLE__sycl-spir64={}", kernel_source("rows").display());
    let built = rocgdb_stand_in::build_kernel(&kernel_source("rows"), &tools::artifacts_dir());
    assert!(
        Command::new("objcopy").args(["--add-section", &section]).args([&built, &program]).status().unwrap().success()
    );

    let client = Client::start_with(|adapter| {
        adapter.env("ONEAPI_ROOT", root.path());
    });
    let mut editor = Editor::new(Kind::VsCode, client);
    editor.launch(json!({"program": program}));
    editor.break_at(kernel_source("rows"), &[13]);
    editor.go();
    editor.stopped();
    assert_has(focused_thread_name(&mut editor), "sub-group (0,0,0)/0 #");
}

#[test]
fn the_file_name_does_not_decide_the_dialect() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, intel] = ["gdb-oneapi", "rocgdb"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink(tools::gdb(), &plain).unwrap();
    std::os::unix::fs::symlink(tools::oneapi_stand_in(), &intel).unwrap();
    for (debugger, answer) in [(plain, "plain gdb"), (intel, "0 sub-groups resident")] {
        let mut editor = launch_on_host("plain.c", &debugger, json!({"stopAtEntry": true}));
        editor.go();
        editor.stopped();
        assert_has(editor.try_console("waves").unwrap_or_else(|why| why), answer);
    }
}

fn run_to_the_end(rig: Rig, more: Value) -> Editor {
    let mut editor = rig.launch_in(Kind::VsCode, "rows", more);
    editor.go();
    editor.event("terminated");
    editor
}

#[test]
fn a_debugger_that_quits_at_auto_attach_says_why() {
    let failures = [
        (Rig::Intel(&["MISSING=server"]), json!({}), "gdbserver-ze was not found"),
        (Rig::Intel(&["MISSING=driver"]), json!({}), "device/enable_eudebug as root"),
        (SIMD_16, json!({"env": {"ZET_ENABLE_PROGRAM_DEBUGGING": "0"}}), "needs ZET_ENABLE_PROGRAM_DEBUGGING=1"),
    ];
    for (rig, more, cause) in failures {
        let said = run_to_the_end(rig, more).output("console");
        assert!(
            said.contains("could not attach to the GPU") && said.contains(cause) && !said.contains('\x1b'),
            "{said}"
        );
    }
}

#[test]
fn the_program_ends_though_the_device_is_a_process_too() {
    let host_only = (Rig::Intel(&["MISSING=driver"]), json!({"env": {"INTELGT_AUTO_ATTACH_DISABLE": "1"}}));
    for (rig, more) in [(SIMD_16, json!({})), host_only] {
        let mut editor = run_to_the_end(rig, more);
        assert_eq!(editor.event("exited")["exitCode"], 3);
        assert_eq!((editor.output("stdout"), editor.output("console")), ("out[0] = 307\n".into(), String::new()));
    }
}
