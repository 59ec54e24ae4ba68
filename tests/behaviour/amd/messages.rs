//! Finding the ROCgdb that fits a program's own ROCm.

use crate::rig::{assert_has, kernel_source};
use gpusan_dap_tests::{Editor, tools};
use rocgdb_stand_in::Asan;
use serde_json::{Value, json};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

/// A virtual environment into which pip has put ROCm.
fn environment_with_rocgdb() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let bin = folder.path().join("bin");
    std::fs::create_dir(&bin).unwrap();
    std::fs::write(folder.path().join("pyvenv.cfg"), "home = /usr/bin\n").unwrap();
    symlink(tools::stand_in(), bin.join("rocgdb")).unwrap();
    (folder, bin)
}

fn first_stop(configuration: Value) -> String {
    let mut editor = Editor::vscode();
    editor.launch(configuration);
    editor.go();
    editor.stopped()["description"].as_str().unwrap().to_owned()
}

#[test]
fn the_rocgdb_beside_an_environments_python_is_taken() {
    let (_folder, bin) = environment_with_rocgdb();
    symlink(rocgdb_stand_in::build_kernel(&kernel_source("bugs"), &tools::artifacts_dir()), bin.join("python3"))
        .unwrap();
    assert_has(first_stop(json!({"program": bin.join("python3"), "args": "assert"})), "wave (2,0,0)/0");
}

#[test]
fn the_rocgdb_on_the_programs_own_path_is_taken() {
    let (_folder, bin) = environment_with_rocgdb();
    let source = tools::repo_root().join("tests/kernels/asan_probe.hip");
    let program = rocgdb_stand_in::build_checked_kernel(&source, &tools::artifacts_dir(), Asan::OutOfLine);
    let path = format!("{}:/usr/bin:/bin", bin.display());
    assert_has(first_stop(json!({"program": program, "args": "overflow", "env": {"PATH": path}})), "wave (3,0,0)/3");
}
