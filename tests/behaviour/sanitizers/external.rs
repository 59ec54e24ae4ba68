//! `"sanitizer": "memcheck"` and its siblings, with scripts in the place of the vendors' tools.

use super::{console_at_end, finding_at, sample, write_script};
use crate::rig::{assert_has, kernel_source, value};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, tools};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Prints the check, the program's arguments and a variable.
const READ_ARGUMENTS: &str = r#"
[ "$1" = --help ] && exit
while [ "${1#--}" != "$1" ]; do echo "$1"; shift; done
shift; printf '<%s>' "$@" "$GREETING"; echo"#;

fn launch_with(tool: &str, script: &str, more: Value) -> (Editor, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    write_script(&folder.path().join(tool), &format!("{READ_ARGUMENTS}\n{script}"));
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let mut editor = Editor::new(Kind::VsCode, Client::start_with(|adapter| _ = adapter.env("PATH", path)));
    let program = rocgdb_stand_in::build_kernel(&kernel_source("bugs"), &tools::artifacts_dir());
    let mut configuration =
        json!({"program": program, "args": "overrun", "miDebuggerPath": tools::stand_in(), "sanitizer": "memcheck"});
    configuration.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    editor.launch(configuration);
    editor.go();
    (editor, folder)
}

fn writing(log: &str) -> String {
    format!("cat '{}'", sample(log).display())
}

#[test]
fn the_tool_runs_the_program_as_configured_and_its_report_is_debugged() {
    let more = json!({"args": ["overrun", "a b", "$HOME"], "env": {"GREETING": "hello"}});
    let (mut editor, _folder) = launch_with("compute-sanitizer", &writing("nvidia/overrun.log"), more);
    finding_at(&mut editor, 9);
    assert_eq!(value(&mut editor, "at"), "256");
    assert_has(editor.output("stdout"), "--tool=memcheck\n<overrun><a b><$HOME><hello>\n");

    editor.request("restart", json!({}));
    finding_at(&mut editor, 9);
}

#[test]
fn memcheck_switches_pytorchs_pool_off_unless_the_user_has_chosen() {
    let script = r#"echo "pool off: $PYTORCH_NO_CUDA_MEMORY_CACHING"; cat <<E
========= COMPUTE-SANITIZER
========= Invalid __global__ read of size 4 bytes
=========     at gather+0x2f0 in /w/kernels.py:21
=========     by thread (77,0,0) in block (3,0,0)
=========     Saved host backtrace up to driver entry point at kernel launch time
=========         Host Frame: __call__ in /env/lib/python3.12/site-packages/torch/nn/modules/module.py:712
=========         Host Frame: forward in /w/model.py:35
=========         Host Frame: <module> in /w/train.py:9
=========
E"#;
    for (env, printed) in [(json!({}), "1"), (json!({"PYTORCH_NO_CUDA_MEMORY_CACHING": "0"}), "0")] {
        let more =
            json!({"program": tools::python("3.12"), "args": ["-c", ""], "miDebuggerPath": tools::gdb(), "env": env});
        let (mut editor, _folder) = launch_with("compute-sanitizer", script, more);
        let said = console_at_end(&mut editor);
        assert_has(editor.output("stdout"), &format!("pool off: {printed}"));
        assert_eq!(said.contains("the program gets PYTORCH_NO_CUDA_MEMORY_CACHING=1"), printed == "1", "{said}");
        assert_eq!(said.contains("Set PYTORCH_NO_CUDA_MEMORY_CACHING=1"), printed == "0", "{said}");
        assert!(said.contains("kernels.py:21) could not be bound") && !said.contains("nvcc"), "{said}");
    }
}

#[test]
fn a_clean_run_is_debugged_all_the_same() {
    let script = "echo '========= ERROR SUMMARY: 0 errors'";
    let (mut editor, _folder) = launch_with("compute-sanitizer", script, json!({"stopAtEntry": true}));
    assert_eq!(editor.stopped()["reason"], "entry");
    assert_has(editor.output("console"), "no findings");
}

#[test]
fn a_tool_that_fails_is_not_taken_for_a_clean_run() {
    let script = "echo '========= Error: Device not supported'; exit 255";
    let (mut editor, _folder) = launch_with("compute-sanitizer", script, json!({}));
    let said = console_at_end(&mut editor);
    assert!(said.contains("255") && said.contains("Device not supported") && !said.contains("no findings"), "{said}");
}

#[test]
fn a_slow_run_shows_progress_and_ends_with_its_children_when_cancelled_or_left() {
    for is_cancelled in [true, false] {
        let (mut editor, _folder) = launch_with("compute-sanitizer", "sleep 600 & echo \"child $!\"; wait", json!({}));
        let progress = editor.event_where("progressStart", |body| body["title"].as_str().unwrap().contains("memcheck"));
        let output = editor.event_where("output", |body| body["output"].as_str().unwrap().contains("child "));
        let child = output["output"].as_str().unwrap().rsplit("child ").next().unwrap().trim().to_owned();
        assert!(editor.threads().is_empty());
        if is_cancelled {
            editor.request("cancel", json!({"progressId": progress["progressId"]}));
            editor.event_where("progressEnd", |body| body["progressId"] == progress["progressId"]);
            editor.event("terminated");
        }
        editor.disconnect();
        let deadline = Instant::now() + Duration::from_secs(20);
        while std::fs::read(Path::new("/proc").join(&child).join("cmdline")).is_ok_and(|command| !command.is_empty()) {
            assert!(Instant::now() < deadline, "the tool's child is still running");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

#[test]
fn ascends_report_is_browsed() {
    let script = writing("ascend/assembled-race-and-sync.log");
    let (mut editor, _folder) = launch_with("mssanitizer", &script, json!({"sanitizer": "racecheck"}));
    assert_has(finding_at(&mut editor, 19), "hazard");
    assert_eq!(editor.threads().len(), 3);
}

#[test]
fn a_missing_tool_or_a_wrong_name_fails_the_launch() {
    for (sanitizer, complaint) in [("memcheck", "compute-sanitizer"), ("memchek", "racecheck")] {
        let mut editor = Editor::new(Kind::VsCode, Client::start_with(|adapter| _ = adapter.env("PATH", "")));
        let result =
            editor.try_launch(json!({"program": "/bin/true", "sanitizer": sanitizer})).and_then(|()| editor.try_go());
        assert_has(result.unwrap_err(), complaint);
    }
}
