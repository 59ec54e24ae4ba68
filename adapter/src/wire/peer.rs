//! Envelopes: requests in, responses and events out.

use super::framing::{self, Framing, Malformed};
use super::oddities;
use crate::Result;
use futures_util::StreamExt;
use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio_util::codec::FramedRead;

static SEQ: LazyLock<Regex> = regex!(r#""seq"\s*:\s*(\d+)"#);
static COMMAND: LazyLock<Regex> = regex!(r#""command"\s*:\s*"(\w+)""#);

/// A request as it has come.
#[derive(Debug)]
pub struct Incoming {
    pub seq: i64,
    pub command: String,
    /// An empty object if the editor sent none.
    pub raw_arguments: Value,
}

impl Incoming {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        let mut arguments = self.raw_arguments.clone();
        oddities::normalise(&mut arguments);
        serde_json::from_value(arguments).map_err(|cause| error!("Bad arguments for `{}`: {cause}", self.command))
    }
}

enum Outgoing {
    Bytes(Vec<u8>),
    Flush(oneshot::Sender<()>),
}

/// The editor, as something to send to.
pub struct Peer {
    last_seq: Cell<i64>,
    queue: mpsc::UnboundedSender<Outgoing>,
    /// Our own requests, by `seq`.
    asked: RefCell<HashMap<i64, oneshot::Sender<Value>>>,
}

pub struct Requests<R> {
    frames: FramedRead<R, Framing>,
    peer: Rc<Peer>,
}

pub fn connect<R: AsyncRead>(input: R, output: impl AsyncWrite + Unpin + 'static) -> (Rc<Peer>, Requests<R>) {
    let (queue, queued) = mpsc::unbounded_channel();
    tokio::task::spawn_local(write_all(output, queued));
    let peer = Rc::new(Peer { last_seq: Cell::new(0), queue, asked: RefCell::default() });
    (peer.clone(), Requests { frames: FramedRead::new(input, Framing::default()), peer })
}

impl Peer {
    /// A null body is left out, as Helix needs for steps.
    pub fn respond(&self, request: &Incoming, result: Result<Value>) {
        let mut response = json!({"type": "response", "request_seq": request.seq, "command": request.command, "success": result.is_ok()});
        match result {
            Ok(body) => self.send(response, body),
            Err(cause) => {
                response["message"] = cause.to_string().into();
                self.send(response, json!({"error": {"id": 1, "format": cause.to_string()}}));
            }
        }
    }

    pub fn event(&self, name: &str, body: Value) {
        self.send(json!({"type": "event", "event": name}), body);
    }

    /// Sends a request to the editor, and waits until it has succeeded.
    pub async fn ask(&self, command: &str, arguments: Value) -> Result<()> {
        let (answer, response) = oneshot::channel();
        self.send(json!({"type": "request", "command": command, "arguments": arguments}), Value::Null);
        self.asked.borrow_mut().insert(self.last_seq.get(), answer);
        let response = response.await.unwrap_or_default();
        if response["success"] != true {
            fail!("{}", response["message"].as_str().unwrap_or("the editor refused"));
        }
        Ok(())
    }

    /// Waits until all that was sent so far has been written.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.queue.send(Outgoing::Flush(done));
        let _ = flushed.await;
    }

    fn send(&self, mut message: Value, body: Value) {
        self.last_seq.set(self.last_seq.get() + 1);
        message["seq"] = self.last_seq.get().into();
        if !body.is_null() {
            message["body"] = body;
        }
        let text = message.to_string();
        tracing::info!(target: "dap", "<- {text}");
        let _ = self.queue.send(Outgoing::Bytes(framing::frame(&text)));
    }

    fn receive(&self, message: Value) -> Result<Option<Incoming>, Malformed> {
        tracing::info!(target: "dap", "-> {message}");
        if message["type"] != "response" && message["type"] != "event" {
            return request(message).map(Some);
        }
        if let Some(answer) = message["request_seq"].as_i64().and_then(|seq| self.asked.borrow_mut().remove(&seq)) {
            let _ = answer.send(message);
        }
        Ok(None)
    }

    /// Answers the request if enough of it can be made out.
    fn reject(&self, Malformed { why, beginning }: Malformed) {
        let seq = SEQ.captures(&beginning).and_then(|seq| seq[1].parse().ok());
        let command = COMMAND.captures(&beginning).map_or("unknown".into(), |command| command[1].to_owned());
        match seq {
            Some(seq) => {
                self.respond(&Incoming { seq, command, raw_arguments: Value::Null }, Err(error!("Refused: {why}")))
            }
            None => {
                let output = format!("Ignored input from the editor: {why}\n");
                self.event("output", json!({"category": "console", "output": output}));
            }
        }
    }
}

impl<R: AsyncRead + Unpin> Requests<R> {
    /// `None` at the end of input.
    pub async fn next(&mut self) -> Option<Incoming> {
        loop {
            match self.frames.next().await?.ok()?.and_then(|message| self.peer.receive(message)) {
                Ok(Some(request)) => return Some(request),
                Ok(None) => {}
                Err(malformed) => self.peer.reject(malformed),
            }
        }
    }
}

fn request(mut message: Value) -> Result<Incoming, Malformed> {
    let (Some(seq), Some(command)) =
        (message["seq"].as_i64(), message["command"].as_str().filter(|name| !name.is_empty()).map(str::to_owned))
    else {
        return Err(Malformed {
            why: "a request needs `seq` and `command`".into(),
            beginning: json!({"seq": message["seq"]}).to_string(),
        });
    };
    let raw_arguments =
        Some(message["arguments"].take()).filter(|arguments| !arguments.is_null() && *arguments != json!([]));
    Ok(Incoming { seq, command, raw_arguments: raw_arguments.unwrap_or(json!({})) })
}

async fn write_all(mut output: impl AsyncWrite + Unpin, mut queued: mpsc::UnboundedReceiver<Outgoing>) {
    let mut batch = Vec::new();
    while queued.recv_many(&mut batch, 64).await > 0 {
        let (mut bytes, mut waiting) = (Vec::new(), Vec::new());
        for outgoing in batch.drain(..) {
            match outgoing {
                Outgoing::Bytes(message) => bytes.extend(message),
                Outgoing::Flush(done) => waiting.push(done),
            }
        }
        if output.write_all(&bytes).await.is_err() || output.flush().await.is_err() {
            return;
        }
        for done in waiting {
            let _ = done.send(());
        }
    }
}
