//! The three conversations: with the client, with gdb, and with the runtime inside the program.
//!
//! gdb runs in non-stop mode, so that the runtime's executor thread never stops and its viewer thread never runs.

use crate::Result;
use crate::options::Options;
use crate::records::{emit_line, emit_log};
use mi_parser::{Fields, Record, ResultClass, StreamKind, parse_line};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

enum Input {
    Client(Vec<u8>),
    ClientClosed,
    Gdb(Vec<u8>),
    GdbClosed,
    RuntimeConnected(UnixStream),
    Runtime(Vec<u8>),
    RuntimeClosed,
}

pub struct Reply {
    pub class: ResultClass,
    pub fields: Fields,
    pub console: Vec<u8>,
}

/// An asynchronous record of gdb's, with the console text that led up to a stop.
pub struct Event {
    pub class: String,
    pub fields: Fields,
    pub console: Vec<u8>,
}

/// The runtime starts its threads in this order, before `main`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Executor = 1,
    Viewer,
    RuntimeEvents,
}

pub struct Links {
    inputs: Receiver<Input>,
    gdb: Child,
    gdb_input: Option<ChildStdin>,
    last_token: u64,
    reply: Option<(u64, Reply)>,
    console: Vec<u8>,
    runtime: Option<UnixStream>,
    pub client_closed: bool,
    pub is_muted: bool,
    pub commands: VecDeque<String>,
    pub events: VecDeque<Event>,
    pub runtime_lines: VecDeque<String>,
    pub has_runtime: bool,
    /// The stacks whose aperture gdb has been told of.
    pub known_stacks: u64,
    pub main_thread: u32,
    /// Whether each of gdb's threads is stopped.
    pub stopped: BTreeMap<u32, bool>,
}

