//! Host dumps, and files that are not the dump that they should be.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;

const MACHINE_OFFSET: usize = 18;
const AMD_GPU: u8 = 224;

/// Made by gdb, since where the kernel puts dumps depends on the machine.
pub fn host_dump(folder: &Path) -> PathBuf {
    let mut gdb = Command::new(tools::gdb());
    gdb.args(["-nx", "-batch", "-ex", "run crash", "-ex", "gcore core"]).arg(subject()).current_dir(folder);
    assert!(gdb.output().unwrap().status.success());
    let dump = folder.join("it's my \"core\" é");
    std::fs::rename(folder.join("core"), &dump).unwrap();
    dump
}

#[test]
fn a_host_dump_shows_its_fault_and_cannot_run() {
    let folder = tempfile::tempdir().unwrap();
    let dump = host_dump(folder.path());
    for gdb in both_gdbs() {
        let mut editor = start(Editor::vscode(), doing("", json!({"coreDumpPath": dump, "miDebuggerPath": gdb})));
        let stop = editor.stopped();
        assert_eq!(stop["reason"], "exception");
        assert_has(stop["description"].as_str().unwrap(), &["Segmentation fault"]);
        for command in ["continue", "next", "stepIn", "stepOut"] {
            assert_has(
                &editor.try_request(command, json!({"threadId": stop["threadId"]})).unwrap_err(),
                &["core dump"],
            );
        }
        assert_eq!(editor.top().line, line("crash"));
        assert_eq!(editor.locals().named("answer").value, "42");
    }
    assert_has(&refusal(json!({"coreDumpPath": dump})), &["set `program`"]);
}

#[test]
fn a_dump_that_is_cut_short_anywhere_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let cut = folder.path().join("cut");
    for dump in [host_dump(folder.path()), tools::core("halt-8")] {
        let whole = std::fs::read(dump).unwrap();
        for size in [0, 20, 100, whole.len() / 2, whole.len() * 9 / 10] {
            std::fs::write(&cut, &whole[..size]).unwrap();
            assert_has(&refusal(doing("", json!({"coreDumpPath": cut}))), &["cut short"]);
        }
    }
}

#[test]
fn a_file_of_another_kind_says_what_it_is() {
    for (file, why) in [
        (subject(), "it is a program"),
        (source(), "not a core dump"),
        (tools::repo_root().join("tests/cores/halt-8.nvcore.xz"), "xz -d"),
        (tools::repo_root(), "Cannot read `coreDumpPath`"),
        ("/no/such/dump".into(), "Cannot read `coreDumpPath`"),
    ] {
        assert_has(&refusal(doing("", json!({"coreDumpPath": file}))), &[why]);
    }
}

#[test]
fn another_vendors_dump_names_the_debugger_that_it_needs() {
    let nvidia = tools::core("halt-8");
    assert_has(&refusal(json!({"coreDumpPath": nvidia, "miDebuggerPath": tools::gdb()})), &["dump for cuda-gdb"]);
    let amd = tempfile::NamedTempFile::new().unwrap();
    let mut bytes = std::fs::read(nvidia).unwrap();
    bytes[MACHINE_OFFSET] = AMD_GPU;
    std::fs::write(&amd, bytes).unwrap();
    assert_has(
        &refusal(json!({"coreDumpPath": amd.path(), "miDebuggerPath": tools::cuda_gdb()})),
        &["dump for rocgdb"],
    );
}
