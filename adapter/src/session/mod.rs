//! One editor's session: takes DAP requests and hands each to the module for its topic.

mod announce;
mod breakpoints;
mod browse;
mod code;
mod editor;
mod evaluate;
mod execution;
mod handles;
mod job;
mod lifecycle;
mod memory;
mod no_debug;
mod panels;
mod progress;
mod ranks;
mod sanitizers;
mod stack;
mod variables;
mod watchpoints;

use crate::launch::Launched;
use crate::sources::Sources;
use crate::stop::Stop;
use crate::target::Target;
use crate::wire::{self, Peer, Request};
use crate::{Error, Result};
use editor::Editor;
use futures_util::FutureExt;
use handles::{Handles, TargetIndex};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

struct Session {
    peer: Rc<Peer>,
    editor: Cell<Editor>,
    helix: editor::HelixScreen,
    /// Held by whoever changes something, until the editor has been answered. It is given in the order asked.
    turn: Mutex<()>,
    targets: RefCell<Vec<Rc<Launched>>>,
    job: RefCell<Option<Rc<job::Running>>>,
    sources: RefCell<Rc<Sources>>,
    is_configured: Cell<bool>,
    life: lifecycle::Life,
    handles: RefCell<Handles>,
    breakpoints: RefCell<breakpoints::Book>,
    /// The thread of the last `stopped` event, while the editor believes it.
    shown_thread: Cell<Option<i64>>,
    has_shown_a_stop: Cell<bool>,
    sanitizing: sanitizers::Sanitizing,
    open_requests: RefCell<HashMap<i64, CancellationToken>>,
    histories: RefCell<panels::Histories>,
    ongoing: progress::Ongoing,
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
    let (peer, mut requests) = wire::connect(wire::stdio::input(), wire::stdio::output());
    let session = Rc::new(Session {
        peer,
        editor: Cell::default(),
        helix: Default::default(),
        turn: Mutex::default(),
        targets: RefCell::default(),
        job: RefCell::default(),
        sources: RefCell::default(),
        is_configured: Cell::default(),
        life: lifecycle::Life::default(),
        handles: RefCell::default(),
        breakpoints: RefCell::default(),
        shown_thread: Cell::default(),
        has_shown_a_stop: Cell::default(),
        sanitizing: Default::default(),
        open_requests: RefCell::default(),
        histories: RefCell::default(),
        ongoing: progress::Ongoing::default(),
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
        () = crate::os::signals::told_to_stop() => {}
    }
    session.shut_down().await;
    let _ = tokio::time::timeout(Duration::from_millis(500), session.peer.flush()).await;
    ExitCode::SUCCESS
}

fn order(request: &Request) -> Order {
    match request.command.as_str() {
        "disconnect" | "terminate" | "cancel" => Order::AtOnce,
        "threads" | "stackTrace" | "scopes" | "variables" | "readMemory" | "exceptionInfo" => Order::Read,
        "disassemble" | "modules" | "loadedSources" | "breakpointLocations" | "completions" => Order::Read,
        custom if custom.starts_with(panels::PREFIX) => Order::Read,
        "evaluate" if evaluate::only_reads(request) => Order::Read,
        _ => Order::Change,
    }
}

impl Session {
    async fn answer(self: Rc<Self>, request: Request) {
        let (order, cancelled) = (order(&request), self.open_request(&request));
        let turn = match order {
            Order::AtOnce => None,
            _ => cancelled.run_until_cancelled(self.turn.lock()).await.filter(|_| order == Order::Change),
        };
        // Any other change must be finished once it is begun.
        let can_be_dropped =
            order == Order::Read || matches!(request.command.as_str(), "launch" | "attach") || cancelled.is_cancelled();
        let work = self.with_progress(&request, can_be_dropped.then_some(&cancelled), Box::pin(self.handle(&request)));
        let result = AssertUnwindSafe(work).catch_unwind().await;
        let result =
            result.map(|answer| if self.editor.get().is_helix { self.helix.fit(&request, answer) } else { answer });
        self.open_requests.borrow_mut().remove(&request.seq);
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
            "launch" | "attach" => self.launch(request).await,
            "restart" => self.restart(request).await,
            "configurationDone" => self.configuration_done().await,
            "terminate" => self.terminate().await,
            "disconnect" => self.disconnect(request).await,
            "setBreakpoints" => self.set_breakpoints(request.arguments()?).await,
            "setFunctionBreakpoints" => self.set_function_breakpoints(request.arguments()?).await,
            "setExceptionBreakpoints" => self.set_exception_breakpoints(request.arguments()?).await,
            "setInstructionBreakpoints" => self.set_instruction_breakpoints(request.arguments()?).await,
            "dataBreakpointInfo" => self.data_breakpoint_info(request.arguments()?).await,
            "setDataBreakpoints" => self.set_data_breakpoints(request.arguments()?).await,
            "breakpointLocations" => self.breakpoint_locations(request.arguments()?).await,
            "gotoTargets" => self.goto_targets(request.arguments()?).await,
            "goto" => self.goto(request.arguments()?).await,
            "continue" => self.resume().await,
            "next" | "stepIn" | "stepOut" => self.step(&request.command, request.arguments()?).await,
            "pause" => self.pause(request.raw_arguments["threadId"].as_i64()).await,
            "threads" => self.threads().await,
            "stackTrace" => self.stack_trace(request.arguments()?).await,
            "exceptionInfo" => self.exception_info(request.arguments()?).await,
            "scopes" => self.scopes(request.arguments()?),
            "variables" => self.variables(request.arguments()?).await,
            "setVariable" => self.set_variable(request.arguments()?).await,
            "evaluate" => self.evaluate_in_job(request).await,
            "readMemory" => self.read_memory(request.arguments()?).await,
            "writeMemory" => self.write_memory(request.arguments()?).await,
            "setExpression" => self.set_expression(request.arguments()?).await,
            "completions" => self.completions(request.arguments()?).await,
            "disassemble" => self.disassemble(request.arguments()?).await,
            "modules" => self.modules(request.arguments()?).await,
            "loadedSources" => self.loaded_sources().await,
            "cancel" => self.cancel(request.arguments()?),
            custom if custom.starts_with(panels::PREFIX) => self.panel(request).await,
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
        let first_live = || self.targets.borrow().iter().position(|launched| !launched.target.has_ended());
        self.shown_target().or_else(first_live).unwrap_or(0)
    }

    fn shown_target(&self) -> Option<TargetIndex> {
        Some(self.handles.borrow().thread(self.shown_thread.get()?).ok()?.0)
    }

    fn sources(&self) -> Rc<Sources> {
        self.sources.borrow().clone()
    }
}

/// Gives up on a read as soon as the program leaves the stop that it is about.
async fn during<T>(stop: &Stop, read: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        // A read that is polled once more can send the debugger its next commands.
        biased;
        () = stop.over.cancelled() => Err(Error::Cancelled),
        result = read => if stop.over.is_cancelled() { Err(Error::Cancelled) } else { result },
    }
}
