//! The launch keys that depend on ROCm's runtime and driver.

use super::*;

#[test]
fn precise_memory_is_not_advised_where_it_has_failed() {
    let (_, stop) = Rig::StandIn(&["NO_PRECISE_MEMORY=1"]).fault_with("bugs wild", json!({"preciseMemory": true}));
    let description = stop["description"].as_str().unwrap();
    assert_has(description, "is set, but not every GPU here supports it.");
    assert!(!description.contains("stops at the access"), "{description}");
}

#[test]
fn break_on_launch_passes_over_a_librarys_kernels() {
    let (mut editor, log) = launch_logged(ROCM_7, "hip_calls", json!({"breakOnLaunch": true}));
    editor.go();
    editor.stopped();
    assert_eq!(editor.top().name, "own");
    assert_has(editor.output("console"), "`breakOnLaunch` skips");
    assert!(log.count("*stopped") < 40, "{} stops for 500 kernels", log.count("*stopped"));
    assert!(!editor.console("-exec -break-list").contains("library_kernel"));
}

#[test]
fn a_failed_call_stops_or_warns_and_a_poll_does_neither() {
    let (mut editor, log) = launch_logged(ROCM_10, "hip_calls", json!({"onAPIError": "stop"}));
    editor.go();
    let stop = editor.stopped();
    assert_eq!(stop["reason"], "exception");
    assert_has(stop["description"].as_str().unwrap(), "hipMalloc returned hipErrorOutOfMemory");
    assert_eq!(editor.stack().pop().unwrap().line, 21);
    assert_eq!(log.count("hiperr-name"), 1);
    run_to_the_end(&mut editor);

    let mut editor = ROCM_10.launch_in(Kind::VsCode, "hip_calls", json!({"onAPIError": "ignore"}));
    editor.go();
    assert_eq!(editor.event("exited")["exitCode"], 0);
    assert_has(editor.output("console"), "hipMalloc returned hipErrorOutOfMemory: out of memory.");
}

#[test]
fn an_old_release_says_that_it_cannot_stop_at_a_failed_call() {
    for (action, is_said) in [("stop", true), ("ignore", false)] {
        let mut editor = ROCM_7.launch_in(Kind::VsCode, "hip_calls", json!({"onAPIError": action}));
        editor.go();
        assert_eq!(editor.event("exited")["exitCode"], 0);
        assert_eq!(editor.output("console").contains("`onAPIError`"), is_said, "{action}");
    }
}
