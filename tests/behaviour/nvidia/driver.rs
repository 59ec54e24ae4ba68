//! The watch on the driver's Xids, with real cuda-gdb, a stand-in for NVML, and a shell script for a program.

use super::{OPTION, summary, triage, verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// `on PID…` puts processes on the GPU, and `xid NUMBER` raises one. Both wait until they have been noticed.
const FUNCTIONS: &str = r#"cd "$MOCK_GPU"
on() { echo "$@" >processes; for _ in 1 2; do rm -f looked; until [ -e looked ]; do sleep 0.02; done; done; }
xid() { rm -f looked; echo $1 >xid; until [ ! -e xid ]; do sleep 0.02; done; on $(cat processes); }"#;

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        let library = tools::compile("tests/programs/nvml.c", &["-shared", "-fPIC"]);
        for name in ["libnvidia-ml.so.1", "libcuda.so.1", "libnvrtc.so.13"] {
            std::fs::copy(&library, machine.path(name)).unwrap();
        }
        machine
    }

    fn without_nvml() -> Self {
        let machine = Self::new();
        std::fs::write(machine.path("broken"), "").unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn hold<'a>(&self, adapter: &'a mut Command) -> &'a mut Command {
        adapter.env("LD_LIBRARY_PATH", self.0.path()).env("MOCK_GPU", self.0.path())
    }

    fn triage(&self, libraries: &str, command: &[&str]) -> (i32, Value) {
        let mut triage = triage();
        self.hold(&mut triage).arg("--debugger").arg(tools::cuda_gdb());
        verdict(triage.args(["--", "env", &format!("LD_PRELOAD={libraries}")]).args(command))
    }

    fn run(&self, script: &str) -> (i32, Value) {
        self.triage("libcuda.so.1", &["sh", "-c", &format!("{FUNCTIONS}\n{script}")])
    }

    /// `true`, with the kernels of one of `tests/binaries`.
    fn program_with_kernels_of(&self, name: &str) -> PathBuf {
        let donor = tools::unpack(tools::repo_root().join(format!("tests/binaries/{name}.xz")));
        let objcopy = |arguments: &[&str], from: &Path, to: &str| {
            let status = Command::new("objcopy").args(arguments).arg(from).arg(to).current_dir(&self.0).status();
            assert!(status.unwrap().success());
        };
        objcopy(&["-O", "binary", "--only-section=.nv_fatbin"], &donor, "kernels");
        objcopy(&["--add-section", ".nv_fatbin=kernels"], "/bin/true".as_ref(), name);
        self.path(name)
    }
}

#[test]
fn an_xid_of_the_programs_is_a_fault_whatever_it_exits_with() {
    for code in [0, 3] {
        let (status, report) = Machine::new().run(&format!("on $$; on; xid 31; exit {code}"));
        assert_eq!(
            json!([status, report["outcome"], report["fault"]["name"], report["exitCode"]]),
            json!([1, "fault", "Xid 31", code])
        );
        assert_has(summary(&report), OPTION);
        assert_has(summary(&report), "--sanitizer memcheck");
    }
}

#[test]
fn another_processs_xid_is_only_a_note() {
    let (status, report) = Machine::new().run("on $$ 1; xid 31; on");
    assert_eq!((status, summary(&report)), (0, "No fault. The program exited with 0."));
    assert_has(report["notes"].to_string(), "Xid 31 on GPU 0, for an illegal memory access in another process");
}

#[test]
fn an_xid_that_may_be_either_of_two_is_neither_clean_nor_a_fault() {
    let (status, report) = Machine::new().run("on $$ 1; on 1; xid 31");
    assert_eq!(json!([status, report["outcome"], report["fault"]]), json!([2, "unknown", null]));
    assert_has(summary(&report), "this program's or another's");
}

#[test]
fn a_watched_run_with_no_xid_of_a_program_is_clean() {
    let (status, report) = Machine::new().run("on $$; xid 63; on");
    assert_eq!((status, summary(&report)), (0, "No fault. The program exited with 0."));
}

#[test]
fn an_unwatched_run_says_what_it_could_not_see_unless_its_code_has_the_barrier() {
    let machine = Machine::without_nvml();
    for (kernels, libraries, is_blind) in [
        ("cuda-lines-lz4", "libcuda.so.1", true),
        ("cuda-lines-lz4", "", false),
        ("cuda-debug", "libcuda.so.1", false),
        ("cuda-barrier", "libcuda.so.1", false),
        ("cuda-barrier", "libcuda.so.1 libnvrtc.so.13", true),
    ] {
        let (status, report) = machine.triage(libraries, &[machine.program_with_kernels_of(kernels).to_str().unwrap()]);
        assert_eq!(json!([status, report["outcome"]]), json!([0, "clean"]));
        let owns_up = ["would not have been seen", OPTION].map(|part| summary(&report).contains(part));
        assert_eq!(owns_up, [is_blind; 2], "{kernels} with {libraries}");
    }
}

#[test]
fn an_editor_is_told_of_the_fault_and_the_run_fails() {
    let machine = Machine::new();
    let mut editor = Editor::new(Kind::VsCode, Client::start_with(|adapter| _ = machine.hold(adapter)));
    editor.launch(json!({
        "program": "/bin/sh",
        "args": ["-c", format!("{FUNCTIONS}\non $$; on; xid 31")],
        "env": {"LD_PRELOAD": "libcuda.so.1"},
        "miDebuggerPath": tools::cuda_gdb(),
    }));
    editor.go();
    assert_eq!(editor.event("exited")["exitCode"], 1);
    for part in ["Xid 31", OPTION, r#""sanitizer": "memcheck""#] {
        assert_has(editor.output("important"), part);
    }
    assert_has(editor.output("console"), "exited with 0");
}
