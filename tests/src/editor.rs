//! A user at an editor, in as few words as a test needs.

use crate::Client;
use crate::view::{Frame, Row, Rows, Thread, list};
use serde_json::{Value, json};
use std::ops::{Deref, DerefMut};
use std::path::Path;

/// Whose habits an [`Editor`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    VsCode,
    Neovim,
    Helix,
}

/// An initialized session. It is also a [`Client`], for whatever it has no word for.
pub struct Editor {
    client: Client,
    kind: Kind,
    /// The adapter's answer to `initialize`.
    pub capabilities: Value,
    /// The thread of the last stop, which stacks and steps are about.
    pub thread: i64,
    is_stopped: bool,
    /// The `launch` or `attach` request, which may be answered only after `configurationDone`.
    start_seq: Option<i64>,
}

impl Editor {
    #[track_caller]
    pub fn vscode() -> Self {
        Self::new(Kind::VsCode, Client::start())
    }

    #[track_caller]
    pub fn neovim() -> Self {
        Self::new(Kind::Neovim, Client::start())
    }

    #[track_caller]
    pub fn helix() -> Self {
        Self::new(Kind::Helix, Client::start())
    }

    /// Sends `initialize` through a client that has sent nothing yet.
    #[track_caller]
    pub fn new(kind: Kind, mut client: Client) -> Self {
        if kind == Kind::Helix {
            client.next_seq = 0;
        }
        let capabilities = client.request("initialize", initialize_arguments(kind));
        Self { client, kind, capabilities, thread: 0, is_stopped: false, start_seq: None }
    }

    /// Sends `launch` and waits for `initialized`. Set breakpoints, then [`go`](Self::go).
    #[track_caller]
    pub fn launch(&mut self, configuration: Value) {
        let result = self.try_launch(configuration);
        self.must_succeed("launch", result);
    }

    /// Gives the error text if `launch` fails before `initialized`. Later ones come from [`try_go`](Self::try_go).
    #[track_caller]
    pub fn try_launch(&mut self, configuration: Value) -> Result<(), String> {
        self.start("launch", configuration)
    }

    /// Like [`launch`](Self::launch).
    #[track_caller]
    pub fn attach(&mut self, configuration: Value) {
        let result = self.try_attach(configuration);
        self.must_succeed("attach", result);
    }

    /// Like [`try_launch`](Self::try_launch).
    #[track_caller]
    pub fn try_attach(&mut self, configuration: Value) -> Result<(), String> {
        self.start("attach", configuration)
    }

    /// Replaces the breakpoints of a file, and returns what the adapter made of them.
    #[track_caller]
    pub fn break_at(&mut self, path: impl AsRef<Path>, lines: &[i64]) -> Vec<Value> {
        self.set_breakpoints(path.as_ref(), lines.iter().map(|line| json!({"line": line})).collect())
    }

    /// Replaces the breakpoints of a file with one conditional breakpoint.
    #[track_caller]
    pub fn break_if(&mut self, path: impl AsRef<Path>, line: i64, condition: &str) -> Value {
        self.set_breakpoints(path.as_ref(), vec![json!({"line": line, "condition": condition})]).remove(0)
    }

    /// Sends `configurationDone`, and waits until it and the launch have succeeded.
    #[track_caller]
    pub fn go(&mut self) {
        let result = self.try_go();
        self.must_succeed("launch", result);
    }

    /// Like [`go`](Self::go), but gives the error text.
    #[track_caller]
    pub fn try_go(&mut self) -> Result<(), String> {
        let start_seq = self.start_seq.expect("`launch` or `attach` comes before `go`");
        let configured = self.request_without_arguments("configurationDone");
        self.try_result(start_seq).and(configured).map(drop)
    }

    /// Waits for a stop, selects its thread, and returns the event's body.
    #[track_caller]
    pub fn stopped(&mut self) -> Value {
        let is_news = |message: &Value| message["event"] == "stopped" || message["event"] == "terminated";
        let mut event = self.wait_for("a `stopped` event", |client| client.take(is_news));
        if event["event"] == "terminated" {
            self.fail("the session ended instead of stopping");
        }
        let Some(thread) = event["body"]["threadId"].as_i64() else { self.fail("the stop names no thread") };
        self.thread = thread;
        self.is_stopped = true;
        event["body"].take()
    }

