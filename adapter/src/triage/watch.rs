//! Runs the program until there is something to report.

use super::report::Outcome;
use super::signals::{self, ENDINGS, Endings};
use crate::Result;
use crate::launch::{Launched, Terminal};
use crate::model::StopReason;
use crate::stop::Stop;
use crate::target::Notification;
use futures_util::future::OptionFuture;
use nix::sys::signal::Signal;
use std::io::Write;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

/// How long a program has to stop. A full GPU can take long.
const STOP_TIMEOUT: Duration = Duration::from_secs(65);
const MAX_MESSAGES: usize = 8;

pub enum End {
    /// At a fault, or in a dump.
    Stopped(Rc<Stop>),
    /// From outside.
    Halted {
        stop: Rc<Stop>,
        outcome: Outcome,
        why: String,
    },
    Exited(Option<i32>),
}

pub struct Watch {
    notifications: UnboundedReceiver<Notification>,
    pid: Option<u32>,
    messages: Vec<String>,
    /// What cuda-gdb said of each call that failed.
    pub failed_calls: Vec<String>,
    pub failed_launch: Option<String>,
}

impl Watch {
    pub fn new(notifications: UnboundedReceiver<Notification>) -> Self {
        Self { notifications, pid: None, messages: Vec::new(), failed_calls: Vec::new(), failed_launch: None }
    }

    pub async fn run(&mut self, launched: &Launched, timeout: Option<Duration>, endings: &Endings) -> Result<End> {
        let (target, terminal) = (&launched.target, launched.terminal.as_deref());
        launched.start().await.map_err(|cause| error!("Cannot start the program: {cause}"))?;
        let mut deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut halting = None::<(Outcome, String)>;
        loop {
            let reason = tokio::select! {
                biased;
                notification = self.notifications.recv() => {
                    let notification = notification.unwrap_or(Notification::Ended(None));
                    match self.take(launched, notification, &halting).await? {
                        Some(end) => {
                            terminal.map(Terminal::read_rest).iter().for_each(|text| pass_on(text));
                            return Ok(end);
                        }
                        None => continue,
                    }
                }
                () = endings.asked.cancelled(), if halting.is_none() => interrupted_by(endings.name()),
                Some(()) = OptionFuture::from(deadline.map(sleep_until)) => match halting {
                    None => {
                        let seconds = timeout.unwrap_or_default().as_secs_f64();
                        (Outcome::Hang, format!("Hang: still running after {seconds} s."))
                    }
                    Some((_, why)) => fail!("{why} The debugger could not stop the program."),
                },
                Some(Some(text)) = OptionFuture::from(terminal.map(Terminal::read)) => {
                    pass_on(&text);
                    continue;
                }
            };
            (halting, deadline) = (Some(reason), Some(Instant::now() + STOP_TIMEOUT));
            // If it has just ended, that is the next notification.
            let _ = target.pause().await;
        }
    }

    async fn take(
        &mut self,
        launched: &Launched,
        notification: Notification,
        halting: &Option<(Outcome, String)>,
    ) -> Result<Option<End>> {
        match notification {
            Notification::Stopped(stop) if launched.is_dump() => return Ok(Some(End::Stopped(stop))),
            Notification::Stopped(stop) => match self.judge(stop, halting).await {
                None => launched.target.resume().await?,
                end => return Ok(end),
            },
            Notification::Ended(code) => return Ok(Some(End::Exited(code))),
            Notification::Started(pid) if !launched.is_dump() => {
                self.pid = pid;
                pid.into_iter().for_each(signals::forward_warnings);
            }
            Notification::ProgramOutput(text) => pass_on(&text),
            other => self.hear(other),
        }
        Ok(None)
    }

    /// `None` if the program is to go on.
    async fn judge(&self, stop: Rc<Stop>, halting: &Option<(Outcome, String)>) -> Option<End> {
        let signal = match &stop.info.reason {
            StopReason::Fault(fault) if fault.is_finding => return Some(End::Stopped(stop)),
            StopReason::Fault(fault) => fault.name.clone(),
            _ if halting.is_some() => Signal::SIGSTOP.to_string(),
            // gdb takes both for its own interrupt.
            StopReason::Pause => match stop.debugger.read_number(stop.info.context(), "$_siginfo.si_signo").await {
                Ok(number) if number == Signal::SIGSTOP as u64 => return None,
                _ => {
                    let (outcome, why) = interrupted_by("SIGINT");
                    return Some(End::Halted { stop, outcome, why });
                }
            },
            _ => return None,
        };
        let is_ending = ENDINGS.iter().any(|ending| ending.as_str() == signal);
        let (outcome, why) = match (halting, signals::is_survived(&signal, self.pid)) {
            (_, false) if !is_ending => return Some(End::Stopped(stop)),
            (Some(reason), _) => reason.clone(),
            (None, false) => interrupted_by(&signal),
            (None, true) => return None,
        };
        Some(End::Halted { stop, outcome, why })
    }

    fn hear(&mut self, notification: Notification) {
        match notification {
            Notification::Message(text) => keep(&mut self.messages, text.trim().to_owned()),
            Notification::FailedCall(call) if !call.is_routine => {
                if call.is_launch {
                    self.failed_launch.get_or_insert(call.summary.clone());
                }
                keep(&mut self.failed_calls, call.summary);
            }
            _ => {}
        }
    }

    /// What the adapter and the debugger have said.
    pub fn take_messages(&mut self) -> Vec<String> {
        while let Ok(notification) = self.notifications.try_recv() {
            self.hear(notification);
        }
        std::mem::take(&mut self.messages)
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

fn interrupted_by(signal: &str) -> (Outcome, String) {
    (Outcome::Interrupted, format!("Ended by {signal} while it ran."))
}

fn pass_on(output: &str) {
    let _ = std::io::stderr().write_all(output.as_bytes());
}
