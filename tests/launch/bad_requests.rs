//! Requests that are malformed, unknown, too large or out of order.

use crate::rig::*;
use gpusan_dap_tests::{Client, Editor};
use serde_json::{Value, json};

const COMMANDS: [&str; 17] = [
    "attach",
    "continue",
    "evaluate",
    "exceptionInfo",
    "launch",
    "next",
    "pause",
    "readMemory",
    "restart",
    "scopes",
    "setBreakpoints",
    "setFunctionBreakpoints",
    "setVariable",
    "stackTrace",
    "stepIn",
    "stepOut",
    "variables",
];

fn send_body(editor: &mut Editor, body: &str) {
    editor.send_raw(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

#[test]
fn a_request_that_cannot_be_read_is_refused_and_the_session_goes_on() {
    let mut editor = stopped_at(Editor::vscode(), "chosen", doing("", json!({})));
    let request =
        |seq: i64, rest: &str| format!(r#"{{"seq":{seq},"type":"request","command":"evaluate","arguments":{rest}"#);
    for (seq, body, why) in [
        (901, request(901, "{"), "not JSON"),
        (902, request(902, &"[".repeat(100_000)), "not JSON"),
        (903, request(903, &format!("\"{}\"}}", "x".repeat(17 << 20))), "over the limit"),
        (904, r#"{"seq":904,"type":"request"}"#.into(), "`command`"),
        (905, r#"{"seq":905,"type":"request","command":"frobnicate"}"#.into(), "not supported"),
        (906, r#"{"seq":906,"type":"request","command":""}"#.into(), "`command`"),
    ] {
        send_body(&mut editor, &body);
        assert_has(&editor.try_result(seq).unwrap_err(), &[why]);
    }
    for body in ["", "7", "[]", "\"text\"", "null", r#"{"type":"response","request_seq":1}"#] {
        send_body(&mut editor, body);
    }
    editor.send_raw(b"\r\nContent-Length: -1\r\n\r\n\xff\xfe");
    assert_eq!(editor.console("answer"), "42");
}

#[test]
fn arguments_of_the_wrong_shape_are_refused() {
    let mut editor = stopped_at(Editor::vscode(), "chosen", doing("", json!({})));
    let wrong = json!({"threadId": "x", "frameId": [], "variablesReference": {}, "source": 1, "breakpoints": 1});
    for command in COMMANDS.into_iter().filter(|command| !["continue", "pause", "restart"].contains(command)) {
        for arguments in [json!(7), json!("text"), wrong.clone()] {
            let error = editor.try_request(command, arguments).unwrap_err();
            assert!(!error.contains("has a bug"), "{error}");
        }
    }
    assert!(editor.try_request("restart", json!({"arguments": 7})).is_err());
    assert_eq!(editor.console("answer"), "42");
}

#[test]
fn requests_out_of_order_are_refused() {
    let mut client = Client::start();
    assert_has(&client.try_request("launch", doing("", json!({}))).unwrap_err(), &["`initialize`"]);
    client.request("disconnect", Value::Null);

    let mut editor = Editor::vscode();
    let fits_all = json!({"threadId": 1, "frameId": 1, "variablesReference": 1, "expression": "1"});
    for command in COMMANDS {
        assert!(editor.try_request(command, fits_all.clone()).is_err(), "{command}");
    }
    editor.request("configurationDone", Value::Null);
    editor.request("launch", doing("", json!({})));
    assert_eq!(exit_code(&mut editor), 42);
    for command in COMMANDS.into_iter().filter(|command| !["restart", "pause"].contains(command)).chain(["initialize"])
    {
        assert!(editor.try_request(command, fits_all.clone()).is_err(), "{command}");
    }
    editor.disconnect();
}
