//! What the debugger reports unasked.

use super::breakpoints::{self, Binding};
use super::{Debugger, dialect, processes, stack};
use crate::model::{Expr, Fault, StopInfo, StopReason};
use crate::{Result, mi};
use mi_parser::{Fields, StreamKind};
use tokio::sync::mpsc::UnboundedReceiver;

/// Warnings that every session would get, and that ask nothing of the user.
const NOISE: [&str; 4] = [
    "No CUDA focus could be set",
    "had to be single-stepped",
    "Current lane is inactive",
    "Failed to set controlling terminal",
];

#[derive(Debug)]
pub enum Event {
    Running,
    Stopped(RawStop),
    /// A resume failed part-way; the text says why.
    Aborted(String),
    ThreadCreated {
        number: u32,
        process: Option<u32>,
    },
    ThreadExited(u32),
    ProcessStarted {
        pid: Option<u32>,
    },
    ProcessExited {
        code: Option<i32>,
        /// The process is the program, and not a child of it.
        is_first: bool,
    },
    /// In the debugger's own terms, until [`Debugger::merged`] has seen it.
    BreakpointChanged(Binding),
    /// What the command line would have printed.
    ConsoleOutput(String),
    Warning(String),
    /// The next stop is at a breakpoint whose condition could not be evaluated. The text says so.
    ConditionFailed(String),
    FailedCall(FailedCall),
    ProgramOutput(String),
    Closed(String),
}

/// A call of a GPU's runtime or driver that has returned an error.
#[derive(Clone, Debug)]
pub struct FailedCall {
    /// All that the debugger printed.
    pub warning: String,
    /// The function and what it returned.
    pub summary: String,
    /// The call was to launch a kernel, which so has not run.
    pub is_launch: bool,
    /// The error is the answer to a question, which programs and the runtime itself get in the ordinary way.
    pub is_routine: bool,
}

/// A stop as the debugger told it. [`Debugger::stop_info`] makes sense of it.
#[derive(Clone, Debug)]
pub struct RawStop {
    pub(super) fields: Fields,
    pub(super) generation: u64,
}

impl RawStop {
    /// Whether the record reports the end of a process.
    pub fn is_exit(&self) -> bool {
        self.fields.str("reason").is_some_and(|reason| reason.starts_with("exited"))
    }

    /// `SIGSEGV, Segmentation fault`, if a signal ended or stopped the program.
    pub fn signal(&self) -> Option<String> {
        Some(format!("{}, {}", self.fields.str("signal-name")?, self.fields.str("signal-meaning")?))
    }

    pub fn signal_number(&self) -> Option<i32> {
        Some(self.fields.parse::<nix::sys::signal::Signal>("signal-name")? as i32)
    }

    pub fn is_interrupt(&self) -> bool {
        matches!(self.reason(), StopReason::Pause)
    }

    pub fn is_sigstop(&self) -> bool {
        self.fields.str("signal-name") == Some("SIGSTOP")
    }

    fn reason(&self) -> StopReason {
        match (self.fields.str("reason"), self.fields.str("signal-name")) {
            (Some("breakpoint-hit" | "solib-event"), _) => {
                StopReason::Breakpoint { number: self.fields.parse("bkptno") }
            }
            (Some(reason), _) if reason.ends_with("watchpoint-trigger") => {
                StopReason::Breakpoint { number: breakpoints::watchpoint_number(&self.fields) }
            }
            (Some("signal-received"), None | Some("SIGINT" | "SIGSTOP" | "0")) => StopReason::Pause,
            (Some("signal-received"), Some(name)) => StopReason::Fault(Fault {
                name: name.into(),
                meaning: self.fields.str("signal-meaning").unwrap_or(name).into(),
                is_bad_access: matches!(name, "SIGSEGV" | "SIGBUS"),
                ..Fault::default()
            }),
            _ => StopReason::Step,
        }
    }
}

pub struct Events(UnboundedReceiver<mi::Event>);

impl Events {
    pub fn new(events: UnboundedReceiver<mi::Event>) -> Self {
        Self(events)
    }

    pub async fn next(&mut self) -> Option<Event> {
        loop {
            if let Some(event) = translate(self.0.recv().await?) {
                return Some(event);
            }
        }
    }
}

