//! A path is only a path, whatever a shell, `env` or gdb would make of it.

use crate::dumps::host_dump;
use crate::gdbserver::Server;
use crate::rig::*;
use crate::triage::{triage, verdict};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where one of these is misread, `app1` runs in its place, or the program's first argument does.
const NAMES: [&str; 12] = [
    "opt=O0",
    "app[1]",
    "app?",
    "x`app1`",
    "x|app1",
    r"ap\p1",
    "-app",
    "~",
    "a ~ b",
    "two\nlines=*",
    r#"it's "$(app1)" é"#,
    "blank ",
];

/// A folder with a copy of the subject under each name.
pub struct Odd {
    _top: tempfile::TempDir,
    pub folder: PathBuf,
}

impl Odd {
    pub fn new() -> Self {
        let _top = tempfile::tempdir().unwrap();
        let folder = _top.path().canonicalize().unwrap();
        for decoy in ["app1", "describe"] {
            script(&folder, decoy, "exit 99");
        }
        for name in NAMES {
            copy(&subject(), &folder.join(name));
        }
        Self { _top, folder }
    }

    /// Runs the subject, checks what it was given, and returns the name that it has for itself.
    #[track_caller]
    fn run(&self, keys: Value) -> String {
        let cwd = keys["cwd"].as_str().map_or(self.folder.clone(), PathBuf::from);
        let path = format!("{}:/usr/bin:/bin", self.folder.display());
        let editor = editor_with(|adapter| _ = adapter.env("PATH", path));
        let mut editor = start(editor, with(json!({"cwd": cwd, "args": ["describe", "a ~/b", "#"]}), keys.clone()));
        assert_eq!(exit_code(&mut editor), 0, "{keys}");
        assert_eq!(described(&mut editor, "arg"), ["a ~/b", "#"], "{keys}");
        assert_eq!(described(&mut editor, "cwd"), [cwd.to_str().unwrap()]);
        for (name, value) in keys["env"].as_object().into_iter().flatten() {
            assert!(described(&mut editor, "env").contains(&format!("{name}={}", value.as_str().unwrap())), "{keys}");
        }
        described(&mut editor, "name").remove(0)
    }
}

/// By a child: a file that this process has open for writing while another test forks cannot be run.
pub fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg(from).arg(to).status().unwrap().success());
}

fn debuggers() -> [PathBuf; 3] {
    [tools::gdb(), tools::gdb_18(), tools::cuda_gdb()]
}

#[test]
fn any_path_runs_that_program_under_each_debugger() {
    let odd = Odd::new();
    for gdb in debuggers() {
        for name in NAMES {
            let own_name = odd.run(json!({"program": name, "miDebuggerPath": gdb}));
            assert_eq!(Path::new(&own_name), odd.folder.join(name));
        }
    }
}

#[test]
fn any_path_runs_that_program_in_each_way_with_a_delicate_variable() {
    let odd = Odd::new();
    for keys in each_way_to_start() {
        for name in NAMES {
            let more = json!({"program": name, "env": {"PADDED": " ~/x "}, "miDebuggerPath": tools::gdb()});
            let own_name = odd.run(with(keys.clone(), more));
            assert_eq!(odd.folder.join(own_name), odd.folder.join(name), "{keys}");
        }
    }
}

#[test]
fn a_path_with_an_equals_sign_takes_a_variable_that_no_shell_passes_on() {
    let odd = Odd::new();
    let more = json!({"program": odd.folder.join("opt=O0"), "env": {"dotted.name": "made-up"}});
    let [debugged, alone, remote_debugged, remote_alone] = each_way_to_start().map(|keys| with(keys, more.clone()));
    for keys in [debugged, alone, remote_alone] {
        assert_eq!(odd.run(with(keys, json!({"miDebuggerPath": tools::gdb()}))), more["program"]);
    }
    let why = refusal(remote_debugged);
    assert!(why.contains("dotted.name") && !why.contains("made-up"), "{why}");
}

#[test]
fn a_plain_link_to_an_odd_folder_is_as_safe() {
    let odd = Odd::new();
    let real = odd.folder.join("in`app1`");
    std::fs::create_dir(&real).unwrap();
    copy(&subject(), &real.join("app"));
    std::os::unix::fs::symlink(&real, odd.folder.join("link")).unwrap();
    for gdb in both_gdbs() {
        assert!(odd.run(json!({"program": "link/app", "miDebuggerPath": gdb})).ends_with("/app"));
    }
}

#[test]
fn the_users_own_wrapper_and_arguments_stand_with_an_odd_path() {
    let odd = Odd::new();
    let commands = ["set exec-wrapper env WRAPPED=1", "set args describe mine"];
    let mut editor = start(Editor::vscode(), json!({"program": odd.folder.join("app?"), "setupCommands": commands}));
    assert_eq!(exit_code(&mut editor), 0);
    assert_eq!(described(&mut editor, "arg"), ["mine"]);
    assert!(described(&mut editor, "env").contains(&"WRAPPED=1".into()));
}

