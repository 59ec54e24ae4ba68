//! Real dumps that cuda-gdb crashes on, misreads or cannot open.

use super::{OPTION, kernels, summary, triage, verdict};
use crate::rig::{assert_has, focused_thread_name, own};
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

fn packed(name: &str) -> PathBuf {
    tools::repo_root().join(format!("tests/cores/{name}.nvcore.xz"))
}

fn examine(dump: &Path) -> (i32, Value) {
    verdict(triage().arg("--core").arg(dump))
}

fn open(dump: &Path) -> (Editor, Value) {
    let mut editor = Editor::vscode();
    editor.launch(json!({"coreDumpPath": dump, "cwd": kernels()}));
    editor.go();
    let stop = editor.stopped();
    (editor, stop)
}

#[test]
fn a_fault_in_a_debug_build_keeps_its_line_and_its_debugger() {
    let (mut editor, stop) = open(&tools::core("optimised/tern-G"));
    assert_has(stop["description"].as_str().unwrap(), "tern.cu:6");
    assert_eq!(editor.top().line, 6);
    let locals = editor.locals();
    assert_has(&locals.named("i").value, "64 + lane");
    assert_eq!(own(locals.named("x")), "0x7f2a3be00000");
}

#[test]
fn the_fault_of_a_warp_that_had_ended_is_read_from_the_file() {
    for (dump, file, line, waves) in [
        (tools::core("optimised/store-null-li"), "store.cu", 6, 18),
        (packed("optimised/store-bigone-li"), "store.cu", 6, 60),
        (tools::core("optimised/triton-store"), "tstore.py", 7, 9),
    ] {
        let before = std::fs::read(&dump).unwrap();
        let (status, report) = examine(&dump);
        let fault = &report["fault"];
        assert_eq!(
            json!([status, fault["name"], fault["line"], fault["workgroup"], fault["lane"], report["hostThreads"]]),
            json!([1, "CUDA_EXCEPTION_14", line, null, null, []])
        );
        assert_has(
            summary(&report),
            &format!("Illegal Address (CUDA_EXCEPTION_14) at {file}:{line}, in a warp that had ended"),
        );
        assert_has(summary(&report), OPTION);
        let counts = report["waves"].as_array().unwrap().iter().map(|line| line["count"].as_u64().unwrap());
        assert_eq!(counts.sum::<u64>(), waves);
        assert!(std::fs::read(&dump).unwrap() == before, "the user's file is untouched");
    }
}

#[test]
fn the_editor_shows_such_a_fault_in_no_warp_that_is_left() {
    let (mut editor, stop) = open(&tools::core("optimised/store-null-li"));
    assert_eq!(json!([stop["reason"], stop["text"]]), json!(["exception", "CUDA_EXCEPTION_14"]));
    assert_eq!(focused_thread_name(&mut editor), "ended warp");
    let stack = editor.stack();
    assert_eq!((stack.len(), stack[0].line, stack[0].path.as_deref()), (1, 6, kernels().join("store.cu").to_str()));
    let warp = editor.threads().into_iter().find(|thread| thread.name.starts_with("warp")).unwrap();
    assert_eq!(editor.stack_of(warp.id)[0].line, 7);
}

#[test]
fn a_compressed_dump_opens_and_leaves_no_copy() {
    let (folder, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (small, gzipped) = ("optimised/torch-index-assert-light", folder.path().join("a dump"));
    let gzip = Command::new("gzip").arg("-c1").arg(tools::core(small)).output().unwrap();
    std::fs::write(&gzipped, gzip.stdout).unwrap();
    for dump in [packed(small), gzipped] {
        let (status, report) = verdict(triage().arg("--core").arg(&dump).env("TMPDIR", scratch.path()));
        assert_eq!(json!([status, report["fault"]["workgroup"]]), json!([1, [0, 0, 0]]));
        let files = scratch.path().read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_file());
        assert_eq!(files.count(), 0);

        let whole = std::fs::read(&dump).unwrap();
        let broken = folder.path().join("broken");
        std::fs::write(&broken, &whole[..whole.len() / 2]).unwrap();
        assert_has(summary(&examine(&broken).1), "broken is cut short: its compressed data ends early");
        std::fs::write(&broken, [&whole[..200], &[0x55; 64], &whole[264..]].concat()).unwrap();
        assert_has(summary(&examine(&broken).1), "broken is damaged");
        let (status, report) = verdict(triage().arg("--core").arg(&dump).env("TMPDIR", folder.path().join("none")));
        assert_eq!(status, 2);
        assert_has(summary(&report), "none (TMPDIR)");
    }
}

#[test]
fn a_dump_that_the_driver_gave_up_on_is_not_blamed_on_the_disk() {
    let (status, report) = examine(&packed("optimised/torch-cut-short"));
    assert_eq!(status, 2);
    assert_has(
        summary(&report),
        "torch-cut-short.nvcore.xz is cut short: it ends after 69696 bytes. The driver stopped",
    );
    assert_has(summary(&report), "skip_constbank_memory");
    assert!(!summary(&report).contains("disk") && !summary(&report).contains("ulimit"));
}
