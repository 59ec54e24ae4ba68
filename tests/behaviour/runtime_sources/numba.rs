//! Numba's kernels, in real dumps.

use crate::rig::{assert_has, value};
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::json;

fn open(dump: &str) -> Editor {
    let mut editor = Editor::vscode();
    editor.launch(json!({"coreDumpPath": tools::core(dump), "cwd": tools::repo_root().join("tests/kernels/python")}));
    editor.go();
    editor.stopped();
    editor
}

fn refusal(editor: &mut Editor, watch: &str) -> String {
    let top = editor.top();
    editor.try_watch(&top, watch).unwrap_err()
}

#[test]
fn an_array_in_a_dump_is_indexed_as_in_python() {
    let mut editor = open("numba-planes");
    for (watch, element) in [
        ("rows[1, 2]", "6"),
        ("rows[1][2]", "6"),
        ("columns[1, 2]", "6"),
        ("columns[-1, -2]", "10"),
        ("order[1]", "62"),
        ("rows[order[62], order[-4]] + 1", "8"),
    ] {
        assert_eq!(value(&mut editor, watch), element, "{watch}");
    }
    assert_eq!(value(&mut editor, "order[i]"), "58", "lane 5 faulted");
    assert_has(editor.console("find order[i] == 56"), "lane 7");
    assert_has(refusal(&mut editor, "rows[1]"), "an index for each of its axes, and has 2");
}

/// The warp ran on after its bad store, into the code that clears the arguments. `far` was 2^33.
#[test]
fn arguments_that_were_cleared_before_the_dump_are_not_shown_as_zeros() {
    let mut editor = open("numba-stencil");
    let locals = editor.locals();
    for name in ["a", "out", "far"] {
        assert_has(&locals.named(name).value, "Numba clears it");
    }
    assert_has(&locals.named("j").value, "lane 13: 8589934669");
    for watch in ["a[3]", "far + 1", "out.shape[0]"] {
        assert_has(refusal(&mut editor, watch), "Numba clears it");
    }
}
