//! The user's own gdb settings hold for the commands that they type, and change none of the adapter's answers.

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Rows, tools};
use serde_json::json;
use std::path::PathBuf;

on_every_gdb!(no_setting_changes_a_hosts_values, async_off_does_not_defeat_pause);
at_faults!(no_setting_changes_a_waves_values, the_output_radix_shows_hex);

const SETTINGS: [&str; 14] = [
    "set print pretty on",
    "set print array on",
    "set print array-indexes on",
    "set print elements 3",
    "set print repeats 2",
    "set print address off",
    "set print max-depth 0",
    "set print union off",
    "set print null-stop on",
    "set print symbol-filename on",
    "set max-value-size 16",
    "set backtrace limit 1",
    "set language pascal",
    "set input-radix 16",
];

fn setup(commands: &[&str]) -> serde_json::Value {
    json!({"setupCommands": commands.iter().map(|text| json!({"text": text})).collect::<Vec<_>>()})
}

fn host_answers(editor: &mut Editor) -> Vec<String> {
    let mut answers = ["corner", "squares", "squares[10] + 10", "&squares[0],12"].map(|it| value(editor, it)).to_vec();
    answers.extend(editor.stack().into_iter().map(|frame| frame.name));
    answers
}

fn no_setting_changes_a_hosts_values(gdb: PathBuf) {
    let expected = host_answers(&mut host_at("hidden.cpp", 20, &gdb, json!({})));
    assert_eq!((expected[0].as_str(), expected[2].as_str()), ("{x = 10, y = 20}", "110"));
    assert_eq!(host_answers(&mut host_at("hidden.cpp", 20, &gdb, setup(&SETTINGS))), expected);

    let home = tempfile::tempdir().unwrap();
    for name in [".gdbinit", ".cuda-gdbinit"] {
        std::fs::write(home.path().join(name), SETTINGS.join("\n")).unwrap();
    }
    let client = Client::start_with(|adapter| {
        adapter.env("HOME", home.path()).env_remove("XDG_CONFIG_HOME");
    });
    let mut editor = Editor::new(Kind::VsCode, client);
    editor.launch(json!({"program": tools::compile(host_source("hidden.cpp"), &[]), "miDebuggerPath": gdb}));
    editor.break_at(host_source("hidden.cpp"), &[20]);
    editor.go();
    editor.stopped();
    assert_eq!(host_answers(&mut editor), expected);
    assert_has(editor.console("-exec show print elements"), "is 3");
    editor.console("-exec set radix 8");
    editor.console("-exec set print elements 1");
    assert_eq!(host_answers(&mut editor), expected);
}

fn async_off_does_not_defeat_pause(gdb: PathBuf) {
    let commands = ["set target-async off", "set mi-async off", "maint set target-async off"];
    let commands = commands.map(|text| json!({"text": text, "ignoreFailures": true}));
    let mut editor =
        launch_on_host("plain.c", &gdb, json!({"args": "spin", "stopAtEntry": true, "setupCommands": commands}));
    editor.go();
    editor.stopped();
    editor.resume("continue");
    let thread = editor.thread;
    editor.request("pause", json!({"threadId": thread}));
    assert_eq!(editor.stopped()["reason"], "pause");
}

fn wave_answers(editor: &mut Editor) -> Vec<String> {
    let kernel = kernel_frame(editor);
    let mut answers = ["gid", "p", "scratch", "tile[10]", "in,12"].map(|it| editor.watch(&kernel, it).value).to_vec();
    let tile = editor.watch(&kernel, "tile");
    answers.push(editor.children(&tile).named("[10]").value.clone());
    answers.push(editor.console("find all gid == 100"));
    answers
}

fn no_setting_changes_a_waves_values(rig: Rig) {
    let expected = wave_answers(&mut rig.fault("halt"));
    assert_eq!((expected[3].as_str(), expected[5].as_str()), ("138", "138"));
    // The stand-in evaluates in C++ alone.
    let settings: Vec<_> = SETTINGS.into_iter().filter(|it| !rig.is_stand_in() || !it.contains("language")).collect();
    assert_eq!(wave_answers(&mut rig.fault_with("halt", setup(&settings)).0), expected);
}

fn the_output_radix_shows_hex(rig: Rig) {
    let (mut editor, _) = rig.fault_with("halt", setup(&["set output-radix 16"]));
    let kernel = kernel_frame(&mut editor);
    assert_eq!(own(editor.scope(&kernel, "Locals").named("gid")), "0xa1");
    assert_eq!(editor.watch(&kernel, "tile[10]").value, "138", "a float stays a float");
    assert_has(editor.console("find all gid == 100"), "1 of 256 lanes matches");
}
