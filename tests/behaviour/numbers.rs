//! The GPU's number types, summaries of odd values, and view suffixes.

use crate::rig::*;
use gpusan_dap_tests::Rows;

at_faults!(small_floats_and_vectors_read_as_numbers, lanes_that_stand_out_are_named, a_suffix_changes_the_view);

fn small_floats_and_vectors_read_as_numbers(rig: Rig) {
    let mut editor = rig.fault("numbers");
    let kernel = kernel_frame(&mut editor);
    let locals = editor.scope(&kernel, "Locals");
    let expected = [
        ("h", "1.5"),
        ("b", "6"),
        ("e4", "1.75"),
        ("e5", "-3"),
        ("e4x2", "{0.5, 448}"),
        ("v", "{x = 3, y = 1, z = 2, w = 3}"),
        ("colour", "{x = 3, y = 65, z = 0, w = 255}"),
    ];
    assert_eq!(expected.map(|(name, _)| (name, own(locals.named(name)))), expected);
    assert_eq!(own(locals.named("h2")).replace("x = ", "").replace("y = ", ""), "{1.5, -3}");
    assert_has(&locals.named("h").value, "0.5 × lane");
    assert_eq!(own(editor.children(locals.named("h")).named("lane 31")), "15.5");
    assert_eq!(own(editor.children(locals.named("sample")).named("level")), "1.5");
    assert!(locals.named("halves").value.starts_with("{0, 0.5, 1, 1.5,"));
    assert_eq!(editor.children(locals.named("halves"))[5].value, "2.5");
}

fn lanes_that_stand_out_are_named(rig: Rig) {
    let mut editor = rig.fault("numbers");
    if rig.is_amd() {
        // Only the trapping lane is active there, and an inactive lane's leftovers must not be blamed.
        let kernel = kernel_frame(&mut editor);
        return assert_eq!(editor.watch(&kernel, "ratio").value, "0 (31 lanes inactive)");
    }
    let kernel = kernel_frame(&mut editor);
    let locals = editor.scope(&kernel, "Locals");
    assert_eq!(locals.named("ratio").value, "0 (-3 + lane; NaN in lanes 4, 20)");
    assert_eq!(locals.named("phase").value, "Load (others Load; lane 7: Reduce)");
    assert_has(&locals.named("sample").value, "slot: +4 per lane, lane 9: 0x0");
    assert_has(editor.watch(&kernel, "*sample.slot").value, "unreadable in lane 9");
}

fn a_suffix_changes_the_view(rig: Rig) {
    let mut editor = rig.fault("numbers");
    let kernel = kernel_frame(&mut editor);
    let all = editor.watch(&kernel, "in,256");
    assert_eq!(all.raw["indexedVariables"], 256);
    assert_eq!(owns(&editor.children(&all)), numbers((0..256).map(|index| 3 * index)));
    let views = [
        ("wide,x", "0x100000003"),
        ("wide,u32", "{3, 1}"),
        ("in[1],x32", "0x40400000"),
        ("in + 1,2,x", "{0x40400000, 0x40c00000}"),
        ("in,4,bf16", "{0, 0, 0, 3}"),
        ("v,f32", "{3, 1, 2, 3}"),
    ];
    for (watch, expected) in views {
        assert_eq!(own(&editor.watch(&kernel, watch)), expected, "{watch}");
    }
    let hex = editor.watch(&kernel, "tid,x");
    assert_eq!(own(editor.children(&hex).named("lane 31")), "0x1f");
    assert_has(editor.try_watch(&kernel, "tid,u64").unwrap_err(), "4 bytes");
}
