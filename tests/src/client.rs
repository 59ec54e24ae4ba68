//! A blocking DAP client that runs the adapter and checks all that it says.

use crate::Deadline;
use crate::checker::Checker;
use crate::{framing, tools};
use serde_json::{Value, json};
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// How long to wait for anything. Generous, because tests share a busy machine.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// How long a dropped client lets the adapter end its debuggers before killing it.
const GRACE: Duration = Duration::from_secs(3);
const REPORTED_MESSAGES: usize = 30;
const REPORTED_CHARS: usize = 600;

/// One session with an adapter. Its methods panic, with the recent conversation, on any surprise.
pub struct Client {
    adapter: Child,
    stderr: NamedTempFile,
    incoming: Receiver<Result<Value, String>>,
    checker: Option<Checker>,
    pub(crate) next_seq: i64,
    received: Vec<Value>,
    /// Indices in `received` of the events and reverse requests that nobody has taken.
    unconsumed: Vec<usize>,
    /// Both directions, shortened, for failure reports.
    log: Vec<String>,
}

impl Client {
    /// Starts the adapter.
    pub fn start() -> Self {
        Self::start_with(|_| {})
    }

    /// Starts the adapter with other arguments, environment or folder.
    pub fn start_with(configure: impl FnOnce(&mut Command)) -> Self {
        let mut command = adapter_command();
        configure(&mut command);
        Self::spawn(command, Some(Checker::for_new_session()))
    }

    /// Starts the adapter and checks only its framing, which needs no schema.
    pub fn start_unchecked() -> Self {
        Self::spawn(adapter_command(), None)
    }

