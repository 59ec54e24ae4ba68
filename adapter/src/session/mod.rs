//! The engine's front for editors: takes DAP requests, and hands each to the module for its topic.

mod breakpoints;
mod browse;
mod client;
mod code;
mod editor;
mod evaluate;
mod execution;
mod focus;
mod handles;
mod helix;
mod lifecycle;
mod memory;
mod missing_sources;
mod panels;
mod past;
mod progress;
mod protocol;
mod stack;
mod stops;
mod until;
mod variables;
mod watchpoints;

use crate::Result;
use crate::engine::{AtFrame, Engine, supervisor};
use crate::view::panels::heat_map;
use crate::wire::{self, Incoming};
use client::Client;
use protocol::{Event, Order, Request};
use serde::Serialize;
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::{spawn_local, yield_now};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// How long the requests that are open at the end have to be answered. They fail as soon as the debugger has gone.
const LAST_ANSWERS_TIMEOUT: Duration = Duration::from_millis(200);
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);
/// How long an editor has to disconnect, once it has been told of a bug that ends the session.
const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(2);

struct Session {
    engine: Engine,
    client: Rc<Client>,
    helix: helix::Screen,
    histories: RefCell<panels::Histories>,
    heat_map: heat_map::Cache,
    kept_call: focus::KeptCall,
    is_initialized: Cell<bool>,
    has_disconnected: CancellationToken,
}

/// A response's body, and what must be sent after the response.
#[derive(Default)]
struct Answer {
    body: Value,
    events: Vec<Event>,
}

impl Answer {
    fn new(body: impl Serialize) -> Self {
        // Only keys that are no strings could make it fail.
        Self { body: serde_json::to_value(body).unwrap_or_default(), events: Vec::new() }
    }

    fn then(self, events: impl IntoIterator<Item = Event>) -> Self {
        Self { events: events.into_iter().collect(), ..self }
    }
}

impl From<Value> for Answer {
    fn from(body: Value) -> Self {
        Self { body, events: Vec::new() }
    }
}

pub async fn serve() -> ExitCode {
    serve_on(wire::stdio::input(), wire::stdio::output()).await
}

async fn serve_on(input: impl AsyncRead + Unpin, output: impl AsyncWrite + Unpin + 'static) -> ExitCode {
    let panicked = supervisor::watch_for_panics();
    let (peer, mut requests) = wire::connect(input, output);
    let client = Rc::new(Client::new(peer));
    let session = Rc::new(Session {
        engine: Engine::new(client.clone()),
        client,
        helix: Default::default(),
        histories: RefCell::default(),
        heat_map: heat_map::Cache::default(),
        kept_call: Default::default(),
        is_initialized: Cell::default(),
        has_disconnected: CancellationToken::new(),
    });
    let serving = async {
        while let Some(incoming) = requests.next().await {
            spawn_local(session.clone().answer(incoming));
        }
        // Let requests that came with the end of input be answered, if they are quick.
        yield_now().await;
        let _ = timeout(LAST_ANSWERS_TIMEOUT, session.engine.turn()).await;
    };
    let mut status = ExitCode::SUCCESS;
    let supervising = async {
        let message = panicked.await;
        status = ExitCode::FAILURE;
        supervisor::contain(session.engine.lifecycle.fail(&message)).await;
        tokio::time::sleep(DISCONNECT_TIMEOUT).await;
    };
    tokio::select! {
        () = serving => {}
        () = supervising => {}
        () = session.has_disconnected.cancelled() => {}
        () = crate::os::signals::told_to_stop() => {}
    }
    session.shut_down(None).await;
    let _ = timeout(FLUSH_TIMEOUT, session.client.flush_events()).await;
    status
}

impl Session {
    async fn answer(self: Rc<Self>, incoming: Incoming) {
        let request = match Request::parse(&incoming) {
            Ok(request) => request,
            Err(cause) => return self.client.respond(&incoming, Err(cause)),
        };
        let (order, is_disconnect) = (request.order(), matches!(request, Request::Disconnect { .. }));
        let task = self.client.open_request(incoming.seq, request.progress_title());
        let turn = match order {
            Order::AtOnce => None,
            _ => task.unless_cancelled(self.engine.turn()).await.filter(|_| order == Order::Change),
        };
        let can_be_dropped = request.can_be_dropped();
        let turn = Cell::new(turn);
        let give_up_turn = || drop(turn.take());
        let work = Box::pin(self.handle(request, &task, &give_up_turn));
        let result = supervisor::contain(task.run(can_be_dropped, work)).await.unwrap_or_else(|| {
            fail!("gpusan-dap has a bug in `{}`. Please report it, with a `logFile`.", incoming.command)
        });
        self.client.respond(&incoming, result);
        if is_disconnect {
            self.has_disconnected.cancel();
        }
        give_up_turn();
    }

