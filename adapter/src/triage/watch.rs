//! Lets the program run until there is something to report, and keeps what is said meanwhile.

use super::Options;
use super::children::Children;
use super::report::{Outcome, Report};
use super::signals::{self, ENDINGS, Endings};
use crate::Result;
use crate::engine::{Check, Engine, Event, MessageKind};
use crate::launch::Config;
use crate::model::StopReason;
use crate::sanitizer::DriverVerdict;
use crate::stop::Stop;
use futures_util::future::OptionFuture;
use nix::sys::signal::Signal;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

/// How long a program has to stop. A full GPU can take long.
const STOP_TIMEOUT: Duration = Duration::from_secs(65);
const MAX_MESSAGES: usize = 8;

pub enum End {
    /// At a fault, in a dump, or in a process that was attached to.
    Stopped(Rc<Stop>),
    /// The program was stopped from outside.
    Halted(Rc<Stop>, Halt),
    /// The run under a sanitizer was given up, and so there is nothing to look at.
    Abandoned(Halt),
    Exited(Option<i32>),
}

/// Why a program that has no fault is stopped.
#[derive(Clone)]
pub struct Halt {
    pub outcome: Outcome,
    pub why: String,
}

impl Halt {
    fn by_signal(signal: &str) -> Self {
        Self { outcome: Outcome::Interrupted, why: format!("Ended by {signal} while it ran.") }
    }

    fn for_hang(timeout: Duration) -> Self {
        Self { outcome: Outcome::Hang, why: format!("Hang: still running after {} s.", timeout.as_secs_f64()) }
    }
}

pub struct Watch {
    events: UnboundedReceiver<Event>,
    /// The program's, if it was started here.
    pub pid: Option<u32>,
    pub children: Option<Children>,
    runs_program: bool,
    sanitizer_plan: Vec<String>,
    messages: Vec<String>,
    pub failed_calls: Vec<String>,
    /// The first failed call that was to launch a kernel.
    pub failed_launch: Option<String>,
    /// Why the session ended before the program did.
    pub failure: Option<String>,
    pub check: Option<Check>,
    pub driver: Option<DriverVerdict>,
}

impl Watch {
    pub fn new(events: UnboundedReceiver<Event>, config: &Config) -> Self {
        Self {
            events,
            pid: None,
            children: None,
            runs_program: config.starts_program(),
            sanitizer_plan: Vec::new(),
            messages: Vec::new(),
            failed_calls: Vec::new(),
            failed_launch: None,
            failure: None,
            check: None,
            driver: None,
        }
    }

    /// Follows a program or a dump that has been started.
    pub async fn run(&mut self, engine: &Engine, options: &Options, endings: &Endings) -> Result<End> {
        let timeout = options.timeout.filter(|_| self.runs_program);
        let from_now = || timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut deadline = from_now();
        let mut halting = None::<Halt>;
        loop {
            let halt = tokio::select! {
                biased;
                event = self.events.recv() => {
                    match event.unwrap_or(Event::Ended(None)) {
                        Event::Ended(code) => return Ok(End::Exited(code)),
                        Event::Stopped(report) if !self.runs_program => return Ok(End::Stopped(report.stop)),
                        Event::Stopped(report) => match self.end_at(report.stop, halting.as_ref()).await {
                            Some(end) => return Ok(end),
                            None => {
                                let _turn = engine.turn().await;
                                engine.resume().await?;
                            }
                        },
                        // There is no debugger for this sanitizer's findings.
                        Event::Browsing(_) => return Ok(End::Exited(None)),
                        Event::Checked(check) => (self.check, deadline) = (Some(check), from_now()),
                        other => self.hear(other),
                    }
                    continue;
                }
                () = endings.asked.cancelled(), if halting.is_none() => Halt::by_signal(endings.name()),
                Some(()) = OptionFuture::from(deadline.map(sleep_until)) => match halting {
                    None => Halt::for_hang(timeout.unwrap_or_default()),
                    Some(Halt { why, .. }) => fail!("{why} The debugger could not stop the program."),
                },
            };
            if options.runs_twice() && self.pid.is_none() {
                return Ok(End::Abandoned(halt));
            }
            (halting, deadline) = (Some(halt), Some(Instant::now() + STOP_TIMEOUT));
            let _turn = engine.turn().await;
            // If it has just ended, that is the next event.
            let _ = engine.pause(None).await;
        }
    }

    /// What a stop comes to. `None` if the program is to go on.
    async fn end_at(&self, stop: Rc<Stop>, halting: Option<&Halt>) -> Option<End> {
        let signal = match &stop.info.reason {
            StopReason::Fault(fault) if fault.is_finding => return Some(End::Stopped(stop)),
            StopReason::Fault(fault) => fault.name.clone(),
            _ if halting.is_some() => Signal::SIGSTOP.to_string(),
            // gdb takes both for its own interrupt.
            StopReason::Pause => match stop.debugger.read_number(stop.info.context(), "$_siginfo.si_signo").await {
                Ok(number) if number == Signal::SIGSTOP as u64 => return None,
                _ => return Some(End::Halted(stop, Halt::by_signal("SIGINT"))),
            },
            _ => return None,
        };
        let is_ending = ENDINGS.iter().any(|ending| ending.as_str() == signal);
        match (halting, signals::is_survived(&signal, self.pid)) {
            (_, false) if !is_ending => Some(End::Stopped(stop)),
            (Some(halt), _) => Some(End::Halted(stop, halt.clone())),
            (None, false) => Some(End::Halted(stop, Halt::by_signal(&signal))),
            (None, true) => None,
        }
    }

    fn hear(&mut self, event: Event) {
        match event {
            Event::Started(process) if self.runs_program => {
                self.pid = process.pid;
                if let Some(pid) = process.pid {
                    signals::forward_warnings(pid);
                    self.children = Some(Children::watch(pid));
                }
            }
            Event::Message(MessageKind::SanitizerPlan, text) => self.sanitizer_plan.push(text.trim().to_owned()),
            Event::Message(MessageKind::Ordinary, text) => keep(&mut self.messages, text.trim().to_owned()),
            Event::Message(MessageKind::Fatal, text) => self.failure = Some(text),
            Event::Driver(verdict, _) => self.driver = Some(verdict),
            Event::FailedCall(call, _) if !call.is_routine => {
                if call.is_launch {
                    self.failed_launch.get_or_insert(call.summary.clone());
                }
                keep(&mut self.failed_calls, call.summary);
            }
            _ => {}
        }
    }

    /// Adds what the adapter and the debugger have said.
    pub fn add_to(&mut self, report: &mut Report) {
        while let Ok(event) = self.events.try_recv() {
            self.hear(event);
        }
        report.failed_calls.clone_from(&self.failed_calls);
        report.notes.splice(..0, self.sanitizer_plan.drain(..));
        report.notes.append(&mut self.messages);
    }
}

fn keep(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        // The first tell how it began, and the last how it ended.
        if list.len() == MAX_MESSAGES {
            list.remove(MAX_MESSAGES / 2);
        }
        list.push(text);
    }
}
