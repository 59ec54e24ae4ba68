//! Sends commands without waiting for earlier ones, and sorts what comes back.

use super::{Command, Spawn};
use crate::{Error, Result};
use futures_util::future::join_all;
use mi_parser::{AsyncKind, Fields, Record, ResultClass, StreamKind};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

const EXIT_PATIENCE: Duration = Duration::from_millis(1200);
const STDERR_LINES_KEPT: usize = 20;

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
    answer: oneshot::Sender<Result<Reply>>,
}

pub struct Connection {
    name: String,
    pid: Option<Pid>,
    lines: mpsc::UnboundedSender<String>,
    events: mpsc::UnboundedSender<Event>,
    last_token: Cell<u64>,
    pending: RefCell<VecDeque<Pending>>,
    /// gdb works in order, so its text belongs to the oldest pending command.
    printed: RefCell<Printed>,
    generation: Cell<u64>,
    last_stop: Cell<u64>,
    stderr: RefCell<VecDeque<String>>,
    obituary: RefCell<Option<String>>,
    closed: CancellationToken,
}

#[derive(Default)]
struct Printed {
    console: Vec<u8>,
    log: Vec<u8>,
    selected: Option<Fields>,
}

impl Connection {
    pub fn open(spawn: &Spawn) -> Result<(Rc<Self>, mpsc::UnboundedReceiver<Event>)> {
        let mut child = spawn.start()?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            fail!("The debugger has no pipes");
        };
        let (lines, queued) = mpsc::unbounded_channel();
        let (events, receiver) = mpsc::unbounded_channel();
        let connection = Rc::new(Self {
            name: spawn.program.display().to_string(),
            pid: child.id().map(|pid| Pid::from_raw(pid.cast_signed())),
            lines,
            events,
            last_token: Cell::new(0),
            pending: RefCell::default(),
            printed: RefCell::default(),
            generation: Cell::new(0),
            last_stop: Cell::new(0),
            stderr: RefCell::default(),
            obituary: RefCell::default(),
            closed: CancellationToken::new(),
        });
        spawn_local(write_lines(stdin, queued));
        spawn_local(connection.clone().watch(child, stdout, stderr));
        Ok((connection, receiver))
    }

    /// Queues the command at once, whether or not the result is awaited.
    pub fn send(&self, command: Command) -> impl Future<Output = Result<Reply>> + use<> {
        let (answer, reply) = oneshot::channel();
        if let Some(obituary) = &*self.obituary.borrow() {
            let _ = answer.send(Err(Error::Gone(obituary.clone())));
        } else {
            let token = self.last_token.get() + 1;
            self.last_token.set(token);
            let line = command.line(token);
            tracing::info!(target: "mi", "-> {}", line.trim_end());
            self.pending.borrow_mut().push_back(Pending { token, shows_warnings: command.shows_warnings, answer });
            let _ = self.lines.send(line);
        }
        async { reply.await.unwrap_or_else(|_| Err(Error::Gone("The debugger did not answer".into()))) }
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
        drop(self.send(command));
    }

    /// Changes whenever the program stops or resumes.
    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    /// Whether a `*stopped` has come since the program last resumed.
    pub fn has_reported_stop(&self) -> bool {
        self.last_stop.get() == self.generation()
    }

    /// Like Ctrl-C: reaches a gdb that is not reading commands.
    pub fn interrupt_process(&self) {
        if let (Some(pid), false) = (self.pid, self.closed.is_cancelled()) {
            let _ = kill(pid, Signal::SIGINT);
        }
    }

    /// Asks the debugger to exit, and kills it if it does not.
    pub async fn close(&self) {
        self.post(Command::new("-gdb-exit"));
        if let (Err(_), Some(pid)) = (timeout(EXIT_PATIENCE, self.closed.cancelled()).await, self.pid) {
            let _ = killpg(pid, Signal::SIGKILL);
            let _ = timeout(EXIT_PATIENCE, self.closed.cancelled()).await;
        }
    }

    async fn watch(self: Rc<Self>, mut child: Child, stdout: ChildStdout, stderr: ChildStderr) {
        let mut reading = std::pin::pin!(async { tokio::join!(self.read_records(stdout), self.read_stderr(stderr)) });
        // A program that inherited the pipes can hold them open after the debugger has gone.
        let status = tokio::select! {
            _ = &mut reading => child.wait().await,
            status = child.wait() => {
                let _ = timeout(Duration::from_millis(100), reading).await;
                status
            }
        };
        let status = status.map_or_else(|cause| cause.to_string(), |status| status.to_string());
        let last_words = [self.stderr.take().make_contiguous().join("\n"), lossy(&self.printed.take().log)].join("\n");
        let obituary = format!("The debugger {} ended ({status}).\n{}", self.name, last_words.trim()).trim().to_owned();
        for pending in self.pending.take() {
            let _ = pending.answer.send(Err(Error::Gone(obituary.clone())));
        }
        self.obituary.replace(Some(obituary.clone()));
        self.closed.cancel();
        self.emit(Event::Closed(obituary));
    }

    async fn read_stderr(&self, stderr: ChildStderr) {
        let mut lines = BufReader::new(stderr).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = lossy(&line);
            tracing::info!(target: "mi", "stderr: {line}");
            self.emit(Event::Text(StreamKind::Log, format!("{line}\n")));
            let mut kept = self.stderr.borrow_mut();
            kept.push_back(line);
            if kept.len() > STDERR_LINES_KEPT {
                kept.pop_front();
            }
        }
    }

    async fn read_records(&self, stdout: ChildStdout) {
        let mut lines = BufReader::with_capacity(1 << 16, stdout).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            tracing::info!(target: "mi", "<- {}", String::from_utf8_lossy(&line));
            match mi_parser::parse_line(&line) {
                Ok(record) => self.route(record),
                Err(cause) => self.unparsed(&line, cause),
            }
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
            Record::Async { class, fields, .. } => self.emit(Event::Notice { class, fields }),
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
        match (position.and_then(|at| self.pending.borrow_mut().remove(at)), result) {
            (Some(pending), result) => drop(pending.answer.send(result)),
            // gdb answers twice if it fails after it has said `^running`.
            (None, Err(cause)) => self.emit(Event::Aborted(cause.to_string())),
            (None, Ok(_)) => {}
        }
    }

    fn emit(&self, event: Event) {
        let _ = self.events.send(event);
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

async fn write_lines(mut stdin: ChildStdin, mut queued: mpsc::UnboundedReceiver<String>) {
    let mut lines = Vec::new();
    while queued.recv_many(&mut lines, 256).await > 0 && stdin.write_all(lines.concat().as_bytes()).await.is_ok() {
        lines.clear();
    }
}
