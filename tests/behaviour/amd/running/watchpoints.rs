//! Data breakpoints. gdb learns that the hardware refuses one only when it resumes.

use super::*;

/// What `setDataBreakpoints` says of each.
fn watch(editor: &mut Editor, expressions: &[&str], access: &str) -> Vec<Value> {
    let frame = editor.top().id;
    let one = |name: &&str| {
        let info = editor.request("dataBreakpointInfo", json!({"name": name, "frameId": frame}));
        assert!(info["dataId"].is_string(), "{info}");
        json!({"dataId": info["dataId"], "accessType": access})
    };
    let wanted: Vec<_> = expressions.iter().map(one).collect();
    editor.request("setDataBreakpoints", json!({"breakpoints": wanted}))["breakpoints"].as_array().unwrap().clone()
}

fn stop_at_the_write(rig: Rig, more: Value) -> String {
    let (mut editor, _) = detour_at(rig, "none", 6, more);
    assert_eq!(watch(&mut editor, &["out[200]"], "write")[0]["verified"], true);
    let stop = editor.step("continue");
    assert_eq!(stop["reason"], "data breakpoint");
    assert_has(focused_thread_name(&mut editor), "wave (1,0,0)/1");
    stop["description"].as_str().unwrap().to_owned()
}

#[test]
fn a_write_through_a_kernels_pointer_stops_late_and_says_so() {
    for rig in [ROCM_7, ROCM_10] {
        let description = stop_at_the_write(rig, json!({}));
        for part in ["from 0 to 6", "does not say which lane", "The line is approximate", "stops at the access"] {
            assert_has(&description, part);
        }
    }
}

#[test]
fn with_precise_memory_the_line_is_exact() {
    let description = stop_at_the_write(ROCM_7, json!({"preciseMemory": true}));
    assert!(description.contains("which lane") && !description.contains("approximate"), "{description}");
}

#[test]
fn a_fifth_is_not_verified() {
    let (mut editor, _) = detour_at(ROCM_7, "none", 6, json!({}));
    let set = watch(&mut editor, &["out[200]", "out[1]", "out[2]", "out[3]", "out[4]"], "write");
    assert_eq!(set.iter().map(|one| one["verified"] == true).collect::<Vec<_>>(), [true, true, true, true, false]);
    assert_has(set[4]["message"].as_str().unwrap(), "no watchpoint left");
    assert_eq!(editor.step("continue")["reason"], "data breakpoint");
}

#[test]
fn the_hosts_reads_are_neither_offered_nor_verified() {
    let (mut editor, _) = detour_at(ROCM_7, "none", 26, json!({}));
    let frame = editor.top().id;
    let info = editor.request("dataBreakpointInfo", json!({"name": "launches", "frameId": frame}));
    assert_eq!(info["accessTypes"], json!(["write"]));
    let set = watch(&mut editor, &["launches"], "read").remove(0);
    assert_eq!(set["verified"], false);
    assert_has(set["message"].as_str().unwrap(), "watches only writes");
    run_to_the_end(&mut editor);
}

#[test]
fn one_that_is_refused_only_later_is_switched_off() {
    let (mut editor, _) = detour_at(ROCM_7, "none", 23, json!({}));
    let set = watch(&mut editor, &["out[256]"], "read").remove(0);
    assert_eq!(set["verified"], true);
    editor.break_at(kernel_source("detour"), &[6]);
    editor.step("continue");
    editor.break_at(kernel_source("detour"), &[]);
    assert_eq!(editor.step("next")["reason"], "pause");
    assert_eq!(editor.top().line, 6);
    let change = editor.take_events("breakpoint").pop().unwrap();
    assert_eq!((&change["breakpoint"]["id"], &change["breakpoint"]["verified"]), (&set["id"], &json!(false)));
    assert_has(editor.output("console"), "watches only writes");
    run_to_the_end(&mut editor);
}