impl Links {
    pub fn open(options: &Options, arguments: impl Iterator<Item = OsString>) -> io::Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let socket = format!("rocgdb-stand-in-{}-{}", std::process::id(), now.as_nanos());
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&socket)?)?;
        let mut gdb = Command::new(&options.gdb)
            .args(["-iex", "set mi-async on", "-iex", "set non-stop on", "-iex", "set print thread-events off"])
            .args(arguments)
            .env("ROCGDB_STAND_IN_SOCKET", socket)
            // A SIGINT for the stand-in's process group is not for gdb.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (sender, inputs) = channel();
        let gdb_output = gdb.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let [for_client, for_gdb] = [sender.clone(), sender.clone()];
        std::thread::spawn(move || forward(io::stdin(), &for_client, Input::Client, Input::ClientClosed));
        std::thread::spawn(move || forward(gdb_output, &for_gdb, Input::Gdb, Input::GdbClosed));
        std::thread::spawn(move || {
            while let Ok((stream, _)) = listener.accept() {
                let _ = stream.try_clone().map(|writer| sender.send(Input::RuntimeConnected(writer)));
                forward(stream, &sender, Input::Runtime, Input::RuntimeClosed);
            }
        });
        Ok(Self {
            inputs,
            gdb_input: gdb.stdin.take(),
            gdb,
            last_token: 0,
            reply: None,
            console: Vec::new(),
            runtime: None,
            client_closed: false,
            is_muted: false,
            commands: VecDeque::new(),
            events: VecDeque::new(),
            runtime_lines: VecDeque::new(),
            has_runtime: false,
            known_stacks: 0,
            main_thread: 0,
            stopped: BTreeMap::new(),
        })
    }

    pub fn thread_of(&self, role: Role) -> u32 {
        self.main_thread + role as u32
    }

    pub fn is(&self, thread: u32, role: Role) -> bool {
        self.has_runtime && thread == self.thread_of(role)
    }

    pub fn is_hidden(&self, thread: u32) -> bool {
        self.is(thread, Role::Executor) || self.is(thread, Role::Viewer)
    }

    /// The host threads that are stopped, or those that are running.
    pub fn hosts(&self, stopped: bool) -> Vec<u32> {
        self.stopped.iter().filter(|&(&id, &is)| is == stopped && !self.is_hidden(id)).map(|(&id, _)| id).collect()
    }

    /// Sends a command whose reply is of no interest.
    pub fn send(&mut self, command: &str) {
        self.last_token += 1;
        if let Some(input) = &mut self.gdb_input {
            let _ = input.write_all(format!("{}{command}\n", self.last_token).as_bytes());
        }
    }

    pub fn exchange(&mut self, command: &str) -> Reply {
        self.send(command);
        let token = self.last_token;
        loop {
            match self.reply.take() {
                Some((answered, reply)) if answered == token => return reply,
                _ => self.wait(),
            }
        }
    }

    pub fn call(&mut self, command: &str) -> Result<Reply> {
        let reply = self.exchange(command);
        if reply.class == ResultClass::Error {
            Err(reply.fields.str("msg").unwrap_or_default().into())
        } else {
            Ok(reply)
        }
    }

    pub fn console(&mut self, command: &str) -> Result<String> {
        let reply = self.call(&format!("-interpreter-exec console {}", mi_parser::quote(command)))?;
        Ok(String::from_utf8_lossy(&reply.console).into())
    }

    pub fn resume(&mut self, thread: u32) {
        self.stopped.insert(thread, false);
        self.send(&format!("-exec-continue --thread {thread}"));
    }

    pub fn tell_runtime(&mut self, orders: &str) {
        if let Some(runtime) = &mut self.runtime {
            let _ = runtime.write_all(orders.as_bytes());
        }
    }

    /// Returns once the orders are carried out, with their reports in `runtime_lines`, or the program has gone.
    pub fn ask_runtime(&mut self, orders: &str) {
        self.tell_runtime(&format!("{orders}sync\n"));
        while self.runtime.is_some() && self.runtime_lines.back().is_none_or(|line| line != "synced") {
            self.wait();
        }
        self.runtime_lines.pop_back();
    }

    pub fn wait(&mut self) {
        if let Ok(input) = self.inputs.recv() {
            self.take(input);
        }
    }

    /// Waits at most `limit` for the first input, then takes all that are there.
    pub fn poll(&mut self, mut limit: Duration) {
        while let Ok(input) = self.inputs.recv_timeout(limit) {
            self.take(input);
            limit = Duration::ZERO;
        }
    }

    /// gdb kills the program when its input ends, as it also does if the stand-in is killed.
    pub fn close(&mut self) -> ! {
        self.gdb_input = None;
        for _ in 0..1000 {
            if !matches!(self.gdb.try_wait(), Ok(None)) {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.gdb.kill();
        std::process::exit(self.gdb.wait().ok().and_then(|status| status.code()).unwrap_or(1));
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Client(line) => self.commands.push_back(String::from_utf8_lossy(&line).into()),
            Input::ClientClosed => self.client_closed = true,
            Input::Gdb(line) => match parse_line(&line) {
                Ok(record) => self.take_record(record),
                Err(_) => emit_line(line),
            },
            Input::GdbClosed => self.close(),
            Input::RuntimeConnected(stream) => self.runtime = Some(stream),
            Input::Runtime(line) => self.runtime_lines.push_back(String::from_utf8_lossy(&line).into()),
            Input::RuntimeClosed => {
                self.runtime = None;
                self.runtime_lines.clear();
            }
        }
    }

    fn take_record(&mut self, record: Record) {
        match record {
            Record::Result { token, class, fields } => {
                let console = std::mem::take(&mut self.console);
                self.reply = token.map(|token| (token, Reply { class, fields, console }));
            }
            Record::Stream { kind: StreamKind::Log, .. } if self.is_muted => {}
            Record::Stream { kind: StreamKind::Log, text } => emit_log(text.as_bytes()),
            Record::Stream { text, .. } => self.console.extend(text.as_bytes()),
            Record::Async { class, fields, .. } => self.take_event(class, fields),
            Record::Prompt => {}
        }
    }

    fn take_event(&mut self, class: String, fields: Fields) {
        let thread = fields.parse::<u32>(if class.starts_with("thread-") { "id" } else { "thread-id" });
        let console = if class == "stopped" { std::mem::take(&mut self.console) } else { Vec::new() };
        match (class.as_str(), thread) {
            ("thread-group-started", _) => self.main_thread = 0,
            ("thread-created", Some(thread)) => {
                if self.main_thread == 0 {
                    self.main_thread = thread;
                } else if !self.stopped.contains_key(&self.main_thread) {
                    // gdb can find a thread again while the process is ending.
                    return;
                }
                self.stopped.insert(thread, false);
            }
            ("thread-exited", Some(thread)) => drop(self.stopped.remove(&thread)),
            ("running", _) => {
                let resumed = self.stopped.iter_mut().filter(|(id, _)| thread.is_none_or(|thread| thread == **id));
                return resumed.for_each(|(_, stopped)| *stopped = false);
            }
            // A lane's fault is for the runtime's own handler.
            ("stopped", Some(thread)) if self.is(thread, Role::Executor) => return self.resume(thread),
            ("stopped", Some(thread)) => {
                self.stopped.insert(thread, true);
                if self.is(thread, Role::Viewer) {
                    return;
                }
            }
            ("thread-selected", _) => return,
            _ => {}
        }
        self.events.push_back(Event { class, fields, console });
    }
}

fn forward(source: impl Read, sender: &Sender<Input>, wrap: fn(Vec<u8>) -> Input, end: Input) {
    for line in BufReader::new(source).split(b'\n').map_while(io::Result::ok) {
        let _ = sender.send(wrap(line));
    }
    let _ = sender.send(end);
}
