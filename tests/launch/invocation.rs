//! What the program is started with.

use crate::rig::*;
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;

#[test]
fn arguments_and_variables_arrive_byte_for_byte_under_any_shell() {
    for (gdb, shell) in both_gdbs().into_iter().zip(["/bin/false", "/no/such/fish"]) {
        assert_passes_awkward_words(
            editor_with(|adapter| _ = adapter.env("SHELL", shell)),
            json!({"miDebuggerPath": gdb}),
        );
    }
    assert_passes_awkward_words(Editor::vscode(), json!({"noDebug": true}));
}

#[test]
fn the_environment_is_the_users_then_the_file_then_the_keys() {
    let folder = tempfile::tempdir().unwrap();
    let file = "\u{feff}# saved on Windows\r\nexport A=\"from file\" # why\r\nB=file\r\nC='file'\r\nunset GONE\r\n";
    std::fs::write(folder.path().join(".env"), file).unwrap();
    let inherited = [("SHELL", "/bin/tcsh"), ("A", "inherited"), ("GONE", "1"), ("NULLED", "1")];
    let editor = editor_with(|adapter| _ = adapter.envs(inherited).env_remove("LINES"));
    let keys = json!({"cwd": folder.path(), "envFile": ".env", "environment": ["B= padded", "C=list"], "env": {"B": "map", "NULLED": null}});
    let mut editor = start(editor, doing("describe", keys));
    exit_code(&mut editor);
    let mut found = described(&mut editor, "env");
    found.retain(|pair| ["A", "B", "C", "GONE", "NULLED", "SHELL", "LINES"].contains(&pair.split('=').next().unwrap()));
    found.sort();
    assert_eq!(found, ["A=from file", "B=map", "C=list", "SHELL=/bin/tcsh"]);
}

#[test]
fn paths_may_have_spaces_and_any_letters() {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path().canonicalize().unwrap().join("my dir é");
    let (file, program) = (folder.join("测试.c"), folder.join("it's $a \"program\""));
    std::fs::create_dir(&folder).unwrap();
    std::fs::copy(source(), &file).unwrap();
    assert!(std::process::Command::new("cp").arg(tools::compile(&file, &[])).arg(&program).status().unwrap().success());
    for gdb in both_gdbs() {
        let mut editor = Editor::vscode();
        editor.launch(json!({"program": program, "cwd": folder, "args": ["describe"], "miDebuggerPath": gdb}));
        editor.break_at(&file, &[line("chosen")]);
        editor.go();
        assert_stops_at(&mut editor, "chosen");
        assert_eq!(editor.top().path.as_deref(), file.to_str());
        editor.resume("continue");
        exit_code(&mut editor);
        assert_eq!(described(&mut editor, "cwd"), [folder.to_str().unwrap()]);
    }
}

#[test]
fn a_script_is_debugged_in_its_interpreter() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(subject(), folder.path().join("python3")).unwrap();
    let train = folder.path().join("train.py");
    std::fs::write(&train, "#!/usr/bin/env -S python3 describe\n").unwrap();
    let keys = json!({"program": train, "args": ["--fast"], "env": {"PATH": folder.path()}});
    let mut editor = stopped_at(Editor::vscode(), "chosen", keys);
    editor.resume("continue");
    exit_code(&mut editor);
    assert_eq!(described(&mut editor, "arg"), [train.to_str().unwrap(), "--fast"]);
}

#[test]
fn a_launch_that_cannot_work_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let unrunnable = folder.path().join("unrunnable");
    std::fs::write(&unrunnable, std::fs::read(subject()).unwrap()).unwrap();
    let text = folder.path().join("text");
    std::fs::write(&text, "no program").unwrap();
    std::fs::set_permissions(&text, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for (keys, why) in [
        (json!({"program": ""}), "Set `program`"),
        (json!({"program": "/no/such/program"}), "/no/such/program does not exist"),
        (json!({"program": folder.path()}), "is a folder"),
        (json!({"program": text}), "format"),
        (json!({"program": unrunnable}), "is not executable"),
        (json!({"cwd": "/no/such/folder"}), "`cwd` /no/such/folder"),
        (json!({"envFile": "/no/such/file"}), "`envFile` /no/such/file"),
        (json!({"args": "'open"}), "`args` must be"),
        (json!({"MIMode": "lldb"}), "`MIMode` must be `gdb`"),
        (json!({"setupCommands": ["frobnicate"]}), "`frobnicate` failed"),
    ] {
        assert_has(&refusal(doing("", keys)), &[why]);
    }
}
