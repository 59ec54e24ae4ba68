//! What an editor shows of a fault in an optimised build.

use super::optimised;
use crate::rig::{Rig, assert_has, read_memory};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::json;

fn open(kind: Kind, name: &str) -> (Editor, String) {
    let more = json!({"coreDumpPath": optimised(name), "cwd": tools::repo_root().join("tests/kernels/optimised")});
    let mut editor = Rig::Dump.launch_in(kind, "halt", more);
    editor.go();
    let description = editor.stopped()["description"].as_str().unwrap().to_owned();
    (editor, description)
}

#[test]
fn the_first_bad_lane_has_the_focus_in_every_editor() {
    for kind in [Kind::VsCode, Kind::Neovim, Kind::Helix] {
        let (mut editor, description) = open(kind, "gather-li");
        assert_has(description, "lane 13, thread (77,0,0): 0x7f2edf668c00 is argument 1 + 4 × 300000000");
        let top = editor.top();
        assert_eq!(top.line, 14);
        assert_has(&editor.watch(&top, "$R3").value, "300000000");
    }
}

#[test]
fn each_lane_has_its_address() {
    let mut editor = open(Kind::VsCode, "gather-li").0;
    let top = editor.top();
    let lanes = editor.scope(&top, "Lanes");
    assert_has(&lanes[13].value, "focused, bad read at 0x7f2edf668c00");
    assert_has(&lanes[12].value, ", read at 0x7f2e97e");

    let row = &editor.request("gpusan/lanes", json!({}))["rows"][0];
    assert_eq!(json!([row["section"], row["name"]]), json!(["fault", "address of the read"]));
    let cells = row["cells"].as_array().unwrap();
    assert_eq!(Vec::from_iter((0..32).filter(|lane| cells[*lane]["isOutlier"] == true)), [13]);
    assert_eq!(cells[13]["text"], "0x7f2edf668c00");

    editor.console("wave (3,0,0)/1");
    editor.stopped();
    assert_eq!(editor.request("gpusan/lanes", json!({}))["rows"], json!([]), "another warp has no part in it");
}

#[test]
fn a_pointer_argument_leads_to_its_memory() {
    let mut editor = open(Kind::VsCode, "gather-no").0;
    let locals = editor.locals();
    let index = locals.named("argument 2").raw["memoryReference"].as_str().unwrap();
    assert_eq!(read_memory(&mut editor, index, 4 * (3 * 128 + 77), 4).0, 300_000_000_i32.to_le_bytes());
    let code = editor.children(locals.named("pc"));
    assert_eq!(code.named("0x7fa1177ac300 =>").value, "LDG.E R4,desc[UR4][R4.64]");
}

#[test]
fn a_long_name_is_short_in_the_stack_and_whole_a_level_down() {
    let mut editor = open(Kind::VsCode, "torch-stock-oob-light").0;
    let top = editor.top();
    assert_eq!(top.name, "at::native::vectorized_elementwise_kernel<…>");
    assert_has(&editor.scope(&top, "Dispatch").named("kernel").value, "<4, at::native::CUDAFunctorOnSelf_add<float>, ");
    let locals = editor.locals();
    assert_eq!(editor.children(locals.named("argument 3")).named("byte 8").value, "0x7f416fe00000");
}

#[test]
fn every_editor_opens_the_users_line_and_not_a_header() {
    let mut editor = open(Kind::VsCode, "atomic-li").0;
    let shown: Vec<_> =
        editor.stack().iter().map(|own| json!([own.name, own.line, own.raw["presentationHint"]])).collect();
    assert_eq!(shown, [json!(["atomicAdd", 107, "subtle"]), json!(["histogram", 49, null])]);
    for kind in [Kind::Neovim, Kind::Helix] {
        let mut editor = open(kind, "cpasync-li").0;
        assert_eq!(Vec::from_iter(editor.stack().iter().map(|frame| frame.line)), [78]);
    }
}
