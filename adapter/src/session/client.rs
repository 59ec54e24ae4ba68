//! The editor at the other end: what it believes, and the engine's events in its terms.

use super::Answer;
use super::editor::Editor;
use super::handles::Handles;
use super::progress::Tasks;
use super::protocol::{self, Event};
use crate::Result;
use crate::engine::{self, BreakpointState, Front, MessageKind, Process, Streams};
use crate::launch::{Config, Console, Host, Window};
use crate::sanitizer::DriverVerdict;
use crate::target::{Progress, Status};
use crate::wire::{Incoming, Peer};
use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;
use serde_json::json;
use std::cell::Cell;
use std::rc::Rc;

pub struct Client {
    peer: Rc<Peer>,
    editor: Cell<Editor>,
    pub handles: Handles,
    pub(super) tasks: Tasks,
    /// The thread of the last `stopped` event, while the editor believes it.
    pub(super) shown_thread: Cell<Option<i64>>,
    pub(super) has_shown_a_stop: Cell<bool>,
    /// The run had a fault that neither the debugger nor the program saw.
    has_hidden_fault: Cell<bool>,
}

impl Client {
    pub fn new(peer: Rc<Peer>) -> Self {
        Self {
            peer,
            editor: Cell::default(),
            handles: Handles::default(),
            tasks: Tasks::default(),
            shown_thread: Cell::default(),
            has_shown_a_stop: Cell::default(),
            has_hidden_fault: Cell::default(),
        }
    }

    pub fn editor(&self) -> Editor {
        self.editor.get()
    }

    pub fn set_editor(&self, editor: Editor) {
        self.editor.set(editor);
    }

    pub(super) fn respond(&self, request: &Incoming, result: Result<Answer>) {
        match result {
            Ok(Answer { body, events }) => {
                self.peer.respond(request, Ok(body));
                self.send_all(events);
            }
            Err(cause) => self.peer.respond(request, Err(cause)),
        }
    }

    pub fn send(&self, event: Event) {
        self.peer.event(event.name(), serde_json::to_value(event).unwrap_or_default());
    }

    fn send_all(&self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.send(event);
        }
    }

    pub fn say(&self, line: &str) {
        self.send(Event::console(line));
    }

    pub async fn flush_events(&self) {
        self.peer.flush().await;
    }

    /// The event that has the editor read an area again, if it knows of such events.
    pub fn invalidated(&self, area: &'static str) -> Option<Event> {
        self.editor().supports_invalidated.then_some(Event::Invalidated { areas: [area] })
    }

    /// A breakpoint that the editor has put on a line keeps a line, as Helix would otherwise move it to line 1.
    pub fn breakpoint(&self, BreakpointState { id, status, source, line }: BreakpointState) -> protocol::Breakpoint {
        let message = match status {
            Status::Bound { .. } => None,
            Status::Pending => Some("Pending: no code for it is loaded yet".to_owned()),
            Status::Failed(why) => Some(why),
        };
        let line = line.map(|line| self.editor().line_out(line));
        protocol::Breakpoint { id, verified: message.is_none(), message, source: source.map(Into::into), line }
    }

    async fn open_window(&self, config: &Config, console: Console) -> Result<Window> {
        if config.host != Host::Local {
            fail!("it runs behind a `pipeTransport`");
        }
        if !self.editor().opens_terminals {
            fail!("this editor opens none");
        }
        let run = async |command: Vec<String>| {
            let kind = if console == Console::External { "external" } else { "integrated" };
            let arguments = json!({"kind": kind, "title": config.title(), "cwd": config.directory(), "args": command});
            self.peer.ask("runInTerminal", arguments).await
        };
        Window::open(run).await
    }
}

#[async_trait(?Send)]
impl Front for Client {
    fn on_event(&self, event: engine::Event) {
        let output = |category, output| self.send(Event::Output { category, output });
        match event {
            engine::Event::Message(MessageKind::Fatal, text) => output(self.editor().grave_output(), text),
            engine::Event::Message(_, text) => output("console", text),
            engine::Event::FailedCall(call, rank) => output("console", engine::about(rank, &call.warning)),
            engine::Event::ProgramOutput(text) => output("stdout", text),
            engine::Event::Started(process) => {
                self.has_hidden_fault.set(false);
                self.send(process_event(process));
            }
            engine::Event::BreakpointChanged(state) => {
                self.send(Event::Breakpoint { reason: "changed", breakpoint: self.breakpoint(state) });
            }
            engine::Event::Stopped(report) => self.send_all(self.show_stop(&report)),
            engine::Event::Continued => self.send_all(self.withdraw_stop()),
            engine::Event::ThreadsChanged => self.send_all(self.invalidated("threads")),
            engine::Event::Browsing(position) => self.send_all(self.show_log_position(position)),
            engine::Event::Checked(_) => {}
            engine::Event::Driver(verdict, rank) => {
                let is_fault = matches!(verdict, DriverVerdict::Fault { .. });
                self.has_hidden_fault.set(self.has_hidden_fault.get() || is_fault);
                let is_grave = is_fault || matches!(verdict, DriverVerdict::Doubt(_));
                let category = if is_grave { self.editor().grave_output() } else { "console" };
                output(category, engine::about(rank, verdict.text()) + "\n");
            }
            engine::Event::Ended(mut code) => {
                if self.has_hidden_fault.take() && code == Some(0) {
                    self.say("The program exited with 0, which is reported as 1 because of the fault.");
                    code = Some(1);
                }
                self.send_all(code.map(|exit_code| Event::Exited { exit_code }));
                self.send(Event::Terminated);
            }
        }
    }

    async fn streams(&self, config: &Config, _is_instrumented: bool) -> Result<Streams> {
        let Some(console) = config.terminal().filter(|_| config.starts_program()) else { return Ok(Streams::Captured) };
        Ok(self.open_window(config, console).await.map(Streams::Window).unwrap_or_else(|cause| {
            self.say(&format!(
                "The program has no terminal ({cause}). Its output is shown here, and it gets no input."
            ));
            Streams::Captured
        }))
    }

    async fn flush(&self) {
        self.flush_events().await;
    }

    async fn show_progress(&self, title: &str, work: LocalBoxFuture<'_, ()>) {
        let work = async {
            work.await;
            Ok(())
        };
        let _ = self.open_background_task(title).run(true, work).await;
    }

    fn on_progress(&self, rank: Option<u32>, progress: Option<Progress>) {
        self.show_run_progress(rank, progress);
    }

    /// Helix names a thread only by its id.
    fn wants_focus_at_breakpoints(&self) -> bool {
        self.editor().is_helix
    }
}

fn process_event(Process { name, pid, rank, is_local, is_attached }: Process) -> Event {
    Event::Process {
        name: rank.map_or(name.clone(), |rank| format!("{name} (rank {rank})")),
        system_process_id: pid,
        is_local_process: is_local,
        start_method: if is_attached { "attach" } else { "launch" },
    }
}
