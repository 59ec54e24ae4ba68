//! `sanitizerReport` alone.

use super::{labelled_logs, sample};
use crate::rig::{assert_has, kernel_source};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Rows, tools};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

/// With no debugger to be found.
fn browse_in(kind: Kind, configuration: Value) -> Editor {
    let mut editor = Editor::new(kind, Client::start_with(|adapter| _ = adapter.env("PATH", "")));
    editor.launch(configuration);
    editor.go();
    editor
}

fn browse(log: &Path, cwd: &Path) -> Editor {
    browse_in(Kind::VsCode, json!({"sanitizerReport": log, "cwd": cwd}))
}

#[test]
fn a_finding_is_a_thread_with_frames_and_facts() {
    let mut editor = browse(&sample("nvidia/overrun.log"), &tools::repo_root().join("tests"));
    let stop = editor.stopped();
    assert_eq!(stop["reason"], "exception");
    let threads = editor.threads();
    assert_eq!((threads.len(), threads[0].id), (3, editor.thread));
    assert_has(&threads[0].name, "bugs.cu:9");
    let top = editor.top();
    assert_eq!((top.path.as_deref(), top.line), (kernel_source("bugs").to_str(), 9));
    let facts = editor.scope(&top, "Finding");
    let values = ["block", "thread", "access", "offset"].map(|name| facts.named(name).value.as_str());
    assert_eq!(values, ["(2,0,0)", "(37,0,0)", "write", "1024"]);
    assert_eq!(editor.request("exceptionInfo", json!({"threadId": 1}))["description"], stop["description"]);
    assert_eq!(editor.console("size"), "4");
    assert_has(editor.try_watch(&top, "gid").unwrap_err(), "`program`");
    editor.disconnect();
}

#[test]
fn both_sides_of_a_race_and_a_blocks_history_can_be_opened() {
    let places = |log: &str, cwd: &Path| {
        let mut editor = browse(&sample(log), cwd);
        editor.stopped();
        let shown = editor.stack().into_iter().filter(|frame| frame.path.is_some() || frame.name.starts_with('['));
        shown.map(|frame| if frame.path.is_some() { frame.line.to_string() } else { frame.name }).collect::<Vec<_>>()
    };
    let race = places("nvidia/race.log", &tools::repo_root().join("tests"));
    assert_eq!((race.len(), race[0].as_str(), race[2].as_str()), (3, "23", "24"));
    assert_eq!(
        places("host/asan-freed.log", &sample("host")),
        ["38", "[freed by thread T0]", "37", "[previously allocated by thread T0]", "22"]
    );
}

#[test]
fn resuming_walks_through_the_findings_and_then_ends() {
    let mut editor = browse(&sample("host/ubsan-undefined.log"), &sample("host"));
    assert_has(editor.stopped()["description"].as_str().unwrap(), "overflow");
    assert_has(editor.step("continue")["description"].as_str().unwrap(), "shift");
    assert_has(editor.try_request("next", json!({"threadId": 2})).unwrap_err(), "last");
    assert_eq!(editor.step("stepOut")["threadId"], 1);
    assert_eq!(editor.step("next")["threadId"], 2);
    editor.resume("continue");
    editor.event("terminated");
}

#[test]
fn of_two_files_that_fit_equally_neither_is_opened_until_a_map_decides() {
    let folder = tempfile::tempdir().unwrap();
    for copy in ["old", "new"].map(|name| folder.path().join(name)) {
        fs::create_dir(&copy).unwrap();
        fs::copy(sample("host/faults.c"), copy.join("faults.c")).unwrap();
    }
    let log = sample("host/asan-heap.log");
    let mut editor = browse(&log, folder.path());
    editor.stopped();
    let top = editor.top();
    assert_eq!((top.path, top.name.as_str()), (None, "main at /demo/faults.c:23"));
    assert_has(editor.output("console"), "equally");

    let mut editor = browse_in(
        Kind::Neovim,
        json!({"sanitizerReport": log, "cwd": folder.path(), "sourceFileMap": {"/demo": "new"}}),
    );
    editor.stopped();
    assert_eq!(editor.top().path.as_deref(), folder.path().join("new/faults.c").to_str());
}

#[test]
fn a_restart_reads_the_log_again() {
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::copy(sample("nvidia/race.log"), &log).unwrap();
    let mut editor = browse(log.path(), &sample("host"));
    editor.stopped();
    fs::copy(sample("nvidia/uninit.log"), &log).unwrap();
    editor.request("restart", json!({}));
    editor.stopped();
    assert_eq!(editor.top().line, 27);
}

#[test]
fn helix_hears_the_first_stop_twice() {
    let mut editor = browse_in(Kind::Helix, json!({"sanitizerReport": sample("ascend/assembled-memcheck.log")}));
    let stop = editor.stopped();
    assert_eq!((editor.stopped(), stop.get("allThreadsStopped")), (stop.clone(), None));
    assert_has(editor.output("console"), "--cache-size=140");
}

#[test]
fn a_clean_log_says_so_and_a_missing_one_fails_the_launch() {
    let mut editor = browse(&sample("host/record.sh"), &sample("host"));
    editor.event("terminated");
    assert_has(editor.output("console"), "no findings");

    let mut editor = Editor::vscode();
    let result = editor.try_launch(json!({"sanitizerReport": "missing.log"})).and_then(|()| editor.try_go());
    assert_has(result.unwrap_err(), "missing.log");
}

#[test]
#[cfg_attr(not(labelled_logs), ignore = "needs the labelled logs: set GPUSAN_SHARED")]
fn every_labelled_log_opens_on_its_labelled_line() {
    let nowhere = tempfile::tempdir().unwrap();
    let families = fs::read_dir(labelled_logs()).unwrap().flatten();
    let files = families.flat_map(|family| fs::read_dir(family.path()).into_iter().flatten().flatten());
    let logs: Vec<_> = files.map(|file| file.path()).filter(|path| path.extension() == Some("log".as_ref())).collect();
    assert!(!logs.is_empty());
    for log in logs {
        let label: Value = serde_json::from_slice(&fs::read(log.with_extension("json")).unwrap()).unwrap();
        let mut editor = browse(&log, nowhere.path());
        editor.stopped();
        if let Some(line) = label["line"].as_i64() {
            assert_eq!(editor.stack().iter().find(|frame| frame.line > 0).unwrap().line, line, "{log:?}");
        }
        let top = editor.top();
        assert_eq!(editor.scope(&top, "Finding").named("tool").value, label["tool"], "{log:?}");
    }
}
