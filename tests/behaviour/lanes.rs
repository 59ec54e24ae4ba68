//! Locals, lanes and registers across a wave.

use crate::rig::*;
use gpusan_dap_tests::Rows;
use serde_json::json;

at_faults!(
    a_trap_stops_on_its_line_in_its_lane,
    a_local_expands_to_every_lane,
    members_and_watches_expand_to_lanes,
    the_lanes_scope_places_every_lane,
    a_register_expands_to_lanes,
    a_partial_wave_of_a_3d_launch_has_only_its_lanes,
    references_and_hidden_names_read_rightly,
);
on_intel!(a_trap_stops_on_its_line_in_its_lane);

fn a_trap_stops_on_its_line_in_its_lane(rig: Rig) {
    let (mut editor, stop) = rig.fault_with("halt", json!({}));
    assert_has(stop["description"].as_str().unwrap(), &format!("lane {}", rig.lane_of(161)));
    let first = editor.threads().remove(0);
    assert_eq!(first.id, editor.thread);
    assert!(first.name.starts_with(&rig.wave_of(161)) && first.name.ends_with(" halt.cu:8"), "{first:?}");
    let stack: Vec<_> =
        editor.stack().into_iter().map(|frame| (frame.name, frame.line, frame.path.unwrap().into())).collect();
    assert_eq!(stack, [("scale".into(), 8, kernel_source("halt")), ("tile_sum".into(), 24, kernel_source("halt"))]);
    assert_eq!(value(&mut editor, "gid"), "161");
    let top = editor.top();
    assert_eq!(editor.scopes(&top).names(), ["Locals", "Lanes", "Registers", rig.local_memory(), "Dispatch"]);
    assert_eq!(editor.request("exceptionInfo", json!({"threadId": first.id}))["description"], stop["description"]);
}

fn a_local_expands_to_every_lane(rig: Rig) {
    let mut editor = rig.fault("halt");
    let kernel = kernel_frame(&mut editor);
    let locals = editor.scope(&kernel, "Locals");
    let first = 161 - rig.lane_of(161);
    assert!(locals.named("gid").value.starts_with(&format!("161 ({first} + lane")), "{locals:?}");
    assert!(!locals.named("release").value.contains('('), "lanes that agree need no summary");
    let lanes = editor.children(locals.named("gid"));
    assert_eq!(lanes.names(), (0..rig.width()).map(|lane| format!("lane {lane}")).collect::<Vec<_>>());
    assert_eq!(owns(&lanes), numbers(first..first + rig.width()));
}

fn members_and_watches_expand_to_lanes(rig: Rig) {
    let mut editor = rig.fault("halt");
    let kernel = kernel_frame(&mut editor);
    let (locals, first) = (editor.scope(&kernel, "Locals"), 161 - rig.lane_of(161));
    assert_has(&locals.named("p").value, &format!("{{key = 161, weight = 16.5}} (key: {first} + lane"));
    let (members, elements) = (editor.children(locals.named("p")), editor.children(locals.named("scratch")));
    assert_eq!(members.names(), ["key", "weight"]);
    let watch = editor.watch(&kernel, "in[gid] + 2");
    for (row, start) in [(members.named("key"), first), (elements.named("[3]"), first + 3), (&watch, first + 2)] {
        assert_eq!(owns(&editor.children(row)), numbers(start..start + rig.width()), "{}", row.name);
    }
}

fn the_lanes_scope_places_every_lane(rig: Rig) {
    let mut editor = rig.fault("halt");
    let kernel = kernel_frame(&mut editor);
    let lanes = editor.scope(&kernel, "Lanes");
    assert_eq!(lanes.len() as i64, rig.width());
    assert_has(&lanes[rig.lane_of(161) as usize].value, "(33,0,0), item (161,0,0), active at halt.cu:8");
    let even = &lanes[rig.lane_of(166) as usize];
    assert_has(&even.value, if rig.is_amd() { "inactive" } else { "divergent at halt.cu:24" });
    assert_eq!(own(editor.children(even).named("gid")), "166");
}

