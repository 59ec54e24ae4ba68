//! A launch that fails says what the checks found.

use super::Tree;
use crate::rig::{assert_has, host_source};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};

fn failure(configuration: Value) -> String {
    let mut editor = Editor::vscode();
    editor.try_launch(configuration).and_then(|()| editor.try_go()).unwrap_err()
}

fn plain(flags: &[&str]) -> std::path::PathBuf {
    tools::compile(host_source("plain.c"), flags)
}

#[test]
fn a_missing_loader_is_named() {
    let program = plain(&["-Wl,--dynamic-linker=/no/such/ld.so"]);
    let error = failure(json!({"program": program, "miDebuggerPath": tools::gdb()}));
    assert_has(error, "needs the loader /no/such/ld.so");
}

#[test]
fn a_debugger_that_lacks_a_library_gets_a_remedy() {
    let tree = Tree::new("");
    tree.script(
        "rocgdb",
        "echo 'rocgdb: error while loading shared libraries: libtinfo.so.5: cannot open' >&2; exit 127",
    );
    let error = failure(json!({"program": plain(&[]), "miDebuggerPath": tree.path("rocgdb")}));
    assert_has(error, "add the folder that has libtinfo.so.5 to LD_LIBRARY_PATH");
}

#[test]
fn a_mistake_in_the_configuration_gets_no_checks() {
    assert_eq!(failure(json!({"program": "/no/such/app"})).lines().count(), 1);
}

#[test]
fn a_launch_warns_of_an_injected_profiler() {
    let mut editor = Editor::vscode();
    editor.launch(
        json!({"program": plain(&[]), "miDebuggerPath": tools::gdb(), "env": {"ROCP_TOOL_LIBRARIES": "tool.so"}}),
    );
    editor.event_where("output", |body| body["output"].to_string().contains("ROCP_TOOL_LIBRARIES injects"));
}
