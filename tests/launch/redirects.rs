//! Files for the program's input and output, and the shell syntax that people try in their place.

use crate::rig::*;
use crate::special_files::fifo;
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::fs;

#[test]
fn each_stream_goes_to_its_file_in_each_way_to_start() {
    let others = [json!({"miDebuggerPath": tools::gdb_18()}), json!({"miDebuggerPath": tools::cuda_gdb()})];
    for keys in each_way_to_start().into_iter().chain(others) {
        let folder = tempfile::tempdir().unwrap();
        let [input, output] = ["it's `in` ~", "$out *"];
        fs::write(folder.path().join(input), "typed\n").unwrap();
        fs::write(folder.path().join(output), "an earlier and longer run's output").unwrap();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let shown = |files| {
            let keys = with(keys.clone(), json!({"cwd": folder.path(), "stdinFile": input}));
            let mut editor = start(Editor::vscode(), doing("echo", with(keys, files)));
            assert_eq!(exit_code(&mut editor), 0);
            editor.output("stdout")
        };
        assert_eq!([shown(json!({"stdoutFile": output})), read(output)], ["complaint\n", "typed\n"], "{keys}");
        assert_eq!([shown(json!({"stderrFile": "errors"})), read("errors")], ["typed\n", "complaint\n"], "{keys}");
        let both = json!({"stdoutFile": output, "stderrFile": folder.path().join(output)});
        assert_eq!([shown(both), read(output)], ["", "typed\ncomplaint\n"], "{keys}");
        assert_eq!(shown(json!({"stdinFile": "/dev/null", "stderrFile": "/dev/null"})), "", "{keys}");
    }
}

#[test]
fn a_file_that_cannot_serve_is_refused_by_its_key() {
    let folder = tempfile::tempdir().unwrap();
    fifo(folder.path(), "fifo");
    fs::write(folder.path().join("data"), "kept").unwrap();
    for keys in each_way_to_start() {
        for (files, parts) in [
            (json!({"stdinFile": "absent"}), &["`stdinFile`"][..]),
            (json!({"stdinFile": "fifo"}), &["`stdinFile`", "not a regular file"]),
            (json!({"stdoutFile": "fifo"}), &["`stdoutFile`", "not a regular file"]),
            (json!({"stderrFile": "absent/errors"}), &["`stderrFile`"]),
            (json!({"stdinFile": "data", "stdoutFile": "./data"}), &["`stdoutFile`", "would be emptied"]),
        ] {
            assert_has(&refusal(doing("echo", with(with(keys.clone(), files), json!({"cwd": folder.path()})))), parts);
        }
    }
    assert_eq!(fs::read_to_string(folder.path().join("data")).unwrap(), "kept");
}

#[test]
fn files_are_refused_where_the_adapter_does_not_start_the_program() {
    for (key, value) in [
        ("processId", json!(std::process::id())),
        ("coreDumpPath", json!("core")),
        ("miDebuggerServerAddress", json!("/no/such/line")),
        ("customLaunchSetupCommands", json!([])),
        ("mpi", json!({"launcher": "mpirun"})),
    ] {
        let why = refusal(doing("", json!({key: value, "stdinFile": "/dev/null"})));
        assert_has(&why, &[&format!("`stdinFile` cannot be used with `{key}`")]);
    }
}

#[test]
fn shell_syntax_stays_literal_with_one_warning_that_shows_no_value() {
    let arguments = ["<", "made-up", ">made-up", "2>&1", "|", "$made_up"];
    let variables =
        json!({"environment": [{"name": "FOLDERS", "value": "$made_up:/made-up"}], "env": {"B": "${made_up}"}});
    let mut editor = start(
        Editor::vscode(),
        doing("", with(variables, json!({"args": ([&["describe"][..], &arguments].concat())}))),
    );
    assert_eq!(exit_code(&mut editor), 0);
    assert_eq!(described(&mut editor, "arg"), arguments);
    assert!(described(&mut editor, "env").contains(&"FOLDERS=$made_up:/made-up".into()));
    let said = editor.output("console");
    assert_has(
        &said,
        &["`args`", "FOLDERS in `environment`", "B in `env`", "`stdinFile`", "`stdoutFile`", "${env:NAME}"],
    );
    assert!(said.lines().count() == 1 && !said.contains("made"), "{said}");
}
