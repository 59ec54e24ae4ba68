//! Barriers, atomics and `threadIdx` are calls into HIP's headers, and the user is shown their own line.

use crate::rig::{Rig, assert_has, focused_thread_name, kernel_source, value};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Deadline, Editor, tools};
use serde_json::{Value, json};
use std::process::Command;

const MANY_WAVES: Rig = Rig::StandIn(&["WAVE_SIZE=32", "RESIDENT_WAVES=320"]);
const CENSUS: [&str; 4] =
    ["headers.hip:9: 1 wave", "headers.hip:7: 40 waves", "headers.hip:13: 139 waves", "headers.hip:11: 140 waves"];

fn launch(rig: Rig, mut more: Value) -> Editor {
    let source = kernel_source("headers").with_extension("hip");
    more["program"] = json!(rocgdb_stand_in::build_kernel(&source, &tools::artifacts_dir()));
    rig.launch_in(Kind::VsCode, "barrier", more)
}

/// Pauses until every wave has reached the place where it hangs. Returns `waves`.
fn pause_at_hang(editor: &mut Editor, has_settled: impl Fn(&str) -> bool) -> String {
    editor.go();
    let deadline = Deadline::start();
    loop {
        std::thread::sleep(std::time::Duration::from_secs(1));
        editor.thread = editor.threads()[0].id;
        let thread = editor.thread;
        editor.request("pause", json!({"threadId": thread}));
        assert_eq!(editor.stopped()["reason"], "pause");
        let census = editor.console("waves");
        if has_settled(&census) {
            return census;
        }
        deadline.check(&format!("the waves settle: {census}"));
        editor.resume("continue");
    }
}

#[test]
fn hundreds_of_waves_at_one_instruction_are_told_apart_by_their_barriers() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = launch(MANY_WAVES, json!({"logFile": log.path()}));
    let census = pause_at_hang(&mut editor, |census| CENSUS.iter().all(|line| census.contains(line)));
    assert_eq!(census.lines().count(), 1 + CENSUS.len(), "{census}");

    let log = std::fs::read_to_string(log.path()).unwrap();
    let unwound = log.rsplit("-exec-").next().unwrap().matches("-stack-list-frames").count();
    assert!((281..300).contains(&unwound), "the 40 waves in inlined code need one stack, but {unwound} were read");

    let name = focused_thread_name(&mut editor);
    assert!(name.starts_with("wave (33,0,0)/3 ") && name.ends_with(" headers.hip:9"), "{name}");
    assert_eq!(editor.stack().iter().map(|frame| (&*frame.name, frame.line)).collect::<Vec<_>>(), [("meet", 9)]);
    assert_eq!(value(&mut editor, "tid"), "96");
    for thread in editor.threads().iter().filter(|thread| thread.name.starts_with("wave")).take(8) {
        let line = editor.stack_of(thread.id)[0].line;
        assert!(thread.name.ends_with(&format!(" headers.hip:{line}")), "{}", thread.name);
    }
}

#[test]
fn a_breakpoint_in_a_header_shows_that_frame_and_unwinds_only_the_listed_waves() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = launch(MANY_WAVES, json!({"logFile": log.path(), "maxWaves": 4}));
    editor.request("setFunctionBreakpoints", json!({"breakpoints": [{"name": "__ockl_get_local_id"}]}));
    editor.go();
    editor.stopped();
    let names: Vec<_> = editor.stack().into_iter().map(|frame| frame.name).collect();
    assert_eq!(names, ["__ockl_get_local_id", "__hip_get_thread_idx", "__get", "meet"]);
    let waves: Vec<_> = editor.threads().into_iter().filter(|thread| thread.name.starts_with("wave")).collect();
    assert!(waves.len() == 4 && waves.iter().all(|wave| wave.name.ends_with(" headers.hip:5")), "{waves:?}");
    assert!(std::fs::read_to_string(log.path()).unwrap().matches("-stack-list-frames").count() < 16);
    assert_has(editor.console("waves"), "headers.hip:5: 320 waves");
}

#[test]
fn a_fault_in_an_atomic_is_on_the_users_line_and_has_its_suspect() {
    for is_precise in [false, true] {
        let mut editor = launch(Rig::StandIn(&[]), json!({"args": "atomic", "preciseMemory": is_precise}));
        editor.go();
        let stop = editor.stopped();
        let description = stop["description"].as_str().unwrap();
        assert_has(description, "at headers.hip:20 in wave (0,0,0)/1");
        assert_has(description, "Suspect: lane 5");
        assert_eq!((editor.top().name.as_str(), editor.top().line), ("count", 20));
        assert_has(focused_thread_name(&mut editor), " headers.hip:20");
    }
}

#[test]
fn a_librarys_frames_are_kept_at_a_fault_and_marked_for_the_editor_to_pass_over() {
    let mut editor = launch(Rig::StandIn(&[]), json!({"args": "library"}));
    editor.go();
    let thread = editor.stopped()["threadId"].clone();
    assert_has(focused_thread_name(&mut editor), " headers.hip:25");
    let stack = editor.request("stackTrace", json!({"threadId": thread}))["stackFrames"].take();
    let shown = |at: usize| (stack[at]["name"].as_str().unwrap(), stack[at]["presentationHint"].as_str());
    assert_eq!([shown(0), shown(1)], [("block_load", Some("subtle")), ("load", None)]);
    assert_eq!(value(&mut editor, "from"), "0x0");
}

#[test]
fn triage_names_the_users_barrier() {
    let program = rocgdb_stand_in::build_kernel(&kernel_source("barrier"), &tools::artifacts_dir());
    let mut triage = Command::new(tools::adapter());
    triage.args(["triage", "--json", "--timeout", "10", "--debugger"]).arg(tools::stand_in()).arg("--").arg(program);
    let text = String::from_utf8(triage.env("PATH", tools::search_path()).output().unwrap().stdout).unwrap();
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_has(&text, "3 waves wait at the barrier at barrier.cu:11");
    assert_eq!(report["stacks"][1]["frames"][0]["line"], 11, "{text}");
    assert!(!text.contains("amd_device_functions.h"), "{text}");
}
