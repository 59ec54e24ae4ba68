//! The debug console, at a stop.

use crate::rig::*;
use gpusan_dap_tests::Rows;
use serde_json::json;

at_faults!(
    lane_moves_the_focus,
    wave_and_item_go_anywhere,
    a_variable_called_lane_still_works,
    listings_cover_the_wave,
    a_debugger_command_runs_in_the_focused_lane_and_can_move_it,
    a_mistake_is_explained_and_changes_nothing,
);
on_intel!(
    wave_and_item_go_anywhere,
    a_debugger_command_runs_in_the_focused_lane_and_can_move_it,
    a_mistake_is_explained_and_changes_nothing
);

fn lane_moves_the_focus(rig: Rig) {
    let mut editor = rig.fault("halt");
    let kernel = kernel_frame(&mut editor);
    assert_has(editor.console(&format!("lane {}", rig.lane_of(166))), "item (166,0,0)");
    editor.event("invalidated");
    let thread = editor.thread;
    let fault = editor.request("exceptionInfo", json!({"threadId": thread}));
    assert_has(fault["description"].as_str().unwrap(), &format!("left the fault, for {}", rig.wave_of(166)));
    assert_eq!(own(&editor.watch(&kernel, "gid")), "166", "a frame follows the focus");
    assert_eq!(editor.top().name, if rig.is_amd() { "scale" } else { "tile_sum" });
    let kernel = kernel_frame(&mut editor);
    assert_eq!(own(editor.scope(&kernel, "Locals").named("gid")), "166");
}

fn wave_and_item_go_anywhere(rig: Rig) {
    let mut editor = rig.fault("halt");
    let faulted = editor.thread;
    editor.console("wave (3,0,0)/0");
    editor.stopped();
    assert_eq!(value(&mut editor, "gid"), "192");
    editor.console("item 100");
    editor.stopped();
    assert_has(focused_thread_name(&mut editor), &rig.wave_of(100));
    assert_eq!(value(&mut editor, "gid"), "100");
    editor.console(&rig.wave_of(161).replace("wave", "warp"));
    assert_eq!(editor.stopped()["threadId"], faulted);
    assert_eq!(value(&mut editor, "gid"), "161");
}

fn a_variable_called_lane_still_works(rig: Rig) {
    let mut editor = rig.fault("shapes");
    let kernel = kernel_frame(&mut editor);
    let mut typed = |line: &str| {
        let body = editor.request("evaluate", json!({"expression": line, "frameId": kernel.id, "context": "repl"}));
        body["result"].as_str().unwrap().to_owned()
    };
    assert!(typed("lane").starts_with("68 ("));
    assert!(typed("lane + 1").starts_with("69 ("));
    assert_has(typed(":lane"), "lane 4, item (12,4,3)");
    typed("lane 2");
    assert!(typed("?lane").starts_with("66 ("));
}

fn listings_cover_the_wave(rig: Rig) {
    let mut editor = rig.fault("halt");
    editor.console("item 64");
    editor.stopped();
    let lanes = editor.console("lanes gid * 2");
    assert_eq!(lanes.lines().count() as i64, 1 + rig.width());
    assert_eq!(lanes.lines().nth(8), Some("lane 7: 142"));
    assert_has(editor.console("lanes p"), "lane 2: {key = 66, weight = 1}");
    assert_has(editor.console("registers"), if rig.is_amd() { "v0 = 0 (lane)" } else { "\nP0 = " });
    let waves = editor.console("waves");
    assert_has(&waves, &format!("halt.cu:8: 1 {} ", rig.word()));
    assert_has(&waves, &format!("halt.cu:25: {} {}s ", 256 / rig.width() - 1, rig.word()));
    assert_has(editor.console("help"), "advance");
}

fn a_debugger_command_runs_in_the_focused_lane_and_can_move_it(rig: Rig) {
    let mut editor = rig.fault("halt");
    editor.console("item 70");
    editor.stopped();
    // Reading all lanes leaves the debugger on another one.
    editor.locals();
    assert_eq!(editor.console("-exec output gid"), "70");
    assert_eq!(editor.console("-exec -data-evaluate-expression gid"), "value=\"70\"");
    editor.console(match rig {
        Rig::StandIn(_) | Rig::RocGdb => "-exec lane 9",
        Rig::Intel(_) => "-exec thread :9",
        Rig::Dump | Rig::Gpu => "-exec cuda lane 9",
    });
    editor.event("invalidated");
    assert_eq!(value(&mut editor, "gid"), "73");
}

fn a_mistake_is_explained_and_changes_nothing(rig: Rig) {
    let mut editor = rig.fault("halt");
    let mistakes = [
        ("lane 99", "no lane 99"),
        ("wave (9,0,0)/0", "not resident"),
        ("item 256", "not resident"),
        ("memory local#0x0 4 f33", "Types:"),
        (":wave x", "Usage: wave"),
        ("lanes gid++", "would change"),
        ("nothing", "No symbol \"nothing\""),
        ("-exec nonsense", "Undefined command"),
        ("gid\n-gdb-exit", "No symbol"),
    ];
    for (line, explanation) in mistakes {
        assert_has(editor.try_console(line).unwrap_err(), explanation);
    }
    assert_eq!(value(&mut editor, "gid"), "161");
}