fn a_register_expands_to_lanes(rig: Rig) {
    let mut editor = rig.fault("halt");
    let top = editor.top();
    editor.locals();
    let groups = editor.scope(&top, "Registers");
    assert_eq!(groups.names(), ["Vector", "Scalar", "Status"]);
    let vectors = editor.children(groups.named("Vector"));
    let first_thread = 33 - rig.lane_of(161);
    let formula = if rig.width() == 64 { "33 (lane" } else { "33 (32 + lane" };
    let tid =
        vectors.iter().find(|register| register.value.starts_with(formula)).expect("a register holds threadIdx.x");
    assert_eq!(owns(&editor.children(tid)), numbers(first_thread..first_thread + rig.width()));
    assert_eq!(std::collections::BTreeSet::from_iter(vectors.names()).len(), vectors.len(), "each is listed once");
    assert!(vectors.len() < 100, "registers that the kernel does not have are not listed");

    assert_eq!(value(&mut editor, &format!("${},x", tid.name)), "0x21");
    assert_eq!(value(&mut editor, &format!("${},u16x2", tid.name)), "{33, 0}");
    assert_eq!(value(&mut editor, &format!("${},u64", tid.name)).parse::<u64>().unwrap() as u32, 33);
    assert_eq!(value(&mut editor, &format!("${} + 1", tid.name)), "34");
    if rig.is_amd() {
        let exec = format!("lane {} ({:#x})", rig.lane_of(161), 1_u64 << rig.lane_of(161));
        assert_eq!(editor.children(groups.named("Status")).named("exec").value, exec);
    }
}

fn a_partial_wave_of_a_3d_launch_has_only_its_lanes(rig: Rig) {
    let mut editor = rig.fault("shapes");
    assert_has(focused_thread_name(&mut editor), &format!("(1,0,1)/{}", 68 / rig.width()));
    let stack = editor.stack();
    assert!(stack[0].name.starts_with("pick<float") && stack[1].name.starts_with("stencil<float"), "{stack:?}");
    assert_eq!((stack[0].line, stack[1].line), (9, 26));
    let locals = editor.scope(&stack[1], "Locals");
    assert_eq!(owns(&editor.children(locals.named("x"))), numbers(8..14));
    let dispatch = editor.scope(&stack[0], "Dispatch");
    assert_has(&dispatch.named("grid").value, "(2,2,2)");
    assert_eq!(dispatch.named(if rig.is_amd() { "workgroup size" } else { "block size" }).value, "(7,5,2)");
    assert_eq!(dispatch.named("global id").value, "(12,4,3)");
    assert_has(editor.try_console("lane 6").unwrap_err(), "lanes 0-5");

    editor.console("item 9,2,2");
    editor.stopped();
    let kernel = kernel_frame(&mut editor);
    assert_eq!(
        ["x", "y", "z"].map(|axis| editor.watch(&kernel, axis).value),
        ["9 (7 + threadIdx.x)", "2 (threadIdx.y)", if rig.width() == 64 { "2 (2 + threadIdx.z)" } else { "2" }]
    );
}

fn references_and_hidden_names_read_rightly(rig: Rig) {
    let mut editor = rig.fault("references");
    let (top, locals) = (editor.top(), editor.locals());
    assert_eq!([own(locals.named("level")), own(locals.named("level (outer)"))], ["204", "102"]);
    assert_eq!(own(editor.children(locals.named("level (outer)")).named("lane 0")), "100");
    assert_has(&locals.named("body").value, "mass = 1.5");
    assert_eq!(own(editor.children(locals.named("body")).named("mass")), "1.5");
    assert_eq!(own(locals.named("slot")), "0.5");
    let slot = editor.watch(&top, "slot");
    assert_eq!(own(editor.children(&slot).named("lane 0")), "0");
    assert_eq!(value(&mut editor, "row,3"), "{0, 0.25, 0.5}");
}