    #[track_caller]
    pub fn threads(&mut self) -> Vec<Thread> {
        let result = self.request_without_arguments("threads");
        list(&self.must_succeed("threads", result)["threads"])
    }

    /// The stack of the selected thread.
    #[track_caller]
    pub fn stack(&mut self) -> Vec<Frame> {
        self.stack_of(self.thread)
    }

    #[track_caller]
    pub fn stack_of(&mut self, thread: i64) -> Vec<Frame> {
        list(&self.request("stackTrace", json!({"threadId": thread}))["stackFrames"])
    }

    /// The innermost frame of the selected thread.
    #[track_caller]
    pub fn top(&mut self) -> Frame {
        let Some(frame) = self.stack().into_iter().next() else { self.fail("the stack is empty") };
        frame
    }

    #[track_caller]
    pub fn scopes(&mut self, frame: &Frame) -> Vec<Row> {
        list(&self.request("scopes", json!({"frameId": frame.id}))["scopes"])
    }

    /// The rows of the scope called `name`.
    #[track_caller]
    pub fn scope(&mut self, frame: &Frame, name: &str) -> Vec<Row> {
        let scopes = self.scopes(frame);
        self.children(scopes.named(name))
    }

    /// The rows of `Locals` in the top frame.
    #[track_caller]
    pub fn locals(&mut self) -> Vec<Row> {
        let top = self.top();
        self.scope(&top, "Locals")
    }

    /// Expands a row, without paging.
    #[track_caller]
    pub fn children(&mut self, row: &Row) -> Vec<Row> {
        assert_ne!(row.reference, 0, "this row does not expand: {}", row.raw);
        list(&self.request("variables", json!({"variablesReference": row.reference}))["variables"])
    }

    /// A row of the watch pane, named by its expression.
    #[track_caller]
    pub fn watch(&mut self, frame: &Frame, expression: &str) -> Row {
        let result = self.try_watch(frame, expression);
        self.must_succeed(expression, result)
    }

    #[track_caller]
    pub fn try_watch(&mut self, frame: &Frame, expression: &str) -> Result<Row, String> {
        let arguments = json!({"expression": expression, "frameId": frame.id, "context": "watch"});
        Ok(Row { name: expression.to_owned(), ..Row::from(&self.try_request("evaluate", arguments)?) })
    }

    /// Types a line in the console, in the top frame if stopped, and returns the reply.
    #[track_caller]
    pub fn console(&mut self, line: &str) -> String {
        let result = self.try_console(line);
        self.must_succeed(line, result)
    }

    #[track_caller]
    pub fn try_console(&mut self, line: &str) -> Result<String, String> {
        let mut arguments = json!({"expression": line});
        if self.is_stopped {
            arguments["frameId"] = self.top().id.into();
        }
        if self.kind != Kind::Helix {
            arguments["context"] = "repl".into();
        }
        Ok(Row::from(&self.try_request("evaluate", arguments)?).value)
    }

    /// Sends `next`, `stepIn`, `stepOut` or `continue` for the selected thread, and returns the response's body.
    ///
    /// Stops from before the response are dropped: they are the repeats that make an editor redraw.
    #[track_caller]
    pub fn resume(&mut self, command: &str) -> Value {
        let arguments = json!({"threadId": self.thread});
        // Receiving ends at the response, so no later stop is among those taken.
        let body = self.request(command, arguments);
        while self.take_event("stopped", |_| true).is_some() {}
        self.is_stopped = false;
        body
    }

    /// Resumes, and returns the stop that follows.
    #[track_caller]
    pub fn step(&mut self, command: &str) -> Value {
        self.resume(command);
        self.stopped()
    }

    /// Ends the session, and waits for the adapter to exit cleanly.
    #[track_caller]
    pub fn disconnect(&mut self) {
        self.request("disconnect", json!({}));
        self.close_stdin();
        let status = self.wait_exit(crate::TIMEOUT);
        if !status.success() {
            self.fail(&format!("the adapter ended with {status}"));
        }
    }

