//! `pipeTransport`, through a real sshd and through local wrappers.

use crate::endings::ENDINGS;
use crate::processes::*;
use crate::rig::*;
use crate::sshd::Sshd;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};

fn over_ssh() -> (Sshd, Value) {
    let sshd = Sshd::start();
    let keys = sshd.keys("user", &tools::gdb());
    (sshd, keys)
}

/// The subject's source is mapped to a folder that lacks it, so only the remote machine can supply it.
#[track_caller]
pub fn assert_reads_remote_sources(keys: Value) {
    let here = tempfile::tempdir().unwrap();
    let (cache, map) = (here.path().join("cache"), json!({source().parent().unwrap().to_str().unwrap(): here.path()}));
    let mut editor = editor_with(|adapter| _ = adapter.env("XDG_CACHE_HOME", &cache));
    editor.launch(doing("tick", with(keys, json!({"sourceFileMap": map}))));
    editor.break_at(here.path().join("subject.c"), &[line("chosen")]);
    editor.go();
    assert_stops_at(&mut editor, "chosen");
    let copy = editor.top().path.unwrap();
    assert!(copy.starts_with(cache.to_str().unwrap()), "{copy}");
    assert_eq!(std::fs::read(&copy).unwrap(), std::fs::read(source()).unwrap());
    editor.break_at(&copy, &[line("tick")]);
    editor.resume("continue");
    assert_stops_at(&mut editor, "tick");
}

/// For a subject that is stopped at `tick`.
#[track_caller]
pub fn assert_pauses_and_takes_breakpoints_while_running(editor: &mut Editor) {
    editor.break_at(source(), &[]);
    editor.resume("continue");
    pause(editor);
    editor.console("-exec continue");
    pause(editor);
    editor.resume("continue");
    assert_eq!(editor.break_at(source(), &[line("tick")])[0]["verified"], true);
    assert_stops_at(editor, "tick");
}

#[test]
fn output_stays_apart_from_the_debuggers() {
    let (_sshd, keys) = over_ssh();
    let mut editor = stopped_at(Editor::vscode(), "imitated", doing("imitate", keys));
    await_output(&mut editor, "stdout", "no newline");
    assert_eq!(editor.output("stdout"), IMITATION);
    assert_eq!(editor.event("process")["isLocalProcess"], false);
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 3);
}

#[test]
fn arguments_and_variables_arrive_byte_for_byte() {
    let (_sshd, keys) = over_ssh();
    assert_passes_awkward_words(Editor::vscode(), keys.clone());
    assert_passes_awkward_words(Editor::vscode(), with(keys, json!({"noDebug": true})));
}

#[test]
fn a_running_program_prints_pauses_and_takes_breakpoints() {
    let (_sshd, keys) = over_ssh();
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", keys));
    // With no terminal on the remote machine, this would stay in the program's buffer.
    await_output(&mut editor, "stdout", ".\n");
    assert_pauses_and_takes_breakpoints_while_running(&mut editor);
}

#[test]
fn sources_come_from_the_far_side() {
    let (_sshd, keys) = over_ssh();
    assert_reads_remote_sources(keys);
}

#[test]
fn each_ending_cleans_the_far_side_even_of_a_hung_debugger() {
    let (sshd, keys) = over_ssh();
    for (end, hangs) in ENDINGS.into_iter().flat_map(|end| [(end, false), (end, true)]) {
        let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", keys.clone()));
        let program = program_id(&mut editor);
        assert!(descendants(sshd.server.id()).contains(&program));
        if hangs {
            signal(parent(program), "STOP");
        }
        assert_end_promptly(&[program, parent(program)], || end(&mut editor));
    }
}

/// Like `srun`, it waits in a queue first, and needs a moment to give its allocation back however it is ended.
const SCHEDULER: &str = r#"release() { trap : TERM; (trap '' TERM; sleep 2); touch "$0.released"; exit; }
trap release TERM; touch "$0.queued"; exec 3<&0
(sleep "$WAIT"; exec "$@" <&3) & wait; release"#;

