//! A small editor. It runs this same program as its adapter, so the self-test takes the path that users take.

use crate::Result;
use crate::mi::{Process, Role};
use crate::os::{CommandLine, Group};
use crate::wire::{Framing, encode};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;
use tokio_util::codec::FramedRead;

/// A GPU's first use under a debugger is slow.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);
const OUTPUT_LINES_SHOWN: usize = 8;

/// A scope, a variable or the result of a watch.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Row {
    pub name: String,
    #[serde(alias = "result")]
    value: String,
    variables_reference: i64,
    pub memory_reference: Option<String>,
}

impl Row {
    /// The focused lane's value, without the summary after it.
    pub fn own(&self) -> &str {
        self.value.split(" (").next().unwrap_or_default()
    }

    pub fn has(&self, text: &str) -> bool {
        self.value.contains(text)
    }
}

pub struct Frame {
    id: Value,
    pub path: PathBuf,
    pub line: i64,
}

pub struct Client {
    group: Group,
    input: ChildStdin,
    messages: FramedRead<BufReader<ChildStdout>, Framing>,
    seq: i64,
    events: VecDeque<Value>,
    output: String,
    thread: Value,
}

impl Client {
    /// Whatever the adapter writes stays in `folder`.
    pub fn start(folder: &Path, variables: &[(String, String)]) -> Result<Self> {
        let program = std::env::current_exe().map_err(|cause| error!("Cannot find this program: {cause}"))?;
        let folders = ["XDG_CACHE_HOME", "TMPDIR"].map(|name| (name.into(), folder.display().to_string()));
        let environment = folders.into_iter().chain(variables.iter().cloned()).map(|(name, value)| (name, Some(value)));
        let line = CommandLine {
            program,
            environment: environment.collect(),
            directory: Some(folder.into()),
            ..CommandLine::default()
        };
        let Process { group, stdin, stdout, .. } = Process::start(line.command(), Role::Reader)?;
        let messages = FramedRead::new(stdout, Framing::default());
        Ok(Self {
            group,
            input: stdin,
            messages,
            seq: 0,
            events: VecDeque::new(),
            output: String::new(),
            thread: Value::Null,
        })
    }

    pub async fn request(&mut self, command: &str, arguments: Value) -> Result<Value> {
        self.seq += 1;
        let request = json!({"seq": self.seq, "type": "request", "command": command, "arguments": arguments});
        self.input.write_all(&encode(&request)).await.map_err(|cause| error!("The adapter has ended: {cause}"))?;
        loop {
            let mut message = self.receive(&format!("the answer to `{command}`")).await?;
            if message["type"] == "event" {
                self.events.push_back(message);
            } else if message["request_seq"] == self.seq && message["success"] == true {
                return Ok(message["body"].take());
            } else if message["request_seq"] == self.seq {
                fail!("`{command}` failed: {}", message["message"].as_str().unwrap_or_default());
            }
        }
    }

    async fn receive(&mut self, awaited: &str) -> Result<Value> {
        let message = match timeout(ANSWER_TIMEOUT, self.messages.next()).await {
            Ok(Some(Ok(Ok(message)))) => message,
            Ok(_) => fail!("The adapter ended before {awaited}{}", self.last_output()),
            Err(_) => fail!("Waited {} s for {awaited}{}", ANSWER_TIMEOUT.as_secs(), self.last_output()),
        };
        if message["event"] == "output" {
            self.output.push_str(message["body"]["output"].as_str().unwrap_or_default());
        }
        Ok(message)
    }

    pub fn has_printed(&self, text: &str) -> bool {
        self.output.contains(text)
    }

    /// What the program and the debugger said last, to follow an error.
    pub fn last_output(&self) -> String {
        let lines: Vec<_> = self.output.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        lines[lines.len().saturating_sub(OUTPUT_LINES_SHOWN)..].iter().flat_map(|line| ["\n", line]).collect()
    }

