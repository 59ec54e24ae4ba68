//! The debugger that the client sees. Commands that need no translation go to gdb as they are.

mod apply;
mod breakpoint_hits;
mod breakpoint_records;
mod breakpoints;
mod console;
mod execution;
mod gpu_info;
mod hip_errors;
mod host_events;
mod lanes;
mod oneapi;
mod reads;
mod registers;
mod settings;
mod stepping;
mod stops;
mod threads;
mod variable_objects;
mod view;
mod watchpoints;
mod whole_wave;

use crate::Result;
use crate::command::{Command, split_token};
use crate::gpu::Gpu;
use crate::gpu::code::Code;
use crate::links::{Event, Links};
use crate::options::{Options, Personality};
use crate::records::{Edit, emit, emit_console, emit_prompt, fields};
use mi_parser::{Fields, ResultClass};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::process::ExitCode;

const OWN_COMMANDS: [&str; 4] = ["lane-info", "agent-info", "queue-info", "dispatch-info"];

/// The thread and frame that a command acts on. The lane is kept in the wave.
#[derive(Clone, Copy, Default, PartialEq)]
struct Focus {
    thread: Option<u32>,
    frame: u32,
}

struct Session {
    options: Options,
    settings: settings::Settings,
    links: Links,
    code: Code,
    gpu: Gpu,
    device: oneapi::Device,
    process_id: Option<u32>,
    /// gdb's id for each host thread, by the id that the client knows.
    host_threads: BTreeMap<u32, u32>,
    last_thread_id: u32,
    selected: Focus,
    /// `None` while everything is stopped.
    run: Option<execution::Run>,
    has_pending_sigint: bool,
    /// How often a wave has run into a breakpoint, whether or not that stopped the program.
    traps: u64,
    watchpoints: watchpoints::Watchpoints,
    windows: whole_wave::Windows,
    /// Stops of host threads that lost the race to another stop.
    held_stops: VecDeque<Event>,
    breakpoints: BTreeMap<u32, breakpoints::Breakpoint>,
    view: view::View,
    variable_objects: HashMap<String, variable_objects::Root>,
    /// The token of the command in hand, until its result record is written.
    unanswered: Option<String>,
    /// Of the last error, if it came from gdb.
    error_code: Option<String>,
}

/// Speaks MI on stdio until the client leaves. The process's arguments are passed on to gdb.
pub fn serve() -> ExitCode {
    serve_as(Personality::RocGdb)
}

pub fn serve_as(personality: Personality) -> ExitCode {
    let options = Options::from_environment(personality);
    if std::env::args_os().any(|argument| argument == "--version") {
        println!("{}", personality.banner());
        return ExitCode::SUCCESS;
    }
    crate::sigint::listen();
    match Links::open(&options, std::env::args_os().skip(1)) {
        Ok(links) => Session::new(options, links).serve(),
        Err(error) => {
            eprintln!("{}: cannot start {}: {error}", personality.banner(), options.gdb.display());
            ExitCode::FAILURE
        }
    }
}

impl Session {
    fn new(options: Options, links: Links) -> Self {
        Self {
            gpu: Gpu::new(&options),
            device: oneapi::Device::default(),
            options,
            settings: settings::Settings::default(),
            links,
            code: Code::default(),
            process_id: None,
            host_threads: BTreeMap::new(),
            last_thread_id: 0,
            selected: Focus::default(),
            run: None,
            has_pending_sigint: false,
            traps: 0,
            watchpoints: Default::default(),
            windows: Default::default(),
            held_stops: VecDeque::new(),
            breakpoints: BTreeMap::new(),
            view: view::View::default(),
            variable_objects: HashMap::new(),
            unanswered: None,
            error_code: None,
        }
    }

    fn serve(mut self) -> ! {
        self.load_code();
        self.forward_notifications();
        emit_prompt();
        loop {
            // The stops that halting the host caused must be gone before anything resumes.
            self.take_host_events();
            let listening = self.run.is_none() || self.settings.asynchronous;
            if let Some(line) = listening.then(|| self.links.commands.pop_front()).flatten() {
                self.answer(line.trim());
            } else if self.links.client_closed {
                self.links.close();
            } else {
                self.make_progress();
            }
        }
    }

    fn answer(&mut self, line: &str) {
        let (token, line) = split_token(line);
        self.unanswered = Some(token.into());
        self.error_code = None;
        if self.run.is_none() {
            // One that came while everything was stopped had nothing to interrupt.
            crate::sigint::take();
        }
        let result = Command::parse(line).and_then(|command| {
            if self.options.is_intel() {
                return self.answer_as_oneapi(&command);
            }
            let focus = self.apply_options(&command)?;
            self.execute(&command, focus)
        });
        self.forward_notifications();
        match result {
            Ok(fields) => self.reply("done", &fields),
            Err(message) => {
                // gdb too follows `^running` with `^error` when a command fails late.
                self.unanswered = Some(token.into());
                let error = fields().with("msg", message).with_some("code", self.error_code.take());
                self.reply("error", &error);
            }
        }
    }