fn translate(event: mi::Event) -> Option<Event> {
    Some(match event {
        mi::Event::Running => Event::Running,
        mi::Event::Stopped { fields, generation } => Event::Stopped(RawStop { fields, generation }),
        mi::Event::Aborted(why) => Event::Aborted(why),
        mi::Event::Text(StreamKind::Console, text) => Event::ConsoleOutput(text),
        mi::Event::Text(StreamKind::Log, text) => match dialect::failed_call(&text) {
            Some(call) => Event::FailedCall(call),
            None if is_noise(&text) => return None,
            None if text.contains("Error in testing ") => Event::ConditionFailed(text),
            None => Event::Warning(text),
        },
        mi::Event::Text(StreamKind::Target, text) => Event::ProgramOutput(text),
        mi::Event::Closed(exit_message) => Event::Closed(exit_message),
        mi::Event::Notice { class, fields } => match class.as_str() {
            "thread-created" => Event::ThreadCreated {
                number: fields.parse("id")?,
                process: fields.str("group-id").and_then(processes::process_number),
            },
            "thread-exited" => Event::ThreadExited(fields.parse("id")?),
            "thread-group-started" => Event::ProcessStarted { pid: fields.parse("pid") },
            // MI gives exit codes in octal.
            "thread-group-exited" => Event::ProcessExited {
                code: fields.str("exit-code").and_then(|code| i32::from_str_radix(code, 8).ok()),
                is_first: fields.str("id") == Some("i1"),
            },
            "breakpoint-modified" => Event::BreakpointChanged(breakpoints::binding(&fields)?),
            _ => return None,
        },
    })
}

fn is_noise(warning: &str) -> bool {
    let is_missing_source_line = warning.contains('\t') && warning.contains(": No such file or directory");
    warning.trim().is_empty() || is_missing_source_line || NOISE.iter().any(|noise| warning.contains(noise))
}

impl Debugger {
    pub async fn stop_info(&self, record: &RawStop) -> Result<StopInfo> {
        let cause = match record.reason() {
            StopReason::Breakpoint { number } => {
                StopReason::Breakpoint { number: number.map(|number| self.owner_of_hit(number, record.address())) }
            }
            other => other,
        };
        let on_gpu = match self.dialect.gpu() {
            Some(gpu) => gpu.stop_info(self, &record.fields, cause.clone()).await?,
            None => None,
        };
        let on_host = || Some(StopInfo::on_host(record.fields.parse("thread-id")?, cause));
        let info = on_gpu.or_else(on_host).ok_or_else(|| error!("The debugger stopped in no thread"))?;
        let change = record
            .fields
            .fields("value")
            .and_then(|value| Some(format!("changed from {} to {}", value.str("old")?, value.str("new")?)));
        Ok(StopInfo { returned: record.fields.str("gdb-result-var").map(Expr::c), change, ..info })
    }

    /// Whether the program is still where `record` says. Ask only after a round trip, by which time the
    /// debugger has finished any command that resumes again and again.
    pub fn is_current(&self, record: &RawStop) -> bool {
        self.mi.generation() == record.generation
    }

    /// Changes whenever the program stops or resumes.
    pub fn generation(&self) -> u64 {
        self.mi.generation()
    }

    pub fn has_reported_stop(&self) -> bool {
        self.mi.has_reported_stop()
    }

    /// Stands in for the `*stopped` that gdb leaves out when a stepped thread exits, a resume fails or a dump is
    /// opened. `None` if the program is running after all.
    pub async fn find_stop(&self) -> Result<Option<RawStop>> {
        self.find_stop_with(Fields::default()).await
    }

    pub(super) async fn find_stop_with(&self, mut fields: Fields) -> Result<Option<RawStop>> {
        let generation = self.mi.generation();
        let ids = self.mi.send(mi::Command::new("-thread-list-ids")).await?.fields;
        let Some(number) = ids.parse("current-thread-id").or(stack::thread_numbers(&ids).min()) else {
            return Ok(None);
        };
        let info = self.mi.send(mi::Command::new("-thread-info").arg(number)).await?.fields;
        fields.push("thread-id", &number.to_string());
        let is_stopped = info.rows("threads").any(|thread| thread.str("state").is_some_and(|state| state != "running"));
        Ok(is_stopped.then_some(RawStop { fields, generation }))
    }
}
