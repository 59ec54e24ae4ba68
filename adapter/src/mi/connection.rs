//! Sends commands without waiting for earlier ones, and sorts what comes back.

use super::life::Life;
use super::{Command, Pace, Process, Role};
use crate::os::GroupId;
use crate::{Error, Result};
use futures_util::future::join_all;
use mi_parser::{AsyncKind, Fields, Record, ResultClass, StreamKind};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;

/// How many bytes of what a dead debugger printed last are shown.
const LAST_WORDS: usize = 2000;

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub fields: Fields,
    /// What the command printed.
    pub console: String,
    /// Its warnings.
    pub log: String,
    /// It set the program running.
    pub resumed: bool,
    /// The `=thread-selected` that it caused.
    pub selected: Option<Fields>,
}

#[derive(Debug)]
pub enum Event {
    /// The whole program has resumed.
    Running,
    /// It is current for as long as [`Connection::generation`] stays the same.
    Stopped {
        fields: Fields,
        generation: u64,
    },
    Notice {
        class: String,
        fields: Fields,
    },
    /// A command that resumed the program has failed since. No `Stopped` need follow.
    Aborted(String),
    /// Text that belongs to no command.
    Text(StreamKind, String),
    /// The debugger has exited; the text says how.
    Closed(String),
}

struct Pending {
    token: u64,
    shows_warnings: bool,
    is_console: bool,
    pace: Pace,
    /// Gone once the command has failed for taking too long.
    answer: Option<oneshot::Sender<Result<Reply>>>,
}

pub struct Connection {
    pub(super) name: String,
    pub(super) group: GroupId,
    pub(super) is_transport: bool,
    pub(super) role: Role,
    pub(super) life: Life,
    lines: RefCell<Option<mpsc::UnboundedSender<String>>>,
    events: mpsc::UnboundedSender<Event>,
    last_token: Cell<u64>,
    pending: RefCell<VecDeque<Pending>>,
    /// gdb works in order, so its text belongs to the oldest pending command.
    printed: RefCell<Printed>,
    generation: Cell<u64>,
    last_stop: Cell<u64>,
    library_listener: OnceCell<LibraryListener>,
}

type LibraryListener = Box<dyn Fn(&Fields)>;

#[derive(Default)]
struct Printed {
    console: Vec<u8>,
    log: Vec<u8>,
    selected: Option<Fields>,
}

impl Connection {
    pub fn open(process: Process) -> (Rc<Self>, mpsc::UnboundedReceiver<Event>) {
        let Process { name, group, stdin, stdout, stderr, is_transport, role } = process;
        let (lines, queued) = mpsc::unbounded_channel();
        let (events, receiver) = mpsc::unbounded_channel();
        let connection = Rc::new(Self {
            name,
            group: group.id.clone(),
            is_transport,
            role,
            life: Life::default(),
            lines: RefCell::new(Some(lines)),
            events,
            last_token: Cell::new(0),
            pending: RefCell::default(),
            printed: RefCell::default(),
            generation: Cell::new(0),
            last_stop: Cell::new(0),
            library_listener: OnceCell::new(),
        });
        spawn_local(write_lines(stdin, queued));
        spawn_local(connection.clone().watch(group, stdout, stderr));
        (connection, receiver)
    }

    /// Queues the command at once, whether or not the result is awaited.
    pub fn send(&self, command: Command) -> impl Future<Output = Result<Reply>> + use<> {
        let trouble = self.life.trouble.borrow().clone();
        let reply = trouble.map_or_else(|| Ok(self.queue(command)), |why| Err(Error::Gone(why)));
        async { reply?.await.unwrap_or_else(|_| Err(Error::Gone("The debugger did not answer".into()))) }
    }

    /// Also for a debugger that hangs, in case it comes back.
    pub(super) fn queue(&self, command: Command) -> oneshot::Receiver<Result<Reply>> {
        let (answer, reply) = oneshot::channel();
        if !self.life.closed.is_cancelled() {
            let token = self.last_token.get() + 1;
            self.last_token.set(token);
            self.write(command.line(token));
            self.pending.borrow_mut().push_back(Pending {
                token,
                shows_warnings: command.shows_warnings,
                is_console: command.is_console(),
                pace: command.pace,
                answer: Some(answer),
            });
        }
        reply
    }

    /// Queues all the commands at once, with nothing between them.
    pub fn send_all<I: IntoIterator<Item = Command>>(
        &self,
        commands: I,
    ) -> impl Future<Output = Vec<Result<Reply>>> + use<I> {
        join_all(commands.into_iter().map(|command| self.send(command)).collect::<Vec<_>>())
    }

    /// Sends a command whose answer does not matter.
    pub fn post(&self, command: Command) {
        drop(self.queue(command));
    }

    /// The listener hears each `=library-loaded` before any later reply or event is taken in.
    pub fn on_library(&self, listener: impl Fn(&Fields) + 'static) {
        self.library_listener.get_or_init(|| Box::new(listener));
    }

    /// Changes whenever the program stops or resumes.
    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    /// Makes the last `*stopped` stale, though the program has not run since.
    pub fn disown_stop(&self) {
        self.generation.set(self.generation() + 1);
        self.last_stop.set(self.generation());
    }

    /// Whether a `*stopped` has come since the program last resumed.
    pub fn has_reported_stop(&self) -> bool {
        self.last_stop.get() == self.generation()
    }