    fn reply(&mut self, class: &str, fields: &Fields) {
        if let Some(token) = self.unanswered.take() {
            emit(&format!("{token}^{class}"), fields);
            emit_prompt();
        }
    }

    fn apply_options(&mut self, command: &Command) -> Result<Focus> {
        let mut focus = self.selected;
        if let Some(thread) = command.thread {
            if !self.thread_ids().contains(&thread) {
                return Err(format!("Invalid thread id: {thread}"));
            }
            focus = Focus { thread: Some(thread), frame: 0 };
        }
        self.publish_saved_mask(focus);
        if let Some(lane) = command.lane {
            self.switch_lane(focus, lane)?;
            focus.frame = 0;
        }
        if let Some(frame) = command.frame {
            if self.stopped_wave(focus)?.is_some_and(|wave| frame >= self.depth(wave)) {
                return Err(format!("Invalid frame id: {frame}"));
            }
            focus.frame = frame;
        }
        Ok(focus)
    }

    fn execute(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        match command.operation.as_str() {
            "gdb-exit" => self.exit(),
            "gdb-version" => self.version(),
            "gdb-set" => self.set(&command.rest, focus),
            "gdb-show" => self.show(command, focus),
            "info-gdb-mi-command" if OWN_COMMANDS.contains(&command.rest.trim_matches(['"', '-'])) => {
                Ok(fields().with_tuple("command", fields().with("exists", true)))
            }
            "interpreter-exec" => self.interpreter_exec(command, focus),
            "thread-info" => self.thread_info(command),
            "thread-list-ids" => Ok(self.thread_list_ids()),
            "thread-select" => self.thread_select(command),
            "stack-select-frame" => self.select_frame(&command.rest, focus),
            "lane-info" => self.lane_info(command, focus),
            "agent-info" | "queue-info" | "dispatch-info" => self.gpu_info(command, focus),
            "stand-in-traps" => Ok(fields().with("value", self.traps)),
            "catch-hiperr" if self.options.catches_hip_errors => self.catch_hip_errors(focus),
            "break-watch" if !self.options.is_intel() => self.watch(command, focus),
            "data-disassemble" => self.read(command, focus).map(|listing| self.present_code(listing, focus)),
            "file-exec-and-symbols" => self.pass(command, focus).inspect(|_| self.load_code()),
            operation => match operation.split('-').next().unwrap_or_default() {
                "exec" => self.exec(command, focus),
                "break" => self.break_command(command, focus),
                "var" => self.variable_object_command(command, focus),
                "stack" | "data" => self.read(command, focus),
                _ => self.pass(command, focus),
            },
        }
    }

    /// Has gdb carry out the command, and shows what it printed.
    fn pass(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let (fields, console) = self.pass_quietly(command, focus)?;
        emit_console(console);
        Ok(fields)
    }

    fn pass_quietly(&mut self, command: &Command, focus: Focus) -> Result<(Fields, Vec<u8>)> {
        let place = self.enter(focus);
        let mut reply = self.links.exchange(&format!("-{} {place}{}", command.operation, command.rest));
        match reply.class {
            ResultClass::Error => {
                emit_console(reply.console);
                self.error_code = reply.fields.str("code").map(String::from);
                return Err(reply.fields.str("msg").unwrap_or_default().into());
            }
            ResultClass::Running => self.follow_host_thread(focus),
            ResultClass::Exit => self.exit(),
            ResultClass::Done | ResultClass::Connected => self.renumber_threads(&mut reply.fields),
        }
        Ok((reply.fields, reply.console))
    }

    fn exit(&mut self) -> ! {
        emit(&format!("{}^exit", self.unanswered.take().unwrap_or_default()), &fields());
        self.links.close()
    }

    fn load_code(&mut self) {
        let groups = self.links.exchange("-list-thread-groups").fields;
        let Some(program) = groups.rows("groups").find_map(|group| group.str("executable")) else { return };
        self.code = Code::read(program.as_ref()).unwrap_or_default();
        self.links.has_runtime = !self.code.points.is_empty();
        if self.options.lds_at_zero && self.links.has_runtime {
            let symbols = mi_parser::quote(format!("{program}{}", crate::compile::LDS_AT_ZERO_SUFFIX));
            self.links.exchange(&format!("-file-symbol-file {symbols}"));
        }
    }
}
