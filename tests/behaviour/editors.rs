//! What each editor needs on the wire.

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Rows, tools};
use serde_json::{Value, json};

fn at_halt(kind: Kind) -> (Editor, Value) {
    let mut editor = Rig::Dump.launch_in(kind, "halt", json!({}));
    editor.go();
    let stop = editor.stopped();
    (editor, stop)
}

/// The events and responses since the response to the last `evaluate`.
fn after_evaluate(editor: &mut Editor) -> Vec<String> {
    editor.threads();
    let names = editor
        .transcript()
        .iter()
        .map(|message| message["event"].as_str().or(message["command"].as_str()).unwrap().to_owned());
    let names: Vec<_> = names.collect();
    names[names.iter().rposition(|name| name == "evaluate").unwrap() + 1..names.len() - 1].to_vec()
}

#[test]
fn helix_gets_its_first_stop_twice_and_flat_answers() {
    let (mut editor, stop) = at_halt(Kind::Helix);
    assert_eq!(stop.get("allThreadsStopped"), None);
    assert_eq!(editor.stopped(), stop);
    let top = editor.top();
    assert_eq!(editor.scope(&top, "Registers").named("R26").value, "161 (160 + lane)");
    assert!(!editor.console("waves").contains('\n'));
    editor.console("lane 6");
    assert_eq!(after_evaluate(&mut editor), ["continued", "stopped", "output"]);
    assert_eq!(editor.stopped()["reason"], "focus");
    assert_eq!(
        editor.request("exceptionInfo", json!({"threadId": stop["threadId"]}))["description"],
        stop["description"]
    );
    assert_eq!(editor.request("evaluate", json!({"expression": 7}))["result"], "7");
    assert_has(editor.console("lane 99"), "Error: There is no lane 99");
    assert!(editor.try_watch(&top, "missing").is_err());
}

#[test]
fn neovim_redraws_without_invalidated_and_never_resumes_by_itself() {
    let (mut editor, stop) = at_halt(Kind::Neovim);
    assert_eq!(stop["allThreadsStopped"], true);
    editor.console("lane 6");
    assert_eq!(after_evaluate(&mut editor), ["stopped"]);
    editor.console("wave (0,0,0)/1");
    assert_eq!(after_evaluate(&mut editor), ["continued", "stopped"]);
}

#[test]
fn vs_code_pages_arrays_and_defers_expensive_scopes() {
    let (mut editor, _) = at_halt(Kind::VsCode);
    let top = editor.top();
    let expensive: Vec<_> = editor.scopes(&top).into_iter().filter(|scope| scope.raw["expensive"] == true).collect();
    assert_eq!(expensive.names(), ["Registers", "Shared Memory"]);
    let tile = editor.children(&expensive[1]).remove(0);
    let page = editor.request(
        "variables",
        json!({"variablesReference": tile.reference, "filter": "indexed", "start": 62, "count": 9}),
    );
    assert_eq!(
        page["variables"].as_array().unwrap().iter().map(|row| &row["value"]).collect::<Vec<_>>(),
        ["190", "191"]
    );
    let thread = editor.thread;
    let rest = editor.request("stackTrace", json!({"threadId": thread, "startFrame": 1, "levels": 19}));
    assert_eq!((&rest["stackFrames"][0]["name"], &rest["totalFrames"]), (&json!("tile_sum"), &json!(2)));
}

#[test]
fn breakpoints_may_come_before_the_launch() {
    let source = host_source("plain.c");
    let mut editor = Editor::new(Kind::Neovim, Client::start());
    editor.event("initialized");
    let early = editor.break_at(&source, &[7]).remove(0);
    assert_eq!((&early["verified"], &early["line"]), (&json!(false), &json!(7)));
    editor.request("configurationDone", Value::Null);
    editor.request("launch", json!({"program": tools::compile(&source, &[])}));
    assert_eq!(editor.event("breakpoint")["breakpoint"]["verified"], true);
    assert_eq!(editor.stopped()["hitBreakpointIds"], json!([early["id"]]));
}