    async fn handle(&self, request: Request, task: &progress::Task<'_>, give_up_turn: &dyn Fn()) -> Result<Answer> {
        self.helix.note(&request);
        if let Some(answer) = self.engine.lifecycle.log().and_then(|log| self.answer_from_log(&log, &request)) {
            return answer;
        }
        if let Some(shown) = self.shown_past()
            && let Some(answer) = Box::pin(self.answer_from_past(&shown, &request)).await
        {
            return answer;
        }
        match request {
            Request::Initialize(editor) => self.initialize(editor),
            Request::Launch { configuration, is_attach } => self.launch(&configuration, is_attach).await,
            Request::Restart(configuration) => self.restart(configuration).await,
            Request::ConfigurationDone => self.configuration_done().await,
            Request::Terminate => Ok(self.terminate().await),
            Request::Disconnect { ends_program } => {
                self.shut_down(ends_program).await;
                Ok(Answer::default())
            }
            Request::Cancel(arguments) => {
                self.client.cancel(arguments);
                Ok(Answer::default())
            }
            Request::SetBreakpoints(arguments) => self.set_breakpoints(arguments).await,
            Request::SetFunctionBreakpoints(arguments) => self.set_function_breakpoints(arguments).await,
            Request::SetExceptionBreakpoints(arguments) => self.set_exception_breakpoints(arguments).await,
            Request::SetInstructionBreakpoints(arguments) => self.set_instruction_breakpoints(arguments).await,
            Request::DataBreakpointInfo(arguments) => self.data_breakpoint_info(arguments).await,
            Request::SetDataBreakpoints(arguments) => self.set_data_breakpoints(arguments).await,
            Request::BreakpointLocations(arguments) => self.breakpoint_locations(arguments).await,
            Request::GotoTargets(arguments) => self.goto_targets(arguments).await,
            Request::Goto(arguments) => self.goto(arguments).await,
            Request::Continue { .. } => self.resume().await,
            Request::Step(kind, arguments) => self.step(kind, arguments).await,
            Request::StepBack(direction, arguments) => self.travel(arguments.thread_id, direction).await,
            Request::Pause { thread_id } => self.pause(thread_id).await,
            Request::Threads => self.threads().await,
            Request::StackTrace(arguments) => self.stack_trace(arguments).await,
            Request::ExceptionInfo(arguments) => self.exception_info(arguments).await,
            Request::Scopes(arguments) => self.scopes(arguments),
            Request::Variables(arguments) => self.variables(arguments).await,
            Request::SetVariable(arguments) => self.set_variable(arguments).await,
            Request::Evaluate(arguments) => self.evaluate(&arguments, &|done, all| task.update(done, all)).await,
            Request::Until(goal, arguments) => self.until(&goal, &arguments, task, give_up_turn).await,
            Request::SetExpression(arguments) => self.set_expression(arguments).await,
            Request::Completions(arguments) => self.completions(arguments).await,
            Request::ReadMemory(arguments) => self.read_memory(arguments).await,
            Request::WriteMemory(arguments) => self.write_memory(arguments).await,
            Request::Disassemble(arguments) => self.disassemble(arguments).await,
            Request::Modules(arguments) => self.modules(arguments).await,
            Request::LoadedSources => self.loaded_sources().await,
            Request::Panel { panel, frame_id } => {
                self.panel(panel, frame_id, &|done, all| task.update(done, all)).await
            }
            Request::Source(arguments) => self.text_of_missing_source(arguments.source),
            Request::Display(arguments) => Ok(self.set_display(arguments)),
            Request::FocusThread(arguments) => self.focus_thread(arguments.thread_id).await,
            Request::Findings(arguments) => panels::findings(arguments).await,
        }
    }

    /// Ends all that is left, and lets the open requests be answered.
    async fn shut_down(&self, ends_program: Option<bool>) {
        self.engine.lifecycle.shut_down(ends_program).await;
        let _ = timeout(LAST_ANSWERS_TIMEOUT, self.engine.turn()).await;
        yield_now().await;
    }

    /// The frame that a request names, or else the top one of the focus.
    async fn at_frame(&self, frame_id: Option<i64>) -> Result<AtFrame> {
        let selected = frame_id.map(|id| self.client.handles.frame(id)).transpose()?;
        self.engine.targets.at_frame(selected).await
    }

    fn source(&self, file: &str) -> Option<protocol::Source> {
        self.engine.targets.source_file(file).map(Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::StreamExt;
    use serde_json::json;
    use tokio::io::AsyncWriteExt;
    use tokio_util::codec::FramedRead;

    #[tokio::test]
    async fn a_panic_in_the_background_ends_the_session_with_a_message() {
        let ((mut requests, input), (output, events)) = (tokio::io::duplex(4096), tokio::io::duplex(4096));
        let editor = async {
            let mut events = FramedRead::new(events, wire::Framing::default());
            let mut next = async || events.next().await.unwrap().unwrap().unwrap();
            spawn_local(async { panic!("in the background") });
            let said = next().await["body"].take();
            assert_eq!(said["category"], "important");
            assert!(said["output"].as_str().unwrap().contains("gpusan-dap has a bug"), "{said}");
            assert_eq!(next().await["event"], "terminated");
            requests.write_all(&wire::encode(&json!({"seq": 1, "command": "disconnect"}))).await.unwrap();
            assert_eq!(next().await["success"], true);
        };
        let both = timeout(Duration::from_secs(30), async { tokio::join!(serve_on(input, output), editor) });
        assert_eq!(tokio::task::LocalSet::new().run_until(both).await.unwrap().0, ExitCode::FAILURE);
    }
}