    /// Starts any program that serves DAP on its standard streams.
    pub fn spawn(mut command: Command, checker: Option<Checker>) -> Self {
        let stderr = NamedTempFile::new().expect("the temporary folder is writable");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.reopen().expect("the file exists"));
        let mut adapter = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let incoming = read_in_background(adapter.stdout.take().expect("stdout is piped"));
        Self { adapter, stderr, incoming, checker, next_seq: 1, received: vec![], unconsumed: vec![], log: vec![] }
    }

    /// Sends a request and returns its `seq`. Null arguments are left out.
    #[track_caller]
    pub fn send(&mut self, command: &str, arguments: Value) -> i64 {
        let mut request = json!({"type": "request", "command": command});
        if !arguments.is_null() {
            request["arguments"] = arguments;
        }
        self.send_message(request)
    }

    /// Gives any object the next `seq`, sends it, and returns that `seq`.
    #[track_caller]
    pub fn send_message(&mut self, mut message: Value) -> i64 {
        let seq = self.next_seq;
        self.next_seq += 1;
        message["seq"] = seq.into();
        self.send_raw(&framing::encode(&message));
        seq
    }

    /// Sends bytes as they are.
    #[track_caller]
    pub fn send_raw(&mut self, bytes: &[u8]) {
        self.note("->", &String::from_utf8_lossy(bytes).replace("\r\n\r\n", " "));
        let stdin = self.adapter.stdin.as_mut().expect("stdin has not been closed");
        if let Err(error) = stdin.write_all(bytes) {
            self.fail(&format!("cannot write to the adapter: {error}"));
        }
    }

    /// Waits for the whole response to the request `seq`.
    #[track_caller]
    pub fn response(&mut self, seq: i64) -> Value {
        self.wait_for(&format!("the response to request {seq}"), |client| client.find_response(seq).cloned())
    }

    /// Waits for the response to `seq`: its body (null if it has none), or its error text.
    #[track_caller]
    pub fn try_result(&mut self, seq: i64) -> Result<Value, String> {
        let mut response = self.response(seq);
        if response["success"] == true {
            Ok(response["body"].take())
        } else {
            Err(response["message"].as_str().unwrap_or_default().to_owned())
        }
    }

    /// Sends a request that must succeed, and returns the body of its response.
    #[track_caller]
    pub fn request(&mut self, command: &str, arguments: Value) -> Value {
        let result = self.try_request(command, arguments);
        self.must_succeed(command, result)
    }

    /// Sends a request, and returns the body of its response or its error text.
    #[track_caller]
    pub fn try_request(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        let seq = self.send(command, arguments);
        self.try_result(seq)
    }

    /// Waits for the oldest such event that has not been taken, and returns its body.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        self.event_where(name, |_| true)
    }

    /// Like [`event`](Self::event), but leaves the events whose body is not `wanted`.
    #[track_caller]
    pub fn event_where(&mut self, name: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.wait_for(&format!("a `{name}` event"), |client| client.take_event(name, &wanted))
    }

    /// Like [`event`](Self::event), for an event that may not come.
    #[track_caller]
    pub fn try_event(&mut self, name: &str, patience: Duration) -> Option<Value> {
        self.poll(patience, |client| client.take_event(name, |_| true)).ok()
    }

    /// Takes the bodies of all such events that have come, without waiting.
    #[track_caller]
    pub fn take_events(&mut self, name: &str) -> Vec<Value> {
        self.catch_up();
        std::iter::from_fn(|| self.take_event(name, |_| true)).collect()
    }

    /// The text of all `output` events of a category so far, taken or not.
    #[track_caller]
    pub fn output(&mut self, category: &str) -> String {
        let bodies =
            self.transcript().iter().filter(|message| message["event"] == "output").map(|event| &event["body"]);
        bodies
            .filter(|body| body["category"].as_str().unwrap_or("console") == category)
            .filter_map(|body| body["output"].as_str())
            .collect()
    }

    /// Every message from the adapter so far, in order.
    #[track_caller]
    pub fn transcript(&mut self) -> &[Value] {
        self.catch_up();
        &self.received
    }

    /// Waits for a request from the adapter, and returns all of it.
    #[track_caller]
    pub fn reverse_request(&mut self, command: &str) -> Value {
        self.wait_for(&format!("a `{command}` request"), |client| client.take(|message| message["command"] == command))
    }

    /// Answers a request from the adapter with a body or an error text.
    #[track_caller]
    pub fn reply(&mut self, request: &Value, result: Result<Value, &str>) {
        let mut response = match result {
            Ok(body) => json!({"success": true, "body": body}),
            Err(text) => json!({"success": false, "message": text, "body": {}}),
        };
        response["type"] = "response".into();
        response["request_seq"] = request["seq"].clone();
        response["command"] = request["command"].clone();
        self.send_message(response);
    }

    /// The adapter's process id.
    pub fn pid(&self) -> u32 {
        self.adapter.id()
    }

    /// What the adapter has written to its standard error.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.stderr.path()).unwrap_or_default()).into_owned()
    }

    /// Goes away without a word, as a crashed editor does.
    pub fn close_stdin(&mut self) {
        self.adapter.stdin = None;
    }

    /// Waits for the adapter to exit, and checks its last messages.
    #[track_caller]
    pub fn wait_exit(&mut self, patience: Duration) -> ExitStatus {
        let Some(status) = self.exit_within(patience) else {
            self.fail(&format!("the adapter is still running after {patience:?}"));
        };
        self.read_to_end();
        status
    }

    /// Panics with `problem`, the recent conversation and the adapter's standard error.
    #[track_caller]
    pub fn fail(&self, problem: &str) -> ! {
        let recent = self.log[self.log.len().saturating_sub(REPORTED_MESSAGES)..].join("\n");
        panic!("{problem}\n\nrecent messages:\n{recent}\n\nthe adapter's stderr:\n{}", self.stderr());
    }

    #[track_caller]
    pub(crate) fn must_succeed<T>(&self, what: &str, result: Result<T, String>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => self.fail(&format!("`{what}` failed: {error}")),
        }
    }

    #[track_caller]
    pub(crate) fn wait_for<T>(&mut self, what: &str, find: impl FnMut(&mut Self) -> Option<T>) -> T {
        match self.poll(TIMEOUT, find) {
            Ok(found) => found,
            Err(RecvTimeoutError::Timeout) => self.fail(&format!("waited {TIMEOUT:?} for {what}")),
            Err(RecvTimeoutError::Disconnected) => self.fail(&format!("the adapter's output ended before {what}")),
        }
    }

    pub(crate) fn find_response(&self, seq: i64) -> Option<&Value> {
        self.received.iter().rfind(|message| message["request_seq"] == seq)
    }

    pub(crate) fn take_event(&mut self, name: &str, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        self.take(|message| message["event"] == name && wanted(&message["body"])).map(|mut event| event["body"].take())
    }

    pub(crate) fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        let position = self.unconsumed.iter().position(|&index| wanted(&self.received[index]))?;
        Some(self.received[self.unconsumed.remove(position)].clone())
    }

    /// Receives until `find` has something.
    #[track_caller]
    fn poll<T>(
        &mut self,
        patience: Duration,
        mut find: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, RecvTimeoutError> {
        let deadline = Instant::now() + patience;
        loop {
            if let Some(found) = find(self) {
                return Ok(found);
            }
            // An adapter that floods always has another message ready.
            if Instant::now() > deadline + TIMEOUT {
                return Err(RecvTimeoutError::Timeout);
            }
            let message = self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
            self.accept(message);
        }
    }

    #[track_caller]
    fn catch_up(&mut self) {
        let deadline = Deadline::start();
        while let Ok(message) = self.incoming.try_recv() {
            deadline.check("the adapter's messages are caught up with");
            self.accept(message);
        }
    }

    /// The limit is for a child of the adapter that keeps its output open.
    #[track_caller]
    fn read_to_end(&mut self) {
        let deadline = Deadline::start();
        while let Ok(message) = self.incoming.recv_timeout(GRACE) {
            deadline.check("the adapter's output ends");
            self.accept(message);
        }
    }

    #[track_caller]
    fn accept(&mut self, message: Result<Value, String>) {
        let message = match message {
            Ok(message) => message,
            Err(error) => self.fail(&format!("bad framing: {error}")),
        };
        self.note("<-", &message.to_string());
        if let Some(Err(error)) = self.checker.as_mut().map(|checker| checker.check(&message)) {
            self.fail(&format!("bad message: {error}\n{message}"));
        }
        if message["type"] != "response" {
            self.unconsumed.push(self.received.len());
        }
        self.received.push(message);
    }

    fn note(&mut self, direction: &str, text: &str) {
        self.log.push(format!("{direction} {text:.REPORTED_CHARS$}"));
    }

    fn exit_within(&mut self, patience: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + patience;
        loop {
            let status = self.adapter.try_wait().ok().flatten();
            if status.is_some() || Instant::now() >= deadline {
                return status;
            }
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close_stdin();
        if self.exit_within(GRACE).is_none() {
            let _ = self.adapter.kill();
            let _ = self.adapter.wait();
        }
        // Messages that the test never asked for must be right too.
        if !thread::panicking() {
            self.read_to_end();
        }
    }
}

fn adapter_command() -> Command {
    let mut command = Command::new(tools::adapter());
    command.env("PATH", tools::search_path());
    command
}

fn read_in_background(stdout: ChildStdout) -> Receiver<Result<Value, String>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut stdout = BufReader::new(stdout);
        while let Some(message) = framing::read(&mut stdout).transpose() {
            let is_broken = message.is_err();
            if sender.send(message).is_err() || is_broken {
                break;
            }
        }
    });
    receiver
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `cat` as the adapter: it says whatever the test sends.
    fn echo() -> Client {
        Client::spawn(Command::new("cat"), Some(Checker::for_new_session()))
    }

    fn output(category: &str, text: &str) -> Value {
        json!({"type": "event", "event": "output", "body": {"category": category, "output": text}})
    }

    #[test]
    fn events_are_taken_once_and_oldest_first() {
        let mut client = echo();
        for (category, text) in [("stdout", "a"), ("stdout", "b"), ("console", "c"), ("stdout", "d")] {
            client.send_message(output(category, text));
        }
        assert_eq!(client.event_where("output", |body| body["output"] == "d")["output"], "d");
        assert_eq!(client.event("output")["output"], "a");
        assert_eq!(client.take_events("output").len(), 2);
        assert_eq!(client.try_event("output", Duration::from_millis(10)), None);
        assert_eq!(client.output("stdout"), "abd");
    }

    #[test]
    fn a_reverse_request_is_answered_under_its_own_seq() {
        let mut client = echo();
        let seq = client.send("runInTerminal", json!({"cwd": "/", "args": ["sh"]}));
        let request = client.reverse_request("runInTerminal");
        client.reply(&request, Ok(json!({"processId": 7})));
        assert_eq!(client.try_result(seq), Ok(json!({"processId": 7})));
        client.close_stdin();
        assert!(client.wait_exit(TIMEOUT).success());
    }

    #[test]
    #[should_panic(expected = "StoppedEvent.body.thread_id is not declared")]
    fn a_bad_message_fails_a_test_that_never_looked_at_it() {
        echo().send_message(json!({"type": "event", "event": "stopped", "body": {"reason": "step", "thread_id": 1}}));
    }

    #[test]
    #[should_panic(expected = "stray output")]
    fn bytes_after_the_last_message_fail_the_test() {
        let mut client = echo();
        client.send_message(output("stdout", "a"));
        client.send_raw(b"\r\n");
    }

    #[test]
    #[should_panic(expected = "stderr:\nout of luck")]
    fn an_adapter_that_dies_is_reported_with_its_stderr() {
        let mut command = Command::new("sh");
        command.args(["-c", "echo out of luck >&2"]);
        Client::spawn(command, None).event("initialized");
    }
}