    /// The next `stopped`, `exited` or `terminated` event.
    pub async fn outcome(&mut self) -> Result<Value> {
        loop {
            let event = match self.events.pop_front() {
                Some(event) => event,
                None => self.receive("a stop").await?,
            };
            if matches!(event["event"].as_str(), Some("stopped" | "exited" | "terminated")) {
                return Ok(event);
            }
        }
    }

    /// Waits for a stop, and returns its innermost frame.
    pub async fn stopped(&mut self) -> Result<Frame> {
        let event = self.outcome().await?;
        if event["event"] != "stopped" {
            fail!("The program ended without stopping{}", self.last_output());
        }
        self.thread = event["body"]["threadId"].clone();
        self.top().await
    }

    pub async fn resume(&mut self, command: &str) -> Result<()> {
        self.events.clear();
        self.request(command, json!({"threadId": self.thread})).await.map(drop)
    }

    pub async fn step(&mut self, command: &str) -> Result<Frame> {
        self.resume(command).await?;
        self.stopped().await
    }

    pub async fn set_breakpoints(&mut self, source: &Path, breakpoints: Value) -> Result<()> {
        self.request("setBreakpoints", json!({"source": {"path": source}, "breakpoints": breakpoints})).await.map(drop)
    }

    pub async fn top(&mut self) -> Result<Frame> {
        let stack = self.request("stackTrace", json!({"threadId": self.thread})).await?;
        let frame = &stack["stackFrames"][0];
        let line = frame["line"].as_i64().ok_or_else(|| error!("The stack is empty"))?;
        Ok(Frame { id: frame["id"].clone(), path: frame["source"]["path"].as_str().unwrap_or_default().into(), line })
    }

    pub async fn thread_name(&mut self) -> Result<String> {
        let body = self.request("threads", json!({})).await?;
        let thread = body["threads"].as_array().into_iter().flatten().find(|thread| thread["id"] == self.thread);
        Ok(thread.and_then(|thread| thread["name"].as_str()).ok_or_else(|| error!("The thread is not listed"))?.into())
    }

    pub async fn thread_names(&mut self) -> Result<Vec<String>> {
        let threads: Vec<Row> = parsed(self.request("threads", json!({})).await?["threads"].take())?;
        Ok(threads.into_iter().map(|thread| thread.name).collect())
    }

    /// The rows of the scope that has one of these names.
    pub async fn scope(&mut self, frame: &Frame, names: &[&str]) -> Result<Vec<Row>> {
        let scopes: Vec<Row> = parsed(self.request("scopes", json!({"frameId": frame.id})).await?["scopes"].take())?;
        let scope = scopes.iter().find(|scope| names.contains(&&*scope.name));
        self.children(scope.ok_or_else(|| error!("There is no scope {}", names.join(" or ")))?).await
    }

    pub async fn children(&mut self, row: &Row) -> Result<Vec<Row>> {
        if row.variables_reference == 0 {
            fail!("`{}` does not expand; it shows {}", row.name, row.value);
        }
        parsed(
            self.request("variables", json!({"variablesReference": row.variables_reference})).await?["variables"]
                .take(),
        )
    }

    pub async fn evaluate(&mut self, frame: &Frame, context: &str, expression: &str) -> Result<Row> {
        let arguments = json!({"expression": expression, "frameId": frame.id, "context": context});
        Ok(Row { name: expression.into(), ..parsed(self.request("evaluate", arguments).await?)? })
    }

    pub async fn finish(mut self) {
        let _ = timeout(EXIT_TIMEOUT, self.request("disconnect", json!({}))).await;
        drop(self.input);
        let _ = timeout(EXIT_TIMEOUT, self.group.leader.wait()).await;
    }
}

fn parsed<T: serde::de::DeserializeOwned>(body: Value) -> Result<T> {
    serde_json::from_value(body).map_err(|cause| error!("The adapter's answer is malformed: {cause}"))
}
