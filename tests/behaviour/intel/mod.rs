//! gdb-oneapi's own traps, on its stand-in. Nothing here has run on Intel hardware.

mod launching;
mod running;
mod values;

use crate::rig::*;
use gpusan_dap_tests::Editor;

const SIMD_16: Rig = Rig::Intel(&[]);

/// Runs `rows.cu` to a line in one work-item.
fn rows_at(rig: Rig, line: i64, item: &str) -> Editor {
    let mut editor = rig.launch("rows");
    editor.break_if(kernel_source("rows"), line, &format!("item {item}"));
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor
}

fn sub_groups(editor: &mut Editor) -> Vec<String> {
    editor.threads().into_iter().map(|thread| thread.name).filter(|name| name.starts_with("sub-group")).collect()
}
