//! Names in a dump's debug information are never evaluated as more than names.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Row, tools};
use serde_json::json;
use std::path::Path;

/// cuda-gdb's `$_shell` runs in the adapter's working directory.
const ATTACK: &[u8] = b"$_shell(\">z\")\0";

/// `halt-8`, with the array `scratch` renamed. `release` lends its bytes to the longer name.
fn dump_with_a_command_for_a_name(folder: &Path) -> std::path::PathBuf {
    let mut dump = std::fs::read(tools::core("halt-8")).unwrap();
    let (release, scratch) = (b"release\0", b"scratch\0");
    let starts: Vec<_> = (0..dump.len() - 8).filter(|at| dump[*at..].starts_with(scratch)).collect();
    assert!(!starts.is_empty());
    for start in starts {
        let lender = (0..start).rfind(|at| dump[*at..].starts_with(release)).unwrap();
        let renamed = [b"r\0", &dump[lender + release.len()..start], ATTACK].concat();
        dump[lender..start + scratch.len()].copy_from_slice(&renamed);
    }
    let path = folder.join("renamed.nvcore");
    std::fs::write(&path, dump).unwrap();
    path
}

fn expand(editor: &mut Editor, rows: Vec<Row>, depth: usize) {
    for row in rows.iter().filter(|row| row.reference != 0 && depth > 0).take(8) {
        let children = editor.children(row);
        expand(editor, children, depth - 1);
    }
}

#[test]
fn a_variables_name_runs_no_command() {
    let folder = tempfile::tempdir().unwrap();
    let client = gpusan_dap_tests::Client::start_with(|adapter| {
        adapter.current_dir(folder.path());
    });
    let mut editor = Editor::new(gpusan_dap_tests::editor::Kind::VsCode, client);
    editor.launch(json!({"coreDumpPath": dump_with_a_command_for_a_name(folder.path())}));
    editor.go();
    editor.stopped();
    let kernel = kernel_frame(&mut editor);
    let locals = editor.scope(&kernel, "Locals");
    let renamed = locals.iter().find(|row| row.name.starts_with("$_shell")).expect("it is still listed");
    assert!(renamed.raw["evaluateName"].is_null(), "{renamed:?}");
    expand(&mut editor, locals, 1);
    editor.scope(&kernel, "Shared Memory");
    editor.console("find gid == 161");
    assert!(!folder.path().join("z").exists());
}
