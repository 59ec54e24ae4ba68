//! A plain C program, under each gdb.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};
use std::path::PathBuf;

on_every_gdb!(
    a_whole_session,
    variables_expand_and_can_be_set,
    conditions_and_functions_stop,
    a_breakpoint_never_slides_into_another_function,
    a_fault_is_an_exception,
    a_running_program_can_be_paused,
);

fn source() -> PathBuf {
    host_source("plain.c")
}

fn launch(gdb: PathBuf, more: Value) -> Editor {
    launch_on_host("plain.c", &gdb, more)
}

fn a_whole_session(gdb: PathBuf) {
    let mut editor = launch(gdb, json!({"stopAtEntry": true}));
    assert_eq!(editor.break_at(source(), &[24])[0]["verified"], true);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "entry");
    assert_eq!(editor.step("continue")["reason"], "breakpoint");
    let mut visited = Vec::new();
    for step in ["stepIn", "next", "stepOut", "next"] {
        assert_eq!(editor.resume(step), Value::Null);
        assert_eq!(editor.stopped()["reason"], "step");
        visited.push(editor.top().line);
    }
    assert_eq!(visited, [7, 8, 24, 25]);
    editor.break_at(source(), &[]);
    assert_eq!(editor.resume("continue")["allThreadsContinued"], true);
    assert_eq!(editor.event("exited")["exitCode"], 10);
    assert_eq!(editor.output("stdout"), "total 14\n");
    editor.event("terminated");
    editor.disconnect();
}

fn variables_expand_and_can_be_set(gdb: PathBuf) {
    let is_plain = !gdb.ends_with("cuda-gdb");
    let mut editor = launch(gdb, json!({}));
    editor.break_if(source(), 25, "i == 3");
    editor.go();
    editor.stopped();
    let (top, locals) = (editor.top(), editor.locals());
    assert_eq!(
        ["lane", "lane (outer)", "corner", "three"].map(|name| &locals.named(name).value),
        ["9", "5", "{x = 3, y = 4}", "{7, 8, 9}"]
    );
    assert_eq!(owns(&editor.children(locals.named("three"))), ["7", "8", "9"]);
    assert_eq!(set(&mut editor, locals.named("pointer"), "y", "total * 2"), "10");
    assert_eq!(owns(&editor.children(locals.named("corner"))), ["3", "10"]);
    assert_eq!(
        read_memory(&mut editor, locals.named("word").raw["memoryReference"].as_str().unwrap(), 1, 3),
        (b"ane".to_vec(), 0)
    );
    assert_eq!(editor.console("lane"), "9");
    assert_eq!(editor.console("square(total)"), "25");
    assert_has(editor.try_console("lane 3").unwrap_err(), if is_plain { "plain gdb" } else { "host thread" });
    assert_has(editor.try_watch(&top, "*(int *)8").map_or_else(|why| why, |row| row.value), "Cannot access memory");
    assert!(!editor.scope(&top, "Registers").is_empty());

    editor.step("next");
    assert_has(editor.try_request("scopes", json!({"frameId": top.id})).unwrap_err(), "not from this stop");
    assert_has(
        editor.try_request("variables", json!({"variablesReference": locals.named("corner").reference})).unwrap_err(),
        "not from this stop",
    );
}

fn conditions_and_functions_stop(gdb: PathBuf) {
    let mut editor = launch(gdb, json!({}));
    let wrong = editor.break_if(source(), 25, "nothing > 1");
    assert_eq!(wrong["verified"], false);
    assert_has(wrong["message"].as_str().unwrap(), "No symbol \"nothing\"");
    let set = editor
        .request("setFunctionBreakpoints", json!({"breakpoints": [{"name": "square", "condition": "side == 2"}]}));
    assert_eq!((&set["breakpoints"][0]["verified"], &set["breakpoints"][0]["line"]), (&json!(true), &json!(7)));
    editor.go();
    editor.stopped();
    assert_eq!(value(&mut editor, "side"), "2");
}

fn a_breakpoint_never_slides_into_another_function(gdb: PathBuf) {
    let mut editor = launch(gdb, json!({}));
    let results = editor.break_at(source(), &[13, 22]);
    assert_eq!(
        results.iter().map(|result| (&result["verified"], &result["line"])).collect::<Vec<_>>(),
        [(&json!(false), &json!(13)), (&json!(true), &json!(23))]
    );
    editor.go();
    editor.stopped();
    assert_eq!(editor.top().line, 23);
    editor.break_at(source(), &[13]);
    editor.resume("continue");
    editor.event("terminated");
    assert_eq!(
        editor
            .output("console")
            .matches("No code was ever found for the breakpoint at plain.c:13. Build with -g")
            .count(),
        1
    );
}

fn a_fault_is_an_exception(gdb: PathBuf) {
    let mut editor = launch(gdb, json!({"args": ["fault"]}));
    editor.go();
    let stop = editor.stopped();
    assert_eq!((&stop["reason"], &stop["description"]), (&json!("exception"), &json!("Segmentation fault (SIGSEGV)")));
    assert_eq!(editor.top().line, 31);
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 139);
}

fn a_running_program_can_be_paused(gdb: PathBuf) {
    let mut editor = launch(gdb, json!({"args": "spin"}));
    editor.go();
    editor.event_where("output", |body| body["category"] == "stdout");
    let thread = editor.threads()[0].id;
    editor.request("pause", json!({"threadId": thread}));
    assert_eq!(editor.stopped()["reason"], "pause");
    assert_eq!(editor.stack().last().unwrap().name, "main");
    editor.console("-exec continue");
    editor.event("continued");
    editor.request("pause", json!({"threadId": thread}));
    assert_eq!(editor.stopped()["reason"], "pause");
    editor.disconnect();
}

#[test]
fn the_systems_gdb_is_found_unasked() {
    let mut editor = Editor::vscode();
    editor.launch(json!({"program": tools::compile(source(), &[]), "stopAtEntry": "true"}));
    editor.go();
    editor.stopped();
    assert_eq!(editor.top().path.map(PathBuf::from), Some(source()));
}
