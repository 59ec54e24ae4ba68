//! The order of a frame's locals, and tensor-core fragments.

use crate::find::items;
use crate::rig::*;
use gpusan_dap_tests::{Row, tools};
use serde_json::json;
use std::path::PathBuf;

and_on_intel!(at_faults: a_kernels_locals_are_in_the_order_of_declaration);
on_every_gdb!(so_are_those_of_nested_blocks);

mod fragments {
    use super::*;

    #[test]
    fn in_a_dump() {
        a_fragment_reads_as_its_elements(Rig::Dump);
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn on_a_gpu() {
        a_fragment_reads_as_its_elements(Rig::Gpu);
    }
}

fn names(rows: &[Row]) -> String {
    Vec::from_iter(rows.iter().map(|row| row.name.as_str())).join(" ")
}

fn a_kernels_locals_are_in_the_order_of_declaration(rig: Rig) {
    let mut editor = rig.fault("halt");
    let kernel = kernel_frame(&mut editor);
    assert_has(names(&editor.scope(&kernel, "Locals")), "in out release tile tid gid p scratch began sum");
}

fn so_are_those_of_nested_blocks(gdb: PathBuf) {
    let mut editor = host_at("blocks.c", 12, &gdb, json!({}));
    assert_eq!(names(&editor.locals()), "count words zebra apple (outer) row mango kiwi apple fig last");
}

#[test]
fn a_dump_has_that_order_with_or_without_its_source() {
    let empty = tempfile::tempdir().unwrap();
    for folder in [empty.path(), &tools::repo_root().join("tests/kernels")] {
        let (mut editor, _) = Rig::Dump.fault_with("wmma", json!({"cwd": folder}));
        assert_eq!(names(&editor.locals()), "out zebra a b sums low bytes tf wide c outer middle inner apple");
    }
}

fn a_fragment_reads_as_its_elements(rig: Rig) {
    let mut editor = rig.fault("wmma");
    let locals = editor.locals();
    let local = |name: &str| locals.iter().find(|row| row.name == name).unwrap();
    let eight = "{0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75}";
    assert_eq!(["b", "low", "c"].map(|name| own(local(name))), [eight; 3]);
    assert_eq!(own(local("sums")), format!("{{{eight}, {eight}}}"));
    assert_eq!(["bytes", "wide"].map(|name| own(local(name))), ["{0, 1, 2, 3, 4, 5, 6, 7}", "{0, 0.25}"]);
    assert_has(&local("low").value, "[6]: 1.5 + lane, NaN in lane 5");

    let elements = editor.children(local("tf"));
    assert_eq!((names(&elements), owns(&elements)), ("[0] [1] [2] [3]".into(), vec!["0", "0.25", "0.5", "0.75"]));
    assert_eq!(assert_evaluate_names_hold(&mut editor, &elements, 0), 4);
    let top = editor.top();
    let pointer = editor.watch(&top, "&wide");
    let in_lanes = editor.children(&pointer);
    assert_eq!(names(&editor.children(&in_lanes[0])), "x", "an inherited member is listed as the object's own");
    assert_eq!(value(&mut editor, "sums[1].x[2] + (&c)->x[1]"), "0.75");
    assert_eq!(items(&mut editor, "isnan(low.x[zebra % 8 + 1])"), [5]);
}
