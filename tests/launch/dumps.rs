//! Host dumps, and files that are not the dump that they should be.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Rows, disguise, tools};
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
    let zstd = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&zstd, b"\x28\xb5\x2f\xfd").unwrap();
    for (file, why) in [
        (subject(), "it is a program"),
        (source(), "not a core dump"),
        (tools::repo_root().join("tests/binaries/cuda-debug.xz"), "it is a program"),
        (zstd.path().into(), "zstd -d"),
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
}

/// No real one is at hand. The adapter refuses it on its header, which is all that this has of one.
fn amd_gpu_dump(path: &Path) {
    let mut bytes = std::fs::read(tools::core("halt-8")).unwrap();
    bytes[MACHINE_OFFSET] = AMD_GPU;
    std::fs::write(path, bytes).unwrap();
}

#[test]
fn an_amd_gpus_dump_alone_is_refused_with_the_command_that_merges_it() {
    for (gpu, host) in [("gpucore.7", "core.7"), ("gpucore.7.gpu", "core.7"), ("core.app.7.gpu", "core.app.7")] {
        let folder = tempfile::tempdir().unwrap();
        let [gpu, host, whole] = [gpu, host, "merged.core"].map(|name| folder.path().join(name).display().to_string());
        amd_gpu_dump(gpu.as_ref());
        assert_has(&refusal(json!({"coreDumpPath": gpu})), &[&format!("`roccoremerge '{whole}' HOST_CORE '{gpu}'`")]);

        std::fs::rename(host_dump(folder.path()), &host).unwrap();
        let command = format!("`roccoremerge '{whole}' '{host}' '{gpu}'`");
        assert_has(&refusal(doing("", json!({"coreDumpPath": gpu}))), &["only the GPU's part", &command]);
        let mut editor = start(Editor::vscode(), doing("", json!({"coreDumpPath": host})));
        editor.stopped();
        assert_has(&editor.output("console"), &["has no waves", &command]);
    }
}

/// Assembled, and no recording: gdb on a host dump, with the lines that ROCgdb's `runtime-core.exp` expects put in.
fn rocgdb_on_a_merged_dump(folder: &Path) -> PathBuf {
    let stopped = |thread, signal| {
        format!(r#"\n~"Thread {thread} (AMDGPU Wave 1:2:1:{thread} (3,0,0)\/0) stopped because of {signal}.\\n""#)
    };
    let waves = [stopped(8, "SIGBUS"), stopped(9, "SIGILL"), stopped(1, "SIGBUS")].concat();
    let replies = format!(
        r#"s/^~"Program terminated with signal .*/~"Program terminated with signal SIGABRT, Aborted.\\n"{waves}/
           s/target-id="[^"]*"/target-id="AMDGPU Wave 1:2:1:1 (3,0,0)\/0"/"#
    );
    disguise(folder, &tools::gdb_18(), "s/ lane-info$/ thread-info/; s/ --lane [0-9]+//", &replies)
}

#[test]
fn an_amd_dump_shows_the_waves_signal_and_how_many_faulted() {
    let folder = tempfile::tempdir().unwrap();
    let (dump, rocgdb) = (host_dump(folder.path()), rocgdb_on_a_merged_dump(folder.path()));
    let mut editor = start(Editor::vscode(), doing("", json!({"coreDumpPath": dump, "miDebuggerPath": rocgdb})));
    assert_has(editor.stopped()["description"].as_str().unwrap(), &["Bus error (SIGBUS)"]);
    assert_has(&editor.output("console"), &["3 waves faulted: 2 with SIGBUS, 1 with SIGILL."]);

    let mut triage = Command::new(tools::adapter());
    triage.args(["triage", "--json", "--debugger"]).arg(rocgdb).arg("--core").arg(dump).arg("--").arg(subject());
    let report: serde_json::Value = serde_json::from_slice(&triage.output().unwrap().stdout).unwrap();
    assert_eq!(
        json!([report["fault"]["name"], report["fault"]["workgroup"]]),
        json!(["SIGBUS", [3, 0, 0]]),
        "{report}"
    );
    assert_has(&report["notes"].to_string(), &["3 waves faulted"]);
}
