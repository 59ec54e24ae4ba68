//! The events that make each editor show a stop, show it anew, or leave it.

use super::client::Client;
use super::protocol::{Event, Stopped};
use crate::engine::{self, BreakpointKind, Cause, LogPosition, SelectedFrame, StopReport};
use crate::model::{StopReason, ThreadKey};

impl Client {
    pub fn show_stop(&self, report: &StopReport) -> Vec<Event> {
        let stopped = self.stopped(report);
        self.shown_thread.set(Some(stopped.thread_id));
        let is_printed = self.editor().is_dape && matches!(report.cause, Cause::Fault { .. });
        let said = description(report).filter(|_| !is_printed).map(|text| Event::console(&text));
        if let Cause::Fault { name, can_be_ignored: true, .. } = &report.cause {
            report.stop.advise_once(&format!(
                "To let the program get {name} without stopping, run `-exec handle {name} nostop noprint pass`. In `setupCommands`, without `-exec`, it holds for every run."
            ));
        }
        said.into_iter().chain(self.first_stop_twice(stopped)).collect()
    }

    pub fn show_log_position(&self, position: LogPosition) -> Vec<Event> {
        let LogPosition::AtFinding { number, message } = position else { return vec![Event::Terminated] };
        self.first_stop_twice(Stopped {
            reason: "exception",
            thread_id: number as i64,
            description: Some(if self.editor().has_extension { "finding".into() } else { message.clone() }),
            text: Some(message),
            hit_breakpoint_ids: None,
            all_threads_stopped: !self.editor().is_helix,
        })
    }

    /// Helix selects no thread at a session's first `stopped`.
    fn first_stop_twice(&self, stopped: Stopped) -> Vec<Event> {
        let is_first = !self.has_shown_a_stop.replace(true);
        vec![Event::Stopped(stopped); if is_first && self.editor().is_helix { 2 } else { 1 }]
    }

    /// The event that ends the stop which the editor shows, if it shows one.
    pub fn withdraw_stop(&self) -> Option<Event> {
        Some(Event::Continued { thread_id: self.shown_thread.take()?, all_threads_continued: true })
    }

    /// Call when the editor has itself asked to leave the stop, and so needs no event.
    pub fn note_resumed(&self) {
        self.shown_thread.take();
    }

    /// Shows the focus anew. `selected` is the frame that the editor shows now.
    pub fn redraw(&self, report: &StopReport, selected: Option<SelectedFrame>) -> Vec<Event> {
        let (mut stopped, is_helix) = (self.stopped(report), self.editor().is_helix);
        let is_same_thread = self.shown_thread.get() == Some(stopped.thread_id);
        // VS Code's banner for an exception takes the keyboard whenever it is drawn.
        let avoids_banner = self.editor().has_extension && matches!(report.stop.info.reason, StopReason::Fault(_));
        if self.editor().has_extension {
            (stopped.reason, stopped.hit_breakpoint_ids) = ("focus", None);
        }
        if is_same_thread
            && !avoids_banner
            && let Some(invalidated) = self.invalidated("all")
        {
            return vec![invalidated];
        }
        // Unless told that the thread it shows has gone on, Helix stays where it is, and Neovim resumes the new one.
        if let Some(selected) = selected.filter(|_| is_helix) {
            self.shown_thread.set(Some(self.handles.thread_id(selected.target, selected.frame.thread)));
        }
        let continued = if is_same_thread && !is_helix { None } else { self.withdraw_stop() };
        self.shown_thread.set(Some(stopped.thread_id));
        continued.into_iter().chain([Event::Stopped(stopped)]).collect()
    }

    fn stopped(&self, report: &StopReport) -> Stopped {
        let mut stopped = Stopped {
            reason: reason(&report.cause),
            thread_id: self.handles.thread_id(report.target, report.thread),
            description: description(report),
            all_threads_stopped: !self.editor().is_helix,
            ..Stopped::default()
        };
        match &report.cause {
            Cause::Breakpoint { id, .. } => stopped.hit_breakpoint_ids = id.map(|id| [id]),
            Cause::Fault { name, .. } => stopped.text = Some(name.clone()),
            _ => {}
        }
        if self.editor().has_extension {
            // In Call Stack the description takes its room from the thread's name, and `text` is shown on a hover.
            stopped.text = stopped.description.replace(label(report));
        }
        stopped
    }
}

fn label(StopReport { cause, stop, .. }: &StopReport) -> String {
    match (cause, &stop.info.reason, stop.info.thread) {
        (Cause::FocusMoved(_), ..) => reason(cause).into(),
        (_, StopReason::Fault(fault), _) if fault.is_finding => "finding".into(),
        (_, StopReason::Fault(fault), ThreadKey::Host(_)) if fault.name.starts_with("SIG") => fault.name.clone(),
        (_, StopReason::Fault(_), _) => "fault".into(),
        (Cause::Breakpoint { .. }, ..) if stop.info.doubt.is_some() => "condition failed".into(),
        (Cause::Breakpoint { .. }, ..) => "breakpoint".into(),
        _ => reason(cause).into(),
    }
}

fn reason(cause: &Cause) -> &'static str {
    match cause {
        Cause::FocusMoved(_) => "focus",
        Cause::Breakpoint { kind: BreakpointKind::Plain, .. } => "breakpoint",
        Cause::Breakpoint { kind: BreakpointKind::Function, .. } => "function breakpoint",
        Cause::Breakpoint { kind: BreakpointKind::Instruction, .. } => "instruction breakpoint",
        Cause::Breakpoint { kind: BreakpointKind::Data, .. } => "data breakpoint",
        Cause::Goto => "goto",
        Cause::Step => "step",
        Cause::Pause => "pause",
        Cause::Entry => "entry",
        Cause::Fault { .. } => "exception",
    }
}

fn description(StopReport { cause, rank, stop, .. }: &StopReport) -> Option<String> {
    let text = match cause {
        Cause::Step => return None,
        Cause::FocusMoved(focus) => focus.as_ref().map(|focus| focus.text(None)),
        Cause::Breakpoint { .. } if stop.info.doubt.is_some() => stop.info.doubt.clone(),
        Cause::Breakpoint { change: Some(change), .. } => Some(format!("The watched value {change}.")),
        Cause::Breakpoint { kind: BreakpointKind::Plain, focus: Some(focus), .. } if rank.is_none() => {
            Some(format!("in {}", focus.text(None)))
        }
        Cause::Fault { explanation, .. } => Some(explanation.clone()),
        _ => None,
    };
    match text {
        Some(text) => Some(engine::about(*rank, &text)),
        None => rank.map(|rank| format!("Stopped in rank {rank} ({})", reason(cause))),
    }
}