    #[track_caller]
    fn start(&mut self, command: &str, configuration: Value) -> Result<(), String> {
        let seq = self.send(command, configuration);
        self.start_seq = Some(seq);
        let has_failed = self.wait_for("an `initialized` event", |client| {
            let has_failed = client.find_response(seq).is_some_and(|response| response["success"] == false);
            (has_failed || client.take_event("initialized", |_| true).is_some()).then_some(has_failed)
        });
        if has_failed { self.try_result(seq).map(drop) } else { Ok(()) }
    }

    #[track_caller]
    fn set_breakpoints(&mut self, path: &Path, wanted: Vec<Value>) -> Vec<Value> {
        let body = self.request("setBreakpoints", json!({"source": {"path": path}, "breakpoints": wanted}));
        let results = body["breakpoints"].as_array().cloned().unwrap_or_default();
        if results.len() != wanted.len() {
            self.fail(&format!("{} breakpoints got {} results", wanted.len(), results.len()));
        }
        results
    }

    /// Helix sends null where the others send nothing.
    #[track_caller]
    fn request_without_arguments(&mut self, command: &str) -> Result<Value, String> {
        let seq = match self.kind {
            Kind::Helix => self.send_message(json!({"type": "request", "command": command, "arguments": null})),
            Kind::VsCode | Kind::Neovim => self.send(command, Value::Null),
        };
        self.try_result(seq)
    }
}

impl Deref for Editor {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

fn initialize_arguments(kind: Kind) -> Value {
    let (client_id, adapter_id, features): (_, _, &[&str]) = match kind {
        Kind::VsCode => (
            "vscode",
            "gpusan-gdb",
            &[
                "supportsANSIStyling",
                "supportsArgsCanBeInterpretedByShell",
                "supportsInvalidatedEvent",
                "supportsMemoryEvent",
                "supportsMemoryReferences",
                "supportsProgressReporting",
                "supportsStartDebuggingRequest",
                "supportsVariablePaging",
            ],
        ),
        Kind::Neovim => ("neovim", "nvim-dap", &["supportsProgressReporting", "supportsStartDebuggingRequest"]),
        Kind::Helix => ("hx", "gpusan-gdb", &[]),
    };
    let mut arguments = json!({
        "clientID": client_id,
        "adapterID": adapter_id,
        "pathFormat": "path",
        "linesStartAt1": true,
        "columnsStartAt1": true,
        "supportsRunInTerminalRequest": true,
        "supportsVariableType": true,
    });
    for feature in features {
        arguments[feature] = true.into();
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools;
    use std::process::Command;

    /// gdb's own adapter, so that this editor is known to work with more than the adapter it tests.
    fn editor_on_gdb() -> Editor {
        let mut gdb = Command::new(tools::gdb_18());
        gdb.args(["-nx", "-q", "-i", "dap"]);
        Editor::new(Kind::VsCode, Client::spawn(gdb, None))
    }

    #[test]
    fn a_session_works_with_an_independent_adapter() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("pair.c");
        std::fs::write(&source, "int main(void) {\nint pair[2] = {4, 2};\npair[1]++;\nreturn 0;\n}\n").unwrap();

        let mut editor = editor_on_gdb();
        editor.launch(json!({"program": tools::compile(&source, &[])}));
        editor.break_at(&source, &[3]);
        editor.go();
        assert_eq!(editor.stopped()["reason"], "breakpoint");
        assert_eq!(editor.threads()[0].id, editor.thread);
        let locals = editor.locals();
        assert_eq!(editor.children(locals.named("pair"))[1].value, "2");

        assert_eq!(editor.step("next")["reason"], "step");
        let top = editor.top();
        assert_eq!((top.name.as_str(), top.path.as_deref(), top.line), ("main", source.to_str(), 4));
        assert_eq!(editor.watch(&top, "pair[1]").value, "3");
        assert_eq!(editor.console("output pair[0]"), "4");
        assert!(editor.try_watch(&top, "missing").unwrap_err().contains("No symbol"));
        editor.disconnect();
    }
}