#[test]
fn a_transport_has_time_to_give_back_what_it_holds() {
    for (end, is_queued) in ENDINGS.into_iter().flat_map(|end| [(end, false), (end, true)]) {
        let folder = tempfile::tempdir().unwrap();
        let scheduler = script(folder.path(), "scheduler", SCHEDULER);
        let wait = if is_queued { "WAIT=100" } else { "WAIT=0" };
        let keys = doing("tick", json!({"pipeProgram": "env", "pipeArgs": [wait, scheduler]}));
        let mut editor = Editor::vscode();
        if is_queued {
            editor.send("launch", keys);
            eventually("the job is queued", || scheduler.with_extension("queued").exists());
        } else {
            editor = stopped_at(editor, "tick", keys);
        }
        let processes = descendants(editor.pid());
        end(&mut editor);
        eventually("the allocation is released", || scheduler.with_extension("released").exists());
        eventually("nothing is left running", || !processes.iter().copied().any(is_alive));
    }
}

#[test]
fn a_far_process_is_attached_to_and_a_far_dump_is_opened() {
    let ((sshd, keys), process) = (over_ssh(), Owned::ticking());
    stopped_at(Editor::vscode(), "tick", with(keys.clone(), json!({"processId": process.id()}))).disconnect();
    assert_runs_free(process.id());

    let dump = crate::dumps::host_dump(sshd.folder.path());
    let mut editor = start(Editor::vscode(), doing("", with(keys, json!({"coreDumpPath": dump}))));
    editor.stopped();
    assert_eq!(editor.locals().named("answer").value, "42");

    let keys = with(sshd.keys("user", &tools::cuda_gdb()), json!({"coreDumpPath": tools::core("halt-8")}));
    let mut editor = start(Editor::vscode(), keys);
    editor.stopped();
    assert_has(&editor.threads()[0].name, &["warp"]);
}

#[test]
fn a_transport_that_fails_says_why() {
    let sshd = Sshd::start();
    let refused = |keys| refusal(doing("", keys));
    let broken = script(sshd.folder.path(), "broken", "echo 'libpython3.8.so: not found' >&2; exit 1");
    assert_has(&refused(sshd.keys("user", "/no/such/gdb".as_ref())), &["/no/such/gdb was not found"]);
    assert_has(&refused(sshd.keys("user", &broken)), &[broken.to_str().unwrap(), "libpython3.8.so"]);
    assert_has(&refused(sshd.keys("stranger", &tools::gdb())), &["ssh ended", "Permission denied"]);
    assert_has(&refused(json!({"pipeProgram": "no-such-transport"})), &["`pipeProgram` no-such-transport"]);
}

#[test]
fn a_lost_connection_ends_the_session() {
    let (_sshd, keys) = over_ssh();
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", keys));
    let program = program_id(&mut editor);
    assert_end_promptly(&[program], || signal(parent(parent(program)), "KILL"));
    editor.event("terminated");
    editor.disconnect();
}

/// Like `srun`, this pipeline lasts until every process has closed the debugger's output.
#[test]
fn nothing_on_the_far_side_keeps_a_transport_open_after_the_debugger() {
    let keys = json!({"pipeProgram": "sh", "pipeArgs": ["-c", "${debuggerCommand} | cat"]});
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", keys));
    signal(parent(program_id(&mut editor)), "KILL");
    editor.event("terminated");
}

#[test]
fn wrappers_work_whether_they_split_their_command_or_not() {
    let folder = tempfile::tempdir().unwrap();
    script(folder.path(), "script", "exit 1");
    let without_terminal = format!("PATH={}:$PATH; printf 'Welcome'; ${{debuggerCommand}}", folder.path().display());
    for keys in [
        json!({"pipeProgram": "env", "pipeArgs": ["A=1"], "cwd": "/no/such/folder"}),
        json!({"pipeProgram": "sh", "pipeArgs": ["-c"], "debuggerPath": "env gdb"}),
        json!({"pipeProgram": "sh", "pipeArgs": ["-c", without_terminal]}),
    ] {
        let mut editor = start(Editor::helix(), doing("imitate", keys));
        assert_eq!(exit_code(&mut editor), 3);
        await_output(&mut editor, "stdout", "no newline");
        assert_eq!(editor.output("stdout"), IMITATION);
    }
}
