//! Buffers in the host's memory, with every gdb and by every way to it.

use super::{Folder, assert_refusals, assert_replies, marked};
use crate::rig::{assert_has, host_at, host_source};
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

on_every_gdb!(arrays_and_containers_know_their_shape);

const HOLE: &[&str] = &["37888 elements unreadable: [3072] to [40959]\n", "of the 27648 readable: least 1", "0 zeros"];

fn arrays_and_containers_know_their_shape(gdb: PathBuf) {
    let mut editor = Folder::new().on_host(&gdb, json!({}));
    assert_replies(
        &mut editor,
        &[
            ("stats matrix", &["6x8 f32", "1 NaN at [2][5] (element 21)"]),
            ("stats matrix[2]", &["8 f32", "1 NaN at [5]"]),
            ("stats matrix,48", &["48 f32", "1 NaN at [21]"]),
            ("stats matrix,u16", &["6x16 u16"]),
            ("stats flat + 8,rows * 2", &["flat + 8: 12 f32", "least 8"]),
            ("stats holed[0]@3072", &["3072 f32", "mean 1,"]),
            ("stats model.weights", &["300x400 f32", "least -2 at [299][398]", "119999 zeros"]),
            ("stats constants", &["3 i16", "least -7"]),
            ("stats alias", &["24 f64", "mean 0.5"]),
            ("stats none", &["0 f32, 0 elements"]),
            ("stats nested", &["2x3 i32", "greatest 6 at [1][2]"]),
            ("stats waves", &["2x2 f32", "least -2 at [1][1]"]),
            ("stats states", &["2 i16", "least -1"]),
            ("stats odd_columns_transposed", &["4x6 f32", "1 NaN at [2][2]\n", "greatest 47 at [3][5]"]),
            ("stats holed,65536", HOLE),
        ],
    );
    assert_refusals(
        &mut editor,
        &[
            ("stats on_device", "the host has only a placeholder"),
            ("stats opaque_tensor", "-femit-class-debug-always"),
            ("stats rows", "is one `int`"),
            ("stats flat++,4", "would change the program"),
            ("stats flat,6x8,fp16", "`fp16` is not a length, a shape such as 128x64, or a type"),
            ("stats flat,99999999x99999999", "over the limit"),
            ("stats values,25", "has only 24"),
            ("stats odd_columns_transposed,24", "4x6 with strides"),
            ("stats (float *)8,100000000000", "Cannot read memory at 0x8"),
        ],
    );
}

#[test]
fn a_debugger_that_shares_no_files_is_read_as_text() {
    let folder = Folder::new();
    let transport = json!({"pipeTransport": {"pipeProgram": "/usr/bin/env", "debuggerPath": tools::gdb()}});
    assert_replies(&mut folder.on_host(&tools::gdb(), transport), &[("stats holed,65536", HOLE)]);

    // As in a container, the files that it writes are not where the adapter looks.
    let wrapper = folder.path().join("gdb");
    let script = format!("#!/bin/sh\nsed -u 's,/bytes ,/no/bytes ,' | '{}' \"$@\"\n", tools::gdb().display());
    std::fs::write(&wrapper, script).unwrap();
    std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
    assert_replies(&mut folder.on_host(&wrapper, json!({})), &[("stats holed,65536", HOLE)]);
}

#[test]
fn what_a_host_dump_leaves_out_is_not_zeros() {
    let (folder, source) = (Folder::new(), host_source("buffers.cpp"));
    let (program, core) = (tools::compile(&source, &[]), folder.path().join("core"));
    let stop = format!("break {}", marked(&source, "// the breakpoint"));
    let commands = [&*stop, "run", "call (int)munmap(huge, 1 << 30)", "gcore core"].map(|line| ["-ex", line]);
    let mut gdb = Command::new(tools::gdb_18());
    gdb.args(["-nx", "-batch"]).args(commands.concat()).arg(&program).current_dir(folder.path()).output().unwrap();
    // Linux lists the memory that it does not write with a size of 0 in the file, which gcore never does.
    let file = std::fs::File::options().read(true).write(true).open(&core).unwrap();
    let word = |at| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes, at).map(|()| u64::from_le_bytes(bytes)).unwrap()
    };
    let sizes = (0..word(56) & 0xffff).map(|index| word(32) + 56 * index + 32);
    let size = sizes.filter(|at| word(*at) == 3 * 4096).find(|at| word(word(at - 24)) == 0x3f80_0000_3f80_0000);
    file.write_all_at(&4096u64.to_le_bytes(), size.expect("the first three pages are a segment")).unwrap();

    let mut editor = Editor::vscode();
    editor.launch(json!({"program": program, "coreDumpPath": core, "miDebuggerPath": tools::gdb()}));
    editor.go();
    editor.stopped();
    assert_replies(
        &mut editor,
        &[
            ("stats holed,65536", &["39936 elements unreadable: [1024] to [40959]\n", "0 zeros"]),
            ("stats matrix", &["1 NaN at [2][5]"]),
            ("stats constants", &["least -7"]),
        ],
    );
}

#[test]
fn a_fortran_array_keeps_its_bounds_and_its_order() {
    let folder = Folder::new();
    let mut editor = host_at("arrays.f90", 53, &tools::gdb(), json!({"cwd": folder.path()}));
    folder.python("np.save('ref.npy', np.array([[1, 3, 5], [2, 9, 6]], 'i4'))");
    assert_replies(
        &mut editor,
        &[
            ("stats table", &["2x3 i32", "least 1 at (1,0), greatest 6 at (2,2)"]),
            ("stats odd", &["2 i32", "greatest 3 at (2)"]),
            ("stats top%field", &["2x2 f64", "mean 3,"]),
            ("compare ref.npy table", &["1 of 6", "first at (2,1): 4, expected 9"]),
            ("save table.npy table", &["2x3 i32"]),
        ],
    );
    assert!(editor.try_console("stats missing").is_err());
    assert_eq!(folder.python("print(np.load('table.npy').tolist())"), "[[1, 3, 5], [2, 4, 6]]");
}

#[test]
fn a_long_save_shows_progress_and_leaves_nothing_when_it_is_cancelled() {
    let folder = Folder::new();
    let mut editor = folder.on_host(&tools::gdb(), json!({}));
    let save =
        editor.send("evaluate", json!({"expression": "save huge.npy huge,1024x1024x1024,e4m3", "context": "repl"}));
    let id = editor.event_where("progressStart", |start| start["requestId"] == save)["progressId"].clone();
    assert_has(editor.event("progressUpdate")["message"].as_str().unwrap(), " of 1073741824");
    editor.request("cancel", json!({"progressId": id}));
    assert_eq!(editor.try_result(save), Err("cancelled".into()));
    assert_has(editor.console("stats matrix"), "1 NaN");
    editor.disconnect();
    assert_eq!(folder.names(), [""; 0]);
}
