//! Any debug adapter, driven by a client that adds as little as it can and knows how much that is.

use crate::Subject;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Adapter {
    process: Child,
    output: BufReader<ChildStdout>,
    seq: i64,
    /// Events that nobody has waited for yet, without output.
    events: Vec<Value>,
    /// The time that this client has spent on JSON.
    own_cost: Duration,
    thread: Value,
    frame: Value,
}

pub fn own_command() -> Command {
    Command::new(tools::adapter())
}

impl Adapter {
    pub fn launch(command: Command, configuration: Value, subject: Option<&Subject>) -> Self {
        let mut adapter = Self::start(command, configuration, subject, None);
        adapter.await_stop();
        adapter
    }

    /// Leaves the program running towards the subject's breakpoint, which has the condition `only_if`.
    pub fn start(
        mut command: Command,
        mut configuration: Value,
        subject: Option<&Subject>,
        only_if: Option<&str>,
    ) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().expect("the adapter starts");
        let output = BufReader::with_capacity(1 << 16, process.stdout.take().unwrap());
        let (thread, frame) = Default::default();
        let mut adapter = Self { process, output, seq: 0, events: Vec::new(), own_cost: Duration::ZERO, thread, frame };
        let client = json!({"clientID": "vscode", "adapterID": "bench", "pathFormat": "path", "linesStartAt1": true,
            "columnsStartAt1": true, "supportsInvalidatedEvent": true, "supportsVariableType": true});
        adapter.request("initialize", client);
        if let Some(subject) = subject {
            (configuration["program"], configuration["args"]) = (json!(subject.program), json!(subject.arguments));
            // cdt-gdb-adapter's spelling.
            if configuration.get("gdb").is_some() {
                configuration["arguments"] = subject.arguments.join(" ").into();
            }
        }
        // gdb answers it only after `configurationDone`.
        adapter.send("launch", configuration);
        adapter.event("initialized");
        if let Some(subject) = subject {
            let mut breakpoint = json!({"line": subject.line});
            only_if.into_iter().for_each(|condition| breakpoint["condition"] = condition.into());
            adapter.set_breakpoints(subject, json!([breakpoint]));
        }
        adapter.request("configurationDone", json!({}));
        adapter
    }

    pub fn set_breakpoints(&mut self, subject: &Subject, breakpoints: Value) {
        let source = json!({"path": subject.source, "name": subject.source.file_name().unwrap().to_str()});
        self.request("setBreakpoints", json!({"source": source, "breakpoints": breakpoints}));
    }

    fn send(&mut self, command: &str, arguments: Value) {
        let start = Instant::now();
        self.seq += 1;
        let body = json!({"seq": self.seq, "type": "request", "command": command, "arguments": arguments}).to_string();
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.own_cost += start.elapsed();
        self.process.stdin.as_mut().unwrap().write_all(message.as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.output.read_line(&mut header).unwrap() > 0, "the adapter has ended");
        }
        let mut body = vec![0; header.split_whitespace().last().unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        let start = Instant::now();
        let message: Value = serde_json::from_slice(&body).unwrap();
        assert!(message["success"] != false && message["event"] != "terminated", "{message}");
        if ["stopped", "initialized", "exited"].iter().any(|name| message["event"] == *name) {
            self.events.push(message.clone());
        }
        self.own_cost += start.elapsed();
        message
    }

    fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        loop {
            let mut message = self.receive();
            if message["request_seq"] == self.seq {
                return message["body"].take();
            }
        }
    }

    fn event(&mut self, name: &str) -> Value {
        loop {
            if let Some(at) = self.events.iter().position(|event| event["event"] == name) {
                return self.events.remove(at)["body"].take();
            }
            self.receive();
        }
    }

    pub fn await_stop(&mut self) {
        self.thread = self.event("stopped")["threadId"].take();
    }

    /// False if the program exits instead.
    pub fn stops(&mut self) -> bool {
        while self.events.is_empty() {
            self.receive();
        }
        let has_stopped = self.events[0]["event"] == "stopped";
        if has_stopped {
            self.await_stop();
        }
        has_stopped
    }

    pub fn pause(&mut self) {
        let threads = self.request("threads", json!({}));
        self.request("pause", json!({"threadId": threads["threads"][0]["id"]}));
        self.await_stop();
    }

    pub fn resume(&mut self) {
        self.request("continue", json!({"threadId": self.thread}));
    }

    /// What an editor asks at a stop, each request after the answer to the last. Returns the number of locals.
    pub fn redraw(&mut self) -> usize {
        self.show_line();
        self.show_locals()
    }

    pub fn show_line(&mut self) -> usize {
        self.request("threads", json!({}));
        let stack = self.request("stackTrace", json!({"threadId": self.thread, "startFrame": 0, "levels": 20}));
        self.frame = stack["stackFrames"][0]["id"].clone();
        stack["stackFrames"][0]["line"].as_u64().unwrap() as usize
    }

    fn show_locals(&mut self) -> usize {
        let scopes = self.request("scopes", json!({"frameId": self.frame}));
        let is_locals = |scope: &&Value| scope["name"].as_str().is_some_and(|name| name.starts_with("Local"));
        let locals = scopes["scopes"].as_array().unwrap().iter().find(is_locals).expect("there is a scope of locals");
        let rows = self.request("variables", json!({"variablesReference": locals["variablesReference"]}));
        rows["variables"].as_array().unwrap().len()
    }

    pub fn console(&mut self, line: &str) -> String {
        let reply = self.request("evaluate", json!({"expression": line, "frameId": self.frame, "context": "repl"}));
        reply["result"].as_str().unwrap().to_owned()
    }

    /// Without the client's own cost.
    pub fn time(&mut self, work: impl FnOnce(&mut Self)) -> Duration {
        let (start, cost) = (Instant::now(), self.own_cost);
        work(self);
        start.elapsed() - (self.own_cost - cost)
    }

    pub fn step(&mut self, locals: usize) -> Duration {
        self.step_in_parts(locals).iter().sum()
    }

    /// The time until the editor has the new line and stack, and from then until it has the locals.
    pub fn step_in_parts(&mut self, locals: usize) -> [Duration; 2] {
        let to_line = self.time(|adapter| {
            adapter.request("next", json!({"threadId": adapter.thread}));
            adapter.await_stop();
            adapter.show_line();
        });
        [to_line, self.time(|adapter| assert!(adapter.show_locals() >= locals))]
    }

    /// In MiB, of the adapter's process alone.
    pub fn peak_memory(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.send("disconnect", json!({"terminateDebuggee": true}));
        }
        drop(self.process.stdin.take());
        let deadline = Instant::now() + Duration::from_secs(2);
        while Instant::now() < deadline && self.process.try_wait().is_ok_and(|status| status.is_none()) {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
