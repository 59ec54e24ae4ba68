//! nvim-dap's requests as they were recorded, sent again in their order.

use crate::workspace::{Workspace, assert_has};
use gpusan_dap_tests::{Client, tools};
use serde_json::Value;
use std::collections::HashMap;

/// What the adapter now calls the things that the recording has numbers for.
#[derive(Default)]
struct Ids(HashMap<(&'static str, i64), Value>);

impl Ids {
    fn learn(&mut self, key: &'static str, recorded: &Value, actual: &Value) {
        self.0.extend(recorded.as_i64().map(|recorded| ((key, recorded), actual.clone())));
    }

    fn translate(&self, request: &mut Value) {
        for key in ["threadId", "frameId", "variablesReference"] {
            if let Some(id) = request.pointer_mut(&format!("/arguments/{key}")) {
                *id = self.0[&(key, id.as_i64().unwrap())].clone();
            }
        }
    }
}

fn rows<'a>(body: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    body[list].as_array().into_iter().flatten()
}

/// Each request must end as it did, and each stop be where it was. Returns all that the adapter said.
fn replay(workspace: &Workspace, scenario: &str) -> String {
    let root = tools::repo_root().canonicalize().unwrap();
    let text = std::fs::read_to_string(root.join(format!("tests/recordings/nvim-dap-{scenario}.jsonl"))).unwrap();
    let text = text.replace("${PROJECT}", workspace.path("project").to_str().unwrap());
    let text = text.replace("${ROOT}", root.to_str().unwrap());
    let (mut client, mut ids) = (Client::start_with(|adapter| workspace.surround(adapter)), Ids::default());
    for mut message in text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let recorded = message["body"].clone();
        if message["type"] == "request" {
            ids.translate(&mut message);
            let seq = message["seq"].clone();
            ids.learn("seq", &seq, &client.send_message(message).into());
        } else if let Some(event) = message["event"].as_str() {
            let actual = client.event(event);
            assert_eq!(actual["reason"], recorded["reason"]);
            ids.learn("threadId", &recorded["threadId"], &actual["threadId"]);
        } else {
            let response = client.response(ids.0[&("seq", message["request_seq"].as_i64().unwrap())].as_i64().unwrap());
            assert_eq!(response["success"], message["success"], "{response}");
            let actual = &response["body"];
            assert_eq!(actual["stackFrames"][0]["line"], recorded["stackFrames"][0]["line"]);
            ids.learn("variablesReference", &recorded["variablesReference"], &actual["variablesReference"]);
            for (recorded, actual) in rows(&recorded, "stackFrames").zip(rows(actual, "stackFrames")) {
                ids.learn("frameId", &recorded["id"], &actual["id"]);
            }
            for (recorded, actual) in rows(&recorded, "scopes").zip(rows(actual, "scopes")) {
                ids.learn("variablesReference", &recorded["variablesReference"], &actual["variablesReference"]);
            }
        }
    }
    // nvim-dap would answer a stop that it did not expect by resuming it.
    assert_eq!(client.take_events("stopped"), [] as [Value; 0]);
    Value::from(client.transcript()).to_string()
}

#[test]
fn nvim_dap_on_a_dump() {
    let said = replay(&Workspace::with_dump(), "dump");
    for value in ["161 (160 + lane", "166 (160 + lane", "32 (32 + lane)", "lane 9: 169"] {
        assert_has(&said, value);
    }
}

#[test]
fn nvim_dap_on_a_host_program() {
    assert_has(&replay(&Workspace::with_host_program(), "host"), r#"\"a b\""#);
}

#[test]
fn nvim_dap_on_a_report() {
    assert_has(&replay(&Workspace::with_report(), "report"), "(37,0,0)");
}

#[test]
fn nvim_dap_on_the_stand_in() {
    let said = replay(&Workspace::with_kernel(), "kernel");
    for value in ["200 (192 + lane)", "201 (192 + lane)"] {
        assert_has(&said, value);
    }
}
