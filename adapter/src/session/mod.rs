//! One editor's session: takes DAP requests and hands each to the module for its topic.

mod announce;
mod breakpoints;
mod browse;
mod editor;
mod evaluate;
mod execution;
mod handles;
mod lifecycle;
mod memory;
mod sanitizers;
mod stack;
mod variables;

use crate::launch::{Launched, Sources};
use crate::target::{Stop, Target};
use crate::wire::{self, Peer, Request};
use crate::{Error, Result};
use editor::Editor;
use futures_util::FutureExt;
use handles::{Handles, TargetIndex};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

struct Session {
    peer: Rc<Peer>,
    editor: Cell<Editor>,
    /// Held by whoever changes something, until the editor has been answered. It is given in the order asked.
    turn: Mutex<()>,
    targets: RefCell<Vec<Rc<Launched>>>,
    sources: RefCell<Rc<Sources>>,
    is_configured: Cell<bool>,
    handles: RefCell<Handles>,
    breakpoints: RefCell<breakpoints::Book>,
    /// The thread of the last `stopped` event, while the editor believes it.
    shown_thread: Cell<Option<i64>>,
    has_shown_a_stop: Cell<bool>,
    sanitizing: sanitizers::Sanitizing,
    finished: CancellationToken,
}

/// A response's body, and what must be sent after the response.
#[derive(Default)]
struct Answer {
    body: Value,
    events: Vec<(&'static str, Value)>,
}

impl From<Value> for Answer {
    fn from(body: Value) -> Self {
        Self { body, events: Vec::new() }
    }
}

/// How a request is ordered with the others.
#[derive(PartialEq)]
enum Order {
    /// Takes the turn.
    Change,
    /// Waits for earlier changes, then runs beside other reads.
    Read,
    /// Must work even when the debugger is stuck.
    AtOnce,
}

pub async fn serve() -> ExitCode {
    let (peer, mut requests) = wire::connect(tokio::io::stdin(), tokio::io::stdout());
    let session = Rc::new(Session {
        peer,
        editor: Cell::default(),
        turn: Mutex::default(),
        targets: RefCell::default(),
        sources: RefCell::default(),
        is_configured: Cell::default(),
        handles: RefCell::default(),
        breakpoints: RefCell::default(),
        shown_thread: Cell::default(),
        has_shown_a_stop: Cell::default(),
        sanitizing: Default::default(),
        finished: CancellationToken::new(),
    });
    let serving = async {
        while let Some(request) = requests.next().await {
            tokio::task::spawn_local(session.clone().answer(request));
        }
        // Let requests that came with the end of input be answered, if they are quick.
        tokio::task::yield_now().await;
        let _ = tokio::time::timeout(Duration::from_millis(200), session.turn.lock()).await;
    };
    tokio::select! {
        () = serving => {}
        () = session.finished.cancelled() => {}
        () = told_to_stop() => {}
    }
    session.close_targets().await;
    let _ = tokio::time::timeout(Duration::from_millis(500), session.peer.flush()).await;
    ExitCode::SUCCESS
}

async fn told_to_stop() {
    let mut signals: Vec<_> =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].into_iter().flat_map(signal).collect();
    std::future::poll_fn(|context| match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
        true => std::task::Poll::Ready(()),
        false => std::task::Poll::Pending,
    })
    .await;
}

fn order(request: &Request) -> Order {
    match request.command.as_str() {
        "disconnect" | "terminate" => Order::AtOnce,
        "threads" | "stackTrace" | "scopes" | "variables" | "readMemory" | "exceptionInfo" => Order::Read,
        "evaluate" if !evaluate::is_from_console(request) => Order::Read,
        _ => Order::Change,
    }
}

impl Session {
    async fn answer(self: Rc<Self>, request: Request) {
        let turn = match order(&request) {
            Order::AtOnce => None,
            order => Some(self.turn.lock().await).filter(|_| order == Order::Change),
        };
        let result = AssertUnwindSafe(self.handle(&request)).catch_unwind().await;
        match result.unwrap_or_else(|_| {
            Err(error!("gpusan-dap has a bug in `{}`. Please report it, with a `logFile`.", request.command))
        }) {
            Ok(Answer { body, events }) => {
                self.peer.respond(&request, Ok(body));
                events.into_iter().for_each(|(name, body)| self.peer.event(name, body));
            }
            Err(cause) => self.peer.respond(&request, Err(cause)),
        }
        if request.command == "disconnect" {
            self.finished.cancel();
        }
        drop(turn);
    }

    async fn handle(self: &Rc<Self>, request: &Request) -> Result<Answer> {
        if let Some(answer) = self.answer_from_log(request) {
            return answer;
        }
        match request.command.as_str() {
            "initialize" => self.initialize(request),
            "launch" => self.launch(request).await,
            "configurationDone" => self.configuration_done().await,
            "terminate" => self.terminate().await,
            "disconnect" => self.disconnect().await,
            "setBreakpoints" => self.set_breakpoints(request.arguments()?).await,
            "setFunctionBreakpoints" => self.set_function_breakpoints(request.arguments()?).await,
            "setExceptionBreakpoints" => Ok(serde_json::json!({}).into()),
            "continue" => self.resume().await,
            "next" | "stepIn" | "stepOut" => self.step(&request.command, request.arguments()?).await,
            "pause" => self.pause().await,
            "threads" => self.threads().await,
            "stackTrace" => self.stack_trace(request.arguments()?).await,
            "exceptionInfo" => self.exception_info(request.arguments()?).await,
            "scopes" => self.scopes(request.arguments()?),
            "variables" => self.variables(request.arguments()?).await,
            "setVariable" => self.set_variable(request.arguments()?).await,
            "evaluate" => self.evaluate(request).await,
            "readMemory" => self.read_memory(request.arguments()?).await,
            other => fail!("The request `{other}` is not supported"),
        }
    }

    fn all_targets(&self) -> Vec<(TargetIndex, Rc<Target>)> {
        self.targets.borrow().iter().map(|launched| launched.target.clone()).enumerate().collect()
    }

    fn target(&self, index: TargetIndex) -> Result<Rc<Target>> {
        self.targets
            .borrow()
            .get(index)
            .map(|launched| launched.target.clone())
            .ok_or_else(|| error!("Nothing has been launched"))
    }

    /// The target that a request means when it names none.
    fn current_target(&self) -> TargetIndex {
        self.shown_thread.get().and_then(|id| self.handles.borrow().thread(id).ok()).map_or(0, |(index, _)| index)
    }

    fn sources(&self) -> Rc<Sources> {
        self.sources.borrow().clone()
    }
}

/// Gives up on a read as soon as the program leaves the stop that it is about.
async fn during<T>(stop: &Stop, read: impl Future<Output = Result<T>>) -> Result<T> {
    let result = stop.over.run_until_cancelled(read).await;
    result.filter(|_| !stop.over.is_cancelled()).unwrap_or(Err(Error::Cancelled))
}