    pub(super) fn write(&self, line: String) {
        tracing::info!(target: "mi", "-> {}", line.trim_end());
        let _ = self.lines.borrow().as_ref().map(|lines| lines.send(line));
    }

    pub(super) fn end_input(&self) {
        self.lines.take();
    }

    /// The pace of the command that the debugger is at, unless that has been given up.
    pub(super) fn awaited_pace(&self) -> Option<Pace> {
        let pending = self.pending.borrow();
        pending
            .iter()
            .find(|pending| pending.answer.is_some())
            .filter(|_| self.life.trouble.borrow().is_none())
            .map(|pending| pending.pace)
    }

    pub(super) fn fail_pending(&self, cause: &Error) {
        for answer in self.pending.borrow_mut().iter_mut().filter_map(|pending| pending.answer.take()) {
            let _ = answer.send(Err(cause.clone()));
        }
    }

    /// What the unfinished command has printed.
    pub(super) fn take_printed(&self) -> String {
        let Printed { console, log, .. } = self.printed.take();
        let text = [console, log].concat();
        lossy(&text[text.len().saturating_sub(LAST_WORDS)..])
    }

    pub(super) fn receive(&self, line: &[u8]) {
        match mi_parser::parse_line(line) {
            Ok(record) => self.route(record),
            Err(cause) => self.unparsed(line, cause),
        }
    }

    /// Usually text from `shell`, but a reply that cannot be read must still end its command.
    fn unparsed(&self, line: &[u8], cause: mi_parser::ParseError) {
        let oldest = self.pending.borrow().front().map(|pending| pending.token);
        match oldest.filter(|token| line.starts_with(format!("{token}^").as_bytes())) {
            Some(token) => self.answer(token, |_| Err(error!("The debugger's reply is malformed: {cause}"))),
            None => self.print(StreamKind::Console, &[line, b"\n"].concat()),
        }
    }

    fn route(&self, record: Record) {
        match record {
            Record::Result { token: Some(token), class: ResultClass::Error, fields } => {
                self.answer(token, |_| {
                    Err(Error::Refused(fields.str("msg").unwrap_or("The debugger refused").trim().into()))
                });
            }
            Record::Result { token: Some(token), class, fields } => {
                let resumed = class == ResultClass::Running;
                self.generation.set(self.generation() + u64::from(resumed));
                if resumed {
                    let is_console = |pending: &Pending| pending.token == token && pending.is_console;
                    self.life.runs_in_foreground.set(self.pending.borrow().iter().any(is_console));
                }
                self.answer(token, |Printed { console, log, selected }| {
                    Ok(Reply { fields, console: lossy(&console), log: lossy(&log), resumed, selected })
                });
            }
            Record::Async { kind: AsyncKind::Exec, class, fields, .. } => {
                // A new thread or wave is announced as running on its own, even while all are stopped.
                if class == "stopped" || fields.str("thread-id") == Some("all") {
                    let generation = self.generation() + 1;
                    self.generation.set(generation);
                    if class == "stopped" {
                        self.last_stop.set(generation);
                        self.emit(Event::Stopped { fields, generation });
                    } else {
                        self.emit(Event::Running);
                    }
                }
            }
            Record::Async { class, fields, .. } if class == "thread-selected" => {
                self.printed.borrow_mut().selected = Some(fields)
            }
            Record::Async { class, fields, .. } => {
                if let Some(listener) = self.library_listener.get().filter(|_| class == "library-loaded") {
                    listener(&fields);
                }
                self.emit(Event::Notice { class, fields });
            }
            Record::Stream { kind, text } => self.print(kind, text.as_bytes()),
            Record::Result { token: None, .. } | Record::Prompt => {}
        }
    }

    fn print(&self, kind: StreamKind, bytes: &[u8]) {
        let owner = self.pending.borrow().front().map(|pending| pending.shows_warnings);
        match (kind, owner) {
            (StreamKind::Console, Some(_)) => self.printed.borrow_mut().console.extend(bytes),
            (StreamKind::Log, Some(false)) => self.printed.borrow_mut().log.extend(bytes),
            _ => self.emit(Event::Text(kind, lossy(bytes))),
        }
    }

    fn answer(&self, token: u64, result: impl FnOnce(Printed) -> Result<Reply>) {
        let position = self.pending.borrow().iter().position(|pending| pending.token == token);
        let result = result(self.printed.take());
        // gdb answers in order, so it has dropped any older command, as it can when it is interrupted.
        match (position.and_then(|at| self.pending.borrow_mut().drain(..=at).next_back()), result) {
            (Some(pending), result) => drop(pending.answer.map(|answer| answer.send(result))),
            // gdb answers twice if it fails after it has said `^running`.
            (None, Err(cause)) => self.emit(Event::Aborted(cause.to_string())),
            (None, Ok(_)) => {}
        }
    }

    pub(super) fn emit(&self, event: Event) {
        let _ = self.events.send(event);
    }
}

pub(super) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

async fn write_lines(mut stdin: ChildStdin, mut queued: mpsc::UnboundedReceiver<String>) {
    let mut lines = Vec::new();
    while queued.recv_many(&mut lines, 256).await > 0 && stdin.write_all(lines.concat().as_bytes()).await.is_ok() {
        lines.clear();
    }
}