#[test]
fn any_folder_can_be_the_working_directory() {
    let odd = Odd::new();
    for name in ["d ~", "d\n`app1`*", "d ", r#"d'"\$x"#] {
        let cwd = odd.folder.join(name);
        std::fs::create_dir(&cwd).unwrap();
        for keys in both_gdbs().into_iter().flat_map(|gdb| [through_pipe(&gdb), json!({"miDebuggerPath": gdb})]) {
            assert_eq!(Path::new(&odd.run(with(keys, json!({"program": subject(), "cwd": cwd})))), subject());
        }
    }
}

#[test]
fn triage_finds_the_fault_of_a_program_at_any_path() {
    let odd = Odd::new();
    for name in NAMES {
        let (status, report) = verdict(triage(&["--json", "--", name, "crash"]).current_dir(&odd.folder));
        assert_eq!((status, &report["fault"]["line"]), (1, &json!(line("crash"))), "{name}: {report}");
    }
}

#[test]
fn a_dump_opens_under_any_name_and_no_other_does() {
    let top = tempfile::tempdir().unwrap();
    let (host, gpu) = (host_dump(top.path()), tools::core("wild"));
    for (dump, gdb) in [(&host, tools::gdb()), (&host, tools::gdb_18()), (&gpu, tools::cuda_gdb())] {
        for name in ["-core", r"c\ore", "core ", "a ~", "co\nre", r#"it's "`id`""#] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("core"), "not this one").unwrap();
            std::fs::copy(dump, folder.path().join(name)).unwrap();
            let keys = json!({"coreDumpPath": name, "cwd": folder.path(), "miDebuggerPath": gdb});
            let remote = (dump == &host).then(|| with(keys.clone(), through_pipe(&gdb)));
            for keys in [keys].into_iter().chain(remote) {
                assert_eq!(start(Editor::vscode(), doing("", keys)).stopped()["reason"], "exception", "{name}");
            }
        }
    }
}

#[test]
fn a_sysroot_may_have_any_name() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["root ~", "root ", "root\n`id`"] {
        let root = folder.path().join(name);
        std::fs::create_dir(&root).unwrap();
        let mut editor = stopped_at(Editor::vscode(), "chosen", doing("", json!({"sysroot": root})));
        let shown = editor.console("-exec show sysroot");
        assert_eq!(Path::new(shown.split('"').nth(1).unwrap()).canonicalize().unwrap(), root.canonicalize().unwrap());
    }
}

#[test]
fn gdbserver_runs_a_program_at_any_path_or_the_launch_says_why_not() {
    let odd = Odd::new();
    for gdb in both_gdbs() {
        let server = Server::start(None);
        let keys = |name: &str, arguments: &[&str]| {
            let more = json!({"program": odd.folder.join(name), "args": arguments, "miDebuggerPath": gdb});
            server.keys(with(more, json!({"useExtendedRemote": true})))
        };
        for name in ["opt=O0", "app[1]", "x`app1`", r#"it's "$(app1)" é"#] {
            let mut editor = start(Editor::vscode(), keys(name, &["imitate"]));
            assert_eq!(exit_code(&mut editor), 3, "{name}");
            editor.disconnect();
        }
        assert_has(&refusal(keys("app[1]", &["a b"])), &["would misread the path"]);
    }
}

#[test]
fn a_workspace_behind_a_link_keeps_its_spelling() {
    let top = tempfile::tempdir().unwrap();
    let [real, link] = ["real", "link"].map(|name| top.path().canonicalize().unwrap().join(name));
    std::fs::create_dir_all(real.join("lib")).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    std::fs::write(real.join("main.c"), "int twice(int);\nint main(void) {\n  return twice(0);\n}\n").unwrap();
    std::fs::write(real.join("lib/twice.c"), "int twice(int n) {\n  return 2 * n;\n}\n").unwrap();
    let program = tools::compile(real.join("main.c"), &[real.join("lib/twice.c").to_str().unwrap()]);
    // The link shows in `cwd` alone, in a breakpoint alone, or is overruled by a breakpoint.
    for (cwd, breakpoint, expected) in [(&link, None, &link), (&real, Some(&link), &link), (&link, Some(&real), &real)]
    {
        let mut editor = Editor::vscode();
        editor.launch(json!({"program": program, "cwd": cwd, "stopAtEntry": breakpoint.is_none()}));
        if let Some(folder) = breakpoint {
            editor.break_at(folder.join("main.c"), &[3]);
        }
        editor.go();
        editor.stopped();
        editor.step("stepIn");
        let paths: Vec<_> =
            editor.stack().into_iter().take(2).map(|frame| PathBuf::from(frame.path.unwrap())).collect();
        assert_eq!(paths, [expected.join("lib/twice.c"), expected.join("main.c")]);
    }
}
