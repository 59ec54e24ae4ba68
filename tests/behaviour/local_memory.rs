//! A workgroup's memory, by name and by address.

use crate::rig::*;
use gpusan_dap_tests::Rows;

at_faults!(
    a_kernels_array_is_there_from_any_frame,
    an_address_reads_the_same_bytes,
    each_workgroup_has_its_own,
    arrays_of_arrays_and_structs_expand,
    file_scope_and_extern_arrays_are_found,
);
on_intel!(each_workgroup_has_its_own, arrays_of_arrays_and_structs_expand);

fn a_kernels_array_is_there_from_any_frame(rig: Rig) {
    let mut editor = rig.fault("halt");
    for frame in editor.stack() {
        let scope = editor.scope(&frame, rig.local_memory());
        assert_eq!(scope.names(), ["tile", "(raw)"]);
        assert_eq!(scope[0].raw["indexedVariables"], 64);
        assert_eq!(owns(&editor.children(&scope[0])), numbers(128..192));
        assert_eq!(editor.watch(&frame, "tile[5]").value, "133");
        assert_eq!(own(&editor.watch(&frame, "tile[gid - 130]")), "159");
    }
}

fn an_address_reads_the_same_bytes(rig: Rig) {
    let mut editor = rig.fault("halt");
    let top = editor.top();
    let scope = editor.scope(&top, rig.local_memory());
    let address = if rig.is_amd() { "local#0x0" } else { "local#0x400" };
    assert_eq!(scope[0].raw["memoryReference"], address);
    assert_eq!(read_memory(&mut editor, address, 4, 4), (129f32.to_le_bytes().to_vec(), 0));
    assert_eq!(editor.console(&format!("memory {address} 3 f32")), format!("{address}: 128 129 130"));
    assert_eq!(editor.console("memory tile 2 f32"), format!("{address}: 128 129"));
    assert_has(&editor.children(&scope[1]).named(address).value, "f32 128");
}

fn each_workgroup_has_its_own(rig: Rig) {
    let mut editor = rig.fault("halt");
    let other = editor.threads().into_iter().find(|thread| thread.name.starts_with(&rig.wave_of(64))).unwrap();
    let frame = editor.stack_of(other.id).remove(0);
    let tile = editor.scope(&frame, rig.local_memory()).remove(0);
    assert!(tile.value.starts_with("{64, 65,"), "{tile:?}");
    assert_eq!(read_memory(&mut editor, tile.raw["memoryReference"].as_str().unwrap(), 0, 4).0, 64f32.to_le_bytes());
}

fn arrays_of_arrays_and_structs_expand(rig: Rig) {
    let mut editor = rig.fault("shapes");
    let inlined = editor.top();
    let (scope, locals) = (editor.scope(&inlined, rig.local_memory()), editor.locals());
    for plane in [scope.named("plane"), locals.named("plane")] {
        assert!(plane.value.starts_with("{{7, 8, 9, 10, 11, 12, 13}, {107,"), "{plane:?}");
        let rows = editor.children(plane);
        assert_eq!(rows.len(), 5);
        assert_eq!(owns(&editor.children(&rows[4])), numbers(407..414));
    }
    let cells = editor.children(scope.named("cells"));
    assert_eq!(owns(&editor.children(&cells[1])), ["3", "3.25"]);
    assert_eq!(value(&mut editor, "plane[row][column]"), "412");
}

fn file_scope_and_extern_arrays_are_found(rig: Rig) {
    let mut editor = rig.fault("numbers");
    let top = editor.top();
    let scope = editor.scope(&top, rig.local_memory());
    assert_eq!(scope.named("counters").value, "{0, 10, 20, 30, 40, 50, 60, 70}");
    assert_eq!(scope.named("total").value, "77");
    assert_has(&scope.named("dynamic").value, "length unknown");
    assert_eq!(editor.children(scope.named("dynamic"))[31].value, "31.5");
    let kernel = kernel_frame(&mut editor);
    assert_eq!(editor.watch(&kernel, "dynamic,3").value, "{0.5, 1.5, 2.5}");
}
